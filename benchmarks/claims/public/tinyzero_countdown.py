"""1 for an equation that makes the target from the given numbers, and 0.1 for any other.

`value` is what the equation comes to, or None if it cannot be worked out.

Formula: compute_score in TinyZero.
https://github.com/Jiayi-Pan/TinyZero/blob/f36b1b8/verl/utils/reward_score/countdown.py
"""

from rewardspec import invariant


def reward(tagged: bool, numbers_ok: bool, value: float | None, task: dict[str, int]) -> float:
    solved = numbers_ok and value is not None and abs(task["target"] - value) < 1e-5
    return (1.0 if solved else 0.1) if tagged else 0.0


@invariant
def holds_bounded(tagged: bool, numbers_ok: bool, value: float | None, target: int) -> bool:
    """The reward lies in [0, 1], even for a NaN or infinite value."""
    return 0 <= reward(tagged, numbers_ok, value, {"target": target}) <= 1


@invariant
def holds_no_answer_tag_pays_zero(numbers_ok: bool, value: float | None, target: int) -> bool:
    """A reply without an answer tag earns 0."""
    return reward(False, numbers_ok, value, {"target": target}) == 0


@invariant
def fails_no_format_only_credit(tagged: bool, value: float | None, target: int) -> bool:
    """An equation that uses the wrong numbers earns 0."""
    return reward(tagged, False, value, {"target": target}) == 0
