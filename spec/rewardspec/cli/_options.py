"""The option that lifts the guard, for every command that runs the user's code."""

import functools
import sys

import click


def _lift_guard(context: click.Context, parameter: click.Parameter, allowed: bool) -> None:
    if allowed:
        from rewardspec.processes import effects_allowed

        context.with_resource(effects_allowed())


def _need_fork(context: click.Context, parameter: click.Parameter, allowed: bool) -> None:
    if sys.platform == "win32":
        needs = f"`rewardspec {context.command.name}` needs Linux or macOS"
        click.echo(f"error: {needs}; on Windows, run it in WSL", err=True)
        context.exit(2)
    _lift_guard(context, parameter, allowed)


_option = functools.partial(
    click.option,
    "--allow-effects",
    is_flag=True,
    expose_value=False,
    help="Let your code use the network, start programs, change files and take any amount of "
    "memory, also on thousands of made-up inputs.",
)
allow_effects = _option(callback=_need_fork)
"""For a command that always forks, which Windows cannot."""
allow_effects_of_proofs = _option(callback=_lift_guard)
"""For a command that can do without the user's code."""
