"""Picks the statements that no wanted name rests on, and that are run for their side effects.

Such a statement sets what the kept code reads of the process, or uses up one of its objects. It is
picked only if it is safe and cheap. `turns` and `left_out` doubt the others.
"""

import ast
import sys
from collections.abc import Iterable, Iterator, Sequence
from importlib.machinery import PathFinder

from rewardspec.source.definitions import Comprehension, last_name
from rewardspec.trainers.import_graph import Line, Source, reached
from rewardspec.trainers.process_state import ARGUMENTS, FILES, FOLDER, PURE, SETTINGS, Access
from rewardspec.trainers.slicing import TRAINS, Body, Statement

_LIGHT = PURE | {"configparser", "csv", "io", "locale", "os", "pathlib", "random", "sys", "tomllib"}
_LIGHT_IF_INSTALLED = ("dotenv", "numpy", "yaml")
_NEVER_SET = (ARGUMENTS, FILES, FOLDER)
"""They are rewardspec's too."""
_UNSAFE = frozenset(
    {"input", "breakpoint", "exit", "quit", "_exit", "exec", "eval", "__import__", "stdin"}
    | {"system", "popen", "fork", "kill", "execv", "execvp", "execl", "execlp"}
    | {"remove", "unlink", "rmdir", "rename"}
)


def _is_light(package: str) -> bool:
    return package in _LIGHT or (
        package in _LIGHT_IF_INSTALLED
        and bool(sys.modules.get(package) or PathFinder.find_spec(package))
    )


def is_cheap(lines: Iterable[Line]) -> bool:
    return all(map(_is_cheap, reached(list(lines))))


def _is_cheap(line: Line) -> bool:
    """A loop that calls the project's code may be one that trains."""
    loops = [x for x in line.nodes if isinstance(x, ast.For | ast.While | Comprehension)]
    callees = (x.func for x in line.nodes if isinstance(x, ast.Call))
    return (
        all(map(_is_light, line.libraries))
        and not any(x.state in _NEVER_SET for x in line.anywhere[1])
        and not any(TRAINS.fullmatch(last_name(x)) for x in callees)
        and not any(isinstance(x, ast.While) or line.code_behind([x]) for x in loops)
        and _UNSAFE.isdisjoint(map(last_name, line.nodes))
    )


def setters(source: Source, kept: Iterable[Line], seen: set[str]) -> Iterator[tuple[int, Line]]:
    """Those of any module that an import of this one runs, each with the line that it precedes."""
    reads = {x for line in reached(list(kept)) for x in line.anywhere[0]}
    waiting: list[Line] = []
    for line in source.project.in_order(source.name, seen, surely=True):
        if _matters(line.sets, reads):
            waiting.append(line)
        if line.source is source:
            yield from ((line.statement.node.lineno, each) for each in waiting)
            waiting = []
    yield from ((sys.maxsize, each) for each in waiting)


def _matters(sets: set[Access], reads: set[Access]) -> bool:
    return any(x.state in SETTINGS or any(map(x.meets, reads)) for x in sets)


def consumers(body: Body, kept: Sequence[Statement]) -> list[Statement]:
    """Those that may use up or change an object which a kept statement has made."""
    made = {name for each in kept for name in each.makes}
    return [x for x in body.statements if x.handles & made and not x.as_script]
