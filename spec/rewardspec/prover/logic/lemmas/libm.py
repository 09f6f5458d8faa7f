"""The functions of `math`: intervals around the model's argument, and order despite their error."""

import functools
import itertools
from collections.abc import Iterator

from rewardspec.prover.logic import doubles
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.doubles import LARGEST, Number
from rewardspec.prover.logic.lemmas.rounding import close
from rewardspec.prover.logic.lemmas.theory import Depth, Theory
from rewardspec.prover.logic.libm_terms import ABSOLUTE_SLACK, RELATIVE_SLACK, SQRT, Function
from rewardspec.prover.logic.smt import Model
from rewardspec.prover.logic.terms import ONE, Term


def _within(x: Term, lo: Number, hi: Number) -> Term:
    return t.between(t.const(lo), x, t.const(hi))


def enclosed(term: Term, lo: Number, hi: Number) -> Term:
    return t.implies(_within(term.args[0], lo, hi), _within(term, *term.data.bounds(lo, hi)))


def _slack(size: Term) -> Term:
    return t.linear(ABSOLUTE_SLACK, [(RELATIVE_SLACK, t.absolute(size))])


def ordered(a: Term, b: Term) -> Iterator[Term]:
    """What follows where the argument of `a` is at most that of `b`."""
    function: Function = a.data
    x, y = a.args[0], b.args[0]
    low, high = (a, b) if function.direction > 0 else (b, a)

    def both_within(ends: tuple[float, float]) -> Term:
        lo, hi = (t.const(doubles.exact(float(end))) for end in ends)
        return t.and_(t.le(lo, x), t.le(x, y), t.le(y, hi))

    if function.correctly_rounded:
        yield t.implies(t.le(x, y), t.le(low, high))
        return
    yield t.implies(both_within(function.stretch), t.le(low, t.add(high, _slack(high))))
    if function.gap:
        absolute, relative = (doubles.exact(float(part)) for part in function.gap)
        apart = t.le(t.linear(absolute, [(1 + relative, x)]), y)
        yield t.implies(t.and_(both_within(function.steep), apart), t.lt(low, high))


def _widest(function: Function, start: Number, end: Number, result: Number) -> Number:
    """The furthest double from `start` towards `end` up to which the result is impossible."""
    near, far = (doubles.rank(doubles.to_float(x)) for x in (start, end))
    far += 1 if far >= near else -1
    while abs(far - near) > 1:
        middle = (near + far) // 2
        lo, hi = function.bounds(*sorted((start, doubles.exact(doubles.unrank(middle)))))
        near, far = (near, middle) if lo <= result <= hi else (middle, far)
    return doubles.exact(doubles.unrank(near))


class Libm(Theory):
    ops = frozenset({"call"})

    def basics(self, term: Term) -> Iterator[Term]:
        function: Function = term.data
        x = term.args[0]
        for point, _ in function.exact_at:
            if x.lo <= (at := doubles.exact(float(point))) <= x.hi:
                yield from (enclosed(term, lo, hi) for lo, hi in ((x.lo, at), (at, at), (at, x.hi)))
        if function is SQRT:
            yield t.between(t.least(x, ONE), term, t.most(x, ONE))
        if function.degree:
            power = functools.reduce(t.mul, [x] * function.degree)
            yield t.implies(t.le(power, t.const(LARGEST)), close(term, power, _slack(power)))

    def twins(self, a: Term, b: Term) -> Iterator[Term]:
        if a.data is b.data:
            yield from ordered(a, b)
            yield from ordered(b, a)

    def refine(self, model: Model, support: list[Term], depth: Depth) -> Iterator[Term]:
        calls = [term for term in support if term.op == "call"]
        if depth is Depth.ORDER:
            for a, b in itertools.combinations(calls[:24], 2):
                yield from self.twins(a, b)
        for term in calls if depth is Depth.POINTS else ():
            function: Function = term.data
            x, result = term.args[0], model[term]
            at = min(max(doubles.nearest(model[x]), x.lo), x.hi)
            lo, hi = function.bounds(at, at)
            if not lo <= result <= hi:
                left, right = (_widest(function, at, end, result) for end in (x.lo, x.hi))
                for ends in ((left, right), (left, at), (at, right), (at, at)):
                    yield enclosed(term, *ends)
