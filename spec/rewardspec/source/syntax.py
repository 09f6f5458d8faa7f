"""A function's syntax, in a form that comments, layout and the Python version do not change."""

import ast
from collections.abc import Iterator
from typing import Any

from rewardspec.source.definitions import Definition

_NOT_MEANING = {"ctx", "kind", "type_comment"}
_MUTATORS = {"add", "append", "clear", "pop", "popitem", "move_to_end", "setdefault", "update"}


def body_of(node: Definition) -> list[ast.AST]:
    return [node.body] if isinstance(node, ast.Lambda) else list(node.body)


def canonical(node: Any) -> Any:
    """Syntax as nested lists. Empty fields are left out, because each Python adds some."""
    if isinstance(node, list):
        return [canonical(item) for item in node if not _is_docstring(item)]
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.JoinedStr):
        return ["JoinedStr", *_pieces(node)]
    if not isinstance(node, ast.AST):
        return node
    fields = [(name, value) for name, value in ast.iter_fields(node) if name not in _NOT_MEANING]
    kept = [[name, canonical(value)] for name, value in fields if value not in (None, [])]
    return [type(node).__name__, *kept]


def dotted_names(nodes: list[ast.AST]) -> Iterator[tuple[str, ...]]:
    """Each name that the code mentions, with the attributes that follow it."""
    for node in nodes:
        attributes: list[str] = []
        while isinstance(node, ast.Attribute):
            attributes.insert(0, node.attr)
            node = node.value
        if isinstance(node, ast.Name):
            yield (node.id, *attributes)
        else:
            yield from dotted_names(list(ast.iter_child_nodes(node)))


def changed_names(definition: Definition) -> set[str]:
    """The names of the variables and containers that a function writes to, such as a memo."""
    names: set[str] = set()
    for node in ast.walk(definition):
        match node:
            case ast.Global(names=declared) | ast.Nonlocal(names=declared):
                names.update(declared)
            case ast.Subscript(value=ast.Name(id=name), ctx=ast.Store() | ast.Del()):
                names.add(name)
            case ast.Call(func=ast.Attribute(value=ast.Name(id=name), attr=method)):
                names.update([name] if method in _MUTATORS else [])
    return names


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _pieces(node: ast.JoinedStr) -> list[Any]:
    """An f-string's text and fields in turn. Versions differ in where they split the text."""
    pieces: list[Any] = [""]
    for value in node.values:
        if isinstance(value, ast.Constant):
            pieces[-1] += value.value
        else:
            pieces += [canonical(value), ""]
    return pieces
