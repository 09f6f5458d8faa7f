"""What a loop of any length carries from one pass to the next, and what stands in for it meanwhile."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from rewardspec.prover.logic import binders
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.doubles import INFINITY
from rewardspec.prover.logic.recurrences import Step
from rewardspec.prover.logic.terms import FALSE, ONE, ZERO, Sort, Symbol, Term
from rewardspec.prover.python.state.values import (
    NONE,
    Alt,
    Bool,
    Lost,
    Num,
    Poison,
    Rec,
    Run,
    Seq,
    Str,
    Value,
    Writes,
    choose,
    is_none,
    merge,
    options,
    pair,
    run_of,
    sequence,
    substituted,
)
from rewardspec.prover.python.types import number_types, summaries
from rewardspec.prover.python.types import sequences as sq
from rewardspec.prover.python.types.iteration import entry_part

SHORTEN = "carry only numbers and bools from pass to pass, or bound the list's length to 8 or fewer"
_MAX_WIDENINGS = 8
Terms = Callable[[Term], Term]


@dataclass(frozen=True)
class Pass:
    """The one pass of a loop that is being read."""

    index: Term
    outer: tuple[Term, ...]
    """The indices of the loops around it."""
    limit: int | None
    """The size that numbers are hoped to stay within, which rules out overflow."""


class Slot(NamedTuple):
    """Where a carried value is kept."""

    name: str
    """As a message calls it."""
    is_object: bool
    """It is the content of a list, dict or other object, and not what a variable refers to."""
    frozen: Callable[[Value], Value]
    """Replaces each reference to an object that the last pass made by that object's content."""
    widening: summaries.Widening

    def inside(self) -> "Slot":
        return self._replace(name="an item", is_object=False) if self.is_object else self

    def lost(self) -> Poison:
        cause = f"{self.name} changes in a loop of any length, in a way that is not modelled"
        return Lost(cause, SHORTEN)


@dataclass
class Carried:
    """A value whose earlier state cannot be read in the loop. The subclasses know more."""

    start: Value
    slot: Slot

    def stand_in(self, now: Pass) -> Value:
        """Its value at the start of an unknown pass."""
        return self.slot.lost()

    def widened(self, end: Value) -> "Carried":
        """Itself if the stand-in covers this value from the end of a pass; else one that may."""
        return self

    def steps(self, end: Value) -> Iterator[Step]:
        """How one pass changes each of the stand-in's variables."""
        yield from ()

    def outgrows(self, end: Value) -> bool:
        """Whether one of its states may start, or end a pass, far beyond its variable's range."""
        return any(
            max(x.start.size, x.next.size) > 2**20 * x.variable.size for x in self.steps(end)
        )

    def reaches_the_limit(self, end: Value) -> bool:
        """Whether one of its states takes an int of which only the assumed limit is known."""
        return any(summaries.is_at_the_limit(x.next) for x in self.steps(end))

    def assumes_a_limit(self) -> bool:
        return False

    def afresh(self) -> "Carried":
        """Without the bounds that passes have widened."""
        return self

    def escapes(self, end: Value, now: Pass) -> Term:
        """Whether the pass broke a bound that the stand-in only guessed."""
        return FALSE

    def after(self, passes: Term, index: Term, end: Value, now: Terms) -> Value | None:
        """Its value after so many passes, or None if only the last pass's own value is known."""
        return None

    def resumed(self, so_far: Value, partway: Value) -> Value:
        """Its value where a pass is left early, given its value when that pass began."""
        return partway

    def untouched(self, so_far: Value, kept: Callable[[Value], Value]) -> Value:
        """The same, where the pass is left before it changes the value."""
        return so_far

    def _rougher(self, end: Value) -> "Carried":
        return summarised(self.start, self.slot).widened(end)


def carried(start: Value, end: Value, slot: Slot) -> Carried:
    """The most exact way to carry a value that one pass changed from `start` to `end`."""
    if _flags(start):
        return _Number(start, slot).widened(end)
    if (before := _fields(start)) is not None and _shape(start) == _shape(end):
        return _Fields(start, slot, [_Same(part, slot.inside()) for part in before]).widened(end)
    if slot.is_object and isinstance(start, Seq) and start.kind in (list, set):
        same_length = isinstance(end, Seq) and sq.length(end.parts) is sq.length(start.parts)
        return (_Written if same_length and not start.partial else _Growing)(start, slot)
    if slot.is_object and isinstance(start, Rec) and start.cls is Writes:
        before_writes, writes = start.fields.values()
        return _Fields(start, slot, [_Same(before_writes, slot), _Growing(writes, slot)])
    return summarised(start, slot).widened(end)


def summarised(start: Value, slot: Slot) -> Carried:
    try:
        return _Summarised(start, slot, summaries.summary(start))
    except summaries.NoSummary:
        return Carried(start, slot)


def last_value(start: Value, passes: Term, index: Term, end: Value) -> Value:
    """What the last pass left, if there was one."""
    last = binders.Substitution({index: t.most(ZERO, t.shift(passes, -1))})
    return merge(t.lt(ZERO, passes), substituted(end, last), start)


class _Same(Carried):
    """A part of a structure that no pass has been seen to change."""

    def stand_in(self, now: Pass) -> Value:
        return self.start

    def widened(self, end: Value) -> Carried:
        same = end is self.start or (
            isinstance(end, Str) and isinstance(self.start, Str) and end.term is self.start.term
        )
        return self if same else carried(self.start, end, self.slot)

    def after(self, passes: Term, index: Term, end: Value, now: Terms) -> Value:
        return self.start


Flags = dict[str | type, Term]


def _flags(value: Value) -> Flags | None:
    """The terms that make up a number or a bool, either of which may also be None.

    A class is the key of a flag that says that the number is of that subclass of float.
    """
    if isinstance(value, Bool):
        return {"bool": t.indicator(value.term)}
    if isinstance(value, Num):
        is_float, nan = t.indicator(value.is_float), t.indicator(value.nan)
        return {"number": value.term, "float": is_float, "nan": nan}
    if isinstance(value, Rec) and number_types.of(value) and issubclass(value.cls, float):
        return (_flags(number_types.plain(value)) or {}) | {value.cls: ONE}
    if is_none(value):
        return {"none": ONE}
    if not isinstance(value, Alt):
        return None
    kinds: Flags = {}
    rest: list[tuple[Term, Value]] = []
    for guard, option in value.options:
        if is_none(option):
            kinds["none"] = t.indicator(guard)
        elif isinstance(option, Rec) and _flags(option):
            kinds[option.cls] = t.indicator(guard)
            rest.append((guard, number_types.plain(option)))
        else:
            rest.append((guard, option))
    number = choose(rest)
    return (_flags(number) or {}) | kinds if isinstance(number, Num | Bool) else None


def _from_flags(flags: Flags) -> Value:
    def holds(name: str | type) -> Term:
        return t.le(ONE, flags.get(name, ZERO))

    value: Value = NONE
    if "number" in flags:
        value = Num(flags["number"], holds("float"), holds("nan"))
        for cls in (key for key in flags if isinstance(key, type)):
            inner = Num(flags["number"], t.TRUE, holds("nan"))
            value = merge(holds(cls), Rec(cls, {number_types.VALUE: inner}), value)
    elif "bool" in flags:
        value = Bool(holds("bool"))
    return merge(holds("none"), NONE, value)


@dataclass
class _Number(Carried):
    """A number, a bool or None. Each of its `_flags` that changes is a state of a recurrence."""

    varying: frozenset[str | type] = frozenset()
    variables: Flags = field(default_factory=dict)

    @property
    def before(self) -> Flags:
        return _flags(self.start) or {}

    def stand_in(self, now: Pass) -> Value:
        is_float = None if "float" in self.varying else self.before.get("float")
        sort = Sort.INT if is_float is ZERO else Sort.REAL
        # An inner loop starts from an outer one's stand-in, and must have room to add to that.
        size = now.limit or (
            INFINITY if is_float is ONE else 2 ** min(900 + 50 * len(now.outer), 1000)
        )
        double = is_float is ONE or size <= 2**53

        def variable(flag: str | type) -> Symbol:
            if flag == "number":
                return Symbol(t.fresh_name(), sort, -size, size, double)
            return Symbol(t.fresh_name(), Sort.INT, 0, 1)

        self.variables = {flag: t.local(variable(flag)) for flag in sorted(self.varying, key=str)}
        return _from_flags(self.before | self.variables)

    def widened(self, end: Value) -> Carried:
        before, after = self.before, _flags(end)
        if after is None or {"bool", "number"} <= before.keys() | after.keys() | self.varying:
            return self._rougher(end)
        changed = {
            f for f in before | after if f not in before or after.get(f, ZERO) is not before[f]
        }
        return (
            self
            if changed <= self.varying
            else _Number(self.start, self.slot, self.varying | changed)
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

    def stand_in(self, now: Pass) -> Value:
        return self._rebuilt([part.stand_in(now) for part in self.parts])

    def widened(self, end: Value) -> Carried:
        if _shape(end) != _shape(self.start):
            return self._rougher(end)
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

    def assumes_a_limit(self) -> bool:
        return any(part.assumes_a_limit() for part in self.parts)

    def escapes(self, end: Value, now: Pass) -> Term:
        pairs = zip(self.parts, _parts_of(end), strict=True)
        return t.or_(*(part.escapes(value, now) for part, value in pairs))

    def after(self, passes: Term, index: Term, end: Value, now: Terms) -> Value:
        pairs = zip(self.parts, _parts_of(end), strict=True)

        def after(part: Carried, value: Value) -> Value:
            if known := part.after(passes, index, value, now):
                return known
            is_lost = part.slot.is_object
            return self.slot.lost() if is_lost else last_value(part.start, passes, index, value)

        return self._rebuilt([after(part, value) for part, value in pairs])

    def resumed(self, so_far: Value, partway: Value) -> Value:
        if not _shape(so_far) == _shape(partway) == _shape(self.start):
            return (
                self.slot.lost()
                if any(isinstance(part, _Growing) for part in self.parts)
                else partway
            )
        rows = zip(self.parts, _parts_of(so_far), _parts_of(partway), strict=True)
        return self._rebuilt([part.resumed(a, b) for part, a, b in rows])


class _Growing(Carried):
    """A list or a set that is only added to."""

    def stand_in(self, now: Pass) -> Value:
        assert isinstance(self.start, Seq)
        return replace(self.start, parts=(), partial=True)

    def widened(self, end: Value) -> Carried:
        return self if isinstance(end, Seq) and end.partial else self._rougher(end)

    def after(self, passes: Term, index: Term, end: Value, now: Terms) -> Value:
        assert isinstance(self.start, Seq) and isinstance(end, Seq)
        return replace(self.start, parts=(*self.start.parts, Run(passes, index, end.parts)))

    def resumed(self, so_far: Value, partway: Value) -> Value:
        if isinstance(so_far, Seq) and isinstance(partway, Seq) and partway.partial:
            return replace(so_far, parts=(*so_far.parts, *partway.parts))
        return self.slot.lost()


class _Written(Carried):
    """A list whose items are only assigned. The loop gathers each (position, value)."""

    def stand_in(self, now: Pass) -> Value:
        return Rec(Writes, {"before": self.start, "writes": Seq(list, (), partial=True)})

    def _writes(self, value: Value) -> sq.Parts | None:
        writes = value.fields["writes"] if isinstance(value, Rec) and value.cls is Writes else None
        return writes.parts if isinstance(writes, Seq) else None

    def widened(self, end: Value) -> Carried:
        return self if self._writes(end) is not None else self._rougher(end)

    def after(self, passes: Term, index: Term, end: Value, now: Terms) -> Value:
        return _with_writes(self.start, (Run(passes, index, self._writes(end) or ()),))

    def resumed(self, so_far: Value, partway: Value) -> Value:
        writes = self._writes(partway)
        return self.slot.lost() if writes is None else _with_writes(so_far, writes)


EARLIER = Poison("a loop of any length reads an item that an earlier pass may have set", SHORTEN)


@dataclass
class InPlace(Carried):
    """A list of which each pass changes only the item at its own index, as `rewards[i] += 1` does."""

    index: Term = ZERO

    def _with_first(self, count: Term, item: Callable[[Term], Value]) -> Seq:
        """The list as it started, but for so many items."""
        assert isinstance(self.start, Seq)
        parts = self.start.parts

        def at(position: Term) -> Value:
            return merge(t.lt(position, count), item(position), sq.at(parts, position))

        return replace(self.start, parts=run_of(sq.length(parts), at))

    def stand_in(self, now: Pass) -> Value:
        self.index = now.index
        return self._with_first(now.index, lambda _: EARLIER)

    def widened(self, end: Value) -> Carried:
        before = self._with_first(self.index, lambda _: EARLIER)
        size = sq.length(before.parts)
        if isinstance(end, Seq) and not end.partial and sq.length(end.parts) is size:
            other = binders.index_below(size)
            elsewhere = binders.Substitution({t.eq(other, self.index): FALSE})
            now = substituted(sq.at(end.parts, other), elsewhere)
            if identical(now, sq.at(before.parts, other)):
                return self
        return summarised(self.start, self.slot)

    def after(self, passes: Term, index: Term, end: Value, now: Terms) -> Value:
        assert isinstance(end, Seq)
        own = sq.at(end.parts, index)
        return self._with_first(
            passes, lambda i: substituted(own, binders.Substitution({index: i}))
        )

    def resumed(self, so_far: Value, partway: Value) -> Value:
        return self.slot.lost()


def identical(a: Value, b: Value) -> bool:
    """Whether two values are made of the very same terms."""
    if isinstance(a, Alt) and isinstance(b, Alt):
        return len(a.options) == len(b.options) and all(
            any(g is h and identical(x, y) for h, y in b.options) for g, x in a.options
        )
    if isinstance(a, Num) and isinstance(b, Num):
        return a.term is b.term and a.is_float is b.is_float and a.nan is b.nan
    if isinstance(a, Bool | Str) and type(a) is type(b):
        return isinstance(b, Bool | Str) and a.term is b.term
    return a is b or (is_none(a) and is_none(b))


def readable(each: Carried) -> Carried:
    """For a collection that the loop reads while it builds it."""
    if isinstance(each, _Written) and can_be_in_place(each.start):
        return InPlace(each.start, each.slot)
    return summarised(each.start, each.slot)


def can_be_in_place(start: Value) -> bool:
    """Its items must be plain, since a reference that moved would not show."""
    if not (isinstance(start, Seq) and start.kind is list and start.ordered and not start.partial):
        return False
    items = (x for item in sq.leaves(start.parts) for _, x in options(item.value))
    return all(isinstance(x, Num | Bool | Str) or is_none(x) for x in items)


@dataclass
class _Summarised(Carried):
    """Any value of the kinds that have been seen: a new unknown for each pass."""

    kinds: summaries.Summary
    growth: tuple[int, int] = (0, 0)
    """For an object that is a collection: the fewest and the most items that one pass adds."""
    widenings: int = 0
    name: int = field(default_factory=t.fresh_name)
    current: Value = NONE
    """The latest stand-in, or the start."""

    def stand_in(self, now: Pass) -> Value:
        source = summaries.Source(
            ("loop summary", self.name), now.outer, now.index, frozenset(now.outer)
        )
        self.current = summaries.any_value(self.kinds, source)
        if isinstance(self.start, Str):
            self.current = merge(t.eq(now.index, ZERO), self.start, self.current)
        if isinstance(self.start, Seq) and isinstance(self.current, Seq) and self._is_sized():
            (kind,) = self.kinds.values()
            assert isinstance(kind, summaries.Collections)
            start = sq.length(self.start.parts)
            fewest, most = (t.linear(0, [(1, start), (each, now.index)]) for each in self.growth)
            size = t.most(fewest, t.least(sq.length(self.current.parts), most))
            self.current = kind.of_size(fewest if fewest is most else size, source)
        return self.current

    def assumes_a_limit(self) -> bool:
        return summaries.has_counts(self.kinds)

    def afresh(self) -> Carried:
        return summarised(self.start, self.slot)

    def _is_sized(self) -> bool:
        return self.slot.is_object and len(self.kinds) == 1 and isinstance(self.start, Seq)

    def widened(self, end: Value) -> Carried:
        try:
            seen = summaries.summary(self.slot.frozen(end))
        except summaries.NoSummary:
            return Carried(self.start, self.slot)
        kinds = summaries.joined(self.kinds, seen, self.slot.widening if self.widenings else None)
        kinds, growth = summaries.joined(kinds, summaries.summary(self.start)), self.growth
        before = self.start if self.current is NONE else self.current
        if isinstance(end, Seq) and isinstance(before, Seq) and self._is_sized():
            # A guess, made at one size, which `escapes` has the solver confirm for all.
            size, sample = sq.length(before.parts), t.const(1000)
            added = t.sub(sq.length(end.parts), size)
            added = added if size.op == "const" else binders.substitute(added, {size: sample})
            growth = int(added.lo), int(added.hi)
            if self.widenings:
                growth = min(growth[0], self.growth[0]), max(growth[1], self.growth[1])
        if self.current is not NONE and (kinds, growth) == (self.kinds, self.growth):
            return self
        if self.widenings == _MAX_WIDENINGS:
            return Carried(self.start, self.slot)
        return _Summarised(self.start, self.slot, kinds, growth, self.widenings + 1)

    def escapes(self, end: Value, now: Pass) -> Term:
        escapes = summaries.escapes(self.kinds, self.slot.frozen(end), t.shift(now.index, 1))
        if not (isinstance(self.current, Seq) and self._is_sized()):
            return escapes
        if not isinstance(end, Seq):
            return t.TRUE
        added = t.sub(sq.length(end.parts), sq.length(self.current.parts))
        fewest, most = map(t.const, self.growth)
        return t.or_(escapes, t.not_(t.between(fewest, added, most)))

    def after(self, passes: Term, index: Term, end: Value, now: Terms) -> Value:
        last = last_value(self.start, passes, index, end)
        fewest, most = self.growth
        if not (self._is_sized() and fewest == most and isinstance(last, Seq)):
            return last
        assert isinstance(self.start, Seq)
        size = t.linear(0, [(1, sq.length(self.start.parts)), (most, passes)])
        if size is sq.length(last.parts):
            return last
        # The same items, with a simpler term for their number.
        return replace(last, parts=sq.window(last.parts, ZERO, t.most(ZERO, size)))

    def untouched(self, so_far: Value, kept: Callable[[Value], Value]) -> Value:
        return kept(self.current)  # the same value, but the one that the pass's tests were on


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
