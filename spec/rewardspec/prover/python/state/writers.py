"""Which of the objects that exist now the user's loaded code can change, and at what line."""

import ast
import sys
from collections import Counter, defaultdict
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

from rewardspec.language.errors import Place
from rewardspec.source import definitions, heap, main_guards, sharing, unrun
from rewardspec.source.aliases import Analysis, Scope
from rewardspec.source.heap import is_a
from rewardspec.source.origin import Origin, is_our_module, is_users, origin_of
from rewardspec.source.points_to import May, Objects

_Call = tuple[FunctionType, list[May]]
_STEPS = 1_000_000
_LARGE = 1000
"""A package with more functions, such as a trainer's checkout, is searched last and only in part."""
_installed: set[str] = set()
"""Files that are not the user's own, and that a proof has read all the same."""
_partly_searched: set[str | None] = set()
_seen: dict[int, Any] = {}
_tables: dict[int, dict[Any, Any]] = {}
"""By id: what each small dict in `_seen` held then."""


def _is_readable(file: Any) -> bool:
    own = isinstance(file, str) and not file.startswith("<string") and is_users(file)
    return own or file in _installed


_analysis = Analysis(_is_readable)


def writer_of(owner: Any, key: str) -> Place | None:
    """A line that can change an attribute of an object, or a variable of a namespace or cell."""
    writes = _analysis.written(owner)
    return writes.get(key) or writes.get(None) or unrun.writer_of(owner, key)


def any_writer_of(collection: Any) -> Place | None:
    loaded = next(iter(_analysis.writes.get(id(sharing.memory_of(collection)), {}).values()), None)
    return loaded or unrun.any_writer_of(collection)


def as_first_seen(table: Any) -> dict[Any, Any] | None:
    """Its entries before any call that the prover made."""
    return _tables.get(id(table))


def was_cut_short() -> bool:
    return _analysis.cut_short


def cover_loaded(*roots: Any) -> None:
    """Take in the user's loaded modules, and all that these objects lead to. Each is read once."""
    _cover([*roots, *(module for module in list(sys.modules.values()) if id(module) not in _seen)])


def loaded_with(*roots: Any) -> Objects:
    """All that can be written to, once these objects have been taken in."""
    cover_loaded(*roots)
    return _analysis


def cover_module_of(function: FunctionType) -> None:
    """A file that a proof reads is searched in full, even if it is installed or in a large package."""
    file = function.__code__.co_filename
    if origin_of(file) is Origin.INSTALLED and file not in _installed:
        _installed.add(file)
        _cover([function.__globals__], only=file)
    elif file in _partly_searched:
        _cover([function.__globals__], only=file)


def _inside(obj: Any) -> list[Any]:
    if type(obj) is FunctionType:
        closed = [*map(heap.content, obj.__closure__ or ()), vars(obj).get("__wrapped__")]
        if not _is_readable(obj.__code__.co_filename):
            return closed
        return [*closed, obj.__globals__, *heap.defaults(obj).values()]
    if is_a(obj, ModuleType):
        names = heap.instance_dict(obj) or {}
        return [names] if _is_readable(names.get("__file__")) else []
    if is_a(obj, type):
        return [*obj.__bases__, *vars(obj).values()] if _is_readable(heap.file_of(obj)) else []
    if (found := heap.wrapped(obj)) is not None:
        return found
    cls = type(obj)
    if type(obj) is dict and "__builtins__" in obj:
        return [value for name, value in obj.items() if name != "__builtins__"]
    found = list(heap.items(obj) or ())
    ours = cls is SimpleNamespace or is_our_module(cls.__module__)
    if ours or (cls.__module__ != "builtins" and _is_readable(heap.file_of(cls))):
        found += [cls, *(heap.attribute(obj, name) for name in heap.attribute_names(obj))]
    return found


def _cover(roots: list[Any], only: str | None = None) -> None:
    """With `only`, the functions of that one file are searched, even if they have been seen."""
    found: dict[int, Any] = {}
    while roots:
        obj = roots.pop()
        if type(obj) in heap.ATOMS or id(obj) in found or (id(obj) in _seen and not only):
            continue
        found[id(obj)] = obj
        roots += _inside(obj)
    for key, obj in found.items():
        if type(obj) in (dict, Counter, defaultdict) and key not in _seen and len(obj) < _LARGE:
            _tables[key] = dict(obj)
    _seen.update(found)
    packages: dict[str, list[_Call]] = defaultdict(list)
    for call in _entry_points(list(found.values())):
        file = call[0].__code__.co_filename
        if file == only or (only is None and _is_readable(file)):
            packages[str(call[0].__globals__.get("__name__")).partition(".")[0]].append(call)
    small = [call for calls in packages.values() if len(calls) <= _LARGE for call in calls]
    scripts = [x for x in found.values() if type(x) is dict and "__builtins__" in x]
    _search(small, [] if only else scripts, _STEPS)
    for calls in (calls for calls in packages.values() if len(calls) > _LARGE):
        _partly_searched.update(function.__code__.co_filename for function, _ in calls)
        _search(calls, [], _STEPS // 10)
    _partly_searched.discard(only)


def _search(calls: list[_Call], scripts: list[dict[str, Any]], steps: int) -> None:
    limit, before = _analysis.steps + steps, None
    # An attribute can be given an object in one method, and be written through in another.
    while before != _analysis.fields:
        before, _analysis.results = dict(_analysis.fields), {}
        for names in scripts:
            _main_block(names)
        for function, args in calls:
            if _analysis.steps > limit:
                _analysis.cut_short = True
                return
            _analysis.run(function, args, {})


def _entry_points(objects: list[Any]) -> list[_Call]:
    """Every function, and for a method what its first argument may be."""
    instances: dict[type, list[Any]] = defaultdict(list)
    for obj in objects:
        instances[obj if is_a(obj, type) else type(obj)] += [] if is_a(obj, type) else [obj]
    calls: list[_Call] = []
    for cls, existing in instances.items():
        own = _analysis.of([cls])
        if _is_readable(heap.file_of(cls)):
            _analysis.remember_defaults(cls)
        for base in (x for x in cls.__mro__ if _is_readable(heap.file_of(x))):
            for name, member in vars(base).items():
                receiver = May(instance_of=own.be)
                if name not in definitions.CONSTRUCTORS:
                    receiver |= _analysis.of(existing)
                first = {classmethod: [own], staticmethod: []}.get(type(member), [receiver])
                for part in heap.wrapped(member) or [member]:
                    while type(part) is FunctionType:
                        calls.append((part, first))
                        part = vars(part).get("__wrapped__")
    methods = {id(function) for function, _ in calls}
    return calls + [(x, []) for x in objects if type(x) is FunctionType and id(x) not in methods]


def _main_block(names: dict[str, Any]) -> None:
    """What depends on `__name__` may or may not run, like a function's body."""
    file = names.get("__file__")
    module = definitions.module_at(str(file)) if _is_readable(file) else None
    if module is None or names.get("__name__") == "__main__":
        return
    if test := main_guards.test_in_function(module):
        _analysis.write(names, "__name__", Place(str(file), test.lineno))
    for node in main_guards.of_script(module):
        stored = [x for x in ast.walk(node) if isinstance(x, ast.Name) and x.id not in names]
        variables = {x.id: May() for x in stored if isinstance(x.ctx, ast.Store)}
        scope = Scope(_analysis, names, str(file), variables=variables)
        _analysis.begin()
        for statement in (*node.body, *node.orelse) if isinstance(node, ast.If) else [node]:
            scope.visit(statement)
