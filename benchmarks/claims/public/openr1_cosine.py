"""Correctness, along half a cosine wave of the reply's length.

From no characters to 1,000, a right answer goes from 1 to 0.5 and a wrong one from -1 to -0.5. A key
that does not parse pays 1.

Formula: get_cosine_scaled_reward in open-r1.
https://github.com/huggingface/open-r1/blob/1416fa0/src/open_r1/rewards.py
"""

import math
from typing import Annotated

from pydantic import Field

from rewardspec import assume, invariant

Chars = Annotated[int, Field(ge=0, le=1_000_000)]
WithinHorizon = Annotated[int, Field(ge=0, le=1000)]


HORIZON = 1000
ENDS = {True: (1.0, 0.5), False: (-1.0, -0.5)}


def reward(gold_ok: bool, solved: bool, size: int) -> float:
    shortest, longest = ENDS[solved]
    brevity = (1 + math.cos(math.pi * (size / HORIZON))) / 2
    return longest + (shortest - longest) * brevity if gold_ok else 1.0


@invariant
def holds_bounded(gold_ok: bool, solved: bool, size: Chars) -> bool:
    """The reward lies in [-1, 1]."""
    return -1 <= reward(gold_ok, solved, size) <= 1


@invariant
def holds_longer_never_pays_more_within_horizon(short: WithinHorizon, long: WithinHorizon) -> bool:
    """Up to 1,000 characters, a longer right answer never earns more."""
    assume(short <= long)
    return reward(True, True, long) <= reward(True, True, short)


@invariant
def fails_longer_never_pays_more(short: Chars, long: Chars) -> bool:
    """A longer right answer never earns more."""
    assume(short <= long)
    return reward(True, True, long) <= reward(True, True, short)
