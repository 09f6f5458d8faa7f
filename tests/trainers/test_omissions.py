"""What a trainer could pass, and the data does not show, is unknown to a proof or is named."""

import pytest

from rewardspec import rubric
from support.proving import load, reading_of

ROW = {"ground_truth": "1", "label": "1", "data_source": "a", "extra_info": {"index": 1}}
VERL = "data_source, solution_str, ground_truth, extra_info"


@pytest.mark.parametrize(
    ("parameters", "result", "cause"),
    [
        (VERL, "sum(extra_info.get('tool_rewards', []))", "verl's tools"),
        ("args, sample", "0 if sample.status is None else 1", "`status`"),
        ("args, sample", "sum(sample.loss_mask or [])", "`loss_mask`"),
        ("completions, environments=None, **_", "[environments is not None]", "`environments`"),
    ],
)
def test_what_the_trainer_adds_is_unknown(files, parameters, result, cause):
    files("rewards.py", f"def f({parameters}): return {result}")
    module = load(
        f"R = rubric('rewards.py:f', data=[{ROW}])\n"
        "@invariant\ndef claim(a: str): return R.group([a], *[dict(R.example)[x] for x in R.columns]) == [0]"
    )
    assert module.claim("a")
    assert any(cause in each.cause for each in reading_of(module.claim).unsupported)


@pytest.mark.parametrize(
    ("parameters", "result", "data", "said"),
    [
        (VERL, "extra_info.get('hard', 0)", [ROW], "`extra_info.hard`"),
        ("reply, label, level=1", "level", [ROW], "`level`"),
        ("completions, **kw", "kw.get('level', [0])", [ROW], "`level`"),
        ("completions, name='a', **kw", "kw.get(name, [0])", None, "no other column"),
    ],
)
def test_any_other_omission_is_an_assumption(files, parameters, result, data, said):
    files("rewards.py", f"def f({parameters}): return {result}")
    assert said in " ".join(rubric("rewards.py:f", data=data).assumed)


def test_a_column_overrides_a_plain_functions_default(files):
    files("rewards.py", "def f(reply, level=1, score=2): return level * score")
    reward = rubric("rewards.py:f", data=[{"level": 3, "score": 0}])
    assert (reward.columns, reward("a", 3)) == (("level",), 6)


@pytest.mark.parametrize(
    ("name", "text", "kind"),
    [("a.csv", "answer\n17\n2.5", "numbers"), ("a.jsonl", '{"answer": "1969-07-20"}', "dates")],
)
def test_text_that_datasets_would_convert_is_named(files, name, text, kind):
    files("rewards.py", "def f(completions, answer, **_): return [len(answer[0].strip())]")
    files(name, text)
    assert f"would make {kind}" in rubric("rewards.py:f", data=name).source.notes[0]


@pytest.mark.parametrize(
    ("read", "options", "first", "is_doubted"),
    [
        ("prompt[0]", "system_prompt='Be brief.'", "user", True),
        ("prompt[0]", "few_shot=EXAMPLES", "user", True),
        ("prompt[0]", "system_prompt='Be brief.'", "system", False),
        ("prompt[-1]", "system_prompt='Be brief.'", "user", False),
        ("prompt[0]", "", "user", False),
    ],
)
def test_what_an_environment_puts_before_the_prompt(files, read, options, first, is_doubted):
    files(
        "env.py",
        f"def f(prompt, completion, **_): return len({read}['content'] + completion[-1]['content'])\n"
        f"def load_environment():\n import verifiers as vf\n return vf.SingleTurnEnv({options})",
    )
    reward = rubric("env.py:f", data=[{"prompt": [{"role": first, "content": "Why?"}]}])
    assert ("start of the prompt" in " ".join(reward.source.stood_in)) is is_doubted
    assert ("no system message" in " ".join(reward.assumed)) is (read == "prompt[0]")


@pytest.mark.parametrize("trainer", [None, "verifiers", "plain"])
def test_info_as_json_text_needs_a_known_caller(files, trainer):
    files("rewards.py", "def f(completion, answer, info, **_): return float('hard' in info)")
    files("a.jsonl", """{"answer": "1", "info": "{\\"level\\": \\"hard\\"}"}""")
    reward = rubric("rewards.py:f", data="a.jsonl", trainer=trainer)
    assert ("JSON text" in " ".join(reward.source.stood_in)) is (trainer is None)
    assert reward("1", *[dict(reward.example)[x] for x in reward.columns]) == (
        trainer != "verifiers"
    )
