"""The stories that each split owns, read from data/SPLIT/*.toml.

A story is one business making one kind of offering. Its file holds every extract that a record of
that offering may print, one to a line, as `Source: text`.

- `grounds` are filed under the connections that they support, with any condition after `if`. Each
  line is one version of the facts on that factor. Brackets mark words that decide it, and a quote
  needs any one pair of them. After `also` come other factors' connections that the line supports,
  which count in a record where that factor has their label.
- A line that starts with `+` is printed right after the line above it. The two may be a claim and
  the facts that undo it, a gap and what filled it, or witnesses who contradict each other.
- `context` is filed under the condition on which it fits. Most of it is decoys: disclaimers, a real
  use, a stranger's hype. `background` fits every version of the facts.
- A condition such as `money+ profit-?` lists the labels that factors may have: `+` satisfied,
  `-` not satisfied, `?` unclear. `never` holds those under which the story makes no sense.
- The source `Terms` is printed as a dated version of the story's `terms`, and a source that ends in
  `*` as a dated publication of the issuer. Under a date that does not count, such a line serves as
  a decoy for the other labels, so it must state a rule or a pitch, and never an event.
"""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from typing import Literal

from rewardspec_legal.facts import Frozen
from rewardspec_legal.howey.card import CONNECTIONS, LABELS, Connection, Label

Split = Literal["train", "dev", "test"]
SIZES: dict[Split, int] = {"train": 480, "dev": 120, "test": 80}

TERMS = "Terms: "
PUBLISHED = "*: "

_FACTORS = ("money", "common", "profit", "efforts")
_SIGNS = dict(zip(LABELS, "+-?", strict=True))

Passage = tuple[str, ...]
"""Extracts that are printed together or not at all."""


def passages(block: str) -> list[Passage]:
    return [tuple(lines.split("\n+ ")) for lines in re.split(r"\n(?!\+ )", block.strip())]


@cache
def holds(condition: str, labels: Sequence[Label]) -> bool:
    return all(
        _SIGNS[labels[_FACTORS.index(term.rstrip("+-?"))]] in term for term in condition.split()
    )


def _named(names: str) -> tuple[Connection, ...]:
    return tuple(CONNECTIONS[name] for name in names.split())


@dataclass(frozen=True, eq=False)
class Strand:
    """One version of the facts on one factor."""

    connections: tuple[Connection, ...]
    also: tuple[Connection, ...]
    condition: str
    extracts: Passage


class Story(Frozen):
    kind: str
    terms: str
    """The title of the document that governs the offering."""
    holders: tuple[int, int]
    """The range of the number who took part."""
    dollars_each: int
    questions: str
    openings: str
    never: tuple[str, ...] = ()
    backing: str = ""
    """Says what backs the token, in a record whose other extracts take that for granted."""
    background: str
    context: dict[str, str]
    grounds: dict[str, str]

    @cached_property
    def strands(self) -> tuple[Strand, ...]:
        found = []
        for heading, block in self.grounds.items():
            names, _, condition = heading.partition(" if ")
            own, _, also = names.partition(" also ")
            found += [
                Strand(_named(own), _named(also), condition, extracts)
                for extracts in passages(block)
            ]
        return tuple(found)


class Wording(Frozen):
    """What the stories of one split share, read from data/SPLIT.toml."""

    names: tuple[str, ...]
    """Each is an issuer and its token."""
    earlier_terms: str
    """Extracts which show that a version of the terms was replaced before the offering."""
    later_terms: str
    """Extracts which show that a version came too late to govern it."""
    earlier_plan: str
    later_plan: str
    """The same two, where publications are affected as well as terms."""


@cache
def wording(split: Split) -> Wording:
    text = files(__package__).joinpath("data", f"{split}.toml").read_text(encoding="utf-8")
    return Wording.model_validate(tomllib.loads(text))


@cache
def stories(split: Split) -> dict[str, Story]:
    """The split's stories by name."""
    folder = files(__package__).joinpath("data", split)
    found = {file.name: file for file in folder.iterdir() if file.name.endswith(".toml")}
    return {
        name.removesuffix(".toml"): Story.model_validate(tomllib.loads(file.read_text("utf-8")))
        for name, file in sorted(found.items())
    }
