"""Times `--help`, pytest's start with and without the plugin, the proofs, and mutation.

Run from the repository's root: python benchmarks/commands.py
"""

import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BIN = Path(sys.executable).parent


def cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(
    label: str, runs: int, program: str, *flags: str, cwd: str = ".", status: int = 0
) -> None:
    walls, cpus = [], []
    for _ in range(runs):
        wall, used = time.monotonic(), cpu()
        done = subprocess.run([BIN / program, *flags], cwd=cwd, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        walls.append(time.monotonic() - wall)
        cpus.append(cpu() - used)
    wall, used = statistics.median(walls), statistics.median(cpus)
    print(f"{label:<28}{wall:8.3f} s{used:8.3f} CPU s   (median of {runs})", flush=True)


if __name__ == "__main__":
    measure("rewardspec --help", 9, "rewardspec", "--help")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "test_one.py").write_text("def test_one():\n    assert True\n")
        measure("pytest, plugin off", 9, "pytest", "-p", "no:rewardspec", cwd=folder)
        measure("pytest, plugin on", 9, "pytest", cwd=folder)
    measure("prove", 1, "rewardspec", "prove", "--timeout", "120")
    measure("prove --mutate", 1, "rewardspec", "prove", "--timeout", "120", "--mutate")
    rubric = "benchmarks/five_rewards"
    measure("--mutate, five rewards", 1, "rewardspec", "prove", "--mutate", rubric, status=4)
