"""Tells which objects hold state that a fingerprint cannot read."""

import struct
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_READ_WHOLE = (object, str, int, float, tuple, list, dict, frozenset, set, BaseException)
_INERT = {"asyncio", "concurrent", "logging", "loguru", "multiprocessing", "thread", "threading"}
"""Modules whose objects, such as loggers and locks, decide no score."""
_POINTER = struct.calcsize("P")


@dataclass(frozen=True)
class Gap:
    """Something that can change a score and leave the fingerprint as it was."""

    name: str
    """The variable, attribute or parameter through which the user's code reaches it."""
    what: str
    path: Path | None = None
    """The file or folder, if that is what it is."""
    advice: str = "Build it inside a function from plain values"


def is_inert(value: Any) -> bool:
    return type(value).__module__.partition(".")[0].lstrip("_") in _INERT


def is_made_to_order(value: Any) -> bool:
    """Whether a library built this callable for the user, so that its name does not say what it does."""
    if type(value).__name__ == "ufunc":
        return str(value.__name__).endswith("(vectorized)")  # by `np.frompyfunc`
    own = getattr(value, "__dict__", {})
    if not callable(value) or "__name__" not in own or "__wrapped__" in own:
        return False
    is_type = type(value).__module__ in ("typing", "typing_extensions")
    home = sys.modules.get(getattr(value, "__module__", ""))
    return not is_type and getattr(home, own["__name__"], None) is not value


def has_native_state(value: Any) -> bool:
    """Whether a class written in C keeps more in the object than its attributes show."""
    return any(_grows(cls) for cls in type(value).__mro__ if cls not in _READ_WHOLE)


def has_state(value: Any) -> bool:
    """False for a sentinel, which its type alone describes."""
    slots = any(vars(cls).get("__slots__") for cls in type(value).__mro__)
    return slots or bool(getattr(value, "__dict__", None)) or has_native_state(value)


def _grows(cls: type) -> bool:
    """A class written in Python adds only a pointer for each slot, `__dict__` and `__weakref__`."""
    members = vars(cls)
    pointers = len(members.get("__slots__", ())) + len({"__dict__", "__weakref__"} & members.keys())
    return cls.__basicsize__ > (cls.__base__ or object).__basicsize__ + _POINTER * pointers
