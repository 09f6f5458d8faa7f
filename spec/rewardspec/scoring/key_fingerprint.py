"""A digest of an answer key, by which two runs show that they were marked alike."""

import dataclasses
import hashlib
from collections.abc import Mapping
from enum import Enum
from pathlib import PurePath
from typing import Any

from pydantic import BaseModel

from rewardspec.source.fingerprint import extraction_fingerprint


def key_fingerprint(key: Any) -> str | None:
    """It is taken for every rollout, so records count by their values and not by their code."""
    try:
        text = repr(_plain(key))
    except (RecursionError, ValueError):  # a cycle, or an integer too long to print
        return None
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _plain(value: Any) -> Any:
    if value is None or type(value) in (str, int, float, bool, bytes):
        return value
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, BaseModel):
        return [(name, _plain(getattr(value, name))) for name in type(value).model_fields]
    if isinstance(value, Enum):
        return value.name
    if isinstance(value, Mapping):
        return {repr(_plain(name)): _plain(value[name]) for name in sorted(value, key=repr)}
    if isinstance(value, set | frozenset):
        return sorted(repr(_plain(item)) for item in value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return [(x.name, _plain(getattr(value, x.name))) for x in dataclasses.fields(value)]
    return value.name if isinstance(value, PurePath) else extraction_fingerprint(value)
