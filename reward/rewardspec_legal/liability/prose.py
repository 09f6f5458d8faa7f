"""Reads memos against a matter's anchors: a finding for each issue, and the forbidden claims."""

from collections.abc import Iterator, Mapping
from itertools import chain
from typing import NamedTuple

from rewardspec_legal.liability import cues
from rewardspec_legal.liability.criteria import criteria_met, points_made
from rewardspec_legal.liability.findings import Finding, cut, findings
from rewardspec_legal.liability.passages import Span
from rewardspec_legal.liability.schema import Matter
from rewardspec_legal.liability.statements import Paragraph, lexicon, paragraphs


class Prose(NamedTuple):
    findings: list[tuple[str, Finding]]
    """For each issue, the best finding with the text that it is in."""
    claims: dict[int, str]
    """The sentence that makes each forbidden claim, by its place in `must_not_say`."""


def read_prose(files: Mapping[str, str], matter: Matter) -> Prose:
    """Takes readable texts by file name. One with no name stands for every file."""
    phrases = lexicon(matter.issues, matter.must_not_say)
    best = [("", Finding()) for _ in matter.issues]
    said: dict[int, str] = {}
    for name, memo in files.items():
        text = paragraphs(memo, phrases, matter.source, matter.particulars)
        for index, found in (findings(text, matter) | criteria_met(text, matter)).items():
            only = matter.issues[index].deliverables
            if (not name or not only or name in only) and found.rank >= best[index][1].rank:
                best[index] = memo, found
        made = chain(_claims(text), points_made(text, matter, name))
        said |= {index: cut(memo, span) for index, span in made}
    return Prose(best, said)


def _claims(text: list[Paragraph]) -> Iterator[tuple[int, Span]]:
    """The forbidden claims that the memo makes, and rejects neither nearby nor in their heading."""
    statements = [statement for _, statements in text for statement in statements]
    headings = {id(s) for block, statements in text if block.kind == "heading" for s in statements}
    rejected_above = False
    for place, statement in enumerate(statements):
        if id(statement) in headings:
            rejected_above = "rejection" in statement.signals
        made = sorted(index for role, index in statement.said if role == "claim")
        if (
            made
            and not rejected_above
            and not any(
                "rejection" in near.signals
                and (near is statement or near.size < 7 or near.words[0] in cues.POINTING)
                for near in statements[max(place - 1, 0) : place + 2]
            )
        ):
            yield from ((index, (statement.start, statement.end)) for index in made)
