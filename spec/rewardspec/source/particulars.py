"""What the description of a value leaves out, and only a citation's finest digest holds.

Nearly all code has some of these, so they cannot join a digest that is stored already.
"""

import dataclasses
import enum
import inspect
import types
import typing
from collections.abc import Callable
from typing import Any

from pydantic import BaseModel

from rewardspec.source import heap, members
from rewardspec.source.libraries import library_of
from rewardspec.source.origin import is_standard_module

Order = Callable[[Any], str]
"""Sorts any values alike in every process."""

_FIELD_SETTINGS = ("discriminator", "frozen", "init", "exclude_if")
_OF_A_TYPE_VARIABLE = ("__bound__", "__constraints__")


def identity(value: Any, order: Order) -> list[Any]:
    """Tells it from another with the same description. It is plain JSON."""
    if typing.get_origin(value) in (typing.Union, types.UnionType):
        # pydantic takes the first member that fits. None fits only None, wherever it stands.
        keys = [order(x) for x in typing.get_args(value) if x is not type(None)]
        return [sorted(keys).index(key) for key in keys]
    if library_of(value) in (None, "rewardspec", "typing"):
        return []
    if isinstance(value, types.MethodDescriptorType | types.WrapperDescriptorType):
        return [value.__qualname__]
    if not members.is_exported(value):
        return []
    path = value.__module__.split(".")
    # Python's versions move code among private modules. Other libraries keep namesakes in them.
    return [x for x in path if not (x.startswith("_") and is_standard_module(path[0]))]


def settings(value: Any, order: Order) -> dict[str, Any]:
    """More values that decide what it does."""
    if isinstance(value, typing.TypeVar):
        has_default = getattr(value, "has_default", lambda: False)()
        return _attributes(value, *_OF_A_TYPE_VARIABLE, *["__default__"] * has_default)
    if library_of(value) is not None:
        return {} if members.is_exported(value) else _of_wrapper(value, order)
    if isinstance(value, type):
        return _of_class(value)
    found: dict[str, Any] = {}
    if isinstance(value, BaseModel):
        found["fields_set"] = value.model_fields_set
    if (made_as := heap.attribute(value, "__orig_class__")) is not heap.MISSING:
        found["class"] = made_as
    return found


def _attributes(value: Any, *names: str) -> dict[str, Any]:
    return {name: getattr(value, name, None) for name in names}


def _of_class(cls: Any) -> dict[str, Any]:
    found: dict[str, Any] = {
        "bases": [x for x in vars(cls).get("__orig_bases__", ()) if typing.get_args(x)]
    }
    if dataclasses.is_dataclass(cls):
        found |= _attributes(getattr(cls, "__dataclass_params__"), "order", "frozen")  # noqa: B009
    if issubclass(cls, enum.Enum):
        found |= {
            f"{name}.{key}": item
            for name, member in cls.__members__.items()
            for key, item in vars(member).items()
            if not key.endswith("_")
        }
    if issubclass(cls, enum.Flag):
        found |= _attributes(cls, "_boundary_")
    if issubclass(cls, BaseModel):
        found["fields"] = [_attributes(x, *_FIELD_SETTINGS) for x in cls.model_fields.values()]
    return found


def _of_wrapper(value: Any, order: Order) -> dict[str, Any]:
    """What a library's decorator keeps beside the function that it was put around."""
    from rewardspec.source import private_apis  # which scoring must not need

    if type(value) is heap.CACHE:
        held = sorted(private_apis.cached_entries(value), key=lambda entry: order(entry[0]))
        return {**value.cache_parameters(), "held": held}
    wrapped = heap.attribute(value, "__wrapped__")
    if wrapped is heap.MISSING or library_of(value) in ("functools", "rewardspec"):
        return {}
    if library_of(inspect.unwrap(value)) == library_of(value):  # the library's own affair
        return {}
    kept = heap.closure(value) if isinstance(value, types.FunctionType) else _stored(value)
    return {name: _opened(item) for name, item in kept.items() if item is not wrapped}


def _opened(item: Any) -> Any:
    """The object that a decorator made to hold its options, as those options."""
    from rewardspec.source import private_apis

    holder = item.__self__ if inspect.ismethod(item) else item
    if library_of(holder) is None or inspect.isroutine(holder) or inspect.isclass(holder):
        return item
    state = private_apis.decorator_arguments(holder) or _stored(holder)
    return [type(holder), state] if state else item


def _stored(value: Any) -> dict[str, Any]:
    return {
        name: item
        for name, item in members.left_in_object(value, described=()).items()
        if not name.startswith("__")
    }
