"""Hands the prover what the search saw, and puts what it proves among the holes."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

from rewardspec import processes
from rewardspec.check.holes import blame
from rewardspec.check.holes.hole import Ask, Call, Hole, Kind, Status, figure, found, run
from rewardspec.check.hunt import Met, error_among
from rewardspec.check.outside import Checker
from rewardspec.check.probe import Failure, Outcome
from rewardspec.check.proofs.claims import Template
from rewardspec.check.proofs.prove import Proofs, Seen, prove_rubric
from rewardspec.check.replies.text import ANSWER, THOUGHT, as_reply, fill
from rewardspec.check.study import Study
from rewardspec.claims.claim import Example, Result, Verdict
from rewardspec.language.errors import Place
from rewardspec.trainers import Row

_ROWS_FOR_A_SUSPECT = 4
_REFUSAL_SECONDS = 1.0
_BROKEN_BY = {
    "returns nan": ["never_nan"],
    "returns inf": ["never_nan", "bounded"],
    "returns -inf": ["never_nan", "bounded"],
}


def prove(
    study: Study, holes: list[Hole], met: Met, checkers: Sequence[Checker], seconds: float
) -> Proofs:
    """A hole that was not found becomes proved, or found if the solver knows a reply that fails."""
    refuted = _refutations(study, holes, met.failed)
    proofs = prove_rubric(study.rubric, _seen(study, holes, met, refuted), checkers, seconds)
    at = next(k for k, hole in enumerate(holes) if hole.kind is Kind.ERROR)
    holes[at] = _refused_keyword(study) or holes[at]
    rows = [right.row for right in study.rights[:_ROWS_FOR_A_SUSPECT]] or [study.base.row]
    suspects = [
        (text, row)
        for text, listed in proofs.suspects
        for row in (rows if listed is None else [proofs.listed[listed]])
    ]
    is_open = holes[at].status is not Status.FOUND or holes[at].minor
    if is_open and (hole := error_among(study, suspects)):
        blame.blame(study, hole)
        holes[at] = hole
    if holes[at].status is not Status.FOUND and _has_failed(study, holes):
        proofs.kinds.pop("error", None)
    for result in (refuted | _refutations(study, holes, suspects)).values():
        proofs.refute(result)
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


def _refutations(
    study: Study, holes: Sequence[Hole], failed: Sequence[tuple[str, Row]]
) -> dict[str, Result]:
    """By name, each of the claims about errors, NaN and the range that a real call breaks."""
    shown = {hole.kind: hole.witness for hole in holes if hole.status is Status.FOUND}
    if study.data is None and study.reads_key:  # a failure on a made-up key may be our own
        failed = [x for x in failed if any(x[1] == right.row for right in study.rights)]
    asks = (Ask("a reply", *each) for each in sorted(failed, key=lambda each: len(each[0])))
    calls = [*shown.get(Kind.ERROR, ()), *(run(study.probe, [ask])[0] for ask in asks)]
    refuted: dict[str, Result] = {}
    for call in calls:
        failure = call.outcome.failure
        for name in _BROKEN_BY.get(failure.cause, ["never_raises"]) if failure else ():
            assert failure
            refuted.setdefault(name, _refuted(study, name, call, failure.cause, failure.place))
    for call in shown.get(Kind.UNBOUNDED, [])[-1:]:
        outcome = f"returns {figure(call.outcome.reward)}, and shows no limit"
        refuted.setdefault("bounded", _refuted(study, "bounded", call, outcome))
    return refuted


def _refuted(study: Study, name: str, call: Call, outcome: str, at: Place | None = None) -> Result:
    read = {key: call.row[key] for key in study.rubric.columns if key in call.row}
    arguments = {key: repr(value) for key, value in {"reply": call.reply, **read}.items()}
    example = Example(arguments, [list(x) for x in arguments.items()], outcome, [])
    place = study.rubric.terms[0].place
    return Result(Verdict.REFUTED, name, f"It {outcome}.", place, counterexample=example, at=at)


def _seen(study: Study, holes: Sequence[Hole], met: Met, refuted: Collection[str]) -> Seen:
    probe = study.probe
    outcomes = [outcome for _, _, outcome in probe.history()]
    outcomes += (call.outcome for hole in holes for call in hole.witness)
    rewards = [each.reward for each in outcomes if math.isfinite(each.reward)]
    seen_holes = [hole for hole in holes if hole.status is Status.FOUND]
    seen = Seen(
        study.data,
        min(rewards, default=None),
        max(rewards, default=None),
        found={*(hole.kind.value for hole in seen_holes), *refuted},
        gave_none=bool(met.gave_none),
        examples=[
            (as_reply(text), each.row)
            for each in study.rights[:_ROWS_FOR_A_SUSPECT] or [study.base]
            for text in (each.reply, each.wrong, "")
        ],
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
