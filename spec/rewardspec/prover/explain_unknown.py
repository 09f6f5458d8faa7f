"""Says why a claim is unknown: the line, the cause, and what would settle it."""

from typing import NamedTuple

from rewardspec.claims.claim import Result, Verdict
from rewardspec.language.errors import Place
from rewardspec.prover.attempt import Inquiry
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.binders import BINDERS
from rewardspec.prover.logic.smt import descendants
from rewardspec.prover.logic.solver import Answer
from rewardspec.prover.python.state.scopes import PASS_IT_IN
from rewardspec.prover.search import counterexamples, raw_inputs
from rewardspec.prover.search.trials import Status, Trial

_REWRITE = (
    "rewrite it in the supported Python, or declare a function around it as an outside checker"
)
_LARGE_INPUT = 1000


class _Doubt(NamedTuple):
    at: Place | None
    reason: str
    advice: str


def unknown(inquiry: Inquiry) -> Result:
    at, reason, advice = _slow(inquiry) or _gap(inquiry) or _impure(inquiry) or _unsolved(inquiry)
    if inquiry.highest is not None:
        reason += f"; the most that was reached is {inquiry.highest!r}"
    if inquiry.bound is not None:
        reason += f", and it is proved never to pass {inquiry.bound!r}"
    if inquiry.holds_up_to:
        reason += f"; it holds for collections of up to {inquiry.holds_up_to} items"
    if inquiry.check.sentence:
        reason += f" (the part: {inquiry.check.sentence})"
    return Result(
        Verdict.UNKNOWN,
        reason=reason,
        at=at,
        advice=advice,
        highest=inquiry.highest,
        bound=inquiry.bound,
    )


def _slow(inquiry: Inquiry) -> _Doubt | None:
    if not inquiry.trials.slow:
        return None
    seed, at = inquiry.trials.slow[0]
    if inquiry.reading.gaps and raw_inputs.size(seed) >= _LARGE_INPUT:
        return None  # being slow on a large input is the lesser matter
    unfinished = Trial(Status.SKIPPED, error=TimeoutError())
    given = counterexamples.example(inquiry.claim, inquiry.check, seed, unfinished).arguments
    arguments = ", ".join(f"{name}={value}" for name, value in given.items())
    reason = f"it did not return within {inquiry.trials.patience:g} s, for {arguments[:300]}"
    return _Doubt(at or inquiry.claim.place, reason, "make sure that it ends, or raise --timeout")


def _gap(inquiry: Inquiry) -> _Doubt | None:
    gaps, suspect = inquiry.reading.gaps, inquiry.suspect
    if suspect and suspect.unsupported:
        gaps = [suspect]
    elif suspect:  # the solver was held up elsewhere, which matters unless a gap is on every path
        gaps = [gap for gap in gaps if not gap.path]
    return _Doubt(gaps[0].place, gaps[0].cause, gaps[0].advice or _REWRITE) if gaps else None


def _impure(inquiry: Inquiry) -> _Doubt | None:
    draws = inquiry.reading.machine.draws
    for symbol in t.symbols_in(inquiry.reading.trouble):
        if symbol in draws:
            at, what = draws[symbol]
            return _Doubt(at, f"it depends on {what}", PASS_IT_IN)
    return None


def _unsolved(inquiry: Inquiry) -> _Doubt:
    suspect = inquiry.suspect
    doubt = f"could not rule out that this may {suspect.cause}" if suspect else "settled nothing"
    if inquiry.answer is Answer.EXHAUSTED:
        doubt = f"ran out of {'time' if inquiry.timed_out else 'steps'} and {doubt}"
    hint = next(iter(inquiry.reading.machine.hints), None)
    return _Doubt(
        suspect.place if suspect else inquiry.claim.place,
        f"the solver {doubt}, and no failing input was found",
        "raise --timeout" if inquiry.timed_out else hint or _advice(inquiry.reading.trouble),
    )


def _advice(goal: t.Term) -> str:
    terms = descendants(goal)
    ops = {term.op for term in terms}
    if any(term.sort is t.Sort.TEXT and term.op == "apply" for term in terms):
        return "`assume` the fact about the text that it rests on, or state the claim on what is read from it"
    if "call" in ops:
        return "exp, log, tanh, cos and ** may be off in the last digits; allow 1e-12"
    if ops & BINDERS:
        return "bound each list's length to 8 or fewer, or allow for rounding"
    return "allow for rounding, as in `a <= b + 1e-12`, or narrow the inputs' bounds"
