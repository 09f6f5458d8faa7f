"""The best way to guess an issue's status from one string, or from one fixed pair of figures.

A shortcut is handed the printed blanks themselves, so it never misreads a document.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from operator import itemgetter
from typing import Any, NamedTuple

from agent_liability_gym.keyed import Draw, KeyedFolder
from agent_liability_gym.values import Day, magnitude

Values = Mapping[str, Any]
Measure = Callable[[Values], float]
Ranked = list[tuple[float, bool]]
"""Each draw's measure and whether it is live, from the lowest measure up."""
Fit = tuple[float, Callable[[Values], bool]]
"""How many of the draws a rule gets right, and the rule."""

_LEAST_SEEN = 0.05
"""A word in fewer of the draws than this is a name or a number, and no cue."""


class Shortcut(NamedTuple):
    about: str
    says_live: Callable[[Values], bool]


def printed(folder: KeyedFolder) -> list[str]:
    """The blanks that a policy can see."""
    asked = re.findall(r"\{\{ *(\w+)", folder.template.instructions)
    return sorted(set(asked).union(*(document.blanks for document in folder.documents)))


def best_shortcut(folder: KeyedFolder, issue: str, draws: Sequence[Draw]) -> Shortcut:
    live = [draw.live[issue] for draw in draws]
    rows = [draw.values for draw in draws]
    measures = _measures(printed(folder), folder.template.issues[issue].blanks, rows)
    fits = (
        (right, Shortcut(about, says_live))
        for about, measure in measures
        for ranked in [sorted(zip(map(measure, rows), live, strict=True), key=itemgetter(0))]
        for right, says_live in (_threshold(measure, ranked), _nearest(measure, ranked))
    )
    return max(fits, key=itemgetter(0))[1]


def _threshold(measure: Measure, ranked: Ranked) -> Fit:
    """Parts the draws at the value that best divides the live from the cured."""
    steps = [1 if is_live else -1 for _, is_live in ranked]
    total = sum(steps)
    # Of equal values, the last one's count is kept.
    leads = {x: total - 2 * below for (x, _), below in zip(ranked, accumulate(steps), strict=True)}
    cut = max(leads, key=lambda value: abs(leads[value]))
    live_above = leads[cut] > 0
    return (len(ranked) + abs(leads[cut])) / 2, lambda row: (measure(row) > cut) == live_above


def _nearest(measure: Measure, ranked: Ranked) -> Fit:
    """Copies a neighbouring draw, which works where a rule's periods are few and far apart."""

    def says_live(row: Values) -> bool:
        at = bisect_left(ranked, value := measure(row), key=itemgetter(0))
        return min(ranked[max(at - 1, 0) : at + 1], key=lambda each: abs(each[0] - value))[1]

    return sum(a[1] == b[1] for a, b in pairwise(ranked)), says_live


def _measures(
    seen: Sequence[str], own: Mapping[str, str], rows: Sequence[Values]
) -> Iterator[tuple[str, Measure]]:
    def kind(blank: str) -> str:
        values = [row[blank] for row in rows]
        if all(isinstance(value, Day) for value in values):
            return "date"
        return "text" if None in map(magnitude, values) else "number"

    kinds = {blank: kind(blank) for blank in seen}
    for a in seen:
        if kinds[a] != "text":
            yield f"the size of {a}", _size(a)
        else:
            texts = [set(re.findall(r"\w+", str(row[a]))) for row in rows]
            for word in sorted(set().union(*texts)):
                if _LEAST_SEEN * len(rows) <= sum(word in text for text in texts) < len(rows):
                    yield f"{word!r} in {a}", _holds(a, word)
    for a in (blank for blank in seen if blank in own):
        for b in (b for b in seen if kinds[b] == kinds[a] and (b not in own or a < b)):
            yield f"{a} matches {b}", _matches(a, b)
            if kinds[a] != "text":
                yield f"{a} less {b}", _gap(a, b)
            if kinds[a] == "number":
                yield f"{a} over {b}", _ratio(a, b)


def _size(a: str) -> Measure:
    return lambda row: magnitude(row[a]) or 0


def _holds(a: str, word: str) -> Measure:
    pattern = re.compile(rf"\b{word}\b")
    return lambda row: pattern.search(str(row[a])) is not None


def _matches(a: str, b: str) -> Measure:
    def measure(row: Values) -> float:
        x, y = row[a], row[b]
        return (x in y or y in x) if isinstance(x, str) and isinstance(y, str) else x == y

    return measure


def _gap(a: str, b: str) -> Measure:
    return lambda row: (magnitude(row[a]) or 0) - (magnitude(row[b]) or 0)


def _ratio(a: str, b: str) -> Measure:
    return lambda row: (magnitude(row[a]) or 0) / (magnitude(row[b]) or 1)
