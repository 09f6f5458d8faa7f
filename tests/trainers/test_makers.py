"""Rewards that a class, a factory or a script has yet to make, where a search may guess the rest."""

import pytest

from rewardspec import SpecError
from rewardspec.trainers import CannotCall, load_rubric

INNER = "def pay(completions, **kw): return [{}]"


def paid(rubric):
    return rubric.score(["a"], {})[0].total


@pytest.mark.parametrize(
    ("source", "target"),
    [
        (f"{INNER.format(1.5)}\ndef all_rewards(): return [pay, pay]", "all_rewards"),
        (f"class E:\n n = 3\n def get(self):\n  {INNER.format('self.n')}\n  return [pay]", "E.get"),
        (
            "import functools\ndef g(response, n): return n\ndef f(n=3): return functools.partial(g, n=n)",
            "f",
        ),
        (f"def make():\n {INNER.format(3)}\n return pay\ndef main(): pay = make()", "pay"),
    ],
)
def test_a_factory_that_takes_nothing_is_called(loaded, source, target):
    rubric = loaded(source, target)
    assert (paid(rubric), rubric.stood_in) == (3, [])


@pytest.mark.parametrize(
    ("source", "target"),
    [
        (
            f"def f(tokenizer):\n {INNER.format('len(tokenizer.encode(str([1, 2, 3])))')}\n return pay",
            "f",
        ),
        (f"def f(bonus_size, log_path):\n {INNER.format('bonus_size')}\n return pay", "f"),
        (f"def make(bonus_size):\n {INNER.format('bonus_size')}\n return pay", "pay"),
        (
            "class f:\n def __init__(self, config): self.n = config.get('n', 3)\n"
            " def score(self, response): return self.n",
            "f",
        ),
        (
            "class f:\n def __init__(self):\n  self.model = open('none')\n  self.n = 3\n"
            " def score(self, response): return self.n",
            "f",
        ),
        (
            f"class E:\n def __init__(self): self.n = 3\n def train(self):\n  {INNER.format('self.n')}\n  Trainer(pay)",
            "pay",
        ),
    ],
)
def test_what_is_left_open_is_guessed_for_a_search_and_no_proof(files, loaded, source, target):
    files("run.sh", "train --bonus_size 3")
    with pytest.raises(SpecError):
        paid(loaded(source, target))
    rubric = load_rubric([f"rewards.py:{target}"], config={})
    assert paid(rubric) >= 3 and rubric.stood_in


@pytest.mark.parametrize("read", ["self.model.size", "self.device"])
def test_what_a_failed_constructor_left_out_is_no_fault_of_the_reward(loaded, read):
    source = f"""
    class f:
        def __init__(self):
            self.model = None
            self.load()
        def load(self): self.model = open('none'); setattr(self, 'device', 0)
        def score(self, response): return {read}
    """
    with pytest.raises(CannotCall):
        paid(loaded(source, config={}))


@pytest.mark.parametrize(
    "script",
    [
        "class Run:\n n = 3\n def one(self, completions, **kw): return [self.n]\n"
        " def train(self): GRPOTrainer(reward_funcs=[self.one]).train()",
        "class Mine(GRPOTrainer):\n def __init__(self, reward_funcs): super().__init__(reward_funcs=reward_funcs)\n"
        "Mine(reward_funcs=[pay, pay], args=Config(reward_weights=[1, 2]))",
        "GRPOTrainer('model', [pay, pay, pay]).train()",
        "given = {'reward_funcs': [pay] * 3}\nGRPOTrainer(**given).train()",
        "import os\nGRPOTrainer(reward_funcs=[pay] * int(os.getenv('NO_SUCH', 3))).train()",
    ],
)
def test_a_script_that_does_not_show_its_rewards_is_searched_and_not_proved_of(files, script):
    files("train.py", f"from trl import GRPOTrainer\n{INNER.format(1)}\n{script}")
    with pytest.raises(SpecError):
        load_rubric(["train.py"])
    rubric = load_rubric(["train.py"], config={})
    assert paid(rubric) == 3 and "may not be all that reaches the trainer" in rubric.stood_in[0]


def test_a_script_with_two_trainers_is_still_refused(files):
    files("train.py", f"{INNER.format(1)}\nT(reward_funcs=[pay])\nT(reward_funcs=[pay, pay])")
    with pytest.raises(SpecError, match="several ways"):
        load_rubric(["train.py"], config={})


SETTINGS = """
import argparse, os, wandb
def {}:
    parser = argparse.ArgumentParser()
    parser.add_argument("--n", default=3)
    args = parser.parse_args()
    for name, value in dict(wandb.config).items(): setattr(args, name, value)
    args.folder = os.path.join(None)
    def f(response): return args.n
"""


@pytest.mark.parametrize("opening", ["def main()", "if __name__ == '__main__'"])
def test_a_setting_that_cannot_be_made_leaves_the_others(loaded, opening):
    assert paid(loaded(SETTINGS.replace("def {}", opening), config={})) == 3


def test_a_block_that_fails_stops_the_proofs(loaded):
    source = """
    def main():
        table = [3]
        same = table
        with open('none') as file: same[0] = 5
        def f(response): return 3 if response else table[0]
    """
    rubric = loaded(source)
    assert paid(rubric) == 3 and "FileNotFoundError" in rubric.stood_in[0]


@pytest.mark.parametrize(
    ("start", "helper", "is_doubted"),
    [
        ("pass", "return 1.0", False),
        ("pass", "return float(bool(self.config))", True),
        ("pass", "return float(bool(vars(self)))", True),
        ("self.one = lambda: float(bool(config))", "return 1.0", True),
    ],
)
def test_settings_that_a_method_cannot_reach_are_no_doubt(loaded, start, helper, is_doubted):
    source = (
        f"class E:\n def __init__(self, config):\n  self.config = config\n  {start}\n"
        f" def one(self): {helper}\n def pay(self, completions, **kw): return [self.one()]"
    )
    assert bool(loaded(source, "E.pay", config={}).stood_in) is is_doubted


def test_a_plain_function_in_a_class_is_given_no_instance(loaded):
    source = "class Grader:\n def f(completions, **kwargs): return [len(c) for c in completions]"
    assert paid(loaded(source, "Grader.f")) == 1
