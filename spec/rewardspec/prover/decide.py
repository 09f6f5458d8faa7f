"""Decides one claim: read it, try boundary inputs, ask the solver, search, and let Hypothesis check."""

import time
from dataclasses import replace

from rewardspec.claims.claim import Claim, Result, Verdict
from rewardspec.language import domain as d
from rewardspec.language.errors import FactsError, SpecError
from rewardspec.processes import workers
from rewardspec.prover import ceilings, explain_unknown
from rewardspec.prover.attempt import Inquiry, Options
from rewardspec.prover.logic.solver import Answer
from rewardspec.prover.search import raw_inputs
from rewardspec.prover.search.trials import Status

_GRAVITY = [Verdict.PROVED, Verdict.VACUOUS, Verdict.UNKNOWN, Verdict.REFUTED]


def decide(claim: Claim, options: Options) -> Result:
    """Runs the user's code in this process. `runner.prove` gives each claim a process of its own."""
    started, cpu = time.monotonic(), workers.cpu_seconds()
    deadline = started + options.timeout
    try:
        checks = claim.checks()
    except (SpecError, FactsError) as error:
        checks, results = [], [Result(Verdict.UNKNOWN, reason=str(error))]
        results[0].at = None if ".py:" in str(error) else claim.place
    else:
        results = []
    # Every part is read before any is run, while the user's module is as it was on import.
    inquiries = [
        Inquiry(claim, check, options, deadline)
        for check in checks
        if not raw_inputs.is_empty(check.inputs)
    ]
    results += [Result(Verdict.VACUOUS, reason="an annotation admits no value")] * (
        len(inquiries) < len(checks)
    )
    for k, inquiry in enumerate(inquiries):
        inquiry.deadline = deadline - (deadline - time.monotonic()) * 0.1 * (k < len(inquiries) - 1)
        results.append(_isolated(inquiry) if inquiry.reading.gaps else _settle(inquiry)[0])
        if results[-1].verdict is Verdict.REFUTED:
            break
    result = max(results, key=lambda each: _GRAVITY.index(each.verdict))
    limits = [note for check in checks for note in d.limits(check.inputs)]
    notes = [
        *claim.notes,
        *(note for each in inquiries for note in each.reading.machine.notes),
        *limits,
    ]
    return replace(
        labelled(claim, result),
        assumptions=list(dict.fromkeys(notes)),
        examples=min(each.examples for each in results),
        seconds=time.monotonic() - started,
        cpu_seconds=workers.cpu_seconds() - cpu,
    )


def labelled(claim: Claim, result: Result) -> Result:
    spec = claim.spec.name if claim.spec else None
    return replace(result, name=claim.name, sentence=claim.sentence, place=claim.place, spec=spec)


def _isolated(inquiry: Inquiry) -> Result:
    """Code that is not modelled may remember earlier calls, so a failure must repeat from a fresh start."""
    result, failures = workers.in_child(lambda: _settle(inquiry))
    if result.verdict is not Verdict.REFUTED:
        return result
    for seed in failures:
        if example := workers.in_child(lambda: inquiry.counterexample(seed)):  # noqa: B023
            return replace(result, counterexample=example)
    gap = inquiry.reading.gaps[0]
    reason = f"{gap.cause}; the claim failed after other calls, and not from a fresh start"
    return Result(
        Verdict.UNKNOWN, reason=reason, at=gap.place, advice=gap.advice, examples=result.examples
    )


def _settle(inquiry: Inquiry) -> tuple[Result, list[raw_inputs.Seed]]:
    """The result, and for a refutation the smallest failing input and the first."""
    trials = inquiry.trials
    top = ceilings.Ceiling(inquiry) if inquiry.check.maximise else None
    inquiry.glance()
    proved = trials.failure is None and (top.prove() if top else inquiry.prove())
    if not proved and trials.failure is None:
        inquiry.dig()
    if (
        proved
        and not trials.valid
        and inquiry.ask(inquiry.reading.reached, any_valid=True) is Answer.IMPOSSIBLE
    ):
        return Result(
            Verdict.VACUOUS, reason="no input meets the assumptions", at=inquiry.claim.place
        ), []
    if proved and not trials.valid:
        inquiry.find_valid()
    tried = inquiry.attack() if trials.failure is None else 0
    if trials.failure is not None:
        return _refuted(inquiry, proved)
    if not proved:
        return replace(explain_unknown.unknown(inquiry), examples=tried), []
    if not trials.valid:
        if trials.slow:
            return explain_unknown.unknown(inquiry), []
        reason = (
            "no input fails, but none was found that meets the assumptions, so it may be vacuous"
        )
        return Result(
            Verdict.UNKNOWN,
            reason=reason,
            at=inquiry.claim.place,
            advice="build the input from simpler parts",
        ), []
    return replace(top.result() if top else Result(Verdict.PROVED), examples=tried), []


def _refuted(inquiry: Inquiry, proved: bool) -> tuple[Result, list[raw_inputs.Seed]]:
    trials, check = inquiry.trials, inquiry.check
    first = trials.failure
    kind = type(trials.run(first).error)
    smallest = inquiry.shrink(
        first, lambda trial: trial.status is Status.FAILS and type(trial.error) is kind
    )
    example = inquiry.counterexample(smallest) or inquiry.counterexample(first)
    if example is None and not inquiry.reading.gaps:
        hint = next(iter(inquiry.reading.machine.hints), None)
        reason = "the claim failed once, and held when that input was run again"
        return Result(Verdict.UNKNOWN, reason=reason, at=inquiry.claim.place, advice=hint), []
    result = Result(
        Verdict.REFUTED, counterexample=example, reason=check.sentence or None, prover_bug=proved
    )
    if check.ceiling and kind is type(None):
        top = _settle(Inquiry(inquiry.claim, check.ceiling, inquiry.options, inquiry.deadline))[0]
        if top.verdict is Verdict.PROVED:
            result = replace(result, counterexample=top.reached_by, ceiling=top.ceiling)
    return result, [smallest, first]
