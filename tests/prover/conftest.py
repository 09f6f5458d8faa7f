import pytest

from rewardspec.prover.python.state import writers


@pytest.fixture(autouse=True)
def searched_in_full():
    """What earlier tests loaded counts as the user's code, and together is too large to search."""
    writers.cover_loaded()
    writers._analysis.cut_short = False
