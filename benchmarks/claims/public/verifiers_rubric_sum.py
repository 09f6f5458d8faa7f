"""A weighted sum of terms. A term of None stands for one that raises, and counts as 0.

Formula: Rubric.score_rollout in verifiers.
https://github.com/PrimeIntellect-ai/verifiers/blob/v0.1.14/verifiers/rubrics/rubric.py
"""

from typing import Annotated

from pydantic import Field

from rewardspec import assume, invariant

Unit = Annotated[float, Field(ge=0, le=1)]
SignedUnit = Annotated[float, Field(ge=-1, le=1)]


def reward(terms: list[float | None], weights: list[float]) -> float:
    return sum(weight * (0.0 if term is None else term) for term, weight in zip(terms, weights))


@invariant
def holds_monotone_in_one_of_two_terms(
    low: Unit, high: Unit, weight: Unit, other: Unit, other_weight: SignedUnit
) -> bool:
    """Of two terms, raising one with a non-negative weight never earns less."""
    assume(low <= high)
    weights = [weight, other_weight]
    return reward([low, other], weights) <= reward([high, other], weights)


@invariant
def holds_monotone_in_one_of_many_terms(
    low: Unit,
    high: Unit,
    weight: Unit,
    others: list[Unit | None],
    other_weights: list[SignedUnit],
) -> bool:
    """Raising a term with a non-negative weight never earns less, up to rounding."""
    assume(low <= high)
    assume(len(others) == len(other_weights))
    weights = [weight] + other_weights
    return reward([low] + others, weights) <= reward([high] + others, weights) + 1e-6


@invariant
def fails_monotone_in_an_unbounded_term(low: float, high: float, weight: Unit, other: Unit) -> bool:
    """Raising a term of any size with a non-negative weight never earns less."""
    assume(low <= high)
    weights = [weight, -0.15]
    return reward([low, other], weights) <= reward([high, other], weights)


@invariant
def fails_zero_weight_term_has_no_effect(main: Unit, metric: float | None) -> bool:
    """A term of weight 0 does not change the reward."""
    return reward([main, metric], [1.0, 0.0]) == reward([main], [1.0])


@invariant
def fails_crashed_term_never_pays_more(main: Unit, term: Unit, weight: SignedUnit) -> bool:
    """A term that raises never increases the reward."""
    return reward([main, None], [1.0, weight]) <= reward([main, term], [1.0, weight])
