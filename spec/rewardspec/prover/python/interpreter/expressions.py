"""Expressions, evaluated in Python's order."""

import ast
import asyncio
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from types import GenericAlias
from typing import Any

from rewardspec.language.errors import Unsupported
from rewardspec.prover.logic import string_terms
from rewardspec.prover.logic import terms as t
from rewardspec.prover.python.interpreter import (
    alarms,
    calls,
    gather,
    statements,
)
from rewardspec.prover.python.interpreter.rough import fallback
from rewardspec.prover.python.state import scopes
from rewardspec.prover.python.state.constants import TABLES, lift
from rewardspec.prover.python.state.machine import Machine
from rewardspec.prover.python.state.values import (
    NONE,
    Bool,
    Const,
    Item,
    Part,
    Seq,
    Str,
    Value,
    choose,
    is_none,
    options,
    pair,
    sequence,
)
from rewardspec.prover.python.types import containers, formatting, loops, operators, strings
from rewardspec.prover.python.types import sequences as sq
from rewardspec.prover.python.types.iteration import elements, in_order, lazy
from rewardspec.source import definitions

_SKIMMED = (
    ast.Call,
    ast.ListComp,
    ast.SetComp,
    ast.DictComp,
    ast.Dict,
    ast.Set,
    ast.List,
    ast.Tuple,
)
"""A rough reading skims one of these if it must. For any other, it skims the statement."""


def evaluate(m: Machine, node: ast.expr) -> Value:
    scopes.locate(m, node)
    if (rule := _RULES.get(type(node))) is None:
        raise Unsupported(
            f"`{ast.unparse(node)[:40]}` is a kind of expression that is not modelled"
        )
    may_skim = m.rough and isinstance(node, _SKIMMED)
    value = fallback.code(m, node, lambda: rule(m, node)) if may_skim else rule(m, node)
    if m.has_alarm:
        alarms.may_ring(m)
    return value


def condition(m: Machine, node: ast.expr) -> t.Term:
    return fallback.truth(m, evaluate(m, node))


def _optional(m: Machine, node: ast.expr | None) -> Value:
    return evaluate(m, node) if node else NONE


def _bool_op(m: Machine, node: ast.BoolOp, position: int = 0) -> Value:
    value = evaluate(m, node.values[position])
    if position == len(node.values) - 1:
        return value
    is_or = isinstance(node.op, ast.Or)
    holds = fallback.truth(m, value)

    def stop() -> Value:
        if isinstance(value, Bool):
            return Bool(t.truth(is_or))
        return choose(
            [o for o in options(value) if not (is_or and is_none(o[1]))] or [(t.TRUE, value)]
        )

    return m.branch(
        holds if is_or else t.not_(holds), stop, lambda: _bool_op(m, node, position + 1)
    )


def _compare(m: Machine, node: ast.Compare) -> Value:
    match node:
        case ast.Compare(
            ast.Constant(str(name)),
            [ast.In() | ast.NotIn() as op],
            [ast.Call(ast.Name("locals"), [], [])],
        ) if getattr(scopes.read(m, "locals"), "obj", None) is locals:
            is_bound = scopes.is_bound(m, name)
            return Bool(is_bound if isinstance(op, ast.In) else t.not_(is_bound))

    def link(left: Value, position: int) -> Value:
        right = evaluate(m, node.comparators[position])
        scopes.locate(m, node)
        result = fallback.compare(m, type(node.ops[position]), left, right)
        if position == len(node.ops) - 1:
            return result
        failed = Bool(t.FALSE) if isinstance(result, Bool) else result
        return m.branch(
            fallback.truth(m, result), lambda: link(right, position + 1), lambda: failed
        )

    return link(evaluate(m, node.left), 0)


def _binary(m: Machine, node: ast.BinOp) -> Value:
    left, right = evaluate(m, node.left), evaluate(m, node.right)
    scopes.locate(m, node)
    exact = partial(operators.binary, m, type(node.op), left, right)
    return fallback.operation(m, exact, left, right, is_hard=True)


def _unary(m: Machine, node: ast.UnaryOp) -> Value:
    value = evaluate(m, node.operand)
    if isinstance(node.op, ast.Not):
        return Bool(t.not_(fallback.truth(m, value)))
    return fallback.operation(m, partial(operators.unary, m, type(node.op), value), value)


def _callee(m: Machine, node: ast.expr) -> Value:
    if not isinstance(node, ast.Attribute):
        return evaluate(m, node)
    scopes.locate(m, node)
    return fallback.attribute(m, evaluate(m, node.value), node.attr, is_called=True)


def _parts(m: Machine, nodes: list[ast.expr]) -> tuple[Part, ...]:
    parts: list[Part] = []
    for node in nodes:
        if isinstance(node, ast.Starred):
            parts += elements(m, evaluate(m, node.value)).parts
        else:
            parts.append(Item(t.TRUE, evaluate(m, node)))
    return tuple(parts)


def _call(m: Machine, node: ast.Call, callee: Value) -> Value:
    if (args := sq.known(_parts(m, node.args))) is None:
        raise Unsupported("a call with a varying number of arguments is not modelled")
    keywords: dict[str, Value] = {}
    for keyword in node.keywords:
        value = evaluate(m, keyword.value)
        more = {keyword.arg: value} if keyword.arg else calls.keywords_in(m, value)
        if more.keys() & keywords.keys():
            m.throw(TypeError)
        keywords |= more
    scopes.locate(m, node)
    return fallback.call(m, node, callee, args, keywords)


def _subscript(m: Machine, node: ast.Subscript) -> Value:
    container = evaluate(m, node.value)
    if isinstance(node.slice, ast.Slice):
        ends = [_optional(m, end) for end in (node.slice.lower, node.slice.upper, node.slice.step)]
        cut = partial(m.each, container, lambda each: containers.sliced(m, each, *ends))
        return fallback.operation(m, cut, container, *ends)
    index = evaluate(m, node.slice)
    if isinstance(container, Const) and any(container.obj is x for x in (dict, list, set, tuple)):
        return Const(GenericAlias(container.obj, ()))  # its arguments do nothing when it is called
    return fallback.item(m, container, index)


def _dict(m: Machine, node: ast.Dict) -> Value:
    table = Seq(dict, ())
    for key, value in zip(node.keys, node.values, strict=True):
        if key:
            entries = sequence(list, [pair(evaluate(m, key), evaluate(m, value))])
        elif isinstance(other := m.each(evaluate(m, value), m.view), Seq) and other.kind in TABLES:
            entries = other
        else:
            raise Unsupported("`**` of anything but a dict is not modelled")
        table = containers.updated(m, table, entries)
    return m.allocate(table)


def _walrus(m: Machine, node: ast.NamedExpr) -> Value:
    value = evaluate(m, node.value)
    scopes.write(m, node.target.id, value)
    return value


def _f_string(m: Machine, node: ast.JoinedStr) -> Value:
    whole = string_terms.EMPTY
    for part in node.values:
        whole = string_terms.concatenate(whole, strings.need_text(m, evaluate(m, part)))
    return Str(whole)


def _formatted(m: Machine, node: ast.FormattedValue) -> Value:
    value = evaluate(m, node.value)
    if node.conversion != -1:
        show = partial(formatting.shown, m, as_repr=node.conversion != ord("s"))
        value = fallback.text(m, value, partial(formatting.as_text, m, value, show))
    spec = evaluate(m, node.format_spec) if node.format_spec else Str(string_terms.EMPTY)
    each = m.each if node.format_spec else partial(formatting.as_text, m)
    write = partial(formatting.formatted, m, spec=spec)
    return fallback.text(m, value, partial(each, value, write))


def _yield(m: Machine, node: ast.Yield) -> Value:
    value = _optional(m, node.value)
    if (emit := m.frames[-1].emit) is None:
        raise Unsupported("`yield` here is not modelled")
    emit(value)
    return NONE


def _comprehend(
    m: Machine, node: definitions.Comprehension, outer: scopes.Frame, first: Value, emit: loops.Body
) -> bool:
    """Pass each element to `emit`. False if they came in an order that is not known."""
    if any(clause.is_async for clause in node.generators):
        raise Unsupported("an async comprehension is not modelled")
    targets = (name for clause in node.generators for name in ast.walk(clause.target))
    frame = outer.child(
        frozenset(n.id for n in targets if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store))
    )
    ordered = True

    def tests(depth: int, position: int) -> None:
        clause = node.generators[depth]
        if position < len(clause.ifs):
            m.branch(
                condition(m, clause.ifs[position]), lambda: tests(depth, position + 1), lambda: None
            )
        elif depth + 1 < len(node.generators):
            level(depth + 1, evaluate(m, node.generators[depth + 1].iter))
        elif isinstance(node, ast.DictComp):
            emit(pair(evaluate(m, node.key), evaluate(m, node.value)))
        else:
            emit(evaluate(m, node.elt))

    def level(depth: int, iterable: Value) -> None:
        nonlocal ordered

        def body(item: Value) -> None:
            statements.assign(m, node.generators[depth].target, item)
            tests(depth, 0)

        keeps_order = fallback.applies(m) and isinstance(node, ast.ListComp | ast.DictComp)
        if not fallback.over(m, iterable, body, None if keeps_order else frame.serial):
            ordered = False

    with m.setting(frames=[*m.frames, frame]):
        level(0, first)
    scopes.release(m, frame)
    return ordered


def _collected(
    m: Machine, node: definitions.Comprehension, outer: scopes.Frame, first: Value
) -> Seq:
    orders: list[bool] = []
    items = loops.collect(m, lambda emit: orders.append(_comprehend(m, node, outer, first, emit)))
    return replace(items, ordered=all(orders))


def _comprehension(m: Machine, node: ast.ListComp | ast.SetComp | ast.DictComp) -> Value:
    items = _collected(m, node, m.frames[-1], evaluate(m, node.generators[0].iter))
    if isinstance(node, ast.SetComp):
        return containers.new_set(m, set, containers.members(m, items))
    items = in_order(m, items, "the result depends on the order of a set")
    return m.allocate(
        items if isinstance(node, ast.ListComp) else containers.updated(m, Seq(dict, ()), items)
    )


def for_each_element(m: Machine, node: ast.ListComp | ast.GeneratorExp, work: loops.Body) -> None:
    first = evaluate(m, node.generators[0].iter)
    if not _comprehend(m, node, m.frames[-1], first, work):
        raise Unsupported("the result depends on the order of a set", "sort the set")


def _await(m: Machine, node: ast.Await) -> Value:
    if not isinstance(node.value, ast.Call):
        return calls.wait_for(m, evaluate(m, node.value))
    callee = evaluate(m, node.value.func)
    if isinstance(callee, Const) and callee.obj is asyncio.gather:
        return gather.results(m, node.value)
    return calls.wait_for(m, _call(m, node.value, callee))


def _generator(m: Machine, node: ast.GeneratorExp) -> Value:
    first, outer = evaluate(m, node.generators[0].iter), m.frames[-1].capture()
    return lazy(
        m,
        lambda: _collected(m, node, outer, first),
        first,
        drive=lambda emit: _comprehend(m, node, outer, first, emit),
    )


_RULES: dict[type, Callable[[Machine, Any], Value]] = {
    ast.Constant: lambda m, node: lift(m, node.value),
    ast.Name: lambda m, node: scopes.read(m, node.id),
    ast.Attribute: lambda m, node: fallback.attribute(m, evaluate(m, node.value), node.attr),
    ast.Subscript: _subscript,
    ast.Call: lambda m, node: _call(m, node, _callee(m, node.func)),
    ast.BinOp: _binary,
    ast.BoolOp: _bool_op,
    ast.Compare: _compare,
    ast.UnaryOp: _unary,
    ast.IfExp: lambda m, node: m.branch(
        condition(m, node.test), lambda: evaluate(m, node.body), lambda: evaluate(m, node.orelse)
    ),
    ast.Tuple: lambda m, node: Seq(tuple, _parts(m, node.elts)),
    ast.List: lambda m, node: m.allocate(Seq(list, _parts(m, node.elts))),
    ast.Set: lambda m, node: containers.new_set(
        m, set, containers.members(m, Seq(list, _parts(m, node.elts)))
    ),
    ast.Dict: _dict,
    ast.ListComp: _comprehension,
    ast.SetComp: _comprehension,
    ast.DictComp: _comprehension,
    ast.GeneratorExp: _generator,
    ast.Lambda: lambda m, node: calls.define(m, node),
    ast.NamedExpr: _walrus,
    ast.JoinedStr: _f_string,
    ast.FormattedValue: _formatted,
    ast.Await: _await,
    ast.Yield: _yield,
}
