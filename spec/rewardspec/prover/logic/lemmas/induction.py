"""Induction over loops that are not plain sums.

If a guess about a loop ever fails, it fails at a first step, and held one step before. That is
true of any guess, right or wrong, so guesses cost time and never soundness.
"""

from collections.abc import Iterator

from rewardspec.prover.logic import binders as b
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.binders import BINDERS, Body
from rewardspec.prover.logic.lemmas.theory import Depth, Theory
from rewardspec.prover.logic.operators import Op
from rewardspec.prover.logic.smt import Model, descendants, operands
from rewardspec.prover.logic.terms import ZERO, Term

_RUNNING: frozenset[Op] = frozenset({"iterate", "total", "fold", "peak"})
_MAX_GUESSES = 40


def _after(term: Term, count: Term, slot: int | None = None) -> Term:
    """The same loop, stopped after `count` steps."""
    return b.rebuilt(term, [count, *operands(term)[1:]], {}, slot)


def unfolded(term: Term) -> Term:
    """The last step of a loop."""
    count = term.args[0]
    last = t.most(ZERO, t.shift(count, -1))
    if term.op == "iterate":
        index, *states = term.data.variables
        before = {state: _after(term, last, slot) for slot, state in enumerate(states)}
        step = b.substitute(term.args[term.data.plain + term.data.slot], {index: last, **before})
        step = b.kept_within(states[term.data.slot], step)
    else:
        so_far, item = _after(term, last), b.body_of(term)(last)
        step = t.most(so_far, item) if term.op == "peak" else t.add(so_far, item)
        step = t.rounded(step) if term.op == "fold" else step
    return t.eq(term, t.ite(t.le(count, ZERO), _after(term, ZERO), step))


def _loops_in(term: Term) -> list[Term]:
    return [part for part in descendants(term) if part.op in _RUNNING]


def induction(count: Term, guess: Body) -> Iterator[Term]:
    failure = b.first(t.shift(count, 1), lambda i: t.not_(guess(i)))
    yield t.or_(t.le(failure, count), guess(count))
    before = t.most(ZERO, t.shift(failure, -1))
    yield t.or_(t.le(failure, ZERO), guess(before))
    for loop in _loops_in(guess(failure)):
        if loop.args[0] is failure:
            yield unfolded(loop)


class Induction(Theory):
    ops = frozenset({"iterate"})
    unfolds = True

    def __init__(self, age: dict[Term, int], goal: Term) -> None:
        self.age, self.goal = age, goal
        self.tried: set[Term] = set()

    def basics(self, term: Term) -> Iterator[Term]:
        yield t.implies(t.le(term.args[0], ZERO), t.eq(term, _after(term, ZERO)))
        if not self.age.get(term, 0):
            yield unfolded(term)

    def refine(self, model: Model, support: list[Term], depth: Depth) -> Iterator[Term]:
        if depth is not Depth.NEW_TERMS:
            return
        for count, claim in self._guesses(model, [x for x in support if not self.age.get(x, 0)]):
            if claim.op != "const" and claim not in self.tried and len(self.tried) < _MAX_GUESSES:
                self.tried.add(claim)
                yield from induction(count, lambda i: _generalised(claim, count, i))  # noqa: B023

    def _guesses(self, model: Model, original: list[Term]) -> Iterator[tuple[Term, Term]]:
        """Facts about the loops' last states that would rule the model out."""
        loops = _with_inner([term for term in original if term.op in BINDERS])
        for term in (x for x in loops if x.op == "iterate"):
            count, start = term.args[0], _after(term, ZERO)
            yield count, t.not_(self.goal)
            for atom in original:
                if atom.op in ("le", "eq") and term in _loops_in(atom):
                    yield count, t.not_(atom) if model[atom] else atom
            for bound in (start, ZERO, t.ONE, t.add(start, count)):
                for claim in (t.le(bound, term), t.le(term, bound)):
                    if _generalised(claim, count, ZERO) is not t.FALSE:
                        yield count, claim
            for other in loops:
                if (
                    other is not term
                    and other.op in _RUNNING
                    and model[other.args[0]] == model[count]
                ):
                    yield count, t.le(term, _after(other, count))
                    yield count, t.le(_after(other, count), term)


def _with_inner(binders: list[Term]) -> list[Term]:
    """The loops, and the other states that their passes read, each after the last pass."""
    for term in binders:
        count, index = term.args[0], term.data.variables[0]
        found = [
            _after(inner, count)
            for body in term.args[term.data.plain :]
            for inner in _loops_in(body)
            if inner.args[0] is index
            and inner.free == {index}
            and not any(index in x.free for x in inner.args[1:])
        ]
        if term.op == "iterate":
            found += [_after(term, count, slot) for slot in range(len(term.data.variables) - 1)]
        binders += [x for x in dict.fromkeys(found) if x.op in BINDERS and x not in binders]
    return binders


def _generalised(claim: Term, count: Term, index: Term) -> Term:
    """The claim with the binders that run `count` times, and `count` itself, stopped at `index`."""
    binders = (x for x in descendants(claim) if x.op in BINDERS)
    moved = {x: _after(x, index) if x.args[0] is count else x for x in binders}
    return b.substitute(claim, moved | ({} if count.op == "const" else {count: index}))
