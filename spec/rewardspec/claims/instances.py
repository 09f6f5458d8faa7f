"""What pydantic lets through without a look: an instance of a subclass, or of a plain dataclass.

A Spec refuses both when it pays. For a record that no Spec takes, a claim has to cover them.
"""

import math
from dataclasses import dataclass, field, replace
from typing import Any

from rewardspec.language import domain as d
from rewardspec.language.annotations import domain_of
from rewardspec.language.conform import conform
from rewardspec.language.domain import Domain
from rewardspec.language.errors import FactsError, SpecError
from rewardspec.language.spec import classes_paid_for


@dataclass
class Instances:
    paid: set[type] = field(default_factory=classes_paid_for)
    notes: dict[str, None] = field(default_factory=dict)
    """Whatever is left out."""
    around: tuple[type, ...] = ()

    def covering(self, domain: Domain, in_model: bool = False) -> Domain:
        if not isinstance(domain, d.Record) or domain.kind in ("typeddict", "namedtuple"):
            return d.with_parts(domain, lambda part: self.covering(part, in_model))
        name = domain.cls.__name__
        if domain.cls in self.paid:
            if any(_subclasses(x) or not x.validates for x in _class_records(domain)):
                self.notes[f"{name} is as its Spec accepts it: no subclass, and within bounds"] = (
                    None
                )
            return domain
        if domain.cls in self.around:
            raise SpecError(f"a subclass of {name} contains a {name}, which is not supported")
        inside = replace(self, around=(*self.around, domain.cls))
        records: list[Any] = [domain, *map(domain_of, _subclasses(domain))]
        covered = tuple(inside._record(record, in_model) for record in records)
        return covered[0] if len(covered) == 1 else d.OneOf(covered)

    def _record(self, record: d.Record, in_model: bool) -> Domain:
        checked = record.validates or record.revalidated
        loose: Domain = record
        if not checked:
            how = "of their annotated types" if in_model else "within their annotations"
            self.notes[f"the fields of {record.cls.__name__} are {how}"] = None
            loose = d.with_parts(record, _unbounded) if in_model else record
        return d.with_parts(loose, lambda part: self.covering(part, in_model or record.validates))


def _class_records(domain: Domain) -> list[d.Record]:
    return [
        x for x in d.walk(domain) if isinstance(x, d.Record) and x.kind in ("model", "dataclass")
    ]


def _subclasses(record: d.Record) -> list[type]:
    found: list[type] = [record.cls]
    for cls in found:
        direct: list[type] = type.__subclasses__(cls)
        found += [each for each in direct if each not in found]
    return found[1:]


def _unbounded(domain: Domain) -> Domain:
    """Every value of the same type, since a dataclass checks no bound."""
    match domain:
        case d.Int():
            return d.Int(min(domain.low, -d.MAX_INT), max(domain.high, d.MAX_INT), True, True)
        case d.Float():
            return d.Float(-math.inf, math.inf, nan=True)
        case d.Sized():
            free = replace(domain, shortest=0, longest=d.MAX_ITEMS, limited=True)
            return d.with_parts(free, _unbounded)
        case d.Checked():
            return d.OneOf((_unbounded(domain.inner), domain))
        case d.Record(kind="model" | "dataclass"):
            return domain
    return d.with_parts(domain, _unbounded)


def caveat(declared: dict[str, Domain], *values: Any) -> str | None:
    """Explains an example that is outside its annotation, as a Spec would see it."""
    for (name, domain), value in zip(declared.items(), values, strict=True):
        try:
            conform(domain, value, name)
        except FactsError as error:
            return (
                f"{error}, yet pydantic accepts a subclass, and does not look inside a dataclass; "
                "score through a Spec, which refuses both"
            )
    return None
