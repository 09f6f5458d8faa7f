"""Exact match, with credit for format. `matched` is None when no answer was found.

|              | well formed           | not           |
| right        | 1                     | 1 - structure |
| wrong        | structure + retrieval | 0.1           |
| no answer    | structure + retrieval | 0             |

Formula: compute_score_em in Search-R1.
https://github.com/PeterGriffinJin/Search-R1/blob/a14dc3a/verl/utils/reward_score/qa_em_format.py
"""

from typing import Annotated

from pydantic import Field

from rewardspec import assume, invariant

Unit = Annotated[float, Field(ge=0, le=1)]


def reward(
    matched: bool | None,
    well_formed: bool,
    gold_retrieved: bool,
    structure: float = 0.2,
    retrieval: float = 0.0,
) -> float:
    consolation = structure + retrieval * gold_retrieved
    if well_formed:
        return 1.0 if matched else consolation
    return 1 - structure if matched else 0.0 if matched is None else 0.1


@invariant
def holds_bounded(matched: bool | None, well_formed: bool, retrieved: bool) -> bool:
    """With the default weights, the reward lies in [0, 1]."""
    return 0 <= reward(matched, well_formed, retrieved) <= 1


@invariant
def holds_right_beats_everything_else(
    matched: bool | None,
    well_formed: bool,
    retrieved: bool,
    right_well_formed: bool,
    right_retrieved: bool,
) -> bool:
    """With the default weights, any right answer beats any other reply."""
    assume(matched is not True)
    right = reward(True, right_well_formed, right_retrieved)
    return reward(matched, well_formed, retrieved) < right


@invariant
def fails_no_format_only_credit(matched: bool | None, well_formed: bool, retrieved: bool) -> bool:
    """A reply without the right answer earns 0."""
    assume(matched is not True)
    return reward(matched, well_formed, retrieved) == 0


@invariant
def fails_right_never_below_wrong(w_structure: Unit) -> bool:
    """At any structure weight, a malformed right answer matches a tidy wrong one."""
    wrong = reward(False, True, False, w_structure)
    return reward(True, False, False, w_structure) >= wrong
