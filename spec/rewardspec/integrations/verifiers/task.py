"""The task whose one reward is paid by a Spec."""

import sys
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

import verifiers.v1 as vf
from pydantic import model_validator

from rewardspec.integrations.replies import after_thinking
from rewardspec.integrations.verifiers.env import AnyTrace, check_isolation
from rewardspec.judge import Consultation, Judge, JudgeConfig, JudgeError
from rewardspec.scoring import RECORD_KEY, Record, Scorer
from rewardspec.scoring.key_fingerprint import key_fingerprint
from rewardspec.source.fingerprint import extraction_fingerprint

JUDGE_SHARE_OF_SCORING = 0.8


class ScoredTaskConfig(vf.TaskConfig, JudgeConfig):
    @model_validator(mode="after")
    def _nothing_added(self) -> Self:
        if self.judges or self.rewards:
            raise ValueError(
                "plugged `judges` and `rewards` change the total, which no proof would then "
                "cover; use judge_model for a judge, and `metrics` for other signals"
            )
        return self


DataT = TypeVar("DataT", bound=vf.TaskData)
StateT = TypeVar("StateT", bound=vf.State)
ConfigT = TypeVar("ConfigT", bound=ScoredTaskConfig)


class ScoredTask(vf.Task[DataT, StateT, ConfigT]):
    """Set `scorer` and write `answer_key`.

    Replays and env servers rebuild a task from its data and config alone, and both are saved with
    the run. So look the answer key up from them, and keep it out of them.
    """

    scorer: ClassVar[Scorer]
    config: ConfigT

    def __init__(self, data: DataT, config: ConfigT | None = None) -> None:
        super().__init__(data, config)
        if not isinstance(self.config, ScoredTaskConfig):
            name = self.config_type().__name__
            raise TypeError(f"the taskset's config must declare `task: {name} = {name}()`")

    def answer_key(self) -> Any:
        """What the extractor checks a reply against."""
        raise NotImplementedError(f"{type(self).__name__} must define answer_key()")

    def settings(self) -> Mapping[str, Any]:
        """The reward's arguments after the facts."""
        return {}

    def reply(self, trace: AnyTrace) -> Any:
        """What the extractor reads. It must come from the saved parts of the trace."""
        return after_thinking(trace.last_reply)

    def uses_judge(self) -> bool:
        return self.config.judged

    async def grade(
        self,
        reply: Any,
        *,
        judge: JudgeConfig | Judge | None = None,
        kept: Consultation | None = None,
    ) -> Record:
        """Score a reply as a rollout's is scored. `judge` stands in for the configured one."""
        key, settings = self.answer_key(), self.settings()
        if not self.uses_judge():
            return self.scorer.score(reply, key, settings)
        return await self.scorer.judged(reply, key, settings, judge=judge or self.config, kept=kept)

    async def setup(self, trace: AnyTrace, runtime: vf.Runtime) -> None:
        # Checked here too, because `--env.id` replaces the Env and with it the Env's check.
        check_isolation(trace.agent.config)

    @vf.reward
    async def task_reward(self, trace: AnyTrace) -> float:
        earlier = trace.info.get(RECORD_KEY)
        kept = Record.load(earlier).judge if earlier else None
        record = await self.grade(self.reply(trace), judge=self._in_time(trace), kept=kept)
        source = {
            "environment_fingerprint": _source_fingerprint(type(self).__module__),
            "key_fingerprint": key_fingerprint(self.answer_key()),
        }
        trace.info[RECORD_KEY] = record.model_copy(update=source).dump()
        trace.record_metrics(record.metrics)
        if record.judge_error and self.config.judge_strict:
            # A rollout that raises is saved as failed: trainers skip it, and --resume repeats it.
            raise JudgeError(f"the judge failed: {record.judge_error}")
        return record.reward

    def _in_time(self, trace: AnyTrace) -> JudgeConfig:
        """The judge must give up before scoring does: that way the record holds the cause."""
        limit = trace.agent.config.timeout.scoring or self.data.timeout.scoring
        if limit is None:
            return self.config
        seconds = min(self.config.judge_timeout, JUDGE_SHARE_OF_SCORING * limit)
        return self.config.model_copy(update={"judge_timeout": seconds})


@cache
def _source_fingerprint(module: str) -> str | None:
    """Of the package or lone module that defines a task, data files included, and of this glue."""
    if not (file := getattr(sys.modules.get(module), "__file__", None)):
        return None
    root = Path(file)
    while (root.parent / "__init__.py").is_file() and root.parent != root:
        root = root.parent
    return extraction_fingerprint(root, Path(__file__).parent)
