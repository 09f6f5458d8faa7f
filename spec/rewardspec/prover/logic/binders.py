"""Terms that range over a list of any length, and substitution into terms.

A binder's arguments are the count, any other plain arguments, and then its bodies. The variables
that it binds are named by its height, so that two loops that differ only in names are one term.
Over a short count it is written out instead.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from rewardspec.prover.logic import doubles, libm_terms
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.doubles import Number
from rewardspec.prover.logic.operators import Op
from rewardspec.prover.logic.string_terms import operation_of
from rewardspec.prover.logic.terms import ZERO, Sort, Symbol, Term

SHORT = 8
"""A count of at most this is unrolled."""

Body = Callable[[Term], Term]


class Bound(NamedTuple):
    """The data of a binder."""

    variables: tuple[Term, ...]
    """The index, then any loop states."""
    plain: int
    """How many arguments lie outside the variables' scope."""
    slot: int = 0
    """Which loop state an `iterate` gives."""


BINDERS: frozenset[Op] = frozenset({"total", "first", "peak", "fold", "nth", "iterate"})


def index_below(count: Term) -> Term:
    # At least two values, or the variable would turn into a constant.
    return t.local(Symbol(t.fresh_name(), Sort.INT, 0, max(count.hi - 1, 1)))


def renamed(variable: Term) -> Term:
    return t.local(replace(variable.data, name=t.fresh_name()))


def body_of(binder: Term) -> Body:
    """The one body of a binder, as a function of the index."""
    return lambda index: substitute(binder.args[-1], {binder.data.variables[0]: index})


def _count(count: Term) -> Term:
    return t.most(ZERO, t.floor(count))


def _unrolled(count: Term) -> list[tuple[Term, Term]]:
    return [(t.const(i), t.lt(t.const(i), count)) for i in range(int(count.hi))]


def _close(
    op: Op,
    plain: Sequence[Term],
    variables: Sequence[Term],
    bodies: Sequence[Term],
    interval: tuple[Sort, Number, Number],
    grain: int = t.NO_GRAIN,
    double: bool = False,
    slot: int = 0,
) -> Term:
    """Make a binder. Its variables get standard names, so that equal loops are one term."""
    height = 1 + max(body.height for body in bodies)
    # Rounded up, so that loops with slightly different counts still share their index.
    reach = 1 << max(int(plain[0].hi).bit_length(), 21)
    names = [Symbol(("index", height), Sort.INT, 0, reach - 1)]
    names += [replace(v.data, name=("state", height, k)) for k, v in enumerate(variables[1:])]
    bound = tuple(map(t.local, names))
    rename = Substitution({x: y for x, y in zip(variables, bound, strict=True) if x is not y})
    closed = [rename(body) for body in bodies]
    term = t.make(op, (*plain, *closed), Bound(bound, len(plain), slot), *interval, grain, double)
    if term.op == op:
        inside = frozenset().union(*(body.free for body in closed)) - set(bound)
        term.free = inside.union(*(arg.free for arg in plain))
        term.height = max(term.height, height)
    return term


def total(count: Term, body: Body, index: Term | None = None) -> Term:
    """The exact sum of `body(i)` for i below `count`."""
    count = _count(count)
    if count.hi <= SHORT:
        return t.add(*(t.ite(inside, body(i), ZERO) for i, inside in _unrolled(count)))
    index = index or index_below(count)
    term = body(index)
    if index not in term.free:
        return t.mul(count, term)
    if term.op == "ite" and term.cases == 2 and term.args[1:] != (t.ONE, ZERO):
        condition, a, b = term.args
        hits = total(count, lambda i: t.indicator(substitute(condition, {index: i})))
        return t.linear(0, [(a.lo - b.lo, hits), (b.lo, count)])
    corners = [n * x for n in (count.lo, count.hi) for x in (term.lo, term.hi)]
    return _close(
        "total", [count], [index], [term], (term.sort, min(corners), max(corners)), term.grain
    )


def first(count: Term, test: Body, index: Term | None = None) -> Term:
    """The least i below `count` that passes the test, or `count`."""
    count = _count(count)
    if count.hi <= SHORT:
        found = count
        for i, inside in reversed(_unrolled(count)):
            found = t.ite(t.and_(inside, test(i)), i, found)
        return found
    index = index or index_below(count)
    term = test(index)
    if index not in term.free:
        return t.ite(term, ZERO, count)
    return _close("first", [count], [index], [term], (Sort.INT, 0, count.hi))


def exists(count: Term, test: Body) -> Term:
    count = _count(count)
    if count.hi <= SHORT:
        return t.or_(*(t.and_(inside, test(i)) for i, inside in _unrolled(count)))
    return t.lt(first(count, test), count)


def nth(count: Term, rank: Term, test: Body) -> Term:
    """The i below `count` that passes the test after `rank` others have, or `count`."""
    count = _count(count)
    if rank is ZERO:
        return first(count, test)
    if count.hi <= SHORT:
        return first(count, lambda i: t.and_(test(i), t.eq(count_of(i, test), rank)))
    index = index_below(count)
    return _close("nth", [count, rank], [index], [test(index)], (Sort.INT, 0, count.hi))


def count_of(count: Term, test: Body) -> Term:
    return total(count, lambda i: t.indicator(test(i)))


def peak(count: Term, start: Term, body: Body) -> Term:
    """The greatest of `start` and every `body(i)`."""
    count = _count(count)
    if count.hi <= SHORT:
        for i, inside in _unrolled(count):
            start = t.ite(inside, t.most(start, body(i)), start)
        return start
    index = index_below(count)
    term = body(index)
    sort = Sort.INT if start.sort is term.sort is Sort.INT else Sort.REAL
    interval = (sort, max(start.lo, term.lo) if count.lo else start.lo, max(start.hi, term.hi))
    grain, double = min(start.grain, term.grain), start.double and term.double
    return _close("peak", [count, start], [index], [term], interval, grain, double)


def fold(count: Term, start: Term, body: Body) -> Term:
    """`start` with each `body(i)` added in turn, rounding each time."""
    count, start = _count(count), t.rounded(start)
    if count.hi <= SHORT:
        for i, inside in _unrolled(count):
            start = t.ite(inside, t.rounded(t.add(start, body(i))), start)
        return start
    index = index_below(count)
    term = body(index)
    size, grain = start.size + count.hi * term.size, min(start.grain, term.grain)
    if not size or (
        grain >= doubles.SMALLEST_EXPONENT and doubles.exponent(size) <= min(grain + 53, 1023)
    ):
        return t.add(start, total(count, body))
    lo: Number = -doubles.INFINITY
    hi: Number = doubles.INFINITY
    if size < 2**1000 and count.hi < 2**50:
        # On this grid every partial sum of the bounds is a double, so rounding cannot cross it.
        grid = doubles.power_of_two(max(doubles.exponent(size) - 52, doubles.SMALLEST_EXPONENT))

        def reach(begin: Number, step: Number) -> Number:
            steps = count.hi * math.ceil(doubles.ratio(max(step, 0), grid))
            return doubles.tidy(grid * (math.ceil(doubles.ratio(begin, grid)) + steps))

        lo, hi = -reach(-start.lo, -term.lo), reach(start.hi, term.hi)
    lo, hi = start.lo if term.lo >= 0 else lo, start.hi if term.hi <= 0 else hi
    return _close("fold", [count, start], [index], [term], (Sort.REAL, lo, hi), double=True)


def kept_within(state: Term, value: Term) -> Term:
    """The value, forced into the range of a loop state. A real run never needs the forcing."""
    value = t.clamp(value, state.lo, state.hi)
    if state.sort is Sort.INT:
        return t.floor(value)
    return t.rounded(value) if state.double else value


def iterate(
    count: Term, starts: Sequence[Term], variables: Sequence[Term], steps: Sequence[Term], slot: int
) -> Term:
    """One of several states after `count` steps. `variables` are the index and then the states."""
    count, (index, *states) = _count(count), variables
    if count.hi <= SHORT:
        values = list(map(kept_within, states, starts))
        for i, inside in _unrolled(count):
            step = Substitution({index: i, **dict(zip(states, values, strict=True))})
            values = [
                t.ite(inside, kept_within(state, step(term)), value)
                for state, term, value in zip(states, steps, values, strict=True)
            ]
        return values[slot]
    state = states[slot]
    interval = (state.sort, state.lo, state.hi)
    return _close(
        "iterate", [count, *starts], variables, steps, interval, double=state.double, slot=slot
    )


class Substitution:
    """Replaces terms by others and simplifies. Quick when what it replaces are local variables."""

    def __init__(self, mapping: Mapping[Term, Term]) -> None:
        self.mapping = mapping
        self.done = dict(mapping)
        self.variables = frozenset(mapping) if all(k.op == "local" for k in mapping) else None

    def __call__(self, term: Term) -> Term:
        if self.variables is not None and self.variables.isdisjoint(term.free):
            return term
        if (result := self.done.get(term)) is None:
            if term.op in BINDERS:
                result = self._binder(term)
            else:
                args = tuple([self(arg) for arg in term.args])
                result = term if args == term.args else _REBUILD[term.op](term, args)
            self.done[term] = result
        return result

    def _can_enter(self, binder: Term, count: Term) -> bool:
        """Whether the binder may keep its index. No name is captured, since no height can grow."""
        index = binder.data.variables[0]
        return (
            self.variables is not None
            and (binder.op == "first" or (binder.op == "total" and binder.args[-1].cases > 0))
            and count.hi <= index.hi
            and index not in self.variables
            and not any(x.height or index in x.free for x in self.mapping.values())
        )

    def _binder(self, term: Term) -> Term:
        plain = [self(arg) for arg in term.args[: term.data.plain]]
        if self._can_enter(term, plain[0]):
            # Under its own index, the body is substituted once, and shares this memo.
            index, body = term.data.variables[0], self(term.args[-1])
            return _BINDERS[term.op](
                *plain, lambda i: body if i is index else substitute(body, {index: i}), index
            )
        return rebuilt(term, plain, self.mapping)


def rebuilt(
    binder: Term, plain: Sequence[Term], mapping: Mapping[Term, Term], slot: int | None = None
) -> Term:
    """A binder with other plain arguments, and a substitution made in its bodies."""
    bound: Bound = binder.data
    if binder.op != "iterate":
        return _BINDERS[binder.op](
            *plain, lambda i: substitute(binder.args[-1], {**mapping, bound.variables[0]: i})
        )
    variables = [index_below(plain[0]), *map(renamed, bound.variables[1:])]
    inside = Substitution({**mapping, **dict(zip(bound.variables, variables, strict=True))})
    steps = [inside(step) for step in binder.args[bound.plain :]]
    return iterate(plain[0], plain[1:], variables, steps, bound.slot if slot is None else slot)


def substitute(term: Term, mapping: Mapping[Term, Term]) -> Term:
    return Substitution(mapping)(term)


_BINDERS: dict[Op, Callable[..., Term]] = {
    "total": total,
    "first": first,
    "nth": nth,
    "peak": peak,
    "fold": fold,
}


def _applied(old: Term, args: tuple[Term, ...]) -> Term:
    """An operation on known texts is worked out, as for a piece of a key that was split."""
    if (operation := operation_of(old)) and operation.compute and all(map(t.is_choice, args)):
        return operation(*args)
    return t.apply(old.data, *args)


_REBUILD: dict[Op, Callable[[Term, tuple[Term, ...]], Term]] = {
    "apply": _applied,
    "not": lambda old, args: t.not_(*args),
    "and": lambda old, args: t.and_(*args),
    "le": lambda old, args: t.le(*args),
    "eq": lambda old, args: t.eq(*args),
    "ite": lambda old, args: t.ite(*args),
    "linear": lambda old, args: t.linear(old.data[0], zip(old.data[1], args, strict=True)),
    "mul": lambda old, args: t.mul(*args),
    "div": lambda old, args: t.div(*args),
    "floor": lambda old, args: t.floor(*args),
    "remainder": lambda old, args: t.remainder(args[0], old.data),
    "rounded": lambda old, args: t.rounded(*args),
    "call": lambda old, args: libm_terms.call(old.data, *args),
}
"""How to make a term like an old one from new arguments, so that it is simplified afresh."""
