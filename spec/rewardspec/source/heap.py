"""Looks at live objects without running any code of theirs."""

import functools
import sys
from collections import deque
from collections.abc import Iterable
from types import (
    CellType,
    FunctionType,
    MappingProxyType,
    MemberDescriptorType,
    MethodType,
)
from typing import Any

MAX_TABLE = 20_000
"""No proof reads a collection with more items than this."""
MISSING: Any = object()
ATOMS = frozenset({bool, int, float, complex, str, bytes, type(None)})
MUTABLE = (dict, list, set, deque, bytearray)
CACHE = type(functools.cache(len))
_COLLECTIONS = (list, tuple, set, frozenset, deque)
_WRAPPED: dict[type, tuple[str, ...]] = {
    MethodType: ("__func__", "__self__"),
    classmethod: ("__func__",),
    staticmethod: ("__func__",),
    property: ("fget", "fset", "fdel"),
    functools.cached_property: ("func",),
    functools.partial: ("func", "args", "keywords"),
    CACHE: ("__wrapped__",),
}


def is_a(obj: Any, kinds: Any) -> bool:
    """`isinstance`, which would ask a lazy proxy for its `__class__`."""
    return issubclass(type(obj), kinds)


def static(cls: type, name: str) -> Any:
    """A class's attribute as it is stored, or MISSING."""
    return next((vars(base)[name] for base in cls.__mro__ if name in vars(base)), MISSING)


def instance_dict(obj: Any) -> dict[str, Any] | None:
    try:
        names = object.__getattribute__(obj, "__dict__")
    except (AttributeError, TypeError):
        return None
    return names if type(names) is dict else None


def attribute(obj: Any, name: str) -> Any:
    """An attribute as it is stored on an object or on its class, or MISSING."""
    if is_a(obj, type):
        return static(obj, name)
    if is_a(obj, tuple) and name in getattr(type(obj), "_fields", ()):
        return tuple.__getitem__(obj, obj._fields.index(name))
    if name in (own := instance_dict(obj) or {}):
        return own[name]
    member = static(type(obj), name)
    if type(member) is not MemberDescriptorType:
        return member
    try:
        return member.__get__(obj)
    except AttributeError:
        return MISSING


def attribute_names(obj: Any) -> list[str]:
    """What an instance stores, in its dict or in slots."""
    slots = [
        name
        for base in type(obj).__mro__
        if "__slots__" in vars(base)
        for name, member in vars(base).items()
        if type(member) is MemberDescriptorType and not name.startswith("__")
    ]
    return [*(instance_dict(obj) or ()), *slots]


def file_of(cls: type) -> str | None:
    """Where a class was written. Its module may no longer be loaded, as in `diff`."""
    methods = (x.__code__.co_filename for x in vars(cls).values() if type(x) is FunctionType)
    module = instance_dict(sys.modules.get(cls.__module__)) or {}
    return module.get("__file__") or next((x for x in methods if not x.startswith("<")), None)


def content(cell: CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return MISSING


def cells(function: FunctionType) -> dict[str, CellType]:
    return dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))


def closure(function: FunctionType) -> dict[str, Any]:
    """What its cells hold, but for those that are still empty."""
    contents = {name: content(cell) for name, cell in cells(function).items()}
    return {name: value for name, value in contents.items() if value is not MISSING}


def defaults(function: FunctionType) -> dict[str, Any]:
    code = function.__code__
    names = reversed(code.co_varnames[: code.co_argcount])
    positional = dict(zip(names, reversed(function.__defaults__ or ()), strict=False))
    return positional | (function.__kwdefaults__ or {})


def items(obj: Any) -> Iterable[Any] | None:
    """What a collection holds, the keys of a dict included. None for anything else."""
    if type(obj) is MappingProxyType:
        return [*obj, *obj.values()] if len(obj) <= MAX_TABLE else ()
    if is_a(obj, dict):
        return [*dict.keys(obj), *dict.values(obj)] if dict.__len__(obj) <= MAX_TABLE else ()
    kind: Any = next((kind for kind in _COLLECTIONS if is_a(obj, kind)), None)
    if kind is None:
        return None
    return list(kind.__iter__(obj)) if kind.__len__(obj) <= MAX_TABLE else ()


def wrapped(obj: Any) -> list[Any] | None:
    """What a method, property, partial or cache is made of. None for anything else."""
    names = _WRAPPED.get(type(obj))
    return [getattr(obj, name) for name in names] if names else None


def answers(obj: Any) -> list[Any]:
    """What a `functools.cache` holds. Anything else holds none."""
    if type(obj) is not CACHE:
        return []
    from rewardspec.source.private_apis import cached_entries  # which scoring must not need

    return [answer for _, answer in cached_entries(obj)]
