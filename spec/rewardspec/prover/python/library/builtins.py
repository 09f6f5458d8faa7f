"""Models of the built-in functions on collections and types, and of the language's own `assume`."""

import abc
import enum
import itertools
import typing
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from types import UnionType
from typing import Any

import pydantic

import rewardspec
from rewardspec.language.errors import Unsupported
from rewardspec.prover.logic import string_terms
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.terms import FALSE, TRUE, ZERO, Term
from rewardspec.prover.python.interpreter import attributes, calls
from rewardspec.prover.python.state.constants import (
    DEFAULT_DICTS,
    MESSAGE,
    TABLES,
    NotConstant,
    lower,
)
from rewardspec.prover.python.state.machine import AnyError, Machine
from rewardspec.prover.python.state.registry import function, method
from rewardspec.prover.python.state.values import (
    NONE,
    Bool,
    Const,
    Num,
    Rec,
    Seq,
    Str,
    Value,
    describe,
    integer,
    is_none,
    merge,
    options,
    pair,
    run_of,
    sequence,
)
from rewardspec.prover.python.types import comparisons as cmp
from rewardspec.prover.python.types import containers, loops, number_types, numbers
from rewardspec.prover.python.types import sequences as sq
from rewardspec.prover.python.types.iteration import (
    Lazy,
    View,
    any_item,
    elements,
    entry_part,
    has_effect,
    lazy,
    run_ahead,
    use_up,
)

EMPTY = Seq(tuple, ())
NO, ZERO_INT, ONE_INT = Bool(FALSE), integer(0), integer(1)


@function(rewardspec.assume, splits=False)
def _assume(m: Machine, condition: Value) -> None:
    if m.catching or m.reads is not None or m.unordered:
        raise Unsupported(
            "`assume` inside `try` or an iterator is not modelled",
            "move it to the top of the claim",
        )
    m.require(cmp.truth(m, condition))


@function(typing.cast, splits=False)
def _cast(m: Machine, typ: Value, val: Value) -> Value:
    return val


@function(bool, splits=False)
def _bool(m: Machine, value: Value = NO, /) -> Value:
    return Bool(cmp.truth(m, value))


@function(len)
def _len(m: Machine, value: Value, /) -> Value:
    match content := cmp.builtin(m, value):
        case Str(term):
            return Num(string_terms.length(term))
        case Seq(parts=parts) if content.kind in cmp.SETS:
            # Its first member is no repeat, which the solver would be slow to see.
            distinct = sq.length(elements(m, content, any_order=True).parts)
            return Num(t.most(distinct, t.indicator(t.not_(sq.is_empty(parts)))))
        case Seq() | View():
            return Num(sq.length(elements(m, content, any_order=True).parts))
    if kind := number_types.of(content):
        return Num(sq.length(kind.items(m, content).parts))
    if is_none(content) or isinstance(content, Num | Bool | Lazy):
        m.throw(TypeError)
    raise Unsupported(f"`len` of {describe(content)} is not modelled")


def _classes(m: Machine, value: Value) -> tuple[type, ...]:
    def flat(each: Any) -> list[Any]:
        if isinstance(each, UnionType):
            each = typing.get_args(each)
        elif any(each is alias for alias in vars(typing).values()):  # such as `typing.Sequence`
            each = typing.get_origin(each) or each
        return [cls for part in each for cls in flat(part)] if isinstance(each, tuple) else [each]

    try:
        classes = flat(lower(m, value))
    except NotConstant:
        classes = [None]
    plain = (type, abc.ABCMeta, enum.EnumType, type(pydantic.BaseModel))
    if not all(type(cls) in plain for cls in classes):
        raise Unsupported("`isinstance` with these classes is not modelled")
    return tuple(classes)


@function(isinstance, splits=False)
def _isinstance(m: Machine, value: Value, classes: Value, /) -> Value:
    wanted = _classes(m, classes)

    def test(option: Value) -> Term:
        content = m.view(option)
        if isinstance(content, Num):
            return t.ite(
                content.is_float,
                t.truth(issubclass(float, wanted)),
                t.truth(issubclass(int, wanted)),
            )
        if isinstance(content, Const):
            return t.truth(isinstance(content.obj, wanted))
        if (cls := cmp.class_of(content)) is None or cls in m.loose_errors:
            raise Unsupported(f"`isinstance` of {describe(content)} is not modelled")
        return t.truth(issubclass(cls, wanted))

    return Bool(cmp.over_options(m, m.usable(value), test))


@function(type)
def _type(m: Machine, value: Value, /) -> Value:
    content = m.view(value)
    if isinstance(content, Num):
        return merge(content.is_float, Const(float), Const(int))
    if (cls := cmp.class_of(content)) is None or cls in (*m.loose_errors, MESSAGE, *DEFAULT_DICTS):
        raise Unsupported(f"`type` of {describe(content)} is not modelled")
    return Const(cls)


def _unless_missing(m: Machine, read: Callable[[], Value], default: Value) -> Value:
    """For a read that can raise nothing but AttributeError."""
    mark = len(m.exits)
    with m.setting(catching=m.catching + 1):
        ends = m.attempt(m.state, read)
    return m.join([*((each.state, default) for each in m.take_exits(mark, "raise")), *ends])


def _attribute_or(
    m: Machine, value: Value, name: Value, found: Callable[[Value], Value], default: Value | None
) -> Value:
    if not isinstance(name, Str) or not t.is_choice(name.term):
        raise Unsupported("an attribute whose name varies is not modelled")
    if name.term.op == "ite":
        condition, a, b = name.term.args
        return m.branch(
            condition, *(partial(_attribute_or, m, value, Str(x), found, default) for x in (a, b))
        )
    if default is not None and attributes.lacks(m, value, t.value_of(name.term)):
        return default
    if default is not None and cmp.class_of(m.view(value)) is MESSAGE:
        return _unless_missing(
            m, lambda: found(attributes.get(m, value, t.value_of(name.term))), default
        )
    mark = len(m.exits)
    try:
        return found(attributes.get(m, value, t.value_of(name.term)))
    finally:
        if default is not None:
            m.refuse_exits(mark, "raise", "reading this attribute may raise")


function(getattr)(
    lambda m, value, name, default=None, /: _attribute_or(m, value, name, lambda x: x, default)
)
function(hasattr)(lambda m, value, name, /: _attribute_or(m, value, name, lambda _: Bool(TRUE), NO))


# Collections


@function(list, splits=False)
def _list(m: Machine, values: Value = EMPTY, /) -> Value:
    return m.allocate(elements(m, values))


@function(tuple, splits=False)
def _tuple(m: Machine, values: Value = EMPTY, /) -> Value:
    return replace(elements(m, values), kind=tuple)


function(set)(lambda m, values=EMPTY, /: containers.new_set(m, set, containers.members(m, values)))
function(frozenset)(
    lambda m, values=EMPTY, /: containers.new_set(m, frozenset, containers.members(m, values))
)


@function(dict, splits=False)
def _dict(m: Machine, entries: Value = EMPTY, /, **named: Value) -> Value:
    content = m.view(m.usable(entries))
    if isinstance(content, Rec | Const) or not isinstance(content, Seq | Lazy | View):
        raise Unsupported(f"`dict` of {describe(content)} is not modelled")
    given = (
        content if isinstance(content, Seq) and content.kind in TABLES else run_ahead(m, content)[0]
    )
    table = containers.updated(m, Seq(dict, ()), given)
    return m.allocate(containers.with_keywords(m, table, named))


@method(dict, "fromkeys", splits=False)
def _fromkeys(m: Machine, cls: Value, keys: Value, value: Value = NONE, /) -> Value:
    entries = sq.mapped(
        elements(m, keys, harmless=containers.is_scalar).parts, lambda key: pair(key, value)
    )
    return m.allocate(containers.updated(m, Seq(dict, ()), Seq(list, entries)))


@function(callable)
def _callable(m: Machine, value: Value, /) -> Value:
    if isinstance(content := m.view(value), Const):
        return Bool(t.truth(callable(content.obj)))
    if not isinstance(content, Num | Bool | Str | Seq | calls.Function):
        raise Unsupported(f"`callable` of {describe(content)} is not modelled")
    return Bool(t.truth(isinstance(content, calls.Function)))


@function(Counter)
def _counter(m: Machine, values: Value = EMPTY, /) -> Value:
    if is_none(values) or cmp.class_of(m.view(values)) in TABLES:
        raise Unsupported("`Counter` of a dict or of None is not modelled")
    parts = containers.members(m, elements(m, values, harmless=containers.is_scalar))
    same = containers.same(m)

    def counted(key: Value) -> Value:
        return pair(key, Num(sq.total(parts, lambda item: t.indicator(same(item, key)))))

    entries = sq.mapped(sq.distinct(parts, same), counted)
    # Always true, and beyond the solver: the counts add up to the number of items.
    m.require(
        t.eq(
            sq.total(entries, lambda e: numbers.need_int(m, entry_part(e, 1), "")), sq.length(parts)
        )
    )
    return m.allocate(Seq(Counter, entries))


@method(set, "pop")
def _pop(m: Machine, target: Value, /) -> Value:
    """Any one member."""
    members = elements(m, containers.own(target), any_order=True).parts
    m.raise_if(sq.is_empty(members), KeyError)
    taken = any_item(m, members, m.unknown)
    containers.set_parts(
        m, target, sq.filtered(members, lambda x: t.not_(containers.same(m)(x, taken)))
    )
    return taken


@function(defaultdict)
def _defaultdict(m: Machine, factory: Value, /) -> Value:
    for kind, default in DEFAULT_DICTS.items():
        if isinstance(factory, Const) and factory.obj is default:
            return m.allocate(Seq(kind, ()))
    raise Unsupported("a `defaultdict` of anything but int, float or list is not modelled")


@function(staticmethod)
def _staticmethod(m: Machine, work: Value, /) -> Value:
    """Outside a class it can only be called, and that calls the function."""
    if not isinstance(work, calls.Function):
        raise Unsupported(f"`staticmethod` of {describe(work)} is not modelled")
    return work


@function(range, splits=False)
def _range(
    m: Machine, first: Value, second: Value | None = None, third: Value = ONE_INT, /
) -> Value:
    ends = (ZERO_INT, first, third) if second is None else (first, second, third)
    start, stop, step = (numbers.need_int(m, each, "`range`") for each in ends)
    m.raise_if(t.eq(step, ZERO), ValueError)
    count = t.most(ZERO, numbers.ceil(t.div(t.sub(stop, start), step)))
    m.refuse_if(t.lt(t.const(2**62), count), "a range this long is not modelled")
    return Seq(range, run_of(count, lambda i: Num(t.add(start, t.mul(step, i)))))


@function(zip, splits=False)
def _zip(m: Machine, *iterables: Value, strict: Value = NO) -> Value:
    checked = cmp.truth(m, strict)

    def produce() -> Seq:
        columns = [run_ahead(m, each)[0].parts for each in iterables]
        if not columns:
            return Seq(list, ())
        even = t.and_(*(t.eq(sq.length(columns[0]), sq.length(other)) for other in columns[1:]))
        m.raise_if(t.and_(checked, t.not_(even)), ValueError)
        return Seq(list, sq.zipped(columns, lambda row: sequence(tuple, row)))

    return lazy(m, produce, *iterables, in_step=True)


@function(enumerate, splits=False)
def _enumerate(m: Machine, iterable: Value, start: Value = ZERO_INT) -> Value:
    first = numbers.need_int(m, start, "`enumerate`")

    def produce() -> Seq:
        return Seq(list, sq.numbered(run_ahead(m, iterable)[0].parts, first))

    return lazy(m, produce, iterable, in_step=True)


@function(itertools.pairwise, splits=False)
def _pairwise(m: Machine, iterable: Value, /) -> Value:
    def produce() -> Seq:
        parts = run_ahead(m, iterable)[0].parts
        count = t.most(ZERO, t.shift(sq.length(parts), -1))
        return Seq(
            list, run_of(count, lambda i: pair(sq.at(parts, i), sq.at(parts, t.shift(i, 1))))
        )

    return lazy(m, produce, iterable)


@function(iter, splits=False)
def _iter(m: Machine, iterable: Value, /) -> Value:
    if isinstance(iterable, Lazy):
        return iterable
    if any(isinstance(each, Lazy) for _, each in options(iterable)):
        raise Unsupported("`iter` of what may be an iterator is not modelled")
    return lazy(m, lambda: elements(m, iterable, any_order=True), iterable)


@function(itertools.chain, splits=False)
def _chain(m: Machine, /, *iterables: Value) -> Value:
    if not all(isinstance(m.view(each), Seq | Str) for each in iterables):
        raise Unsupported("`chain` of anything but collections is not modelled")
    return lazy(
        m, lambda: Seq(list, sum((elements(m, x).parts for x in iterables), ())), *iterables
    )


@function(reversed)
def _reversed(m: Machine, values: Value, /) -> Value:
    if cmp.class_of(m.view(values)) not in (list, tuple, range):
        raise Unsupported(f"`reversed` of {describe(m.view(values))} is not modelled")
    return lazy(m, lambda: Seq(list, sq.reverse(elements(m, values).parts)), values)


def _gathered(m: Machine, iterable: Value, body: Callable[[Value, loops.Body], None]) -> Value:
    def feed(emit: loops.Body) -> None:
        mark = len(m.exits)
        try:
            loops.over(m, iterable, lambda item: body(item, emit))
        finally:
            if any(getattr(each.value, "cls", None) is AnyError for each in m.exits[mark:]):
                m.refuse_exits(mark, "raise", "a StopIteration here would only end the iterator")

    return lazy(m, lambda: loops.collect(m, feed), iterable)


@function(map, splits=False)
def _map(m: Machine, work: Value, iterable: Value, /, *more: Value) -> Value:
    def apply(item: Value, emit: loops.Body) -> None:
        args = [entry_part(item, k) for k in range(1 + len(more))] if more else [item]
        emit(calls.call(m, work, args, {}))

    return _gathered(m, _zip(m, iterable, *more) if more else iterable, apply)


@function(filter, splits=False)
def _filter(m: Machine, test: Value, iterable: Value, /) -> Value:
    def keep(item: Value, emit: loops.Body) -> None:
        passes = item if is_none(test) else calls.call(m, test, [item], {})
        m.branch(cmp.truth(m, passes), lambda: emit(item), lambda: None)

    return _gathered(m, iterable, keep)


def _until(
    m: Machine, iterable: Value, body: loops.Body, otherwise: Callable[[], Value], any_order: bool
) -> Value:
    """Feed items to a body that may break out, with the result."""

    def feed(option: Value) -> Value:
        def work() -> Value:
            if isinstance(option, Lazy) and option.drive:
                use_up(m, option)
                option.drive(body)
            else:
                loops.for_each(m, run_ahead(m, option, any_order)[0].parts, body)
            return otherwise()

        return loops.until_break(m, work)

    return m.each(iterable, feed)


class _Unordered(Exception):
    pass


def _search(m: Machine, iterable: Value, wanted: bool) -> Value:
    """`any` looks for a true item, and `all` for a false one."""

    def hit(item: Value) -> Term:
        return cmp.truth(m, item) if wanted else t.not_(cmp.truth(m, item))

    def body(item: Value) -> None:
        if m.unordered:
            raise _Unordered
        m.branch(hit(item), lambda: m.leave("break", Bool(t.truth(wanted))), lambda: None)

    def of_all() -> Value:
        found = sq.some(elements(m, iterable, any_order=True).parts, hit)
        return Bool(found if wanted else t.not_(found))

    start, serial = m.checkpoint(m.state.fork()), t.fresh_name()
    try:
        return _until(m, iterable, body, lambda: Bool(t.truth(not wanted)), any_order=True)
    except _Unordered:  # where it stops is not known, so no item may change anything
        m.rewind(start)
    before = dict(m.state.store)
    ends = m.attempt(m.state, of_all)
    for each in m.take_exits(start.exits, "raise"):  # it may stop before the item that raises
        stops = m.unknown(t.Sort.BOOL)
        m.exits.append(replace(each, state=each.state.fork(t.not_(stops))))
        ends.append((each.state.fork(stops), Bool(t.truth(wanted))))
    if any(has_effect(state, before, serial) for state, _ in ends):
        m.rewind(start)
        raise Unsupported("the result may depend on the order of a set", "sort it first")
    return m.join(ends)


function(any, splits=False)(lambda m, iterable, /: _search(m, iterable, True))
function(all, splits=False)(lambda m, iterable, /: _search(m, iterable, False))


@function(next, splits=False)
def _next(m: Machine, iterator: Value, default: Value | None = None, /) -> Value:
    if not isinstance(iterator, Lazy):
        raise Unsupported(f"`next` of {describe(iterator)} is not modelled")

    def first(item: Value) -> None:
        if m.unordered:
            raise Unsupported("the result depends on the order of a set", "sort it first")
        m.leave("break", item)

    def exhausted() -> Value:
        if default is None:
            raise Unsupported(
                "`next` may find nothing and raise StopIteration", "give it a default"
            )
        return default

    return _until(m, iterator, first, exhausted, any_order=False)
