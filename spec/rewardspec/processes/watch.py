"""A parent holds a child to its limits, which the child cannot do while it is in compiled code.

Time is CPU time, or time spent asleep. Waiting for a free core counts as neither, so a busy
machine changes no result.
"""

import contextlib
import os
import signal
import time
from functools import cached_property
from typing import TYPE_CHECKING

from rewardspec.processes.stops import Board, Kind

if TYPE_CHECKING:
    import psutil

TICK = 0.025
MEMORY = 1 << 30
"""Resident bytes, beyond what the user's code took on import."""
TOO_MUCH_MEMORY = f"use more than {MEMORY / 2**30:g} GB of memory"
_MEMORY_TO_KILL = 1.25
"""Times `MEMORY`. Below this a call is only asked to end, so one large input does not cost the others."""
_LEAST_SLEEP = 5.0
"""Any call may sleep this long, or for its CPU limit if that is more."""
_GRACE = 1.0
"""From asking a call to end to killing its process."""
_TICKS_PER_SEARCH = 4
"""Finding a process's workers reads the whole process table."""


class Watch:
    def __init__(self, pid: int, board: Board, seconds: float, limits_memory: bool) -> None:
        self.pid, self.board, self.seconds, self.limits_memory = pid, board, seconds, limits_memory
        self.looked, self.ticks, self.cpu = time.monotonic(), 0, 0.0
        self.call, self.call_began = 0, (0.0, 0.0)
        """The call that was running at the last look, and the CPU time and sleep before it."""
        self.asked: float | None = None
        """The time used when that call was first asked to end."""
        self.loads = 0
        self.has_exited = False
        """Its pipe does not tell, while a worker of its own lives on and keeps that open."""
        self.baseline: int | None = None

    @cached_property
    def process(self) -> "psutil.Process":
        import psutil  # most children end before the first look

        return psutil.Process(self.pid)

    def breach(self) -> tuple[Kind, str] | None:
        """Look at the child, if it is time to. Gives the limit for which it must be killed."""
        if (elapsed := time.monotonic() - self.looked) < TICK:
            return None
        import psutil

        self.looked += elapsed
        self.ticks += 1
        with contextlib.suppress(psutil.Error), self.process.oneshot():
            cpu = sum(self.process.cpu_times()[:2])
            status = self.process.status()
            self.has_exited = status == psutil.STATUS_ZOMBIE
            waits = status == psutil.STATUS_SLEEPING and cpu == self.cpu
            if waits and not self.board.supervising:
                self.board.asleep += min(elapsed, 4 * TICK)  # more, and it was we who waited
            self.cpu = cpu
            return self._memory() or self._time()
        return None

    def _memory(self) -> tuple[Kind, str] | None:
        import psutil

        if not self.limits_memory:
            return None
        resident = self.process.memory_info().rss
        if self.baseline is None:
            self.baseline = psutil.Process().memory_info().rss
        if self.board.loading or self.loads != self.board.loads:
            self.loads, self.baseline = self.board.loads, resident
            too_much = resident > psutil.virtual_memory().total * 0.8
            return ("memory", "use most of the machine's memory") if too_much else None
        if self.board.forked and not self.board.supervising and not self.ticks % _TICKS_PER_SEARCH:
            for worker in self.process.children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    resident = max(resident, worker.memory_info().rss)
        if resident > self.baseline + MEMORY * _MEMORY_TO_KILL:
            return "memory", TOO_MUCH_MEMORY
        if resident > self.baseline + MEMORY and (call := self.board.call):
            self.board.oversized = call
            self._ask_to_end(call)
        return None

    def _ask_to_end(self, call: int) -> None:
        self.board.overdue = call
        os.kill(self.pid, signal.SIGVTALRM)

    def _time(self) -> tuple[Kind, str] | None:
        board = self.board
        call, limit, used = board.call, board.limit, self.cpu + board.asleep
        if self.cpu > self.seconds or board.asleep > self.seconds + _LEAST_SLEEP:
            return "time", f"run for more than {self.seconds:g} s"
        if call != self.call or not call:
            self.call, self.call_began, self.asked = call, (self.cpu, board.asleep), None
            return None
        cpu, asleep = self.cpu - self.call_began[0], board.asleep - self.call_began[1]
        if board.stopped or cpu > limit + TICK or asleep > max(limit, _LEAST_SLEEP):
            self.asked = used if self.asked is None else self.asked
            if used > self.asked + _GRACE:
                return "time", f"run for more than {limit:g} s"
            self._ask_to_end(call)
        return None
