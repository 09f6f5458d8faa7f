"""`min`, `max` and `sorted`."""

from dataclasses import replace

from rewardspec.language.errors import Unsupported
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.doubles import INFINITY
from rewardspec.prover.logic.terms import FALSE, TRUE, ZERO, Term
from rewardspec.prover.python.interpreter import calls
from rewardspec.prover.python.state.machine import Machine
from rewardspec.prover.python.state.registry import function, method
from rewardspec.prover.python.state.values import (
    NONE,
    Bool,
    Cell,
    Item,
    Num,
    Seq,
    Str,
    Value,
    choose,
    is_none,
    merge,
    options,
    pair,
    run_of,
    sequence,
)
from rewardspec.prover.python.types import comparisons as cmp
from rewardspec.prover.python.types import containers, loops, numbers, operators
from rewardspec.prover.python.types import sequences as sq
from rewardspec.prover.python.types.iteration import (
    elements,
    entry_part,
    in_order,
    run_ahead,
    some_order,
)

_NO = Bool(FALSE)
_MAX_SORTED = 8


def _keyed(m: Machine, items: Seq, key: Value) -> Seq:
    """Each item as (key, item)."""
    if is_none(key):
        return replace(items, parts=sq.mapped(items.parts, lambda item: pair(item, item)))
    items = in_order(m, items, "ties are settled by the order of a set")
    return loops.transform(m, items, lambda item: pair(calls.call(m, key, [item], {}), item))


def _rank(entry: Value) -> Num:
    if (key := numbers.comparable(entry_part(entry, 0))) is None:
        raise Unsupported("ordering a list of anything but numbers is not modelled")
    return key


def _refuse_nan(m: Machine, entries: Seq) -> None:
    cmp.check_comparable(*(entry_part(each.value, 0) for each in sq.leaves(entries.parts)))
    cause = "with NaN among the items, the result depends on their order"
    m.refuse_if(sq.some(entries.parts, lambda entry: _rank(entry).nan), cause, numbers.BOUND_IT)
    if any(_rank(each.value).term.size > INFINITY for each in sq.leaves(entries.parts)):
        infinite = sq.some(entries.parts, lambda entry: numbers.is_infinite(_rank(entry)))
        m.refuse_if(infinite, "ordering infinity among ints beyond the doubles is not modelled")
    kinds = {
        (type(x), getattr(x, "is_float", None))
        for x in (entry_part(e.value, 1) for e in sq.leaves(entries.parts))
    }
    if not entries.ordered and not (
        len(kinds) <= 1 and kinds <= {(Num, TRUE), (Num, FALSE), (Bool, None)}
    ):
        raise Unsupported("ties are settled by the order of a set", "sort it first")


def _best_of_any_length(m: Machine, entries: Seq, sign: int, by_value: bool) -> Value:
    _refuse_nan(m, entries)
    ranks = [_rank(each.value) for each in sq.leaves(entries.parts)]

    def height(entry: Value) -> Term:
        return t.scale(sign, _rank(entry).term)

    floor = min(t.scale(sign, rank.term).lo for rank in ranks)
    best = sq.greatest(entries.parts, t.const(floor), height)
    plain = all(isinstance(entry_part(each.value, 1), Num) for each in sq.leaves(entries.parts))
    if (
        by_value
        and plain
        and len(kinds := {rank.is_float for rank in ranks}) == 1
        and kinds <= {TRUE, FALSE}
    ):
        return Num(t.scale(sign, best), kinds.pop())
    return entry_part(sq.first_where(entries.parts, lambda entry: t.le(best, height(entry))), 1)


def _better(a: Value, b: Value, sign: int, is_b: Term) -> Value:
    """One of two that have been compared. A number gets a form that has a tight interval."""
    for parsed, other in ((a, b), (b, a)):
        if isinstance(other, Num) and parsed.opened() is not parsed:
            # Any kind but a number or a bool has raised.
            kinds = [(guard, x) for guard, x in options(parsed.opened()) if numbers.number(x)]
            pairs = [(guard, (x, b) if parsed is a else (a, x)) for guard, x in kinds]
            if pairs:
                return choose([(guard, _better(*each, sign, is_b)) for guard, each in pairs])
    best = merge(is_b, b, a)
    if not (isinstance(a, Num) and isinstance(b, Num) and isinstance(best, Num)):
        return best
    if a.nan is b.nan is FALSE or min(a.term.size, b.term.size) >= INFINITY:
        return best  # an int can be beyond the term of an infinity
    better = (t.most if sign > 0 else t.least)(a.term, b.term)
    return Num(t.ite(b.nan, a.term, better), best.is_float, a.nan)


def _extreme(
    m: Machine, sign: int, args: tuple[Value, ...], key: Value, default: Value | None
) -> Value:
    if len(args) > 1 and default is not None:
        m.throw(TypeError)
    # With a key, an iterator and the key take turns; `run_ahead` checks that this cannot show.
    sources: frozenset[Cell] = frozenset()
    if len(args) > 1:
        items = sequence(list, list(args))
    elif is_none(key):
        items = elements(m, args[0], any_order=True, harmless=numbers.number)
    else:
        items, sources = run_ahead(m, args[0])
    empty = sq.is_empty(items.parts)
    if default is None:
        m.raise_if(empty, ValueError)
    if empty is TRUE and default is not None:
        return default
    mark = len(m.exits)
    try:
        with m.setting(locked=m.locked | sources):
            entries = _keyed(m, items, key)
    finally:
        m.refuse_exits(mark, "raise", "the key may raise inside `try`")
    if (fixed := sq.known(entries.parts)) is None or not entries.ordered:
        best = _best_of_any_length(m, entries, sign, is_none(key))
        return best if default is None else merge(empty, default, best)
    leader = fixed[0]
    for entry in fixed[1:]:  # the first of equals stays, and so does a NaN that leads
        a, b = entry_part(leader, 0), entry_part(entry, 0)
        is_b = operators.less(m, a, b) if sign > 0 else operators.less(m, b, a)
        if is_none(key):
            best = _better(a, b, sign, is_b)
            leader = pair(best, best)
        else:
            leader = merge(is_b, entry, leader)
    return entry_part(leader, 1)


@function(max, splits=False)
def _max(
    m: Machine, first: Value, /, *rest: Value, key: Value = NONE, default: Value | None = None
) -> Value:
    return _extreme(m, 1, (first, *rest), key, default)


@function(min, splits=False)
def _min(
    m: Machine, first: Value, /, *rest: Value, key: Value = NONE, default: Value | None = None
) -> Value:
    return _extreme(m, -1, (first, *rest), key, default)


def _are_ordered_alike(keys: list[Value]) -> bool:
    """Whether they are all texts, or tuples with texts or numbers at the same places."""
    if all(isinstance(each, Str) for each in keys):
        return True
    rows = [sq.known(x.parts) if isinstance(x, Seq) and x.kind is tuple else None for x in keys]
    shapes = {tuple(Num if isinstance(x, Bool) else type(x) for x in row or [NONE]) for row in rows}
    return len(shapes) == 1 and set(shapes.pop()) <= {Num, Str}


def _in_order(m: Machine, items: Seq, key: Value, reverse: Value) -> sq.Parts:
    if not isinstance(reverse, Bool) or reverse.term.op != "const":
        raise Unsupported("sorting in a direction that varies is not modelled")
    sign = -1 if reverse.term is TRUE else 1
    entries = _keyed(m, items, key)
    size = sq.length(entries.parts)
    keys = [entry_part(each.value, 0) for each in sq.leaves(entries.parts)]
    if keys and _are_ordered_alike(keys):
        return some_order(m, items.parts)
    _refuse_nan(m, entries)
    parts = sq.unrolled(entries.parts)
    if len(parts) > _MAX_SORTED or not all(isinstance(part, Item) for part in parts):
        if not sq.leaves(parts):
            return ()
        first, last = (_best_of_any_length(m, entries, way, is_none(key)) for way in (-sign, sign))
        middle = some_order(m, items.parts)
        exact_last = is_none(key) and isinstance(last, Num) and last.is_float.op == "const"

        def item(i: Term) -> Value:
            rest = (
                merge(t.eq(t.shift(i, 1), size), last, sq.at(middle, i))
                if exact_last
                else sq.at(middle, i)
            )
            return merge(t.eq(i, ZERO), first, rest)

        return run_of(size, item)
    row = sq.leaves(parts)
    for end in range(len(row) - 1, 0, -1):  # a stable bubble sort, with absent items sinking
        for k in range(end):
            a, b = row[k], row[k + 1]
            x, y = (t.scale(sign, _rank(each.value).term) for each in (a, b))
            swap = t.and_(b.guard, t.or_(t.not_(a.guard), t.lt(y, x)))
            row[k] = Item(t.or_(a.guard, b.guard), merge(swap, b.value, a.value))
            row[k + 1] = Item(t.and_(a.guard, b.guard), merge(swap, a.value, b.value))
    return run_of(
        size, lambda i: entry_part(sq.at(sequence(list, [each.value for each in row]).parts, i), 1)
    )


@function(sorted, splits=False)
def _sorted(m: Machine, values: Value, /, *, key: Value = NONE, reverse: Value = _NO) -> Value:
    return m.allocate(Seq(list, _in_order(m, elements(m, values, any_order=True), key, reverse)))


@method(list, "sort", splits=False)
def _sort(m: Machine, target: Value, /, *, key: Value = NONE, reverse: Value = _NO) -> None:
    """While its key runs, Python shows the list as empty. After an error, its order is any."""
    cell, mark, outer = containers.own(target).cell, len(m.exits), m.reads
    items, reads = containers.seq(m, target), set[Cell]()
    try:
        with m.setting(locked=m.locked | {cell}, reads=outer if is_none(key) else reads):
            parts = _in_order(m, items, key, reverse)
    finally:
        m.refuse_exits(mark, "raise", "the key may raise inside `try`")
    if outer is not None:
        outer |= reads
    if cell in reads:
        raise Unsupported("the key reads the list that is being sorted", "use `sorted`")
    containers.set_parts(m, target, parts)
