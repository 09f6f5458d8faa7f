"""Checks a format 2 matter: `python -m agent_liability_gym.check FOLDER`."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path

import click

from agent_liability_gym.files import MatterError
from agent_liability_gym.gold import gold, require_top
from agent_liability_gym.keyed import Draw, KeyedFolder
from agent_liability_gym.shortcuts import best_shortcut, printed
from agent_liability_gym.values import Day
from rewardspec_legal.liability.extract import VERDICT_SCORER
from rewardspec_legal.liability.filings import LEAST_QUOTED
from rewardspec_legal.liability.schema import AnswerKey

DRAWS = 300
MOST_GUESSED = 0.66
"""The share of a training matter's statuses that shortcuts may get right."""

_RENDERED = 12
_ANNIVERSARY = 360


def faults(folder: KeyedFolder, draws: Sequence[Draw]) -> Iterator[str]:
    """What is wrong with the dates and marks of these draws."""
    rows = [draw.values for draw in draws]
    dates = [blank for blank in printed(folder) if all(isinstance(r[blank], Day) for r in rows)]
    for blank in dates if isinstance(rows[0].get("today"), Day) else ():
        if blank not in folder.template.future and any(r[blank] > r["today"] for r in rows):
            yield f"{blank} can fall after today; draw it earlier, or list it in `future`"
    for a, b in combinations(dates if folder.varies else (), 2):
        gap, *others = {row[a] - row[b] for row in rows}
        if not others and abs(gap) < _ANNIVERSARY:
            yield f"{a} and {b} are always {abs(gap)} days apart; draw each apart, or use one blank"
    for document in folder.documents:
        passages = document.fill(rows[0]).passages
        for label, place in passages:
            if place.end - place.start < LEAST_QUOTED:
                yield f"{document.name}: {label} marks too little to quote: {place.text!r}"
        rules = [(label, place) for label, place in passages if label.endswith(".rule")]
        for (a, here), (b, there) in combinations(rules, 2):
            if here == there:
                yield f"{document.name}: {a} and {b} share a passage, and a rule is one issue's"


def guessed(folder: KeyedFolder, draws: Sequence[Draw]) -> dict[str, tuple[float, str]]:
    """Each issue's best shortcut on half of the draws, and how often it is right on the rest."""
    found = {}
    for issue in folder.template.issues:
        shortcut, rest = best_shortcut(folder, issue, draws[::2]), draws[1::2]
        right = sum(shortcut.says_live(draw.values) == draw.live[issue] for draw in rest)
        found[issue] = right / len(rest), shortcut.about
    return found


def _show(folder: KeyedFolder, seed: str | None, documents: bool) -> None:
    matter, values = folder.matter(seed), folder.draw(seed).values
    click.echo(matter.instructions)
    for name, text in matter.documents.items() if documents else ():
        click.echo(f"\n===== {name}\n{text}")
    passages = [each for document in folder.documents for each in document.fill(values).passages]
    for issue in matter.key.issues if matter.key else ():
        figures = ", ".join(f"{figure:,}" for figure in issue.figures) or "none"
        click.echo(
            f"\n===== {issue.id}: {f'problem, figure {figures}' if issue.live else 'in order'}"
        )
        click.echo(issue.statement)
        for label, place in passages:
            if label.startswith(f"{issue.id}."):
                click.echo(f"  {label[-4:]}, {place.document}: {' '.join(place.text.split())}")


@click.command()
@click.argument("path", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--show", type=click.IntRange(0), help="Print this variant and its key; 0 is public.")
@click.option("--key", type=click.IntRange(0), help="Print only this variant's key.")
def main(path: Path, show: int | None, key: int | None) -> None:
    """Draw variants of the matter at PATH, and say what is wrong with them."""
    try:
        folder = KeyedFolder(path.resolve())
        if (variant := key if show is None else show) is not None:
            return _show(folder, f"check/{variant}" if variant else None, show is not None)
        seeds: list[str | None] = (
            [f"check/{n}" for n in range(1, 2 * DRAWS + 1)] if folder.varies else []
        )
        matters = [folder.matter(seed) for seed in [None, *seeds[:_RENDERED]]]
        draws = [folder.draw(seed) for seed in seeds or [None]]
        for draw in draws:
            folder.answers(draw)
        found = list(faults(folder, draws))
        for variant, matter in enumerate([] if found else matters):
            record = VERDICT_SCORER.score(gold(matter), AnswerKey(matter))
            require_top(record, matter, f"variant {variant}")
    except MatterError as error:
        raise click.ClickException(str(error)) from None
    words = min(sum(len(text.split()) for text in each.documents.values()) for each in matters)
    click.echo(f"{words:,} words in {len(folder.documents)} documents; {len(draws[0].live)} issues")
    if folder.varies:
        shares = guessed(folder, draws)
        for issue, (share, about) in shares.items():
            click.echo(f"  {issue:20} guessed {share:4.0%} of the time from {about}")
        mean = sum(share for share, _ in shares.values()) / len(shares)
        click.echo(f"  {'all':20} guessed {mean:4.0%} of the time")
        if mean > MOST_GUESSED and folder.template.split == "train":
            found.append(f"shortcuts guess more than {MOST_GUESSED:.0%} of the statuses")
    if found:
        raise click.ClickException("\n".join(found))
    return None


if __name__ == "__main__":
    main()
