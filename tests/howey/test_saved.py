"""What release 0.1.0 saved: a scenario file, exported rows with perfect replies, and a run."""

import json
from pathlib import Path

import pytest

from crypto_law_howey.answers import oracle
from crypto_law_howey.scenarios import scenarios_in
from crypto_law_howey.trainers import answer_key, howey_reward
from rewardspec_legal.howey.card import CONNECTIONS
from rewardspec_legal.howey.scorer import grade
from support.runs import rewardspec
from support.vf import Run, vf_replay

SAVED = Path(__file__).parent / "saved_by_0_1_0"
ROWS = [json.loads(line) for line in (SAVED / "rows.jsonl").read_text().splitlines()]


def test_a_format_1_file_loads_and_scores():
    found = scenarios_in(SAVED / "scenarios.jsonl").values()
    assert [grade(scenario, oracle(scenario)).reward for scenario in found] == [1, 1]


@pytest.mark.parametrize("row", ROWS, ids=range(len(ROWS)))
def test_a_retired_connection_is_earned_under_the_old_card_and_the_new(row):
    scenario = answer_key(row["scenario"])
    assert scenario.key["expectation_of_profits"][0].connection not in CONNECTIONS
    assert all(connection.id in CONNECTIONS for connection in scenario.connections)
    replies = [row["reply"], oracle(scenario)]
    assert howey_reward(replies, scenario=[row["scenario"]] * 2) == [1, 1]
    assert answer_key(scenario.model_dump_json()).key == scenario.key


def test_a_run_opens_in_report(tmp_path):
    page = tmp_path / "report.html"
    done = rewardspec("report", SAVED / "run", "-o", page, cwd=tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "dev-001" in page.read_text("utf-8")


def test_a_replay_is_refused_with_the_cause(tmp_path):
    traces = vf_replay(Run(SAVED / "run", 0, ""), tmp_path / "again", check=False).traces
    assert len(traces) == 2
    for trace in traces:
        assert not trace["ok"]
        assert "the run was made with another release's data" in json.dumps(trace["errors"])
