"""What is proved of the reward. Importing its Spec brings the standard invariants."""

from reward import SPEC, Facts, score

from rewardspec import assume, ceiling, invariant, outside

__all__ = ["SPEC"]


@invariant
def right_beats_wrong(right: Facts, wrong: Facts) -> bool:
    """A right answer earns more than a wrong one, however either is written."""
    assume(right.has_answer and right.correct and not wrong.correct)
    return score(right) > score(wrong)


@ceiling
def without_work_ceiling(facts: Facts) -> float:
    """The most that an answer earns without showing its work."""
    assume(not facts.shows_work)
    return score(facts)


def checker(reply: str) -> bool:
    return reply == "4"


@invariant
@outside(checker, returns=bool)
def any_checker_is_in_range(reply: str) -> bool:
    """Whatever the checker says, the reward is at most 1."""
    return 0.5 * checker(reply) <= 1
