"""Strings. Each operation is an unknown function, with the few cheap facts that always hold of it.

Where Python would raise, or has no such part, the function is taken to give the empty string.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from rewardspec.prover.logic import doubles
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.doubles import Number
from rewardspec.prover.logic.regular import operations as regular
from rewardspec.prover.logic.regular.machines import Machine
from rewardspec.prover.logic.regular.patterns import NotRegular
from rewardspec.prover.logic.terms import ZERO, Sort, Symbol, Term

LONGEST = 2**48
"""No string in memory is longer."""
EMPTY = t.text("")
_MAX_STRADDLING = 24
"""The longest text for which each way to lie across a concatenation is written out."""

Facts = Callable[..., Iterable[Term]]


@dataclass(frozen=True)
class Operation:
    """The name of a function on strings. Called with terms, it gives the term for its result."""

    key: Any
    sort: Sort
    compute: Callable[..., Any] | None = field(default=None, compare=False)
    """The real operation. Its value here is used only where it does not raise."""
    facts: Facts = field(default=lambda *_: (), compare=False)
    """Takes the result and then the arguments."""
    lo: Number = 0
    hi: Number = LONGEST
    machine: Callable[..., Machine] | None = field(default=None, compare=False)
    """Takes the arguments, and gives an automaton that reads the first, or raises `NotRegular`.

    For a bool it is a test. For a text it writes the result, and for an int that many characters.
    """
    grows: bool = False
    """It counts something of which a text has at least as many as any part of it."""
    describes: bool = False
    """It says so much of its text that the automata need not know where the text came from."""

    def __hash__(self) -> int:
        return hash(self.key)

    def __call__(self, *args: Term) -> Term:
        if all(arg.op == "const" for arg in args) and (value := self.at(map(t.value_of, args))):
            return value
        if self.compute and all(map(t.is_choice, args)):
            for k, arg in enumerate(args):
                if arg.op == "ite":
                    return t.over_cases(arg, lambda leaf: self(*args[:k], leaf, *args[k + 1 :]))  # noqa: B023
        return t.apply(self._symbol, *args)

    @property
    def _symbol(self) -> Symbol:
        return Symbol(self, self.sort, self.lo, self.hi, self.sort is Sort.REAL)

    def if_made(self, *args: Term) -> Term | None:
        """Its term, if that exists already. For a fact that is of use only then."""
        return t.known("apply", args, self._symbol)

    def at(self, values: Iterable[Any]) -> Term | None:
        try:
            value = self.compute(*values) if self.compute else None
        except (ValueError, IndexError, TypeError, OverflowError):
            return None
        if isinstance(value, bool):
            return t.truth(value)
        if isinstance(value, float):
            return t.const(doubles.exact(value)) if value == value else None
        return (
            None if value is None else t.text(value) if isinstance(value, str) else t.const(value)
        )


length = Operation("len", Sort.INT, len)


def operation_of(term: Term) -> Operation | None:
    return term.data.name if term.op == "apply" and isinstance(term.data.name, Operation) else None


def fixed(term: Term) -> Any:
    """The value of an argument that an automaton needs to be a constant."""
    if term.op != "const":
        raise NotRegular
    return t.value_of(term)


def literal(text: Term, form: str = "{}") -> re.Pattern[str]:
    """A pattern with a constant text in it."""
    return regular.compiled(form.format(re.escape(fixed(text))))


def which(index: Term, last: Term) -> regular.Which:
    return "last" if index is last else int(index.lo) if index.op == "const" else "any"


@cache
def fits(source: str) -> Operation:
    """Whether the whole text matches a pattern of our own. Facts use it to describe a text."""
    pattern = regular.compiled(source)
    return Operation(
        ("fits", source),
        Sort.BOOL,
        lambda text: bool(pattern.fullmatch(text)),
        machine=lambda _: regular.test(pattern, "fullmatch"),
    )


def is_empty(s: Term) -> Term:
    return t.eq(s, EMPTY)


def _contains_facts(found: Term, whole: Term, part: Term) -> Iterable[Term]:
    yield t.implies(t.or_(is_empty(part), t.eq(whole, part)), found)
    yield t.implies(found, t.or_(t.lt(length(part), length(whole)), t.eq(whole, part)))


def _test(form: str, mode: regular.Mode) -> Callable[..., Machine]:
    return lambda _, part: regular.test(literal(part, form), mode)


contains = Operation(
    "in", Sort.BOOL, str.__contains__, _contains_facts, machine=_test("{}", "search")
)


def _edge_facts(found: Term, whole: Term, part: Term) -> Iterable[Term]:
    yield t.implies(t.or_(is_empty(part), t.eq(whole, part)), found)
    yield t.implies(found, contains(whole, part))


starts = Operation(
    "startswith", Sort.BOOL, str.startswith, _edge_facts, machine=_test("{}", "match")
)
ends = Operation("endswith", Sort.BOOL, str.endswith, _edge_facts, machine=_test(r"{}\Z", "search"))


def _count_facts(times: Term, whole: Term, part: Term) -> Iterable[Term]:
    yield t.eq(t.lt(ZERO, times), contains(whole, part))
    yield t.le(times, t.shift(length(whole), 1))
    if (size := length(part)).op == "const":
        yield t.le(t.mul(size, times), length(whole))
    if (sides := halves(whole)) and part.op == "const" and 0 < size.lo <= _MAX_STRADDLING:
        a, b = sides
        text = t.value_of(part)
        cuts = [(t.text(text[:k]), t.text(text[k:])) for k in range(1, len(text))]
        straddles = t.or_(*(t.and_(ends(a, head), starts(b, tail)) for head, tail in cuts))
        apart = t.add(count(a, part), count(b, part))
        most = t.add(apart, t.indicator(straddles))
        yield t.implies(can_join(a, b), t.between(apart, times, most))


count = Operation(
    "count",
    Sort.INT,
    str.count,
    _count_facts,
    hi=LONGEST + 1,
    machine=lambda _, part: regular.tally(literal(part)),
    grows=True,
)


def _find_facts(at: Term, whole: Term, part: Term) -> Iterable[Term]:
    yield t.eq(t.le(ZERO, at), contains(whole, part))
    yield t.implies(t.le(ZERO, at), t.le(t.add(at, length(part)), length(whole)))


def _first_find_facts(at: Term, whole: Term, part: Term) -> Iterable[Term]:
    yield from _find_facts(at, whole, part)
    yield t.eq(t.eq(at, ZERO), starts(whole, part))


find = Operation("find", Sort.INT, str.find, _first_find_facts, lo=-1)
rfind = Operation("rfind", Sort.INT, str.rfind, _find_facts, lo=-1)


def _find_from_facts(at: Term, whole: Term, part: Term, start: Term) -> Iterable[Term]:
    inside = t.and_(
        contains(whole, part), t.le(start, at), t.le(t.add(at, length(part)), length(whole))
    )
    yield t.implies(t.le(ZERO, at), inside)
    further = find(cut(whole, start, length(whole)), part)
    yield t.implies(
        t.between(ZERO, start, length(whole)),
        t.eq(at, t.ite(t.lt(further, ZERO), further, t.add(start, further))),
    )


find_from = Operation("find from", Sort.INT, str.find, _find_from_facts, lo=-1)


def can_join(a: Term, b: Term) -> Term:
    """A sum beyond LONGEST is no real string, and no fact about it may rule out its two halves."""
    return t.le(t.add(length(a), length(b)), t.const(LONGEST))


def _join_facts(both: Term, a: Term, b: Term) -> Iterable[Term]:
    size = t.add(length(a), length(b))
    yield t.implies(
        can_join(a, b), t.and_(t.eq(length(both), size), starts(both, a), ends(both, b))
    )


_joined = Operation("+", Sort.TEXT, str.__add__, _join_facts)


def concatenate(a: Term, b: Term) -> Term:
    return b if a is EMPTY else a if b is EMPTY else _joined(a, b)


def halves(text: Term) -> tuple[Term, Term] | None:
    """The two sides of a concatenation."""
    return (text.args[0], text.args[1]) if operation_of(text) is _joined else None


def is_part(part: Term, whole: Term, *_: Term) -> Iterable[Term]:
    yield contains(whole, part)


def _cut_facts(part: Term, whole: Term, start: Term, stop: Term) -> Iterable[Term]:
    yield contains(whole, part)
    inside = t.and_(t.le(ZERO, start), t.le(start, stop), t.le(stop, length(whole)))
    yield t.implies(inside, t.eq(length(part), t.sub(stop, start)))
    yield t.implies(t.and_(inside, t.eq(start, ZERO)), starts(whole, part))
    yield t.implies(t.and_(inside, t.eq(stop, length(whole))), ends(whole, part))


cut = Operation("slice", Sort.TEXT, lambda s, start, stop: s[start:stop], _cut_facts)


def _backwards_facts(result: Term, text: Term) -> Iterable[Term]:
    yield t.eq(length(result), length(text))


backwards = Operation("[::-1]", Sort.TEXT, lambda s: s[::-1], _backwards_facts)
