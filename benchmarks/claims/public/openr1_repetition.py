"""Minus the share of a reply's n-grams that are repeats. Words are given as integer ids.

Formula: get_repetition_penalty_reward in open-r1.
https://github.com/huggingface/open-r1/blob/1416fa0/src/open_r1/rewards.py
"""

from typing import Annotated

from pydantic import Field

from rewardspec import invariant

WordId = Annotated[int, Field(ge=0, le=200_000)]
NgramSize = Annotated[int, Field(ge=0, le=64)]


def reward(words: list[int], n: int = 3) -> float:
    if len(words) < max(n, 1):
        return 0.0
    grams = list(zip(*(words[start:] for start in range(n))))
    return len(set(grams)) / len(grams) - 1


@invariant
def holds_bounded(words: list[WordId]) -> bool:
    """The penalty lies in [-1, 0]."""
    return -1 <= reward(words) <= 0


@invariant
def fails_appending_never_shrinks_the_penalty(words: list[WordId], extra: WordId) -> bool:
    """Appending a word never earns more."""
    return reward(words + [extra]) <= reward(words)


@invariant
def fails_never_positive_for_any_ngram_size(n: NgramSize, words: list[WordId]) -> bool:
    """The penalty is at most 0 for every n-gram size from 0 to 64."""
    return reward(words, n) <= 0
