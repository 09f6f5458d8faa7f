"""Plots: which story each scenario tells, and what is true in it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from random import Random
from typing import TypeVar

from crypto_law_howey.stories import SIZES, Split, Story, Strand, holds, stories
from rewardspec_legal.howey.card import (
    CONCLUSIONS,
    FACTORS,
    LABELS,
    Connection,
    FactorName,
    Label,
    decide,
)

T = TypeVar("T")
Labels = tuple[Label, ...]

MAX_UNCLEAR = 2  # a file with more gaps than this is no record of anything
UNCLEAR_SHARE = 0.18


@dataclass(frozen=True)
class Plot:
    story: Story
    strands: tuple[Strand, ...]
    """One for each factor."""

    @property
    def labels(self) -> Labels:
        return tuple(strand.connections[0].label for strand in self.strands)

    def grounded_by(self, strand: Strand) -> tuple[Connection, ...]:
        labels = dict(zip(FACTORS, self.labels, strict=True))
        return (*strand.connections, *(c for c in strand.also if c.label == labels[c.topic.factor]))


@cache
def plots(split: Split) -> tuple[Plot, ...]:
    """No two have the same strands, and no strand is used more often than balance requires."""
    rng = Random(f"crypto-law-howey {split} plots")
    uses: Counter[Strand] = Counter()
    drawn: dict[tuple[Strand, ...], Plot] = {}

    def freshest(story: Story, choices: Sequence[Sequence[Strand]]) -> Plot:
        # Without some play, strands that were first used together would always be.
        strands = (min(each, key=lambda s: uses[s] + 1.2 * rng.random()) for each in choices)
        return Plot(story, tuple(strands))

    dealt = _labels(Random(f"crypto-law-howey {split} labels"), split)
    while len(drawn) < SIZES[split]:
        tellings = _tellings(split, next(dealt))
        fresh: list[Plot] = []
        for _ in range(100):
            offered = (freshest(*telling) for telling in tellings)
            if fresh := [plot for plot in offered if plot.strands not in drawn]:
                break
        plot = min(fresh, key=lambda p: sum(uses[s] for s in p.strands) + rng.random())
        drawn[plot.strands] = plot
        uses.update(plot.strands)
    return _mixed(list(drawn.values()), rng)


def _mixed(drawn: list[Plot], rng: Random) -> tuple[Plot, ...]:
    """The same order of conclusions, but strands' second uses no longer all come last."""
    by_conclusion = {
        conclusion: deal(rng, [plot for plot in drawn if decide(plot.labels) == conclusion])
        for conclusion in CONCLUSIONS
    }
    return tuple(next(by_conclusion[decide(plot.labels)]) for plot in drawn)


def deal(rng: Random, deck: Sequence[T]) -> Iterator[T]:
    """Items at random without end, none again until all have been dealt."""
    while True:
        yield from rng.sample(deck, len(deck))


@cache
def _tellings(split: Split, labels: Labels) -> list[tuple[Story, list[list[Strand]]]]:
    """The stories that can have these labels, with the strands that fit each factor."""
    found: list[tuple[Story, list[list[Strand]]]] = []
    if labels.count("unclear") > MAX_UNCLEAR:
        return found
    for story in stories(split).values():
        choices: list[list[Strand]] = [[] for _ in FACTORS]
        for strand in story.strands:
            place = FACTORS.index(strand.connections[0].topic.factor)
            if strand.connections[0].label == labels[place] and holds(strand.condition, labels):
                choices[place].append(strand)
        if all(choices) and not any(holds(condition, labels) for condition in story.never):
            found.append((story, choices))
    return found


def _labels(rng: Random, split: Split) -> Iterator[Labels]:
    """Four labels at a time. They are dealt, not drawn, so that even a small split is balanced."""
    subsets = [chosen for n in (1, 2, 3, 4) for chosen in combinations(FACTORS, n)]
    few = [chosen for chosen in subsets if len(chosen) <= MAX_UNCLEAR]
    decks = {label: deal(rng, few if label == "unclear" else subsets) for label in LABELS}
    gaps: Counter[FactorName] = Counter()
    for n, worst in enumerate(deal(rng, LABELS)):
        # Where a factor fails, others may be unclear too: first those that have been so least.
        behind = [
            f
            for f, _ in sorted(gaps.items(), key=lambda gap: gap[1])
            if gaps[f] < UNCLEAR_SHARE * n
        ]
        spare = behind if worst == "not_satisfied" else []
        options = (
            tuple(
                worst if f in deciding else "unclear" if f in spare[:most] else "satisfied"
                for f in FACTORS
            )
            for deciding in decks[worst]
            for most in range(len(spare), -1, -1)
        )
        labels = next(labels for labels in options if _tellings(split, labels))
        gaps.update({f: label == "unclear" for f, label in zip(FACTORS, labels, strict=True)})
        yield labels
