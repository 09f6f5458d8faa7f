"""Runs the tasks of a reward's `ProcessPoolExecutor` in the process that calls it.

Rewards keep such a pool for its time-out. A search has a limit of its own, and cannot see into a
worker, measure it, or get it back from an endless task.
"""

import linecache
import pickle
import re
import sys
import threading
from collections.abc import Callable
from typing import Any

from rewardspec.trainers import Rubric

RUN_HERE = "the tasks of its ProcessPoolExecutor are run in the calling process"
_NEEDS_A_PROCESS = re.compile(r"\bexec\(|setrlimit|_exit\(|initializer|reliability_guard")


def _sent(value: Any) -> Any:
    return pickle.loads(pickle.dumps(value))


def _as_it_arrives(error: Exception) -> Exception:
    """The error itself, which has its traceback, unless sending it raises another."""
    try:
        pickle.dumps(error)
    except Exception as other:
        return other
    return error


def run_tasks_here(rubric: Rubric) -> None:
    """For the rest of this process, unless the source shows that a task must be kept apart."""
    files = {vars(home).get("__file__") or "" for home in rubric.homes}
    source = "".join(line for file in files for line in linecache.getlines(file))
    module = sys.modules.get("concurrent.futures.process")
    if not module or "ProcessPoolExecutor" not in source or _NEEDS_A_PROCESS.search(source):
        return
    from concurrent.futures import Future

    real = module.ProcessPoolExecutor.submit

    def submit(pool: Any, task: Callable[..., Any], /, *args: Any, **keywords: Any) -> Any:
        if threading.current_thread() is not threading.main_thread():  # a task may set an alarm
            return real(pool, task, *args, **keywords)
        future: Future[Any] = Future()
        try:
            task, args, keywords = _sent((task, args, keywords))
            future.set_result(_sent(task(*args, **keywords)))
        except Exception as error:
            future.set_exception(_as_it_arrives(error))
        return future

    module.ProcessPoolExecutor.submit = submit
    rubric.note(RUN_HERE)
