"""`rewardspec diff`."""

import json
import sys
from typing import Any

import click

from rewardspec.cli import _shared
from rewardspec.cli._options import allow_effects, rubric_options


@click.command("diff")
@click.argument("targets", nargs=-1, metavar="[REVISION [REVISION]] [FUNCTION [FUNCTION]]")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option(
    "-k", "keyword", metavar="NAME", default="", help="Only rewards whose name contains NAME."
)
@_shared.timeout_option("The time limit for each proof.")
@rubric_options
@allow_effects
def command(
    targets: tuple[str, ...], as_json: bool, keyword: str, timeout: float | None, **rubric: Any
) -> None:
    """Prove how a reward's scores differ from an earlier version's.

    \b
    rewardspec diff                          each Spec in the proofs, against HEAD
    rewardspec diff v0.1.0                   ... against a git revision
    rewardspec diff v0.1.0 v0.2.0            ... between two revisions
    rewardspec diff v0.1.0 reward.py:score   one function, against itself
    rewardspec diff old.py:score pkg:score   two functions
    rewardspec diff train.py --data rows.csv  its reward_funcs and reward_weights, against HEAD

    Exit status: 0 scores are comparable; 1 they are not, or the text extraction changed;
    3 not settled; 2 wrong usage, code that does not load, or rewards with different facts.
    """
    functions = [each for each in targets if ":" in each or each.endswith(".py")]
    revisions = [each for each in targets if each not in functions]
    if len(functions) > 2 or len(revisions) > 2:
        raise click.UsageError("give at most two revisions and two functions")
    from rich.console import Console

    from rewardspec.display import diff, streams
    from rewardspec.release.diff import workflow
    from rewardspec.trainers import RubricOptions

    files = {name: rubric[name].absolute() for name in ("data", "config") if rubric[name]}
    options = RubricOptions(**rubric | files)
    if not functions and options != RubricOptions(outside=options.outside):
        raise click.UsageError("these options need a function or a training script to apply to")
    settings = _shared.settings_for(timeout=timeout)
    if not revisions and len(functions) < 2:
        revisions = ["HEAD"]
    with streams.own_stdout() as out:
        rows, errors = workflow.diff(revisions, functions, keyword, settings, options)
        if as_json:
            report = {"format": 1, "results": [diff.as_json(row) for row in rows], "errors": errors}
            print(json.dumps(report, indent=2), file=out)
        else:
            for row in rows:
                diff.show(Console(file=out), row, bool(revisions))
        streams.complain(errors)
    statuses = {row.status for row in rows}
    sys.exit(2 if errors else 1 if 1 in statuses else max(statuses))
