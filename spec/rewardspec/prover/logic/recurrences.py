"""Closed forms for the variables that a loop carries from one pass to the next."""

from collections.abc import Callable
from dataclasses import dataclass

from rewardspec.prover.logic import binders, doubles
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.binders import Substitution
from rewardspec.prover.logic.doubles import INFINITY, Number
from rewardspec.prover.logic.terms import ZERO, Sort, Symbol, Term

_TRIES = 3
"""How often a range may grow before it is given up for the next of `_REACHES`."""
_REACHES = (0, 1, 2**52, 2**900)


class Unbounded(Exception):
    pass


@dataclass(frozen=True)
class Step:
    variable: Term
    """Its range is what the pass was read under, so the state must be shown to stay inside it."""
    start: Term
    next: Term


def solve(steps: list[Step], index: Term, count: Term) -> Callable[[Term], Substitution]:
    """For a number of passes from 0 to `count`, the value that each variable then has."""
    passes = binders.index_below(t.shift(count, 1))
    narrowed = _narrowed(steps, count)
    narrow = Substitution(narrowed)
    todo = {
        narrowed[s.variable]: (s.start, narrow(s.next))
        for s in steps
        if narrowed[s.variable].op == "local"
    }
    solved: dict[Term, Term] = {}
    while todo:
        group = min((_depends(variable, todo) for variable in todo), key=len)
        known = Substitution({k: binders.substitute(v, {passes: index}) for k, v in solved.items()})
        starts, nexts = [todo[v][0] for v in group], [known(todo[v][1]) for v in group]
        simple = _simple(group[0], starts[0], nexts[0], index, passes) if len(group) == 1 else None
        for slot, variable in enumerate(group):
            solved[variable] = simple or binders.iterate(
                passes, starts, [index, *group], nexts, slot
            )
            del todo[variable]
    forms = {s.variable: solved.get(narrowed[s.variable], narrowed[s.variable]) for s in steps}
    return lambda done: Substitution(
        {v: binders.substitute(f, {passes: done}) for v, f in forms.items()}
    )


def _depends(variable: Term, todo: dict[Term, tuple[Term, Term]]) -> list[Term]:
    group = [variable]
    for member in group:
        group += [other for other in todo if other in todo[member][1].free and other not in group]
    return sorted(group, key=lambda term: term.id)


def _simple(state: Term, start: Term, step: Term, index: Term, passes: Term) -> Term | None:
    def body(term: Term) -> binders.Body:
        return lambda i: binders.substitute(term, {index: i})

    if (added := _added(state, step, rounds=False)) is not None:
        return t.add(start, binders.total(passes, body(added)))
    if state.double and (added := _added(state, step, rounds=True)) is not None:
        return binders.fold(passes, start, body(added))
    for sign in (1, -1):
        if (rival := _rival(state, step, sign)) is not None:
            return t.scale(
                sign, binders.peak(passes, t.scale(sign, start), body(t.scale(sign, rival)))
            )
    if (written := _written(state, step)) is not None:
        when, value = written
        if index not in value.free:
            return t.ite(binders.exists(passes, body(when)), value, start)
        last = t.shift(passes, -1)
        back = binders.first(passes, lambda i: body(when)(t.sub(last, i)))
        return t.ite(t.lt(back, passes), body(value)(t.sub(last, back)), start)
    return None


def _added(state: Term, step: Term, rounds: bool) -> Term | None:
    """What each pass adds, if that does not depend on the state."""
    if step is state:
        return ZERO
    if step.op == "ite" and state not in step.args[0].free:
        a, b = (_added(state, side, rounds) for side in step.args[1:])
        return t.ite(step.args[0], a, b) if a and b else None
    if rounds:
        return _added(state, step.args[0], False) if step.op == "rounded" else None
    if step.op == "linear":
        inner = [
            arg
            for f, arg in zip(step.data[1], step.args, strict=True)
            if f == 1 and state in arg.free
        ]
        if len(inner) == 1 and state not in (rest := t.sub(step, inner[0])).free:
            added = _added(state, inner[0], False)
            return added and t.add(added, rest)
    return None


def _rival(state: Term, step: Term, sign: int) -> Term | None:
    """What each pass compares the state with, if it keeps the greater (1) or the lesser (-1)."""
    if step is state:
        return t.const(state.lo if sign > 0 else state.hi)
    if step.op != "ite":
        return None
    condition, a, b = step.args
    if state not in condition.free:
        x, y = _rival(state, a, sign), _rival(state, b, sign)
        return t.ite(condition, x, y) if x and y else None
    other = b if a is state else a
    keeps = condition.op == "le" and condition.args == ((b, a) if sign > 0 else (a, b))
    return other if keeps and state in (a, b) and state not in other.free else None


def _written(state: Term, step: Term) -> tuple[Term, Term] | None:
    """When a pass overwrites the state, and with what, if neither depends on the state."""
    if state not in step.free:
        return t.TRUE, step
    if step is state:
        return t.FALSE, ZERO
    if state.sort is Sort.INT and (state.lo, state.hi) == (0, 1):
        from_off, from_on = (binders.substitute(step, {state: value}) for value in (ZERO, t.ONE))
        if from_on is t.ONE:  # a flag that is only ever set
            return t.eq(from_off, t.ONE), t.ONE
        if from_off is ZERO:  # or only ever cleared
            return t.eq(from_on, ZERO), ZERO
    if step.op != "ite" or state in step.args[0].free:
        return None
    condition, then, otherwise = step.args
    a, b = _written(state, then), _written(state, otherwise)
    if a is None or b is None:
        return None
    (when_a, value_a), (when_b, value_b) = a, b
    when = t.ite(condition, when_a, when_b)
    if when_b is t.FALSE:
        return when, value_a
    if when_a is t.FALSE:
        return when, value_b
    return when, t.ite(condition, value_a, value_b)


def _narrowed(steps: list[Step], count: Term) -> dict[Term, Term]:
    """For each variable, one with a range that it never leaves, or the constant that it stays.

    This is interval analysis with widening: a range grows until one more pass stays inside it.
    """
    ranges = {s.variable: [s.start.lo, s.start.hi] for s in steps}
    grown = {s.variable: [0, 0] for s in steps}
    while True:
        trial = {s.variable: _variable(s, *ranges[s.variable]) for s in steps}
        narrow = Substitution(trial)
        nexts = {s.variable: narrow(s.next) for s in steps}
        wide = {s.variable: trial[s.variable] for s in steps if max(grown[s.variable]) > _TRIES}
        reach = _reach(
            [s for s in steps if s.variable in wide], nexts, frozenset(wide.values()), count
        )
        stable = True
        for s in steps:
            ends, after = ranges[s.variable], nexts[s.variable]
            for side, sign, end in ((0, -1, after.lo), (1, 1, after.hi)):
                tries = grown[s.variable][side]
                if sign * end <= sign * ends[side] or (
                    tries > _TRIES and reach <= sign * ends[side]
                ):
                    continue
                stable, grown[s.variable][side] = False, tries + 1
                limit = s.variable.hi
                if tries >= _TRIES:
                    further = [r for r in (*_REACHES, limit) if sign * ends[side] < r <= limit]
                    end = sign * further[0] if further else end
                if doubles.magnitude(end) > limit:
                    raise Unbounded
                ends[side] = end
        if stable:
            break
    if any(max(map(doubles.magnitude, ranges[s.variable])) > s.variable.hi for s in steps):
        raise Unbounded
    for variable in wide:
        ranges[variable] = [max(ranges[variable][0], -reach), min(ranges[variable][1], reach)]
    return {s.variable: _variable(s, *ranges[s.variable]) for s in steps}


def _variable(step: Step, lo: Number, hi: Number) -> Term:
    old: Symbol = step.variable.data
    # The value is an int or a float, and a small int is a double too.
    return t.local(Symbol(t.fresh_name(), old.sort, lo, hi, old.double or max(-lo, hi) <= 2**53))


def _reach(
    steps: list[Step], nexts: dict[Term, Term], states: frozenset[Term], count: Term
) -> Number:
    """A size that none of these states passes, if each pass adds only so much to the largest."""
    memo: dict[Term, Number] = {}

    def growth(term: Term) -> Number:
        """How far the term's size can exceed that of the largest state."""
        if term not in memo:
            found = term.size
            if term in states:
                found = 0
            elif term.op == "ite":
                found = max(growth(term.args[1]), growth(term.args[2]))
            elif term.op == "rounded" and term.size < INFINITY:
                found = growth(term.args[0]) + doubles.rounding_error(term.args[0].size)
            elif term.op == "linear":
                parts = [(abs(f), arg) for f, arg in zip(term.data[1], term.args, strict=True)]
                # A part is bounded by its own size, or by the largest state and its growth.
                carries = [f for f, arg in parts if growth(arg) < arg.size]
                if sum(carries) <= 1:
                    found = abs(term.data[0]) + sum(f * growth(arg) for f, arg in parts)
            elif term.op == "fold" and not term.args[-1].free & states and term.size < INFINITY:
                each = term.args[-1].size + doubles.rounding_error(2 * term.size)
                found = growth(term.args[1]) + term.args[0].hi * each
            memo[term] = min(found, term.size)
        return memo[term]

    starts = max((s.start.size for s in steps), default=0)
    return starts + count.hi * max((growth(nexts[s.variable]) for s in steps), default=0)
