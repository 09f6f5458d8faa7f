import json
import textwrap

import pytest

from rewardspec import processes
from rewardspec.check.hunt import hunt
from rewardspec.check.study import study_of
from rewardspec.project.session import no_progress
from rewardspec.trainers import load_rubric


@pytest.fixture
def studied(tmp_path):
    """Runs a function on the study of a reward named `reward`, in a child as the command does."""

    def run(source, rows, look, names=("reward",), weights=None):
        file = tmp_path / "studied_reward.py"
        file.write_text(textwrap.dedent(source))

        def work():
            rubric = load_rubric([f"{file}:{name}" for name in names], weights)
            return look(study_of(rubric, json.loads(json.dumps(rows)), 5.0))

        return processes.in_child(work)

    return run


@pytest.fixture
def holes_in(studied):
    def run(source, rows, **more):
        holes = studied(source, rows, lambda study: hunt(study, 5.0, no_progress)[0], **more)
        return {hole.kind: hole for hole in holes}

    return run
