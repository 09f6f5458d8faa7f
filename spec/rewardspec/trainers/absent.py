"""What takes the place of a library that a reward mentions, and does not need for its score."""

import ast
import copy
import logging
import re
from collections.abc import Iterator, Mapping
from typing import Any

from rewardspec.source.definitions import root_of
from rewardspec.trainers.errors import Base, Unavailable, cannot_call
from rewardspec.trainers.slicing import package_of
from rewardspec.trainers.tensors import UnavailableTorch
from rewardspec.trainers.tokenizer import Tokenizer, is_tokenizer_name

_TRACKERS = ("wandb", "swanlab", "mlflow", "comet_ml", "neptune", "trackio", "weave")
"""They fail outside a run that the trainer has opened, so an installed one is replaced too."""
_ONLY_SHOW = ("termcolor", "colorama", "icecream", "tqdm", "dotenv", "loguru", "structlog")
_ONLY_LOG = ("SummaryWriter", "PartialState")
"""A reward asks accelerate for the main process so as to print only once."""
_CHANGE_THE_CALL = ("function", "command", "remote")
"""Decorators after which a function is no longer called as it is written."""
_PASSES_ERRORS_ON = re.compile(r"regist|trac(e|ing)|observe|profil|jit\b|cache|remote|no_grad")
_GIVE_UP = "__absent_give_up__"


class Quiet(Unavailable):
    """A library that only logs or shows things. A call gives back its first argument."""

    is_main_process = is_local_main_process = True

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        return args[0] if args else self

    def __bool__(self) -> bool:
        return False

    def __iter__(self) -> Iterator[Any]:
        return iter(())

    def __str__(self) -> str:
        return ""

    def __format__(self, spec: str) -> str:
        return ""

    def __add__(self, other: Any) -> Any:
        return other

    __radd__ = __add__


class QuietTracker(Quiet):
    """It takes logs and decorates functions. What it would give back of a run is not known."""

    step = 0

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        return args[0] if args and callable(args[0]) else self

    def __getattr__(self, name: str) -> Unavailable:
        if name in ("config", "summary"):
            return _OfRun(f"it reads `{name}` of a tracker's run, and no run is open")
        return super().__getattr__(name)


class _OfRun(Unavailable):
    """It can be written to, and copied, as when no sweep sets anything. No value can be read."""

    def __iter__(self) -> Iterator[Any]:
        return iter(())

    keys = items = __iter__

    def update(self, *args: Any, **keywords: Any) -> None:
        pass

    __setitem__ = update


class Module(Base):
    """As `torch.nn.Module`, whose call is its `forward`."""

    def __init_subclass__(cls, **keywords: Any) -> None:
        if "forward" in vars(cls) and "__call__" not in vars(cls):
            setattr(cls, "__call__", vars(cls)["forward"])  # noqa: B010


def logger_for(file: str) -> logging.Logger:
    """A reward is the same without its logs. Trainers' loggers have a few more methods."""
    logger = logging.getLogger(file)
    vars(logger).update(dict.fromkeys(("info_once", "warning_once", "success"), logger.info))
    return logger


def is_tracker(node: ast.stmt) -> bool:
    return package_of(node) in _TRACKERS


def stand_in_for(name: str, node: ast.stmt, why: str) -> tuple[Any, str | None]:
    """For a name whose statement failed: its value, and a note if that can be used."""
    package = package_of(node)
    if package in (*_TRACKERS, *_ONLY_SHOW):
        kind = QuietTracker if package in _TRACKERS else Quiet
        return kind(why), f"calls of {package} do nothing"
    if package and name in _ONLY_LOG:
        return Quiet(why), f"calls of {name} do nothing"
    if is_tokenizer_name(name) and (package == "transformers" or not package):
        return Tokenizer(), Tokenizer.note(name)
    if isinstance(node, ast.Import | ast.ImportFrom) and package == "torch":
        alias, torch = node.names[0], UnavailableTorch(why)
        path = f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name
        for part in path.split(".")[1:] if alias.asname or isinstance(node, ast.ImportFrom) else ():
            torch = getattr(torch, part)
        return torch, None
    return Unavailable(why), None


def without_absent(node: ast.stmt, names: dict[str, Any]) -> tuple[ast.stmt, list[str]]:
    """A definition that does without the decorators, bases and types that did not load.

    It comes with a note for each that could change what the reward does.
    """
    if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return node, []
    if not any(_why_absent(x, names) for x in ast.walk(node) if isinstance(x, ast.Name)):
        return node, []
    node, notes = copy.deepcopy(node), []

    def replaced(old: ast.expr, value: Any) -> ast.expr:
        names[name := f"__absent_{value.__name__}__"] = value
        return ast.copy_location(ast.Name(name, ast.Load()), old)

    for each in [node, *(node.body if isinstance(node, ast.ClassDef) else ())]:
        for k, decorator in enumerate(decorators := getattr(each, "decorator_list", [])):
            text = ast.unparse(getattr(decorator, "func", decorator))
            is_ray, why = text == "ray.remote", _why_absent(decorator, names)
            if why and (is_ray or not text.endswith(_CHANGE_THE_CALL)):
                decorators[k] = replaced(decorator, _local if is_ray else _unchanged)
                notes.append(f"`@{text}` is left out, since {why}")
                may_catch = not _PASSES_ERRORS_ON.search(text)
                if may_catch and isinstance(each, ast.FunctionDef | ast.AsyncFunctionDef):
                    names[_GIVE_UP] = cannot_call
                    _excuse_errors(each, f"{each.name} raised an error without `@{text}`: {why}")
        if isinstance(each, ast.AnnAssign) and any(
            _why_absent(x, names) for x in ast.walk(each.annotation)
        ):
            each.annotation = replaced(each.annotation, object)
    if isinstance(node, ast.ClassDef):
        absent = {x: why for x in node.bases if (why := _why_absent(x, names))}
        for base, why in absent.items():
            text = ast.unparse(base)
            is_of_swift = text in ("ORM", "AsyncORM") and "`swift" in why  # they only keep `args`
            if not (text.endswith(("Arguments", "Config")) or is_of_swift):
                notes.append(f"{node.name} is made without its base `{text}`, since {why}")
        if first := next(iter(absent), None):
            base = replaced(first, Module if ast.unparse(first).endswith("Module") else Base)
            node.bases = [*(x for x in node.bases if x not in absent), base]
    return node, notes


def _excuse_errors(function: ast.FunctionDef | ast.AsyncFunctionDef, why: str) -> None:
    """The decorator that is left out might have caught them."""
    [attempt] = ast.parse(f"try: pass\nexcept Exception: {_GIVE_UP}({why!r})").body
    assert isinstance(attempt, ast.Try)
    for node in ast.walk(attempt):
        ast.copy_location(node, function)
    attempt.body, function.body = function.body, [attempt]


def _why_absent(node: ast.AST, names: Mapping[str, Any]) -> str | None:
    value = names.get(root_of(node) or "")
    return value.why_unavailable if isinstance(value, Unavailable) else None


def _unchanged(definition: Any) -> Any:
    return definition


def _local(definition: Any) -> Any:
    """In the place of `ray.remote`. It can be a target, and cannot be sent to a worker."""
    definition.remote = definition.options = Unavailable("it needs `ray`, which is not installed")
    return definition
