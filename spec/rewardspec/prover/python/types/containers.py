"""Lists, tuples, sets and dicts: building, indexing and changing them."""

import ast
import os
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from rewardspec.language.errors import Unsupported
from rewardspec.prover.logic import string_terms
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.terms import FALSE, TRUE, ZERO, Term
from rewardspec.prover.python.state.constants import DEFAULT_DICTS, TABLES, lift
from rewardspec.prover.python.state.machine import Machine
from rewardspec.prover.python.state.registry import METHODS, method
from rewardspec.prover.python.state.values import (
    NONE,
    Alt,
    Bool,
    Const,
    Item,
    Num,
    Rec,
    Ref,
    Seq,
    Str,
    Value,
    Writes,
    describe,
    integer,
    is_none,
    merge,
    options,
    pair,
    run_of,
    sequence,
    string,
)
from rewardspec.prover.python.types import comparisons as cmp
from rewardspec.prover.python.types import number_types, numbers
from rewardspec.prover.python.types import sequences as sq
from rewardspec.prover.python.types.iteration import View, elements, entry_part, run_ahead

SET_OPERATIONS = (ast.BitAnd, ast.BitOr, ast.Sub, ast.BitXor)
_NO_ENTRIES = Seq(dict, ())


def new(m: Machine, content: Seq) -> Value:
    return content if content.kind in (tuple, frozenset, range) else m.allocate(content)


def seq(m: Machine, value: Value) -> Seq:
    content = cmp.builtin(m, value)
    assert isinstance(content, Seq)
    return content


def own(target: Value) -> Ref:
    if not isinstance(target, Ref):
        raise Unsupported(
            f"this changes {describe(target)} that may outlive the call or be shared",
            "change a copy",
        )
    return target


def set_parts(m: Machine, target: Value, parts: sq.Parts) -> None:
    content = m.usable(m.load(own(target).cell))
    assert isinstance(content, Seq)
    m.save(own(target).cell, replace(content, parts=parts))


def _add_parts(m: Machine, target: Value, parts: sq.Parts) -> None:
    content = m.usable(m.load(own(target).cell))
    if not isinstance(content, Seq):
        raise Unsupported("what a list holds depends on the path that built it")
    set_parts(m, target, content.parts + parts)


def with_key(
    m: Machine, key: Value, work: Callable[[Value], Value | None], is_stored: bool = True
) -> Value:
    """Do the work with a key that can be hashed; a list, dict or set raises TypeError."""

    def checked(option: Value) -> Value | None:
        if isinstance(content := m.view(option), Seq) and content.kind in (list, dict):
            m.throw(TypeError)
        cmp.check_key(m, option, is_stored)
        return work(option)

    return m.each(key, checked)


# Sequences


def position(m: Machine, index: Value, size: Term) -> Term:
    at = numbers.need_int(m, index, "an index")
    m.raise_if(t.not_(t.and_(t.le(t.neg(size), at), t.lt(at, size))), IndexError)
    return t.ite(t.lt(at, ZERO), t.add(at, size), at)


def item(m: Machine, container: Value, index: Value) -> Value:
    match content := cmp.builtin(m, container):
        case Str(whole):
            at = position(m, index, string_terms.length(whole))
            return Str(string_terms.cut(whole, at, t.shift(at, 1)))
        case Seq() if content.kind in DEFAULT_DICTS:
            empty = lift(m, DEFAULT_DICTS[content.kind]())
            default = new(m, empty) if isinstance(empty, Seq) else empty
            return _setdefault(m, container, index, default)
        case Seq() if content.kind in TABLES:
            return with_key(m, index, lambda key: _required(m, content, key), is_stored=False)
        case Seq() if content.kind not in cmp.SETS:
            at = position(m, index, sq.length(content.parts))
            if isinstance(index, Num) and index.term is t.const(-1):
                return sq.at(sq.reverse(content.parts), ZERO)
            return sq.at(content.parts, at)
    if isinstance(content, Seq | Num | Bool) or is_none(content):
        m.throw(TypeError)
    if kind := number_types.of(content):
        return m.each(index, lambda each: kind.item(m, content, each))
    has_items = isinstance(content, Rec) or (
        isinstance(content, Const) and content.obj is os.environ
    )
    if has_items and (model := METHODS.get((cmp.class_of(content) or object, "__getitem__"))):
        return model.work(m, content, index) or NONE
    raise Unsupported(f"indexing {describe(content)} is not modelled")


def sliced(m: Machine, container: Value, lower: Value, upper: Value, stride: Value) -> Value:
    content = cmp.builtin(m, container)
    if isinstance(content, Num | Bool) or is_none(content):
        m.throw(TypeError)
    if not isinstance(content, Str) and not (
        isinstance(content, Seq) and content.kind in (list, tuple)
    ):
        raise Unsupported(f"slicing {describe(content)} is not modelled")
    if isinstance(stride, Alt):
        return m.each(stride, lambda each: sliced(m, container, lower, upper, each))
    step = t.ONE if is_none(stride) else numbers.need_int(m, stride, "a slice")
    if (
        isinstance(content, Seq)
        and is_none(lower)
        and is_none(upper)
        and step in (t.ONE, t.const(-1))
    ):
        return new(
            m, content if step is t.ONE else replace(content, parts=sq.reverse(content.parts))
        )
    if isinstance(content, Str) and is_none(lower) and is_none(upper) and step is t.const(-1):
        return Str(string_terms.backwards(content.term))
    if step.op != "const" or step.lo < 1 or (isinstance(content, Str) and step is not t.ONE):
        raise Unsupported("a slice with this step is not modelled")
    size = (
        string_terms.length(content.term) if isinstance(content, Str) else sq.length(content.parts)
    )

    def edge(bound: Value, default: Term) -> Term:
        def convert(option: Value) -> Value:
            if is_none(option):
                return Num(default)
            at = numbers.need_int(m, option, "a slice")
            return Num(t.ite(t.lt(at, ZERO), t.most(ZERO, t.add(at, size)), t.least(at, size)))

        return numbers.need_int(m, m.each(bound, convert), "a slice")

    start, stop = edge(lower, ZERO), edge(upper, size)
    if isinstance(content, Str):
        return Str(string_terms.cut(content.term, start, t.most(start, stop)))
    count = t.most(ZERO, numbers.ceil(t.div(t.sub(stop, start), step)))
    if isinstance(lower, Num) and lower.term.op == "const" and lower.term.lo >= 0:
        start = lower.term  # where it was cut back to the length, there are no items anyway
    return new(m, replace(content, parts=sq.window(content.parts, start, count, int(step.lo))))


def assign(m: Machine, container: Value, index: Value, value: Value) -> None:
    if kind := number_types.of(container):
        m.each(index, lambda at: m.each(value, lambda each: kind.assign(m, container, at, each)))
        return
    content = m.load(own(container).cell)
    if isinstance(content, Rec) and content.cls is Writes:
        before, writes = content.fields.values()
        assert isinstance(before, Seq) and isinstance(writes, Seq)
        write = Item(TRUE, pair(Num(position(m, index, sq.length(before.parts))), value))
        writes = replace(writes, parts=(*writes.parts, write))
        return m.save(own(container).cell, Rec(Writes, {"before": before, "writes": writes}))
    content = m.view(container)
    if isinstance(content, Seq) and content.kind in TABLES:
        with_key(
            m, index, lambda key: set_parts(m, container, stored(m, content.parts, key, value))
        )
    elif isinstance(content, Seq) and content.kind is list:
        size = sq.length(content.parts)
        at = position(m, index, size)
        set_parts(
            m, container, run_of(size, lambda i: merge(t.eq(i, at), value, sq.at(content.parts, i)))
        )
    else:
        raise Unsupported(f"assigning an item of {describe(content)} is not modelled")


@method(list, "append", splits=False)
def append(m: Machine, target: Value, value: Value, /) -> None:
    _add_parts(m, target, (Item(TRUE, value),))


@method(list, "extend", splits=False)
def extend(m: Machine, target: Value, values: Value, /) -> None:
    items, sources = run_ahead(m, values)
    if own(target).cell in sources and not isinstance(values, Ref):
        raise Unsupported("a list is extended from an iterator over itself", "make it a list")
    _add_parts(m, target, items.parts)


@method(list, "pop")
def _pop(m: Machine, target: Value, index: Value = integer(-1), /) -> Value:  # noqa: B008
    return _take_out(m, target, Num(numbers.need_size(m, index, "an index")))


def _take_out(m: Machine, target: Value, index: Value) -> Value:
    parts = seq(m, own(target)).parts
    size = sq.length(parts)
    at = position(m, index, size)
    rest = run_of(t.shift(size, -1), lambda i: sq.at(parts, t.ite(t.lt(i, at), i, t.shift(i, 1))))
    set_parts(m, target, rest)
    return sq.at(parts, at)


@method(list, "insert", splits=False)
def _insert(m: Machine, target: Value, index: Value, value: Value, /) -> None:
    parts = seq(m, own(target)).parts
    size, at = sq.length(parts), numbers.need_size(m, index, "an index")
    at = t.ite(t.lt(at, ZERO), t.most(ZERO, t.add(at, size)), t.least(at, size))
    before, after = sq.window(parts, ZERO, at), sq.window(parts, at, t.sub(size, at))
    set_parts(m, target, (*before, Item(TRUE, value), *after))


@method(list, "remove", splits=False)
def _remove(m: Machine, target: Value, value: Value, /) -> None:
    _take_out(m, target, _index(m, target, value))


@method(list, "reverse")
def _reverse(m: Machine, target: Value, /) -> None:
    set_parts(m, target, sq.reverse(seq(m, own(target)).parts))


@method((list, set, dict), "clear")
def _clear(m: Machine, target: Value, /) -> None:
    seq(m, target)  # refuses one that a loop is still building
    set_parts(m, target, ())


def delete(m: Machine, container: Value, index: Value) -> None:
    kind = cmp.class_of(m.view(container))
    if kind not in (list, dict):
        raise Unsupported(f"`del` of an item of {describe(m.view(container))} is not modelled")
    (_take_out if kind is list else _pop_key)(m, container, index)


@method((list, tuple), "count", splits=False)
def _count(m: Machine, target: Value, value: Value, /) -> Value:
    return Num(
        sq.length(sq.filtered(seq(m, target).parts, lambda x: cmp.equal(m, x, value, inside=True)))
    )


@method((list, tuple), "index", splits=False)
def _index(m: Machine, target: Value, value: Value, /) -> Value:
    parts = seq(m, target).parts
    m.raise_if(t.not_(cmp.among(m, value, parts)), ValueError)
    positions = run_of(sq.length(parts), Num)
    return sq.first_where(
        positions, lambda i: cmp.equal(m, sq.at(parts, numbers.need_int(m, i, "")), value, True)
    )


@method((list, set, dict), "copy")
def _copy(m: Machine, target: Value, /) -> Value:
    content = seq(m, target)
    return m.allocate(replace(content, ordered=content.ordered and content.kind is not set))


# Sets. Their parts are in no particular order, and may repeat a member.


def is_set_like(value: Value) -> bool:
    return (isinstance(value, Seq) and value.kind in cmp.SETS) or (
        isinstance(value, View) and value.column == 0
    )


def members(m: Machine, values: Value) -> sq.Parts:
    content = m.view(values)
    is_set = isinstance(content, Seq) and content.kind in cmp.SETS
    items = content if isinstance(content, Seq) and is_set else elements(m, values, True, is_scalar)
    for each in sq.leaves(items.parts):
        cmp.check_key(m, each.value)
    if not (is_set or items.ordered):
        _check_one_type(items.parts)
    return items.parts


def is_scalar(value: Value) -> bool:
    return isinstance(value, Num | Bool | Str)


def _types(value: Value) -> set[object]:
    """The types of number in a key."""
    match value:
        case Seq():
            return {kind for each in sq.leaves(value.parts) for kind in _types(each.value)}
        case Alt():
            return {kind for _, option in value.options for kind in _types(option)}
        case Num() if value.is_float.op == "const":
            return {value.is_float}
        case Bool():
            return {bool}
    return set() if isinstance(value, Str) or is_none(value) else {TRUE, FALSE}


def _check_one_type(parts: sq.Parts) -> None:
    """Which of 1, 1.0 and True a set keeps depends on the order in which they come."""
    if len(_types(Seq(tuple, parts))) > 1:
        raise Unsupported(
            "this set may hold equal values of different types, which is not modelled"
        )


def new_set(m: Machine, kind: type, parts: sq.Parts) -> Value:
    return new(m, Seq(kind, parts, ordered=False))


def combine(m: Machine, op: type, a: Value, b: Value) -> Value:
    ours, theirs = members(m, a), members(m, b)

    def only(parts: sq.Parts, others: sq.Parts) -> sq.Parts:
        return sq.filtered(parts, lambda x: t.not_(cmp.among(m, x, others)))

    if op is ast.BitAnd:
        _check_one_type(ours + theirs)
        parts = sq.filtered(ours, lambda x: cmp.among(m, x, theirs))
        # Always true, and beyond the solver, which cannot count two lists against each other.
        both = sq.length(sq.distinct(parts, same(m)))
        for side in (a, b):
            if is_set_like(m.view(side)):
                m.require(t.le(both, sq.length(elements(m, side, any_order=True).parts)))
    elif op is ast.BitOr:
        parts = ours + theirs
    else:
        parts = only(ours, theirs) + (only(theirs, ours) if op is ast.BitXor else ())
    content = m.view(a)
    if isinstance(content, Seq) and content.kind is frozenset and isinstance(b, View):
        raise Unsupported("a frozenset with a dict's keys is not modelled", "use a set")
    return new_set(m, content.kind if isinstance(content, Seq) else set, parts)


method(cmp.SETS, "intersection")(lambda m, a, b, /: combine(m, ast.BitAnd, a, b))
method(cmp.SETS, "union")(lambda m, a, b, /: combine(m, ast.BitOr, a, b))
method(cmp.SETS, "difference")(lambda m, a, b, /: combine(m, ast.Sub, a, b))


@method(cmp.SETS, "issubset")
def _issubset(m: Machine, a: Value, b: Value, /) -> Value:
    return Bool(_within(m, seq(m, a), Seq(set, members(m, b), ordered=False)))


def _within(m: Machine, part: Seq, whole: Seq) -> Term:
    holds = cmp.subset(m, part, whole)
    ours, theirs = (sq.length(sq.distinct(x.parts, same(m))) for x in (part, whole))
    m.require(t.implies(holds, t.le(ours, theirs)))  # always true, as for `&`
    return holds


@method(cmp.SETS, "issuperset")
def _issuperset(m: Machine, a: Value, b: Value, /) -> Value:
    return Bool(cmp.subset(m, _members_of_collection(m, b), seq(m, a)))


@method(cmp.SETS, "isdisjoint")
def _isdisjoint(m: Machine, a: Value, b: Value, /) -> Value:
    ours, theirs = seq(m, a).parts, _members_of_collection(m, b).parts
    return Bool(t.not_(sq.some(theirs, lambda x: cmp.among(m, x, ours))))


def _members_of_collection(m: Machine, values: Value) -> Seq:
    """For a method that stops at the first item that settles it, and so may leave an iterator."""
    if not isinstance(m.view(values), Seq | Str):
        raise Unsupported("comparing a set with an iterator is not modelled", "make it a set")
    return Seq(set, members(m, values))


@method(set, "discard")
def _discard(m: Machine, target: Value, value: Value, /) -> None:
    def without(key: Value) -> None:
        parts = seq(m, own(target)).parts
        set_parts(m, target, sq.filtered(parts, lambda x: t.not_(same(m)(x, key))))

    with_key(m, value, without)


@method(set, "remove")
def _remove_member(m: Machine, target: Value, value: Value, /) -> None:
    def without(key: Value) -> None:
        m.raise_if(t.not_(cmp.among(m, key, seq(m, own(target)).parts)), KeyError)
        _discard(m, target, key)

    with_key(m, value, without)


@method(set, "add")
def _add(m: Machine, target: Value, value: Value, /) -> None:
    with_key(m, value, lambda key: append(m, target, key))


@method(set, "update")
def _update_set(m: Machine, target: Value, values: Value, /) -> None:
    if not isinstance(m.view(values), Seq):
        raise Unsupported("updating a set from an iterator is not modelled", "make it a list")
    _add_parts(m, target, members(m, values))


# Dicts. Their parts are (key, value) tuples, and no key is repeated.


def lookup(m: Machine, table: Seq, key: Value) -> Value:
    return entry_part(
        sq.first_where(table.parts, lambda e: cmp.equal(m, entry_part(e, 0), key, True)), 1
    )


def _required(m: Machine, table: Seq, key: Value) -> Value:
    if table.kind is Counter:
        return merge(cmp.has_key(m, table, key), lookup(m, table, key), integer(0))
    m.raise_if(t.not_(cmp.has_key(m, table, key)), KeyError)
    return lookup(m, table, key)


def stored(m: Machine, parts: sq.Parts, key: Value, value: Value) -> sq.Parts:
    def overwritten(entry: Value) -> Value:
        old = entry_part(entry, 0)
        same = cmp.equal(m, old, key, inside=True)
        return entry if same is FALSE else pair(old, merge(same, value, entry_part(entry, 1)))

    absent = t.not_(cmp.has_key(m, Seq(dict, parts), key))
    return (
        *sq.mapped(parts, overwritten),
        *([] if absent is FALSE else [Item(absent, pair(key, value))]),
    )


def updated(m: Machine, table: Seq, entries: Seq) -> Seq:
    """The dict with these (key, value) tuples stored in it, in order."""
    table = replace(table, ordered=table.ordered and entries.ordered)
    for entry in sq.leaves(entries.parts):
        row = entry.value
        if not isinstance(row, Seq) or row.kind is not tuple or len(sq.known(row.parts) or ()) != 2:
            raise Unsupported(
                "building a dict from anything but (key, value) tuples is not modelled"
            )
        cmp.check_key(m, entry_part(entry.value, 0))
    parts = sq.unrolled(entries.parts)
    if entries.kind in TABLES and not table.parts:
        return replace(table, parts=entries.parts)
    if all(isinstance(part, Item) for part in parts):
        for each in sq.leaves(parts):
            after = replace(
                table, parts=stored(m, table.parts, *(entry_part(each.value, k) for k in (0, 1)))
            )
            merged = merge(each.guard, after, table)
            assert isinstance(merged, Seq)
            table = merged
        return table
    latest = replace(table, parts=sq.reverse(table.parts + parts))
    keys = sq.distinct(sq.mapped(table.parts + parts, lambda e: entry_part(e, 0)), same(m))
    return replace(table, parts=sq.mapped(keys, lambda key: pair(key, lookup(m, latest, key))))


def same(m: Machine) -> Callable[[Value, Value], Term]:
    return lambda a, b: cmp.equal(m, a, b, inside=True)


@method(TABLES, "get", splits=False)
def _get(m: Machine, target: Value, key: Value, default: Value = NONE, /) -> Value:
    table = seq(m, target)

    def found(key: Value) -> Value:
        return merge(cmp.has_key(m, table, key), lookup(m, table, key), default)

    return with_key(m, key, found, is_stored=False)


@method(dict, "setdefault", splits=False)
def _setdefault(m: Machine, target: Value, key: Value, default: Value = NONE, /) -> Value:
    value = _get(m, target, key, default)
    assign(m, target, key, value)
    return value


@method(dict, "pop", splits=False)
def _pop_key(m: Machine, target: Value, key: Value, default: Value | None = None, /) -> Value:
    def without(found: Value) -> Value:
        table = seq(m, own(target))
        value = _required(m, table, found) if default is None else _get(m, target, found, default)
        rest = sq.filtered(table.parts, lambda e: t.not_(same(m)(entry_part(e, 0), found)))
        set_parts(m, target, rest)
        return value

    if any(cmp.class_of(m.view(x)) in (list, dict) for _, x in options(key.opened())):
        raise Unsupported(
            "removing a key that cannot be hashed is not modelled"
        )  # see `{}.pop([])`
    return with_key(m, key, without)


@method(dict, "update")
def _update(m: Machine, target: Value, other: Value = _NO_ENTRIES, /, **named: Value) -> None:
    if is_none(entries := m.view(other)) or isinstance(entries, Num | Bool):
        m.throw(TypeError)
    if not isinstance(entries, Seq) or entries.kind not in TABLES:
        raise Unsupported("updating a dict from anything but a dict is not modelled")
    table = updated(m, seq(m, target), entries)
    m.save(own(target).cell, with_keywords(m, table, named) if named else table)


def with_keywords(m: Machine, table: Seq, named: dict[str, Value]) -> Seq:
    entries = sequence(list, [pair(string(name), value) for name, value in named.items()])
    return updated(m, table, replace(entries, ordered=not m.shuffled_keywords))


method(TABLES, "keys")(lambda m, target, /: View(target, 0))
method(TABLES, "values")(lambda m, target, /: View(target, 1))
method(TABLES, "items")(lambda m, target, /: View(target, None))
