"""Resolves a name to what it is really bound to, and refuses state that outlives a call."""

import ast
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from types import FunctionType

from rewardspec.language.errors import Place, Unsupported
from rewardspec.prover.logic import terms as t
from rewardspec.prover.python.state import outer
from rewardspec.prover.python.state.constants import PASS_IT_IN as PASS_IT_IN
from rewardspec.prover.python.state.machine import Left, Machine
from rewardspec.prover.python.state.values import (
    UNBOUND,
    UNSET,
    Cell,
    Lost,
    Num,
    Value,
    choose,
    options,
)
from rewardspec.source import definitions
from rewardspec.source.origin import is_users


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


def check_name(name: str, frame: Frame | None = None) -> None:
    """With a frame, it is a variable, which is not renamed if the compiled code has it as it is."""
    is_private = name.startswith("__") and not name.endswith("__")
    if is_private and not (frame and name in definitions.names_in(frame.function.__code__)):
        raise Unsupported(f"`{name}` is renamed inside a class", "use one leading underscore")


def is_unbound_for_sure(frame: Frame, name: str) -> bool:
    """If it is `UNBOUND`. Where a loop assigns it, that may stand for what an earlier pass left."""
    return frame.node is not None and name not in _assigned_repeatedly(frame.node)


@cache
def _assigned_repeatedly(function: definitions.Definition) -> frozenset[str]:
    names: set[str] = set()
    for node in ast.walk(function):
        if isinstance(node, ast.Nonlocal):
            names.update(node.names)
        elif isinstance(node, ast.For | ast.While | definitions.Comprehension):
            names |= definitions.bound_in(node)
    return frozenset(names)


def is_settled(m: Machine, cell: Cell) -> bool:
    """Whether it is a variable of a running function that is given a value only once."""
    serial, name = cell
    node = next((frame.node for frame in m.frames if frame.serial == serial), None)
    if node is None or isinstance(node, ast.Lambda) or name in _assigned_repeatedly(node):
        return False
    binding = [each for each in node.body if name in definitions.bound_in(each)]
    if any(name == each.arg for each in definitions.parameters(node)):
        return not binding
    match binding:
        case [ast.FunctionDef()]:
            return True
        case [ast.Assign(_, value) | ast.AnnAssign(_, _, ast.expr() as value)]:
            return name not in definitions.bound_in(value)
    return False


def read(m: Machine, name: str) -> Value:
    check_name(name, frame := m.frames[-1])
    owner = frame.owner(name)
    if isinstance(owner, Frame):
        return _assigned(m, owner, name)
    if (found := outer.variable(m, frame.function, name, declared_global=owner)) is None:
        m.throw(NameError)
    return found


def _assigned(m: Machine, owner: Frame, name: str) -> Value:
    """What the variable holds, on the paths where it holds something."""
    value = m.load(cell := (owner.serial, name))
    kinds = []
    for guard, option in options(value):
        is_unset = option is UNSET or (option is UNBOUND and is_unbound_for_sure(owner, name))
        if is_unset and owner is m.frames[-1]:
            m.raise_if(guard, UnboundLocalError)
        elif option is UNBOUND or option is UNSET:
            m.read_unfinished.add(cell)
            m.refuse_if(guard, f"`{name}` may be read before it is assigned")
        else:
            if isinstance(option, Lost):
                m.read_unfinished.add(cell)
            kinds.append((guard, option))
    if not kinds:
        raise Left
    value = value if len(kinds) == len(options(value)) else choose(kinds)
    return m.tightened(value) if isinstance(value, Num) else value


def is_bound(m: Machine, name: str) -> t.Term:
    """Whether `locals()` has the name."""
    check_name(name, frame := m.frames[-1])
    if not (name in frame.names and is_unbound_for_sure(frame, name)):
        return m.unknown(t.Sort.BOOL)
    kinds = options(m.load((frame.serial, name)))
    return t.or_(*(guard for guard, x in kinds if x is not UNBOUND))


def write(m: Machine, name: str, value: Value, frame: Frame | None = None) -> None:
    check_name(name)
    frame = frame or m.frames[-1]
    if isinstance(owner := frame.owner(name), Frame):
        m.save((owner.serial, name), value)
    else:
        outer.set_variable(frame.function, name, owner, value)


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
