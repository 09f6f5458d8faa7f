"""Inputs as immutable plain data, from which a fresh argument is built for every run.

A choice is its position, a union is (position, raw), a record is its fields in order with None for
one left out, a collection is a tuple of items, and a dict a tuple of (key, value).
"""

import math
from collections.abc import Iterator
from typing import Any

from rewardspec.language import domain as d
from rewardspec.language.domain import Domain

RawInput = Any
Path = tuple[int, ...]
Origins = dict[int, tuple[Any, dict[str, Any]]]
"""By the id of a record: it, and the arguments that it was built from."""

_SCALARS: tuple[Domain, ...] = (
    d.NONE,
    d.BOOL,
    d.Int(-1000, 1000),
    d.Float(-math.inf, math.inf, True),
    d.Text(),
)
_ANYTHING = d.OneOf(
    (*_SCALARS, d.Many(list, d.OneOf(_SCALARS)), d.Table(d.Text(), d.OneOf(_SCALARS)))
)


class Refused(Exception):
    """The raw gives no value of the domain: a validator refuses it, or a set is too small."""


def bare(domain: Domain) -> Domain:
    """The domain that says what shape a raw input has."""
    while isinstance(domain, d.Checked):
        domain = domain.inner
    return _ANYTHING if isinstance(domain, d.Anything) else domain


def item_of(domain: d.Many | d.Table) -> Domain:
    return domain.item if isinstance(domain, d.Many) else d.Fixed((domain.key, domain.value))


def is_empty(domain: Domain) -> bool:
    match domain := bare(domain):
        case d.Int() | d.Float():
            return domain.low > domain.high
        case d.Sized() if domain.shortest > domain.longest:
            return True
        case d.Many() | d.Table():
            return domain.shortest > 0 and is_empty(item_of(domain))
        case d.OneOf(members):
            return all(map(is_empty, members))
    return any(map(is_empty, d.parts(domain)))


def build(
    domain: Domain, raw: RawInput, origins: Origins | None = None, validated: bool = False
) -> Any:
    """`validated` says that the record being built will run the validators itself."""
    match domain:
        case d.Choice(values):
            return values[raw]
        case d.Float() | d.Int() | d.Text():
            return raw
        case d.Fixed(items):
            return tuple(
                [
                    build(item, each, origins, validated)
                    for item, each in zip(items, raw, strict=True)
                ]
            )
        case d.Record():
            given = {
                member.keyword: build(member.domain, each, origins, domain.validates)
                for member, each in zip(domain.members, raw, strict=True)
                if each is not None
            }
            record = _accepted(domain.cls, **given)
            if origins is not None:
                origins[id(record)] = record, given
            return record
        case d.Many() | d.Table():
            item = item_of(domain)
            kind = domain.kind if isinstance(domain, d.Many) else dict
            collection = _accepted(kind, [build(item, each, origins, validated) for each in raw])
            if len(collection) < domain.shortest:
                raise Refused
            return collection
        case d.OneOf(members):
            return build(members[raw[0]], raw[1], origins, validated)
        case d.Checked():
            value = build(domain.inner, raw, origins, validated)
            return value if validated else _accepted(domain.run, value)
    return build(_ANYTHING, raw, origins, validated)


def _accepted(make: Any, /, *args: Any, **keywords: Any) -> Any:
    try:
        return make(*args, **keywords)
    except Exception:
        raise Refused from None


def simplest(domain: Domain) -> RawInput:
    match domain := bare(domain):
        case d.Int():
            return min(max(0, domain.low), domain.high)
        case d.Float():
            return min(max(0.0, domain.low), domain.high)
        case d.Text():
            return "a" * domain.shortest
        case d.OneOf(members):
            return next(
                (k, simplest(member)) for k, member in enumerate(members) if not is_empty(member)
            )
        case d.Many() | d.Table():
            return (simplest(item_of(domain)),) * domain.shortest if domain.shortest else ()
        case d.Fixed() | d.Record():
            return tuple(map(simplest, d.parts(domain)))
    return 0


def places(
    domain: Domain, raw: RawInput, path: Path = (), per_list: int = 32
) -> Iterator[tuple[Path, Domain, RawInput]]:
    """Each part of a raw input, outermost first."""
    domain = bare(domain)
    yield path, domain, raw
    if isinstance(domain, d.OneOf):
        yield from places(domain.members[raw[0]], raw[1], (*path, 1), per_list)
    elif isinstance(domain, d.Many | d.Table | d.Fixed | d.Record):
        parts = (
            [item_of(domain)] * per_list
            if isinstance(domain, d.Many | d.Table)
            else d.parts(domain)
        )
        for k, (part, each) in enumerate(zip(parts, raw, strict=False)):
            if each is not None:
                yield from places(part, each, (*path, k), per_list)


def size(raw: RawInput) -> int:
    if isinstance(raw, tuple):
        return 1 + sum(map(size, raw))
    return len(raw) if isinstance(raw, str) else 0


def replaced(raw: RawInput, path: Path, part: RawInput) -> RawInput:
    if not path:
        return part
    return (*raw[: path[0]], replaced(raw[path[0]], path[1:], part), *raw[path[0] + 1 :])


def fitted(domain: d.Sized, items: Any, filler: Any) -> Any:
    """A string or a tuple, cut or repeated to a length that the domain allows."""
    items = items or (filler if domain.shortest else items)
    if len(items) < domain.shortest:
        items = (items * (domain.shortest // len(items) + 1))[: domain.shortest]
    return items[: domain.longest]
