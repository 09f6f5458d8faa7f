"""Time, memory, and the life of children."""

import gc
import os
import re
import signal
import sqlite3
import subprocess
import sys
import textwrap
import time

import psutil
import pytest

from rewardspec.language.errors import SpecError
from rewardspec.processes import Died, Pool, beside, call, each_in_child, in_child, watch


def spins():
    while True:
        pass


def backtracks():
    re.match("(a+)+$", "a" * 60 + "!")


def falls_back():
    try:
        spins()
    except:  # noqa: E722
        return -1.0


def retries():
    while True:
        falls_back()
        try:  # noqa: SIM105
            backtracks()
        except:  # noqa: E722
            pass


def sleeps():
    time.sleep(600)


@pytest.fixture(autouse=True)
def little_patience(monkeypatch):
    monkeypatch.setattr(watch, "_LEAST_SLEEP", 0.3)


@pytest.mark.parametrize("reward", [spins, backtracks, falls_back, retries, sleeps])
def test_a_call_is_ended_and_the_next_one_runs(reward):
    first, second = in_child(lambda: [call(reward, 0.05), call(abs, 0.05, -1)])
    assert (first.value, first.stop.kind, first.stop.place.file) == (None, "time", __file__)
    assert second == (1, None, None)


def test_waiting_for_a_core_costs_no_time():
    def reward():
        if (waker := os.fork()) == 0:
            time.sleep(0.8)
            os.kill(os.getppid(), signal.SIGCONT)
            os._exit(0)
        os.kill(os.getpid(), signal.SIGSTOP)
        return os.waitpid(waker, 0)[1]

    assert in_child(lambda: call(reward, 0.2), 0.2) == (0, None, None)


def test_a_call_that_is_stuck_in_compiled_code_ends_its_process(monkeypatch):
    endless = "with recursive c(x) as (select 1 union all select x from c) select count(*) from c"

    def reward():
        sqlite3.connect(":memory:").execute(endless)

    monkeypatch.setattr(watch, "_GRACE", 0.1)
    with pytest.raises(Died) as died:
        in_child(lambda: call(reward, 0.05))
    stop = died.value.stop
    assert (stop.kind, stop.place.line) == ("time", reward.__code__.co_firstlineno + 1)


def hoards():
    """It keeps growing, as a fork starts with less resident than its parent: no library's pages."""
    kept = []
    for _ in range(20):
        kept.append(b"x" * 30_000_000)
        time.sleep(0.03)
    time.sleep(600)
    return kept


def hoards_in_a_worker():
    return os.wait() if os.fork() else hoards()


@pytest.mark.parametrize("reward", [hoards, hoards_in_a_worker])
def test_memory_is_limited(monkeypatch, reward):
    monkeypatch.setattr(watch, "MEMORY", 50_000_000)
    monkeypatch.setattr(watch, "_MEMORY_TO_KILL", 1)
    monkeypatch.setattr(watch, "_LEAST_SLEEP", 30)
    with pytest.raises(Died) as died:
        in_child(lambda: call(reward, 30))
    assert (died.value.stop.kind, died.value.stop.place.file) == ("memory", __file__)


def test_a_call_that_takes_too_much_memory_does_not_cost_the_next(monkeypatch):
    monkeypatch.setattr(watch, "MEMORY", 50_000_000)
    monkeypatch.setattr(watch, "_MEMORY_TO_KILL", 100)
    monkeypatch.setattr(watch, "_LEAST_SLEEP", 30)

    def calls():
        gc.disable()
        return call(hoards, 30), call(lambda: time.sleep(0.2) or 1, 30)

    first, second = in_child(calls)
    assert (first.stop.kind, first.stop.function, second) == ("memory", "hoards", (1, None, None))


def test_a_size_that_no_machine_has_is_no_error_of_the_reward():
    assert call(lambda: "x" * 2**60, 1).stop.kind == "size"


def fails():
    raise SpecError("no such column")


def test_each_job_gets_its_own_answer():
    def exits_before_its_worker():
        return os._exit(3) if os.fork() else sleeps()

    jobs = [lambda: "x" * 300_000, fails, exits_before_its_worker, spins, lambda: in_child(int)]
    answers = dict(each_in_child(jobs, 2, 0.2))
    assert (answers[0], answers[4]) == ("x" * 300_000, 0)
    assert isinstance(answers[1].error, SpecError)
    assert "exited with status 3" in str(answers[2])
    assert (answers[3].stop.kind, answers[3].stop.function) == ("time", "spins")


def test_an_error_of_the_work_reaches_the_caller():
    with pytest.raises(SpecError, match="no such column"):
        in_child(fails)
    with beside(fails) as result, pytest.raises(SpecError, match="no such column"):
        result()


def test_an_urgent_job_goes_first():
    order = []
    with Pool(1) as pool:
        for key in "ab":
            pool.add(key, int)
        for key, _ in pool:
            order.append(key)
            if key == "a":
                pool.add("urgent", int, urgent=True)
    assert order == ["a", "urgent", "b"]


def test_no_process_outlives_a_parent_that_is_killed(tmp_path):
    script = textwrap.dedent("""
        import os, time
        from rewardspec.processes import in_child
        out = os.dup(1)
        def reward():
            if os.fork() == 0:
                os.setsid()
                os.write(out, b"started\\n")
            time.sleep(60)
        in_child(lambda: in_child(reward))
    """)
    line, environment = [sys.executable, "-c", script], os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(line, stdout=subprocess.PIPE, env=environment) as parent:
        parent.stdout.readline()
        assert len(psutil.Process(parent.pid).children(recursive=True)) == 3
        parent.kill()
        if sys.platform == "linux":  # elsewhere, a worker that leaves its group is on its own
            parent.communicate(timeout=20)  # each of them holds the pipe open
