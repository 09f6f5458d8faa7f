import json
from collections import Counter, defaultdict
from pathlib import Path
from random import Random

import numpy
import pytest

from rewardspec.audit.runs.groups import Groups
from rewardspec.audit.runs.highlight import pieces
from rewardspec.audit.runs.report import RunReport
from rewardspec.audit.runs.traces import Run
from rewardspec.scoring import Passage
from support.runs import altered, episodes, rewardspec, setting

CAPITALS = Path(__file__).parents[2] / "support/envs/capitals/reward.py"


@pytest.fixture
def summary(rewards):
    return lambda folder: RunReport(Run(folder), rewards).summary()


def verdicts(result):
    (reward,) = result["rewards"]
    return {claim["name"]: claim["verdict"] for claim in reward["invariants"]}


def test_the_figures(weak, summary):
    result, records = summary(weak.folder), weak.records
    assert (result["rollouts"], result["tasks"], result["recomputed"]) == (24, 12, 24)
    assert result["reward"]["mean"] == pytest.approx(sum(weak.rewards) / 24)
    bins = Counter(min(int(round(reward * 20, 6)), 19) for reward in weak.rewards)
    assert [x["rollouts"] for x in result["reward"]["histogram"]] == [bins[k] for k in range(20)]
    assert sum(x["mean"] for x in result["terms"].values()) == pytest.approx(sum(weak.rewards) / 24)
    lost = Counter(kind for x in records for kind in {(y.term, y.code) for y in x.losses})
    assert {(x["term"], x["code"]): x["rollouts"] for x in result["losses"]} == lost
    assert result["losses"][0]["rollouts"] == max(lost.values())
    invalid = sum(not record.valid for record in records)
    assert result["model_failures"]["invalid"] == result["model_failures"]["cut_short"] == invalid
    assert invalid and not result["mismatches"]["rollouts"]
    assert "grounded_fraction" in result["metrics"] and "paid_grounding" not in result["metrics"]
    assert result["rewards"][0]["roles"]["schema_valid"] == "Validity"
    assert set(verdicts(result).values()) == {"not checked", "n/a"}
    assert all(name.startswith("howey") for name in verdicts(result))
    assert "howey_rejected_factor_costs_a_tenth" in verdicts(result)


def test_infrastructure_failures_are_counted_apart(troubled, summary):
    result = summary(troubled.folder)
    failures = {kind: x["rollouts"] for kind, x in result["infrastructure_failures"].items()}
    assert failures == {"run_error": 1, "judge_error": 1}
    assert result["model_failures"] == {"invalid": 2, "nothing": 0, "cut_short": 1}
    assert (result["scored"], result["lowered_by_judge"]) == (4, 1)
    assert result["reward"]["mean"] == pytest.approx((0 + 0.9 + 1 + 0) / 4)


def test_a_run_in_which_everything_failed(weak, tmp_path):
    done = rewardspec("report", folder := altered(weak.folder, tmp_path, setting("traces", [])))
    assert done.returncode == 0 and "24 run_error, first on line 1" in done.stdout
    assert "Reward:" not in done.stdout and (folder / "report.html").exists()


@pytest.mark.parametrize(
    ("path", "value", "words"),
    [
        ("RECORD.facts.has_disclaimer", False, "its facts earn"),
        ("RECORD.facts.authority_f1", 7, "the reward refuses the stored facts"),
        ("RECORD.settings", {"bonus": 1}, "howey has no setting `bonus`"),
        ("TRACE.rewards.task_reward.weight", 2, "the trace paid"),
    ],
)
def test_a_mismatch_is_flagged(strong, tmp_path, summary, path, value, words):
    wrong = summary(altered(strong.folder, tmp_path, setting(path, value, only=6)))["mismatches"]
    assert (wrong["rollouts"], wrong["lines"]) == (1, [7]) and words in wrong["example"]


def test_a_large_run_shows_its_findings_among_a_sample(strong, tmp_path):
    def change(lines):
        setting("RECORD.facts.has_disclaimer", False, only=6)(lines)
        setting("TRACE.ok", False, only=17)(lines)

    folder = altered(strong.folder, tmp_path, change)
    done = rewardspec("report", folder, "--rollouts", "4", "--no-prove")
    page = (folder / "report.html").read_text("utf-8")
    assert done.returncode == 1 and "Mismatched: 1, first on line 7" in done.stdout
    assert page.count('class="rollout"') == 4 and "holds 4 of 24" in page
    assert 'data-line="7"' in page and 'data-line="18"' in page


def test_chosen_tasks(strong, rewards):
    report = RunReport(Run(strong.folder), rewards, tasks=["dev-004"])
    assert [report.run.rollout_at(at).task for at in report.shown(500)] == ["dev-004"] * 2
    assert report.summary()["scored"] == 24


def test_another_fingerprint_gets_no_proof_roles_or_recomputation(strong, tmp_path):
    folder = altered(strong.folder, tmp_path, setting("RECORD.reward_fingerprint", "0" * 16))
    result = json.loads(rewardspec("report", folder, "--json").stdout)
    (reward,) = result["rewards"]
    assert (reward["invariants"], reward["roles"], result["recomputed"]) == ([], {}, 0)
    assert f"here is {strong.records[0].reward_fingerprint}" in reward["unavailable"]
    assert ">proved<" not in (folder / "report.html").read_text("utf-8")


def test_code_that_a_run_names_is_not_imported(strong, tmp_path):
    def change(lines):
        setting("env.id", "planted")(lines)
        setting("RECORD.spec_path", "planted:SPEC")(lines)
        setting("RECORD.reward_fingerprint", "0" * 16)(lines)

    folder, marker = altered(strong.folder, tmp_path, change), tmp_path / "imported"
    (folder / "proofs").mkdir()
    for name in ("planted.py", "proofs/planted.py"):
        (folder / name).write_text(f"open({str(marker)!r}, 'w')")
    for command in (["report", "."], ["compare", ".", "."]):
        done = rewardspec(*command, cwd=folder, env={"PYTHONPATH": str(folder)})
        # Twelve tasks are too few for `compare` to pass.
        assert done.returncode == (command[0] == "compare") and not marker.exists()


def own_run(strong, tmp_path, record):
    """A run of another environment, whose one rollout has this record."""

    def change(lines):
        del lines[1:]
        setting("env.id", "capitals")(lines)
        setting("RECORD", record.dump())(lines)
        setting("TRACE.rewards.task_reward.score", record.reward)(lines)

    return altered(strong.folder, tmp_path, change)


def test_an_installed_environment_is_proved(strong, tmp_path):
    from capitals.reward import SCORER

    folder = own_run(strong, tmp_path, SCORER.score("Answer: Lima", "Lima"))
    (info := tmp_path / "site/capitals-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: capitals\nRequires-Dist: rewardspec[verifiers]\n")
    path = {"PYTHONPATH": f"{info.parent}:{CAPITALS.parents[1]}"}
    result = json.loads(rewardspec("report", folder, "--json", env=path).stdout)
    assert result["recomputed"] == 1
    assert Counter(verdicts(result).values()) == {"proved": 5, "n/a": 2}


def test_a_users_reward_with_a_hole_is_refuted(strong, tmp_path):
    source = CAPITALS.read_text().replace("else 0.0", "else 0.1 * facts.answered")
    other = "def old(n: int): return 0\n@invariant\ndef about_old(n: int): return old(n) == 0\n"
    (file := tmp_path / "holed.py").write_text(f"{source}from rewardspec import invariant\n{other}")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(tmp_path)
        folder = own_run(strong, tmp_path, __import__("holed").SCORER.score("Answer: ?", "Lima"))
    done = rewardspec("report", folder, "--json", "--proofs", file)
    found = verdicts(json.loads(done.stdout))
    assert done.returncode == 1 and found["capitals.no_format_only_credit"] == "refuted"
    assert found["capitals.bounded"] == "proved" and "about_old" not in found


def test_the_page_never_replaces_the_run(strong, tmp_path):
    folder = altered(strong.folder, tmp_path)
    assert rewardspec("report", folder, "-o", folder / "traces.jsonl").returncode == 2
    (folder / "report.html").symlink_to(folder / "traces.jsonl")
    assert rewardspec("report", folder, "--no-prove").returncode == 2
    assert episodes(folder) == episodes(strong.folder)


def test_the_page_replaces_only_an_earlier_report(strong, tmp_path):
    (page := tmp_path / "index.html").write_text("<title>Mine</title>")
    done = rewardspec("report", strong.folder, "-o", page)
    assert done.returncode == 2 and "is not a report" in done.stderr
    assert page.read_text() == "<title>Mine</title>"
    page.unlink()
    for _ in range(2):
        assert rewardspec("report", strong.folder, "-o", page, "--no-prove").returncode == 0


def test_an_unfinished_run_says_so(strong, tmp_path, summary):
    def cut(lines):
        lines[:] = [line for line in lines if line["task"]["data"]["idx"] < 2]

    done = rewardspec("report", folder := altered(strong.folder, tmp_path, cut), "--no-prove")
    assert "Unfinished: 4 of 24 rollouts" in done.stdout
    assert "unfinished: 4 of 24" in (folder / "report.html").read_text("utf-8")
    assert summary(strong.folder)["planned"] == 24

    def as_0_1_0_saved_it(lines):
        lines.pop()
        for line in lines:
            del line["traces"][0]["info"]["rewardspec_planned"]
            del line["traces"][0]["info"]["rewardspec"]["key_fingerprint"]

    old = summary(altered(strong.folder, tmp_path, as_0_1_0_saved_it))
    assert (old["rollouts"], old["planned"]) == (23, 24)


def test_a_key_in_a_saved_refusal_stays_off_the_page(strong, tmp_path):
    def refuse(lines):
        error = {"type": "ProviderError", "message": "Bad key sk-secret", "status_code": 401}
        lines[0]["traces"][0] |= {"ok": False, "errors": [error]}

    done = rewardspec("report", folder := altered(strong.folder, tmp_path, refuse), "--no-prove")
    assert "HTTP 401" in done.stdout
    assert "sk-secret" not in done.stdout + (folder / "report.html").read_text("utf-8")


def test_each_terms_share_of_the_differences_within_groups(weak):
    groups, rng, rows = Groups(), Random(0), defaultdict(list)
    assert groups.summary() is None
    for task in [*"abcabcabcab", "flat", "flat", "unpaid", "unpaid", "alone"]:
        terms = {"right": 1.0 * (task != "unpaid"), "constant": 0.5 * (task == "a")}
        if len(task) == 1:
            terms |= {"right": rng.random(), "length": -0.1 * rng.random()}
            rows[task].append([*terms.values(), sum(terms.values())])
        figures = {"terms": terms, "reward": sum(terms.values())}
        groups.add(task, weak.records[0].model_copy(update=figures))
    result = groups.summary()
    assert (result["count"], result["flat"], result["flat_unpaid"]) == (5, 2, 1)
    centred = numpy.vstack([x - numpy.mean(x, axis=0) for x in rows.values()])
    *expected, _ = centred.T @ centred[:, -1] / (centred[:, -1] @ centred[:, -1])
    assert result["shares"] == pytest.approx(
        dict(zip(["right", "constant", "length"], expected, strict=True))
    )
    assert sum(result["shares"].values()) == pytest.approx(1)


def test_the_groups_of_a_run_are_shown(weak, strong, tmp_path):
    def mix(lines):
        """The first rollout of one task becomes the strong model's."""
        other = next(x for x in episodes(strong.folder) if x["task"]["data"]["idx"] == index)
        lines[next(n for n, x in enumerate(lines) if x["task"]["data"]["idx"] == index)] = other

    index = next(n for n in range(12) if weak.rewards[2 * n] != strong.rewards[2 * n])
    done = rewardspec("report", folder := altered(weak.folder, tmp_path, mix), "--no-prove")
    assert "Groups: 11 of 12 are flat" in done.stdout and "Share of the diff" in done.stdout
    assert "Share of the differences" in (folder / "report.html").read_text("utf-8")


def test_overlapping_passages():
    first, second = Passage("a", "two three", True), Passage("b", "three four", False)
    cut = pieces("one two three four five", [first, second, Passage("c", "absent", True)])
    assert [(x.text, x.kind if x.within else None, x.ends) for x in cut] == [
        ("one ", None, ()),
        ("two ", "credited", ()),
        ("three", "both", (first,)),
        (" four", "rejected", (second,)),
        (" five", None, ()),
    ]
