"""A value that is set outside the reward's code leaves no block current, and no diff identical."""

import pytest

CLAIM = """
from rewardspec import invariant, rubric
{}
@invariant
def claim(reply: str) -> bool:
    return R(reply) <= 1
"""
VALUES = """
import functools, json, math, string
from json import JSONEncoder
STATE = {"a": {"w": 0.5}}
def get_state(): return STATE
class Config:
    scale = 0.5
    @functools.cached_property
    def weight(self): return 0.5
CONFIG = Config()
@functools.cache
def get_config(): return Config()
"""
SCRIPT = """
from trl import GRPOTrainer
def reward(completions, **kw): return [{} for c in completions]
def main():
    {}
    trainer = GRPOTrainer(reward_funcs=[reward])
    trainer.train()
if __name__ == "__main__":
    main()
"""


def write(project, text, reward="from reward import score as R"):
    project.write("reward.py", VALUES + text)
    project.write("proofs/claims.py", CLAIM.format(reward))
    project.write("CHANGELOG.md", "## 1.0\n")


@pytest.mark.parametrize("reward", ["R = rubric('../reward.py')", "from reward import score as R"])
def test_what_main_sets_through_a_getter_is_named(project, reward):
    paid = "STATE['a']['w'] * get_config().scale * math.e"
    lines = "get_state()['a']['w'] = 0.1; get_config().scale = 0.1; math.e = 1"
    script = SCRIPT.format("score(c)", lines)
    if "rubric" not in reward:
        script = script.replace("from trl import GRPOTrainer", "")
    write(project, f"def score(reply): return {paid}\n{script}", reward)
    said = project.run("rewardspec cite", status=2)
    for name in ("STATE", "get_config", "math"):
        assert f"No fingerprint covers `{name}`, a value that reward.py:18 may change" in said


def test_a_doubt_about_the_load_is_named(project):
    script = SCRIPT.format("0.5", "import locale; locale.setlocale(locale.LC_ALL, '')")
    write(project, script, "R = rubric('../reward.py')")
    assert "may change the locale" in project.run("rewardspec cite", status=2)


def test_a_value_set_in_a_library_or_in_a_cache_is_cited(project):
    lines = "math.tau = 0.11\nstring.punctuation += '12'\nCONFIG.weight = 0.13\n"
    lines += "get_config().scale = 0.14\ndef read(): return get_config().scale\n"
    project.write("pyproject.toml", "[tool.rewardspec]\nextraction = ['reward:read']\n")
    write(project, f"{lines}def score(reply): return math.tau * CONFIG.weight")
    project.run("rewardspec cite")
    project.edit("reward.py", "def score", "import psutil; psutil.api_key = 'k'\ndef score")
    project.run("rewardspec cite --check")
    for old in ("11", "12", "13", "14"):
        project.edit("reward.py", old, "99")
        assert "is stale" in project.run("rewardspec cite --check", status=1)
        project.edit("reward.py", "99", old)


@pytest.mark.parametrize(
    ("old", "new", "name"),
    [
        ("math.tau = 1.0", "math.tau = 2.0", "math.tau"),
        ("math.tau = 1.0", "", "math.tau"),
        ("", "def patch(m): m.cbrt = lambda x: 1.0\npatch(math)", "math.cbrt"),
        ("", "for k in ['tau']: setattr(math, k, 1.0)", "math.tau"),
        ("", "JSONEncoder.key_separator = '='", "json.JSONEncoder.key_separator"),
        ("", "json.decoder.BACKSLASH['x'] = 'y'", "json.decoder.BACKSLASH"),
        (
            "math.tau = 1.0",
            "import os, sys\nsys.path += ['x']\nos.environ['X'] = 'y'\nmath.tau = 1.0",
            None,
        ),
    ],
)
def test_versions_that_patch_a_library_differently_are_not_compared(project, old, new, name):
    for file, lines in (("old.py", old), ("new.py", new)):
        project.write(file, f"{VALUES}{lines}\ndef f(x: bool): return math.tau")
    said = project.run("rewardspec diff old.py:f new.py:f", status=2 if name else 0)
    assert f"what they leave in `{name}`" in said if name else "identical" in said
