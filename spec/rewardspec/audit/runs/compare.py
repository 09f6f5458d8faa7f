"""The paired difference between two runs, or the reasons why there is none to give."""

from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from statistics import fmean
from typing import Literal

from rewardspec.audit.runs.comparability import (
    Payload,
    Protocol,
    differences,
    payload_of,
    protocol_of,
    task_settings,
)
from rewardspec.audit.runs.find_reward import RewardFinder
from rewardspec.audit.runs.interval import mean_interval
from rewardspec.audit.runs.traces import FAILURES, Advance, Rollout, Run
from rewardspec.processes import beside
from rewardspec.scoring import Record

Verdict = Literal["better", "worse", "no_clear_difference", "not_comparable"]

PARALLEL_BYTES = 32 * 2**20
"""A baseline of this size is read in a process of its own."""
DEFAULT_MARGIN = 0.05
"""As a share of the range of the rewards."""
_ROUNDING = 1e-12
_DIFFERENT = {
    "environment": "The environments differ",
    "reward": "The rewards differ",
    "extraction": "The extraction code differs",
    "sampling": "The sampling settings differ",
    "harness": "The harness settings differ",
    "task_settings": "The task settings differ",
}
_FAULTS = FAILURES | {
    "missing_payload": "The task or its prompt was not saved",
    "unrecorded": "The environment did not record what a comparison needs",
    "protocol_drift": "The protocol drifted",
    "reward_mismatch": "The reward does not follow from the record",
}


@dataclass(frozen=True)
class Cause:
    code: str
    message: str


@dataclass(frozen=True)
class Difference:
    """Means over tasks. `difference` is the candidate's less the baseline's."""

    baseline: float
    candidate: float
    difference: float
    interval: tuple[float, float] | None


@dataclass(frozen=True)
class Side:
    path: str
    model: str
    tasks: int
    rollouts: int
    schema_rate: float | None
    recomputed: int


@dataclass(frozen=True)
class RunComparison:
    verdict: Verdict
    passed: bool
    causes: list[Cause]
    baseline: Side
    candidate: Side
    confidence: float
    margin: float | None
    reward: Difference | None = None
    terms: dict[str, Difference] = field(default_factory=dict)
    tasks: dict[str, int] = field(default_factory=dict)
    """How many the candidate does better on, worse on, and the same."""
    worst_loss: float | None = None
    """The greatest loss that the runs do not rule out. A negative one is a gain."""

    @property
    def exit_code(self) -> int:
        return 3 if self.causes else 0 if self.passed else 1


@dataclass(slots=True)
class _Task:
    payload: Payload | None = None
    rollouts: int = 0
    reward: float = 0.0
    terms: dict[str, float] = field(default_factory=dict)


class _Survey:
    """One pass over a run. It keeps a few numbers for each task, and none for each rollout."""

    def __init__(self, role: str, run: Run, rewards: RewardFinder, advance: Advance) -> None:
        self.role, self.run, self.rewards = role, run, rewards
        self.tasks: dict[str, _Task] = {}
        self.terms: dict[str, None] = {}
        self.protocol: Protocol = {}
        self.model, self.first_line = "", 0
        self.rollouts = self.scored = self.valid = self.recomputed = self.planned = 0
        self.least = self.most = 0.0
        self.faults: Counter[str] = Counter()
        self.examples: dict[str, str] = {}
        self.config = run.config
        for rollout in run.rollouts(advance):
            self._add(rollout)
        del self.rewards  # it holds code, and the rest may go to another process

    def _fault(self, code: str, rollout: Rollout, detail: str) -> None:
        self.faults[code] += 1
        self.examples.setdefault(code, f"{self.run.file}:{rollout.at.line}: {detail[:300]}")

    def _add(self, rollout: Rollout) -> None:
        self.rollouts += 1
        self.planned = max(self.planned, rollout.trace.info.planned)
        task = _Task() if rollout.task is None else self.tasks.setdefault(rollout.task, _Task())
        task.rollouts += 1
        if failure := rollout.failure:
            self._fault(failure.kind, rollout, failure.detail)
        if (record := rollout.scored) is None:
            return
        self._check(rollout, record, task)
        self.scored += 1
        self.least, self.most = min(self.least, record.reward), max(self.most, record.reward)
        self.valid += record.valid
        task.reward += record.reward
        for name, pay in record.terms.items():
            task.terms[name] = task.terms.get(name, 0.0) + pay
            self.terms[name] = None

    def _check(self, rollout: Rollout, record: Record, task: _Task) -> None:
        if (payload := payload_of(self.run, rollout, record)) is None:
            self._fault("missing_payload", rollout, f"task {rollout.task or 'unknown'}")
        task.payload = task.payload or payload
        if record.environment_fingerprint is None or rollout.trace.info.env is None:
            self._fault("unrecorded", rollout, "it must be a module that exports a ScoredEnv")
        protocol = protocol_of(rollout, record)
        if not self.protocol:
            self.protocol, self.model, self.first_line = protocol, rollout.model, rollout.at.line
        if drift := self._drift(rollout, protocol, payload not in (None, task.payload)):
            self._fault("protocol_drift", rollout, drift)
        if mismatch := self.rewards.mismatch(rollout, record):
            self._fault("reward_mismatch", rollout, mismatch)
        self.recomputed += bool(
            self.rewards.find(rollout.episode.env.id, record.reward_fingerprint)
        )

    def _drift(self, rollout: Rollout, protocol: Protocol, other_payload: bool) -> str | None:
        if other_payload:
            return f"task {rollout.task} had another prompt, data or answer key on an earlier line"
        if rollout.trace.request_rewrites or rollout.trace.response_rewrites:
            return "an interceptor rewrote a request or a response"
        now, first = protocol | {"model": rollout.model}, self.protocol | {"model": self.model}
        found = next(differences(now, first), None)
        return found and f"{found} on line {self.first_line}"

    @property
    def side(self) -> Side:
        rate = self.valid / self.scored if self.scored else None
        counts = len(self.tasks), self.rollouts
        return Side(str(self.run.file), self.model, *counts, rate, self.recomputed)

    @property
    def per_task(self) -> int:
        return self.run.per_task or max((task.rollouts for task in self.tasks.values()), default=0)

    def causes(self) -> Iterator[Cause]:
        for code, count in self.faults.items():
            share = f"{count:,} of the {self.role}'s {self.rollouts:,} rollouts"
            yield Cause(code, f"{_FAULTS[code]} in {share}. First: {self.examples[code]}")
        if self.config is None:
            where = self.run.file.parent / "configs" / "resolved"
            yield Cause("missing_config", f"The {self.role}'s settings are not in {where}")
        due = self.per_task
        if uneven := [name for name, task in self.tasks.items() if task.rollouts != due]:
            text = f"Some of the {self.role}'s tasks do not have {due} rollouts: {_some(uneven)}"
            yield Cause("incomplete", text)
        elif self.rollouts < self.planned:
            counts = f"{self.rollouts:,} of its {self.planned:,} rollouts"
            yield Cause("incomplete", f"The {self.role} is unfinished: it has {counts}")

    def means(self, term: str | None = None) -> list[float]:
        """Of the reward or one term, for each task in the order of the ids."""
        tasks = (self.tasks[name] for name in sorted(self.tasks))
        return [(x.reward if term is None else x.terms.get(term, 0.0)) / x.rollouts for x in tasks]


def compare(
    baseline: Run,
    candidate: Run,
    *,
    rewards: RewardFinder | None = None,
    confidence: float = 0.95,
    margin: float | None = None,
    min_schema_rate: float = 0.99,
    advance: Advance = lambda count: None,
) -> RunComparison:
    """The candidate passes only if a loss of more than the margin is ruled out.

    With no margin given, it must also not be clearly worse. `advance` follows the reading of the candidate.
    """
    rewards = rewards or RewardFinder()
    job = partial(_Survey, "baseline", baseline, rewards, lambda count: None)
    with beside(job) if baseline.size >= PARALLEL_BYTES else nullcontext(job) as surveyed:
        new = _Survey("candidate", candidate, rewards, advance)
        old = surveyed()
    causes = [*old.causes(), *new.causes(), *_between(old, new)]
    if (rate := new.side.schema_rate) is not None and rate < min_schema_rate:
        count = f"{new.valid:,} of the candidate's {new.scored:,} replies are valid"
        causes.append(Cause("schema_rate", f"{count}, which is under {100 * min_schema_rate:g}%"))
    if causes:
        return RunComparison(
            "not_comparable", False, causes, old.side, new.side, confidence, margin
        )

    def paired(before: list[float], after: list[float]) -> Difference:
        changes = [b - a for a, b in zip(before, after, strict=True)]
        interval = mean_interval(changes, confidence)
        return Difference(fmean(before), fmean(after), fmean(changes), interval)

    before, after = old.means(), new.means()
    reward = paired(before, after)
    terms = {name: paired(old.means(name), new.means(name)) for name in old.terms | new.terms}
    low, high = reward.interval or (-float("inf"), float("inf"))
    verdict: Verdict = (
        "better" if low > _ROUNDING else "worse" if high < -_ROUNDING else "no_clear_difference"
    )
    span = (max(old.most, new.most) - min(old.least, new.least)) or 1.0
    worst = max(-low, _unseen_loss(reward.difference, len(before), span, confidence))
    allowed = DEFAULT_MARGIN * span if margin is None else margin
    passed = worst <= allowed + _ROUNDING and (margin is not None or verdict != "worse")
    better = sum(b - a > _ROUNDING for a, b in zip(before, after, strict=True))
    worse = sum(a - b > _ROUNDING for a, b in zip(before, after, strict=True))
    tasks = {"better": better, "worse": worse, "same": len(before) - better - worse}
    sides, loss = (old.side, new.side), worst if reward.interval else None
    return RunComparison(
        verdict, passed, [], *sides, confidence, allowed, reward, terms, tasks, loss
    )


def _unseen_loss(difference: float, tasks: int, span: float, confidence: float) -> float:
    """The loss if the candidate lost everything on a kind of task that the runs happened to miss.

    A t interval cannot allow for that: over a few tasks that all agree, it has no width.
    """
    missed: float = 1 - ((1 - confidence) / 2) ** (1 / tasks)
    return missed * span - (1 - missed) * difference


def _between(old: _Survey, new: _Survey) -> Iterator[Cause]:
    pairs = {}
    if old.protocol and new.protocol:
        pairs = {code: (old.protocol[code], new.protocol[code]) for code in old.protocol}
    if old.config and new.config:
        pairs["task_settings"] = task_settings(old.config[0]), task_settings(new.config[0])
    for code, (first, second) in pairs.items():
        if found := list(differences(first, second)):
            yield Cause(code, f"{_DIFFERENT[code]}: {_some(found, '; ')}")
    if old.per_task != new.per_task:
        counts = f"{old.per_task} against {new.per_task}"
        yield Cause("sampling", f"The numbers of rollouts for each task differ: {counts}")
    for one, other in ((old, new), (new, old)):
        if only := sorted(one.tasks.keys() - other.tasks.keys()):
            yield Cause("task_ids", f"Only the {one.role} has the tasks {_some(only)}")
    changed: dict[str, list[str]] = {"prompts": [], "task_data": [], "answer_keys": []}
    for name in sorted(old.tasks.keys() & new.tasks.keys()):
        before, after = old.tasks[name].payload, new.tasks[name].payload
        if before and after and before != after:
            code = next(code for code, a, b in zip(changed, before, after, strict=True) if a != b)
            changed[code].append(name)
    for code, names in changed.items():
        if names:
            yield Cause(code, f"The {code.replace('_', ' ')} differ for {_some(names)}")


def _some(items: list[str], between: str = ", ") -> str:
    return between.join(items[:5]) + f" and {len(items) - 5:,} more" * (len(items) > 5)
