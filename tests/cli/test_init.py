import sys

import pytest


def test_the_starter_scores_replies(started):
    replies = ["<work>2+2</work><answer> 4 </answer>", "<answer>4</answer>", "<answer>5</answer>"]
    started.write(
        "use.py",
        f"from reward import SCORER\nprint([SCORER.score(x, '4').reward for x in {replies}])",
    )
    assert started.run(f"{sys.executable} use.py") == "[1.0, 0.9, 0.0]\n"


@pytest.mark.parametrize("name", ["reward.py", "proofs/claims.py", "reward/__init__.py"])
def test_nothing_is_written_if_a_name_is_taken(project, name):
    project.write(name, "mine")
    before = project.snapshot()
    assert f"{name} already exists" in project.run("rewardspec init", status=2)
    assert project.snapshot() == before


def test_a_changelog_is_kept(project):
    project.write("new/CHANGELOG.md", "mine")
    project.run("rewardspec init new")
    assert project.read("new/CHANGELOG.md") == "mine"
    assert "Spec(" in project.read("new/reward.py")
