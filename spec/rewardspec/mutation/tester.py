"""Puts one mutant to the claims, in a process that is thrown away."""

import ast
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
from rewardspec.prover import ceilings
from rewardspec.prover.attempt import Attempt, Options
from rewardspec.prover.decide import decide
from rewardspec.prover.search import directed, raw_inputs
from rewardspec.prover.search.sampler import Sampler
from rewardspec.prover.search.trials import Trials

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
        return self._by_file(
            mutant, lambda claims: self._search(mutant, claims) or self._solve(claims)
        )

    def compare(self, mutant: Mutant) -> Equivalence:
        options = replace(self.options, timeout=self.options.timeout / 4)
        *others, last = mutant.target.rewards
        work = partial(
            equivalence.compare, source=mutant.target.unit.source, text=mutant.text, options=options
        )
        for reward in others:
            self.enter(reward.claim)
            if not (comparison := in_child(partial(work, reward))).same:
                return comparison
        self.enter(last.claim)
        return work(last)

    def _by_file(self, mutant: Mutant, test: Callable[[_Claims], Outcome | None]) -> Outcome | None:
        doubt, source = None, mutant.target.unit.source
        for file in dict.fromkeys(map(home, mutant.target.claims)):
            claims = [claim for claim in mutant.target.claims if home(claim) == file]
            self.enter(claims[0])
            try:
                fresh = loading.load(file, source, mutant.text, self.options.timeout)
                changed = [fresh[claim.name] for claim in claims if claim.name in fresh]
                outcome = test([(claim, claim.checks()) for claim in changed])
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
        """Refutations are quick, so every claim gets one try before any gets the long search."""
        unsettled = []
        for claim, checks in claims:
            verdicts = {self._try_solver(claim, check) for check in checks}
            if Verdict.REFUTED in verdicts:
                return Outcome(Fate.CAUGHT, claim.name)
            if verdicts != {Verdict.PROVED}:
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

    def _try_solver(self, claim: Claim, check: Check) -> Verdict:
        if raw_inputs.is_empty(check.inputs):
            return Verdict.UNKNOWN
        options = replace(self._options_for(claim), thorough=False)
        attempt = Attempt(claim, check, options, time.process_time() + options.timeout)
        trials = attempt.trials
        trials.most = _most(check)
        directed.try_boundaries(trials, attempt.sampler, _ROUNDS[1], attempt.deadline)
        proved = trials.failure is None and (
            ceilings.never_passes(attempt, trials.most) if check.maximise else attempt.prove()
        )
        if proved and not trials.valid:
            attempt.ask(attempt.reading.reached, any_valid=True)
        if trials.failure is not None:
            return Verdict.REFUTED
        return Verdict.PROVED if proved and trials.valid else Verdict.UNKNOWN


def _most(check: Check) -> float:
    """A mutant may move a ceiling, as long as it stays within `at_most`."""
    return math.inf if check.at_most is None else check.at_most
