"""A half for a group's shortest reply, down to minus a half for its longest.

A wrong answer gets only the negative part, and a group of equal lengths gets 0.

Formula: len_reward in open-r1, after Kimi k1.5.
https://github.com/huggingface/open-r1/blob/1416fa0/src/open_r1/rewards.py
"""

from typing import Annotated

from pydantic import Field

from rewardspec import assume, invariant

Chars = Annotated[int, Field(ge=0, le=1_000_000)]
Sizes = Annotated[list[Chars], Field(min_length=1)]


def reward(sizes: list[int], solved: list[bool]) -> list[float]:
    least, spread = min(sizes), max(sizes) - min(sizes)

    def paid(size: int, right: bool) -> float:
        position = (size - least) / spread if spread else 0.5
        return 0.5 - (position if right else max(position, 0.5))

    return [paid(size, right) for size, right in zip(sizes, solved)]


@invariant
def holds_bounded(sizes: Sizes, solved: list[bool]) -> bool:
    """Every reward in a group lies in [-0.5, 0.5]."""
    assume(len(sizes) == len(solved))
    return all(-0.5 <= value <= 0.5 for value in reward(sizes, solved))


@invariant
def holds_wrong_answer_never_positive(sizes: Sizes, solved: list[bool]) -> bool:
    """A wrong answer never earns more than 0."""
    assume(len(sizes) == len(solved))
    return all(ok or value <= 0 for value, ok in zip(reward(sizes, solved), solved))


@invariant
def fails_right_never_below_wrong(sizes: Sizes, solved: list[bool]) -> bool:
    """Within a group, a right answer never earns less than a wrong one."""
    assume(len(sizes) == len(solved))
    values = reward(sizes, solved)
    right = [value for value, ok in zip(values, solved) if ok]
    wrong = [value for value, ok in zip(values, solved) if not ok]
    return all(r >= w for r in right for w in wrong)
