"""Decides whether a term can be true, adding only the lemmas that each model breaks.

Z3 sees less than the whole truth, so "impossible" is final and a model is only a suggestion.
"""

import itertools
import time
from collections.abc import Callable, Iterable
from enum import Enum

from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.lemmas import overlaps
from rewardspec.prover.logic.lemmas.induction import Induction
from rewardspec.prover.logic.lemmas.integers import Integers
from rewardspec.prover.logic.lemmas.libm import Libm
from rewardspec.prover.logic.lemmas.lists import Lists
from rewardspec.prover.logic.lemmas.products import Products
from rewardspec.prover.logic.lemmas.regular import Regular
from rewardspec.prover.logic.lemmas.rounding import Rounding
from rewardspec.prover.logic.lemmas.texts import Texts
from rewardspec.prover.logic.lemmas.theory import Depth, Theory
from rewardspec.prover.logic.matching_terms import twins
from rewardspec.prover.logic.smt import Model, Session, descendants, operands
from rewardspec.prover.logic.terms import Term

# Counts rather than clocks, so that a verdict repeats on a slower machine.
ROUNDS = 60
MAX_LEMMAS = 6000
MAX_TERMS = 200_000
_PER_ROUND = 40
"""Lemmas from one theory in one round. The next model makes most of any others needless."""
ORDER_ROUNDS = 6
"""After this many rounds, lemmas about long lists no longer keep the point lemmas waiting."""
EFFORT = 6_000_000
"""Z3's own measure of work, for each call."""


class Answer(Enum):
    IMPOSSIBLE = "impossible"
    CONFIRMED = "confirmed"
    """The caller accepted a model."""
    UNCONFIRMED = "unconfirmed"
    """The last model breaks no lemma, and the caller still did not accept it."""
    EXHAUSTED = "exhausted"


def solve(
    goal: Term, accept: Callable[[Model], bool], deadline: float, rounds: int = ROUNDS
) -> Answer:
    if goal is t.FALSE:
        return Answer.IMPOSSIBLE
    try:
        with t.budget(MAX_TERMS, deadline):
            # Nested binders breed lemmas, and arithmetic on their results often needs none of them.
            if goal.height > 1 and any(term.op in ("rounded", "div") for term in descendants(goal)):
                outline = _Query(goal, unfolds=False)
                if _solve(outline, lambda model: False, deadline, rounds // 4) is Answer.IMPOSSIBLE:
                    return Answer.IMPOSSIBLE
            return _solve(_Query(goal), accept, deadline, rounds)
    except t.TooLarge:
        return Answer.EXHAUSTED


def _solve(
    query: "_Query", accept: Callable[[Model], bool], deadline: float, rounds: int
) -> Answer:
    for _ in range(rounds):
        if time.process_time() > deadline or len(query.asserted) > MAX_LEMMAS:
            break
        outcome = query.session.check(EFFORT, deadline - time.process_time())
        if outcome == "unsat":
            return Answer.IMPOSSIBLE
        if outcome == "unknown":
            break
        model = query.session.model()
        if accept(model):
            return Answer.CONFIRMED
        learned = query.introduce() or query.refine(model)
        for theory in query.theories:
            suggestion, theory.suggestion = theory.suggestion, None
            if suggestion and accept(suggestion):
                return Answer.CONFIRMED
        if not learned:
            return Answer.UNCONFIRMED
    return Answer.EXHAUSTED


class _Query:
    def __init__(self, goal: Term, unfolds: bool = True) -> None:
        self.session = Session()
        self.age: dict[Term, int] = {}
        """How many lemmas deep each term first appeared. The goal's terms are 0."""
        self.theories: list[Theory] = [
            Rounding(), Products(), Libm(), Integers(), Lists(self.age), Induction(self.age, goal),
            Texts(), Regular(self.age),
        ]  # fmt: skip
        self.theories = [theory for theory in self.theories if unfolds or not theory.unfolds]
        self.theory = {op: theory for theory in self.theories for op in theory.ops}
        self.asserted: set[Term] = {t.TRUE}
        self.meaning: list[Term] = []
        self.introduced = 0
        self.rounds = self.point_rounds = 0
        self._assert([goal], unfolds=True)
        self.age.update(dict.fromkeys(self.age, 0))
        for a, b in twins(goal):
            self._assert(self.theory[a.op].twins(a, b), unfolds=False)

    def introduce(self) -> bool:
        """State the basics of every term that has none yet."""
        before = len(self.asserted)
        while self.introduced < len(self.session.opaque) and len(self.asserted) <= MAX_LEMMAS:
            term = self.session.opaque[self.introduced]
            self.introduced += 1
            if theory := self.theory.get(term.op):
                self._assert(theory.basics(term), theory.unfolds)
            if term.op == "div":
                self._assert(overlaps.lemmas(term), unfolds=False)
        return len(self.asserted) > before

    def refine(self, model: Model) -> bool:
        """Add lemmas that the model breaks. Point lemmas, being endless, share every third turn."""
        support = model.support(self.meaning)
        added = self._refine(model, support, Depth.ORDER)
        self.rounds += 1
        if added and self.rounds > ORDER_ROUNDS:
            self._refine(model, support, Depth.POINTS)
        elif not added:
            self.point_rounds += 1
            added = self._refine(model, support, Depth.POINTS)
            if not added or self.point_rounds % 3 == 0:
                added |= self._refine(model, support, Depth.NEW_TERMS)
        self.introduce()
        return added

    def _refine(self, model: Model, support: list[Term], depth: Depth) -> bool:
        before = len(self.asserted)
        for theory in self.theories:
            lemmas = theory.refine(model, support, depth)
            if not theory.unfolds:
                lemmas = (lemma for lemma in lemmas if not model.satisfies(lemma))
            new = (lemma for lemma in lemmas if lemma not in self.asserted)
            self._assert(itertools.islice(new, _PER_ROUND), theory.unfolds)
        return len(self.asserted) > before

    def _assert(self, facts: Iterable[Term], unfolds: bool) -> None:
        for fact in facts:
            if fact in self.asserted:
                continue
            self.asserted.add(fact)
            seen = len(self.session.opaque)
            self.session.add(fact)
            self._date(fact)
            if unfolds or len(self.session.opaque) > seen:
                self.meaning.append(fact)

    def _date(self, fact: Term) -> None:
        """A new term is one older than the oldest known term beside it in the lemma."""
        new: dict[Term, None] = {}
        oldest, stack = 0, [fact]
        while stack:
            term = stack.pop()
            if term in self.age:
                oldest = max(oldest, self.age[term] if term.op != "const" else 0)
            elif term not in new:
                new[term] = None
                stack += operands(term)
        self.age.update(dict.fromkeys(new, oldest + 1))
