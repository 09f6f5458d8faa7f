"""The reward of a verifiers 0.4 `Task`: its weighted methods, or else what its own `score` gives."""

import ast
import contextlib
import inspect
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from types import FunctionType, MethodType
from typing import Any

from rewardspec.language.errors import SpecError
from rewardspec.source import heap
from rewardspec.source.definitions import MUTATORS, definition_of, module_at, root_of
from rewardspec.source.origin import is_users
from rewardspec.trainers import conventions, verifiers_task
from rewardspec.trainers.errors import Unavailable
from rewardspec.trainers.terms import Member
from rewardspec.trainers.usage import uses_of

_BEFORE_SCORING = ("setup", "finalize")
_OF_THE_ROLLOUT = {"metrics", "info", "state", "rewards"}
"""The parts of a trace that other code than the model fills."""
_NO_TRACES = ("task", "data", "logger", "log", "logging")
_RUNTIME = Unavailable("it uses the task's `runtime`, which only a real rollout has")


def members_of(task: Any, only: str | None = None) -> list[Member]:
    """Of a Task or a class of them. With `only`, of the reward of that name."""
    cls: Any = task if isinstance(task, type) else type(task)
    config = None if task is cls else task.config
    passes = {
        "self": verifiers_task.Task(cls, config),
        "task": verifiers_task.Data(cls),
        "trace": verifiers_task.Trace(cls),
    }
    convention = replace(conventions.VERIFIERS_TASK, passes=passes)
    with contextlib.suppress(ValueError):  # a setting with no default
        config = config or cls.config_type()()
    plugged = {k: v for k, v in getattr(config, "rewards", {}).items() if only in (None, k)}
    rewards = [x for x in _marked(cls, "reward") if only in (None, x.__name__)]
    has_others = any(x.fn for x in plugged.values()) or bool(
        not only and getattr(config, "judges", None)
    )
    if not (rewards or has_others or only):
        raise SpecError(f"{cls.__name__} has no method marked @vf.reward")
    read = _attributes(cls, rewards)
    hooks = [x for x in _own(cls, _BEFORE_SCORING) if _may_fill(cls, x, read) or has_others]
    metrics = [x for x in _marked(cls, "metric") if "metrics" in read or _may_fill(cls, x, read)]
    scores = _own(cls, ("score", "hooks")) if rewards else []
    reads_scores = bool(read & {"metrics", "rewards"})
    if has_others or hooks or metrics or scores or reads_scores or _may_share_keys(cls, rewards):
        name = only or f"{cls.__name__}.score"
        steps = "".join(f", after its {each.__name__}()" for each in hooks)
        note = (
            f"the reward is what {cls.__name__}.score records, through verifiers' own code{steps}"
        )
        calls = (*rewards, *metrics, *hooks, *scores)
        return [
            Member(_scoring(hooks, only), 1.0, convention, name=name, stood_in=(note,), calls=calls)
        ]
    blank = sorted(read & _OF_THE_ROLLOUT)
    doubts = tuple(f"`trace.{x}` is blank here, where a rollout's tools may fill it" for x in blank)
    doubts += tuple(_set_elsewhere(cls, rewards))
    members = []
    for each in rewards:
        weight = getattr(plugged.get(each.__name__), "weight", None)
        weight = getattr(each, "_vf_weight", 1.0) if weight is None else weight
        members.append(Member(each, weight, convention, name=each.__name__, stood_in=doubts))
    return members


def _scoring(hooks: Sequence[FunctionType], only: str | None) -> Callable[..., Any]:
    async def score(self: Any, task: Any, trace: Any) -> Any:
        available = {"task": task, "trace": trace, "runtime": _RUNTIME}
        for hook in hooks:
            taken = inspect.signature(hook).parameters
            await hook(self, **{k: v for k, v in available.items() if k in taken})
        if only:
            every = self.hooks
            self.hooks = lambda kind: [
                x for x in every(kind) if kind != "reward" or x.__name__ == only
            ]
            self.plugged_judges = list
        try:
            await self.score(trace, _RUNTIME)
        except Exception as error:
            raise error.__cause__ or error from None  # verifiers wraps the reward's own
        return trace.reward

    return score


def _marked(cls: type, mark: str) -> list[FunctionType]:
    members = (inspect.getattr_static(cls, name) for name in dir(cls))
    return [each for each in members if inspect.isfunction(each) and hasattr(each, mark)]


def _own(cls: type, names: Iterable[str]) -> list[FunctionType]:
    methods = (getattr(cls, name) for name in names)
    return [each for each in methods if each.__module__ != "verifiers.v1.task"]


def _nodes(cls: type, methods: Iterable[FunctionType]) -> Iterator[ast.AST]:
    """Of these methods, and of the user's functions that they reach."""
    for method in methods:
        for function in uses_of(MethodType(method, object.__new__(cls)), {}, None):
            yield from ast.walk(definition_of(function) or ast.Pass())


def _attributes(cls: type, methods: Iterable[FunctionType]) -> set[str]:
    """Those that they mention of an object at hand, and not of a row, a setting or a logger."""
    found = set()
    for node in _nodes(cls, methods):
        match node:
            case ast.Attribute(ast.Name(owner), name) if owner not in _NO_TRACES:
                found.add("metrics" if name.startswith("record_metric") else name)
            case ast.Call(ast.Name("getattr"), [_, ast.Constant(str(name)), *_]):
                found.add(name)
    return found


def _may_fill(cls: type, hook: FunctionType, read: set[str]) -> bool:
    """Whether it touches a part of the trace that is read, or sets or changes such an attribute."""
    touched = _attributes(cls, [hook]) & _OF_THE_ROLLOUT
    touched |= {each.attr for each in map(_changed, _nodes(cls, [hook])) if each}
    return bool(touched & read)


def _changed(node: ast.AST) -> ast.Attribute | None:
    """The attribute that a node sets, or whose collection it changes."""
    match node:
        case ast.Attribute(ctx=ast.Store()):
            return node
        case ast.Subscript(ast.Attribute() as owner, ctx=ast.Store()):
            return owner
        case ast.Call(ast.Attribute(ast.Attribute() as owner, method)) if method in MUTATORS:
            return owner
    return None


def _set_elsewhere(cls: type, rewards: Sequence[FunctionType]) -> Iterator[str]:
    """A task outlives each call, so a hook, a tool or its taskset may change what a reward reads."""
    nodes = (x for x in _nodes(cls, rewards) if isinstance(x, ast.Attribute))
    read = {each.attr for each in nodes if root_of(each) in ("self", "task", "trace")}
    related = {each.__name__ for each in cls.__mro__}
    files = (heap.file_of(each) for each in cls.__mro__)
    for module in (module_at(x) for x in dict.fromkeys(files) if x and is_users(x)):
        for statement in module.tree.body if module else ():
            is_other = isinstance(statement, ast.ClassDef) and statement.name not in related
            for each in filter(None, map(_changed, ast.walk(statement))):
                if each.attr in read and not (is_other and ast.unparse(each.value) == "self"):
                    yield f"line {each.lineno} changes `{each.attr}`, which a reward reads of its task"


def _may_share_keys(cls: type, rewards: Sequence[FunctionType]) -> bool:
    """Of the values that rewards give under one name, verifiers keeps the last."""
    keys = [_keys(cls, each) for each in rewards]
    for (one, mine), (other, theirs) in itertools.combinations(zip(rewards, keys, strict=True), 2):
        if mine is None or theirs is None:
            if mine != {one.__name__} and theirs != {other.__name__}:
                return True
        elif mine & theirs:
            return True
    return False


def _keys(cls: type, reward: FunctionType) -> set[Any] | None:
    """The names that its results may be recorded under; None if its source does not show them."""
    node = definition_of(reward) or ast.Pass()
    found: set[Any] = {reward.__name__}
    if ast.unparse(getattr(node, "returns", None) or ast.Pass()) in ("float", "int", "bool"):
        return found
    makers = (ast.Dict, ast.DictComp)
    has_dicts = any(
        isinstance(x, makers) or getattr(x, "id", "") == "dict" for x in _nodes(cls, [reward])
    )
    for result in (x.value for x in ast.walk(node) if isinstance(x, ast.Return) and has_dicts):
        if isinstance(result, ast.Dict) and all(isinstance(x, ast.Constant) for x in result.keys):
            found.update(getattr(key, "value", None) for key in result.keys)
        elif not isinstance(result, ast.Constant):
            return None
    return found
