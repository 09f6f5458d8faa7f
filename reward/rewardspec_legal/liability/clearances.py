"""Where a memo says that an issue is no concern."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import inf
from typing import NamedTuple

from rewardspec_legal.liability import cues
from rewardspec_legal.liability.authorship import Authorship, figures_in
from rewardspec_legal.liability.particulars import Particulars
from rewardspec_legal.liability.passages import Passage, Span, Unit
from rewardspec_legal.liability.statements import Statement

VERDICT = inf
LISTED = 0.5
REMARK = 0

_VERDICTS = frozenset({"clear", "clear_title"})


class Clearance(NamedTuple):
    span: Span
    weight: float
    """A VERDICT on the issue, the number of sentences that give its cure, a place among things
    LISTED as in order, or a REMARK in passing."""
    grounded: bool
    aside: bool
    """Whether it seems to be about a neighbouring point."""

    def outweighs(self, faults: int) -> bool:
        """Whether it stands against a finding with this many sentences on what is wrong."""
        return 2 * self.weight > faults


def clearances(
    passage: Passage, particulars: Particulars, authorship: Authorship
) -> Iterator[tuple[int, Clearance]]:
    if not any(s.said or s.signals or s.cited for s in passage.statements):
        return
    sides = Counter([pair for statement in passage.statements for pair in statement.said])
    for unit in passage.units:
        listed = _listed(unit, particulars) if unit.in_cleared_list or unit.reassured else ()
        for index, span, weight in (*listed, *_said(unit, passage, sides, particulars)):
            near = passage.statements if index == passage.subject else unit.statements
            aside = weight < 1 and _is_aside(unit, index, particulars)
            # A dump of the record holds the cure's words too. It does not say that all is well.
            says_so = unit.in_cleared_list or any(s.signals & _VERDICTS for s in near)
            meant = not authorship.guessing and (says_so or authorship.written(near))
            yield index, Clearance(span, weight, meant and _grounds(near, index), aside)


def _listed(unit: Unit, particulars: Particulars) -> Iterator[tuple[int, Span, float]]:
    """The issues in a unit that stands among things in order."""
    first = unit.statements[0]
    said = {pair for statement in unit.statements for pair in statement.said}
    cited = Counter(index for index, _ in {pair for s in unit.statements for pair in s.cited})
    for index in unit.weights:
        # "The bank approved the forklift lease" names the bank, and is not about the loan.
        named = ("opening", index) in first.said or (index in first.topics and index in cited)
        direct = (named and (unit.kind != "paragraph" or first.size < 6)) or not said.isdisjoint(
            [("cure", index), ("denial", index)]
        )
        firm = unit.in_cleared_list and direct and _is_about(unit, index, particulars)
        if firm:
            yield index, unit.span, VERDICT
        elif unit.reassures or unit.in_cleared_list:
            yield index, unit.span, LISTED if index == unit.subject or unit.reassures else REMARK
        elif index == unit.subject:
            yield index, unit.span, REMARK
    for index, count in cited.items():
        if unit.in_cleared_list and not unit.weights and count + (("cure", index) in said) > 1:
            yield index, unit.span, REMARK


def _said(
    unit: Unit, passage: Passage, sides: Counter[tuple[str, int]], particulars: Particulars
) -> Iterator[tuple[int, Span, float]]:
    """The issues that a unit clears in so many words."""
    subject = passage.subject if unit.subject is None else unit.subject
    about = set() if subject is None else {subject}
    for statement in unit.statements:
        span = statement.start, statement.end
        for role, index in statement.said:
            if role in ("cure", "denial") and index in passage.weights and not unit.advising:
                cures = sides["cure", index]
                stands = 2 * cures > sides["problem", index] and _is_about(unit, index, particulars)
                yield index, span, cures if stands else REMARK
        if statement.topics:
            about = {subject} if subject in statement.topics else set(statement.topics)
        signals = statement.signals
        if "comfort" in signals and subject is not None and sides["problem", subject] < 3:
            yield from ((index, span, REMARK) for index in about)
        titled = statement.size < 4 or (unit.kind == "heading" and statement is unit.statements[-1])
        if ("clear" in signals or ("clear_title" in signals and titled)) and not _counts(statement):
            pointing = statement.words[0] in cues.POINTING or statement.size < 6
            attached = unit.weights or unit.label or unit.kind in ("paragraph", "heading")
            firm = statement.topics or (pointing and attached)
            for index in statement.topics or about:
                if ("excepted", index) not in statement.said:
                    yield index, span, VERDICT if firm else REMARK


def _counts(statement: Statement) -> bool:
    """Whether it only says how many things are in order."""
    return statement.size < 9 and any(
        count in cues.COUNTS and things in cues.THINGS
        for count, things in pairwise(statement.words)
    )


def _is_aside(unit: Unit, index: int, particulars: Particulars) -> bool:
    """Whether it names the issue only among figures that belong to something else."""
    naming = [s for s in unit.statements if index in s.topics or unit.kind == "row"]
    figures = figures_in(naming)
    amounts = {figure for figure in figures if figure.isdigit()}
    return bool(amounts or figures) and not particulars.count(index, amounts or figures)


def _grounds(statements: Sequence[Statement], index: int) -> bool:
    return any(
        ("cure", index) in s.said or any(at == index for at, _ in s.cited) for s in statements
    )


def _is_about(unit: Unit, index: int, particulars: Particulars) -> bool:
    """A unit with an issue's words and mostly other figures is about a neighbouring point."""
    if index != unit.subject:
        return False
    figures = figures_in(unit.statements)
    return 3 * particulars.count(index, figures) >= len(figures)
