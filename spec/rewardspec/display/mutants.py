"""`prove --mutate`: runs the mutants, and shows those that no invariant catches."""

import sys
from collections import Counter
from collections.abc import Sequence

from rich.console import Console

from rewardspec.claims.claim import Claim, Result, Verdict
from rewardspec.display.verdicts import say
from rewardspec.language.errors import SpecError
from rewardspec.mutation.fates import Fate, Mutant, mutate
from rewardspec.project.collect import Collection
from rewardspec.project.session import options_of
from rewardspec.project.settings import Settings

_HEADINGS = {
    Fate.EQUIVALENT: ("dim", "Proved to pay the same for every input:"),
    Fate.RETUNED: ("dim", "No invariant fixes these constants:"),
    Fate.UNDECIDED: ("yellow", "Neither caught nor shown to pass:"),
    Fate.SURVIVED: ("bold red", "Every invariant is still proved after these changes:"),
}


def run(
    collection: Collection,
    claims: Sequence[Claim],
    results: Sequence[Result],
    settings: Settings,
    jobs: int | None,
) -> list[Mutant]:
    """Only a claim that is proved of the reward itself can catch a mutant."""
    proved = [x for x, y in zip(claims, results, strict=True) if y.verdict is Verdict.PROVED]
    if not proved:
        return []
    try:
        return mutate(proved, options_of(settings), jobs, collection.enter, _count)
    except SpecError as error:
        collection.errors.append(str(error))
        return []


def _count(done: int, total: int) -> None:
    if sys.stderr.isatty():
        text = f"Mutating {done}/{total}" * (done < total)
        print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)


def _having(mutants: Sequence[Mutant], *fates: Fate) -> list[Mutant]:
    return [mutant for mutant in mutants if mutant.outcome and mutant.outcome.fate in fates]


def exit_status(mutants: Sequence[Mutant]) -> int:
    return 4 if _having(mutants, Fate.SURVIVED, Fate.UNDECIDED) else 0


def show(console: Console, mutants: Sequence[Mutant], seconds: float) -> None:
    if not mutants:
        return
    for fate, (style, heading) in _HEADINGS.items():
        if chosen := _having(mutants, fate):
            say(console, "\n", (heading, "bold"))
        for mutant in chosen:
            change, outcome = mutant.change, mutant.outcome
            edit = f"  {change.before}  ->  {change.after}"
            say(console, f"{mutant.place}: ", (fate.value, style), edit)
            if outcome and outcome.reason and fate is not Fate.RETUNED:
                parts = (outcome.call, outcome.by and f"{outcome.by}:", outcome.reason)
                say(console, "    ", (" ".join(filter(None, parts)), "dim"))
    counts = Counter(mutant.outcome.fate for mutant in mutants if mutant.outcome)
    totals = ", ".join(f"{counts[fate]} {fate.value}" for fate in Fate if counts[fate])
    say(console, (f"\n{len(mutants)} mutants in {seconds:.1f} s: {totals}.", "bold"))
    names = dict.fromkeys(mutant.target.unit.name or "<module>" for mutant in mutants)
    say(console, f"Changed: {', '.join(names)}.")
