"""Why the user's code was not let go on, and the shared memory through which that is told."""

import ctypes
import mmap
import os
import pickle
import traceback
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from types import FrameType
from typing import Literal, NamedTuple

from rewardspec.language.errors import Place
from rewardspec.source.origin import is_users

Kind = Literal["network", "process", "file", "time", "memory", "size"]
"""A size is one that no machine has, so the request for it fails at once."""
_LONGEST = 200
_HERE = os.path.dirname(__file__) + os.sep


class Line(NamedTuple):
    file: str
    number: int
    function: str


def stack(frame: FrameType | None) -> Iterator[Line]:
    """From this frame outward."""
    while frame:
        yield Line(frame.f_code.co_filename, frame.f_lineno or 0, frame.f_code.co_qualname)
        frame = frame.f_back


def unwound(error: BaseException) -> list[Line]:
    """The lines that an error has passed through, innermost first."""
    return [
        Line(frame.f_code.co_filename, number, frame.f_code.co_qualname)
        for frame, number in traceback.walk_tb(error.__traceback__)
    ][::-1]


def first_of_user(lines: Iterable[Line]) -> Line | None:
    """Innermost first. Whatever lies outside the call or the child is not the user's reward."""
    for line in lines:
        if line.function in ("_run", "_outcome") and line.file.startswith(_HERE):
            break
        if is_users(line.file) and not line.file.startswith("<"):
            return line
    return None


def blame(error: BaseException) -> Place | None:
    """The innermost line of the user's own code that an error passed through."""
    line = first_of_user(unwound(error))
    return Place(line.file, line.number) if line else None


@dataclass(frozen=True)
class Stop:
    kind: Kind
    what: str
    """Completes "it tried to", as in "connect to example.org:443"."""
    place: Place | None = None
    """The innermost line of the user's own code."""
    function: str | None = None
    """The function that holds that line."""
    had_alarm: bool = False
    """Whether the code had set a time limit of its own, which was still to ring."""

    @classmethod
    def at(cls, kind: Kind, what: str, lines: Iterable[Line]) -> "Stop":
        what = what if len(what) <= _LONGEST else f"{what[:_LONGEST]}..."
        if line := first_of_user(lines):
            outermost = line.function.partition(".<")[0]  # a nested one cannot be named
            return cls(kind, what, Place(line.file, line.number), outermost)
        return cls(kind, what)

    @property
    def is_effect(self) -> bool:
        return self.kind not in ("time", "memory", "size")

    @property
    def reason(self) -> str:
        return f"it was stopped when it tried to {self.what}"


class Interrupt(BaseException):
    """Ends a call that was stopped. The stop counts even if the user's code catches this."""


class Board(ctypes.Structure):
    """What one child, the workers that it forks and its parent all see."""

    stopped: bool
    _fields_ = (
        # Written by the child.
        ("call", ctypes.c_uint64),  # the number of the call that is running, or 0
        ("limit", ctypes.c_double),  # that call's CPU seconds
        ("loading", ctypes.c_bool),
        ("loads", ctypes.c_uint32),  # how many have ended
        ("supervising", ctypes.c_bool),  # waiting for children that it holds to limits itself
        ("forked", ctypes.c_bool),  # the user's code has started a worker
        # Written by the parent.
        ("asleep", ctypes.c_double),  # the seconds that the child has spent waiting
        ("overdue", ctypes.c_uint64),  # a call that must end
        ("oversized", ctypes.c_uint64),  # one that must, for the memory that it has taken
        # Written by whichever thread or worker is stopped first.
        ("stopped", ctypes.c_bool),
        ("_stop", ctypes.c_ubyte * 8000),
    )

    @classmethod
    def shared(cls) -> "Board":
        return cls.from_buffer(mmap.mmap(-1, ctypes.sizeof(cls)))

    def post(self, stop: Stop) -> None:
        if not self.stopped:
            data = pickle.dumps(stop)
            self._stop[: len(data)] = data
            self.stopped = True

    def read(self) -> Stop | None:
        return pickle.loads(bytes(self._stop)) if self.stopped else None


class _Current:
    board = Board.shared()


current = _Current()
"""This process's board. A child is given a new one, and the user's workers keep the child's."""
