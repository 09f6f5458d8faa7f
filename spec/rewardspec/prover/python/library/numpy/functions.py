"""numpy's functions that work on each element, and those that make an array."""

import ast
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from rewardspec.language.errors import Unsupported
from rewardspec.prover.logic import libm_terms
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.terms import TRUE, ZERO
from rewardspec.prover.python.library import io
from rewardspec.prover.python.library.numpy import arrays
from rewardspec.prover.python.library.numpy import elements as el
from rewardspec.prover.python.library.numpy.arrays import Operand, Vector, elementwise
from rewardspec.prover.python.library.numpy.elements import Element, Kind
from rewardspec.prover.python.state.machine import Machine
from rewardspec.prover.python.state.registry import function, method
from rewardspec.prover.python.state.values import (
    NONE,
    Bool,
    Const,
    Num,
    Seq,
    Value,
    integer,
    is_none,
    merge,
    real,
    run_of,
    sequence,
)
from rewardspec.prover.python.types import number_types, numbers
from rewardspec.prover.python.types.comparisons import class_of
from rewardspec.prover.python.types.number_types import refuse
from rewardspec.prover.python.types.strings import constant

_ZERO_INT, _RELATIVE, _ABSOLUTE = integer(0), real(1e-5), real(1e-8)
_ONE_INT, _FIFTY, _MOST_STEPS = integer(1), integer(50), 200
_SCALARS = tuple(kind.cls for kind in Kind)
_DTYPES = [(float, Kind.FLOAT), (int, Kind.INT), (bool, Kind.BOOL), *((x.cls, x) for x in Kind)]


def _on_floats(ufunc: Any, work: Callable[[Machine, Num], Value], least: Kind = Kind.INT) -> None:
    """Of a bool, numpy would give a float of 16 bits."""

    def apply(m: Machine, x: Element) -> Value:
        if el.kind_of(x) < least:
            raise Unsupported(f"`{ufunc.__name__}` of this is not modelled", "convert it to float")
        return work(m, el.as_number(el.promoted(x, Kind.FLOAT)))

    function(ufunc, splits=False)(lambda m, x, /: elementwise(m, partial(apply, m), x))


for _each in libm_terms.UNARY:
    _on_floats(getattr(np, _each.name), el.libm(_each, getattr(np, _each.name)))
_on_floats(np.floor, lambda m, x: el.whole(x, t.floor), Kind.FLOAT)
_on_floats(np.ceil, lambda m, x: el.whole(x, numbers.ceil), Kind.FLOAT)
_on_floats(np.nan_to_num, lambda m, x: el.finite(x), Kind.FLOAT)
_on_floats(np.isnan, lambda m, x: Bool(x.nan), Kind.BOOL)
_on_floats(np.isinf, lambda m, x: Bool(numbers.is_infinite(x)), Kind.BOOL)
_on_floats(np.isfinite, lambda m, x: Bool(numbers.is_finite(x)), Kind.BOOL)
function(np.absolute, splits=False)(lambda m, x, /: elementwise(m, arrays.absolute, x))
function(np.round, splits=False)(lambda m, a, decimals=_ZERO_INT: arrays.round_to(m, a, decimals))


@function(np.sign, splits=False)
def _sign(m: Machine, x: Value, /) -> Value:
    def work(each: Element) -> Value:
        if isinstance(each, Bool):
            refuse("`sign` of", each)
        sign = t.sub(t.indicator(t.lt(ZERO, each.term)), t.indicator(t.lt(each.term, ZERO)))
        return Num(sign, each.is_float, each.nan)

    return elementwise(m, work, x)


@function(np.square, splits=False)
def _square(m: Machine, x: Value, /) -> Value:
    def work(each: Element) -> Value:
        return (
            refuse("`square` of", each)
            if isinstance(each, Bool)
            else el.binary(m, ast.Mult, each, each)
        )

    return elementwise(m, work, x)


@function(np.power, splits=False)
def _power(m: Machine, base: Value, exponent: Value, /) -> Value:
    return elementwise(m, partial(el.power, m, ufunc=np.power), base, exponent)


def _arithmetic(ufunc: Any, op: type) -> None:
    function(ufunc, splits=False)(
        lambda m, a, b, /: elementwise(m, partial(el.binary, m, op), a, b)
    )


_arithmetic(np.add, ast.Add)
_arithmetic(np.subtract, ast.Sub)
_arithmetic(np.multiply, ast.Mult)
_arithmetic(np.divide, ast.Div)
function(np.maximum, splits=False)(
    lambda m, a, b, /: elementwise(m, partial(el.extreme, greatest=True), a, b)
)
function(np.minimum, splits=False)(
    lambda m, a, b, /: elementwise(m, partial(el.extreme, greatest=False), a, b)
)


@function(np.clip)
def _clip(m: Machine, a: Value, a_min: Value, a_max: Value) -> Value:
    limits = [(x, greatest) for x, greatest in ((a_min, True), (a_max, False)) if not is_none(x)]
    if not limits:
        raise Unsupported("`clip` with no limit is not modelled")

    def work(x: Element, *ends: Element) -> Value:
        for end, (_, greatest) in zip(ends, limits, strict=True):
            x = el.element(el.extreme(x, end, greatest))
        return x

    return elementwise(m, work, a, *(x for x, _ in limits))


method(np.ndarray, "clip")(lambda m, a, /, min=NONE, max=NONE: _clip(m, a, min, max))


@function(np.isclose, splits=False)
def _isclose(
    m: Machine, a: Value, b: Value, rtol: Value = _RELATIVE, atol: Value = _ABSOLUTE
) -> Value:
    def work(*given: Element) -> Value:
        x, y, relative, least = (el.as_number(el.promoted(each, Kind.FLOAT)) for each in given)
        limit = numbers.add(m, least, numbers.multiply(m, relative, numbers.absolute(y)))
        near = numbers.less(numbers.absolute(numbers.subtract(m, x, y)), limit, or_equal=True)
        return Bool(t.or_(numbers.equal(x, y), t.and_(numbers.is_finite(y), near)))

    for each in (rtol, atol):
        if not (isinstance(each, Num) and each.term.op == "const" and 0 <= each.term.lo <= 1):
            raise Unsupported("a tolerance that is not a constant from 0 to 1 is not modelled")
    return elementwise(m, work, a, b, rtol, atol)


@function(np.where, splits=False)
def _where(m: Machine, condition: Value, x: Value, y: Value, /) -> Value:
    def pick(test: Element, a: Element, b: Element) -> Value:
        kind = max(el.kind_of(a), el.kind_of(b))
        return merge(el.is_true(test), el.promoted(a, kind), el.promoted(b, kind))

    return arrays.with_operands(
        m, [condition, x, y], lambda *given: arrays.array(m, arrays.broadcast(m, pick, *given))
    )


# Making arrays


def _converted(m: Machine, operand: Operand, dtype: Value) -> Operand:
    if is_none(dtype):
        return operand
    kind = next((x for cls, x in _DTYPES if isinstance(dtype, Const) and dtype.obj is cls), None)

    def convert(x: Element) -> Value:
        if kind is Kind.BOOL:
            return Bool(el.is_true(x))
        if kind is None or kind < el.kind_of(x):
            raise Unsupported("this dtype is not modelled", "use `float`")
        return el.promoted(x, kind)

    return arrays.broadcast(m, convert, operand)


@function(np.array, splits=False)
def _array(m: Machine, object: Value, dtype: Value = NONE) -> Value:
    return arrays.with_operands(m, [object], lambda x: arrays.array(m, _converted(m, x, dtype)))


@function(np.asarray)
def _asarray(m: Machine, a: Value, dtype: Value = NONE) -> Value:
    if class_of(a) is not np.ndarray:
        return _array(m, a, dtype)
    before = arrays.vector(m, a) or refuse("`asarray` of", a)
    after = _converted(m, before, dtype)
    return a if isinstance(after, Vector) and after.kind is before.kind else arrays.array(m, after)


@method(np.ndarray, "astype")
def _astype(m: Machine, a: Value, /, dtype: Value) -> Value:
    return _array(m, a, Const(float) if is_none(dtype) else dtype)


method(np.ndarray, "copy")(lambda m, a, /: _array(m, a))


@function(np.full)
def _full(m: Machine, shape: Value, fill_value: Value, dtype: Value = NONE) -> Value:
    if not isinstance(shape, Num):
        raise Unsupported("a shape that is not one int is not modelled")
    size = el.small_int(m, Num(numbers.need_int(m, shape, "a shape"))).term
    m.refuse_if(t.lt(t.const(2**26), size), "an array this long may exhaust memory", "bound it")
    m.raise_if(t.lt(size, ZERO), ValueError)

    def filled(given: Operand) -> Value:
        if isinstance(x := _converted(m, given, dtype), Vector):
            refuse("filling an array with", fill_value)
        return arrays.array(m, Vector(el.kind_of(x), run_of(t.most(ZERO, size), lambda _: x)))

    return arrays.with_operands(m, [fill_value], filled)


def _filled_with(target: Any, value: int) -> None:
    @function(target)
    def make(m: Machine, shape: Value, dtype: Value = NONE) -> Value:
        return _full(m, shape, integer(value), Const(float) if is_none(dtype) else dtype)


_filled_with(np.zeros, 0)
_filled_with(np.ones, 1)


@function(np.linspace)
def _linspace(m: Machine, start: Value, stop: Value, num: Value = _FIFTY) -> Value:
    ends, count = [_fixed(x) for x in (start, stop)], constant(m, num, "a number of steps")
    if not (type(count) is int and 0 <= count <= _MOST_STEPS):
        raise Unsupported(f"`linspace` is modelled only for up to {_MOST_STEPS} steps")
    return _as_worked_out(m, np.linspace(ends[0], ends[1], count))


@function(np.arange)
def _arange(m: Machine, first: Value, second: Value, step: Value = _ONE_INT, /) -> Value:
    start, stop, stride = (_fixed(each) for each in (first, second, step))
    if not stride or abs(stop - start) > _MOST_STEPS * abs(stride):
        raise Unsupported(f"`arange` is modelled only for up to {_MOST_STEPS} steps")
    return _as_worked_out(m, np.arange(start, stop, stride))


def _fixed(x: Value) -> float:
    is_plain = isinstance(x, Num) and x.nan is t.FALSE and x.is_float.op == "const"
    if not (isinstance(x, Num) and is_plain and -(2**52) < x.term.lo == x.term.hi < 2**52):
        raise Unsupported("evenly spaced numbers are modelled only for constants")
    return float(x.term.lo) if x.is_float is TRUE else int(x.term.lo)


def _as_worked_out(m: Machine, made: Any) -> Value:
    """An array that numpy itself has made of constants."""
    kind, make = (Kind.FLOAT, real) if made.dtype.kind == "f" else (Kind.INT, integer)
    return arrays.array(m, Vector(kind, sequence(list, list(map(make, made.tolist()))).parts))


@function(np.float64)
def _float64(m: Machine, x: Value, /) -> Value:
    number = numbers.comparable(x) or refuse("`float64` of", m.view(x))
    return arrays.scalar(Num(numbers.as_float(m, number), TRUE, number.nan))


@method(_SCALARS, "item")
def _item(m: Machine, x: Value, /) -> Value:
    return number_types.plain(x)


@method(np.ndarray, "tolist")
def _tolist(m: Machine, a: Value, /) -> Value:
    items = arrays.vector(m, a) or refuse("`tolist` of", a)
    return m.allocate(Seq(list, items.of_kind(items.kind).parts))


@method(np.ndarray, "size")
def _size(m: Machine, a: Value, /) -> Value:
    return Num((arrays.vector(m, a) or refuse("`size` of", a)).size)


function(np.random.rand, np.random.random)(io.random_float)
