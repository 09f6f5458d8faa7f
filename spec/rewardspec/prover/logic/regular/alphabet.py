"""A few characters that stand for all of Unicode.

Two characters are alike if every character set in use holds both or neither, before and after any
change of case. An automaton cannot tell such characters apart, so a search needs one of each kind.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache

CharacterSet = re.Pattern[str]
"""A pattern that matches one character. It holds no range that reaches beyond ASCII."""
Recasing = Callable[[str], tuple[str, ...]]
"""Each text that one character can become."""

LAST_CASED = 0x1FFFF
"""No later character has another case."""
_READABLE_FIRST = "xyzabcdefghijklmnopqrstuvw1234567890 .XYZABCDEFGHIJKLMNOPQRSTUVW\n"
_CASELESS_KINDS = (r"\s", r"\d", r"[^\W\d]", r"[^\w\s]")
"""All that a character set can ask of a character that it does not name, if that has no case."""


def _has_case(text: str) -> bool:
    return not text == text.lower() == text.upper() == text.casefold()


@cache
def _beyond_ascii() -> str:
    return "".join(map(chr, range(128, LAST_CASED + 1)))


@cache
def _ascii_and_cased() -> str:
    text = _beyond_ascii()
    blocks = filter(_has_case, (text[k : k + 256] for k in range(0, len(text), 256)))
    cased = "".join(filter(_has_case, "".join(blocks)))
    images = cased.lower() + cased.upper() + cased.casefold()
    return "".join(dict.fromkeys(_READABLE_FIRST + "".join(map(chr, range(128))) + cased + images))


def _caseless(named: str) -> Iterator[str]:
    """One of each kind that no character set names."""
    taken = named + _ascii_and_cased()
    for kind in _CASELESS_KINDS:
        found = (match[0] for match in re.finditer(kind, _beyond_ascii()))
        if character := next((each for each in found if each not in taken), None):
            yield character


@cache
def _candidates(named: str) -> str:
    return "".join(dict.fromkeys(_ascii_and_cased() + named + "".join(_caseless(named))))


@cache
def _members(characters: CharacterSet, candidates: str) -> frozenset[str]:
    return frozenset(characters.findall(candidates))


@cache
def representatives(sets: frozenset[CharacterSet], recasings: tuple[Recasing, ...]) -> list[str]:
    """One character of each kind. `recasings` has an entry for each change that may be chained."""
    named = {c for characters in sets for c in characters.pattern if not c.isascii()}
    candidates = _candidates("".join(sorted(named)))
    kinds = dict.fromkeys(candidates, 0)
    for position, characters in enumerate(sets):
        for character in _members(characters, candidates):
            kinds[character] |= 1 << position
    for _ in recasings:
        kinds = _split_by_images(kinds, dict.fromkeys(recasings))
    first: dict[int, str] = {}
    for character, kind in kinds.items():
        first.setdefault(kind, character)
    return list(first.values())


def _split_by_images(kinds: dict[str, int], recasings: Iterable[Recasing]) -> dict[str, int]:
    numbers: dict[object, int] = {}

    def refined(character: str) -> int:
        images = [
            tuple([kinds[c] for c in image]) for each in recasings for image in each(character)
        ]
        return numbers.setdefault((kinds[character], *images), len(numbers))

    return {character: refined(character) for character in kinds}
