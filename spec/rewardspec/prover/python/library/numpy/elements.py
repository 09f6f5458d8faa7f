"""What numpy does to single elements. Where Python raises, it gives an infinity or NaN."""

import ast
import math
import operator
from collections.abc import Callable
from dataclasses import replace
from enum import IntEnum
from functools import cache, lru_cache
from typing import Any

import numpy as np

from rewardspec.language.errors import Unsupported
from rewardspec.prover.logic import doubles, libm_terms
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.terms import FALSE, TRUE, ZERO, Sort, Term
from rewardspec.prover.python.state.machine import Machine
from rewardspec.prover.python.state.values import Bool, Num, Value, merge, real
from rewardspec.prover.python.types import numbers, operators
from rewardspec.prover.python.types.numbers import INF, MINUS_INF

Element = Num | Bool
"""A bool, an int or a float, and surely one of them: `is_float` is a constant."""
MAX_INT = 2**53
"""Up to here an int neither wraps round nor is rounded, so numpy's agree with Python's."""
_ON_BOOLS: dict[type, type] = {ast.Add: ast.BitOr, ast.Mult: ast.BitAnd}


class Kind(IntEnum):
    """A dtype. An operation on two kinds works in the greater."""

    BOOL = 0
    INT = 1
    FLOAT = 2

    @property
    def cls(self) -> type:
        return (np.bool_, np.int64, np.float64)[self]


def kind_of(x: Element) -> Kind:
    return Kind.BOOL if isinstance(x, Bool) else Kind.FLOAT if x.is_float is TRUE else Kind.INT


def element(value: Value) -> Element:
    assert isinstance(value, Num | Bool)
    return value


def as_number(x: Value) -> Num:
    number = numbers.number(x)
    assert number is not None
    return number


def small_int(m: Machine, x: Num) -> Num:
    large = t.and_(t.not_(x.is_float), t.lt(t.const(MAX_INT), t.absolute(x.term)))
    m.refuse_if(large, "an int beyond 2**53 in numpy is not modelled", "convert it with `float`")
    if x.is_float is TRUE:
        return x
    return replace(x, term=t.ite(x.is_float, x.term, t.clamp(x.term, -MAX_INT, MAX_INT)))


def promoted(x: Value, kind: Kind) -> Element:
    """An element of this kind or a lesser one, as one of this kind."""
    if kind is Kind.BOOL:
        return element(x)
    number = as_number(x)
    if kind is Kind.INT:
        return Num(t.floor(number.term))
    return Num(t.rounded(number.term), TRUE, number.nan)


def is_true(x: Value) -> Term:
    return x.term if isinstance(x, Bool) else t.not_(numbers.is_zero(as_number(x)))


def binary(m: Machine, op: type, a: Element, b: Element) -> Value:
    kind = max(kind_of(a), kind_of(b))
    if op in operators.ORDER:
        return operators.compare(m, op, a, b)
    if op is ast.Div:
        return divide(m, as_number(promoted(a, Kind.FLOAT)), as_number(b))
    if isinstance(a, Bool) and isinstance(b, Bool):
        if op is ast.Sub:
            m.throw(TypeError)
        logical = _ON_BOOLS.get(op, op)
        if logical in (ast.BitOr, ast.BitAnd, ast.BitXor):
            return operators.binary(m, logical, a, b)
    elif op in (ast.Add, ast.Sub, ast.Mult, ast.FloorDiv, ast.Mod):
        if op in (ast.FloorDiv, ast.Mod):
            m.refuse_if(t.not_(is_true(b)), "numpy's `//` or `%` by 0 is not modelled")
        result = operators.binary(m, op, promoted(a, kind), promoted(b, kind))
        return small_int(m, as_number(result))
    raise Unsupported("this operator on these numpy values is not modelled")


def divide(m: Machine, a: Num, b: Num) -> Value:
    def by_zero() -> Value:
        # The prover does not know which zero a float is.
        sign = a.term if b.is_float is FALSE else t.ite(m.unknown(Sort.BOOL), t.ONE, t.const(-1))
        return Num(t.ite(t.lt(sign, ZERO), MINUS_INF, INF), TRUE, t.or_(a.nan, numbers.is_zero(a)))

    return m.branch(numbers.is_zero(b), by_zero, lambda: numbers.divide(m, a, b))


def power(m: Machine, a: Element, b: Element, ufunc: Callable[[Any, Any], Any]) -> Value:
    """With a constant on one side. `ufunc` is the very routine, since their last digits differ."""
    x, y = as_number(a), as_number(b)
    if max(kind_of(a), kind_of(b)) is Kind.INT and y.term.op == "const" and y.term.lo >= 0:
        return small_int(m, as_number(numbers.power(m, x, y)))
    if Kind.FLOAT in (kind_of(a), kind_of(b)):
        if _is_finite_constant(y) and y.term is not ZERO:
            exponent = doubles.to_float(y.term.lo) if y.is_float is TRUE else int(y.term.lo)
            return _to_constant(m, x, exponent, ufunc)
        if _is_finite_constant(x) and x.term.lo > 0 and x.term is not t.ONE:
            function = _exponential(doubles.to_float(x.term.lo), ufunc)
            return Num(libm_terms.call(function, t.rounded(y.term)), TRUE, y.nan)
    raise Unsupported("numpy's `**` is modelled only for floats, with a constant on one side")


def _is_finite_constant(x: Num) -> bool:
    return x.term.op == "const" and x.nan is FALSE and x.term.size < doubles.INFINITY


def _to_constant(m: Machine, x: Num, exponent: float, ufunc: Callable[[Any, Any], Any]) -> Num:
    negative = t.lt(x.term, ZERO)
    if exponent < 0 or exponent % 1:
        at_pole = t.eq(x.term, ZERO) if exponent < 0 else FALSE
        edge = t.and_(t.not_(x.nan), t.or_(at_pole, t.eq(x.term, MINUS_INF)))
        m.refuse_if(edge, "0 or -inf to this power is not modelled in numpy", numbers.BOUND_IT)
    size = t.absolute(t.rounded(x.term))
    result = libm_terms.call(_power(exponent, ufunc, 1), size)
    if exponent % 1:
        return Num(result, TRUE, t.or_(x.nan, negative))
    # A negative base may take another routine, with another last digit.
    mirrored = libm_terms.call(_power(exponent, ufunc, -1), size)
    return Num(t.ite(negative, t.neg(mirrored) if exponent % 2 else mirrored, result), TRUE, x.nan)


def _quietly(compute: Callable[[float], Any]) -> Callable[[float], float]:
    def run(x: float) -> float:
        with np.errstate(all="ignore"):
            return float(compute(x))

    return run


@lru_cache(maxsize=None, typed=True)
def _power(exponent: float, ufunc: Callable[[Any, Any], Any], sign: int) -> libm_terms.Function:
    compute = _quietly(lambda size: abs(ufunc(sign * size, exponent)))
    return replace(libm_terms.power(float(exponent)), compute=compute)


@cache
def _exponential(base: float, ufunc: Callable[[Any, Any], Any]) -> libm_terms.Function:
    return replace(libm_terms.exponential(base), compute=_quietly(lambda x: ufunc(base, x)))


def scalar_power(a: float, b: float) -> Any:
    return np.float64(a) ** b


def array_power(a: float, b: float) -> Any:
    return operator.pow(np.array([a]), b)[0]


def libm(function: libm_terms.Function, ufunc: np.ufunc) -> Callable[[Machine, Num], Num]:
    """numpy has routines of its own, which are trusted as far as libm's and no further."""
    own = function if function is libm_terms.SQRT else replace(function, compute=_quietly(ufunc))
    low, high = (t.const(doubles.exact(end)) for end in function.domain)
    pole = {"log": 0, "log2": 0, "log10": 0, "log1p": -1}.get(function.name)

    def apply(m: Machine, x: Num) -> Num:
        result, outside = libm_terms.call(own, x.term), t.not_(t.between(low, x.term, high))
        if function.image[1] == math.inf:
            result = t.ite(t.le(INF, x.term), INF, result)
        if pole is not None:
            at_pole = t.eq(x.term, t.const(pole))
            result, outside = t.ite(at_pole, MINUS_INF, result), t.and_(outside, t.not_(at_pole))
        return Num(result, TRUE, t.or_(x.nan, outside))

    return apply


def extreme(a: Element, b: Element, greatest: bool) -> Value:
    """Unlike `max` and `min`, it gives NaN if either is."""
    kind = max(kind_of(a), kind_of(b))
    x, y = as_number(promoted(a, kind)), as_number(promoted(b, kind))
    term = (t.most if greatest else t.least)(x.term, y.term)
    return (
        Bool(t.lt(ZERO, term)) if kind is Kind.BOOL else Num(term, x.is_float, t.or_(x.nan, y.nan))
    )


def finite(x: Num) -> Value:
    """`nan_to_num`, with its defaults."""
    return merge(x.nan, real(0.0), Num(t.clamp(x.term, -doubles.LARGEST, doubles.LARGEST), TRUE))


def whole(x: Num, convert: Callable[[Term], Term]) -> Num:
    """A float made whole, which an infinity already is."""
    return Num(t.rounded(t.ite(numbers.infinite(x.term), x.term, convert(x.term))), TRUE, x.nan)


def rounded(m: Machine, x: Num, digits: int) -> Value:
    """numpy scales, rounds to a whole number and scales back. Python's `round` is exact."""
    unit = real(10.0**digits)
    return numbers.divide(m, whole(numbers.multiply(m, x, unit), numbers.half_to_even), unit)
