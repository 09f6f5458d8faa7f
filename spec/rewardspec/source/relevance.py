"""The expressions of a function that can affect its result: a backward slice, by variable name.

What is left out only steers printing and logging, such as a debug flag or a step counter.
"""

import ast
from collections.abc import Callable, Iterable

from rewardspec.source import definitions
from rewardspec.source.definitions import Definition
from rewardspec.source.second_names import second_names, shared, under_every_name

_OUTPUT = frozenset(
    {"print", "write", "flush", "log", "debug", "info", "warning", "error", "exception", "critical"}
)
_BLOCKS = (ast.stmt, ast.ExceptHandler, ast.match_case)


Acts = Callable[[ast.expr], bool]
"""Whether a call of this may change its arguments."""


def _changed_by(nodes: Iterable[ast.AST], acts: Acts) -> set[str | None]:
    """The variables whose values these nodes change in place."""
    found: set[str | None] = set()
    for node in nodes:
        if not isinstance(node, ast.Name):
            found.add(definitions.written_name(node))
        if isinstance(node, ast.AugAssign):
            found.update(shared(node.target))
        if (
            isinstance(node, ast.Call)
            and definitions.last_name(node.func) not in _OUTPUT
            and acts(node.func)
        ):
            passed = (*node.args, *(each.value for each in node.keywords))
            found.update(name for each in passed for name in shared(each))
    return found


def _is_output(statement: ast.AST) -> bool:
    call = statement.value if isinstance(statement, ast.Expr) else None
    return isinstance(call, ast.Call) and definitions.last_name(call.func) in _OUTPUT


def _guarded_by(node: ast.AST) -> list[ast.stmt]:
    """The statements whose errors this one catches."""
    if isinstance(node, ast.With):
        calls = (each.context_expr for each in node.items)
        suppresses = any(
            isinstance(x, ast.Call) and definitions.last_name(x.func) == "suppress" for x in calls
        )
        return node.body if suppresses else []
    return node.body if isinstance(node, ast.Try) and node.handlers else []


def changes_arguments(function: Definition, acts: Acts) -> bool:
    """Whether it writes into one of its parameters."""
    nodes = list(ast.walk(function))
    changed = under_every_name(_changed_by(nodes, acts), list(second_names(nodes)))
    return any(arg.arg in changed for arg in definitions.parameters(function))


def relevant(function: Definition, acts: Acts) -> list[ast.expr]:
    if isinstance(function, ast.Lambda):
        return [function.body]
    return _Slice(function, acts).expressions()


class _Slice:
    def __init__(self, function: ast.FunctionDef | ast.AsyncFunctionDef, acts: Acts) -> None:
        self.function, self.acts = function, acts
        self.locals = definitions.bound_names(function)
        self.parameters = {arg.arg for arg in definitions.parameters(function)}
        self.wanted = set(self.parameters)
        self.found: dict[ast.expr, None] = {}
        returns = any(isinstance(x, ast.Return) and x.value for x in ast.walk(function))
        self.has_result = returns or changes_arguments(function, acts)
        self.aliases = list(second_names(ast.walk(function)))

    def expressions(self) -> list[ast.expr]:
        before = -1
        while before < (before := len(self.found)):
            for statement in self.function.body:
                self._take(statement)
        return list(self.found)

    def _take(self, node: ast.AST, is_caught: bool = False) -> bool:
        """Whether the statement matters. If so, its own expressions are taken in."""
        children = list(ast.iter_child_nodes(node))
        # A block that prints, and does nothing else that matters, is taken not to fail.
        is_caught = is_caught and not any(map(_is_output, ast.walk(node)))
        inner = [self._take(child, is_caught) for child in children if isinstance(child, _BLOCKS)]
        own = [child for child in children if not isinstance(child, _BLOCKS)]
        parts = [x for child in own for x in ast.walk(child)]
        if not (any(inner) or is_caught or self._matters(node, parts)):
            return False
        for statement in _guarded_by(node):  # whether it raises decides what runs next
            self._take(statement, is_caught=True)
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
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name)))) if _is_output(statement):
                return name in (self.wanted & self.locals) - self.parameters  # a tally's own `log`
            case ast.Expr() if _is_output(statement):
                return False
            case ast.Expr(ast.Call(ast.Name(name))) if name in self.locals:
                return True
        if any(isinstance(part, ast.Yield | ast.YieldFrom) for part in parts):
            return True
        changed = _changed_by(parts, self.acts)
        match statement:
            case ast.Expr(ast.Call(ast.Attribute(owner))):
                changed = (changed | {definitions.root_of(owner)}) & self.locals
        bound = {definitions.written_name(x) for x in parts if isinstance(x, ast.Name)}
        return bool((bound | under_every_name(changed, self.aliases)) & self.wanted)
