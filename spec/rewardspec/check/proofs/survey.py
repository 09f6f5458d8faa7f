"""Decides, from one reading of a function, whether it raises, and what numbers it can return.

Reading a reward and checking that reading cost far more than most questions about it do. So the
questions share them, and each has a goal of its own: one that stays open hides no other.
"""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from rewardspec import processes
from rewardspec.claims.claim import Claim, Result, Verdict
from rewardspec.language import domain as d
from rewardspec.prover import explain_unknown
from rewardspec.prover.attempt import Attempt, Options
from rewardspec.prover.decide import checked
from rewardspec.prover.logic import doubles
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.solver import Answer
from rewardspec.prover.logic.terms import Term
from rewardspec.prover.python.state.values import Num, Ref, Seq, Value, is_none, options
from rewardspec.prover.python.types import numbers
from rewardspec.prover.python.types import sequences as sq
from rewardspec.prover.search import raw_inputs
from rewardspec.prover.search.raw_inputs import RawInput
from rewardspec.prover.translate import DEEP, recursion_limit

Outputs = tuple[list[list[float | None]], list[float | None]]
"""What the function returns: the parts and the totals. All should be finite, and the totals have a range."""
_LONGEST_SAMPLE = 20
"""Of a list. A batch of a thousand replies would take a slow reward all of the time."""
_CLIMBS = 4
_QUICK_ROUNDS = 8
_CHECKING = 0.15
"""The share of the time for which the cross-checks look for inputs."""
_FAR = 1000
"""A bound this many times the known range beyond it says nothing that anyone can use."""
_HUGE = 1e15
_SHORT = 100_000
"""Characters: a tenth of the longest text that a proof covers."""


class Questions(NamedTuple):
    """Those to decide. That it never raises is always one."""

    finite: bool = True
    never_none: bool = True
    bounded: bool = True
    known: tuple[float, ...] = ()
    """Totals that it is known to return."""


class End(NamedTuple):
    """One end of the range."""

    reached: float | None = None
    proved: float | None = None
    """A number that no total passes."""
    is_tight: bool = False
    """A short input reaches the proved bound, which so owes nothing to the limit on lengths."""


@dataclass
class Survey:
    result: Result
    """That it never raises. Nothing else is proved unless this is."""
    has_gaps: bool = False
    """Whether it is unknown for something that the prover has no model of."""
    finite: bool = False
    never_none: bool = False
    low: End = field(default_factory=End)
    high: End = field(default_factory=End)
    raises_on: Any = None
    not_finite_on: Any = None
    """The first argument of a real call that did so."""
    timed_out: bool = False


def is_far(bound: float, known: tuple[float, ...], times: float = _FAR) -> bool:
    low, high = min(known, default=0.0), max(known, default=0.0)
    margin = times * max(high - low, 1.0)
    return not max(low - margin, -_HUGE) <= bound <= min(high + margin, _HUGE)


def survey(
    claim: Claim, settings: Options, questions: Questions, deadline: float, spare: float
) -> Survey:
    """For a claim that returns `Outputs`. Runs the user's code in this process.

    Once it is proved not to raise, no other reading is needed, and it may use the spare seconds too.
    """
    [check] = claim.checks()
    attempt = Attempt(claim, check, settings, deadline)
    trials, seen = attempt.trials, _Seen(list(questions.known))
    trials.watch = seen.add
    attempt.sampler.lengths = [x for x in attempt.sampler.lengths if x <= _LONGEST_SAMPLE]
    attempt.try_boundaries()
    found = Survey(Result(Verdict.UNKNOWN))
    if trials.failure is None and attempt.prove():
        attempt.deadline += spare
        found = _Asker(attempt, seen).answers(questions)
        trials.passes = lambda outputs: _agrees(found, outputs)
        attempt.deadline = time.process_time() + _CHECKING * settings.timeout
        found.result = checked(attempt)
    elif trials.failure is None:
        found.result = explain_unknown.unknown(attempt)
    else:
        error = trials.run(trials.failure).error
        name, at = (type(error).__name__, processes.blame(error)) if error else ("an error", None)
        found.result = Result(Verdict.REFUTED, reason=f"it raises {name}", at=at)
    if found.result.verdict is not Verdict.PROVED:
        found = Survey(replace(found.result, verdict=Verdict.UNKNOWN))
        found.has_gaps = trials.failure is None and explain_unknown.is_gap(attempt)

    def argument(raw: RawInput | None) -> Any:
        return None if raw is None else raw_inputs.build(check.inputs, raw)[0]

    found.raises_on, found.not_finite_on = argument(trials.failure), argument(seen.not_finite)
    notes = *claim.notes, *attempt.reading.machine.notes, *d.limits(check.inputs)
    found.result.assumptions, found.timed_out = list(dict.fromkeys(notes)), attempt.timed_out
    return found


def _is_finite(outputs: Outputs) -> bool:
    parts, totals = outputs
    return all(math.isfinite(x or 0) for each in (*parts, totals) for x in each)


def _agrees(found: Survey, outputs: Outputs) -> bool:
    parts, low, high = [x for each in outputs[0] for x in each], found.low.proved, found.high.proved
    totals = [x for x in outputs[1] if x is not None]
    return not (
        (found.finite and not _is_finite(outputs))
        or (found.never_none and None in parts)
        or (low is not None and any(x < low for x in totals))
        or (high is not None and any(x > high for x in totals))
    )


@dataclass
class _Seen:
    """What real calls have returned."""

    totals: list[float]
    """The lowest and the highest are among them."""
    only_long: set[float] = field(default_factory=set)
    """Those that only a long input gave."""
    not_finite: RawInput | None = None
    gave_none: bool = False

    def add(self, raw: RawInput, outputs: Outputs) -> None:
        parts = [x for each in outputs[0] for x in each]
        self.gave_none |= None in parts
        if self.not_finite is None and not _is_finite(outputs):
            self.not_finite = raw
        totals = [x for x in outputs[1] if x is not None and not math.isnan(x)]
        for total in (min(totals), max(totals)) if totals else ():
            if not self.totals or not min(self.totals) <= total <= max(self.totals):
                self.totals.append(total)
                if len(repr(raw)) >= _SHORT:
                    self.only_long.add(total)

    def best(self, sign: int) -> float:
        return max((sign * x for x in self.totals), default=-math.inf)


class _Asker:
    """Asks about a reading that is proved to have no gap and no error."""

    def __init__(self, attempt: Attempt, seen: _Seen) -> None:
        self.attempt, self.seen, self.reading = attempt, seen, attempt.reading

    def answers(self, questions: Questions) -> Survey:
        seen, found = self.seen, Survey(Result(Verdict.UNKNOWN))
        result = self.reading.result
        if not isinstance(result, Seq):  # it never returns
            return found
        parts, totals = sq.known(result.parts) or []
        if questions.finite:
            goal = self._somewhere(result, lambda x: t.or_(x.nan, numbers.infinite(x.term)))
            found.finite = self._rules_out(goal, lambda: seen.not_finite is not None)
        if questions.bounded:
            found.low, found.high = (self._end(totals, sign) for sign in (-1, 1))
        if questions.never_none:
            goal = self._somewhere(parts, lambda _: t.FALSE, of_none=t.TRUE)
            found.never_none = self._rules_out(goal, lambda: seen.gave_none, glances=1)
        return found

    def _content(self, value: Value) -> Value:
        return self.reading.machine.state.store[value.cell] if isinstance(value, Ref) else value

    def _somewhere(
        self, value: Value, test: Callable[[Num], Term], of_none: Term = t.FALSE
    ) -> Term:
        """That some number in these lists passes the test. What is not understood may."""

        def passes(option: Value) -> Term:
            if isinstance(content := self._content(option), Seq) and not content.partial:
                return sq.some(content.parts, lambda item: self._somewhere(item, test, of_none))
            if isinstance(content, Num):
                return test(content)
            return of_none if is_none(content) else t.TRUE

        with recursion_limit(DEEP):
            return t.or_(*(t.and_(guard, passes(option)) for guard, option in options(value)))

    def _numbers(self, value: Value) -> Iterator[Term]:
        for _, option in options(value):
            if isinstance(content := self._content(option), Seq):
                for item in sq.leaves(content.parts):
                    yield from self._numbers(item.value)
            elif isinstance(content, Num):
                yield content.term

    def _rules_out(self, goal: Term, happens: Callable[[], bool], glances: int = 0) -> bool:
        """With `glances`, it gives up after that much effort, and else only when the solver does."""
        attempt = self.attempt
        if happens() or attempt.trials.failure is not None:
            return False
        goal = t.and_(self.reading.reached, goal)
        if not glances:
            return attempt.rules_out(goal, until=happens)
        rounds, seconds = glances * _QUICK_ROUNDS, glances * attempt.glance / 2
        answer = attempt.ask(attempt.opened(goal), until=happens, rounds=rounds, seconds=seconds)
        return answer is Answer.IMPOSSIBLE

    def _end(self, totals: Value, sign: int) -> End:
        """Works on `sign` times the total, so that the end is always the highest."""
        seen = self.seen

        def is_bound(bound: float, glances: int) -> bool:
            limit = t.const(doubles.exact(bound))
            goal = self._somewhere(
                totals, lambda x: t.and_(t.not_(x.nan), t.lt(limit, t.scale(sign, x.term)))
            )
            return self._rules_out(goal, lambda: seen.best(sign) > bound, glances)

        def is_of_use(bound: float) -> bool:
            return not is_far(sign * bound, tuple(x for x in seen.totals if math.isfinite(x)))

        # The intervals of the terms give a bound with no solver at all.
        ends = (x.hi if sign > 0 else -x.lo for x in self._numbers(totals))
        roof = doubles.to_float(doubles.nearest(max(ends, default=0)))
        bound = roof if is_of_use(roof) and is_bound(roof, glances=0) else None
        for _ in range(_CLIMBS):
            if (best := seen.best(sign)) == bound or not is_of_use(best):
                break
            if is_bound(best, glances=1):
                bound = best
            elif best == seen.best(sign):
                break
        best = seen.best(sign)
        finite = [x for x in seen.totals if math.isfinite(x)]

        def is_loose() -> bool:
            return bound is None or is_far(sign * bound, tuple(finite), 0.5)

        # The easiest comes first, so that a reward with no bound costs one long try.
        for rounder in _round_numbers(best, finite) if is_loose() and is_of_use(best) else ():
            if bound is None or rounder < bound:
                glances = 0 if bound is None else 8 if bound != roof and is_loose() else 3
                if not is_bound(rounder, glances):
                    break
                is_first, bound = bound in (None, roof), rounder
                if is_first and is_bound(best, glances=6):  # which spares all those between
                    bound = best
        best = seen.best(sign)
        return End(
            sign * best + 0.0 if seen.totals else None,
            None if bound is None else sign * bound + 0.0,
            bound == best and sign * best not in seen.only_long,
        )


def _round_numbers(best: float, known: list[float]) -> list[float]:
    """Bounds to try above the best that was reached, from the loosest to the tightest."""
    span = max(max(known) - min(known), 1)
    if not math.isfinite(100 * (abs(best) + 2 * span)):  # a column's type may allow such a reward
        return [best]
    whole = [*(math.ceil(best + times * span) for times in (100, 10, 4, 1)), math.floor(best) + 1]
    return [*map(float, whole), (math.floor(best * 100 + 1e-9) + 1) / 100]
