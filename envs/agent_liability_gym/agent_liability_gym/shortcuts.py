"""The best way to guess an issue's status from one string, or from one fixed pair of figures.

A shortcut is handed the printed blanks themselves, so it never misreads a document.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from agent_liability_gym.keyed import Draw, KeyedFolder
from agent_liability_gym.values import Day, magnitude

Values = Mapping[str, Any]
Measure = Callable[[Values], float]

_LEAST_SEEN = 0.05
"""A word in fewer of the draws than this is a name or a number, and no cue."""


@dataclass(frozen=True)
class Shortcut:
    about: str
    measure: Measure
    threshold: float
    live_above: bool

    def says_live(self, values: Values) -> bool:
        return (self.measure(values) > self.threshold) == self.live_above


def printed(folder: KeyedFolder) -> list[str]:
    """The blanks that a policy can see."""
    asked = re.findall(r"\{\{ *(\w+)", folder.template.instructions)
    return sorted(set(asked).union(*(document.blanks for document in folder.documents)))


def best_shortcut(folder: KeyedFolder, issue: str, draws: Sequence[Draw]) -> Shortcut:
    live = [draw.live[issue] for draw in draws]
    rows = [draw.values for draw in draws]
    measures = _measures(printed(folder), folder.template.issues[issue].blanks, rows)
    fits = (_fit(about, measure, rows, live) for about, measure in measures)
    return max(fits, key=lambda fit: fit[0])[1]


def _fit(
    about: str, measure: Measure, rows: Sequence[Values], live: Sequence[bool]
) -> tuple[int, Shortcut]:
    """The threshold that best parts the live draws from the cured, and by how many it does."""
    ranked = sorted(zip(map(measure, rows), live, strict=True))
    total = 2 * sum(live) - len(live)
    below = accumulate(1 if is_live else -1 for _, is_live in ranked)
    # Of equal values, the last one's count is kept.
    leads = {value: total - 2 * lead for (value, _), lead in zip(ranked, below, strict=True)}
    threshold = max(leads, key=lambda value: abs(leads[value]))
    return abs(leads[threshold]), Shortcut(about, measure, threshold, leads[threshold] > 0)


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
