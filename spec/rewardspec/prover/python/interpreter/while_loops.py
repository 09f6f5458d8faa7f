"""`while`. A short one is unrolled. Any other is read as a `for` loop with a guessed count.

A wrong guess is harmless: the path on which the loop is still going is refused, so a proof has to
show that the loop ends in time. A rough reading assumes that it ends, and says so.
"""

import ast
import itertools
from collections.abc import Callable
from functools import partial, reduce
from pathlib import Path

from rewardspec.language.errors import Unsupported
from rewardspec.prover.logic import string_terms
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.terms import FALSE, TRUE, Term
from rewardspec.prover.python.interpreter import expressions, statements
from rewardspec.prover.python.state import scopes
from rewardspec.prover.python.state.machine import Machine
from rewardspec.prover.python.state.values import (
    NONE,
    Bool,
    Const,
    Num,
    Ref,
    Seq,
    Str,
    Value,
    options,
    run_of,
)
from rewardspec.prover.python.types import comparisons, loops
from rewardspec.prover.python.types import sequences as sq

MAX_UNROLLED = 64
_FOREVER = 2**48
_ADVICE = "use `for` over a range"
_IS_FOUND = ("!= -1", "> -1", ">= 0")
"""Tests of what `str.find` gave. Its -1 comes after every place."""
_TEST_FAILED = Const(object())
"""The value of the `break` that stands for the loop's own test failing."""


def passes(m: Machine, node: ast.While) -> None:
    """Run the loop until its test fails. A `break` is left among the machine's exits."""
    gaps = [gap for test in _comparisons(node.test) for gap in _gaps(m, test)]
    sizes = _sizes(m, node)
    count = reduce(t.most, [*gaps, *sizes], t.ZERO)
    patience = MAX_UNROLLED
    if any(size.hi > MAX_UNROLLED for size in sizes):  # it may well run along one of these
        widest = max((gap.hi for gap in gaps), default=0)
        patience = int(widest) + 1 if widest < MAX_UNROLLED else 0
    start = m.checkpoint(m.state)
    cut_short: list[bool] = []
    ends = m.attempt(m.state.fork(), lambda: _unrolled(m, node, MAX_UNROLLED, patience, cut_short))
    if not cut_short or (count.hi <= MAX_UNROLLED and not m.rough):
        m.join(ends)
        return
    m.rewind(start)
    if m.rough:
        _to_its_end(m, partial(_assumed_to_end, m, node))
    else:
        steering = node.test if gaps else node
        _to_its_end(m, partial(_counted, m, node, t.shift(count, 2), steering))


def _unrolled(m: Machine, node: ast.While, left: int, patience: int, cut_short: list[bool]) -> None:
    """`patience` counts only the passes whose test does not simply work out to be true."""
    guesses = m.rough.guesses if m.rough else 0
    holds = expressions.condition(m, node.test)
    if holds is not TRUE or isinstance(node.test, ast.Constant):
        patience -= 1

    def again() -> None:
        if not left or patience < 0:
            cut_short.append(True)
            scopes.locate(m, node)
            raise Unsupported(f"this `while` may run more than {MAX_UNROLLED} times", _ADVICE)
        loops.one_pass(m, lambda: statements.run(m, node.body))
        is_steered_blindly = m.rough and m.rough.guesses > guesses  # more passes will tell no more
        _unrolled(m, node, left - 1, 0 if is_steered_blindly else patience, cut_short)

    m.branch(holds, again, lambda: None)


def _one_pass(m: Machine, node: ast.While) -> None:
    _test(m, node)
    loops.one_pass(m, lambda: statements.run(m, node.body))


def _test(m: Machine, node: ast.While) -> None:
    holds = expressions.condition(m, node.test)
    m.branch(holds, lambda: None, lambda: m.leave("break", _TEST_FAILED))


def _to_its_end(m: Machine, every_pass: Callable[[], None]) -> None:
    mark = len(m.exits)
    m.attempt(m.state, every_pass)
    breaks = m.take_exits(mark, "break")
    m.exits += [each for each in breaks if each.value is not _TEST_FAILED]
    m.join([(each.state, NONE) for each in breaks if each.value is _TEST_FAILED])


def _assumed_to_end(m: Machine, node: ast.While) -> None:
    """No run lasts this many passes, so a loop that ends at all does so among them."""
    scopes.locate(m, node)
    m.notes[f"the code at {Path(m.place.file).name}:{m.place.line} comes to an end"] = None
    loops.for_each(m, run_of(t.const(_FOREVER), Num), lambda _: _one_pass(m, node))


def _counted(m: Machine, node: ast.While, count: Term, steering: ast.AST) -> None:
    """`steering` is the part of the loop that names whatever brings it to an end."""
    measures = partial(_measures, m, steering, t.shift(count, -1))
    start = measures()
    stalled = {name: m.allocate(Bool(FALSE)).cell for name in start}

    def one_pass(_: Value) -> None:
        before = measures()
        _one_pass(m, node)
        after = measures()
        for name, cell in stalled.items():
            advances = FALSE
            if name in before and name in after:
                below_limit = t.lt(after[name], t.add(start[name], count))
                advances = t.and_(t.lt(before[name], after[name]), below_limit)
            m.branch(advances, lambda: None, partial(m.save, cell, Bool(TRUE)))

    loops.for_each(m, run_of(count, Num), one_pass)
    _test(m, node)
    # No int can rise `count` times and stay less than `count` above its start. Saying so spares
    # the solver an induction: it need only find one measure that no pass stalls.
    for cell in stalled.values():
        m.require(comparisons.truth(m, m.load(cell)))
    scopes.locate(m, node)
    raise Unsupported("this `while` may not end", _ADVICE)


def _comparisons(test: ast.expr) -> list[ast.Compare]:
    if isinstance(test, ast.BoolOp):
        return [each for part in test.values for each in _comparisons(part)]
    return [test] if isinstance(test, ast.Compare) else []


def _gaps(m: Machine, test: ast.Compare) -> list[Term]:
    """How far apart the ints that the test compares are now. Working that out leaves no trace."""
    start = m.checkpoint(m.state)
    sides: list[Value] = []
    nodes = (test.left, *test.comparators)
    m.attempt(m.state.fork(), lambda: sides.extend(expressions.evaluate(m, each) for each in nodes))
    m.rewind(start)
    ints = [side.term for side in sides if isinstance(side, Num) and side.is_float is FALSE]
    return [t.floor(t.absolute(t.sub(a, b))) for a, b in itertools.pairwise(ints)]


def _variables(m: Machine, node: ast.AST) -> dict[str, Value | None]:
    """What each local variable that the loop names holds now."""
    found = {}
    for name in (x.id for x in ast.walk(node) if isinstance(x, ast.Name)):
        if isinstance(frame := m.frames[-1].owner(name), scopes.Frame):
            value = m.state.store.get((frame.serial, name))
            found[name] = m.state.store.get(value.cell) if isinstance(value, Ref) else value
    return found


def _size(value: Value | None) -> Term | None:
    if isinstance(value, Str):
        return string_terms.length(value.term)
    return sq.length(value.parts) if isinstance(value, Seq) and not value.partial else None


def _sizes(m: Machine, node: ast.While) -> list[Term]:
    sizes = (_size(x) for value in _variables(m, node).values() for _, x in options(value or NONE))
    return [size for size in sizes if size is not None and size.op != "const"]


def _measures(m: Machine, node: ast.AST, end: Term) -> dict[str, Term]:
    """Ranking functions: whole numbers, one of which may rise with every pass."""
    measures: dict[str, Term] = {}
    for name, value in _variables(m, node).items():
        if isinstance(value, Num) and value.term.sort is t.Sort.INT:
            measures |= {name: value.term, f"-{name}": t.neg(value.term)}
            if isinstance(node, ast.Compare) and ast.unparse(node) in (
                f"{name} {test}" for test in _IS_FOUND
            ):
                place = t.least(value.term, t.shift(end, -1))
                measures[name] = t.ite(t.lt(value.term, t.ZERO), end, place)
        elif (size := _size(value)) is not None:
            measures[f"-len({name})"] = t.neg(size)
    return measures
