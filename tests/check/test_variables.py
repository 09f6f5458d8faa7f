"""A reward that fails without its launch script's environment variables."""

import os

from rewardspec import processes
from rewardspec.check import variables
from rewardspec.trainers import load_rubric

SOURCE = """
import os
def f(response):
    with open(os.path.join(os.getenv("RUN_LOG_DIR", None), os.environ["LOCAL_RANK"]), "a") as log:
        log.write(os.getenv("RUN_SEED", "1") + str(os.getenv("RUN_MODEL")))
    return 1
"""


def test_only_logs_and_ranks_are_stood_in_for(tmp_path, monkeypatch):
    monkeypatch.delenv("LOCAL_RANK", raising=False)
    (tmp_path / "logging_reward.py").write_text(SOURCE, encoding="utf-8")

    def scored():
        rubric = load_rubric([f"{tmp_path}/logging_reward.py:f"])
        assert variables.stand_in(rubric)
        return rubric.score(["a"], {})[0].total, len(rubric.notes), variables.unset(rubric)

    assert processes.in_child(scored) == (1, 2, ["RUN_MODEL"])
    assert "RUN_LOG_DIR" not in os.environ


def test_a_setting_has_its_launch_scripts_value_and_a_service_none(tmp_path):
    source = (
        "import os\ndef f(response): return int(os.environ['RUN_SCALE']) or os.environ['RUN_URL']"
    )
    (tmp_path / "scaled_reward.py").write_text(source, encoding="utf-8")
    (tmp_path / "run.sh").write_text("export RUN_SCALE=3\nexport RUN_URL=judge", encoding="utf-8")

    def scored():
        rubric = load_rubric([f"{tmp_path}/scaled_reward.py:f"])
        assert variables.stand_in(rubric)
        return rubric.score(["a"], {})[0].total, variables.unset(rubric)

    assert processes.in_child(scored) == (3, ["RUN_URL"])
