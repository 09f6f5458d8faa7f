"""Finds where a memo deals with a keyed issue. It checks words and figures, never their sense."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from rewardspec_legal.liability.cues import GRAMMAR
from rewardspec_legal.liability.numerals import quantities

LEAST_TERMS = 3
"""How many of an issue's own terms the memo must use."""
MOST_SHOWN = 5000
"""Characters of the memo that a judge is shown for one issue."""

_BREAK = re.compile(r"\n(?:\s*\n|(?= {0,8}(?:[-*+|#\u2022]|\d{1,3}[.)])))")
_TERM = re.compile(r"\d[\d,]{3,}\d|[^\W\d_]{3,}")
_STEM = 5
_ROUNDED = 0.01


class Treatment(NamedTuple):
    paragraphs: tuple[str, ...]
    """Those on the issue, in the memo's order."""
    states_it: bool
    gives_figure: bool


def _terms(text: str) -> set[str]:
    found = set(_TERM.findall(text.lower())) - GRAMMAR
    return {term if term[0].isdigit() else term[:_STEM] for term in found}


def treatments(memo: str, issues: Sequence[tuple[str, Sequence[float]]]) -> list[Treatment]:
    """Takes each issue's wording and right figures. A term in most issues' wording is no one's."""
    paragraphs = [text for part in _BREAK.split(memo) if (text := part.strip())]
    spoken = [_terms(text) for text in paragraphs]
    wordings = [_terms(wording) for wording, _ in issues]
    uses = Counter(term for terms in wordings for term in terms)
    common = {term for term, count in uses.items() if count > 2}
    numbers: dict[int, list[float]] = {}

    def has_figure(at: int, figures: Sequence[float]) -> bool:
        if at not in numbers:
            numbers[at] = list(quantities(paragraphs[at]))
        return any(abs(n - f) <= _ROUNDED * f for n in numbers[at] for f in figures)

    found = []
    for terms, (_, figures) in zip(wordings, issues, strict=True):
        own = terms - common
        shared = [own & each for each in spoken]
        best = sorted(
            (at for at, s in enumerate(shared) if len(s) > 1), key=lambda at: -len(shared[at])
        )
        near = (n for at in best for n in (at, at + 1, at - 1) if 0 <= n < len(paragraphs))
        figure = next((at for at in near if has_figure(at, figures)), None) if figures else None
        shown, room = [], MOST_SHOWN
        for at in dict.fromkeys(best if figure is None else [best[0], figure, *best]):
            if room > 0:
                shown.append((at, paragraphs[at][:room]))
                room -= len(paragraphs[at])
        used = set().union(*(shared[at] for at in best))
        texts = tuple(text for _, text in sorted(shown))
        found.append(Treatment(texts, len(used) >= LEAST_TERMS, figure is not None or not figures))
    return found
