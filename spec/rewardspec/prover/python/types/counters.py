"""`&` and `-` of two Counters."""

import ast
from collections import Counter

from rewardspec.language.errors import Unsupported
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.terms import FALSE, ZERO, Term
from rewardspec.prover.python.state.machine import Machine
from rewardspec.prover.python.state.values import Num, Seq, Value, pair
from rewardspec.prover.python.types import comparisons as cmp
from rewardspec.prover.python.types import sequences as sq
from rewardspec.prover.python.types.iteration import entry_part

OPERATIONS = (ast.BitAnd, ast.Sub)


def _count(entry: Value) -> Term:
    if not isinstance(n := entry_part(entry, 1), Num) or n.is_float is not FALSE or n.term.lo < 0:
        raise Unsupported("Counters whose counts may not be whole and positive are not modelled")
    return n.term


def combined(m: Machine, op: type, a: Seq, b: Seq) -> Value:
    def left(entry: Value) -> Value:
        key = entry_part(entry, 0)
        alike = sq.filtered(b.parts, lambda other: cmp.equal(m, entry_part(other, 0), key, True))
        combine = t.least if op is ast.BitAnd else t.sub
        return pair(key, Num(t.most(ZERO, combine(_count(entry), sq.total(alike, _count)))))

    for entry in sq.leaves(b.parts):  # `-` would add a key whose count is negative
        _count(entry.value)
    parts = sq.filtered(sq.mapped(a.parts, left), lambda entry: t.lt(ZERO, _count(entry)))
    # Always true, and beyond the solver, which cannot count two lists against each other.
    for side in (a, b) if op is ast.BitAnd else (a,):
        m.require(t.le(sq.total(parts, _count), sq.total(side.parts, _count)))
    return m.allocate(Seq(Counter, parts, a.ordered))
