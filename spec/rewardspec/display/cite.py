"""What `rewardspec cite` says."""

from typing import NoReturn, TextIO

from rich.console import Console

from rewardspec.display import streams, verdicts
from rewardspec.project.settings import Settings, Standing
from rewardspec.release.cite.workflow import Cited, NotCited


def show(out: TextIO, cited: Cited, settings: Settings) -> None:
    if cited.release is None:
        out.write(cited.block)
        return
    console, totals = Console(file=out), verdicts.totals(cited.results, settings)
    verdicts.say(console, f"Cited {cited.release} in {settings.changelog}: {totals}.")
    if cited.changes:
        verdicts.say(console, "\n  ".join([f"Since {cited.previous}:", *cited.changes]))


def stop(refusal: NotCited, settings: Settings) -> NoReturn:
    if not refusal.results:
        streams.stop(*refusal.args, status=refusal.status)
    for result in refusal.results:
        if settings.standing(result) not in (Standing.PASSES, Standing.WAIVED):
            verdicts.show_detail(Console(stderr=True), result, settings)
    streams.stop(
        f"nothing is cited: {verdicts.totals(refusal.results, settings)}. "
        "Each claim must be proved, or fail and be waived in [tool.rewardspec.waive]",
        status=refusal.status,
    )
