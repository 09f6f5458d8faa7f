"""Writes values as Python that rebuilds them exactly."""

import builtins
import itertools
import math
import re
import sys
from collections.abc import Iterator
from enum import Enum
from types import ModuleType
from typing import Any

from pydantic import BaseModel

from rewardspec.language.records import field_names
from rewardspec.prover.search.raw_inputs import Origins

_RUN = 6
"""This many equal items in a row are written once."""


class Printer:
    def __init__(
        self, namespace: dict[str, Any], origins: Origins, with_imports: bool = False
    ) -> None:
        self.namespace, self.origins, self.with_imports = namespace, origins, with_imports
        self.imports: dict[str, tuple[Any, str]] = {}
        """With `with_imports`: the names that must be imported first, and the line for each."""

    def name(self, obj: Any) -> str:
        """An expression for a class or a function, in the claim's module."""
        module = sys.modules.get(obj.__module__)
        head, _, rest = obj.__qualname__.partition(".")
        top = getattr(module, head, None)
        for wanted, tail in ((obj, ""), (top, f".{rest}" if rest else "")):
            names = [
                name
                for name, value in self.namespace.items()
                if value is wanted and wanted is not None
            ]
            if names:
                return (head if head in names else names[0]) + tail
        if module is builtins and head not in self.namespace:
            return str(head)
        for name, value in self.namespace.items():
            if isinstance(value, ModuleType) and value is module:
                return f"{name}.{obj.__qualname__}"
        line = f"from {obj.__module__} import {head}"
        if (
            self.with_imports
            and head not in self.namespace
            and self.imports.setdefault(head, (top, line))[0] is top
        ):
            return str(obj.__qualname__)
        return f"__import__('importlib').import_module({obj.__module__!r}).{obj.__qualname__}"

    def __call__(self, value: Any) -> str:
        kind = type(value)
        if kind is float and not math.isfinite(value):
            return f"{self.name(float)}('{value}')"
        if kind is str:
            return _text(value)
        if isinstance(value, Enum) and str(value.name).isidentifier():
            return f"{self.name(kind)}.{value.name}"
        if isinstance(value, type):
            return self.name(value)
        if kind in (list, tuple):
            return self._sequence(value)
        if kind in (set, frozenset):
            return f"{kind.__name__}([{', '.join(sorted(map(self, value)))}])"
        if kind is dict:
            return f"{{{', '.join(f'{self(k)}: {self(v)}' for k, v in value.items())}}}"
        if (fields := self.fields(value)) is not None:
            written = [
                f"{k}={self(v)}" if k.isidentifier() else f"**{{{k!r}: {self(v)}}}"
                for k, v in fields.items()
            ]
            return f"{self.name(kind)}({', '.join(written)})"
        return repr(value)

    def fields(self, value: Any) -> dict[str, Any] | None:
        if id(value) in self.origins and not isinstance(value, dict):
            return self.origins[id(value)][1]
        if (names := field_names(type(value))) is None:
            return None
        aliases = (
            {k: f.alias for k, f in type(value).model_fields.items()}
            if isinstance(value, BaseModel)
            else {}
        )
        return {aliases.get(name) or name: getattr(value, name) for name in names}

    def _sequence(self, value: list[Any] | tuple[Any, ...]) -> str:
        parts = []
        for item, run in itertools.groupby(map(self, value)):
            count = len(list(run))
            parts += [item] * count if count < _RUN else [f"*({item} for _ in range({count}))"]
        body = ", ".join(parts)
        if isinstance(value, list):
            return f"[{body}]"
        return f"({body},)" if len(parts) == 1 else f"({body})"

    def leaves(self, name: str, value: Any) -> Iterator[tuple[str, Any]]:
        """Each plain value inside a value, with the way to it."""
        if (fields := self.fields(value)) is not None:
            for key, inner in fields.items():
                yield from self.leaves(f"{name}.{key}".lstrip("."), inner)
        elif type(value) in (list, tuple) and 0 < len(value) <= 12:
            for k, inner in enumerate(value):
                yield from self.leaves(f"{name}[{k}]", inner)
        elif type(value) is dict and value:
            for key, inner in value.items():
                yield from self.leaves(f"{name}[{self(key)}]", inner)
        else:
            yield name, value


def _text(text: str) -> str:
    parts, done = [], 0
    for run in re.finditer(r"(.{1,3}?)\1{29,}", text, re.DOTALL):
        if run.start() > done:
            parts.append(repr(text[done : run.start()]))
        parts.append(f"{run[1]!r} * {len(run[0]) // len(run[1])}")
        done = run.end()
    if done < len(text) or not parts:
        parts.append(repr(text[done:]))
    return " + ".join(parts)
