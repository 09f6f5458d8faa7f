"""What a Python value is to the prover, and how the values of two branches become one."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import zip_longest
from typing import Any, TypeAlias

from rewardspec.prover.logic import binders, doubles
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.terms import FALSE, TRUE, ZERO, Term

Cell: TypeAlias = tuple[int, str]
"""A place in the store: the serial number of a frame or of an object, and a name within it."""


class Value:
    """Immutable. What Python can mutate lives in the store, behind a `Ref`."""

    def mapped(
        self, terms: Callable[[Term], Term], values: Callable[["Value"], "Value"]
    ) -> "Value":
        """This value with its own terms, and the values inside it, replaced."""
        return self

    def opened(self) -> "Value":
        """For a value that stands for several kinds without listing them: those kinds."""
        return self


@dataclass(frozen=True, eq=False)
class Scalar(Value):
    term: Term

    def mapped(self, terms: Callable[[Term], Term], values: Callable[[Value], Value]) -> Value:
        return type(self)(terms(self.term))


class Bool(Scalar):
    pass


class Str(Scalar):
    pass


@dataclass(frozen=True, eq=False)
class Num(Value):
    """An int or a float, which of the two being itself a term, as in `max(0, x)`."""

    term: Term
    is_float: Term = FALSE
    nan: Term = FALSE

    def mapped(self, terms: Callable[[Term], Term], values: Callable[[Value], Value]) -> Value:
        return Num(terms(self.term), terms(self.is_float), terms(self.nan))


@dataclass(frozen=True, eq=False)
class Const(Value):
    """A real object: None, an enum member, a function, a class, a module or an instance."""

    obj: Any


@dataclass(frozen=True, eq=False)
class Ref(Value):
    cell: Cell


@dataclass(frozen=True, eq=False)
class Poison(Value):
    """A value that may be passed around, and whose every use is unsupported."""

    cause: str
    advice: str | None = None


class Lost(Poison):
    """What an earlier pass of a loop left, where that could not be followed."""


@dataclass(frozen=True, eq=False)
class AnyObject(Poison):
    """In a rough reading, an object of which next to nothing is known, not even that it is itself.

    It is a poison, so every model refuses it, and each use is over-approximated instead.
    """

    is_plain: bool = False
    """It is built-in data, so its truth and `==` cannot raise, and a comparison gives a bool."""
    is_shared: bool = False
    """It may hold a collection that is read as unchanging, so nothing may change it."""


@dataclass(frozen=True, eq=False)
class Kept(AnyObject):
    """State: what outlives the call, and loaded code can change."""

    obj: Any = None
    """What it is now."""
    name: str = ""


@cache
def any_object(is_plain: bool, is_shared: bool, /) -> AnyObject:
    """One of four values, so that those of a kind merge."""
    return AnyObject(NOTHING_KNOWN, None, is_plain, is_shared)


@dataclass(frozen=True, eq=False)
class Alt(Value):
    """Values of different kinds. Exactly one guard holds on the current path."""

    options: tuple[tuple[Term, Value], ...]

    def mapped(self, terms: Callable[[Term], Term], values: Callable[[Value], Value]) -> Value:
        return choose([(terms(guard), values(value)) for guard, value in self.options])


@dataclass(frozen=True, eq=False)
class Rec(Value):
    """An instance of a class, by its attributes."""

    cls: type
    fields: dict[str, Value]

    def mapped(self, terms: Callable[[Term], Term], values: Callable[[Value], Value]) -> Value:
        return Rec(self.cls, {name: values(value) for name, value in self.fields.items()})


@dataclass(frozen=True, eq=False)
class Item:
    """One element, present where the guard holds."""

    guard: Term
    value: Value


@dataclass(frozen=True, eq=False)
class Run:
    """The elements of `body` for each index below `count`."""

    count: Term
    index: Term
    body: tuple["Part", ...]

    def at(self, index: Term) -> tuple["Part", ...]:
        substitution = binders.Substitution({self.index: index})
        return map_parts(self.body, substitution, lambda value: substituted(value, substitution))


Part: TypeAlias = Item | Run


@dataclass(frozen=True, eq=False)
class Seq(Value):
    """A list, tuple, range or set; or a dict, as its (key, value) tuples."""

    kind: type
    parts: tuple[Part, ...]
    ordered: bool = True
    """False where the real order is unknown, as it is for a set."""
    partial: bool = False
    """True inside a loop of any length, for a collection whose earlier items are not known."""

    def mapped(self, terms: Callable[[Term], Term], values: Callable[[Value], Value]) -> Value:
        return replace(self, parts=map_parts(self.parts, terms, values))


@dataclass(frozen=True, eq=False)
class Live(Value):
    """A value that refers to frames or to deferred work, so it cannot outlive a loop's body."""

    serial: int


class Writes:
    """The class of a `Rec` that stands for a list which a loop of any length is assigning into."""


NONE = Const(None)
NOTHING_KNOWN = "nothing is known of this object"
ANY_INPUT = AnyObject(NOTHING_KNOWN, is_shared=True)
"""In a rough reading, a value whose declared type is Any. It is assumed that it can be printed."""
UNBOUND = Poison("a variable may be read before it is assigned")
"""In a loop of any length, it may stand for what an earlier pass left."""
UNSET = Poison(UNBOUND.cause)
"""A variable that surely has no value, though a loop of any length assigns it."""


def integer(value: int) -> Num:
    return Num(t.const(value))


def real(value: float) -> Num:
    if math.isnan(value):
        return Num(ZERO, TRUE, TRUE)
    return Num(t.const(doubles.exact(value)), TRUE)


def string(value: str) -> Str:
    return Str(t.text(value))


def sequence(kind: type, values: Sequence[Value]) -> Seq:
    return Seq(kind, tuple([Item(TRUE, value) for value in values]))


def pair(a: Value, b: Value) -> Seq:
    return sequence(tuple, [a, b])


def run_of(count: Term, element: Callable[[Term], Value]) -> tuple[Part, ...]:
    if count.op == "const" and count.lo <= 2000:
        return tuple([Item(TRUE, element(t.const(i))) for i in range(int(count.lo))])
    index = binders.index_below(count)
    return (Run(count, index, (Item(TRUE, element(index)),)),)


def is_none(value: Value) -> bool:
    return isinstance(value, Const) and value.obj is None


def map_parts(
    parts: tuple[Part, ...], terms: Callable[[Term], Term], values: Callable[[Value], Value]
) -> tuple[Part, ...]:
    mapped: list[Part] = []
    for part in parts:
        if isinstance(part, Run):
            mapped.append(Run(terms(part.count), part.index, map_parts(part.body, terms, values)))
        elif (guard := terms(part.guard)) is not FALSE:
            mapped.append(Item(guard, values(part.value)))
    return tuple(mapped)


def substituted(value: Value, terms: Callable[[Term], Term]) -> Value:
    return value.mapped(terms, lambda inner: substituted(inner, terms))


def options(value: Value) -> tuple[tuple[Term, Value], ...]:
    return value.options if isinstance(value, Alt) else ((TRUE, value),)


def choose(guarded: list[tuple[Term, Value]]) -> Value:
    """One value from several with exclusive guards, those of a kind merged."""
    kinds: dict[Any, tuple[Term, Value]] = {}
    for outer, each in guarded:
        for inner, value in options(each):
            if (guard := t.and_(outer, inner)) is FALSE:
                continue
            if (kind := _kind(value)) in kinds:
                so_far, earlier = kinds[kind]
                guard, value = t.or_(so_far, guard), merge(guard, value, earlier)
            kinds[kind] = guard, value
    if len(kinds) <= 1:
        return next(iter(kinds.values()))[1] if kinds else guarded[0][1]
    return Alt(tuple(kinds.values()))


def _kind(value: Value) -> Any:
    match value:
        case Scalar() | Num():
            return type(value)
        case Const():
            return id(value.obj)
        case Ref():
            return value.cell
        case Rec():
            return value.cls, tuple(value.fields)
        case Seq():
            return value.kind, value.partial
    return id(value)


def merge(condition: Term, a: Value, b: Value) -> Value:
    """`a` where the condition holds, and `b` elsewhere."""
    if a is b or condition is TRUE:
        return a
    if condition is FALSE:
        return b
    if isinstance(a, Alt) or isinstance(b, Alt) or _kind(a) != _kind(b):
        return _merge_options(condition, a, b)
    if isinstance(a, Num) and isinstance(b, Num):
        term = (
            a.term
            if b.nan is TRUE
            else b.term
            if a.nan is TRUE
            else t.ite(condition, a.term, b.term)
        )
        return Num(term, t.ite(condition, a.is_float, b.is_float), t.ite(condition, a.nan, b.nan))
    if isinstance(a, Scalar) and isinstance(b, Scalar):
        return type(a)(t.ite(condition, a.term, b.term))
    if isinstance(a, Rec) and isinstance(b, Rec):
        return Rec(
            a.cls, {k: merge(condition, value, b.fields[k]) for k, value in a.fields.items()}
        )
    if isinstance(a, Seq) and isinstance(b, Seq):
        parts = tuple(_merge_parts(condition, a.parts, b.parts))
        return replace(a, parts=parts, ordered=a.ordered and b.ordered)
    return a


def _merge_options(condition: Term, a: Value, b: Value) -> Value:
    ours, theirs = ({_kind(v): (guard, v) for guard, v in options(side)} for side in (a, b))
    merged = []
    for kind in ours | theirs:
        (g, x), (h, y) = ours.get(kind, (FALSE, None)), theirs.get(kind, (FALSE, None))
        value = merge(condition, x, y) if x and y else x or y
        assert value is not None
        if (guard := t.ite(condition, g, h)) is not FALSE:
            merged.append((guard, value))
    return Alt(tuple(merged)) if len(merged) > 1 else merged[0][1] if merged else a


def _merge_parts(
    condition: Term, ours: tuple[Part, ...], theirs: tuple[Part, ...]
) -> Iterator[Part]:
    for a, b in zip_longest(ours, theirs):
        if a is b and a is not None:
            yield a
        elif isinstance(a, Item) and isinstance(b, Item):
            yield Item(t.ite(condition, a.guard, b.guard), merge(condition, a.value, b.value))
        elif isinstance(a, Run) and isinstance(b, Run):
            count = t.ite(condition, a.count, b.count)
            index = binders.index_below(count)
            yield Run(count, index, tuple(_merge_parts(condition, a.at(index), b.at(index))))
        else:
            for part, guard in ((a, condition), (b, t.not_(condition))):
                if isinstance(part, Item):
                    yield Item(t.and_(guard, part.guard), part.value)
                elif part is not None:
                    yield replace(part, count=t.ite(guard, part.count, ZERO))


def describe(value: Value) -> str:
    match value:
        case Num():
            return "a number"
        case Bool():
            return "a bool"
        case Str():
            return "a str"
        case Seq():
            return f"a {value.kind.__name__}"
        case Rec():
            return f"a {value.cls.__name__}"
        case Const() if value.obj is None:
            return "None"
        case Const():
            name = getattr(value.obj, "__qualname__", None) or getattr(value.obj, "__name__", None)
            return f"`{name}`" if isinstance(name, str) else f"a {type(value.obj).__name__}"
    return "this value"
