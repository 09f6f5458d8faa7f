"""`rewardspec pack`."""

import shlex
from pathlib import Path

import click


@click.command("pack")
@click.argument("env", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder to write.  [default: dist/NAME]",
)
@click.option(
    "--pin",
    metavar="URL@COMMIT",
    help="Depend on rewardspec at this git commit, in place of a copy.",
)
def command(env: Path, output: Path | None, pin: str | None) -> None:
    """Prepare the environment in folder ENV for `prime env push`.

    Writes a copy whose wheel installs alone: it carries the installed rewardspec, or pins one.
    Nothing is uploaded.
    """
    from rewardspec.language.errors import SpecError
    from rewardspec.pack.project import pack

    try:
        folder, ignored = pack(env, output, pin)
    except (SpecError, OSError) as error:
        raise click.UsageError(str(error)) from None
    for name in ignored:
        click.echo(f"Left out {name}, which git ignores.")
    click.echo(f"Wrote {folder}, with rewardspec {'pinned' if pin else 'bundled'}. To publish it:")
    click.echo(f"  prime env push --path {shlex.quote(str(folder))}")
