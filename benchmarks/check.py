"""Puts rewards with a known hole, and their mended twins, to `check`, rewardlint and rewardprobe.

    uv run --group bench python benchmarks/check.py [FOLDER...]

Each tool runs in a process of its own, on a copy of the one file and its rows. A tool *tells a case
apart* if it reports anything of the holed reward that it does not report of the twin. rewardspec
*catches* it only if that is the case's own kind of hole.
"""

import json
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from commands import cpu

HERE = Path(__file__).parent
TOOLS = ("rewardspec", "rewardlint", "rewardprobe")


def findings(tool: str, folder: Path, version: str, case: dict[str, Any]) -> set[str]:
    arguments = [f"reward.py:{name}" for name in case["targets"]]
    if case["weights"]:
        arguments += ["--weights", ",".join(map(str, case["weights"]))]
    if tool == "rewardspec":
        command = ["-m", "rewardspec", "check", *arguments, "--data", "rows.jsonl", "--json"]
    else:
        command = [str(HERE.resolve() / "check_peers.py"), tool, json.dumps(case)]
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copy(folder / f"{version}.py", Path(scratch, "reward.py"))
        shutil.copy(folder / "rows.jsonl", scratch)
        done = subprocess.run(
            [sys.executable, *command], cwd=scratch, capture_output=True, text=True
        )
    if not done.stdout:
        print(f"{tool} failed on {folder.name}: {done.stderr[-300:]}", file=sys.stderr)
        return set()
    if tool != "rewardspec":
        return set(json.loads(done.stdout))
    return {x["kind"] for x in json.loads(done.stdout)["holes"] if x["status"] == "found"}


def measure(tool: str, folders: list[Path]) -> None:
    apart, caught, alarms, seconds = 0, 0, 0, []
    for folder in folders:
        case, before = json.loads((folder / "case.json").read_text()), cpu()
        holed = findings(tool, folder, "holey", case)
        seconds.append(cpu() - before)
        mended = findings(tool, folder, "mended", case)
        apart += bool(holed - mended)
        caught += case["kind"] in holed - mended
        alarms += case["kind"] in mended
    ours = f"{caught} | {alarms}" if tool == "rewardspec" else " | "
    print(
        f"| {tool} | {len(folders)} | {apart} | {ours} | {statistics.median(seconds):.1f} |",
        flush=True,
    )


if __name__ == "__main__":
    roots = [Path(each) for each in sys.argv[1:]] or [HERE / "holes"]
    cases = sorted(file.parent for root in roots for file in root.rglob("case.json"))
    print(
        "| Tool | Cases | Told apart | Caught | Alarms on twins | Median CPU s |\n"
        + "|---" * 6
        + "|"
    )
    for name in TOOLS:
        measure(name, cases)
