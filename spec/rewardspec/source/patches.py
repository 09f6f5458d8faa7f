"""What the user's modules change in libraries as they are imported, such as `math.e = 3`.

It holds for the whole process, and a fingerprint knows a large library by its name alone.
"""

import ast
import sys
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

from rewardspec.source import definitions, heap
from rewardspec.source.aliases import Analysis, Scope
from rewardspec.source.coverage import is_inert
from rewardspec.source.origin import is_our_module, is_users

_OF_THE_MACHINE = ("path", "environ")
"""Tables that say where things are."""
_PLUMBING = ("sys", "logging")


def in_libraries(counts: Callable[[ModuleType], object] = bool) -> dict[str, Any]:
    """By its dotted name, each value that is changed in a module that counts, as it is now."""
    analysis = Analysis(_is_own, unknown_callers=False)
    for module in list(sys.modules.values()):
        if _is_own(heap.attribute(module, "__file__")):
            _go_through(vars(module), analysis)
    modules = [x for x in analysis.objects.values() if _is_library(x) and counts(x)]
    found = dict(each for x in modules for each in _changed_in(x, analysis))
    return {name: found[name] for name in sorted(found)}


def _is_own(file: Any) -> bool:
    return type(file) is str and file.endswith(".py") and is_users(file)


def _is_library(obj: Any) -> bool:
    if not heap.is_a(obj, ModuleType) or _is_own(heap.attribute(obj, "__file__")):
        return False
    name = heap.attribute(obj, "__name__")
    is_ours = name == "rewardspec" or is_our_module(name)
    return not is_ours and str(name).partition(".")[0] not in _PLUMBING


def _go_through(names: dict[str, Any], analysis: Analysis) -> None:
    module = definitions.module_at(names["__file__"])
    variables = {name: analysis.of([value]) for name, value in names.items()}
    scope = Scope(analysis, names, names["__file__"], variables=variables)
    for node in module.tree.body if module else ():
        analysis.begin()
        if isinstance(node, ast.ImportFrom):
            analysis.of([sys.modules.get(definitions.source_module(node, names))])
        if not (isinstance(node, definitions.Definition) or definitions.is_main_block(node)):
            scope.visit(node)


def _changed_in(module: ModuleType, analysis: Analysis) -> Iterator[tuple[str, Any]]:
    """Its own variables, and the classes, tables and objects that they hold."""
    rebound = analysis.written(module)
    for name, value in list(vars(module).items()):
        label = f"{module.__name__}.{name}"
        if name in rebound or (None in rebound and not name.startswith("_")):
            yield label, value
        elif not (
            name in _OF_THE_MACHINE
            or name.startswith("__")
            or heap.is_a(value, ModuleType)
            or is_inert(value)
        ):
            for key in analysis.written(value):
                if heap.items(value) is None and type(key) is str:
                    yield f"{label}.{key}", heap.attribute(value, key)
                else:
                    yield label, dict(vars(value)) if heap.is_a(value, type) else value
