"""Puts one mutant to the claims, in a process that is thrown away."""

import ast
import contextlib
import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from random import Random

from rewardspec.claims.claim import Check, Claim, Verdict
from rewardspec.language.errors import FactsError, SpecError
from rewardspec.mutation import equivalence, loading
from rewardspec.mutation.equivalence import Equivalence
from rewardspec.mutation.mutants import Fate, Mutant, Outcome
from rewardspec.mutation.targets import home
from rewardspec.processes import in_child
from rewardspec.prover import ceilings, rubric_batches
from rewardspec.prover.attempt import Attempt, Options
from rewardspec.prover.decide import decide
from rewardspec.prover.logic import terms as t
from rewardspec.prover.search import directed, raw_inputs
from rewardspec.prover.search.sampler import Sampler
from rewardspec.prover.search.trials import Trials
from rewardspec.trainers import CannotCall

_ROUNDS = (4, 12, 40)
"""The inputs that each claim gets in turn, since most mutants fail some claim almost at once."""
_LEAST_SHARE = 0.1
_TIMES_THE_PROOF = 10
"""A claim gets this share of the time limit for a mutant, or so many times what its proof took."""

_Claims = list[tuple[Claim, list[Check]]]


@dataclass
class Tester:
    """An outcome of None means that no claim objected."""

    options: Options
    enter: Callable[[Claim], None]
    costs: Mapping[tuple[str, str], float]
    """The CPU seconds of each proof about the original, by the claim's file and name."""

    def search(self, mutant: Mutant) -> Outcome | None:
        return self._by_file(mutant, partial(self._search, mutant))

    def test(self, mutant: Mutant) -> Outcome | None:
        with self._sharing(mutant):
            return self._by_file(
                mutant, lambda claims: self._search(mutant, claims) or self._solve(claims)
            )

    def _sharing(self, mutant: Mutant) -> contextlib.AbstractContextManager[None]:
        several = len(mutant.target.claims) > 1
        return rubric_batches.asked_once() if several else contextlib.nullcontext()

    def compare(self, mutant: Mutant) -> Equivalence:
        options = replace(self.options, timeout=self.options.timeout / 4)
        *others, last = mutant.target.rewards
        work = partial(
            equivalence.compare, source=mutant.target.unit.source, text=mutant.text, options=options
        )
        assumed: list[str] = []
        for reward in others:
            self.enter(reward.claim)
            if not (comparison := in_child(partial(work, reward))).same:
                return comparison
            assumed += comparison.assumptions
        self.enter(last.claim)
        comparison = work(last)
        assumed += comparison.assumptions
        return replace(comparison, assumptions=tuple(dict.fromkeys(assumed)))

    def _by_file(self, mutant: Mutant, test: Callable[[_Claims], Outcome | None]) -> Outcome | None:
        doubt, source = None, mutant.target.unit.source
        for file in dict.fromkeys(map(home, mutant.target.claims)):
            claims = [claim for claim in mutant.target.claims if home(claim) == file]
            self.enter(claims[0])
            try:
                fresh = loading.load(file, source, mutant.text, self.options.timeout)
                changed = [fresh[claim.name] for claim in claims if claim.name in fresh]
                outcome = test([(claim, claim.checks()) for claim in changed])
            except CannotCall as error:
                outcome = Outcome(Fate.UNDECIDED, reason=str(error))
            except (loading.DoesNotLoad, SpecError, FactsError) as error:
                return Outcome(Fate.CAUGHT, reason=str(error))
            if outcome and outcome.fate is Fate.CAUGHT:
                return outcome
            doubt = doubt or outcome
        return doubt

    def _options_for(self, claim: Claim) -> Options:
        limit, proof = self.options.timeout, self.costs[home(claim), claim.name]
        seconds = max(_LEAST_SHARE * limit, _TIMES_THE_PROOF * proof)
        return replace(self.options, timeout=min(seconds, limit))

    def _search(self, mutant: Mutant, claims: _Claims) -> Outcome | None:
        nodes = ast.walk(mutant.target.unit.source.tree)
        literals = list(dict.fromkeys(x.value for x in nodes if isinstance(x, ast.Constant)))
        searches = [
            (
                claim,
                Trials(check, self._options_for(claim).patience, _most(check)),
                Sampler(check.inputs, literals, Random(self.options.seed)),
            )
            for claim, checks in claims
            for check in checks
            if not raw_inputs.is_empty(check.inputs)
        ]
        deadline = time.process_time() + self.options.timeout / 2
        for count in _ROUNDS:
            for claim, trials, sampler in searches:
                directed.try_boundaries(trials, sampler, count, deadline)
                if trials.failure is not None:
                    return Outcome(Fate.CAUGHT, claim.name)
                if trials.effects:
                    return Outcome(Fate.UNDECIDED, claim.name, trials.effects[0][1].reason)
                if trials.over:
                    return Outcome(Fate.UNDECIDED, claim.name, "the mutant did not return in time")
        return None

    def _solve(self, claims: _Claims) -> Outcome | None:
        """Refutations are quick, so every claim gets each kind of try before any gets a longer one."""
        read = []
        for claim, checks in claims:
            attempts = [self._read(claim, x) for x in checks if not raw_inputs.is_empty(x.inputs)]
            if any(map(_fails_when_run, attempts)):
                return Outcome(Fate.CAUGHT, claim.name)
            read.append((claim, attempts, len(attempts) == len(checks)))
        unsettled = []
        for claim, attempts, is_whole in read:
            verdicts = set(map(_try_solver, attempts))
            if Verdict.REFUTED in verdicts:
                return Outcome(Fate.CAUGHT, claim.name)
            if verdicts != {Verdict.PROVED} or not is_whole:
                unsettled.append(claim)
        doubt = None
        for claim in unsettled:
            result = decide(claim, self._options_for(claim)).result
            if result.verdict is Verdict.REFUTED:
                return Outcome(Fate.CAUGHT, claim.name)
            if result.verdict is Verdict.VACUOUS:
                return Outcome(Fate.CAUGHT, claim.name, "no input meets its assumptions")
            if result.verdict is Verdict.UNKNOWN:
                doubt = doubt or Outcome(Fate.UNDECIDED, claim.name, result.reason)
        return doubt

    def _read(self, claim: Claim, check: Check) -> Attempt:
        options = replace(self._options_for(claim), thorough=False)
        attempt = Attempt(claim, check, options, time.process_time() + options.timeout)
        attempt.trials.most = _most(check)
        return attempt


def _fails_when_run(attempt: Attempt) -> bool:
    """On inputs made from the literals and patterns that reading it has met."""
    check, trials = attempt.check, attempt.trials
    attempt.deadline = time.process_time() + attempt.options.timeout
    directed.try_boundaries(trials, attempt.sampler, _ROUNDS[1], attempt.deadline)
    if trials.failure is None and (check.maximise or attempt.reading.failure is not t.FALSE):
        # Trials of their own, so that a reward that is slow on long texts still gets its proof.
        trials = Trials(check, attempt.options.patience / 4, trials.most)
        directed.try_repetitions(trials, attempt.sampler, attempt.deadline_for(0.05))
    return trials.failure is not None


def _try_solver(attempt: Attempt) -> Verdict:
    trials = attempt.trials
    attempt.deadline = time.process_time() + attempt.options.timeout
    is_ceiling = attempt.check.maximise
    proved = ceilings.never_passes(attempt, trials.most) if is_ceiling else attempt.prove()
    if proved and not trials.valid:
        attempt.ask(attempt.reading.reached, any_valid=True)
    if trials.failure is not None:
        return Verdict.REFUTED
    return Verdict.PROVED if proved and trials.valid else Verdict.UNKNOWN


def _most(check: Check) -> float:
    """A mutant may move a ceiling, as long as it stays within `at_most`."""
    return math.inf if check.at_most is None else check.at_most
