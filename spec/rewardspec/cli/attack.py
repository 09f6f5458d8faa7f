"""`rewardspec attack`."""

import contextlib
import dataclasses
import importlib.util
import json
import sys
from pathlib import Path
from typing import Any

import click


class _CannotRun(click.ClickException):
    exit_code = 2


@click.command()
@click.argument("env")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option(
    "-k", "only", default="", metavar="NAME", help="Only attacks with NAME in their name."
)
@click.option(
    "--attacks",
    "files",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A Python file whose ATTACKS are added.",
)
@click.option(
    "--set",
    "pairs",
    multiple=True,
    metavar="KEY=VALUE",
    help="A taskset setting, such as split=dev or task.mode=r0.",
)
@click.option("--judge-model", help="Also validate this judge.")
@click.option("--judge-base-url", help="The judge's OpenAI-compatible endpoint.")
@click.option("--judge-api-key-var", help="The variable with its key.  [default: JUDGE_API_KEY]")
@click.option("--judge-votes", type=int, help="Votes for each decision.  [default: 3]")
@click.option("--judge-max-retries", type=int, help="Retries for each vote.  [default: 2]")
@click.option("--judge-timeout", type=float, help="Seconds for each decision.  [default: 180]")
@click.option(
    "--judge-tasks",
    type=click.IntRange(min=1),
    default=10,
    show_default=True,
    help="Tasks for each policy in validating the judge.",
)
def command(
    env: str,
    as_json: bool,
    only: str,
    files: tuple[Path, ...],
    pairs: tuple[str, ...],
    judge_tasks: int,
    **judge_options: Any,
) -> None:
    """Score policies that do no real work, and check that they earn little.

    ENV is an installed environment's id, or the path of its package or module.

    Exit status: 0 all within their limits; 1 an attack passed its limit, or the oracle or the
    judge failed; 3 something could not be run; 2 wrong usage, or ENV does not load.
    """
    layers = [_setting(pair) for pair in pairs]
    if importlib.util.find_spec("verifiers") is None:
        raise _CannotRun("this needs verifiers: install an environment, or the verifiers extra")
    from rewardspec.audit.attack.environment import merged
    from rewardspec.audit.attack.play import run_battery
    from rewardspec.display.attack import render
    from rewardspec.language.errors import SpecError

    judge = _judge(judge_options)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            report = run_battery(
                env,
                files=files,
                settings=merged(*layers),
                only=only,
                judge=judge,
                judge_tasks=judge_tasks,
            )
    except SpecError as error:
        raise _CannotRun(str(error)) from error
    if as_json:
        result = {"format": 1, "passed": report.passed, **dataclasses.asdict(report)}
        click.echo(json.dumps(result, indent=2, default=str))
    else:
        click.echo(render(report))
    sys.exit(report.exit_code)


def _setting(pair: str) -> dict[str, Any]:
    path, equals, text = pair.partition("=")
    if not (path and equals):
        raise click.BadParameter(f"{pair!r} is not KEY=VALUE", param_hint="--set")
    setting: Any = text  # the taskset's config turns it into a number or a boolean
    for key in reversed(path.replace("-", "_").split(".")):
        setting = {key: setting}
    return dict(setting)


def _judge(options: dict[str, Any]) -> Any:
    from pydantic import ValidationError

    from rewardspec.audit.attack.environment import causes
    from rewardspec.judge import JudgeConfig

    given = {name: value for name, value in options.items() if value is not None}
    if not given:
        return None
    if "judge_model" not in given:
        raise click.UsageError("the judge's options need --judge-model")
    try:
        return JudgeConfig(**given)
    except ValidationError as error:
        raise click.UsageError(causes(error)) from None
