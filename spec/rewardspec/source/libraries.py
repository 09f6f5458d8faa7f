"""Tells the code that a fingerprint knows by its name from the code that it reads."""

import json
import sys
from functools import cache
from importlib import metadata
from importlib.machinery import PathFinder
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from rewardspec.source.coverage import is_native
from rewardspec.source.origin import is_standard_module, is_users

LIBRARIES = frozenset(
    {"annotated_types", "pydantic", "pydantic_core", "rewardspec", "typing_extensions", "verifiers"}
    | {"jax", "numpy", "pandas", "regex", "scipy", "sklearn", "sympy", "torch", "transformers"}
)
"""Code from these packages, and from the standard library, counts by its name alone."""


def library_named(module: str | None) -> str | None:
    """The name of the library that a module belongs to, or None for the user's own code."""
    top = (module or "builtins").partition(".")[0]
    if is_standard_module(top):
        return top.lstrip("_")
    if top in LIBRARIES and _is_a_namesake(top):
        return None
    top = {"_regex": "regex", "typing_extensions": "typing"}.get(top, top)
    return top if top in LIBRARIES or top == "typing" else None


def _is_a_namesake(top: str) -> bool:
    """Whether a file of the user's has a library's name. An editable install is the library."""
    spec = getattr(sys.modules.get(top), "__spec__", None) or PathFinder.find_spec(top)
    file = spec and (spec.origin or next(iter(spec.submodule_search_locations or ()), None))
    return bool(file and is_users(file) and not _is_checkout(file))


@cache
def _is_checkout(file: str) -> bool:
    folder = Path(file).parent
    for each in metadata.distributions(name=folder.name):
        url = json.loads(each.read_text("direct_url.json") or "{}").get("url", "-")
        if folder.as_uri().startswith(url):
            return True
    return False


def library_of(value: Any) -> str | None:
    if isinstance(value, FunctionType):  # `functools.wraps` overwrites `__module__`
        return library_named(value.__globals__.get("__name__", "__main__"))
    if isinstance(value, ModuleType):
        return library_named(value.__name__)
    cls = value if isinstance(value, type) else type(value)
    return None if _is_made_for_a_caller(cls) else library_named(cls.__module__)


def _is_made_for_a_caller(cls: type) -> bool:
    """Whether it only bears the name of the standard module that built it, as by `make_dataclass`."""
    held = getattr(sys.modules.get(cls.__module__), "__dict__", {})
    if held.get(cls.__name__) is cls or "." in cls.__qualname__ or is_native(cls):
        return False
    return is_standard_module(cls.__module__ or "") and all(x is not cls for x in held.values())
