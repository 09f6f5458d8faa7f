"""Takes code that was not run to change each object that it handles, unless it is known to look."""

import ast
import datetime
import gc
import logging
import numbers
import queue
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum
from pathlib import PurePath
from types import BuiltinMethodType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

from rewardspec.language.records import is_frozen
from rewardspec.source import heap, sharing
from rewardspec.source.definitions import root_of
from rewardspec.source.points_to import May, union
from rewardspec.source.unrun import UnrunScope, reachable
from rewardspec.trainers.errors import Unavailable
from rewardspec.trainers.process_state import PURE
from rewardspec.trainers.slicing import LOOKS
from rewardspec.trainers.tokenizer import Tokenizer

_NO_STATE = (
    *(str, bytes, tuple, frozenset, range, MappingProxyType, numbers.Number, Enum, re.Pattern),
    *(PurePath, datetime.date, datetime.timedelta, logging.Logger, logging.Handler),
    *(type, ModuleType, Unavailable, Tokenizer),
)
_ONLY_LOOK = PURE | (
    {"os", "pathlib", "random", "csv", "yaml", "numpy", "pandas", "torch", "rich", "tqdm"}
    | {"datasets", "transformers", "trl", "peft", "unsloth", "vllm", "verifiers", "accelerate"}
    | {"wandb", "swanlab", "mlflow", "loguru", "matplotlib"}
)
"""Libraries that change no argument, but for iterators, generators and what `sharing` lists."""


def _is_used_up(obj: Any) -> bool:
    """Whether even a look at it changes it."""
    has = (heap.static(type(obj), x) is not heap.MISSING for x in ("__next__", "getrandbits"))
    is_numpys = type(obj).__module__.startswith("numpy.random")
    return any(has) or is_numpys or heap.is_a(obj, queue.Queue | queue.SimpleQueue)


def with_sources(objects: Iterable[Any]) -> list[Any]:
    """Also what each iterator or built-in method draws from, such as the file of a CSV reader."""
    found = {id(x): x for x in objects}
    waiting = [*found.values()]
    while waiting:
        if type(obj := waiting.pop()) is BuiltinMethodType or _is_used_up(obj):
            more = {id(x): x for x in gc.get_referents(obj) if id(x) not in found}
            found |= (more := {key: x for key, x in more.items() if _is_used_up(x)})
            waiting += more.values()
    return list(found.values())


@dataclass
class WaryScope(UnrunScope):
    on_import: bool = False
    """Whether the statement at hand runs as its module is imported."""
    packages: dict[str, str] = field(default_factory=dict)
    """By each name that is imported from a library, that library."""

    def visit(self, node: ast.AST, certain: bool = False) -> None:
        match node:
            case ast.For(iter=source) | ast.comprehension(iter=source) | ast.withitem(source):
                self._use_up(self.value(source), source)
            case ast.Assign([ast.Tuple() | ast.List()], source) | ast.AugAssign(value=source):
                self._use_up(self.value(source), source)
        super().visit(node, certain)

    def value(self, node: ast.expr) -> May:
        match node:
            case ast.Starred(source) | ast.YieldFrom(source):
                self._use_up(self.value(source), node)
            case ast.Compare(_, [ast.In() | ast.NotIn()], [source]):
                self._use_up(self.value(source), node)
            case ast.Subscript(ast.Name() | ast.Attribute() as source):
                tables = self.analysis.each(self.value(source).be)
                self._write_all((x for x in tables if hasattr(type(x), "default_factory")), node)
        return super().value(node)

    def _write_all(self, objects: Iterable[Any], node: ast.AST) -> None:
        for obj in with_sources(objects):
            self._write(obj, None, node)

    def _use_up(self, value: May, node: ast.AST) -> None:
        self._write_all(filter(_is_used_up, self.analysis.each(value.be | value.hold)), node)

    def _dispatch(self, node: ast.Call, args: list[May], keywords: dict[str, May]) -> May:
        handed = union([*args, *keywords.values()])
        self._use_up(handed, node)
        if isinstance(node.func, ast.Attribute):
            for owner in self.analysis.each(self.value(node.func.value).be):
                self._call_method(owner, node.func.attr, node)
        package = self.packages.get(root_of(node.func) or "")
        if self.on_import and not self.analysis.depth and package and package not in _ONLY_LOOK:
            self._give_away(handed, node)
        if "namespace" in keywords:  # as argparse takes it
            self._give_away(keywords["namespace"], node)
        return super()._dispatch(node, args, keywords)

    def _run_bound(self, callee: Any, node: ast.Call) -> None:
        super()._run_bound(callee, node)
        if type(callee) in (MethodType, BuiltinMethodType) and callee.__self__ is not None:
            self._call_method(callee.__self__, callee.__name__, node)

    def _call_method(self, owner: Any, name: str, node: ast.Call) -> None:
        method = heap.attribute(owner, name)
        is_followed = type(method) is FunctionType and self.analysis.follows(
            method.__code__.co_filename
        )
        is_known = is_followed or type(owner) in heap.MUTABLE or sharing.is_array(owner)
        is_known |= heap.is_a(owner, ModuleType)
        if _is_used_up(owner) or not (is_known or LOOKS.fullmatch(name)):
            self._write_all(filter(self._may_change, reachable([owner])), node)

    def _may_change(self, obj: Any) -> bool:
        is_plain = heap.is_a(obj, _NO_STATE) or callable(obj) or is_frozen(type(obj))
        return super()._may_change(obj) or not is_plain
