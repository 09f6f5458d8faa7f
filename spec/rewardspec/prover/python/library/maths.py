"""Models of the built-in functions on numbers, and of `math`."""

import ast
import math
import statistics
from collections.abc import Callable

from rewardspec.language.errors import Unsupported
from rewardspec.prover.logic import doubles, libm_terms
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.terms import FALSE, TRUE, Term
from rewardspec.prover.python.library import parsing, sums
from rewardspec.prover.python.state.machine import Machine
from rewardspec.prover.python.state.registry import function
from rewardspec.prover.python.state.values import (
    NONE,
    Bool,
    Num,
    Seq,
    Str,
    Value,
    integer,
    is_none,
    options,
    pair,
    real,
)
from rewardspec.prover.python.types import comparisons as cmp
from rewardspec.prover.python.types import number_types, numbers, operators
from rewardspec.prover.python.types import sequences as sq
from rewardspec.prover.python.types.numbers import need_builtin_number, need_number

_ZERO_INT, _BILLIONTH = integer(0), real(1e-9)
_PI = doubles.exact(math.pi)
_RIGHT_ANGLE = doubles.nearest(doubles.exact(math.pi / 2) * (1 + libm_terms.RELATIVE_SLACK))
"""The most that libm may give for an angle of up to pi / 2."""
_ANGLE = t.Symbol("atan2", t.Sort.REAL, 0, _PI, double=True)


def _float(m: Machine, value: Value, user: str) -> Num:
    """The argument of a function that takes whatever `float` does, apart from a text."""

    def convert(option: Value) -> Value:
        if kind := number_types.of(option):
            return kind.as_float(m, option)
        x = need_builtin_number(m, option, user)
        return Num(numbers.as_float(m, x), TRUE, x.nan)

    result = convert(value) if numbers.number(value) else m.each(value, convert)
    assert isinstance(result, Num)
    return result


@function(float)
def _to_float(m: Machine, value: Value = _ZERO_INT, /) -> Value:
    if isinstance(text := cmp.builtin(m, value), Str):
        return parsing.parse_float(m, text.term)
    return _float(m, value, "`float`")


@function(int)
def _to_int(m: Machine, value: Value = _ZERO_INT, /) -> Value:
    if isinstance(text := cmp.builtin(m, value), Str):
        return parsing.parse_int(m, text.term)
    if kind := number_types.of(value):
        return kind.as_int(m, value)
    return numbers.to_int(m, need_number(m, value, "`int`"), numbers.truncate)


def _to_whole(target: Callable[..., int], convert: Callable[[Term], Term]) -> None:
    # Not all of numpy's scalars have a `__trunc__`.
    need = need_builtin_number if target is math.trunc else need_number
    function(target, splits=False)(
        lambda m, x, /: numbers.to_int(m, need(m, x, target.__name__), convert)
    )


_to_whole(math.floor, t.floor)
_to_whole(math.ceil, numbers.ceil)
_to_whole(math.trunc, numbers.truncate)


@function(abs, splits=False)
def _abs(m: Machine, value: Value, /) -> Value:
    def work(option: Value) -> Value:
        if kind := number_types.of(option):
            return kind.absolute(m, option)
        return numbers.absolute(need_builtin_number(m, option, "`abs`"))

    return work(value) if numbers.number(value) else m.each(value, work)


function(math.fabs, splits=False)(lambda m, x, /: numbers.absolute(_float(m, x, "fabs")))


@function(math.copysign, splits=False)
def _copysign(m: Machine, x: Value, y: Value, /) -> Value:
    size, sign = _float(m, x, "copysign"), _float(m, y, "copysign")
    # The sign of a zero or of NaN is not in its term, so there it may be either.
    is_hidden = t.or_(sign.nan, t.eq(sign.term, t.ZERO))
    is_negative = t.ite(is_hidden, m.unknown(t.Sort.BOOL), t.lt(sign.term, t.ZERO))
    magnitude = t.absolute(size.term)
    return Num(t.ite(is_negative, t.neg(magnitude), magnitude), TRUE, size.nan)


@function(math.atan2, splits=False)
def _atan2(m: Machine, y: Value, x: Value, /) -> Value:
    rise, run = _float(m, y, "atan2"), _float(m, x, "atan2")
    size = t.apply(_ANGLE, rise.term, run.term)
    size = t.ite(t.le(t.ZERO, run.term), t.least(size, t.const(_RIGHT_ANGLE)), size)
    off_axis = t.ite(t.lt(rise.term, t.ZERO), t.neg(size), size)
    # On the axis the signs of the zeros choose among 0, pi and -pi, and no term holds them.
    is_left = t.ite(t.eq(run.term, t.ZERO), m.unknown(t.Sort.BOOL), t.lt(run.term, t.ZERO))
    half_turn = t.ite(m.unknown(t.Sort.BOOL), t.const(_PI), t.const(-_PI))
    angle = t.ite(t.eq(rise.term, t.ZERO), t.ite(is_left, half_turn, t.ZERO), off_axis)
    return Num(angle, TRUE, t.or_(rise.nan, run.nan))


@function(math.hypot, splits=False)
def _hypot(m: Machine, x: Value, y: Value, /) -> Value:
    """Within a factor of 2 of the longer side. An infinite side outweighs NaN."""
    a, b = _float(m, x, "hypot"), _float(m, y, "hypot")
    longer = t.most(*(t.ite(side.nan, t.ZERO, t.absolute(side.term)) for side in (a, b)))
    some = t.rounded(m.unknown(t.Sort.REAL, 0, doubles.INFINITY))
    size = t.most(
        t.rounded(t.scale(doubles.ratio(1, 2), longer)),
        t.least(some, t.rounded(t.scale(2, longer))),
    )
    is_infinite = t.or_(numbers.is_infinite(a), numbers.is_infinite(b))
    return Num(
        t.ite(is_infinite, numbers.INF, size),
        TRUE,
        t.and_(t.or_(a.nan, b.nan), t.not_(is_infinite)),
    )


@function(math.dist)
def _dist(m: Machine, p: Value, q: Value, /) -> Value:
    points = [m.view(each) for each in (p, q)]
    if not all(isinstance(x, Seq) and x.kind in (list, tuple) for x in points):
        raise Unsupported("`dist` of anything but lists and tuples is not modelled")
    ours, theirs = (x.parts for x in points if isinstance(x, Seq))
    m.raise_if(t.not_(t.eq(sq.length(ours), sq.length(theirs))), ValueError)
    m.refuse_if(t.not_(t.eq(sq.length(ours), t.const(2))), "`dist` is modelled only in a plane")
    sides = [
        numbers.subtract(m, *(_float(m, sq.at(x, k), "dist") for x in (ours, theirs)))
        for k in (t.ZERO, t.ONE)
    ]
    return _hypot(m, *sides)


@function(round, splits=False)
def _round(m: Machine, number: Value, ndigits: Value = NONE) -> Value:
    if not numbers.number(number) and any(number_types.of(x) for _, x in options(number)):
        return m.each(number, lambda each: _round_one(m, each, ndigits))
    return _round_one(m, number, ndigits)


def _round_one(m: Machine, number: Value, ndigits: Value) -> Value:
    if kind := number_types.of(number):
        return kind.rounded(m, number, ndigits)
    x = need_builtin_number(m, number, "`round`")
    if is_none(ndigits):
        return numbers.to_int(m, x, numbers.half_to_even)
    digits = numbers.number(ndigits)
    if (
        not digits
        or digits.is_float is not FALSE
        or digits.term.op != "const"
        or not 0 <= digits.term.lo <= 22
    ):
        raise Unsupported("`round` to anything but a constant 0 to 22 digits is not modelled")
    # CPython rounds the exact value to a decimal, half to even, and reads that back.
    unit = 10 ** int(digits.term.lo)
    result = t.rounded(t.scale(doubles.ratio(1, unit), numbers.half_to_even(t.scale(unit, x.term))))
    return Num(t.ite(x.is_float, result, x.term), x.is_float, x.nan)


@function(divmod, splits=False)
def _divmod(m: Machine, a: Value, b: Value, /) -> Value:
    x, y = need_builtin_number(m, a, "`divmod`"), need_builtin_number(m, b, "`divmod`")
    return pair(numbers.floor_divide(m, x, y), numbers.modulo(m, x, y))


@function(pow, splits=False)
def _pow(m: Machine, base: Value, exp: Value) -> Value:
    return operators.binary(m, ast.Pow, base, exp)


@function(math.pow, splits=False)
def _math_pow(m: Machine, base: Value, exponent: Value, /) -> Value:
    return numbers.float_power(m, _float(m, base, "pow"), _float(m, exponent, "pow"), in_math=True)


def _apply(m: Machine, f: libm_terms.Function, value: Value) -> Num:
    if f in (libm_terms.LOG, libm_terms.LOG2, libm_terms.LOG10):  # these take an int as it is
        given = need_number(m, value, f.name)
        huge = t.and_(t.not_(given.is_float), numbers.infinite(t.rounded(given.term)))
        m.refuse_if(huge, "the logarithm of an int beyond the doubles is not modelled")
    x = _float(m, value, f.name)
    low, high = (t.const(doubles.exact(end)) for end in f.domain)
    m.raise_if(t.and_(t.not_(x.nan), t.not_(t.between(low, x.term, high))), ValueError)
    result = libm_terms.call(f, x.term)
    if f is libm_terms.EXP:
        m.raise_if(
            t.and_(t.not_(x.nan), t.not_(numbers.infinite(x.term)), numbers.infinite(result)),
            OverflowError,
        )
    elif f.image[1] == math.inf:  # libm gives an infinity for an infinity, and only then
        result = t.ite(numbers.infinite(x.term), x.term, result)
    return Num(result, TRUE, x.nan)


def _unary(f: libm_terms.Function) -> None:
    function(f.compute, splits=False)(lambda m, x, /: _apply(m, f, x))


for _f in libm_terms.UNARY:
    if _f is not libm_terms.LOG:  # which may also take a base
        _unary(_f)


@function(math.log, splits=False)
def _log(m: Machine, x: Value, base: Value | None = None, /) -> Value:
    top = _apply(m, libm_terms.LOG, x)
    return top if base is None else numbers.divide(m, top, _apply(m, libm_terms.LOG, base))


function(math.isnan, splits=False)(lambda m, x, /: Bool(_float(m, x, "isnan").nan))
function(math.isinf, splits=False)(lambda m, x, /: Bool(numbers.is_infinite(_float(m, x, "isinf"))))


function(math.isfinite, splits=False)(
    lambda m, x, /: Bool(numbers.is_finite(_float(m, x, "isfinite")))
)


@function(math.isclose, splits=False)
def _isclose(
    m: Machine, a: Value, b: Value, *, rel_tol: Value = _BILLIONTH, abs_tol: Value = _ZERO_INT
) -> Value:
    x, y, relative, absolute = (_float(m, each, "isclose") for each in (a, b, rel_tol, abs_tol))
    m.raise_if(t.or_(*(numbers.less(each, _ZERO_INT) for each in (relative, absolute))), ValueError)
    gap = numbers.absolute(numbers.subtract(m, y, x))
    limits = [
        numbers.absolute(numbers.multiply(m, relative, y)),
        numbers.absolute(numbers.multiply(m, relative, x)),
        absolute,
    ]
    near = t.or_(*(numbers.less(gap, limit, or_equal=True) for limit in limits))
    return Bool(
        t.or_(numbers.equal(x, y), t.and_(numbers.is_finite(x), numbers.is_finite(y), near))
    )


@function(statistics.fmean, splits=False)
def _fmean(m: Machine, data: Value) -> Value:
    items = sums.numbers_in(m, data, "fmean")
    m.raise_if(sq.is_empty(items.parts), statistics.StatisticsError)
    return numbers.divide(m, need_number(m, sums.fsum(m, items), ""), Num(sq.length(items.parts)))


@function(statistics.mean, splits=False)
def _mean(m: Machine, data: Value) -> Value:
    """It adds exactly and rounds once. The mean of ints is an int if it is whole."""
    parts = sums.builtin_numbers_in(m, data, "mean").parts
    m.raise_if(sq.is_empty(parts), statistics.StatisticsError)
    sums.refuse_special(m, parts, "mean")
    exact = t.div(sq.total(parts, lambda x: sums.num(x).term), sq.length(parts))
    is_float = t.or_(sq.some(parts, lambda x: sums.num(x).is_float), t.lt(t.floor(exact), exact))
    return Num(t.ite(is_float, t.rounded(exact), t.floor(exact)), is_float)
