"""Turns real objects into values, and constant values back into objects."""

import dataclasses
import gc
import re
from collections import Counter, defaultdict
from enum import Enum, Flag
from types import FunctionType, MappingProxyType
from typing import Any

from rewardspec.language.records import is_named_tuple
from rewardspec.prover.logic import terms as t
from rewardspec.prover.python.state import writers
from rewardspec.prover.python.state.machine import Machine
from rewardspec.prover.python.state.values import (
    NONE,
    Bool,
    Const,
    Item,
    Kept,
    Num,
    Poison,
    Rec,
    Seq,
    Str,
    Value,
    integer,
    pair,
    real,
    run_of,
    sequence,
    string,
)
from rewardspec.source.heap import MAX_TABLE, MUTABLE

PASS_IT_IN = "pass the value in as an argument, with bounds"
DEFAULT_DICTS = {
    type("defaultdict", (defaultdict,), {"__module__": "collections"}): factory
    for factory in (int, float, list)
}
"""A stand-in class for each factory, so that a `defaultdict`'s kind says what its default is."""
MESSAGE = type("dict", (dict,), {"__module__": "builtins"})
"""Stands for the class of the messages that verifiers passes, whose keys are attributes too."""
TABLES = (dict, Counter, MappingProxyType, MESSAGE, *DEFAULT_DICTS)


class NotConstant(Exception):
    pass


def lift(m: Machine, obj: Any) -> Value:
    """An object that exists before the call. The result is read-only, so a change is refused."""
    kind = type(obj)
    if obj is None:
        return NONE
    if kind is bool:
        return Bool(t.truth(obj))
    if kind in (int, float, str):
        m.literals[obj] = None
        return integer(obj) if kind is int else real(obj) if kind is float else string(obj)
    if id(obj) not in m.lifted:
        m.lifted[id(obj)] = obj, Poison(f"a {kind.__name__} contains itself")
        m.lifted[id(obj)] = obj, _compound(m, obj)
    return m.lifted[id(obj)][1]


def kept(m: Machine, obj: Any, name: str, cause: str) -> Value:
    if not m.rough:
        return Poison(cause, PASS_IT_IN)
    m.notes[f"state, each use of which returns or raises an Exception: {name}"] = None
    return Kept(cause, PASS_IT_IN, is_shared=True, obj=obj, name=name)


def _compound(m: Machine, obj: Any) -> Value:
    kind = type(obj)
    (store, *more) = gc.get_referents(obj) if kind is MappingProxyType else [obj]
    if kind is MappingProxyType and (more or type(store) is not dict):
        return Const(obj)
    is_collection = isinstance(store, MUTABLE) or kind.__module__ == "numpy"
    if is_collection and (writer := writers.any_writer_of(store)):
        name = f"`{m.labels[id(obj)]}`" if id(obj) in m.labels else f"this {kind.__name__}"
        return kept(m, obj, name, f"{name} is state that {writer} can change")
    if kind is range and max(-obj.start, obj.start, -obj.stop, obj.stop) < 2**62:
        return Seq(
            range, run_of(t.const(len(obj)), lambda i: Num(t.linear(obj.start, [(obj.step, i)])))
        )
    if kind is re.Pattern:
        m.literals[obj] = None
    if kind in (tuple, list, set, frozenset, *TABLES):
        if len(obj) > MAX_TABLE:
            return Poison(f"a constant {kind.__name__} has more than {MAX_TABLE:,} items")
        if kind in (set, frozenset):
            items = [lift(m, item) for item in sorted(obj, key=repr)]
            return dataclasses.replace(sequence(kind, items), ordered=False)
        if kind in TABLES:
            return sequence(
                kind, [pair(lift(m, key), lift(m, value)) for key, value in obj.items()]
            )
        if kind in (tuple, list):
            return sequence(kind, [lift(m, item) for item in obj])
    if is_named_tuple(kind):
        return Rec(kind, {name: lift(m, item) for name, item in zip(obj._fields, obj, strict=True)})
    return Const(obj)


def overrides(cls: type) -> bool:
    """Whether an enum class has special methods of its own."""
    own = [each for each in cls.__mro__ if each.__module__ not in ("builtins", "enum")]
    return any(
        name.startswith("__") and isinstance(member, FunctionType) and member.__module__ != "enum"
        for each in own
        for name, member in vars(each).items()
    )


def unwrapped(value: Value) -> Value:
    """The int or str that a member of an IntEnum or StrEnum acts as."""
    if isinstance(value, Const) and isinstance(value.obj, Enum) and not overrides(type(value.obj)):
        if isinstance(value.obj, int) and not isinstance(value.obj, Flag):
            return integer(int.__index__(value.obj))
        if isinstance(value.obj, str):
            return string(str.__str__(value.obj))
    return value


def lower(m: Machine, value: Value) -> Any:
    """The object that a constant value stands for. Floats are left out: 0.0 may be -0.0."""
    match m.view(value):
        case Const(obj):
            return obj
        case Bool(term) | Str(term) if term.op == "const":
            return t.value_of(term)
        case Num(term, t.FALSE) if term.op == "const":
            return int(term.lo)
        case Seq(kind, parts, True, False) if kind in (tuple, list):
            items = [part for part in parts if isinstance(part, Item) and part.guard is t.TRUE]
            if len(items) == len(parts):
                return kind(lower(m, item.value) for item in items)
    raise NotConstant
