"""Resolves a name to what it is really bound to, and refuses state that outlives a call."""

import ast
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from types import FunctionType, ModuleType
from typing import Any, cast

from rewardspec.language.errors import Place, Unsupported
from rewardspec.prover.logic import terms as t
from rewardspec.prover.python.state.constants import lift
from rewardspec.prover.python.state.machine import Machine
from rewardspec.prover.python.state.values import UNBOUND, Value, options
from rewardspec.source import definitions
from rewardspec.source.origin import is_standard, is_users

PASS_IT_IN = "pass the value in as an argument"


@dataclass(eq=False)
class Frame:
    """One run of a function or of a comprehension."""

    function: FunctionType
    """The real function that this code lies in, whose globals and closure it sees."""
    module: definitions.Module
    names: frozenset[str]
    parent: "Frame | None" = None
    node: definitions.Definition | None = None
    """None for a comprehension."""
    emit: Callable[[Value], None] | None = None
    """Where a generator's values go."""
    captured: bool = False
    serial: int = field(default_factory=t.fresh_name)

    def child(self, names: frozenset[str], node: definitions.Definition | None = None) -> "Frame":
        return Frame(self.function, self.module, names, self, node)

    def capture(self) -> "Frame":
        frame: Frame | None = self
        while frame:
            frame.captured, frame = True, frame.parent
        return self

    def owner(self, name: str) -> "Frame | bool":
        """The frame whose variable this is; or else whether it is declared global."""
        frame: Frame | None = self
        while frame:
            if name in frame.names:
                return frame
            if frame.node and name in definitions.declared(frame.node, ast.Global):
                return True
            frame = frame.parent
        return False


def check_name(name: str) -> None:
    if name.startswith("__") and not name.endswith("__"):
        raise Unsupported(f"`{name}` is renamed inside a class", "use one leading underscore")


def check_unchanged(module: definitions.Module | None, key: str) -> None:
    if module and (line := module.changed.get(key)):
        raise Unsupported(f"`{key}` is state that line {line} changes between calls", PASS_IT_IN)


def module_of(owner: Any) -> definitions.Module | None:
    """The source of a module of the user's, or of the one that defines a class."""
    module = owner if isinstance(owner, ModuleType) else sys.modules.get(owner.__module__)
    file = vars(module).get("__file__") if module else None
    return (
        definitions.module_at(file)
        if file and file.endswith(".py") and not is_standard(file)
        else None
    )


def read(m: Machine, name: str) -> Value:
    check_name(name)
    frame = m.frames[-1]
    owner = frame.owner(name)
    if isinstance(owner, Frame):
        value = m.load((owner.serial, name))
        for guard, option in options(value):
            if option is UNBOUND:
                m.refuse_if(guard, f"`{name}` may be read before it is assigned")
        return value
    function = frame.function
    check_unchanged(frame.module, name)
    if not owner and name in function.__code__.co_freevars and function.__closure__:
        try:
            return lift(
                m, function.__closure__[function.__code__.co_freevars.index(name)].cell_contents
            )
        except ValueError:
            m.throw(NameError)
    for namespace in (function.__globals__, cast(Any, function).__builtins__):
        if name in namespace:
            return lift(m, namespace[name])
    m.throw(NameError)


def write(m: Machine, name: str, value: Value, frame: Frame | None = None) -> None:
    check_name(name)
    owner = (frame or m.frames[-1]).owner(name)
    if not isinstance(owner, Frame):
        raise Unsupported(f"`{name}` is state that outlives the call", PASS_IT_IN)
    m.save((owner.serial, name), value)


def release(m: Machine, frame: Frame) -> None:
    if not frame.captured:
        for name in frame.names:
            m.state.store.pop((frame.serial, name), None)


def locate(m: Machine, node: ast.expr | ast.stmt) -> None:
    """Blame this line from now on, unless it lies in a library that the user's code called."""
    file = m.frames[-1].module.file
    if (m.place.line != node.lineno or m.place.file != file) and (
        is_users(file) or not is_users(m.place.file)
    ):
        m.place = Place(file, node.lineno)
