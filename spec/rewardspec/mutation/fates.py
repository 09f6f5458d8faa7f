"""Finds what becomes of each mutant: the cheap search first, and the solver only where it must."""

import ast
import gc
import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial
from random import Random
from typing import Any, TypeVar

from rewardspec.claims import by_role, standard
from rewardspec.claims.claim import Check, Claim, Verdict
from rewardspec.language.errors import FactsError, Place, SpecError
from rewardspec.mutation import equivalence, loading
from rewardspec.mutation.changes import Change, Kind, changes
from rewardspec.mutation.equivalence import Comparison
from rewardspec.mutation.targets import Target, home, targets
from rewardspec.processes import Died, cores, each_in_child, in_child
from rewardspec.prover.attempt import Attempt, Options
from rewardspec.prover.decide import decide
from rewardspec.prover.search import directed, raw_inputs
from rewardspec.prover.search.sampler import Sampler
from rewardspec.prover.search.trials import Trials
from rewardspec.source import definitions

T = TypeVar("T")

_ROUNDS = (4, 12, 40, 100)
"""The inputs that each claim gets in turn, since most mutants fail some claim almost at once."""
_COMPARISON_SECONDS = 10.0


class Fate(StrEnum):
    CAUGHT = "caught"
    EQUIVALENT = "equivalent"
    RETUNED = "retuned"
    SURVIVED = "survived"
    UNDECIDED = "undecided"


@dataclass(frozen=True)
class Outcome:
    fate: Fate
    by: str | None = None
    """The claim that catches the mutant, or that could not be decided."""
    reason: str | None = None
    call: str | None = None
    """A call on which the mutant and the original differ."""


@dataclass
class Mutant:
    target: Target
    change: Change
    outcome: Outcome | None = None

    @property
    def place(self) -> Place:
        return Place(self.target.unit.source.file, self.change.node.lineno)

    @property
    def text(self) -> str:
        return self.change.applied_to(self.target.unit.source.text)

    def as_json(self) -> dict[str, Any]:
        return {
            "file": self.place.short_file,
            "line": self.place.line,
            "in": self.target.unit.name,
            "kind": self.change.kind.value,
            "before": self.change.before,
            "after": self.change.after,
            **(vars(self.outcome) if self.outcome else {}),
        }


def mutate(
    claims: Sequence[Claim],
    options: Options = Options(),  # noqa: B008
    workers: int | None = None,
    enter: Callable[[Claim], None] = lambda claim: None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> list[Mutant]:
    """Every mutant of the rewards that these claims are about. The claims must be proved.

    Raises SpecError if there is nothing to change, or if the files cannot be loaded a second time.
    """
    found = targets(claims, enter)
    mutants = [Mutant(target, change) for target in found for change in changes(target.unit.node)]
    if not mutants:
        raise SpecError(
            "nothing to mutate: no proved claim calls a function of yours that computes"
        )
    tester = _Tester(options, enter)
    most = max(len(target.claims) for target in found)
    each = partial(_each, workers=workers or cores(), seconds=options.timeout * (most + 1))
    _prepare(found)

    def settle(mutant: Mutant, outcome: Outcome | None) -> None:
        mutant.outcome = outcome
        progress(sum(x.outcome is not None for x in mutants), len(mutants))

    def still_open() -> list[Mutant]:
        return [mutant for mutant in mutants if mutant.outcome is None]

    # Were a second import to fail by itself, every mutant would seem to be caught.
    samples = {(x.target.unit.source, *map(home, x.target.claims)): x for x in mutants}.values()
    unchanged = [replace(x, change=replace(x.change, after=x.change.before)) for x in samples]
    for mutant, outcome in each(tester.glance, unchanged):
        if outcome:
            cause = outcome.reason or f"{outcome.by} fails"
            raise SpecError(f"{mutant.place.short_file} cannot be imported a second time: {cause}")

    for mutant, outcome in each(tester.glance, mutants):
        settle(mutant, outcome)
    differences = {}
    for mutant, answer in each(tester.compare, still_open()):
        differences[id(mutant)] = comparison = (
            answer if isinstance(answer, Comparison) else Comparison()
        )
        settle(mutant, Outcome(Fate.EQUIVALENT) if comparison.same else None)
    for mutant, outcome in each(tester.prove, still_open()):
        comparison = differences[id(mutant)]
        fate = Fate.RETUNED if mutant.change.kind is Kind.RETUNE else Fate.SURVIVED
        settle(mutant, outcome or Outcome(fate, None, comparison.difference, comparison.call))
    return mutants


def _prepare(found: list[Target]) -> None:
    """Children must read each mutant's text afresh, and can share the parsing of the rest."""
    definitions.module_at.cache_clear()
    changing = {target.unit.source.file for target in found}
    files = {home(claim) for target in found for claim in target.claims}
    for file in {by_role.__file__, standard.__file__, equivalence.__file__, *files} - changing:
        definitions.module_at(file)
    gc.freeze()


def _each(
    work: Callable[[Mutant], T], mutants: list[Mutant], workers: int, seconds: float
) -> Iterator[tuple[Mutant, T | Outcome]]:
    jobs = [partial(work, mutant) for mutant in mutants]
    for position, answer in each_in_child(jobs, workers, seconds):
        if isinstance(answer, Died):
            reason = str(answer)
            yield mutants[position], Outcome(Fate.UNDECIDED, reason=reason)
        else:
            yield mutants[position], answer


@dataclass
class _Tester:
    """Each method runs in a child of its own. None means that no claim objected."""

    options: Options
    enter: Callable[[Claim], None]

    def glance(self, mutant: Mutant) -> Outcome | None:
        nodes = ast.walk(mutant.target.unit.source.tree)
        literals = dict.fromkeys(x.value for x in nodes if isinstance(x, ast.Constant))
        return self._by_file(mutant, partial(self._search, literals=list(literals)))

    def prove(self, mutant: Mutant) -> Outcome | None:
        return self._by_file(mutant, self._solve)

    def compare(self, mutant: Mutant) -> Comparison:
        options = replace(self.options, timeout=min(self.options.timeout, _COMPARISON_SECONDS))
        where = mutant.target.unit.source
        for reward in mutant.target.rewards:
            self.enter(reward.claim)
            work = partial(equivalence.compare, reward, where, mutant.text, options)
            if not (comparison := in_child(work)).same:
                break
        return comparison

    def _by_file(
        self, mutant: Mutant, test: Callable[[list[Claim]], Outcome | None]
    ) -> Outcome | None:
        doubt = None
        for file in dict.fromkeys(map(home, mutant.target.claims)):
            claims = [claim for claim in mutant.target.claims if home(claim) == file]
            self.enter(claims[0])
            try:
                fresh = loading.load(
                    file, mutant.target.unit.source, mutant.text, self.options.timeout
                )
                outcome = test([fresh[claim.name] for claim in claims if claim.name in fresh])
            except (loading.DoesNotLoad, SpecError, FactsError) as error:
                return Outcome(Fate.CAUGHT, reason=str(error))
            if outcome and outcome.fate is Fate.CAUGHT:
                return outcome
            doubt = doubt or outcome
        return doubt

    def _search(self, claims: list[Claim], literals: list[Any]) -> Outcome | None:
        searches = [
            (claim, self._trials(check), Sampler(check.inputs, literals, Random(self.options.seed)))
            for claim in claims
            for check in claim.checks()
            if not raw_inputs.is_empty(check.inputs)
        ]
        deadline = time.process_time() + self.options.timeout / 2
        for count in _ROUNDS:
            for claim, trials, sampler in searches:
                directed.try_boundaries(trials, sampler, count, deadline)
                if trials.failure is not None:
                    return Outcome(Fate.CAUGHT, claim.name)
                if trials.over:
                    return Outcome(Fate.UNDECIDED, claim.name, "the mutant did not return in time")
        return None

    def _trials(self, check: Check) -> Trials:
        most = math.inf if check.at_most is None else check.at_most
        return Trials(check, self.options.patience, most)

    def _solve(self, claims: list[Claim]) -> Outcome | None:
        """Refutations are quick, so every claim gets one try before any gets the long search."""
        unsettled = []
        for claim in claims:
            verdicts = {self._attempt(claim, check) for check in claim.checks()}
            if Verdict.REFUTED in verdicts:
                return Outcome(Fate.CAUGHT, claim.name)
            if verdicts != {Verdict.PROVED}:
                unsettled.append(claim)
        doubt = None
        for claim in unsettled:
            result = decide(claim, self.options).result
            if result.verdict in (Verdict.REFUTED, Verdict.VACUOUS):
                vacuous = "no input meets its assumptions" * (result.verdict is Verdict.VACUOUS)
                return Outcome(Fate.CAUGHT, claim.name, vacuous or None)
            if result.verdict is Verdict.UNKNOWN:
                doubt = doubt or Outcome(Fate.UNDECIDED, claim.name, result.reason)
        return doubt

    def _attempt(self, claim: Claim, check: Check) -> Verdict:
        if check.maximise or raw_inputs.is_empty(check.inputs):
            return Verdict.UNKNOWN
        attempt = Attempt(claim, check, self.options, time.process_time() + self.options.timeout)
        trials = attempt.trials
        directed.try_boundaries(trials, attempt.sampler, _ROUNDS[1], attempt.deadline)
        proved = trials.failure is None and attempt.prove()
        if proved and not trials.valid:
            attempt.ask(attempt.reading.reached, any_valid=True)
        if trials.failure is not None:
            return Verdict.REFUTED
        return Verdict.PROVED if proved and trials.valid else Verdict.UNKNOWN
