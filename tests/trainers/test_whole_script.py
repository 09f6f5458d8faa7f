"""A script that is loaded in part gives the reward as it is while the trainer runs."""

import json

import pytest

from rewardspec.processes import guard, in_child

pytestmark = pytest.mark.slow

EARLY = """
    from trl import GRPOTrainer, SFTTrainer
    def said(text): return text.split("<a>")[1]
    {first}
    def reward(completions, answer, **kwargs):
        return [float(said(c) == a) for c, a in zip(completions, answer)]
    GRPOTrainer(reward_funcs=[reward]).train()
    {last}
"""
TOLERANT = 'def said(text): return text.split("<a>")[-1]'
CLAIM = """
    from rewardspec import invariant, rubric
    R = rubric("train.py:reward")
    @invariant
    def small(reply: str, answer: str) -> bool:
        return R(reply, answer) <= 1
"""
EXACT = "def reward(completions, answer, **kw): return [float(c == a) for c, a in zip(completions, answer)]"


@pytest.fixture
def claimed(project):
    project.write("proofs/p.py", CLAIM)
    project.write("CHANGELOG.md", "# Changelog\n\n## 0.1.0\n")
    return project


@pytest.mark.parametrize("last", [TOLERANT, "from helpers import said"])
def test_what_is_bound_after_training_is_not_what_was_trained_on(claimed, last):
    claimed.write("helpers.py", TOLERANT)
    claimed.write("train.py", EARLY.format(first="", last=last))
    assert "IndexError" in claimed.run("rewardspec prove", 1)


def test_an_earlier_stage_of_training_ends_nothing(claimed):
    claimed.write("train.py", EARLY.format(first=f"SFTTrainer().train()\n    {TOLERANT}", last=""))
    assert "1 proved" in claimed.run("rewardspec prove")


@pytest.mark.parametrize(
    ("line", "what"),
    [
        ("import sys\nsys.set_int_max_str_digits(0)", "digits"),
        ("from decimal import getcontext\ngetcontext().prec = 5", "`decimal` context"),
        ("import warnings\nwarnings.simplefilter('error')", "warnings filter"),
    ],
)
def test_a_setting_of_the_process_is_part_of_the_reward(project, line, what):
    project.write("old.py", f"{line}\n{EXACT}")
    project.write("new.py", EXACT)
    assert what in project.run("rewardspec diff old.py:reward new.py:reward", 2)


def test_numpy_is_not_proved_quiet_where_warnings_are_errors(claimed):
    score = "min(1.0, float(np.exp(800.0 * (len(c) * 37 + 11 == 9011)))) * (c == a)"
    reward = EXACT.replace("float(c == a)", score)
    claimed.write(
        "train.py", f"import warnings, numpy as np\nwarnings.simplefilter('error')\n{reward}"
    )
    assert "warnings are set to be errors" in claimed.run("rewardspec prove --timeout 2", None)


def test_a_value_that_only_the_run_sets_needs_a_waiver_to_be_cited(claimed):
    main = "def main():\n global MOST\n MOST = 5\nif __name__ == '__main__': main()"
    reward = EXACT.replace("c == a", "c == a and len(c) < MOST")
    claimed.write("train.py", f"MOST = 100\n{reward}\n{main}")
    assert '"fingerprint:MOST"' in claimed.run("rewardspec cite", 2)


def test_the_length_of_an_empty_history_is_cited(claimed):
    reward = "def reward(completion, answer):\n SEEN.append(completion)\n return float(completion == answer)"
    claimed.write("train.py", f"from collections import deque\nSEEN = deque(maxlen=100)\n{reward}")
    claimed.run("rewardspec cite")
    claimed.edit("train.py", "100", "1")
    assert "stale" in claimed.run("rewardspec cite --check", 1)


@pytest.mark.parametrize(
    ("call", "status"),
    [
        ("log_metric('a', 1.0), log_extra('b', [1] * len(completions))", 0),
        ("log_metric({'a': 1.0})", 1),
        ("log_extra('b', 1.0)", 1),
    ],
)
def test_trls_hooks_take_only_what_trls_do(claimed, call, status):
    start = "def reward(completions, answer, log_metric, log_extra, **kw):"
    claimed.write("train.py", f"{start}\n {call}\n {EXACT.partition(': ')[2]}")
    assert ("TypeError" in claimed.run("rewardspec prove", status)) == bool(status)


@pytest.mark.parametrize(
    ("takes", "column"), [("**kw", "kw.get('weight', {})"), ("weight=None, **kw", "weight or {}")]
)
def test_a_default_that_no_compared_row_uses_is_named(project, takes, column):
    column = column.format("[{}] * len(completions)")
    weighed = f"def reward(completions, {takes}): return [float(w) for w in {column}]"
    project.write("old.py", weighed.format(1))
    project.write("new.py", weighed.format(2))
    assert "each row has `weight`" in project.run("rewardspec diff old.py:reward new.py:reward")


@pytest.mark.parametrize("command", ["prove", "cite", "diff train.py:reward train.py:reward"])
def test_compiled_code_changes_no_file_on_import(claimed, command):
    if not in_child(lambda: guard.state.confined):
        pytest.skip("this kernel has no Landlock")
    claimed.write("notes", "mine")
    cut = "import ctypes\nCUT = ctypes.CDLL(None).truncate(b'notes', 0)\n"
    claimed.write("train.py", cut + EXACT.replace("c == a", "c == a and CUT < 0"))
    claimed.run(f"rewardspec {command}", TMPDIR=str(claimed.root.parent))
    assert claimed.read("notes") == "mine"
    assert not list(claimed.root.parent.glob("rewardspec-*"))


@pytest.mark.parametrize("command", ["cite", "diff r.py:pay r.py:pay", "prove --mutate"])
def test_what_a_function_imports_is_loaded_under_the_guard(claimed, command):
    claimed.write("late.py", "open('notes', 'w').close()\ndef bonus(x): return x * 0.5")
    claimed.write("r.py", "def pay(x: bool) -> float:\n from late import bonus\n return bonus(x)")
    claim = "@invariant\ndef small(x: bool) -> bool: return pay(x) <= 1"
    claimed.write("proofs/p.py", f"from rewardspec import invariant\nfrom r import pay\n{claim}")
    claimed.write("notes", "mine")
    said = claimed.run(f"rewardspec {command}", None)
    assert claimed.read("notes") == "mine" and "PermissionError" not in said
    assert ("late.py:2" in said) == ("mutate" in command), said


def test_a_mutant_of_a_rubric_that_is_named_by_its_file_can_be_equivalent(claimed):
    claimed.write("train.py", EXACT.replace("float(c == a)", "min(1.0, 0.5 * (c == a))"))
    mutants = json.loads(claimed.run("rewardspec prove --mutate --json", None))["mutants"]
    assert [x["fate"] for x in mutants if x["after"] == "0.5 * (c == a)"] == ["equivalent"]
