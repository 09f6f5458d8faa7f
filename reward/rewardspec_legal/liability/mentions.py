"""Which issue a sentence is about when it stands apart from that issue's own passage.

A summary, a statement of facts or a list of next steps seldom repeats an issue's name. It points
back by the issue's number, its particulars, or words that no other issue's passage uses.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice, takewhile
from typing import NamedTuple

from rewardspec_legal.liability import cues
from rewardspec_legal.liability.passages import Passage, Unit
from rewardspec_legal.liability.stances import directs
from rewardspec_legal.liability.statements import Statement

# What each kind of pointer counts for. A word counts for up to 1, or 2 if it is prominent.
NUMBER, TOPIC, PARTICULAR, REMEDY = 10, 3, 2, 1.5
ALONE = 2.25
"""Enough in one sentence, whatever else it points to."""
LEAST, NEAR_BEST = 2, 0.6
"""Enough in its paragraph, at this share of what the likeliest issue has."""
LEAST_SHARE = 0.4
"""A word points to an issue whose passage has this share of its uses in all such passages."""
STEM = 5
"""Words that share this many first letters are taken for one."""

_NUMBER = re.compile(r"[a-z]?(\d\d?)|([a-h])")


class Mention(NamedTuple):
    unit: Unit
    statement: Statement


Points = dict[int, float]
"""How strongly some text points to each issue."""


def mentions(passages: Sequence[Passage], homes: Mapping[int, Passage]) -> dict[int, list[Mention]]:
    """For each issue that has a passage, the sentences on it outside that passage."""
    pointers = _Pointers(passages, homes)
    found: dict[int, list[Mention]] = {index: [] for index in homes}
    for passage in passages:
        lead = passage.units[0]
        if lead.in_cleared_list:
            continue
        above: Points = {}
        # Under another issue's heading, shared words are chance, and only a name counts.
        taken = lead.kind == "heading" and passage is not passages[0] and not lead.advising
        taken = taken and passage.subject is not None and homes.get(passage.subject) is passage
        for unit in passage.units:
            own = [(s, pointers.of(s)) for s in unit.statements if not s.void]
            around = _sum(points for _, points in own)
            if unit is lead or (unit.kind == "heading" and not unit.label):
                above = around
            elif lead.kind == "heading" or unit.depth > lead.depth:
                around = _sum([around, above])
            for statement, points in own:
                for index in statement.topics if taken else _meant(points, around):
                    if homes.get(index, passage) is not passage:
                        found[index].append(Mention(unit, statement))
    return found


def _sum(many: Iterable[Points]) -> Points:
    total: Points = {}
    for points in many:
        for index, score in points.items():
            total[index] = total.get(index, 0) + score
    return total


def _meant(points: Points, around: Points) -> Iterator[int]:
    """The issues that a sentence plainly points to, and those that it and its surroundings point to most."""
    scores = {index: 2 * points.get(index, 0) + score for index, score in around.items()}
    enough = NEAR_BEST * max(scores.values(), default=0)
    for index, score in scores.items():
        if points.get(index, 0) >= ALONE or (around[index] >= LEAST and score >= enough):
            yield index


class _Pointers:
    def __init__(self, passages: Sequence[Passage], homes: Mapping[int, Passage]) -> None:
        self._by_stem: dict[str, list[tuple[int, float]]] = {}
        uses = {index: Counter(_stems(_on(index, home))) for index, home in homes.items()}
        for passage in passages:
            at, lead = passage.subject, passage.units[0]
            titled = lead.kind == "heading" and at == lead.subject and not lead.in_cleared_list
            if at is not None and at in uses and titled and passage is not homes[at]:
                uses[at].update(_stems(passage.statements))
        total = Counter(chain.from_iterable(its.elements() for its in uses.values()))
        for index, its in uses.items():
            title = set(_stems(islice(_on(index, homes[index]), 2)))
            for stem, count in its.items():
                if (share := count / total[stem]) >= LEAST_SHARE:
                    prominent = count > 1 or stem in title
                    self._by_stem.setdefault(stem, []).append((index, share * (1 + prominent)))
        self._by_number: dict[str, int] = {}
        own = [(home.units[0], index) for index, home in homes.items() if index == home.subject]
        listed = [(u, u.subject) for p in passages for u in p.units if not u.advising]
        for unit, subject in (*own, *listed):
            if subject is not None and (number := _number(unit)):
                self._by_number.setdefault(number, subject)

    def of(self, statement: Statement) -> Points:
        stems = sorted(self._by_stem.keys() & _stems([statement]))
        found = [pointer for stem in stems for pointer in self._by_stem[stem]]
        found += [(index, TOPIC) for index in statement.topics]
        found += [(index, PARTICULAR) for index, _ in statement.cited]
        remedies = sorted(index for role, index in statement.said if role == "remedy")
        found += [(index, REMEDY / len(remedies)) for index in remedies]
        numbers = self._by_number.keys() & _references(statement.words)
        found += [(self._by_number[number], NUMBER) for number in sorted(numbers)]
        points: Points = {}
        for index, score in found:
            points[index] = points.get(index, 0) + score
        return points


def _on(index: int, passage: Passage) -> Iterator[Statement]:
    """Its sentences on an issue, advice aside. Each is on the issues that were last named."""
    on_it = main = index == passage.subject
    for statement in passage.statements:
        if statement.topics:
            on_it = index in statement.topics or (main and passage.units[0].kind == "heading")
        if on_it and not directs(statement.words):
            yield statement


def _stems(statements: Iterable[Statement]) -> list[str]:
    spoken = chain.from_iterable(statement.words for statement in statements)
    return [w.removesuffix("s")[:STEM] for w in spoken if w not in cues.GRAMMAR and w.isalpha()]


def _number(unit: Unit) -> str:
    """As in "3. Renewal", "Issue 3: renewal" or a row that starts with "R3"."""
    first = unit.statements[0]
    spoken = first.words[1:] if first.words[0] in cues.POINT else first.words
    if unit.number or not spoken or (spoken[0] == "a" and len(spoken) > 1 and first.size > 8):
        return unit.number
    return _bare(spoken[0])


def _bare(word: str) -> str:
    found = _NUMBER.fullmatch(word)
    return (found[1] or found[2]) if found else ""


def _references(spoken: list[str]) -> Iterator[str]:
    """As in "issues 2 and 4" or "R3"."""
    for at, word in enumerate(spoken):
        if word in cues.POINT:
            listed = takewhile(lambda w: w in (",", "and") or _bare(w), spoken[at + 1 : at + 9])
            # "The risk, a serious one" names no point A.
            yield from (_bare(w) for n, w in enumerate(listed) if _bare(w) and (w != "a" or not n))
        elif len(word) == 2 and word[0] in "rif" and word[1].isdigit():
            yield word[1]
