"""The tools for deciding one predicate, and what they have found so far."""

import itertools
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from random import Random

from rewardspec.claims.claim import Check, Claim, Example
from rewardspec.language import domain as d
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.smt import Model
from rewardspec.prover.logic.solver import ROUNDS, Answer, solve
from rewardspec.prover.python.state.machine import Trouble
from rewardspec.prover.search import counterexamples, directed, hypothesis_check, shrink
from rewardspec.prover.search.raw_inputs import Seed
from rewardspec.prover.search.sampler import Sampler
from rewardspec.prover.search.trials import Status, Trial, Trials
from rewardspec.prover.translate import DEEP, Reading, read, recursion_limit

GLANCES = 80
DIGS = 4000
SHORT_LENGTHS = (2, 4, 8)
_QUICK_REPLAY, _LONG_REPLAY = 3000, 200_000
_PATIENT_ROUNDS = 7
"""Most proofs end within this many rounds. After that, the search takes turns with the solver."""


@dataclass(frozen=True)
class Options:
    timeout: float = 20.0
    """Seconds for each claim."""
    examples: int = 50
    """How many inputs that meet the assumptions Hypothesis tries."""
    seed: int = 0


class Inquiry:
    def __init__(self, claim: Claim, check: Check, options: Options, deadline: float) -> None:
        self.claim, self.check, self.options, self.deadline = claim, check, options, deadline
        self.reading = read(check, claim.place, None, self.by(0.4))
        self.trials = Trials(check, patience=options.timeout / 8)
        machine = self.reading.machine
        linear = machine.nesting < 2 and not self.reading.gaps
        self.sampler = Sampler(check.inputs, machine.literals, Random(options.seed), linear)
        self.leads: list[Seed] = []
        """Inputs that the solver suspected, from which the search goes on."""
        self.suspect: Trouble | None = None
        """What the solver last could not rule out."""
        self.answer = Answer.EXHAUSTED
        self.holds_up_to = 0
        self.highest: float | None = None
        """For a ceiling, the most that was reached."""
        self.bound: float | None = None
        """For a ceiling that was not found, a number that is proved never to be passed."""
        self.timed_out = False

    def by(self, share: float) -> float:
        """A deadline that leaves time for the steps to come."""
        now = time.monotonic()
        return now + (self.deadline - now) * share

    def _has_time(self) -> bool:
        return self.deadline - time.monotonic() > self.options.timeout / 3

    def glance(self) -> None:
        directed.glance(self.trials, self.sampler, GLANCES, self.by(0.2))

    def ask(
        self,
        goal: t.Term,
        reading: Reading | None = None,
        any_valid: bool = False,
        until: Callable[[], bool] = lambda: False,
        rounds: int = ROUNDS,
    ) -> Answer:
        """Whether the goal is possible. Each model is run through the real function."""
        reading, trials, seen = reading or self.reading, self.trials, set()
        turns = itertools.count()
        large: list[Model] = []
        limit = sys.getrecursionlimit()

        def confirms(model: Model, max_items: int = _QUICK_REPLAY) -> bool:
            if reading is self.reading:
                self.suspect = next(
                    (x for x in reading.machine.troubles if model.satisfies(x.condition)),
                    self.suspect,
                )
            turn = next(turns)
            styles = range(5 if turn > 1 else 1) if max_items == _QUICK_REPLAY else range(2)
            suggested, cut = zip(
                *(reading.seed(model, max_items, style) for style in styles), strict=True
            )
            if any(cut):
                large[:] = [model]
            with recursion_limit(limit):
                for seed in suggested:
                    if seed not in seen and not trials.over:
                        seen.add(seed)
                        self.leads.append(seed)
                        trials.record(seed)
                if turn >= _PATIENT_ROUNDS and not until():
                    directed.around(trials, self.sampler, suggested[0], GLANCES, self.by(0.2))
            return trials.failure is not None or (any_valid and bool(trials.valid)) or until()

        with recursion_limit(DEEP):
            answer = solve(goal, confirms, deadline := self.by(0.5), rounds)
            if (
                answer in (Answer.UNCONFIRMED, Answer.EXHAUSTED)
                and large
                and self._has_time()
                and confirms(large[0], _LONG_REPLAY)
            ):
                return Answer.CONFIRMED
        self.timed_out |= answer is Answer.EXHAUSTED and time.monotonic() > deadline
        return answer

    def prove(self) -> bool:
        # A path that is not modelled rarely turns out impossible after the first few rounds.
        rounds = ROUNDS // 4 if self.reading.gaps else ROUNDS
        self.answer = self.ask(self.reading.trouble, rounds=rounds)
        return self.answer is Answer.IMPOSSIBLE

    def _short_readings(self) -> Iterator[tuple[int, Reading]]:
        longest = max(
            (
                part.longest
                for part in d.walk(self.check.inputs)
                if isinstance(part, d.Many | d.Table)
            ),
            default=0,
        )
        for length in SHORT_LENGTHS:
            if length < longest and not self.trials.over and time.monotonic() < self.deadline:
                yield length, read(self.check, self.claim.place, length, self.by(0.2))

    def search(self, count: int) -> None:
        directed.dig(self.trials, self.sampler, self.leads[-10:], count, self.by(0.3))

    def dig(self) -> None:
        """Look harder for a failure: among short lists with the solver, and then by search."""
        self.search(DIGS // 4)
        for length, reading in self._short_readings() if not self.check.maximise else ():
            if self.ask(reading.trouble, reading, rounds=ROUNDS // 2) is not Answer.IMPOSSIBLE:
                break
            self.holds_up_to = length
        self.search(DIGS)

    def find_valid(self) -> None:
        for _, reading in self._short_readings():
            if self.ask(reading.reached, reading, any_valid=True) is Answer.CONFIRMED:
                return
        self.search(DIGS)

    def attack(self) -> int:
        return hypothesis_check.attack(
            self.trials, self.sampler, self.options.examples, self.options.seed, self.by(0.9)
        )

    def shrink(self, seed: Seed, shows: Callable[[Trial], bool]) -> Seed:
        deadline = min(self.by(0.5), time.monotonic() + 3)
        return shrink.shrink(
            self.check.inputs, seed, lambda each: shows(self.trials.run(each)), deadline
        )

    def counterexample(self, seed: Seed) -> Example | None:
        trial = self.trials.run(seed)
        return (
            counterexamples.example(self.claim, self.check, seed, trial)
            if trial.status is Status.FAILS
            else None
        )
