"""Whole numbers.

The main query sees them as reals: beside the long numerals of rounding, Z3's integer search can
run for minutes, deaf to every limit. The comparisons of ints alone go to a query of their own.
"""

import itertools
import math
from collections.abc import Iterator
from functools import cache

from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.lemmas.theory import Depth, Theory
from rewardspec.prover.logic.smt import OPAQUE, Model, Session, descendants
from rewardspec.prover.logic.terms import Sort, Term

_EFFORT = 300_000
_LONG = 2**64


@cache
def _is_whole(atom: Term) -> bool:
    """Whether a comparison is of ints, through numerals of ordinary length."""
    parts = descendants(atom)
    numerals = [n for x in parts if x.op == "linear" for n in (x.data[0], *x.data[1])]
    return (
        atom.args[0].sort is atom.args[1].sort is Sort.INT
        and all(x.sort is not Sort.REAL or x.op == "linear" for x in parts)
        and all(x.size < _LONG for x in parts)
        and all(abs(n.numerator) < _LONG and n.denominator < 2**32 for n in numerals)
    )


class Integers(Theory):
    ops = frozenset({"floor"})

    def __init__(self) -> None:
        self.turns = 0

    def twins(self, a: Term, b: Term) -> Iterator[Term]:
        yield t.implies(t.le(a.args[0], b.args[0]), t.le(a, b))
        yield t.implies(t.le(b.args[0], a.args[0]), t.le(b, a))

    def refine(self, model: Model, support: list[Term], depth: Depth) -> Iterator[Term]:
        whole = [x for x in support if x.sort is Sort.INT and x.op in OPAQUE]
        broken = [x for x in whole if model[x] % 1]
        if depth is Depth.ORDER and broken:
            compared = [x.args for x in support if x.op == "eq"]
            for a, b in (*compared, *itertools.product(broken[:8], whole[:24])):
                if a.sort is b.sort is Sort.INT and 0 < abs(model[a] - model[b]) < 1:
                    yield t.or_(t.eq(a, b), t.le(t.shift(a, 1), b), t.le(t.shift(b, 1), a))
        if depth is Depth.POINTS and broken:
            for term in broken:
                below = math.floor(model[term])
                yield t.or_(t.le(term, t.const(below)), t.le(t.const(below + 1), term))
            if (turns := self.turns + 1) > 1:
                yield from self._exactly(model, support)
            self.turns = turns

    def _exactly(self, model: Model, support: list[Term]) -> Iterator[Term]:
        atoms = [x for x in support if x.op in ("le", "eq") and _is_whole(x)]
        held = [x if model[x] else t.not_(x) for x in atoms]
        session = Session(whole=True)
        outcome = session.check(_EFFORT, 2, held)
        if outcome == "unsat":
            yield t.not_(t.and_(*session.core(held)))
        elif outcome == "sat":
            ints = {k: v for k, v in session.model().chosen.items() if k.sort is Sort.INT}
            self.suggestion = Model(model.chosen | ints)
