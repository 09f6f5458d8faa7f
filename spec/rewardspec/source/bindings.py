"""Every value that a name in a function may stand for: a global, a cell, or an import of its own."""

import ast
import contextlib
import dis
import importlib
import sys
from collections.abc import Iterator
from types import FunctionType
from typing import Any

from rewardspec.source import heap
from rewardspec.source.definitions import Definition, names_in, nested_codes
from rewardspec.source.libraries import library_named

Binding = tuple[str, Any]


def of(function: FunctionType, node: Definition | None) -> tuple[dict[str, Any], list[Binding]]:
    """The last value of each name, and the others that it has on some branch or in some scope."""
    known = function.__globals__
    outer = {name: known[name] for name in names_in(function.__code__) if name in known}
    inner = [*heap.closure(function).items(), *(imported_in(node, function) if node else ())]
    scope = outer | dict(inner)
    twice = sorted(outer.keys() & dict(inner).keys())
    read = [(name, outer[name]) for name in twice if _reads_global(function, name)]
    return scope, [(name, value) for name, value in (*read, *inner) if value is not scope[name]]


def _reads_global(function: FunctionType, name: str) -> bool:
    steps = (x for code in nested_codes(function.__code__) for x in dis.get_instructions(code))
    return any(x.argval == name and x.opname in ("LOAD_GLOBAL", "LOAD_NAME") for x in steps)


def imported_in(node: Definition, function: FunctionType) -> Iterator[Binding]:
    """The user's own code that a function imports in its body. A name may come more than once."""
    package = function.__globals__.get("__package__")
    for each in ast.walk(node):
        with contextlib.suppress(ImportError):
            if isinstance(each, ast.Import):
                for alias in (a for a in each.names if library_named(a.name) is None):
                    module, top = importlib.import_module(alias.name), alias.name.split(".")[0]
                    yield alias.asname or top, module if alias.asname else sys.modules[top]
            elif isinstance(each, ast.ImportFrom) and (
                each.level or not library_named(each.module)
            ):
                wanted = [alias.name for alias in each.names]
                names = {"__package__": package}
                module = __import__(each.module or "", names, None, wanted, each.level)
                yield from ((a.asname or a.name, getattr(module, a.name, None)) for a in each.names)
