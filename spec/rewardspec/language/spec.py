"""A reward, its declared range, and the door through which facts reach it in production."""

import inspect
import sys
from collections.abc import Callable
from functools import cached_property
from typing import Any, Generic, ParamSpec

from rewardspec.language.conform import conform
from rewardspec.language.domain import Domain
from rewardspec.language.errors import Place, SpecError
from rewardspec.language.invariant import declare

P = ParamSpec("P")

Figure = float | Callable[..., float]
"""A number, or a function of some of the reward's parameters, taken by name."""


class Spec(Generic[P]):
    """Derives the standard invariants of `score` from the roles on its facts.

    The first parameter of `score` is the facts. Any others are settings, which the invariants
    cover in full: a float with a default is a weight, and that default is its shipped value.

    Calling the Spec checks its arguments against their annotations and then calls `score`, so the
    reward that is paid is always one that the proofs cover.
    """

    def __init__(
        self,
        name: str,
        score: Callable[P, float],
        *,
        bottom: Figure = 0.0,
        top: Figure = 1.0,
        share: Callable[..., float] | None = None,
        unscaled: Figure = 0.0,
        best: Any = None,
    ) -> None:
        """
        Args:
            name: The prefix of each invariant's id.
            score: The reward, a plain function.
            bottom: The least that it pays.
            top: The most that it pays, which the best facts must reach.
            share: The grounded share, from 0 to 1. By default the mean of the Grounding fields.
            unscaled: The part of the reward that grounding need not scale.
            best: The best facts, where setting each field to its best value does not give them.
        """
        if not isinstance(name, str) or not callable(score):
            raise SpecError('a Spec takes a name and then the reward: Spec("name", score)')
        self.name, self.score = name, score
        self.bottom, self.top = bottom, top
        self.share, self.unscaled, self.best = share, unscaled, best
        caller = sys._getframe(1)
        self.place = Place(caller.f_code.co_filename, caller.f_lineno)
        self.signature = inspect.signature(score)
        declare(self)

    @cached_property
    def parameters(self) -> dict[str, Domain]:
        from rewardspec.language.annotations import parameters_of

        return parameters_of(self.score)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> float:
        """The reward. Raises FactsError for an argument outside its annotation."""
        bound = self.signature.bind(*args, **kwargs)
        bound.apply_defaults()
        for name, value in bound.arguments.items():
            bound.arguments[name] = conform(self.parameters[name], value, name)
        return self.score(*bound.args, **bound.kwargs)

    def __repr__(self) -> str:
        return f"<Spec {self.name} of {Place.of(self.score)}>"
