"""Steps that show an unknown object to be a text, or a number."""

import ast

from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.terms import Term
from rewardspec.prover.python.interpreter.rough import results
from rewardspec.prover.python.state.machine import Machine
from rewardspec.prover.python.state.scopes import Frame
from rewardspec.prover.python.state.values import (
    AnyObject,
    Const,
    Kept,
    Num,
    Str,
    Value,
    choose,
    merge,
    options,
)
from rewardspec.prover.python.types.strings import MAX_DIGITS

_LARGEST_INT = 10**MAX_DIGITS


def text_test(m: Machine, node: ast.Call, callee: Value, args: list[Value]) -> Term | None:
    """The test's result, if that is what this call is. The variable is a text wherever it holds."""
    match callee, node, args:
        case Const(obj), ast.Call(_, [ast.Name(name), ast.Name()], []), [value, Const(cls)]:
            owner = m.frames[-1].owner(name)
        case _:
            return None
    if obj is not isinstance or cls is not str or not isinstance(owner, Frame):
        return None
    kinds = [x for _, x in options(value)]
    unknown = [x for x in kinds if isinstance(x, AnyObject) and not isinstance(x, Kept)]
    is_rest_plain = all(x in unknown or results.is_scalar(x) for x in kinds)
    cell = owner.serial, name
    if not (unknown and is_rest_plain) or m.load(cell) is not value or cell in m.locked:
        return None
    if not all(each.is_plain for each in unknown):
        m.notes["a library's object that is a `str` is a plain one"] = None
    is_text, text = m.unknown(t.Sort.BOOL), results.any_text(m)
    refined = [(g, merge(is_text, text, x) if x in unknown else x) for g, x in options(value)]
    m.save(cell, now := choose(refined))
    return t.or_(*(guard for guard, x in options(now) if isinstance(x, Str)))


def compared_with_number(
    m: Machine, callee: Value, args: list[Value], keywords: dict[str, Value]
) -> list[Value]:
    """In `min(1.0, x)`, plain data that is no number raises. Gives the arguments if none does."""
    is_extreme = isinstance(callee, Const) and (callee.obj is min or callee.obj is max)
    if not (
        is_extreme and len(args) == 2 and not keywords and any(isinstance(x, Num) for x in args)
    ):
        return args

    def as_number(guard: Term, value: Value) -> Value:
        if not (isinstance(value, AnyObject) and value.is_plain):
            return value
        m.notes[f"no int that a step with no model gives is above 10**{MAX_DIGITS}"] = None
        m.raise_if(t.and_(guard, m.unknown(t.Sort.BOOL)), TypeError)
        whole = Num(m.unknown(t.Sort.INT, -_LARGEST_INT, _LARGEST_INT))
        return results.any_of(m, [results.any_float(m), whole, results.any_bool(m)])

    return [choose([(g, as_number(g, x)) for g, x in options(each)]) for each in args]
