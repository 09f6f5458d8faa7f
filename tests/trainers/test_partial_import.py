"""A reward is loaded without the rest of its script or package."""

# ruff: noqa: E501 - rewards are written one to a line

import sys
from pathlib import Path

import pytest

from rewardspec import SpecError
from rewardspec.source.definitions import running_source
from rewardspec.trainers import CannotCall, load_rubric

SCRIPT = """
import argparse, re
import torch
from trl import GRPOConfig, GRPOTrainer

parser = argparse.ArgumentParser()
parser.add_argument("--bonus", type=float, default=0.5)
args = parser.parse_args()
open("started", "w").close()
PAY = {"right": 1.0}
PAY["tidy"] = args.bonus

def right(completions, answer, model: torch.nn.Module = None, **kwargs) -> torch.Tensor:
    return [PAY["right"] * bool(re.search(a, c)) for c, a in zip(completions, answer)]

def tidy(completions, **kwargs):
    return [PAY["tidy"] * c.endswith(".") for c in completions]

funcs = [right, tidy]

def main():
    weights = [2.0]
    weights.append(4.0)
    config = GRPOConfig(reward_weights=weights)
    GRPOTrainer(reward_funcs=funcs, args=config).train()

main()
"""
DEFAULTS = "the settings of train.py have their defaults; give your run's with --config FILE.yaml"


def paid(rubric, reply="42.", **row):
    return rubric.score([reply], row or {"answer": "42"})[0].total


@pytest.mark.parametrize(
    ("target", "weights", "total"),
    [
        ("train.py", None, 4.0),
        ("train.py:funcs", None, 4.0),
        ("train.py", [1, 1], 1.5),
        ("train.py:tidy", None, 0.5),
        ("train.py:[(right, 3), (tidy, 2)]", None, 4.0),
        ("train:right", None, 1.0),
    ],
)
def test_a_training_script_is_not_run(files, target, weights, total):
    files("train.py", SCRIPT)
    rubric = load_rubric([target], weights)
    assert (paid(rubric), rubric.notes[:1]) == (total, [DEFAULTS])
    assert ["alone" in x for x in rubric.notes[1:]] == [True] * (len(rubric.terms) == 1)
    assert not Path("started").exists()


def test_its_functions_are_those_that_the_prover_finds_in_the_file(files):
    files("train.py", SCRIPT)
    for function in load_rubric(["train.py"]).functions:
        assert running_source(function)[1].name == function.__name__


def test_an_installed_package_that_imports_what_is_absent(files, tmp_path):
    home = "site-packages/heavy"
    files(f"{home}/__init__.py", "import ray\nfrom .trainer import Trainer")
    files(f"{home}/utils/__init__.py", "import ray\nfrom .clean import clean")
    files(f"{home}/utils/clean.py", "import ray\ndef clean(text): return text.strip('.')")
    files(f"{home}/utils/limits.py", "import ray\nTOP = 3.0")
    files(
        f"{home}/utils/sums.py",
        """
        from heavy.utils import clean
        def compute_score(solution_str, ground_truth):
            from . import limits
            return limits.TOP * (clean(solution_str) == ground_truth)
        """,
    )
    sys.path.append(str(tmp_path / "site-packages"))
    assert paid(load_rubric(["heavy/utils/sums.py:compute_score"]), ground_truth="42") == 3


@pytest.mark.parametrize(
    "source",
    [
        "W = 1\ndef setup(w):\n global W\n W = w\nsetup(3)\ndef f(response): return W",
        "W = {}\ndef add(g):\n W['a'] = g\n@add\ndef g(): return 3\ndef f(response): return W['a']()",
        "class C: w = 1\nC.w = 3\ndef f(response): return C.w",
        "W = [1]\ndef fill(x): x.append(2)\nfill(W)\ndef f(response): return sum(W)",
        "def pay_x(): return 3\ndef f(response): return globals()['pay_' + 'x']()",
        "x = 3\nW = x\nx = undefined\ndef f(response): return W",
        "import os\nos.environ['REWARDSPEC_TEST_W'] = '3'\nW = int(os.environ.pop('REWARDSPEC_TEST_W'))\ndef f(response): return W",
        "try:\n import no_such\n W = 1\nexcept ImportError:\n W = 3\ndef f(response): return W",
        "if __name__ == '__main__':\n W = 3\n def f(response): return W\n raise SystemExit",
        "W = 1\nif __name__ == '__main__':\n pass\nelse:\n W = 3\ndef f(response): return W",
        "def main(w=3):\n model = undefined\n def f(response): return w\n model.train()",
        "import no_such\ndef f(response): return no_such.log() if response == 'never' else 3",
    ],
)  # fmt: skip
def test_whatever_sets_a_needed_value_is_run(loaded, source):
    assert paid(loaded(source)) == 3


def test_a_package_that_exports_names_as_its_modules_are_named(files):
    files("kit/__init__.py", "from kit.Leaf import Base, Leaf\nfrom kit.more import *")
    files("kit/Base.py", "class Base: pay = 1")
    files("kit/Leaf.py", "from kit.Base import Base\nclass Leaf(Base): pass")
    files("kit/more.py", "from kit.most import *")
    files("kit/most.py", "BONUS = 2")
    files("r.py", "from kit import *\ndef f(response): return Leaf.pay + BONUS")
    assert paid(load_rubric(["r.py:f"])) == 3


def test_a_change_that_is_not_run_is_told(loaded):
    rubric = loaded("W = 1\ndef f(response): return W\nif __name__ == '__main__':\n W = 2")
    assert (paid(rubric), rubric.notes) == (1, ["rewards.py:4 may change `W`, and was not run"])


def test_names_that_are_asked_for_later_get_their_own_values(files):
    files("r.py", "X = 1\nY = X\nX = 2\ndef f(response): return X\ndef g(response): return Y")
    assert load_rubric(["r.py:f", "r.py:g"]).score([""], {})[0].terms == (2, 1)


def test_a_file_named_as_one_of_pythons(files):
    files("math.py", "import math\ndef f(response): return math.sqrt(9)")
    assert paid(load_rubric(["math.py:f"])) == 3


def test_the_whole_file_can_be_run(loaded):
    source = "W = 1\ndef f(response): return W\nglobals()['W'] = 3"
    assert paid(loaded(source, whole=True)) == 3


@pytest.mark.parametrize(
    ("source", "expression", "error", "message"),
    [
        ("def g(): pass", "f", SpecError, "It defines g"),
        ("def g(): pass", "", SpecError, "name the function too"),
        ("def f(:", "f", CannotCall, "rewards.py:1 does not load"),
        (
            "import no_such\n@no_such.remote\ndef f(response): pass",
            "f",
            CannotCall,
            "needs `no_such`",
        ),
        ("class C:\n def __init__(self, limit): limit + 1", "C", SpecError, "write its arguments"),
        ("f = ['org/model']", "f", SpecError, "the model 'org/model'"),
    ],
)
def test_a_target_that_does_not_load(loaded, source, expression, error, message):
    with pytest.raises(error, match=message):
        loaded(source, expression)


def test_a_long_chain_of_calls_is_searched_once(loaded):
    chain = ".replace('a', 'b')" * 60
    source = f"W = [1]\ndef f(response): return W[0]\ndef other(s): return s{chain}.join(W.pop())"
    assert loaded(source).score(["a"], {})[0].total == 1
