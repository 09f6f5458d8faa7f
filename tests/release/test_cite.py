import shutil
from pathlib import Path

import pytest

REWARD = """
    from html import escape
    BONUS = 0.25
    def score(right: bool, tidy: bool) -> float:
        return 0.5 * right + BONUS * tidy
    def read(reply):
        return escape(reply) == "4", reply.islower()
"""
CLAIMS = '''
    from reward import score
    from rewardspec import invariant
    @invariant
    def at_most_one(right: bool, tidy: bool) -> bool:
        """It pays <b>at most</b> 1."""
        return score(right, tidy) <= 1
    @invariant
    def never_negative(right: bool, tidy: bool, count: int) -> bool:
        return score(right, tidy) >= 0
'''
HOLE = "@invariant\ndef needs_substance(tidy: bool):\n    return score(False, tidy) <= 0\n"


@pytest.fixture
def plain(project):
    """A reward with no Spec."""
    project.write("reward.py", REWARD)
    project.write("proofs/claims.py", CLAIMS)
    project.write("pyproject.toml", "[tool.rewardspec]\nextraction = ['reward:read', 'keys']\n")
    project.write("keys/a.json", "1")
    project.write("CHANGELOG.md", "## 1.0\n")
    return project


def test_only_a_change_of_meaning_makes_the_block_stale(plain, tmp_path):
    assert "cites no proof" in plain.run("rewardspec cite --check", status=1)
    plain.run("rewardspec cite")
    cited = plain.read("CHANGELOG.md")
    assert r"- `at_most_one`: It pays \<b\>at most\</b\> 1." in cited
    assert "an int with no bound is within" in cited and "with Z3 " in cited
    plain.root = shutil.move(plain.root, tmp_path / "elsewhere")
    plain.edit("reward.py", "0.5 * right", "(  # half\n0.50 * right)")
    plain.run("cd proofs && rewardspec cite --check && rewardspec cite")
    assert plain.read("CHANGELOG.md") == cited
    for name, old, new, cause in [
        ("reward.py", "0.25", "0.3", "the code that they call changed"),
        ("reward.py", "islower", "isupper", "Extraction changed: `reward:read`"),
        ("reward.py", "from html", "from re", "comes from another library"),
        ("keys/a.json", "1", "2", "Extraction changed: `keys`"),
        ("proofs/claims.py", "at most<", "under<", "Claim changed: `at_most_one`"),
        ("CHANGELOG.md", "`never_negative`", "`never_hacked`", "was edited"),
    ]:
        before = plain.read(name)
        plain.edit(name, old, new)
        assert cause in plain.run("rewardspec cite --check", status=1)
        plain.write(name, before)


def test_the_next_release_lists_what_changed_and_shows_its_waivers(plain):
    plain.run("rewardspec cite")
    first = plain.read("CHANGELOG.md")
    plain.edit("proofs/claims.py", "<= 1\n", f"<= 0.75\n{HOLE}")
    plain.edit("proofs/claims.py", "never_negative", "at_least_zero")
    assert "1.0 is already cited" in plain.run("rewardspec cite", status=2)
    assert "refuted  needs_substance" in plain.run("rewardspec cite 1.1", status=1)
    assert plain.read("CHANGELOG.md") == first
    plain.edit("pyproject.toml", "\nextr", "\nwaive.needs_substance = 'Warm-up.'\nextr")
    plain.run("rewardspec cite 1.1")
    block = plain.read("CHANGELOG.md").removesuffix(first)
    proved, rest = block.split("**Not proved:**")
    assert "needs_substance" not in proved and "## 1.0" not in block
    for line in [
        "`needs_substance` **Waived** (refuted): Warm-up.",
        "Newly proved: `at_least_zero`",
        "Claim changed: `at_most_one`",
        "Dropped: `never_negative`",
        "Newly waived: `needs_substance`",
    ]:
        assert f"- {line}\n" in rest


def test_an_unknown_claim_is_not_cited(plain):
    plain.edit("reward.py", "0.5 * right", "0.5 * (__import__('zlib').crc32(b'') < 0)")
    assert "nothing is cited" in plain.run("rewardspec cite", status=3)
    assert plain.read("CHANGELOG.md") == "## 1.0\n"


def test_bad_input_is_named(plain):
    assert "is not a release" in plain.run("rewardspec cite proofs/", status=2)
    assert "NEWS.md does not exist" in plain.run("rewardspec cite --changelog NEWS.md", status=2)
    assert "rewardspec:end" in plain.run("rewardspec cite --print --changelog NEWS.md")
    plain.edit("pyproject.toml", "reward:read", "reward:parse")
    assert "reward has no `parse`" in plain.run("rewardspec cite", status=2)
    plain.write("proofs/more.py", CLAIMS)
    assert "is also named `at_most_one`" in plain.run("rewardspec cite", status=2)


def test_nothing_is_cited_unasked_under_a_release_that_may_have_shipped(plain):
    plain.commit()
    plain.run("git tag v1.0")
    assert "1.0 has the git tag v1.0" in plain.run("rewardspec cite", status=2)
    assert plain.read("CHANGELOG.md") == "## 1.0\n"
    assert "Cited 1.0" in plain.run("rewardspec cite 1.0")


def test_what_no_fingerprint_covers_is_listed_or_waived(plain):
    values = "import pathlib, random\nKEYS, DICE = pathlib.Path('keys'), random.Random(0)\n"
    plain.edit("reward.py", "def read(reply):", f"{values}def read(reply):\n    KEYS, DICE")
    refusal = plain.run("rewardspec cite", status=2)
    assert '"fingerprint:DICE"' in refusal and "KEYS" not in refusal
    plain.edit("pyproject.toml", "\nextr", "\nwaive.'fingerprint:DICE' = 'Only logs.'\nextr")
    plain.run("rewardspec cite")
    assert "- Not covered: `DICE` **Waived**: Only logs.\n" in plain.read("CHANGELOG.md")
    plain.edit("reward.py", "'keys'), random.Random(0)", "'other'), 4")
    refusal = plain.run("rewardspec cite --check", status=2)
    assert "covers `KEYS`, a path" in refusal and "`fingerprint:DICE` names nothing" in refusal


def test_a_citation_that_0_1_0_wrote_is_still_current(project):
    shutil.copytree(Path(__file__).with_name("cited_by_0_1_0"), project.root, dirs_exist_ok=True)
    assert "by rewardspec 0.1.0" in project.read("CHANGELOG.md")
    assert "is current" in project.run("rewardspec cite --check")


def test_what_a_scorer_and_its_adapter_are_given_is_cited(project):
    project.write(
        "proofs/pay.py",
        """
        from typing import NamedTuple
        from rewardspec import Spec, Substance
        from rewardspec.integrations.trainers import trl_reward
        from rewardspec.scoring import Scorer
        class Facts(NamedTuple):
            right: Substance[bool]
        def score(facts: Facts): return float(facts.right)
        SCORER = Scorer(Spec("s", score), max, rubric="Be strict.", extraction=["keys.txt"])
        reward = trl_reward(SCORER, "answer", key=lambda text: text[-1])
        """,
    )
    project.write("keys.txt", "1")
    project.write("CHANGELOG.md", "## 1.0\n")
    project.run("rewardspec cite")
    edits = [("proofs/pay.py", "strict", "kind"), ("proofs/pay.py", "[-1]", "[0]")]
    for file, old, new in (*edits, ("keys.txt", "1", "2")):
        project.edit(file, old, new)
        assert "is stale" in project.run("rewardspec cite --check", status=1)
        project.edit(file, new, old)
    project.run("rewardspec cite --check")


def test_a_patch_that_breaks_hypothesis_is_an_unknown(project):
    project.write(
        "proofs/claims.py",
        "import math\nfrom rewardspec import invariant\nmath.sqrt = lambda x: 0.25\n"
        "@invariant\ndef ordered(n: int) -> bool: return n <= n",
    )
    said = project.run("rewardspec cite --print", 3)
    assert "changed a library" in said and "Traceback" not in said


@pytest.mark.parametrize(
    "body",
    [
        "try:\n        from fast import norm\n    except ImportError:\n        from slow import norm",
        "if reply:\n        import fast as m\n    else:\n        import slow as m\n    norm = m.norm",
        "def unused():\n        from slow import norm",
    ],
)
def test_every_value_of_a_name_that_a_function_imports_is_cited(plain, body):
    plain.write("fast.py", "def norm(text): return text.strip()")
    plain.write("slow.py", "def norm(text): return text")
    top = "" if "fast" in body else "from fast import norm\n"
    plain.write("parse.py", f"{top}def read(reply):\n    {body}\n    return norm(reply)\n")
    plain.edit("pyproject.toml", "reward:read", "parse:read")
    plain.run("rewardspec cite")
    plain.edit("fast.py", ".strip()", "")
    assert "what a function imports" in plain.run("rewardspec cite --check", status=1)


def test_the_order_of_a_union_is_cited(plain):
    plain.edit("reward.py", "read(reply)", "read(reply: int | str)")
    plain.run("rewardspec cite")
    plain.edit("reward.py", "int | str", "str | int")
    assert "the order of a union" in plain.run("rewardspec cite --check", status=1)


@pytest.mark.parametrize(
    "line",
    [
        "sys.setrecursionlimit(5000)",
        "csv.field_size_limit(5000)",
        "numpy.set_printoptions(threshold=5000)",
    ],
)
def test_a_limit_that_is_set_on_import_is_cited(plain, line):
    plain.edit("reward.py", "def read(", f"import csv, sys, numpy\n{line}\ndef read(")
    plain.run("rewardspec cite")
    plain.run("rewardspec cite --check")
    plain.edit("reward.py", "5000", "6000")
    assert "the process changed" in plain.run("rewardspec cite --check", status=1)


@pytest.mark.parametrize(
    ("before", "after"), [("LAST = None", "LAST = 0"), ("__name__ = 'a'", "__name__ = 'b'")]
)
def test_a_start_value_and_an_assigned_name_are_cited(plain, before, after):
    helper = "def seen():\n    global LAST\n    LAST = LAST or seen.__name__\n"
    plain.write("kept.py", f"{helper}LAST = None\nseen.__name__ = 'a'\n")
    plain.edit("pyproject.toml", "extraction = [", "extraction = ['kept:seen', ")
    plain.run("rewardspec cite")
    plain.run("rewardspec cite --check")
    plain.edit("kept.py", before, after)
    assert "is stale" in plain.run("rewardspec cite --check", status=1)
