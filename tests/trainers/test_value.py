"""A rubric as a value in claims."""

import re

import pytest

from rewardspec import rubric
from support.proving import ROOT, load, reading_of, results, solver_proves

TERMS = """
def right(prompts, completions, answer, **kwargs):
    print(prompts[0][-1]["content"])
    return [2.0 * (c[0]["content"].strip() == a) for c, a in zip(completions, answer)]
async def tidy(completions, **kwargs):
    return [float(c[0]["content"].endswith(" ")) for c in completions]
def late(completions, trainer_state, **kwargs):
    return [float(trainer_state.global_step > 100) for _ in completions]
def shortest(completions, **kwargs):
    sizes = [len(c[0]["content"]) for c in completions]
    return [float(size == min(sizes)) for size in sizes]
"""
OUTRANKS = """
@invariant
def outranks(a: str, b: str, key: str):
    assume(a.strip() == key != b.strip())
    return REWARD(a, key) > REWARD(b, answer=key)
"""


def test_it_pays_the_weighted_sum():
    module = load(TERMS)
    reward = rubric([module.right, module.tidy], [1, 0.5])
    assert repr(reward) == "<rubric 1 * right + 0.5 * tidy, of (reply, answer, prompt)>"
    assert reward.group(["7 ", "7", "8"], "7") == [2.5, 2.0, 0.0]
    with pytest.raises(TypeError, match="takes the reply, answer, prompt"):
        reward("7", solution="7")


@pytest.mark.parametrize(
    "body",
    [
        "return REWARD(a, a) <= 1",
        "return REWARD(completion=a) <= 1",
        "return REWARD.group([a], answer=a)[0] <= 1",
        "try:\n        return REWARD(a, a) <= 1\n    except Exception:\n        return False",
        "try:\n        return REWARD(a, a) <= 1\n    except Exception:\n        return True",
    ],
)
def test_wrong_arguments_are_the_claims_fault_and_decide_nothing(body):
    claim = f"REWARD = rubric([tidy])\n@invariant\ndef small(a: str):\n    {body}"
    result = results(TERMS + claim)["small"]
    assert (result.verdict, result.advice) == ("unknown", "mend that call in the claim")
    assert result.reason == "the rubric tidy is given the wrong arguments: it takes the reply"
    assert "rewardspec/trainers" not in result.at.file


def test_a_claim_is_about_the_functions_and_their_weights():
    proved = results(f"{TERMS}REWARD = rubric([right, tidy, late], [1, 0.5, 9]){OUTRANKS}")
    assert proved["outranks"].verdict == "proved"
    refuted = results(f"{TERMS}REWARD = rubric([right, tidy], [0.25, 1]){OUTRANKS}")
    shown = [row[0] for row in refuted["outranks"].counterexample.rows]
    assert shown[-1].endswith("earns 1.0 = 0.25 * right 0.0 + 1 * tidy 1.0")


@pytest.mark.parametrize(
    ("terms", "test", "holds"),
    [
        ("[late]", "REWARD(a) == 0", False),
        ("[late]", "REWARD(a) <= 1", True),
        ("[shortest]", "REWARD(a) == 1", False),
        ("[shortest]", "max(REWARD.group([a, b])) == 1", True),
    ],
)
def test_what_the_trainer_varies_is_not_pinned(terms, test, holds):
    claim = f"\n@invariant\ndef claim(a: str, b: str): return {test}"
    module = load(f"{TERMS}REWARD = rubric({terms}){claim}")
    assert solver_proves(reading_of(module.claim)) == holds


@pytest.mark.parametrize(
    ("change", "is_state"),
    [
        ("class Raise(Callback):\n def step(self):\n  import pay\n  pay.FLAT = 2", True),
        ("from pay import TABLE\ndef later(): TABLE['w']['x'] = 2", True),
        ("import pay\ndef later(): pay.TABLE['w'].update(x=2)", True),
        ("def later(grader): grader.share = 2", True),
        ("import sys\nsys.modules['alias'] = pay", False),
        ("def later(config): config.steps = 2", False),
    ],
)
def test_a_value_that_the_rest_of_the_script_changes_is_state(files, change, is_state):
    files(
        "pay.py",
        """
        FLAT, TABLE = 1, {"w": {"x": 1}}
        class Grader:
            share = 1
            def __call__(self, completions, **kw):
                return [FLAT * TABLE["w"]["x"] * self.share for _ in completions]
        """,
    )
    files("train.py", f"import pay\n{change}\nTrainer(reward_funcs=pay.Grader()).train()")
    module = load("R = rubric('train.py')\n@invariant\ndef claim(a: str): return R(a) == 1")
    assert bool(reading_of(module.claim).unsupported) == is_state


def test_a_global_that_a_callback_sets_is_state(files):
    files(
        "train.py",
        """
        W = 1
        def f(response): return W
        class Raise(Callback):
            def step(self):
                global W
                W = 2
        """,
    )
    module = load("R = rubric('train.py:f')\n@invariant\ndef claim(a: str): return R(a) == 1")
    assert (
        "`W`, which is state that train.py:7 can change"
        in reading_of(module.claim).unsupported[0].cause
    )


@pytest.mark.slow
def test_the_manual(project):
    page = (ROOT / "docs/rubric.md").read_text("utf-8")
    script, proof = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    project.write("train.py", script)
    project.write("proofs/ranking.py", proof)
    project.write("CHANGELOG.md", "# Changelog\n\n## 0.1.0\n")
    project.write("pyproject.toml", '[project]\nname = "sums"\nversion = "0.1.0"\n')
    for session in re.findall(r"```console\n(.*?)```", page, re.DOTALL):
        for command, *expected in (each.splitlines() for each in session.split("$ ")[1:]):
            output = project.run(command, status=None)
            assert all(line in output for line in expected), output
        project.write("train.py", script.replace("[2.0,", "[0.5,"))


@pytest.mark.slow
def test_mutation_changes_the_functions_of_a_script(project):
    project.write(
        "train.py",
        """
        from trl import GRPOTrainer
        def right(completions, answer, **kwargs):
            return [float(c == a) for c, a in zip(completions, answer)]
        GRPOTrainer(reward_funcs=right, steps=100).train()
        """,
    )
    project.write(
        "proofs/p.py",
        """
        from rewardspec import invariant, rubric
        REWARD = rubric("../train.py")
        @invariant
        def pays(key: str) -> bool:
            return REWARD(key, key) == 1
        """,
    )
    assert re.search(r"\b[1-9]\d* caught", project.run("rewardspec prove --mutate", status=None))


def test_a_proof_says_that_a_reply_is_one_message():
    found = results(f"{TERMS}REWARD = rubric([right]){OUTRANKS}")["outranks"]
    assert any("one assistant message" in note for note in found.assumptions)


def test_a_refutation_shows_the_type_that_it_guessed():
    found = results(
        "def f(completions, **kw): return list(kw.get('level'))\n"
        "R = rubric([f])\n@invariant\ndef claim(a: str): return R(a) is not None"
    )["claim"]
    assert "`level` is str (a guess)" in found.counterexample.rows[-1][0]


@pytest.mark.parametrize(
    ("parameters", "result", "types"),
    [
        ("completions, **kw", "[kw.get('scale', 2.0) * len(c) for c in completions]", ()),
        (
            "completions, **kw",
            "[len('a' * n) for n in kw.get('n', [0] * len(completions))]",
            ("int",),
        ),
        ("completions, **kw", "list(kw.get('level', [1.0]))", ("int | float",)),
        ("completion, **kw", "len(range(kw.get('n', 3)))", ("int",)),
        ("completion, **kw", "len(range(kw.get('n') or 3))", ("int",)),
        ("completion, **kw", "[0, 1][kw.get('hard', False)]", ("bool",)),
        ("completion, **kw", "len(kw.get('more', {}) | {})", ("dict[str, Any]",)),
    ],
)
def test_a_default_shows_the_type_of_what_is_looked_up(files, parameters, result, types):
    files("rewards.py", f"def f({parameters}): return {result}")
    reward = rubric("rewards.py:f")
    assert reward.types == types
    assert reward("a", **{x: dict(reward.example)[x] for x in reward.columns}) >= 0
