"""Proofs about a Task of verifiers 0.4."""

# ruff: noqa: E501 - programs put to the prover, one to a line

import pytest

from support.proving import load, reading_of, rough_readings_of, solver_proves

ENVIRONMENT = """
import verifiers.v1 as vf
from pydantic import field_validator
from verifiers.v1.configs.task import TaskConfig

class Data(vf.TaskData):
    answer: str
    points: int = 1

class Config(TaskConfig):
    bonus: float = 0.5

class Plain(vf.Task[Data, vf.State, Config]):
    @vf.reward(weight=2)
    async def right(self, task, trace):
        return float(trace.last_reply == task.answer)

    @vf.reward
    async def tagged(self, trace):
        return self.config.bonus if "<a>" in trace.last_reply else 0.0

class Stripped(vf.Task[Data]):
    @vf.reward
    async def r(self, trace):
        return 2.0 if trace.last_reply.startswith(" ") else float(trace.task.data.answer == "")

class Turns(vf.Task[Data]):
    @vf.reward
    async def r(self, trace):
        return 2.0 if trace.num_turns == 70001 else 0.0

class Truncated(vf.Task[Data]):
    @vf.reward
    async def r(self, trace):
        return 2.0 if trace.is_truncated else 0.0

class Stopped(vf.Task[Data]):
    @vf.reward
    async def r(self, trace):
        return 2.0 if trace.stop_condition else 0.0

class ThroughAProperty(vf.Task[Data]):
    @vf.reward
    async def r(self, task):
        return 2.0 if task.prompt_text == "a needle" else 0.0

class Doubled(Data):
    @field_validator("answer")
    @classmethod
    def doubled(cls, text):
        return text * 2

class Validated(vf.Task[Doubled]):
    @vf.reward
    async def r(self, task, trace):
        return 2.0 * (len(task.answer) > 1_500_000)
"""
CLAIM = """
REWARD = rubric({target!r})
@invariant
def claim(reply: str, answer: str) -> bool:
    return REWARD(reply, *[answer][: len(REWARD.columns)]) <= {top}
"""
UNPROVED = ("Turns", "Truncated", "Stopped", "ThroughAProperty", "Validated")


@pytest.fixture(scope="module")
def claim_about(tmp_path_factory):
    (file := tmp_path_factory.mktemp("task") / "task_env.py").write_text(ENVIRONMENT)
    return lambda task, top: load(CLAIM.format(target=f"{file}:{task}", top=top)).claim


@pytest.mark.parametrize(("task", "top"), [("Plain", 2.5), ("Stripped", 1)])
def test_a_reward_of_the_reply_and_the_data_is_proved(claim_about, task, top):
    assert solver_proves(reading_of(claim_about(task, top)))
    assert not solver_proves(reading_of(claim_about(task, top - 0.1)))


def test_a_proof_names_the_config(claim_about):
    assert "Config has its defaults" in reading_of(claim_about("Plain", 3)).machine.notes


@pytest.mark.parametrize("task", UNPROVED)
def test_what_only_a_rollout_shows_is_not_pinned(claim_about, task):
    claim = claim_about(task, 1)
    assert not any(map(solver_proves, [reading_of(claim), *rough_readings_of(claim)]))


HEAD = """
import functools
import verifiers.v1 as vf
from verifiers.v1.configs.task import TaskConfig
class Config(TaskConfig):
    level: float = 1.0
def tune(task, **values):
    for name, value in values.items(): {tune}
class Timed:
    def __init__(self, work): functools.update_wrapper(self, work)
    def __get__(self, task, cls=None): return functools.update_wrapper(functools.partial(self, task), self) if task else self
    async def __call__(self, task): return await self.__wrapped__(task)
class T(vf.Task[vf.TaskData, vf.State, Config]):
    top = 1.0
    @vf.reward
    async def r(self, trace):
        return self.top * self.config.level * (trace.last_reply == "a")
"""


@pytest.mark.parametrize(
    ("more", "is_proved"),
    [
        ("    async def setup(self, trace, runtime): await runtime.write('a', b'')", True),
        ("    @vf.metric\n    async def m(self, trace): return len(trace.last_reply)", True),
        ("    @vf.stop\n    async def s(self, trace): self.top = 2.0", False),
        ("    @vf.stop\n    async def s(self, trace): trace.record_reward('x', 5)", False),
        ("    @vf.metric\n    async def m(self, trace): return trace.record_reward('x', 5) or 0", False),
        ("    async def finalize(self, trace, runtime): trace.record_reward('x', 5)", False),
        ("    async def finalize(self, trace, runtime): trace.root_reply = 'a'", False),
        ("    async def setup(self, trace, runtime): self.data = None", False),
        ("    async def setup(self, trace, runtime): tune(self, top=2.0)", False),
        ("    @vf.reward\n    def plain(self): return 0.0", False),
        ("    @vf.reward\n    @Timed\n    async def timed(self): return 1.0", False),
        ("    @vf.reward\n    async def live(self, runtime=None): return 2.0 if runtime else 0.0", False),
        ("def harder(task): task.config.level = 2.0", False),
    ],
)  # fmt: skip
def test_nothing_is_proved_where_other_code_may_change_the_reward(tmp_path, more, is_proved):
    tune = "setattr(task, name, value)" if "tune(" in more else "print(name)"
    (file := tmp_path / f"{tmp_path.name}.py").write_text(HEAD.format(tune=tune) + more)
    reading = reading_of(load(CLAIM.format(target=f"{file}:T", top=1)).claim)
    assert solver_proves(reading) is is_proved
    assert any("metrics are not called" in x for x in reading.machine.notes) is (
        is_proved and "metric" in more
    )
