"""The words spent thinking, as a share of a goal, to two decimals and at most 1.

The goal is 512 words or, on a schedule, rises from 384 by 256 every 105 steps.

Formula: customize_length_reward_func in ToolRL.
https://github.com/qiancheng0/ToolRL/blob/8cee13e/verl/utils/reward_score/rlla.py
"""

from typing import Annotated

from pydantic import Field

from rewardspec import assume, invariant

Count = Annotated[int, Field(ge=0, le=1_000_000)]


def goal(step: int, scheduled: bool) -> float:
    return 384 + 256 * step / 105 if scheduled else 512


def reward(has_think: bool, words: int, step: int = 0, scheduled: bool = False) -> float:
    return min(round(words / goal(step, scheduled), 2), 1.0) if has_think else 0.0


@invariant
def holds_bounded(has_think: bool, words: Count, step: Count, scheduled: bool) -> bool:
    """The reward lies in [0, 1]."""
    return 0 <= reward(has_think, words, step, scheduled) <= 1


@invariant
def holds_more_words_never_pay_less(
    has_think: bool, fewer: Count, more: Count, step: Count, scheduled: bool
) -> bool:
    """Thinking for longer never earns less."""
    assume(fewer <= more)
    before = reward(has_think, fewer, step, scheduled)
    return reward(has_think, more, step, scheduled) >= before


@invariant
def fails_full_credit_needs_512_words(words: Count) -> bool:
    """Fewer than 512 words never earn full credit."""
    assume(words < 512)
    return reward(True, words) < 1
