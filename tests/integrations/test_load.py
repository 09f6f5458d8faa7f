import pytest

from support.faults import Storm
from support.players import load_tasks
from support.server import Server
from support.vf import vf_eval


@pytest.mark.slow
def test_no_rollout_is_lost_or_overpaid_while_the_judge_keeps_failing(tmp_path):
    storm = Storm(load_tasks("crypto-law-howey", 20), fault_rate=0.6)
    flags = ["--env.taskset.task.judge-timeout", "8", "--env.taskset.task.judge-max-retries", "1"]
    with Server(storm.policy, storm.judge) as server:
        run = vf_eval(
            "crypto-law-howey", server, tmp_path, "-n", 20, "-r", 3, *flags, judge=True, check=False
        )
    for trace in run.traces:
        storm.check(trace)
    assert storm.outcomes.total() == 60
    assert storm.outcomes["flagged"] and storm.outcomes["confirmed"]
