"""A mutant, and what can become of it."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from rewardspec.language.errors import Place
from rewardspec.mutation.changes import Change
from rewardspec.mutation.targets import Site


class Fate(StrEnum):
    CAUGHT = "caught"
    EQUIVALENT = "equivalent"
    RETUNED = "retuned"
    SURVIVED = "survived"
    UNDECIDED = "undecided"


@dataclass(frozen=True)
class Outcome:
    fate: Fate
    by: str | None = None
    """The claim that catches the mutant, or that could not be decided."""
    reason: str | None = None
    call: str | None = None
    """A call on which the mutant and the original differ."""


@dataclass
class Mutant:
    target: Site
    change: Change
    outcome: Outcome | None = None

    @property
    def place(self) -> Place:
        return Place(self.target.unit.source.file, self.change.node.lineno)

    @property
    def text(self) -> str:
        return self.change.applied_to(self.target.unit.source.text)

    def as_json(self) -> dict[str, Any]:
        return {
            "file": self.place.short_file,
            "line": self.place.line,
            "in": self.target.unit.name,
            "kind": self.change.kind.value,
            "before": self.change.before,
            "after": self.change.after,
            **(vars(self.outcome) if self.outcome else {}),
        }


def has_weakness(mutants: Iterable[Mutant]) -> bool:
    return any(x.outcome and x.outcome.fate in (Fate.SURVIVED, Fate.UNDECIDED) for x in mutants)
