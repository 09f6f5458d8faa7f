"""Numbers as people write them, in digits or in words."""

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen"""
_ROUND = "twenty thirty forty fifty sixty seventy eighty ninety"
_UNITS, _TENS = _SMALL.split(), _ROUND.split()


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
