"""Reads what exists before the call: variables of modules and closures, attributes and defaults.

A value that the user's loaded code can change is state, and is refused. Any other is taken as a
constant, and the verdict names it, since code that is not loaded may still change it.
"""

import logging
from enum import Enum
from functools import partial
from types import FunctionType, ModuleType
from typing import Any

from rewardspec.language.errors import Unsupported
from rewardspec.prover.python.state import provenance, writers
from rewardspec.prover.python.state.constants import PASS_IT_IN, lift
from rewardspec.prover.python.state.machine import Machine
from rewardspec.prover.python.state.values import Value
from rewardspec.source import heap
from rewardspec.source.origin import is_standard

UNCHANGED = "unchanged since import"


def check_unchanged(name: str, *owners: Any) -> None:
    """Refuse a name that loaded code can bind again, in any of these namespaces."""
    for owner in owners:
        if writer := writers.writer_of(owner, name):
            raise Unsupported(f"`{name}` is state that {writer} can change", PASS_IT_IN)


def variable(m: Machine, function: FunctionType, name: str, declared_global: bool) -> Value | None:
    """A variable of a function's closure, its module or the builtins. None if it is unbound."""
    cell = None if declared_global else heap.cells(function).get(name)
    names: Any = function.__globals__
    check_unchanged(name, cell or names)
    builtin = getattr(function, "__builtins__", {}).get(name, heap.MISSING)
    obj = heap.content(cell) if cell else names.get(name, builtin)
    if obj is heap.MISSING:
        return None
    if not _is_fixed(names):
        _note(m, name, obj, None if cell else names)
    return lift(m, obj)


def default(m: Machine, function: FunctionType, name: str, obj: Any) -> Value:
    check_unchanged("__defaults__", function)
    origin = provenance.origin_of_function(function)
    if (origin or type(obj) not in heap.ATOMS) and not _is_fixed(function.__globals__):
        _note(m, f"{function.__name__}({name}=)", obj, origin=origin)
    return lift(m, obj)


def fixed(m: Machine, call: partial[Any], name: str, obj: Any) -> Value:
    """An argument that a partial holds."""
    check_unchanged(name, call.keywords)
    if type(obj) not in heap.ATOMS:
        _note(m, f"{m.labels.get(id(call), 'partial')}({name}=)", obj)
    return lift(m, obj)


def attribute(m: Machine, owner: Any, name: str, obj: Any) -> Value:
    """An attribute of a module, a class or an instance."""
    if heap.is_a(owner, ModuleType):
        check_unchanged(name, owner)
        if not _is_fixed(vars(owner)):
            _note(m, f"{owner.__name__}.{name}", obj, vars(owner))
        return lift(m, obj)
    cls = owner if heap.is_a(owner, type) else type(owner)
    check_unchanged(name, owner, *cls.__mro__)
    if not heap.is_a(owner, Enum) and not cls.__module__.startswith("rewardspec."):
        _note(m, f"{m.labels.get(id(owner), cls.__name__)}.{name}", obj)
    return lift(m, obj)


def _is_fixed(names: dict[str, Any]) -> bool:
    """Whether this is a module of Python's own, or of rewardspec's."""
    file = names.get("__file__")
    return str(names.get("__name__")).startswith("rewardspec.") or not file or is_standard(file)


def _note(
    m: Machine, label: str, obj: Any, names: dict[str, Any] | None = None, origin: str | None = None
) -> None:
    if (label, id(obj)) in m.noted or heap.is_a(obj, (ModuleType, logging.Logger)):
        return
    m.noted.add((label, id(obj)))
    m.labels.setdefault(id(obj), label)
    if names is not None:
        origin = provenance.origin_of(names, label.rpartition(".")[2])
    is_code = callable(obj) or type(obj).__module__ in ("typing", "types")
    if is_code and not origin:
        return
    # Only numbers are shown: a text from the environment may be a key.
    shown = f" = {obj!r}" if type(obj) in (bool, float) or _is_short_int(obj) else ""
    m.notes[f"{origin or UNCHANGED}: `{label}`{shown}"] = None


def _is_short_int(obj: Any) -> bool:
    return type(obj) is int and abs(obj) < 10**20
