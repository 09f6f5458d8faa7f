"""The pages' commands are run, and must print what the pages show."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.S | re.M)


def replay(project, console):
    steps = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", console, re.M)
    for command, shown in steps:
        printed = project.run(command, status=None if shown else 0)
        pattern = re.escape(shown).replace("\\.\\.\\.\\\n", "(?s:.*)").replace(r"\.\.\.", ".*")
        assert re.match(pattern, printed), f"$ {command}\n{printed}"
    return len(steps)


def test_the_tutorial_goes_from_refuted_to_cited_to_explained(project):
    ran = 0
    for kind, body in blocks("getting-started.md"):
        if kind == "console":
            ran += replay(project, body)
        elif kind == "diff":
            project.edit("reward.py", *(line[1:] for line in body.splitlines()))
        else:
            assert body in project.read("reward.py")
    assert ran >= 12
    assert project.read("CHANGELOG.md").count("rewardspec:begin") == 2


@pytest.mark.slow
def test_the_originals_differ_as_the_page_says(project):
    project.root = ROOT
    [console] = [body for kind, body in blocks("releases.md") if kind == "console"]
    assert replay(project, console) == 2


def test_the_settings_in_the_pages_load(project):
    from rewardspec.project.settings import Settings, load_settings

    tables = [x for page in ("ci.md", "releases.md") for kind, x in blocks(page) if kind == "toml"]
    for table in tables:
        project.write("pyproject.toml", table)
        loaded = load_settings(project.root)
        assert loaded.extraction or loaded.waivers != Settings().waivers
    assert len(tables) == 4
