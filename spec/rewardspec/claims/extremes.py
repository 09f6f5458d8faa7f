"""The best and the emptiest values that a field can have."""

from dataclasses import replace
from typing import Any

from rewardspec.claims import by_role as f
from rewardspec.claims.by_role import Field
from rewardspec.language import domain as d
from rewardspec.language.domain import Domain
from rewardspec.language.errors import SpecError
from rewardspec.language.roles import Role


def nothing(field: Field, domain: Domain) -> Domain:
    """The values that are not above 0."""
    if (none := _not_positive(domain)) is None:
        role = field.role and field.role.value
        raise SpecError(f"`{field}` cannot be 0, which a {role} field must allow")
    return none


def _not_positive(domain: Domain) -> "Domain | None":
    match domain:
        case d.Int() | d.Float() if domain.low == 0:
            return d.Choice((0 if isinstance(domain, d.Int) else 0.0,))
        case d.Int() if domain.low < 0:
            return replace(domain, high=min(domain.high, 0), open_above=False)
        case d.Float() if domain.low < 0:
            return replace(domain, high=min(domain.high, 0.0))
        case d.Choice(values) if min(values) <= 0:
            return d.Choice(tuple(value for value in values if value <= 0))
        case d.OneOf(members) if kept := tuple(filter(None, map(_not_positive, members))):
            return d.OneOf(kept)
    return None


def limit(domain: Domain, side: int) -> Any:
    """A declared bound: the lower for 0, the upper for 1."""
    end = (f.ends(domain) or (None, None))[side]
    ints = [part for part in d.walk(domain) if isinstance(part, d.Int)]
    unbounded = any((part.open_below, part.open_above)[side] for part in ints)
    return None if end is None or unbounded or abs(end) > 1e308 else end


def best(field: Field, domain: Domain) -> Domain:
    if (end := limit(domain, field.role is not Role.PENALTY)) is None:
        raise SpecError(f"`{field}` has no best value; bound it, or give the Spec `best=`")
    return d.Choice((end,))
