"""`sum` and `math.fsum`.

`sum` of floats adds left to right on Python 3.11, and carries a correction from 3.12, where it is
not even monotone. A proof covers both: which one runs is a variable like any other.
"""

import math
from fractions import Fraction

from rewardspec.language.errors import Unsupported
from rewardspec.prover.logic import binders, doubles
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.doubles import LARGEST
from rewardspec.prover.logic.terms import FALSE, TRUE, ZERO, Sort, Symbol, Term
from rewardspec.prover.python.state import registry
from rewardspec.prover.python.state.machine import Machine
from rewardspec.prover.python.state.values import Item, Num, Part, Run, Seq, Value, integer, merge
from rewardspec.prover.python.types import numbers
from rewardspec.prover.python.types import sequences as sq
from rewardspec.prover.python.types.iteration import elements
from rewardspec.prover.python.types.loops import transform

COMPENSATED = t.apply(Symbol("sum() is compensated", Sort.BOOL))
USE_FSUM = "`sum` of floats rounds differently from Python 3.12 on; `math.fsum` rounds once, on all"
_INT_ZERO = integer(0)


def _num(value: Value) -> Num:
    assert isinstance(value, Num)
    return value


def numbers_in(m: Machine, value: Value, user: str) -> Seq:
    items = elements(m, value, any_order=True, harmless=numbers.is_ordinary)
    if all(isinstance(item.value, Num) for item in sq.leaves(items.parts)):
        return items
    return transform(m, items, lambda item: numbers.need_number(m, item, user))


def _special(x: Value) -> Term:
    return t.or_(_num(x).nan, numbers.infinite(t.rounded(_num(x).term)))


@registry.function(math.fsum, splits=False)
def fsum(m: Machine, iterable: Value, /) -> Value:
    parts = numbers_in(m, iterable, "fsum").parts
    size = sq.total(parts, lambda x: t.absolute(_num(x).term))
    risky = t.or_(sq.some(parts, _special), t.lt(t.const(2**1022), size))
    m.refuse_if(
        risky, "fsum of NaN, an infinity or numbers near 1e308 is not modelled", numbers.BOUND_IT
    )
    return Num(t.rounded(sq.total(parts, lambda x: t.rounded(_num(x).term))), TRUE)


@registry.function(sum, splits=False)
def sum_(m: Machine, iterable: Value, /, start: Value = _INT_ZERO) -> Value:
    items = numbers_in(m, iterable, "sum")
    if not isinstance(first := start, Num):
        raise Unsupported("`sum` from a start that is not an int or a float is not modelled")
    parts = (Item(TRUE, first), *items.parts)
    addends = [_num(item.value) for item in sq.leaves(parts)]
    exact = sq.total(parts, lambda x: _num(x).term)
    is_float = sq.some(parts, lambda x: _num(x).is_float)
    if is_float is FALSE:
        return Num(exact)
    size = sq.total(parts, lambda x: t.absolute(_num(x).term))
    grain = min(x.term.grain for x in addends)
    if grain >= doubles.SMALLEST_EXPONENT and size.hi <= doubles.power_of_two(
        min(grain + 53, 1023)
    ):
        return Num(exact, is_float, sq.some(parts, lambda x: _num(x).nan))  # nothing is rounded
    if not items.ordered:
        raise Unsupported("the sum of a set of floats depends on its order", "use math.fsum")
    folded = _left_to_right(m, first, sq.unrolled(items.parts))
    count = sq.length(parts).hi - (first.term is ZERO)
    if count <= 2:  # one rounding, which the correction cannot improve
        return folded
    m.hints[USE_FSUM] = None
    corrected = _corrected(m, parts, addends, exact, size, int(count))
    plain = t.or_(t.not_(COMPENSATED), t.not_(is_float), _special(folded))
    return Num(t.ite(plain, folded.term, corrected), is_float, folded.nan)


def _left_to_right(m: Machine, total: Num, parts: tuple[Part, ...]) -> Num:
    for part in parts:
        total = _plus(m, total, part) if isinstance(part, Item) else _fold(m, total, part)
    return total


def _plus(m: Machine, total: Num, item: Item) -> Num:
    return _num(
        m.branch(item.guard, lambda: numbers.add(m, total, _num(item.value)), lambda: total)
    )


def _fold(m: Machine, start: Num, run: Run) -> Num:
    if len(run.body) != 1 or not isinstance(item := run.body[0], Item):
        raise Unsupported(
            "`sum` of floats over nested lists of any length is not modelled", "use math.fsum"
        )
    x = _num(item.value)
    whole = [n.term.size for n in (start, x) if n.is_float is not TRUE]
    mixed = TRUE not in (start.is_float, x.is_float) and (run.count.hi + 1) * max(whole) > 2**53
    if mixed or (start.is_float is not TRUE and start.term.size > 2**53):
        raise Unsupported(
            "`sum` of a mix of floats and large ints is not modelled", "convert each to float"
        )
    step = _num(merge(item.guard, x, _INT_ZERO))
    term = binders.fold(
        run.count, start.term, lambda i: t.rounded(binders.substitute(step.term, {run.index: i}))
    )
    risky = t.or_(_special(start), sq.some((run,), _special), t.truth(term.size > LARGEST))
    m.refuse_if(
        risky, "`sum` over a list of any length may reach NaN or an infinity", numbers.BOUND_IT
    )
    return Num(term, t.or_(start.is_float, sq.some((run,), lambda n: _num(n).is_float)))


def _corrected(
    m: Machine, parts: tuple[Part, ...], addends: list[Num], exact: Term, size: Term, count: int
) -> Term:
    """The exact sum, off by the roundings of the correction itself, and then rounded once."""
    grain = min(x.term.grain for x in addends)
    if all(x.is_float is TRUE or x.term is ZERO for x in addends):
        share = Fraction(4 * count * count, 2**106)
        if count * size.hi <= doubles.power_of_two(min(grain + 104, 1023)):
            share = Fraction(0)  # the correction is itself exact
    else:
        share = Fraction(4 * count + 4, 2**53)  # ints are added with no correction
    if count > 2**40 or share * size.hi > 2**1000:
        raise Unsupported(
            "`sum` of floats this many or this large is not modelled", numbers.BOUND_IT
        )
    bound = t.scale(share, size)
    error = sq.unknown_function(
        m.indices,
        "error of sum()",
        (Sort.REAL, -(2**1000), 2**1000),
        parts,
        lambda item: [item.guard, _num(item.value).term, _num(item.value).is_float],
    )
    inexact = t.add(exact, t.most(t.neg(bound), t.least(error, bound))) if share else exact
    if all(x.term.lo >= 0 for x in addends):
        inexact = t.most(ZERO, inexact)
    return t.rounded(inexact)
