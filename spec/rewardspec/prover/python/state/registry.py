"""The library functions and methods that have a model. A call to any other is refused.

A model's own signature is the allow-list of its arguments, so none can be silently ignored.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from rewardspec.prover.python.state.values import Value

F = TypeVar("F", bound=Callable[..., Value | None])


@dataclass(frozen=True)
class Model:
    name: str
    work: Callable[..., Value | None]
    splits: bool
    """Whether it wants one kind of value at a time in each argument."""
    is_property: bool = False
    """Whether reading the attribute runs it."""

    @cached_property
    def signature(self) -> inspect.Signature:
        return inspect.signature(self.work)


FUNCTIONS: dict[int, tuple[Any, Model]] = {}
METHODS: dict[tuple[type, str], Model] = {}


def function(*targets: Any, splits: bool = True) -> Callable[[F], F]:
    def register(work: F) -> F:
        for target in targets:
            FUNCTIONS[id(target)] = target, Model(target.__name__, work, splits)
        return work

    return register


def method(kinds: type | tuple[type, ...], *names: str, splits: bool = True) -> Callable[[F], F]:
    def register(work: F) -> F:
        for kind in kinds if isinstance(kinds, tuple) else (kinds,):
            for name in names:
                assert hasattr(kind, name), f"{kind.__name__} has no method {name}"
                is_property = inspect.isdatadescriptor(inspect.getattr_static(kind, name))
                METHODS[kind, name] = Model(f"{kind.__name__}.{name}", work, splits, is_property)
        return work

    return register
