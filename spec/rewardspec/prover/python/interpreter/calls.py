"""Calls: to a model, to a class, or into the source of a function."""

import __future__

import ast
import asyncio
import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from types import FunctionType, GenericAlias, MethodDescriptorType, MethodType
from typing import Any

from rewardspec.language.errors import Unsupported
from rewardspec.prover.logic import terms as t
from rewardspec.prover.python.interpreter import (
    attributes,
    contexts,
    expressions,
    records,
    statements,
)
from rewardspec.prover.python.state import caches, outer, registry, scopes, writers
from rewardspec.prover.python.state.constants import TABLES, lift
from rewardspec.prover.python.state.machine import Machine
from rewardspec.prover.python.state.scopes import Frame
from rewardspec.prover.python.state.values import (
    NONE,
    Bool,
    Const,
    Live,
    Num,
    Poison,
    Rec,
    Ref,
    Scalar,
    Seq,
    Str,
    Value,
    describe,
    is_none,
    pair,
    sequence,
    string,
)
from rewardspec.prover.python.types import loops
from rewardspec.prover.python.types import sequences as sq
from rewardspec.prover.python.types.comparisons import class_of
from rewardspec.prover.python.types.iteration import Lazy, entry_part, lazy, use_up
from rewardspec.source import definitions, heap
from rewardspec.source.origin import Origin, is_standard, origin_of

MAX_DEPTH = 60
Keywords = dict[str, Value]
_CACHED: Any = type(functools.cache(len))
OUTSIDE = (
    "declare a function that wraps it as an outside checker, with `@outside` or `check --outside`"
)


@dataclass(frozen=True, eq=False)
class Function(Live):
    """A `def` or `lambda` met during the run."""

    node: definitions.Definition
    scope: Frame
    defaults: Keywords


@dataclass(frozen=True, eq=False)
class Generator(Lazy):
    run: Callable[[loops.Body], object]
    """Runs its code, and calls the argument at each `yield`."""


@dataclass(frozen=True, eq=False)
class Coroutine(Live):
    work: Callable[[], Value]
    once: Lazy


def define(m: Machine, node: definitions.Definition) -> Function:
    args = node.args
    positional = [*args.posonlyargs, *args.args]
    given = [*zip(positional[len(positional) - len(args.defaults) :], args.defaults, strict=True)]
    given += [
        (arg, value) for arg, value in zip(args.kwonlyargs, args.kw_defaults, strict=True) if value
    ]
    defaults = {arg.arg: expressions.evaluate(m, value) for arg, value in given}
    if not m.frames[-1].function.__code__.co_flags & __future__.annotations.compiler_flag:
        hints = [
            getattr(node, "returns", None),
            *(x.annotation for x in ast.walk(args) if isinstance(x, ast.arg)),
        ]
        for name in (
            x for hint in hints if hint for x in ast.walk(hint) if isinstance(x, ast.Name)
        ):
            scopes.read(m, name.id)  # an annotation is evaluated, and can name something missing
    return Function(t.fresh_name(), node, m.frames[-1].capture(), defaults)


def coroutine(m: Machine, work: Callable[[], Value]) -> Coroutine:
    once = lazy(m, lambda: Seq(list, ()))
    return Coroutine(t.fresh_name(), work, once)


def may_be_cancelled(m: Machine) -> None:
    if m.is_cancellable:
        m.raise_if(m.unknown(t.Sort.BOOL), asyncio.CancelledError)


def wait_for(m: Machine, value: Value) -> Value:
    def run(option: Value) -> Value:
        if not isinstance(option, Coroutine):
            raise Unsupported(f"awaiting {describe(option)} is not modelled")
        use_up(m, option.once)
        may_be_cancelled(m)
        return option.work()

    return m.each(value, run)


def keywords_in(m: Machine, value: Value) -> Keywords:
    content = m.view(m.usable(value))
    entries = (
        sq.known(content.parts) if isinstance(content, Seq) and content.kind in TABLES else None
    )
    m.shuffled_keywords |= isinstance(content, Seq) and not content.ordered
    keywords = {}
    for entry in entries or ():
        if isinstance(key := entry_part(entry, 0), Str) and key.term.op == "const":
            keywords[t.value_of(key.term)] = entry_part(entry, 1)
    if entries is None or len(keywords) < len(entries):
        raise Unsupported("keyword arguments whose names vary are not modelled")
    return keywords


def is_function(value: Value) -> bool:
    function = value.function if isinstance(value, attributes.Method) else value
    return isinstance(function, Function) or (
        isinstance(function, Const) and callable(function.obj)
    )


def call(m: Machine, callee: Value, args: list[Value], keywords: Keywords) -> Value:
    m.tick()
    return m.each(callee, lambda option: _call(m, option, args, keywords))


def _call(m: Machine, callee: Value, args: list[Value], keywords: Keywords) -> Value:
    match callee:
        case attributes.Method(receiver, registry.Model() as model):
            return _use(m, model, [receiver, *args], keywords)
        case attributes.Method(receiver, Value() as function):
            return call(m, function, [receiver, *args], keywords)
        case Function(_, node, scope, defaults):
            return _enter(
                m,
                scope.child(definitions.bound_names(node), node),
                node,
                defaults.get,
                args,
                keywords,
            )
        case Const(obj) if callable(obj):
            return _call_object(m, obj, args, keywords)
    if isinstance(content := m.view(callee), Rec) and isinstance(
        method := attributes.static(content.cls, "__call__"), FunctionType
    ):
        return call(m, Const(method), [callee, *args], keywords)
    if is_none(content) or isinstance(content, Num | Bool | Str | Seq):
        m.throw(TypeError)
    raise Unsupported(f"calling {describe(content)} is not modelled")


def _call_object(m: Machine, obj: Any, args: list[Value], keywords: Keywords) -> Value:
    if id(obj) in m.outside:
        return m.outside[id(obj)](args, keywords)
    if id(obj) in registry.FUNCTIONS:
        return _use(m, registry.FUNCTIONS[id(obj)][1], args, keywords)
    if isinstance(obj, FunctionType) and not is_standard(obj.__code__.co_filename):
        return _call_function(m, obj, args, keywords)
    if type(obj) is GenericAlias and obj.__origin__ in (dict, list, set, tuple):
        return call(m, Const(obj.__origin__), args, keywords)
    if generator := contexts.generator_inside(obj):
        return contexts.managed(m, generator, args, keywords)
    if isinstance(obj, type):
        return records.construct(m, obj, args, keywords)
    if isinstance(obj, MethodType):
        return call(m, Const(obj.__func__), [lift(m, obj.__self__), *args], keywords)
    if type(obj) is functools.partial:
        fixed = {name: outer.fixed(m, obj, name, value) for name, value in obj.keywords.items()}
        leading = [outer.fixed(m, obj, str(k), arg) for k, arg in enumerate(obj.args)]
        return call(m, Const(obj.func), [*leading, *args], fixed | keywords)
    if type(obj) is _CACHED:
        return _call_cached(m, obj, args, keywords)
    if (
        isinstance(obj, MethodDescriptorType)
        and args
        and class_of(m.view(args[0])) is obj.__objclass__
    ):
        return call(m, attributes.get(m, args[0], obj.__name__), args[1:], keywords)
    if isinstance(method := attributes.static(type(obj), "__call__"), FunctionType):
        return call(m, Const(method), [Const(obj), *args], keywords)
    module = getattr(obj, "__module__", None)
    name = getattr(obj, "__qualname__", type(obj).__name__)
    name = name if module in (None, "builtins") else f"{module}.{name}"
    raise Unsupported(f"`{name}` is not modelled", OUTSIDE)


def _call_cached(m: Machine, obj: Any, args: list[Value], keywords: Keywords) -> Value:
    kinds = Scalar | Num if obj.cache_parameters()["typed"] else Str
    if not all(
        isinstance(arg, kinds) and arg.opened() is arg for arg in (*args, *keywords.values())
    ):
        raise Unsupported(
            "an `lru_cache` is keyed by more than text, so it may mix up equal arguments such as 1 and 1.0",
            "use lru_cache(typed=True)",
        )
    result = call(m, Const(obj.__wrapped__), args, keywords)
    caches.check_current(m, obj)
    shared = Poison("a cached function returns an object that its callers share", "return a tuple")

    def unshared(value: Value) -> Value:
        return (
            shared if isinstance(value, Ref | Live) else value.mapped(lambda term: term, unshared)
        )

    return unshared(result)


def _use(m: Machine, model: registry.Model, args: list[Value], keywords: Keywords) -> Value:
    try:
        model.signature.bind(m, *args, **keywords)
    except TypeError:
        raise Unsupported(f"`{model.name}` with these arguments is not modelled") from None
    if not model.splits:
        return model.work(m, *args, **keywords) or NONE
    values = [*args, *keywords.values()]

    def split(chosen: list[Value]) -> Value | None:
        if len(chosen) < len(values):
            return m.each(values[len(chosen)], lambda option: split([*chosen, option]))
        return model.work(
            m, *chosen[: len(args)], **dict(zip(keywords, chosen[len(args) :], strict=True))
        )

    return split([]) or NONE


def _call_function(
    m: Machine, function: FunctionType, args: list[Value], keywords: Keywords
) -> Value:
    module, node = definitions.running_source(function)
    writers.cover_module_of(function)
    defaults = heap.defaults(function)
    frame = Frame(function, module, definitions.bound_names(node), node=node)
    return _enter(
        m,
        frame,
        node,
        lambda name: outer.default(m, function, name, defaults[name]) if name in defaults else None,
        args,
        keywords,
    )


def _bind(
    m: Machine,
    spec: ast.arguments,
    default: Callable[[str], Value | None],
    args: list[Value],
    keywords: Keywords,
) -> Keywords:
    positional = [arg.arg for arg in (*spec.posonlyargs, *spec.args)]
    by_name = {arg.arg for arg in (*spec.args, *spec.kwonlyargs)}
    bound = dict(zip(positional, args, strict=False))
    extra = {name: value for name, value in keywords.items() if name not in by_name}
    twice = bound.keys() & keywords.keys() & by_name
    if twice or (extra and not spec.kwarg) or (len(args) > len(positional) and not spec.vararg):
        m.throw(TypeError)
    for name in (*positional[len(args) :], *(arg.arg for arg in spec.kwonlyargs)):
        if (value := (keywords.get(name) if name in by_name else None) or default(name)) is None:
            m.throw(TypeError)
        bound[name] = value
    if spec.vararg:
        bound[spec.vararg.arg] = sequence(tuple, args[len(positional) :])
    if spec.kwarg:
        table = sequence(dict, [pair(string(k), v) for k, v in extra.items()])
        bound[spec.kwarg.arg] = m.allocate(replace(table, ordered=not m.shuffled_keywords))
    return bound


def _enter(
    m: Machine,
    frame: Frame,
    node: definitions.Definition,
    default: Callable[[str], Value | None],
    args: list[Value],
    keywords: Keywords,
) -> Value:
    bound = _bind(m, node.args, default, args, keywords)

    def run(emit: loops.Body | None = None) -> Value:
        if len(m.frames) > MAX_DEPTH:
            raise Unsupported(f"calls nest more than {MAX_DEPTH} deep", "use a loop")
        own = replace(frame, serial=t.fresh_name(), emit=emit)
        m.state.store |= {(own.serial, name): value for name, value in bound.items()}
        return _run(m, own, node)

    if definitions.is_generator(node):
        if isinstance(node, ast.AsyncFunctionDef):
            raise Unsupported("an async generator is not modelled")
        return Generator(**vars(lazy(m, lambda: loops.collect(m, run))), run=run)
    return coroutine(m, run) if isinstance(node, ast.AsyncFunctionDef) else run()


def _run(m: Machine, frame: Frame, node: definitions.Definition) -> Value:
    def body() -> Value | None:
        if isinstance(node, ast.Lambda):
            return expressions.evaluate(m, node.body)
        statements.run(m, node.body)
        return None

    mark, place = len(m.exits), m.place
    with m.setting(frames=[*m.frames, frame]):
        ends = m.attempt(m.state, body)
    m.place = place
    result = m.join([*((each.state, each.value) for each in m.take_exits(mark, "return")), *ends])
    scopes.release(m, frame)
    if frame.emit is None and origin_of(frame.module.file) is not Origin.OURS:
        m.note_return((frame.module.file, *definitions.heading(node)), result)
    for number in (
        (x for x in m.reachable(result) if isinstance(x, Num)) if m.draws and not m.rough else ()
    ):
        if draw := next((m.draws[x] for x in t.symbols_in(number.term) if x in m.draws), None):
            m.place = draw[0]
            raise Unsupported(f"the result depends on {draw[1]}", scopes.PASS_IT_IN)
    return result
