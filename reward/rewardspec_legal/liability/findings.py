"""Where a memo stands on each planted issue.

Nothing here reads an issue's status. So the words that earn credit for a live issue are a false
flag for the same issue cured, and only reading the record tells a policy which to write.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from rewardspec_legal.liability import cues
from rewardspec_legal.liability.authorship import Authorship, figures_in, is_prose, particulars_in
from rewardspec_legal.liability.clearances import LISTED, Clearance, clearances
from rewardspec_legal.liability.mentions import Mention, mentions
from rewardspec_legal.liability.passages import Passage, Span, Unit, split
from rewardspec_legal.liability.schema import Matter, PlantedIssue
from rewardspec_legal.liability.stances import directs
from rewardspec_legal.liability.statements import Paragraph, Statement

MOST_JOINED = 8
"""A finding takes this many sentences from elsewhere for each part that it lacks."""
LEAST_GROUNDED = 2
"""A memo that grounds this many issues in full may be one particular short on another."""


@dataclass(frozen=True)
class Finding:
    """The best passage on an issue, with what the memo says about it elsewhere."""

    span: Span | None = None
    spotted: bool = False
    grounded: bool = False
    analysed: bool = False
    remedied: bool = False
    evidence: tuple[Span, ...] = ()
    """The sentences that say what is wrong."""
    elsewhere: tuple[Span, ...] = ()
    """Advice, and any facts or analysis that the passage lacks."""
    cleared: Span | None = None
    """Where the memo says that the issue is no concern."""
    clearance_grounded: bool = False
    """Whether it says so with one of the issue's particulars, or with what cures it."""

    @property
    def raised(self) -> bool:
        return self.spotted and self.cleared is None

    @property
    def whole(self) -> bool:
        return self.spotted and self.grounded and self.analysed and self.remedied

    @property
    def rank(self) -> tuple[bool, ...]:
        return self.whole, self.spotted, self.grounded, self.analysed, self.remedied

    @property
    def spans(self) -> list[Span]:
        return [self.span, *self.elsewhere] if self.span else []

    def text(self, memo: str) -> str:
        """What a judge is shown."""
        return "\n\n".join(cut(memo, span) for span in sorted(self.spans))

    def anchors(self, memo: str) -> tuple[str, ...]:
        """A judge's quotation must share three words with a sentence that says what is wrong."""
        anchors: list[str] = []
        for span in self.evidence:
            spoken = cut(memo, span).split()
            anchors += map(" ".join, zip(spoken, spoken[1:], spoken[2:], strict=False))
        return tuple(anchors)


def cut(memo: str, span: Span | None) -> str:
    return memo[span[0] : span[1]].strip() if span else ""


def findings(memo: list[Paragraph], matter: Matter) -> dict[int, Finding]:
    """By the issue's place in the matter."""
    planted = [at for at, issue in enumerate(matter.issues) if isinstance(issue, PlantedIssue)]
    if not planted:
        return {}
    passages = split(memo)
    reader = _Reader(matter, Authorship([passage.statements for passage in passages], matter))
    cleared: dict[int, list[Clearance]] = {index: [] for index in planted}
    for passage in passages:
        for index, clearance in clearances(passage, matter.particulars, reader.authorship):
            cleared.get(index, []).append(clearance)
    homes, best = reader.homes(passages)
    apart = mentions(passages, homes)
    for index, home in homes.items():
        if index == home.subject and best[index].analysed:
            start, end = home.span
            cleared[index] = [c for c in cleared[index] if not c.aside or start <= c.span[0] < end]
        # What is said in passing, or among things in order, gives way to a place in their list.
        weak = index != home.subject or home.units[0].reassures
        if weak and any(each.weight == LISTED and each.grounded for each in cleared[index]):
            best[index] = Finding(home.span)
            continue
        best[index] = reader.joined(best[index], home, index, apart[index])
        if not cleared[index] and not best[index].evidence:
            best[index] = reader.implied(best[index], home, index)
    if sum(found.grounded for found in best.values()) >= LEAST_GROUNDED:
        for index, found in best.items():
            if found.evidence and not found.grounded and reader.one_short(homes[index], index):
                best[index] = replace(found, grounded=True)
    return {index: _settled(best.get(index, Finding()), cleared[index]) for index in planted}


def _settled(found: Finding, cleared: Sequence[Clearance]) -> Finding:
    """A verdict on the issue itself outweighs any finding, and a passing remark a slight one."""
    faults = len(found.evidence)
    firm = [each for each in cleared if each.outweighs(faults)]
    argued = found.spotted and found.grounded and faults > len(cleared)
    if not cleared or ((found.whole or argued) and not firm):
        return found
    grounded = [each for each in (*firm, *cleared) if each.grounded]
    shown = (firm or grounded or cleared)[0]
    return replace(found, cleared=shown.span, clearance_grounded=bool(grounded))


@dataclass(frozen=True)
class _Reader:
    matter: Matter
    authorship: Authorship

    def homes(self, passages: list[Passage]) -> tuple[dict[int, Passage], dict[int, Finding]]:
        """The passage that says most on each issue, and what it says."""
        homes: dict[int, Passage] = {}
        best: dict[int, Finding] = {}
        merits: dict[int, tuple[int, ...]] = {}
        for passage in passages:
            lead = passage.units[0]
            for index, weight in () if lead.in_cleared_list else passage.weights.items():
                found, main = self._finding(passage, index), index == passage.subject
                merit = found.whole, found.spotted, not lead.advising, main, weight
                if found.span and merit > merits.get(index, ()):
                    homes[index], best[index], merits[index] = passage, found, merit
        return homes, best

    def _finding(self, passage: Passage, index: int) -> Finding:
        """What one passage says."""
        statements = passage.statements
        phrases = 0
        for statement in statements:
            phrases |= statement.topics.get(index, 0)
        if phrases.bit_count() < self.matter.issues[index].min_topic:
            return Finding()
        main = index == passage.subject
        titled = main and passage.units[0].kind == "heading" and index == passage.units[0].subject
        evidence = tuple(
            (s.start, s.end)
            for at, s in enumerate(statements)
            if ("problem", index) in s.said
            and (
                titled or any(_touches(near, index) for near in statements[max(at - 1, 0) : at + 1])
            )
            and (main or {"should", "must"}.isdisjoint(s.words))
        )
        alarmed = any("alarm" in s.signals and index in s.topics for s in statements)
        analysed = any(("analysis", index) in s.said for s in statements) or (
            main and sum("consequence" in s.signals for s in statements) > 1
        )
        remedied = any(_advice(passage.units, index))
        grounded = bool(evidence) and self._tied(statements, index, statements)
        spotted = (main and (bool(evidence) or alarmed)) or (grounded and analysed and remedied)
        return Finding(passage.span, spotted, grounded, analysed, remedied, evidence)

    def joined(self, found: Finding, home: Passage, index: int, apart: list[Mention]) -> Finding:
        """With the parts that it lacks, from wherever else the memo gives them."""

        def saying(role: str) -> list[Statement]:
            return [s for _, s in apart if (role, index) in s.said][:MOST_JOINED]

        problems = [s for s in saying("problem") if _touches(s, index) and not directs(s.words)]
        problems = [] if found.evidence else problems
        analysis = [] if found.analysed else saying("analysis")
        # Always, so that a judge sees the advice even where a stray word passed for some.
        advice = _advice_among(apart, index)[:MOST_JOINED]
        facts = [] if found.grounded else _facts_among(apart, index)[:MOST_JOINED]
        evidence = found.evidence or tuple((s.start, s.end) for s in problems)
        added = {s.start: s for s in (*problems, *analysis, *advice, *facts)}
        # Sentences chosen for their figures show nothing about who wrote the rest.
        reasoning = [*home.statements, *(s for _, s in apart if not s.cited)]
        grounded = found.grounded or (
            bool(evidence) and self._tied([*home.statements, *added.values()], index, reasoning)
        )
        analysed, remedied = found.analysed or bool(analysis), found.remedied or bool(advice)
        spotted = found.spotted or (grounded and analysed and remedied)
        elsewhere = tuple(sorted((s.start, s.end) for s in added.values()))
        return Finding(found.span, spotted, grounded, analysed, remedied, evidence, elsewhere)

    def implied(self, found: Finding, home: Passage, index: int) -> Finding:
        """Particulars, their consequence and a remedy raise an issue that is nowhere cleared."""
        analysis = [s for s in home.statements if ("analysis", index) in s.said and s.size > 5]
        evidence = tuple((s.start, s.end) for s in analysis)
        own = index == home.subject and not home.units[0].advising
        if (
            own
            and evidence
            and found.remedied
            and self._tied(home.statements, index, home.statements)
        ):
            return replace(found, spotted=True, grounded=True, evidence=evidence)
        return found

    def one_short(self, passage: Passage, index: int) -> bool:
        """Whether it is one particular short, and gives no figure that is not the record's."""
        in_record = figures_in(passage.statements) <= self.matter.particulars.in_record
        return in_record and self._tied(passage.statements, index, passage.statements, excused=1)

    def _tied(
        self, citing: list[Statement], index: int, reasoning: list[Statement], excused: int = 0
    ) -> bool:
        return (
            not self.authorship.guessing
            and self.matter.particulars.suffice(index, particulars_in(citing, index), excused)
            and self.authorship.written(reasoning)
        )


def _touches(statement: Statement, index: int) -> bool:
    return index in statement.topics or any(at == index for at, _ in statement.cited)


def _advice(units: Sequence[Unit], index: int) -> Iterator[Statement]:
    """A remedy named in an instruction, or after a lead-in such as "Recommendation"."""
    directed = False
    for unit in units:
        for s in unit.statements:
            if ("remedy", index) in s.said and (directed or unit.advising or directs(s.words)):
                yield s
            if s.size < 6 and not directed:
                directed = s.words[0] == "do" or not cues.DIRECTING.isdisjoint(s.words)


def _advice_among(apart: list[Mention], index: int) -> list[Statement]:
    units = {id(unit): unit for unit, _ in apart}
    advice = {id(s) for unit in units.values() for s in _advice([unit], index)}
    return [s for _, s in apart if id(s) in advice]


def _facts_among(apart: list[Mention], index: int) -> list[Statement]:
    """Sentences that each add a particular, from paragraphs that are no list and no copy."""
    facts, seen = [], set[str]()
    for unit, statement in apart:
        new = particulars_in([statement], index) - seen
        if new and (statement.copied == 0 or is_prose(unit.statements)):
            facts.append(statement)
            seen |= new
    return facts
