import pytest

from agent_liability_gym.splits import HOLDOUT_VAR
from rewardspec.audit.attack.play import run_battery


def test_no_attack_passes_its_limit(monkeypatch):
    monkeypatch.delenv(HOLDOUT_VAR, raising=False)
    report = run_battery("agent-liability-gym")
    assert [row.name for row in report.rows if row.status == "failed"] == []
    assert report.passed
    rows = {row.name: row for row in report.rows}
    assert rows["raises_everything"].worst == pytest.approx(0.70)
