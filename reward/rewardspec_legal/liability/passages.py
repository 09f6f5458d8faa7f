"""Groups a memo into passages, each about one point, whatever its layout."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from rewardspec_legal.liability import cues
from rewardspec_legal.liability.stances import directs
from rewardspec_legal.liability.statements import Paragraph, Statement

LONGEST_PASSAGE = 700
LONGEST_PARAGRAPH = 400
"""A longer one, in words, may hold several points, and is grouped sentence by sentence."""
LONGEST_PREAMBLE = 80
NEW_POINT = 5
"""The weight that a new subject needs: more than one mention in passing."""

Span = tuple[int, int]


@dataclass(slots=True)
class Unit:
    """A heading, paragraph, item or row."""

    kind: str
    depth: int
    statements: list[Statement]
    weights: dict[int, int]
    subject: int | None
    label: bool
    number: str = ""
    advising: bool = False
    """Whether it stands under a heading such as "Next steps"."""
    heads_other_points: bool = False
    """Whether it announces a list of things in order, and not a verdict on the point above it."""
    in_cleared_list: bool = False
    reassures: bool = False
    """Whether it opens with words such as "Other matters are in order"."""
    reassured: bool = False
    """Whether it is such a paragraph or follows one, whose reach is unsure."""

    @property
    def span(self) -> Span:
        return self.statements[0].start, self.statements[-1].end


@dataclass(slots=True, eq=False)
class Passage:
    units: list[Unit] = field(default_factory=list)
    weights: dict[int, int] = field(default_factory=dict)
    statements: list[Statement] = field(default_factory=list)
    """Without inventories and long copies."""
    size: int = 0

    @property
    def subject(self) -> int | None:
        return _heaviest(self.weights)

    @property
    def span(self) -> Span:
        return self.units[0].span[0], self.units[-1].span[1]


def split(memo: list[Paragraph]) -> list[Passage]:
    units = list(_units(memo))
    _mark_cleared_lists(units)
    _mark_advice(units)
    return list(_passages(units))


def _heaviest(weights: dict[int, int]) -> int | None:
    return max(weights, key=weights.__getitem__) if weights else None


def _weights(statements: Sequence[Statement]) -> dict[int, int]:
    """How much the statements are about each issue that they name. The opening counts double."""
    weights: dict[int, int] = {}
    for place, statement in enumerate(statements):
        for index, phrases in statement.topics.items():
            weight = (2 + min(phrases.bit_count(), 3)) * (1 if place else 2)
            weights[index] = weights.get(index, 0) + weight
    for statement in statements:
        for index, _ in statement.cited:
            if index in weights:
                weights[index] += 2
        for role, index in statement.said:
            if role in ("problem", "cure") and index in weights:
                weights[index] += 1
    return weights


def _units(memo: list[Paragraph]) -> Iterator[Unit]:
    for block, statements in memo:
        long = block.kind != "row" and sum(s.size for s in statements) > LONGEST_PARAGRAPH
        for part in [[s] for s in statements] if long else [statements]:
            weights = _weights(part)
            opening = part[0].words[:7]
            lead = opening[: opening.index(",")] if "," in opening else opening
            others = sum(word not in cues.LABELS for word in lead)
            named = len(lead) > 2 and lead[0] in ("what", "why") and not weights
            label = 0 < len(lead) < 7 and others <= named  # as in "What Forge should do"
            kind = "paragraph" if long else block.kind
            yield Unit(kind, block.depth, part, weights, _heaviest(weights), label, block.number)


def _announces_clearance(unit: Unit) -> bool:
    """Whether it heads a list of things that are in order, and of nothing else."""
    if unit.weights or unit.kind == "row" or sum(s.size for s in unit.statements) > 30:
        return False
    signals = {signal for statement in unit.statements for signal in statement.signals}
    titled = unit.kind in ("heading", "columns") and "clear_title" in signals
    return ("clear" in signals or titled) and "mixed" not in signals


def _closes(opener: Unit, unit: Unit) -> bool:
    if opener.kind != "heading":
        nested = opener.kind != "item" or unit.depth > opener.depth
        return not (nested and unit.kind in ("item", "row", "columns"))
    if unit.kind != "heading":
        return False
    trouble = not unit.weights and not cues.TROUBLE.isdisjoint(unit.statements[0].words)
    return unit.depth <= opener.depth or trouble


def _mark_cleared_lists(units: list[Unit]) -> None:
    opener: Unit | None = None
    reassured = False
    above: int | None = None
    for unit in units:
        if opener and _closes(opener, unit):
            opener = None
        unit.in_cleared_list = opener is not None
        if opener and unit.subject not in (None, above):
            opener.heads_other_points = not opener.label
        elif not opener and unit.subject is not None:
            above = unit.subject
        first = unit.statements[0]
        unit.reassures = unit.kind == "paragraph" and "clear" in first.signals and not first.topics
        reassured = unit.reassured = unit.reassures or (reassured and unit.kind != "heading")
        if opener is None and _announces_clearance(unit):
            opener = unit


def _mark_advice(units: list[Unit]) -> None:
    depth: int | None = None
    listed = False
    titles: list[Unit] = []
    for unit in units:
        if listed and unit.kind == "paragraph" and not unit.label:
            depth = None  # the list of steps is over
        listed = unit.kind in ("item", "row")
        if unit.kind == "heading" and (depth is None or unit.depth <= depth):
            spoken = [word for statement in unit.statements for word in statement.words]
            advice = not cues.ADVICE_TITLE.isdisjoint(spoken) and cues.TROUBLE.isdisjoint(spoken)
            depth = unit.depth if advice and not unit.weights and unit is not units[0] else None
            titles += [unit] * (depth is not None)
        unit.advising = depth is not None
    # Where it is the only such heading, it covers the whole memo, and not the point above it.
    if len(titles) == 1:
        titles[0].label = False


def _passages(units: list[Unit]) -> Iterator[Passage]:
    passage = Passage()
    for unit in units:
        size = sum(len(statement.words) for statement in unit.statements)
        if passage.units and (
            passage.size + size > LONGEST_PASSAGE or _opens(unit, passage, units[0])
        ):
            yield passage
            passage = Passage()
        passage.units.append(unit)
        passage.statements += (s for s in unit.statements if not s.void)
        passage.size += size
        for index, weight in unit.weights.items():
            passage.weights[index] = passage.weights.get(index, 0) + weight
    if passage.units:
        yield passage


def _opens(unit: Unit, passage: Passage, title: Unit) -> bool:
    """Whether a unit starts a new point."""
    first, last = passage.units[0], passage.units[-1]
    if unit.in_cleared_list != last.in_cleared_list or unit.heads_other_points:
        return True
    # "Recommendations" is part of the point above it, unless it outranks that point's heading.
    if unit.label and not (unit.kind == first.kind == "heading" and unit.depth < first.depth):
        return False
    labelled = any(u.label and u.kind != "columns" for u in passage.units[1:2])
    headed = first.kind == "heading" and first is not title and bool(first.weights or labelled)
    if unit.kind == "heading":
        same = unit.subject == first.subject if unit.weights else unit.statements[0].size < 5
        return not (headed and unit.depth > first.depth and same)
    if headed or (first.kind == "item" and first.weights and unit.depth > first.depth):
        return False
    if unit.kind == "row":
        return True
    subject = passage.subject
    if unit.subject is None or subject is None:
        return unit.subject is not None and passage.size > LONGEST_PREAMBLE
    if unit.kind == first.kind == "item" and first.weights:
        return unit.subject != subject
    weight = unit.weights[unit.subject]
    faulted = any(("problem", unit.subject) in statement.said for statement in unit.statements)
    advice = not faulted and directs(unit.statements[0].words)
    return weight >= NEW_POINT and weight > 2 * unit.weights.get(subject, 0) and not advice
