"""The project's statements in the order in which Python runs them, and the code that each reaches.

All of it is read from the text, so it also covers the modules that are never loaded.
"""

import ast
import builtins
import linecache
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from importlib.machinery import PathFinder
from pathlib import Path

from rewardspec.source.definitions import last_name, module_at, source_module
from rewardspec.trainers.process_state import Access, accesses
from rewardspec.trainers.slicing import Statement, run_now, statements_of

_MOST_FILES = 300
_IMPORTERS = ("import_module", "__import__")
_Imports = dict[str, str]
"""By the name that is bound, the dotted name of what is imported."""


def _dotted(node: ast.AST) -> list[str]:
    match node:
        case ast.Name(name):
            return [name]
        case ast.Attribute(owner, name) if above := _dotted(owner):
            return [*above, name]
    return []


def _names_in(nodes: Iterable[ast.AST]) -> set[tuple[str, ...]]:
    return {tuple(names) for node in nodes if (names := _dotted(node))}


class Source:
    """One module's text."""

    def __init__(self, project: "Project", name: str, file: str, tree: ast.Module) -> None:
        self.project, self.name, self.file = project, name, file
        self.package = name if file.endswith("__init__.py") else name.rpartition(".")[0]
        self.lines = [Line(self, each) for each in statements_of(tree.body)]

    def imported(self, nodes: Iterable[ast.AST]) -> Iterator[tuple[str, str, str]]:
        """Each name that imports bind, with its own dotted name and with the one imported."""
        for node in nodes:
            if isinstance(node, ast.ImportFrom):
                home = source_module(node, {"__package__": self.package})
                for x in node.names:
                    yield x.asname or x.name, f"{home}.{x.name}", f"{home}.{x.name}"
            elif isinstance(node, ast.Import):
                for x in node.names:
                    top = x.name.partition(".")[0]
                    yield x.asname or top, x.name if x.asname else top, x.name
            elif isinstance(node, ast.Call) and last_name(node.func) in _IMPORTERS:
                named = [str(x.value) for x in node.args[:1] if isinstance(x, ast.Constant)]
                yield from (("", name, name) for name in named)

    @cached_property
    def imports(self) -> _Imports:
        return {name: full for x in self.lines for name, full, _ in self.imported(x.now)}

    @cached_property
    def starred(self) -> list[str]:
        found = (each for x in self.lines for each in self.imported(x.now))
        return [full.removesuffix(".*") for name, full, _ in found if name == "*"]

    @cached_property
    def binders(self) -> dict[str, list["Line"]]:
        found = defaultdict(list)
        for line in (x for x in self.lines if not x.statement.is_import):
            for name in line.statement.binds:
                found[name].append(line)
        return dict(found)

    def line_of(self, statement: Statement) -> "Line":
        """For a statement of any parse of this text."""
        return self._by_start.get(statement.start) or Line(self, statement)

    @cached_property
    def _by_start(self) -> dict[tuple[int, int], "Line"]:
        return {x.statement.start: x for x in self.lines if not x.statement.is_import}


class Line:
    """A statement of a module, or of a function whose other statements are `around` it."""

    def __init__(
        self, source: Source, statement: Statement, around: Sequence[Statement] = ()
    ) -> None:
        self.source, self.statement, self.around = source, statement, around

    @cached_property
    def now(self) -> list[ast.AST]:
        return list(run_now(self.statement.node))

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return list(ast.walk(self.statement.node))

    @cached_property
    def _imported(self) -> list[tuple[str, str, str]]:
        return list(self.source.imported(self.nodes))

    @cached_property
    def _imports(self) -> _Imports:
        found = [*self.source.imported(x.node for x in self.around), *self._imported]
        return self.source.imports | {name: full for name, full, _ in found}

    def in_library(self, node: ast.AST) -> str:
        names = _dotted(node)
        full = self._imports.get(names[0]) if names else None
        if full is None and names and names[0] not in self.source.binders and self.source.starred:
            full = names[0] if names[0] in sys.stdlib_module_names else None
        if not full or self.source.project.owns(full):
            return ""
        return ".".join([full, *names[1:]])

    @cached_property
    def libraries(self) -> set[str]:
        named = (self.in_library(x) for x in self.nodes if isinstance(x, ast.Name))
        imported = (full for _, full, _ in self._imported)
        found = [*named, *(x for x in imported if not self.source.project.owns(x))]
        return {each.partition(".")[0] for each in found if each}

    @cached_property
    def anywhere(self) -> tuple[set[Access], set[Access]]:
        """What its own text reads and sets, with the bodies of its functions."""
        return accesses(self.nodes, self.in_library, self.source.file)

    @cached_property
    def _directly(self) -> tuple[set[Access], set[Access]]:
        return accesses(self.now, self.in_library, self.source.file)

    def _binders(self, names: Iterable[tuple[str, ...]]) -> set["Line"]:
        project = self.source.project
        return {x for each in names for x in project.binders(self.source, self._imports, each)}

    @cached_property
    def uses(self) -> set["Line"]:
        """The statements, of any module, that bind a name in its text."""
        imported = self.statement.binds if self.statement.is_import else ()
        return self._binders([*_names_in(self.nodes), *((x,) for x in imported)])

    def code_behind(self, roots: Iterable[ast.AST]) -> list["Line"]:
        """The functions and classes that some of its nodes may lead to."""
        names = _names_in(x for root in roots for x in ast.walk(root))
        return [x for x in reached(self._binders(names)) if x.statement.defers]

    @cached_property
    def _calls(self) -> list[ast.expr]:
        decorators = (each for x in self.now for each in getattr(x, "decorator_list", ()))
        return [*(x for x in self.now if isinstance(x, ast.Call)), *decorators]

    @cached_property
    def _entered(self) -> list["Line"]:
        """The functions and classes that it calls, and does not just hand on."""
        callees = (getattr(x, "func", x) for x in self._calls)
        built_in = (x for x in self._calls if _is_built_in(getattr(x, "func", x)))
        return self.code_behind([*callees, *built_in])

    @cached_property
    def reads(self) -> set[Access]:
        """As it runs."""
        return self._directly[0].union(*(x.anywhere[0] for x in self._entered))

    @cached_property
    def sets(self) -> set[Access]:
        """As it runs, if whatever it hands on is called."""
        if self.statement.is_import:
            return set()
        return self._directly[1].union(*(x.anywhere[1] for x in self.code_behind(self._calls)))

    def modules(self, surely: bool) -> list[str]:
        """The dotted names that it imports, perhaps under a condition or in a function."""
        node = self.statement.node
        nodes: list[ast.AST] = [*node.body] if isinstance(node, ast.Try) else [node]
        if surely or "TYPE_CHECKING" in _dotted(getattr(node, "test", node)):
            return [full for _, _, full in self.source.imported(nodes)]
        inside = {full for line in self._entered for _, _, full in line._imported}
        return [*(full for _, _, full in self.source.imported(self.now)), *sorted(inside)]


def _is_built_in(callee: ast.AST) -> bool:
    return isinstance(callee, ast.Name) and callee.id in vars(builtins)


def reached(lines: Iterable[Line]) -> set[Line]:
    found, waiting = set(lines), list(lines)
    while waiting:
        more = waiting.pop().uses - found
        found |= more
        waiting += more
    return found


class Project:
    """The modules that are loaded in part, or would be."""

    def __init__(self, is_partial: Callable[[Path], bool]) -> None:
        self.is_partial = is_partial
        self.is_cut_short = False
        self._sources: dict[str, Source | None] = {}
        self._places: dict[str, tuple[str | None, list[str]]] = {}

    def _place(self, name: str) -> tuple[str | None, list[str]]:
        """A module's file and its submodules' folders, if it is one of those."""
        if name not in self._places:
            self._places[name] = self._find(name)
        return self._places[name]

    def _find(self, name: str) -> tuple[str | None, list[str]]:
        parent, _, last = name.rpartition(".")
        if name in sys.modules:
            names = getattr(sys.modules[name], "__dict__", {})
            file, folders = names.get("__file__"), list(names.get("__path__") or ())
            if "__progress__" in names:
                return file, folders
            if file:
                return None, []
        elif not last or name in sys.stdlib_module_names:
            return None, []
        else:
            spec = PathFinder.find_spec(last, self._place(parent)[1] if parent else None)
            file = spec.origin if spec else None
            folders = list(spec.submodule_search_locations or ()) if spec else []
        files = [Path(file)] if file else [Path(x, "__init__.py") for x in folders]
        is_own = any(x.suffix == ".py" and self.is_partial(x.resolve()) for x in files)
        return (file, folders) if is_own or (parent and self._place(parent)[0]) else (None, [])

    def owns(self, dotted: str) -> bool:
        return any(self._place(dotted.partition(".")[0]))

    def source(self, name: str) -> Source | None:
        if name not in self._sources and (file := self._place(name)[0]):
            progress = getattr(sys.modules.get(name), "__dict__", {}).get("__progress__")
            if not progress and len(self._sources) >= _MOST_FILES:
                self.is_cut_short = True
                return None
            linecache.checkcache(file)
            parsed = progress or (module_at(file) if file.endswith(".py") else None)
            self._sources[name] = Source(self, name, file, parsed.tree) if parsed else None
        return self._sources.get(name)

    def binders(self, source: Source, imports: _Imports, names: Sequence[str]) -> Iterator[Line]:
        """Of a dotted name, through any imports."""
        waiting, seen = [(source, imports, tuple(names))], set()
        while waiting:
            source, imports, (name, *rest) = waiting.pop()
            yield from source.binders.get(name, ())
            homes = [imports[name]] if name in imports else [f"{x}.{name}" for x in source.starred]
            for parts in ((*x.split("."), *rest) for x in homes if self.owns(x)):
                for k in range(1, len(parts)):
                    inner = self.source(".".join(parts[:k]))
                    if inner and (key := (inner, parts[k])) not in seen:
                        seen.add(key)
                        waiting.append((inner, inner.imports, parts[k:]))

    def in_order(self, dotted: str, seen: set[str], surely: bool = False) -> Iterator[Line]:
        """What an import runs, but for the modules that are `seen`. It adds to those."""
        parts = dotted.split(".") if dotted not in seen and self.owns(dotted) else []
        for name in (".".join(parts[: k + 1]) for k in range(len(parts))):
            if name not in seen and (source := self.source(name)):
                seen.add(name)
                for line in (x for x in source.lines if not x.statement.as_script):
                    for module in line.modules(surely):
                        yield from self.in_order(module, seen, surely)
                    yield line
