"""Bounds a quotient by the parts that its two sides share, as in a precision or an F-score.

The sides' own intervals would let `2 * p * r / (p + r)` be enormous, and so whatever is made of it.
"""

import math
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from rewardspec.prover.logic.doubles import Number

if TYPE_CHECKING:
    from rewardspec.prover.logic.terms import Term

_DEPTH = 6


def ceiling(top: "Term", bottom: "Term") -> Number | None:
    """A number that `top / bottom` never passes, and that is not negative."""
    parts = (x for x in _below(bottom, _DEPTH // 2) if x.lo >= 0)
    found = (_times(top, part, _DEPTH) for part in parts)
    return min((x for x in found if x is not None), default=None)


def _picks(term: "Term", which: int) -> bool:
    """Whether it is the lesser (0) or the greater (1) of its two branches."""
    test, a, b = term.args
    return test.op == "le" and test.args[which] is a and test.args[1 - which] is b


def _below(term: "Term", depth: int) -> Iterator["Term"]:
    """Terms that are never greater than this one."""
    yield term
    if depth and term.op == "rounded":
        yield from (x for x in _below(term.args[0], depth - 1) if x.double)
    elif depth and term.op == "ite" and _picks(term, 1):
        yield from (x for branch in term.args[1:] for x in _below(branch, depth - 1))
    elif depth and term.op == "linear":
        offset, factors = term.data
        if offset >= 0 and min(factors) >= 0 and all(x.lo >= 0 for x in term.args):
            whole = (x for x, factor in zip(term.args, factors, strict=True) if factor >= 1)
            yield from (x for each in whole for x in _below(each, depth - 1))


def _times(term: "Term", unit: "Term", depth: int) -> Number | None:
    """Some c, from 0 up, such that the term is at most c times a unit that is never negative."""
    if term is unit or term.hi <= 0:
        return int(term is unit)
    if not depth:
        return None

    def of(part: "Term") -> Number | None:
        return _times(part, unit, depth - 1)

    if term.op == "rounded" and unit.double:
        # A power of two times a double is one too, or is beyond them all, so rounding stays below it.
        c = of(term.args[0])
        return None if c is None else 1 << max(math.ceil(c) - 1, 0).bit_length()
    if term.op == "mul" and all(x.lo >= 0 for x in term.args):
        pairs = ((of(x), y.hi) for x, y in (term.args, term.args[::-1]))
        return min((c * most for c, most in pairs if c is not None), default=None)
    if term.op == "ite":
        known = [c for c in map(of, term.args[1:]) if c is not None]
        if _picks(term, 0):
            return min(known, default=None)
        return max(known) if len(known) == 2 else None
    if term.op != "linear" or term.data[0] > 0:
        return None
    total: Number = 0
    for part, factor in zip(term.args, term.data[1], strict=True):
        if (c := of(part) if factor > 0 else 0 if part.lo >= 0 else None) is None:
            return None
        total += factor * c
    return total


def is_share(top: "Term", bottom: "Term", facts: Iterable["Term"], may_be_0: bool = False) -> bool:
    """Whether `0 <= top <= bottom` follows from a few of these facts, and that `bottom` is not 0."""
    above: dict[Term, list[Term]] = {}
    for fact in (x for x in facts if x.op in ("le", "eq")):
        for a, b in (fact.args, fact.args[::-1]) if fact.op == "eq" else (fact.args,):
            above.setdefault(a, []).append(b)
    if top.op == "rounded" and bottom.double:  # rounding cannot pass a double, and keeps order
        top, bottom = top.args[0], bottom.args[0] if bottom.op == "rounded" else bottom
    below = set(_below(bottom, _DEPTH // 2))

    def is_within(term: "Term", depth: int) -> bool:
        if term in below or (term.hi <= 1 and bottom.grain >= 0 and not may_be_0):
            return True
        if term.op == "ite" and depth and all(is_within(x, depth - 1) for x in term.args[1:]):
            return True
        return bool(depth) and any(is_within(x, depth - 1) for x in above.get(term, ()))

    return top.lo >= 0 and bottom.lo >= 0 and is_within(top, _DEPTH // 2)
