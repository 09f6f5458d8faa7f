"""What a loop of any length carries from one pass to the next, and what stands in for it meanwhile."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.doubles import INFINITY
from rewardspec.prover.logic.recurrences import Step
from rewardspec.prover.logic.terms import FALSE, ONE, ZERO, Sort, Symbol, Term
from rewardspec.prover.python.state.values import (
    NONE,
    Alt,
    Bool,
    Num,
    Poison,
    Rec,
    Run,
    Seq,
    Str,
    Value,
    Writes,
    is_none,
    merge,
    pair,
    run_of,
    sequence,
)
from rewardspec.prover.python.types import sequences as sq
from rewardspec.prover.python.types.iteration import entry_part

SHORTEN = "carry only numbers and bools from pass to pass, or bound the list's length to 8 or fewer"
Terms = Callable[[Term], Term]


def _lost(name: str) -> Poison:
    what = f"`{name}`" if name else "a collection or an object"
    return Poison(f"{what} changes in a loop of any length, in a way that is not modelled", SHORTEN)


@dataclass
class Carried:
    """A value whose earlier state cannot be read in the loop. The subclasses know more."""

    start: Value
    name: str

    def stand_in(self, limit: int | None) -> Value:
        """Its value at the start of an unknown pass, with numbers no larger than `limit`."""
        return _lost(self.name)

    def widened(self, end: Value) -> "Carried":
        """Itself if the stand-in covers this value from the end of a pass; else one that may."""
        return self

    def steps(self, end: Value) -> Iterator[Step]:
        yield from ()

    def after(self, passes: Term, index: Term, end: Value, now: Terms) -> Value | None:
        """Its value after so many passes, or None if only the last pass's own value is known."""
        return None

    def resumed(self, so_far: Value, partway: Value) -> Value:
        """Its value where a pass is left early, given its value when that pass began."""
        return partway


def carried(start: Value, end: Value, name: str) -> Carried:
    """The way to carry a value that one pass changed from `start` to `end`."""
    if _flags(start):
        return _Number(start, name).widened(end)
    if (
        (before := _fields(start)) is not None
        and _fields(end) is not None
        and _shape(start) == _shape(end)
    ):
        return _Fields(start, name, [_Same(part, name) for part in before]).widened(end)
    if not name and isinstance(start, Seq) and start.kind in (list, set):
        same_length = isinstance(end, Seq) and sq.length(end.parts) is sq.length(start.parts)
        return _Written(start, name) if same_length and not start.partial else _Growing(start, name)
    if not name and isinstance(start, Rec) and start.cls is Writes:
        return _Fields(
            start,
            name,
            [_Same(start.fields["before"], name), _Growing(start.fields["writes"], name)],
        )
    return Carried(start, name)


class _Same(Carried):
    """A part of a structure that no pass has been seen to change."""

    def stand_in(self, limit: int | None) -> Value:
        return self.start

    def widened(self, end: Value) -> Carried:
        same = end is self.start or (
            isinstance(end, Str) and isinstance(self.start, Str) and end.term is self.start.term
        )
        return self if same else carried(self.start, end, self.name or "an item")

    def after(self, passes: Term, index: Term, end: Value, now: Terms) -> Value:
        return self.start


def _flags(value: Value) -> dict[str, Term] | None:
    """The terms that make up a number or a bool, either of which may also be None."""
    if isinstance(value, Bool):
        return {"bool": t.indicator(value.term)}
    if isinstance(value, Num):
        return {
            "number": value.term,
            "float": t.indicator(value.is_float),
            "nan": t.indicator(value.nan),
        }
    if is_none(value):
        return {"none": ONE}
    if isinstance(value, Alt) and len(value.options) == 2:
        for (guard, none), (_, other) in (value.options, value.options[::-1]):
            if is_none(none) and (flags := _flags(other)):
                return flags | {"none": t.indicator(guard)}
    return None


def _from_flags(flags: dict[str, Term]) -> Value:
    def holds(name: str) -> Term:
        return t.le(ONE, flags.get(name, ZERO))

    value: Value = NONE
    if "number" in flags:
        value = Num(flags["number"], holds("float"), holds("nan"))
    elif "bool" in flags:
        value = Bool(holds("bool"))
    return merge(holds("none"), NONE, value)


@dataclass
class _Number(Carried):
    varying: frozenset[str] = frozenset()
    variables: dict[str, Term] = field(default_factory=dict)

    @property
    def before(self) -> dict[str, Term]:
        return _flags(self.start) or {}

    def stand_in(self, limit: int | None) -> Value:
        kind = FALSE if "float" in self.varying else self.before.get("float", FALSE)
        size = limit or (INFINITY if kind is ONE else 2**1000)
        number = (
            Sort.INT if kind is ZERO else Sort.REAL,
            -size,
            size,
            kind is ONE or size <= 2**53,
        )
        self.variables = {
            flag: t.local(
                Symbol(t.fresh_name(), *number)
                if flag == "number"
                else Symbol(t.fresh_name(), Sort.INT)
            )
            for flag in sorted(self.varying)
        }
        return _from_flags(self.before | self.variables)

    def widened(self, end: Value) -> Carried:
        before, after = self.before, _flags(end)
        if after is None or {"bool", "number"} <= before.keys() | after.keys() | self.varying:
            return Carried(self.start, self.name)
        changed = {
            f for f in before | after if f not in before or after.get(f, ZERO) is not before[f]
        }
        return (
            self
            if changed <= self.varying
            else _Number(self.start, self.name, self.varying | changed)
        )

    def steps(self, end: Value) -> Iterator[Step]:
        after = _flags(end) or {}
        for flag, variable in self.variables.items():
            yield Step(variable, self.before.get(flag, ZERO), after.get(flag, ZERO))

    def after(self, passes: Term, index: Term, end: Value, now: Terms) -> Value:
        return _from_flags(self.before | {flag: now(term) for flag, term in self.variables.items()})


def _fields(value: Value) -> list[Value] | None:
    if isinstance(value, Rec) and value.cls is not Writes:
        return list(value.fields.values())
    return (
        sq.known(value.parts)
        if isinstance(value, Seq) and not value.partial and value.ordered
        else None
    )


def _shape(value: Value) -> object:
    if isinstance(value, Rec):
        return value.cls, tuple(value.fields)
    return (
        (value.kind, len(_fields(value) or ()), _fields(value) is None)
        if isinstance(value, Seq)
        else None
    )


def _parts_of(value: Value) -> list[Value]:
    return list(value.fields.values()) if isinstance(value, Rec) else _fields(value) or []


@dataclass
class _Fields(Carried):
    """An object, or a collection that keeps its size, carried part by part."""

    parts: list[Carried] = field(default_factory=list)

    def _rebuilt(self, values: list[Value]) -> Value:
        if isinstance(self.start, Rec):
            return Rec(self.start.cls, dict(zip(self.start.fields, values, strict=True)))
        assert isinstance(self.start, Seq)
        return sequence(self.start.kind, values)

    def stand_in(self, limit: int | None) -> Value:
        return self._rebuilt([part.stand_in(limit) for part in self.parts])

    def widened(self, end: Value) -> Carried:
        if _shape(end) != _shape(self.start):
            return Carried(self.start, self.name)
        parts = [
            part.widened(value) for part, value in zip(self.parts, _parts_of(end), strict=True)
        ]
        return (
            self
            if all(a is b for a, b in zip(parts, self.parts, strict=True))
            else replace(self, parts=parts)
        )

    def steps(self, end: Value) -> Iterator[Step]:
        for part, value in zip(self.parts, _parts_of(end), strict=True):
            yield from part.steps(value)

    def after(self, passes: Term, index: Term, end: Value, now: Terms) -> Value:
        pairs = zip(self.parts, _parts_of(end), strict=True)
        return self._rebuilt(
            [part.after(passes, index, value, now) or _lost(self.name) for part, value in pairs]
        )

    def resumed(self, so_far: Value, partway: Value) -> Value:
        if not _shape(so_far) == _shape(partway) == _shape(self.start):
            return (
                _lost(self.name)
                if any(isinstance(part, _Growing) for part in self.parts)
                else partway
            )
        rows = zip(self.parts, _parts_of(so_far), _parts_of(partway), strict=True)
        return self._rebuilt([part.resumed(a, b) for part, a, b in rows])


class _Growing(Carried):
    """A list or a set that is only added to."""

    def stand_in(self, limit: int | None) -> Value:
        assert isinstance(self.start, Seq)
        return replace(self.start, parts=(), partial=True)

    def widened(self, end: Value) -> Carried:
        return self if isinstance(end, Seq) and end.partial else Carried(self.start, self.name)

    def after(self, passes: Term, index: Term, end: Value, now: Terms) -> Value:
        assert isinstance(self.start, Seq) and isinstance(end, Seq)
        return replace(self.start, parts=(*self.start.parts, Run(passes, index, end.parts)))

    def resumed(self, so_far: Value, partway: Value) -> Value:
        if isinstance(so_far, Seq) and isinstance(partway, Seq) and partway.partial:
            return replace(so_far, parts=(*so_far.parts, *partway.parts))
        return _lost(self.name)


class _Written(Carried):
    """A list whose items are only assigned. The loop gathers each (position, value)."""

    def stand_in(self, limit: int | None) -> Value:
        return Rec(Writes, {"before": self.start, "writes": Seq(list, (), partial=True)})

    def _writes(self, value: Value) -> sq.Parts | None:
        writes = value.fields["writes"] if isinstance(value, Rec) and value.cls is Writes else None
        return writes.parts if isinstance(writes, Seq) else None

    def widened(self, end: Value) -> Carried:
        return self if self._writes(end) is not None else Carried(self.start, self.name)

    def after(self, passes: Term, index: Term, end: Value, now: Terms) -> Value:
        return _with_writes(self.start, (Run(passes, index, self._writes(end) or ()),))

    def resumed(self, so_far: Value, partway: Value) -> Value:
        writes = self._writes(partway)
        return _lost(self.name) if writes is None else _with_writes(so_far, writes)


def _with_writes(items: Value, writes: sq.Parts) -> Value:
    assert isinstance(items, Seq)
    latest = sq.reverse(writes)

    def item(position: Term) -> Value:
        def is_here(write: Value) -> Term:
            at = entry_part(write, 0)
            assert isinstance(at, Num)
            return t.eq(at.term, position)

        old = pair(Num(position), sq.at(items.parts, position))
        return entry_part(sq.first_where(latest, is_here, old), 1)

    return replace(items, parts=run_of(sq.length(items.parts), item))
