"""Says only what kinds of value something may be, where a loop changes it in ways too many to follow.

This is abstract interpretation. A summary stands for every value of its kinds, so a loop's state is
covered once a pass from any such value gives another. The summary is widened until that is so.
"""

import itertools
import math
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Literal

from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.doubles import INFINITY, Number, nearest
from rewardspec.prover.logic.string_terms import LONGEST
from rewardspec.prover.logic.terms import FALSE, TRUE, Sort, Symbol, Term
from rewardspec.prover.python.state.values import (
    UNSET,
    AnyObject,
    Const,
    Num,
    Poison,
    Rec,
    Scalar,
    Seq,
    Value,
    Writes,
    merge,
    options,
    run_of,
    sequence,
)
from rewardspec.prover.python.types import sequences as sq

Widening = Literal["by the pass", "to the limit"] | None
"""What becomes of a bound of ints that keeps moving, if bounds are widened yet."""
INT_LIMIT = 2**200
INT_LIMIT_IN_WORDS = f"2**{INT_LIMIT.bit_length() - 1}"
_STEP = 2**100
"""An int that grows by less on each pass would need more passes than any run has to reach the limit."""


def is_at_the_limit(term: Term) -> bool:
    return INT_LIMIT <= term.size <= INT_LIMIT + _STEP


class NoSummary(Exception):
    """A reference or a function has an identity, which a summary would lose."""


@dataclass(frozen=True)
class Source:
    """Names the unknowns of one value. Each is a function of the pass, and of the place in a list."""

    name: tuple[Hashable, ...]
    arguments: tuple[Term, ...]
    passes: Term
    outer: frozenset[Term]
    """The indices of the loops around this one."""

    def inner(self, step: Hashable, *indices: Term) -> "Source":
        return replace(self, name=(*self.name, step), arguments=(*self.arguments, *indices))

    def unknown(self, step: str, sort: Sort, lo: Number = 0, hi: Number = 1) -> Term:
        symbol = Symbol((*self.name, step), sort, lo, hi, double=sort is Sort.REAL)
        return t.apply(symbol, self.passes, *self.arguments)


@dataclass(frozen=True)
class _Kind:
    def joined(self, other: "_Kind", widens: Widening) -> "_Kind":
        """Covers both. With `widens` it jumps further, so that the search for a summary ends."""
        return self

    def any_value(self, source: Source) -> Value:
        raise NotImplementedError

    def escapes(self, value: Value, passes: Term) -> Term:
        """Whether a value of this kind breaks a bound that was guessed and not worked out."""
        return FALSE


Summary = dict[Hashable, _Kind]


@dataclass(frozen=True)
class _Only(_Kind):
    value: Value = field(compare=False)
    """Its key in the summary tells it from any other."""

    def any_value(self, source: Source) -> Value:
        return self.value


@dataclass(frozen=True)
class _Scalars(_Kind):
    cls: type[Scalar]
    sort: Sort

    def any_value(self, source: Source) -> Value:
        return self.cls(source.unknown("scalar", self.sort))


@dataclass(frozen=True)
class _Floats(_Kind):
    lo: Number
    hi: Number
    nan: bool

    def joined(self, other: _Kind, widens: Widening) -> _Kind:
        assert isinstance(other, _Floats)
        lo, hi = min(self.lo, other.lo), max(self.hi, other.hi)
        if widens and lo < self.lo:
            lo = 0 if lo >= 0 else -INFINITY
        if widens and hi > self.hi:
            hi = 0 if hi <= 0 else INFINITY
        return _Floats(lo, hi, self.nan or other.nan)

    def any_value(self, source: Source) -> Value:
        nan = source.unknown("nan", Sort.BOOL) if self.nan else FALSE
        return Num(source.unknown("float", Sort.REAL, self.lo, self.hi), TRUE, nan)


@dataclass(frozen=True)
class _Ints(_Kind):
    """Ints have no infinity to widen to, so a bound that keeps moving is guessed to move evenly."""

    lo: int
    hi: int
    fall: int = 0
    rise: int = 0
    """How far each bound moves with each pass."""

    def joined(self, other: _Kind, widens: Widening) -> _Kind:
        assert isinstance(other, _Ints)
        if not widens:
            return replace(self, lo=min(self.lo, other.lo), hi=max(self.hi, other.hi))
        lo, hi = min(self.lo, other.lo), max(self.hi, other.hi)
        is_settled = self.fall or self.rise or (lo, hi) == (self.lo, self.hi)
        if widens == "to the limit" and not is_settled and max(-lo, hi) <= INT_LIMIT + _STEP:
            return _Counts(-INT_LIMIT if lo < 0 else 0, INT_LIMIT)
        result = self
        if not self.fall and (fall := self.lo - other.lo) > 0:
            result = replace(result, lo=self.lo + fall, fall=fall)
        if not self.rise and (rise := other.hi - self.hi) > 0:
            result = replace(result, hi=self.hi - rise, rise=rise)
        return result

    def _ends(self, passes: Term) -> tuple[Term, Term]:
        return t.linear(self.lo, [(-self.fall, passes)]), t.linear(self.hi, [(self.rise, passes)])

    def any_value(self, source: Source) -> Value:
        lo, hi = self._ends(source.passes)
        value = source.unknown("int", Sort.INT, lo.lo, max(lo.lo, hi.hi))
        return Num(t.most(lo, t.least(value, hi)))

    def escapes(self, value: Value, passes: Term) -> Term:
        assert isinstance(value, Num)
        lo, hi = self._ends(passes)
        return t.and_(t.not_(value.is_float), t.not_(t.between(lo, value.term, hi)))


@dataclass(frozen=True)
class _Counts(_Ints):
    """Ints that move by small steps, and are assumed to stay within the limit. Nested loops need
    this, since an inner one knows only the interval of what the outer one has reached."""

    def joined(self, other: _Kind, widens: Widening) -> _Kind:
        assert isinstance(other, _Ints)
        return _Counts(-INT_LIMIT, INT_LIMIT) if other.lo < 0 else self

    def escapes(self, value: Value, passes: Term) -> Term:
        assert isinstance(value, Num)
        is_near = t.le(t.absolute(value.term), t.const(INT_LIMIT + _STEP))
        return t.and_(t.not_(value.is_float), t.not_(is_near))


def has_counts(kinds: Summary) -> bool:
    def inside(kind: _Kind) -> tuple[Summary, ...]:
        return (kind.items,) if isinstance(kind, Collections) else getattr(kind, "parts", ())

    return any(isinstance(x, _Counts) or any(map(has_counts, inside(x))) for x in kinds.values())


@dataclass(frozen=True)
class _Rows(_Kind):
    """Tuples of one length, or objects of one class."""

    cls: type
    names: tuple[str, ...] | None
    parts: tuple[Summary, ...]

    def joined(self, other: _Kind, widens: Widening) -> _Kind:
        assert isinstance(other, _Rows)
        pairs = zip(self.parts, other.parts, strict=True)
        return replace(self, parts=tuple(joined(a, b, widens) for a, b in pairs))

    def any_value(self, source: Source) -> Value:
        values = [any_value(part, source.inner(k)) for k, part in enumerate(self.parts)]
        if self.names is None:
            return sequence(self.cls, values)
        return Rec(self.cls, dict(zip(self.names, values, strict=True)))

    def escapes(self, value: Value, passes: Term) -> Term:
        pairs = zip(self.parts, _row(value) or [], strict=True)
        return t.or_(*(escapes(part, each, passes) for part, each in pairs))


@dataclass(frozen=True)
class Collections(_Kind):
    kind: type
    ordered: bool
    items: Summary
    size: Term | None = None
    """The length, where that has been the same term so far, as it is for each row of a table."""

    def joined(self, other: _Kind, widens: Widening) -> _Kind:
        assert isinstance(other, Collections)
        items = joined(self.items, other.items, widens)
        size = self.size if self.size is other.size else None
        return Collections(self.kind, self.ordered and other.ordered, items, size)

    def any_value(self, source: Source) -> Value:
        # One that depends on the pass, or on the place in a list, is not the same for all.
        if self.size is not None and self.size.free <= source.outer:
            return self.of_size(self.size, source)
        return self.of_size(source.unknown("size", Sort.INT, 0, LONGEST), source)

    def of_size(self, size: Term, source: Source) -> Seq:
        def item(index: Term) -> Value:
            return any_value(self.items, source.inner("item", index))

        return Seq(self.kind, run_of(size, item) if self.items else (), self.ordered)

    def escapes(self, value: Value, passes: Term) -> Term:
        assert isinstance(value, Seq)
        return sq.some(value.parts, lambda item: escapes(self.items, item, passes))


def _row(value: Value) -> list[Value] | None:
    if isinstance(value, Rec) and value.cls is not Writes:
        return list(value.fields.values())
    return sq.known(value.parts) if isinstance(value, Seq) and value.kind is tuple else None


def _keys(value: Value) -> list[Hashable]:
    """What tells the value's kind from the others. A number may be an int or a float."""
    if isinstance(value, Num):
        return [key for key, no in ((int, TRUE), (float, FALSE)) if value.is_float is not no]
    if isinstance(value, Scalar) and value.term.sort in (Sort.BOOL, Sort.TEXT):
        return [type(value)]
    if isinstance(value, Const) and (value.obj is None or isinstance(value.obj, Enum)):
        return [id(value.obj)]
    if isinstance(value, AnyObject) or value is UNSET:
        return [id(value)]
    if (row := _row(value)) is not None:
        return [(value.cls, *value.fields) if isinstance(value, Rec) else (tuple, len(row))]
    if isinstance(value, Seq) and not value.partial:
        return [value.kind]
    raise NoSummary


def _kind(key: Hashable, value: Value) -> _Kind:
    match value:
        case Num(term) if key is int:
            return _Ints(math.floor(term.lo), math.ceil(term.hi))
        case Num(term):
            return _Floats(nearest(term.lo), nearest(term.hi), value.nan is not FALSE)
        case Scalar(term):
            return _Scalars(type(value), term.sort)
        case Const() | Poison():
            return _Only(value)
        case Seq() if _row(value) is None:
            items = summary(*(item.value for item in sq.leaves(value.parts)))
            return Collections(value.kind, value.ordered, items, sq.length(value.parts))
    parts = tuple(map(summary, _row(value) or []))
    if isinstance(value, Rec):
        return _Rows(value.cls, tuple(value.fields), parts)
    return _Rows(tuple, None, parts)


def summary(*values: Value) -> Summary:
    result: Summary = {}
    for _, value in itertools.chain.from_iterable(map(options, values)):
        result = joined(result, {key: _kind(key, value) for key in _keys(value)})
    return result


def joined(old: Summary, new: Summary, widens: Widening = None) -> Summary:
    both = {key: old[key].joined(new[key], widens) for key in old if key in new}
    return old | new | both


def any_value(kinds: Summary, source: Source) -> Value:
    values = [kind.any_value(source.inner(k)) for k, kind in enumerate(kinds.values())]
    result = values.pop()
    for k, value in enumerate(values):
        result = merge(source.inner(k).unknown("chosen", Sort.BOOL), value, result)
    return result


def escapes(kinds: Summary, value: Value, passes: Term) -> Term:
    return t.or_(
        *(
            t.and_(guard, kinds[key].escapes(option, passes))
            for guard, option in options(value)
            for key in _keys(option)
        )
    )
