"""Writes the manual's table of modelled functions from the registry.

cd tests && python -m support.supported
"""

import importlib
import re

from rewardspec.prover.python import library
from rewardspec.prover.python.state import registry
from support.proving import ROOT

PAGE = ROOT / "docs/prover.md"
MODULES = [
    "builtins", "math", "statistics", "fractions", "decimal", "re", "json", "difflib", "unicodedata", "collections",
    "itertools", "functools", "dataclasses", "types", "typing", "asyncio", "threading",
    "concurrent.futures", "pathlib", "logging", "warnings", "traceback", "pprint", "contextlib", "signal",
    "time", "random", "os", "os.path", "importlib.util", "ast", "numpy", "numpy.linalg", "numpy.random",
]  # fmt: skip
_ELSEWHERE = {"assume", "__setattr__", "open", "maketrans"}
"""Not found by name in a module. The manual tells of them in prose, or under their class."""
_CLASS_NAMES = {
    "mappingproxy": "types.MappingProxyType",
    "_Environ": "os.environ",
    "TextIOWrapper": "open(...)",
}
_HEADING = "| Module or type | Modelled |\n|---|---|\n"


def is_internal(model):
    """It is for rewardspec's own code, or for a package that may be absent and is told of in prose."""
    module = getattr(model.work, "func", model.work).__module__
    is_optional = module.endswith((".packages", "_package"))
    return is_optional or not module.startswith("rewardspec.prover.python.")


def table():
    modules = {name: importlib.import_module(name) for name in MODULES}
    library.load_optional()
    rows = {name: set() for name in modules}
    for target, model in registry.FUNCTIONS.values():
        homes = [name for name, module in modules.items() if vars(module).get(model.name) is target]
        if homes and not is_internal(model):  # one module may have imported it from another
            own = (getattr(target, "__module__", None) or "").lstrip("_")
            rows[own if own in homes else homes[0]].add(model.name)
        elif not is_internal(model):
            assert model.name in _ELSEWHERE, f"add the module of {model.name} to MODULES"
    for cls, name in (key for key in registry.METHODS if "regex" not in key[0].__module__):
        if not is_internal(registry.METHODS[cls, name]):
            rows.setdefault(_name_of(cls), set()).add(name)
    rows["str"].add(str.maketrans.__name__)
    names = {key: sorted(x for x in found if not x.startswith("_")) for key, found in rows.items()}
    order = [*modules, *sorted(rows.keys() - modules.keys())]
    return _HEADING + "".join(
        f"| `{key}` | {', '.join(f'`{name}`' for name in names[key])} |\n"
        for key in order
        if names[key]
    )


def _name_of(cls):
    module = cls.__module__.partition(".")[0]
    name = cls.__name__ if module == "builtins" else f"{module}.{cls.__name__.rstrip('_')}"
    return _CLASS_NAMES.get(cls.__name__, name)


if __name__ == "__main__":
    old = re.compile(rf"{re.escape(_HEADING)}(?:\|.*\n)*")
    PAGE.write_text(old.sub(lambda _: table(), PAGE.read_text()))
