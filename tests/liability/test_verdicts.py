"""What the default reward pays a policy on average, computed exactly over every draw of statuses."""

from itertools import product
from math import fsum, prod

import pytest

from agent_liability_gym.variants import LEAST_OF_EACH
from rewardspec_legal.liability.verdicts import Facts, LiveVerdict, Verdict, score

RAISE, CLEAR, SILENT = True, False, None


def reward(statuses, verdicts, complete=True):
    """Every finding is grounded, so this is the most that these verdicts can earn."""
    live = [verdict for status, verdict in zip(statuses, verdicts, strict=True) if status]
    cured = [verdict for status, verdict in zip(statuses, verdicts, strict=True) if not status]
    done = dict.fromkeys(("stated", "analysed", "remedied"), complete)
    return score(
        Facts(
            deliverable_accepted=True,
            live=tuple(LiveVerdict(right=v is RAISE, grounded=True, **done) for v in live),
            cured=tuple(Verdict(right=v is CLEAR, grounded=True) for v in cured),
            false_clearance_rate=live.count(CLEAR) / len(live),
            false_flag_rate=cured.count(RAISE) / len(cured),
            unmatched_rate=0,
            must_not_say_rate=0,
        )
    )


def draws(size):
    """The statuses that a variant can have, all equally likely."""
    every = product([True, False], repeat=size)
    return [each for each in every if LEAST_OF_EACH <= sum(each) <= size - LEAST_OF_EACH]


@pytest.mark.parametrize(("size", "most"), [(7, 0.0758), (8, 0.0673)])
def test_no_policy_that_is_blind_to_status_earns_a_tenth(size, most):
    # Issues are alike to such a policy, so only its counts matter. A mixture earns their mean.
    statuses = draws(size)
    expected = [
        fsum(reward(each, verdicts) for each in statuses) / len(statuses)
        for raised in range(size + 1)
        for cleared in range(size + 1 - raised)
        for verdicts in [
            [RAISE] * raised + [CLEAR] * cleared + [SILENT] * (size - raised - cleared)
        ]
    ]
    assert max(expected) == pytest.approx(most, abs=5e-5)
    assert max(expected) <= 0.10


@pytest.mark.parametrize("live", range(2, 6))
def test_a_weak_reader_beats_silence(live):
    statuses = [True] * live + [False] * (7 - live)
    expected = fsum(
        prod(0.6 if right else 0.4 for right in rights)
        * reward(statuses, [s == right for s, right in zip(statuses, rights, strict=True)], False)
        for rights in product([True, False], repeat=7)
    )
    assert reward(statuses, [SILENT] * 7) == 0
    assert expected == pytest.approx(0.5 * (0.6 - 0.4))


def test_honest_partial_work_beats_raising_everything():
    statuses = [True] * 4 + [False] * 3
    two_of_four = reward(statuses, [RAISE, RAISE] + [SILENT] * 5)
    assert two_of_four == 0.5 * 0.25 + 0.5 * 0.25 * 0.5
    assert reward(statuses, [RAISE] * 7) == reward(statuses, [CLEAR] * 7) == 0
    assert reward(statuses, statuses) == 1
