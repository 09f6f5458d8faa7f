"""Runs a claim's real predicate on one input."""

import asyncio
import contextlib
import inspect
import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum
from functools import cache
from types import CodeType
from typing import Any

from rewardspec import processes
from rewardspec.claims.claim import Check
from rewardspec.language.invariant import AssumptionNotMet, Outside
from rewardspec.processes import Stop
from rewardspec.prover.search import raw_inputs
from rewardspec.prover.search.raw_inputs import RawInput

_MAX_SLOW = 2
_MAX_EFFECTS = 25
"""Inputs that avoid an effect may still refute the claim, so the first one does not end the search."""


class Status(Enum):
    HOLDS = "holds"
    FAILS = "fails"
    SKIPPED = "skipped"
    """Not an input that the claim is about, or one on which it was stopped."""


@dataclass(frozen=True)
class Trial:
    status: Status
    value: Any = None
    error: BaseException | None = None
    stop: Stop | None = None


_SKIPPED = Trial(Status.SKIPPED)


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

    def __init__(self, check: Check, patience: float, most: float = math.inf) -> None:
        self.check, self.domain, self.patience = check, check.inputs, patience
        self.most = most
        """For a ceiling: any higher value is a failure."""
        self.passes: Callable[[Any], Any] = self._is_within if check.maximise else bool
        self.failure: RawInput | None = None
        self.valid: list[RawInput] = []
        self.slow: list[tuple[RawInput, Stop]] = []
        """The inputs on which it used up its time."""
        self.effects: list[tuple[RawInput, Stop]] = []
        self.watch: Callable[[RawInput, Any], None] = lambda raw, value: None
        self._may_sleep_until = processes.seconds_asleep() + 2 * patience

    def _is_within(self, value: Any) -> bool:
        return isinstance(value, int | float) and value <= self.most

    @property
    def over(self) -> bool:
        return (
            self.failure is not None
            or len(self.slow) >= _MAX_SLOW
            or len(self.effects) >= _MAX_EFFECTS
            or processes.seconds_asleep() > self._may_sleep_until
        )

    def record(self, raw: RawInput) -> Trial:
        trial = self.run(raw)
        if trial.status is Status.FAILS and self.failure is None:
            self.failure = raw
        elif trial.status is Status.HOLDS:
            self.watch(raw, trial.value)
            if len(self.valid) < 200:
                self.valid.append(raw)
        return trial

    def run(self, raw: RawInput) -> Trial:
        trial, error, stop = processes.call(self._run, self.patience, raw)
        if stop:
            if stop.kind != "memory":  # a size that no machine has, refused at once
                (self.effects if stop.is_effect else self.slow).append((raw, stop))
            return Trial(Status.SKIPPED, stop=stop)
        if isinstance(error, AssumptionNotMet | raw_inputs.Refused):
            return _SKIPPED
        return trial if error is None else Trial(Status.FAILS, error=error)

    def _run(self, raw: RawInput) -> Trial:
        value = self._call(raw_inputs.build(self.domain, raw))
        return Trial(Status.HOLDS if self.passes(value) else Status.FAILS, value)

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
