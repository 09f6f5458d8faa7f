"""Time limits that are set with `signal`. While one is set, its handler may run at any point.

What the handler's error leads to depends only on which `try` is around that point and on what has
been changed so far. So it is tried again only where one of those is new.
"""

import ast
import signal

from rewardspec.language.errors import Unsupported
from rewardspec.prover.logic import terms as t
from rewardspec.prover.python.interpreter import calls
from rewardspec.prover.python.state.machine import ALARM, NO_ALARM, Machine
from rewardspec.prover.python.state.registry import function
from rewardspec.prover.python.state.values import (
    UNBOUND,
    Bool,
    Cell,
    Num,
    Poison,
    Value,
    options,
)
from rewardspec.prover.python.types import comparisons as cmp
from rewardspec.prover.python.types import numbers
from rewardspec.prover.python.types.iteration import has_effect
from rewardspec.prover.python.types.strings import constant

_HANDLER: Cell = (ALARM[0], "handler")
_EARLIER = Poison("the handler of a time limit is not known", "set it in the same call")
_UNKNOWN = Poison("the frame or the timer that `signal` gives is not modelled")
_LONGEST = 2**30


@function(signal.signal, splits=False)
def _signal(m: Machine, signalnum: Value, handler: Value, /) -> Value:
    if constant(m, signalnum, "a signal") is not getattr(signal, "SIGALRM", 0):
        raise Unsupported("a handler of anything but SIGALRM is not modelled")
    if m.in_thread:
        m.throw(ValueError)
    if not (
        handler is _EARLIER
        or calls.is_function(handler)
        or constant(m, handler, "a handler") in list(signal.Handlers)
    ):
        raise Unsupported("this handler is not modelled")
    m.assume_main_thread("it runs in the main thread, which `signal` needs")
    m.save(_HANDLER, handler)
    return _EARLIER


def _set(m: Machine, seconds: Num) -> Value:
    is_odd = t.or_(seconds.nan, t.not_(t.between(t.ZERO, seconds.term, t.const(_LONGEST))))
    m.refuse_if(is_odd, "a time limit that may be negative or huge is not modelled")
    if m.load(ALARM) is UNBOUND or m.in_thread:
        raise Unsupported("a time limit is not modelled here")
    is_set = t.not_(numbers.is_zero(seconds))
    m.save(ALARM, NO_ALARM if is_set is t.FALSE else Bool(is_set))
    m.has_alarm = True
    return _UNKNOWN


if hasattr(signal, "alarm"):

    @function(signal.alarm)
    def _alarm(m: Machine, seconds: Value, /) -> Value:
        return _set(m, Num(numbers.need_int(m, seconds, "`alarm`")))

    @function(signal.setitimer)
    def _setitimer(m: Machine, which: Value, seconds: Value, /) -> Value:
        if constant(m, which, "a timer") != signal.ITIMER_REAL:
            raise Unsupported("this timer is not modelled")
        return _set(m, numbers.need_builtin_number(m, seconds, "`setitimer`"))


def may_ring(m: Machine, before: ast.stmt | None = None) -> None:
    """To be called before each statement, and after each step that changes something."""
    if not m.has_alarm or (is_set := m.decide(cmp.truth(m, m.load(ALARM)))) is t.FALSE:
        return
    if any(x is UNBOUND for _, x in options(m.load(_HANDLER))):
        if before is None or _sets_handler(before):
            m.notes["a time limit does not run out in the moment before its handler is set"] = None
        else:
            m.refuse_if(is_set, _EARLIER.cause, _EARLIER.advice)
    elif not _was_tried(m):
        rings = m.unknown(t.Sort.BOOL)
        m.branch(t.and_(is_set, rings), lambda: _ring(m), lambda: None)
        # The handler never returns, so going on means that it did not ring here.
        m.tried[t.not_(t.and_(is_set, rings))] = m.catcher, dict(m.state.store)


def _sets_handler(node: ast.stmt) -> bool:
    value = getattr(node, "value", None)
    return isinstance(value, ast.Call) and ast.unparse(value.func) in ("signal", "signal.signal")


def _was_tried(m: Machine) -> bool:
    for condition in reversed(m.state.path):
        if condition in m.tried:
            catcher, store = m.tried[condition]
            # What is newer than both can be seen by a handler only through something older.
            seen = (cell for cell in m.state.store if cell[0] < catcher or cell in store)
            return catcher == m.catcher and all(m.state.store[x] is store.get(x) for x in seen)
    return False


def _ring(m: Machine) -> None:
    handler = m.load(_HANDLER)
    m.state.store[ALARM] = NO_ALARM
    before, serial, mark = dict(m.state.store), t.fresh_name(), len(m.exits)
    try:
        calls.call(m, handler, [_UNKNOWN, _UNKNOWN], {})
    finally:
        if any(has_effect(each.state, before, serial) for each in m.exits[mark:]):
            m.refuse_exits(mark, "raise", "a handler that changes something is not modelled")
    raise Unsupported("a handler that returns is not modelled", "raise an error in it")
