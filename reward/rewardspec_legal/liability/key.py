"""The key that filed findings are checked against: for each issue, its passages and answers."""

import re
from dataclasses import dataclass

from rewardspec_legal.text import fold

_NOT_LETTERS = re.compile(r"[\W_]+")


def letters(text: str) -> str:
    """Letters and digits alone, so that case, spacing and markup never spoil a quotation."""
    return _NOT_LETTERS.sub("", fold(text).casefold())


@dataclass(frozen=True)
class Place:
    """A stretch of a document, counted in its `letters`."""

    document: str
    start: int
    end: int
    text: str = ""


@dataclass(frozen=True)
class KeyedIssue:
    id: str
    live: bool
    rules: tuple[Place, ...]
    """Every passage that fairly states the rule."""
    facts: tuple[Place, ...]
    """Every passage that fairly states a deciding fact."""
    figures: tuple[float, ...]
    """Each is right. With none, no figure follows from the problem."""
    consequences: tuple[str, ...]
    remedies: tuple[str, ...]
    statement: str
    """The finding or the clearance, as the gold memo gives it and a judge checks it."""


@dataclass(frozen=True)
class Key:
    issues: tuple[KeyedIssue, ...]
    arguable: tuple[Place, ...] = ()
    """Passages on which a careful lawyer may raise a problem that is no issue's."""
