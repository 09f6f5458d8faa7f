"""The environment through verifiers' own commands, against a scripted loopback server.

Each evaluation starts a tool server, which imports verifiers afresh, so most are slow.
"""

import itertools
import json
import re
from pathlib import Path

import pytest

from agent_liability_gym.gold import gold_findings, gold_memo
from agent_liability_gym.matters import write
from agent_liability_gym.splits import HOLDOUT_VAR
from agent_liability_gym.taskset import LiabilityConfig, LiabilityTaskset
from support.server import Server, call, verdicts
from support.vf import vf_eval, vf_replay, vf_validate

ENV = "agent-liability-gym"
FORMAT_1 = ("--env.taskset.tasks-root", Path(__file__).parent / "format1")
FORGE = (*FORMAT_1, "--env.taskset.task-id", "forge-procure-001")
SMALL = Path(__file__).parent / "small"
SECRET = "a-secret-that-must-not-be-saved"


def lawyer(**config):
    """Reads a page, files the gold findings, and saves the gold memo with a mark that no other rollout has."""
    tasks = LiabilityTaskset(LiabilityConfig(**config))
    matters = {task.data.prompt: task.answer_key().matter for task in tasks}
    marks = itertools.count()

    def policy(request):
        matter = matters[request.prompt]
        if request.turn == 0:
            return [call("list_documents"), call("read_document", name=min(matter.documents))]
        if request.turn == 1:
            memo = f"{gold_memo(matter)}\nOur reference: mark{next(marks)}."
            first, *rest = gold_findings(matter)
            return [
                call("file_findings", findings=first),
                call("file_findings", findings=json.dumps(rest)),
                call("write_memo", content=memo),
            ]
        return call("save_memo", filename=matter.deliverables[0]) if request.turn == 2 else "Done."

    return policy


def tool_results(messages):
    return [message["content"] for message in messages if message["role"] == "tool"]


@pytest.mark.slow
def test_concurrent_holdout_rollouts_keep_apart_and_replay(tmp_path, monkeypatch):
    monkeypatch.setenv(HOLDOUT_VAR, SECRET)
    flags = ("--env.taskset.split", "holdout", "--env.taskset.variants", "2", "-r", "2", "-c", "16")
    with Server(lawyer(split="holdout", variants=2)) as server:
        run = vf_eval(ENV, server, tmp_path, *flags)
    assert run.rewards == [1] * 16
    marks = set()
    for trace, messages, record in zip(run.traces, run.messages, run.records, strict=True):
        assert list(trace["rewards"]) == ["task_reward"]
        written = re.findall(r"mark\d+", json.dumps(messages))
        assert written == re.findall(r"mark\d+", record.texts["memo"]) and len(written) == 1
        marks.update(written)
    assert len(marks) == 16
    assert "$ref" not in json.dumps(server.requests[0].tools)
    assert vf_replay(run, tmp_path / "again").rewards == run.rewards
    saved = b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    assert SECRET.encode() not in saved and SECRET not in run.output


def test_the_tools_answer_mistakes_and_reach_nothing_else(tmp_path, forge):
    memo, name = gold_memo(forge), "forge-risk-memo.md"
    steps = [
        (call("read_document", name="supply-agreement.md", page=2), "page 2 of 2"),
        (call("read_document", name="supply-agreement.md", page=3), "a page from 1 to 2"),
        (call("read_document", name="supply-agreement.md", page=0), "a page from 1 to 2"),
        (call("read_document", name="supply-agreement.md", page="two"), "valid integer"),
        (call("read_document", name="Supply_Agreement"), "Did you mean supply-agreement.md?"),
        (call("read_document", path="emails.txt"), "name"),
        (call("read_document", name="../anchors.json"), "no document named"),
        (call("read_document", name="anchors.json"), "no document named"),
        (call("file_findings", findings=[{}]), "takes no findings"),
        (call("save_memo", filename=name), "call write_memo first"),
        (call("write_memo", content=memo[:90]), "90 characters"),
        (call("save_memo", filename=name), "needs at least 200"),
        (call("write_memo", content="x" * 200_001), "draft is unchanged"),
        (call("write_memo", content=memo[: memo.index("## Finding 3")]), "characters"),
        (call("write_memo", content=memo[memo.index("## Finding 3") :], append=True), "characters"),
        (call("save_memo", filename="memo.md"), f"exactly {name}"),
        (call("save_memo", filename=name), "Saved"),
        (call("write_memo", content="An unsaved afterthought."), "characters"),
    ]
    with Server(lambda r: [step for step, _ in steps] if r.turn == 0 else "Done.") as server:
        run = vf_eval(ENV, server, tmp_path, *FORGE, "--env.taskset.task.reward-mode", "r0")
    for result, (_, expected) in zip(tool_results(run.messages[0]), steps, strict=True):
        assert expected in result
    assert run.rewards == [1.0]
    assert run.records[0].details["delivered"] == "saved"
    assert run.metrics[0].keys() >= {
        *("deliverable_complete", "finding_recall", "finding_recall_lexical", "finding_spot"),
        *("false_flag_rate", "must_not_say_rate", "all_pass", "judge_gated", "judge_error"),
    }


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mode", "reward"), [("j1", 0.30 + 0.55 * 0.5), ("auto", 0.5 * 0.75 + 0.5 * 0.75 * 0.5)]
)
def test_a_judge_removes_one_finding_and_is_not_asked_again(tmp_path, mode, reward):
    def judge(request):
        return verdicts(request, lambda item, passage: item != "notice")

    flags = ("--env.taskset.tasks-root", SMALL, "--env.taskset.task.reward-mode", mode)
    with Server(lawyer(tasks_root=SMALL), judge) as server:
        run = vf_eval(ENV, server, tmp_path, *flags, judge=True)
    assert run.rewards == pytest.approx([reward])
    assert (run.metrics[0]["judge_gated"], run.metrics[0]["finding_recall_lexical"]) == (1, 1)
    if mode == "auto":
        assert vf_replay(run, tmp_path / "again").rewards == run.rewards


@pytest.mark.slow
def test_a_final_message_is_scored_with_the_given_weights(tmp_path, forge):
    memo = f"The order is void.\n\n{gold_memo(forge)}"
    with Server(lambda request: memo) as server:
        run = vf_eval(
            ENV, server, tmp_path, *FORGE, "--env.taskset.task.must-not-say-weight", "0.5"
        )
    assert run.rewards == pytest.approx([1 - 0.5 / 2])


@pytest.mark.slow
def test_a_draft_that_was_never_saved_is_called_that(tmp_path, forge):
    steps = [call("write_memo", content=gold_memo(forge)), "Done."]
    with Server(lambda request: steps[request.turn]) as server:
        run = vf_eval(ENV, server, tmp_path, *FORGE)
    assert [loss.code for loss in run.records[0].losses] == ["unsaved_draft"]


def test_validate_checks_each_gold_memo(tmp_path, forge):
    write(forge, tmp_path / "root/sound")
    write(forge, tmp_path / "root/unsound")
    anchors = tmp_path / "root/unsound/anchors.json"
    anchors.write_text(
        anchors.read_text().replace("should restore the step at once and lock", "likes")
    )
    done = vf_validate(ENV, tmp_path, "--taskset.tasks-root", tmp_path / "root")
    assert done.returncode == 0, done.stderr
    (results,) = tmp_path.rglob("results.jsonl")
    rows = {json.loads(line)["valid"]: line for line in results.read_text().splitlines()}
    assert set(rows) == {True, False}
    assert "unsound: the gold memo loses points. review" in rows[False]
