"""Settings, waivers, and what `prove` tells GitHub Actions."""

import json
import re

import pytest

from rewardspec.language.errors import SpecError
from rewardspec.project.settings import load_settings

CLAIMS = '''\
import zlib
from rewardspec import invariant
@invariant
def fine(x: bool):
    """Either | or."""
    return x or not x
@invariant
def broken(x: bool):
    """::stop-commands::100% ##[error]"""
    return x
@invariant
def murky(x: bool):
    return zlib.crc32(bytes([x])) >= 0
'''


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("timout = 3", "no setting `timout`; did you mean `timeout`"),
        ("timeout = '3'", "`timeout` is '3'"),
        ("timeout = nan", "`timeout` is nan"),
        ("paths = 'proofs'", "`paths` is 'proofs'"),
        ("waive.a = ' '", "waiver of `a` needs a reason"),
        ("waive.a = true", "waiver of `a` needs a reason"),
        ("paths = [", "cannot be read as TOML"),
    ],
)
def test_a_wrong_setting_is_named(project, table, message):
    project.write("pyproject.toml", f"[tool.rewardspec]\n{table}\n")
    with pytest.raises(SpecError, match=message):
        load_settings(project.root)


def test_settings_come_from_the_nearest_project_as_windows_saves_it(project):
    table = "\ufeff[tool.rewardspec]\r\npaths = ['c']\r\nwaive.spec.bounded = 'Why'\r\n"
    (project.root / "pyproject.toml").write_bytes(table.encode())
    project.write("inner/pyproject.toml", "")
    project.write("c/claims.py", "")
    settings = load_settings(project.root / "c")
    assert settings.waivers == {"spec.bounded": "Why"}
    assert [x.resolve() for x in settings.paths] == [project.root / "c"]
    assert not load_settings(project.root / "inner").waivers


def test_a_waiver_lasts_as_long_as_the_failure(project):
    project.write("checks/a.py", CLAIMS)
    table = "[tool.rewardspec]\npaths = ['checks']\nexamples = 60\nwaive.broken = 'Known.'\n"
    project.write("pyproject.toml", table)
    fine, broken, _ = json.loads(project.run("rewardspec prove --json", status=3))["results"]
    assert (broken["verdict"], broken["waiver"], fine["waiver"]) == ("refuted", "Known.", None)
    assert "Waived: Known." in project.run("rewardspec prove -k broken")
    project.edit("checks/a.py", "return x\n", "return True\n")
    assert "is waived, but is now proved" in project.run("rewardspec prove -k broken", status=1)
    project.edit("pyproject.toml", "waive.broken", "waive.brokn")
    assert "did you mean `broken`" in project.run("rewardspec prove -k fine", status=2)


def test_github_gets_annotations_and_a_summary(project):
    project.write("sub/proofs/a,b.py", CLAIMS)
    project.write("sub/proofs/bad.py", "\n1 / 0\n")
    project.write("summary.md", "earlier\n")
    github = {
        "GITHUB_ACTIONS": "true",
        "GITHUB_WORKSPACE": str(project.root),
        "GITHUB_STEP_SUMMARY": str(project.root / "summary.md"),
    }
    log = project.run("cd sub && rewardspec prove", status=2, **github)
    assert re.findall(r"^\s*::(.*?)::", log, re.M) == [
        "error file=sub/proofs/a%2Cb.py,line=7,title=refuted%3A broken",
        "error file=sub/proofs/a%2Cb.py,line=13,title=unknown%3A murky",
        "error file=sub/proofs/bad.py,line=2,title=rewardspec",
    ]
    assert "##[" not in log and "100%25" in log and "%0A    x = False" in log
    summary = project.read("summary.md")
    assert summary.startswith("earlier\n### rewardspec: 1 proved, 1 refuted, 1 unknown")
    assert "| proved | `fine` | Either \\| or. |" in summary and "ZeroDivisionError" in summary
    only_stdout = project.run("cd sub && rewardspec prove --json 2>../log", status=2, **github)
    assert json.loads(only_stdout)["format"] == 1 and "::error file=" in project.read("log")
