"""Reads an annotation into a domain.

An annotation means what pydantic's validation can produce, so this reads the schema that pydantic
itself validates by. Reading the annotation a second way would get stacked bounds, aliases and
model settings subtly wrong.
"""

import contextlib
import inspect
import math
import sys
import typing
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any

import typing_extensions
from pydantic import BaseModel, GetCoreSchemaHandler, PydanticUserError, TypeAdapter
from pydantic.dataclasses import is_pydantic_dataclass
from pydantic_core import SchemaValidator

from rewardspec.language import domain as d
from rewardspec.language.conform import conforms
from rewardspec.language.domain import Domain
from rewardspec.language.errors import Place, SpecError

Schema = dict[str, Any]

_COLLECTIONS: dict[str, type] = {"list": list, "set": set, "frozenset": frozenset}
_EMPTY_FACTORIES = (list, tuple, dict, set, frozenset, str, int, float, bool)
_HOOK = "__get_pydantic_core_schema__"
_twins: dict[type, type] = {}
_known: dict[int, tuple[Any, Domain]] = {}


@contextlib.contextmanager
def _any_typed_dict(annotation: Any) -> Iterator[None]:
    """On 3.11 pydantic refuses `typing.TypedDict`, so each one lends it an equal class to read."""
    found = _classes_in(annotation) if sys.version_info < (3, 12) else []
    refused = [cls for cls in found if typing.is_typeddict(cls) and _HOOK not in vars(cls)]
    for cls in refused:
        setattr(cls, _HOOK, classmethod(_typed_dict_schema))
    try:
        yield
    finally:
        for cls in refused:
            delattr(cls, _HOOK)


def _typed_dict_schema(cls: Any, source: Any, handler: GetCoreSchemaHandler) -> Any:
    if cls not in _twins:
        hints = typing.get_type_hints(cls, include_extras=True)
        make: Any = typing_extensions.TypedDict
        _twins[cls] = make(cls.__name__, hints, total=cls.__total__)
        for name in ("__required_keys__", "__optional_keys__", "__module__", "__pydantic_config__"):
            if hasattr(cls, name):
                setattr(_twins[cls], name, getattr(cls, name))
    return handler.generate_schema(_twins[cls])


def _classes_in(annotation: Any) -> list[type]:
    """The classes that an annotation names, and those that their fields do."""
    found: dict[type, None] = {}
    stack = [annotation]
    while stack:
        stack += typing.get_args(hint := stack.pop())
        if isinstance(hint, type) and hint not in found and not issubclass(hint, BaseModel):
            found[hint] = None
            with contextlib.suppress(NameError):
                stack += typing.get_type_hints(hint).values()
    return list(found)


def adapter_of(annotation: Any) -> TypeAdapter[Any]:
    try:
        with _any_typed_dict(annotation):
            adapter: TypeAdapter[Any] = TypeAdapter(annotation)
            adapter.rebuild(raise_errors=True)
    except (PydanticUserError, NameError, TypeError) as error:
        cause = str(error).splitlines()[0].split(". Set `arbitrary")[0]
        raise SpecError(f"pydantic cannot validate this type: {cause}") from None
    return adapter


def domain_of(annotation: Any) -> Domain:
    # Keyed by identity: `Literal[1] == Literal[True]`, and `Field(...)` need not be hashable.
    if id(annotation) not in _known:
        schema = dict(adapter_of(annotation).core_schema)
        _known[id(annotation)] = annotation, _Reader().read(schema)
    return _known[id(annotation)][1]


def parameters_of(function: Callable[..., Any]) -> dict[str, Domain]:
    """The domain of each parameter of a function."""
    place = Place.of(function)
    name = getattr(function, "__name__", repr(function))
    domains = {}
    for parameter in inspect.signature(function).parameters.values():
        where = f"parameter `{parameter.name}` of {name}"
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            raise SpecError(f"{where} takes any number of arguments; name each one", place)
        if parameter.annotation is parameter.empty:
            raise SpecError(f"{where} has no type annotation, so its values are not known", place)
        try:
            domains[parameter.name] = domain_of(resolve(function, parameter))
        except (SpecError, NameError) as error:
            raise SpecError(f"{where}: {error}", place) from None
    return domains


def resolve(function: Callable[..., Any], parameter: inspect.Parameter) -> Any:
    """A parameter's annotation, with quoted names looked up where the function was written."""
    names = getattr(inspect.unwrap(getattr(function, "func", function)), "__globals__", {})
    return resolved(parameter.annotation, names)


def resolved(hint: Any, names: dict[str, Any]) -> Any:
    """An annotation, with its quoted names looked up among these."""
    holder = type("Holder", (), {"__annotations__": {"hint": hint}})
    return typing.get_type_hints(holder, names, {}, include_extras=True)["hint"]


@dataclass
class _Reader:
    definitions: dict[str, Schema] = field(default_factory=dict)
    config: Schema = field(default_factory=dict)
    open_refs: frozenset[str] = frozenset()

    def read(self, schema: Schema) -> Domain:
        kind = schema["type"]
        match kind:
            case "definitions":
                self.definitions.update({each["ref"]: each for each in schema["definitions"]})
                return self.read(schema["schema"])
            case "definition-ref":
                ref = schema["schema_ref"]
                if ref in self.open_refs:
                    raise SpecError(f"{ref.split(':')[0]} contains itself, which is not supported")
                return replace(self, open_refs=self.open_refs | {ref}).read(self.definitions[ref])
            case "any":
                return d.Anything()
            case "none":
                return d.NONE
            case "bool":
                return d.BOOL
            case "literal":
                return d.Choice(tuple(schema["expected"]))
            case "enum":
                return self._enum(schema)
            case "int":
                return self._narrowed(_ints(schema), schema, "multiple_of")
            case "float":
                return self._narrowed(_floats({**self.config, **schema}), schema, "multiple_of")
            case "str":
                return self._text(schema)
            case "nullable":
                return _union([d.NONE, self.read(schema["schema"])])
            case "union":
                choices = [c[0] if isinstance(c, tuple) else c for c in schema["choices"]]
                return _union([self.read(choice) for choice in choices])
            case "tagged-union":
                return _union([self.read(choice) for choice in schema["choices"].values()])
            case "default":
                return self.read(schema["schema"])
            case "list" | "set" | "frozenset":
                item = self._optional(schema, "items_schema")
                return d.Many(_COLLECTIONS[kind], item, **_sizes(schema))
            case "tuple":
                return self._tuple(schema)
            case "dict":
                key, value = (self._optional(schema, k) for k in ("keys_schema", "values_schema"))
                return d.Table(key, value, **_sizes(schema))
            case "model" | "dataclass" | "typed-dict" | "named-tuple" | "call":
                config = schema.get("config", self.config)
                record = replace(self, config=config)._record(schema)
                return replace(
                    record, obscure=record.obscure or _aliases(schema) or _obscurity(record)
                )
            case "function-after" | "function-before" | "function-wrap":
                return self._validated(schema)
        raise SpecError(
            f"values of the kind `{kind}` are not supported; use numbers, strings, None, Literal, "
            "Enum, list, tuple, set, dict or records of them"
        )

    def _optional(self, schema: Schema, key: str) -> Domain:
        return self.read(schema.get(key, {"type": "any"}))

    def _validator(self, schema: Schema) -> Callable[[Any], Any]:
        whole = {
            "type": "definitions",
            "schema": schema,
            "definitions": [*self.definitions.values()],
        }
        return SchemaValidator(whole, typing.cast(Any, self.config)).validate_python

    def _narrowed(self, domain: Domain, schema: Schema, key: str) -> Domain:
        return d.Checked(domain, self._validator(schema), "narrows") if key in schema else domain

    def _enum(self, schema: Schema) -> Domain:
        members = d.Choice(tuple(schema["members"]))
        # A Flag, or an Enum with `_missing_`, has values that it does not list.
        open_ended = schema["cls"]._missing_.__func__ is not Enum._missing_.__func__  # type: ignore[attr-defined]
        return d.Checked(members, self._validator(schema), "obscure") if open_ended else members

    def _text(self, schema: Schema) -> Domain:
        settings = {k.removeprefix("str_"): v for k, v in self.config.items()} | schema
        if settings.get("to_lower") or settings.get("to_upper"):
            # The case changes after the length is checked, and can change the length.
            return d.Checked(d.Text(**_sizes({})), self._validator(schema), "narrows")
        text = d.Text(**_sizes(settings))
        if settings.get("pattern") or settings.get("strip_whitespace"):
            return d.Checked(text, self._validator(schema), "narrows")
        return text

    def _tuple(self, schema: Schema) -> Domain:
        items = [self.read(item) for item in schema["items_schema"]]
        if schema.get("variadic_item_index") is None:
            return d.Fixed(tuple(items))
        if len(items) != 1:
            raise SpecError("a tuple with both fixed and repeated items is not supported")
        return d.Many(tuple, items[0], **_sizes(schema))

    def _validated(self, schema: Schema) -> Domain:
        inner = self.read(schema["schema"])
        function = schema["function"]["function"]
        plain = schema["type"] == "function-after" and schema["function"]["type"] == "no-info"
        if isinstance(inner, d.Record) and _is_method(function, inner.cls):
            if plain:
                return replace(inner, checks=(*inner.checks, function))
            return replace(
                inner, obscure=f"its validator `{function.__name__}` can return anything"
            )
        if schema["type"] == "function-before":
            narrows = not isinstance(inner, d.Checked)
            return d.Checked(inner, self._validator(schema), "narrows" if narrows else "obscure")
        if plain:
            return d.Checked(inner, function, "maps")
        return d.Checked(inner, self._validator(schema), "obscure")

    def _record(self, schema: Schema) -> d.Record:
        kind, cls = schema["type"], schema.get("cls") or schema["function"]
        if kind == "typed-dict":
            members = tuple(self._member(n, f, False) for n, f in schema["fields"].items())
            aliased = any("validation_alias" in each for each in schema["fields"].values())
            extra = aliased or schema.get("extra_behavior") == "allow"
            return d.Record(
                cls,
                "typeddict",
                members,
                obscure="it has aliases or allows extra keys" if extra else None,
            )
        if kind in ("named-tuple", "call"):
            fields = schema.get("fields") or schema["arguments_schema"]["arguments_schema"]
            members = tuple(self._member(f["name"], f, False) for f in fields)
            return d.Record(cls, "namedtuple", members)
        inner, preprocesses = schema["schema"], False
        while inner["type"] == "function-before":
            inner, preprocesses = inner["schema"], True
        if schema.get("root_model") or "fields" not in inner:
            raise SpecError(f"{cls.__name__} is not a plain record, which is not supported")
        if kind == "model":
            return d.Record(
                cls,
                "model",
                tuple(self._member(name, f, True) for name, f in inner["fields"].items()),
                validates=True,
                post_init=schema.get("post_init"),
                preprocesses=preprocesses,
                obscure="it has its own `__init__`" if schema.get("custom_init") else None,
            )
        validates = is_pydantic_dataclass(cls)
        fields = [f for f in inner["fields"] if f.get("init", True)]
        unusual = len(fields) < len(inner["fields"]) or any(f.get("init_only") for f in fields)
        return d.Record(
            cls,
            "dataclass",
            tuple(self._member(f["name"], f, validates) for f in fields),
            validates=validates,
            revalidated=(self.config | schema).get("revalidate_instances") == "always",
            post_init="__post_init__" if schema.get("post_init") else None,
            preprocesses=preprocesses,
            obscure="it has a field that is not both set and passed in" if unusual else None,
        )

    def _member(self, name: str, entry: Schema, aliased: bool) -> d.Member:
        schema = entry["schema"]
        domain = self.read(schema)
        alias = entry.get("validation_alias")
        by_alias = aliased and isinstance(alias, str) and self.config.get("validate_by_alias", True)
        member = d.Member(name, domain, str(alias) if by_alias else name)
        if schema.get("on_error", "raise") != "raise" or schema.get("default_factory_takes_data"):
            raise SpecError(f"the default of `{name}` depends on the input, which is not supported")
        if schema["type"] != "default":
            return replace(member, omittable=not entry.get("required", True))
        factory = schema.get("default_factory")
        default = factory or Constant(schema["default"])
        predictable = factory is None or factory in _EMPTY_FACTORIES
        rewritten = any(isinstance(part, d.Checked) for part in d.walk(domain))
        covered = predictable and not rewritten and conforms(domain, default())
        if aliased and schema.get("validate_default", self.config.get("validate_default")):
            covered = True
        return replace(member, default=default, omittable=not covered)


@dataclass(frozen=True)
class Constant:
    """The default of a field, as a factory."""

    value: Any

    def __call__(self) -> Any:
        return self.value


def _aliases(schema: Schema) -> str | None:
    """As `_obscurity`, for the names that a model or a pydantic dataclass is built with."""
    validates = schema["type"] == "model" or is_pydantic_dataclass(schema.get("cls", object))
    while validates and "fields" not in (schema := schema["schema"]):
        pass
    fields = schema["fields"] if validates else []
    entries = fields.values() if isinstance(fields, dict) else fields
    plain = all(isinstance(entry.get("validation_alias", ""), str) for entry in entries)
    return None if plain else "a field has several aliases, or a path for one"


def _obscurity(record: d.Record) -> str | None:
    """Why a finished record may hold what its fields' annotations rule out, if it may."""
    cls: Any = record.cls
    if record.kind == "namedtuple" and "_fields" not in vars(
        next(x for x in cls.__mro__ if "__new__" in vars(x))
    ):
        return "it has its own `__new__`"
    if record.kind == "dataclass" and not record.validates:
        for method in (cls.__init__, cls.__setattr__):
            if inspect.isfunction(method) and method.__code__.co_filename != "<string>":
                return f"it has its own `{method.__name__}`"
    parts = [part for member in record.members for part in d.walk(member.domain)]
    if any(isinstance(part, d.Checked) and part.effect == "obscure" for part in parts) and any(
        isinstance(part, d.Many | d.Table | d.Record) for part in parts
    ):
        return "one field's validator can change another field"
    return None


def _is_method(validator: Any, cls: type) -> bool:
    """A validator of the whole record is one of its methods. One on a field that holds it is not."""
    return bool(getattr(cls, getattr(validator, "__name__", ""), None) == validator)


def _union(members: list[Domain]) -> Domain:
    flat = [m for each in members for m in (each.members if isinstance(each, d.OneOf) else [each])]
    return flat[0] if len(flat) == 1 else d.OneOf(tuple(flat))


def _ints(schema: Schema) -> d.Int:
    lows = [int(schema[k]) + step for k, step in (("ge", 0), ("gt", 1)) if k in schema]
    highs = [int(schema[k]) - step for k, step in (("le", 0), ("lt", 1)) if k in schema]
    low, high = max(lows, default=-d.MAX_INT), min(highs, default=d.MAX_INT)
    if low > high and not (lows and highs):
        raise SpecError("an int beyond ±2**53 needs both of its bounds")
    return d.Int(low, high, open_below=not lows, open_above=not highs)


def _floats(schema: Schema) -> d.Float:
    special = schema.get("allow_inf_nan", True)
    edge = math.inf if special else math.nextafter(math.inf, 0)
    low, high = max(-edge, float(schema.get("ge", -edge))), min(edge, float(schema.get("le", edge)))
    if "gt" in schema:
        low = max(low, math.nextafter(schema["gt"], math.inf))
    if "lt" in schema:
        high = min(high, math.nextafter(schema["lt"], -math.inf))
    # NaN fails every comparison, so any bound excludes it.
    return d.Float(low, high, nan=special and not schema.keys() & {"ge", "gt", "le", "lt"})


def _sizes(schema: Schema) -> dict[str, Any]:
    longest = schema.get("max_length")
    return {
        "shortest": schema.get("min_length") or 0,
        "longest": d.MAX_ITEMS if longest is None else longest,
        "limited": longest is None,
    }
