"""`asyncio` and `threading`. Nothing that is modelled runs at the same time as anything else."""

import ast
import asyncio
import threading

from rewardspec.language.errors import Unsupported
from rewardspec.prover.logic.terms import FALSE, Sort
from rewardspec.prover.python.interpreter import calls
from rewardspec.prover.python.state.machine import Machine
from rewardspec.prover.python.state.registry import function
from rewardspec.prover.python.state.values import NONE, Const, Num, Value, merge

_ANOTHER_THREAD = Const(threading.Thread())
_LONGEST_SLEEP = 3600


@function(asyncio.run)
def _run(m: Machine, main: Value, /) -> Value:
    if m.in_thread:
        raise Unsupported("`asyncio.run` in a worker is not modelled")
    if m.has_event_loop:
        raise Unsupported("`asyncio.run` fails inside the event loop that verifiers runs")
    if any(isinstance(frame.node, ast.AsyncFunctionDef) for frame in m.frames):
        m.throw(RuntimeError)
    return calls.wait_for(m, main)


@function(asyncio.gather, splits=False)
def _gather(m: Machine, /, *tasks: Value, return_exceptions: Value = NONE) -> Value:
    """Where it is awaited at once, `interpreter.gather` reads it and this is not reached."""
    raise Unsupported("`gather` is modelled only where it is awaited at once")


@function(asyncio.sleep)
def _sleep(m: Machine, delay: Value) -> Value:
    if not isinstance(delay, Num) or delay.nan is not FALSE or delay.term.size > _LONGEST_SLEEP:
        raise Unsupported("a sleep that may be very long is not modelled")
    return calls.coroutine(m, lambda: NONE)


@function(threading.main_thread)
def _main_thread(m: Machine) -> Value:
    return Const(threading.main_thread())


@function(threading.current_thread)
def _current_thread(m: Machine) -> Value:
    """A trainer may call a reward from any thread."""
    return merge(m.unknown(Sort.BOOL), _main_thread(m), _ANOTHER_THREAD)
