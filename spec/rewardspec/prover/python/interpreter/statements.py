"""Statements."""

import ast
import contextlib
import importlib
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from rewardspec.language.errors import Unsupported
from rewardspec.prover.logic import terms as t
from rewardspec.prover.python.interpreter import (
    alarms,
    attributes,
    calls,
    contexts,
    expressions,
    gather,
    nests,
    while_loops,
)
from rewardspec.prover.python.interpreter.rough import fallback
from rewardspec.prover.python.state import registry, scopes
from rewardspec.prover.python.state.constants import NotConstant, lift, lower
from rewardspec.prover.python.state.machine import AnyError, Exit, Machine, Raised
from rewardspec.prover.python.state.values import (
    NONE,
    UNBOUND,
    Bool,
    Const,
    Seq,
    Value,
    sequence,
)
from rewardspec.prover.python.types import comparisons as cmp
from rewardspec.prover.python.types import containers
from rewardspec.prover.python.types import sequences as sq
from rewardspec.prover.python.types.iteration import run_ahead
from rewardspec.prover.python.types.strings import constant
from rewardspec.source import definitions


def run(m: Machine, body: list[ast.stmt]) -> None:
    if isinstance(function := m.frames[-1].node, ast.AsyncFunctionDef):
        body = gather.with_tasks_inlined(function, *body)
    for node in body:
        m.tick()
        scopes.locate(m, node)
        rule = nests.run if nests.applies(m, node) else _RULES.get(type(node), _unknown)
        alarms.may_ring(m, node)
        if m.rough:
            fallback.code(m, node, partial(_discarding, rule, m, node))
        else:
            rule(m, node)
        alarms.may_ring(m)


def _discarding(rule: Callable[[Machine, Any], object], m: Machine, node: ast.stmt) -> None:
    rule(m, node)


def _unknown(m: Machine, node: ast.stmt) -> None:
    raise Unsupported(f"the statement `{ast.unparse(node).split()[0]}` is not modelled")


def assign(m: Machine, target: ast.expr, value: Value) -> None:
    match target:
        case ast.Name(name):
            scopes.write(m, name, value)
        case ast.Tuple(targets) | ast.List(targets):
            _unpack(m, targets, value)
        case ast.Attribute(owner, name):
            m.each(
                expressions.evaluate(m, owner), lambda each: attributes.put(m, each, name, value)
            )
        case ast.Subscript(owner, index) if not isinstance(index, ast.Slice):
            container, key = expressions.evaluate(m, owner), expressions.evaluate(m, index)
            fallback.set_item(m, container, key, value)
        case _:
            raise Unsupported("this kind of assignment is not modelled")
    alarms.may_ring(m)


def _unpack(m: Machine, targets: list[ast.expr], value: Value) -> None:
    row = fallback.unpacked(m, value, len(targets), partial(_unpacked, m, targets, value))
    assert isinstance(row, Seq)
    for target, item in zip(targets, sq.known(row.parts) or (), strict=True):
        assign(m, target.value if isinstance(target, ast.Starred) else target, item)


def _unpacked(m: Machine, targets: list[ast.expr], value: Value) -> Value:
    parts = run_ahead(m, value, own_error=ValueError)[0].parts
    size = sq.length(parts)
    star = next((k for k, target in enumerate(targets) if isinstance(target, ast.Starred)), None)
    fits = (
        t.eq(size, t.const(len(targets))) if star is None else t.le(t.const(len(targets) - 1), size)
    )
    m.raise_if(t.not_(fits), ValueError)

    def item(k: int) -> Value:
        if k == star:
            rest = sq.window(parts, t.const(k), t.most(t.ZERO, t.shift(size, 1 - len(targets))))
            return m.allocate(Seq(list, rest))
        is_before = star is None or k < star
        return sq.at(parts, t.const(k) if is_before else t.shift(size, k - len(targets)))

    return sequence(tuple, [item(k) for k in range(len(targets))])


def _assign(m: Machine, node: ast.Assign) -> None:
    value = expressions.evaluate(m, node.value)
    for target in node.targets:
        assign(m, target, value)


def _annotated(m: Machine, node: ast.AnnAssign) -> None:
    if node.value:
        assign(m, node.target, expressions.evaluate(m, node.value))
    elif not isinstance(node.target, ast.Name):
        raise Unsupported("this kind of assignment is not modelled")


def _augmented(m: Machine, node: ast.AugAssign) -> None:
    def updated(old: Value) -> Value:
        return fallback.in_place(m, type(node.op), old, expressions.evaluate(m, node.value))

    match node.target:
        case ast.Name(name):
            scopes.write(m, name, updated(scopes.read(m, name)))
        case ast.Attribute(owner, name):
            m.each(
                expressions.evaluate(m, owner),
                lambda each: attributes.put(m, each, name, updated(attributes.get(m, each, name))),
            )
        case ast.Subscript(owner, index):
            container, key = expressions.evaluate(m, owner), expressions.evaluate(m, index)
            fallback.set_item(m, container, key, updated(fallback.item(m, container, key)))


def _delete(m: Machine, node: ast.Delete) -> None:
    for target in node.targets:
        match target:
            case ast.Name(name):
                scopes.read(m, name)
                scopes.write(m, name, UNBOUND)
            case ast.Subscript(owner, index) if not isinstance(index, ast.Slice):
                container, key = expressions.evaluate(m, owner), expressions.evaluate(m, index)
                m.each(container, partial(containers.delete, m, index=key))
            case _:
                raise Unsupported("this kind of `del` is not modelled")
        alarms.may_ring(m)


def _if(m: Machine, node: ast.If) -> None:
    m.branch(
        expressions.condition(m, node.test), lambda: run(m, node.body), lambda: run(m, node.orelse)
    )


def _loop(m: Machine, passes: Callable[[], None], otherwise: list[ast.stmt]) -> None:
    mark = len(m.exits)
    ends = m.attempt(m.state, passes)
    broken = [(each.state, NONE) for each in m.take_exits(mark, "break")]
    if ends and otherwise:
        ends = m.attempt(ends[0][0], lambda: run(m, otherwise))
    m.join([*broken, *((state, NONE) for state, _ in ends)])


def _for(m: Machine, node: ast.For) -> None:
    def body(item: Value) -> None:
        assign(m, node.target, item)
        run(m, node.body)

    def passes() -> None:
        fallback.over(m, expressions.evaluate(m, node.iter), body)

    _loop(m, passes, node.orelse)


def _while(m: Machine, node: ast.While) -> None:
    _loop(m, lambda: while_loops.passes(m, node), node.orelse)


def _assert(m: Machine, node: ast.Assert) -> None:
    holds = expressions.condition(m, node.test)
    if m.catching and node.msg:

        def fail() -> None:
            expressions.evaluate(m, node.msg or node.test)
            m.throw(AssertionError)

        m.branch(holds, lambda: None, fail)
    else:
        m.raise_if(t.not_(holds), AssertionError)


def _raise(m: Machine, node: ast.Raise) -> None:
    def throw(error: Value) -> None:
        if isinstance(error, Const) and isinstance(error.obj, type):
            error = calls.call(m, error, [], {})
        # StopIteration changes meaning inside an iterator, and `assume` raises no Exception.
        if (
            not isinstance(error, Raised)
            or not issubclass(error.cls, Exception)
            or issubclass(error.cls, StopIteration)
        ):
            raise Unsupported("raising this is not modelled")
        if node.cause and not (
            isinstance(cause := expressions.evaluate(m, node.cause), Raised) or cause is NONE
        ):
            raise Unsupported("raising from this is not modelled")
        scopes.locate(m, node)
        m.throw(error.cls)

    m.each(expressions.evaluate(m, node.exc) if node.exc else m.handling, throw)


def classes_in(m: Machine, value: Value) -> tuple[type, ...]:
    try:
        given = lower(m, value)
    except NotConstant:
        given = None
    classes = given if isinstance(given, tuple) else (given,)
    if not all(type(cls) is type and issubclass(cls, BaseException) for cls in classes):
        raise Unsupported("catching anything but plain exception classes is not modelled")
    return classes


def _catches(m: Machine, handler: ast.ExceptHandler, error: Raised) -> t.Term:
    classes = (
        classes_in(m, expressions.evaluate(m, handler.type)) if handler.type else (BaseException,)
    )
    if error.cls is AnyError and not issubclass(Exception, classes):
        may = any(issubclass(cls, Exception) for cls in classes)
        return m.unknown(t.Sort.BOOL) if may else t.FALSE
    for cls in classes if error.cls in m.loose_errors else ():
        if issubclass(cls, error.cls) and cls not in m.loose_errors:
            raise Unsupported(
                f"an outside checker's {error.cls.__name__} may be a {cls.__name__}",
                "list that in `raises` too",
            )
    return t.truth(issubclass(error.cls, classes))


def _handle(m: Machine, handlers: list[ast.ExceptHandler], error: Raised) -> None:
    if not handlers:
        m.throw(error.cls)
    handler, *others = handlers

    def caught() -> None:
        with m.setting(handling=error):
            if not (name := handler.name):
                return run(m, handler.body)
            scopes.write(m, name, error)
            always(m, lambda: run(m, handler.body), lambda: scopes.write(m, name, UNBOUND), False)

    m.branch(_catches(m, handler, error), caught, lambda: _handle(m, others, error))


def _catches_all(handler: ast.ExceptHandler) -> bool:
    """By its spelling, which is enough to choose how much effort to spend."""
    return handler.type is None or getattr(handler.type, "id", None) in (
        "Exception",
        "BaseException",
    )


def try_except(
    m: Machine,
    work: Callable[[], None],
    handlers: list[ast.ExceptHandler],
    otherwise: Sequence[ast.stmt] = (),
) -> None:
    mark = len(m.exits)
    sheltered = m.sheltered or any(map(_catches_all, handlers))
    m.has_shelter |= sheltered
    with m.setting(catching=m.catching + 1, catcher=t.fresh_name(), sheltered=sheltered):
        ends = m.attempt(m.state, work)
    raised = m.take_exits(mark, "raise")
    if ends and otherwise:
        ends = m.attempt(ends[0][0], lambda: run(m, list(otherwise)))
    handled = []
    for each in m.by_class(raised):
        assert isinstance(each.value, Raised)
        m.place = each.place or m.place
        handled += m.attempt(each.state, partial(_handle, m, handlers, each.value))
    m.join([*handled, *ends])


def always(
    m: Machine, work: Callable[[], None], last: Callable[[], None], raises: bool = True
) -> None:
    """Run `last` on every path out of `work`. `raises` asks to see even the errors that nothing catches."""
    mark = len(m.exits)
    with m.setting(catching=m.catching + 1 if raises else m.catching, catcher=t.fresh_name()):
        ends = m.attempt(m.state, work)
    leaving, m.exits[mark:] = m.exits[mark:], []

    def resume(each: Exit) -> None:
        with m.setting(handling=each.value if each.kind == "raise" else m.handling):
            last()
        if isinstance(each.value, Raised) and each.kind == "raise":
            m.throw(each.value.cls)
        m.leave(each.kind, each.value)

    for each in m.by_class(leaving):
        m.attempt(each.state, lambda: resume(each))  # noqa: B023
    m.join(m.attempt(ends[0][0], last) if ends else [])


def _try(m: Machine, node: ast.Try) -> None:
    work = partial(try_except, m, lambda: run(m, node.body), node.handlers, node.orelse)
    if node.finalbody:
        always(m, work, lambda: run(m, node.finalbody))
    else:
        work()


def _matches(m: Machine, pattern: ast.pattern, subject: Value) -> t.Term:
    match pattern:
        case ast.MatchValue(value):
            return cmp.equal(m, subject, expressions.evaluate(m, value))
        case ast.MatchSingleton(value):
            return cmp.identical(m, subject, lift(m, value))
        case ast.MatchOr(patterns):
            return t.or_(*(_matches(m, each, subject) for each in patterns))
        case ast.MatchAs(None, None):
            return t.TRUE
    raise Unsupported("this kind of `case` pattern is not modelled", "use `if`")


def _match(m: Machine, node: ast.Match) -> None:
    subject = expressions.evaluate(m, node.subject)

    def cases(position: int) -> None:
        if position < len(node.cases):
            case = node.cases[position]
            guard = case.guard or ast.Constant(True, lineno=node.lineno)
            matches = _matches(m, case.pattern, subject)
            taken = m.branch(
                matches, lambda: Bool(expressions.condition(m, guard)), lambda: Bool(t.FALSE)
            )
            m.branch(cmp.truth(m, taken), lambda: run(m, case.body), lambda: cases(position + 1))

    cases(0)


def _define(m: Machine, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
    decorators = [expressions.evaluate(m, each) for each in node.decorator_list]
    function: Value = calls.define(m, node)
    for decorator in reversed(decorators):
        function = calls.call(m, decorator, [function], {})
    scopes.write(m, node.name, function)


def _module(name: str | None) -> Const:
    if name not in sys.modules and name and name.partition(".")[0] in sys.stdlib_module_names:
        with contextlib.suppress(ImportError):
            importlib.import_module(name)
    if name is None or sys.modules.get(name) is None:
        raise Unsupported(
            f"`{name}` is imported for the first time inside a function", "import it at the top"
        )
    return Const(sys.modules[name])


def imported(m: Machine, node: ast.Import | ast.ImportFrom) -> Iterator[tuple[str, Value]]:
    """Each name that an import binds, and its value."""
    for alias in node.names:
        if isinstance(node, ast.ImportFrom):
            module = _module(definitions.source_module(node, m.frames[-1].function.__globals__))
            yield alias.asname or alias.name, attributes.get(m, module, alias.name)
        else:
            module, top = _module(alias.name), alias.name.partition(".")[0]
            yield alias.asname or top, module if alias.asname else _module(top)


@registry.function(__import__)
def _import_by_name(m: Machine, name: Value, /) -> Value:
    if not (isinstance(text := constant(m, name, "a module's name"), str) and text.isidentifier()):
        raise Unsupported("`__import__` of anything but a top-level module is not modelled")
    return _module(text)


def _import(m: Machine, node: ast.Import | ast.ImportFrom) -> None:
    def bind() -> None:
        for name, value in imported(m, node):
            scopes.write(m, name, value)

    fallback.imported(m, node, bind)


def _nothing(m: Machine, node: ast.stmt) -> None:
    pass


_RULES: dict[type, Callable[[Machine, Any], object]] = {
    ast.Expr: lambda m, node: (
        isinstance(node.value, ast.Constant) or expressions.evaluate(m, node.value)
    ),
    ast.Return: lambda m, node: m.leave(
        "return", expressions.evaluate(m, node.value) if node.value else NONE
    ),
    ast.Break: lambda m, node: m.leave("break"),
    ast.Continue: lambda m, node: m.leave("continue"),
    ast.Assign: _assign,
    ast.AnnAssign: _annotated,
    ast.AugAssign: _augmented,
    ast.Delete: _delete,
    ast.If: _if,
    ast.For: _for,
    ast.While: _while,
    ast.Assert: _assert,
    ast.Raise: _raise,
    ast.Try: _try,
    ast.With: lambda m, node: contexts.run(m, node),
    ast.Match: _match,
    ast.FunctionDef: _define,
    ast.AsyncFunctionDef: _define,
    ast.Import: _import,
    ast.ImportFrom: _import,
    ast.Pass: _nothing,
    ast.Global: _nothing,
    ast.Nonlocal: _nothing,
}
