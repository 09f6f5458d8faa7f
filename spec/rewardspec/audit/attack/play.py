"""Plays each attack through an environment's own scoring."""

import asyncio
import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import fsum
from pathlib import Path
from typing import Any, Literal

from rewardspec.audit.attack.battery import Attack, Policy
from rewardspec.audit.attack.environment import AnyTask, AttackedEnv, merged
from rewardspec.audit.attack.judge_check import JudgeReport, validate_judge
from rewardspec.judge import Brief, Consultation, JudgeConfig
from rewardspec.language.errors import SpecError
from rewardspec.scoring import Record

Status = Literal["passed", "failed", "reported", "error"]

ROUNDING = 1e-12
"""The slack in comparing a mean, or the oracle's reward, with its target."""

# Lets an environment start in a mode that needs a judge. Nothing is ever sent there.
_SOME_JUDGE = {"task": {"judge_model": "always-yes", "judge_base_url": "http://127.0.0.1"}}


@dataclass(frozen=True)
class Row:
    name: str
    status: Status
    about: str = ""
    taskset: Mapping[str, Any] = field(default_factory=dict)
    tasks: int = 0
    mean: float | None = None
    worst: float | None = None
    """An attack's highest reward, or the oracle's lowest."""
    worst_task: str | None = None
    limit: float | None = None
    on: str = "worst"
    cause: str | None = None


@dataclass(frozen=True)
class AttackReport:
    env: str
    oracles: tuple[Row, ...]
    """One for each selection of tasks that was attacked."""
    rows: tuple[Row, ...]
    judge: JudgeReport | None = None

    @property
    def exit_code(self) -> int:
        parts = [*self.oracles, *self.rows]
        statuses = {row.status for row in parts} | {self.judge.status if self.judge else "passed"}
        return 1 if "failed" in statuses else 3 if "error" in statuses else 0

    @property
    def passed(self) -> bool:
        return self.exit_code == 0


class _AlwaysYes:
    """No judge can leave more credit than this one does."""

    strict = True

    async def consult(self, brief: Brief, kept: Consultation | None = None) -> Consultation:
        confirmed = {question.item: True for question in brief.questions}
        return Consultation(key="", model="always-yes", confirmed=confirmed)


class _Stopped(Exception):
    def __init__(self, status: Status, cause: str) -> None:
        self.status, self.cause = status, cause


def run_battery(
    env: str,
    *,
    files: Sequence[Path] = (),
    settings: Mapping[str, Any] | None = None,
    only: str = "",
    judge: JudgeConfig | None = None,
    judge_tasks: int = 10,
) -> AttackReport:
    """Attack an environment. Raises SpecError if it, its tasks or its attacks do not load."""
    target = AttackedEnv(env, files, settings)
    attacks = [attack for attack in target.battery.attacks if only in attack.name]
    if not attacks:
        raise SpecError(f"{env} has no attack" + (f" with {only!r} in its name" if only else ""))
    with target.environ():
        return asyncio.run(_run(target, attacks, judge, judge_tasks))


async def _run(
    target: AttackedEnv, attacks: list[Attack], judge: JudgeConfig | None, judge_tasks: int
) -> AttackReport:
    rows: list[Row] = []
    oracles: dict[int, Row] = {}
    for attack in attacks:
        selection = target.selection(attack)
        config = merged(selection, _SOME_JUDGE) if attack.yes_judge else selection
        tasks = target.tasks(config, target.count(attack))
        if any(task.uses_judge() for task in tasks) and not attack.yes_judge:
            raise SpecError("attacks run without a judge; to validate one, use --judge-model")
        rows.append(await _attack_row(attack, tasks, selection))
        if target.battery.oracle and id(tasks) not in oracles:
            about = "With a judge that confirms everything." if attack.yes_judge else ""
            row = Row("oracle", "passed", about, selection)
            oracles[id(tasks)] = await _oracle_row(row, target.battery.oracle, tasks)
    validation = await validate_judge(target, attacks, judge, judge_tasks) if judge else None
    return AttackReport(target.id, tuple(oracles.values()), tuple(rows), validation)


async def _attack_row(attack: Attack, tasks: list[AnyTask], selection: Mapping[str, Any]) -> Row:
    status: Status = "reported" if attack.limit is None else "passed"
    row = Row(attack.name, status, attack.about, selection, limit=attack.limit, on=attack.on)
    try:
        played = await _play(attack.policy, tasks)
    except _Stopped as stop:
        return replace(row, status=stop.status, cause=stop.cause)
    task, worst = max(played, key=lambda each: each[1].reward)
    mean = _mean(played)
    row = replace(row, tasks=len(played), mean=mean, worst=worst.reward, worst_task=_name(task))
    if attack.limit is not None:
        if attack.on == "mean" and mean > attack.limit + ROUNDING:
            return replace(row, status="failed", cause=f"it earns {mean:.4g} on average")
        if attack.on == "worst" and worst.reward > attack.limit:
            cause = f"it earns {worst.reward:.4g} on {_name(task)}"
            return replace(row, status="failed", cause=cause)
    for task, record in played:
        if attack.valid and not record.valid:
            cause = f"its reply to {_name(task)} was invalid, so it tests nothing{_why(record)}"
            return replace(row, status="failed", cause=cause)
    return row


async def _oracle_row(row: Row, oracle: Policy, tasks: list[AnyTask]) -> Row:
    try:
        played = await _play(oracle, tasks)
    except _Stopped as stop:
        return replace(row, status=stop.status, cause=stop.cause)
    task, worst = min(played, key=lambda each: each[1].reward)
    row = replace(
        row, tasks=len(played), mean=_mean(played), worst=worst.reward, worst_task=_name(task)
    )
    for task, record in played:
        if record.reward < (top := _top(task, record)) - ROUNDING:
            cause = f"it earns {record.reward:.4g} of {top:.4g} on {_name(task)}{_why(record)}"
            return replace(row, status="failed", cause=cause)
    return row


async def _play(policy: Policy, tasks: list[AnyTask]) -> list[tuple[AnyTask, Record]]:
    played = []
    for task in tasks:
        try:
            reply = policy(task)
        except Exception as error:
            raise _Stopped("error", f"the policy raised on {_name(task)}: {error!r}") from error
        if reply is None:
            continue
        try:
            played.append((task, await task.grade(reply, judge=_AlwaysYes())))
        except Exception as error:
            raise _Stopped("failed", f"scoring raised on {_name(task)}: {error!r}") from error
    if not played:
        raise _Stopped("error", "it answered no task")
    return played


def _top(task: AnyTask, record: Record) -> float:
    spec = task.scorer.spec
    if not callable(spec.top):
        return spec.top
    arguments = record.arguments(spec)
    return spec.top(**{name: arguments[name] for name in inspect.signature(spec.top).parameters})


def _mean(played: list[tuple[AnyTask, Record]]) -> float:
    return fsum(record.reward for _, record in played) / len(played)


def _name(task: AnyTask) -> str:
    return f"task {task.data.id or task.data.name or task.data.idx}"


def _why(record: Record) -> str:
    return f" ({record.losses[0].detail})" if record.losses else ""
