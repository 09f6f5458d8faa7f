"""rewardspec, CrossHair and Hypothesis on the same claims, in one run.

    uv run --group bench python benchmarks/provers.py [SUITE ...] [--chart docs/benchmark.png]

A suite is a folder of benchmarks/claims, or `growth`. A claim's name says whether it is true.
"""

import argparse
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import provers_growth
import provers_peers

from rewardspec import processes
from rewardspec.claims.claim import Claim
from rewardspec.project.collect import collect

CLAIMS = Path(__file__).parent / "claims"
TRUTH = {"holds": "proved", "fails": "refuted", "vacuous": "vacuous"}
PEERS: dict[str, Callable[[Claim], str]] = {
    "CrossHair": provers_peers.crosshair,
    "Hypothesis": provers_peers.hypothesis_alone,
}


class Row(NamedTuple):
    name: str
    verdict: str
    cpu: float

    @property
    def decided(self) -> bool:
        return self.verdict == TRUTH[self.name.split("_")[0]]


class Run(NamedTuple):
    rows: list[Row]
    cpu: float
    wall: float


def rewardspec(path: Path) -> Run:
    """Through the real command. Unlike the peers' totals, this one includes start-up."""
    before, started = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.monotonic()
    line = [sys.executable, "-m", "rewardspec", "prove", "--json", str(path)]
    results = json.loads(subprocess.run(line, capture_output=True, check=False).stdout)["results"]
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return Run(
        [Row(x["name"], x["verdict"], x["cpu_seconds"]) for x in results],
        cpu,
        time.monotonic() - started,
    )


def peer(decide: Callable[[Claim], str], path: Path) -> Run:
    def timed(claim: Claim) -> Row:
        started = time.process_time()
        return Row(claim.name, decide(claim), time.process_time() - started)

    claims, started = collect([path]).claims, time.monotonic()
    jobs = [partial(timed, claim) for claim in claims]
    with processes.effects_allowed():  # so that a peer pays nothing for the guard
        answers = dict(processes.each_in_child(jobs, processes.cores(), 3 * provers_peers.CAP))
    rows = []
    for k, claim in enumerate(claims):
        if not isinstance(row := answers[k], Row):
            print(f"{claim.name}: {row!r}", file=sys.stderr)
            row = Row(claim.name, "unknown", provers_peers.CAP if row.stop else 0.0)
        rows.append(row)
    return Run(rows, sum(row.cpu for row in rows), time.monotonic() - started)


def suite(name: str, peers: list[str]) -> dict[str, Run]:
    runs = {"rewardspec": rewardspec(CLAIMS / name)} | {
        tool: peer(PEERS[tool], CLAIMS / name) for tool in peers
    }
    for tool, (rows, cpu, _) in runs.items():
        right = [row.verdict for row in rows if row.decided]
        unknown = sum(row.verdict == "unknown" for row in rows)
        counts = (
            len(right) - right.count("refuted"),
            right.count("refuted"),
            unknown,
            len(rows) - len(right) - unknown,
        )
        median = statistics.median(row.cpu for row in rows)
        print(
            f"| {name} | {tool} | {' | '.join(map(str, counts))} | {cpu:.1f} | {median:.2f} |",
            flush=True,
        )
    return runs


def compare(name: str, runs: dict[str, Run]) -> None:
    ours = runs["rewardspec"]
    for tool, theirs in list(runs.items())[1:]:
        both = [
            (a.cpu, b.cpu)
            for a, b in zip(ours.rows, theirs.rows, strict=True)
            if a.decided and b.decided
        ]
        shared = f"{sum(b for _, b in both) / sum(a for a, _ in both):.1f}x" if both else "-"
        print(f"| {name} | {tool} | {theirs.cpu / ours.cpu:.1f}x | {len(both)} | {shared} |")


def growth(peers: list[str]) -> None:
    print(
        "\n| Reward | rewardspec | Claim, CPU s | Whole command, s | CrossHair | CPU s |\n|---|---|---|---|---|---|"
    )
    with tempfile.TemporaryDirectory() as folder:
        for k, (label, source) in enumerate(provers_growth.cases().items()):
            file = Path(folder, f"growth_{k}.py")
            file.write_text(source)
            ours = rewardspec(file)
            verdict = (
                ours.rows[0].verdict
                if len(ours.rows) == 1
                else f"{sum(x.decided for x in ours.rows)} decided"
            )
            theirs = (
                peer(PEERS["CrossHair"], file).rows[0]
                if len(ours.rows) == 1 and "CrossHair" in peers
                else None
            )
            other = f"{theirs.verdict} | {theirs.cpu:.1f}" if theirs else "not run | "
            median = statistics.median(row.cpu for row in ours.rows)
            print(f"| {label} | {verdict} | {median:.2f} | {ours.wall:.1f} | {other} |", flush=True)


def chart(results: dict[str, dict[str, Run]], file: Path) -> None:
    from matplotlib import pyplot

    figure, axes = pyplot.subplots(figsize=(7, 3.8), layout="constrained")
    for tool in next(iter(results.values())):
        times = sorted(
            max(row.cpu, 0.001)
            for runs in results.values()
            for row in runs[tool].rows
            if row.decided
        )
        axes.step(
            [*times, provers_peers.CAP],
            [*range(1, len(times) + 1), len(times)],
            where="post",
            label=tool,
        )
    total = sum(len(runs["rewardspec"].rows) for runs in results.values())
    axes.set(
        xscale="log",
        xlabel="CPU seconds allowed for each claim",
        ylabel=f"Claims decided, of {total}",
        ylim=(0, total),
    )
    axes.legend(frameon=False)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(file, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=["legal", "public", "text", "growth"])
    parser.add_argument("--peers", nargs="*", default=list(PEERS), choices=list(PEERS))
    parser.add_argument("--chart", type=Path)
    parser.add_argument("--cap", type=float, default=provers_peers.CAP, help="a peer's CPU seconds")
    arguments = parser.parse_args()
    provers_peers.CAP = arguments.cap
    print(
        "| Suite | Tool | Proved | Refuted | Unknown | Wrong | CPU s | Median s |\n|---|---|---|---|---|---|---|---|"
    )
    results = {name: suite(name, arguments.peers) for name in arguments.suites if name != "growth"}
    print(
        "\n| Suite | Peer | Its CPU time over ours | Claims that both decide | On those |\n|---|---|---|---|---|"
    )
    for name, runs in results.items():
        compare(name, runs)
    if arguments.chart:
        chart(results, arguments.chart)
    if "growth" in arguments.suites:
        growth(arguments.peers)


if __name__ == "__main__":
    main()
