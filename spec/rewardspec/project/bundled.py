"""Finds the legal rewards that are installed with rewardspec, and their proofs."""

from importlib.util import find_spec
from pathlib import Path

import rewardspec

CORE = Path(rewardspec.__file__).parent


def bundled_rewards() -> Path:
    spec = find_spec("rewardspec_legal")
    return Path(spec.origin).parent if spec and spec.origin else CORE.with_name("rewardspec_legal")


def bundled_proofs() -> Path:
    """A wheel carries them inside the rewards' package. An editable install has the checkout's."""
    rewards = bundled_rewards()
    editable = rewards.parent != CORE.parent
    return (rewards.parent.parent if editable else rewards) / "proofs"
