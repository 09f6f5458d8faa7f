"""Puts questions about two versions of a reward to the prover, and runs both on its answers."""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rewardspec import processes
from rewardspec.claims.claim import Check, Claim, Example
from rewardspec.claims.pairing import Field, Pairing, Refused
from rewardspec.language.domain import Domain
from rewardspec.language.errors import Place
from rewardspec.language.invariant import assume
from rewardspec.language.spec import Spec
from rewardspec.prover.search.counterexamples import reproduce
from rewardspec.prover.search.printing import Printer

_NUMBER, _NAN, _NONE, _OTHER, _RAISES, _REFUSED = range(6)


def _outcome(reward: Callable[..., Any], values: Any) -> tuple[int, Any]:
    """The kind of result, and its value. A dict pays its "score", as under verl."""
    try:
        paid = reward(*values)
    except Refused:
        return _REFUSED, 0
    except Exception:
        return _RAISES, 0
    if isinstance(paid, dict) and "score" in paid:
        paid = paid["score"]
    if paid is None:
        return _NONE, 0
    try:
        number = paid + 0
    except Exception:
        return _OTHER, paid
    return (_NUMBER, number) if number == number else (_NAN, 0)


def paying(reward: Callable[..., Any]) -> Callable[..., Any]:
    """The reward, with NaN wherever it gives no number."""

    def pay(*values: Any) -> Any:
        kind, paid = _outcome(reward, values)
        return paid if kind == _NUMBER else math.nan

    return pay


def same_outcome(pairing: Pairing, numbers_too: bool = True) -> Callable[..., Any]:
    """A predicate. With `numbers_too`, it is vacuous if neither version ever pays a number."""
    old, new = pairing.old, pairing.new

    def same(*values: Any) -> Any:
        (before, was), (after, now) = _outcome(old, values), _outcome(new, values)
        if before != after:
            return False
        if before == _NUMBER:
            return not numbers_too or was == now
        alike = before != _OTHER or was == now
        assume(not (alike and numbers_too))
        return alike

    return same


@dataclass(frozen=True)
class Witness:
    """An input, and what each reward gave when it was run: a number, or why there was none."""

    arguments: dict[str, str]
    """Expressions that rebuild it in the new reward's module."""
    reproduce: list[str]
    leaves: dict[str, Any]
    """Each argument as plain data, with a dict for each record."""
    old: float | str
    new: float | str

    @property
    def gap(self) -> float:
        if isinstance(self.old, str) or isinstance(self.new, str):
            return math.nan
        return abs(self.new - self.old)


class _Printer(Printer):
    def fields(self, value: Any) -> dict[str, Any] | None:
        found = super().fields(value)
        return found and {name: x for name, x in found.items() if x is not Field.OMITTED}

    def plain(self, value: Any) -> Any:
        if (fields := self.fields(value)) is not None or type(value) is dict:
            return {str(name): self.plain(x) for name, x in (fields or value).items()}
        if type(value) in (list, tuple):
            return [self.plain(item) for item in value]
        return (
            value if value is None or type(value) in (bool, int, float, str) else Shown(self(value))
        )


class Shown(str):
    """A value of one of the user's classes, as its source text."""

    def __repr__(self) -> str:
        return str(self)


@dataclass(frozen=True)
class Versions:
    pairing: Pairing
    new: Spec[...]
    patience: float
    """CPU seconds for one call."""

    def claim(
        self,
        predicate: Callable[..., Any],
        maximise: bool = False,
        inputs: "dict[str, Domain] | None" = None,
    ) -> Claim:
        """The predicate takes one value for each input, by position."""
        inputs = inputs or self.pairing.inputs
        named = [inspect.Parameter(name, inspect.Parameter.POSITIONAL_ONLY) for name in inputs]
        vars(predicate)["__signature__"] = inspect.Signature(named)
        check = Check(predicate, inputs, maximise=maximise)
        place = Place.of(self.new.score)
        return Claim(self.new.name, "", place, lambda: [check], self.pairing.namespace)

    def values(self, example: Example) -> list[Any]:
        return [eval(text, self.pairing.namespace) for text in example.arguments.values()]

    def witness(self, values: Callable[[], list[Any]]) -> Witness:
        """Runs the user's code. `values` is called for each run, which may change what it gets."""
        named = dict(zip(self.pairing.inputs, values(), strict=True))
        exact = _Printer(self.pairing.namespace, {})
        short = _Printer(self.pairing.namespace, {}, with_imports=True)
        return Witness(
            {name: exact(value) for name, value in named.items()},
            reproduce(self.new.score, [named], short),
            {name: short.plain(value) for name, value in named.items()},
            self.result(self.pairing.old, values()),
            self.result(self.pairing.new, values()),
        )

    def result(self, reward: Callable[..., Any], values: list[Any]) -> float | str:
        paid, error, stop = processes.call(reward, self.patience, *values)
        if stop:
            return "does not finish"
        if error is not None:
            return (
                "refuses the facts"
                if isinstance(error, Refused)
                else f"raises {type(error).__name__}"
            )
        kind, number = _outcome(lambda: paid, ())
        if kind != _NUMBER:
            return f"returns {paid!r}"
        return number if type(number) is int else float(number)
