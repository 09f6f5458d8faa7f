"""`rewardspec prove`."""

import gc
import json
import sys
import time
from pathlib import Path

import click

from rewardspec.cli import _shared
from rewardspec.cli._options import allow_effects


@click.command("prove")
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option(
    "-k", "keyword", metavar="NAME", default="", help="Only claims whose name contains NAME."
)
@click.option(
    "--timeout",
    type=click.FloatRange(0, 1e6, min_open=True),
    metavar="SECONDS",
    help="The CPU time for each claim.  [default: 20]",
)
@click.option(
    "--examples",
    type=click.IntRange(50),
    help="How many inputs that meet a claim's assumptions Hypothesis tries.  [default: 50]",
)
@click.option("--seed", type=int, help="The seed of both searches.  [default: 0]")
@click.option(
    "-j", "--jobs", type=click.IntRange(1), help="Claims at a time.  [default: every core]"
)
@click.option(
    "--mutate", is_flag=True, help="Then change the reward, and list what no invariant catches."
)
@click.option("--bundled", is_flag=True, help="Prove the installed legal rewards.")
@allow_effects
def command(
    paths: tuple[Path, ...],
    as_json: bool,
    keyword: str,
    timeout: float | None,
    examples: int | None,
    seed: int | None,
    jobs: int | None,
    mutate: bool,
    bundled: bool,
) -> None:
    """Prove or refute the claims in PATHS (default: proofs/).

    Defaults and waivers come from [tool.rewardspec] in pyproject.toml.

    Exit status: 0 all proved; 1 any refuted; 3 none refuted, but some unknown or vacuous;
    2 wrong usage, a file that does not load, or no claim found; 4 --mutate found a weakness.
    """
    started = time.monotonic()
    if timeout != timeout:
        raise click.BadParameter("must be a number", param_hint="--timeout")
    if bundled and paths:
        raise click.UsageError("--bundled takes no PATHS")
    gc.set_threshold(50_000)  # imports and terms make many objects, and little garbage
    from rich.console import Console

    from rewardspec.display import github, mutants, streams, verdicts
    from rewardspec.display.progress import progress
    from rewardspec.language.errors import Place
    from rewardspec.project import session
    from rewardspec.project.bundled import bundled_proofs
    from rewardspec.project.settings import Settings, Standing

    base = Settings(paths=(bundled_proofs(),)) if bundled else None
    settings = _shared.settings_for(base, timeout=timeout, examples=examples, seed=seed)
    with streams.own_stdout() as out:
        paths = paths or settings.paths
        collection = session.gather(settings, paths)
        errors = collection.errors
        chosen = [claim for claim in collection.claims if keyword in claim.name]
        claims = [claim for claim in chosen if not claim.not_applicable]
        if not claims and not errors:
            matching = f" whose name contains {keyword!r}" if keyword else ""
            where = ", ".join(map(str, paths))
            errors.append(f"no claim{matching} in {where}; mark a function with @invariant")
        results = (
            session.decide_all(collection, claims, session.options_of(settings), jobs, progress)
            if claims
            else []
        )
        seconds = time.monotonic() - started
        changed = mutants.run(collection, claims, results, settings, jobs) if mutate else []
        if as_json:
            skipped = [
                {"name": x.name, "reason": x.not_applicable} for x in chosen if x.not_applicable
            ]
            report = {
                "results": [
                    x.as_json() | {"waiver": settings.waivers.get(x.name)} for x in results
                ],
                "not_applicable": skipped,
                "not_run": [Place(str(x), 0).short_file for x in collection.not_run],
                "errors": errors,
                **({"mutants": [x.as_json() for x in changed]} if mutate else {}),
            }
            print(
                json.dumps({"format": 1, **report, "not_proved": verdicts.BOUNDARY}, indent=2),
                file=out,
            )
        elif claims:
            console, remaining = Console(file=out), iter(results)
            verdicts.show_table(
                console,
                [(x, None if x.not_applicable else next(remaining)) for x in chosen],
                settings,
            )
            for result in results:
                if settings.standing(result) is not Standing.PASSES:
                    verdicts.show_detail(console, result, settings)
            verdicts.show_summary(console, claims, results, seconds, settings)
            mutants.show(console, changed, time.monotonic() - started - seconds)
        if not as_json:
            verdicts.show_not_run(Console(file=out), collection.not_run)
        streams.complain(errors)
        github.report(results, errors, settings, sys.stderr if as_json else out)
    sys.exit(session.exit_status(results, errors, settings) or mutants.exit_status(changed))
