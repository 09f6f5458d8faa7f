"""Walks a facts model by role: to narrow it, to pair it, and to read its fields.

The functions that this module returns are plain Python. The prover reads them as it reads a user's
own claim, so a standard invariant needs no trust of its own.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

from rewardspec.language import domain as d
from rewardspec.language.conform import conform, conforms
from rewardspec.language.domain import Domain
from rewardspec.language.invariant import assume
from rewardspec.language.roles import Role, declared_roles

_roles = cache(declared_roles)
NO_DEFAULT: Any = object()


class Field(NamedTuple):
    """A place in the facts. The items of a list share one."""

    path: tuple[str, ...]
    role: Role | None

    def __str__(self) -> str:
        return ".".join(self.path)

    def inside(self, record: d.Record, member: d.Member) -> "Field":
        return Field((*self.path, member.name), _roles(record.cls).get(member.name, self.role))


ROOT = Field((), None)
Chooses = Callable[[Field], bool]


def leaves(domain: Domain, field: Field = ROOT) -> Iterator[tuple[Field, Domain]]:
    if isinstance(domain, d.Record):
        for member in domain.members:
            yield from leaves(member.domain, field.inside(domain, member))
    elif isinstance(domain, d.Table):
        yield from leaves(domain.value, field)
    elif (parts := d.parts(domain)) and not ends(domain):
        for part in parts:
            yield from leaves(part, field) if part is not d.NONE else ()
    else:
        yield field, domain


def has(domain: Domain, field: Field, chooses: Chooses) -> bool:
    return any(chooses(leaf) for leaf, _ in leaves(domain, field))


def may_be_none(domain: Domain, chooses: Chooses, field: Field = ROOT) -> Iterator[Field]:
    """The chosen fields, and the records around them, that may be None."""
    if isinstance(domain, d.Record):
        for member in domain.members:
            yield from may_be_none(member.domain, chooses, field.inside(domain, member))
    elif isinstance(domain, d.OneOf) and d.NONE in domain.members and has(domain, field, chooses):
        yield field
    else:
        for part in d.parts(domain):
            yield from may_be_none(part, chooses, field)


def ends(domain: Domain) -> tuple[Any, Any] | None:
    """The least and the greatest value of a bool or a number."""
    if isinstance(domain, d.Int | d.Float):
        return domain.low, domain.high
    if isinstance(domain, d.Choice) and all(type(v) in (bool, int, float) for v in domain.values):
        return min(domain.values), max(domain.values)
    if isinstance(domain, d.OneOf) and all(each := [ends(member) for member in domain.members]):
        return min(end[0] for end in each if end), max(end[1] for end in each if end)
    return None


def grouped(domain: Domain) -> Domain:
    """The domain with the numbers of each union as one member, so that they are ordered together."""
    if isinstance(domain, d.Record):
        return _with_members(domain, lambda member: grouped(member.domain))
    if isinstance(domain, d.OneOf) and not ends(domain):
        numbers = tuple(member for member in domain.members if ends(member))
        if len(numbers) > 1:
            return d.OneOf((*(grouped(x) for x in domain.members if not ends(x)), d.OneOf(numbers)))
    return d.with_parts(domain, grouped)


def _with_members(record: d.Record, change: Callable[[d.Member], Domain]) -> d.Record:
    members = (replace(m, domain=change(m), omittable=False) for m in record.members)
    return replace(record, members=tuple(members))


def narrowed(
    domain: Domain,
    chooses: Chooses,
    narrow: Callable[[Field, Domain], Domain],
    present: bool = False,
    field: Field = ROOT,
) -> Domain:
    """The domain with the chosen fields narrowed. `present` rules out None and empty lists of credit."""
    if not has(domain, field, chooses):
        return domain
    if isinstance(domain, d.Record):
        record = domain
        return _with_members(
            record, lambda m: narrowed(m.domain, chooses, narrow, present, field.inside(record, m))
        )
    if ends(domain) or not d.parts(domain):
        return narrow(field, domain)
    if present and has(domain, field, lambda leaf: leaf.role is not Role.PENALTY and chooses(leaf)):
        if isinstance(domain, d.Many | d.Table):
            domain = replace(domain, shortest=min(max(domain.shortest, 1), domain.longest))
        elif isinstance(domain, d.OneOf):
            domain = d.OneOf(tuple(member for member in domain.members if member is not d.NONE))
    return d.with_parts(domain, lambda part: narrowed(part, chooses, narrow, present, field))


def shipped(
    domain: Domain, field: Field, pins: dict[str, Any], default: Any = NO_DEFAULT
) -> Domain:
    """The domain with each weight at its default, as noted in `pins`.

    A weight is a Given float with a default. Modes, counts and texts stay free.
    """
    weights = all(
        any(isinstance(x, d.Float) for x in d.walk(leaf)) for _, leaf in leaves(domain, field)
    )
    if field.role is Role.GIVEN and default is not NO_DEFAULT and weights:
        pins[str(field)] = default
        return d.Choice((default,))
    if not isinstance(domain, d.Record):
        return d.with_parts(domain, lambda part: shipped(part, field, pins))

    def member_domain(member: d.Member) -> Domain:
        own = (
            conform(member.domain, member.default(), member.name) if member.default else NO_DEFAULT
        )
        if field.role is Role.GIVEN and default is not NO_DEFAULT:
            own = (
                default[member.name] if isinstance(default, dict) else getattr(default, member.name)
            )
        return shipped(member.domain, field.inside(domain, member), pins, own)

    return _with_members(domain, member_domain)


def reader(
    domain: Domain,
    chooses: Chooses,
    measure: Callable[[Domain], Callable[[Any], Any]],
    combine: Callable[[Any], Any],
    field: Field = ROOT,
    if_none: tuple[Any, ...] = (),
) -> Callable[[Any], Any]:
    """A function that measures each chosen field of a value, and combines the results.

    `if_none` holds the measure of a None in a chosen field's place, if that has one.
    """

    def inner(part: Domain, at: Field = field) -> Callable[[Any], Any]:
        return reader(part, chooses, measure, combine, at, if_none)

    if not has(domain, field, chooses):
        return lambda value: combine(())
    match domain:
        case d.Record():
            fields = [(m, field.inside(domain, m)) for m in domain.members]
            reads = [
                (m.name, inner(m.domain, at)) for m, at in fields if has(m.domain, at, chooses)
            ]
            if domain.kind == "typeddict":
                return lambda value: combine([read(value[name]) for name, read in reads])
            return lambda value: combine([read(getattr(value, name)) for name, read in reads])
        case d.Fixed(items):
            each = [inner(item) for item in items]
            return lambda value: combine(
                [read(item) for read, item in zip(each, value, strict=True)]
            )
        case d.Many():
            read_item = inner(domain.item)
            return lambda value: combine(read_item(item) for item in value)
        case d.Table():
            read_value = inner(domain.value)
            return lambda value: combine(read_value(item) for item in value.values())
        case d.Checked():
            return inner(domain.inner)
        case d.OneOf(members) if not ends(domain):
            kinds = [
                (d.classes_of_values(member), inner(member))
                for member in members
                if member is not d.NONE
            ]
            return lambda value: combine(
                if_none
                if value is None
                else [read(value) for cls, read in kinds if isinstance(value, cls)]
            )
    return measure(domain)


def assemble(record: d.Record, values: list[Any]) -> Any:
    """A record from its fields' values. A claim is not about values that its validators refuse."""
    try:
        built = record.cls(**{m.keyword: v for m, v in zip(record.members, values, strict=True)})
    except (ValueError, AssertionError):
        built = None
    assume(built is not None and (not record.has_hooks or conforms(record, built)))
    return built


def is_substance(field: Field) -> bool:
    return field.role is Role.SUBSTANCE


def is_positive(domain: Domain) -> Callable[[Any], bool]:
    """A measure for `reader`. A negative Substance is a wrong answer, and not a right one."""
    return lambda value: value > 0
