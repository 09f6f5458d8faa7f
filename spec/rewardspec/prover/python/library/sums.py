"""`sum` and `math.fsum`.

`sum` of floats adds left to right on Python 3.11, and carries a correction from 3.12, where it is
not even monotone. A proof covers both: which one runs is a variable like any other.
"""

import ast
import math
from collections.abc import Callable
from fractions import Fraction

from rewardspec.language.errors import Unsupported
from rewardspec.prover.logic import binders, doubles
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.doubles import LARGEST
from rewardspec.prover.logic.terms import FALSE, TRUE, ZERO, Sort, Symbol, Term
from rewardspec.prover.python.state import registry
from rewardspec.prover.python.state.machine import Machine
from rewardspec.prover.python.state.values import (
    Item,
    Num,
    Part,
    Rec,
    Run,
    Seq,
    Value,
    integer,
    merge,
    options,
)
from rewardspec.prover.python.types import comparisons as cmp
from rewardspec.prover.python.types import number_types, numbers, operators
from rewardspec.prover.python.types import sequences as sq
from rewardspec.prover.python.types.iteration import elements
from rewardspec.prover.python.types.loops import for_each, transform

COMPENSATED = t.apply(Symbol("sum() is compensated", Sort.BOOL))
USE_FSUM = "`sum` of floats rounds differently from Python 3.12 on; `math.fsum` rounds once, on all"
_INT_ZERO = integer(0)
_HUGE = 2**1022
"""No rounding of a sum overflows while the sizes of its items add up to no more than this."""
_USUAL_COUNT, _MAX_COUNT = 2**20, 2**50


def num(value: Value) -> Num:
    assert isinstance(value, Num)
    return value


def _as_numbers(m: Machine, items: Seq, convert: Callable[[Value], Num]) -> Seq:
    if all(isinstance(item.value, Num) for item in sq.leaves(items.parts)):
        return items
    return transform(m, items, convert)


def _items(m: Machine, value: Value) -> Seq:
    return elements(m, value, any_order=True, harmless=numbers.is_ordinary)


def numbers_in(m: Machine, value: Value, user: str) -> Seq:
    return _as_numbers(m, _items(m, value), lambda item: numbers.need_number(m, item, user))


def builtin_numbers_in(m: Machine, value: Value, user: str) -> Seq:
    return _as_numbers(m, _items(m, value), lambda x: numbers.need_builtin_number(m, x, user))


def _special(x: Value) -> Term:
    return t.or_(num(x).nan, numbers.infinite(t.rounded(num(x).term)))


def refuse_special(m: Machine, parts: sq.Parts, user: str) -> None:
    size = sq.total(parts, lambda x: t.absolute(num(x).term))
    risky = t.or_(sq.some(parts, _special), t.lt(t.const(_HUGE), size))
    cause = f"{user} of NaN, an infinity or numbers near 1e308 is not modelled"
    m.refuse_if(risky, cause, numbers.BOUND_IT)


@registry.function(math.fsum, splits=False)
def fsum(m: Machine, iterable: Value, /) -> Value:
    parts = numbers_in(m, iterable, "fsum").parts
    refuse_special(m, parts, "fsum")
    return Num(t.rounded(sq.total(parts, lambda x: t.rounded(num(x).term))), TRUE)


def in_any_order(m: Machine, name: str, parts: sq.Parts, compensated: bool = False) -> Num:
    """A sum of floats, whichever of them are added to which first. `name` tells the ways apart."""
    addends = [num(item.value).term for item in sq.leaves(parts)] or [ZERO]
    count, exact = sq.length(parts), sq.total(parts, lambda x: num(x).term)
    size, nan = (
        sq.total(parts, lambda x: t.absolute(num(x).term)),
        sq.some(parts, lambda x: num(x).nan),
    )
    if _is_never_rounded(addends, size):
        return Num(exact, TRUE, nan)
    if count.hi > _MAX_COUNT:
        raise Unsupported("a sum of this many floats is not modelled", numbers.BOUND_IT)

    def unknown(what: str, sort: Sort, reach: int) -> Term:
        return sq.unknown_function(
            m.indices, f"{what} of {name}", (sort, -reach, reach), parts, _terms_of
        )

    # Each item passes through fewer than `count` roundings.
    bound = _by_count(count, lambda n: t.scale(Fraction(2 * n, 2**53), size))
    near = t.add(exact, t.most(t.neg(bound), t.least(unknown("error", Sort.REAL, _HUGE), bound)))
    lo, hi = min(x.lo for x in addends), max(x.hi for x in addends)
    if not compensated and (reach := max(-lo, hi) * count.hi) < _HUGE:
        # On this grid each partial sum of the bounds is a double, so rounding cannot cross it.
        grid = doubles.power_of_two(max(doubles.exponent(reach) - 52, doubles.SMALLEST_EXPONENT))
        least, most = (
            grid * to(doubles.ratio(x, grid)) for to, x in ((math.floor, lo), (math.ceil, hi))
        )
        near = t.most(t.scale(least, count), t.least(near, t.scale(most, count)))
    overflows = t.lt(t.const(_HUGE), size)
    total = t.rounded(t.ite(overflows, unknown("overflow", Sort.REAL, doubles.INFINITY), near))
    if lo >= 0 or hi <= 0:  # infinities of one sign cannot make a NaN
        return Num(t.most(ZERO, total) if lo >= 0 else t.least(ZERO, total), TRUE, nan)
    return Num(total, TRUE, t.or_(nan, t.and_(overflows, t.lt(ZERO, unknown("NaN", Sort.INT, 1)))))


def _is_never_rounded(addends: list[Term], size: Term) -> bool:
    """Whether every partial sum is a double."""
    grain = min(x.grain for x in addends)
    reach = doubles.power_of_two(min(grain + 53, 1023))
    return grain >= doubles.SMALLEST_EXPONENT and size.hi <= reach


def _by_count(count: Term, bound: Callable[[int], Term]) -> Term:
    """An error bound for this many items. A count from a text has a far looser interval than value."""
    if count.hi <= _USUAL_COUNT:
        return bound(int(count.hi))
    return t.ite(t.le(count, t.const(_USUAL_COUNT)), bound(_USUAL_COUNT), bound(int(count.hi)))


def _terms_of(item: Item) -> list[Term]:
    x = num(item.value)
    return [item.guard, x.term, x.is_float, x.nan]


def _of_library_numbers(m: Machine, start: Value, items: Seq) -> Value:
    """`sum` adds these one by one with `+`. It would add the Python floats among them its own way."""
    kinds = [x for item in sq.leaves(items.parts) for _, x in options(item.value)]
    builtin = [x for x in kinds if not number_types.of(x)]
    has_floats = any(isinstance(x, Num) and x.is_float is not FALSE for x in (start, *builtin))
    if not items.ordered or (builtin and has_floats):
        return _of_mixed_floats(m, Seq(list, (Item(TRUE, start), *items.parts), items.ordered))
    total = m.allocate(start).cell
    for_each(
        m, items.parts, lambda x: m.save(total, operators.binary(m, ast.Add, m.load(total), x))
    )
    return m.load(total)


def _of_mixed_floats(m: Machine, items: Seq) -> Value:
    kinds = [x for item in sq.leaves(items.parts) for _, x in options(item.value)]
    classes = {cmp.class_of(x) or object for x in kinds if number_types.of(x)}
    addends = _as_numbers(m, items, lambda x: numbers.need_number(m, x, "sum")).parts
    ints = [
        x.term.size for item in sq.leaves(addends) if (x := num(item.value)).is_float is not TRUE
    ]
    (cls, *others), large = classes, max(ints, default=0) * sq.length(addends).hi > 2**53
    if others or large or not issubclass(cls, float) or not items.ordered:
        raise Unsupported("`sum` of these kinds of number is not modelled", "convert each to float")
    total = in_any_order(m, "sum()", addends, compensated=True)

    def is_of_library(item: Value) -> Term:
        return t.or_(*(guard for guard, x in options(item) if number_types.of(x)))

    exact = Num(sq.total(addends, lambda x: num(x).term))
    builtin = merge(sq.some(addends, lambda x: num(x).is_float), total, exact)
    return merge(
        sq.some(items.parts, is_of_library), Rec(cls, {number_types.VALUE: total}), builtin
    )


@registry.function(sum, splits=False)
def sum_(m: Machine, iterable: Value, /, start: Value = _INT_ZERO) -> Value:
    given = _items(m, iterable)
    values = [start, *(item.value for item in sq.leaves(given.parts))]
    if any(number_types.of(x) for value in values for _, x in options(value)):
        return _of_library_numbers(m, start, given)
    items = _as_numbers(m, given, lambda item: numbers.need_builtin_number(m, item, "sum"))
    if not isinstance(first := start, Num):
        raise Unsupported("`sum` from a start that is not an int or a float is not modelled")
    parts = (Item(TRUE, first), *items.parts)
    addends = [num(item.value) for item in sq.leaves(parts)]
    exact = sq.total(parts, lambda x: num(x).term)
    is_float = sq.some(parts, lambda x: num(x).is_float)
    if is_float is FALSE:
        return Num(exact)
    size = sq.total(parts, lambda x: t.absolute(num(x).term))
    if _is_never_rounded([x.term for x in addends], size):
        return Num(exact, is_float, sq.some(parts, lambda x: num(x).nan))
    if not items.ordered:
        raise Unsupported("the sum of a set of floats depends on its order", "use math.fsum")
    ints = max((x.term.size for x in addends if x.is_float is not TRUE), default=0)
    if m.rough and size.hi > _HUGE and ints * sq.length(parts).hi <= 2**53:
        return merge(is_float, in_any_order(m, "sum()", parts, compensated=True), Num(exact))
    folded = _left_to_right(m, first, sq.unrolled(items.parts))
    count = sq.length(items.parts if first.term is ZERO else parts)
    if count.hi <= 2:  # one rounding, which the correction cannot improve
        return folded
    m.hints[USE_FSUM] = None
    corrected = _corrected(m, parts, addends, exact, size, count)
    plain = t.or_(t.not_(COMPENSATED), t.not_(is_float), _special(folded))
    return Num(t.ite(plain, folded.term, corrected), is_float, folded.nan)


def _left_to_right(m: Machine, total: Num, parts: tuple[Part, ...]) -> Num:
    for part in parts:
        total = _plus(m, total, part) if isinstance(part, Item) else _fold(m, total, part)
    return total


def _plus(m: Machine, total: Num, item: Item) -> Num:
    return num(m.branch(item.guard, lambda: numbers.add(m, total, num(item.value)), lambda: total))


def _fold(m: Machine, start: Num, run: Run) -> Num:
    if len(run.body) != 1 or not isinstance(item := run.body[0], Item):
        raise Unsupported(
            "`sum` of floats over nested lists of any length is not modelled", "use math.fsum"
        )
    x = num(item.value)
    whole = [n.term.size for n in (start, x) if n.is_float is not TRUE]
    mixed = TRUE not in (start.is_float, x.is_float) and (run.count.hi + 1) * max(whole) > 2**53
    if mixed or (start.is_float is not TRUE and start.term.size > 2**53):
        raise Unsupported(
            "`sum` of a mix of floats and large ints is not modelled", "convert each to float"
        )
    step = num(merge(item.guard, x, _INT_ZERO))
    term = binders.fold(
        run.count, start.term, lambda i: t.rounded(binders.substitute(step.term, {run.index: i}))
    )
    risky = t.or_(_special(start), sq.some((run,), _special), t.truth(term.size > LARGEST))
    m.refuse_if(
        risky, "`sum` over a list of any length may reach NaN or an infinity", numbers.BOUND_IT
    )
    return Num(term, t.or_(start.is_float, sq.some((run,), lambda n: num(n).is_float)))


def _corrected(
    m: Machine, parts: tuple[Part, ...], addends: list[Num], exact: Term, size: Term, count: Term
) -> Term:
    """The exact sum, off by the roundings of the correction itself, and then rounded once."""
    grain = min(x.term.grain for x in addends)

    def share(n: int) -> Fraction:
        if not all(x.is_float is TRUE or x.term is ZERO for x in addends):
            return Fraction(4 * n + 4, 2**53)  # ints are added with no correction
        if n * size.hi <= doubles.power_of_two(min(grain + 104, 1023)):
            return Fraction(0)  # the correction is itself exact
        return Fraction(4 * n * n, 2**106)

    bound = _by_count(count, lambda n: t.scale(share(n), size))
    if count.hi > _MAX_COUNT or bound.hi > 2**1000:
        raise Unsupported(
            "`sum` of floats this many or this large is not modelled", numbers.BOUND_IT
        )
    reach = (Sort.REAL, -(2**1000), 2**1000)
    error = sq.unknown_function(m.indices, "error of sum()", reach, parts, _terms_of)
    inexact = exact if bound is ZERO else t.add(exact, t.most(t.neg(bound), t.least(error, bound)))
    if all(x.term.lo >= 0 for x in addends):
        inexact = t.most(ZERO, inexact)
    return t.rounded(inexact)
