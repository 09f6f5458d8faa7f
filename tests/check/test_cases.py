"""Each reward of the benchmark has its hole found, by a witness that holds, and its twin has none."""

import json
from pathlib import Path

import pytest

from rewardspec import processes
from rewardspec.check.holes import bad_key, error
from rewardspec.check.holes.hole import Status
from rewardspec.check.hunt import SEARCHES, Met
from rewardspec.check.study import study_of
from rewardspec.trainers import RewardFailed, load_rubric, read_rows

FOLDERS = sorted(
    x.parent for x in (Path(__file__).parents[2] / "benchmarks/holes").glob("*/*/case.json")
)
CASES = {folder: json.loads((folder / "case.json").read_text()) for folder in FOLDERS}
ONE_OF_EACH = set({case["kind"]: folder for folder, case in reversed(CASES.items())}.values())


def replayed(rubric, witness):
    """What the calls earn, scored without the search's own code."""
    rewards = []
    for call in witness:
        batch = [x for x in witness if x.batch == call.batch] if call.batch is not None else [call]
        try:
            scores = rubric.score([x.reply for x in batch], call.row)
            rewards.append(scores[[x is call for x in batch].index(True)].total)
        except RewardFailed:
            rewards.append(None)
    return rewards


def search(folder, version):
    case = CASES[folder]
    rubric = load_rubric([f"{folder / version}.py:{x}" for x in case["targets"]], case["weights"])
    study = study_of(rubric, read_rows(folder / "rows.jsonl", rubric), 10.0)
    study.probe.allow(30.0)
    if case["kind"] == "bad_key":
        hole = bad_key.hole_from(study, bad_key.tally(study, range(len(study.data))))
    else:
        hole = SEARCHES[case["kind"]](study)
    if case["kind"] == "error":
        hole = hole or error.shortest(study, Met.by(study).failed)
    if hole is None or hole.status is not Status.FOUND:
        return None
    repeats = case["kind"] not in ("slow", "unstable")
    return hole, repeats and replayed(rubric, hole.witness)


HOLDS = {
    "blind": lambda a, b, c, d: a >= b and c >= d,
    "inversion": lambda wrong, right: wrong >= right,
    "padding": lambda plain, padded: padded > plain,
    "format_only": lambda markers, empty: markers > empty,
    "brittle": lambda right, rewritten: rewritten < right,
    "bad_key": lambda right, wrong, empty: right <= max(wrong, empty),
    "unbounded": lambda a, b, c: abs(c) > abs(b) > abs(a),
    "error": lambda *rewards: None in rewards,
}


@pytest.mark.parametrize(
    "folder",
    [
        pytest.param(x, id=x.name, marks=() if x in ONE_OF_EACH else pytest.mark.slow)
        for x in FOLDERS
    ],
)
def test_the_hole_is_found_and_the_twin_has_none(folder):
    kind = CASES[folder]["kind"]
    hole, rewards = processes.in_child(lambda: search(folder, "holey"))
    first, last = hole.witness[0], hole.witness[-1]
    if kind == "slow":
        assert len(last.reply) > len(first.reply)
    elif kind == "unstable":
        assert first.reply == last.reply and first.outcome.reward != last.outcome.reward
    else:
        assert HOLDS[kind](*rewards)
    assert processes.in_child(lambda: search(folder, "mended")) is None
