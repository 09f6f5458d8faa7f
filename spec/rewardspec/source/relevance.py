"""The expressions of a function that can affect its result: a backward slice, by variable name.

What is left out only steers printing and logging, such as a debug flag or a step counter.
"""

import ast
from collections.abc import Callable

from rewardspec.source import definitions
from rewardspec.source.definitions import Definition

_OUTPUT = frozenset(
    {"print", "write", "flush", "log", "debug", "info", "warning", "error", "exception", "critical"}
)
_BLOCKS = (ast.stmt, ast.ExceptHandler, ast.match_case)


def changes_arguments(function: Definition) -> bool:
    """Whether it writes into one of its parameters."""
    names = {arg.arg for arg in definitions.parameters(function)}
    for node in ast.walk(function):
        if not isinstance(node, ast.Name) and definitions.written_name(node) in names:
            return True
    return False


def relevant(function: Definition, acts: Callable[[str], bool]) -> list[ast.expr]:
    """`acts` says whether the function with some outer name changes its arguments."""
    if isinstance(function, ast.Lambda):
        return [function.body]
    return _Slice(function, acts).expressions()


class _Slice:
    def __init__(
        self, function: ast.FunctionDef | ast.AsyncFunctionDef, acts: Callable[[str], bool]
    ) -> None:
        self.function, self.acts = function, acts
        self.locals = definitions.bound_names(function)
        self.wanted = {arg.arg for arg in definitions.parameters(function)}
        self.found: dict[ast.expr, None] = {}
        returns = any(isinstance(x, ast.Return) and x.value for x in ast.walk(function))
        self.has_result = returns or changes_arguments(function)

    def expressions(self) -> list[ast.expr]:
        before = -1
        while before < (before := len(self.found)):
            for statement in self.function.body:
                self._take(statement)
        return list(self.found)

    def _take(self, node: ast.AST) -> bool:
        """Whether the statement matters. If so, its own expressions are taken in."""
        children = list(ast.iter_child_nodes(node))
        inner = [self._take(child) for child in children if isinstance(child, _BLOCKS)]
        own = [child for child in children if not isinstance(child, _BLOCKS)]
        if not any(inner) and not self._matters(node, [x for c in own for x in ast.walk(c)]):
            return False
        for child in own:
            holder = [child] if isinstance(child, ast.expr) else ast.iter_child_nodes(child)
            for expression in (x for x in holder if isinstance(x, ast.expr)):
                self.found[expression] = None
                self.wanted |= {x.id for x in ast.walk(expression) if isinstance(x, ast.Name)}
        return True

    def _matters(self, statement: ast.AST, parts: list[ast.AST]) -> bool:
        match statement:
            case ast.Return() | ast.Break() | ast.Continue():
                return self.has_result
            case ast.Raise() | ast.Assert():
                return True
            case ast.Expr(ast.Call(ast.Name(name) | ast.Attribute(attr=name))) if name in _OUTPUT:
                return False
            case ast.Expr(ast.Call(ast.Name(name))):
                return name in self.locals or self.acts(name)
            case ast.Expr(ast.Call(ast.Attribute(owner))):
                return definitions.root_name(owner) in self.wanted & self.locals
        return any(
            isinstance(part, ast.Yield | ast.YieldFrom)
            or definitions.written_name(part) in self.wanted
            for part in parts
        )
