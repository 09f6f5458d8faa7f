"""Correctness, shaped by how a reply's length compares with its budget.

A positive budget is a target, and one below -1 is a maximum. With `z` alpha times the slack under
a maximum, the shape is (1 + clip(z, -1, 1)) / 2, or sigmoid(z) with a tenth more for staying under.
With `z` alpha times the distance from a target, it is -z, or sigmoid(z).

Formula: math_reward_fn in L1.
https://github.com/cmu-l3/l1/blob/93dd330/math_reward.py
"""

import math
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from rewardspec import assume, invariant

Tokens = Annotated[int, Field(ge=0, le=1_000_000)]
MaxBudget = Annotated[int, Field(ge=-1_000_000, le=-2)]
TargetBudget = Annotated[int, Field(ge=1, le=1_000_000)]
Alpha = Annotated[float, Field(ge=0, le=0.01)]


@dataclass(frozen=True)
class Shaping:
    alpha: float = 0.0003
    sigmoid: bool = False
    multiply: bool = False


def clip(x: float, low: float, high: float) -> float:
    return min(max(x, low), high)


def sigmoid(z: float) -> float:
    return 1 / (1 + math.exp(-z))


def under_maximum(slack: int, cfg: Shaping) -> float:
    z = cfg.alpha * slack
    if cfg.sigmoid:
        return min(1.0, sigmoid(z) + (0.1 if slack >= 0 else 0.0))
    return (1 + clip(z, -1.0, 1.0)) / 2


def near_target(distance: int, cfg: Shaping) -> float:
    z = cfg.alpha * distance
    return sigmoid(z) if cfg.sigmoid else -z


def reward(solved: bool, budget: int, used: int, cfg: Shaping = Shaping()) -> float:
    if budget == -1:  # no budget
        return float(solved)
    shape = (
        under_maximum(-budget - used, cfg) if budget < 0 else near_target(abs(used - budget), cfg)
    )
    return solved * max(shape, 0.0) if cfg.multiply else solved + shape


@invariant
def holds_max_mode_bounded(solved: bool, budget: MaxBudget, used: Tokens, alpha: Alpha) -> bool:
    """The multiplied linear reward lies in [0, 1] under a maximum budget."""
    return 0 <= reward(solved, budget, used, Shaping(alpha, multiply=True)) <= 1


@invariant
def holds_max_mode_wrong_pays_zero(budget: MaxBudget, used: Tokens, alpha: Alpha) -> bool:
    """The multiplied linear reward is 0 for a wrong answer."""
    return reward(False, budget, used, Shaping(alpha, multiply=True)) == 0


@invariant
def holds_max_mode_longer_never_pays_more(
    solved: bool, budget: MaxBudget, short: Tokens, long: Tokens, alpha: Alpha
) -> bool:
    """Under a maximum budget, a longer reply never earns more."""
    assume(short <= long)
    cfg = Shaping(alpha, multiply=True)
    return reward(solved, budget, long, cfg) <= reward(solved, budget, short, cfg)


@invariant
def fails_sigmoid_peaks_on_target(budget: TargetBudget, used: Tokens, alpha: Alpha) -> bool:
    """With the sigmoid, missing the target never earns more than hitting it."""
    cfg = Shaping(alpha, sigmoid=True)
    return reward(True, budget, used, cfg) <= reward(True, budget, budget, cfg)


@invariant
def fails_sigmoid_max_mode_never_negative(budget: MaxBudget, used: Tokens, alpha: Alpha) -> bool:
    """With the sigmoid and a maximum budget, a right answer earns at least 0."""
    return reward(True, budget, used, Shaping(alpha, sigmoid=True)) >= 0
