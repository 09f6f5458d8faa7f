"""Python's arithmetic on ints and floats, with each way that it raises or leaves the finite doubles."""

import functools
from collections.abc import Callable
from fractions import Fraction

from rewardspec.language.errors import Unsupported
from rewardspec.prover.logic import doubles, libm_terms, quotients
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.doubles import INFINITY, LARGEST
from rewardspec.prover.logic.terms import FALSE, ONE, TRUE, ZERO, Sort, Symbol, Term
from rewardspec.prover.python.state.constants import unwrapped
from rewardspec.prover.python.state.machine import Machine
from rewardspec.prover.python.state.values import (
    Alt,
    Bool,
    Const,
    Num,
    Seq,
    Str,
    Value,
    choose,
    describe,
    is_none,
    options,
    real,
)
from rewardspec.prover.python.types import number_types

INF, MINUS_INF = t.const(INFINITY), t.const(-INFINITY)
BOUND_IT = "bound the value, as in Annotated[float, Field(ge=0, le=1)]"
_POW = Symbol("pow", Sort.REAL, 0, INFINITY, double=True)


def number(value: Value) -> Num | None:
    """The value as a number, if it is one on every path. A bool is 0 or 1."""
    match value:
        case Num():
            return value
        case Bool(term):
            return Num(t.indicator(term))
        case Const() if isinstance(plain := unwrapped(value), Num):
            return plain
        case Alt(kinds) if all(number(option) for _, option in kinds):
            return number(choose([(guard, number(option) or option) for guard, option in kinds]))
    return None


def is_ordinary(value: Value) -> bool:
    """Whether it is a number that can be added to any other without an error."""
    return (x := number(value)) is not None and (x.is_float is TRUE or x.term.size <= LARGEST)


def comparable(value: Value) -> Num | None:
    """As `number`, for one of numpy's scalars too. Only its order is that of the number."""
    return number(choose([(guard, number_types.plain(x)) for guard, x in options(value)]))


def need_number(m: Machine, value: Value, user: str) -> Num:
    """As `need_builtin_number`, for a user to which only the value matters, and not the type."""
    if (x := number(value)) is not None:
        return x
    return need_builtin_number(m, m.each(value, number_types.plain), user)


def need_builtin_number(m: Machine, value: Value, user: str) -> Num:
    """The operand of something that raises TypeError for None, a str or a collection."""

    def convert(option: Value) -> Value:
        if is_none(option) or isinstance(m.view(option), Str | Seq):
            m.throw(TypeError)
        if (converted := number(option)) is None:
            hint = (
                "use its `.value`"
                if isinstance(option, Const) and hasattr(option.obj, "value")
                else None
            )
            raise Unsupported(f"{user} of {describe(m.view(option))} is not modelled", hint)
        return converted

    result = number(value) or m.each(value, convert)
    assert isinstance(result, Num)
    return result


def need_int(m: Machine, value: Value, user: str) -> Term:
    for _, option in options(value):
        if number_types.of(option) and isinstance(number_types.plain(option), Bool):
            raise Unsupported(f"numpy's bool as {user} is not modelled")
    converted = need_number(m, value, user)
    m.raise_if(converted.is_float, TypeError)
    return t.floor(converted.term)


def need_size(m: Machine, value: Value, user: str) -> Term:
    """An int that Python converts to a C size, as it does for a count but not for a subscript."""
    size = need_int(m, value, user)
    m.raise_if(t.not_(t.between(t.const(-(2**63)), size, t.const(2**63 - 1))), OverflowError)
    return size


def infinite(term: Term) -> Term:
    return t.or_(t.le(INF, term), t.le(term, MINUS_INF))


def is_infinite(x: Num) -> Term:
    return t.and_(x.is_float, t.not_(x.nan), infinite(x.term))


def is_finite(x: Num) -> Term:
    """For a float."""
    return t.not_(t.or_(x.nan, infinite(x.term)))


def is_zero(x: Num) -> Term:
    return t.and_(t.not_(x.nan), t.eq(x.term, ZERO))


def as_float(m: Machine, x: Num, where: Term = TRUE) -> Term:
    term = t.rounded(x.term)
    m.raise_if(t.and_(where, t.not_(x.is_float), infinite(term)), OverflowError)
    return term


def less(a: Num, b: Num, or_equal: bool = False) -> Term:
    """Exact, as Python compares an int with a float."""
    x, y = _comparable(a, b)
    return t.and_(t.not_(a.nan), t.not_(b.nan), t.le(x, y) if or_equal else t.lt(x, y))


def equal(a: Num, b: Num) -> Term:
    return t.and_(t.not_(a.nan), t.not_(b.nan), t.eq(*_comparable(a, b)))


def _comparable(a: Num, b: Num) -> tuple[Term, Term]:
    """An int can pass the number that stands for infinity; then infinity moves further out."""
    reach = max((x.term.size for x in (a, b) if x.is_float is not TRUE), default=0)
    if reach < INFINITY:
        return a.term, b.term
    x, y = (t.ite(is_infinite(n), t.scale(reach // INFINITY + 1, n.term), n.term) for n in (a, b))
    return x, y


def _signed_infinity(x: Term, y: Term) -> Term:
    return t.ite(t.eq(t.lt(x, ZERO), t.lt(y, ZERO)), INF, MINUS_INF)


def _either(
    m: Machine,
    a: Num,
    b: Num,
    on_ints: Callable[[Term, Term], Term],
    on_floats: Callable[[Term, Term], tuple[Term, Term]],
) -> Num:
    """An operation that is exact on two ints, and otherwise converts both to floats."""
    is_float = t.or_(a.is_float, b.is_float)
    if is_float is FALSE:
        return Num(on_ints(t.floor(a.term), t.floor(b.term)))
    term, nan = on_floats(as_float(m, a, is_float), as_float(m, b, is_float))
    if is_float is not TRUE:
        whole = on_ints(a.term, b.term)
        if max(a.term.size, b.term.size, whole.size) > 2**53:  # below that the two agree
            term = t.ite(is_float, term, whole)
    return Num(term, is_float, t.and_(is_float, t.or_(a.nan, b.nan, nan)))


def add_floats(x: Term, y: Term) -> tuple[Term, Term]:
    """The sum, and whether it is NaN."""
    term = t.ite(infinite(x), x, t.ite(infinite(y), y, t.rounded(t.add(x, y))))
    both = t.and_(infinite(x), infinite(y))
    return term, both if both is FALSE else t.and_(both, t.not_(t.eq(x, y)))


def add(m: Machine, a: Num, b: Num) -> Num:
    return _either(m, a, b, t.add, add_floats)


def negate(a: Num) -> Num:
    return Num(t.neg(a.term), a.is_float, a.nan)


def absolute(a: Num) -> Num:
    return Num(t.absolute(a.term), a.is_float, a.nan)


def subtract(m: Machine, a: Num, b: Num) -> Num:
    return add(m, a, negate(b))


def multiply(m: Machine, a: Num, b: Num) -> Num:
    def on_floats(x: Term, y: Term) -> tuple[Term, Term]:
        product, special = t.rounded(t.mul(x, y)), t.or_(infinite(x), infinite(y))
        if special is FALSE:
            return product, FALSE
        nan = t.and_(special, t.or_(t.eq(x, ZERO), t.eq(y, ZERO)))
        return t.ite(special, _signed_infinity(x, y), product), nan

    return _either(m, a, b, t.mul, on_floats)


def divide(m: Machine, a: Num, b: Num) -> Num:
    converts = t.or_(a.is_float, b.is_float)
    x, y = (t.ite(converts, as_float(m, side, converts), side.term) for side in (a, b))
    whole = x.args[0] if x.op == "rounded" else x
    is_count = whole.grain >= 0 and whole.lo >= 0 and m.decide(is_zero(Num(whole))) is FALSE
    if not (is_count and quotients.is_share(x, y, m.facts, may_be_0=True)):
        m.raise_if(is_zero(b), ZeroDivisionError)
    # With its sign outside, a penalty `-a / b` gets the lemmas that `a / b` does.
    is_negated = x.op == "linear" and x.hi <= 0
    quotient = t.rounded(t.neg(t.div(t.neg(x), y)) if is_negated else t.div(x, y))
    if quotient.hi > 1 and quotients.is_share(x, y, m.facts):
        quotient = t.least(quotient, t.ONE)  # no change, but it narrows the interval
        if is_count:
            quotient = t.most(quotient, t.rounded(t.div(t.ONE, t.const(y.hi))))
    m.raise_if(t.and_(t.not_(converts), infinite(quotient)), OverflowError)
    big_a, big_b = is_infinite(a), is_infinite(b)
    quotient = t.ite(big_b, ZERO, quotient)
    if big_a is not FALSE:
        quotient = t.ite(big_a, _signed_infinity(x, y), quotient)
    return Num(quotient, TRUE, t.or_(a.nan, b.nan, t.and_(big_a, big_b)))


def _check_divisible(m: Machine, a: Num, b: Num) -> None:
    converts = t.or_(a.is_float, b.is_float)
    special = t.or_(*(t.or_(x.nan, infinite(t.rounded(x.term))) for x in (a, b)))
    m.refuse_if(
        t.and_(converts, special), "`//` or `%` of NaN or an infinity is not modelled", BOUND_IT
    )
    m.raise_if(is_zero(b), ZeroDivisionError)


def floor_divide(m: Machine, a: Num, b: Num) -> Num:
    _check_divisible(m, a, b)

    def quotient(x: Term, y: Term) -> Term:
        return t.floor(t.div(x, y))

    result = _either(m, a, b, quotient, lambda x, y: (quotient(x, y), FALSE))
    # CPython rounds twice on the way, which gives the true floor only while that is small.
    large = t.and_(result.is_float, t.lt(t.const(2**48), t.absolute(result.term)))
    m.refuse_if(large, "`//` of floats with a quotient above 2**48 is not modelled", BOUND_IT)
    return Num(
        t.ite(result.is_float, t.clamp(result.term, -(2**48), 2**48), result.term), result.is_float
    )


def modulo(m: Machine, a: Num, b: Num) -> Num:
    _check_divisible(m, a, b)

    def left(x: Term, y: Term) -> Term:
        if y.op == "const" and y.lo > 0:
            return t.remainder(x, y.lo)
        rest = t.sub(x, t.mul(y, t.floor(t.div(x, y))))
        gap = int(x.sort is y.sort is Sort.INT)
        lo, hi = t.least(ZERO, t.shift(y, gap)), t.most(ZERO, t.shift(y, -gap))
        return t.most(lo, t.least(rest, hi))  # no change, but it tells the solver the range

    return _either(m, a, b, left, lambda x, y: (t.rounded(left(x, y)), FALSE))


def is_odd(term: Term) -> Term:
    return t.eq(t.remainder(term, 2), ONE)


def half_to_even(term: Term) -> Term:
    if term.sort is Sort.INT:
        return term
    shifted = t.shift(term, Fraction(1, 2))
    up = t.floor(shifted)
    nearest = t.ite(t.and_(t.eq(up, shifted), is_odd(up)), t.shift(up, -1), up)
    return t.clamp(nearest, round(term.lo), round(term.hi))


def to_int(m: Machine, x: Num, convert: Callable[[Term], Term]) -> Num:
    m.raise_if(x.nan, ValueError)
    m.raise_if(is_infinite(x), OverflowError)
    return Num(convert(t.clamp(x.term, -LARGEST, LARGEST) if x.is_float is TRUE else x.term))


def ceil(term: Term) -> Term:
    return t.neg(t.floor(t.neg(term)))


def truncate(term: Term) -> Term:
    return t.ite(t.le(ZERO, term), t.floor(term), ceil(term))


def power(m: Machine, a: Num, b: Num) -> Value:
    on_ints = t.and_(t.not_(a.is_float), t.not_(b.is_float), t.le(ZERO, b.term))
    return m.branch(
        on_ints, lambda: _int_power(a.term, b.term), lambda: float_power(m, a, b, False)
    )


def _int_power(base: Term, exponent: Term) -> Num:
    if exponent.hi > (64 if base.cases else 6):
        raise Unsupported(
            "`**` of ints with a large exponent is not modelled", "make the base a float"
        )
    result = ONE
    for k in range(max(int(exponent.lo), 1), int(exponent.hi) + 1):
        result = t.ite(
            t.eq(exponent, t.const(k)), functools.reduce(t.mul, [t.floor(base)] * k), result
        )
    return Num(result)


def float_power(m: Machine, a: Num, b: Num, in_math: bool) -> Value:
    x, y = as_float(m, a), as_float(m, b)
    m.refuse_if(t.or_(b.nan, infinite(y)), "a NaN or infinite exponent is not modelled", BOUND_IT)
    if y.op == "ite" and t.is_choice(y):
        then, otherwise = (Num(side, TRUE) for side in y.args[1:])
        return m.branch(
            y.args[0],
            lambda: float_power(m, a, then, in_math),
            lambda: float_power(m, a, otherwise, in_math),
        )
    if y is ZERO:
        return real(1.0)
    negative = t.and_(t.not_(a.nan), t.lt(x, ZERO))
    m.raise_if(t.and_(is_zero(a), t.lt(y, ZERO)), ValueError if in_math else ZeroDivisionError)
    if y.op != "const" or y.sort is not Sort.INT:
        m.refuse_if(
            negative, "a negative number to this power may be complex", "clamp the base at 0"
        )
    if y.op == "const":
        size = libm_terms.call(libm_terms.power(doubles.to_float(y.lo)), t.absolute(x))
        result = t.ite(negative, t.neg(size), size) if y.lo % 2 == 1 else size
    elif x.op == "const" and 0 < x.lo < INFINITY and a.nan is FALSE:
        result = (
            ONE if x is ONE else libm_terms.call(libm_terms.exponential(doubles.to_float(x.lo)), y)
        )
    else:
        m.refuse_if(a.nan, "NaN to a varying power is not modelled", BOUND_IT)
        small = t.eq(t.le(x, ONE), t.le(ZERO, y))
        result = t.ite(small, t.least(t.apply(_POW, x, y), ONE), t.most(t.apply(_POW, x, y), ONE))
    m.raise_if(t.and_(t.not_(a.nan), t.not_(infinite(x)), infinite(result)), OverflowError)
    return Num(result, TRUE, a.nan)
