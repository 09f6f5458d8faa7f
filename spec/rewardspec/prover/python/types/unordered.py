"""Steps whose order is not known, as for the items of a set or the tasks of a `gather`."""

from collections.abc import Callable
from functools import partial

from rewardspec.language.errors import Place
from rewardspec.prover.logic import terms as t
from rewardspec.prover.python.state.machine import Machine, Raised
from rewardspec.prover.python.state.values import NONE, Bool, Value
from rewardspec.prover.python.types import comparisons


class Errors:
    """A step that raises stops no other, any of which might have raised first."""

    def __init__(self, m: Machine) -> None:
        self.m = m
        self.failed = m.allocate(Bool(t.FALSE)).cell
        self.places: dict[type[BaseException], Place | None] = {}

    def held_back(self, step: Callable[[], Value | None]) -> Value:
        """The step's value, or None where it raised."""
        m, since = self.m, len(self.m.exits)
        ends = m.attempt(m.state, step)
        for each in m.take_exits(since, "raise"):
            assert isinstance(each.value, Raised)
            self.places.setdefault(each.value.cls, each.place)
            each.state.store[self.failed] = Bool(t.TRUE)
            ends.append((each.state, NONE))
        return m.join(ends)

    def raise_any(self) -> None:
        """Where some step raised, any of the errors that were met may be the first."""
        m = self.m

        def throw(errors: list[type[BaseException]]) -> None:
            error, *others = errors
            m.place = self.places[error] or m.place
            m.raise_if(m.unknown(t.Sort.BOOL) if others else t.TRUE, error)
            throw(others)

        if self.places:
            has_failed = comparisons.truth(m, m.load(self.failed))
            m.branch(has_failed, partial(throw, list(self.places)), lambda: None)
