"""Reads the trainer's cap on the tokens of a reply from the script and its config."""

import ast
from collections.abc import Iterator
from typing import Any

from rewardspec.source.definitions import keyword_of, last_name
from rewardspec.trainers import Rubric, launch, partial_import

_OVERRIDE = "generation_kwargs"
"""TRL lays these over its own settings for generation, the cap among them."""


def most_tokens(rubric: Rubric) -> int | None:
    """The highest cap that a run can have. None unless the source shows that plainly."""
    settings, trees = launch.current.settings, list(map(partial_import.syntax_of, rubric.modules))
    if launch.CAP in settings:
        found: list[Any] = [
            settings[launch.CAP],
            *(x for tree in trees for x in _beside_a_config(tree)),
        ]
    else:
        found = [x for tree in trees for x in _of_trainers(tree)]
    if not found or _OVERRIDE in settings or not all(type(x) is int and x > 0 for x in found):
        return None
    project, seen = partial_import.project(), set[str]()
    lines = (x for each in rubric.modules for x in project.in_order(each.__name__, seen))
    code = [*trees, *(line.statement.node for line in lines)]
    return None if any(_moves_it(y) for x in code for y in ast.walk(x)) else int(max(found))


def _beside_a_config(tree: ast.Module) -> Iterator[int | None]:
    """What the script passes for the cap, other than the setting itself."""
    for node in ast.walk(tree):
        value = keyword_of(node, launch.CAP) if isinstance(node, ast.Call) else None
        if value and getattr(value, "attr", "") != launch.CAP:
            yield _number(value, tree)


def _of_trainers(tree: ast.Module) -> Iterator[int | None]:
    calls = [x for x in ast.walk(tree) if isinstance(x, ast.Call)]
    trainers = [
        x for x in calls if last_name(x.func).endswith("Trainer") or keyword_of(x, "reward_funcs")
    ]
    readers = [*trainers, *(x for x in calls if last_name(x.func) == "print")]
    for config in (keyword_of(x, "args") for x in trainers):
        if isinstance(config, ast.Name) and not _is_handed_on(config.id, tree, readers):
            config = _only_value(config.id, tree)
        is_made = isinstance(config, ast.Call) and "Config" in last_name(config.func)
        yield _number(keyword_of(config, launch.CAP), tree) if is_made else None


def _is_handed_on(name: str, tree: ast.Module, readers: list[ast.Call]) -> bool:
    """Whether any other code can get hold of this object, and so change it."""
    read = {x for call in readers for x in (*call.args, *(y.value for y in call.keywords))}
    fields = (x for x in ast.walk(tree) if isinstance(x, ast.Attribute))
    read |= {x.value for x in fields if not x.attr.startswith("__")}
    uses = (x for x in ast.walk(tree) if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Load))
    return any(x.id == name and x not in read for x in uses)


def _moves_it(node: ast.AST) -> bool:
    match node:
        case ast.Attribute(_, launch.CAP | "max_new_tokens", ast.Store()):
            return True
        case ast.Call(ast.Name("setattr"), [_, name, _]):
            return not isinstance(name, ast.Constant) or name.value == launch.CAP
        case ast.Call(maker):
            return "Config" in last_name(maker) and keyword_of(node, _OVERRIDE) is not None
        case ast.keyword("rollout_func" | "vllm_sampling_params"):
            return True
    return isinstance(node, ast.Attribute) and node.attr in (_OVERRIDE, "generation_config")


def _number(node: ast.expr | None, tree: ast.Module, through: tuple[str, ...] = ()) -> int | None:
    """Of a literal, a name that the script binds once, or a difference of those."""
    match node:
        case ast.Constant(int(value)):
            return value
        case ast.BinOp(left, ast.Sub(), right):
            a, b = (_number(x, tree, through) for x in (left, right))
            return None if a is None or b is None else a - b
        case ast.Name(name) if name not in through:
            return _number(_only_value(name, tree), tree, (*through, name))
    return None


def _only_value(name: str, tree: ast.Module) -> ast.expr | None:
    binders = [x for x in ast.walk(tree) if _binds(x, name)]
    lines = (x for x in ast.walk(tree) if isinstance(x, ast.Assign) and x.targets == binders)
    return next((x.value for x in lines), None)


def _binds(node: ast.AST, name: str) -> bool:
    match node:
        case ast.Name(bound, ast.Store()) | ast.arg(bound):
            return bound == name
        case ast.alias(imported, renamed):
            return (renamed or imported) == name
    return False
