"""Finds what becomes of each mutant: the cheap search first, and the solver only where it must."""

import gc
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from rewardspec.claims.claim import Claim, Result, Verdict
from rewardspec.language.errors import SpecError
from rewardspec.mutation import equivalence
from rewardspec.mutation.changes import Kind, changes
from rewardspec.mutation.equivalence import Equivalence
from rewardspec.mutation.mutants import Fate, Mutant, Outcome
from rewardspec.mutation.targets import home, targets
from rewardspec.mutation.tester import Tester
from rewardspec.processes import Died, Pool, cores, each_in_child, guarded
from rewardspec.prover import translate
from rewardspec.prover.attempt import Options
from rewardspec.prover.search import raw_inputs
from rewardspec.source import definitions


class Mutation:
    """Every mutant of the rewards that some claims are about.

    Only a claim that is proved of the reward itself can catch one. Raises SpecError if there is
    nothing to change, or if the files cannot be loaded a second time.
    """

    def __init__(
        self,
        decided: Sequence[tuple[Claim, Result]],
        options: Options = Options(),  # noqa: B008
        workers: int | None = None,
        enter: Callable[[Claim], None] = lambda claim: None,
    ) -> None:
        proved = [(claim, x) for claim, x in decided if x.verdict is Verdict.PROVED]
        found = targets([claim for claim, _ in proved], enter)
        self.mutants = [Mutant(x, change) for x in found for change in changes(x.unit.node)]
        if not self.mutants:
            raise SpecError(
                "nothing to mutate: no operator, condition or number was found in the functions"
                " and methods of yours that proved claims call by name. The values that a claim"
                " passes in, a record's defaults among them, are not changed"
            )
        costs = {(home(claim), claim.name): result.cpu_seconds for claim, result in proved}
        self._tester, self._workers = Tester(options, enter, costs), workers or cores()
        self._seconds = options.timeout * (max(len(target.claims) for target in found) + 1)
        _prepare([claim for claim, _ in proved], enter, options.timeout / 4)
        self._check_second_import()

    def _check_second_import(self) -> None:
        """Were it to fail by itself, every mutant would seem to be caught."""
        samples = {(x.target.unit.source, *map(home, x.target.claims)): x for x in self.mutants}
        same = [
            replace(x, change=replace(x.change, after=x.change.before)) for x in samples.values()
        ]
        jobs = [partial(self._tester.search, mutant) for mutant in same]
        for position, answer in each_in_child(jobs, self._workers, self._seconds):
            if outcome := _outcome(answer):
                file, cause = same[position].place.short_file, outcome.reason
                raise SpecError(
                    f"{file} cannot be imported a second time: {cause or f'{outcome.by} fails'}"
                )

    def __iter__(self) -> Iterator[Mutant]:
        """Each with its outcome, in the order of the source, as soon as that is known."""
        told = 0
        for _ in self._settle():
            while told < len(self.mutants) and self.mutants[told].outcome:
                yield self.mutants[told]
                told += 1

    def _settle(self) -> Iterator[None]:
        """A mutant meets the claims first. One that none catches is then compared with the original."""
        doubts: dict[int, Outcome | None] = {}
        with Pool[int, Outcome | Equivalence | None](self._workers, self._seconds) as pool:
            for position, mutant in enumerate(self.mutants):
                pool.add(position, partial(self._tester.test, mutant))
            for position, answer in pool:
                mutant = self.mutants[position]
                if position in doubts:
                    comparison = answer if isinstance(answer, Equivalence) else Equivalence()
                    mutant.outcome = _uncaught(mutant, doubts[position], comparison)
                elif (outcome := _outcome(answer)) and outcome.fate is Fate.CAUGHT:
                    mutant.outcome = outcome
                elif equivalence.can_compare(mutant.target.rewards[0]):
                    doubts[position] = outcome
                    pool.add(position, partial(self._tester.compare, mutant), urgent=True)
                else:
                    mutant.outcome = _uncaught(mutant, outcome, Equivalence())
                yield


def _outcome(answer: object) -> Outcome | None:
    if isinstance(answer, Died):
        return Outcome(Fate.UNDECIDED, reason=str(answer))
    return answer if isinstance(answer, Outcome) else None


def _uncaught(mutant: Mutant, doubt: Outcome | None, comparison: Equivalence) -> Outcome:
    if comparison.same:
        assumed = "; ".join(comparison.assumptions)
        return Outcome(Fate.EQUIVALENT, reason=f"assumes: {assumed}" if assumed else None)
    fate = Fate.RETUNED if mutant.change.kind is Kind.RETUNE else Fate.SURVIVED
    return doubt or Outcome(fate, None, comparison.difference, comparison.call)


def _prepare(claims: list[Claim], enter: Callable[[Claim], None], seconds: float) -> None:
    """Read the claims once here, so that children share the parsing of all that does not change."""
    deadline = time.process_time() + seconds
    with guarded():
        for claim in claims:
            enter(claim)
            for check in claim.checks():
                if not raw_inputs.is_empty(check.inputs):
                    translate.read(check, claim.place, deadline=deadline)
    definitions.module_at.cache_clear()  # each child looks afresh at what text a file has
    gc.freeze()
