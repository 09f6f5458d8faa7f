"""The binary, unary and comparison operators."""

import ast
import itertools
import operator
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from types import NoneType, UnionType
from typing import Any, NoReturn

from rewardspec.language.errors import Unsupported
from rewardspec.prover.logic import binders, string_terms
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.terms import Sort, Term
from rewardspec.prover.python.state.constants import TABLES
from rewardspec.prover.python.state.machine import Machine
from rewardspec.prover.python.state.registry import METHODS
from rewardspec.prover.python.state.values import (
    NONE,
    Bool,
    Const,
    Num,
    Ref,
    Run,
    Scalar,
    Seq,
    Str,
    Value,
    choose,
    describe,
    is_none,
    options,
)
from rewardspec.prover.python.types import comparisons as cmp
from rewardspec.prover.python.types import (
    containers,
    counters,
    formatting,
    number_types,
    numbers,
    strings,
)
from rewardspec.prover.python.types import sequences as sq
from rewardspec.prover.python.types.iteration import Lazy, View, run_ahead

_ARITHMETIC: dict[type, Callable[[Machine, Num, Num], Value]] = {
    ast.Add: numbers.add,
    ast.Sub: numbers.subtract,
    ast.Mult: numbers.multiply,
    ast.Div: numbers.divide,
    ast.FloorDiv: numbers.floor_divide,
    ast.Mod: numbers.modulo,
    ast.Pow: numbers.power,
}
_REAL: dict[type, tuple[str, Callable[[Any, Any], Any]]] = {
    ast.Add: ("+", operator.add),
    ast.Sub: ("-", operator.sub),
    ast.Mult: ("*", operator.mul),
    ast.Div: ("/", operator.truediv),
    ast.FloorDiv: ("//", operator.floordiv),
    ast.Pow: ("**", operator.pow),
    ast.Lt: ("<", operator.lt),
    ast.LtE: ("<=", operator.le),
}
_LOGIC: dict[type, Callable[[Term, Term], Term]] = {
    ast.BitAnd: t.and_,
    ast.BitOr: t.or_,
    ast.BitXor: lambda a, b: t.not_(t.eq(a, b)),
}
ORDER = (ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq)
_TYPES = (type, UnionType, NoneType)


def _samples(value: Value) -> list[Any]:
    match value:
        case Num() | Bool():
            return [1, 1.0]
        case Str():
            return ["a"]
        case Seq() if value.kind in (list, tuple, dict, set):
            return [value.kind()]
    return [None] if is_none(value) else []


def _mismatch(m: Machine, op: type, a: Value, b: Value) -> NoReturn:
    """Raise TypeError if the two kinds alone settle that, as CPython is asked here. Else refuse."""
    symbol, real = _REAL.get(op, (op.__name__, None))
    outcomes = []
    for x, y in itertools.product(_samples(a), _samples(b)) if real else ():
        try:
            outcomes.append(real and real(x, y))
        except TypeError:
            outcomes.append(TypeError)
    if outcomes and all(outcome is TypeError for outcome in outcomes):
        m.throw(TypeError)
    raise Unsupported(f"`{symbol}` on {describe(a)} and {describe(b)} is not modelled")


def binary(m: Machine, op: type, a: Value, b: Value) -> Value:
    if op in _LOGIC and isinstance(a, Bool) and isinstance(b, Bool):
        return Bool(_LOGIC[op](a.term, b.term))
    if op in _ARITHMETIC and (x := numbers.number(a)) and (y := numbers.number(b)):
        return _ARITHMETIC[op](m, x, y)
    is_plain = not any(number_types.of(x) for _, x in (*options(a), *options(b)))
    if is_plain and op in _ARITHMETIC and op is not ast.Mod:
        a, b = _without_bools(a), _without_bools(b)
    return m.each(a, lambda p: m.each(b, lambda q: _binary(m, op, p, q)))


def _without_bools(value: Value) -> Value:
    """In arithmetic a bool is 0 or 1. As one kind with the numbers, it needs no terms of its own."""
    kinds = [(t.and_(g, h), x) for g, each in options(value) for h, x in options(each.opened())]
    if not any(isinstance(x, Bool) for _, x in kinds):
        return value
    return choose([(g, Num(t.indicator(x.term)) if isinstance(x, Bool) else x) for g, x in kinds])


def _binary(m: Machine, op: type, p: Value, q: Value) -> Value:
    a, b = cmp.builtin(m, p), cmp.builtin(m, q)
    if op is ast.Mod and isinstance(a, Str):
        return formatting.interpolated(m, a, q)
    if kind := number_types.of(a) or number_types.of(b):
        return kind.binary(m, op, p, q)
    if (op in _ARITHMETIC and numbers.number(a) and numbers.number(b)) or (
        op in _LOGIC and isinstance(a, Bool) and isinstance(b, Bool)
    ):
        return binary(m, op, a, b)
    if op is ast.Div and (model := METHODS.get((cmp.class_of(a) or object, "__truediv__"))):
        return model.work(m, a, b) or NONE
    if op is ast.Add and isinstance(a, Str) and isinstance(b, Str):
        return Str(string_terms.concatenate(a.term, b.term))
    if op is ast.Mult:
        for repeated, times in ((a, b), (b, a)):
            if isinstance(repeated, Seq | Str) and numbers.number(times):
                return _repeat(m, repeated, numbers.need_size(m, times, "`*`"))
    if isinstance(a, Seq) and isinstance(b, Seq) and a.kind is b.kind:
        if op is ast.Add and a.kind in (list, tuple):
            return containers.new(m, replace(a, parts=a.parts + b.parts))
        if op in counters.OPERATIONS and a.kind is Counter:
            return counters.combined(m, op, a, b)
        if op is ast.BitOr and a.kind is dict:
            return m.allocate(containers.updated(m, a, b))
    if op in containers.SET_OPERATIONS and all(map(containers.is_set_like, (a, b))):
        return containers.combine(m, op, p, q)
    if op is ast.BitOr and isinstance(a, Const) and isinstance(b, Const):
        are_types = type(a.obj) in _TYPES and type(b.obj) in _TYPES and a.obj is not None
        are_flags = type(a.obj) is type(b.obj) and type(a.obj).__name__ == "RegexFlag"
        if are_types or (are_flags and type(a.obj).__module__.partition(".")[0] in ("re", "regex")):
            return Const(a.obj | b.obj)
    _mismatch(m, op, a, b)


def _is_as_long_as_a_text(count: Term) -> bool:
    """Such as its number of words, plus one. That text is in memory already."""
    offset, factors = count.data if count.op == "linear" else (0, (1,))
    measure = string_terms.operation_of(count.args[0] if count.op == "linear" else count)
    is_length = measure is not None and measure.hi == string_terms.LONGEST
    return is_length and factors == (1,) and abs(offset) < 2**10


def _repeat(m: Machine, repeated: Seq | Str, times: Term) -> Value:
    times = t.most(t.ZERO, times)
    if isinstance(repeated, Str) or not _is_as_long_as_a_text(times):
        cause = "repeating this often may exhaust memory"
        m.refuse_if(t.lt(t.const(2**26), times), cause, "bound the count")
    if isinstance(repeated, Str):
        return Str(strings.repeated(repeated.term, times))
    if repeated.kind not in (list, tuple):
        m.throw(TypeError)
    if times.op == "const" and times.lo <= 2000:
        return containers.new(m, replace(repeated, parts=repeated.parts * int(times.lo)))
    return containers.new(
        m, replace(repeated, parts=(Run(times, binders.index_below(times), repeated.parts),))
    )


def in_place(m: Machine, op: type, a: Value, b: Value) -> Value:
    if numbers.number(a):
        return binary(m, op, a, b)

    def apply(target: Value) -> Value:
        if kind := number_types.of(target):
            return m.each(b, lambda each: kind.in_place(m, op, target, each))
        content = m.load(target.cell) if isinstance(target, Ref) else target
        if isinstance(content, Seq) and content.kind is set and op in containers.SET_OPERATIONS:
            m.each(b, lambda other: _set_in_place(m, op, target, other))
            return target
        if isinstance(content, Seq) and content.kind not in (tuple, frozenset, range):
            if op is not ast.Add or content.kind is not list:
                raise Unsupported(
                    f"this operator on a {content.kind.__name__}, in place, is not modelled"
                )
            if any(number_types.of(option) for _, option in options(b)):
                raise Unsupported("`+=` of a list and an array is not modelled", "use `extend`")
            containers.extend(m, target, b)
            return target
        return binary(m, op, target, b)

    return m.each(a, apply)


def _set_in_place(m: Machine, op: type, target: Value, other: Value) -> None:
    if cmp.class_of(m.view(other)) not in cmp.SETS:
        raise Unsupported("this operator on a set, in place, is modelled only with another set")
    containers.set_parts(
        m, target, containers.seq(m, containers.combine(m, op, target, other)).parts
    )


def unary(m: Machine, op: type, value: Value) -> Value:
    if op is ast.Not:
        return Bool(t.not_(cmp.truth(m, value)))

    def apply(option: Value) -> Value:
        if kind := number_types.of(option):
            return kind.unary(m, op, option)
        if op is ast.Invert or isinstance(m.view(option), Seq):
            raise Unsupported("this unary operator is not modelled here")
        x = numbers.need_builtin_number(m, option, "a sign")
        return numbers.negate(x) if op is ast.USub else x

    return apply(value) if numbers.number(value) else m.each(value, apply)


def less(m: Machine, a: Value, b: Value, or_equal: bool = False) -> Term:
    if (x := numbers.number(a)) and (y := numbers.number(b)):
        return numbers.less(x, y, or_equal)

    def by_kind(left: Value, right: Value) -> Value:
        def both(p: Value, q: Value) -> Value:
            return Bool(_less(m, cmp.builtin(m, p), cmp.builtin(m, q), or_equal))

        return m.each(left, lambda p: m.each(right, lambda q: both(p, q)))

    if a.opened() is a or b.opened() is b:
        return cmp.truth(m, by_kind(a, b))
    # Two parsed values have dozens of pairs of kinds, and only those of scalars are worth telling apart.
    scalars = [[o for o in options(x.opened()) if isinstance(o[1], Scalar | Num)] for x in (a, b)]
    are_scalars = t.and_(*(t.or_(*(guard for guard, _ in kinds)) for kinds in scalars))

    def any_order() -> Value:
        m.raise_if(m.unknown(Sort.BOOL), TypeError)
        return Bool(m.unknown(Sort.BOOL))

    return cmp.truth(m, m.branch(are_scalars, lambda: by_kind(*map(choose, scalars)), any_order))


def _less(m: Machine, a: Value, b: Value, or_equal: bool) -> Term:
    if numbers.number(a) and numbers.number(b):
        return less(m, a, b, or_equal)
    if kind := number_types.of(a) or number_types.of(b):
        return cmp.truth(m, kind.binary(m, ast.LtE if or_equal else ast.Lt, a, b))
    if isinstance(a, Str) and isinstance(b, Str):
        return (
            t.not_(strings.precedes(b.term, a.term))
            if or_equal
            else strings.precedes(a.term, b.term)
        )
    if isinstance(a, Seq) and isinstance(b, Seq) and a.kind in cmp.SETS and b.kind in cmp.SETS:
        return t.and_(cmp.subset(m, a, b), t.TRUE if or_equal else t.not_(cmp.subset(m, b, a)))
    if isinstance(a, Seq) and isinstance(b, Seq) and a.kind is b.kind and a.kind in (list, tuple):
        return _either_order(m, a, b)
    _mismatch(m, ast.LtE if or_equal else ast.Lt, a, b)


def _either_order(m: Machine, a: Seq, b: Seq) -> Term:
    """Of two lists or tuples, only whether comparing them can raise is modelled."""
    items = [x for each in sq.leaves(a.parts + b.parts) for _, x in options(each.value)]
    if not all(isinstance(x, Scalar | Num) or is_none(x) for x in items):
        raise Unsupported(f"the order of {a.kind.__name__}s of these items is not modelled")
    if not (all(map(numbers.number, items)) or all(isinstance(x, Str) for x in items)):
        m.raise_if(m.unknown(Sort.BOOL), TypeError)
    return m.unknown(Sort.BOOL)


def compare(m: Machine, op: type, a: Value, b: Value) -> Value:
    """A bool, unless a library's type makes something else of it."""

    def both(p: Value, q: Value) -> Value:
        kind = number_types.of(p) or number_types.of(q)
        return kind.binary(m, op, p, q) if kind else Bool(_compare(m, op, p, q))

    if op in ORDER and any(number_types.of(x) for _, x in (*options(a), *options(b))):
        return m.each(a, lambda p: m.each(b, lambda q: both(p, q)))
    return Bool(_compare(m, op, a, b))


def _compare(m: Machine, op: type, a: Value, b: Value) -> Term:
    match op:
        case ast.Lt | ast.LtE:
            return less(m, a, b, op is ast.LtE)
        case ast.Gt | ast.GtE:
            return less(m, b, a, op is ast.GtE)
        case ast.Eq | ast.NotEq:
            result = cmp.equal(m, m.usable(a), m.usable(b))
        case ast.Is | ast.IsNot:
            result = cmp.identical(m, a, b)
        case _:
            result = cmp.truth(m, m.each(b, lambda container: _contains(m, container, a)))
    return t.not_(result) if op in (ast.NotEq, ast.IsNot, ast.NotIn) else result


def _contains(m: Machine, container: Value, item: Value) -> Value:
    if isinstance(container, Ref):
        content = m.load(container.cell)
        if isinstance(content, Seq) and content.partial:  # anything may have been put there so far
            cmp.check_key(m, item)
            for earlier in sq.leaves(content.parts):
                cmp.check_key(m, earlier.value)
            if content.kind is set:
                return Bool(m.unknown(Sort.BOOL))
    match content := cmp.builtin(m, container):
        case Str(whole):
            return Bool(string_terms.contains(whole, strings.need_text(m, item)))
        case Seq() if content.kind in TABLES:
            return containers.with_key(
                m, item, lambda key: Bool(cmp.has_key(m, content, key)), is_stored=False
            )
        case Seq() if content.kind in cmp.SETS:
            return containers.with_key(
                m, item, lambda key: Bool(cmp.among(m, key, content.parts)), is_stored=False
            )
        case View(table, 0):
            return m.each(table, lambda each: _contains(m, each, item))
        case Seq():
            return Bool(cmp.among(m, item, content.parts))
        case Lazy() | View(_, 1):
            return Bool(cmp.among(m, item, run_ahead(m, content, any_order=True)[0].parts))
    if is_none(content) or numbers.number(content):
        m.throw(TypeError)
    raise Unsupported(f"`in` on {describe(content)} is not modelled")
