"""A Task of verifiers 0.4 earns what its own `score` records."""

import pytest

from rewardspec import rubric
from rewardspec.source.fingerprint import extraction_fingerprint, gaps
from rewardspec.trainers import CannotCall, RewardFailed

HEAD = """
import verifiers.v1 as vf
from verifiers.v1.configs.task import TaskConfig
class Data(vf.TaskData):
    answer: str
def same(task, trace): return float(trace.last_reply == task.answer)
async def plugged(task, trace): return same(task, trace)
class T(vf.Task[Data]):
"""
REWARD = " @vf.reward\n async def {}(self, trace): return {}\n"
SAME = "same(self.data, trace)"
METRIC = f" @vf.metric\n async def hit(self, trace): return {SAME}\n"
HOOK = " async def {}(self, trace, runtime): {}\n"
ROW = {"prompt": "?", "answer": "7"}


def paid(rubric):
    return [each.total for each in rubric.score(["7", "8"], ROW)]


@pytest.mark.parametrize(
    ("body", "target"),
    [
        (METRIC + REWARD.format("r", "trace.metrics.get('hit', 0)"), "T"),
        (METRIC + REWARD.format("r", "trace.metrics['hit']") + REWARD.format("s", "5"), "T.r"),
        (
            HOOK.format("finalize", f"trace.info['a'] = {SAME}")
            + HOOK.format("setup", "await runtime.write('a')")
            + REWARD.format("r", "trace.info.get('a', 0)"),
            "T",
        ),
        (HOOK.format("finalize", f"self.a = {SAME}") + REWARD.format("r", "self.a"), "T"),
        (REWARD.format("r", "{'k': 9}") + REWARD.format("s", f"{{'k': {SAME}}}"), "T"),
        (REWARD.format("r", "dict(k=9)") + REWARD.format("s", f"dict(k={SAME})"), "T"),
        (
            REWARD.format("r", "5"),
            "T(Data(answer=''), TaskConfig(rewards={'r': {'fn': 'rewards:plugged'}}))",
        ),
    ],
)
def test_what_methods_alone_do_not_show_is_scored_by_verifiers(loaded, body, target):
    rubric = loaded(HEAD + body, target)
    assert paid(rubric) == [1, 0]
    assert "through verifiers' own code" in rubric.stood_in[0]


def test_independent_methods_stay_terms_with_the_configs_weights(loaded):
    body = HOOK.format("setup", "await runtime.write('a')") + METRIC
    body += REWARD.format("r", SAME) + REWARD.format("s", "{'k': 1}")
    rubric = loaded(HEAD + body, "T(Data(answer=''), TaskConfig(rewards={'r': {'weight': 3}}))")
    assert (paid(rubric), len(rubric.terms), rubric.stood_in) == ([4, 1], 2, [])


def test_a_failure_inside_score_is_the_rewards_own(loaded):
    with pytest.raises(RewardFailed, match="raises KeyError: 'miss'"):
        paid(loaded(HEAD + METRIC + REWARD.format("r", "trace.metrics['miss']"), "T"))


def test_a_hook_that_needs_a_runtime_cannot_be_called(loaded):
    body = HOOK.format("finalize", "trace.info['a'] = await runtime.read('a')")
    with pytest.raises(CannotCall, match="only a real rollout has"):
        paid(loaded(HEAD + body + REWARD.format("r", "trace.info['a']"), "T"))


def test_a_reply_has_tokens(loaded):
    rubric = loaded(HEAD + REWARD.format("r", "trace.num_output_tokens"), "T")
    short, long = (each.total for each in rubric.score(["7", "It is surely 7."], ROW))
    assert 0 < short < long


def test_a_trace_has_what_verifiers_sets_before_it_scores(loaded):
    done = "trace.stop_condition == 'agent_completed' and trace.agent.trainable"
    assert paid(loaded(HEAD + REWARD.format("r", f"float({done})"), "T")) == [1, 1]


@pytest.mark.parametrize("field", ["timing.agent.duration", "agent.config.model", "task.key"])
def test_what_only_a_rollout_sets_is_no_fault_of_the_reward(loaded, field):
    with pytest.raises(CannotCall, match="only a real rollout sets"):
        paid(loaded(HEAD + REWARD.format("r", f"float(trace.{field})"), "T"))


def test_a_message_that_verifiers_would_not_pass_is_no_fault_of_the_reward(loaded):
    rubric = loaded(HEAD + REWARD.format("r", "len(trace.nodes)"), "T")
    with pytest.raises(CannotCall, match="a message is none of verifiers'"):
        rubric.score([[{"role": "narrator", "content": "7"}]], ROW)


WITH_PARTS = """
import verifiers.v1 as vf
from verifiers.v1.configs.task import TaskConfig
class Data(vf.TaskData):
    answer: str
    def is_right(self, text): return self.answer == text
class Config(TaskConfig):
    partly: float = 0.1
class State(vf.State):
    cost: float = 0.2
class T(vf.Task[Data, State, Config]):
    @vf.reward
    async def r(self, trace):
        return self.data.is_right(trace.last_reply) or self.config.partly - trace.state.cost
"""


@pytest.mark.parametrize(("old", "new"), [("==", "in"), ("0.1", "0.9"), ("0.2", "0.3")])
def test_a_fingerprint_covers_a_tasks_data_settings_and_state(files, old, new):
    def fingerprint(name, source):
        files(f"{name}.py", source)
        reward = rubric(f"{name}.py:T")
        assert not gaps(reward)
        return extraction_fingerprint(reward)

    before = fingerprint("one", WITH_PARTS)
    assert before == fingerprint("same", WITH_PARTS)
    assert before != fingerprint("other", WITH_PARTS.replace(old, new))


@pytest.mark.parametrize(
    ("more", "is_doubted"),
    [
        ("class S(vf.TasksetConfig): task: Config = Config()", False),
        ("class S(vf.TasksetConfig): task: Config = Config(partly=2)", True),
        ("class Harder(Config): partly: float = 0", True),
    ],
)
def test_a_class_is_not_proved_on_defaults_that_its_file_replaces(loaded, more, is_doubted):
    assert any("other settings" in x for x in loaded(WITH_PARTS + more, "T").stood_in) is is_doubted
