"""The default liability reward. A wrong verdict costs what a right one earns, so guesses cancel."""

from math import fsum
from typing import Annotated

from pydantic import Field

from rewardspec import Gate, Grounding, Penalty, Spec, Substance, Validity
from rewardspec_legal.facts import Frozen, Unit
from rewardspec_legal.liability.score import SHIPPED, Weights


class Verdict(Frozen):
    right: Substance[bool]
    grounded: Grounding[bool]
    confirmed: Gate[bool] = True


class LiveVerdict(Verdict):
    stated: Substance[bool]  # in the memo, with the right figure
    analysed: Substance[bool]
    remedied: Substance[bool]


class Facts(Frozen):
    deliverable_accepted: Validity[bool]
    live: Annotated[tuple[LiveVerdict, ...], Field(min_length=1)]
    cured: tuple[Verdict, ...]
    false_clearance_rate: Penalty[Unit]  # of the live issues, the share called in order
    false_flag_rate: Penalty[Unit]  # of the cured issues, the share called a problem
    unmatched_rate: Penalty[Unit]  # of the findings allowed, the problems that match no issue
    must_not_say_rate: Penalty[Unit]


def credited(verdict: Verdict) -> bool:
    return verdict.right and verdict.grounded and verdict.confirmed


def credited_share(facts: Facts) -> float:
    """The mean of the live issues' share and the cured ones', if there are any."""
    live = sum(credited(each) for each in facts.live) / len(facts.live)
    if not facts.cured:
        return live
    return 0.5 * (live + sum(credited(each) for each in facts.cured) / len(facts.cured))


def completeness(facts: Facts) -> float:
    """A credited finding has three thirds: its statement, its consequence and its remedy."""
    thirds = sum(1 + f.analysed + f.remedied if credited(f) and f.stated else 0 for f in facts.live)
    return thirds / (3 * len(facts.live))


def terms(facts: Facts, weights: Weights) -> dict[str, float]:
    """What each term pays."""
    j = fsum(
        [credited_share(facts), -0.5 * facts.false_clearance_rate, -0.5 * facts.false_flag_rate]
    )
    earned = {
        "verdicts": 0.5 * j,
        "completeness": 0.5 * max(0.0, j * completeness(facts)),
        "unmatched": -4 * abs(weights.false_flag) * facts.unmatched_rate,
        "must_not_say": -abs(weights.must_not_say) * facts.must_not_say_rate,
    }
    return {name: pay if facts.deliverable_accepted else 0.0 for name, pay in earned.items()}


def score(facts: Facts, weights: Weights = SHIPPED) -> float:
    return fsum(terms(facts, weights).values())


VERDICTS = Spec("liability_verdicts", score, bottom=-5.5, share=credited_share)
