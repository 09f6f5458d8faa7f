"""Ends a child when its parent is gone, even a parent that was killed outright.

The parent holds the only writing end of a pipe. When that closes, the kernel signals whoever has
asked for news of the reading end.
"""

import os
import signal
import sys

_held: set[int] = set()
"""The writing ends in this process. Whatever it forks must let go of them."""
_hanging_on: list[int] = []


class Lifeline:
    """Made before the fork."""

    def __init__(self) -> None:
        self.reader, self.writer = os.pipe()
        _held.add(self.writer)

    def hold(self) -> None:
        """In the parent."""
        os.close(self.reader)

    def cut(self) -> None:
        _held.discard(self.writer)
        os.close(self.writer)

    def hang_on(self) -> None:
        """In the child, for its whole process group."""
        _hanging_on[:] = [self.reader]
        _die_with(self.reader, -os.getpgrp())


def die_with_parent(reader: int) -> None:
    """For a program that was started with the reading end of a lifeline."""
    _die_with(reader, os.getpid())


def _die_with(reader: int, owner: int) -> None:
    import fcntl

    fcntl.fcntl(reader, fcntl.F_SETOWN, owner)
    if sys.platform == "linux":
        fcntl.fcntl(reader, fcntl.F_SETSIG, signal.SIGKILL)
    else:
        signal.signal(signal.SIGIO, lambda *_: os.kill(owner, signal.SIGKILL))
    fcntl.fcntl(reader, fcntl.F_SETFL, os.O_ASYNC | os.O_NONBLOCK)
    try:
        os.read(reader, 1)
    except BlockingIOError:
        return
    os._exit(1)  # the parent was gone already


def _after_fork() -> None:
    while _held:
        os.close(_held.pop())
    if _hanging_on and sys.platform == "linux":
        # A reward's worker may leave the process group, so it gets a reading end of its own.
        path = f"/proc/self/fd/{_hanging_on[0]}"
        if os.path.exists(path):
            _die_with(os.open(path, os.O_RDONLY | os.O_NONBLOCK), os.getpid())


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
