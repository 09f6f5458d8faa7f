"""Finds the syntax tree of the code that really runs.

The file is compiled again, and a function is read only if that gives its very code object. So a
decorator, a stale file or a patched function cannot make the prover read something else.
"""

import ast
import linecache
import sys
import warnings
from collections.abc import Iterator
from functools import cache, cached_property
from types import CodeType, FunctionType
from typing import Any

from rewardspec.language.errors import Unsupported

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp

_MUTATORS = frozenset(
    [
        "add",
        "append",
        "appendleft",
        "clear",
        "discard",
        "extend",
        "insert",
        "move_to_end",
        "pop",
        "popitem",
        "popleft",
        "remove",
        "reverse",
        "setdefault",
        "sort",
        "subtract",
        "update",
    ]
)
_CONSTRUCTORS = ("__init__", "__post_init__", "model_post_init")


class Module:
    def __init__(self, file: str, text: str) -> None:
        self.file = file
        with warnings.catch_warnings(action="ignore"):
            self.tree = ast.parse(text, file)
            self.codes = set(_nested(compile(self.tree, file, "exec", dont_inherit=True)))
        self.definitions = [node for node in ast.walk(self.tree) if isinstance(node, Definition)]

    def definition(self, code: CodeType) -> Definition | None:
        if code not in self.codes:
            return None
        found = [
            node
            for node in self.definitions
            if _heading(node) == (code.co_name, code.co_firstlineno)
        ]
        if len(found) > 1:  # lambdas on one line: the innermost whose body holds every instruction
            spans = [p for p in code.co_positions() if None not in p and p[2:] != (0, 0)]
            found = [node for node in found if spans and all(_holds(node, span) for span in spans)][
                -1:
            ]
        return found[0] if found else None

    @cached_property
    def changed(self) -> dict[str, int]:
        """The outer variables and `.attributes` that some function here changes, with a line."""
        found: dict[str, int] = {}
        for function in self.definitions:
            building = getattr(function, "name", "") in _CONSTRUCTORS
            for node in _own_nodes(function):
                if isinstance(node, ast.Global | ast.Nonlocal):
                    stored = _stored_names(function)
                    found |= {name: node.lineno for name in node.names if name in stored}
                elif (target := _changed_by(node)) is not None:
                    if isinstance(target, ast.Attribute) and not building:
                        found[f".{target.attr}"] = target.lineno
                    elif isinstance(target, ast.Name) and target.id not in bound_names(function):
                        found[target.id] = target.lineno
        return found


def _changed_by(node: ast.AST) -> ast.expr | None:
    target: ast.expr
    match node:
        case ast.Attribute(ctx=ast.Store() | ast.Del()):
            return node
        case ast.Subscript(ctx=ast.Store() | ast.Del()):
            target = node.value
        case ast.Call(func=ast.Attribute(attr=name, value=receiver)) if name in _MUTATORS:
            target = receiver
        case _:
            return None
    while isinstance(target, ast.Subscript):
        target = target.value
    return target


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _heading(node: Definition) -> tuple[str, int]:
    if isinstance(node, ast.Lambda):
        return "<lambda>", node.lineno
    return node.name, min([node.lineno, *(each.lineno for each in node.decorator_list)])


def _holds(node: Definition, span: tuple[int | None, ...]) -> bool:
    if not isinstance(node, ast.Lambda):
        return False
    line, end_line, column, end_column = (number or 0 for number in span)
    body = node.body
    starts_inside = (body.lineno, body.col_offset) <= (line, column)
    return starts_inside and (end_line, end_column) <= (
        body.end_lineno or 0,
        body.end_col_offset or 0,
    )


@cache
def module_at(file: str) -> Module | None:
    try:
        return Module(file, text) if (text := "".join(linecache.getlines(file))) else None
    except (SyntaxError, ValueError):
        return None


def definition_of(function: FunctionType) -> tuple[Module, Definition]:
    if sys.flags.optimize:
        raise Unsupported("Python runs with -O, which drops `assert`", "run without -O")
    module = module_at(function.__code__.co_filename)
    if module is None or (node := module.definition(function.__code__)) is None:
        raise Unsupported(
            f"no source file compiles to the code of `{function.__qualname__}`",
            "define it in a .py file, and do not rewrite its code when it is imported",
        )
    return module, node


def lambda_body(function: Any) -> str | None:
    """The expression that a lambda returns, as text."""
    module = module_at(function.__code__.co_filename)
    node = module and module.definition(function.__code__)
    return ast.unparse(node.body) if isinstance(node, ast.Lambda) else None


def _parameters(node: Definition) -> list[ast.arg]:
    args = node.args
    return [
        *args.posonlyargs,
        *args.args,
        *args.kwonlyargs,
        *filter(None, (args.vararg, args.kwarg)),
    ]


@cache
def _own_nodes(function: Definition) -> list[ast.AST]:
    """The nodes that run in this function's scope. A comprehension's targets do not."""
    nodes: list[ast.AST] = []
    stack: list[ast.AST] = [function.body] if isinstance(function, ast.Lambda) else [*function.body]
    while stack:
        nodes.append(node := stack.pop())
        if isinstance(node, Definition):
            stack += [*node.args.defaults, *filter(None, node.args.kw_defaults)]
            stack += getattr(node, "decorator_list", [])
        elif isinstance(node, ast.comprehension):
            stack += [node.iter, *node.ifs]
        elif not isinstance(node, ast.ClassDef):
            stack += ast.iter_child_nodes(node)
    return nodes


@cache
def _stored_names(function: Definition) -> frozenset[str]:
    names = set()
    for node in _own_nodes(function):
        match node:
            case ast.Name(ctx=ast.Store() | ast.Del()):
                names.add(node.id)
            case ast.alias():
                names.add(node.asname or node.name.partition(".")[0])
            case ast.MatchMapping(rest=str(name)):
                names.add(name)
            case ast.keyword():
                pass
            case _ if isinstance(name_ := getattr(node, "name", None), str):
                names.add(name_)
    return frozenset(names)


@cache
def declared(function: Definition, kind: type[ast.Global] | type[ast.Nonlocal]) -> frozenset[str]:
    return frozenset(
        name for node in _own_nodes(function) if isinstance(node, kind) for name in node.names
    )


@cache
def bound_names(function: Definition) -> frozenset[str]:
    """The function's local variables."""
    outer = declared(function, ast.Global) | declared(function, ast.Nonlocal)
    return _stored_names(function) - outer | {arg.arg for arg in _parameters(function)}


@cache
def is_generator(function: Definition) -> bool:
    return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in _own_nodes(function))
