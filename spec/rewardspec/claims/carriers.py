"""Gives a mutant the arguments that the original gets, built from the mutant's own classes.

The functions returned are plain Python, which the prover reads as part of the comparison.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from enum import Enum
from typing import Any, NamedTuple

from rewardspec.language import domain as d
from rewardspec.language.conform import conforms
from rewardspec.language.domain import Domain

Carrier = Callable[[Any], Any]


class Incomparable(Exception):
    pass


class Case(NamedTuple):
    """Some of the ways to give a list of arguments or fields."""

    members: list[d.Member]
    carriers: list[Carrier]
    omitted: str | None = None
    """The one that is left to its default, which the mutation has changed."""


def cases(old: Sequence[d.Member], new: Sequence[d.Member]) -> Iterator[Case]:
    """First with everything given, and then once for each default that differs."""
    carriers = [_carrier(a.domain, b.domain) for a, b in zip(old, new, strict=True)]
    yield Case(list(old), carriers)
    for k, (ours, theirs) in enumerate(zip(old, new, strict=True)):
        for omitted, domain, carrier in _omissions(ours, theirs):
            member = replace(ours, domain=domain, omittable=False)
            yield Case(
                [*old[:k], member, *old[k + 1 :]],
                [*carriers[:k], carrier, *carriers[k + 1 :]],
                omitted,
            )


def _omissions(old: d.Member, new: d.Member) -> Iterator[tuple[str | None, Domain, Carrier]]:
    if old.default and new.default and _default(old) != _default(new):
        # Inside the domain, the cases for single defaults add up to any mix of them.
        if not conforms(new.domain, value := new.default()):
            raise Incomparable
        yield old.name, d.Choice((old.default(),)), lambda _: value
    if isinstance(old.domain, d.Record) and isinstance(new.domain, d.Record):
        for case in list(cases(old.domain.members, new.domain.members))[1:]:
            record = replace(old.domain, members=tuple(case.members))
            yield case.omitted, record, _record_carrier(new.domain, case.carriers)
    elif _defaults(old.domain) != _defaults(new.domain):
        raise Incomparable


def _default(member: d.Member) -> str:
    return repr(member.default and member.default())


def _defaults(domain: Domain) -> list[str]:
    records = (part for part in d.walk(domain) if isinstance(part, d.Record))
    return [_default(member) for record in records for member in record.members]


def _classes(domain: Domain) -> list[type]:
    return [
        cls
        for part in d.walk(domain)
        for cls in (
            [part.cls]
            if isinstance(part, d.Record) and part.kind != "typeddict"
            else [type(x) for x in getattr(part, "values", ()) if isinstance(x, Enum)]
        )
    ]


def _carrier(old: Domain, new: Domain) -> Carrier:
    """Rebuilds a value from the classes of the mutant's module."""
    if _classes(old) == _classes(new):
        return lambda value: value
    inner = [_carrier(a, b) for a, b in zip(d.parts(old), d.parts(new), strict=True)]
    match old, new:
        case d.Choice(ours), d.Choice(theirs):
            table = dict(zip(ours, theirs, strict=True))
            return lambda value: table[value]
        case d.Record(), d.Record():
            return _record_carrier(new, inner)
        case d.Fixed(), _:
            return lambda value: tuple([each(x) for each, x in zip(inner, value, strict=True)])
        case d.Many(kind), _:
            return lambda value: kind([inner[0](item) for item in value])
        case d.Table(), _:
            return lambda value: {inner[0](key): inner[1](item) for key, item in value.items()}
        case d.Checked(), _:
            return inner[0]
        case d.OneOf(members), _ if len(members) == 2 and d.NONE in members:
            present = inner[members[0] is d.NONE]
            return lambda value: None if value is None else present(value)
    raise Incomparable


def _record_carrier(record: d.Record, inner: list[Carrier]) -> Carrier:
    cls, keyed, hooked = record.cls, record.kind == "typeddict", record.has_hooks
    fields = [(m.name, m.keyword, each) for m, each in zip(record.members, inner, strict=True)]

    def carry(value: Any) -> Any:
        if keyed:
            return {name: each(value[name]) for name, _, each in fields}
        given = {keyword: each(getattr(value, name)) for name, keyword, each in fields}
        built = cls(**given)
        if hooked and any(getattr(built, name) != given[keyword] for name, keyword, _ in fields):
            raise ValueError("a validator changes a value that it has already seen")
        return built

    return carry
