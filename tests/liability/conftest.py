from pathlib import Path

import pytest

from agent_liability_gym.splits import Reference
from rewardspec_legal.liability.extract import SCORER
from rewardspec_legal.liability.schema import AnswerKey
from rewardspec_legal.liability.score import SHIPPED


@pytest.fixture(scope="session")
def forge():
    """Format 1. Live: authority, review, insurance, lender and logs. Cured: renewal and export."""
    return Reference(matter="forge-procure-001", root=Path(__file__).parent / "format1").load()


@pytest.fixture(scope="session")
def score():
    def scored(reply, matter, mode="r1", **key):
        return SCORER.score(reply, AnswerKey(matter, **key), {"mode": mode, "weights": SHIPPED})

    return scored
