"""Reads a claim's predicate into the conditions under which it fails."""

import contextlib
import math
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from rewardspec.claims.claim import Check
from rewardspec.language.errors import Place
from rewardspec.prover import model_to_input, symbolic_inputs
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.smt import Model
from rewardspec.prover.logic.terms import Term
from rewardspec.prover.outside_calls import OutsideCalls
from rewardspec.prover.python import library
from rewardspec.prover.python.interpreter import calls
from rewardspec.prover.python.interpreter.attributes import field_of
from rewardspec.prover.python.interpreter.rough import fallback
from rewardspec.prover.python.state import writers
from rewardspec.prover.python.state.machine import AnyError, FailingPath, Machine, Rough
from rewardspec.prover.python.state.values import NOTHING_KNOWN, Const, Num, Value
from rewardspec.prover.python.types import comparisons, numbers
from rewardspec.prover.python.types.strings import MAX_DIGITS
from rewardspec.prover.search.raw_inputs import RawInput
from rewardspec.prover.symbolic_inputs import Unknowns
from rewardspec.source import process_settings

MAX_TERMS = 400_000
TOO_LONG = "the function is too long to read to its end"
FAILED = "the prover failed here ({!r}); please report this"
IS_FALSE = "be false"
DEEP = 30_000
"""The recursion limit for work on terms, which nest deeply. The user's code runs under its own."""


def is_debugging() -> bool:
    """Whether an error in the prover is raised, and does not just give `unknown`."""
    return bool(os.environ.get("REWARDSPEC_DEBUG"))


@contextlib.contextmanager
def recursion_limit(depth: int) -> Iterator[None]:
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(depth)
    try:
        yield
    finally:
        sys.setrecursionlimit(before)


@dataclass
class Reading:
    check: Check
    unknowns: Unknowns
    machine: Machine
    reached: Term = t.FALSE
    """The input meets the assumptions, and the predicate returns."""
    value: Num | None = None
    """What it returns, where that is to be maximised."""
    outside: list[OutsideCalls] = field(default_factory=list)
    result: Value | None = None
    """What it returns. The machine's last state holds the objects in it."""

    @property
    def unsupported(self) -> list[FailingPath]:
        return [failing for failing in self.machine.failing_paths if failing.unsupported]

    @property
    def failure(self) -> Term:
        """The claim fails, or does something that is not modelled."""
        return t.or_(*(failing.condition for failing in self.machine.failing_paths))

    def gap_behind(self, failing: FailingPath | None) -> FailingPath | None:
        """In a rough reading: the step with no model on which this way to fail is to be blamed."""
        if failing is None or not self.machine.rough or failing.cause == NOTHING_KNOWN:
            return None
        if failing.unsupported:
            return failing
        is_made_up = failing.cause == f"raise {AnyError.__name__}"
        return self.machine.rough.gaps.get(failing.place) if is_made_up else None

    def stops(self, failing: FailingPath | None) -> list[FailingPath]:
        """What may have kept a rough reading from a proof, where no one step is to blame."""
        rough = self.machine.rough
        own = [failing] if failing and failing.cause != NOTHING_KNOWN else []
        return [*rough.gaps.values(), *own] if rough else []

    def raw_input(self, model: Model, max_items: int, style: int) -> tuple[RawInput, bool]:
        """The input that a model suggests, and whether it was cut down to `max_items`."""
        reader = model_to_input.Reader(model, self.unknowns, max_items, style)
        raw = [reader.raw_input(domain, (name,)) for name, domain in self.check.parameters.items()]
        raw += [checker.suggested(model, reader) for checker in self.outside]
        return tuple(raw), reader.cut


def read_roughly(check: Check, place: Place, rough: Rough, deadline: float = math.inf) -> Reading:
    """A reading in which whatever has no model may give any object or raise any Exception."""
    reading = read(check, place, None, deadline, rough)
    if rough.has_mixed:
        rough.trusts_plain = False
        reading = read(check, place, None, deadline, rough)
    fallback.check_lent(reading.machine)
    return reading


def read(
    check: Check,
    place: Place,
    longest: int | None = None,
    deadline: float = math.inf,
    rough: Rough | None = None,
) -> Reading:
    m = Machine(place, deadline, field_of, rough=rough)
    if (limit := process_settings.digit_limit()) is not None:
        most = min(limit or MAX_DIGITS, MAX_DIGITS)
        m.notes[f"no int of over {most} digits is converted to or from text"] = None
    reading = Reading(check, Unknowns(longest), m)
    for k, (checker, domain) in enumerate(check.outside):
        reading.outside.append(OutsideCalls(m, reading.unknowns, k, checker, domain))
        reading.outside[-1].install()
    of_batches: list[FailingPath] = []
    if "rewardspec.trainers.value" in sys.modules:  # most claims have no rubric, and need not wait
        from rewardspec.prover import rubric_calls

        of_batches = rubric_calls.install(m, reading.unknowns, check)
    m.notes |= dict.fromkeys(check.notes)

    def run() -> None:
        library.load_optional()
        writers.cover_loaded(check.predicate)
        values = [
            symbolic_inputs.symbolic(m, reading.unknowns, domain, (name,), ())
            for name, domain in check.parameters.items()
        ]
        result = calls.call(m, Const(check.predicate), *check.split(values))
        if isinstance(result, calls.Coroutine):
            result = calls.wait_for(m, result)
        m.place, reading.result = place, result
        if check.maximise:
            reading.value = numbers.need_number(m, result, "a ceiling")
            m.fail_if(reading.value.nan, "return NaN")
        else:
            holds = comparisons.truth(m, result)
            m.failing_paths.append(FailingPath((*m.state.path, t.not_(holds)), place, IS_FALSE))
        reading.reached = t.and_(*m.state.path)

    try:
        with recursion_limit(DEEP), t.budget(MAX_TERMS, deadline):
            m.attempt(m.state, run)
    except (t.TooLarge, RecursionError):
        m.failing_paths.insert(
            0,
            FailingPath(
                (),
                m.place,
                TOO_LONG,
                "bound the lengths of its lists, or declare a part of it as an outside checker",
                True,
            ),
        )
    except Exception as error:
        m.failing_paths.insert(
            0,
            FailingPath((), m.place, FAILED.format(error), None, True),
        )
        if is_debugging():
            raise
    # A gap among the items of a list names that list's index, and holds for some value of it.
    m.failing_paths = [
        replace(each, path=tuple(x for x in each.path if not x.free)) for each in m.failing_paths
    ]
    m.failing_paths += of_batches
    return reading
