"""Runs work in forked children, so that a claim can neither hang the run nor change another claim."""

import contextlib
import math
import os
import pickle
import resource
import selectors
import signal
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Generic, NoReturn, TypeVar

T = TypeVar("T")


class Died(Exception):
    """A child ended without an answer. The message says how."""


def cpu_seconds() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _answer(work: Callable[[], Any], pipe: int) -> NoReturn:
    try:
        try:
            answer = pickle.dumps(work())
        except BaseException as error:
            answer = pickle.dumps(
                error if isinstance(error, Died) else Died(f"the prover failed ({error!r})")
            )
        with os.fdopen(pipe, "wb") as stream:
            stream.write(len(answer).to_bytes(8) + answer)
    finally:
        os._exit(0)


@dataclass
class _Child(Generic[T]):
    pid: int
    pipe: int
    deadline: float = 0.0
    data: bytearray = field(default_factory=bytearray)

    @classmethod
    def start(cls, work: Callable[[], T]) -> "_Child[T]":
        reader, writer = os.pipe()
        if (pid := os.fork()) == 0:
            _answer(work, writer)
        os.close(writer)
        return cls(pid, reader)

    def receive(self) -> bool:
        """Read some of the answer. True once there is no more to come."""
        chunk = os.read(self.pipe, 1 << 16)
        self.data += chunk
        return not chunk or self.complete

    @property
    def complete(self) -> bool:
        return len(self.data) == 8 + int.from_bytes(self.data[:8])

    def finish(self) -> T | Died:
        os.close(self.pipe)
        code = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        if self.complete:
            answer: T | Died = pickle.loads(self.data[8:])
            return answer
        how = (
            f"was killed by {signal.Signals(-code).name}"
            if code < 0
            else f"exited with status {code}"
        )
        return Died(f"the process that ran it {how}")


def in_child(work: Callable[[], T]) -> T:
    child = _Child.start(work)
    while not child.receive():
        pass
    if isinstance(answer := child.finish(), Died):
        raise answer
    return answer


def _apart(work: Callable[[], T], seconds: float) -> T:
    """Leave the terminal and the parent's process group."""
    os.setpgid(0, 0)
    # Should the parent be killed outright, the kernel still ends a child that spins.
    with contextlib.suppress(ValueError, OverflowError):
        resource.setrlimit(resource.RLIMIT_CPU, (math.ceil(seconds * cores()) + 1,) * 2)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    null = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(null, stream)
    return work()


def each_in_child(
    jobs: Iterable[Callable[[], T]], workers: int, seconds: float
) -> Iterator[tuple[int, T | Died | TimeoutError]]:
    """Each job's position and answer, as it ends. Whatever a job has started is killed with it."""
    waiting = list(enumerate(jobs))[::-1]
    running: dict[int, _Child[T]] = {}

    def end(position: int) -> T | Died:
        child = running.pop(position)
        selector.unregister(child.pipe)
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
        return child.finish()

    with selectors.PollSelector() as selector:
        try:
            while waiting or running:
                while waiting and len(running) < workers:
                    position, job = waiting.pop()
                    with _signals_held():  # so that no child is started and not yet known
                        child = running[position] = _Child.start(lambda: _apart(job, seconds))  # noqa: B023
                        with contextlib.suppress(OSError):
                            os.setpgid(child.pid, child.pid)
                        child.deadline = time.monotonic() + seconds
                        selector.register(child.pipe, selectors.EVENT_READ, position)
                soonest = min(child.deadline for child in running.values())
                for key, _ in selector.select(min(max(soonest - time.monotonic(), 0), 3600)):
                    if running[key.data].receive():
                        yield key.data, end(key.data)
                for position in [
                    k for k, child in running.items() if child.deadline < time.monotonic()
                ]:
                    if not any(key.data == position for key, _ in selector.select(0)):
                        end(position)
                        yield position, TimeoutError()
        finally:
            with _signals_held():
                for position in list(running):
                    end(position)


@contextlib.contextmanager
def _signals_held() -> Iterator[None]:
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
