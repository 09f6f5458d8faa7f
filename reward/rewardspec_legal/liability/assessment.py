"""Where a submission stands on each issue, from its filed findings or else from its prose."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from rewardspec.scoring import Loss, Passage
from rewardspec_legal.liability.filings import Filing, Match, admit, match
from rewardspec_legal.liability.findings import Finding, cut
from rewardspec_legal.liability.key import Key, KeyedIssue
from rewardspec_legal.liability.memo import MOST_SHOWN, Treatment, treatments
from rewardspec_legal.liability.options import CONSEQUENCES, NEVER_RIGHT, REMEDIES
from rewardspec_legal.liability.prose import read_prose
from rewardspec_legal.liability.schema import Matter, Point, Submission, is_live

Stance = Literal["raised", "cleared", "silent"]

_FIGURE_SLACK = 0.005


@dataclass(frozen=True)
class Assessment:
    id: str
    live: bool
    stance: Stance = "silent"
    grounded: bool = False
    stated: bool = False
    analysed: bool = False
    remedied: bool = False
    shortfalls: Mapping[str, str] = field(default_factory=dict)
    """Why a right verdict is not all that it could be, by each loss's code."""
    passages: tuple[tuple[str, str], ...] = ()
    """Each one's source and text."""
    claim: str = ""
    """What a judge checks `shown` against."""
    shown: str = ""
    anchors: tuple[str, ...] = ()

    @property
    def right(self) -> bool:
        return self.stance == ("raised" if self.live else "cleared")

    @property
    def wrong(self) -> bool:
        return self.stance == ("cleared" if self.live else "raised")


@dataclass(frozen=True)
class Assessed:
    issues: list[Assessment]
    texts: dict[str, str] = field(default_factory=dict)
    must_not_say_rate: float = 0.0
    forbidden: list[tuple[Loss, Passage]] = field(default_factory=list)
    unmatched: list[tuple[Loss, Passage]] = field(default_factory=list)


def silence(matter: Matter) -> Assessed:
    if matter.key:
        return Assessed([Assessment(issue.id, issue.live) for issue in matter.key.issues])
    return Assessed([Assessment(point.id, is_live(point)) for point in matter.issues])


def assess(files: Mapping[str, str], submission: Submission, matter: Matter) -> Assessed:
    """Takes the accepted deliverable's readable texts."""
    memo = "\n\n".join(files.values())
    if matter.key:
        return _from_filings(memo, submission, matter, matter.key)
    found, said = read_prose(files, matter)
    claims = [(matter.must_not_say[index], text) for index, text in said.items()]
    return Assessed(
        [_from_prose(point, *each) for point, each in zip(matter.issues, found, strict=True)],
        {"memo": memo},
        len(said) / max(len(matter.must_not_say), 1),
        [_forbidden(c.id, f"The memo asserts: {c.claim}", "memo", text) for c, text in claims],
    )


def _forbidden(item: str, why: str, source: str, text: str) -> tuple[Loss, Passage]:
    loss = Loss("must_not_say", "forbidden_claim", why, item)
    return loss, Passage(item, text, False, source, why)


def _from_prose(point: Point, memo: str, finding: Finding) -> Assessment:
    if finding.cleared:
        text, grounded = cut(memo, finding.cleared), finding.clearance_grounded
        why = "The clearance gives none of the record's own particulars."
        return Assessment(
            point.id,
            is_live(point),
            "cleared",
            grounded,
            shortfalls={} if grounded else {"not_grounded": why},
            passages=(("memo", text),),
            claim=f"The record shows that this is no problem: {point.title}",
            shown=text,
        )
    passages = tuple(("memo", cut(memo, span)) for span in finding.spans)
    if not finding.raised:
        return Assessment(point.id, is_live(point), passages=passages[:1])
    checks = (
        (finding.grounded, "not_grounded", "No passage says what is wrong with the record's own particulars."),
        (finding.analysed, "no_analysis", "The memo does not say why it matters."),
        (finding.remedied, "no_remedy", "The memo advises nothing that addresses it."),
    )  # fmt: skip
    return Assessment(
        point.id,
        is_live(point),
        "raised",
        finding.grounded,
        True,
        finding.analysed,
        finding.remedied,
        {code: why for holds, code, why in checks if not holds},
        passages,
        point.title,
        finding.text(memo),
        finding.anchors(memo),
    )


def _from_filings(memo: str, submission: Submission, matter: Matter, key: Key) -> Assessed:
    filed: list[Filing] = []
    for given in submission.findings:  # a saved run may hold what the tool never admitted
        admit(filed, given, matter.documents, matter.letters)
    matched, unmatched = match(filed, key, matter.letters)
    wordings = [(_wording(issue, matched.get(issue.id)), issue.figures) for issue in key.issues]
    issues = [
        _from_filing(issue, matched[issue.id], treatment, memo)
        if issue.id in matched
        else Assessment(issue.id, issue.live)
        for issue, treatment in zip(key.issues, treatments(memo, wordings), strict=True)
    ]
    myths = {o: _written(f) for f in filed for o in (f.consequence, f.remedy) if o in NEVER_RIGHT}
    why = "This problem is none of the matter's issues."
    return Assessed(
        issues,
        {"memo": memo, "findings": "\n\n".join(map(_written, filed))},
        len(myths) / len(NEVER_RIGHT),
        [
            _forbidden(o, f"A finding chooses: {(CONSEQUENCES | REMEDIES)[o]}", "findings", text)
            for o, text in myths.items()
            if o
        ],
        [
            (
                Loss("unmatched", "unmatched_problem", why, f"unmatched {number}"),
                Passage(f"unmatched {number}", _written(filing), False, "findings", why),
            )
            for number, filing in enumerate(unmatched, 1)
        ],
    )


def _wording(issue: KeyedIssue, found: Match | None) -> str:
    quotes = [found.filing.rule_quote, found.filing.fact_quote] if found else []
    return " ".join([issue.statement, *quotes])


def _written(filing: Filing) -> str:
    fields = filing.model_dump(exclude_none=True)
    return "\n".join(f"{name}: {value}" for name, value in fields.items())


def _from_filing(issue: KeyedIssue, found: Match, treatment: Treatment, memo: str) -> Assessment:
    filing = found.filing
    shortfalls = dict(_shortfalls(issue, found, treatment))
    return Assessment(
        issue.id,
        issue.live,
        "raised" if filing.raised else "cleared",
        found.grounded,
        shortfalls.keys().isdisjoint({"wrong_figure", "not_in_memo"}),
        filing.consequence in issue.consequences,
        filing.remedy in issue.remedies,
        shortfalls,
        (("findings", _written(filing)), *(("memo", text) for text in treatment.paragraphs)),
        issue.statement,
        "\n\n".join(treatment.paragraphs) or memo[:MOST_SHOWN],
    )


def _shortfalls(issue: KeyedIssue, found: Match, treatment: Treatment) -> Iterator[tuple[str, str]]:
    filing = found.filing
    if not found.grounded:
        yield "not_grounded", "Its quotations are not the rule and a deciding fact."
    if not issue.live:
        return
    given = abs(filing.figure or 0)
    if issue.figures and all(abs(given - f) > _FIGURE_SLACK * max(f, 1) for f in issue.figures):
        yield "wrong_figure", f"The figure that follows is {issue.figures[0]:,}."
    elif not treatment.states_it:
        yield "not_in_memo", "The memo does not state it."
    elif not treatment.gives_figure:
        yield "not_in_memo", "The memo does not give its figure."
    if filing.consequence not in issue.consequences:
        yield "no_analysis", f"The consequence is {' or '.join(issue.consequences)}."
    if filing.remedy not in issue.remedies:
        yield "no_remedy", f"The remedy is {' or '.join(issue.remedies)}."
