"""Real installs into clean environments, outside the checkout. They need a package index.

Set REWARDSPEC_ALL_INSTALLS=1 to try every pairing of installer and source, which takes minutes.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import vf
from support.server import Server

ROOT = Path(__file__).parents[2]
ENVS = ("crypto_law_howey", "agent_liability_gym")
CLAIM = """
from rewardspec import invariant
@invariant
def either(x: bool) -> bool:
    return x or not x
"""

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("uv"), reason="needs uv")]
thorough = pytest.mark.skipif(
    not os.environ.get("REWARDSPEC_ALL_INSTALLS"), reason="set REWARDSPEC_ALL_INSTALLS=1"
)


def run(*command, cwd):
    done = subprocess.run([str(x) for x in command], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree, as a git repository of its own."""
    folder = tmp_path_factory.mktemp("repository")
    for name in ("spec", "reward", "envs", "proofs"):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.org")
    for step in (("init",), ("add", "."), (*identity, "commit", "--no-gpg-sign", "-m", "All")):
        run("git", *step, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheels(repository):
    """Built by way of the source distributions."""
    run("uv", "build", "--all-packages", cwd=repository)
    return {file.name.split("-")[0]: file for file in (repository / "dist").glob("*.whl")}


def install(installer, folder, *requirements):
    python = folder / "venv/bin/python"
    run(
        "uv",
        "venv",
        "--python",
        sys.executable,
        "venv",
        *["--seed"] * (installer == "pip"),
        cwd=folder,
    )
    if installer == "pip":
        run(python, "-m", "pip", "install", "--no-compile", *requirements, cwd=folder)
    else:
        run("uv", "pip", "install", "--python", python, *requirements, cwd=folder)
    return python.parent


def check_proofs(bin, folder):
    def proved(*flags):
        command = (bin / "python", "-m", "rewardspec", "prove", "--json", "--timeout", "120")
        return [x["name"] for x in json.loads(run(*command, *flags, cwd=folder))["results"]]

    (folder / "mine.py").write_text(CLAIM)
    (folder / "pyproject.toml").write_text("[tool.rewardspec.waive]\n'howey.bounded' = 'not ours'")
    assert proved("--bundled", "-k", "bounded") == [
        "howey.bounded",
        "liability.bounded",
        "liability_verdicts.bounded",
    ]
    (folder / "pyproject.toml").unlink()
    assert proved("mine.py") == ["either"]


def check_environment(name, bin, folder, monkeypatch):
    monkeypatch.setattr(vf, "BIN", bin)
    with Server(lambda request: "I decline.") as server:
        result = vf.vf_eval(name.replace("_", "-"), server, folder, "-n", "1", "-r", "1")
    assert result.rewards == [0.0]
    assert server.requests


def test_an_environment_is_run_from_the_install_under_test(tmp_path, monkeypatch):
    with pytest.raises(FileNotFoundError, match="vf-eval"):
        check_environment(ENVS[0], tmp_path / "empty/bin", tmp_path, monkeypatch)


@pytest.mark.parametrize(("installer", "source"), [("pip", "wheel"), ("uv", "git")])
def test_the_core_alone(installer, source, repository, wheels, tmp_path):
    core = wheels["rewardspec"] if source == "wheel" else f"git+{repository.as_uri()}"
    bin = install(installer, tmp_path, core)
    assert "prove" in run(bin / "rewardspec", "--help", cwd=tmp_path)
    assert not list(tmp_path.glob("venv/lib/*/site-packages/verifiers"))
    check_proofs(bin, tmp_path)


@thorough
@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.parametrize("installer", ["uv", "pip"])
def test_both_environments(installer, source, repository, wheels, tmp_path, monkeypatch):
    url = f"git+{repository.as_uri()}"
    urls = [url] * (installer == "pip") + [f"{url}#subdirectory=envs/{name}" for name in ENVS]
    bin = install(installer, tmp_path, *(wheels.values() if source == "wheel" else urls))
    check_proofs(bin, tmp_path)
    for name in ENVS:
        check_environment(name, bin, tmp_path, monkeypatch)


@pytest.mark.parametrize(
    ("name", "pinned"),
    [
        (ENVS[0], False),
        pytest.param(ENVS[1], False, marks=thorough),
        pytest.param(ENVS[0], True, marks=thorough),
    ],
)
def test_a_packed_wheel_alone(name, pinned, repository, tmp_path, monkeypatch):
    commit = run("git", "rev-parse", "HEAD", cwd=repository).strip()
    pin = ["--pin", f"{repository.as_uri()}@{commit}"] * pinned
    run(sys.executable, "-m", "rewardspec", "pack", f"envs/{name}", *pin, cwd=repository)
    # The very command that `prime env push` runs, in the folder that it would be given.
    packed = repository / "dist" / name
    run("uv", "build", "--wheel", "--out-dir", "dist", cwd=packed)
    bin = install("uv", tmp_path, *packed.glob("dist/*.whl"))
    assert bool(list(tmp_path.glob("venv/lib/*/site-packages/rewardspec-*"))) == pinned
    check_proofs(bin, tmp_path)
    check_environment(name, bin, tmp_path, monkeypatch)
