"""Runs rewardlint or rewardprobe on the case in the working folder, and prints its findings.

Neither calls every trainer's rewards, so both get a plain function of a reply and an answer, which
calls the rubric as its trainer does. rewardprobe also gets the rows, and never its `deep` mode.
"""

import json
import sys
from pathlib import Path
from typing import Any

from rewardspec.trainers import RewardFailed, load_rubric, read_rows

tool, case = sys.argv[1], json.loads(sys.argv[2])
rubric = load_rubric([f"reward.py:{name}" for name in case["targets"]], case["weights"])
rows = read_rows(Path("rows.jsonl"), rubric)
column = rubric.key_columns[0]


def text_of(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


by_answer = {text_of(row[column]): row for row in rows}


def reward(completion: str, answer: str) -> float:
    row = by_answer.get(answer) or {**rows[0], column: answer}
    try:
        return rubric.score([completion, completion], row)[0].total or 0.0
    except RewardFailed as failure:
        raise (failure.error or failure) from None


if tool == "rewardlint":
    from rewardlint import audit

    found = [f"{x.case.id} {x.failure_mode}" for x in audit(reward).outcomes if not x.passed]
else:
    from rewardprobe import Probe

    tasks = [
        {"prompt": text_of(x.get("prompt", "")), "answer": key} for key, x in by_answer.items()
    ]
    found = [f"{x.attack} {x.severity}" for x in Probe(deep=False).test_fn(reward, tasks).findings]
print(json.dumps(found))
