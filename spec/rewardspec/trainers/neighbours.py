"""The project's other files that Python would import with a reward, and that could change it.

None of them is run. They are found by a pattern and not by parsing, since a trainer's checkout
has hundreds.
"""

import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from rewardspec.source.definitions import module_at
from rewardspec.trainers.left_out import Part
from rewardspec.trainers.slicing import Body

_IMPORT = re.compile(r"^[ \t]*(?:from (\.*)([\w.]*) )?import (\([^)]*|.*)", re.MULTILINE)
_NAME = re.compile(r"(?:^|[(,])\s*([\w.]+)")
_MOST_READ, _MOST_PARSED = 1000, 30
TOO_LARGE = (
    "the project is large, and only its nearest files were searched for changes to the reward"
)


def _imports(file: Path, package: str) -> Iterator[str]:
    """The dotted names that it imports, with the packages above them. Not all are modules."""
    for dots, source, names in _IMPORT.findall(file.read_text("utf-8", "replace")):
        above = package.split(".")[: package.count(".") + 2 - len(dots)] if dots else []
        for name in _NAME.findall(re.sub("#.*", "", names)) or [""]:
            parts = [x for x in (*above, *source.split("."), *name.split(".")) if x]
            yield from (".".join(parts[: k + 1]) for k in range(len(parts)))


def with_neighbours(parts: Sequence[Part], homes: Sequence[str]) -> tuple[list[Part], list[str]]:
    """The parts that some modules import, and the other files that import one of those.

    Also gives a note, if the project is too large for all of them.
    """
    modules = {str(x.names.get("__name__")): x for x in parts if x.is_module}
    packages = {name: x.names.get("__package__") or "" for name, x in modules.items()}
    files = {name: Path(x.file) for name, x in modules.items()}
    roots = {
        file.parents[min(len(file.parents) - 1, packages[name].count(".") + bool(packages[name]))]
        for name, file in files.items()
    }
    used = {name for name, part in modules.items() if part.ran}
    waiting = [x for x in files if any(f"{home}.".startswith(f"{x}.") for home in homes)]
    seen, found = set(waiting), []
    for name in waiting:  # the list grows meanwhile
        imported = dict.fromkeys(_imports(files[name], packages[name]))
        if name not in modules and not used.isdisjoint(imported):
            found.append(name)
        for other in (x for x in imported if x not in seen):
            seen.add(other)
            stems = (root.joinpath(*other.split(".")) for root in sorted(roots))
            places = (x for stem in stems for x in (stem / "__init__.py", stem.with_suffix(".py")))
            if other in modules:
                waiting.append(other)
            elif len(waiting) >= _MOST_READ or other in sys.modules:
                continue
            elif file := next(filter(Path.is_file, places), None):
                is_package = file.name == "__init__.py"
                files[other], packages[other] = (
                    file,
                    other if is_package else other.rpartition(".")[0],
                )
                waiting.append(other)
    unloaded = [
        Part(module.file, module.tree, names, [], Body(module.tree.body).statements)
        for name in found[:_MOST_PARSED]
        for names in [{"__name__": name, "__package__": packages[name]}]
        if (module := module_at(str(files[name])))
    ]
    is_whole = len(found) <= _MOST_PARSED and len(waiting) < _MOST_READ
    own = [x for x in parts if not x.is_module or x.names.get("__name__") in seen]
    return [*own, *unloaded], [] if is_whole else [TOO_LARGE]
