"""`--mutate` on the weights that a training script writes into its call."""

import json

import pytest


@pytest.mark.slow
def test_inline_weights_are_mutated(project):
    project.write(
        "train.py",
        """
        from trl import GRPOConfig, GRPOTrainer
        def right(completions, answer, **kwargs):
            return [c == a for c, a in zip(completions, answer)]
        GRPOTrainer(reward_funcs=[right], args=GRPOConfig(reward_weights=[2.0], seed=3)).train()
        """,
    )
    project.write(
        "proofs/p.py",
        """
        from rewardspec import invariant, rubric
        REWARD = rubric("../train.py")
        @invariant
        def pays(key: str) -> bool:
            return REWARD(key, key) > 0
        """,
    )
    report = json.loads(project.run("rewardspec prove --mutate --json", status=None))
    fates = {x["after"]: x["fate"] for x in report["mutants"] if x["in"] == "reward_weights"}
    assert fates == {"0.0": "caught", "-2.0": "caught", "2.2": "retuned", "1.8": "retuned"}
