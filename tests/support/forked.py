"""Runs a console script in a fork of one process that has done the slow imports already."""

import atexit
import multiprocessing
import os
import subprocess
import sys
import tempfile
from importlib.metadata import entry_points
from pathlib import Path

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    [
        "verifiers.v1.cli.eval.main",
        "verifiers.v1.cli.replay",
        "rewardspec.integrations.verifiers",
        "rewardspec.audit.runs.page",
        "rewardspec.release.cite.workflow",
    ]
)


def forked(command, cwd, env):
    """Gives what `subprocess.run` would. Of Python's own variables, only PYTHONPATH applies."""
    command = [str(part) for part in command]
    with tempfile.TemporaryDirectory() as folder:
        outputs = [Path(folder, "stdout"), Path(folder, "stderr")]
        child = _CONTEXT.Process(target=_run, args=(command, cwd or Path.cwd(), env, outputs))
        child.start()
        child.join(900)
        child.kill()
        texts = (file.read_text("utf-8") for file in outputs)
        return subprocess.CompletedProcess(command, child.exitcode, *texts)


def _run(command, cwd, env, outputs):
    for descriptor, file in enumerate(outputs, 1):
        os.dup2(os.open(file, os.O_WRONLY | os.O_CREAT), descriptor)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.path[:0] = filter(None, env.get("PYTHONPATH", "").split(os.pathsep))
    sys.argv = command
    (script,) = entry_points(group="console_scripts", name=Path(command[0]).name)
    try:
        sys.exit(script.load()())
    finally:
        atexit._run_exitfuncs()  # which multiprocessing leaves out
