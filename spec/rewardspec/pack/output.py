"""Writes the packed folder. It replaces or deletes a file only if an earlier pack wrote it."""

import contextlib
import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

from pydantic import TypeAdapter

from rewardspec.language.errors import SpecError
from rewardspec.pack.sources import is_plain

MANIFEST = ".rewardspec-pack.json"
"""The digest of each file that was written."""
HEADER = "# Written by `rewardspec pack`, which writes it anew each time.\n"


def write_folder(output: Path, files: Mapping[str, bytes]) -> None:
    """Raises SpecError, before it changes anything, if someone else's work would be lost."""
    earlier = _manifest(output)
    digests = {name: _digest(content) for name, content in files.items()}
    for name in sorted({*earlier, *digests, MANIFEST}):
        if not is_plain(output, name):
            raise SpecError(f"{output / name} is behind a link; choose another folder")
        if name == MANIFEST or not (path := output / name).exists():
            continue
        content = path.read_bytes()
        # `prime env push --auto-bump` edits the version, and the header gives fair warning.
        bumped = name == "pyproject.toml" and content.startswith(HEADER.encode())
        if _digest(content) not in (earlier.get(name), digests.get(name)) and not bumped:
            raise SpecError(
                f"{path} holds work that `rewardspec pack` did not write; "
                "move it away, or choose another folder"
            )
    output.mkdir(parents=True, exist_ok=True)
    # First the names, so that a pack which is cut short can be run again.
    (output / MANIFEST).write_text(json.dumps(digests | earlier), "utf-8")
    for name in earlier.keys() - digests.keys():
        (output / name).unlink(missing_ok=True)
        with contextlib.suppress(OSError):  # at the first folder that holds something else
            for folder in Path(name).parents[:-1]:
                (output / folder).rmdir()
    for name, content in files.items():
        (output / name).parent.mkdir(parents=True, exist_ok=True)
        (output / name).write_bytes(content)
    (output / MANIFEST).write_text(json.dumps(digests, indent=0), "utf-8")


def _manifest(output: Path) -> dict[str, str]:
    if (file := output / MANIFEST).is_file():
        try:
            return TypeAdapter(dict[str, str]).validate_json(file.read_bytes())
        except ValueError:
            raise SpecError(f"{file} is damaged; choose another folder") from None
    if output.exists() and any(not x.name.startswith(".") for x in output.iterdir()):
        raise SpecError(
            f"{output} has files that this version of `rewardspec pack` did not write; "
            "move them away, or choose another folder"
        )
    return {}


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
