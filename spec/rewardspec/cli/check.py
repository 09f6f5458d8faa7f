"""`rewardspec check`."""

import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from rewardspec.cli import _shared
from rewardspec.cli._options import allow_effects

F = TypeVar("F", bound=Callable[..., Any])


def _pairs(
    context: click.Context, parameter: click.Parameter, values: tuple[str, ...]
) -> dict[str, str]:
    pairs = [value.partition("=") for value in values]
    if not all(name and value for name, _, value in pairs):
        raise click.BadParameter(f"write it as {parameter.metavar}")
    return {name.strip(): value for name, _, value in pairs}


def _named(name: str, variable: str, metavar: str, text: str) -> Callable[[F], F]:
    return click.option(name, variable, multiple=True, metavar=metavar, callback=_pairs, help=text)


@click.command("check")
@click.argument("target", metavar="FILE:FUNCTION")
@_named(
    "--type",
    "types",
    "NAME=TYPE",
    "The type of an argument or of NAME.KEY, as in 'answer=list[str]'.",
)
@_named("--given", "given", "NAME=VALUE", "A fixed argument, as an expression in FILE.")
@_named(
    "--outside", "outside", "NAME=TYPE", "A checker or judge that may return any value of TYPE."
)
@click.option(
    "--write", type=click.Path(path_type=Path), help="Save the claims as this proof file."
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, 1e6, min_open=True),
    metavar="SECONDS",
    help="For each claim.",
)
@allow_effects
def command(
    target: str,
    types: dict[str, str],
    given: dict[str, str],
    outside: dict[str, str],
    write: Path | None,
    as_json: bool,
    timeout: float | None,
) -> None:
    """Report on a TRL, verl or verifiers reward that has no claims yet.

    FUNCTION is an expression in FILE: a name, `Grader().score`, or `make_reward(limit=100)`.

    Exit status: 0 proved never to raise or be NaN; 1 it can; 3 not known; 2 wrong usage.
    """
    from rich.console import Console

    from rewardspec.check.checker import survey
    from rewardspec.claims.claim import Verdict
    from rewardspec.display import check, streams
    from rewardspec.display.progress import progress
    from rewardspec.language.errors import SpecError
    from rewardspec.project import session

    name, _, expression = target.partition(":")
    file = Path(name)
    if not expression or not file.is_file():
        streams.stop(
            f"{name}: no such file"
            if expression
            else "name the function too, as in rewards.py:accuracy"
        )
    if write and write.exists():
        streams.stop(f"{write} exists, and is left as it is")
    if write and write.stem == file.stem:
        streams.stop(f"{write} would hide {file} when it is imported; choose another name")
    settings = _shared.settings_for(timeout=timeout)
    options = session.options_of(settings)
    with streams.own_stdout() as out:
        try:
            found = survey(
                file,
                expression,
                lambda collection: session.decide_all(
                    collection, collection.claims, options, None, progress
                ),
                settings.timeout,
                types,
                given,
                outside,
            )
            if write:
                write.parent.mkdir(parents=True, exist_ok=True)
                way = Path(os.path.relpath(found.root, write.parent.resolve())).as_posix()
                with write.open("x", encoding="utf-8") as stream:
                    stream.write(found.proof_file(f"(Path(__file__).parent / {way!r}).resolve()"))
        except (SpecError, OSError) as error:
            streams.stop(str(error))
        if as_json:
            print(json.dumps(check.as_json(found), indent=2), file=out)
        else:
            check.show(Console(file=out), found, write)
    verdicts = {found.results[claim].verdict for claim in ("never_raises", "never_nan")}
    sys.exit(
        1
        if Verdict.REFUTED in verdicts
        else 0
        if verdicts == {Verdict.PROVED} and not found.suspect
        else 3
    )
