"""A reward, its declared range, and the door through which facts reach it in production."""

import contextlib
import inspect
import math
import re
import reprlib
import sys
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, Generic, ParamSpec
from weakref import WeakSet

from rewardspec.language import domain as d
from rewardspec.language.conform import conform
from rewardspec.language.domain import Domain
from rewardspec.language.errors import Place, SpecError
from rewardspec.language.invariant import declare
from rewardspec.source.watch import Change, Watch

P = ParamSpec("P")

Figure = float | Callable[..., float]
"""A number, or a function of some of the reward's parameters, taken by name."""


class Spec(Generic[P]):
    """Derives the standard invariants of `score` from the roles on its facts.

    The first parameter of `score` is the facts. Any others are settings, which the invariants
    cover in full: a float with a default is a weight, and that default is its shipped value.

    Calling the Spec checks the arguments against their annotations, that the values which `score`
    reads are as they were, and that the result is in range. So the proofs cover every reward paid.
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
        outranks: str | None = None,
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
            outranks: The Substance field, such as "correct", that must outrank all the others together.
        """
        if not isinstance(name, str) or not callable(score):
            raise SpecError('a Spec takes a name and then the reward: Spec("name", score)')
        self.name, self.score = name, score
        self.bottom, self.top = bottom, top
        self.share, self.unscaled, self.best = share, unscaled, best
        self.outranks = outranks
        caller = sys._getframe(1)
        self.place = Place(caller.f_code.co_filename, caller.f_lineno)
        self.signature = inspect.signature(score)
        self._watch = Watch(self._roots)
        _made.add(self)
        declare(self)

    @cached_property
    def parameters(self) -> dict[str, Domain]:
        from rewardspec.language.annotations import parameters_of  # it brings pydantic

        return parameters_of(self.score)

    def _roots(self) -> Iterator[Any]:
        yield from (self.score, self.bottom, self.top)
        # An annotation may name a class that is defined further down. `prove` reports any other fault.
        with contextlib.suppress(SpecError):
            for domain in self.parameters.values():
                yield from d.classes(domain)

    def function_of(self, figure: Figure) -> Callable[..., Any]:
        """A figure as a function of all the reward's arguments, in order."""
        if not callable(figure):
            return lambda *values: figure
        names, wanted = list(self.signature.parameters), list(inspect.signature(figure).parameters)
        if figure is self.share and len(wanted) == 1:
            return lambda *values: figure(values[0])
        if unknown := [name for name in wanted if name not in names]:
            raise SpecError(f"`{unknown[0]}` is not a parameter of the reward", Place.of(figure))
        positions = [(name, names.index(name)) for name in wanted]
        return lambda *values: figure(**{name: values[k] for name, k in positions})

    @cached_property
    def _range(self) -> tuple[Callable[..., Any], Callable[..., Any]]:
        return self.function_of(self.bottom), self.function_of(self.top)

    def check_unchanged(self) -> None:
        """Raises SpecError if a value that the reward reads has changed since the Spec was made."""
        if change := self._watch.change():
            raise SpecError(_explained(self, change), self.place)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> float:
        """The reward.

        Raises FactsError for an argument outside its annotation. Raises SpecError if a value that
        the reward reads has changed, or if the result is outside the declared range.
        """
        bound = self.signature.bind(*args, **kwargs)
        bound.apply_defaults()
        for name, value in bound.arguments.items():
            bound.arguments[name] = conform(self.parameters[name], value, name)
        self.check_unchanged()
        reward = self.score(*bound.args, **bound.kwargs)
        bottom, top = (end(*bound.arguments.values()) for end in self._range)
        with contextlib.suppress(TypeError):
            if math.isfinite(reward) and bottom <= reward <= top:
                return reward
        raise SpecError(
            f"`{self.name}` would pay {reprlib.repr(reward)}, which is outside its "
            f"range, {bottom!r} to {top!r}; mend the reward, or give the Spec `bottom=` and `top=`",
            self.place,
        )

    def __getstate__(self) -> dict[str, Any]:
        self.check_unchanged()
        remade = ("_watch", "_range", "parameters")
        return {name: value for name, value in vars(self).items() if name not in remade}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._watch = Watch(self._roots)

    def __repr__(self) -> str:
        return f"<Spec {self.name} of {Place.of(self.score)}>"


_made: WeakSet[Spec[...]] = WeakSet()


def classes_paid_for() -> set[type]:
    """The classes whose instances some Spec checks before it pays."""
    return {root for spec in list(_made) for root in spec._roots() if isinstance(root, type)}


def _explained(spec: Spec[...], change: Change) -> str:
    """Only numbers are shown, since a text may be a secret."""
    numbers = all(type(x) in (int, float) and math.isfinite(x) for x in (change.old, change.new))
    old, new = (float(change.old), float(change.new)) if numbers else (0.5, 1.0)
    setting = re.sub(r"\W+", "_", change.label).strip("_").lower() if numbers else "weight"
    how = f" from {change.old!r} to {change.new!r}" if numbers else ""
    bounds = f"Field(ge={min(old, new, 0.0)!r}, le={max(old, new, 1.0)!r})"
    return (
        f"`{change.label}` has changed{how} since the Spec `{spec.name}` was made, so "
        "its proofs no longer hold. Set it before the Spec is made; or, if it changes on purpose, "
        "make it a bounded setting, which is proved over its whole range: "
        f"give the reward the parameter `{setting}: Annotated[float, {bounds}] "
        f"= {old!r}`, and call the Spec with `{setting}={new!r}`"
    )
