"""Binders, without quantifiers: a witness for each "some", and chosen instances of each "all"."""

import itertools
from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

from rewardspec.prover.logic import binders as b
from rewardspec.prover.logic import doubles
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.binders import BINDERS, Body, body_of
from rewardspec.prover.logic.doubles import Number
from rewardspec.prover.logic.lemmas.rounding import close
from rewardspec.prover.logic.lemmas.theory import Depth, Theory
from rewardspec.prover.logic.smt import Model, Unseen, descendants, family, operands
from rewardspec.prover.logic.terms import ZERO, Sort, Term

_MAX_PAIRED = 10
_MAX_AGE = 6
_ROOM = 1 + Fraction(1, 2**20)
"""For the roundings in an item."""


def _start(term: Term) -> Term:
    return term.args[1] if term.op == "fold" else ZERO


def _padded(term: Term) -> Body:
    return lambda i: t.ite(t.lt(i, term.args[0]), body_of(term)(i), ZERO)


def _shared_range(x: Term, y: Term) -> tuple[Term, Body, Body]:
    if x.args[0] is y.args[0]:
        return x.args[0], body_of(x), body_of(y)
    return t.most(x.args[0], y.args[0]), _padded(x), _padded(y)


def _somewhere_larger(x: Term, y: Term) -> Term:
    count, left, right = _shared_range(x, y)
    return b.exists(count, lambda i: t.lt(right(i), left(i)))


def ordered(x: Term, y: Term) -> Term:
    """One sum exceeds another only if its start or one of its items does."""
    return t.or_(t.le(x, y), t.lt(_start(y), _start(x)), _somewhere_larger(x, y))


def extended(short: Term, long: Term) -> Term:
    """Two sums of the same items, one of which may run further, differ by the items between."""
    body, more, gain = short.args[-1], t.sub(long.args[0], short.args[0]), t.sub(long, short)
    return t.implies(
        t.le(ZERO, more), t.between(t.scale(body.lo, more), gain, t.scale(body.hi, more))
    )


def _below_peak(total: Term, peak: Term, sign: int) -> Term:
    """If no item is above the peak, nor is their mean."""
    count, body = total.args[0], body_of(total)
    above = b.exists(count, lambda i: t.lt(peak, t.scale(sign, body(i))))
    bounds = [t.le(t.scale(sign, total), t.mul(count, peak))]
    if mean := t.known("div", (t.rounded(total), count)):
        # Said outright, since the lemmas about products reach this only by luck.
        slack = max(total.args[-1].size, 1) * doubles.power_of_two(-53)  # from rounding the sum
        is_plain = t.and_(t.lt(ZERO, count), t.truth(total.size <= doubles.LARGEST))
        bounds.append(t.implies(is_plain, t.le(t.scale(sign, mean), t.shift(peak, slack))))
    return t.or_(above, t.and_(*bounds))


def _drift(fold: Term) -> Iterator[Term]:
    """Where nothing cancels, each rounding adds at most 2**-53 of the sum so far.

    Over n items that is under 2n * 2**-53, which a count from a text needs: its interval is huge.
    """
    count, start, body = fold.args
    for sign in (1, -1):
        if min(t.scale(sign, start).lo, t.scale(sign, body).lo) >= 0 and body.double:
            exact = t.scale(sign, t.add(start, b.total(count, body_of(fold))))
            for most in (n for n in (2**24, 2**50) if n <= 4 * count.hi):
                limit = t.scale(1 + Fraction(2 * most, 2**53), exact)
                yield t.implies(t.le(count, t.const(most)), t.le(t.scale(sign, fold), limit))


def _shares(total: Term) -> Iterator[Term]:
    """No more than n items, of which none passes `whole / n`, do not add up to more than the whole."""
    count, body = total.args
    divisors = (x.args[1] for x in (*_using_index(total), *_in_every_item(total)) if x.op == "div")
    for n in dict.fromkeys(x for x in divisors if not x.free and x.sort is Sort.INT):
        for sign in (1, -1):
            if 2**-200 < (whole := doubles.nearest(t.scale(sign, body).hi * _ROOM)) < 2**200:
                share = t.rounded(t.div(t.const(whole), n))
                above = b.exists(count, lambda i: t.lt(share, t.scale(sign, body_of(total)(i))))  # noqa: B023
                within = t.le(t.scale(sign, total), t.const(whole * _ROOM))
                yield t.implies(t.le(count, n), t.or_(above, within))


def _as_sum(tally: Term, count: Term) -> Body | None:
    """Its items, if it is a sum over so many of them, or their count less such a sum."""
    if tally.op == "total" and tally.args[0] is count:
        return body_of(tally)
    if (rest := t.sub(count, tally)).op == "total" and rest.args[0] is count:
        return lambda i: t.sub(t.ONE, body_of(rest)(i))
    return None


def _per_item(total: Term, tally: Term) -> Iterator[Term]:
    """A sum over the items that a tally counts is at most that many times its greatest item."""
    count, amount = total.args[0], body_of(total)
    if (counted := _as_sum(tally, count)) is None:
        return
    for sign in (1, -1):
        if 0 < (most := t.scale(sign, total.args[-1]).hi) < 2**200:

            def passes(i: Term, sign: int = sign, most: Number = most) -> Term:
                return t.lt(t.scale(most, counted(i)), t.scale(sign, amount(i)))

            above = b.exists(count, passes)
            yield t.or_(above, t.le(t.scale(sign, total), t.scale(most, tally)))


def _cut_off(total: Term) -> Iterator[Term]:
    """Items that are 0 from some index on add up to no more than so many of the greatest."""
    (count, body), index = total.args, total.data.variables[0]
    for test in (x for x in _using_index(total) if x.op == "le" and x.args[1] is index):
        if not (limit := test.args[0]).free and 0 < body.hi < 2**200:

            def counts_beyond(i: Term, limit: Term = limit) -> Term:
                return t.and_(t.le(limit, i), t.lt(ZERO, body_of(total)(i)))

            most = t.scale(body.hi, t.most(ZERO, t.neg(t.floor(t.neg(limit)))))
            yield t.or_(b.exists(count, counts_beyond), t.le(total, most))


def _reads(binder: Term) -> set[Any]:
    return {trigger.family for trigger in _triggers(binder)}


def _levels(term: Term) -> list[tuple[Number, int]]:
    """Constants that every item may be above (1) or below (-1)."""
    body, count = term.args[-1], term.args[0]
    levels = [body.lo, body.hi, *(c for c in (0, 1, -1) if body.lo < c < body.hi)]
    if term.op == "fold":  # the running bound must itself be a double at every step
        steps = b.index_below(t.shift(count, 1))
        levels = [c for c in levels if t.add(_start(term), t.scale(c, steps)).double]
    return [(c, sign) for c in levels if max(c, -c) < 2**200 for sign in (1, -1)]


def _excess(term: Term, level: Number, sign: int) -> Term:
    """How far a sum lies above (1) or below (-1) what it would be if every item were `level`."""
    return t.linear(0, [(sign, term), (-sign, _start(term)), (-sign * level, term.args[0])])


def _crosses(term: Term, level: Number, sign: int) -> Term:
    """Some item lies below (1) or above (-1) the level, so that the excess may be negative."""
    body, at = body_of(term), t.const(level)
    return b.exists(term.args[0], lambda i: t.lt(body(i), at) if sign > 0 else t.lt(at, body(i)))


class _Trigger(NamedTuple):
    """A binder's body applies a function to `sign * index + offset`, as its argument `position`."""

    family: Any
    position: int
    sign: int
    offset: Term

    def index_for(self, application: Term) -> Term:
        """The index at which the body has this very application."""
        return t.scale(self.sign, t.sub(operands(application)[self.position], self.offset))


def _using_index(binder: Term) -> list[Term]:
    """The parts of a binder's body that depend on its index."""
    index = binder.data.variables[0]
    found: dict[Term, None] = {}
    stack = [binder.args[-1]]
    while stack:
        if (term := stack.pop()) not in found and index in term.free:
            found[term] = None
            stack += term.args
    return list(found)


def _in_every_item(binder: Term) -> list[Term]:
    """The numbers in a binder's body that do not depend on its index, and what they are made of."""
    parts = (
        arg for term in _using_index(binder) if term.sort is not Sort.BOOL for arg in term.args
    )
    return [
        x for part in parts if not part.free and part.sort is Sort.REAL for x in descendants(part)
    ]


@cache
def _triggers(binder: Term) -> list[_Trigger]:
    index = binder.data.variables[0]
    return [
        _Trigger(family(term), position, sign, offset)
        for term in _using_index(binder)
        if term.op == "apply" or term.op in BINDERS
        for position, arg in enumerate(operands(term))
        if arg.sort is Sort.INT and arg.free == {index}
        for sign in (1, -1)
        if not (offset := t.sub(arg, t.scale(sign, index))).free
    ]


@cache
def _compared_with_index(binder: Term) -> list[Term]:
    """Each `k` for which the body asks whether `index == k`."""
    index = binder.data.variables[0]
    return [
        side
        for term in _using_index(binder)
        if term.op == "eq" and index in term.args
        for side in term.args
        if side.sort is Sort.INT and not side.free
    ]


class Lists(Theory):
    ops = BINDERS - {"iterate"}
    unfolds = True

    def __init__(self, age: dict[Term, int]) -> None:
        self.age = age
        self.instances: dict[Term, list[Term]] = {}

    def basics(self, term: Term) -> Iterator[Term]:
        count, body = term.args[0], body_of(term)
        if term.op in ("first", "nth"):
            yield t.le(term, count)
            yield t.implies(t.lt(term, count), body(term))
        if term.op == "nth":
            rank = term.args[1]
            yield t.eq(t.lt(term, count), t.in_range(rank, b.count_of(count, body)))
        if term.op == "peak":
            yield t.le(term.args[1], term)
            yield t.or_(t.le(term, term.args[1]), b.exists(count, lambda i: t.le(term, body(i))))
        if term.op in ("total", "fold"):
            yield t.implies(t.le(count, ZERO), t.eq(term, _start(term)))
            for level, sign in _levels(term):
                if level == (term.args[-1].lo if sign > 0 else term.args[-1].hi):
                    yield t.le(ZERO, _excess(term, level, sign))
        if term.op == "total":
            yield from _cut_off(term)
        if term.op == "fold" and term.size < doubles.LARGEST:
            error = doubles.rounding_error(term.size + term.args[-1].size)
            yield close(term, t.add(_start(term), b.total(count, body)), t.scale(error, count))
            yield from _drift(term) if count.hi > 2**22 else ()

    def refine(self, model: Model, support: list[Term], depth: Depth) -> Iterator[Term]:
        if depth is Depth.POINTS:
            return
        young = [term for term in support if self.age.get(term, 0) <= _MAX_AGE]
        binders = [term for term in young if term.op in self.ops]
        sums = [term for term in binders if term.op in ("total", "fold")]
        for term in sums:
            for level, sign in _levels(term):
                if model[excess := _excess(term, level, sign)] < 0:
                    yield t.or_(t.le(ZERO, excess), _crosses(term, level, sign))
        paired = [term for term in sums if self.age.get(term, 0) <= 1][:_MAX_PAIRED]
        for x, y in itertools.permutations(paired, 2):
            comparable = depth is Depth.NEW_TERMS or model[x.args[0]] == model[y.args[0]]
            if x.op == y.op and comparable and model[x] > model[y]:
                yield ordered(x, y)
        for x, y in itertools.permutations(sums, 2):
            if x.op == "total" and family(x) == family(y) and not model.satisfies(extended(x, y)):
                yield extended(x, y)
        yield from self._means(model, [x for x in paired if x.op == "total"], support)
        if depth is Depth.NEW_TERMS:
            yield from self._across([term for term in binders if not self.age.get(term, 0)])
            yield from self._differences([x for x in paired if x.op == "total"], support)
        applications: dict[Any, list[Term]] = {}
        for term in young:
            if term.op == "apply" or term.op in BINDERS:
                applications.setdefault(family(term), []).append(term)
        for term in binders:
            # That a witness is the *first* one matters far less often than that there is none.
            if depth is Depth.NEW_TERMS or term.op != "first" or model[term] == model[term.args[0]]:
                yield from self._instances(model, term, applications, binders, depth)

    def _means(self, model: Model, totals: list[Term], support: list[Term]) -> Iterator[Term]:
        """For a sum that is divided by the number of its items, as a whole or item by item."""
        tallies = [x.args[1] for x in support if x.op == "div" and x.args[1].height]
        for total in totals:
            body = total.args[-1]
            if not body.lo <= model[total] <= body.hi:
                yield from _shares(total)
            for tally in dict.fromkeys(tallies):
                if not body.lo * model[tally] <= model[total] <= body.hi * model[tally]:
                    yield from _per_item(total, tally)

    def _across(self, binders: list[Term]) -> Iterator[Term]:
        """Ties a sum to the other binders over the same list."""
        for total, other in itertools.permutations(binders[:_MAX_PAIRED], 2):
            if total.op != "total" or _reads(total).isdisjoint(_reads(other)):
                continue
            if other.op == "first":
                so_far = b.rebuilt(total, [other], {})
                if family(so_far) == family(total):
                    yield extended(so_far, total)
            elif other.op == "peak":
                yield from (_below_peak(total, other, sign) for sign in (1, -1))

    def _differences(self, totals: list[Term], support: list[Term]) -> Iterator[Term]:
        """A linear combination of sums is a sum, whose own items then bound it."""
        original = [term for term in totals if not self.age.get(term, 0)]
        for x, y in itertools.combinations(original, 2):
            count, left, right = _shared_range(x, y)
            yield t.eq(t.sub(x, y), b.total(count, lambda i: t.sub(left(i), right(i))))  # noqa: B023
        for term in support:
            if (
                term.op in ("le", "eq")
                and term.args[0].sort is not Sort.TEXT
                and not self.age.get(term, 0)
            ):
                gap = t.sub(*term.args)
                if gap.op == "linear":
                    parts = [
                        (f, x) for f, x in zip(gap.data[1], gap.args, strict=True) if x in original
                    ]
                    if len(parts) > 1 and len({x.args[0] for _, x in parts}) == 1:
                        combined = b.total(
                            parts[0][1].args[0],
                            lambda i: t.linear(0, [(f, body_of(x)(i)) for f, x in parts]),  # noqa: B023
                        )
                        yield t.eq(t.linear(0, parts), combined)

    def _instances(
        self,
        model: Model,
        term: Term,
        applications: dict[Any, list[Term]],
        binders: list[Term],
        depth: Depth,
    ) -> Iterator[Term]:
        """What the binder says of its items, at each index that some other term looks at."""
        limit = term if term.op == "first" else term.args[0]
        indices = [
            trigger.index_for(application)
            for trigger in _triggers(term)
            for application in applications.get(trigger.family, ())
        ]
        indices += _compared_with_index(term)
        if depth is Depth.NEW_TERMS and self.age.get(term, 0) <= 1:
            indices += [ZERO, t.shift(limit, -1)]
            if not (_triggers(term) or _compared_with_index(term)):
                indices += [x for x in binders if x.op == "first" and x is not term]
        done = self.instances.setdefault(term, [])
        covered = {_value(model, index) for index in done}
        for index in indices:
            value = _value(model, index)
            if index not in done and (
                value is None or (value not in covered and 0 <= value < model[limit])
            ):
                done.append(index)
                covered.add(value)
                yield t.implies(t.in_range(index, limit), t.and_(*self._at(term, index)))

    def _at(self, term: Term, index: Term) -> Iterator[Term]:
        """What holds of each item."""
        item = body_of(term)(index)
        if term.op == "first":
            yield t.not_(item)
        elif term.op == "peak":
            yield t.le(item, term)
        elif term.op == "fold":
            yield t.or_(t.lt(term.args[1], ZERO), _crosses(term, 0, 1), t.le(t.rounded(item), term))
        elif term.op == "total":
            body = term.args[-1]
            for level, sign in _levels(term):
                edge = body.lo if sign > 0 else body.hi
                if level == edge or (level == 0 and body.lo < 0 < body.hi):
                    own = t.linear(-sign * level, [(sign, item)])
                    yield t.or_(t.le(own, _excess(term, level, sign)), _crosses(term, level, sign))


def _value(model: Model, term: Term) -> Any:
    try:
        return model[term]
    except Unseen:
        return None
