"""The environment: each task is a matter, and its one reward is the proved liability score."""

import hashlib
import itertools
import logging
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, Self

import verifiers.v1 as vf
from pydantic import Field, model_validator

from agent_liability_gym.files import MatterError
from agent_liability_gym.gold import gold, require_top
from agent_liability_gym.matters import SHIPPED, in_split, matter_ids, path_of
from agent_liability_gym.prompts import system_prompt, user_prompt
from agent_liability_gym.splits import HOLDOUT_VAR, Format, Reference, Split
from agent_liability_gym.tools import MAX_PAGE_BYTES, Desk, MatterTools, pages
from rewardspec.integrations.verifiers import (
    ScoredEnv,
    ScoredEnvConfig,
    ScoredTask,
    ScoredTaskConfig,
    local_agent,
)
from rewardspec_legal.liability.deliverable import MAX_CHARS
from rewardspec_legal.liability.extract import SCORER, VERDICT_SCORER
from rewardspec_legal.liability.schema import AnswerKey, Gates, Matter, PlantedIssue, Submission
from rewardspec_legal.liability.score import SCHEDULES, Mode, Weight, Weights
from rewardspec_legal.liability.score import SHIPPED as SHIPPED_WEIGHTS

Trace = vf.Trace[Any, Any, Any]

SAVED = "saved_files"
FINDINGS = "findings"
DRAFT = "unsaved_draft"

# verifiers shows only its own loggers' records.
logger = logging.getLogger("verifiers.agent_liability_gym")


class LiabilityTaskConfig(ScoredTaskConfig):
    reward_mode: Literal["auto"] | Mode = "auto"
    """`auto` pays for verdicts, with a judge if one is set. The original's modes pay for guessing."""
    false_flag_weight: Weight = SHIPPED_WEIGHTS.false_flag
    """The penalty for five unmatched problems or, in the original's modes, for raising every cured
    issue. Its sign is ignored, and 0 switches it off."""
    must_not_say_weight: Weight = SHIPPED_WEIGHTS.must_not_say
    """The penalty for making every forbidden claim. Its sign is ignored, and 0 switches it off."""
    page_chars: int = Field(default=6000, ge=100, le=MAX_PAGE_BYTES)
    """The size of a page of read_document."""
    min_deliverable_chars: int = Field(default=Gates.min_chars, ge=0, le=MAX_CHARS)
    """The shortest memo that is accepted."""
    require_matter_identity: bool = Gates.require_identity
    """Whether a memo must name the matter's client."""

    @model_validator(mode="after")
    def _has_its_judge(self) -> Self:
        if self.reward_mode != "auto" and SCHEDULES[self.reward_mode].judged and not self.judged:
            raise ValueError(
                f"reward_mode {self.reward_mode} needs a judge: set judge_model and judge_base_url and "
                "leave judge_gate on, or choose auto, r0 or r1"
            )
        return self


class LiabilityData(vf.TaskData):
    reference: Reference
    digest: str
    """Of the documents, so that a replay against other ones is refused."""


def _digest(matter: Matter) -> str:
    return hashlib.sha256(repr(sorted(matter.documents.items())).encode()).hexdigest()[:16]


class LiabilityTask(ScoredTask[LiabilityData, Desk, LiabilityTaskConfig]):
    scorer = VERDICT_SCORER

    def __init__(self, data: LiabilityData, config: LiabilityTaskConfig | None = None) -> None:
        super().__init__(data, config)
        if self.config.reward_mode != "auto":
            self.scorer = SCORER  # type: ignore[misc]  # this task's own, in place of the class's

    def answer_key(self) -> AnswerKey:
        reference, config = self.data.reference, self.config
        matter = reference.load()
        if _digest(matter) != self.data.digest:
            cause = f"; is {HOLDOUT_VAR} the same?" if reference.split == "holdout" else ""
            raise MatterError(f"{reference.id}: the documents are not those of this task{cause}")
        if not self.uses_judge() and not all(isinstance(i, PlantedIssue) for i in matter.issues):
            raise MatterError(
                f"{reference.id}: anchors derived from criteria need a judge; set judge_model and "
                "judge_base_url, or give every criterion an entry in anchors.json"
            )
        checked = matter.key or self.uses_judge() or config.reward_mode != "auto"
        if reference.split != "public" and not checked:
            raise MatterError(
                f"{reference.matter}: only a phrase reader would score it, and word salad can "
                f"satisfy one. For the {reference.split} split, set judge_model and judge_base_url, "
                "write the matter in format 2, or accept that by naming reward_mode r0 or r1"
            )
        return AnswerKey(
            matter, Gates(config.min_deliverable_chars, config.require_matter_identity)
        )

    def settings(self) -> Mapping[str, Any]:
        config = self.config
        weights = Weights(
            false_flag=config.false_flag_weight, must_not_say=config.must_not_say_weight
        )
        mode = {} if config.reward_mode == "auto" else {"mode": config.reward_mode}
        return {**mode, "weights": weights}

    def uses_judge(self) -> bool:
        mode = self.config.reward_mode
        return self.config.judged if mode == "auto" else SCHEDULES[mode].judged

    def reply(self, trace: Trace) -> Submission:
        info = trace.info
        findings = tuple(info.get(FINDINGS, ()))
        return Submission(info.get(SAVED, {}), trace.last_reply, info.get(DRAFT, ""), findings)

    async def setup(self, trace: Trace, runtime: vf.Runtime) -> None:
        await super().setup(trace, runtime)
        key, size = self.answer_key(), self.config.page_chars
        trace.state = Desk(
            documents={name: pages(text, size) for name, text in key.matter.documents.items()},
            deliverables=key.matter.deliverables,
            entity=key.matter.entity,
            gates=key.gates,
            takes_findings=key.matter.key is not None,
        )

    async def finalize(self, trace: Trace, runtime: vf.Runtime) -> None:
        desk = trace.state
        trace.info[SAVED] = dict(desk.saved)
        trace.info[FINDINGS] = [filing.model_dump() for filing in desk.findings]
        if desk.draft and desk.draft not in desk.saved.values():
            trace.info[DRAFT] = desk.draft

    async def validate(self, runtime: vf.Runtime) -> bool | None:
        """The gold answer, where the matter gives one, must pass before any judge is asked."""
        key = self.answer_key()
        if (answer := gold(key.matter)) is None:
            return None
        require_top(self.scorer.score(answer, key, self.settings()), key.matter, str(self.data.id))
        return True


class LiabilityConfig(vf.TasksetConfig):
    task: LiabilityTaskConfig = LiabilityTaskConfig()
    split: Split = "public"
    """One fixed variant of each training matter, fresh ones, or the matters that are held out."""
    task_id: str = "all"
    """One matter's id, or `all`."""
    variants: int | None = Field(default=None, ge=1)
    """Variants of each matter. By default train has no end, and holdout has 20."""
    tasks_root: Path | None = None
    """A folder of your own matters."""
    source: Format = "factory"
    """The format of the matters under tasks_root."""

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if self.source == "lab" and (self.tasks_root is None or self.split != "public"):
            raise ValueError("source lab needs tasks_root, and has only the public split")
        if self.variants is not None and self.split == "public":
            raise ValueError("variants needs split train or holdout")
        return self


def references(config: LiabilityConfig) -> Iterator[Reference]:
    root = config.tasks_root.expanduser().resolve() if config.tasks_root else SHIPPED
    found = matter_ids(root)
    if config.task_id != "all":
        if config.task_id not in found:
            known = ", ".join(itertools.islice(found, 20)) + ", ..." * (len(found) > 20)
            raise MatterError(f"task_id: no matter {config.task_id!r}; there are {known}")
        found = [config.task_id]
    found = [name for name in found if in_split(path_of(root, name), config.split)]
    if not found:
        what = (
            f"no matter under {root} is" if config.task_id == "all" else f"{config.task_id} is not"
        )
        raise MatterError(f"{what} in the {config.split} split; the holdout has matters of its own")
    count = config.variants or {"public": 1, "holdout": 20}.get(config.split)
    for variant in range(count) if count else itertools.count():
        for name in found:
            yield Reference(
                matter=name,
                root=root if config.tasks_root else None,
                source=config.source,
                split=config.split,
                variant=variant,
            )


# verifiers bounds a taskset's task type by the base state and config, invariantly.
class LiabilityTaskset(vf.Taskset[LiabilityTask, LiabilityConfig]):  # type: ignore[type-var]
    def __init__(self, config: LiabilityConfig) -> None:
        super().__init__(config)
        self.INFINITE = config.split == "train" and config.variants is None

    def load(self) -> Iterator[LiabilityTask]:
        if self.config.split == "train" and self.config.task.reward_mode != "auto":
            logger.warning(
                "reward_mode %s pays for guessing. It is for comparison, not for training.",
                self.config.task.reward_mode,
            )
        for reference in references(self.config):
            matter = reference.load()
            data = LiabilityData(  # type: ignore[call-arg]  # a default that mypy cannot see
                id=reference.id,
                name=matter.title,
                system_prompt=system_prompt(matter),
                prompt=user_prompt(matter, guided=reference.source == "factory"),
                reference=reference,
                digest=_digest(matter),
            )
            task = LiabilityTask(data, self.config.task)
            task.answer_key()
            yield task

    @classmethod
    def toolsets(cls, config: LiabilityConfig) -> list[vf.Toolset[Any, Any]]:
        return [MatterTools(vf.SharedToolsetConfig())]


class LiabilityEnvConfig(ScoredEnvConfig):
    agent: vf.AgentConfig = local_agent(max_turns=60)


class LiabilityEnv(ScoredEnv, vf.Env[LiabilityEnvConfig]):
    pass
