"""A function's syntax, in a form that comments, layout and the Python version do not change."""

import ast
import linecache
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

_NOT_MEANING = {"ctx", "kind", "type_comment"}
_MUTATORS = {"add", "append", "clear", "pop", "popitem", "move_to_end", "setdefault", "update"}


def definition_of(function: FunctionType) -> Definition | None:
    """The syntax of this very function, not of one that it wraps. None if it has no source."""
    code = function.__code__
    linecache.checkcache(code.co_filename)
    source = "".join(linecache.getlines(code.co_filename, function.__globals__))
    candidates = _definitions(source).get((code.co_name, code.co_firstlineno), [])
    if len(candidates) > 1:
        candidates = [node for node in candidates if _is_source_of(node, code)]
    return candidates[0] if candidates else None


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


@lru_cache(maxsize=64)
def _definitions(source: str) -> dict[tuple[str, int], list[Definition]]:
    found: dict[tuple[str, int], list[Definition]] = {}
    try:
        tree = ast.parse(source)
    except SyntaxError:  # the file was edited after it was imported
        return found
    for node in ast.walk(tree):
        if isinstance(node, ast.Lambda):
            found.setdefault(("<lambda>", node.lineno), []).append(node)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            first = min(each.lineno for each in (node, *node.decorator_list))
            found.setdefault((node.name, first), []).append(node)
    return found


def _is_source_of(node: Any, code: CodeType) -> bool:
    """Tells apart the lambdas on one line: by place, and by how many more each one holds."""
    places: list[Any] = [place for place in code.co_positions() if place[3]]
    if not places:  # Python 3.12 gives no place to a lambda that returns a constant
        alone = compile(ast.Expression(node), "", "eval").co_consts[-1]
        return isinstance(alone, CodeType) and _behaviour(alone) == _behaviour(code)
    start, end = (node.lineno, node.col_offset), (node.end_lineno, node.end_col_offset)
    within = any(
        start <= (line, column) and (end_line, end_column) <= end
        for line, end_line, column, end_column in places
    )
    return within and _lambdas_in(code) == sum(
        isinstance(each, ast.Lambda) for each in ast.walk(node.body)
    )


def _behaviour(code: CodeType) -> str:
    return ascii((code.co_code, code.co_consts, code.co_names, code.co_varnames))


def _lambdas_in(code: CodeType) -> int:
    inner = [each for each in code.co_consts if isinstance(each, CodeType)]
    return sum((each.co_name == "<lambda>") + _lambdas_in(each) for each in inner)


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
