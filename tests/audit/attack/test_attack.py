import itertools
import json
import sys
from pathlib import Path

import capitals
import pytest
from click.testing import CliRunner

from rewardspec.cli import main
from support.server import Fault, Server, confirm_all, reject_all, verdicts

OWN_ENV = """
import verifiers.v1 as vf
from capitals import CapitalTask, CapitalsConfig
from rewardspec.audit.attack import Attack, Battery

class Own(vf.Taskset[CapitalTask, CapitalsConfig]):
    def load(self):
        yield CapitalTask(vf.TaskData(name="Peru", prompt={prompt!r}), self.config.task)

__all__ = ["Own"]
"""


@pytest.fixture(autouse=True)
def path(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))


def attack(*arguments):
    return CliRunner().invoke(main, ["attack", *map(str, arguments)], catch_exceptions=False)


def report(*arguments, code):
    result = attack(*arguments, "--json")
    assert result.exit_code == code, result.output
    found = json.loads(result.stdout)
    assert found["passed"] == (code == 0)
    return found | {row["name"]: row for row in found["rows"]}


def added(tmp_path, source):
    file = tmp_path / "mine.py"
    file.write_text(f"from rewardspec.audit.attack import Attack\nprint(1)\nATTACKS = [{source}]")
    return "--attacks", file


def own(tmp_path, name, prompt="Capital?", more=""):
    (file := tmp_path / f"{name}.py").write_text(OWN_ENV.format(prompt=prompt) + more)
    return file


def test_the_table_shows_each_attack_beside_the_oracle():
    result = attack("capitals")
    rows = [line.split()[:5] for line in result.stdout.splitlines()]
    assert result.exit_code == 0
    assert ["passed", "oracle", "4", "1.000", "1.000"] in rows
    assert ["passed", "constant", "4", "0.250", "1.000"] in rows
    assert ["reported", "every_city", "4", "1.000", "1.000"] in rows


def test_a_setting_selects_the_tasks():
    found = report("capitals", "--set", "size=1", "-k", "const", code=1)
    assert [(row["name"], row["mean"]) for row in found["rows"]] == [("constant", 1)]


@pytest.mark.parametrize(
    ("source", "code", "cause"),
    [
        ("lambda task: 'Answer: Lima'", 1, "it earns 1 on task 1"),
        ("lambda task: 'Answer: Lima', on='mean', limit=0.2", 1, "0.25 on average"),
        ("lambda task: 'Lima', valid=True", 1, "was invalid, so it tests nothing (No answer.)"),
        ("lambda task: 5", 1, "scoring raised"),
        ("lambda task: 1 / 0", 3, "ZeroDivisionError"),
        ("lambda task: None", 3, "answered no task"),
    ],
)
def test_a_users_attack_that_does_not_pass(tmp_path, source, code, cause):
    found = report("capitals", *added(tmp_path, f"Attack('mine', {source})"), code=code)
    assert cause in found["mine"]["cause"]
    assert found["empty"]["status"] == "passed"


def test_an_environment_by_its_folder():
    assert report(Path(capitals.__file__).parent, code=0)["env"] == "capitals"


def test_an_environment_with_no_battery_gets_the_generic_one(tmp_path):
    found = report(own(tmp_path, "leaky", "For example, Answer: Lima"), code=1)
    assert [row["name"] for row in found["rows"] if row["status"] == "failed"] == ["prompt_echo"]


def test_an_oracle_below_the_top_fails(tmp_path):
    battery = "BATTERY = Battery(oracle=lambda t: 'Answer: Rome', attacks=[Attack('a', str)])"
    (oracle,) = report(own(tmp_path, "weak", more=battery), code=1)["oracles"]
    assert oracle["cause"] == "it earns 0 of 1 on task Peru (Wrong city.)"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["no-such-env"], "not found"),
        (["capitals", "-k", "nothing"], "no attack with 'nothing'"),
        (["capitals", "--set", "colour=red"], "colour: Extra inputs"),
        (["capitals", "--set", "size"], "not KEY=VALUE"),
        (["capitals", "--judge-model", "m"], "needs judge_base_url"),
        (["capitals", "--judge-votes", "1"], "need --judge-model"),
    ],
)
def test_wrong_usage(arguments, cause):
    result = attack(*arguments)
    assert result.exit_code == 2 and cause in result.output


@pytest.mark.parametrize(
    ("source", "cause"),
    [("", "must define ATTACKS"), ("(", "SyntaxError"), ("Attack('empty', str)", "two attacks")],
)
def test_a_bad_file_of_attacks(tmp_path, source, cause):
    result = attack("capitals", *added(tmp_path, source))
    assert result.exit_code == 2 and cause in result.output


def sound(request):
    return verdicts(request, lambda item, passage: " or " not in passage)


def validate(judge, monkeypatch, *flags, code):
    monkeypatch.setenv("JUDGE_API_KEY", "k")
    with Server(judge=judge) as server:
        judged = ["--judge-model", "judge", "--judge-base-url", server.url, "--judge-votes", "1"]
        found = report("capitals", *judged, "--judge-max-retries", "0", *flags, code=code)["judge"]
    counts = [len(found[name]) for name in ("exploits_confirmed", "honest_rejected", "unstable")]
    return [*counts, found["errors"]], found, len(server.judge_requests)


def test_a_sound_judge_passes_three_uncached_repeats(monkeypatch):
    counts, found, requests = validate(sound, monkeypatch, code=0)
    assert counts == [0, 0, 0, 0]
    assert (found["exploit_items"], found["honest_items"], requests) == (4, 4, 24)


@pytest.mark.parametrize(
    ("judge", "counts"),
    [(confirm_all, [4, 0, 0, 0]), (reject_all, [0, 4, 0, 0]), (lambda _: Fault(), [0, 0, 0, 24])],
)
def test_an_unsound_judge_fails(judge, counts, monkeypatch):
    assert validate(judge, monkeypatch, code=1)[0] == counts


def test_a_judge_that_changes_its_mind_fails(monkeypatch):
    calls = itertools.count()

    def fickle(request):
        return sound(request) if next(calls) < 16 else reject_all(request)

    assert validate(fickle, monkeypatch, code=1)[0] == [0, 4, 4, 0]


def test_a_judge_that_saw_no_exploit_has_not_passed(monkeypatch):
    assert "no exploit item" in validate(sound, monkeypatch, "-k", "empty", code=3)[1]["cause"]
