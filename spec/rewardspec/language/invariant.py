"""How a claim is stated: `invariant`, `ceiling`, `assume` and `outside`."""

import inspect
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from types import FunctionType
from typing import Any, Literal, TypeVar, overload

from rewardspec.language.errors import SpecError

F = TypeVar("F", bound=Callable[..., Any])


class AssumptionNotMet(BaseException):
    """Ends a claim on an input that it is not about. No `except Exception` swallows it."""


def assume(condition: object) -> None:
    """Limit the claim to the inputs for which `condition` is true."""
    if not condition:
        raise AssumptionNotMet


declared: ContextVar[list[Any] | None] = ContextVar("declared", default=None)
"""While files are being collected: every claim and Spec made, so that none is missed for want of a name."""


def declare(claim: Any) -> None:
    if (found := declared.get()) is not None:
        found.append(claim)


@dataclass(frozen=True)
class Mark:
    """What a decorator leaves on a claim's function."""

    kind: Literal["invariant", "ceiling"]
    at_most: float | None = None


def mark_of(value: object) -> Mark | None:
    return vars(value).get("__rewardspec__") if inspect.isfunction(value) else None


def _marked(function: F, mark: Mark) -> F:
    if not inspect.isfunction(function):
        raise SpecError(f"@{mark.kind} goes directly on a function, not on {function!r}")
    vars(function)["__rewardspec__"] = mark
    declare(function)
    return function


def invariant(function: F) -> F:
    """Claim that the function returns a true value, and never raises, for all its arguments."""
    return _marked(function, Mark("invariant"))


@overload
def ceiling(function: F, /) -> F: ...
@overload
def ceiling(*, at_most: float) -> Callable[[F], F]: ...
def ceiling(function: Any = None, /, *, at_most: float | None = None) -> Any:
    """Ask for the most that the function returns, proved, with an input that reaches it.

    With `at_most`, a higher maximum refutes the claim.
    """
    if function is None:
        return lambda function: _marked(function, Mark("ceiling", at_most))
    return _marked(function, Mark("ceiling"))


@dataclass(frozen=True)
class Outside:
    function: FunctionType
    returns: Any
    raises: tuple[type[Exception], ...]


def outside(
    function: Callable[..., Any], *, returns: Any, raises: tuple[type[Exception], ...] = ()
) -> Callable[[F], F]:
    """Let a checker or judge give any value of a type, or raise one of some errors, in one claim.

    The function is never run while the claim is checked, and the verdict lists the assumption.
    """
    target = getattr(function, "__func__", function)
    if not isinstance(target, FunctionType):
        raise SpecError(f"`outside` takes a function written in Python; wrap {function!r} in one")
    errors = raises if isinstance(raises, tuple) else (raises,)

    def note(claim: F) -> F:
        vars(claim)["__outside__"] = (Outside(target, returns, errors), *outsides_of(claim))
        return claim

    return note


def outsides_of(claim: Callable[..., Any]) -> tuple[Outside, ...]:
    return tuple(vars(claim).get("__outside__", ()))
