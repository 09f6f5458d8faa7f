import json
import shutil
import sys
from random import Random

import pytest
from scipy import stats

from rewardspec.audit.runs.compare import compare
from rewardspec.audit.runs.interval import mean_interval
from rewardspec.audit.runs.traces import Run, RunError
from rewardspec.integrations.verifiers.task import _source_fingerprint
from support.runs import altered, rewardspec, setting
from support.vf import vf_replay


@pytest.fixture
def compared(rewards):
    return lambda old, new, **options: compare(Run(old), Run(new), rewards=rewards, **options)


def codes(result):
    assert result.exit_code == 3 and result.reward is None and not result.terms
    return [cause.code for cause in result.causes]


def by_task(values):
    return [(a + b) / 2 for a, b in zip(values[::2], values[1::2], strict=True)]


def test_the_difference_is_a_paired_t_interval_over_tasks(weak, strong):
    done = rewardspec("compare", weak.folder, strong.folder, "--json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["verdict"], result["causes"]) == (0, "better", [])
    assert result["candidate"]["recomputed"] == 24 and sum(result["tasks"].values()) == 12
    grounding = [[record.terms["grounding"] for record in run.records] for run in (weak, strong)]
    for row, (old, new) in [
        (result["reward"], (weak.rewards, strong.rewards)),
        (result["terms"]["grounding"], grounding),
    ]:
        expected = stats.ttest_rel(by_task(new), by_task(old)).confidence_interval()
        assert row["interval"] == pytest.approx(list(expected))
        assert row["difference"] == pytest.approx((sum(new) - sum(old)) / 24)
    total = sum(term["difference"] for term in result["terms"].values())
    assert total == pytest.approx(result["reward"]["difference"])


@pytest.mark.parametrize("count", [2, 3, 4, 5, 30, 81, 5000])
@pytest.mark.parametrize("confidence", [0.5, 0.95, 0.999])
def test_the_interval_is_scipys(count, confidence):
    values = [Random(n).random() for n in range(count)]
    expected = stats.ttest_1samp(values, 0).confidence_interval(confidence)
    assert mean_interval(values, confidence) == pytest.approx(tuple(expected), rel=1e-9)


@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_a_second_process_gives_the_same_result_and_errors(
    weak, strong, tmp_path, compared, monkeypatch
):
    alone = compared(weak.folder, strong.folder)
    monkeypatch.setattr("rewardspec.audit.runs.compare.PARALLEL_BYTES", 0)
    assert compared(weak.folder, strong.folder) == alone
    bad = altered(weak.folder, tmp_path, setting("RECORD.format", 2, only=2))
    for pair in ((bad, strong.folder), (strong.folder, bad)):
        with pytest.raises(RunError, match=":3: this record has format 2"):
            compared(*pair)


def test_exit_codes_and_words(weak, strong):
    refused = rewardspec("compare", strong.folder, weak.folder)
    valid = sum(record.valid for record in weak.records)
    assert refused.returncode == 3 and "interval" not in refused.stdout
    assert f"schema_rate: {valid} of the candidate's 24 replies are valid" in refused.stdout
    worse = rewardspec("compare", strong.folder, weak.folder, "--min-schema-rate", "0")
    assert worse.returncode == 1 and "The candidate is worse." in worse.stdout


def test_a_margin_asks_the_interval_to_rule_out_a_loss(weak, strong, compared):
    low, _ = compared(strong.folder, weak.folder, min_schema_rate=0).reward.interval
    for margin, code in [(-low + 0.001, 0), (-low - 0.001, 1)]:
        result = compared(strong.folder, weak.folder, min_schema_rate=0, margin=margin)
        assert result.exit_code == code


@pytest.mark.parametrize(("tasks", "code"), [(2, 1), (71, 1), (72, 0)])
def test_by_default_too_few_tasks_rule_out_no_loss(strong, tmp_path, tasks, code):
    """Of 71 tasks, none has a 5% chance of failing with probability 0.026. Of 72, 0.0249."""

    def alike(lines):
        first = max(lines, key=lambda x: x["traces"][0]["rewards"]["task_reward"]["score"])
        first["traces"][0]["info"]["rewardspec_planned"] = tasks
        named = [first["task"]["data"] | {"id": str(n)} for n in range(tasks)]
        lines[:] = [first | {"task": {"data": data}} for data in named]

    run = altered(strong.folder, tmp_path, alike, lambda config: config.update(num_rollouts=1))
    done = rewardspec("compare", run, run)
    assert done.returncode == code and ("run more of them" in done.stdout) == bool(code)


def test_one_task_gives_no_interval_and_rules_nothing_out(weak, strong, tmp_path, compared):
    def first_task(lines):
        lines[:] = [line for line in lines if line["task"]["data"]["idx"] == 0]
        setting("TRACE.info.rewardspec_planned", 2)(lines)

    old, new = (altered(run.folder, tmp_path, first_task) for run in (weak, strong))
    result = compared(old, new, margin=1)
    assert (result.reward.interval, result.verdict) == (None, "no_clear_difference")
    assert result.exit_code == 1


def test_the_model_its_endpoint_and_the_order_may_differ(strong, tmp_path, compared):
    def change(lines):
        setting("TRACE.agent.config.model", "trained")(lines)
        setting("TRACE.agent.config.client.base_url", "http://127.0.0.1:1/v1")(lines)
        lines.reverse()

    result = compared(strong.folder, altered(strong.folder, tmp_path, change), margin=0.3)
    assert (result.exit_code, result.candidate.model) == (0, "trained")
    assert result.reward.interval == (0, 0) and result.tasks["same"] == 12


@pytest.mark.parametrize(
    ("path", "value", "code", "words"),
    [
        ("env.id", "other", "environment", 'id is "crypto-law-howey" against "other"'),
        ("RECORD.environment_fingerprint", "0", "environment", "source is"),
        ("RECORD.reward_fingerprint", "0", "reward", "fingerprint is"),
        ("RECORD.extraction_fingerprint", "0", "extraction", "fingerprint is"),
        ("TRACE.agent.config.sampling", {"temperature": 1}, "sampling", "unset against 1"),
        ("TRACE.calls.0.sampling", {"top_p": 0.5}, "sampling", "sent.top_p"),
        ("TRACE.agent.config.harness.id", "null", "harness", "agent.harness.id"),
        ("TRACE.agent.config.harness.env", {"KEY": "secret"}, "harness", "env.KEY differs"),
        ("TRACE.agent.config.max_turns", 2, "harness", "agent.max_turns"),
        ("TRACE.info.rewardspec_env.repair", True, "harness", "env.repair is false against true"),
        ("TRACE.tools", [{"name": "search"}], "harness", "tools"),
        ("TRACE.nodes.0.message.content", "Here is the key.", "prompts", "dev-000"),
        ("task.data.digest", "0", "task_data", "dev-000"),
        ("RECORD.key_fingerprint", "0", "answer_keys", "dev-000"),
    ],
)
def test_a_difference_between_runs_or_within_one_is_named(
    strong, tmp_path, compared, path, value, code, words
):
    result = compared(strong.folder, altered(strong.folder, tmp_path, setting(path, value)))
    assert codes(result) == [code] and words in result.causes[0].message
    drifted = altered(strong.folder, tmp_path, setting(path, value, only=-1))
    result = compared(drifted, drifted)
    assert codes(result) == ["protocol_drift"] * 2
    assert "traces.jsonl:24: " in result.causes[0].message


@pytest.mark.parametrize(
    ("path", "value", "code"),
    [
        ("task", None, "missing_payload"),
        ("task.data.prompt", None, "missing_payload"),
        ("TRACE.nodes", [], "missing_payload"),
        ("traces", [], "run_error"),
        ("ok", False, "run_error"),
        ("TRACE.is_timeout", True, "timeout"),
        ("TRACE.agent.config.model", "other", "protocol_drift"),
        ("TRACE.response_rewrites", [{"handler": "repair"}], "protocol_drift"),
        ("TRACE.info.rewardspec_env", None, "unrecorded"),
        ("TRACE.rewards.bonus", {"score": 0.1}, "reward_mismatch"),
        ("RECORD.facts.has_disclaimer", False, "reward_mismatch"),
        ("RECORD.reward", "NaN", "not_finite"),
    ],
)
def test_one_bad_rollout_in_either_run_fails_closed(strong, tmp_path, compared, path, value, code):
    bad = altered(strong.folder, tmp_path, setting(path, value, only=5))
    for result in (compared(bad, strong.folder), compared(strong.folder, bad)):
        assert codes(result)[0] == code and "traces.jsonl:6: " in result.causes[0].message


def test_a_scoring_timeout_is_not_a_zero(strong, tmp_path, compared):
    def change(lines):
        timed_out = {"is_timeout": True, "stop_condition": "scoring_timeout"}
        lines[0]["traces"][0] |= timed_out | {"info": {}, "rewards": {"task_reward": None}}

    result = compared(strong.folder, altered(strong.folder, tmp_path, change))
    assert codes(result) == ["scoring_timeout"]


def test_real_errors_of_the_provider_and_the_judge(troubled, compared):
    result = compared(troubled.folder, troubled.folder, min_schema_rate=0)
    assert set(codes(result)) == {"judge_error", "run_error", "missing_payload"}


def test_missing_tasks_rollouts_and_settings(strong, tmp_path, compared):
    def without_a_task(lines):
        lines[:] = [line for line in lines if line["task"]["data"]["id"] != "dev-003"]

    result = compared(strong.folder, altered(strong.folder, tmp_path, without_a_task))
    assert codes(result) == ["incomplete", "task_ids"]
    assert "has 22 of its 24 rollouts" in result.causes[0].message
    assert result.causes[1].message == "Only the baseline has the tasks dev-003"
    short = altered(strong.folder, tmp_path, list.pop)
    assert codes(compared(short, short)) == ["incomplete"] * 2
    twice = altered(
        strong.folder, tmp_path, lambda x: x.extend(x[:]), lambda x: x.update(num_rollouts=4)
    )
    assert codes(compared(strong.folder, twice)) == ["sampling"]
    bare = altered(strong.folder, tmp_path)
    shutil.rmtree(bare / "configs")
    assert codes(compared(strong.folder, bare)) == ["missing_config"]


@pytest.mark.slow
def test_liability_runs_and_their_settings(liability, tmp_path, compared):
    same = compared(liability.folder, liability.folder)
    assert same.causes == [] and same.candidate.recomputed == 2
    assert list(same.terms) == ["verdicts", "completeness", "unmatched", "must_not_say"]
    lighter = altered(liability.folder, tmp_path, setting("RECORD.settings.weights.false_flag", 0))
    assert codes(compared(liability.folder, lighter)) == ["reward"]

    def paged(config):
        config["env"]["taskset"]["task"]["page_chars"] = 500

    result = compared(liability.folder, altered(liability.folder, tmp_path, config=paged))
    assert codes(result) == ["task_settings"] and "page_chars" in result.causes[0].message


def test_a_replay_compares_with_its_source(strong, tmp_path, compared):
    result = compared(strong.folder, vf_replay(strong, tmp_path / "again").folder)
    assert result.causes == [] and result.tasks["same"] == 12


def test_an_environments_data_files_move_its_fingerprint(tmp_path, monkeypatch):
    package = tmp_path / "pack"
    (package / "data").mkdir(parents=True)
    for name in ("__init__.py", "task.py", "data/key.txt"):
        (package / name).write_text("")
    module = type(sys)("pack.task")
    module.__file__ = str(package / "task.py")
    monkeypatch.setitem(sys.modules, "pack.task", module)
    fingerprint = _source_fingerprint.__wrapped__
    before = fingerprint("pack.task")
    (tmp_path / "beside.txt").write_text("other")
    assert fingerprint("pack.task") == before
    (package / "data/key.txt").write_text("other")
    assert fingerprint("pack.task") != before
