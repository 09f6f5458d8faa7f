"""Prove invariants about the function that scores your rollouts."""

from typing import TYPE_CHECKING, Any

from rewardspec.language.errors import FactsError, SpecError
from rewardspec.language.invariant import assume, ceiling, invariant, outside
from rewardspec.language.roles import Format, Gate, Given, Grounding, Penalty, Substance, Validity
from rewardspec.language.spec import Spec

if TYPE_CHECKING:
    from rewardspec.trainers.value import rubric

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
    "rubric",
]


def __getattr__(name: str) -> Any:
    if name != "rubric":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from rewardspec.trainers.value import rubric  # only here, so that scoring does not load it

    return rubric
