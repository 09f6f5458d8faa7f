"""A reward's pool of processes neither hides its work from the search nor stalls it."""

import os
from concurrent.futures import ProcessPoolExecutor

import pytest

from rewardspec import processes
from rewardspec.check import pools
from rewardspec.check.holes import unstable
from rewardspec.check.study import study_of
from rewardspec.trainers import RewardFailed, load_rubric

SOURCE = """
import os
from concurrent.futures import ProcessPoolExecutor
POOL = ProcessPoolExecutor(1)
def worker(text): return os.getpid()  # {}
def f(response): return POOL.submit(worker, response).result(timeout=60)
"""


@pytest.mark.parametrize(("remark", "is_here"), [("", True), ("exec(text)", False)])
def test_tasks_run_in_the_caller_unless_they_run_code(tmp_path, remark, is_here):
    (tmp_path / "pooled.py").write_text(SOURCE.format(remark), encoding="utf-8")

    def ran_here():
        rubric = load_rubric([f"{tmp_path}/pooled.py:f"])
        pools.run_tasks_here(rubric)
        return rubric.score(["a"], {})[0].total == os.getpid()

    before = ProcessPoolExecutor.submit
    assert processes.in_child(ran_here) is is_here
    assert ProcessPoolExecutor.submit is before


@pytest.mark.parametrize("step", ["return re.match('', '')", "raise ValueError(re.match('', ''))"])
def test_what_a_worker_cannot_send_back_fails_here_too(tmp_path, step):
    source = SOURCE.replace("import os", "import re").replace("return os.getpid()", step)
    (tmp_path / "pooled.py").write_text(source, encoding="utf-8")

    def score():
        rubric = load_rubric([f"{tmp_path}/pooled.py:f"])
        pools.run_tasks_here(rubric)
        with pytest.raises(RewardFailed) as failed:
            rubric.score(["a"], {})
        return str(failed.value)

    assert "cannot pickle" in processes.in_child(score)


def test_state_that_tasks_share_only_here_is_a_minor_matter(tmp_path):
    source = SOURCE.replace("return os.getpid()", "return SEEN.append(text) or len(SEEN)")
    (tmp_path / "pooled.py").write_text(f"{source}SEEN = []", encoding="utf-8")

    def search():
        rubric = load_rubric([f"{tmp_path}/pooled.py:f"])
        pools.run_tasks_here(rubric)
        return unstable.search(study_of(rubric, None, 5.0))

    hole = processes.in_child(search)
    assert hole.minor and "shared one process" in hole.summary
