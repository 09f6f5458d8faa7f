"""The figures of one run, gathered in one pass."""

import random
from array import array
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import chain, islice, zip_longest
from statistics import fmean, median
from typing import Any

from rewardspec.audit.runs.find_reward import FoundReward, RewardFinder
from rewardspec.audit.runs.groups import Groups
from rewardspec.audit.runs.traces import Advance, Position, Rollout, Run
from rewardspec.claims.claim import Result, Verdict
from rewardspec.scoring import Record

BINS = 20
OUTCOMES = {
    "invalid": "Invalid reply",
    "nothing": "Valid, and earned nothing",
    "cut_short": "Stopped by a token, turn or context limit",
}
"""The model's own failures. A rollout that was cut short is scored, so it may be another too."""


@dataclass
class Figure:
    """A term or a metric, over the rollouts that have it."""

    count: int = 0
    total: float = 0.0
    least: float = float("inf")
    most: float = -float("inf")

    def add(self, value: float) -> None:
        self.count += 1
        self.total += value
        if value < self.least:
            self.least = value
        if value > self.most:
            self.most = value

    @property
    def mean(self) -> float:
        return self.total / self.count


@dataclass
class Cases:
    """Rollouts that have something in common, with the first few as examples."""

    count: int = 0
    detail: str = ""
    examples: list[Position] = field(default_factory=list)
    items: Counter[str] = field(default_factory=Counter)

    def add(self, at: Position, detail: str = "") -> None:
        self.count += 1
        self.detail = self.detail or detail[:500]
        if len(self.examples) < 20:
            self.examples.append(at)


@dataclass
class Version:
    """One reward that scored the run. A resumed run can have several."""

    name: str
    fingerprint: str
    reward: FoundReward | None
    why_missing: str
    rollouts: int = 0
    results: dict[int, Result] = field(default_factory=dict)
    """By the id() of each claim, as names may repeat. Empty unless they were put to the prover for this report."""

    @property
    def invariants(self) -> list[dict[str, Any]]:
        rows = []
        for claim in self.reward.claims if self.reward else ():
            result = self.results.get(id(claim))
            unasked = "n/a" if claim.not_applicable else "not checked"
            notes = [claim.not_applicable] if claim.not_applicable else list(claim.notes)
            if result:
                example = result.counterexample
                inputs = [f"{k} = {v}" for k, v in example.arguments.items()] if example else []
                ceiling = result.reached_by and f"the ceiling is {result.ceiling!r}"
                notes += [x for x in (ceiling, result.reason, *inputs, *result.assumptions) if x]
            verdict = result.verdict.value if result else unasked
            rows.append(
                {"name": claim.name, "sentence": claim.sentence, "verdict": verdict, "notes": notes}
            )
        return rows


class RunReport:
    def __init__(
        self,
        run: Run,
        rewards: RewardFinder,
        *,
        tasks: Collection[str] = (),
        advance: Advance = lambda count: None,
    ) -> None:
        """`tasks` are the only ones whose rollouts the page is to show. The figures cover all."""
        self.run, self.finder, self.wanted = run, rewards, set(tasks)
        self.rollouts = self.recomputed = self.gated = 0
        self.envs: Counter[str] = Counter()
        self.models: Counter[str] = Counter()
        self.tasks: set[str] = set()
        self.groups, self._planned = Groups(), 0
        self.rewards = array("d")
        self.terms: dict[str, Figure] = defaultdict(Figure)
        self.metrics: dict[str, Figure] = defaultdict(Figure)
        self.losses: dict[tuple[str, str], Cases] = defaultdict(Cases)
        self.failures: dict[str, Cases] = defaultdict(Cases)
        self.outcomes: dict[str, Cases] = defaultdict(Cases)
        self.mismatches = Cases()
        self.versions: dict[str, Version] = {}
        self._positions: list[Position] = []
        for rollout in run.rollouts(advance):
            self._add(rollout)

    def _add(self, rollout: Rollout) -> None:
        self.rollouts += 1
        self.envs[rollout.episode.env.id] += 1
        if rollout.model:
            self.models[rollout.model] += 1
        if rollout.task is not None:
            self.tasks.add(rollout.task)
        self._planned = max(self._planned, rollout.trace.info.planned)
        if not self.wanted or rollout.task in self.wanted:
            self._positions.append(rollout.at)
        if failure := rollout.failure:
            self.failures[failure.kind].add(rollout.at, failure.detail)
        if record := checkable(rollout):
            self._check(rollout, record)
        if record := rollout.scored:
            self._count(rollout, record)

    def _check(self, rollout: Rollout, record: Record) -> None:
        env, fingerprint = rollout.episode.env.id, record.reward_fingerprint
        if fingerprint not in self.versions:
            reward = self.finder.find(env, fingerprint)
            why = "" if reward else self.finder.why_missing(env, record.spec)
            self.versions[fingerprint] = Version(record.spec, fingerprint, reward, why)
        self.versions[fingerprint].rollouts += 1
        self.recomputed += bool(self.finder.find(env, fingerprint))
        if mismatch := self.finder.mismatch(rollout, record):
            self.mismatches.add(rollout.at, mismatch)

    def _count(self, rollout: Rollout, record: Record) -> None:
        self.rewards.append(record.reward)
        if rollout.task is not None and self.run.per_task != 1:
            self.groups.add(rollout.task, record)
        self.gated += record.reward < record.ungated_reward
        for name, value in record.terms.items():
            self.terms[name].add(value)
        for name, value in record.metrics.items():
            if name.removeprefix("paid_") == name or name[5:] not in record.terms:
                self.metrics[name].add(value)
        for outcome in outcomes(rollout, record):
            self.outcomes[outcome].add(rollout.at)
        for kind, detail in {(x.term, x.code): x.detail for x in reversed(record.losses)}.items():
            self.losses[kind].add(rollout.at, detail)
        for loss in record.losses:
            if loss.item:
                self.losses[loss.term, loss.code].items[loss.item] += 1

    @property
    def planned(self) -> int:
        """How many rollouts the run was to have. For a run of 0.1.0, that is a lower bound."""
        return max(self._planned, len(self.tasks) * (self.run.per_task or 0), self.rollouts)

    @property
    def exit_code(self) -> int:
        verdicts = {x.verdict for each in self.versions.values() for x in each.results.values()}
        return int(bool(self.mismatches.count) or Verdict.REFUTED in verdicts)

    def shown(self, most: int) -> list[Position]:
        """Every rollout if there is room. Else examples of each finding, and a random sample."""
        sample = random.Random(0).sample(self._positions, min(most, len(self._positions)))
        if self.wanted:
            return sorted(sample)
        findings = [self.mismatches, *self.failures.values(), *self.outcomes.values()]
        findings += (cases for _, cases in self.commonest_losses())
        in_turn = filter(None, chain.from_iterable(zip_longest(*(x.examples for x in findings))))
        examples = islice(dict.fromkeys(in_turn), (most + 1) // 2)
        return sorted(islice(dict.fromkeys(chain(examples, sample)), most))

    def commonest_losses(self) -> list[tuple[tuple[str, str], Cases]]:
        return sorted(self.losses.items(), key=lambda pair: (-pair[1].count, pair[0]))

    def histogram(self) -> list[dict[str, float]]:
        """A bin holds its lower end, and the last its upper end too."""
        low, high = min(0.0, min(self.rewards)), max(1.0, max(self.rewards))
        width = high / BINS - low / BINS
        # The small step keeps 0.3, whose quotient is 5.999..., out of the bin below.
        counts = Counter(min(int(x / width - low / width + 1e-9), BINS - 1) for x in self.rewards)
        return [
            {"from": low + k * width, "to": low + (k + 1) * width, "rollouts": counts[k]}
            for k in range(BINS)
        ]

    def summary(self) -> dict[str, Any]:
        """The figures as JSON. The terminal and the page are both written from these."""
        rewards = self.rewards
        return {
            "run": self.run.name,
            "environments": list(self.envs),
            "models": list(self.models),
            "tasks": len(self.tasks),
            "rollouts": self.rollouts,
            "planned": self.planned,
            "scored": len(rewards),
            "reward": {
                "mean": fmean(rewards),
                "median": median(rewards),
                "min": min(rewards),
                "max": max(rewards),
                "histogram": self.histogram(),
            }
            if rewards
            else None,
            "terms": {name: _figure(figure) for name, figure in self.terms.items()},
            "groups": self.groups.summary(),
            "metrics": {name: _figure(figure) for name, figure in self.metrics.items()},
            "lowered_by_judge": self.gated,
            "losses": [
                {"term": term, "code": code, **_cases(x), "items": dict(x.items.most_common(3))}
                for (term, code), x in self.commonest_losses()
            ],
            "model_failures": {kind: self.outcomes[kind].count for kind in OUTCOMES},
            "infrastructure_failures": {kind: _cases(x) for kind, x in self.failures.items()},
            "recomputed": self.recomputed,
            "mismatches": _cases(self.mismatches),
            "rewards": [
                {
                    "name": each.name,
                    "fingerprint": each.fingerprint,
                    "rollouts": each.rollouts,
                    "unavailable": each.why_missing or None,
                    "invariants": each.invariants,
                    "roles": each.reward.roles if each.reward else {},
                }
                for each in self.versions.values()
            ],
        }


def checkable(rollout: Rollout) -> Record | None:
    """The record of a reward that was paid, as one may be even when the judge fails."""
    paid = rollout.trace.ok and (not rollout.failure or rollout.failure.kind == "judge_error")
    return rollout.record if paid else None


def outcomes(rollout: Rollout, record: Record) -> list[str]:
    earned = ["invalid"] if not record.valid else ["nothing"] if record.reward <= 0 else []
    return earned + ["cut_short"] * rollout.cut_short


def _figure(figure: Figure) -> dict[str, float]:
    return {"mean": figure.mean, "min": figure.least, "max": figure.most}


def _cases(cases: Cases) -> dict[str, Any]:
    lines = [at.line for at in cases.examples]
    return {"rollouts": cases.count, "example": cases.detail or None, "lines": lines}
