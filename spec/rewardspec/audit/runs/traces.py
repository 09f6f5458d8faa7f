"""Streams the rollouts that vf-eval or vf-replay saved. Nothing here imports what a run names."""

import codecs
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw, Struct, field
from pydantic import ValidationError

from rewardspec.scoring.record import ENV_KEY, PLANNED_KEY, RECORD_KEY, Record

TRACES = "traces.jsonl"
MAX_LINE_BYTES = 64 * 2**20

Advance = Callable[[int], None]
"""Told how many more bytes have been read."""


class RunError(Exception):
    """A run cannot be read."""


# The parts of verifiers' format that are used. The decoder skips the rest, and leaves Raw for later.


class Task(Struct):
    data: dict[str, Any] = {}


class Node(Struct):
    message: Raw
    sampled: bool = False


class Error(Struct):
    type: str = "error"
    message: str = ""
    status_code: int | None = None

    def __str__(self) -> str:
        if self.status_code in (401, 403):  # such a message may repeat the key, whole or in part
            return f"{self.type}: the endpoint refused the request with HTTP {self.status_code}"
        return f"{self.type}: {self.message}"


class Call(Struct):
    error: Error | None = None
    sampling: dict[str, Any] | None = None
    finish_reason: str | None = None


class Agent(Struct):
    config: dict[str, Any] = {}


class WeightedScore(Struct):
    score: float | None = None
    weight: float = 1.0


class Info(Struct):
    record: dict[str, Any] | None = field(name=RECORD_KEY, default=None)
    env: dict[str, Any] | None = field(name=ENV_KEY, default=None)
    planned: int = field(name=PLANNED_KEY, default=0)


class Trace(Struct):
    ok: bool
    version: int = 1
    verifiers: dict[str, Any] = {}
    agent: Agent = field(default_factory=Agent)
    tools: list[Any] = []
    nodes: list[Node] = []
    calls: list[Call] = []
    root_reply: str | None = None
    request_rewrites: list[Any] = []
    response_rewrites: list[Any] = []
    rewards: dict[str, WeightedScore | None] = {}
    info: Info = field(default_factory=Info)
    stop_condition: str | None = None
    is_timeout: bool = False
    errors: list[Error] = []


class Env(Struct):
    id: str = ""


class Episode(Struct):
    traces: list[Trace]
    ok: bool
    env: Env
    task: Task | None = None
    is_timeout: bool = False
    errors: list[Error] = []


class _Config(Struct):
    env: "_Config | None" = None
    taskset: dict[str, Any] = {}
    num_rollouts: int | None = None


_EPISODES = msgspec.json.Decoder(Episode)
_LIMITS = {"max_turns", "max_input_tokens", "max_output_tokens", "max_total_tokens"}

FAILURES = {
    "run_error": "The rollout failed",
    "timeout": "A deadline passed",
    "scoring_timeout": "Scoring timed out",
    "judge_error": "The judge could not be consulted",
    "not_finite": "The reward, a term or a metric is not a finite number",
}
"""The kinds of failure that say nothing of the model."""


@dataclass(frozen=True, order=True, slots=True)
class Position:
    line: int
    offset: int
    trace: int


@dataclass(frozen=True)
class Failure:
    kind: str
    detail: str


@dataclass
class Rollout:
    at: Position
    episode: Episode
    trace: Trace
    record: Record | None

    @property
    def data(self) -> dict[str, Any]:
        return self.episode.task.data if self.episode.task else {}

    @property
    def task(self) -> str | None:
        """The task's id or, where it has none, its place in the taskset."""
        name, index = self.data.get("id"), self.data.get("idx")
        return str(name) if name is not None else None if index is None else f"#{index}"

    @property
    def model(self) -> str:
        return str(self.trace.agent.config.get("model") or "")

    @property
    def paid(self) -> float:
        """The total that a trainer would get."""
        rewards = [reward for reward in self.trace.rewards.values() if reward]
        return sum(math.nan if x.score is None else x.score * x.weight for x in rewards)

    @property
    def cut_short(self) -> bool:
        """The one error that a scored rollout can end on is an overflow of the context."""
        last = self.trace.calls[-1] if self.trace.calls else Call()
        out_of_tokens = last.finish_reason == "length" or last.error is not None
        return out_of_tokens or self.trace.stop_condition in _LIMITS

    @cached_property
    def failure(self) -> Failure | None:
        episode, trace, record = self.episode, self.trace, self.record
        errors = trace.errors or episode.errors
        detail = str(errors[-1]) if errors else "no cause was saved"
        if trace.is_timeout:  # which verifiers may still call ok
            stage = trace.stop_condition or "timeout"
            return Failure(stage if stage == "scoring_timeout" else "timeout", stage)
        if episode.is_timeout:
            return Failure("timeout", detail)
        if record and record.judge_error:
            return Failure("judge_error", record.judge_error)
        if not (episode.ok and trace.ok and record):
            return Failure("run_error", detail)
        figures = (record.reward, *record.terms.values(), *record.metrics.values())
        if not all(map(math.isfinite, figures)):
            return Failure("not_finite", f"the reward is {record.reward}")
        return None

    @property
    def scored(self) -> Record | None:
        """The record, unless the infrastructure failed."""
        return None if self.failure else self.record


class Run:
    """An output folder, given as itself or as its file of traces."""

    def __init__(self, path: Path) -> None:
        self.file = path / TRACES if path.is_dir() else path
        if not self.file.is_file():
            below = sorted(path.glob(f"*/{TRACES}"))
            hint = f"; name one run, such as {below[0].parent}" if below else ""
            raise RunError(f"{self.file}: no such file{hint}")
        self.name = self.file.absolute().parent.name
        self.size = self.file.stat().st_size

    @cached_property
    def config(self) -> tuple[dict[str, Any], int | None] | None:
        """The saved taskset settings, and how many rollouts each task was to get."""
        for file in sorted(self.file.parent.glob("configs/resolved/*.json")):
            try:
                saved = msgspec.json.decode(file.read_text("utf-8-sig"), type=_Config)
            except (OSError, ValueError, RecursionError) as error:
                raise RunError(f"{file}: not a config that vf-eval saved: {error}") from None
            return (saved.env or saved).taskset, saved.num_rollouts
        return None

    @property
    def per_task(self) -> int | None:
        return self.config[1] if self.config else None

    def rollouts(self, advance: Advance = lambda count: None) -> Iterator[Rollout]:
        offset, found = 0, False
        with self.file.open("rb", buffering=2**20) as stream:
            for number, line in enumerate(iter(partial(stream.readline, MAX_LINE_BYTES), b""), 1):
                for rollout in self._read(line, number, offset):
                    found = True
                    yield rollout
                offset += len(line)
                advance(len(line))
        if not found:
            raise RunError(f"{self.file}:1: the file is empty; no rollout has finished")

    def rollout_at(self, at: Position) -> Rollout:
        with self.file.open("rb") as stream:
            stream.seek(at.offset)
            found = self._read(stream.readline(MAX_LINE_BYTES), at.line, at.offset)
        if at.trace >= len(found):
            raise RunError(f"{self.file}:{at.line}: the file changed while it was being read")
        return found[at.trace]

    def decode(self, raw: Raw, at: Position) -> Any:
        try:
            return msgspec.json.decode(raw)
        except (ValueError, RecursionError) as error:
            raise RunError(f"{self.file}:{at.line}: a message is damaged: {error}") from None

    def _read(self, line: bytes, number: int, offset: int) -> list[Rollout]:
        try:
            episode = _episode(line)
            if episode is None:
                return []
            traces = episode.traces or [Trace(ok=False)]
            return [
                Rollout(Position(number, offset, index), episode, trace, _record(trace))
                for index, trace in enumerate(traces)
            ]
        except ValueError as error:
            raise RunError(f"{self.file}:{number}: {error}") from None


def _episode(line: bytes) -> Episode | None:
    if len(line) >= MAX_LINE_BYTES:
        raise ValueError(f"the line is longer than the limit of {MAX_LINE_BYTES >> 20} MiB")
    line = line.removeprefix(codecs.BOM_UTF8)
    if not line or line.isspace():
        return None
    try:
        return _EPISODES.decode(line)
    except msgspec.ValidationError as error:
        raise ValueError(f"this is not an episode that vf-eval 0.4 saved: {error}") from None
    except RecursionError:
        raise ValueError("the JSON is nested too deeply") from None
    except ValueError as error:
        if line.startswith(b"{") and not line.endswith(b"\n") and "trailing char" not in str(error):
            raise ValueError(
                "the last line is cut off; let the run finish, or delete that line"
            ) from None
        raise ValueError(f"each line must be one JSON object, in UTF-8: {error}") from None


def _record(trace: Trace) -> Record | None:
    if trace.version != 1:
        raise ValueError(f"this trace has version {trace.version}; upgrade rewardspec to read it")
    if trace.info.record is None:
        if trace.ok and not trace.is_timeout:
            raise ValueError(f"rewardspec did not score this rollout: it has no info.{RECORD_KEY}")
        return None
    try:
        return Record.load(trace.info.record)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise ValueError(f"the record is damaged at `{where}`: {first['msg']}") from None
