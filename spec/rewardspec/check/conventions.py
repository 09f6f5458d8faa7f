"""How each trainer calls a reward function, as the source of a function that calls it that way."""

import ast
import inspect
import itertools
import typing
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from types import FunctionType
from typing import Any

from rewardspec.language import domain as d
from rewardspec.language.annotations import domain_of, resolve
from rewardspec.language.errors import Place, SpecError, Unsupported
from rewardspec.source import definitions

KEY = 7391
"""The answer key for the empty and the format-only reply, which neither of them holds."""

_REPLIES = {"completions": "TRL", "solution_str": "verl", "completion": "verifiers"}
_PROMPTS = ("prompts", "prompt")
_GUESSES = ("str", "list[str]", "int", "float")
_MAX_GUESSES = 48


@dataclass(frozen=True)
class Input:
    """Something that the reward reads besides the reply."""

    name: str
    """The variable that the claims range over."""
    parameter: str
    hint: str
    key: str | None = None
    """Where the parameter is a dict, the key that this is the value of."""
    guessed: bool = False


@dataclass(frozen=True)
class Convention:
    trainer: str
    reply: str
    """The parameter that takes the reply."""
    chat: bool
    """Whether replies and prompts are lists of messages."""
    inputs: tuple[Input, ...]
    given: dict[str, str]
    """Parameters with a fixed value, as source text."""
    is_async: bool

    @property
    def batched(self) -> bool:
        return self.trainer == "TRL"

    def arguments(self) -> dict[str, str]:
        """What is passed for one reply, as source text."""
        values = {self.reply: _message("assistant", "reply") if self.chat else "reply"}
        for parameter, group in itertools.groupby(self.inputs, lambda each: each.parameter):
            parts = list(group)
            if parts[0].key is not None:
                values[parameter] = (
                    "{" + ", ".join(f"{each.key!r}: {each.name}" for each in parts) + "}"
                )
            elif parameter in _PROMPTS and self.chat and parts[0].hint == "str":
                values[parameter] = _message("user", parts[0].name)
            else:
                values[parameter] = parts[0].name
        return values


def _message(role: str, content: str) -> str:
    return f'[{{"role": "{role}", "content": {content}}}]'


def _hint(domain: d.Domain) -> str | None:
    """A domain as an annotation, if it is made only of built-in types."""
    inner = [_hint(part) for part in d.parts(domain)]
    if None in inner:
        return None
    match domain:
        case d.Choice(values) if all(type(v) in (str, int, bool, type(None)) for v in values):
            return (
                "bool"
                if domain is d.BOOL
                else "None"
                if domain is d.NONE
                else f"Literal{list(values)}"
            )
        case d.OneOf():
            return " | ".join(map(str, inner))
        case d.Many(kind):
            return f"{kind.__name__}[{inner[0]}{', ...' * (kind is tuple)}]"
        case d.Table() | d.Fixed():
            return f"{'dict' if isinstance(domain, d.Table) else 'tuple'}[{', '.join(map(str, inner))}]"
    return {d.Int: "int", d.Float: "float", d.Text: "str"}.get(type(domain))


def _annotated(function: Any, parameter: inspect.Parameter | None, batched: bool) -> str | None:
    if parameter is None or parameter.annotation is parameter.empty:
        return None
    try:
        hint = resolve(function, parameter)
        return _hint(domain_of(typing.get_args(hint)[0] if batched else hint))
    except (SpecError, NameError, IndexError, TypeError):
        return None


def _tree(function: Any) -> ast.AST:
    inner = inspect.unwrap(getattr(function, "func", function))
    inner = getattr(inner, "__func__", inner)
    try:
        plain: Any = inner if isinstance(inner, FunctionType) else type(inner).__call__
        return definitions.running_source(plain)[1]
    except (Unsupported, AttributeError):
        return ast.Pass()


def _keys(tree: ast.AST, name: str, required: bool = False) -> list[str]:
    """The constant keys that the function looks up in one of its parameters."""
    keys = []
    for node in ast.walk(tree):
        match node:
            case ast.Subscript(ast.Name(owner), ast.Constant(str(key)), ast.Load()) | ast.Call(
                ast.Attribute(ast.Name(owner), "get"), [ast.Constant(str(key)), *_]
            ) if owner == name and not (required and isinstance(node, ast.Call)):
                keys.append(key)
    return list(dict.fromkeys(keys))


def conventions(
    function: Callable[..., Any], types: dict[str, str], given: dict[str, str]
) -> Iterator[Convention]:
    """The ways in which the function may be meant to be called, the likeliest first."""
    parameters, tree = dict(inspect.signature(function).parameters), _tree(function)
    named = {
        k: p for k, p in parameters.items() if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)
    }
    reply = next((name for name in _REPLIES if name in named), None)
    trainer = _REPLIES[reply] if reply else "plain"
    reply = reply or next(
        (
            k
            for k, p in named.items()
            if k not in (*given, *_PROMPTS) and _annotated(function, p, False) in (None, "str")
        ),
        None,
    )
    if reply is None:
        raise SpecError(
            f"{Place.of(function)}: no parameter takes the reply; write claims for `rewardspec prove`"
        )
    wanted = [
        k
        for k, p in named.items()
        if p.default is p.empty or (p.default is None and _keys(tree, k))
    ]
    rest = next((k for k, p in parameters.items() if p.kind is p.VAR_KEYWORD), "")
    looked_up = [key for key in _keys(tree, rest) if key.isidentifier()]
    choices = []
    for name in dict.fromkeys((*wanted, *looked_up, *(k for k in types if "." not in k))):
        if name == reply or name in given:
            continue
        keys = [] if name in types or trainer == "TRL" else _keys(tree, name)
        if name == "state" and name not in types and not _keys(tree, name, required=True):
            given = given | {name: "{}"}  # a rollout's own notes, which no answer key is in
            continue
        declared = (
            None
            if keys or name in _PROMPTS
            else _annotated(function, named.get(name), trainer == "TRL")
        )
        for key in keys or [""]:
            variable = "".join(c if c.isalnum() else "_" for c in f"{name}_{key}") if key else name
            hint = types.get(f"{name}.{key}" if key else name) or declared
            hints = (
                [hint] if hint else _GUESSES[:1] if name in (*_PROMPTS, "data_source") else _GUESSES
            )
            choices.append(
                [
                    Input(
                        variable + "_" * (variable in _TAKEN),
                        name,
                        each,
                        key or None,
                        len(hints) > 1,
                    )
                    for each in hints
                ]
            )
    is_async = inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(
        type(function).__call__
    )
    base = Convention(trainer, reply, False, (), given, is_async)
    text_only = (
        trainer in ("verl", "plain")
        or _annotated(function, named[reply], trainer == "TRL") == "str"
    )
    for inputs in itertools.islice(_nearest_first(choices), _MAX_GUESSES):
        for chat in (False,) if text_only else (True, False):
            yield replace(base, chat=chat, inputs=inputs)


_TAKEN = ("reply", "rows", "reward", "pay", "paid", "target", "result", "assume", "math")


def _nearest_first(choices: list[list[Input]]) -> Iterator[tuple[Input, ...]]:
    """Each combination, those that differ least from the first guesses first."""
    for changed in range(len(choices) + 1):
        for places in itertools.combinations(range(len(choices)), changed):
            yield from itertools.product(
                *(each[1:] if k in places else each[:1] for k, each in enumerate(choices))
            )


def sample(domain: d.Domain) -> Any:
    """A value made of the answer key."""
    match domain:
        case d.Int() | d.Float() | d.Text():
            return {d.Int: int, d.Float: float, d.Text: str}[type(domain)](KEY)
        case d.Choice(values):
            return values[-1]
        case d.OneOf(members):
            return sample(next((member for member in members if member is not d.NONE), d.NONE))
        case d.Many(kind, item):
            return kind([sample(item)])
        case d.Table(key, value):
            return {sample(key): sample(value)}
    return tuple(map(sample, d.parts(domain)))
