"""Numbers as people write them, in digits or in words."""

import re
from collections.abc import Iterator

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen"""
_ROUND = "twenty thirty forty fifty sixty seventy eighty ninety"
_UNITS, _TENS = _SMALL.split(), _ROUND.split()
_WORTH = {word: n for n, word in enumerate(_UNITS)} | {w: 10 * n for n, w in enumerate(_TENS, 2)}
_SCALES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "mm": 1e6, "million": 1e6, "billion": 1e9}

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t?ember|t|ober|ber)?"
_NUMBER = re.compile(
    rf"""(?:\b{_MONTH}\.?|\bsections?|\bclause|\barticle|\bfinding|\bissue|§)\ ?\d[\d.]*  # no quantity
      | \b\d\d?\ {_MONTH}\b | \b\d{{4}}-\d\d-\d\d | ^[#\ ]*\d+[.)]\s
      | (?<![\w.])(?P<digits>\d{{1,15}}(?:,\d{{3}}){{0,4}}(?:\.\d{{1,9}})?)
            (?:\ ?(?P<scale>{"|".join(_SCALES)})\b)?
      | \b(?P<tens>{"|".join(_TENS)})(?:[ -](?P<unit>{"|".join(_UNITS[1:10])}))?\b
      | \b(?P<small>{"|".join(_UNITS)})\b""",
    re.VERBOSE | re.MULTILINE,
)


def quantities(text: str) -> Iterator[float]:
    """The numbers in a folded text, other than dates, section numbers and a list's numbering."""
    for found in _NUMBER.finditer(text.lower()):
        if found["digits"]:
            yield float(found["digits"].replace(",", "")) * _SCALES.get(found["scale"], 1)
        elif found["tens"] or found["small"]:
            yield sum(_WORTH.get(word, 0) for word in found.group("tens", "unit", "small"))


def in_words(number: int) -> str:
    if not 0 <= number < 1000:
        raise ValueError(f"only 0 to 999 can be written in words, not {number}")
    if number < 20:
        return _UNITS[number]
    if number < 100:
        return _TENS[number // 10 - 2] + (f"-{_UNITS[number % 10]}" if number % 10 else "")
    return f"{_UNITS[number // 100]} hundred" + (
        f" {in_words(number % 100)}" if number % 100 else ""
    )
