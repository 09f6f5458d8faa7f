"""Finds and closes facts by their role, whatever kind of record holds them."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from rewardspec.language import domain as d
from rewardspec.language.conform import conforms
from rewardspec.language.domain import Domain
from rewardspec.language.errors import SpecError
from rewardspec.language.records import changed_copy
from rewardspec.language.roles import Role, declared_roles

_roles = cache(declared_roles)


def is_valid(domain: Domain, value: Any) -> bool:
    """Whether every Validity fact is true."""
    return all(_validity_facts(domain, value, None))


def close_gate(domain: Domain, facts: Any, path: Sequence[str | int]) -> Any:
    """A copy of the facts with one Gate false. The path may lead to nothing else."""

    def closed(domain: Domain, value: Any, steps: Sequence[str | int], role: Role | None) -> Any:
        if not steps and role is Role.GATE and isinstance(value, bool):
            return False
        for step, inner, part, own in _parts(domain, value):
            if steps and step == steps[0]:
                return changed_copy(value, {step: closed(inner, part, steps[1:], own or role)})
        raise SpecError(f"the judge may set only a Gate[bool] fact, and {tuple(path)} is not one")

    return closed(domain, facts, path, None)


def _validity_facts(domain: Domain, value: Any, role: Role | None) -> Iterator[bool]:
    if role is Role.VALIDITY and isinstance(value, bool):
        yield value
    elif role is Role.VALIDITY or _holds_validity(domain):
        for _, inner, part, own in _parts(domain, value):
            yield from _validity_facts(inner, part, own or role)


@cache
def _holds_validity(domain: Domain) -> bool:
    records = (part for part in d.walk(domain) if isinstance(part, d.Record))
    return any(Role.VALIDITY in _roles(record.cls).values() for record in records)


def _parts(domain: Domain, value: Any) -> Iterator[tuple[Any, Domain, Any, Role | None]]:
    """Each direct part of a value: its name or index, domain, value and declared role."""
    match domain:
        case d.Checked():
            yield from _parts(domain.inner, value)
        case d.OneOf():
            yield from _parts(next(m for m in domain.members if conforms(m, value)), value)
        case d.Fixed():
            yield from ((i, domain.items[i], part, None) for i, part in enumerate(value))
        case d.Many():
            yield from ((i, domain.item, part, None) for i, part in enumerate(value))
        case d.Table():
            yield from ((key, domain.value, part, None) for key, part in value.items())
        case d.Record():
            keyed, roles = domain.kind == "typeddict", _roles(domain.cls)
            for member in domain.members:
                part = value.get(member.name) if keyed else getattr(value, member.name)
                if part is not None:
                    yield member.name, member.domain, part, roles.get(member.name)
