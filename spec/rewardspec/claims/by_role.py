"""Walks a facts model by role: to narrow it, to pair it, and to read its fields.

The functions that this module returns are plain Python. The prover reads them as it reads a user's
own claim, so a standard invariant needs no trust of its own.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

from rewardspec.language import domain as d
from rewardspec.language.conform import conform, conforms
from rewardspec.language.domain import Domain
from rewardspec.language.errors import SpecError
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
    return _with_parts(domain, grouped)


def _with_parts(domain: Domain, change: Callable[[Domain], Domain]) -> Domain:
    match domain:
        case d.OneOf(members):
            return d.OneOf(tuple(m if m is d.NONE else change(m) for m in members))
        case d.Fixed(items):
            return d.Fixed(tuple(map(change, items)))
        case d.Many():
            return replace(domain, item=change(domain.item))
        case d.Table():
            return replace(domain, value=change(domain.value))
        case d.Checked():
            return replace(domain, inner=change(domain.inner))
    return domain


def _with_members(record: d.Record, change: Callable[[d.Member], Domain]) -> d.Record:
    members = (replace(m, domain=change(m), omittable=False) for m in record.members)
    return replace(record, members=tuple(members))


def pinned(
    domain: Domain,
    chooses: Chooses,
    value: Callable[[Field, Domain], Any],
    present: bool = False,
    field: Field = ROOT,
) -> Domain:
    """The domain with the chosen fields fixed. `present` rules out None and empty lists of credit."""
    if not has(domain, field, chooses):
        return domain
    if isinstance(domain, d.Record):
        record = domain
        return _with_members(
            record, lambda m: pinned(m.domain, chooses, value, present, field.inside(record, m))
        )
    if ends(domain) or not d.parts(domain):
        return d.Choice((value(field, domain),))
    if present and has(domain, field, lambda leaf: leaf.role is not Role.PENALTY and chooses(leaf)):
        if isinstance(domain, d.Many | d.Table):
            domain = replace(domain, shortest=min(max(domain.shortest, 1), domain.longest))
        elif isinstance(domain, d.OneOf):
            domain = d.OneOf(tuple(member for member in domain.members if member is not d.NONE))
    return _with_parts(domain, lambda part: pinned(part, chooses, value, present, field))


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
        return _with_parts(domain, lambda part: shipped(part, field, pins))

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
) -> Callable[[Any], Any]:
    """A function that measures each chosen field of a value, and combines the results."""

    def inner(part: Domain, at: Field = field) -> Callable[[Any], Any]:
        return reader(part, chooses, measure, combine, at)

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
                (_classes(member), inner(member)) for member in members if member is not d.NONE
            ]
            return lambda value: combine(
                [read(value) for cls, read in kinds if isinstance(value, cls)]
            )
    return measure(domain)


def _classes(domain: Domain) -> tuple[type, ...]:
    match domain:
        case d.Record():
            return (dict if domain.kind == "typeddict" else domain.cls,)
        case d.Choice(values):
            return tuple({type(value) for value in values})
        case d.Many():
            return (domain.kind,)
        case d.Checked() | d.OneOf():
            return tuple(cls for part in d.parts(domain) for cls in _classes(part))
    return (
        {d.Int: int, d.Float: float, d.Text: str, d.Fixed: tuple, d.Table: dict}.get(
            type(domain), object
        ),
    )


@dataclass(frozen=True)
class Pair:
    """Two values that differ only in the chosen fields, built from one seed."""

    seeds: Domain
    build: Callable[[Any, bool], Any]
    """The lower value for False, the higher for True."""
    apart: Callable[[Any, float], bool] = lambda seed, gap: False
    """Whether some chosen field is higher by the gap or more."""


def assemble(record: d.Record, values: list[Any]) -> Any:
    """A record from its fields' values. A claim is not about values that its validators refuse."""
    try:
        built = record.cls(**{m.keyword: v for m, v in zip(record.members, values, strict=True)})
    except (ValueError, AssertionError):
        built = None
    assume(built is not None and (not record.has_hooks or conforms(record, built)))
    return built


def pair(domain: Domain, chooses: Chooses, idle: bool = False, field: Field = ROOT) -> Pair:
    """With `idle`, a chosen field differs only where its own item has no Substance."""
    if not has(domain, field, chooses):
        return Pair(domain, lambda seed, higher: seed)

    def inner(part: Domain) -> Pair:
        return pair(part, chooses, idle, field)

    match domain:
        case d.Record():
            return _record_pair(domain, chooses, idle, field)
        case d.Fixed(items):
            return _together([inner(item) for item in items], tuple)
        case d.Many(kind) if kind in (list, tuple):
            item = inner(domain.item)
            return Pair(
                replace(domain, item=item.seeds),
                lambda seed, higher: kind([item.build(each, higher) for each in seed]),
                lambda seed, gap: any(item.apart(each, gap) for each in seed),
            )
        case d.Table():
            value = inner(domain.value)
            return Pair(
                replace(domain, value=value.seeds),
                lambda seed, higher: {key: value.build(each, higher) for key, each in seed.items()},
                lambda seed, gap: any(value.apart(each, gap) for each in seed.values()),
            )
        case d.OneOf(members) if not ends(domain):
            if sum(x is not d.NONE and field in dict(leaves(x, field)) for x in members) > 1:
                raise SpecError(
                    f"`{field}` is a union whose members cannot be ordered; give it one type"
                )
            kinds = [
                inner(m) if m is not d.NONE else Pair(m, lambda seed, higher: None) for m in members
            ]
            return Pair(
                d.Fixed((d.Int(0, len(kinds) - 1), *(kind_.seeds for kind_ in kinds))),
                lambda seed, higher: [
                    k.build(s, higher) for k, s in zip(kinds, seed[1:], strict=True)
                ][seed[0]],
                lambda seed, gap: [k.apart(s, gap) for k, s in zip(kinds, seed[1:], strict=True)][
                    seed[0]
                ],
            )
        case d.Checked():
            return inner(domain.inner)
        case d.Many():
            raise SpecError(
                f"`{field}` is a set, whose members cannot be raised one by one; use a list"
            )
    return Pair(
        d.Fixed((domain, domain)),
        lambda seed, higher: max(seed) if higher else min(seed),
        lambda seed, gap: max(seed) - min(seed) >= gap,
    )


def _together(parts: list[Pair], combine: Callable[[list[Any]], Any]) -> Pair:
    return Pair(
        d.Fixed(tuple(part.seeds for part in parts)),
        lambda seed, higher: combine(
            [p.build(s, higher) for p, s in zip(parts, seed, strict=True)]
        ),
        lambda seed, gap: any(p.apart(s, gap) for p, s in zip(parts, seed, strict=True)),
    )


def is_substance(field: Field) -> bool:
    return field.role is Role.SUBSTANCE


def _is_item(domain: Domain, chooses: Chooses, field: Field) -> bool:
    """Whether a record within this domain holds both the chosen field and some Substance."""
    if isinstance(domain, d.Record):
        return has(domain, field, chooses) and has(domain, field, is_substance)
    return any(_is_item(part, chooses, field) for part in d.parts(domain))


def _record_pair(record: d.Record, chooses: Chooses, idle: bool, field: Field) -> Pair:
    fields = [(member.domain, field.inside(record, member)) for member in record.members]
    deeper = any(_is_item(domain, chooses, at) for domain, at in fields)
    parts = [pair(domain, chooses, idle and deeper, at) for domain, at in fields]
    both = _together(parts, lambda values: assemble(record, values))
    if not idle or deeper:
        return both
    substantial = reader(record, is_substance, lambda _: bool, any, field)

    def build(seed: Any, higher: bool) -> Any:
        lower = both.build(seed, False)
        return both.build(seed, True) if higher and not substantial(lower) else lower

    return replace(both, build=build)
