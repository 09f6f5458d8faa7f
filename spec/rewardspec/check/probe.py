"""Scores made-up replies with the real reward, under the guard, and remembers what each earned."""

import contextlib
import math
import random
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import FrameType
from typing import Any, NamedTuple, TypeVar

from rewardspec import processes
from rewardspec.check.cap import Cap
from rewardspec.check.replies.text import SHORT_THOUGHT, as_reply
from rewardspec.language.errors import Place
from rewardspec.trainers import CannotCall, RewardFailed, Row, Rubric, Score

T = TypeVar("T")

CALL_SECONDS = 1.0
"""The CPU time that one reply may take. Past it the reply is `slow`, and has no score."""
_WARM_UP_SECONDS = 30.0
"""For a call that may still import a library, or build a parser."""
_WALL_PER_CPU = 2
_SAME = 1e-9


class Failure(NamedTuple):
    cause: str
    term: str
    place: Place | None
    raised: bool = False

    @property
    def way(self) -> tuple[str, Place | None]:
        """What two failures share if they differ only in their messages."""
        return self.cause.partition(":")[0], self.place


class Outcome(NamedTuple):
    reward: float
    """NaN where there is no finite number, so that every comparison with it is false."""
    terms: tuple[float | None, ...] = ()
    seconds: float = 0.0
    failure: Failure | None = None
    stop: processes.Stop | None = None


def more(a: float, b: float) -> bool:
    """Whether `a` is above `b` by more than rounding."""
    return a - b > _SAME * max(1.0, abs(a), abs(b))


def at_least(a: float, b: float) -> bool:
    return a - b >= -_SAME * max(1.0, abs(a), abs(b))


def seed_chance() -> None:
    """So that a reward which draws at random draws the same in every run."""
    random.seed(0)
    if numpy := sys.modules.get("numpy.random"):
        numpy.seed(0)


class Probe:
    def __init__(self, rubric: Rubric) -> None:
        self.rubric = rubric
        self.relative = False
        """A reply's score depends on the others in its batch."""
        self.calls = 0
        self.failed: dict[tuple[str, Place | None], tuple[str, Row]] = {}
        """The shortest reply seen to fail, for each way to fail."""
        self.stopped: list[processes.Stop] = []
        """Each call that tried to reach the network, a process or a real file."""
        self.timed_out: list[tuple[str, Row]] = []
        self.gave_none: set[str] = set()
        self.cut_short = False
        self._seen: dict[tuple[str, int], tuple[Outcome, Row]] = {}
        self._deadline = self._latest = math.inf
        self._modules = 0
        self._cap: Cap | None = None

    @contextlib.contextmanager
    def within(self, cap: Cap) -> Iterator[None]:
        """Meanwhile, a reply that the cap rules out has no score, and has never failed."""
        self._cap = cap
        beyond = {way: x for way, x in self.failed.items() if self._is_ruled_out(x[0])}
        self.failed = {way: x for way, x in self.failed.items() if way not in beyond}
        try:
            yield
        finally:
            self._cap, self.failed = None, beyond | self.failed

    def _is_ruled_out(self, text: str) -> bool:
        return self._cap is not None and self._cap.rules_out(as_reply(text))

    def score(self, text: str, row: Row) -> Outcome:
        if self._is_ruled_out(text):
            return Outcome(math.nan)
        if (key := (text, id(row))) not in self._seen:
            self._seen[key] = self.afresh(text, row), row
        return self._seen[key][0]

    def reward(self, text: str, row: Row) -> float:
        return self.score(text, row).reward

    def among(self, texts: Sequence[str], row: Row) -> list[Outcome]:
        """How each fares among the others."""
        return self.batch(texts, row) if self.relative else [self.score(x, row) for x in texts]

    def together(self, texts: Sequence[str], row: Row) -> list[float]:
        return [outcome.reward for outcome in self.among(texts, row)]

    def afresh(self, text: str, row: Row, seconds: float = CALL_SECONDS) -> Outcome:
        outcome = self.batch([text], row, seconds)[0]
        if outcome.failure and self.rubric.batched:  # no trainer sends a batch of one
            outcome = self.batch([text, SHORT_THOUGHT], row, seconds)[0]
        if failure := outcome.failure:
            way = failure.way
            if way not in self.failed or len(text) < len(self.failed[way][0]):
                self.failed[way] = text, row
        elif outcome.stop and not outcome.stop.is_effect and seconds >= CALL_SECONDS:
            self.timed_out.append((text, row))
        return outcome

    def batch(self, texts: Sequence[str], row: Row, seconds: float = CALL_SECONDS) -> list[Outcome]:
        """One real call, whatever was seen before."""
        return self.mixed([(text, row) for text in texts], seconds)

    def mixed(
        self, texts: Sequence[tuple[str, Row]], seconds: float = CALL_SECONDS
    ) -> list[Outcome]:
        """One real call, in which each reply has a row of its own."""
        if any(self._is_ruled_out(text) for text, _ in texts):
            return [Outcome(math.nan)] * len(texts)
        rollouts, score = [(as_reply(x), row) for x, row in texts], self.rubric.score_batch
        limit = seconds if self.calls else _WARM_UP_SECONDS
        self.calls += len(texts)
        self._modules, started = len(sys.modules), time.process_time()
        scores, error, stop = processes.call(score, limit, rollouts)
        if stop and stop.kind == "time" and len(sys.modules) != self._modules:
            started = time.process_time()
            scores, error, stop = processes.call(score, _WARM_UP_SECONDS, rollouts)
        spent = time.process_time() - started
        if stop:
            self.stopped += [stop] if stop.is_effect else []
            return [Outcome(math.nan, (), spent, stop=stop)] * len(texts)
        if isinstance(error, RewardFailed):
            failure = Failure(error.cause, error.term.name, error.place, error.error is not None)
            return [Outcome(math.nan, (), spent, failure)] * len(texts)
        if error is not None:
            raise error if isinstance(error, Exception) else CannotCall(f"it raised {error!r}")
        assert scores is not None
        return [self._outcome(each, spent) for each in scores]

    def _outcome(self, score: Score, seconds: float) -> Outcome:
        for term, value in zip(self.rubric.terms, score.terms, strict=True):
            if value is None:
                self.gave_none.add(term.name)
            elif not math.isfinite(value):
                failure = Failure(f"returns {value}", term.name, term.place)
                return Outcome(math.nan, score.terms, seconds, failure)
        if not math.isfinite(score.total or 0.0):  # the sum has overflowed
            first = self.rubric.terms[0]
            failure = Failure(f"returns {score.total}", first.name, first.place)
            return Outcome(math.nan, score.terms, seconds, failure)
        return Outcome(math.nan if score.total is None else score.total, score.terms, seconds)

    def traced(self, text: str, row: Row, tracer: Callable[[FrameType, str, Any], Any]) -> Outcome:
        before = sys.gettrace()
        sys.settrace(tracer)
        try:
            outcome = self.afresh(text, row)
        finally:
            sys.settrace(before)
        if self._is_ruled_out(text):
            return outcome
        return self._seen.setdefault((text, id(row)), (outcome, row))[0]

    def history(self) -> list[tuple[str, Row, Outcome]]:
        """What each reply earned when it was first scored, oldest first."""
        return [(text, row, outcome) for (text, _), (outcome, row) in self._seen.items()]

    def allow(self, seconds: float) -> None:
        """Starts a search that may take this much CPU time. Most end sooner, by their own count."""
        self._deadline, self.cut_short = time.process_time() + seconds, False
        self._latest = time.monotonic() + _WALL_PER_CPU * seconds

    @property
    def has_workers(self) -> bool:
        """Whether the reward keeps a pool. Its threads do not survive a fork, nor its CPU time count."""
        return threading.active_count() > 1

    def within_time(self, items: Iterable[T]) -> Iterator[T]:
        for item in items:
            late = time.monotonic() > self._latest and self.has_workers
            if late or time.process_time() > self._deadline:
                self.cut_short = True
                return
            yield item
