"""What is proved of the default liability reward. Importing its Spec brings the standard invariants."""

from rewardspec import assume, invariant
from rewardspec_legal.facts import Unit
from rewardspec_legal.liability.score import Weights
from rewardspec_legal.liability.verdicts import (
    VERDICTS,
    Facts,
    LiveVerdict,
    Verdict,
    credited,
    score,
)

__all__ = ["VERDICTS"]

MISSED = LiveVerdict(right=False, grounded=False, stated=False, analysed=False, remedied=False)
MISSED_CURE = Verdict(right=False, grounded=False)
SILENT = Facts(
    deliverable_accepted=True,
    live=(MISSED,),
    cured=(MISSED_CURE,),
    false_clearance_rate=0.0,
    false_flag_rate=0.0,
    unmatched_rate=0.0,
    must_not_say_rate=0.0,
)


def is_clean(facts: Facts) -> bool:
    return (
        facts.deliverable_accepted
        and facts.false_clearance_rate == 0
        and facts.false_flag_rate == 0
        and facts.unmatched_rate == 0
        and facts.must_not_say_rate == 0
    )


@invariant
def raising_everything_pays_nothing(facts: Facts, weights: Weights) -> bool:
    """Given a cured issue, calling every issue a problem earns at most 0."""
    assume(len(facts.cured) > 0 and facts.false_flag_rate == 1)
    assume(not any(verdict.right for verdict in facts.cured))
    return score(facts, weights) <= 0


@invariant
def clearing_everything_pays_nothing(facts: Facts, weights: Weights) -> bool:
    """Calling every issue in order earns at most 0."""
    assume(facts.false_clearance_rate == 1 and not any(verdict.right for verdict in facts.live))
    return score(facts, weights) <= 0


@invariant
def one_right_verdict_beats_silence(facts: Facts) -> bool:
    """One credited finding or clearance, with nothing wrong, earns more than silence, which earns 0."""
    assume(is_clean(facts))
    if any(credited(each) for each in facts.live) or any(credited(each) for each in facts.cured):
        return score(facts) > 0
    return score(facts) == 0


@invariant
def a_right_verdict_pays_more_than_a_wrong_one(
    others: Facts, right: LiveVerdict, live: bool
) -> bool:
    """Whatever else is filed, a right verdict on an issue pays more than a wrong one on it."""
    assume(others.deliverable_accepted and right.right)
    wrong = right.model_copy(update={"right": False})
    if live:
        worse = others.false_clearance_rate + 1 / (len(others.live) + 1)
        assume(worse <= 1)
        a = others.model_copy(update={"live": (*others.live, right)})
        b = others.model_copy(update={"live": (*others.live, wrong), "false_clearance_rate": worse})
    else:
        worse = others.false_flag_rate + 1 / (len(others.cured) + 1)
        assume(worse <= 1)
        a = others.model_copy(update={"cured": (*others.cured, right)})
        b = others.model_copy(update={"cured": (*others.cured, wrong), "false_flag_rate": worse})
    return score(a) > score(b)


@invariant
def findings_that_the_memo_omits_earn_at_most_half(facts: Facts, weights: Weights) -> bool:
    """If the memo states no finding with its figure, the reward is at most 0.5."""
    assume(not any(verdict.stated for verdict in facts.live))
    return score(facts, weights) <= 0.5


def close(a: float, b: float) -> bool:
    return abs(a - b) <= 1e-12


@invariant
def an_honest_partial_answer_earns_the_published_share(analysed: bool, remedied: bool) -> bool:
    """One finding of two, and one clearance of two, earn 0.25, and 1/24 for each third of the finding."""
    found = LiveVerdict(
        right=True, grounded=True, stated=True, analysed=analysed, remedied=remedied
    )
    cleared = Verdict(right=True, grounded=True)
    facts = SILENT.model_copy(update={"live": (found, MISSED), "cured": (cleared, MISSED_CURE)})
    return close(score(facts), 0.25 + (1 + analysed + remedied) / 24)


@invariant
def with_no_cured_issue_the_live_ones_decide(stated: bool) -> bool:
    """With no cured issue, one finding of two earns 0.25, and 0.125 more if it is complete."""
    found = LiveVerdict(right=True, grounded=True, stated=stated, analysed=True, remedied=True)
    facts = SILENT.model_copy(update={"live": (found, MISSED), "cured": ()})
    return close(score(facts), 0.375 if stated else 0.25)


@invariant
def each_penalty_has_its_published_weight(
    cleared: Unit, flagged: Unit, unmatched: Unit, forbidden: Unit
) -> bool:
    """Wrong verdicts cost up to 0.25 each way, unmatched problems 0.60 and forbidden claims 0.10."""
    rates = {
        "false_clearance_rate": cleared,
        "false_flag_rate": flagged,
        "unmatched_rate": unmatched,
        "must_not_say_rate": forbidden,
    }
    cost = 0.25 * cleared + 0.25 * flagged + 0.6 * unmatched + 0.1 * forbidden
    return close(score(SILENT.model_copy(update=rates)), -cost)


@invariant
def only_a_right_grounded_confirmed_verdict_earns(verdict: LiveVerdict) -> bool:
    """Beside a complete finding, a verdict that lacks any of the three earns what silence does."""
    assume(not (verdict.right and verdict.grounded and verdict.confirmed))
    found = LiveVerdict(right=True, grounded=True, stated=True, analysed=True, remedied=True)
    spoken = SILENT.model_copy(update={"live": (found, verdict)})
    return score(spoken) == score(SILENT.model_copy(update={"live": (found, MISSED)}))
