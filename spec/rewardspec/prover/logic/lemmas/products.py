"""Exact products and quotients, in linear facts. A quotient q = a / b is the product q * b = a."""

import itertools
import math
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from rewardspec.prover.logic import doubles
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.doubles import Number
from rewardspec.prover.logic.lemmas.theory import Depth, Theory
from rewardspec.prover.logic.smt import Model
from rewardspec.prover.logic.terms import ZERO, Term

_ENORMOUS = 2**200
_ALL_PAIRS = 8
_FEW_VALUES = 8
_ROOM = 1 + Fraction(1, 2**45)


class Product(NamedTuple):
    """x * y == z wherever `holds`."""

    x: Term
    y: Term
    z: Term
    holds: Term

    @classmethod
    def of(cls, term: Term) -> "Product":
        a, b = term.args
        if term.op == "mul":
            return cls(a, b, term, t.TRUE)
        return cls(term, b, a, t.not_(t.eq(b, ZERO)))

    def swapped(self) -> "Product":
        return self._replace(x=self.y, y=self.x)


def _variants(p: Product) -> Iterator[Product]:
    """The same fact with a little room for rounding."""
    for k in (_ROOM, 1 / _ROOM):
        yield p._replace(x=t.scale(1 / k, p.x), y=t.scale(k, p.y))
        yield p._replace(x=t.scale(k, p.x), z=t.scale(k, p.z))


def _complement(p: Product) -> Product:
    return p._replace(x=t.sub(t.ONE, p.x), z=t.sub(p.y, p.z))


def _same_way(a: Term, b: Term, c: Term, d: Term) -> Term:
    """(b - a) * (d - c) >= 0."""
    return t.or_(t.and_(t.le(a, b), t.le(c, d)), t.and_(t.le(b, a), t.le(d, c)))


def plane(p: Product, c: Number, d: Number) -> Term:
    """The sign of (x - c) * (y - d), which is linear in x, y and z."""
    tangent, at_c, at_d = t.linear(-c * d, [(c, p.y), (d, p.x)]), t.const(c), t.const(d)
    return t.implies(
        p.holds,
        t.and_(
            t.implies(_same_way(at_c, p.x, at_d, p.y), t.le(tangent, p.z)),
            t.implies(_same_way(at_c, p.x, p.y, at_d), t.le(p.z, tangent)),
            t.implies(t.eq(p.z, tangent), t.or_(t.eq(p.x, at_c), t.eq(p.y, at_d))),
        ),
    )


def ordered(p: Product, q: Product) -> Term:
    """q.z - p.z is (q.x - p.x) * q.y + p.x * (q.y - p.y), so it has the sign that both share."""
    rises = t.and_(_same_way(p.x, q.x, ZERO, q.y), _same_way(ZERO, p.x, p.y, q.y))
    falls = t.and_(_same_way(q.x, p.x, ZERO, q.y), _same_way(ZERO, p.x, q.y, p.y))
    return t.implies(
        t.and_(p.holds, q.holds),
        t.and_(
            t.implies(rises, t.le(p.z, q.z)),
            t.implies(falls, t.le(q.z, p.z)),
            t.implies(t.and_(t.or_(rises, falls), t.eq(p.z, q.z)), t.and_(rises, falls)),
        ),
    )


def pairings(a: Term, b: Term) -> Iterator[tuple[Product, Product]]:
    p, q = Product.of(a), Product.of(b)
    crossed = p.x is q.y or p.y is q.x
    if not crossed:
        yield p, q
    if crossed or ("mul" in (a.op, b.op) and p.x is not q.x and p.y is not q.y):
        yield p, q.swapped()


def _difference(a: Term, b: Term) -> Iterator[Term]:
    """Two products with a common factor differ by a product, which then gets its own bounds."""
    if a.op == b.op == "div" and a.args[1] is b.args[1]:
        yield t.eq(t.sub(a, b), t.div(t.sub(a.args[0], b.args[0]), a.args[1]))
    if a.op == b.op == "mul":
        for (x, y), (u, v) in itertools.product((a.args, a.args[::-1]), (b.args, b.args[::-1])):
            if x is u:
                yield t.eq(t.sub(a, b), t.mul(x, t.sub(y, v)))


def _few_values(term: Term) -> list[Number]:
    """Every value that the term can have, if those are few. A product is linear at each."""
    if term.grain <= -10:
        return []
    step = doubles.power_of_two(min(term.grain, 64))
    if term.hi - term.lo > _FEW_VALUES * step:
        return []
    first, last = math.ceil(doubles.ratio(term.lo, step)), math.floor(doubles.ratio(term.hi, step))
    return [k * step for k in range(first, last + 1)]


def _short(number: Number) -> Number:
    """Keeps the numbers in lemmas from growing round after round."""
    return number if number.denominator.bit_length() < 40 else doubles.nearest(number)


class Products(Theory):
    ops = frozenset({"mul", "div"})

    def basics(self, term: Term) -> Iterator[Term]:
        p = Product.of(term)
        yield t.or_(p.holds, t.eq(term, ZERO))
        for whole, divisor in (term.args, term.args[::-1]) if term.op == "mul" else ():
            quotient = whole.args[0] if whole.op == "floor" else whole
            if whole.op == "floor" and quotient.op == "div" and quotient.args[1] is divisor:
                rest = t.sub(quotient.args[0], term)
                yield t.implies(t.lt(ZERO, divisor), t.in_range(rest, divisor))
                yield t.implies(t.lt(divisor, ZERO), t.in_range(t.neg(rest), t.neg(divisor)))
        for few, other in (term.args, term.args[::-1]) if term.op == "mul" else ():
            for value in _few_values(few):
                yield t.implies(t.eq(few, t.const(value)), t.eq(term, t.scale(value, other)))
        points = dict.fromkeys([(0, 0), *itertools.product((p.x.lo, p.x.hi), (p.y.lo, p.y.hi))])
        points |= {(c, 0): None for c in (1, -1) if p.x.lo <= c <= p.x.hi}
        points |= {(0, d): None for d in (1, -1) if p.y.lo <= d <= p.y.hi}
        if term.op == "div":  # an F-score is at most 1, or 2 if only one of its shares is
            points |= {(c * _ROOM, 0): None for c in (1, 2) if term.height and term.hi >= 2}
        for c, d in points:
            if max(c, -c, d, -d) < _ENORMOUS:
                yield plane(p, c, d)

    def twins(self, a: Term, b: Term) -> Iterator[Term]:
        for p, q in pairings(a, b):
            yield ordered(p, q)
            if p.x is not q.x and p.y is not q.y:
                yield ordered(q, p)

    def refine(self, model: Model, support: list[Term], depth: Depth) -> Iterator[Term]:
        products = {term: Product.of(term) for term in support if term.op in self.ops}
        wrong = [
            term
            for term, p in products.items()
            if model[p.holds] and model[p.x] * model[p.y] != model[p.z]
        ]
        for a in wrong:
            for b in products:
                related = len(products) <= _ALL_PAIRS or not set(a.args).isdisjoint(b.args)
                if b is a or not related or (b in wrong and b.id < a.id):
                    continue
                if depth is Depth.ORDER:
                    yield from self.twins(a, b)
                    if a.op == b.op == "div":
                        yield ordered(_complement(products[a]), _complement(products[b]))
                elif depth is Depth.NEW_TERMS:
                    yield from _difference(a, b)
                    for p, q in pairings(a, b):
                        yield from (ordered(p, each) for each in _variants(q))
            if depth is Depth.POINTS:
                p = products[a]
                x, y, z = (_short(model[part]) for part in p[:3])
                yield plane(p, x, y)
                if y:
                    yield plane(p, _short(doubles.ratio(z, y)), 0 if a.op == "div" else y)
                yield plane(p, x, 0)
