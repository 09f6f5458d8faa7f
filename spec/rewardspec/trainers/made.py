"""Remembers which top-level statement made each rubric, so that a second import finds its twin."""

import os
import sys
import traceback
from typing import Any, NamedTuple


class _Made(NamedTuple):
    names: dict[str, Any]
    line: int
    reward: Any


_made: list[_Made] = []


def _statement() -> tuple[dict[str, Any], int]:
    """The globals and the line of the innermost module that is running."""
    frames = traceback.walk_stack(sys._getframe())
    return next(((x.f_globals, k) for x, k in frames if x.f_code.co_name == "<module>"), ({}, 0))


def note(reward: Any) -> None:
    _made.append(_Made(*_statement(), reward))


def _place(names: dict[str, Any], line: int) -> tuple[str, int]:
    return os.path.normpath(names.get("__file__") or ""), line


class Earlier:
    """The rubrics of the modules that are loaded now."""

    def __init__(self) -> None:
        loaded = {id(getattr(x, "__dict__", None)) for x in list(sys.modules.values())}
        self._rubrics: dict[tuple[str, int], list[Any]] = {}
        for names, line, reward in (x for x in _made if id(x.names) in loaded):
            self._rubrics.setdefault(_place(names, line), []).append(reward)

    def take(self) -> Any:
        """The next of those that the running statement made then, or None."""
        waiting = self._rubrics.get(_place(*_statement()))
        return waiting.pop(0) if waiting else None
