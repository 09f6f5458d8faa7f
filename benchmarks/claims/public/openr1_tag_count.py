"""The share of four tags that occur exactly once.

Formula: tag_count_reward in open-r1.
https://github.com/huggingface/open-r1/blob/1416fa0/src/open_r1/rewards.py
"""

from typing import Annotated

from pydantic import Field

from rewardspec import invariant

Count = Annotated[int, Field(ge=0, le=1_000_000)]


def reward(think_opens: int, think_closes: int, answer_opens: int, answer_closes: int) -> float:
    counts = (think_opens, think_closes, answer_opens, answer_closes)
    return sum(count == 1 for count in counts) / len(counts)


@invariant
def holds_bounded(
    think_opens: Count, think_closes: Count, answer_opens: Count, answer_closes: Count
) -> bool:
    """The reward lies in [0, 1]."""
    return 0 <= reward(think_opens, think_closes, answer_opens, answer_closes) <= 1


@invariant
def holds_full_credit_iff_every_tag_once(
    think_opens: Count, think_closes: Count, answer_opens: Count, answer_closes: Count
) -> bool:
    """The reward is 1 exactly when every tag occurs once."""
    full = reward(think_opens, think_closes, answer_opens, answer_closes) == 1
    return full == (think_opens == think_closes == answer_opens == answer_closes == 1)


@invariant
def fails_no_answer_tags_pays_zero(think_opens: Count, think_closes: Count) -> bool:
    """A reply without answer tags earns 0."""
    return reward(think_opens, think_closes, 0, 0) == 0
