"""Follows names from a piece of source to every definition and constant that it depends on."""

import ast
import importlib.util
import linecache
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum
from types import ModuleType
from typing import Any, NamedTuple

from rewardspec.language.errors import Place
from rewardspec.source.assembled import Assembled
from rewardspec.source.definitions import Comprehension, Definition, bound_names
from rewardspec.source.libraries import LIBRARIES
from rewardspec.source.origin import is_standard

Import = ast.Import | ast.ImportFrom


class Source:
    """A module of the user's."""

    def __init__(self, module: ModuleType, file: str) -> None:
        self.module, self.file = module, file
        self.text = "".join(linecache.getlines(file))
        self.tree = ast.parse(self.text, file)
        self.users: set[Source] = set()
        """The modules that were seen to take something from this one."""
        self.bindings: dict[str, list[ast.stmt]] = defaultdict(list)
        for statement in self.tree.body:
            for name in dict.fromkeys(_bound_by(statement)):
                self.bindings[name].append(statement)
        self.imports = [node for node in ast.walk(self.tree) if isinstance(node, Import)]

    def imported(self, name: str) -> Iterator[tuple[str, list[str]]]:
        """Each module that the name may be imported from, and its name there if it has one."""
        for node in self.imports:
            for alias in node.names:
                if isinstance(node, ast.Import):
                    top = alias.name.partition(".")[0]
                    if name == (alias.asname or top):
                        yield (alias.name if alias.asname else top), []
                elif (alias.asname or alias.name) in (name, "*"):
                    written = "." * node.level + (node.module or "")
                    if not node.level or self.module.__package__:
                        origin = importlib.util.resolve_name(written, self.module.__package__)
                        yield origin, [name if alias.name == "*" else alias.name]

    def dependents(self) -> set["Source"]:
        """This module, and all that would still hold its old values if it were loaded again."""
        found, waiting = set(), [self]
        while waiting:
            if (source := waiting.pop()) not in found:
                found.add(source)
                waiting += source.users
        return found


class Unit(NamedTuple):
    """A statement at the top of a module, or in the body of a class there."""

    source: Source
    node: ast.stmt

    @property
    def name(self) -> str:
        return next(_bound_by(self.node), "")

    @property
    def value(self) -> Any:
        return vars(self.source.module).get(self.name)


def _bound_by(node: ast.AST) -> Iterator[str]:
    """The names that a statement assigns, or assigns into."""
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            yield node.name
        case ast.Name(ctx=ast.Store()):
            yield node.id
        case ast.Subscript(ast.Name(name), ctx=ast.Store()):
            yield name
        case ast.Attribute(ast.Name(name), ctx=ast.Store()):
            yield name
        case _ if not isinstance(node, ast.Lambda | Comprehension):
            for child in ast.iter_child_nodes(node):
                yield from _bound_by(child)


def mentions(
    node: ast.AST, local: frozenset[str] = frozenset(), as_type: bool = False
) -> Iterator[tuple[list[str], bool]]:
    """Each dotted name that refers to the module's scope, and whether it is in an annotation."""
    inner: ast.AST = node
    attributes: list[str] = []
    while isinstance(inner, ast.Attribute):
        attributes.insert(0, inner.attr)
        inner = inner.value
    if isinstance(inner, ast.Name):
        if inner.id not in local:
            yield [inner.id, *attributes], as_type
        return
    if as_type and isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value.split("."), True
    inside = local
    if isinstance(node, Definition):
        aliases = (x for x in ast.walk(node) if isinstance(x, ast.alias))
        inside |= bound_names(node) - {x.asname or x.name.partition(".")[0] for x in aliases}
    elif isinstance(node, Comprehension):
        inside = local = local | {n for each in node.generators for n in _bound_by(each.target)}
    for name, value in ast.iter_fields(node):
        typed = as_type or name in ("annotation", "returns")
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST):
                yield from mentions(child, inside if name == "body" else local, typed)


@dataclass
class Reach:
    run: dict[Unit, None] = field(default_factory=dict)
    """The code that runs, and the constants that it reads."""
    types: set[Unit] = field(default_factory=set)
    """What only annotations mention."""
    stopped: bool = False
    """Whether it leads to a statement that was not to be entered."""

    def __contains__(self, unit: object) -> bool:
        return unit in self.run or unit in self.types


class Graph:
    """Resolves names through `sys.modules` as it is at the time of each call."""

    def __init__(self) -> None:
        self._sources: dict[str, Source] = {}

    def source(self, module: ModuleType | None) -> Source | None:
        file = vars(module).get("__file__") if module else None
        if not (module and file and file.endswith(".py")) or is_standard(file):
            return None
        if module.__name__.partition(".")[0] in LIBRARIES:
            return None
        if file not in self._sources:
            self._sources[file] = Source(module, file)
        return self._sources[file]

    def source_at(self, file: str) -> Source | None:
        modules = (x for x in list(sys.modules.values()) if isinstance(x, ModuleType))
        return self._sources.get(file) or self.source(
            next((x for x in modules if vars(x).get("__file__") == file), None)
        )

    def unit_at(self, place: Place) -> Unit | None:
        source = self.source_at(place.file)
        for node in source.tree.body if source else ():
            if source and place.line <= (node.end_lineno or 0):
                return Unit(source, node)
        return None

    def holding(self, file: str, value: object) -> list[Unit]:
        """The statements that made a value which the module at `file` has a name for."""
        if (source := self.source_at(file)) is None:
            return []
        names = [name for name, each in vars(source.module).items() if each is value]
        return [unit for name in names for unit in self._resolve(source, [name], set())]

    def mentioned(self, unit: Unit) -> Iterator[tuple[Unit, bool]]:
        node = unit.node
        for part in node.bases if isinstance(node, ast.ClassDef) else [node]:
            for names, as_type in mentions(part):
                for found in self._resolve(unit.source, names, set()):
                    yield found, as_type
        made = unit.value if isinstance(node, ast.Assign | ast.AnnAssign) else None
        for module, names in made.origins() if isinstance(made, Assembled) else ():
            if other := self.source(module):
                other.users.add(unit.source)
                yield from ((found, False) for found in self._resolve(other, names, set()))

    def _resolve(
        self, source: Source, names: list[str], seen: set[tuple[Source, str]]
    ) -> Iterator[Unit]:
        if (source, names[0]) in seen:
            return
        seen.add((source, names[0]))
        yield from (Unit(source, node) for node in source.bindings.get(names[0], ()))
        for origin, there in source.imported(names[0]):
            module, rest = sys.modules.get(origin), [*there, *names[1:]]
            while module and rest and isinstance(vars(module).get(rest[0]), ModuleType):
                module = vars(module)[rest.pop(0)]
            if rest and (other := self.source(module)) and rest[0] in vars(other.module):
                other.users.add(source)
                yield from self._resolve(other, rest, seen)

    def reach(
        self, roots: Iterable[Unit], stop: frozenset[Unit] = frozenset(), types: Iterable[Unit] = ()
    ) -> Reach:
        """`types` are classes whose instances the roots may be handed, as `self` is."""
        reach, waiting = Reach(), [*((x, True) for x in types), *((x, False) for x in roots)]
        attributes: set[str] = set()
        while waiting:
            unit, as_type = waiting.pop()
            reach.stopped |= unit in stop
            if unit not in stop and unit not in (reach if as_type else reach.run):
                if as_type:
                    reach.types.add(unit)
                else:
                    reach.run[unit] = None
                    if not isinstance(unit.node, ast.ClassDef):
                        nodes = ast.walk(unit.node)
                        attributes |= {x.attr for x in nodes if isinstance(x, ast.Attribute)}
                waiting += ((found, as_type or typed) for found, typed in self.mentioned(unit))
            if not waiting:
                members = list(_members(reach, attributes))
                reach.stopped |= any(member in stop and not typed for member, typed in members)
                waiting = [
                    (member, typed)
                    for member, typed in members
                    if member not in stop and member not in (reach if typed else reach.run)
                ]
        return reach


def _members(reach: Reach, attributes: set[str]) -> Iterator[tuple[Unit, bool]]:
    """The statements of each class reached. A field's default runs only if the class is called."""
    for owner in (*reach.run, *reach.types):
        if not isinstance(owner.node, ast.ClassDef):
            continue
        called = owner in reach.run
        is_enum = isinstance(owner.value, type) and issubclass(owner.value, Enum)
        for member in (Unit(owner.source, node) for node in owner.node.body):
            if isinstance(member.node, ast.AnnAssign):
                runs = called
            elif is_enum and isinstance(member.node, ast.Assign):
                runs = "value" in attributes
            else:
                runs = member.name in attributes or (called and member.name.startswith("__"))
            yield member, not runs
