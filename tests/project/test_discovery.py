"""Which files of a folder are run."""

import pytest

from rewardspec.language.errors import SpecError
from rewardspec.project.discovery import is_proof_file

MAKER = """
from rewardspec import invariant
def bounded(reward):
    return invariant(lambda: reward() <= 1)
def helper(): ...
"""


@pytest.mark.parametrize(
    ("text", "runs"),
    [
        ("from rewardspec import invariant\n@invariant\ndef c(): ...", True),
        ("from rewardspec import ceiling as most\n@most(at_most=1)\ndef c(): ...", True),
        ("import rewardspec as r\nS = r.Spec('s', abs)\nif __name__ == '__main__': main()", True),
        ("from rewards import REWARD\n__all__ = ['REWARD']", True),
        ("from makers import bounded\nc = bounded(abs)", True),
        ("import makers\nfor f in (abs, int): makers.bounded(f)", True),
        ("from rewardspec import invariant\ndef broken(:", True),
        ("print 'an old script'", False),
        ("from makers import helper\nhelper()", False),
        ("from rewards import REWARD\nresult = Trainer(REWARD).go()", False),
        ("from rewardspec import Spec\ndef run(s: Spec): ...\nrun(None)", False),
        ("from trl import GRPOTrainer\nif __name__ == '__main__': GRPOTrainer().train()", False),
        ("from torch import nn\nclass Net(nn.Module): ...", False),
        ("import train", False),
    ],
)
def test_a_file_is_run_only_if_it_shows_a_claim(tmp_path, text, runs):
    (tmp_path / "makers.py").write_text(MAKER)
    (tmp_path / "file.py").write_text(text)
    assert is_proof_file(tmp_path / "file.py") is runs


def test_a_training_script_with_a_claim_is_an_error(tmp_path):
    (file := tmp_path / "train.py").write_text("S = Spec('s', abs)\ntrainer.train()")
    with pytest.raises(SpecError, match=r"train.py:2: .* calls `trainer.train\(\)`"):
        is_proof_file(file)


@pytest.mark.parametrize(
    ("name", "text", "runs"),
    [
        ("bad.py", "def broken(:", True),
        ("made.py", "from some_package import make_claims\nmake_claims()", True),
        ("train.py", "print('training')", False),
        ("grpo.py", "Trainer().train()", False),
        ("plot.py", "if __name__ == '__main__': draw()", False),
    ],
)
def test_among_the_proofs_only_a_script_is_left_out(tmp_path, name, text, runs):
    (tmp_path / name).write_text(text)
    assert is_proof_file(tmp_path / name, [tmp_path]) is runs
