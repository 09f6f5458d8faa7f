"""Prove invariants about the function that scores your rollouts."""

from rewardspec.language.errors import FactsError, SpecError
from rewardspec.language.invariant import assume, ceiling, invariant, outside
from rewardspec.language.roles import Format, Gate, Given, Grounding, Penalty, Substance, Validity
from rewardspec.language.spec import Spec

__all__ = [
    "FactsError",
    "Format",
    "Gate",
    "Given",
    "Grounding",
    "Penalty",
    "Spec",
    "SpecError",
    "Substance",
    "Validity",
    "assume",
    "ceiling",
    "invariant",
    "outside",
]
