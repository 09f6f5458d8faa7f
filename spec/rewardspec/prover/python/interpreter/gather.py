"""`await asyncio.gather(...)`.

Tasks take turns in an order that the prover does not know. So they are run one after another, and
refused unless no order could matter: none changes what another can see, and the first error that a
`try` would catch is of one class whichever comes first.
"""

import ast
import copy
import itertools
from functools import cache
from typing import Any

from rewardspec.language.errors import Unsupported
from rewardspec.prover.logic import terms as t
from rewardspec.prover.python.interpreter import calls, expressions
from rewardspec.prover.python.state.machine import Machine, Raised
from rewardspec.prover.python.state.values import Bool, Seq, Value
from rewardspec.prover.python.types import loops
from rewardspec.source.definitions import Definition, bound_names


def results(m: Machine, call: ast.Call) -> Value:
    keeps_errors = _keeps_errors(m, call.keywords)
    before, serial, mark = dict(m.state.store), t.fresh_name(), len(m.exits)

    def produce(emit: loops.Body) -> None:
        def run(task: Value) -> None:
            emit(_outcome(m, task) if keeps_errors else calls.wait_for(m, task))

        for node in call.args:
            if not isinstance(node, ast.Starred):
                run(expressions.evaluate(m, node))
            elif isinstance(node.value, ast.ListComp | ast.GeneratorExp):
                expressions.for_each_element(m, node.value, run)
            else:
                loops.over(m, expressions.evaluate(m, node.value), run)

    def check_pure() -> None:
        # An object that holds a bare bool says that a coroutine has been used.
        for cell in m.changed(before, serial):
            if cell[1] or not isinstance(before.get(cell), Bool):
                raise Unsupported("tasks that change what they share are not modelled", "return it")

    with m.setting(catching=m.catching + 1):
        ends = m.attempt(m.state, lambda: loops.collect(m, produce))
    raised = m.take_exits(mark, "raise")
    classes = {each.value.cls for each in raised if isinstance(each.value, Raised)}

    def rethrow() -> None:
        check_pure()
        if m.catching and len(classes) > 1:
            raise Unsupported("which error comes first depends on the order of the tasks")
        assert isinstance(each.value, Raised)
        m.throw(each.value.cls)

    place = m.place
    for each in raised:
        m.place = each.place or place
        m.attempt(each.state, rethrow)
    m.place = place
    items = m.join(ends)
    check_pure()
    assert isinstance(items, Seq)
    return m.allocate(items)


def _keeps_errors(m: Machine, keywords: list[ast.keyword]) -> bool:
    match keywords:
        case []:
            return False
        case [ast.keyword("return_exceptions", ast.Constant(bool(setting)))]:
            return setting
    raise Unsupported("`gather` with these options is not modelled")


def _outcome(m: Machine, task: Value) -> Value:
    """The task's result, or else its error."""
    mark = len(m.exits)
    ends = m.attempt(m.state, lambda: calls.wait_for(m, task))
    return m.join([*((each.state, each.value) for each in m.take_exits(mark, "raise")), *ends])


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
