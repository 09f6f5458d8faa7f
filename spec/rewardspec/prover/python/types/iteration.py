"""What looping over a value yields. Iterators are lazy, single-use and always true."""

import enum
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from rewardspec.language.errors import Unsupported
from rewardspec.language.records import is_named_tuple
from rewardspec.prover.logic import string_terms
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.terms import FALSE, TRUE
from rewardspec.prover.python.state.constants import TABLES
from rewardspec.prover.python.state.machine import Exit, Machine, Raised, State
from rewardspec.prover.python.state.values import (
    Bool,
    Cell,
    Const,
    Live,
    Num,
    Rec,
    Ref,
    Seq,
    Str,
    Value,
    describe,
    is_none,
    options,
    run_of,
    sequence,
)
from rewardspec.prover.python.types import number_types
from rewardspec.prover.python.types import sequences as sq


@dataclass(frozen=True, eq=False)
class Lazy(Live):
    """An iterator. Its items are worked out when it is consumed, from the state at that time."""

    produce: Callable[[], Seq]
    used: Ref
    drive: Callable[[Callable[[Value], None]], object] | None
    """For a generator expression: runs it in step with a consumer that may break out."""
    sources: dict[Cell, Value]
    """The collections that it reads, as they were when it was made."""
    in_step: bool = field(default=False, kw_only=True)
    """For its k-th item it reads the k-th item of each of those, and nothing else."""


@dataclass(frozen=True, eq=False)
class View(Value):
    """`keys()`, `values()` or `items()`, which follow their dict."""

    table: Value
    column: int | None

    def mapped(self, terms: Callable[[t.Term], t.Term], values: Callable[[Value], Value]) -> Value:
        return View(values(self.table), self.column)


def lazy(
    m: Machine,
    produce: Callable[[], Seq],
    *iterables: Value,
    drive: Callable[[Callable[[Value], None]], object] | None = None,
    in_step: bool = False,
) -> Lazy:
    sources: list[Cell] = []
    for iterable in iterables:
        _start(m, iterable, sources)
    used = m.allocate(Bool(FALSE))
    in_step = in_step and all(map(is_in_step, iterables))
    contents = {cell: m.load(cell) for cell in sources}
    return Lazy(t.fresh_name(), produce, used, drive, contents, in_step=in_step)


def is_in_step(iterable: Value) -> bool:
    return (
        iterable.in_step
        if isinstance(iterable, Lazy)
        else isinstance(iterable, Ref | Seq | Str | View)
    )


def use_up(m: Machine, iterator: Lazy) -> None:
    used = m.usable(m.view(iterator.used))
    assert isinstance(used, Bool)
    m.refuse_if(used.term, "an iterator is used a second time", "make it a list")
    if any(m.load(cell) is not content for cell, content in iterator.sources.items()):
        raise Unsupported("a collection changes while an iterator over it waits", "make it a list")
    m.save(iterator.used.cell, Bool(TRUE))


def column(table: Seq, position: int) -> Seq:
    parts = sq.mapped(table.parts, lambda entry: entry_part(entry, position))
    return replace(table, kind=list, parts=parts)


def entry_part(entry: Value, position: int) -> Value:
    return sq.at(entry.parts, t.const(position)) if isinstance(entry, Seq) else entry


def any_item(m: Machine, parts: sq.Parts, unknown: Callable[[t.Sort, int, int], t.Term]) -> Value:
    """Of some that are not empty. `unknown` makes the term that picks it."""
    last = t.most(t.ZERO, t.shift(sq.length(parts), -1))
    return sq.at(parts, t.least(unknown(t.Sort.INT, 0, max(1, int(last.hi))), last))


def elements(
    m: Machine,
    value: Value,
    any_order: bool = False,
    harmless: Callable[[Value], object] | None = None,
) -> Seq:
    """All the items, for a consumer that takes them all.

    A consumer that works on each item as it comes could raise before the iterator does. `harmless`
    tells the items on which it cannot.
    """
    mark, gathered = len(m.exits), len(m.gathered)
    try:
        items = m.each(value, lambda option: replace(_elements(m, option), kind=list))
    finally:
        if harmless and len(m.exits) > mark:
            stores = [each.state.store for each in m.exits[mark:]]
            so_far = [
                store[cell] for store in stores for cell in m.gathered[gathered:] if cell in store
            ]
            if not all(
                isinstance(x, Seq) and all(harmless(y.value) for y in sq.leaves(x.parts))
                for x in so_far
            ):
                m.refuse_exits(
                    mark, "raise", "an iterator and its consumer may both raise", "make it a list"
                )
    assert isinstance(items, Seq)
    return items if any_order else in_order(m, items, "the result may depend on the order of a set")


def in_order(m: Machine, items: Seq, cause: str) -> Seq:
    """If their order is not known, only a rough reading goes on, and allows any."""
    if items.ordered:
        return items
    if not m.rough:
        raise Unsupported(cause, "sort the set first")
    return Seq(list, some_order(m, items.parts))


def some_order(m: Machine, parts: sq.Parts) -> sq.Parts:
    """As many items, each one of the given: less than the truth, and enough for bounds."""
    size, indices = sq.length(parts), m.indices
    last = t.most(t.ZERO, t.shift(size, -1))
    pick = t.Symbol(t.fresh_name(), t.Sort.INT, 0, max(last.hi, 1))
    return run_of(size, lambda i: sq.at(parts, t.least(t.apply(pick, *indices, i), last)))


def _elements(m: Machine, value: Value) -> Seq:
    from rewardspec.prover.python.types import containers

    match content := m.view(value):
        case Seq() if content.kind in (set, frozenset) and not content.ordered:
            return replace(content, parts=sq.distinct(content.parts, containers.same(m)))
        case Seq():
            return column(content, 0) if content.kind in TABLES else content
        case Lazy():
            use_up(m, content)
            return content.produce()
        case View():
            table = m.each(content.table, m.view)
            assert isinstance(table, Seq)
            return table if content.column is None else column(table, content.column)
        case Rec(cls, fields) if is_named_tuple(cls) and cls.__iter__ is tuple.__iter__:  # type: ignore[attr-defined]
            return sequence(tuple, list(fields.values()))
        case Const(obj) if type(obj) is enum.EnumType:
            return sequence(list, list(map(Const, obj)))
        case Num() | Bool():
            m.throw(TypeError)
        case Str(term):
            return Seq(
                list,
                run_of(
                    string_terms.length(term),
                    lambda i: Str(string_terms.cut(term, i, t.shift(i, 1))),
                ),
            )
    if is_none(content):
        m.throw(TypeError)
    if kind := number_types.of(content):
        return kind.items(m, content)
    raise Unsupported(f"looping over {describe(content)} is not modelled")


def _start(m: Machine, value: Value, sources: list[Cell]) -> None:
    """What `iter(value)` does when an iterator is made, long before its first item."""

    def check(option: Value) -> None:
        content = m.view(option)
        if is_none(content) or isinstance(content, Num | Bool):
            m.throw(TypeError)
        if isinstance(option, Ref):
            sources.append(option.cell)
        elif isinstance(content, View):
            _start(m, content.table, sources)
        elif isinstance(content, Rec | Const):
            _elements(m, option)
            if isinstance(content, Rec) and number_types.of(content):  # an array, around its items
                sources.extend(x.cell for x in m.reachable(content) if isinstance(x, Ref))

    m.each(value, check)


def run_ahead(
    m: Machine, value: Value, any_order: bool = False, own_error: type | None = None
) -> tuple[Seq, frozenset[Cell]]:
    """The items, for a consumer that takes them one by one, and the cells that they came from.

    Python would produce each only when asked. That is the same so long as producing them has no
    effect, and the consumer leaves those cells alone. `own_error` is for a consumer that does
    nothing before the last item but perhaps raise that, so that the iterator may raise it too.
    """
    mark, before, outer = len(m.exits), dict(m.state.store), m.reads
    reads: set[Cell] = set()
    serial = t.fresh_name()

    def is_harmless(error: Exit) -> bool:
        is_own = isinstance(error.value, Raised) and error.value.cls is own_error
        return is_own and not has_effect(error.state, before, serial)

    try:
        with m.setting(reads=reads, handed_out=set(m.handed_out or ())):
            items = elements(m, value, any_order)
    finally:
        # Anything but an iterator raises before its first item, or not at all.
        is_lazy = any(isinstance(option, Lazy) for _, option in options(value))
        if is_lazy and not all(map(is_harmless, m.exits[mark:])):
            cause = "an iterator may raise inside `try`, part-way"
            m.refuse_exits(mark, "raise", cause, "make it a list")
    if outer is not None:
        outer |= reads
    yields_function = any(isinstance(x, Live) and x.serial > serial for x in m.reachable(items))
    if yields_function or has_effect(m.state, before, serial):
        raise Unsupported(
            "an iterator changes something as it runs, or yields a function", "make it a list"
        )
    return items, frozenset(reads)


def has_effect(state: State, before: dict[Cell, Value], serial: int) -> bool:
    """Whether anything older than the serial number has changed, but for iterators being used up."""
    for age, variable in state.changed(before, serial):
        is_used_flag = not variable and isinstance(before.get((age, variable)), Bool)
        if not is_used_flag:
            return True
    return False
