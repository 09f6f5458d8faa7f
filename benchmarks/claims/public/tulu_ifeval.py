"""The share of an instruction's constraints that a reply follows, or 0 if it has no answer.

Formula: IFEvalVerifier in open-instruct.
https://github.com/allenai/open-instruct/blob/0039262/open_instruct/ground_truth_utils.py
"""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from rewardspec import assume, invariant

Chars = Annotated[int, Field(ge=0, le=1_000_000)]
Constraints = Annotated[list[bool], Field(min_length=1)]


@dataclass(frozen=True)
class Outcome:
    score: float


def reward(reply_size: int, answer_size: int, followed: list[bool]) -> Outcome:
    answered = min(reply_size, answer_size) > 0
    return Outcome(sum(followed) / len(followed) if answered else 0.0)


@invariant
def holds_bounded(reply_size: Chars, answer_size: Chars, followed: Constraints) -> bool:
    """With at least one constraint, the score lies in [0, 1]."""
    return 0 <= reward(reply_size, answer_size, followed).score <= 1


@invariant
def holds_following_more_never_pays_less(
    reply_size: Chars, answer_size: Chars, fewer: Constraints, more: Constraints
) -> bool:
    """Following further constraints never lowers the score."""
    assume(len(fewer) == len(more))
    assume(all(now or not earlier for earlier, now in zip(fewer, more)))
    before = reward(reply_size, answer_size, fewer).score
    return reward(reply_size, answer_size, more).score >= before


@invariant
def holds_empty_answer_pays_zero(reply_size: Chars, followed: list[bool]) -> bool:
    """An empty answer scores 0."""
    return reward(reply_size, 0, followed).score == 0


@invariant
def fails_never_negative(reply_size: Chars, answer_size: Chars, followed: list[bool]) -> bool:
    """The score is at least 0 for any list of constraints."""
    return reward(reply_size, answer_size, followed).score >= 0
