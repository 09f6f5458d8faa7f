"""Pairs the terms that stand at the same place on the two sides of a comparison.

Most claims compare two runs of one reward. Relating each operation to its twin at the outset
proves most of them in a single call to the solver.
"""

import itertools
from collections.abc import Iterator

from rewardspec.prover.logic.operators import Op
from rewardspec.prover.logic.smt import descendants
from rewardspec.prover.logic.terms import Term

_PAIRED: frozenset[Op] = frozenset({"rounded", "mul", "div", "call", "floor"})
_SEEN_THROUGH: frozenset[Op] = frozenset({"linear", "ite", "le", "eq", "not", "and", "remainder"})
_ALL_PAIRS = 12


def twins(goal: Term) -> Iterator[tuple[Term, Term]]:
    frontiers: dict[Term, frozenset[Term]] = {}

    def frontier(term: Term) -> frozenset[Term]:
        if term not in frontiers:
            below = [frontier(arg) for arg in term.args] if term.op in _SEEN_THROUGH else []
            frontiers[term] = frozenset([term] if term.op in _PAIRED else []).union(*below)
        return frontiers[term]

    todo = [(x.args[:1], x.args[1:]) for x in descendants(goal) if x.op in ("le", "eq")]
    seen = set()
    while todo:
        left, right = (frozenset().union(*map(frontier, side)) for side in todo.pop())
        for op in sorted(_PAIRED):
            ours, theirs = (
                sorted((x for x in side if x.op == op), key=lambda x: x.id)
                for side in (left - right, right - left)
            )
            if len(ours) == len(theirs) or len(ours) * len(theirs) > _ALL_PAIRS:
                pairs = list(zip(reversed(ours), reversed(theirs), strict=False))
            else:
                pairs = list(itertools.product(ours, theirs))
            for a, b in pairs:
                if frozenset((a, b)) not in seen:
                    seen.add(frozenset((a, b)))
                    todo.append((a.args, b.args))
                    yield a, b
