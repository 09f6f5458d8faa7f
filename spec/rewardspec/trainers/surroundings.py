"""What the files beside a reward show of the trainer that calls it."""

import re
from pathlib import Path

_TRL = {b"trl", b"unsloth", b"swift", b"axolotl"}
_TRAIN_BY_THEMSELVES = {b"mlx", b"mlx_lm", b"jax", b"flax", b"tunix", b"tinker", b"torchtune"}
_IMPORT = re.compile(rb"^\s*(?:from|import) (\w+)", re.MULTILINE)
_OWN_LOOP = re.compile(rb"\.backward\(")
_MOST_FILES = 200


def other_trainer_than_trl(file: str) -> str | None:
    """What shows that the project has a trainer of its own, unless it also imports TRL."""
    own = Path(file)
    if not own.is_file():
        return None
    sign = None
    for each in [own, *sorted(own.parent.glob("*.py"))[:_MOST_FILES]]:
        text = each.read_bytes() if each.is_file() else b""
        imported = set(_IMPORT.findall(text))
        if imported & _TRL:
            return None
        if libraries := imported & _TRAIN_BY_THEMSELVES:
            sign = sign or f"{each.name} imports {min(libraries).decode()}"
        elif _OWN_LOOP.search(text):
            sign = sign or f"{each.name} has a training loop"
    return sign
