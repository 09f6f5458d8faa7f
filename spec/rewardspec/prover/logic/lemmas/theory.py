"""What the solver asks of each family of lemmas."""

from collections.abc import Iterable
from enum import IntEnum

from rewardspec.prover.logic.operators import Op
from rewardspec.prover.logic.smt import Model
from rewardspec.prover.logic.terms import Term


class Depth(IntEnum):
    """How hard to look for a broken lemma. A deeper look is taken when a shallower finds none."""

    ORDER = 1
    """Facts that relate the terms already there. They run out."""
    POINTS = 2
    """Facts at the model's own values. They may never run out."""
    NEW_TERMS = 3
    """Facts that bring in many new terms."""


class Theory:
    """Every lemma must be true for all values of its variables: proofs rest on them."""

    ops: frozenset[Op] = frozenset()
    unfolds = False
    """Whether its lemmas say what a term means, so that the terms in them need lemmas in turn."""
    suggestion: Model | None = None
    """The last model, mended in what this theory knows of, to be tried as a counterexample."""

    def basics(self, term: Term) -> Iterable[Term]:
        """What is always worth knowing about a term."""
        return ()

    def twins(self, a: Term, b: Term) -> Iterable[Term]:
        """What relates two terms that stand at the same place in two runs of a reward."""
        return ()

    def refine(self, model: Model, support: list[Term], depth: Depth) -> Iterable[Term]:
        """Lemmas that the model may break."""
        return ()
