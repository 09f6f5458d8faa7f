"""One call of the user's code, or one import of it, under the guard and a time limit."""

import contextlib
import itertools
import math
import os
import signal
import sys
import traceback
from collections.abc import Callable, Iterator
from dataclasses import replace
from types import FrameType
from typing import Any, NamedTuple

from rewardspec.processes import guard
from rewardspec.processes.stops import Interrupt, Stop, current, first_of_user, stack, unwound
from rewardspec.processes.watch import TOO_MUCH_MEMORY

_AGAIN = 0.01
"""The CPU seconds between interrupts, for code that catches them."""
_POLITE = 3
"""Interrupts that leave the user's `except` and `finally` blocks to run."""
_WALL_PER_CPU = 10
_numbers = itertools.count(1)


class Called(NamedTuple):
    value: Any = None
    error: BaseException | None = None
    stop: Stop | None = None
    """If there is one, the call says nothing about the function: it was not let run its course."""


class _Caller:
    pid = 0
    """The process whose signal handlers are set."""
    interrupts = 0
    tracer: Any = None


_caller = _Caller()


def call(function: Callable[..., Any], seconds: float, /, *args: Any, **keywords: Any) -> Called:
    """Call a function for at most so many CPU seconds. For the main thread only.

    The limit uses SIGPROF, since rewards use SIGALRM for time-outs of their own. A call that sleeps
    or is stuck in compiled code is ended by the parent, so that needs a child.
    """
    if not (guard.state.on or guard.state.allowed):
        with guard.guarded():
            return call(function, seconds, *args, **keywords)
    if _caller.pid != (pid := os.getpid()):
        _caller.pid = pid
        signal.signal(signal.SIGPROF, _interrupt)
        signal.signal(signal.SIGVTALRM, _interrupt_if_overdue)
    board, value, error = current.board, None, None
    board.limit, board.call = seconds, next(_numbers)
    signal.setitimer(signal.ITIMER_PROF, min(seconds, 1e8), _AGAIN)
    try:
        value = _run(function, args, keywords)
    except BaseException as raised:
        error = raised
    if board.forked and os.getpid() != pid:
        os._exit(1)  # a worker of the reward's has fallen out of it
    signal.setitimer(signal.ITIMER_PROF, 0)
    board.call = 0
    if _caller.interrupts:
        _calm_down()
    if stop := board.read() if board.stopped else error is not None and stop_behind(error):
        board.stopped = False
        # The way out passes through the line that awaited a library's task, as the stack did not.
        if error is not None and (stop.place is None or _is_for(stop, error)):
            stop = Stop.at(stop.kind, stop.what, unwound(error))
        if error is not None:  # its frames hold what the call had built, and this one holds it
            traceback.clear_frames(error.__traceback__)
        return Called(stop=stop)
    return Called(value, error)


def _is_for(stop: Stop, error: BaseException) -> bool:
    return isinstance(error, Interrupt) and error.args == (stop,)


def _run(function: Callable[..., Any], args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """A frame of its own, so that a signal handler can tell whether the call is still running."""
    return function(*args, **keywords)


def stop_behind(error: BaseException) -> Stop | None:
    """The stop that an error stands for, if it is not the user's code that is at fault."""
    if isinstance(error, guard.Refused):
        return error.stop
    if isinstance(error, MemoryError):
        return Stop.at("size", "use more memory than there is", unwound(error))
    effect = guard.effect_behind(error)
    return Stop.at(*effect, unwound(error)) if effect else None


def _frames_of_call(frame: FrameType | None) -> list[FrameType]:
    frames = []
    while frame:
        frames.append(frame)
        if frame.f_code is _run.__code__:
            return frames
        frame = frame.f_back
    return []


def _interrupt_if_overdue(number: int, frame: FrameType | None) -> None:
    if current.board.overdue == current.board.call:
        _interrupt(number, frame)


def _interrupt(number: int, frame: FrameType | None) -> None:
    if not (frames := _frames_of_call(frame)):
        return
    board = current.board
    stop = Stop.at("time", f"run for more than {board.limit:g} s", stack(frame))
    if board.oversized == board.call:
        stop = replace(stop, kind="memory", what=TOO_MUCH_MEMORY)
    board.post(replace(stop, had_alarm=signal.getitimer(signal.ITIMER_REAL)[0] > 0))
    _caller.interrupts += 1
    if _caller.interrupts == _POLITE + 1:
        _caller.tracer = sys.gettrace()
    if _caller.interrupts > _POLITE:
        # A loop around a bare `except:` catches every interrupt, so raise again in the handler.
        sys.settrace(lambda *_: None)
        for each in frames:
            if first_of_user(itertools.islice(stack(each), 1)):
                each.f_trace = _raise_at_next_line
    raise Interrupt


def _raise_at_next_line(frame: FrameType, event: str, arg: Any) -> Any:
    if event == "line":
        raise Interrupt
    return _raise_at_next_line


def _calm_down() -> None:
    if _caller.interrupts > _POLITE:
        sys.settrace(_caller.tracer)
    _caller.interrupts = 0
    signal.alarm(0)  # the reward's own time-out, which it may have had no chance to cancel


def seconds_asleep() -> float:
    """How long this child has waited for anything but a free core."""
    return float(current.board.asleep)


class Stalled(BaseException):
    """An import has used up its time."""


@contextlib.contextmanager
def loading(seconds: float = math.inf) -> Iterator[list[Stop]]:
    """For importing the user's code, as taking a fingerprint may. Gives the effects that were stopped.

    There, each is an OSError, on which a library falls back to what it has cached.
    """

    def interrupt(number: int, frame: FrameType | None) -> None:
        raise Stalled(
            f"it was still loading after {seconds:g} s; raise --timeout if that is expected"
        )

    board, stops = current.board, list[Stop]()
    before = guard.state.on_import, board.loading
    # The wall clock is only a backstop, since a busy machine slows an import down.
    timers = {
        signal.SIGPROF: (signal.ITIMER_PROF, min(seconds, 1e8)),
        signal.SIGALRM: (signal.ITIMER_REAL, min(_WALL_PER_CPU * seconds, 1e8)),
    }
    guard.confine_own_process()
    with guard.guarded():
        guard.state.on_import, board.loading = stops, True
        handlers = {number: signal.signal(number, interrupt) for number in timers}
        for timer, limit in timers.values():
            signal.setitimer(timer, limit, 1.0)
        try:
            yield stops
        finally:
            for number, (timer, _) in timers.items():
                signal.setitimer(timer, 0)
                if signal.getsignal(number) is interrupt:  # or else the user's module set its own
                    signal.signal(number, handlers[number])
            guard.state.on_import, board.loading = before
            board.loads += 1
