"""`with`: on a log file, a lock, `suppress`, a `@contextmanager`, or a class of the user's."""

import ast
import contextlib
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from io import TextIOWrapper
from types import FunctionType, TracebackType
from typing import Any, cast

from rewardspec.language.errors import Unsupported
from rewardspec.prover.logic import terms as t
from rewardspec.prover.python.interpreter import attributes, calls, expressions, statements
from rewardspec.prover.python.interpreter.rough import fallback, results
from rewardspec.prover.python.state import outer, registry, scopes
from rewardspec.prover.python.state.machine import Exit, Machine, Raised
from rewardspec.prover.python.state.values import (
    NONE,
    AnyObject,
    Bool,
    Const,
    Live,
    Poison,
    Rec,
    Seq,
    Value,
    describe,
    integer,
    options,
    sequence,
)
from rewardspec.prover.python.types import comparisons as cmp
from rewardspec.prover.python.types import numbers
from rewardspec.prover.python.types.iteration import use_up
from rewardspec.source import heap

Body = Callable[[Value], None]
"""Runs the block, given what `as` binds."""
_CLOSED = Poison("a file is used after it is closed")
_TRACEBACK = Rec(TracebackType, {})
_LOCK, _REENTRANT_LOCK = type(threading.Lock()), type(threading.RLock())
_HELPER = cast(FunctionType, contextlib.contextmanager(lambda: iter(()))).__code__
_JUMPS: tuple[Any, ...] = ("return", "break", "continue")


@dataclass(frozen=True, eq=False)
class _Manager(Live):
    work: Callable[[Body], None]


def generator_inside(obj: Any) -> Any:
    """The function that `@contextmanager` made this one from, or None."""
    is_helper = isinstance(obj, FunctionType) and obj.__code__ is _HELPER
    return heap.closure(obj).get("func") if is_helper else None


def managed(m: Machine, function: Any, args: list[Value], keywords: dict[str, Value]) -> Value:
    generator = calls.call(m, Const(function), args, keywords)
    if not isinstance(generator, calls.Generator):
        raise Unsupported("`@contextmanager` on anything but a generator is not modelled")
    return _Manager(t.fresh_name(), partial(_around_yield, m, generator))


@registry.function(contextlib.suppress, splits=False)
def _suppress(m: Machine, /, *errors: Value) -> Value:
    classes = ast.Constant(
        cast(Any, statements.classes_in(m, sequence(tuple, errors))), lineno=m.place.line
    )

    def work(body: Body) -> None:
        statements.try_except(m, lambda: body(NONE), [ast.ExceptHandler(classes, None, [])])

    return _Manager(t.fresh_name(), work)


@registry.function(contextlib.nullcontext, splits=False)
def _nullcontext(m: Machine, enter_result: Value = NONE) -> Value:
    return _Manager(t.fresh_name(), lambda body: body(enter_result))


def run(m: Machine, node: ast.With, position: int = 0) -> None:
    if position == len(node.items):
        return statements.run(m, node.body)
    item = node.items[position]
    target, manager = item.optional_vars, expressions.evaluate(m, item.context_expr)

    def body(value: Value) -> None:
        if target:
            statements.assign(m, target, value)
        run(m, node, position + 1)

    def close() -> None:
        if isinstance(target, ast.Name):
            statements.assign(m, target, _CLOSED)

    scopes.locate(m, node)
    if fallback.applies(m) and all(results.is_unknown(m, x) for _, x in options(manager)):
        return _with_unknown(m, manager, body)
    m.each(manager, lambda each: _with(m, each, body, close))
    return None


def _with(m: Machine, manager: Value, body: Body, close: Callable[[], None]) -> None:
    content = m.view(manager)
    cls = cmp.class_of(content)
    if isinstance(content, _Manager):
        content.work(body)
    elif isinstance(content, Rec) and cls is TextIOWrapper:
        statements.always(m, lambda: body(manager), close, raises=False)
    elif isinstance(content, Const) and cls in (_LOCK, _REENTRANT_LOCK):
        if cls is _LOCK and content.obj in m.held:
            raise Unsupported("a lock is taken while it is held")
        m.notes["a lock is not held for ever elsewhere"] = None
        with m.setting(held=(*m.held, content.obj)):
            body(Bool(t.TRUE))
    else:
        enter, leave = (_special(m, manager, name) for name in ("__enter__", "__exit__"))
        value = calls.call(m, enter, [], {})
        _until_exit(m, lambda: body(value), lambda error: calls.call(m, leave, error, {}))


def _special(m: Machine, manager: Value, name: str) -> Value:
    content = m.view(manager)
    cls = cmp.class_of(content) if isinstance(content, Rec | Const) else None
    if cls is None or not isinstance(method := attributes.static(cls, name), FunctionType):
        raise Unsupported(
            f"`with` on {describe(content)} is not modelled",
            "do that work outside the reward, and pass in its result",
        )
    outer.check_member(cls, name)
    return attributes.Method(manager, registry.METHODS.get((cls, name)) or Const(method))


def _with_unknown(m: Machine, manager: Value, body: Body) -> None:
    def step() -> Value:
        return fallback.operation(m, lambda: m.usable(m.view(manager)), manager, changes=True)

    value = step()
    _until_exit(m, lambda: body(value), lambda _: step())


def _until_exit(
    m: Machine, work: Callable[[], None], leave: Callable[[list[Value]], Value]
) -> None:
    """`leave` is `__exit__`, which swallows an error by returning something true."""
    mark = len(m.exits)
    calm: list[Value] = [NONE] * 3
    with m.setting(catching=m.catching + 1, catcher=t.fresh_name()):
        ends = m.attempt(m.state, work)
    leaving, m.exits[mark:] = m.exits[mark:], []

    def resume(each: Exit) -> None:
        if each.kind != "raise":
            leave(calm)
            m.leave(each.kind, each.value)
        error = each.value
        assert isinstance(error, Raised)
        is_exact = error.cls not in m.loose_errors
        cls = Const(error.cls) if is_exact else AnyObject("this error's class is not known")
        with m.setting(handling=error):
            swallows = fallback.truth(m, leave([cls, error, _TRACEBACK]))
        m.place = each.place or m.place
        m.raise_if(t.not_(swallows), error.cls)

    swallowed = [
        end for each in m.by_class(leaving) for end in m.attempt(each.state, partial(resume, each))
    ]
    m.join([*swallowed, *(m.attempt(ends[0][0], lambda: leave(calm)) if ends else [])])


def _around_yield(m: Machine, generator: "calls.Generator", body: Body) -> None:
    """The block runs in place of the `yield`, so an error of its own is raised there.

    A `return`, `break` or `continue` waits until the generator has run to its end.
    """
    use_up(m, generator)
    outside = {"frames": m.frames, "handling": m.handling}
    has_yielded, jump, result = (m.allocate(x).cell for x in (Bool(t.FALSE), integer(-1), NONE))

    def at_yield(value: Value) -> None:
        m.refuse_if(cmp.truth(m, m.load(has_yielded)), "a context manager yields twice")
        if len(m.indices) > depth:
            raise Unsupported("a context manager yields inside a loop")
        m.save(has_yielded, Bool(t.TRUE))
        mark = len(m.exits)
        with m.setting(**outside, place=m.place):
            ends = m.attempt(m.state, lambda: body(value))
        for each in m.take_exits(mark, *_JUMPS):
            each.state.store |= {
                jump: integer(_JUMPS.index(each.kind)),
                result: sequence(tuple, [each.value]),
            }
            ends.append((each.state, NONE))
        m.join(ends)

    depth = len(m.indices)
    generator.run(at_yield)
    m.refuse_if(t.not_(cmp.truth(m, m.load(has_yielded))), "a context manager does not yield")
    chosen = numbers.need_int(m, m.load(jump), "")
    for k, kind in enumerate(_JUMPS):
        m.branch(t.eq(chosen, t.const(k)), partial(_jump, m, kind, m.load(result)), lambda: None)


def _jump(m: Machine, kind: Any, boxed: Value) -> None:
    [box] = [x for _, x in options(boxed) if isinstance(x, Seq)]
    m.leave(kind, box.parts[0].value)  # type: ignore[union-attr]
