"""Calls a class or a factory that a target only names, to get the reward that it makes."""

import ast
import builtins
import contextlib
import inspect
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from rewardspec.language.errors import Place, SpecError
from rewardspec.source.definitions import definition_of
from rewardspec.trainers import conventions, launch, stand_ins
from rewardspec.trainers.errors import PARTLY_MADE, CannotCall, Unavailable, failure, forget_uses
from rewardspec.trainers.signatures import hint_of, parameters_of
from rewardspec.trainers.slicing import bound_by
from rewardspec.trainers.tokenizer import Tokenizer, is_tokenizer_name
from rewardspec.trainers.usage import Use

_MAKES_REWARDS = re.compile(r"reward|rubric|scor|grad(e|ing)|verif", re.IGNORECASE)


class Made(NamedTuple):
    value: Any
    stood_in: tuple[str, ...] = ()


def argument_for(name: str, hint: Any, file: str, why: str) -> Made:
    """For a parameter with no default. Unless a search may guess, only a use of it is an error."""
    if is_tokenizer_name(name):
        return Made(Tokenizer(), (Tokenizer.note(name),))
    if not launch.current.may_guess:
        return Made(Unavailable(why))
    if stand_ins.holds_settings(name):
        settings = stand_ins.Settings(why, file, launch.current.guesses.append)
        return Made(settings, (settings.note(name),))
    usual = stand_ins.for_setting(name, Use(hint=hint))
    if isinstance(usual, Unavailable):
        return Made(Unavailable(why))
    if guess := stand_ins.from_project(name, Use(hint=hint or float), file):
        return Made(guess.value, (guess.note,))
    if usual is None:
        return Made(Unavailable(why))
    return Made(usual, (f"{usual!r} stands in for `{name}`",))


def _arguments(maker: Callable[..., Any]) -> tuple[dict[str, Any], tuple[str, ...]]:
    given: dict[str, Any] = {}
    notes: list[str] = []
    file = Place.of(vars(maker).get("__init__", maker)).file
    for name, parameter in conventions.named(inspect.signature(maker).parameters).items():
        if parameter.default is not parameter.empty:
            continue
        hint = parameter.annotation
        if isinstance(hint, str):
            hint = getattr(inspect.getmodule(maker), hint.strip("()"), None)
        if isinstance(hint, type) and hint.__name__.endswith(("Config", "Settings")):
            with contextlib.suppress(TypeError, ValueError):
                given[name] = hint()
                continue
        given[name], stood_in = argument_for(name, hint_of(parameter), file, _needs(maker))
        notes += stood_in
    return given, tuple(notes)


def _needs(maker: Callable[..., Any]) -> str:
    parameters = conventions.named(inspect.signature(maker).parameters)
    required = [name for name, each in parameters.items() if each.default is each.empty]
    written = ", ".join(f"{name}=..." for name in required or parameters)
    return f"write its arguments into the target, as in 'FILE:{maker.__name__}({written})'"


def instance_of(cls: type) -> Made:
    """With its default settings, which may lie in a class of their own."""
    try:
        given, stood_in = _arguments(cls)
        try:
            return Made(cls(**given), stood_in)
        except Exception:
            if not (launch.current.may_guess and _method_named(cls, "__init__")):
                raise
        instance, failures = _partly_made(cls, given)
        return Made(instance, (*stood_in, *failures))
    except CannotCall:
        raise
    except Exception as error:
        raise SpecError(f"{cls.__name__}() fails: {error}. So {_needs(cls)}") from None


def _method_named(cls: type, name: str) -> ast.AST | None:
    method = getattr(cls, name, None)
    return definition_of(method) if inspect.isfunction(method) else None


def ignores_self(cls: type, name: str) -> bool:
    """Whether a method uses its instance only to call methods of which the same holds."""
    names = [name]
    for each in names:  # the list grows meanwhile
        method = inspect.getattr_static(cls, each, None)
        if isinstance(method, staticmethod):
            continue
        node = _method_named(cls, each) if inspect.isfunction(method) else None
        if not isinstance(node, ast.FunctionDef) or node.decorator_list or not node.args.args:
            return False
        own, nodes = node.args.args[0].arg, list(ast.walk(node))
        called = (x.func for x in nodes if isinstance(x, ast.Call))
        methods = {x.value: x.attr for x in called if isinstance(x, ast.Attribute)}
        for use in (x for x in nodes if isinstance(x, ast.Name) and x.id in (own, "super")):
            if use not in methods:
                return False
            names += [] if methods[use] in names else [methods[use]]
    return _set_on_instances(cls).isdisjoint(names)


def _set_on_instances(cls: type) -> set[str]:
    methods = (x for each in cls.__mro__ for x in vars(each).values() if inspect.isfunction(x))
    return {name for x in methods for name in _set_by(definition_of(x) or ast.Pass())}


def _partly_made(cls: Any, given: dict[str, Any]) -> Made:
    """Runs each statement of `__init__` that can be run. One that loads a model often cannot."""
    instance, init = object.__new__(cls), cls.__init__
    owner = next(each for each in cls.__mro__ if "__init__" in vars(each))
    bound = inspect.signature(init).bind(instance, **given)
    bound.apply_defaults()
    names = {**init.__globals__, **bound.arguments}
    names["super"] = lambda *args: builtins.super(*(args or (owner, instance)))
    file, whys = init.__code__.co_filename, []
    for statement in getattr(definition_of(init), "body", ()):
        try:
            exec(compile(ast.Module([statement], []), file, "exec", dont_inherit=True), names)
        except Exception as error:
            whys.append(failure(error, Place(file, statement.lineno)))
            names |= dict.fromkeys(bound_by(statement), Unavailable(whys[-1]))
            vars(instance).update(dict.fromkeys(_set_by(statement), Unavailable(whys[-1])))
    why = whys[0] if whys else f"{cls.__name__}() fails"
    others = (x for each in cls.__mro__ for x in vars(each).values() if x is not init)
    for node in map(definition_of, filter(inspect.isfunction, others)):
        for name in _set_by(node or ast.Pass()):  # the statement that failed may have called it
            if getattr(instance, name, None) is None:
                vars(instance)[name] = Unavailable(why)
    vars(instance)[PARTLY_MADE] = True
    forget_uses()
    return Made(instance, (f"{cls.__name__} is made without what fails here: {why}",))


def _set_by(node: ast.AST) -> Iterator[str]:
    for each in ast.walk(node):
        match each:
            case ast.Attribute(ast.Name("self"), name, ast.Store()):
                yield name


def is_factory(function: Any) -> bool:
    """Whether it returns a function of its own; or takes no reply, and is named for rewards."""
    inner = getattr(function, "__func__", function)
    node = definition_of(inner) if inspect.isfunction(inner) else None
    if not isinstance(node, ast.FunctionDef) or not isinstance(last := node.body[-1], ast.Return):
        return False
    own = {
        each.name for each in node.body if isinstance(each, ast.FunctionDef | ast.AsyncFunctionDef)
    }
    results = getattr(last.value, "elts", [last.value])
    if any(isinstance(x, ast.Lambda) or getattr(x, "id", None) in own for x in results):
        return True
    if isinstance(last.value, ast.Call) and ast.unparse(last.value.func).endswith("partial"):
        return True
    parameters = parameters_of(function)
    is_plain = conventions.convention_for(parameters) is conventions.PLAIN
    takes_nothing = all(x.default is not x.empty for x in parameters.values())
    is_named = bool(_MAKES_REWARDS.search(node.name))
    return is_named and is_plain and takes_nothing and not conventions.reply_among(parameters)


def made_by(factory: Callable[..., Any]) -> Made:
    given, stood_in = _arguments(factory)
    if given and not launch.current.may_guess:
        raise CannotCall(f"{factory.__name__} makes a reward; {_needs(factory)}")
    try:
        made = factory(**given)
    except CannotCall:
        raise
    except Exception as error:
        raise CannotCall(failure(error, Place.of(factory))) from None
    lacking = (f"`{k}` has no value here" for k, v in given.items() if type(v) is Unavailable)
    return Made(made, (*stood_in, *lacking))
