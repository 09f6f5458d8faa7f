"""The environment as verifiers sees it."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, Self

import verifiers.v1 as vf
from pydantic import PositiveInt, model_validator

from crypto_law_howey.answers import oracle
from crypto_law_howey.prompts import SYSTEM_PROMPT, repair_prompt, user_prompt
from crypto_law_howey.scenarios import scenarios, scenarios_in
from crypto_law_howey.stories import Split
from rewardspec.integrations.verifiers import (
    ChatHarness,
    ScoredEnv,
    ScoredEnvConfig,
    ScoredTask,
    ScoredTaskConfig,
)
from rewardspec_legal.howey.scenario import Scenario
from rewardspec_legal.howey.scorer import SCORER

__all__ = ["ChatHarness", "HoweyEnv", "HoweyTask", "HoweyTaskset"]


def _scenarios(split: Split, file: str | None) -> dict[str, Scenario]:
    return scenarios_in(Path(file)) if file else scenarios(split)


class HoweyData(vf.TaskData):
    """Saved with every trace, so it says where the key is and not what it is."""

    split: Split = "train"
    scenarios_file: str | None = None


class HoweyTask(ScoredTask[HoweyData, vf.State, ScoredTaskConfig]):
    scorer = SCORER

    def answer_key(self) -> Scenario:
        data = self.data
        scenario = _scenarios(data.split, data.scenarios_file).get(data.id or "")
        if scenario is None or scenario.record not in data.prompt_text:
            if data.scenarios_file:
                source, cause = data.scenarios_file, "the file has changed"
            else:
                source = f"this release's {data.split} split"
                cause = "the run was made with another release's data, so replay it with that one"
            raise ValueError(
                f"{source} does not have the record that task {data.id} was given: {cause}"
            )
        return scenario

    async def validate(self, runtime: vf.Runtime) -> bool:
        scenario = self.answer_key()
        return self.scorer.score(oracle(scenario), scenario).reward == 1.0


class HoweyConfig(vf.TasksetConfig):
    task: ScoredTaskConfig = ScoredTaskConfig()
    split: Split = "train"
    """train (480 scenarios), dev (120) or test (80)."""
    eval_size: PositiveInt | None = None
    """Use only this many scenarios, from the start."""
    scenarios_file: Path | None = None
    """A JSON Lines file of your own scenarios, to use in place of a split."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.scenarios_file and self.split != "train":
            raise ValueError("give either split or scenarios_file, not both")
        return self


class HoweyTaskset(vf.Taskset[HoweyTask, HoweyConfig]):  # type: ignore[type-var]
    def load(self) -> Iterator[HoweyTask]:
        config = self.config
        file = str(config.scenarios_file.expanduser().resolve()) if config.scenarios_file else None
        for scenario in islice(_scenarios(config.split, file).values(), config.eval_size):
            data = HoweyData(  # type: ignore[call-arg]
                id=scenario.id,
                system_prompt=SYSTEM_PROMPT,
                prompt=user_prompt(scenario),
                split=config.split,
                scenarios_file=file,
            )
            yield HoweyTask(data, config.task)


class HoweyEnvConfig(ScoredEnvConfig):
    repair: bool = False
    """Give a reply that breaks the schema one more turn, which names only the fault."""


class HoweyEnv(ScoredEnv, vf.Env[HoweyEnvConfig]):
    config: HoweyEnvConfig

    async def run(self, task: vf.Task[Any, Any, Any], agents: vf.Agents) -> None:
        if not self.config.repair:
            return await super().run(task, agents)
        async with agents.agent.interaction(task) as chat:
            first = await chat.turn()
            if not first.terminated and (message := repair_prompt(first.last_reply)):
                await chat.turn(message)
