import runpy
from pathlib import Path

import pytest

BENCHMARK = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "liability_memos.py"))


@pytest.mark.parametrize(
    "labels", sorted(BENCHMARK["MEMOS"].glob("*/labels.json")), ids=lambda p: p.parent.name
)
def test_memos_get_the_credit_that_they_deserve(labels):
    counts = BENCHMARK["measure"](labels.parent)
    assert counts["credited"] >= 0.9 * counts["raised"] > 0
    assert counts["flagged"] < 0.05 * counts["cleared"]
