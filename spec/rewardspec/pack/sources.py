"""Chooses the files to publish. What git ignores may be a secret, and a link may lead to one."""

import os
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from rewardspec.language.errors import SpecError


def publishable(root: Path, names: Sequence[str]) -> tuple[list[str], list[str]]:
    """The files at or below these names, relative to `root`: those to pack, and the ignored."""
    found = [file.relative_to(root).as_posix() for name in names for file in _files(root / name)]
    ignored = _ignored(root, found)
    return [name for name in found if name not in ignored], sorted(ignored)


def is_plain(root: Path, name: str) -> bool:
    """Whether a name leads to that very place in `root`, through no link or `..`."""
    return not Path(name).is_absolute() and (root / name).resolve() == root.resolve() / name


def _files(path: Path) -> Iterator[Path]:
    if path.is_symlink() or not path.is_dir():
        yield path
        return
    for child in sorted(path.iterdir()):
        if not child.name.startswith((".", "__pycache__")) and child.suffix != ".pyc":
            yield from _files(child)


def _ignored(root: Path, names: Sequence[str]) -> set[str]:
    names = [name for name in names if is_plain(root, os.path.dirname(name))]
    try:
        with tempfile.TemporaryDirectory() as scratch:
            repository = []
            # Outside a repository, or in a folder that one ignores, the folder's own rules hold.
            if _git(root, "check-ignore", "--quiet", ".").returncode != 1:
                _git(root, "init", "--bare", scratch)
                repository = ["--git-dir", scratch, "--work-tree", "."]
            done = _git(root, *repository, "check-ignore", "-z", "--stdin", names=names)
    except FileNotFoundError:
        raise SpecError("packing needs git, to tell which files are ignored") from None
    if done.returncode > 1:
        raise SpecError(f"git cannot tell which files are ignored: {os.fsdecode(done.stderr)}")
    return set(os.fsdecode(done.stdout).split("\0")[:-1])


def _git(
    folder: Path, *arguments: str, names: Sequence[str] = ()
) -> subprocess.CompletedProcess[bytes]:
    listed = b"".join(os.fsencode(name) + b"\0" for name in names)
    return subprocess.run(["git", *arguments], cwd=folder, input=listed, capture_output=True)
