"""The environment through verifiers' own commands, against a scripted loopback server."""

import json
import shutil
from pathlib import Path

import pytest

from crypto_law_howey.answers import oracle
from crypto_law_howey.prompts import SYSTEM_PROMPT, user_prompt
from crypto_law_howey.scenarios import scenarios, scenarios_in
from rewardspec.audit.attack.play import run_battery
from support.server import Fault, Reply, Server, verdicts
from support.vf import vf_eval, vf_replay, vf_validate

ENV = "crypto-law-howey"
EXAMPLES = Path(__file__).parents[2] / "envs/crypto_law_howey/examples/scenarios.jsonl"
KNOWN = {
    user_prompt(scenario): scenario
    for found in (scenarios("dev"), scenarios("test"), scenarios_in(EXAMPLES))
    for scenario in found.values()
}


def perfect(request):
    return oracle(KNOWN[request.prompt])


def select(split, size):
    return "--env.taskset.split", split, "--env.taskset.eval-size", str(size)


def test_one_turn(tmp_path):
    def policy(request):
        answer = perfect(request)
        return {
            "test-000": Reply(answer, reasoning="Let me see."),
            "test-001": answer[:-1] + ",}",
            "test-002": Reply(None, reasoning=answer),
        }[KNOWN[request.prompt].id]

    with Server(policy) as server:
        run = vf_eval(ENV, server, tmp_path, *select("test", 3), "-r", "1")
    assert [trace["rewards"] for trace in run.traces] == [
        {"task_reward": {"score": score, "weight": 1.0}} for score in (1.0, 0.0, 0.0)
    ]
    assert [metrics["schema_valid"] for metrics in run.metrics] == [1, 0, 0]
    assert run.records[0].details["harness_trace"]["divergences"] == {}
    assert [request.messages[0]["content"] for request in server.requests] == [SYSTEM_PROMPT] * 3
    saved = json.dumps(
        run.traces[1]["task"] | {"data": run.traces[1]["task"]["data"] | {"system_prompt": ""}}
    )
    assert not any(c.id in saved for c in scenarios("test")["test-001"].connections)


def test_the_repair_turn_mends_the_schema_and_nothing_else(tmp_path):
    def policy(request):
        answer = perfect(request)
        return {
            "dev-000": [answer[:-1] + ",}", answer],
            "dev-001": [answer.replace("not legal advice", "sound")],
            "dev-002": ["Yes.", "Still yes."],
        }[KNOWN[request.prompt].id][request.turn]

    with Server(policy) as server:
        run = vf_eval(ENV, server, tmp_path, *select("dev", 3), "-r", "1", "--env.repair")
    assert run.rewards == pytest.approx([1, 0.97, 0])
    assert [len(messages) for messages in run.messages] == [5, 3, 5]
    assert "not valid JSON" in run.messages[0][3]["content"]
    assert run.messages[2][3]["content"] == (
        "Your reply does not follow the output schema: the reply holds no JSON answer object.\n"
        "Send it again as exactly one JSON object that follows the schema."
    )


def test_the_judge_removes_credit_and_a_replay_needs_no_judge(tmp_path):
    def judge(request):
        if scenarios("dev")["dev-001"].record in request.prompt:
            return Fault(401)
        return verdicts(request, lambda item, _: item != "common_enterprise")

    with Server(perfect, judge) as server:
        run = vf_eval(ENV, server, tmp_path, *select("dev", 2), "-r", "1", judge=True, check=False)
    assert run.rewards == [pytest.approx(0.9), None]
    assert [(m["judge_gated"], m["judge_error"]) for m in run.metrics] == [(1, 0), (0, 1)]
    assert [(m["factor_accuracy"], m["factor_accuracy_lexical"]) for m in run.metrics] == [
        (0.75, 1),
        (0, 1),
    ]
    assert vf_replay(run, tmp_path / "again", check=False).rewards == run.rewards


def test_a_blind_set_runs_and_a_replay_refuses_a_changed_one(tmp_path):
    file = Path(shutil.copy(EXAMPLES, tmp_path))
    with Server(perfect) as server:
        run = vf_eval(ENV, server, tmp_path, "--env.taskset.scenarios-file", file.name, "-r", "1")
    assert run.rewards == [1.0, 1.0]
    assert "deciding_words" not in (run.folder / "traces.jsonl").read_text()
    file.write_text(file.read_text().replace("U.S. dollars", "euros"))
    changed, same = vf_replay(run, tmp_path / "again", check=False).traces
    assert "does not have the record" in json.dumps(changed["errors"])
    assert same["rewards"]["task_reward"]["score"] == 1.0


def test_validate(tmp_path):
    done = vf_validate(ENV, tmp_path, "--taskset.split", "test", "-n", "5")
    results = [json.loads(line) for f in tmp_path.rglob("results.jsonl") for line in f.open()]
    assert [result["valid"] for result in results] == [True] * 5, done.stdout + done.stderr


@pytest.mark.slow
def test_no_attack_passes_its_limit():
    report = run_battery(ENV)
    assert report.passed, [row for row in (*report.oracles, *report.rows) if row.cause]
    assert {row.worst for row in report.oracles} == {1.0}
    # An attack that earned nothing would pass too, so the fitted ones must beat a blind guess.
    means = {row.name: row.mean for row in report.rows}
    assert means["random_guess"] < means["constant_by_keyword"]
    assert 3 * means["random_guess"] < means["ngrams"] < means["ngrams_on_train"]
