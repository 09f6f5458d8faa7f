"""`Fraction` and `Decimal`.

Both can be far larger than any interval that the solver could use. So a value is either ordinary,
and known exactly, or `wild`, as one that is huge, NaN or infinite must be. Of a wild value nothing
is known, and an operation on one may give any result, or any error that it can raise at all.
"""

import ast
import decimal
import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from rewardspec.language.errors import Unsupported
from rewardspec.prover.logic import doubles
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.string_terms import Operation
from rewardspec.prover.logic.terms import FALSE, TRUE, ZERO, Sort, Symbol, Term
from rewardspec.prover.python.state.machine import Machine
from rewardspec.prover.python.state.registry import function
from rewardspec.prover.python.state.values import (
    Bool,
    Const,
    Num,
    Rec,
    Scalar,
    Str,
    Value,
    integer,
    is_none,
)
from rewardspec.prover.python.types import number_types, numbers, operators
from rewardspec.prover.python.types.number_types import NumberType, refuse

_LARGEST = 2**1100
_SMALLEST_DIVISOR = Fraction(1, _LARGEST)
_ZERO_INT = integer(0)
_LONG_EXPONENT = re.compile(r"[eE][-+]?[\d_]{5}")
"""A Fraction with such an exponent can take minutes to build, so the prover never builds one."""
_ARITHMETIC: dict[type, Callable[[Term, Term], Term]] = {
    ast.Add: t.add,
    ast.Sub: t.sub,
    ast.Mult: t.mul,
    ast.Div: t.div,
}
_Errors = tuple[type[Exception], ...]


class _Rational(Scalar):
    """Not a `Num`, which is always an int or a double."""


@dataclass(frozen=True)
class _Number:
    term: Term
    wild: Term = FALSE


def _of_object(obj: Fraction | Decimal) -> _Number:
    if isinstance(obj, Decimal) and not (obj.is_finite() and abs(obj.adjusted()) < 1000):
        return _Number(ZERO, TRUE)
    value = Fraction(obj)
    return _Number(t.const(value)) if abs(value) <= _LARGEST else _Number(ZERO, TRUE)


def _bounded(term: Term, wild: Term = FALSE) -> _Number:
    too_large = t.lt(t.const(_LARGEST), t.absolute(term))
    return _Number(t.clamp(term, -_LARGEST, _LARGEST), t.or_(wild, too_large))


def _either(m: Machine, wild: Term, known: Term) -> Term:
    if wild is FALSE:
        return known
    if known.sort is Sort.BOOL:
        return t.ite(wild, m.unknown(Sort.BOOL), known)
    return t.ite(wild, m.unknown(Sort.REAL, -_LARGEST, _LARGEST), known)


def _may_raise(m: Machine, where: Term, errors: _Errors) -> None:
    for error in errors if where is not FALSE else ():
        m.raise_if(t.and_(where, m.unknown(Sort.BOOL)), error)


class _Exact(NumberType):
    cls: type
    parse_errors: _Errors
    float_errors: _Errors
    """What `float` of a wild value may raise."""

    def __init__(self) -> None:
        self.outcome = Operation(
            (self.cls, "outcome"), Sort.INT, self._outcome, hi=len(self.parse_errors)
        )

    def _outcome(self, text: str) -> int | None:
        """0 if the text is a number; else which of `parse_errors` it raises, counted from 1."""
        if _LONG_EXPONENT.search(text):
            return None
        try:
            self.cls(text)
        except self.parse_errors as error:
            return 1 + self.parse_errors.index(type(error))
        return 0

    def made(self, x: _Number) -> Value:
        return Rec(self.cls, {" exact": _Rational(x.term), " wild": Bool(x.wild)})

    def parsed(self, m: Machine, text: Term) -> Value:
        outcome = self.outcome(text)
        for k, error in enumerate(self.parse_errors, start=1):
            m.raise_if(t.eq(outcome, t.const(k)), error)
        if text.op == "const" and outcome is ZERO:
            return self.made(_of_object(self.cls(t.value_of(text))))
        value = t.apply(Symbol((self.cls, "value"), Sort.REAL, -_LARGEST, _LARGEST), text)
        return self.made(_Number(value, t.apply(Symbol((self.cls, "wild"), Sort.BOOL), text)))

    def number(self, value: Value) -> _Number | None:
        """A value of this type, an int, or a float taken exactly."""
        if number_types.of(value) is self and isinstance(value, Const):
            return _of_object(value.obj)
        if number_types.of(value) is self and isinstance(value, Rec):
            exact, wild = value.fields.values()
            if isinstance(exact, _Rational) and isinstance(wild, Bool):
                return _Number(exact.term, wild.term)
        if (x := numbers.number(value)) is None:
            return None
        return _bounded(x.term, t.or_(x.nan, numbers.is_infinite(x)))

    def need(self, value: Value) -> _Number:
        return self.number(value) or refuse("this use of", value)

    def binary(self, m: Machine, op: type, a: Value, b: Value) -> Value:
        if op in (ast.Eq, ast.NotEq) and any(is_none(x) or isinstance(x, Str) for x in (a, b)):
            return Bool(t.truth(op is ast.NotEq))
        x, y = self.number(a), self.number(b)
        if x is None or y is None:
            if is_none(a) or is_none(b):
                m.throw(TypeError)
            refuse("this operator on", a, b)
        if op in operators.ORDER:
            wild = t.or_(x.wild, y.wild)
            self.compares(m, wild)
            return Bool(_either(m, wild, _ordered(op, x.term, y.term)))
        if op not in _ARITHMETIC:
            refuse("this operator on", a, b)
        has_float = t.or_(*(side.is_float for side in (a, b) if isinstance(side, Num)))
        return m.branch(
            has_float, lambda: self.with_float(m, op, a, b), lambda: self.arithmetic(m, op, x, y)
        )

    def compares(self, m: Machine, wild: Term) -> None:
        """Raise what a comparison may."""

    def with_float(self, m: Machine, op: type, a: Value, b: Value) -> Value:
        raise NotImplementedError

    def arithmetic(self, m: Machine, op: type, x: _Number, y: _Number) -> Value:
        raise NotImplementedError

    def _signed(self, m: Machine, x: _Number) -> Value:
        return self.made(x)

    def unary(self, m: Machine, op: type, a: Value) -> Value:
        if op is ast.Invert:
            m.throw(TypeError)
        x = self.need(a)
        return self._signed(m, _Number(t.neg(x.term) if op is ast.USub else x.term, x.wild))

    def absolute(self, m: Machine, a: Value) -> Value:
        x = self.need(a)
        return self._signed(m, _Number(t.absolute(x.term), x.wild))

    def truth(self, m: Machine, a: Value) -> Term:
        x = self.need(a)
        if x.wild is FALSE:
            return t.not_(t.eq(x.term, ZERO))
        # Inside a quantifier no fresh unknown would be a different one for each item.
        raise Unsupported(
            f"the truth of a {self.cls.__name__} is not modelled", "compare it with 0"
        )

    def as_float(self, m: Machine, a: Value) -> Num:
        x = self.need(a)
        _may_raise(m, x.wild, self.float_errors)
        nan = x.wild if x.wild is FALSE else t.and_(x.wild, m.unknown(Sort.BOOL))
        return Num(t.rounded(_either(m, x.wild, x.term)), TRUE, nan)

    def as_int(self, m: Machine, a: Value) -> Num:
        x = self.need(a)
        m.refuse_if(x.wild, f"`int` of a {self.cls.__name__} that may be huge is not modelled")
        return Num(numbers.truncate(x.term))


def _ordered(op: type, x: Term, y: Term) -> Term:
    if op in (ast.Eq, ast.NotEq):
        return t.eq(x, y) if op is ast.Eq else t.not_(t.eq(x, y))
    if op in (ast.Gt, ast.GtE):
        x, y = y, x
    return t.lt(x, y) if op in (ast.Lt, ast.Gt) else t.le(x, y)


def _result(op: type, x: _Number, y: _Number) -> _Number:
    unknown = t.or_(x.wild, y.wild)
    if op is ast.Div:
        unknown = t.or_(unknown, t.lt(t.absolute(y.term), t.const(_SMALLEST_DIVISOR)))
    return _bounded(_ARITHMETIC[op](x.term, y.term), unknown)


class _Fractions(_Exact):
    cls = Fraction
    parse_errors = (ValueError, ZeroDivisionError)
    float_errors = (OverflowError,)

    def with_float(self, m: Machine, op: type, a: Value, b: Value) -> Value:
        sides = [self.as_float(m, x) if number_types.of(x) else x for x in (a, b)]
        return operators.binary(m, op, *sides)

    def arithmetic(self, m: Machine, op: type, x: _Number, y: _Number) -> Value:
        if op is ast.Div:
            m.raise_if(_either(m, y.wild, t.eq(y.term, ZERO)), ZeroDivisionError)
        return self.made(_result(op, x, y))

    def as_float(self, m: Machine, a: Value) -> Num:
        result = super().as_float(m, a)
        m.raise_if(numbers.infinite(result.term), OverflowError)
        return Num(t.clamp(result.term, -doubles.LARGEST, doubles.LARGEST), TRUE)

    def check_printable(self, m: Machine, a: Value) -> None:
        term = self.need(a).term
        if term.op != "const" or term.lo.denominator > _LARGEST or self.need(a).wild is not FALSE:
            _may_raise(m, TRUE, (ValueError,))  # one of its two ints may have too many digits


class _Decimals(_Exact):
    cls = Decimal
    parse_errors = (decimal.InvalidOperation,)
    float_errors = (ValueError,)

    def number(self, value: Value) -> _Number | None:
        _check_context()
        return super().number(value)

    def compares(self, m: Machine, wild: Term) -> None:
        _may_raise(m, wild, (decimal.InvalidOperation,))

    def with_float(self, m: Machine, op: type, a: Value, b: Value) -> Value:
        m.throw(TypeError)

    def arithmetic(self, m: Machine, op: type, x: _Number, y: _Number) -> Value:
        if op is ast.Div:
            _may_raise(m, t.or_(x.wild, y.wild), (decimal.DivisionByZero,))
            by_zero = t.and_(t.not_(x.wild), t.not_(y.wild), t.eq(y.term, ZERO))
            m.raise_if(t.and_(by_zero, t.eq(x.term, ZERO)), decimal.InvalidOperation)
            m.raise_if(by_zero, decimal.DivisionByZero)
        return self._signed(m, _result(op, x, y))

    def _signed(self, m: Machine, x: _Number) -> Value:
        """Even a sign rounds to the context's digits."""
        _may_raise(m, x.wild, (decimal.InvalidOperation, decimal.Overflow))
        if x.term.op == "const" and _has_few_digits(x.term.lo):
            return self.made(x)
        # Below the smallest Decimal it may become 0, but it never changes its sign.
        slack = t.linear(_SMALLEST_DIVISOR**2, [(Fraction(1, 10**27), t.absolute(x.term))])
        error = t.most(t.neg(slack), t.least(m.unknown(Sort.REAL, -_LARGEST, _LARGEST), slack))
        near = t.add(x.term, error)
        near = t.ite(t.le(ZERO, x.term), t.most(ZERO, near), t.least(ZERO, near))
        return self.made(_bounded(t.ite(t.eq(x.term, ZERO), ZERO, near), x.wild))


def _has_few_digits(value: doubles.Number) -> bool:
    return (value * 10**14).denominator == 1 and doubles.magnitude(value) < 10**14


def _check_context() -> None:
    now, usual = (
        decimal.getcontext(),
        (decimal.InvalidOperation, decimal.DivisionByZero, decimal.Overflow),
    )
    traps = {signal for signal, is_on in now.traps.items() if is_on}
    if now.prec < 28 or min(now.Emax, -now.Emin) < 999_999 or traps != set(usual):
        raise Unsupported("a `decimal` context other than the default is not modelled")


_FRACTIONS, _DECIMALS = _Fractions(), _Decimals()
number_types.TYPES |= {Fraction: _FRACTIONS, Decimal: _DECIMALS}


@function(Fraction)
def _fraction(m: Machine, numerator: Value = _ZERO_INT, denominator: Value | None = None) -> Value:
    if denominator is not None:
        top, bottom = (_FRACTIONS.need(x) for x in (numerator, denominator))
        for side in (numerator, denominator):
            m.raise_if(side.is_float if isinstance(side, Num) else FALSE, TypeError)
        return _FRACTIONS.arithmetic(m, ast.Div, top, bottom)
    if isinstance(numerator, Str):
        m.notes["no Fraction is read from a text whose exponent is too large to work out"] = None
        return _FRACTIONS.parsed(m, numerator.term)
    if is_none(numerator):
        m.throw(TypeError)
    if isinstance(numerator, Num):
        numbers.to_int(m, numerator, t.floor)  # NaN and the infinities raise as they do for `int`
    return _FRACTIONS.made(_FRACTIONS.need(numerator))


@function(Decimal)
def _decimal(m: Machine, value: Value = _ZERO_INT) -> Value:
    _check_context()
    m.notes["`decimal` keeps its default context"] = None
    if isinstance(value, Str):
        return _DECIMALS.parsed(m, value.term)
    if is_none(value):
        m.throw(TypeError)
    return _DECIMALS.made(_DECIMALS.need(value))
