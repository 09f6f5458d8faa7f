"""`rewardspec check`, on rewards in each trainer's shape."""

import json
import textwrap

import pytest

from support.proving import command, prove_json

REWARDS = """
import re

def trl(prompts, completions, solution, **kwargs):
    rewards = []
    for completion, gold, level in zip(completions, solution, kwargs["level"]):
        found = re.search(r"<answer>(.*)</answer>", completion[0]["content"])
        rewards.append(None if level == "skip" else 0.0 if not found else 1.0 if found[1] == gold else 0.2)
    return rewards

def verl(data_source, solution_str, ground_truth, extra_info=None):
    guess = float(solution_str.split("####")[-1])
    return {"score": min(max(1 - abs(guess - ground_truth["target"]), 0.0), 1.0)}

class Rubric:
    weight = 0.5

    async def score(self, completion, answer, **kwargs):
        return self.weight * await judge(completion[-1]["content"], answer)

async def judge(text, answer):
    raise SystemExit("the real judge was called")
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "my-rewards.py").write_text(textwrap.dedent(REWARDS))
    return tmp_path


def check(folder, function, *flags):
    done = command(
        "check", f"my-rewards.py:{function}", "--json", "--timeout", 40, *flags, cwd=folder
    )
    return done.returncode, json.loads(done.stdout)


def unproved(folder):
    return [name for name, x in prove_json(cwd=folder)[1].items() if x["verdict"] != "proved"]


def statuses(report):
    return {hole["kind"]: hole["status"] for hole in report["holes"]}


@pytest.mark.slow
def test_a_trl_reward_and_the_claims_that_it_leaves(folder):
    _, report = check(folder, "trl", "--write", "proofs/kept.py")
    assert (report["trainer"], report["chat"]) == ("TRL", True)
    assert (report["inputs"], report["can_be_none"]) == ({"solution": "str", "level": "str"}, [])
    assert report["range"] == {
        "low": {"reached": 0.0, "proved": 0.0},
        "high": {"reached": 1.0, "proved": 1.0},
    }
    assert {statuses(report)[kind] for kind in ("error", "unbounded", "blind")} == {"proved"}
    assert (report["empty_reply"], report["format_only_reply"]["earns"]) == (0.0, 0.2)
    assert unproved(folder) == ["brittle_witness"]
    (folder / "my-rewards.py").write_text(REWARDS.replace("0.2", "0.3"))
    assert "format_only_witness" in unproved(folder)


def test_a_witness_is_refuted_until_the_reward_is_mended(folder):
    status, report = check(folder, "verl", "--write", "proofs/kept.py")
    assert (status, report["trainer"], statuses(report)["error"]) == (1, "verl", "found")
    assert report["results"][0]["outcome"].startswith("raises ValueError")
    assert prove_json("-k", "error_witness", cwd=folder)[0] == 1
    mended = REWARDS.replace('float(solution_str.split("####")[-1])', "len(solution_str)")
    (folder / "my-rewards.py").write_text(mended)
    assert prove_json("-k", "error_witness", cwd=folder)[0] == 0


@pytest.mark.slow
def test_an_async_method_with_an_outside_judge(folder):
    flags = "--outside", "judge=bool", "--same-answers", "--write", "proofs/kept.py"
    _, report = check(folder, "Rubric.score", *flags)
    assert (report["trainer"], report["range"]["high"]["proved"]) == ("verifiers", 0.5)
    assert prove_json(cwd=folder)[0] == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["my-rewards.py"], "name the function too"),
        (["missing.py:f"], "no such file"),
        (["my-rewards.py:f"], "It defines trl, verl, Rubric, judge"),
        (["my-rewards.py:trl", "--outside", "oracle=bool"], "has no effect"),
        (["my-rewards.py:trl", "--same-answers"], "has no effect"),
        (["my-rewards.py:trl", "--type", "solution=Nothing"], "built-in types"),
        (["my-rewards.py:trl", "--write", "my-rewards.py"], "exists, and is left as it is"),
    ],
)
def test_wrong_usage_names_its_cause(folder, arguments, message):
    done = command("check", *arguments, cwd=folder)
    assert (done.returncode, message in done.stderr, "Traceback" in done.stderr) == (2, True, False)


STUCK = """
import re
from concurrent.futures import ThreadPoolExecutor
POOL = ThreadPoolExecutor(2)
def parse(text):
    return float(bool(re.search(r"<think>\\s*([\\s\\S]*?)\\s*</think>\\s*<answer>", text)))
def threaded(response):
    return POOL.submit(parse, response).result()
"""


@pytest.mark.slow
def test_a_worker_thread_that_is_stuck_ends_one_search_and_not_the_command(folder):
    (folder / "my-rewards.py").write_text(STUCK)
    _, found = check(folder, "threaded")
    [slow] = (each for each in found["holes"] if each["kind"] == "slow")
    assert "ended early at my-rewards.py:8" in slow["summary"]
