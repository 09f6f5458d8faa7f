"""Hands the prover what the search saw, and puts what it proves among the holes."""

import math
from collections.abc import Sequence
from dataclasses import replace

from rewardspec import processes
from rewardspec.check.holes import blame, error
from rewardspec.check.holes.hole import Call, Hole, Kind, Status, found
from rewardspec.check.hunt import Met
from rewardspec.check.outside import Checker
from rewardspec.check.probe import Failure, Outcome
from rewardspec.check.proofs.claims import Template
from rewardspec.check.proofs.prove import Proofs, Seen, prove_rubric
from rewardspec.check.replies.text import ANSWER, THOUGHT, as_reply, fill
from rewardspec.check.study import Study
from rewardspec.claims.claim import Example, Result, Verdict

_ROWS_FOR_A_SUSPECT = 4
_REFUSAL_SECONDS = 1.0


def prove(
    study: Study, holes: list[Hole], met: Met, checkers: Sequence[Checker], seconds: float
) -> Proofs:
    """A hole that was not found becomes proved, or found if the solver knows a reply that fails."""
    proofs = prove_rubric(study.rubric, _seen(study, holes, met), checkers, seconds)
    at = next(k for k, hole in enumerate(holes) if hole.kind is Kind.ERROR)
    holes[at] = _refused_keyword(study) or holes[at]
    if holes[at].status is not Status.FOUND:
        rows = [right.row for right in study.rights[:_ROWS_FOR_A_SUSPECT]] or [study.base.row]
        if hole := error.shortest(study, [(text, x) for text in proofs.suspects for x in rows]):
            blame.blame(study, hole)
            holes[at] = hole
    if holes[at].status is not Status.FOUND and _has_failed(study, holes):
        proofs.kinds.pop("error", None)
    if holes[at].status is Status.FOUND and (name := _claim_broken_by(holes[at])):
        proofs.results[name] = _refuted(study, name, holes[at])
        proofs.texts.pop(name, None)
    for hole in holes:
        if hole.status is Status.NOT_FOUND and hole.kind in proofs.kinds:
            hole.status, hole.summary = Status.PROVED, proofs.kinds[hole.kind]
    return proofs


def _refused_keyword(study: Study) -> Hole | None:
    """The search passed only what each function takes. This call passes what the trainer does."""
    reply, row = as_reply(study.base.reply), study.base.row
    failed, _, _ = processes.call(study.rubric.refusal, _REFUSAL_SECONDS, reply, row)
    if not failed:
        return None
    term, trainer = failed.term, failed.term.convention.name
    outcome = Outcome(math.nan, failure=Failure(failed.cause, term.name, term.place, True))
    summary = f"Called as {trainer} calls it, it {failed.cause}. Add `**kwargs`"
    if term.is_guessed:
        other = "batch" if term.convention.batch else "plain"
        summary += f"; or, if {trainer} is not the trainer, add --trainer {other}"
    calls = [Call("any reply", reply, row, outcome)]
    hole = found(Kind.ERROR, f"{summary}.", "The run stops at its first step.", calls)
    return replace(hole, place=term.place, term=term.name)


def _has_failed(study: Study, holes: Sequence[Hole]) -> bool:
    """Whether a real call on a real row failed, which no proof may contradict."""
    calls = (call for hole in holes for call in hole.witness)
    return study.data is not None and any(call.outcome.failure for call in calls)


def _claim_broken_by(hole: Hole) -> str | None:
    failure = next((x.outcome.failure for x in hole.witness if x.outcome.failure), None)
    is_number = failure and failure.cause in ("returns nan", "returns inf", "returns -inf")
    return failure and ("never_nan" if is_number else "never_raises")


def _refuted(study: Study, name: str, hole: Hole) -> Result:
    call = next(each for each in hole.witness if each.outcome.failure)
    assert call.outcome.failure
    read = {key: call.row[key] for key in study.rubric.columns if key in call.row}
    arguments = {key: repr(value) for key, value in {"reply": call.reply, **read}.items()}
    example = Example(
        arguments, [list(x) for x in arguments.items()], call.outcome.failure.cause, []
    )
    place = study.rubric.terms[0].place
    return replace(Result(Verdict.REFUTED, name, hole.summary, place), counterexample=example)


def _seen(study: Study, holes: Sequence[Hole], met: Met) -> Seen:
    probe = study.probe
    outcomes = [outcome for _, _, outcome in probe.history()]
    outcomes += (call.outcome for hole in holes for call in hole.witness)
    rewards = [each.reward for each in outcomes if math.isfinite(each.reward)]
    seen_holes = [hole for hole in holes if hole.status is Status.FOUND]
    broken = [_claim_broken_by(hole) for hole in seen_holes if hole.kind is Kind.ERROR]
    seen = Seen(
        study.data,
        min(rewards, default=None),
        max(rewards, default=None),
        found={*(hole.kind.value for hole in seen_holes), *filter(None, broken)},
        gave_none=bool(met.gave_none),
    )
    rights = [probe.reward(each.reply, each.row) for each in study.rights]
    wrongs = [probe.reward(each.wrong, each.row) for each in study.rights]
    if not rights or not all(map(math.isfinite, [*rights, *wrongs])):
        return seen
    return replace(
        seen, right=min(*rights, met.least_right), wrong=max(wrongs), template=_template(study)
    )


def _template(study: Study) -> Template | None:
    """Only where every sampled row's right reply is the key as it is stored, in fixed markup."""
    base, key = study.base, next(iter(study.rubric.key_columns), "")
    if THOUGHT in base.layout:
        return None
    if any(x.layout != base.layout or x.answer != str(x.row.get(key)) for x in study.rights):
        return None
    parts = [as_reply(each) for each in fill(base.layout, ANSWER).split(ANSWER)]
    match parts:
        case [str(before), str(after)]:
            return Template(before, after)
    return None
