"""Lists inside a list or a dict, as in `table[i][j] = cost` and `groups[key].append(item)`.

A list that a loop of any length has made is read-only afterwards, since its aliases are no longer
known. Where the source shows that it has none, changing it is the same as replacing it by a changed
copy. That is so if each inner list is written where it is put in, and until the last change none is
taken out but to look at its items.
"""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

from rewardspec.prover.python.interpreter import attributes, calls, expressions
from rewardspec.prover.python.interpreter.rough import fallback
from rewardspec.prover.python.state import outer, scopes
from rewardspec.prover.python.state.machine import Machine
from rewardspec.prover.python.state.values import NONE, Seq, Value
from rewardspec.prover.python.types import containers
from rewardspec.source import definitions

_NAMED: dict[str, Any] = {"defaultdict": defaultdict, "len": len, "list": list}


def _is_new_list(node: ast.expr) -> bool:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Mult):
        return _is_new_list(node.left)
    return isinstance(node, ast.List | ast.ListComp)


def _is_new_nest(node: ast.expr | None) -> bool:
    match node:
        case ast.ListComp(inner) | ast.DictComp(_, inner):
            return _is_new_list(inner)
        case ast.Dict([]) | ast.Call(ast.Name("defaultdict"), [ast.Name("list")], []):
            return True
    return False


def _holder(inner: ast.expr) -> ast.Name | None:
    """The variable, in `nest[key]` or `nest.setdefault(key, [])`."""
    match inner:
        case ast.Subscript(ast.Name() as nest, key) if not isinstance(key, ast.Slice):
            return nest
        case ast.Call(ast.Attribute(ast.Name() as nest, "setdefault"), [_, ast.List([])], []):
            return nest
    return None


def changed_in(node: ast.AST) -> ast.expr | None:
    """The inner list, if this statement sets one of its items or appends to it."""
    match node:
        case ast.Assign([ast.Subscript(inner, at)]) | ast.AugAssign(ast.Subscript(inner, at)):
            return None if isinstance(at, ast.Slice) or not _holder(inner) else inner
        case ast.Expr(ast.Call(ast.Attribute(inner, "append"), [item], [])):
            return None if isinstance(item, ast.Starred) or not _holder(inner) else inner
    return None


def _safe_mention(node: ast.AST) -> ast.expr | None:
    """A variable that this node mentions without giving away a list that it holds."""
    match node:
        case ast.Assign([ast.Subscript(nest, at)], value) if isinstance(nest, ast.Name):
            return nest if _is_new_list(value) and not isinstance(at, ast.Slice) else None
        case ast.Call(ast.Name("len"), [inner], []) | ast.Compare(
            _, [ast.In() | ast.NotIn()], [inner]
        ):
            return _holder(inner) or inner
        case ast.Subscript(inner, _, ast.Load()):
            return _holder(inner)
    return _holder(changed) if (changed := changed_in(node)) else None


def _blocks(function: ast.AST) -> Iterator[list[ast.stmt]]:
    for node in ast.walk(function):
        for block in (getattr(node, part, None) for part in ("body", "orelse", "finalbody")):
            if isinstance(block, list):
                yield block


def _mentions(name: str, *nodes: ast.AST) -> list[ast.Name]:
    found = (x for node in nodes for x in ast.walk(node))
    return [x for x in found if isinstance(x, ast.Name) and x.id == name]


@cache
def _owns_its_lists(function: definitions.Definition, name: str) -> bool:
    def changes(node: ast.AST) -> int:
        inners = filter(None, map(changed_in, ast.walk(node)))
        return sum(getattr(_holder(inner), "id", None) == name for inner in inners)

    inner_scopes = (x for x in ast.walk(function) if isinstance(x, definitions.Definition))
    if _mentions(name, *(x for x in inner_scopes if x is not function)):
        return False
    safe = {_safe_mention(node) for node in ast.walk(function)}
    for each in (x for x in ast.walk(function) if isinstance(x, ast.GeneratorExp)):
        at_once = _mentions(name, each.generators[0].iter)  # the rest may run at any time
        if not all(x in safe or x in at_once for x in _mentions(name, each)):
            return False
    for block in _blocks(function):
        for start, first in enumerate(block, 1):
            match first:
                case ast.Assign([ast.Name(bound)], value) | ast.AnnAssign(
                    ast.Name(bound), _, value
                ):
                    if bound != name or not _is_new_nest(value):
                        continue
                case _:
                    continue
            end = max((k for k, x in enumerate(block, 1) if changes(x)), default=0)
            span = block[start:end]
            return (
                sum(map(changes, span)) == changes(function)
                and not any(name in definitions.bound_in(each) for each in span)
                and all(each in safe for each in _mentions(name, *span))
            )
    return False


def _means_the_usual(m: Machine, function: definitions.Definition, name: str) -> bool:
    frame = m.frames[-1]
    if not _mentions(name, function):
        return True
    if isinstance(owner := frame.owner(name), scopes.Frame):
        return False
    return getattr(outer.variable(m, frame.function, name, owner), "obj", None) is _NAMED[name]


def applies(m: Machine, statement: ast.stmt) -> bool:
    frame, inner = m.frames[-1], changed_in(statement)
    nest = _holder(inner) if inner else None
    if not (nest and frame.node and nest.id in frame.names):
        return False
    return _owns_its_lists(frame.node, nest.id) and all(
        _means_the_usual(m, frame.node, name) for name in _NAMED
    )


def run(m: Machine, statement: ast.stmt) -> None:
    """One that `applies`, in Python's order."""
    evaluate = partial(expressions.evaluate, m)
    given = evaluate(statement.value) if isinstance(statement, ast.Assign) else NONE
    match changed_in(statement):
        case ast.Subscript(holder, place):
            nest, key = evaluate(holder), evaluate(place)
            found = fallback.item(m, nest, key)
        case ast.Call(ast.Attribute(holder) as method, [place, empty]):
            nest, callee, key = evaluate(holder), evaluate(method), evaluate(place)
            found = calls.call(m, callee, [key, evaluate(empty)], {})
    change: Callable[[Value], None]
    match statement:
        case ast.Assign([ast.Subscript(_, place)]):
            change = partial(containers.assign, m, index=evaluate(place), value=given)
        case ast.AugAssign(ast.Subscript(_, place), op, value):
            old = fallback.item(m, found, at := evaluate(place))
            new = fallback.in_place(m, type(op), old, evaluate(value))
            change = partial(containers.assign, m, index=at, value=new)
        case ast.Expr(ast.Call(_, [value])):
            item = evaluate(value)

            def change(items: Value) -> None:
                calls.call(m, attributes.get(m, items, "append"), [item], {})

    def replace(inner: Value) -> None:
        if not isinstance(inner, Seq):
            return change(inner)
        change(copy := m.allocate(inner))
        return containers.assign(m, nest, key, m.state.store.pop(copy.cell))

    m.each(found, replace)
