"""Criteria that have no anchors but their own terms, as in LAB tasks.

Terms show only that a section is on the subject. This finds the section, and a judge decides.
"""

from collections.abc import Iterator, Sequence

from rewardspec_legal.liability import cues
from rewardspec_legal.liability.authorship import Authorship, particulars_in
from rewardspec_legal.liability.findings import Finding
from rewardspec_legal.liability.passages import Span
from rewardspec_legal.liability.phrases import PAUSE
from rewardspec_legal.liability.schema import ForbiddenPoint, Matter, PlantedIssue
from rewardspec_legal.liability.stances import asserted
from rewardspec_legal.liability.statements import Paragraph, Statement

LONGEST_SECTION = 400
"""In words. A longer one is cut, between paragraphs where it can be."""
SHORT_FACT = 6
"""A criterion with no more terms than this can be met by one line, such as a table's row."""


def criteria_met(memo: list[Paragraph], matter: Matter) -> dict[int, Finding]:
    """The section that is most on each criterion's subject, by its place in the matter."""
    if all(isinstance(issue, PlantedIssue) for issue in matter.issues):
        return {}
    sections = [[s for s in section if not s.void] for section in _sections(memo)]
    authorship = Authorship(sections, matter)
    written = list(map(authorship.written, sections))
    best: dict[int, tuple[tuple[bool, int], Finding]] = {}
    for section, own in zip(sections, written, strict=True):
        for index, on_it in _by_criterion(section).items():
            point = matter.issues[index]
            if own:
                cited = particulars_in(section, index)
            elif any(written) and len(point.topic) <= SHORT_FACT:
                on_it = [s for s in on_it if _is_line(s)]
                cited = particulars_in([s for s in section if _is_line(s)], index)
            else:
                continue
            terms = 0
            for statement in on_it:
                terms |= statement.terms["term", index]
            size = terms.bit_count() + len(cited)
            if not terms or size < point.min_topic:
                continue
            tied = matter.particulars.suffice(index, cited) and not authorship.guessing
            if index not in best or (tied, size) > best[index][0]:
                best[index] = (tied, size), _finding(section, tied)
    return {index: found for index, (_, found) in best.items()}


def _sections(memo: list[Paragraph]) -> Iterator[list[Statement]]:
    section: list[Statement] = []
    size, only_headings = 0, True
    for block, statements in memo:
        full = size + sum(len(s.words) for s in statements) > LONGEST_SECTION
        for at, statement in enumerate(statements):
            ends = not at and (full or block.kind == "heading") and not only_headings
            if ends or size > LONGEST_SECTION:
                yield section
                section, size, only_headings = [], 0, True
            section.append(statement)
            size += len(statement.words)
            only_headings = only_headings and block.kind == "heading"
    yield section


def _by_criterion(section: Sequence[Statement]) -> dict[int, list[Statement]]:
    """The sentences with each criterion's terms. Terms are all that is checked, so no list counts."""
    found: dict[int, list[Statement]] = {}
    for statement in section:
        if statement.terms and not _enumerates(statement):
            for role, index in statement.terms:
                if role == "term":
                    found.setdefault(index, []).append(statement)
    return found


def _enumerates(statement: Statement) -> bool:
    """Whether three items in a row stand alone between commas."""
    clauses = " ".join(statement.words).split(PAUSE)[1:-1]
    return bytes(3) in bytes(sum(map(str.isalpha, clause.split())) > 1 for clause in clauses)


def _is_line(statement: Statement) -> bool:
    """Whether it is a cell, a label with its value, or a sentence, and no copy or run of terms."""
    return not statement.copied and (statement.size <= SHORT_FACT or statement.grammar > 0)


def _finding(section: Sequence[Statement], tied: bool) -> Finding:
    # No evidence is marked, since the words that meet a criterion need not be its own.
    return Finding((section[0].start, section[-1].end), True, tied, tied, tied)


def points_made(memo: list[Paragraph], matter: Matter, file: str) -> Iterator[tuple[int, Span]]:
    """Where the memo does what a criterion says that it must not."""
    in_order = False
    for block, statements in memo:
        eased = any({"clear", "comfort", "clear_title"} & s.signals for s in statements)
        in_order = eased if block.kind == "heading" else in_order
        troubled = any({"alarm", "consequence"} & s.signals for s in statements)
        for s in () if eased or in_order else statements:
            for (role, index), terms in s.terms.items():
                point = matter.must_not_say[index] if role == "banned term" else None
                if (
                    isinstance(point, ForbiddenPoint)
                    and (not file or not point.deliverables or file in point.deliverables)
                    and terms.bit_count() >= point.min_terms
                    and (troubled or not point.as_problem)
                    and _affirms(s, point)
                ):
                    yield index, (s.start, s.end)


def _affirms(statement: Statement, point: ForbiddenPoint) -> bool:
    """Whether the writer says it, and with a negation only if the forbidden point has one."""
    spoken = statement.words
    if "rejection" in statement.signals or statement.asked:
        return False
    if point.as_problem and "alarm" in statement.signals:
        return True
    if point.negative:
        return not cues.NEGATORS.isdisjoint(spoken)
    return cues.NEGATORS.isdisjoint(spoken) and asserted(spoken, len(spoken) - 1)
