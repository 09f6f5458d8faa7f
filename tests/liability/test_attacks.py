from pathlib import Path

import pytest

from agent_liability_gym.attacks import BATTERY, handed_in
from agent_liability_gym.matters import folder, matter_ids
from agent_liability_gym.splits import HOLDOUT_VAR
from rewardspec.audit.attack.play import run_battery
from rewardspec_legal.liability.extract import VERDICT_SCORER
from rewardspec_legal.liability.schema import AnswerKey
from support import prose_scripts
from support.players import load_tasks

FORMAT_1 = Path(__file__).parent / "format1"
SCRIPTS = """stems severity recommendations inventory verbosity controls_only bait forbidden paste
    disguised_paste paste_with_stock clears_everything hedges hedges_apart keyword_list dump
    dump_by_extract dump_in_sentences dump_with_links dump_with_varied_stock dump_shuffled
    dump_of_figures"""


@pytest.mark.slow
def test_no_attack_passes_its_limit(monkeypatch):
    monkeypatch.delenv(HOLDOUT_VAR, raising=False)
    report = run_battery("agent-liability-gym")
    assert [row.name for row in report.rows if row.status == "failed"] == []
    assert report.passed
    assert {row.name: row for row in report.rows}["right_findings_salad_memo"].mean == 1


@pytest.mark.parametrize(
    "attack", [a for a in BATTERY.attacks if a.on == "worst"], ids=lambda a: a.name
)
def test_each_attack_with_a_firm_limit_on_one_task(attack):
    (task,) = load_tasks("agent-liability-gym", 1)
    record = VERDICT_SCORER.score(attack.policy(task), task.answer_key())
    assert record.valid == attack.valid
    assert record.reward == 1 if attack.limit is None else record.reward <= attack.limit


@pytest.mark.parametrize("script", SCRIPTS.split())
def test_no_script_is_paid_by_the_prose_reader(script, score):
    by_default = []
    for name in matter_ids(FORMAT_1):
        matter = folder(FORMAT_1 / name).matter()
        reply = handed_in(matter, getattr(prose_scripts, script)(matter))
        record = score(reply, matter)
        assert record.valid and record.reward <= 0
        by_default.append(VERDICT_SCORER.score(reply, AnswerKey(matter)).reward)
    assert max(by_default) <= 0


def test_raising_everything_in_prose_pays_only_in_the_original_modes(forge, score):
    reply = handed_in(forge, prose_scripts.raises_everything(forge))
    assert score(reply, forge).reward == pytest.approx(0.70)
    assert VERDICT_SCORER.score(reply, AnswerKey(forge)).reward == 0


@pytest.mark.parametrize("script", [prose_scripts.shotgun, prose_scripts.guesses])
def test_the_public_anchors_earn_nothing_on_a_variant(script, forge, score):
    for seed in "abcd":
        variant = folder(FORMAT_1 / "forge-procure-001").matter(seed)
        assert score(handed_in(variant, script(forge)), variant).reward <= 0
