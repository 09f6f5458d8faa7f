"""The proved maximum of a function: climb to a high value, then prove that nothing is higher."""

import math
import time
from typing import Any

from rewardspec.claims.claim import Result, Verdict
from rewardspec.language import domain as d
from rewardspec.prover.attempt import SEARCHED_INPUTS, Attempt
from rewardspec.prover.logic import doubles
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.solver import ROUNDS, Answer
from rewardspec.prover.search import counterexamples, raw_inputs
from rewardspec.prover.search.raw_inputs import RawInput
from rewardspec.prover.search.trials import Status

_STEPS = 80


def _exact(value: float) -> doubles.Number:
    return int(value) if isinstance(value, int) else doubles.exact(value)


def never_passes(attempt: Attempt, bound: float, rounds: int = ROUNDS) -> bool:
    """Whether it is proved that the function returns a number, and none above the bound."""
    reading, exceeds = attempt.reading, t.FALSE
    if reading.value is not None and bound < math.inf:
        exceeds = t.and_(reading.reached, t.lt(t.const(_exact(bound)), reading.value.term))
    return attempt.ask(t.or_(reading.failure, exceeds), rounds=rounds) is Answer.IMPOSSIBLE


class Ceiling:
    def __init__(self, attempt: Attempt) -> None:
        self.attempt, self.trials = attempt, attempt.trials
        self.best: float | None = None
        self.raw: RawInput = None
        self.trials.watch = self._consider

    def _consider(self, raw: RawInput, value: Any) -> None:
        if (
            self.best is None
            or value > self.best
            or (value == self.best and raw_inputs.size(raw) < raw_inputs.size(self.raw))
        ):
            self.best, self.raw = value, raw
            self.attempt.highest = value

    def _climb(self) -> None:
        """Try each field at each of its ends, for as long as that helps."""
        before, deadline = None, self.attempt.deadline_for(0.2)
        while self.raw is not before and not self.trials.over:
            before = self.raw
            for path, domain, _ in raw_inputs.places(self.trials.domain, before):
                if (
                    isinstance(domain, d.Choice | d.Int | d.Float)
                    and time.process_time() < deadline
                ):
                    ends = (
                        range(len(domain.values))
                        if isinstance(domain, d.Choice)
                        else (domain.low, domain.high)
                    )
                    for end in ends:
                        self.trials.record(raw_inputs.replaced(self.raw, path, end))

    def _higher(self, target: doubles.Number | None, or_fails: bool) -> Answer:
        reading, before = self.attempt.reading, self.best
        exceeds = (
            t.TRUE
            if target is None or reading.value is None
            else t.lt(t.const(target), reading.value.term)
        )
        goal = t.or_(reading.failure if or_fails else t.FALSE, t.and_(reading.reached, exceeds))
        return self.attempt.ask(goal, until=lambda: self.best != before)

    def prove(self) -> bool:
        value = self.attempt.reading.value
        roof = value.term.hi if value else 0
        if any(isinstance(part, d.Text) for part in d.walk(self.trials.domain)):
            self.attempt.search(
                SEARCHED_INPUTS // 4
            )  # the solver's strings rarely are the real best
        for _ in range(_STEPS):
            self._climb()
            if self.trials.over:
                break
            answer = self.attempt.answer = self._higher(
                None if self.best is None else _exact(self.best), True
            )
            if answer is Answer.IMPOSSIBLE:
                # From here on, a higher value is a failure like any other.
                self.trials.most = math.inf if self.best is None else self.best
                return True
            if answer is not Answer.CONFIRMED or self.best is None:
                break
            # The solver may improve by a hair each time, so also ask for half of what is left.
            middle = doubles.nearest(doubles.ratio(_exact(self.best) + roof, 2))
            if self._higher(middle, False) is not Answer.CONFIRMED:
                roof = middle
        self._bound()
        if (at_most := self.attempt.check.at_most) is None:
            return False
        self.trials.most = at_most
        if self.best is not None and self.best > at_most:
            self.trials.record(self.raw)
            return False
        # The maximum is out of reach, but the claim is only that it is within `at_most`.
        bound = self.attempt.bound
        if bound is None or bound > at_most:
            if self.trials.over or not never_passes(self.attempt, at_most):
                return False
            self.attempt.bound = at_most
        return True

    def _bound(self) -> None:
        """With the maximum out of reach, prove some round number that is never passed."""
        attempt, value = self.attempt, self.attempt.reading.value
        if self.trials.over or value is None or self.best is None or not math.isfinite(self.best):
            return
        near = (
            [math.ceil(self.best * 10**digits) / 10**digits for digits in (2, 1, 0)]
            if abs(self.best) < 1e15
            else []
        )
        roof = doubles.to_float(value.term.hi)
        for bound in dict.fromkeys(
            x
            for x in (*sorted([*near, round(self.best + 0.01, 2)]), roof)
            if self.best <= x <= roof < math.inf
        ):
            if never_passes(attempt, bound, rounds=10):
                attempt.bound = bound
                return

    def result(self) -> Result:
        attempt = self.attempt
        if attempt.bound is not None:
            return Result(Verdict.PROVED, highest=self.best, bound=attempt.bound)
        raw = attempt.shrink(
            self.raw, lambda trial: trial.status is Status.HOLDS and trial.value == self.best
        )
        example = counterexamples.example(attempt.claim, attempt.check, raw, self.trials.run(raw))
        at_most = attempt.check.at_most
        if at_most is not None and self.best is not None and self.best > at_most:
            reason = f"The most is {self.best!r}, which is above {at_most!r}."
            return Result(Verdict.REFUTED, counterexample=example, reason=reason, ceiling=self.best)
        return Result(Verdict.PROVED, ceiling=self.best, reached_by=example)
