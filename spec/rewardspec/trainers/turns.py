"""Checks that the code which ran found the process as Python would have left it.

Each statement that may set what another reads must have run before it if Python runs it before,
and must not have if Python runs it after. Anything else is a doubt.
"""

import os
from collections.abc import Iterator, Sequence

from rewardspec.language.errors import Place
from rewardspec.source import unrun, variables
from rewardspec.source.points_to import Objects
from rewardspec.trainers.import_graph import Line, Project
from rewardspec.trainers.left_out import Part
from rewardspec.trainers.process_state import (
    ARGUMENTS,
    ENVIRONMENT,
    FOLDER,
    LIBRARY,
    RANDOM,
    SETTINGS,
    Access,
)

_Clash = tuple[Access, Access | None, str]
_NOT_RUN, _OUT_OF_TURN = "was not run", "was not run in its turn"
_READ_WHEN_CALLED = (ENVIRONMENT, FOLDER, LIBRARY)
"""A proof holds for any draw, and none reads a file."""


def doubts(project: Project, homes: Sequence[str], parts: Sequence[Part]) -> dict[Place, str]:
    found: dict[Place, str] = {}
    for setting, read, how in _Load(project, homes, parts).clashes():
        what = f"`{setting.key}`" if setting.state == LIBRARY else setting.state
        what += f", which {read.place} reads" if read else ""
        found.setdefault(setting.place, f"{setting.place} may change {what}, and {how}")
    return found


class _Load:
    def __init__(self, project: Project, homes: Sequence[str], parts: Sequence[Part]) -> None:
        self.modules = {str(x.names["__name__"]): x for x in parts if x.is_module and x.ran}
        seen: set[str] = set()
        self.order = [x for name in (*homes, *self.modules) for x in project.in_order(name, seen)]
        script = project.source(homes[0])
        self.main = [x for x in script.lines if x.statement.as_script] if script else []
        self.late = [x for x in self.main if self._turns(x)]
        """What ran of the main block and of functions."""
        self.main = [x for x in self.main if x not in self.late]
        for part in (x for x in parts if not x.is_module):
            if source := project.source(part.names["__name__"]):
                around = [*part.ran, *part.skipped]
                self.late += (Line(source, x, around) for x in part.ran)
                self.main += (Line(source, x, around) for x in part.skipped)
        self.ran = [*filter(self._turns, self.order), *self.late]

    def _turns(self, line: Line) -> list[int]:
        part = self.modules.get(line.source.name)
        return part.turns.get(line.statement.start, []) if part else []

    def clashes(self) -> Iterator[_Clash]:
        late = {x for line in self.late for x in line.reads}
        deferred = (x for line in self.ran if line.statement.defers for x in line.anywhere[0])
        called = {x for x in deferred if x.state in _READ_WHEN_CALLED}
        variables.read_when_called.update(x.key for x in called if x.state == ENVIRONMENT)
        readers = [(k, x) for k, x in enumerate(self.order) if self._turns(x) and x.reads]
        for position, line in enumerate(self.order):
            for setting in sorted(line.sets, key=repr):
                turns = [] if setting.state == ARGUMENTS else self._turns(line)
                if not turns:
                    yield from self._unrun(setting, late | called)
                for k, reader in readers:
                    read = _first(setting, reader.reads)
                    at = self._turns(reader)[-1]
                    if read and not turns and position < k:
                        yield setting, read, _NOT_RUN
                    elif read and turns and _is_out_of_turn(setting, turns, position - k, at):
                        yield setting, read, _OUT_OF_TURN
        yield from self._of_main(late, called)

    def _of_main(self, late: set[Access], called: set[Access]) -> Iterator[_Clash]:
        """A variable that only a call of the reward reads is state, and may then be anything."""
        state = Objects()
        for setting in sorted({x for line in self.main for x in line.sets}, key=repr):
            if setting.state == ENVIRONMENT:
                state.write(os.environ, setting.key, setting.place)
            if not _holds(self.late, setting.place):
                is_state = setting.state == ENVIRONMENT
                yield from self._unrun(setting, late if is_state else late | called)
        unrun.declare(state)

    def _unrun(self, setting: Access, reads: set[Access]) -> Iterator[_Clash]:
        if read := _first(setting, reads):
            yield setting, read, _NOT_RUN
        elif setting.state in SETTINGS and not _holds(self.ran, setting.place):
            yield setting, None, _NOT_RUN


def _first(setting: Access, reads: set[Access]) -> Access | None:
    return min(filter(setting.meets, reads), key=repr, default=None)


def _is_out_of_turn(setting: Access, turns: list[int], distance: int, read_at: int) -> bool:
    """`distance` is how far after the reader Python runs the setter."""
    if distance > 0:
        return turns[0] < read_at
    return turns[-1] > read_at or (setting.state == RANDOM and len(turns) > 1)


def _holds(lines: Sequence[Line], place: Place) -> bool:
    nodes = (x.statement.node for x in lines if x.source.file == place.file)
    return any(x.lineno <= place.line <= (x.end_lineno or 0) for x in nodes)
