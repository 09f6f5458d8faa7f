"""Runs a claim's real predicate on one input."""

import asyncio
import contextlib
import inspect
import itertools
import signal
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum
from functools import cache
from types import CodeType, FrameType
from typing import Any

from rewardspec.claims.claim import Check
from rewardspec.language.errors import Place
from rewardspec.language.invariant import AssumptionNotMet, Outside
from rewardspec.prover.search import raw_inputs
from rewardspec.prover.search.raw_inputs import Seed
from rewardspec.source.origin import is_users

MAX_SLOW = 2


class Status(Enum):
    HOLDS = "holds"
    FAILS = "fails"
    SKIPPED = "skipped"
    """Not an input that the claim is about, or one that it did not finish on."""


@dataclass(frozen=True)
class Trial:
    status: Status
    value: Any = None
    error: BaseException | None = None


_SKIPPED = Trial(Status.SKIPPED)


class _Slow(BaseException):
    pass


def _interrupt(number: int, frame: FrameType | None) -> None:
    raise _Slow


def blame(error: BaseException) -> Place | None:
    """The innermost line of the user's own code that an error passed through."""
    lines = [
        (frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    return next(
        (Place(*line) for line in reversed(lines) if is_users(line[0]) and line[0][0] != "<"), None
    )


@contextlib.contextmanager
def _answering(checker: Outside, answers: list[Any]) -> Iterator[None]:
    """Swap the checker's code, so that no name or closure that holds it still reaches the real one."""
    function, stream = checker.function, itertools.cycle(answers)

    def answer() -> Any:
        if (given := next(stream)) in checker.raises:
            raise given.__new__(given)
        return given

    before = function.__code__, function.__kwdefaults__
    function.__code__ = _stand_in(len(before[0].co_freevars), inspect.iscoroutinefunction(function))
    function.__kwdefaults__ = {"_answer": answer}
    try:
        yield
    finally:
        function.__code__, function.__kwdefaults__ = before


@cache
def _stand_in(free: int, is_async: bool) -> CodeType:
    """Code that calls `_answer`, with as many free variables as the code that it replaces."""
    names = "".join(f"v{k}, " for k in range(free))
    head = f"{'async ' * is_async}def inner(*args, _answer, **keywords)"
    made: dict[str, Any] = {}
    exec(f"def outer({names}):\n {head}: ({names}); return _answer()\n return inner", made)
    code: CodeType = made["outer"](*[None] * free).__code__
    return code


class Trials:
    """Remembers the first input that fails, and some that meet the assumptions."""

    def __init__(self, check: Check, patience: float) -> None:
        self.check, self.domain, self.patience = check, check.inputs, patience
        self.passes: Callable[[Any], Any] = bool
        self.failure: Seed | None = None
        self.valid: list[Seed] = []
        self.slow: list[tuple[Seed, Place | None]] = []
        self.watch: Callable[[Seed, Any], None] = lambda seed, value: None
        signal.signal(signal.SIGALRM, _interrupt)

    @property
    def over(self) -> bool:
        return self.failure is not None or len(self.slow) >= MAX_SLOW

    def record(self, seed: Seed) -> Trial:
        trial = self.run(seed)
        if trial.status is Status.FAILS and self.failure is None:
            self.failure = seed
        elif trial.status is Status.HOLDS:
            self.watch(seed, trial.value)
            if len(self.valid) < 200:
                self.valid.append(seed)
        return trial

    def run(self, seed: Seed) -> Trial:
        try:
            try:
                signal.setitimer(signal.ITIMER_REAL, self.patience, 0.05)
                return self._run(seed)
            finally:
                signal.setitimer(signal.ITIMER_REAL, 0)
        except _Slow as error:
            self.slow.append((seed, blame(error)))
            return _SKIPPED

    def _run(self, seed: Seed) -> Trial:
        try:
            values = raw_inputs.build(self.domain, seed)
        except raw_inputs.Refused:
            return _SKIPPED
        try:
            value = self._call(values)
            return Trial(Status.HOLDS if self.passes(value) else Status.FAILS, value)
        except (AssumptionNotMet, MemoryError):
            return _SKIPPED
        except _Slow:
            raise
        except BaseException as error:
            return Trial(Status.FAILS, error=error)

    def _call(self, values: tuple[Any, ...]) -> Any:
        check = self.check
        args, keywords = check.split(values)
        with contextlib.ExitStack() as stack:
            for (checker, _), answers in zip(
                check.outside, values[len(check.parameters) :], strict=True
            ):
                stack.enter_context(_answering(checker, answers))
            value = check.predicate(*args, **keywords)
            return asyncio.run(value) if inspect.iscoroutine(value) else value
