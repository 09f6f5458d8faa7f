"""Tries the exact model of each step, and over-approximates it on the paths where that is refused."""

import ast
import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from rewardspec.language.errors import Place, Unsupported
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.string_terms import LONGEST
from rewardspec.prover.logic.terms import FALSE, TRUE, Term
from rewardspec.prover.python.interpreter import attributes, calls, library_calls
from rewardspec.prover.python.interpreter.rough import (
    libraries,
    narrowing,
    outcomes,
    results,
    tallies,
)
from rewardspec.prover.python.interpreter.rough.reach import Member, Reach, is_searched
from rewardspec.prover.python.interpreter.rough.skim import Skim
from rewardspec.prover.python.state import registry, scopes
from rewardspec.prover.python.state.machine import AnyError, FailingPath, Machine, Raised, State
from rewardspec.prover.python.state.values import (
    NONE,
    NOTHING_KNOWN,
    UNBOUND,
    AnyObject,
    Bool,
    Const,
    Kept,
    Num,
    Rec,
    Ref,
    Seq,
    Value,
    choose,
    options,
    run_of,
    sequence,
)
from rewardspec.prover.python.types import comparisons, containers, loops, operators
from rewardspec.prover.python.types import sequences as sq
from rewardspec.prover.python.types.iteration import any_item, entry_part, run_ahead
from rewardspec.source import definitions
from rewardspec.source.origin import Origin, origin_of

Work = Callable[[], Value | None]
_HEAVY = 1500
"""Terms."""
_SMALL_TABLE = 50
_RECURSION = 3
"""From this depth on, a function that calls itself is skimmed."""
_PARSERS = (id(json.loads), id(ast.literal_eval))
_ANY_CLASS = AnyObject("nothing is known of this class", is_shared=True)


def applies(m: Machine) -> bool:
    """Our own code is read exactly: it only passes rewards on, and must know what they are."""
    return bool(m.rough and m.frames) and origin_of(m.frames[-1].module.file) is not Origin.OURS


def either(m: Machine, exact: Work, rough: Work) -> Value:
    """Where the exact work is refused, all that it did is taken back, and the rough work is done."""
    if not applies(m):
        return exact() or NONE
    start, returns, place = m.checkpoint(m.state), len(m.returns), m.place
    ends = m.attempt(m.state.fork(), exact)
    gaps = [each for each in m.failing_paths[start.failing_paths :] if each.unsupported]
    if not gaps:
        return m.join(ends)
    _blame(m, place, gaps[0])
    base = len(start.state.path)
    stuck = t.or_(*(t.and_(*gap.path[base:]) for gap in gaps))
    failures, exits = m.rewind(start)
    m.place = place
    rough_ends = m.attempt(start.state.fork(*([] if stuck is TRUE else [stuck])), rough)
    if (
        not rough_ends
        and all(x.unsupported for x in m.failing_paths[start.failing_paths :])
        and len(m.exits) == start.exits
    ):
        # Nothing was gained, and the first refusal says best what the matter is.
        m.rewind(start)
        m.failing_paths += failures
        m.exits += exits
        return m.join(ends)
    del m.returns[returns:]
    if stuck is TRUE:
        return m.join(rough_ends)

    def elsewhere(path: tuple[Term, ...]) -> tuple[Term, ...]:
        return (*path[:base], t.not_(stuck), *path[base:])

    def narrowed(state: State) -> State:
        return State(elsewhere(state.path), state.store)

    m.failing_paths += [replace(x, path=elsewhere(x.path)) for x in failures if not x.unsupported]
    m.exits += [replace(each, state=narrowed(each.state)) for each in exits]
    return m.join([*rough_ends, *((narrowed(state), value) for state, value in ends)])


def _blame(m: Machine, place: Place, gap: FailingPath) -> None:
    """A use of an unknown object is no cause of its own: the line that gave the object is."""
    assert m.rough
    if gap.cause != NOTHING_KNOWN:
        m.rough.gaps.setdefault(place, gap)


def _reach(m: Machine, operands: Sequence[Value]) -> Skim:
    skim = Skim(m)
    for operand in operands:
        skim.reach.take(operand)
    return skim


def _conclude(skim: Skim, result: Callable[[], Value], raises: bool = True) -> Value:
    skim.finish()
    skim.reach.settle([value := result()])
    if raises:
        skim.m.may_raise()
    return value


def operation(
    m: Machine,
    exact: Work,
    *operands: Value,
    changes: bool = False,
    is_hard: bool = False,
    gives: Callable[[Reach], Value] = Reach.any_object,
) -> Value:
    """An operator, or another step that is no call. A hard one is slow to read on parsed values."""

    def rough() -> Value:
        skim = _reach(m, operands)
        skim.reach.changes |= changes
        return _conclude(skim, lambda: gives(skim.reach))

    if is_hard and any(map(_is_parsed, operands)) and _hurries(m):
        return either(m, rough, exact)
    return either(m, exact, rough)


def item(m: Machine, container: Value, key: Value) -> Value:
    def exact() -> Value:
        if isinstance(container, Kept):
            return tallies.item(m, container, key)
        return m.each(container, lambda each: containers.item(m, each, key))

    if applies(m) and (values := _values_of(m, container)):
        return either(m, exact, partial(_any_entry, m, values, key))
    return operation(m, exact, container, key)


def _values_of(m: Machine, table: Value) -> list[Value]:
    """Those of a plain dict that has a few fixed places; else none."""
    content = m.load(table.cell) if isinstance(table, Ref) else table
    if not isinstance(content, Seq) or content.kind is not dict or content.partial:
        return []
    entries = sq.known(content.parts) or []
    return [entry_part(each, 1) for each in entries] if len(entries) <= _SMALL_TABLE else []


def _any_entry(m: Machine, values: list[Value], key: Value) -> Value:
    """A lookup by a key that has no model."""
    _conclude(_reach(m, [key]), lambda: NONE)
    return results.any_of(m, values)


def set_item(m: Machine, container: Value, key: Value, value: Value) -> None:
    def exact() -> None:
        if isinstance(container, Kept):
            tallies.assign(m, container, key, value)
        else:
            m.each(container, lambda each: containers.assign(m, each, key, value))

    operation(m, exact, container, key, value, changes=True)


def in_place(m: Machine, op: type, a: Value, b: Value) -> Value:
    exact = partial(operators.in_place, m, op, a, b)
    # Of the built-in collections, only `*=` takes a number.
    is_sum = op is not ast.Mult and isinstance(b, Num) and getattr(a, "is_plain", False)
    changes = not (is_sum or all(results.is_scalar(x) for _, x in options(a)))
    return operation(m, exact, a, b, changes=changes, is_hard=True)


def _is_coarse_here(m: Machine) -> bool:
    return bool(m.rough and m.rough.is_coarse and m.sheltered) and applies(m)


def _hurries(m: Machine) -> bool:
    if m.rough and _is_coarse_here(m):
        m.rough.has_hurried = True
    return _is_coarse_here(m)


def _unless_heavy(m: Machine, code: object, exact: Work, rough: Work) -> Value:
    """Read the code if that is quick, and else skim it, now and from now on."""
    assert m.rough
    if code not in m.rough.heavy:
        start, returns, before = m.checkpoint(m.state), len(m.returns), t.made() - m.rough.wasted
        ends = m.attempt(m.state.fork(), partial(either, m, exact, rough))
        if (cost := t.made() - m.rough.wasted - before) < _HEAVY:
            return m.join(ends)
        m.rough.heavy.add(code)
        m.rough.wasted += cost
        m.rewind(start)
        del m.returns[returns:]
    m.rough.has_hurried = True
    return either(m, rough, exact)


def _is_parsed(value: Value) -> bool:
    return any(x.opened() is not x for _, x in options(value))


def text(m: Machine, value: Value, work: Work) -> Value:
    return operation(m, work, value, gives=lambda _: results.any_text(m))


def truth(m: Machine, value: Value) -> Term:
    def rough() -> Value:
        skim = _reach(m, [value])
        return _conclude(skim, partial(results.any_bool, m), not skim.reach.is_plain)

    if isinstance(value, Bool) or not applies(m):
        return comparisons.truth(m, value)
    return comparisons.truth(m, _by_kind(m, value, lambda x: Bool(comparisons.truth(m, x)), rough))


def _by_kind(
    m: Machine, value: Value, exact: Callable[[Value], Value | None], rough: Work
) -> Value:
    """Keeps the kinds that are known apart, for a model that would refuse all of them for one."""
    known = [(guard, x) for guard, x in options(value) if not isinstance(x, AnyObject)]
    is_unknown = t.or_(*(guard for guard, x in options(value) if isinstance(x, AnyObject)))
    return m.branch(
        is_unknown if known else TRUE,
        rough,
        lambda: either(
            m, lambda: exact(choose(known) if is_unknown is not FALSE else value), rough
        ),
    )


def compare(m: Machine, op: type, a: Value, b: Value) -> Value:
    exact = partial(operators.compare, m, op)

    def rough() -> Value:
        if op in (ast.Is, ast.IsNot):
            return results.any_bool(m)
        skim = _reach(m, [a, b])
        is_plain = skim.reach.is_plain
        if is_plain or results.gives_bool(op):
            raises = not (is_plain and op in (ast.Eq, ast.NotEq))
            return _conclude(skim, partial(results.any_bool, m), raises)
        return _conclude(skim, skim.reach.any_object)

    if not applies(m):
        return exact(a, b)
    if op in (ast.Lt, ast.LtE, ast.Gt, ast.GtE) and any(map(_is_parsed, (a, b))) and _hurries(m):
        return either(m, rough, partial(exact, a, b))
    return _by_kind(m, a, lambda x: _by_kind(m, b, lambda y: exact(x, y), rough), rough)


def attribute(m: Machine, owner: Value, name: str, is_called: bool = False) -> Value:
    def rough() -> Value:
        if name == "__name__" and owner is _ANY_CLASS:
            return results.any_text(m)
        if name == "__class__" and isinstance(owner, Raised):
            return _ANY_CLASS
        if isinstance(owner, Raised) and owner.cls is not AnyError:
            raise Unsupported("an error's arguments are not modelled")
        skim = _reach(m, [owner])
        skim.reach.attribute(name, is_called=False)
        if not is_called:
            return _conclude(skim, skim.reach.any_object)
        m.may_raise()
        return Member(f"`.{name}` is not modelled", owner=owner, name=name)

    if isinstance(owner, Kept):
        return either(m, partial(tallies.method, owner, name), rough)
    return either(m, lambda: attributes.get(m, owner, name), rough)


def call(
    m: Machine, node: ast.Call, callee: Value, args: list[Value], keywords: dict[str, Value]
) -> Value:
    def exact() -> Value:
        if package := library_calls.package_of(m, callee):
            with library_calls.blamed_on(m, package, node, callee):
                return calls.call(m, callee, args, keywords)
        return calls.call(m, callee, args, keywords)

    if not applies(m):
        return exact()
    if len(options(callee)) > 1:
        (guard, first), *rest = options(callee)
        one, others = (partial(call, m, node, x, args, keywords) for x in (first, choose(rest)))
        return m.branch(guard, one, others)
    if (is_text := narrowing.text_test(m, node, callee, args)) is not None:
        return Bool(is_text)
    args = narrowing.compared_with_number(m, callee, args, keywords)
    rough = partial(_any_call, m, callee, args, keywords)
    if isinstance(callee, Const) and id(callee.obj) in _PARSERS and _hurries(m):
        return either(m, rough, exact)
    if _enters_library(m, callee):
        return _library_call(m, exact, rough)
    function = callee.function if isinstance(callee, attributes.Method) else callee
    if _is_recursion(m, function):
        return either(m, rough, exact)
    if _is_coarse_here(m) and isinstance(function, Const) and is_searched(m, function.obj):
        return _unless_heavy(m, function.obj, exact, rough)
    return either(m, exact, rough)


def _is_recursion(m: Machine, function: object) -> bool:
    if isinstance(function, Const):
        node = definitions.definition_of(function.obj) if is_searched(m, function.obj) else None
    else:
        node = function.node if isinstance(function, calls.Function) else None
    return node is not None and sum(frame.node is node for frame in m.frames) >= _RECURSION


def _any_call(m: Machine, callee: Value, args: list[Value], keywords: dict[str, Value]) -> Value:
    match callee:
        case attributes.Method(table, registry.Model("dict.get")) if (
            len(args) in (1, 2) and not keywords and (values := _values_of(m, table))
        ):
            return _any_entry(m, [*values, *(args[1:] or [NONE])], args[0])
    obj = callee.obj if isinstance(callee, Const) else None
    if obj is type and len(args) == 1 and not keywords:
        reach = _reach(m, args).reach
        return reach.any_object() if reach.is_plain else _ANY_CLASS
    if obj is isinstance and len(args) == 2 and not keywords and not results.is_unknown(m, args[1]):
        calls.call(m, callee, [NONE, args[1]], {})  # for its check of the classes
        return results.any_bool(m)
    skim = Skim(m)
    target = skim.called(callee)
    for name, value in keywords.items():
        if name == "key" and id(obj) in libraries.CONSUMERS and obj is not dict:
            skim.called(value)
        else:
            skim.reach.take(value)
            skim.reach.changes |= results.may_be_called(name) and results.is_unknown(m, value)
    for value in args:
        skim.reach.take(value)
    skim.reach.changes |= id(obj) in libraries.CALL_THEIR_FIRST and any(
        results.is_unknown(m, x) for x in args[:1]
    )
    raises = not (obj is bool and len(args) == 1 and not keywords and skim.reach.is_plain)
    return _conclude(skim, lambda: results.any_of(m, outcomes.returned(skim, target)), raises)


def _enters_library(m: Machine, callee: Value) -> bool:
    function = callee.function if isinstance(callee, attributes.Method) else callee
    if not isinstance(function, Const) or not callable(obj := function.obj):
        return False
    if id(obj) in registry.FUNCTIONS or id(obj) in m.outside:
        return False
    is_here = libraries.package_of(obj) == libraries.package_of(m.frames[-1].function)
    return libraries.origin(obj) is Origin.INSTALLED and not is_here


def _library_call(m: Machine, exact: Work, rough: Work) -> Value:
    """Its code is read only if all of it can be. Else it is one step, if its arguments allow that."""
    assert m.rough

    def whole(work: Work) -> list[tuple[State, Value]] | None:
        """Work that meets a gap leaves no trace, so that the verdict names nothing that it read."""
        start, returns, place = m.checkpoint(m.state), len(m.returns), m.place
        kept = {
            x: getattr(m, x).copy() for x in ("notes", "noted", "lifted", "owners_read", "branches")
        }
        ends = m.attempt(m.state.fork(), work)
        gaps = [each for each in m.failing_paths[start.failing_paths :] if each.unsupported]
        if not gaps:
            return ends
        _blame(m, place, gaps[0])
        m.rewind(start)
        vars(m).update(kept, place=place)
        del m.returns[returns:]
        return None

    def exactly() -> Value | None:
        with m.setting(rough=None):
            return exact()

    for work in (rough,) if _hurries(m) else (exactly, rough):
        if (ends := whole(work)) is not None:
            return m.join(ends)
    return exact() or NONE


def over(m: Machine, iterable: Value, body: loops.Body, pure_since: int | None = None) -> bool:
    """As `loops.over`. An unknown object gives any number of items, and may then raise."""
    if not applies(m):
        return loops.over(m, iterable, body, pure_since)
    content = m.load(iterable.cell) if isinstance(iterable, Ref) else iterable
    if pure_since is None and isinstance(content, Seq) and not (content.ordered or content.partial):
        return _in_any_order(m, iterable, body)
    if _is_parsed(iterable):
        iterable = m.narrowed(choose([(guard, x.opened()) for guard, x in options(iterable)]))

    def is_unknown(value: Value) -> bool:
        is_set = isinstance(value, Seq) and value.kind is set  # one that this call made is a Ref
        is_opaque = isinstance(value, Rec) and comparisons.OPAQUE in value.fields
        return results.is_unknown(m, value) or is_opaque or (is_set and pure_since is None)

    if not any(is_unknown(x) for _, x in options(iterable)):
        return loops.over(m, iterable, body, pure_since)
    orders = [True]

    def rough() -> None:
        skim = _reach(m, [iterable])
        item = _conclude(skim, skim.reach.any_object, raises=False)
        count = m.unknown(t.Sort.INT, 0, LONGEST)
        loops.over(m, Seq(tuple, run_of(count, lambda _: item)), body)
        m.may_raise()

    known = [(guard, x) for guard, x in options(iterable) if not is_unknown(x)]
    m.branch(
        t.or_(*(guard for guard, _ in known)),
        lambda: orders.append(loops.over(m, choose(known), body, pure_since)),
        rough,
    )
    return all(orders)


def _in_any_order(m: Machine, collection: Value, body: loops.Body) -> bool:
    """As many passes as it has items, each with any one of them."""
    items, sources = run_ahead(m, collection, any_order=True)
    passes = Seq(tuple, run_of(sq.length(items.parts), Num))
    with m.setting(locked=m.locked | sources):
        return loops.over(m, passes, lambda _: body(any_item(m, items.parts, m.unknown)))


def imported(m: Machine, node: ast.Import | ast.ImportFrom, exact: Work) -> None:
    """A package that is not loaded yet, or not installed, gives any objects or raises."""

    def rough() -> None:
        is_from = isinstance(node, ast.ImportFrom)
        modules = (
            [node.module or ""]
            if isinstance(node, ast.ImportFrom)
            else [x.name for x in node.names]
        )
        for module in modules:
            libraries.check_unloaded(module if not getattr(node, "level", 0) else "")
        skim = Skim(m)
        skim.reach.is_foreign = True
        for alias in node.names:
            libraries.check_name(alias.name.rpartition(".")[2])
            skim.reach.assumed[f"`{modules[0]}.{alias.name}`" if is_from else f"`{alias.name}`"] = (
                None
            )
        for alias in node.names:
            value = _conclude(skim, skim.reach.any_object)
            scopes.write(m, alias.asname or alias.name.partition(".")[0], value)

    either(m, exact, rough)


def unpacked(m: Machine, value: Value, count: int, exact: Work) -> Value:
    """A tuple with a value for each target."""
    return operation(m, exact, value, gives=lambda x: sequence(tuple, [x.any_object()] * count))


def code(m: Machine, node: ast.stmt | ast.expr, exact: Work) -> Value:
    """A whole statement or expression, of which some step could not even be over-approximated."""
    rough = partial(_skimmed, m, node)
    is_inner = isinstance(node, ast.While) or (isinstance(node, ast.For) and bool(m.indices))
    if is_inner and _is_coarse_here(m):
        return _unless_heavy(m, node, exact, rough)
    return either(m, exact, rough)


def _skimmed(m: Machine, node: ast.stmt | ast.expr) -> Value:
    skim = Skim(m)
    # A skim would forget a list that a loop is building, so it is not worth reading the loop anew.
    with m.setting(read_unfinished=set()):
        skim.code(node)
    skim.finish()
    top = skim.top
    assigned = {name: outcomes.variable(skim, top, name) for name in top.bindings}
    returns = [x for each in top.returns for x in outcomes.values(skim, top, each)]
    value: list[Value] = outcomes.values(skim, top, node) if isinstance(node, ast.expr) else [NONE]
    skim.reach.settle([*value, *returns, *(x for each in assigned.values() for x in each)])
    # It may stop anywhere, so each variable may or may not have been assigned.
    latest = {
        name: results.any_of(m, values + [UNBOUND] * (name in top.deleted))
        for name, values in assigned.items()
    }
    for name, new in latest.items():
        m.save(skim.cells[name], results.any_of(m, [new, m.load(skim.cells[name])]))
    m.may_raise()
    if returns:
        m.branch(
            m.unknown(t.Sort.BOOL),
            lambda: m.leave("return", results.any_of(m, returns)),
            lambda: None,
        )
    if "break" in top.jumps:
        m.branch(m.unknown(t.Sort.BOOL), lambda: m.leave("break"), lambda: None)
    if "continue" in top.jumps:
        m.branch(m.unknown(t.Sort.BOOL), lambda: m.leave("continue"), lambda: None)
    m.require(t.truth(top.assigned is not None))
    for name in top.assigned or ():
        m.save(skim.cells[name], latest[name])
    return results.any_of(m, value)


def check_lent(m: Machine) -> None:
    """Refuse the reading if it took as a constant something that a library was given to change."""
    assert m.rough
    collections = {key for key, (obj, _) in m.lifted.items() if type(obj) in (list, dict, set)}
    for key in m.rough.lent.keys() & (m.owners_read | collections):
        cause = "a library's object may change something that is read as a constant"
        m.failing_paths.append(FailingPath((), m.rough.lent[key], cause, calls.OUTSIDE, True))
