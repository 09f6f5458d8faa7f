"""What `rewardspec pack` writes, and what it refuses."""

import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner

from rewardspec.cli import main

ROOT = Path(__file__).parents[2]
COMMIT = "0123456789abcdef0123456789abcdef01234567"


@pytest.fixture
def env(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Path(shutil.copytree(ROOT / "envs/crypto_law_howey", "env"))


def pack(*arguments):
    return CliRunner().invoke(main, ["pack", *map(str, arguments)])


def dependencies(folder):
    return tomllib.loads(Path(folder, "pyproject.toml").read_text())["project"]["dependencies"]


def test_a_bundle_needs_what_the_core_needs_and_takes_no_stray_file(env):
    for name in (".env", "notes.txt", "crypto_law_howey/.env"):
        (env / name).write_text("KEY=secret")
    assert pack(env).exit_code == 0
    out = Path("dist/crypto_law_howey")
    needs = " ".join(dependencies(out))
    assert "rewardspec" not in needs
    assert all(name in needs for name in ("z3-solver", "openai", "mcp", "verifiers"))
    assert (out / "rewardspec_legal/proofs/howey.py").is_file()
    assert not [*out.rglob(".env"), *out.rglob("notes.txt"), *out.rglob("*.pyc")]


def test_a_pin_replaces_a_bundle_and_keeps_what_prime_stored(env):
    assert pack(env, "-o", "out").exit_code == 0
    Path("out/.prime").mkdir()
    Path("out/.prime/state").write_text("kept")
    assert pack(env, "-o", "out", "--pin", f"https://example.org/r.git@{COMMIT}").exit_code == 0
    assert f"rewardspec[verifiers] @ git+https://example.org/r.git@{COMMIT}" in dependencies("out")
    assert not Path("out/rewardspec").exists()
    assert Path("out/.prime/state").read_text() == "kept"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--pin", "https://example.org/r.git@main"], "40 digits"),
        (["--pin", f"https://token@example.org/r.git@{COMMIT}"], "would be published"),
        (["-o", "."], "holds the environment"),
        (["-o", "env/crypto_law_howey/out"], "inside a package"),
        (["-o", "env/examples"], "did not write"),
    ],
)
def test_bad_arguments_change_nothing(env, arguments, cause):
    before = sorted(Path().rglob("*"))
    result = pack(env, *arguments)
    assert (result.exit_code, cause in result.output) == (2, True), result.output
    assert sorted(Path().rglob("*")) == before


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("[verifiers]==", "[verifiers]==9", "is installed"),
        ('"rewardspec[', '"other[', "does not depend on rewardspec"),
        ("[project]", "[project", "cannot be read as TOML"),
        ('["crypto_law_howey"]', '["src/howey"]', "directly inside"),
        ("README.md", "GONE.md", "is missing"),
    ],
)
def test_a_project_that_cannot_be_packed(env, old, new, cause):
    file = env / "pyproject.toml"
    file.write_text(file.read_text().replace(old, new))
    result = pack(env)
    assert (result.exit_code, cause in result.output) == (2, True), result.output


def test_help_imports_nothing_heavy():
    code = (
        "import sys; from rewardspec.cli import main; main(['--help'], standalone_mode=False);"
        "sys.exit(str({'z3', 'hypothesis', 'pydantic', 'rich', 'verifiers'} & set(sys.modules)))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "prove" in done.stdout
    assert done.stderr.strip() == "set()"
