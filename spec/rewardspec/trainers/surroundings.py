"""What the files beside a reward show of its project, and of the trainer that calls it."""

import contextlib
import itertools
import re
import stat
import sys
from collections.abc import Iterator
from importlib.machinery import PathFinder
from pathlib import Path

from rewardspec.source.folders import python_files

_TRL = {b"trl", b"unsloth", b"swift", b"axolotl"}
_TRAIN_BY_THEMSELVES = {b"mlx", b"mlx_lm", b"jax", b"flax", b"tunix", b"tinker", b"torchtune"}
_IMPORT = re.compile(rb"^\s*(?:from|import) (\w+)", re.MULTILINE)
_OWN_LOOP = re.compile(rb"\.backward\(")
_OPENS_PROMPTS = re.compile(rb"\b(system_prompt|few_shot)=(?!None\b)")
_MOST_FILES, _LARGEST_FILE = 1000, 1_000_000
_DOTTED_IMPORT = re.compile(rb"^\s*(?:from|import) (\w[\w.]*)", re.MULTILINE)


def project_folders(file: Path) -> list[Path]:
    """From the file's own up to the project's top. What lies above that is somebody else's."""
    folders = []
    for folder in file.parents[:-1]:
        if folder == Path.home() or folder.stat().st_mode & stat.S_ISVTX:  # shared, as /tmp is
            break
        folders += [folder, folder / "src"]
        if (folder / ".git").exists():
            break
    return folders


def import_roots(file: Path) -> Iterator[Path]:
    """The folders above a file that hold what it imports, where that is not installed."""
    folders = project_folders(file)
    for dotted in dict.fromkeys(_DOTTED_IMPORT.findall(file.read_bytes())):
        top, path = dotted.decode().partition(".")[0], dotted.decode().replace(".", "/")
        # A folder with no `__init__.py` is no package yet: `verl/verl` is a usual layout.
        if top in sys.stdlib_module_names or top in sys.modules or _has_code(top):
            continue
        names = (f"{path}.py", f"{path}/__init__.py", f"{top}/__init__.py")
        above = (x for x in folders if any((x / name).is_file() for name in names))
        others = itertools.chain(_installable(folders, top), _put_on_the_path(file, top))
        yield from itertools.islice(itertools.chain(above, others), 1)


def _has_code(module: str) -> bool:
    spec = PathFinder.find_spec(module)
    return bool(spec and spec.origin)


def _put_on_the_path(file: Path, module: str) -> Iterator[Path]:
    """A file may add a folder of its project to `sys.path` by where that lies on another machine."""
    root = project_root(file) if b"sys.path" in file.read_bytes() else None
    found = [x.parent for x in (python_files(root) if root else ()) if x.stem == module]
    if len(found) == 1 and not (found[0] / "__init__.py").exists():
        yield found[0]


def _installable(folders: list[Path], package: str) -> Iterator[Path]:
    """Where the repository keeps a package that its users install with `pip install -e`."""
    is_repository = len(folders) > 1 and (folders[-2] / ".git").exists()
    for folder in folders if is_repository else ():
        for pattern in (f"*/{package}/__init__.py", f"*/src/{package}/__init__.py"):
            for found in sorted(folder.glob(pattern)):
                project = folder / found.relative_to(folder).parts[0]
                if (project / "setup.py").exists() or (project / "pyproject.toml").exists():
                    yield found.parents[1]


def imports_verifiers(file: str) -> bool:
    return Path(file).is_file() and b"verifiers" in _IMPORT.findall(Path(file).read_bytes())


def opens_prompts(file: str) -> bool:
    """Whether it gives an environment messages to put before each prompt."""
    return Path(file).is_file() and bool(_OPENS_PROMPTS.search(Path(file).read_bytes()))


def project_root(file: Path) -> Path | None:
    """The repository that holds a file, or else the working folder if that does."""
    folders = project_folders(file)
    if folders and (folders[-2] / ".git").exists():
        return folders[-2]
    return Path.cwd() if Path.cwd() in folders else None


def project_texts(file: Path, suffixes: tuple[str, ...] = (".py",)) -> Iterator[tuple[Path, bytes]]:
    """The file, those beside it, and then the others of its project."""
    if not file.is_file():
        return
    root = project_root(file)
    beside = (x for x in sorted(file.parent.iterdir()) if x.suffix in suffixes)
    found = itertools.chain([file], beside, python_files(root, suffixes) if root else ())
    seen: set[Path] = set()
    for each in itertools.islice(found, _MOST_FILES * len(suffixes)):
        with contextlib.suppress(OSError):
            if each not in seen and each.stat().st_size < _LARGEST_FILE:
                seen.add(each)
                yield each, each.read_bytes()


def imports_trl(file: str, forks: bool = True) -> bool:
    """Without `forks`, swift does not count, since it passes text for any prompt."""
    imported = {name for _, text in project_texts(Path(file)) for name in _IMPORT.findall(text)}
    return bool(imported & _TRL) and (forks or b"swift" not in imported)


def is_for_swift(file: str) -> bool:
    """Whether the file imports ms-swift, or its project imports that and not TRL."""
    imports = [set(_IMPORT.findall(text)) for _, text in project_texts(Path(file))]
    own, every = next(iter(imports), set()), set().union(*imports)
    return b"swift" in own or (b"swift" in every and b"trl" not in every)


def other_caller_than_trl(file: str, function: str) -> str | None:
    """What shows that a function is called by the project's own code."""
    own = Path(file)
    if not own.is_file():
        return None
    sign = None
    for each, text in project_texts(own):
        imported = set(_IMPORT.findall(text))
        if imported & _TRL and (each.parent == own.parent or function.encode() in text):
            return None
        if libraries := imported & _TRAIN_BY_THEMSELVES:
            sign = sign or f"{each.name} imports {min(libraries).decode()}"
        elif _OWN_LOOP.search(text):
            sign = sign or f"{each.name} has a training loop"
    if function.startswith("_") and f"self.{function}(".encode() in own.read_bytes():
        sign = sign or "its own class calls it"
    return sign
