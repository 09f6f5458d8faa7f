"""What a piece of syntax reads of the state of the whole process, and what it may set."""

import ast
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from rewardspec.language.errors import Place
from rewardspec.source import process_settings
from rewardspec.source.definitions import MUTATORS, last_name

ENVIRONMENT, FOLDER, ARGUMENTS = "the environment", "the working folder", "`sys.argv`"
FILES, RANDOM, LIBRARY = "a file", "the global random generators", "a library"
SETTINGS = frozenset(filter(None, process_settings.SETTERS.values()))
"""Any code may read these."""
PURE = frozenset(
    {"abc", "collections", "copy", "dataclasses", "datetime", "decimal", "difflib", "enum"}
    | {"fractions", "functools", "itertools", "json", "logging", "math", "pprint", "re"}
    | {"statistics", "string", "textwrap", "typing", "unicodedata", "warnings"}
)
"""Modules on whose results no file has a say, and that change no list or dict that they get."""
_SET_VARIABLES = ("load_dotenv", "read_dotenv", "read_env", "putenv", "unsetenv")
_READ_VARIABLES = re.compile(
    r".*\.(expandvars|BaseSettings)|(environs|decouple|dynaconf|omegaconf|dotenv)\..*"
)
_DRAWS = re.compile(r"(numpy\.)?random\.[a-z]\w*|torch\.(rand|manual_seed|normal|multinomial)\w*")
_WRITING = re.compile(r"[wax][bt+]*")
_WRITE_FILES = ("write_", "save", "to_", "mkdir", "makedirs", "touch", "unlink", "rename")
_READ_FILES = ("open", "read", "load", "exists", "is_", "isfile", "isdir", "listdir", "glob")
_LIBRARY_PLUMBING = ("os.environ", "sys.", "logging.")

Resolve = Callable[[ast.AST], str]
"""The dotted name of what an expression takes from a library, or "" if it is none."""


class Access(NamedTuple):
    state: str
    key: str | None
    """Which variable, file or attribute. None stands for any."""
    place: Place

    def meets(self, other: "Access") -> bool:
        if self.state != other.state or self.key is None or other.key is None:
            return self.state == other.state
        shorter, longer = sorted((f"{self.key}.", f"{other.key}."), key=len)
        return longer.startswith(shorter)


def accesses(
    nodes: Iterable[ast.AST], resolve: Resolve, file: str
) -> tuple[set[Access], set[Access]]:
    """What these nodes read, and what they may set."""
    reads: set[Access] = set()
    sets: set[Access] = set()
    listed = list(nodes)
    parents = {child: node for node in listed for child in ast.iter_child_nodes(node)}
    for node in listed:
        if isinstance(node, ast.Call):
            found = _of_call(node, resolve(node.func))
        elif isinstance(node, ast.Name | ast.Attribute):
            found = _of_name(node, resolve(node), parents)
        else:
            continue
        for does_set, state, key in found:
            (sets if does_set else reads).add(Access(state, key, Place(file, node.lineno)))
    return reads, sets


_Found = Iterator[tuple[bool, str, str | None]]


def _text(nodes: list[ast.expr]) -> str | None:
    return str(nodes[0].value) if nodes and isinstance(nodes[0], ast.Constant) else None


def _of_call(call: ast.Call, dotted: str) -> _Found:
    name, package = dotted.rpartition(".")[2] or last_name(call.func), dotted.partition(".")[0]
    if setting := process_settings.set_by(call):
        yield True, setting, None
    if name in _SET_VARIABLES:
        yield True, ENVIRONMENT, None
    elif name == "getenv":
        yield False, ENVIRONMENT, _text(call.args)
    elif name in ("home", "expanduser"):
        yield False, ENVIRONMENT, "HOME"
    elif name in ("chdir", "fchdir"):
        yield True, FOLDER, None
    elif name.startswith(("parse_args", "parse_known_args")):
        yield False, ARGUMENTS, None
    elif _DRAWS.fullmatch(dotted) and name != "default_rng":
        yield True, RANDOM, None
        yield from [] if "seed" in name else [(False, RANDOM, None)]
    elif name == "open" or (package and package not in PURE and ".environ." not in dotted):
        yield False, FOLDER, None
    if package and package not in (*sys.stdlib_module_names, "numpy", "dotenv", "yaml"):
        yield True, RANDOM, None
    yield from _of_files(call, name, package)


def _of_files(call: ast.Call, name: str, package: str) -> _Found:
    """A file is known by the last part of a path that is written out, or by a constant's name."""
    modes = [*call.args[isinstance(call.func, ast.Name) :], *(x.value for x in call.keywords)]
    writes = name == "open" and any(_WRITING.fullmatch(_text([x]) or "") for x in modes)
    writes |= name.startswith(_WRITE_FILES) or package == "shutil"
    if writes or name.startswith(_READ_FILES):
        for part in (x for each in (call.func, *call.args) for x in ast.walk(each)):
            if isinstance(part, ast.Constant) and re.fullmatch(r"\S{2,}\w", str(part.value)):
                yield writes, FILES, str(part.value).rpartition("/")[2]
            elif last_name(part).isupper():
                yield writes, FILES, last_name(part)


def _of_name(node: ast.expr, dotted: str, parents: dict[ast.AST, ast.AST]) -> _Found:
    parent = parents.get(node)
    if dotted in ("os.environ", "os.environb") or last_name(node) == "environ":
        yield from _of_environment(node, parent, parents.get(parent or node))
    elif _READ_VARIABLES.fullmatch(dotted) and not dotted.endswith(_SET_VARIABLES):
        yield False, ENVIRONMENT, None
    elif dotted == "sys.argv":
        yield _is_changed(node, parent), ARGUMENTS, None
    elif dotted and not dotted.startswith(_LIBRARY_PLUMBING):
        yield from _of_library(node, dotted, parent)


def _of_library(node: ast.expr, dotted: str, parent: ast.AST | None) -> _Found:
    match node, parent:
        case ast.Name(ctx=ast.Store() | ast.Del()), _:
            return
        case _, ast.Call(ast.Name("setattr"), [owner, name, _]) if owner is node:
            yield True, LIBRARY, ".".join(filter(None, (dotted, _text([name]))))
        case _ if _is_changed(node, parent) and "." in dotted:
            yield True, LIBRARY, dotted
        case _ if not isinstance(parent, ast.Attribute):
            yield False, LIBRARY, dotted


def _is_changed(node: ast.expr, parent: ast.AST | None) -> bool:
    match parent:
        case ast.Attribute(attr=name) if name in MUTATORS:
            return True
        case ast.Subscript(owner, ctx=ast.Store() | ast.Del()) if owner is node:
            return True
    return not isinstance(vars(node)["ctx"], ast.Load)


def _of_environment(node: ast.expr, parent: ast.AST | None, above: ast.AST | None) -> _Found:
    """Any use that is not known only to look may set any variable."""
    key, reads, sets = None, True, True
    match parent, above:
        case ast.Subscript(_, index, context), _:
            key, sets = _text([index]), not isinstance(context, ast.Load)
            reads = not sets or isinstance(above, ast.AugAssign)
        case ast.Attribute(attr="get" | "pop" | "setdefault" as name), ast.Call(args=given):
            key, sets = _text(given), name != "get"
        case ast.Attribute(attr="update"), ast.Call(args=[ast.Dict(keys)], keywords=[]):
            yield from ((True, ENVIRONMENT, _text([x] if x else [])) for x in keys)
            return
        case ast.Attribute(attr=name), _:
            sets = name not in ("copy", "get", "items", "keys", "values")
        case ast.Compare(left), _:
            key, sets = _text([left]), False
        case ast.Call(ast.Name("dict" | "len" | "list" | "print" | "sorted")), _:
            sets = False
        case ast.Dict() | ast.BinOp() | ast.For() | ast.comprehension() | ast.keyword("env"), _:
            sets = False
    yield from [(False, ENVIRONMENT, key)] if reads else []
    yield from [(True, ENVIRONMENT, key)] if sets else []
