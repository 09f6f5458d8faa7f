"""`await asyncio.gather(...)`.

Tasks take turns in an order that the prover does not know. So they are run one after another, and
refused unless none changes what another can see. Any of their errors may come first.
"""

import ast
import copy
import itertools
from functools import cache, partial
from typing import Any

from rewardspec.language.errors import Place, Unsupported
from rewardspec.prover.logic import terms as t
from rewardspec.prover.python.interpreter import calls, expressions
from rewardspec.prover.python.state.machine import Machine, Raised
from rewardspec.prover.python.state.values import Seq, Value
from rewardspec.prover.python.types import loops, unordered
from rewardspec.prover.python.types.iteration import has_effect
from rewardspec.source.definitions import Definition, bound_names


def results(m: Machine, call: ast.Call) -> Value:
    keeps_errors = _keeps_errors(m, call.keywords)
    before, serial, mark = dict(m.state.store), t.fresh_name(), len(m.exits)
    errors = unordered.Errors(m)

    def outcome(task: Value) -> Value:
        if not keeps_errors:
            return errors.held_back(lambda: calls.wait_for(m, task))
        since = len(m.exits)
        ends = m.attempt(m.state, lambda: calls.wait_for(m, task))
        return m.join([*ends, *((x.state, x.value) for x in m.take_exits(since, "raise"))])

    def produce(emit: loops.Body) -> None:
        for node in call.args:
            if not isinstance(node, ast.Starred):
                emit(outcome(expressions.evaluate(m, node)))
            elif isinstance(node.value, ast.ListComp | ast.GeneratorExp):
                expressions.for_each_element(m, node.value, lambda task: emit(outcome(task)))
            else:
                loops.over(m, expressions.evaluate(m, node.value), lambda task: emit(outcome(task)))

    def check_pure() -> None:
        if has_effect(m.state, before, serial):
            raise Unsupported("tasks that change what they share are not modelled", "return it")

    def throw(error: type[BaseException], place: Place | None) -> None:
        check_pure()
        m.place = place or m.place
        m.throw(error)

    with m.setting(catching=m.catching + 1):
        ends = m.attempt(m.state, lambda: loops.collect(m, produce))
    with m.setting(place=m.place):
        for each in m.take_exits(mark, "raise"):  # from an argument, before any task began
            assert isinstance(each.value, Raised)
            m.attempt(each.state, partial(throw, each.value.cls, each.place))
    items = m.join(ends)
    check_pure()
    calls.may_be_cancelled(m)
    errors.raise_any()
    assert isinstance(items, Seq)
    return m.allocate(items)


def _keeps_errors(m: Machine, keywords: list[ast.keyword]) -> bool:
    match keywords:
        case []:
            return False
        case [ast.keyword("return_exceptions", ast.Constant(bool(setting)))]:
            return setting
    raise Unsupported("`gather` with these options is not modelled")


@cache
def with_tasks_inlined(function: Definition, *body: ast.stmt) -> list[ast.stmt]:
    """`tasks = [... for ...]`, then `await gather(*tasks)`, as one statement.

    A list of any length cannot hold coroutines, so each must be run as it is made. That is the same
    if nothing is evaluated in between and nothing else reads the list.
    """
    statements = list(body)
    for first, second in itertools.pairwise(body):
        match first:
            case ast.Assign([ast.Name(name)], ast.ListComp() as tasks) if _only_gathers(
                function, second, name
            ):
                joined: Any = copy.deepcopy(second)
                joined.value.value.args[0].value = tasks
                statements[statements.index(second)] = joined
                statements.remove(first)
    return statements


def _only_gathers(function: Definition, statement: ast.stmt, name: str) -> bool:
    mentions = [x for x in ast.walk(function) if isinstance(x, ast.Name) and x.id == name]
    if len(mentions) != 2 or name not in bound_names(function):
        return False
    match statement:
        case ast.Assign(value=ast.Await(ast.Call(callee, [ast.Starred(used)]))) | ast.Return(
            ast.Await(ast.Call(callee, [ast.Starred(used)]))
        ):
            return used in mentions and ast.unparse(callee) in ("gather", "asyncio.gather")
    return False
