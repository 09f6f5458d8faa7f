"""What the parts of a file that were never run could change, such as a trainer's callback.

They have no objects to follow, so a proof takes each value that they name for state.
"""

from types import ModuleType
from typing import Any

from rewardspec.language.errors import Place
from rewardspec.source import heap

_DEEPEST = 4
_variables: dict[tuple[int, str], tuple[Any, Place]] = {}
_objects: dict[int, tuple[Any, Place]] = {}
_attributes: dict[str, Place] = {}


def may_rebind(names: dict[str, Any], name: str, place: Place) -> None:
    _variables[id(names), name] = names, place


def may_set(attribute: str, place: Place) -> None:
    """On any object at all."""
    _attributes[attribute] = place


def may_change(value: Any, place: Place, depth: int = 0) -> None:
    """A collection, or any inside it or among an object's attributes."""
    if heap.is_a(value, ModuleType) or depth > _DEEPEST:
        return
    if heap.is_a(value, (dict, list, set)):
        _objects[id(value)] = value, place
    # Through the built-in types' own methods, so that none of anybody's code runs.
    if heap.is_a(value, dict):
        inside = list(dict.values(value))
    elif type(value) in (list, tuple):
        inside = list(value)
    else:
        inside = list((heap.instance_dict(value) or {}).values())
    for each in inside:
        may_change(each, place, depth + 1)


def writer_of(owner: Any, key: str) -> Place | None:
    """Of a module's variable, or of an object's attribute."""
    names = vars(owner) if isinstance(owner, ModuleType) else owner
    if found := _variables.get((id(names), key)):
        return found[1]
    return None if isinstance(names, dict) else _attributes.get(key)


def any_writer_of(collection: Any) -> Place | None:
    found = _objects.get(id(collection))
    return found[1] if found else None
