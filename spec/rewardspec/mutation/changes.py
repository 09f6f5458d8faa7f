"""The small changes that can be made to a statement."""

import ast
import copy
import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, TypeVar

from rewardspec.source.definitions import Definition

N = TypeVar("N", bound=ast.AST)


class Kind(StrEnum):
    DROP = "drop"
    SWAP = "swap"
    NEGATE = "negate"
    CONSTANT = "constant"
    """A bool flips, an index moves, or a number becomes or ceases to be 0."""
    RETUNE = "retune"
    """A number moves a little, and keeps its sign."""


@dataclass(frozen=True)
class Change:
    kind: Kind
    node: ast.expr | ast.stmt
    after: str

    @property
    def before(self) -> str:
        return ast.unparse(self.node)

    def applied_to(self, text: str) -> str:
        """The changed file, in which every line keeps its number."""
        node, lines = self.node, text.encode().splitlines(keepends=True)
        last = node.end_lineno or node.lineno
        start = sum(map(len, lines[: node.lineno - 1])) + node.col_offset
        end = sum(map(len, lines[: last - 1])) + (node.end_col_offset or 0)
        breaks = "\n" * (last - node.lineno)
        new = f"({self.after}{breaks})" if isinstance(node, ast.expr) else self.after + breaks
        whole = b"".join(lines)
        return whole[:start].decode() + new + whole[end:].decode()


_OPERATORS: dict[type, tuple[type, ...]] = {
    ast.Add: (ast.Sub,),
    ast.Sub: (ast.Add,),
    ast.Mult: (ast.Add,),
    ast.Div: (ast.Mult,),
    ast.FloorDiv: (ast.Div,),
    ast.Mod: (ast.FloorDiv,),
    ast.Pow: (ast.Mult,),
    ast.BitAnd: (ast.BitOr,),
    ast.BitOr: (ast.BitAnd,),
    ast.And: (ast.Or,),
    ast.Or: (ast.And,),
    ast.Lt: (ast.LtE, ast.GtE),
    ast.LtE: (ast.Lt, ast.Gt),
    ast.Gt: (ast.GtE, ast.LtE),
    ast.GtE: (ast.Gt, ast.Lt),
    ast.Eq: (ast.NotEq,),
    ast.NotEq: (ast.Eq,),
    ast.Is: (ast.IsNot,),
    ast.IsNot: (ast.Is,),
    ast.In: (ast.NotIn,),
    ast.NotIn: (ast.In,),
}
_FUNCTIONS = {"min": "max", "max": "min", "any": "all", "all": "any"}
_NOT_ARITHMETIC = ("annotation", "returns", "decorator_list", "pattern", "type_params")
_BOUNDS = ("ge", "gt", "le", "lt", "min_length", "max_length")


def changes(statement: ast.stmt) -> list[Change]:
    """In the order of the source. Annotations, bounds, text and error reports are left alone."""
    found: dict[tuple[ast.AST, str], Change] = {}
    for node, parent, in_function in _nodes(statement, statement, False):
        for kind, old, new in _edits(node, parent, in_function):
            found.setdefault((old, after := ast.unparse(new)), Change(kind, old, after))
    different = (change for change in found.values() if change.after != change.before)
    return sorted(different, key=lambda change: (change.node.lineno, change.node.col_offset))


def _nodes(
    node: ast.AST, parent: ast.AST, in_function: bool
) -> Iterator[tuple[ast.AST, ast.AST, bool]]:
    match node:
        case ast.JoinedStr() | ast.Raise() | ast.Assert():
            return
        case ast.Subscript(ast.Name("Annotated" | "Literal")):
            return
        case ast.keyword(name) if name in _BOUNDS:
            return
        case ast.keyword() if isinstance(parent, ast.Call) and _called(parent) == "Spec":
            return
    yield node, parent, in_function
    for name, value in ast.iter_fields(node):
        inside = in_function or (isinstance(node, Definition) and name == "body")
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST) and name not in _NOT_ARITHMETIC:
                yield from _nodes(child, node, inside)


def _called(call: ast.Call) -> str:
    return ast.unparse(call.func).rpartition(".")[2]


def _copy_with(node: N, **fields: Any) -> N:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def _not(node: ast.expr) -> ast.expr:
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        return node.operand
    return ast.UnaryOp(ast.Not(), node)


def _is_text(node: ast.expr) -> bool:
    return isinstance(node, ast.JoinedStr) or isinstance(getattr(node, "value", None), str)


Edit = tuple[Kind, ast.expr | ast.stmt, ast.AST]


def _edits(node: ast.AST, parent: ast.AST, in_function: bool) -> Iterator[Edit]:
    match node:
        case ast.BinOp(left, op, right) if not (_is_text(left) or _is_text(right)):
            yield Kind.DROP, node, left
            if isinstance(op, ast.Add | ast.Mult | ast.BitAnd | ast.BitOr):
                yield Kind.DROP, node, right
            elif isinstance(op, ast.Sub):
                yield Kind.DROP, node, ast.UnaryOp(ast.USub(), right)
            for other in _OPERATORS.get(type(op), ()):
                yield Kind.SWAP, node, _copy_with(node, op=other())
            if isinstance(op, ast.Mult | ast.Div) and not isinstance(parent, ast.BinOp):
                yield Kind.DROP, node, ast.Constant(0.0)
                yield Kind.NEGATE, node, ast.UnaryOp(ast.USub(), node)
        case ast.AugAssign(op=op):
            yield Kind.DROP, node, ast.Pass()
            for other in _OPERATORS.get(type(op), ()):
                yield Kind.SWAP, node, _copy_with(node, op=other())
        case ast.BoolOp(op, values):
            for k, value in enumerate(values):
                rest = values[:k] + values[k + 1 :]
                yield Kind.DROP, node, _copy_with(node, values=rest) if rest[1:] else rest[0]
                if not isinstance(value, ast.Compare | ast.Constant):
                    yield Kind.NEGATE, value, _not(value)
            yield Kind.SWAP, node, _copy_with(node, op=_OPERATORS[type(op)][0]())
        case ast.Compare(ops=ops):
            for k, comparison in enumerate(ops):
                for other in _OPERATORS[type(comparison)]:
                    yield Kind.SWAP, node, _copy_with(node, ops=[*ops[:k], other(), *ops[k + 1 :]])
        case ast.UnaryOp(ast.Not() | ast.USub(), operand):
            yield Kind.NEGATE, node, operand
        case ast.If(test) | ast.IfExp(test):
            yield from _conditions(test)
        case ast.comprehension(ifs=tests):
            for test in tests:
                yield from _conditions(test)
        case ast.Call(ast.Name(name), args) if args:
            if name in _FUNCTIONS:
                yield Kind.SWAP, node, _copy_with(node, func=ast.Name(_FUNCTIONS[name]))
            clamps = name in ("min", "max") and len(args) > 1
            for kept in args if clamps else args[:1] if name in ("abs", "round") else ():
                if not isinstance(kept, ast.Starred):
                    yield Kind.DROP, node, kept
        case ast.Constant(bool(value)):
            yield Kind.CONSTANT, node, ast.Constant(not value)
        case ast.Constant(int(value) | float(value)) if math.isfinite(value):
            yield from _numbers(node, value, parent, in_function)


def _conditions(test: ast.expr) -> Iterator[Edit]:
    yield Kind.DROP, test, ast.Constant(True)
    yield Kind.DROP, test, ast.Constant(False)
    if not isinstance(test, ast.Compare):
        yield Kind.NEGATE, test, _not(test)


def _numbers(node: ast.expr, value: float, parent: ast.AST, in_function: bool) -> Iterator[Edit]:
    moved: list[float]
    if isinstance(value, int):
        moved = [value + 1, value - 1] if value else [1]
    else:
        moved = [float(f"{value * scale:.6g}") for scale in (1.1, 0.9)] if value else [0.1]
    is_index = isinstance(parent, ast.Subscript)
    for number in moved:
        tuned = value and number and not is_index
        yield (Kind.RETUNE if tuned else Kind.CONSTANT), node, ast.Constant(number)
    # A weight that is kept in a table or under a name can be dropped and negated only here.
    if value and not in_function:
        yield Kind.CONSTANT, node, ast.Constant(type(value)(0))
        if not isinstance(parent, ast.UnaryOp):
            yield Kind.NEGATE, node, ast.UnaryOp(ast.USub(), node)
