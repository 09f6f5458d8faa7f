"""What an expression may stand for, and the operations that mark the arguments in it."""

import builtins
from collections import ChainMap
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from types import FunctionType
from typing import Any

from rewardspec.source import heap
from rewardspec.source.definitions import Definition
from rewardspec.trainers.usage.use import Use


@dataclass(eq=False)
class Many:
    items: "Values"


@dataclass(eq=False)
class Tuple:
    parts: list["Values"]


@dataclass(eq=False)
class Table:
    """A dict of keyword arguments. `rest` stands for those that the caller may add."""

    entries: dict[str, "Values"]
    rest: Use | None = None


@dataclass(eq=False)
class Known:
    """An object that exists before the call. Some of its attributes may be arguments."""

    obj: Any
    attributes: dict[str, Use] = field(default_factory=dict)


@dataclass(eq=False)
class Function:
    node: Definition
    names: "Names"
    bound: list["Values"] = field(default_factory=list)


Value = Use | Many | Tuple | Table | Known | Function
Values = list[Value]
"""Each thing that an expression may stand for. Those that hold no argument are mostly left out."""
Names = ChainMap[str, Values]
_MOST_KNOWN = 40
NUMBER = Known(0.5)
UNKNOWN = Known(object())
"""Something that was not followed, among what was."""


class Outer(Mapping[str, Values]):
    """A function's closure and globals."""

    def __init__(self, function: FunctionType) -> None:
        self.names = ChainMap(heap.closure(function), function.__globals__, vars(builtins))

    def __getitem__(self, name: str) -> Values:
        return [Known(self.names[name])]

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)


def uses_in(values: Iterable[Value]) -> Iterator[Use]:
    return (each for each in values if isinstance(each, Use))


def constants_in(values: Iterable[Value]) -> list[Any]:
    return [
        each.obj for each in values if isinstance(each, Known) and each not in (NUMBER, UNKNOWN)
    ]


def is_number(values: Values) -> bool:
    return any(isinstance(x, Known) and type(x.obj) in (int, float) for x in values)


def merged(*groups: Values) -> Values:
    """An empty group may be any function or key, which one that is known must not hide."""
    found = dict.fromkeys(value for group in groups for value in group)
    if not all(groups) and any(isinstance(x, Known | Function) and x is not NUMBER for x in found):
        found[UNKNOWN] = None
    return list(found)


def some_of(objects: Collection[Any]) -> Values:
    return [*map(Known, islice(objects, _MOST_KNOWN)), *[UNKNOWN] * (len(objects) > _MOST_KNOWN)]


def items_of(values: Values, position: int | None = None) -> Values:
    found: Values = []
    for value in values:
        match value:
            case Use():
                found.append(value.at(position))
            case Many(items):
                found += items
            case Tuple(parts) if position is not None and -len(parts) <= position < len(parts):
                found += parts[position]
            case Tuple(parts):
                found += merged(*parts)
            case Known(obj) if type(obj) in (list, tuple, set, frozenset, dict):
                found += some_of(obj)
            case Table():
                lose([value])
            case Known():
                found.append(UNKNOWN)
    return found


def lose(values: Iterable[Value], seen: set[Value] | None = None) -> None:
    """These go where they are not followed."""
    seen = set() if seen is None else seen
    for value in values:
        if value in seen:
            continue
        seen.add(value)
        match value:
            case Use():
                value.whole = True
            case Many(items):
                lose(items, seen)
            case Tuple(parts):
                lose(merged(*parts), seen)
            case Table(entries, rest):
                lose(merged(*entries.values(), [rest] if rest else []), seen)
            case Known(_, attributes):
                lose(attributes.values(), seen)


def treat_as(kind: type, values: Values) -> None:
    for use in uses_in(values):
        use.kinds.add(kind)
    lose(values)


def lookup(values: Values, keys: Values, required: bool) -> Values:
    """`values[keys]`."""
    known = constants_in(keys)
    names = [key for key in known if type(key) is str] if len(known) == len(keys) else []
    found: Values = []
    for value in values:
        if isinstance(value, Use) and names:
            found += (value.key(name, required and len(names) == 1) for name in names)
        elif isinstance(value, Table) and names:
            for name in names:
                rest: Values = [value.rest.key(name, required)] if value.rest else []
                found += value.entries.get(name, rest)
        elif isinstance(value, Known) and type(value.obj) is dict:
            chosen = [value.obj[x] for x in names if x in value.obj] or list(value.obj.values())
            found += some_of(chosen)
            for use in uses_in(keys):
                use.literals += list(value.obj)[:_MOST_KNOWN]
        elif len(keys) == 1 and known and type(known[0]) is int:
            found += items_of([value], known[0])
        else:
            found += items_of([value])
            if not required:
                lose([value])
    lose(keys)
    return found
