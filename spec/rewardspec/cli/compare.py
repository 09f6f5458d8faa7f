"""`rewardspec compare`."""

import dataclasses
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rewardspec.cli import _shared
from rewardspec.cli._options import allow_effects_of_proofs

if TYPE_CHECKING:
    from rewardspec.audit.runs.compare import RunComparison

_VERDICTS = {
    "better": "The candidate is better.",
    "worse": "The candidate is worse.",
    "no_clear_difference": "No clear difference.",
}


@click.command()
@click.argument("baseline", type=click.Path(exists=True, path_type=Path))
@click.argument("candidate", type=click.Path(exists=True, path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option(
    "--margin",
    type=click.FloatRange(0),
    callback=_shared.finite,
    help="The greatest loss that may remain possible.  [default: 5% of the rewards' range]",
)
@click.option(
    "--confidence",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    callback=_shared.finite,
    default=0.95,
    show_default=True,
    help="Of each interval.",
)
@click.option(
    "--min-schema-rate",
    type=click.FloatRange(0, 1),
    callback=_shared.finite,
    default=0.99,
    show_default=True,
    help="The share of the candidate's replies that must be valid.",
)
@_shared.proofs_option
@allow_effects_of_proofs
def command(
    baseline: Path,
    candidate: Path,
    as_json: bool,
    margin: float | None,
    confidence: float,
    min_schema_rate: float,
    proofs: tuple[Path, ...],
) -> None:
    """Compare two vf-eval output folders task by task, if nothing but the model differs.

    Exit status: 0 compared and passed; 1 the candidate is clearly worse, or may be worse by more
    than --margin; 3 the runs are not comparable; 2 wrong usage, or a run cannot be read.
    """
    from rich.console import Console

    from rewardspec.audit.runs.compare import compare
    from rewardspec.audit.runs.find_reward import RewardFinder
    from rewardspec.audit.runs.traces import Run
    from rewardspec.display import streams, verdicts
    from rewardspec.display.progress import progress

    with streams.own_stdout() as out, _shared.stopping_on_errors():
        old, new, rewards = Run(baseline), Run(candidate), RewardFinder(proofs)
        with progress("Reading", new.size) as advance:
            result = compare(
                old,
                new,
                rewards=rewards,
                confidence=confidence,
                margin=margin,
                min_schema_rate=min_schema_rate,
                advance=advance,
            )
        if as_json:
            print(json.dumps({"format": 1, **dataclasses.asdict(result)}, indent=2), file=out)
        else:
            console = Console(file=out)
            for line in _lines(result):
                verdicts.say(console, line)
    sys.exit(result.exit_code)


def _lines(result: "RunComparison") -> Iterator[str | tuple[str, str]]:
    for role, side in (("baseline", result.baseline), ("candidate", result.candidate)):
        valid = "" if side.schema_rate is None else f", {side.schema_rate:.1%} valid"
        yield f"{role:<10} {side.model}  {side.rollouts:,} rollouts on {side.tasks:,} tasks{valid}"
    yield ""
    if result.reward is None:
        yield "Not comparable.", "bold red"
        yield from (f"  {cause.code}: {cause.message}" for cause in result.causes)
        return
    rows = [("reward", result.reward), *((f"  {k}", v) for k, v in result.terms.items())]
    width = max(len(name) for name, _ in rows)
    level = f"{100 * result.confidence:g}%"
    yield f"{'':<{width}}  baseline  candidate  difference  {level} interval", "dim"
    for name, row in rows:
        interval = "{:+z.4f} to {:+z.4f}".format(*row.interval) if row.interval else "needs 2 tasks"
        figures = f"{row.baseline:z8.4f}  {row.candidate:z9.4f}  {row.difference:+z10.4f}"
        yield f"{name:<{width}}  {figures}  {interval}"
    yield ""
    yield "Tasks: {better:,} better, {worse:,} worse, {same:,} the same.".format(**result.tasks)
    if not result.candidate.recomputed:
        yield "The rewards were not recomputed: the code that scored them is not here (--proofs)."
    verdict = _VERDICTS[result.verdict]
    assert result.margin is not None
    if result.passed or (result.worst_loss is not None and result.worst_loss <= result.margin):
        verdict += f" A loss of more than {result.margin:.3g} is ruled out."
    else:
        verdict += f" A loss of more than {result.margin:.3g} is not ruled out."
        if result.worst_loss is not None and result.verdict != "worse":
            verdict += f" These tasks leave room for {result.worst_loss:.3g}: run more of them."
    yield verdict, "bold green" if result.passed else "bold red"
