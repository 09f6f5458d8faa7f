"""How well the tool calls made match those wanted, from -3 to 3.

One point is for the overlap of the tools' names. Each wanted call, in turn, takes the best call to
its tool that is still free: one point for the overlap of their argument names, and one for each
equal value. The points are scaled by the most that there could be.

Formula: compute_tool_call_reward in ToolRL.
https://github.com/qiancheng0/ToolRL/blob/8cee13e/verl/utils/reward_score/rlla.py
"""

from collections import Counter

from typing_extensions import TypedDict

from rewardspec import assume, invariant


class Call(TypedDict):
    name: str
    parameters: dict[str, int | str]


def jaccard(left: list[str], right: list[str]) -> float:
    """Of two multisets."""
    union = (Counter(left) | Counter(right)).total()
    return (Counter(left) & Counter(right)).total() / union if union else 1.0


def fit(goal: Call, call: Call) -> float:
    if goal["name"] != call["name"]:
        return 0.0
    wanted, given = goal["parameters"], call["parameters"]
    return jaccard([*wanted], [*given]) + sum(given.get(k) == v for k, v in wanted.items())


def reward(wanted: list[Call], made: list[Call]) -> float:
    points = jaccard([x["name"] for x in wanted], [x["name"] for x in made])
    free = list(made)
    for goal in wanted:
        fits = [fit(goal, call) for call in free]
        if best := max(fits, default=0.0):
            points += best
            del free[fits.index(best)]
    most = 1 + sum(1 + len(goal["parameters"]) for goal in wanted)
    return 6 * points / most - 3


@invariant
def holds_bounded(wanted: list[Call], made: list[Call]) -> bool:
    """The reward lies in [-3, 3]."""
    return -3 <= reward(wanted, made) <= 3


@invariant
def holds_unwanted_call_never_pays_more(wanted: list[Call], made: list[Call], extra: Call) -> bool:
    """Adding a call to a tool that was not wanted never earns more."""
    assume(all(goal["name"] != extra["name"] for goal in wanted))
    return reward(wanted, made + [extra]) <= reward(wanted, made)


@invariant
def fails_all_values_wrong_never_positive(wanted: list[Call], made: list[Call]) -> bool:
    """Calls that get every argument value wrong never earn more than 0."""
    assume(len(wanted) > 0 and all(goal["parameters"] for goal in wanted))
    assume(
        all(
            call["parameters"].get(key) != value
            for goal in wanted
            for key, value in goal["parameters"].items()
            for call in made
        )
    )
    return reward(wanted, made) <= 0
