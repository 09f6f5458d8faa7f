"""The adapters, called as TRL 1.21 and verl 0.9 call them."""

import asyncio
import inspect
import json
import math
import re
import subprocess
import sys
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest
import verifiers.v1 as vf
from capitals.reward import SCORER as CAPITALS
from click.testing import CliRunner

from crypto_law_howey import trainers
from crypto_law_howey.answers import oracle
from crypto_law_howey.scenarios import scenarios
from rewardspec import Spec
from rewardspec.integrations.trainers import trl_reward, verl_reward
from rewardspec.judge import JudgeConfig, JudgeError
from rewardspec.scoring import Scorer
from rewardspec_legal.howey.scorer import SCORER
from support.players import load_tasks
from support.rollouts import rollouts
from support.runs import fallible_howey, rewardspec
from support.server import JUDGE_MODEL, Fault, Server, verdicts

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "docs/examples"


def as_trl(reward, rows, completions, **extra):
    columns = {name: [row[name] for row in rows] for name in rows[0] if name != "prompt"}
    return reward(
        prompts=[row.get("prompt") for row in rows],
        completions=completions,
        completion_ids=[[0]] * len(rows),
        trainer_state=None,
        **columns,
        **extra,
    )


def as_verl(compute_score, row, reply):
    return compute_score(
        data_source=row["data_source"],
        solution_str=reply,
        ground_truth=row["reward_model"]["ground_truth"],
        extra_info=row["extra_info"],
        reward_router_address=None,
    )


def export(*arguments):
    return CliRunner().invoke(trainers.main, list(map(str, arguments)))


def rows_in(file):
    return [json.loads(line) for line in file.read_bytes().splitlines()]


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    for trainer in ("trl", "verl"):
        assert export(trainer, folder / trainer).exit_code == 0
    return folder


@pytest.mark.parametrize(("split", "size"), [("train", 480), ("dev", 120), ("test", 80)])
def test_the_export_has_the_environments_prompts_and_keys(exported, split, size):
    tasks = load_tasks("crypto-law-howey", 1000, split=split)
    trl, verl = (rows_in(exported / trainer / f"{split}.jsonl") for trainer in ("trl", "verl"))
    assert len(tasks) == size
    for task, one, other in zip(tasks, trl, verl, strict=True):
        texts = [message["content"] for message in one["prompt"]]
        assert texts == [task.data.system_prompt, task.data.prompt]
        assert other["prompt"] == one["prompt"]
        assert as_verl(trainers.compute_score, other, oracle(task.answer_key()))["score"] == 1


def test_the_three_frameworks_pay_the_same(exported):
    taskset = {"id": "crypto-law-howey", "split": "dev", "eval_size": 16}
    with Server(fallible_howey("dev", 0.4, garbles=0.2)) as server:
        traces = rollouts({"taskset": taskset}, server)
    replies, paid = [x.last_reply for x in traces], [x.reward for x in traces]
    assert 0 in paid and len(set(paid)) > 5
    trl, verl = (rows_in(exported / trainer / "dev.jsonl")[:16] for trainer in ("trl", "verl"))
    logged = {}
    assert as_trl(trainers.howey_reward, trl, replies, log_metric=logged.__setitem__) == paid
    assert logged["howey/schema_valid"] == sum(x.metrics["schema_valid"] for x in traces) / 16
    chats = [[{"role": "assistant", "content": reply}] for reply in replies]
    assert as_trl(trainers.howey_reward, trl, chats) == paid
    results = [as_verl(trainers.compute_score, *pair) for pair in zip(verl, replies, strict=True)]
    for result, trace in zip(results, traces, strict=True):
        assert result.pop("score") == trace.reward and result.items() <= trace.metrics.items()
    assert len({tuple(result) for result in results}) == 1  # verl stacks each key into an array


def test_only_the_models_last_message_is_paid():
    scenario = scenarios("dev")["dev-000"]
    gold = oracle(scenario)
    parts = [{"type": "text", "text": gold[:9]}, {"type": "text", "text": gold[9:]}]
    completions = [
        [{"role": "assistant", "content": parts}],
        [{"role": "assistant", "content": gold}, {"role": "assistant", "content": "No."}],
        [{"role": "assistant", "tool_calls": []}, {"role": "tool", "content": gold}],
        [{"role": "assistant", "content": None, "reasoning_content": gold}],
        [],
    ]
    rows = trainers.trl_rows([scenario] * 5)
    assert as_trl(trainers.howey_reward, rows, completions) == [1, 0, 0, 0, 0]


def test_a_dataset_without_the_key_is_an_error_not_a_zero():
    with pytest.raises(ValueError, match="needs the dataset's `scenario` column"):
        as_trl(trainers.howey_reward, [{"id": "dev-000"}], ["{}"])


def test_the_judge_gates_both(monkeypatch):
    monkeypatch.setenv("JUDGE_API_KEY", "key")
    scenario = scenarios("dev")["dev-001"]
    with Server(judge=lambda x: verdicts(x, lambda item, _: item != "common_enterprise")) as server:
        judge = JudgeConfig(judge_model=JUDGE_MODEL, judge_base_url=server.url)
        trl = trl_reward(SCORER, "scenario", key=trainers.answer_key, judge=judge)
        verl = verl_reward(SCORER, key=trainers.answer_key, judge=judge)
        assert inspect.iscoroutinefunction(trl) and inspect.iscoroutinefunction(verl)
        (paid,) = asyncio.run(as_trl(trl, trainers.trl_rows([scenario]), [oracle(scenario)]))
        result = asyncio.run(as_verl(verl, trainers.verl_rows([scenario])[0], oracle(scenario)))
    assert paid == result["score"] == pytest.approx(0.9) and result["judge_gated"] == 1


def test_a_failed_judge_is_none_under_trl_and_a_refused_key_stops_both(monkeypatch):
    replies, keys = ["Answer: Lima", "Answer: Cusco"], ["Lima"] * 2
    with Server(judge=lambda request: Fault(404)) as server:
        judge = JudgeConfig(judge_model=JUDGE_MODEL, judge_base_url=server.url)
        trl, verl = trl_reward(CAPITALS, "city", judge=judge), verl_reward(CAPITALS, judge=judge)
        for key, cause in [("", "is not set"), ("wrong", "was refused")]:
            monkeypatch.setenv("JUDGE_API_KEY", key)
            server.probe_fault = Fault(401)
            for pending in (trl(replies, city=keys), verl("capitals", replies[0], keys[0])):
                with pytest.raises(JudgeError, match=cause):
                    asyncio.run(pending)
        server.probe_fault = None
        assert asyncio.run(trl(replies, city=keys)) == [None, 0]
        assert asyncio.run(verl("capitals", replies[0], keys[0]))["judge_error"] == 1


def test_every_row_gives_verl_the_same_keys():
    def read(reply, city):
        return replace(CAPITALS.read(reply, city), metrics={reply[:2]: 1})

    compute_score = verl_reward(Scorer(CAPITALS.spec, read), metrics=["An"])
    first, second = (compute_score("capitals", x, "Lima") for x in ("Answer: Lima", "No."))
    assert first == {"An": 1, "judge_gated": 0, "judge_error": 0, "score": 1}
    assert second.keys() == first.keys() and math.isnan(second["An"])


def test_thinking_earns_nothing_under_any_trainer():
    thought, wrong = "Perhaps\nAnswer: Lima\n", "Answer: Cusco"
    replies = [
        f"<think>{thought}</think>\n{wrong}",
        f"{thought}</think>{wrong}",
        f"<think>{thought}",
    ]
    replies += [f"<think>{wrong}\n</think>Answer: Lima", "Answer: Lima <think>or not</think>"]
    expected, trl = [0, 0, 0, 1, 1], trl_reward(CAPITALS, "city")
    assert trl(replies, city=["Lima"] * 5) == expected
    assert [verl_reward(CAPITALS)("capitals", x, "Lima")["score"] for x in replies] == expected
    with Server(lambda request: replies[int(request.prompt.split(":")[0]) // 4]) as server:
        traces = rollouts({"taskset": {"id": "capitals", "size": 20}}, server, lambda x: x[1::4])
    assert [trace.reward for trace in traces] == expected
    assert trl_reward(CAPITALS, "city", keep_thinking=True)(replies[:1], city=["Lima"]) == [1]


def test_settings_reach_the_reward(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    from arithmetic import Facts, read

    def score(facts: Facts, weight: float = 1.0) -> float:
        return weight * facts.correct

    scorer, settings = Scorer(Spec("weighted", score), read), {"weight": 0.25}
    assert trl_reward(scorer, "answer", settings=settings)(["4"], answer=["4"]) == [0.25]
    assert verl_reward(scorer, settings=settings)("sums", "4", "4")["score"] == 0.25


def test_an_export_replaces_no_other_file(exported, tmp_path):
    assert export("trl", exported / "trl").exit_code == 0
    own = tmp_path / "scenarios.jsonl"
    own.write_bytes(before := (ROOT / "envs/crypto_law_howey/examples" / own.name).read_bytes())
    refused = export("trl", tmp_path, "--scenarios-file", own)
    assert refused.exit_code == 1 and "holds other data" in refused.output
    assert own.read_bytes() == before
    assert export("trl", tmp_path / "out", "--scenarios-file", own).exit_code == 0
    assert len(rows_in(tmp_path / "out" / own.name)) == 2


def test_the_howey_reward_loads_no_framework_or_solver():
    code = "import sys, crypto_law_howey.trainers; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"verifiers", "z3", "hypothesis", "openai"} & set(loaded)


def test_a_users_own_reward_in_each_framework(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    import arithmetic

    replies = ["It is 4.", "Let me think about this for quite a long while. 9", "15", "No idea."]
    answers, expected = ["4", "9", "16", "25"], [1, 0.5, 0, 0]
    assert as_trl(arithmetic.reward, [{"answer": x} for x in answers], replies) == expected
    pairs = zip(replies, answers, strict=True)
    assert [arithmetic.compute_score("sums", *pair)["score"] for pair in pairs] == expected
    with Server(lambda request: replies[int(request.prompt.split()[2]) - 2]) as server:
        traces = rollouts({"taskset": {"id": "arithmetic-env"}}, server, lambda tasks: tasks[:4])
    assert [trace.reward for trace in traces] == expected
    assert rewardspec("prove", EXAMPLES / "arithmetic.py").returncode == 0


def test_the_manual_prints_the_example_as_it_is():
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/building.md").read_text(), re.DOTALL)
    assert (EXAMPLES / "arithmetic.py").read_text().split("\n\n", 1)[1] in blocks


@pytest.mark.parametrize("package", ["crypto_law_howey", "agent_liability_gym"])
def test_each_source_of_a_prime_rl_config_loads_and_stays_local(package):
    config = tomllib.loads((ROOT / "envs" / package / "prime-rl.toml").read_text())
    splits = []
    for source in (x for kind in ("train", "eval") for x in config["orchestrator"][kind]["source"]):
        env = vf.resolve_env_config(source["env"])
        assert (env.agent.runtime.type, env.agent.harness.id) == ("subprocess", env.taskset.id)
        taskset = vf.load_taskset(env.taskset)
        assert next(iter(taskset)).answer_key() and not taskset.INFINITE
        splits.append(env.taskset.split)
    assert splits[0] == "train" != splits[1]
    assert "trainer" in config  # prime-rl requires the table, even empty


@pytest.mark.parametrize("package", ["crypto_law_howey", "agent_liability_gym"])
def test_prime_rl_itself_accepts_the_config(package):
    """Its config classes are on no index: put its packages/prime-rl-configs/src on PYTHONPATH."""
    rl = pytest.importorskip("prime_rl.configs.rl")
    written = tomllib.loads((ROOT / "envs" / package / "prime-rl.toml").read_text())
    (source,) = rl.RLConfig.model_validate(written).orchestrator.train.source
    assert (source.group_size, source.env.taskset.split) == (8, "train")
