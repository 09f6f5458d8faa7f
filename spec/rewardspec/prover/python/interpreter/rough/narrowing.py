"""`isinstance(x, str)`, after which an unknown object is known to be a text."""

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
    Str,
    Value,
    choose,
    merge,
    options,
)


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
