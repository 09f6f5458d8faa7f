"""The pytest plugin: one test item for each claim.

pytest loads this module in every project, so it imports nothing of the prover's until it meets a
claim.
"""

import contextlib
from collections.abc import Generator
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import pytest

from rewardspec.language.invariant import mark_of
from rewardspec.language.spec import Spec


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("rewardspec").addoption(
        "--allow-effects",
        action="store_true",
        help="let claims use the network, start programs and change files, on made-up inputs",
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "rewardspec: a claim that rewardspec proves")


@cache
def _proof_paths(root: Path) -> tuple[Path, ...]:
    """Empty for a project with no settings whose `proofs` folder is about something else."""
    files = [root / "pyproject.toml", *(root / "proofs").rglob("*.py")]
    if not any(map(_mentions_us, files)):
        return ()
    if not _mentions_us(files[0], b"[tool.rewardspec"):
        return ((root / "proofs").resolve(),) if any(map(_mentions_us, files[1:])) else ()
    from rewardspec.language.errors import SpecError
    from rewardspec.project.settings import load_settings

    try:
        return tuple(path.resolve() for path in load_settings(root).paths)
    except SpecError as error:
        raise pytest.UsageError(str(error)) from None


def _mentions_us(file: Path, word: bytes = b"rewardspec") -> bool:
    with contextlib.suppress(OSError):
        return word in file.read_bytes()
    return False


def _is_proof_file(file: Path, config: pytest.Config) -> bool:
    paths = _proof_paths(config.rootpath)
    return (
        bool(paths)
        and file.suffix == ".py"
        and not file.name.startswith((".", "__"))
        and not any(file.match(x) for x in ("conftest.py", *config.getini("python_files")))
        and any(map(file.resolve().is_relative_to, paths))
        and (file.resolve() in paths or _shows_claims(file, config.rootpath))
    )


def _shows_claims(file: Path, root: Path) -> bool:
    from rewardspec.language.errors import SpecError
    from rewardspec.project.discovery import is_proof_file
    from rewardspec.project.settings import load_settings

    try:
        return is_proof_file(file, load_settings(root).proof_folders)
    except SpecError as error:
        raise pytest.UsageError(str(error)) from None


@pytest.hookimpl(hookwrapper=True)
def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> Generator[None, Any, None]:
    """A proof file is loaded only as `rewardspec prove` loads it, even if it is named directly."""
    outcome = yield
    if _is_proof_file(file_path, parent.config):
        from rewardspec.pytest_plugin.items import ProofFile

        others = [x for x in outcome.get_result() if type(x) is not pytest.Module]
        outcome.force_result([*others, ProofFile.from_parent(parent, path=file_path)])


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makeitem(collector: pytest.Collector, obj: object) -> list[pytest.Item] | None:
    """The first claim or Spec in a test module brings the items of them all."""
    # `type`, since `isinstance` would wake a lazy proxy that the module has imported.
    is_claim = type(obj) is Spec or (type(obj) is FunctionType and mark_of(obj))
    if not is_claim or not isinstance(collector, pytest.Module):
        return None
    from rewardspec.pytest_plugin.items import items_of

    return items_of(collector)
