"""What `rewardspec pack` writes, and what it refuses."""

import hashlib
import json
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner

from rewardspec.cli import main
from rewardspec.pack.output import MANIFEST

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


def test_packing_again_deletes_only_what_pack_wrote(env):
    (old := env / "crypto_law_howey/old/data.txt").parent.mkdir()
    old.write_text("old")
    assert pack(env, "-o", "out").exit_code == 0
    own = [Path("out", name) for name in ("NOTES.md", ".git/HEAD", "crypto_law_howey/mine.txt")]
    for file in own:
        file.parent.mkdir(exist_ok=True)
        file.write_text("mine")
    old.unlink()
    assert pack(env, "-o", "out").exit_code == 0
    assert [file.read_text() for file in own] == ["mine"] * 3
    assert not Path("out/crypto_law_howey/old").exists()
    for name, source in [("mine.txt", "theirs"), ("__init__.py", None)]:
        (edited := Path("out/crypto_law_howey", name)).write_text("mine")
        if source:
            (env / "crypto_law_howey" / name).write_text(source)
        result = pack(env, "-o", "out")
        assert result.exit_code == 2 and f"{name} holds work" in result.output
        assert edited.read_text() == "mine"
        edited.unlink()


@pytest.mark.parametrize("name", ["../kept.txt", "linked/kept.txt"])
def test_a_manifest_reaches_nothing_outside_its_folder(env, name):
    Path("kept.txt").write_text("")
    Path("out").mkdir()
    Path("out/linked").symlink_to("..")
    Path("out", MANIFEST).write_text(json.dumps({name: hashlib.sha256().hexdigest()[:16]}))
    assert pack(env, "-o", "out").exit_code == 2 and Path("kept.txt").exists()


@pytest.mark.parametrize("rules", [".gitignore", ".git/info/exclude", "env/.gitignore"])
def test_what_git_ignores_is_left_out_and_named(env, rules):
    if not rules.startswith("env"):
        subprocess.run(["git", "init", "-q"], check=True)
    Path(rules).parent.mkdir(exist_ok=True)
    Path(rules).write_text("secrets.json\nlatest\n")
    (env / "crypto_law_howey/secrets.json").write_text("{}")
    (env / "crypto_law_howey/latest").symlink_to("secrets.json")
    result = pack(env, "-o", "out")
    assert result.exit_code == 0 and "Left out crypto_law_howey/secrets.json" in result.output
    assert not [*Path("out").rglob("secrets.json"), *Path("out").rglob("latest")]


@pytest.mark.parametrize(
    ("link", "target"),
    [
        ("crypto_law_howey/keys", "private"),
        ("crypto_law_howey/a", "private/a"),
        ("NOTICE", "private/a"),
    ],
)
def test_a_link_is_refused(env, link, target):
    Path("private").mkdir()
    Path("private/a").write_text("secret")
    (env / link).unlink(missing_ok=True)
    (env / link).symlink_to(Path(target).absolute())
    result = pack(env, "-o", "out")
    assert result.exit_code == 2 and "is a link" in result.output and not Path("out").exists()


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
