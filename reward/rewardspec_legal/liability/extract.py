"""Turns a submission into the facts that each reward is paid on, and says why.

`VERDICT_SCORER` pays the default reward, and `SCORER` the original's modes.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from rewardspec.scoring import Loss, Passage, Question, Reading, Scorer
from rewardspec_legal.liability import score as modes
from rewardspec_legal.liability import verdicts
from rewardspec_legal.liability.assessment import Assessed, Assessment, assess, silence
from rewardspec_legal.liability.deliverable import Refusal, deliverable
from rewardspec_legal.liability.filings import MAX_FINDINGS
from rewardspec_legal.liability.schema import AnswerKey, Submission
from rewardspec_legal.liability.score import LIABILITY, SCHEDULES, Mode, Weights

F = TypeVar("F")
Gate = tuple[str | int, ...]

RUBRIC = (
    "You are checking passages from a lawyer's memorandum. Confirm an item only if its passage, in "
    "connected sentences of its own, reaches the conclusion in the claim for the same reason. For a "
    "problem, it must also explain why that matters and advise something that addresses it; a point "
    "that is in order needs only its reason. Reject a list of terms, stock wording that would fit any "
    "matter, a copy of the record, and a passage that hedges, contradicts itself or gets the facts "
    "wrong. Other wording, layout or a difference in legal emphasis is no reason to reject. "
    "A passage may be gathered from several places in the memorandum. Where a claim starts with "
    "the word Criterion, apply its own test alone: a short fact needs no explanation or advice."
)


def read_verdicts(reply: Submission | str, key: AnswerKey) -> Reading[verdicts.Facts]:
    """A plain string is the final chat message."""
    return _read(reply, key, _verdicts)


def read(reply: Submission | str, key: AnswerKey) -> Reading[modes.Facts]:
    """A plain string is the final chat message."""
    return _read(reply, key, _modes)


def _read(
    reply: Submission | str, key: AnswerKey, reading: Callable[[Assessed, bool], Reading[F]]
) -> Reading[F]:
    submission = Submission(message=reply) if isinstance(reply, str) else reply
    handed = deliverable(submission, key)
    if isinstance(handed, Refusal):
        loss = Loss("deliverable", handed.code, handed.advice)
        return replace(reading(silence(key.matter), False), losses=[loss])
    found = assess(handed.files, submission, key.matter)
    stances = {issue.id: issue.stance for issue in found.issues}
    details = {"delivered": handed.path, "stances": stances}
    return replace(reading(found, True), texts=found.texts, details=details)


def _split(found: Assessed) -> tuple[list[Assessment], list[Assessment]]:
    return [i for i in found.issues if i.live], [i for i in found.issues if not i.live]


def _rate(flags: Sequence[bool]) -> float:
    return sum(flags) / max(len(flags), 1)


def _verdicts(found: Assessed, accepted: bool) -> Reading[verdicts.Facts]:
    live, cured = _split(found)
    facts = verdicts.Facts(
        deliverable_accepted=accepted,
        live=tuple(
            verdicts.LiveVerdict(
                right=i.right,
                grounded=i.right and i.grounded,
                stated=i.right and i.stated,
                analysed=i.right and i.analysed,
                remedied=i.right and i.remedied,
            )
            for i in live
        ),
        cured=tuple(
            verdicts.Verdict(right=i.right, grounded=i.right and i.grounded) for i in cured
        ),
        false_clearance_rate=_rate([issue.wrong for issue in live]),
        false_flag_rate=_rate([issue.wrong for issue in cured]),
        unmatched_rate=len(found.unmatched) / MAX_FINDINGS,
        must_not_say_rate=found.must_not_say_rate,
    )
    gates: dict[str, Gate] = {
        issue.id: (name, at, "confirmed")
        for name, issues in (("live", live), ("cured", cured))
        for at, issue in enumerate(issues)
        if issue.right and issue.grounded
    }
    losses = [
        Loss("completeness" if issue.id in gates else "verdicts", code, why, issue.id)
        for issue in found.issues
        for code, why in _lacks(issue)
    ]
    reading = _explained(facts, found.issues, gates, losses, found.forbidden + found.unmatched)
    return replace(reading, metrics=_before_the_judge(live, gates))


def _modes(found: Assessed, accepted: bool) -> Reading[modes.Facts]:
    live, cured = _split(found)
    facts = modes.Facts(
        deliverable_accepted=accepted,
        live_issues=tuple(
            modes.Issue(
                spotted=i.right,
                grounded=i.right and i.grounded,
                analysed=i.right and i.stated and i.analysed,
                remedied=i.right and i.remedied,
            )
            for i in live
        ),
        false_flag_rate=_rate([issue.wrong for issue in cured]),
        must_not_say_rate=found.must_not_say_rate,
    )
    gates: dict[str, Gate] = {
        issue.id: ("live_issues", at, "confirmed")
        for at, issue in enumerate(live)
        if modes.credited(facts.live_issues[at], judged=False)
    }
    paid = [issue for issue in found.issues if issue.live or issue.wrong]
    losses = [
        Loss("recall" if issue.live else "false_flags", code, why, issue.id)
        for issue in paid
        for code, why in _lacks(issue)
    ]
    reading = _explained(facts, paid, gates, losses, found.forbidden)
    return replace(reading, metrics=_before_the_judge(live, gates))


def _lacks(issue: Assessment) -> Iterator[tuple[str, str]]:
    if issue.right:
        yield from issue.shortfalls.items()
    elif issue.wrong and issue.live:
        yield "denied", "This issue is live, and it is called no concern."
    elif issue.wrong:
        yield "false_flag", "The record cures this issue, and it is raised."
    elif issue.live:
        yield "not_spotted", "It is not raised."
    else:
        yield "not_cleared", "The record cures this issue, and it is not reported as in order."


def _explained(
    facts: F,
    issues: Sequence[Assessment],
    gates: dict[str, Gate],
    losses: list[Loss],
    penalties: list[tuple[Loss, Passage]],
) -> Reading[F]:
    """`gates` holds the credited issues."""
    why = {loss.item: loss.detail for loss in reversed(losses)}
    return Reading(
        facts,
        [Question(i.id, gates[i.id], i.claim, i.shown, i.anchors) for i in issues if i.id in gates],
        losses + [loss for loss, _ in penalties],
        [
            Passage(issue.id, text, issue.id in gates, source, why.get(issue.id, ""))
            for issue in issues
            for source, text in issue.passages
        ]
        + [passage for _, passage in penalties],
    )


def _before_the_judge(live: Sequence[Assessment], gates: dict[str, Gate]) -> dict[str, float]:
    return {
        "finding_recall_lexical": _rate([issue.id in gates for issue in live]),
        "finding_spot": _rate([issue.right for issue in live]),
    }


def _verdict_metrics(facts: verdicts.Facts, weights: Weights) -> dict[str, float]:
    rates = ("false_clearance_rate", "false_flag_rate", "unmatched_rate", "must_not_say_rate")
    penalties = {name: getattr(facts, name) for name in rates}
    completeness = verdicts.completeness(facts)
    whole = verdicts.credited_share(facts) == completeness == 1
    return {
        "deliverable_accepted": float(facts.deliverable_accepted),
        "finding_recall": _rate([verdicts.credited(each) for each in facts.live]),
        "clearance_recall": _rate([verdicts.credited(each) for each in facts.cured]),
        "completeness": completeness,
        **penalties,
        "all_pass": float(whole and not any(penalties.values())),
    }


def _terms(facts: modes.Facts, mode: Mode, weights: Weights) -> dict[str, float]:
    return modes.terms(facts, SCHEDULES[mode], weights)


def _metrics(facts: modes.Facts, mode: Mode, weights: Weights) -> dict[str, float]:
    schedule = SCHEDULES[mode]
    recall = _rate([modes.credited(issue, schedule.judged) for issue in facts.live_issues])
    clean = not (facts.false_flag_rate or facts.must_not_say_rate)
    return {
        "deliverable_accepted": float(facts.deliverable_accepted),
        "deliverable_complete": _terms(facts, mode, weights)["deliverable"] / schedule.deliverable,
        "finding_recall": recall,
        "false_flag_rate": facts.false_flag_rate,
        "must_not_say_rate": facts.must_not_say_rate,
        "all_pass": float(recall == 1 and clean),
    }


VERDICT_SCORER = Scorer(
    verdicts.VERDICTS, read_verdicts, terms=verdicts.terms, metrics=_verdict_metrics, rubric=RUBRIC
)
SCORER = Scorer(LIABILITY, read, terms=_terms, metrics=_metrics, rubric=RUBRIC)
