"""numpy's functions that make one number of an array."""

import ast
import math
from collections.abc import Callable
from functools import partial, reduce

import numpy as np

from rewardspec.language.errors import Unsupported
from rewardspec.prover.logic import libm_terms
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.doubles import INFINITY
from rewardspec.prover.logic.terms import TRUE, ZERO
from rewardspec.prover.python.library import sums
from rewardspec.prover.python.library.numpy import arrays
from rewardspec.prover.python.library.numpy import elements as el
from rewardspec.prover.python.library.numpy.arrays import Operand, Vector
from rewardspec.prover.python.library.numpy.elements import Kind
from rewardspec.prover.python.state.machine import Machine
from rewardspec.prover.python.state.registry import function, method
from rewardspec.prover.python.state.values import Bool, Item, Num, Value, integer, real
from rewardspec.prover.python.types import numbers
from rewardspec.prover.python.types import sequences as sq
from rewardspec.prover.python.types.strings import constant

_LANES, _BLOCK = 8, 128
"""numpy adds up to a block of items in so many running sums, and splits a longer array in two."""
_ZERO_INT = integer(0)
_sqrt = el.libm(libm_terms.SQRT, np.sqrt)


def _reduced(m: Machine, a: Value, work: Callable[[Vector], Value]) -> Value:
    def apply(x: Operand) -> Value:
        items = x if isinstance(x, Vector) else Vector(el.kind_of(x), (Item(TRUE, x),))
        return arrays.scalar(work(items.of_kind(items.kind)))

    return arrays.with_operands(m, [a], apply)


def _reduction(work: Callable[[Machine, Vector], Value], name: str, *aliases: str) -> None:
    def model(m: Machine, a: Value, /) -> Value:
        return _reduced(m, a, partial(work, m))

    function(*(getattr(np, each) for each in (name, *aliases)), splits=False)(model)
    method(np.ndarray, name)(model)


def _pairwise(m: Machine, items: list[Num]) -> Num:
    add = partial(numbers.add, m)
    if len(items) < _LANES:
        return reduce(add, items, real(0.0))
    whole = len(items) - len(items) % _LANES
    lanes = [reduce(add, items[k:whole:_LANES]) for k in range(_LANES)]
    while len(lanes) > 1:
        lanes = [add(a, b) for a, b in zip(lanes[::2], lanes[1::2], strict=True)]
    return reduce(add, items[whole:], lanes[0])


def _float_sum(m: Machine, items: Vector) -> Num:
    parts = items.of_kind(Kind.FLOAT).parts
    if (known := sq.known(parts)) is not None and len(known) <= _BLOCK:
        return _pairwise(m, list(map(el.as_number, known)))
    return sums.in_any_order(m, "np.sum", parts)


def _sum(m: Machine, items: Vector) -> Value:
    if items.kind is Kind.FLOAT:
        return _float_sum(m, items)
    # An int64 that wraps round on the way comes back, so only the total matters.
    return el.small_int(m, Num(sq.total(items.parts, lambda x: el.as_number(x).term)))


def _mean(m: Machine, items: Vector) -> Value:
    return el.divide(m, _float_sum(m, items), Num(items.size))


def _extreme(m: Machine, items: Vector, sign: int) -> Value:
    m.raise_if(sq.is_empty(items.parts), ValueError)

    def height(x: Value) -> t.Term:
        return t.scale(sign, el.as_number(x).term)

    floor = min((height(item.value).lo for item in sq.leaves(items.parts)), default=0)
    best = t.scale(sign, sq.greatest(items.parts, t.const(floor), height))
    if items.kind is Kind.BOOL:
        return Bool(t.lt(ZERO, best))
    nan = sq.some(items.parts, lambda x: el.as_number(x).nan)
    return el.promoted(Num(best, t.truth(items.kind is Kind.FLOAT), nan), items.kind)


_reduction(_sum, "sum")
_reduction(_mean, "mean")
_reduction(partial(_extreme, sign=1), "max", "amax")
_reduction(partial(_extreme, sign=-1), "min", "amin")
_reduction(lambda m, items: Bool(sq.some(items.parts, el.is_true)), "any")
_reduction(
    lambda m, items: Bool(t.not_(sq.some(items.parts, lambda x: t.not_(el.is_true(x))))), "all"
)


def _variance(m: Machine, items: Vector, ddof: Value) -> Num:
    if (lost := constant(m, ddof, "`ddof`")) not in (0, 1):
        raise Unsupported("a `ddof` other than 0 or 1 is not modelled")
    mean = el.element(_mean(m, items))

    def square(x: el.Element) -> Value:
        gap = el.element(el.binary(m, ast.Sub, x, mean))
        return numbers.absolute(el.as_number(el.binary(m, ast.Mult, gap, gap)))

    squares = arrays.broadcast(m, square, items)
    assert isinstance(squares, Vector)
    freedom = Num(t.most(ZERO, t.shift(items.size, -int(lost))))
    return el.as_number(el.divide(m, _float_sum(m, squares), freedom))


@function(np.var, splits=False)
@method(np.ndarray, "var")
def _var(m: Machine, a: Value, /, *, ddof: Value = _ZERO_INT) -> Value:
    return _reduced(m, a, lambda items: _variance(m, items, ddof))


@function(np.std, splits=False)
@method(np.ndarray, "std")
def _std(m: Machine, a: Value, /, *, ddof: Value = _ZERO_INT) -> Value:
    return _reduced(m, a, lambda items: _sqrt(m, _variance(m, items, ddof)))


@function(np.linalg.norm, splits=False)
def _norm(m: Machine, x: Value, /) -> Value:
    """BLAS adds the squares, in an order of its own, so little more than the sign is kept."""

    def length(items: Vector) -> Value:
        parts = items.of_kind(Kind.FLOAT).parts
        longest = max((el.as_number(each.value).term.size for each in sq.leaves(parts)), default=0)
        most = 2 * (math.ceil(longest) + 1) * items.size.hi if longest < 2**400 else INFINITY
        size = t.rounded(m.unknown(t.Sort.REAL, 0, max(1, int(most))))
        return Num(size, TRUE, sq.some(parts, lambda each: el.as_number(each).nan))

    return _reduced(m, x, length)
