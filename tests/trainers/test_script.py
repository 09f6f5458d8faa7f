"""A script is taken only where its text shows which functions and weights reach the trainer."""

import pytest

from rewardspec import SpecError
from rewardspec.trainers import load_rubric
from support.proving import load, reading_of

HEAD = """import argparse, os
from trl import GRPOConfig as Config, GRPOTrainer as T, TrlParser
def f(completions, **kw): return [float("a" in c) for c in completions]
"""
TRAIN = "T(reward_funcs=[f, f], args=c).train()"


@pytest.mark.parametrize(
    ("script", "weights"),
    [
        ("T('model', reward_funcs=[f, f]).train()", [1, 1]),
        (f"smoke = Config(reward_weights=[3, 3])\nc = Config()\n{TRAIN}", [1, 1]),
        (
            f"smoke = Config(reward_weights=[3, 3])\nc = Config(reward_weights=[5, 1])\n{TRAIN}",
            [5, 1],
        ),
        (f"c = Config(reward_weights=[1, 1])\nc.reward_weights = [5, 1]\n{TRAIN}", [5, 1]),
        (f"c = Config(reward_weights=[5, 1], **more)\nprint(c, c.seed)\n{TRAIN}", [5, 1]),
        (f"w = [5]\nw.append(1)\nc = Config(reward_weights=w)\nprint(w)\n{TRAIN}", [5, 1]),
        (f"def main(a):\n c = Config(reward_weights=[5, 1], seed=a)\n {TRAIN}\nmain(3)", [5, 1]),
        (f"def main(w=5):\n c = Config(reward_weights=[w, 1])\n {TRAIN}\nmain()", [5, 1]),
        (
            f"if __name__ == '__main__':\n w = [5, 1]\n c = Config(reward_weights=w)\n {TRAIN}",
            [5, 1],
        ),
        (f"c = Config(reward_weights=[5, 1])\ndef main():\n {TRAIN}\nmain()", [5, 1]),
    ],
)
def test_the_weights_are_those_that_reach_the_trainer(files, script, weights):
    files("train.py", HEAD + script)
    assert [term.weight for term in load_rubric(["train.py"]).terms] == weights


@pytest.mark.parametrize(
    ("script", "line"),
    [
        (f"def build(w=None):\n c = Config(reward_weights=w)\n {TRAIN}\nbuild([5, 1])", 7),
        (f"def main(w=None):\n c = Config(reward_weights=w)\n {TRAIN}\nfire.Fire(main)", 7),
        (f"class MyConfig(Config): pass\nc = MyConfig()\n{TRAIN}", 5),
        ("from mine import MyTrainer\nMyTrainer(reward_funcs=[f, f]).train()", 5),
        (f"from cfg import c\n{TRAIN}", 5),
        (f"(c,) = TrlParser(Config).parse_args_and_config()\n{TRAIN}", 4),
        (f"c = Config(**settings)\n{TRAIN}", 4),
        ("T(reward_funcs=[f, f], **rest).train()", 4),
        (f"c = Config(reward_weights=[1, 1])\nc.reward_weights[0] = 5\n{TRAIN}", 5),
        (f"c = Config()\nif hard: c.reward_weights = [5, 1]\n{TRAIN}", 5),
        (f"c = Config()\n{TRAIN}\nc.reward_weights = [5, 1]", 6),
        (f"c = Config()\nfor k, v in more: setattr(c, k, v)\n{TRAIN}", 5),
        (f"c = Config()\nc = dataclasses.replace(c, **more)\n{TRAIN}", 6),
        (f"c = Config(multi_objective_aggregation='normalize_then_sum')\n{TRAIN}", 4),
        (f"w = [5, 1]\nc = Config(reward_weights=w)\n{TRAIN}\nw = [1, 1]", 7),
        (f"w = [5, 1]\nc = Config(reward_weights=w)\nw = [1, 1]\n{TRAIN}", 6),
        (f"w = [1, 1]\nv = w\nv[0] = 5\nc = Config(reward_weights=w)\n{TRAIN}", 5),
        (f"w = [1, 1]\ndef step(): w[0] = 5\nc = Config(reward_weights=w)\n{TRAIN}", 5),
        (
            f"w = 1\nif __name__ == '__main__':\n w = 5\n c = Config(reward_weights=[w, 1])\n {TRAIN}",
            6,
        ),
        *(
            (f"w = 1\nif {test}: {a}\nelse: {b}\nc = Config(reward_weights=[w, 1])\n{TRAIN}", 5)
            for test, a, b in [
                ("__name__ == '__main__'", "pass", "w = 5"),
                ("__name__ != '__main__'", "w = 5", "pass"),
                ("__name__ in ('__main__', '__mp_main__')", "w = 5", "pass"),
            ]
        ),
        (f"m = __name__ == '__main__'\nc = Config(reward_weights=[5 if m else 1, 1])\n{TRAIN}", 4),
        (f"a = argparse.ArgumentParser().parse_args()\nc = Config(reward_weights=a.w)\n{TRAIN}", 4),
        ("from mine import tweak\nt = T(reward_funcs=[f, f])\ntweak(t)", 6),
        ("t = T(reward_funcs=[f, f])\nt.reward_weights[0] = 5", 5),
        ("t = T(reward_funcs=[f, f])\nt.reward_weights[0].fill_(5)", 5),
        ("t = T(reward_funcs=[f, f])\nt._calculate_rewards = scaled", 5),
        ("t = T(reward_funcs=[f, f])\nt.reward_funcs.append(f)", 5),
        ("fs = [f, f]\nT(reward_funcs=fs).train()\nfs = [f]", 6),
        ("fs = [f]\ndef main():\n fs.append(f)\n T(reward_funcs=fs).train()\nmain()", 8),
        ("T(reward_funcs=[f]).train()\nT(reward_funcs=[f, f]).train()", 5),
        ("T(reward_funcs=[f, f]).train()\ndef f(completions, **kw): return []", 5),
    ],
)
def test_any_other_script_is_refused_with_a_remedy_that_works(files, script, line):
    files("train.py", HEAD + script)
    with pytest.raises(SpecError, match=rf"train.py:{line}: .* Name the functions.* --weights"):
        load_rubric(["train.py"])
    assert [term.weight for term in load_rubric(["train.py:[f, f]"], [5, 1]).terms] == [5, 1]


def test_what_an_imported_file_sets_is_state(files):
    files("pay.py", "W = 1\ndef f(completions, **kw): return [W for _ in completions]")
    files("overrides.py", "import pay\npay.W = 5")
    files("train.py", "import overrides, pay\nTrainer(reward_funcs=pay.f).train()")
    module = load("R = rubric('train.py')\n@invariant\ndef claim(a: str): return R(a) == 1")
    assert "overrides.py:2 can change" in reading_of(module.claim).unsupported[0].cause


@pytest.mark.parametrize(
    "script",
    [
        "cb = Cb()\nt = T(reward_funcs=[f], callbacks=[cb])\ncb.keep(t)",
        "t: T = T(reward_funcs=[f])\nt.add_callback(Cb(t))",
        "def build(): return T(reward_funcs=[f])\nCb(build())",
        "def main():\n from mine import Cb\n t = T(reward_funcs=[f])\n Cb(t)\nmain()",
    ],
)
def test_a_trainer_that_another_file_may_reweigh_is_refused(files, script):
    files("mine.py", "class Cb:\n def on_step_end(self): self.trainer.reward_weights[0] = 2")
    files("train.py", f"{HEAD}from mine import Cb\n{script}")
    with pytest.raises(SpecError, match=r"mine.py:2 may change its rewards"):
        load_rubric(["train.py"])


@pytest.mark.parametrize(
    "rewards",
    [
        "[x for name, x in vars(pay).items() if name.endswith('_reward')]",
        "FROM_DICT",
        "[One()] + [x() for x in Base.__subclasses__() if x is not One]",
    ],
)
def test_rewards_that_nothing_names_are_loaded(files, rewards):
    body = "(completions, **kw): return [1.0 for _ in completions]"
    files("pay.py", f"def a_reward{body}\ndef b_reward{body}")
    files(
        "train.py",
        f"{HEAD}import pay\nFROM_DICT = [pay.__dict__[x] for x in ('a_reward', 'b_reward')]\n"
        f"class Base:\n def __call__{body.replace('(', '(self, ', 1)}\n"
        f"class One(Base): pass\nclass Two(Base): pass\nT(reward_funcs={rewards}).train()",
    )
    assert load_rubric(["train.py"]).score(["a"], {})[0].total == 2


@pytest.mark.parametrize("holder", ["import cfg", "class cfg: W = 1"])
def test_settings_that_are_handed_to_another_file_are_state(files, holder):
    files("cfg.py", "W = 1")
    files("util.py", "def apply(owner, name): setattr(owner, name, 5)")
    files(
        "train.py",
        f"{holder}\nfrom util import apply\ndef f(completions, **kw): return [cfg.W for _ in completions]\n"
        "def main(): apply(cfg, 'W')\nif __name__ == '__main__': main()",
    )
    module = load("R = rubric('train.py:f')\n@invariant\ndef claim(a: str): return R(a) == 1")
    assert "train.py:4 can change" in reading_of(module.claim).unsupported[0].cause


@pytest.mark.parametrize(
    ("line", "is_doubted"), [("self.rubric.add_reward_func(len)", True), ("self.turns = 1", False)]
)
def test_an_environment_of_another_file_may_add_to_the_rubric(files, line, is_doubted):
    files("mine.py", f"class Env:\n def __init__(self, rubric): {line}")
    files(
        "env.py",
        "from mine import Env\ndef f(completion, **kw): return 1.0\n"
        "def load_environment(): return Env(rubric=[f])",
    )
    assert ("mine.py:2 may change" in str(load_rubric(["env.py"]).stood_in)) is is_doubted


@pytest.mark.parametrize(
    ("environment", "is_doubted"),
    [
        ("class E:\n def reset(self): pass", False),
        ("class E:\n def get_reward(self): return 2", True),
        ("from games import Base\nclass E(Base): pass", True),
        ("from games import E", True),
    ],
)
def test_an_environment_may_add_a_reward_of_its_own(files, environment, is_doubted):
    files("train.py", f"{HEAD}{environment}\nT(reward_funcs=[f], environment_factory=E).train()")
    assert any("`get_reward`" in x for x in load_rubric(["train.py"]).stood_in) is is_doubted
