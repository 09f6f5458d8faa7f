"""Options that several commands share."""

import sys

import click


def _set_guard(context: click.Context, parameter: click.Parameter, allowed: bool) -> None:
    if sys.platform == "win32":
        click.echo(
            f"error: `rewardspec {context.command.name}` needs Linux or macOS; on Windows, run it in WSL",
            err=True,
        )
        context.exit(2)
    if allowed:
        from rewardspec.processes import effects_allowed

        context.with_resource(effects_allowed())


allow_effects = click.option(
    "--allow-effects",
    is_flag=True,
    expose_value=False,
    callback=_set_guard,
    help="Let your code use the network, start programs, change files and take any amount of "
    "memory, on thousands of made-up inputs.",
)
"""For each command that runs the user's code in forked children, which Windows does not have."""
