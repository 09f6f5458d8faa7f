"""Which matter a task is. A reference is saved with the trace, so it holds no key and no secret."""

import hmac
import os
from functools import lru_cache
from pathlib import Path
from typing import Literal

from agent_liability_gym import lab
from agent_liability_gym.files import MatterError
from agent_liability_gym.matters import SHIPPED, folder, in_split, path_of
from rewardspec_legal.facts import Frozen
from rewardspec_legal.liability.schema import Matter

Split = Literal["public", "train", "holdout"]
Format = Literal["factory", "lab"]

HOLDOUT_VAR = "LIABILITY_HOLDOUT_SEED"
LEAST_SECRET = 16


class Reference(Frozen):
    matter: str
    root: Path | None = None
    """The folder that holds it, unless it is one of the package's own."""
    source: Format = "factory"
    split: Split = "public"
    variant: int = 0

    @property
    def id(self) -> str:
        return self.matter + ("" if self.split == "public" else f"/{self.split}/{self.variant}")

    @property
    def path(self) -> Path:
        return path_of(self.root or SHIPPED, self.matter)

    @property
    def seed(self) -> str | None:
        if self.split == "holdout":
            return hmac.new(_secret(), self.id.encode(), "sha256").hexdigest()
        return self.id if self.split == "train" else None

    def load(self) -> Matter:
        return _load(self, self.seed)


def _secret() -> bytes:
    secret = os.environ.get(HOLDOUT_VAR, "").strip()
    if len(secret) < LEAST_SECRET:
        raise MatterError(
            f"the holdout split needs a secret of {LEAST_SECRET} characters or more in "
            f"{HOLDOUT_VAR}, such as the output of `openssl rand -hex 16`"
        )
    return os.fsencode(secret)


@lru_cache(maxsize=256)
def _load(reference: Reference, seed: str | None) -> Matter:
    path = reference.path
    if reference.source == "lab":
        return lab.load(path, reference.root or SHIPPED)
    if not in_split(path, reference.split):
        raise MatterError(f"{reference.matter} is not in the {reference.split} split")
    return folder(path).matter(seed)
