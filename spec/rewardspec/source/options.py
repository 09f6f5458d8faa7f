"""The options of a class, an array or `decimal` that are not at their defaults.

A fingerprint adds these only where there are some, so that plain code keeps its digest.
"""

import dataclasses
import decimal
from typing import Any

from pydantic import BaseModel

_DATACLASS = {"init": True, "repr": True, "eq": True, "unsafe_hash": False}
_DATACLASS_FIELD = {"repr": True, "hash": None, "kw_only": False}
_MODEL_FIELD = {"exclude": None, "validate_default": None}
_DECIMAL = {"prec": 28, "rounding": "ROUND_HALF_EVEN", "Emin": -999999, "Emax": 999999, "clamp": 0}
_USUAL_TRAPS = ["DivisionByZero", "InvalidOperation", "Overflow"]
_PYTHONS_DTYPES = ("float64", "int64", "bool", "object", "<U")


def _unusual(value: Any, defaults: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    found = {name: getattr(value, name) for name in defaults}
    return {prefix + name: x for name, x in found.items() if x != defaults[name]}


def values_of_class(cls: Any) -> dict[str, Any]:
    """What a library has moved out of the class's body: private defaults, metadata and settings."""
    found: dict[str, Any] = {}
    if config := vars(cls).get("__pydantic_config__"):
        found["config"] = config
    if dataclasses.is_dataclass(cls):
        found |= {each.name: each.metadata for each in dataclasses.fields(cls) if each.metadata}
    if issubclass(cls, BaseModel):
        for name, private in cls.__private_attributes__.items():
            found[name] = [private.default, private.default_factory]
    return found


def switches_of_class(cls: Any) -> dict[str, Any]:
    """Such as `eq=False`, and the fields that a serializer is for. Each is plain JSON."""
    found: dict[str, Any] = {}
    if dataclasses.is_dataclass(cls):
        found |= _unusual(getattr(cls, "__dataclass_params__"), _DATACLASS)  # noqa: B009
        for each in dataclasses.fields(cls):
            found |= _unusual(each, _DATACLASS_FIELD, f"{each.name}.")
    if issubclass(cls, BaseModel):
        for name, field in cls.model_fields.items():
            usual = _MODEL_FIELD | {"serialization_alias": field.alias}
            found |= _unusual(field, usual, f"{name}.")
    if hooks := getattr(cls, "__pydantic_decorators__", None):
        groups = [hooks.validators, hooks.root_validators, hooks.computed_fields]
        groups += [hooks.field_serializers, hooks.model_serializers]
        if not issubclass(cls, BaseModel):  # a model's are described with its fields
            groups += [hooks.field_validators, hooks.model_validators]
        for name, hook in (item for group in groups for item in group.items()):
            found[f"{name}()"] = [getattr(hook.info, x, None) for x in ("mode", "fields")]
    return found


def of_array(array: Any) -> dict[str, Any]:
    """What `tolist` loses: a narrow type, which overflows and rounds, and a Series' labels."""
    found: dict[str, Any] = {}
    if not (dtype := str(getattr(array, "dtype", "object"))).startswith(_PYTHONS_DTYPES):
        found["dtype"] = dtype
    labels = getattr(array, "index", None)
    if hasattr(labels, "tolist") and list(labels) != list(range(len(labels))):  # type: ignore[arg-type]
        found["index"] = labels
    return found


def of_decimal() -> dict[str, Any]:
    context = decimal.getcontext()
    traps = sorted(signal.__name__ for signal, is_set in context.traps.items() if is_set)
    return _unusual(context, _DECIMAL) | ({"traps": traps} if traps != _USUAL_TRAPS else {})
