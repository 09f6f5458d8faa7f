import runpy
from pathlib import Path

import pytest

BENCHMARK = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "liability_memos.py"))


@pytest.mark.parametrize(("name", "least"), [("reported", 0.85), ("tuning", 0.98)])
def test_memos_get_the_credit_that_they_deserve(name, least):
    counts = BENCHMARK["measure"](BENCHMARK["MEMOS"] / name)
    assert counts["credited"] >= least * counts["raised"] > 0
    assert counts["recognised"] >= 0.9 * counts["cleared"]
    assert counts["flagged"] < 0.05 * counts["cleared"]
