"""The most tokens that the trainer lets a reply have, where the script or its config says."""

import ast
import bisect
import re
from collections.abc import Iterator
from dataclasses import dataclass

from rewardspec.check.replies.text import as_reply, filler
from rewardspec.source.definitions import last_name
from rewardspec.trainers import Reply, Rubric, arguments, launch, partial_import

_AT_LEAST_A_TOKEN = re.compile(r"\d{1,3}|[^\W\d_]{1,16}|[\W_]{128}")
_LONGEST_FILLER = 150_000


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
    """The highest that is stated. None if one of them cannot be read."""
    configured = launch.current.settings.get(launch.CAP)
    found = [] if configured is None else [configured]
    for module in rubric.modules:
        tree = partial_import.syntax_of(module)
        for node in _stated(tree):
            is_configured = configured is not None and getattr(node, "attr", "") == launch.CAP
            found += [] if is_configured else [_number(node, tree)]
    return Cap(max(found)) if found and all(type(x) is int and x > 0 for x in found) else None


def _stated(tree: ast.Module) -> Iterator[ast.expr]:
    for node in ast.walk(tree):
        match node:
            case ast.Call(maker, _, keywords) if re.search("Config|replace", last_name(maker)):
                yield from (x.value for x in keywords if x.arg == launch.CAP)
            case ast.Assign([ast.Attribute(attr=launch.CAP)], value):
                yield value
            case ast.AugAssign(ast.Attribute(attr=launch.CAP)):
                yield ast.Constant(None)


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
