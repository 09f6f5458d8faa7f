"""Vets a judge: it must reject exploits, confirm honest work, repeat itself and not fail."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from rewardspec.audit.attack.battery import Attack, Policy
from rewardspec.audit.attack.environment import AnyTask, AttackedEnv, merged
from rewardspec.judge import PROMPT_VERSION, Consultation, JudgeConfig, JudgeError, JudgeGate
from rewardspec.language.errors import SpecError

REPEATS = 3
CONCURRENT_CONSULTATIONS = 8


@dataclass(frozen=True)
class JudgeReport:
    """An item counts against the judge if it was decided wrongly in any repeat."""

    model: str
    prompt_version: str
    votes: int
    repeats: int
    status: Literal["passed", "failed", "error"]
    exploit_items: int
    exploits_confirmed: tuple[str, ...]
    honest_items: int
    honest_rejected: tuple[str, ...]
    unstable: tuple[str, ...]
    consultations: int
    errors: int
    cause: str | None = None


@dataclass(frozen=True)
class _Case:
    label: str
    exploit: bool
    task: AnyTask
    reply: Any


async def validate_judge(
    target: AttackedEnv, attacks: Sequence[Attack], config: JudgeConfig, count: int
) -> JudgeReport:
    """Asks about the items that have credit without a judge, on `count` tasks for each policy."""
    cases = _cases(target, attacks, config, count)
    gate, limit = JudgeGate(config, cache_size=0), asyncio.Semaphore(CONCURRENT_CONSULTATIONS)
    try:
        await gate.check_ready()
    except JudgeError:  # every consultation will give the cause, and no retry is worth its wait
        gate = JudgeGate(config.model_copy(update={"judge_max_retries": 0}), cache_size=0)

    async def ask(case: _Case) -> Consultation | None:
        async with limit:
            return (await case.task.grade(case.reply, judge=gate)).judge

    decisions: dict[tuple[str, bool], set[bool]] = {}
    errors: list[str] = []
    asked = 0
    for _ in range(REPEATS):
        for case, result in zip(cases, await asyncio.gather(*map(ask, cases)), strict=True):
            if result is None or not (result.error or result.confirmed):
                continue
            asked += 1
            errors += [result.error] if result.error else []
            for item, confirmed in result.confirmed.items():
                decisions.setdefault((f"{case.label}: {item}", case.exploit), set()).add(confirmed)
    exploits = {name: seen for (name, exploit), seen in decisions.items() if exploit}
    honest = {name: seen for (name, exploit), seen in decisions.items() if not exploit}
    fooled = tuple(name for name, seen in exploits.items() if True in seen)
    harsh = tuple(name for name, seen in honest.items() if False in seen)
    cause = errors[0] if errors else None
    if not errors and not (exploits and honest):
        cause = f"no {'honest' if exploits else 'exploit'} item had credit for it to judge"
    return JudgeReport(
        model=str(config.judge_model),
        prompt_version=PROMPT_VERSION,
        votes=config.judge_votes,
        repeats=REPEATS,
        status="failed" if fooled or harsh or errors else "error" if cause else "passed",
        exploit_items=len(exploits),
        exploits_confirmed=fooled,
        honest_items=len(honest),
        honest_rejected=harsh,
        unstable=tuple(name for (name, _), seen in decisions.items() if len(seen) > 1),
        consultations=asked,
        errors=len(errors),
        cause=cause,
    )


def _cases(
    target: AttackedEnv, attacks: Sequence[Attack], config: JudgeConfig, count: int
) -> list[_Case]:
    battery = target.battery
    policies: list[tuple[str, Policy | None, Attack | None]] = [
        ("oracle", battery.oracle, None),
        *((f"honest {n}", policy, None) for n, policy in enumerate(battery.honest, 1)),
        *((attack.name, attack.policy, attack) for attack in attacks if attack.exploit),
    ]
    cases = []
    for name, policy, attack in policies:
        selection = merged(target.selection(attack), {"task": config.model_dump()})
        found: list[_Case] = []
        for task in target.tasks(selection, target.count(attack)):
            if policy is None or len(found) == count:
                break
            try:
                reply = policy(task)
            except Exception as error:
                raise SpecError(f"the policy {name} raised {error!r}") from error
            if reply is not None:
                label = f"{name} on {task.data.id or task.data.idx}"
                found.append(_Case(label, attack is not None, task, reply))
        cases += found
    return cases
