"""`while`. A short one is unrolled. Any other is read as a `for` loop with a guessed count.

A wrong guess is harmless: the path on which the loop is still going is refused, so a proof has to
show that the loop ends in time.
"""

import ast
import itertools
from functools import reduce

from rewardspec.language.errors import Unsupported
from rewardspec.prover.logic import string_terms
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.terms import FALSE, Term
from rewardspec.prover.python.interpreter import expressions, statements
from rewardspec.prover.python.state import scopes
from rewardspec.prover.python.state.machine import Machine
from rewardspec.prover.python.state.values import (
    NONE,
    Const,
    Num,
    Ref,
    Seq,
    Str,
    Value,
    options,
    run_of,
)
from rewardspec.prover.python.types import loops
from rewardspec.prover.python.types import sequences as sq

MAX_UNROLLED = 64
_ADVICE = "use `for` over a range"
_TEST_FAILED = Const(object())
"""The value of the `break` that stands for the loop's own test failing."""


def passes(m: Machine, node: ast.While) -> None:
    """Run the loop until its test fails. A `break` is left among the machine's exits."""
    gaps = [gap for test in _comparisons(node.test) for gap in _gaps(m, test)]
    sizes = _sizes(m, node)
    count = reduce(t.most, [*gaps, *sizes], t.ZERO)
    is_short = max((each.hi for each in gaps or sizes), default=0) <= MAX_UNROLLED
    if is_short or not sizes:
        start, troubles, exits = m.state, len(m.troubles), len(m.exits)
        cut_short: list[bool] = []
        ends = m.attempt(start.fork(), lambda: _unrolled(m, node, 0, cut_short))
        if not cut_short or count.hi <= MAX_UNROLLED:
            m.join(ends)
            return
        m.state, m.troubles[troubles:], m.exits[exits:] = start, [], []
    _counted(m, node, t.shift(count, 2))


def _unrolled(m: Machine, node: ast.While, done: int, cut_short: list[bool]) -> None:
    def again() -> None:
        if done == MAX_UNROLLED:
            cut_short.append(True)
            scopes.locate(m, node)
            raise Unsupported(f"this `while` may run more than {MAX_UNROLLED} times", _ADVICE)
        loops.one_pass(m, lambda: statements.run(m, node.body))
        _unrolled(m, node, done + 1, cut_short)

    m.branch(expressions.condition(m, node.test), again, lambda: None)


def _counted(m: Machine, node: ast.While, count: Term) -> None:
    def test() -> None:
        holds = expressions.condition(m, node.test)
        m.branch(holds, lambda: None, lambda: m.leave("break", _TEST_FAILED))

    def one_pass(_: Value) -> None:
        test()
        statements.run(m, node.body)

    def every_pass() -> None:
        loops.for_each(m, run_of(count, Num), one_pass)
        test()
        scopes.locate(m, node)
        raise Unsupported("this `while` may not end", _ADVICE)

    mark = len(m.exits)
    m.attempt(m.state, every_pass)
    breaks = m.take_exits(mark, "break")
    m.exits += [each for each in breaks if each.value is not _TEST_FAILED]
    m.join([(each.state, NONE) for each in breaks if each.value is _TEST_FAILED])


def _comparisons(test: ast.expr) -> list[ast.Compare]:
    if isinstance(test, ast.BoolOp):
        return [each for part in test.values for each in _comparisons(part)]
    return [test] if isinstance(test, ast.Compare) else []


def _gaps(m: Machine, test: ast.Compare) -> list[Term]:
    """How far apart the ints that the test compares are now. Working that out leaves no trace."""
    start, troubles, exits = m.state, len(m.troubles), len(m.exits)
    sides: list[Value] = []
    nodes = (test.left, *test.comparators)
    m.attempt(start.fork(), lambda: sides.extend(expressions.evaluate(m, each) for each in nodes))
    m.state, m.troubles[troubles:], m.exits[exits:] = start, [], []
    ints = [side.term for side in sides if isinstance(side, Num) and side.is_float is FALSE]
    return [t.floor(t.absolute(t.sub(a, b))) for a, b in itertools.pairwise(ints)]


def _sizes(m: Machine, node: ast.While) -> list[Term]:
    """The length of each text and collection that the loop names, unless it is a constant."""
    sizes = []
    for name in dict.fromkeys(x.id for x in ast.walk(node) if isinstance(x, ast.Name)):
        if isinstance(frame := m.frames[-1].owner(name), scopes.Frame):
            for _, value in options(m.state.store.get((frame.serial, name), NONE)):
                content = m.state.store.get(value.cell) if isinstance(value, Ref) else value
                if isinstance(content, Str):
                    sizes.append(string_terms.length(content.term))
                elif isinstance(content, Seq):
                    sizes.append(sq.length(content.parts))
    return [size for size in sizes if size.op != "const"]
