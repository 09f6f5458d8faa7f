"""Copies an environment into a project whose wheel never asks an index for rewardspec."""

import re
import tomllib
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import tomli_w
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from rewardspec.language.errors import SpecError
from rewardspec.pack.output import HEADER, write_folder
from rewardspec.pack.sources import is_plain, publishable
from rewardspec.project.bundled import CORE, bundled_proofs, bundled_rewards


def pack(env: Path, output: Path | None = None, pin: str | None = None) -> tuple[Path, list[str]]:
    """The folder written, and the files left out because git ignores them.

    Raises SpecError, before it changes anything, on bad input.
    """
    url = _git_url(pin) if pin is not None else None
    project, packages = _read(env)
    output = output or Path("dist", _module_name(project))
    _check_output(env, output)
    documents = list(_documents(env, project))
    names, ignored = publishable(env, [*packages, *documents])
    for name in names:
        if not is_plain(env, name):
            raise SpecError(f"{env / name} is a link, or behind one; put a copy in its place")
    for name in (*documents, *(f"{package}/__init__.py" for package in packages)):
        if name in ignored or not (env / name).exists():
            state = "ignored by git" if name in ignored else "missing"
            raise SpecError(f"{env / name} is {state}, and {env / 'pyproject.toml'} needs it")
    copies = {name: env / name for name in names} | ({} if url else _core())
    wheel = {"packages": packages if url else [*packages, CORE.name, bundled_rewards().name]}
    document = {
        "project": _with_dependencies(project, url),
        "build-system": {"requires": ["hatchling>=1.27,<2"], "build-backend": "hatchling.build"},
        "tool": {
            "hatch": {
                "build": {"ignore-vcs": True, "targets": {"wheel": wheel}},
                "metadata": {"allow-direct-references": True},
            }
        },
    }
    files = {name: path.read_bytes() for name, path in copies.items()}
    write_folder(output, files | {"pyproject.toml": (HEADER + tomli_w.dumps(document)).encode()})
    return output, ignored


def _core() -> dict[str, Path]:
    rewards = bundled_rewards()
    folders = {CORE.name: CORE, rewards.name: rewards, f"{rewards.name}/proofs": bundled_proofs()}
    return {
        f"{package}/{name}": folder / name
        for package, folder in folders.items()
        for name in publishable(folder, ["."])[0]
    }


def _module_name(project: dict[str, Any]) -> str:
    return canonicalize_name(project["name"]).replace("-", "_")


def _read(env: Path) -> tuple[dict[str, Any], list[str]]:
    file = env / "pyproject.toml"
    try:
        text = file.read_text("utf-8-sig")
        document = tomllib.loads(text)
    except (OSError, ValueError) as error:
        raise SpecError(f"{file} cannot be read as TOML: {error}") from None
    if text.startswith(HEADER.partition(",")[0]):
        raise SpecError(f"{env} is already packed; give the environment's own folder")
    project = document.get("project", {})
    if not {"name", "version"} <= project.keys() or project.get("dynamic"):
        raise SpecError(f"{file} needs a [project] with a name, a version and nothing dynamic")
    wheel = document
    for key in ("tool", "hatch", "build", "targets", "wheel"):
        wheel = wheel.get(key, {})
    if extra := sorted(wheel.keys() - {"packages"}):
        raise SpecError(f"{file}: the wheel setting `{extra[0]}` cannot be carried over")
    packages = wheel.get("packages", [_module_name(project)])
    for name in packages:
        if not name.isidentifier() or not (env / name / "__init__.py").is_file():
            raise SpecError(f"{env / name} must be a package directly inside {env}, as prime needs")
    return project, packages


def _documents(env: Path, project: dict[str, Any]) -> Iterator[str]:
    named = [project.get("readme"), project.get("license")]
    names = [x["file"] for x in named if isinstance(x, dict) and "file" in x]
    names += [project["readme"]] if isinstance(project.get("readme"), str) else []
    for pattern in project.get("license-files", ["LICEN[CS]E*", "NOTICE*"]):
        names += (file.relative_to(env).as_posix() for file in env.glob(pattern))
    for name in names:
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise SpecError(f"{name} lies outside {env}; move it inside")
        yield Path(name).as_posix()


def _check_output(env: Path, output: Path) -> None:
    target = output.resolve()
    if any(path.resolve().is_relative_to(target) for path in (env, CORE, Path())):
        raise SpecError(f"{output} holds the environment or the working folder; choose another")
    if any((folder / "__init__.py").exists() for folder in target.parents):
        raise SpecError(f"{output} is inside a package; choose another folder")


def _git_url(pin: str) -> str:
    url, _, commit = pin.removeprefix("git+").rpartition("@")
    parts = urlsplit(url)
    if parts.scheme not in ("https", "ssh", "file") or not re.fullmatch("[0-9a-f]{40}", commit):
        raise SpecError(
            "--pin takes an https, ssh or file URL, then @ and all 40 digits of a commit"
        )
    if parts.password or (parts.username and parts.scheme != "ssh"):
        raise SpecError("--pin has a user name or token in its URL, which would be published")
    return f"git+{url}@{commit}"


def _with_dependencies(project: dict[str, Any], url: str | None) -> dict[str, Any]:
    def replaced(requirements: list[str]) -> list[str]:
        return list(dict.fromkeys(x for text in requirements for x in _replacement(text, url)))

    changed = project | {"dependencies": replaced(project.get("dependencies", []))}
    if extras := project.get("optional-dependencies"):
        changed["optional-dependencies"] = {name: replaced(x) for name, x in extras.items()}
    if changed == project and not any(map(_is_core, project.get("dependencies", []))):
        raise SpecError(f"{project['name']} does not depend on rewardspec, so push it as it is")
    return changed


def _is_core(text: str) -> bool:
    try:
        return canonicalize_name(Requirement(text).name) == "rewardspec"
    except InvalidRequirement:
        raise SpecError(f"the dependency {text!r} is not a valid requirement") from None


def _replacement(text: str, url: str | None) -> list[str]:
    if not _is_core(text):
        return [text]
    wanted = Requirement(text)
    if url:
        extras = f"[{','.join(sorted(wanted.extras))}]" * bool(wanted.extras)
        return [f"rewardspec{extras} @ {url}" + f" ; {wanted.marker}" * bool(wanted.marker)]
    if (version := metadata.version("rewardspec")) not in wanted.specifier:
        raise SpecError(f"the environment needs {text}, and rewardspec {version} is installed")
    return _needs(wanted.extras)


def _needs(extras: set[str]) -> list[str]:
    """What the installed rewardspec requires with these extras, none of it rewardspec."""
    needs = []
    for each in map(Requirement, metadata.requires("rewardspec") or ()):
        if each.marker and not any(each.marker.evaluate({"extra": x}) for x in extras):
            continue
        each.marker = None  # rewardspec's own requirements are marked only by extra
        needs += _needs(each.extras) if _is_core(str(each)) else [str(each)]
    return needs
