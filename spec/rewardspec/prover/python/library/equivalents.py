"""Library functions whose model is plain Python that does the same, which the interpreter reads."""

import functools
import inspect
import math
import statistics
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from rewardspec.language.errors import Unsupported
from rewardspec.prover.python.interpreter import calls
from rewardspec.prover.python.state import registry
from rewardspec.prover.python.state.machine import Machine
from rewardspec.prover.python.state.values import Const, Value

Function = Callable[..., Any]


def _same_as(target: Function, owner: type | None = None) -> Callable[[Function], Function]:
    """For a function, or for a method of `owner`."""
    enter = registry.function(target, splits=False)
    if owner:
        enter = registry.method(owner, target.__name__, splits=False)

    def register(equivalent: Function) -> Function:
        @enter
        def model(m: Machine, /, *args: Value, **keywords: Value) -> Value:
            try:
                inspect.signature(equivalent).bind(*args, **keywords)
            except TypeError:
                cause = f"`{target.__name__}` with these arguments is not modelled"
                raise Unsupported(cause) from None
            return calls.call(m, Const(equivalent), list(args), keywords)

        return equivalent

    return register


@_same_as(math.prod)
def _prod(iterable: Iterable[Any], /, *, start: Any = 1) -> Any:
    for item in iterable:
        start = start * item
    return start


@_same_as(functools.reduce)
def _reduce(function: Function, iterable: Iterable[Any], initial: Any, /) -> Any:
    for item in iterable:
        initial = function(initial, item)
    return initial


@_same_as(statistics.median)
def _median(data: Iterable[Any]) -> Any:
    ordered = sorted(data)
    if not ordered:
        raise statistics.StatisticsError
    middle = len(ordered) // 2
    return ordered[middle] if len(ordered) % 2 else (ordered[middle - 1] + ordered[middle]) / 2


@_same_as(Counter.most_common, Counter)
def _most_common(counts: Counter[Any], /, n: int | None = None) -> Any:
    ordered = sorted(counts.items(), key=lambda entry: entry[1], reverse=True)
    if n is None or n >= len(ordered):
        return ordered
    return ordered[:1] if n == 1 else [ordered[k] for k in range(n)]


@_same_as(Counter.update, Counter)
def _count_more(counts: Counter[Any], iterable: Any, /) -> None:
    if isinstance(iterable, Mapping):
        was_empty = not counts
        for key, count in iterable.items():
            counts[key] = count if was_empty else count + counts.get(key, 0)
    elif iterable is not None:
        for key in iterable:
            counts[key] = counts.get(key, 0) + 1
