"""Building instances: dataclasses, named tuples, pydantic models and plain classes."""

import abc
import dataclasses
import inspect
from collections.abc import Callable, Iterator
from functools import cache
from types import SimpleNamespace
from typing import Any

from pydantic import BaseModel
from pydantic.dataclasses import is_pydantic_dataclass
from typing_extensions import is_typeddict

from rewardspec.language import domain as d
from rewardspec.language.annotations import Constant, adapter_of, domain_of
from rewardspec.language.errors import SpecError, Unsupported
from rewardspec.language.records import is_frozen, is_generated, is_named_tuple
from rewardspec.prover.logic import terms as t
from rewardspec.prover.python.interpreter import attributes, calls, pydantic_models
from rewardspec.prover.python.state import registry
from rewardspec.prover.python.state.constants import lift
from rewardspec.prover.python.state.machine import Machine, Raised
from rewardspec.prover.python.state.values import NONE, Const, Rec, Ref, Str, Value
from rewardspec.prover.python.types import comparisons

Arguments = dict[str, Value]


def construct(m: Machine, cls: Any, args: list[Value], keywords: Arguments) -> Value:
    if issubclass(cls, BaseException):
        # A few built-in exceptions check their arguments, and OSError can pick a subclass.
        simple = cls.__init__ in _PLAIN_ERRORS and (len(args) < 2 or not issubclass(cls, OSError))
        if (
            simple
            and not keywords
            and not isinstance(attributes.static(cls, "__new__"), staticmethod)
        ):
            return Raised(cls)
    elif cls is SimpleNamespace and not args:
        return m.allocate(Rec(cls, dict(keywords)))
    elif is_typeddict(cls) and not args:
        return calls.call(m, Const(dict), [], keywords)
    elif is_named_tuple(cls):
        if "_fields" in vars(next(base for base in cls.__mro__ if "__new__" in vars(base))) and (
            cls.__init__ is object.__init__
        ):
            defaults = {name: lift(m, value) for name, value in cls._field_defaults.items()}
            return Rec(cls, _bound(cls, cls._fields, args, keywords, defaults.get))
    elif issubclass(cls, BaseModel) or is_pydantic_dataclass(cls):
        return _validated(m, cls, args, keywords)
    elif (
        type(cls) in (type, abc.ABCMeta)
        and cls.__new__ is object.__new__
        and not hasattr(cls, "__del__")
    ):
        if inspect.isabstract(cls):
            m.throw(TypeError)
        if is_generated(cls, "__init__"):
            return _dataclass(m, cls, args, keywords)
        instance = m.allocate(Rec(cls, {}))
        if cls.__init__ is not object.__init__ or args or keywords:
            result = calls.call(m, Const(cls.__init__), [instance, *args], keywords)
            m.raise_if(t.not_(comparisons.identical(m, result, NONE)), TypeError)
        return instance
    raise Unsupported(f"building a {cls.__name__} is not modelled")


_PLAIN_ERRORS = {
    error.__init__
    for error in (
        *(Exception, ArithmeticError, AssertionError, ConnectionError, IndexError, KeyError),
        *(LookupError, NotImplementedError, OSError, OverflowError, RuntimeError, TimeoutError),
        *(TypeError, ValueError, ZeroDivisionError),
    )
}


def _bound(
    cls: type,
    names: Any,
    args: list[Value],
    keywords: Arguments,
    default: Callable[[str], Value | None],
    positional: Any = None,
) -> Arguments:
    positional = names if positional is None else positional
    given = dict(zip(positional, args, strict=False))
    if (
        len(args) > len(positional)
        or given.keys() & keywords.keys()
        or keywords.keys() - set(names)
    ):
        raise Unsupported(f"these arguments do not fit {cls.__name__}")
    values = {}
    for name in names:
        if (value := given.get(name) or keywords.get(name) or default(name)) is None:
            raise Unsupported(f"{cls.__name__} is built without `{name}`")
        values[name] = value
    return values


def _dataclass(m: Machine, cls: Any, args: list[Value], keywords: Arguments) -> Value:
    fields = {each.name: each for each in dataclasses.fields(cls)}
    code = cls.__init__.__code__
    names = code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]
    hooked = not is_frozen(cls) and cls.__setattr__ is not object.__setattr__
    if set(names) != fields.keys() or hooked:
        raise Unsupported(
            f"{cls.__name__} has an InitVar, a field with init=False or its own __setattr__"
        )

    def default(name: str) -> Value | None:
        if (factory := fields[name].default_factory) is not dataclasses.MISSING:
            return calls.call(m, Const(factory), [], {})
        return (
            None if fields[name].default is dataclasses.MISSING else lift(m, fields[name].default)
        )

    values = _bound(cls, list(fields), args, keywords, default, names[: code.co_argcount - 1])
    return finish(m, cls, values, "__post_init__" if "__post_init__" in code.co_names else None)


def finish(
    m: Machine, cls: type, values: Arguments, post_init: str | None, checks: Any = ()
) -> Value:
    """An instance with these fields, once its hooks have run."""
    for name in values:
        attributes.field_of(m, Rec(cls, values), name)
    if not post_init and not checks:
        frozen = is_frozen(cls) or issubclass(cls, BaseModel)
        return Rec(cls, values) if frozen else m.allocate(Rec(cls, values))
    instance: Value = m.allocate(Rec(cls, values))
    if post_init:
        context: list[Value] = [NONE] if post_init == "model_post_init" else []
        calls.call(m, attributes.get(m, instance, post_init), context, {})
    for check in checks:
        result = calls.call(m, Const(check), [instance], {})
        if not (
            isinstance(result, Ref) and isinstance(instance, Ref) and result.cell == instance.cell
        ):
            raise Unsupported(f"the validator `{check.__name__}` does not return `self`")
    return instance


def default_of(m: Machine, member: d.Member) -> Value | None:
    if isinstance(member.default, Constant):
        return lift(m, member.default.value)
    return member.default and calls.call(m, Const(member.default), [], {})


def _settings(schema: Any) -> Iterator[tuple[Any, Any]]:
    for key, value in schema.items() if isinstance(schema, dict) else enumerate(schema):
        if isinstance(value, dict | list | tuple) and key not in ("metadata", "default"):
            yield from _settings(value)
        else:
            yield key, value


@cache
def _rules(cls: Any) -> tuple[d.Record, bool, bool]:
    """A class's domain, whether any of its validation is strict, and whether it covers defaults."""
    try:
        record = domain_of(cls)
    except SpecError as error:
        raise Unsupported(f"building a {cls.__name__} is not modelled: {error}") from None
    used = {
        key for key, value in _settings(adapter_of(cls).core_schema) if value and value != "never"
    }
    if (
        not isinstance(record, d.Record)
        or record.obscure
        or record.preprocesses
        or used & {"revalidate_instances", "mode"}
    ):
        raise Unsupported(
            f"{cls.__name__} has validation that is not modelled", "use after-validators only"
        )
    if (
        type(cls).__call__ is not type.__call__
        or cls.__new__ is not object.__new__
        or inspect.isabstract(cls)
    ):
        raise Unsupported(f"building a {cls.__name__} is not modelled")
    return record, "strict" in used, "validate_default" in used


def _validated(m: Machine, cls: Any, args: list[Value], keywords: Arguments) -> Value:
    record, strict, checks_defaults = _rules(cls)
    members = {member.keyword: member for member in record.members}
    given = _bound(cls, list(members), args, keywords, lambda name: NONE, [])
    values = {}
    for keyword, member in members.items():
        if keyword in keywords:
            values[member.name] = pydantic_models.validate(m, member.domain, given[keyword], strict)
        elif (value := default_of(m, member)) is None:
            raise Unsupported(f"{cls.__name__} is built without `{keyword}`")
        elif checks_defaults and not pydantic_models.default_is_unchanged(member):
            raise Unsupported(f"the default of `{keyword}` may be validated, which is not modelled")
        else:
            values[member.name] = value
    # pydantic turns the errors of a validator into its own, which is not modelled.
    with pydantic_models.refusing_errors(m):
        return finish(m, cls, values, record.post_init, record.checks)


@registry.function(dataclasses.replace, splits=False)
def _replace(m: Machine, record: Value, /, **changes: Value) -> Value:
    def rebuild(option: Value) -> Value:
        old = attributes.fields_of(m, option)
        if not dataclasses.is_dataclass(old.cls):
            m.throw(TypeError)
        return construct(m, old.cls, [], old.fields | changes)

    return m.each(record, rebuild)


@registry.method(BaseModel, "model_copy")
def _model_copy(m: Machine, record: Value, /, *, update: Value = NONE) -> Value:
    """As in pydantic, nothing is validated."""
    old = attributes.fields_of(m, record)
    changes = {} if update is NONE else calls.keywords_in(m, update)
    cls: Any = old.cls
    plain = cls.__copy__ is BaseModel.__copy__ and cls.model_config.get("extra") != "allow"
    if not plain or not changes.keys() <= old.fields.keys():
        raise Unsupported(f"this `model_copy` of {cls.__name__} is not modelled")
    return Rec(old.cls, old.fields | changes)


def _force(m: Machine, target: Value, name: Value, value: Value, /) -> None:
    if not isinstance(name, Str) or name.term.op != "const":
        raise Unsupported("setting an attribute whose name varies is not modelled")
    attributes.put(m, target, t.value_of(name.term), value, forced=True)


registry.function(object.__setattr__)(_force)
