"""Asks the prover about two versions of a reward, with the user's code in guarded processes."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from rewardspec import processes
from rewardspec.claims.claim import Example, Result
from rewardspec.language.domain import Domain
from rewardspec.language.errors import SpecError
from rewardspec.prover import runner
from rewardspec.prover.attempt import Options
from rewardspec.prover.search.two_versions import Versions, Witness

ROUNDING = 1e-9
"""Two rewards that are closer than this count as equal."""


@dataclass(frozen=True)
class Questions:
    versions: Versions
    options: Options
    asked: dict[int, tuple[Example, Callable[..., Any]]] = field(default_factory=dict)
    """By the id of an example: it, and the predicate that it is an example for."""

    def ask(
        self,
        predicate: Callable[..., Any],
        share: float = 1.0,
        maximise: bool = False,
        inputs: "dict[str, Domain] | None" = None,
    ) -> Result:
        """`share` is of the time limit."""
        options = replace(self.options, timeout=self.options.timeout * share)
        [(_, result)] = runner.prove([self.versions.claim(predicate, maximise, inputs)], options)
        if example := result.counterexample or result.reached_by:
            self.asked[id(example)] = example, predicate
        return result

    def witness(
        self, example: Example | None, choose: Callable[[list[Any]], list[Any]] = list
    ) -> Witness | None:
        """`choose` makes one input of the rewards from the example's values."""
        if example is None:
            return None
        try:
            work = partial(self.versions.witness, *self.asked[id(example)], choose)
            return processes.in_child(work, self.options.timeout)
        except processes.Died as died:
            raise SpecError(f"the rewards could not be run on an example: {died}") from None
