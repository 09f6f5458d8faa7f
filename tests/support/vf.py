"""Runs verifiers' real commands against a loopback server, and reads what they saved."""

import json
import os
import sys
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from rewardspec.scoring import RECORD_KEY, Record
from support.forked import forked
from support.server import JUDGE_MODEL

BIN = Path(sys.executable).parent
POLICY_KEY = "policy-key-3f9a"
JUDGE_KEY = "judge-key-7c1e"
OFFLINE = {"PRIME_RUNS_MODE": "disabled", "PRIME_DISABLE_VERSION_CHECK": "1"}


@dataclass
class Run:
    folder: Path
    code: int
    output: str

    @cached_property
    def traces(self):
        """In the order of the tasks, not of completion."""
        file = self.folder / "traces.jsonl"
        lines = file.read_bytes().splitlines() if file.exists() else []
        traces = [trace for line in lines for trace in json.loads(line)["traces"]]
        return sorted(traces, key=lambda trace: trace["task"]["data"]["idx"])

    @property
    def rewards(self):
        """None for a rollout that failed."""
        return [x["rewards"]["task_reward"]["score"] if x["ok"] else None for x in self.traces]

    @property
    def metrics(self):
        return [trace["metrics"] for trace in self.traces]

    @property
    def records(self):
        return [Record.load(trace["info"][RECORD_KEY]) for trace in self.traces]

    @property
    def messages(self):
        return [[node["message"] for node in trace["nodes"]] for trace in self.traces]

    def checked(self):
        """The commands exit 0 even when every rollout fails, so look at the traces too."""
        assert self.code == 0, self.output[-3000:]
        assert self.traces, self.output[-3000:]
        for trace in self.traces:
            assert trace["ok"] and not trace.get("is_timeout"), trace.get("errors")
        return self


def environment(extra=None):
    """The variables of a command under test: no real key, and the test environments importable."""
    inherited = {k: v for k, v in os.environ.items() if "API_KEY" not in k}
    path = os.pathsep.join([str(Path(__file__).parent / "envs"), os.environ.get("PYTHONPATH", "")])
    ours = {"POLICY_KEY": POLICY_KEY, "PYTHONPATH": path.rstrip(os.pathsep), "COLUMNS": "300"}
    return inherited | OFFLINE | ours | (extra or {})


def judge_flags(server):
    prefix = "--env.taskset.task.judge"
    return [f"{prefix}-model", JUDGE_MODEL, f"{prefix}-base-url", server.url]


def eval_command(env_id, server, folder):
    client = ["--client.base-url", server.url, "--client.api-key-var", "POLICY_KEY"]
    output = ["-o", str(folder.parent), "--run.dir", folder.name]
    return [BIN / "vf-eval", env_id, "--no-push", "--no-rich", "-m", "policy", *client, *output]


def vf_eval(env_id, server, tmp_path, *flags, judge=False, env=None, check=True):
    folder = Path(tempfile.mkdtemp(prefix="run-", dir=tmp_path))
    command = [*eval_command(env_id, server, folder), *flags]
    if judge:
        command += judge_flags(server)
        env = {"JUDGE_API_KEY": JUDGE_KEY} | (env or {})
    return _run(command, folder, env, check)


def vf_resume(run, server):
    saved = ["@", run.folder / "configs/resolved/eval.json", "--resume"]
    command = [BIN / "vf-eval", *saved, "--no-push", "--client.base-url", server.url]
    return _run(command, run.folder, None, check=False)


def vf_replay(run, folder, *flags, env=None, check=True):
    command = [BIN / "vf-replay", run.folder, "-o", folder, "--no-rich", *flags]
    return _run(command, folder, env, check)


def vf_validate(env_id, tmp_path, *flags, env=None):
    local = ["--runtime.type", "subprocess", "--no-rich", "-o", tmp_path]
    return _process([BIN / "vf-validate", env_id, *local, *flags], tmp_path, env)


def _run(command, folder, env, check):
    done = _process(command, folder.parent, env)
    run = Run(folder, done.returncode, done.stdout + done.stderr)
    return run.checked() if check else run


def _process(command, cwd, env):
    return forked(command, cwd, environment(env))
