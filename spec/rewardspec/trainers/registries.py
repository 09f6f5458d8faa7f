"""Runs the statements by which a package's modules fill a registry as Python imports them.

No slice keeps `from . import a, b`, since nothing needs those names. They are followed here in
Python's own order, which is also the order of the registry's entries.
"""

import ast
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, Protocol

from rewardspec.source import heap
from rewardspec.source.definitions import last_name, source_module
from rewardspec.source.origin import is_users
from rewardspec.trainers.slicing import Body, Statement, run_now

_ENTRIES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Expr)


class Loaded(Protocol):
    body: Body
    names: dict[str, Any]
    done: set[Statement]
    under_way: set[Statement]

    def provide(self, names: Iterable[str], also: Iterable[Statement] = ()) -> None: ...


_Load = Callable[[str], Loaded | None]


class Registries:
    """Those that are loaded in one package."""

    def __init__(self, package: str) -> None:
        self.package = package
        self.names: set[str] = set()
        """Of the registries, and of the functions that fill them."""
        self.homes: list[Loaded] = []
        self.entered: list[tuple[Loaded, Statement]] = []
        self.uses: list[tuple[Loaded, Statement]] = []
        self.is_filling = False

    def fill(self, module: Loaded, latest: Statement, load: _Load) -> None:
        """After a statement has run, run the entries whose turn it now is."""
        if module.names.get("__package__") and (names := _names_of(module, latest)):
            self.homes.append(module)
            self.names |= names
            self.uses = list(self._uses(self.package, load, set()))
        if self.is_filling:
            return
        self.is_filling = True
        try:
            while entry := self._next():
                self.entered.append(entry)
                entry[0].provide([], [entry[1]])
        finally:
            self.is_filling = False

    def start_again(self, module: Loaded) -> None:
        """A module that is run afresh makes its registries afresh."""
        while module in self.homes and self.entered:
            owner, statement = self.entered.pop()
            owner.done -= {x for x in owner.done if x is statement or x.is_import}

    def _next(self) -> tuple[Loaded, Statement] | None:
        """An entry that cannot be run in its turn is left out, and so raises a doubt."""
        for k, (module, each) in enumerate(self.uses):
            if each not in module.done or each in module.under_way:
                is_late = any(x in owner.done for owner, x in self.uses[k + 1 :])
                is_blocked = is_late or module.under_way or (module, each) in self.entered
                is_entry = each.changes & self.names or isinstance(each.node, _ENTRIES)
                return (module, each) if is_entry and not (is_blocked or each.trains) else None
        return None

    def _uses(self, name: str, load: _Load, seen: set[str]) -> Iterator[tuple[Loaded, Statement]]:
        """The statements that mention one, in a module and in those that it imports."""
        seen.add(name)
        if (module := load(name)) is None:
            return
        own = set(self.names)
        for statement in (x for x in module.body.statements if not x.as_script):
            if isinstance(node := statement.node, ast.Import | ast.ImportFrom):
                own |= statement.binds if node.names[0].name in self.names else set()
                for other in _imported(node, module.names):
                    is_near = other.startswith(f"{self.package}.") and other not in seen
                    if is_near and _may_lead_to(other, self.names):
                        yield from self._uses(other, load, seen)
            elif any(
                last_name(x) in own and isinstance(getattr(x, "ctx", None), ast.Load)
                for x in run_now(node)
            ):
                yield module, statement


def _names_of(module: Loaded, statement: Statement) -> set[str]:
    """The registries that a statement has made, and the functions that enter something in them."""
    found = set()
    for name in () if statement.is_import else statement.binds:
        value = module.names.get(name)
        cls: Any = value if heap.is_a(value, type) else type(value)
        own = (base for base in cls.__mro__ if (file := heap.file_of(base)) and is_users(file))
        if "Registry" in cls.__name__ or any("register" in x for base in own for x in vars(base)):
            found.add(name)
        elif heap.is_a(value, heap.MUTABLE):
            found |= {x for each in module.body.registrars(name) for x in (name, *each.binds)}
    return found


def _imported(node: ast.Import | ast.ImportFrom, names: dict[str, Any]) -> Iterator[str]:
    """Its dotted name and the packages above that. The last may be no module."""
    home = [source_module(node, names)] if isinstance(node, ast.ImportFrom) else []
    parts = ".".join([*home, node.names[0].name]).split(".")
    return (".".join(parts[: k + 1]) for k in range(len(parts)))


def _may_lead_to(module: str, names: set[str]) -> bool:
    """Judged by its text, since a large package has too many files to parse."""
    parent, _, last = module.rpartition(".")
    words = re.compile(rf"\b({'|'.join(names)})\b".encode())
    for folder in getattr(sys.modules.get(parent), "__dict__", {}).get("__path__", ()):
        if (file := Path(folder, f"{last}.py")).is_file():
            return bool(words.search(file.read_bytes()))
        if Path(folder, last).is_dir():
            return True
    return False
