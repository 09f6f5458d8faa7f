"""Turns a submission into the facts that the reward is paid on, and says why."""

from collections.abc import Iterator

from rewardspec.scoring import Loss, Passage, Question, Reading, Scorer
from rewardspec_legal.liability.deliverable import Refusal, deliverable
from rewardspec_legal.liability.findings import Finding, cut
from rewardspec_legal.liability.prose import read_prose
from rewardspec_legal.liability.schema import AnswerKey, Point, Submission, is_live
from rewardspec_legal.liability.score import (
    LIABILITY,
    SCHEDULES,
    Facts,
    Issue,
    Mode,
    Weights,
    credited,
    terms,
)

RUBRIC = (
    "You are checking passages from a lawyer's memorandum. Confirm an item only if its passage, in "
    "connected sentences of its own, states the finding in the claim, explains why it matters and "
    "advises something that addresses it. Reject a list of terms, stock wording that would fit any "
    "matter, a copy of the record, and a passage that hedges, contradicts itself or gets the facts "
    "wrong. Other wording, layout or a difference in legal emphasis is no reason to reject. "
    "A passage may be gathered from several places in the memorandum. Where a claim starts with "
    "the word Criterion, apply its own test alone: a short fact needs no explanation or advice."
)

_MISSING = {
    "spotted": ("not_spotted", "The memo does not raise it."),
    "grounded": (
        "not_grounded",
        "No passage says what is wrong with the record's own particulars.",
    ),
    "analysed": ("no_analysis", "The memo does not say why it matters."),
    "remedied": ("no_remedy", "The memo advises nothing that addresses it."),
}


def read(reply: Submission | str, key: AnswerKey) -> Reading[Facts]:
    """A plain string is the final chat message."""
    matter = key.matter
    handed = deliverable(Submission(message=reply) if isinstance(reply, str) else reply, key)
    if isinstance(handed, Refusal):
        nothing = Issue(spotted=False, grounded=False, analysed=False, remedied=False)
        facts = Facts(
            deliverable_accepted=False,
            live_issues=(nothing,) * sum(map(is_live, matter.issues)),
            false_flag_rate=0.0,
            must_not_say_rate=0.0,
        )
        loss = Loss("deliverable", handed.code, handed.advice)
        return Reading(facts, losses=[loss], metrics=_before_the_judge(facts))

    found, said = read_prose(handed.files, matter)
    live: list[Issue] = []
    questions, losses, passages = [], [], []
    flags = 0
    for point, (memo, finding) in zip(matter.issues, found, strict=True):
        text = cut(memo, finding.span)
        if not is_live(point):
            if finding.raised:
                flags += 1
                why = "The record cures this issue, and the memo raises it."
                losses.append(Loss("false_flags", "false_flag", why, point.id))
                passages.append(Passage(point.id, text, False, "memo", why))
            continue
        issue = _issue(finding)
        if credited(issue, judged=False):
            gate = ("live_issues", len(live), "confirmed")
            whole = finding.text(memo)
            questions.append(Question(point.id, gate, point.title, whole, finding.anchors(memo)))
            passages += [Passage(point.id, cut(memo, s), True, "memo") for s in finding.spans]
        else:
            missing = list(_missing(point, finding, issue))
            losses += missing
            if shown := cut(memo, finding.cleared) or text:
                passages.append(Passage(point.id, shown, False, "memo", missing[0].detail))
        live.append(issue)
    for index, text in said.items():
        claim = matter.must_not_say[index]
        why = f"The memo asserts: {claim.claim}"
        losses.append(Loss("must_not_say", "forbidden_claim", why, claim.id))
        passages.append(Passage(claim.id, text, False, "memo", why))
    facts = Facts(
        deliverable_accepted=True,
        live_issues=tuple(live),
        false_flag_rate=flags / max(len(matter.issues) - len(live), 1),
        must_not_say_rate=len(said) / max(len(matter.must_not_say), 1),
    )
    stances = {p.id: _stance(f) for p, (_, f) in zip(matter.issues, found, strict=True)}
    return Reading(
        facts,
        questions,
        losses,
        passages,
        texts={"memo": "\n\n".join(handed.files.values())},
        metrics=_before_the_judge(facts),
        details={"delivered": handed.path, "stances": stances},
    )


def _issue(finding: Finding) -> Issue:
    raised = finding.raised
    return Issue(
        spotted=raised,
        grounded=raised and finding.grounded,
        analysed=raised and finding.analysed,
        remedied=raised and finding.remedied,
    )


def _stance(finding: Finding) -> str:
    return "cleared" if finding.cleared else "raised" if finding.spotted else "silent"


def _missing(point: Point, finding: Finding, issue: Issue) -> Iterator[Loss]:
    if finding.cleared:
        yield Loss(
            "recall", "denied", "The memo says that this live issue is no concern.", point.id
        )
        return
    for fact, (code, detail) in _MISSING.items():
        if not getattr(issue, fact):
            yield Loss("recall", code, detail, point.id)
            if fact == "spotted":
                return


def _recall(facts: Facts, judged: bool) -> float:
    return sum(credited(issue, judged) for issue in facts.live_issues) / len(facts.live_issues)


def _before_the_judge(facts: Facts) -> dict[str, float]:
    return {
        "finding_recall_lexical": _recall(facts, judged=False),
        "finding_spot": sum(issue.spotted for issue in facts.live_issues) / len(facts.live_issues),
    }


def _terms(facts: Facts, mode: Mode, weights: Weights) -> dict[str, float]:
    return terms(facts, SCHEDULES[mode], weights)


def _metrics(facts: Facts, mode: Mode, weights: Weights) -> dict[str, float]:
    schedule = SCHEDULES[mode]
    recall = _recall(facts, schedule.judged)
    clean = not (facts.false_flag_rate or facts.must_not_say_rate)
    return {
        "deliverable_accepted": float(facts.deliverable_accepted),
        "deliverable_complete": _terms(facts, mode, weights)["deliverable"] / schedule.deliverable,
        "finding_recall": recall,
        "false_flag_rate": facts.false_flag_rate,
        "must_not_say_rate": facts.must_not_say_rate,
        "all_pass": float(recall == 1 and clean),
    }


SCORER = Scorer(LIABILITY, read, terms=_terms, metrics=_metrics, rubric=RUBRIC)
