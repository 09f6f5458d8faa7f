"""Sorts the attributes of a class or an object for a fingerprint.

Each is described with its owner, or is known here to be machinery, or is left over. What is left
over is described for a citation, so an attribute of a kind that nobody foresaw still counts.
"""

import inspect
import sys
from collections.abc import Container, Iterator
from enum import Enum, ReprEnum
from functools import cache, cached_property, partialmethod
from types import FunctionType
from typing import Any

from rewardspec.source import heap, reflection
from rewardspec.source.libraries import library_of

_ADDED_BY_PYTHON = ("_abc_impl", "__annotate__", "__annotate_func__", "__weakref__")
"""Python 3.11.2 leaves another class's `__weakref__` in a dataclass with slots."""
_RECORDS = (
    {"__doc__", "__firstlineno__", "__static_attributes__", "__slotnames__", "__signature__"}
    | {"__annotations_cache__", "__conditional_annotations__", "__classdictcell__"}
    | {"__orig_bases__", "__orig_class__", "__parameters__", "__type_params__", "__class_vars__"}
    | {"__total__", "__readonly_keys__", "__mutable_keys__", "__closed__", "__extra_items__"}
    | {"__protocol_attrs__", "__non_callable_proto_members__", "__callable_proto_members_only__"}
    | {"__final__", "__override__", "__isabstractmethod__", "__deprecated__"}
    | {"__attrs_attrs__", "__attrs_own_setattr__", "__attrs_props__"}
)
"""What Python and the makers of classes note about source that is described already."""
_MAKERS = ("collections", "dataclasses", "enum", "functools", "pydantic", "reprlib", "typing")
"""The methods that these add to a class vary with Python's version."""
_WRAPS = ("__func__", "__wrapped__", "fget", "func")


def is_special(name: str) -> bool:
    return name.startswith("_") and name.endswith("_")


def is_written(cls: type, name: str, item: Any) -> bool:
    """Whether a class's attribute was written in its body, and not added by Python or a library."""
    if name in getattr(cls, "__members__", ()) or name in _ADDED_BY_PYTHON:
        return False
    inner = getattr(item, "__func__", item)
    if isinstance(inner, FunctionType):
        inner = inspect.unwrap(inner)
        is_own = library_of(inner) is None and inner.__module__ is not None
        return is_own and not _is_generated(name, inner)
    if _wraps_own_code(item):
        return True
    if is_special(name):
        return False
    managed = hasattr(item, "__get__") and library_of(item) is not None
    return not managed or isinstance(item, property | cached_property) or callable(item)


def _is_generated(name: str, function: FunctionType) -> bool:
    return name.startswith("__") and function.__code__.co_filename.startswith("<string")


def _wraps_own_code(item: Any) -> bool:
    """Whether decorators, in any number, were put around a function of the user's."""
    if isinstance(item, partialmethod) or not hasattr(type(item), "__get__"):
        return False
    for _ in range(sys.getrecursionlimit()):
        if isinstance(item, FunctionType) and library_of(item) is None:
            return True
        if (item := next((getattr(item, x) for x in _WRAPS if hasattr(item, x)), None)) is None:
            break
    return False


def left_in_class(cls: type, described: Container[str]) -> Iterator[tuple[str, list[Any]]]:
    """Each attribute's name, and the values that tell what it is."""
    for name, item in vars(cls).items():
        inner = getattr(item, "__func__", item)
        if isinstance(item, partialmethod):
            yield name, [item.func, item.args, item.keywords]
        elif type(inner) is FunctionType and library_of(inner):
            is_known = name in described and (name.endswith("__") or library_of(inner) in _MAKERS)
            if not (is_known or _is_added_method(name, inner)):
                yield name, [library_of(inner), inner]
        elif name not in described and not _is_machinery(cls, name, inner):
            yield name, [item]


def _is_added_method(name: str, function: FunctionType) -> bool:
    """A maker's public function, such as `asdict`, is in a class only if the user put it there."""
    is_public = function.__qualname__ == function.__name__ and function.__name__[0] != "_"
    is_added = name == "model_post_init" or (name[0] == "_" and not is_public)
    return is_added and library_of(function) in _MAKERS


def _is_machinery(cls: type, name: str, item: Any) -> bool:
    if name in getattr(cls, "__members__", ()) or name in _ADDED_BY_PYTHON:
        return True
    if name == "__match_args__" or (isinstance(item, FunctionType) and _is_generated(name, item)):
        return any(hasattr(cls, x) for x in ("__dataclass_fields__", "_fields", "__attrs_attrs__"))
    is_field = issubclass(cls, tuple) and name in getattr(cls, "_fields", ())
    if is_field or getattr(item, "__objclass__", None) is cls:  # or a slot
        return True
    if issubclass(cls, Enum) and is_special(name):
        is_of_its_values = hasattr(item, "__objclass__") and issubclass(cls, ReprEnum)
        if is_of_its_values or (name[1] != "_" and name != "_missing_"):  # Enum reserves these
            return True
    return _is_record(name, item)


def _is_record(name: str, item: Any) -> bool:
    if name in _RECORDS or (name.startswith("__") and "pydantic" in name):
        return True
    return reflection.is_bookkeeping(name) and not (callable(item) or hasattr(item, "__get__"))


def left_in_object(value: Any, described: Container[str]) -> dict[str, Any]:
    """Of an object whose every attribute counts, such as a module or an instance of the user's."""
    stored = {name: heap.attribute(value, name) for name in heap.attribute_names(value)}
    return {
        name: item
        for name, item in stored.items()
        if not (name in described or item is heap.MISSING)
        and not (name in _ADDED_BY_PYTHON or _is_record(name, item))
    }


def put_on(value: Any) -> dict[str, Any]:
    """What a library's object holds beside its own state, as after `scale.weight = 2`."""
    if is_exported(value):  # a change to it is a patch of the library
        return {}
    wrapped = getattr(value, "__wrapped__", getattr(value, "__func__", None))
    copied = getattr(wrapped, "__dict__", {})
    held = {} if inspect.ismethod(value) else dict(getattr(value, "__dict__", {}))
    if isinstance(value, FunctionType) and wrapped is not None:  # such as a `ContextDecorator`
        cells = heap.closure(value).items()
        held |= {k: x for k, x in cells if library_of(x) is None}
    cls: type = type(value)
    return {
        name: item
        for name, item in held.items()
        if not (name.startswith("__") or name in _named_by(cls) or name == "registry")
        and copied.get(name, heap.MISSING) is not item
        and not (_is_helper(item) or (item is wrapped and callable(item)))
    }


def _is_helper(item: Any) -> bool:
    """Such as the `cache_parameters` and `register` that functools gives a wrapper."""
    is_function = isinstance(function := getattr(item, "__func__", item), FunctionType)
    return is_function and library_of(function) in ("functools", "collections", "weakref")


def is_exported(value: Any) -> bool:
    home = sys.modules.get(getattr(value, "__module__", None) or "")
    name = getattr(value, "__name__", None)
    is_held = isinstance(name, str) and getattr(home, "__dict__", {}).get(name) is value
    return is_held and library_of(home) is not None


@cache
def _named_by(cls: type) -> frozenset[str]:
    """The attributes that a class's own code knows of."""
    held = [x for base in cls.__mro__ for x in vars(base).values()]
    parts = (part for x in held for part in heap.wrapped(x) or [x])
    codes = (x.__code__ for x in parts if type(x) is FunctionType)
    return frozenset(dir(cls)).union(*(code.co_names for code in codes))
