"""Verdicts for a person to read. The user's text is printed as text, never as markup."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.text import Text

from rewardspec.claims.claim import Claim, Example, Result, Verdict, merged
from rewardspec.language.errors import Place
from rewardspec.project.settings import Settings, Standing, needless_waiver

if TYPE_CHECKING:
    from rewardspec.project.collect import Collection

BOUNDARY = (
    "Not proved: that text is read correctly, or that a judge is right. See `rewardspec attack`."
)
_STYLES = {
    "proved": "green",
    "refuted": "bold red",
    "unknown": "yellow",
    "vacuous": "yellow",
    "waived": "yellow",
    "needless waiver": "bold red",
    "n/a": "dim",
}
_UNSAFE = re.compile(r"[\0-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_RUNNER_COMMAND = re.compile(r"^\s*::|##(?=\[)", re.MULTILINE)
"""What GitHub's runner would obey, if it found it in the log."""


def word(result: Result, settings: Settings) -> str:
    """The verdict, or what a waiver makes of it."""
    standing = settings.standing(result)
    return result.verdict if standing in (Standing.PASSES, Standing.FAILS) else standing


def totals(results: Sequence[Result], settings: Settings) -> str:
    counts = Counter(word(result, settings) for result in results)
    return ", ".join(f"{counts[x]} {x}" for x in _STYLES if counts[x]) or "Nothing to prove"


def _safe(text: str) -> str:
    text = _RUNNER_COMMAND.sub(lambda x: f"{x[0][:-1]}\\x{ord(x[0][-1]):x}", text)
    return _UNSAFE.sub(lambda x: ascii(x[0])[1:-1], text)


def say(console: Console, *parts: str | tuple[str, str]) -> None:
    styled = [(part, "") if isinstance(part, str) else part for part in parts]
    console.print(Text.assemble(*((_safe(text), style) for text, style in styled)), soft_wrap=True)


def _short_name(claim: Claim) -> str:
    return claim.name.removeprefix(f"{claim.spec.name}.") if claim.spec else claim.name


def show_table(
    console: Console, rows: Sequence[tuple[Claim, Result | None]], settings: Settings
) -> None:
    heading = None
    width = min(max((len(_short_name(claim)) for claim, _ in rows), default=0), 44)
    for claim, result in rows:
        group = (
            (claim.spec.name, f"  {Place.of(claim.spec.score)}")
            if claim.spec
            else (claim.place.short_file, "")
        )
        if group != heading:
            say(console, ((heading := group)[0], "bold"), group[1])
        shown = word(result, settings) if result else "n/a"
        sentence = claim.not_applicable or claim.sentence
        say(
            console,
            "  ",
            (f"{shown:<8} ", _STYLES[shown]),
            f"{_short_name(claim):<{width}}  {sentence}".rstrip(),
        )
        if result and result.verdict is Verdict.PROVED:
            for note in claim.notes:
                say(console, (f"{'':13}{note}", "dim"))
            if result.bound is not None:
                reached = f"; the most that was reached is {result.highest!r}"
                say(console, f"{'':13}never passes ", (repr(result.bound), "bold"), reached)
            if result.reached_by:
                say(console, f"{'':13}ceiling: ", (repr(result.ceiling), "bold"), ", reached by")
                for line in result.reached_by.reproduce or [
                    " ".join(row) for row in result.reached_by.rows
                ]:
                    say(console, (f"{'':15}{line}", "dim"))
                if result.reached_by.caveat:
                    say(console, f"{'':13}Note: {result.reached_by.caveat}.")


def show_rows(console: Console, rows: Sequence[Sequence[str]]) -> None:
    full = [row for row in rows if len(row) > 1]
    widths = [min(max((len(row[k]) for row in full), default=0), 40) for k in (0, 1)]
    for name, *values in rows:
        cells = f"{name:<{widths[0]}} = {values[0]:<{widths[1]}}" if values else name
        say(console, f"    {cells}{''.join(f'  ->  {value}' for value in values[1:])}".rstrip())


def _show_example(console: Console, example: Example, ceiling: float | None) -> None:
    show_rows(console, example.rows)
    most = ", the most that any such input can" if ceiling is not None else ""
    say(console, f"  It {example.outcome}{most}; confirmed by running it.")
    if example.caveat:
        say(console, f"  Note: {example.caveat}.")
    if example.reproduce:
        say(console, "  Reproduce:")
    for line in example.reproduce:
        say(console, f"    {line}")


def show_detail(console: Console, result: Result, settings: Settings) -> None:
    verdict, standing = result.verdict.value, settings.standing(result)
    say(console, f"\n{result.place}: ", (verdict, _STYLES[verdict]), "  ", (result.name, "bold"))
    if standing is Standing.NEEDLESS_WAIVER:
        say(console, (f"  {needless_waiver(result.name)}.", "bold red"))
    elif standing is Standing.WAIVED:
        say(console, ("  Waived: ", "yellow"), settings.waivers[result.name])
    if result.prover_bug:
        say(
            console,
            (
                "  The prover has a bug: its model of this code differs from CPython. "
                "Please report this.",
                "bold red",
            ),
        )
    if sentence := result.reason or result.sentence if result.counterexample else result.sentence:
        say(console, f"  {sentence}")
    if result.counterexample:
        _show_example(console, result.counterexample, result.ceiling)
    elif result.reason:
        say(console, f"  {result.at}: {result.reason}" if result.at else f"  {result.reason}")
    if result.advice:
        say(console, f"  To settle it: {result.advice}.")


def show_summary(
    console: Console,
    claims: Sequence[Claim],
    results: Sequence[Result],
    seconds: float,
    settings: Settings,
) -> None:
    proved = [result for result in results if result.verdict is Verdict.PROVED]
    held = " Proofs are for all inputs, on IEEE doubles, and each also held under Hypothesis."
    total = f"\n{totals(results, settings)} in {seconds:.1f} s."
    say(console, (total, "bold"), held if proved else "")
    shown = {note for claim in claims for note in claim.notes}
    for note in merged(x for result in proved for x in result.assumptions if x not in shown):
        say(console, f"Assumed: {note}.")
    say(console, BOUNDARY)


def show_all(
    console: Console,
    chosen: Sequence[Claim],
    results: Sequence[Result],
    seconds: float,
    settings: Settings,
) -> None:
    """There is a result for each of the chosen claims that applies."""
    remaining = iter(results)
    show_table(
        console, [(x, None if x.not_applicable else next(remaining)) for x in chosen], settings
    )
    for result in results:
        if settings.standing(result) is not Standing.PASSES:
            show_detail(console, result, settings)
    show_summary(console, [x for x in chosen if not x.not_applicable], results, seconds, settings)


def as_json(
    collection: "Collection", chosen: Sequence[Claim], results: Sequence[Result], settings: Settings
) -> dict[str, Any]:
    return {
        "format": 1,
        "results": [x.as_json() | {"waiver": settings.waivers.get(x.name)} for x in results],
        "not_applicable": [
            {"name": x.name, "reason": x.not_applicable} for x in chosen if x.not_applicable
        ],
        "not_run": [Place(str(file), 0).short_file for file in collection.not_run],
        "errors": collection.errors,
        "not_proved": BOUNDARY,
    }


def show_not_run(console: Console, files: Sequence[Path]) -> None:
    if files:
        names = ", ".join(Place(str(file), 0).short_file for file in files[:3])
        more = f" and {len(files) - 3} more" if len(files) > 3 else ""
        say(
            console, f"Not run, as they show no claim: {names}{more}. Give a file's path to run it."
        )
