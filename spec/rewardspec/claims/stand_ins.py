"""Gives made-up answers in the place of an outside checker, while a claim is run."""

import contextlib
import copy
import itertools
import math
import mmap
import os
import sys
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from types import CodeType, FunctionType
from typing import Any

from rewardspec.language.errors import Unsupported, is_about_none
from rewardspec.language.invariant import AssumptionNotMet, Outside
from rewardspec.language.records import equals_by_fields, field_names
from rewardspec.source import heap
from rewardspec.source.origin import Origin, origin_of


@dataclass
class Answers:
    """What one checker answered during one run of a claim."""

    given: list[Any] = field(default_factory=list)
    inconsistent: bool = False
    """Whether equal arguments got different answers."""
    raised: list[BaseException] = field(default_factory=list)
    """Their `__init__` has not run, since its arguments are not known."""

    in_worker: mmap.mmap | None = None
    """Its byte is set by a forked worker that asks, whose answers this process never learns."""

    @property
    def may_differ(self) -> bool:
        """Whether equal arguments may have got different answers, though that was ruled out."""
        return bool(self.in_worker and self.in_worker[0])

    def lacks(self, error: BaseException | None) -> bool:
        """Whether the error comes of reading what a real exception would hold."""
        if isinstance(error, AttributeError) and error.obj is not None:
            return any(error.obj is each for each in self.raised)
        is_of_a_blank = isinstance(error, IndexError) or is_about_none(error)
        return is_of_a_blank and any(error and error.__context__ is x for x in self.raised)


@contextlib.contextmanager
def answering(checker: Outside, answers: list[Any], claim: Any) -> Iterator[Answers]:
    """The checker gives these answers in turn, and its own code does not run."""
    log, stream = Answers(), itertools.cycle(answers)
    earlier: dict[Hashable, Any] = {}
    log.in_worker, pid = mmap.mmap(-1, 1) if checker.same_answers else None, os.getpid()

    def answer(*args: Any, **keywords: Any) -> Any:
        try:
            arguments = checker.bind(args, keywords)
        except Unsupported:
            raise AssumptionNotMet from None
        if log.in_worker and os.getpid() != pid:
            log.in_worker[0] = 1
        given = next(stream)
        first = earlier.setdefault(_key(arguments), given)
        given = first if checker.same_answers else given
        log.inconsistent |= (_key(given),) != (_key(first),)
        log.given.append(given)
        if given in checker.raises:
            log.raised.append(error := given.__new__(given))
            raise error
        return given if type(given) in heap.ATOMS else copy.deepcopy(given)

    _ = checker.signatures  # read while the function is still itself
    if isinstance(checker.function, FunctionType):
        with _with_code(checker.function, checker.is_async, answer):
            yield log
    else:
        with _rebound(checker, claim, answer):
            yield log


def _key(value: Any) -> Any:
    """Equal for equal values, and unaffected by later changes to them."""
    kind = type(value)
    if kind in heap.ATOMS:
        return value if value == value else math.nan  # which a dict finds by its identity
    if isinstance(value, dict):
        return frozenset((_key(key), _key(item)) for key, item in value.items())
    if kind in (set, frozenset):
        return frozenset(map(_key, value))
    if kind in (list, tuple):
        return kind, *map(_key, value)
    if (names := field_names(kind)) is not None and equals_by_fields(kind):
        return kind, *(_key(heap.attribute(value, name)) for name in names)
    try:
        return frozenset([value])
    except TypeError:  # it has no hash
        return kind, repr(value)


@contextlib.contextmanager
def _with_code(
    function: FunctionType, is_async: bool, answer: Callable[..., Any]
) -> Iterator[None]:
    """Swap its code, so that no name or closure that holds it still reaches the real one."""
    before = function.__code__, function.__kwdefaults__
    function.__code__ = _forwarding(len(before[0].co_freevars), is_async)
    function.__kwdefaults__ = {"_answer": answer}
    try:
        yield
    finally:
        function.__code__, function.__kwdefaults__ = before


@cache
def _forwarding(free: int, is_async: bool) -> CodeType:
    """Code that calls `_answer`, with as many free variables as the code that it replaces."""
    names = "".join(f"v{k}, " for k in range(free))
    head = f"{'async def' if is_async else 'def'} inner(*args, _answer, **keywords)"
    made: dict[str, Any] = {}
    body = f"({names}); return _answer(*args, **keywords)"
    exec(f"def outer({names}):\n {head}: {body}\n return inner", made)
    code: CodeType = made["outer"](*[None] * free).__code__
    return code


_holders: dict[int, tuple[Outside, list[Callable[[Any], None]]]] = {}


@contextlib.contextmanager
def _rebound(checker: Outside, claim: Any, answer: Callable[..., Any]) -> Iterator[None]:
    """A compiled function has no code to swap, so each name for it is bound to the stand-in."""

    async def awaited(*args: Any, **keywords: Any) -> Any:
        return answer(*args, **keywords)

    if id(checker) not in _holders:
        _holders[id(checker)] = checker, list(_setters(checker.function, claim))
    setters = _holders[id(checker)][1]
    for put in setters:
        put(awaited if checker.is_async else answer)
    try:
        yield
    finally:
        for put in setters:
            put(checker.function)


def _setters(function: Any, claim: Any) -> Iterator[Callable[[Any], None]]:
    """For each module's variable that holds the function, and each attribute or entry of the user's."""
    modules = [heap.instance_dict(module) or {} for module in list(sys.modules.values())]
    for names in (getattr(claim, "__globals__", {}), *modules):
        origin = origin_of(names.get("__file__") or "<frozen")
        tables = [] if origin is Origin.OURS else [names]
        for value in list(names.values()) if origin is Origin.USER else ():
            tables.append(value if type(value) is dict else heap.instance_dict(value) or {})
            for cell in value.__closure__ or () if type(value) is FunctionType else ():
                if heap.content(cell) is function:
                    yield partial(setattr, cell, "cell_contents")
        for table in tables:
            yield from (partial(table.__setitem__, k) for k, v in table.items() if v is function)
