"""Gives two versions of a reward the same input, though each has classes of its own."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any

from rewardspec.language import domain as d
from rewardspec.language.conform import conform
from rewardspec.language.domain import Domain
from rewardspec.language.errors import FactsError, Place, SpecError
from rewardspec.language.spec import Spec

Convert = Callable[[Any], Any]
_EMPTY = inspect.Parameter.empty


@dataclass(frozen=True)
class Pairing:
    """Two functions of the same values: one for each parameter of the new reward."""

    inputs: dict[str, Domain]
    old: Callable[..., Any]
    new: Callable[..., Any]
    pinned: tuple[str, ...]
    """The settings and fields that are left at each version's own default."""


def pair(old: Spec[...], new: Spec[...], at_defaults: bool) -> Pairing:
    """Raises SpecError if the two do not take the same facts.

    A setting that only one of them has keeps its default. With `at_defaults`, so does a weight, and
    anything whose default has changed.
    """
    for spec in (old, new):
        if inspect.iscoroutinefunction(spec.score):
            where = Place.of(spec.score)
            raise SpecError(f"{where}: this is async; compare a plain function that it calls")
    matcher, partners = _Matcher(at_defaults), _partners(old, new)
    inputs: dict[str, Domain] = {}
    sources: dict[str, tuple[int, Convert]] = {}
    for position, (name, domain) in enumerate(new.parameters.items()):
        default, partner = _default(new, name), partners.get(name)
        if partner is None:
            if default is _EMPTY:
                raise _different(f"only the new one takes `{name}`")
            inputs[name] = matcher.pin(name, default)
            continue
        before = _default(old, partner)
        if at_defaults and default is not _EMPTY and not isinstance(domain, d.Choice):
            stays = before is not _EMPTY
        else:
            stays = at_defaults and _changed(before, default)
        if stays:
            inputs[name] = matcher.pin(name, default)
        else:
            inputs[name], convert = matcher.match(name, old.parameters[partner], domain)
            sources[partner] = position, convert
    for name in [name for name in old.parameters if name not in sources]:
        if (default := _default(old, name)) is _EMPTY:
            raise _different(f"only the old one takes `{name}`")
        sources[name] = 0, _always(default)
        matcher.pinned += [name]
    feeds, call_old = [sources[name] for name in old.parameters], _positional(old)
    return Pairing(
        inputs,
        lambda *values: call_old(*[convert(values[k]) for k, convert in feeds]),
        _positional(new),
        tuple(dict.fromkeys(matcher.pinned)),
    )


def _partners(old: Spec[...], new: Spec[...]) -> dict[str, str]:
    """The old name of each new parameter. Only the facts, which come first, may be renamed."""
    partners = {name: name for name in new.parameters if name in old.parameters}
    for before, after in list(zip(old.parameters, new.parameters, strict=False))[:1]:
        if before not in partners and after not in partners:
            partners[after] = before
    return partners


def _default(spec: Spec[...], name: str) -> Any:
    default = spec.signature.parameters[name].default
    try:
        return default if default is _EMPTY else conform(spec.parameters[name], default, name)
    except FactsError as error:
        raise SpecError(f"{Place.of(spec.score)}: the default of {error}") from None


def _changed(before: Any, after: Any) -> bool:
    """By their text, since equal records of two versions are of different classes."""
    return before is not _EMPTY and after is not _EMPTY and repr(before) != repr(after)


def _positional(spec: Spec[...]) -> Callable[..., Any]:
    score = spec.score
    keywords = [k for k, p in spec.signature.parameters.items() if p.kind is p.KEYWORD_ONLY]
    count = len(spec.parameters) - len(keywords)
    if not keywords:
        return score
    return lambda *values: score(
        *values[:count], **dict(zip(keywords, values[count:], strict=True))
    )


def _same(value: Any) -> Any:
    return value


def _always(constant: Any) -> Convert:
    return lambda value: constant


def _different(how: str) -> SpecError:
    return SpecError(
        f"the two rewards take different facts, so their scores are not comparable: {how}. "
        "To compare them anyway, write a function that takes the new facts and calls the old reward"
    )


class _Matcher:
    def __init__(self, at_defaults: bool) -> None:
        self.at_defaults = at_defaults
        self.pinned: list[str] = []

    def pin(self, path: str, default: Any) -> Domain:
        self.pinned.append(path)
        return d.Choice((default,))

    def match(self, path: str, old: Domain, new: Domain) -> tuple[Domain, Convert]:
        """The values to give the new reward, and what makes each into a value for the old one."""
        match old, new:
            case d.Record(), d.Record():
                return self._record(path, old, new)
            case d.Choice(), d.Choice() if set(map(_label, old.values)) == set(
                map(_label, new.values)
            ):
                if not any(isinstance(x, Enum) and x not in old for x in new.values):
                    return new, _same
                known = {_label(value): value for value in old.values}
                table = {value: known[_label(value)] for value in new.values}
                return new, lambda value: table[value]
            case d.Fixed(), d.Fixed() if len(old.items) == len(new.items):
                items, each = self._all(f"{path}[]", old.items, new.items)
                if all(convert is _same for convert in each):
                    return d.Fixed(items), _same
                return d.Fixed(items), lambda value: tuple(
                    [f(value[k]) for k, f in enumerate(each)]
                )
            case d.Many(), d.Many() if _described(old) == _described(new):
                (item, one), kind = self.match(f"{path}[]", old.item, new.item), old.kind
                whole: Convert = _same if one is _same else lambda xs: kind([one(x) for x in xs])
                return replace(new, item=item), whole
            case d.Table(), d.Table() if _described(old) == _described(new):
                (keys, values), (key, one) = self._all(f"{path}[]", d.parts(old), d.parts(new))
                if key is _same and one is _same:
                    return new, _same
                return replace(new, key=keys, value=values), lambda table: {
                    key(k): one(v) for k, v in table.items()
                }
            case d.OneOf(), d.OneOf() if _described(old) == _described(new):
                return self._union(path, old, new)
            case d.Checked(), d.Checked():
                inner, convert = self.match(path, old.inner, new.inner)
                return replace(new, inner=inner), convert
        if old != new:
            raise _different(f"`{path}` was {_described(old)}, and is now {_described(new)}")
        return new, _same

    def _all(
        self, path: str, olds: tuple[Domain, ...], news: tuple[Domain, ...]
    ) -> tuple[tuple[Domain, ...], list[Convert]]:
        matched = [self.match(path, old, new) for old, new in zip(olds, news, strict=True)]
        return tuple(domain for domain, _ in matched), [convert for _, convert in matched]

    def _union(self, path: str, old: d.OneOf, new: d.OneOf) -> tuple[Domain, Convert]:
        olds, news = (tuple(sorted(each.members, key=_described)) for each in (old, new))
        members, each = self._all(path, olds, news)
        cases = [(_class_of(m), f) for m, f in zip(members, each, strict=True) if f is not _same]

        def convert(value: Any) -> Any:
            for cls, one in cases:
                if isinstance(value, cls):
                    return one(value)
            return value

        return d.OneOf(members), convert if cases else _same

    def _record(self, path: str, old: d.Record, new: d.Record) -> tuple[Domain, Convert]:
        if old.cls is new.cls:
            return new, _same
        before = {member.name: member for member in old.members}
        after = {member.name for member in new.members}
        if before.keys() != after:
            sides = {"old": before.keys() - after, "new": after - before.keys()}
            raise _different(
                ", and ".join(
                    f"only the {side} one has " + ", ".join(f"`{path}.{x}`" for x in sorted(names))
                    for side, names in sides.items()
                    if names
                )
            )
        members, fields = [], []
        for member in new.members:
            partner, inner = before[member.name], f"{path}.{member.name}"
            domain, convert = self.match(inner, partner.domain, member.domain)
            was, now = (x.default() if x.default else _EMPTY for x in (partner, member))
            if self.at_defaults and _changed(was, now):
                domain, convert = self.pin(inner, now), _always(was)
            members.append(replace(member, domain=domain))
            fields.append((member.name, partner.keyword, convert))
        cls, shared = dict if old.kind == "typeddict" else old.cls, tuple(members)
        if new.kind == "typeddict":
            return replace(new, members=shared), lambda value: cls(
                **{key: one(value[name]) for name, key, one in fields if name in value}
            )
        return replace(new, members=shared), lambda value: cls(
            **{key: one(getattr(value, name)) for name, key, one in fields}
        )


def _label(value: Any) -> str:
    return f"{type(value).__name__}.{value.name}" if isinstance(value, Enum) else repr(value)


def _class_of(domain: Domain) -> Any:
    match domain:
        case d.Record() if domain.kind != "typeddict":
            return domain.cls
        case d.Choice():
            return tuple({type(value) for value in domain.values if isinstance(value, Enum)})
        case d.Many():
            return domain.kind
        case d.Checked():
            return _class_of(domain.inner)
    return tuple if isinstance(domain, d.Fixed) else dict


def _described(domain: Domain) -> str:
    match domain:
        case d.Choice():
            return " or ".join(sorted(map(_label, domain.values)))
        case d.Int():
            return f"an int from {domain.low} to {domain.high}"
        case d.Float():
            return f"a float from {domain.low} to {domain.high}" + " or NaN" * domain.nan
        case d.Text() | d.Many() | d.Table():
            kind = domain.kind if isinstance(domain, d.Many) else str
            name = "dict" if isinstance(domain, d.Table) else kind.__name__
            return f"a {name} of length {domain.shortest:,} to {domain.longest:,}"
        case d.Fixed():
            return f"a tuple of length {len(domain.items)}"
        case d.OneOf():
            return " or ".join(sorted(map(_described, domain.members)))
        case d.Record():
            return "a record of " + ", ".join(sorted(member.name for member in domain.members))
        case d.Checked():
            return f"{_described(domain.inner)}, with a validator"
    return "any value"
