"""The reward of a verifiers 0.4 `Task`: its weighted methods, or else what its own `score` gives."""

import ast
import contextlib
import inspect
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from types import FunctionType, MethodType
from typing import Any

from rewardspec.language.errors import Place, SpecError
from rewardspec.source import heap
from rewardspec.source.definitions import MUTATORS, definition_of, last_name, module_at, root_of
from rewardspec.source.origin import is_users
from rewardspec.trainers import conventions, verifiers_task
from rewardspec.trainers.errors import Unavailable
from rewardspec.trainers.terms import Member
from rewardspec.trainers.usage import uses_of

_BEFORE_SCORING = ("setup", "finalize")
_OF_THE_ROLLOUT = {"metrics", "info", "state", "rewards"}
"""The parts of a trace that other code than the model fills."""
_BEHIND_EVERY_REWARD = {"rewards", "data", "config", "task", "root_reply", "nodes", "calls"}
"""Attributes of a task or a trace that decide what it is paid, whether or not a reward names them."""
_REFLECTION = {"setattr", "delattr", "__setattr__", "vars", "__dict__"}
_RECORDS = {"record_metric": "metrics", "record_metrics": "metrics", "record_reward": "rewards"}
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
    # verifiers takes any callable, and awaits what it gives.
    marked = (x for x in _members(cls) if hasattr(x, "reward") or hasattr(x, "metric"))
    has_others |= not all(inspect.isfunction(x) and inspect.iscoroutinefunction(x) for x in marked)
    if not (rewards or has_others or only):
        raise SpecError(f"{cls.__name__} has no method marked @vf.reward")
    read = _attributes(cls, rewards)
    felt = read | _BEHIND_EVERY_REWARD
    hooks = [x for x in _own(cls, _BEFORE_SCORING) if _may_fill(cls, x, felt) or has_others]
    metrics = [x for x in _marked(cls, "metric") if "metrics" in read or _may_fill(cls, x, felt)]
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
    doubts += tuple(_other_settings(cls) if task is cls and "config" in read else ())
    takers = (x for x in rewards if "runtime" in inspect.signature(x).parameters)
    doubts += tuple(f"{x.__name__} gets no `runtime` here, as it may in a rollout" for x in takers)
    names = ", ".join(f"`{each.__name__}`" for each in _marked(cls, "metric"))
    notes = (f"the metrics are not called; if one raises, verifiers records no reward: {names}",)
    members = []
    for each in rewards:
        weight = getattr(plugged.get(each.__name__), "weight", None)
        weight = getattr(each, "_vf_weight", 1.0) if weight is None else weight
        member = Member(each, weight, convention, name=each.__name__, stood_in=doubts)
        members.append(replace(member, notes=notes) if names else member)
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


def _members(cls: type) -> list[Any]:
    return list(filter(callable, (inspect.getattr_static(cls, name) for name in dir(cls))))


def _marked(cls: type, mark: str) -> list[FunctionType]:
    return [each for each in _members(cls) if inspect.isfunction(each) and hasattr(each, mark)]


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
                found.add(_RECORDS.get(name, name))
            case ast.Call(ast.Name("getattr"), [_, ast.Constant(str(name)), *_]):
                found.add(name)
    return found


def _may_fill(cls: type, hook: FunctionType, read: set[str]) -> bool:
    """Whether it touches a part of the trace that is read, or sets or changes such an attribute."""
    touched = _attributes(cls, [hook]) & _OF_THE_ROLLOUT
    nodes = list(_nodes(cls, [hook]))
    touched |= {each.attr for each in map(_changed, nodes) if each}
    return bool(touched & read) or any(last_name(x) in _REFLECTION for x in nodes)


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


def _users_trees(files: Iterable[str | None]) -> Iterator[tuple[str, ast.Module]]:
    for file in dict.fromkeys(files):
        if file and is_users(file) and (module := module_at(file)):
            yield file, module.tree


def _set_elsewhere(cls: type, rewards: Sequence[FunctionType]) -> Iterator[str]:
    """A task outlives each call, so a hook, a tool or its taskset may change what a reward reads."""
    nodes = (x for x in _nodes(cls, rewards) if isinstance(x, ast.Attribute))
    read = {each.attr for each in nodes if root_of(each) in ("self", "task", "trace")}
    read |= _BEHIND_EVERY_REWARD
    related = {each.__name__ for each in cls.__mro__}
    own = [x for x in _members(cls) if inspect.isfunction(x) and is_users(x.__code__.co_filename)]
    reached = (x for each in own for x in uses_of(MethodType(each, object.__new__(cls)), {}, None))
    files = [*map(heap.file_of, cls.__mro__), *(each.__code__.co_filename for each in reached)]
    for file, tree in _users_trees(files):
        for statement in tree.body:
            is_other = isinstance(statement, ast.ClassDef) and statement.name not in related
            for node in ast.walk(statement):
                each = _changed(node)
                is_its_own = each and is_other and ast.unparse(each.value) == "self"
                is_set = each and each.attr in read and not is_its_own
                if is_set or last_name(node) in (*_REFLECTION, "record_reward"):
                    place = Place(file, getattr(node, "lineno", 1))
                    yield f"{place} may change the task, its trace or its rewards"


def _other_settings(cls: Any) -> Iterator[str]:
    """A class is scored with its config's defaults, which its taskset may never use."""
    kind = cls.config_type()
    for file, tree in _users_trees(map(heap.file_of, (cls, kind))):
        for node in ast.walk(tree):
            match node:
                case ast.Call(made, args, named) if args or named:
                    uses = [made]
                case ast.ClassDef(bases=bases):
                    uses = bases
                case _:
                    continue
            if kind.__name__ in map(last_name, uses):
                yield (
                    f"{Place(file, node.lineno)} may give {cls.__name__} other settings than the"
                    f" defaults; name a task that has them, as in {cls.__name__}(data, config)"
                )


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
