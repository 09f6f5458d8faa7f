from rewards import FUNCS, WEIGHTS, is_right

from rewardspec import assume, invariant, outside, rubric

REWARD = rubric(FUNCS, WEIGHTS)


@invariant
@outside(is_right, returns=bool, same_answers=True)
def right_beats_wrong(a: str, b: str, key: str) -> bool:
    """A right answer always outranks a wrong one."""
    assume(is_right(a, key) and not is_right(b, key))
    return REWARD(a, key) > REWARD(b, key)


@invariant
@outside(is_right, returns=bool)
def bounded(a: str, key: str) -> bool:
    """Between -0.2 and 2.8."""
    return -0.2 <= REWARD(a, key) <= 2.8
