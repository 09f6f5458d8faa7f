"""Recognises a call of `unittest.mock.patch` by its file's imports, which may not have run."""

import ast
import re
from functools import cache
from pathlib import Path
from typing import Any

from rewardspec.source.definitions import Module, module_at

_PATCH = ("unittest.mock.patch", "mock.patch")
_KINDS = ("", ".object", ".dict", ".multiple")
_OF_TESTS = re.compile(r"test_.*|.*_test")
UNKNOWN = "*"
"""Stands for a part of a name that is computed."""


def kind_of(node: ast.expr, file: str) -> str | None:
    """`patch`, `patch.object`, `patch.dict` or `patch.multiple`, if this is a call of one."""
    module = module_at(file)
    if not (isinstance(node, ast.Call) and module and (spellings := _spellings(module))):
        return None
    return spellings.get(ast.unparse(node.func))


@cache
def _spellings(module: Module) -> dict[str, str]:
    """A module of tests has none, since what it patches is put back before any training."""
    imported: list[tuple[str, str]] = []
    has_tests = False
    for node in ast.walk(module.tree):
        has_tests |= isinstance(node, ast.FunctionDef) and node.name.startswith("test")
        for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
            name = "patch" if alias.name == "*" else alias.name
            home = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            imported.append((alias.asname or name, home + name))
    uses_pytest = any(x.partition(".")[0] == "pytest" for _, x in imported)
    if uses_pytest or (has_tests and _OF_TESTS.fullmatch(Path(module.file).stem)):
        return {}
    return {
        name + patch.removeprefix(full) + kind: f"patch{kind}"
        for name, full in imported
        for patch in _PATCH
        if f"{patch}.".startswith(f"{full}.")
        for kind in _KINDS
    }


def argument(call: ast.Call, position: int, *names: str) -> ast.expr | None:
    named = (each.value for each in call.keywords if each.arg in names)
    return next(iter(call.args[position:]), None) or next(named, None)


def text_of(node: ast.AST | None, names: dict[str, Any]) -> str:
    """The dotted name that an argument spells."""
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.Name(name) | ast.FormattedValue(ast.Name(name)) if type(names.get(name)) is str:
            return str(names[name])
        case ast.JoinedStr(parts):
            return "".join(text_of(part, names) for part in parts)
        case ast.BinOp(left, ast.Add(), right):
            return text_of(left, names) + text_of(right, names)
    return UNKNOWN
