"""An intersection over a union, `i / (a + b - i)`, is at most 1 because `i` is at most each area.

That takes a dozen steps, each of which only keeps order. The solver would need far too many rounds
to find them one by one, so it gets them all at the start.
"""

import itertools
from collections.abc import Iterator

from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.doubles import LARGEST
from rewardspec.prover.logic.lemmas import products, rounding
from rewardspec.prover.logic.terms import Term

_ARITHMETIC = ("ite", "floor", "rounded", "linear", "mul")
_MOST_STEPS = 12


def _steps(*terms: Term) -> dict[Term, None]:
    """The roundings that these are worked out from, back to the last products, and those."""
    found: dict[Term, None] = {}
    todo = list(terms)
    while todo:
        if (term := todo.pop()) not in found and term.op in _ARITHMETIC:
            found[term] = None
            if term.op != "mul":
                todo += term.args[1:] if term.op == "ite" else term.args
    return {x: None for x in found if x.op in ("mul", "rounded")}


def _roundings(*terms: Term) -> list[Term]:
    return [x for x in _steps(*terms) if x.op == "rounded"]


def _keeps_order(smaller: list[Term], larger: list[Term]) -> Iterator[Term]:
    """Each of the first is a rounding. One of the second may be a double that needs none."""
    for a, b in itertools.product(smaller, larger):
        if b.op == "rounded":
            yield rounding.ordered(a.args[0], a, b.args[0], b)
        elif b.double:
            yield rounding.ordered(a.args[0], a, b, b)


def lemmas(quotient: Term) -> Iterator[Term]:
    top, bottom = (_steps(x) for x in quotient.args)
    shared = [x for x in top if x.op == "mul" and x in bottom]
    areas = [x for x in bottom if x.op == "mul" and x not in top]
    if not shared or len(bottom) > _MOST_STEPS:
        return
    for overlap, area in itertools.product(shared, areas):
        yield from (products.ordered(p, q) for p, q in products.pairings(overlap, area))
        yield from _keeps_order(_roundings(*overlap.args), [*area.args, *_roundings(*area.args)])
    rounded = [x for x in top if x.op == "rounded"]
    sums = [x for x in bottom if x.op == "rounded" and x not in top]
    yield from _keeps_order(rounded, [*areas, *sums])
    whole = quotient.args[0]
    for overlap, total in itertools.product([whole] if whole.double else rounded, sums):
        twice = t.scale(2, overlap)  # which is a double too, unless it overflows
        fits = t.le(t.absolute(twice), t.const(LARGEST))
        yield rounding.ordered(overlap, overlap, total.args[0], total)
        yield t.implies(fits, rounding.ordered(twice, twice, total.args[0], total))
