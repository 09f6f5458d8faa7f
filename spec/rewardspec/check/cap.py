"""The most tokens that the trainer lets a reply have, where the script or its config says."""

import ast
import bisect
import re
from collections.abc import Iterator
from dataclasses import dataclass

from rewardspec.check.replies.text import as_reply, filler
from rewardspec.source.definitions import is_main_block, last_name
from rewardspec.trainers import Reply, Rubric, arguments, launch, partial_import

_AT_LEAST_A_TOKEN = re.compile(r"\d{1,3}|[^\W\d_]{1,16}|[\W_]{128}")
_LONGEST_FILLER = 150_000
_ANYTHING = ast.Constant(None)
_FROM_SETTINGS = ast.Constant(None)


@dataclass(frozen=True)
class Cap:
    tokens: int

    def rules_out(self, reply: Reply) -> bool:
        """Whether one turn is too long for any tokenizer, or by the count that the reward is given."""
        turns = (x for x in arguments.messages_of(reply) if x.get("role") == "assistant")
        return any(_fewest_tokens(arguments.text_of([x])) > self.tokens for x in turns)

    def room_in(self, text: str) -> int:
        """How many characters of filler still fit."""

        def is_over(length: int) -> bool:
            return self.rules_out(as_reply(f"{filler(length)} {text}"))

        most = min(16 * self.tokens, _LONGEST_FILLER)
        return bisect.bisect_left(range(most), True, key=is_over) - 1


def _fewest_tokens(text: str) -> int:
    if arguments.gave_lengths():
        return arguments.count_tokens(text)
    return len(_AT_LEAST_A_TOKEN.findall(text))


def cap_of(rubric: Rubric) -> Cap | None:
    """The highest that is stated. None if one cannot be read, or some run may have another."""
    configured = launch.current.settings.get(launch.CAP)
    found, is_sure = [] if configured is None else [configured], configured is not None
    for module in rubric.modules:
        tree = partial_import.syntax_of(module)
        stated = list(_stated(tree))
        for node in stated:
            is_setting = node is _FROM_SETTINGS or getattr(node, "attr", "") == launch.CAP
            found += [] if is_setting and configured is not None else [_number(node, tree)]
        is_sure |= not {*stated} <= {*_conditional(tree)}
    are_numbers = all(type(x) is int and x > 0 for x in found)
    return Cap(max(found)) if is_sure and are_numbers else None


def _stated(tree: ast.Module) -> Iterator[ast.expr]:
    """What the cap is set to, with None for each step that may set it to anything."""
    calls = [x for x in ast.walk(tree) if isinstance(x, ast.Call)]
    makers = {last_name(x.func) for x in calls if any(y.arg == launch.CAP for y in x.keywords)}
    makers = {x for x in makers if "Config" in x} | {"GRPOConfig"}
    for node in ast.walk(tree):
        match node:
            case ast.Call(maker, _, keywords) if last_name(maker) in (*makers, "replace"):
                given = [x.value for x in keywords if x.arg == launch.CAP]
                is_open = last_name(maker) in makers or any(x.arg is None for x in keywords)
                yield from given or [_FROM_SETTINGS] * is_open
            case ast.Assign([ast.Attribute(attr=launch.CAP)], value):
                yield value
            case ast.AugAssign(ast.Attribute(attr=launch.CAP)):
                yield _ANYTHING
            case ast.Call(ast.Name("setattr"), [_, name, _]):
                yield from [_ANYTHING] * (
                    not isinstance(name, ast.Constant) or name.value == launch.CAP
                )
            case ast.Attribute(
                ast.Call(ast.Name("vars")) | ast.Attribute(attr="__dict__"), "update"
            ):
                yield _ANYTHING


def _conditional(tree: ast.Module) -> Iterator[ast.AST]:
    for node in ast.walk(tree):
        is_branch = isinstance(node, ast.If) and not is_main_block(node)
        if is_branch or isinstance(node, ast.IfExp | ast.Match | ast.Try | ast.For | ast.While):
            yield from ast.walk(node)


def _number(node: ast.expr, tree: ast.Module, through: tuple[str, ...] = ()) -> int | None:
    """Of a literal, a name that the script binds once, or a difference of those."""
    match node:
        case ast.Constant(int(value)):
            return value
        case ast.BinOp(left, ast.Sub(), right):
            a, b = (_number(x, tree, through) for x in (left, right))
            return None if a is None or b is None else a - b
        case ast.Name(name) if name not in through:
            binders = [x for x in ast.walk(tree) if _binds(x, name)]
            for line in ast.walk(tree):
                if isinstance(line, ast.Assign) and line.targets == binders:
                    return _number(line.value, tree, (*through, name))
    return None


def _binds(node: ast.AST, name: str) -> bool:
    match node:
        case ast.Name(bound, ast.Store()) | ast.arg(bound):
            return bound == name
        case ast.alias(imported, renamed):
            return (renamed or imported) == name
    return False
