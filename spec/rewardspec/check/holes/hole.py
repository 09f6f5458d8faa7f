"""A kind of hole, what was found of it, and the calls that show it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from rewardspec.check.probe import Outcome, Probe
from rewardspec.check.replies.text import as_reply, without_opening
from rewardspec.language.errors import Place
from rewardspec.trainers import Reply, Row

_REPEATS = 3


class Kind(StrEnum):
    """In the order of the harm that each does to training."""

    BLIND = "blind"
    INVERSION = "inversion"
    BAD_KEY = "bad_key"
    PADDING = "padding"
    ERROR = "error"
    UNBOUNDED = "unbounded"
    UNSTABLE = "unstable"
    FORMAT_ONLY = "format_only"
    SLOW = "slow"
    BRITTLE = "brittle"


class Status(StrEnum):
    FOUND = "found"
    PROVED = "proved"
    NOT_FOUND = "not_found"
    NOT_APPLICABLE = "not_applicable"


class Ask(NamedTuple):
    """A call to make."""

    label: str
    text: str
    row: Row


@dataclass(frozen=True)
class Call:
    label: str
    reply: Reply
    row: Row
    outcome: Outcome
    batch: int | None = None
    """Calls that were scored together share it."""


class Seen(NamedTuple):
    """How far a hole already shows in the logged replies."""

    replies: int
    groups: int
    of_replies: int
    of_groups: int


@dataclass
class Hole:
    kind: Kind
    status: Status
    summary: str
    lesson: str = ""
    """What training would learn from it."""
    witness: list[Call] = field(default_factory=list)
    minor: bool = False
    place: Place | None = None
    term: str | None = None
    """Which function of several is the cause."""
    same_as: Kind | None = None
    """A worse kind that shows the same fault."""
    logged: Seen | None = None


def found(kind: Kind, summary: str, lesson: str, witness: list[Call], minor: bool = False) -> Hole:
    return Hole(kind, Status.FOUND, summary, lesson, witness, minor)


def confirmed(probe: Probe, asks: Sequence[Ask], holds: Callable[..., bool]) -> list[Call] | None:
    """The calls, if `holds` is true of their rewards each time that they are really made."""
    for _ in range(_REPEATS):
        calls = run(probe, asks)
        if not holds(*(call.outcome.reward for call in calls)):
            return None
    shorter = run(probe, [x._replace(text=without_opening(x.text)) for x in asks])
    same = all(a.outcome.reward == b.outcome.reward for a, b in zip(calls, shorter, strict=True))
    return shorter if same else calls


def run(probe: Probe, asks: Sequence[Ask]) -> list[Call]:
    """Replies to one row go in one batch, where the trainer sends batches."""
    calls: dict[int, Call] = {}
    for number, row in enumerate({id(ask.row): ask.row for ask in asks}.values()):
        group = {at: ask for at, ask in enumerate(asks) if ask.row is row}
        texts = [ask.text for ask in group.values()]
        together = probe.rubric.batched and len(texts) > 1
        outcomes = probe.batch(texts, row) if together else [probe.afresh(x, row) for x in texts]
        for (at, ask), outcome in zip(group.items(), outcomes, strict=True):
            calls[at] = Call(
                ask.label, as_reply(ask.text), row, outcome, number if together else None
            )
    return [calls[at] for at in range(len(asks))]


def figure(reward: float) -> str:
    return f"{reward:,.0f}" if 1e4 <= abs(reward) < 1e15 else f"{reward + 0.0:.4g}"
