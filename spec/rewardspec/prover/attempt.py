"""The tools for deciding one predicate, and what they have found so far."""

import itertools
import math
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from random import Random

from rewardspec.claims.claim import Check, Claim
from rewardspec.language import domain as d
from rewardspec.prover.logic import nearby
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.smt import Model
from rewardspec.prover.logic.solver import ROUNDS, Answer, solve
from rewardspec.prover.logic.witnesses import Witnesses
from rewardspec.prover.python.state.machine import ENVIRONMENT, ONLY_ROUGH, FailingPath, Rough
from rewardspec.prover.python.state.values import NOTHING_KNOWN
from rewardspec.prover.search import directed, hypothesis_check, shrink
from rewardspec.prover.search.raw_inputs import RawInput
from rewardspec.prover.search.sampler import Sampler
from rewardspec.prover.search.trials import Trial, Trials
from rewardspec.prover.translate import (
    DEEP,
    IS_FALSE,
    TOO_LONG,
    Reading,
    read,
    read_roughly,
    recursion_limit,
)

BOUNDARY_INPUTS = 80
SEARCHED_INPUTS = 4000
SHORT_LENGTHS = (2, 4, 8)
_QUICK_REPLAY, _LONG_REPLAY = 3000, 200_000
"""The most items of a model's lists that are built: in each round, and once at the end."""
_STYLES = 5
_MANY_PATHS = 16
"""From so many ways to fail on, they are put to the solver one at a time."""
_FIRST_ROUNDS = 3
_PATIENT_ROUNDS = 7
"""Most proofs end within this many rounds. After that, the search takes turns with the solver."""


@dataclass(frozen=True)
class Options:
    timeout: float = 20.0
    """CPU seconds for each claim."""
    examples: int = 50
    """How many inputs that meet the assumptions Hypothesis tries."""
    seed: int = 0
    thorough: bool = True
    """If not, a claim that the solver does not settle in its first rounds is unknown at once."""
    pins_environment: bool = False
    """Whether a proof may assume, and say, that the environment's variables stay as they are here."""

    @property
    def patience(self) -> float:
        """CPU seconds for one call of the user's code."""
        return self.timeout / 8


class Attempt:
    def __init__(self, claim: Claim, check: Check, options: Options, deadline: float) -> None:
        self.claim, self.check, self.options, self.deadline = claim, check, options, deadline
        self.reading = read(check, claim.place, None, self.deadline_for(0.4))
        self.trials = Trials(check, options.patience)
        machine = self.reading.machine
        linear = machine.nesting < 2 and not self.reading.unsupported
        self.sampler = Sampler(check.inputs, machine.literals, Random(options.seed), linear)
        self.leads: list[RawInput] = []
        """Inputs that the solver suspected, from which the search goes on."""
        self.suspect: FailingPath | None = None
        """What the solver last could not rule out."""
        self.answer = Answer.EXHAUSTED
        self.holds_up_to = 0
        self.highest: float | None = None
        """For a ceiling, the most that was reached."""
        self.bound: float | None = None
        """For a ceiling that was not found, a number that is proved never to be passed."""
        self.timed_out = False
        self._witnesses = Witnesses()
        self._nearby: dict[t.Term, Answer] = {}

    def deadline_for(self, share: float) -> float:
        """The CPU time by which a step must end, if it may use this share of what is left."""
        now = time.process_time()
        return now + (self.deadline - now) * share

    def _has_time(self) -> bool:
        return self.deadline - time.process_time() > self.options.timeout / 3

    def try_boundaries(self) -> None:
        directed.try_boundaries(self.trials, self.sampler, BOUNDARY_INPUTS, self.deadline_for(0.2))

    def ask(
        self,
        goal: t.Term,
        reading: Reading | None = None,
        any_valid: bool = False,
        until: Callable[[], bool] = lambda: False,
        rounds: int = ROUNDS,
        seconds: float = math.inf,
    ) -> Answer:
        """Whether the goal is possible. Each model is run through the real function."""
        reading, trials, seen = reading or self.reading, self.trials, set()
        turns = itertools.count()
        large: list[Model] = []
        limit = sys.getrecursionlimit()

        def confirms(model: Model, max_items: int = _QUICK_REPLAY) -> bool:
            if reading is self.reading:
                self.suspect = next(
                    (x for x in reading.machine.failing_paths if model.satisfies(x.condition)),
                    self.suspect,
                )
            # A model leaves the content of a text open, and each style fills it in another way.
            turn = next(turns)
            count = _STYLES if turn > 1 else 1
            styles = range(2 if max_items == _LONG_REPLAY else count)
            suggested, cut = zip(
                *(reading.raw_input(model, max_items, style) for style in styles), strict=True
            )
            if any(cut):
                large[:] = [model]
            with recursion_limit(limit):
                for raw in suggested:
                    if raw not in seen and not trials.over:
                        seen.add(raw)
                        self.leads.append(raw)
                        trials.record(raw)
                if turn >= _PATIENT_ROUNDS and not until():
                    directed.around(
                        trials, self.sampler, suggested[0], BOUNDARY_INPUTS, self.deadline_for(0.2)
                    )
            return trials.failure is not None or (any_valid and bool(trials.valid)) or until()

        deadline = min(self.deadline_for(0.5), time.process_time() + seconds)
        with recursion_limit(DEEP):
            answer = solve(goal, confirms, deadline, rounds)
            if (
                answer in (Answer.UNCONFIRMED, Answer.EXHAUSTED)
                and large
                and seconds == math.inf
                and self._has_time()
                and confirms(large[0], _LONG_REPLAY)
            ):
                return Answer.CONFIRMED
        is_late = seconds == math.inf and time.process_time() > deadline
        self.timed_out |= answer is Answer.EXHAUSTED and is_late
        return answer

    def prove(self) -> bool:
        """On the exact reading, or else on a rough one, which then takes its place."""
        exact = self.reading
        if not (self.options.thorough and (self._has_unknowns(exact) or exact.machine.has_shelter)):
            return self._prove_reading()
        rough = self._rough_readings(exact)
        readings = chain(rough, [exact]) if self._is_stuck() else chain([exact], rough)
        outcomes: list[tuple[Reading, Answer, FailingPath | None]] = []

        def is_proved(reading: Reading, briefly: bool) -> bool:
            self.reading, self.suspect = reading, None
            if self._may_be_proved and self._prove_reading(briefly):
                return True
            outcomes.append((reading, self.answer, self.suspect))
            return False

        # An error that is hard to rule out in one reading may not be there in the next.
        if any(is_proved(reading, briefly=True) for reading in readings):
            return True
        for reading, answer, path in outcomes[:]:
            is_error = path and (path.is_growth or not path.unsupported) and path.cause != IS_FALSE
            is_cut_short = (
                is_error
                and answer is not Answer.CONFIRMED
                and not (reading.machine.rough and reading.gap_behind(path))
            )
            if is_cut_short and is_proved(reading, briefly=False):
                return True
        self.reading, self.answer, suspect = [x for x in outcomes if x[0] is exact][-1]
        # The first gap may be harmless, and what stops a rough reading is not.
        behind = (x.gap_behind(path) for x, _, path in outcomes if x is not exact)
        causes = [x for x in behind if x]
        if not (self.options.pins_environment and suspect and ENVIRONMENT in suspect.cause):
            causes = [x for x in causes if x.cause != TOO_LONG]
        if not causes and suspect and suspect.is_growth:
            causes = [path for x, _, path in outcomes if path and x is not exact]
            causes = [x for x in causes if x.cause not in (TOO_LONG, NOTHING_KNOWN)]
        if not causes and suspect and suspect.cause.endswith(ONLY_ROUGH):
            causes = [x for reading, _, path in outcomes for x in reading.stops(path)]
        self.suspect = next(iter(causes), suspect)
        return False

    @property
    def _may_be_proved(self) -> bool:
        """Slow calls end the search for a failure, and do not stand in the way of a proof."""
        return self.trials.failure is None and not (self.trials.effects or self.trials.unable)

    def _is_stuck(self) -> bool:
        """Whether a step with no model seems to be reached, so that a rough reading goes first."""
        gaps = t.or_(*(gap.condition for gap in self.reading.unsupported if not gap.is_guess))
        if gaps is t.FALSE:
            return False
        answer = self.ask(self.opened(gaps), rounds=_FIRST_ROUNDS, seconds=self.glance / 2)
        return answer is not Answer.IMPOSSIBLE

    def _has_unknowns(self, exact: Reading) -> bool:
        """Whether it met something that a rough reading may know more of."""
        reads_environment = any(what == ENVIRONMENT for _, what in exact.machine.draws.values())
        return bool(exact.unsupported) or (self.options.pins_environment and reads_environment)

    def _rough_readings(self, exact: Reading) -> Iterator[Reading]:
        pins_switches = not any(ENVIRONMENT in gap.cause for gap in exact.unsupported)
        worth = {False: self._has_unknowns(exact), True: exact.machine.has_shelter}
        for is_coarse, may_help in worth.items():
            if may_help and self._may_be_proved:
                rough = Rough(is_coarse, pins_switches, self.options.pins_environment)
                reading = read_roughly(self.check, self.claim.place, rough, self.deadline_for(0.4))
                if rough.has_hurried or not is_coarse:
                    yield reading

    def _prove_reading(self, briefly: bool = False) -> bool:
        paths = [x for x in self.reading.machine.failing_paths if x.condition is not t.FALSE]
        in_loops = any(x.condition.height and x.cause != IS_FALSE for x in paths)
        if in_loops or len(paths) >= _MANY_PATHS:
            return self._prove_in_turn(paths, briefly)
        # A path that is not modelled rarely turns out impossible after the first few rounds.
        rounds = ROUNDS // 4 if self.reading.unsupported or not self.options.thorough else ROUNDS
        seconds = self.glance * 2 if any(x.unsupported for x in paths) else math.inf
        self.answer = self.ask(self.reading.failure, rounds=rounds, seconds=seconds)
        is_open = self.answer in (Answer.UNCONFIRMED, Answer.EXHAUSTED)
        if is_open and self.suspect and self._is_ruled_out_nearby(self.suspect):
            return self._prove_in_turn(paths, briefly)
        return self.answer is Answer.IMPOSSIBLE

    def _is_ruled_out_nearby(self, path: FailingPath) -> bool:
        """Each goal is harder than the last, so the next is tried only if that one was possible."""
        deadline = min(self.deadline_for(0.5), time.process_time() + self.glance * 2)
        with recursion_limit(DEEP):
            for goal in nearby.goals(path.inner_path):
                if goal not in self._nearby:
                    self._nearby[goal] = solve(goal, lambda model: False, deadline, ROUNDS // 4)
                if self._nearby[goal] is not Answer.UNCONFIRMED:
                    return self._nearby[goal] is Answer.IMPOSSIBLE
        return False

    @property
    def glance(self) -> float:
        """CPU seconds for a question that is usually settled at once, or not at all."""
        return self.options.timeout / 20

    def _prove_in_turn(self, paths: list[FailingPath], briefly: bool) -> bool:
        """Most ways to fail are ruled out by a few facts near them, and cost little if asked alone."""

        def is_easy(some: list[FailingPath], rounds: int) -> bool:
            goal = self.opened(t.or_(*(each.condition for each in some)))
            self.answer = self.ask(goal, rounds=rounds, seconds=self.glance)
            return self.answer is Answer.IMPOSSIBLE

        gaps = [each for each in paths if each.unsupported]
        errors = [each for each in paths if not each.unsupported and each.cause != IS_FALSE]
        for group in (gaps, errors):
            if len(group) > 1 and is_easy(group, _FIRST_ROUNDS):
                continue
            for path in group:
                if self.trials.failure is not None:
                    return False
                is_brief = briefly if path.is_growth or not path.unsupported else not path.is_guess
                if not (
                    self._is_ruled_out_nearby(path) or self.rules_out(path.condition, is_brief)
                ):
                    self.suspect = path
                    return False
        is_false = t.or_(*(each.condition for each in paths if each.cause == IS_FALSE))
        rounds = ROUNDS if self.options.thorough else ROUNDS // 4
        self.answer = self.ask(is_false, rounds=rounds)
        return self.answer is Answer.IMPOSSIBLE and self.trials.failure is None

    def opened(self, goal: t.Term) -> t.Term:
        with recursion_limit(DEEP):
            return self._witnesses(goal)

    def rules_out(
        self, goal: t.Term, briefly: bool = False, until: Callable[[], bool] = lambda: False
    ) -> bool:
        """For some pass of each loop, and then for the first such pass, which induction can use."""
        rounds = ROUNDS // 4 if briefly or not self.options.thorough else ROUNDS
        opened = self.opened(goal)
        seconds = self.glance * 2 if briefly else math.inf
        self.answer = self.ask(opened, until=until, rounds=rounds, seconds=seconds)
        if (
            self.answer in (Answer.UNCONFIRMED, Answer.EXHAUSTED)
            and opened is not goal
            and not briefly
        ):
            self.answer = self.ask(goal, until=until, rounds=rounds, seconds=seconds)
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
            if length < longest and not self.trials.over and time.process_time() < self.deadline:
                yield length, read(self.check, self.claim.place, length, self.deadline_for(0.2))

    def search(self, count: int) -> None:
        directed.follow_new_paths(
            self.trials, self.sampler, self.leads[-10:], count, self.deadline_for(0.3)
        )

    def search_harder(self) -> None:
        """Look harder for a failure: among short lists with the solver, and then by search."""
        self.search(SEARCHED_INPUTS // 4)
        for length, reading in self._short_readings() if not self.check.maximise else ():
            if self.ask(reading.failure, reading, rounds=ROUNDS // 2) is not Answer.IMPOSSIBLE:
                break
            self.holds_up_to = length
        self.search(SEARCHED_INPUTS)

    def find_valid(self) -> None:
        for _, reading in self._short_readings():
            if self.ask(reading.reached, reading, any_valid=True) is Answer.CONFIRMED:
                return
        self.search(SEARCHED_INPUTS)

    def cross_check(self) -> int:
        return hypothesis_check.cross_check(
            self.trials,
            self.sampler,
            self.options.examples,
            self.options.seed,
            self.deadline_for(0.9),
        )

    def shrink(self, raw: RawInput, shows: Callable[[Trial], bool]) -> RawInput:
        deadline = min(self.deadline_for(0.5), time.process_time() + 3)
        return shrink.shrink(
            self.check.inputs, raw, lambda each: shows(self.trials.run(each)), deadline
        )
