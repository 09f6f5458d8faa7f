"""The set of values that an annotation stands for.

One description serves the prover, both searches and the check of facts in production, so they
cannot disagree about a bound.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any, Literal, TypeAlias

MAX_INT = 2**53
"""An `int` with no bound of its own is within this distance of 0."""
MAX_ITEMS = 1_000_000
"""A collection or string with no bound of its own has at most this many items."""

Domain: TypeAlias = (
    "Choice | Int | Float | Text | OneOf | Fixed | Many | Table | Record | Checked | Anything"
)


@dataclass(frozen=True, eq=False)
class Choice:
    """One of a few constants: `bool`, `None`, a `Literal` or an `Enum`."""

    values: tuple[Any, ...]

    def __contains__(self, value: object) -> bool:
        return any(type(value) is type(known) and value == known for known in self.values)

    @property
    def is_bool(self) -> bool:
        return all(type(value) is bool for value in self.values)


BOOL = Choice((False, True))
NONE = Choice((None,))


@dataclass(frozen=True)
class Int:
    low: int
    high: int
    open_below: bool = False
    open_above: bool = False
    """Whether the bound is `MAX_INT` for want of a declared one."""

    @property
    def limited(self) -> bool:
        return self.open_below or self.open_above


@dataclass(frozen=True)
class Float:
    """The doubles from `low` to `high` inclusive. Either may be infinite."""

    low: float
    high: float
    nan: bool = False


@dataclass(frozen=True, kw_only=True)
class Sized:
    shortest: int = 0
    longest: int = MAX_ITEMS
    limited: bool = False
    """Whether `longest` is `MAX_ITEMS` for want of a declared bound."""


@dataclass(frozen=True)
class Text(Sized):
    pass


@dataclass(frozen=True)
class Many(Sized):
    """A list, tuple, set or frozenset of any length."""

    kind: type
    item: Domain


@dataclass(frozen=True)
class Table(Sized):
    """A dict."""

    key: Domain
    value: Domain


@dataclass(frozen=True)
class OneOf:
    members: tuple[Domain, ...]


@dataclass(frozen=True)
class Fixed:
    """A tuple of fixed length."""

    items: tuple[Domain, ...]


@dataclass(frozen=True, eq=False)
class Member:
    """A field of a record."""

    name: str
    domain: Domain
    keyword: str
    """The name that the constructor takes: the field's alias, if it has one."""
    default: Callable[[], Any] | None = None
    omittable: bool = False
    """Whether leaving it out gives something that no value of `domain` gives.

    That is a missing key of a TypedDict, or a default that validation never sees.
    """


@dataclass(frozen=True, eq=False)
class Record:
    cls: type
    kind: Literal["model", "dataclass", "namedtuple", "typeddict"]
    members: tuple[Member, ...]
    validates: bool = False
    """Whether calling the class validates its arguments."""
    revalidated: bool = False
    """Whether a model validates an instance again, when it is given one."""
    checks: tuple[Callable[..., Any], ...] = ()
    """Validators that get the finished record and return it."""
    post_init: str | None = None
    """The method that runs once the fields are set."""
    preprocesses: bool = False
    """Whether code of the user's sees the arguments before they are validated."""
    obscure: str | None = None
    """Why the fields' domains say nothing about a finished record, if they do not."""

    @property
    def has_hooks(self) -> bool:
        return bool(self.checks or self.post_init or self.obscure) or any(
            isinstance(member.domain, Checked) for member in self.members
        )


@dataclass(frozen=True, eq=False)
class Checked:
    """What a validator makes of the values of `inner`. It refuses a value by raising."""

    inner: Domain
    run: Callable[[Any], Any]
    effect: Literal["narrows", "maps", "obscure"]
    """The result is within `inner`; is `run` of a value of `inner`; or could be anything."""


@dataclass(frozen=True)
class Anything:
    """`Any` or `object`."""


def parts(domain: Domain) -> tuple[Domain, ...]:
    """The domains directly inside one."""
    match domain:
        case OneOf():
            return domain.members
        case Fixed():
            return domain.items
        case Many():
            return (domain.item,)
        case Table():
            return (domain.key, domain.value)
        case Record():
            return tuple(member.domain for member in domain.members)
        case Checked():
            return (domain.inner,)
    return ()


def walk(domain: Domain) -> Iterator[Domain]:
    yield domain
    for part in parts(domain):
        yield from walk(part)


def classes(domain: Domain) -> Iterator[type]:
    """The record classes and enums whose instances a value may hold."""
    for part in walk(domain):
        if isinstance(part, Record) and part.kind != "typeddict":
            yield part.cls
        elif isinstance(part, Choice):
            yield from dict.fromkeys(type(x) for x in part.values if isinstance(x, Enum))


def classes_of_values(domain: Domain) -> tuple[type, ...]:
    """What tells a value of this member of a union from one of another."""
    match domain:
        case Record():
            return (dict if domain.kind == "typeddict" else domain.cls,)
        case Choice(values):
            return tuple(dict.fromkeys(map(type, values)))
        case Many():
            return (domain.kind,)
        case Checked() | OneOf():
            return tuple(cls for part in parts(domain) for cls in classes_of_values(part))
    kinds: dict[type, type] = {Int: int, Float: float, Text: str, Fixed: tuple, Table: dict}
    return (kinds.get(type(domain), object),)


def with_parts(domain: Domain, change: Callable[[Domain], Domain]) -> Domain:
    """The domain with each one directly inside it changed, but for None and the keys of a dict."""
    match domain:
        case OneOf(members):
            return OneOf(tuple(m if m is NONE else change(m) for m in members))
        case Fixed(items):
            return Fixed(tuple(map(change, items)))
        case Many():
            return replace(domain, item=change(domain.item))
        case Table():
            return replace(domain, value=change(domain.value))
        case Checked():
            return replace(domain, inner=change(domain.inner))
        case Record(members=fields):
            return replace(
                domain, members=tuple(replace(x, domain=change(x.domain)) for x in fields)
            )
    return domain


def runs_validators(domain: Domain) -> bool:
    return any(
        isinstance(part, Checked) or (isinstance(part, Record) and part.has_hooks)
        for part in walk(domain)
    )


def limits(domain: Domain) -> list[str]:
    """The stated limits that stand in for missing bounds."""
    notes = {
        "an int with no bound is within ±2**53"
        if isinstance(part, Int)
        else f"a collection or string with no bound has at most {MAX_ITEMS:,} items"
        for part in walk(domain)
        if isinstance(part, Int | Sized) and part.limited
    }
    return sorted(notes)
