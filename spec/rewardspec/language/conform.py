"""Checks that a value lies in a domain, which is where the proofs hold.

Validating when a record is built is not enough: dataclasses never validate, and pydantic skips it
for `model_copy`, `model_construct`, defaults and later changes to a list.
"""

import contextlib
import copy
import dataclasses
import reprlib
import struct
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

from rewardspec.language import domain as d
from rewardspec.language.domain import Domain
from rewardspec.language.errors import FactsError
from rewardspec.language.records import changed_copy


class _Outside(Exception):
    def __init__(self, value: object, wanted: str) -> None:
        self.path = ""
        self.problem = f"is {reprlib.repr(value)}, but must be {wanted}"


def conform(domain: Domain, value: Any, name: str) -> Any:
    """The value in the domain's own types. Raises FactsError outside the domain.

    numpy's values become Python's, and a bool or an int becomes the wider number that is declared.
    The proofs are about Python's types, and `np.True_ + np.True_` is not 2.
    """
    try:
        return _CHECKS[type(domain)](domain, value)
    except _Outside as error:
        raise FactsError(f"{name}{error.path} {error.problem}") from None


def conforms(domain: Domain, value: Any) -> bool:
    """Whether the value lies in the domain just as it is."""
    try:
        return _CHECKS[type(domain)](domain, value) is value
    except _Outside:
        return False


def _at(step: str | int, domain: Domain, value: Any) -> Any:
    try:
        return _CHECKS[type(domain)](domain, value)
    except _Outside as error:
        error.path = (f".{step}" if isinstance(step, str) else f"[{step}]") + error.path
        raise


def _plain(value: Any) -> Any:
    """What a scalar or an array of numpy's, pandas' or torch's holds. Anything else as it is."""
    is_array = hasattr(type(value), "tolist") and hasattr(type(value), "dtype")
    return value.tolist() if is_array else value


def _choice(domain: d.Choice, value: Any) -> Any:
    if (domain is d.BOOL and type(value) is bool) or value in domain:
        return value
    if (plain := _plain(value)) in domain:
        return plain
    raise _Outside(value, " or ".join(map(repr, domain.values)))


def _int(domain: d.Int, value: Any) -> Any:
    if type(value) is int and domain.low <= value <= domain.high:
        return value
    if type(plain := _plain(value)) in (int, bool) and domain.low <= plain <= domain.high:
        return int(plain)
    raise _Outside(value, f"an int from {domain.low} to {domain.high}")


def _float(domain: d.Float, value: Any) -> Any:
    plain: Any = value if type(value) is float else _plain(value)
    exact_int = type(plain) in (int, bool) and abs(plain) <= d.MAX_INT
    if isinstance(plain, float) or exact_int:
        number = float(plain)
        if domain.low <= number <= domain.high or (domain.nan and number != number):
            return number
    raise _Outside(value, f"a float from {domain.low} to {domain.high}")


def _sized(domain: d.Sized, value: Any, kind: type) -> Any:
    if type(value) is not kind and (plain := _plain(value)) is not value:
        value = tuple(plain) if kind is tuple and type(plain) is list else plain
    exact = type(value) is kind
    if not exact or not domain.shortest <= len(value) <= domain.longest:
        size = f"{domain.shortest:,} to {domain.longest:,}"
        raise _Outside(value, f"a {kind.__name__} of length {size}")
    return value


def _text(domain: d.Text, value: Any) -> Any:
    return _sized(domain, value, str)


def _same_or(kind: Callable[[list[Any]], Any], old: Any, new: list[Any]) -> Any:
    return old if all(a is b for a, b in zip(old, new, strict=True)) else kind(new)


def _many(domain: d.Many, value: Any) -> Any:
    value = _sized(domain, value, domain.kind)
    return _same_or(domain.kind, value, [_at(i, domain.item, v) for i, v in enumerate(value)])


def _fixed(domain: d.Fixed, value: Any) -> Any:
    if type(value) is not tuple or len(value) != len(domain.items):
        raise _Outside(value, f"a tuple of length {len(domain.items)}")
    return _same_or(tuple, value, [_at(i, item, value[i]) for i, item in enumerate(domain.items)])


def _table(domain: d.Table, value: Any) -> Any:
    value = _sized(domain, value, dict)
    keys = _same_or(list, value, [_at("keys()", domain.key, key) for key in value])
    old = value.values()
    values = _same_or(list, old, [_at(str(k), domain.value, v) for k, v in value.items()])
    return value if keys is value and values is old else dict(zip(keys, values, strict=True))


def _one_of(domain: d.OneOf, value: Any) -> Any:
    errors, converted, value = [], [], _plain(value)
    for member in domain.members:
        try:
            converted.append(_CHECKS[type(member)](member, value))
        except _Outside as error:
            errors.append(error)
        if converted and converted[-1] is value:
            return value
    if converted:
        return converted[0]
    raise max(reversed(errors), key=lambda error: len(error.path))


def _record(domain: d.Record, value: Any) -> Any:
    keyed = domain.kind == "typeddict"
    exact = type(value) is (dict if keyed else domain.cls)
    if not exact:
        raise _Outside(value, f"a {domain.cls.__name__}")
    if keyed and not value.keys() <= {member.name for member in domain.members}:
        raise _Outside(value, f"a {domain.cls.__name__} with no other keys")
    changes = {}
    for member in domain.members:
        try:
            old = value[member.name] if keyed else getattr(value, member.name)
        except (KeyError, AttributeError):
            if keyed and member.omittable:
                continue
            raise _Outside(value, f"a {domain.cls.__name__} with `{member.name}`") from None
        if (new := _at(member.name, member.domain, old)) is not old:
            changes[member.name] = new
    value = changed_copy(value, changes) if changes else value
    if len(getattr(value, "__dict__", ())) > len(domain.members):
        value = _up_to_date(domain, value)
    if domain.checks or domain.post_init or domain.obscure:
        _unchanged_by(partial(_rebuilt, domain), value)
    return value


def _rebuilt(domain: d.Record, value: Any) -> Any:
    keyed = domain.kind == "typeddict"
    return domain.cls(
        **{m.keyword: value[m.name] if keyed else getattr(value, m.name) for m in domain.members}
    )


def _up_to_date(domain: d.Record, value: Any) -> Any:
    """What `__post_init__` or a `cached_property` derived may be older than a field's value.

    One that differs from one new record to the next, such as the time, is left as it is.
    """
    derived = vars(value).keys() - {member.name for member in domain.members}
    cached = {x for x in derived if isinstance(getattr(domain.cls, x, None), cached_property)}
    is_rebuilt = domain.checks or domain.post_init or domain.obscure
    for name in () if is_rebuilt else derived - cached:
        if hasattr(domain.cls, name):
            raise _Outside(value, f"a {domain.cls.__name__} that leaves `{name}` to its class")

    def fresh() -> Any:
        if is_rebuilt:
            return _rebuilt(domain, value)
        made = copy.copy(value)
        for name in cached:
            del vars(made)[name]
        return made

    stale = {}
    with contextlib.suppress(ValueError, AssertionError):  # which `_unchanged_by` reports
        first = fresh()
        for name in derived:
            now = getattr(first, name, old := vars(value)[name])
            if not _is_same(now, old) and _is_same(now, getattr(fresh(), name)):
                stale[name] = now
    return changed_copy(value, stale) if stale else value


def _unchanged_by(validator: Callable[[Any], Any], value: Any) -> None:
    try:
        again = validator(value)
    except (ValueError, AssertionError) as error:
        raise _Outside(value, f"accepted by its validator ({error})") from None
    if not _is_same(again, value):
        raise _Outside(value, "left unchanged when its validator runs again")


def _is_same(a: Any, b: Any) -> bool:
    """A dataclass is compared by its fields, since its `==` may skip some, or go by identity."""
    if type(a) is type(b) and dataclasses.is_dataclass(a):
        names = [x.name for x in dataclasses.fields(a) if x.init or x.compare]
        return a is b or all(_is_same(getattr(a, x, None), getattr(b, x, None)) for x in names)
    return a is b or bool(_plain(a) == _plain(b))


def _rank(number: float) -> int:
    """A double's position among all doubles."""
    bits: int = struct.unpack("q", struct.pack("d", abs(number)))[0]
    return bits if number >= 0 else -bits


def _ranked(rank: int) -> float:
    number: float = struct.unpack("d", struct.pack("q", abs(rank)))[0]
    return number if rank >= 0 else -number


def _is_result(run: Callable[[Any], Any], inner: Domain, value: Any) -> bool:
    """Whether bisection finds a number that a validator, such as `percent / 100`, turns into this."""
    if not isinstance(inner, d.Int | d.Float) or type(value) not in (int, float):
        return False
    rank, number = (int, int) if isinstance(inner, d.Int) else (_rank, _ranked)
    low, high = rank(inner.low), rank(inner.high)
    with contextlib.suppress(ValueError, AssertionError, ArithmeticError, TypeError):
        rises = run(number(low)) <= run(number(high))
        while low <= high:
            result = run(number(middle := (low + high) // 2))
            if result == value:
                return type(result) is type(value)
            low, high = (middle + 1, high) if (result < value) == rises else (low, middle - 1)
    return False


def _checked(domain: d.Checked, value: Any) -> Any:
    if domain.effect == "maps" and isinstance(domain.inner, d.Choice):
        results = []
        for choice in domain.inner.values:
            with contextlib.suppress(ValueError, AssertionError):
                results.append(domain.run(choice))
        return _choice(d.Choice(tuple(results)), value)
    try:
        inside = _CHECKS[type(domain.inner)](domain.inner, value)
        _unchanged_by(domain.run, inside)
    except _Outside:
        if domain.effect == "maps" and _is_result(domain.run, domain.inner, value := _plain(value)):
            return value
        raise
    return inside


_CHECKS: dict[type, Callable[[Any, Any], Any]] = {
    d.Choice: _choice,
    d.Int: _int,
    d.Float: _float,
    d.Text: _text,
    d.Many: _many,
    d.Fixed: _fixed,
    d.Table: _table,
    d.OneOf: _one_of,
    d.Record: _record,
    d.Checked: _checked,
    d.Anything: lambda _, value: value,
}
