"""Gives two versions of a reward the same input, though each has classes of its own.

Where validators run, the input is what the constructors are given, and each version builds its own
facts from that. So each validator runs once, and a changed one shows as a changed reward.
The functions made here are plain Python, which the prover reads as part of the comparison.
"""

import dataclasses
import inspect
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Annotated, Any, NamedTuple

from rewardspec.claims.by_role import construct
from rewardspec.claims.claim import positional
from rewardspec.claims.instances import with_subclasses
from rewardspec.language import domain as d
from rewardspec.language.conform import conform
from rewardspec.language.domain import Domain
from rewardspec.language.errors import FactsError, Place, SpecError
from rewardspec.language.roles import declared_roles
from rewardspec.language.spec import Spec

Convert = Callable[[Any], Any]
_EMPTY = inspect.Parameter.empty


class Field(Enum):
    OMITTED = "left to its default"


class Refused(Exception):
    """A validator of one version does not accept the input."""


class Default(NamedTuple):
    """A parameter or a field that has a default in both versions."""

    path: str
    changed: bool
    is_weight: bool
    """A parameter, and no mere choice among modes."""


@dataclass(frozen=True)
class Pairing:
    """Two functions of the same values: one for each parameter of the new reward."""

    inputs: dict[str, Domain]
    old: Callable[..., Any]
    new: Callable[..., Any]
    pinned: tuple[str, ...]
    """The settings and fields that are left at each version's own default."""
    defaults: tuple[Default, ...]
    namespace: dict[str, Any]
    """The new reward's module, with stand-ins for the classes whose validators must not run yet."""
    notes: tuple[str, ...] = ()
    """What an annotation admits, and `inputs` leaves out."""


def pair(
    old: Spec[...], new: Spec[...], pins: Callable[[Default], bool] = lambda default: False
) -> Pairing:
    """Raises SpecError if the two do not take the same facts.

    A setting that only one of them has keeps its default, and so does whatever `pins` chooses.
    """
    for spec in (old, new):
        if inspect.iscoroutinefunction(spec.score):
            problem = "this is async; compare a plain function that it calls"
            raise SpecError(problem, Place.of(spec.score))
    _check_order(old.signature, new.signature)
    matcher, partners = _Matcher(pins), _partners(old, new)
    matched: dict[str, _Match] = {}
    olds, news, notes = with_subclasses(old.parameters, new.parameters)
    for name, domain in news.items():
        now, partner = _default(new, name), partners.get(name)
        if partner is None and now is _EMPTY:
            raise _different(f"only the new one takes `{name}`")
        was = _default(old, partner) if partner else None
        if partner is None or matcher.pins_it(name, was, now, not isinstance(domain, d.Choice)):
            matched[name] = matcher.pin(name, was, now)
        else:
            matched[name] = matcher.match(name, olds[partner], domain)
    feeds = {
        partners[name]: (k, x.old)
        for k, (name, x) in enumerate(matched.items())
        if name in partners
    }
    for name in [name for name in old.parameters if name not in feeds]:
        if (was := _default(old, name)) is _EMPTY:
            raise _different(f"only the old one takes `{name}`")
        feeds[name] = 0, matcher.pin(name, was, None).old
    return Pairing(
        {name: each.raw for name, each in matched.items()},
        _fed(old, [feeds[name] for name in old.parameters], matcher.validates),
        _fed(new, [(k, x.new) for k, x in enumerate(matched.values())], matcher.validates),
        tuple(dict.fromkeys(matcher.pinned)),
        tuple(matcher.defaults),
        getattr(inspect.unwrap(new.score), "__globals__", {}) | matcher.stand_ins,
        notes,
    )


def unless_refused(build: Convert, values: Any) -> Any:
    """None if a validator raises. The prover has a model of this, since pydantic rewraps errors."""
    try:
        return build(values)
    except Exception:
        return None


def _fed(spec: Spec[...], feeds: list[tuple[int, Convert]], validates: bool) -> Callable[..., Any]:
    score = positional(spec.score)

    def build(values: Any) -> Any:
        return tuple([convert(values[k]) for k, convert in feeds])

    def validating(*values: Any) -> Any:
        arguments = unless_refused(build, values)
        if arguments is None:
            raise Refused
        return score(*arguments)

    return validating if validates else lambda *values: score(*build(values))


def _partners(old: Spec[...], new: Spec[...]) -> dict[str, str]:
    """The old name of each new parameter. Only the facts, which come first, may be renamed."""
    partners = {name: name for name in new.parameters if name in old.parameters}
    for before, after in list(zip(old.parameters, new.parameters, strict=False))[:1]:
        if before not in partners and after not in partners:
            partners[after] = before
    return partners


def _check_order(old: inspect.Signature, new: inspect.Signature, path: str = "") -> None:
    """Arguments are paired by name, so one that is passed by position must not land on another."""
    olds, news = (
        [name for name, x in each.parameters.items() if x.kind <= x.POSITIONAL_OR_KEYWORD]
        for each in (old, new)
    )
    for was, now in zip(olds, news, strict=False):
        if was != now and (was in new.parameters or now in old.parameters):
            raise _different(f"a caller that passed `{path}{was}` by position now passes `{now}`")


def _check_built_alike(path: str, old: d.Record, new: d.Record) -> None:
    """Each version is built in its own way, so the same call must fill the same fields in both."""
    before = {member.name: _keywords(old, member) for member in old.members}
    for member in new.members:
        if (was := before[member.name]) != (now := _keywords(new, member)):
            raise _different(f"`{path}.{member.name}` was given as {was}, and is now as {now}")
    if {old.kind, new.kind} <= {"dataclass", "namedtuple"}:
        _check_order(inspect.signature(old.cls), inspect.signature(new.cls), f"{path}.")


def _keywords(record: d.Record, member: d.Member) -> str:
    """The names under which the constructor takes a field. A choice of aliases is never proved."""
    config = getattr(record.cls, "model_config", getattr(record.cls, "__pydantic_config__", {}))
    by_name = config.get("validate_by_name", config.get("populate_by_name"))
    names = (member.keyword, member.name if by_name else member.keyword)
    return " or ".join(dict.fromkeys(f"`{name}`" for name in names))


def _default(spec: Spec[...], name: str) -> Any:
    default = spec.signature.parameters[name].default
    try:
        return default if default is _EMPTY else conform(spec.parameters[name], default, name)
    except FactsError as error:
        raise SpecError(f"the default of {error}", Place.of(spec.score)) from None


def _same(value: Any) -> Any:
    return value


def _different(how: str) -> SpecError:
    return SpecError(
        f"the two rewards take different facts, so their scores are not comparable: {how}. "
        "To compare them anyway, write a function that takes the new facts and calls the old reward"
    )


class _Match(NamedTuple):
    """The raw values of one place in the input, and what makes each into a version's own."""

    raw: Domain
    old: Convert = _same
    new: Convert = _same


def _joined(raw: Domain, parts: list[_Match], whole: Callable[[list[Convert]], Convert]) -> _Match:
    sides = [part.old for part in parts], [part.new for part in parts]
    return _Match(raw, *(_same if all(f is _same for f in side) else whole(side) for side in sides))


_InModel = tuple[bool, bool]
"""For each version: whether a constructor around this place runs its validators."""


@dataclass
class _Matcher:
    pins: Callable[[Default], bool]
    pinned: list[str] = field(default_factory=list)
    defaults: list[Default] = field(default_factory=list)
    stand_ins: dict[str, type] = field(default_factory=dict)
    validates: bool = False

    def pins_it(self, path: str, was: Any, now: Any, is_weight: bool = False) -> bool:
        if was is _EMPTY or now is _EMPTY:
            return False
        # By their text, since equal records of two versions are of different classes.
        self.defaults.append(Default(path, repr(was) != repr(now), is_weight))
        return self.pins(self.defaults[-1])

    def pin(self, path: str, was: Any, now: Any) -> _Match:
        self.pinned.append(path)
        return _Match(d.Choice((now,)), lambda value: was)

    def match(
        self, path: str, old: Domain, new: Domain, inside: _InModel = (False, False)
    ) -> _Match:
        def each(olds: tuple[Domain, ...], news: tuple[Domain, ...]) -> list[_Match]:
            return [self.match(f"{path}[]", a, b, inside) for a, b in zip(olds, news, strict=True)]

        if isinstance(old, d.Checked) or isinstance(new, d.Checked):
            return self._checked(path, old, new, inside)
        alike = _described(old) == _described(new)
        match old, new:
            case d.Record(), d.Record():
                return self._record(path, old, new, inside)
            case d.Choice(), d.Choice() if alike:
                known = {_label(value): value for value in old.values}
                if not any(isinstance(x, Enum) and x not in old for x in new.values):
                    return _Match(new)
                table = {value: known[_label(value)] for value in new.values}
                return _Match(new, lambda value: table[value])
            case d.Fixed(), d.Fixed() if alike:
                items = each(old.items, new.items)
                raw = d.Fixed(tuple(item.raw for item in items))
                return _joined(
                    raw, items, lambda fs: lambda xs: tuple([f(xs[k]) for k, f in enumerate(fs)])
                )
            case d.Many(kind), d.Many() if alike:
                items = each((old.item,), (new.item,))
                return _joined(
                    replace(new, item=items[0].raw),
                    items,
                    lambda fs: lambda xs: kind([fs[0](x) for x in xs]),
                )
            case d.Table(), d.Table() if alike:
                key, value = items = each(d.parts(old), d.parts(new))
                return _joined(
                    replace(new, key=key.raw, value=value.raw),
                    items,
                    lambda fs: lambda table: {fs[0](k): fs[1](v) for k, v in table.items()},
                )
            case d.OneOf(), d.OneOf() if alike:
                olds, news = (sorted(x.members, key=_described) for x in (old, new))
                members = [self.match(path, a, b, inside) for a, b in zip(olds, news, strict=True)]
                return _union(path, members)
        if not alike:
            raise _different(f"`{path}` was {_described(old)}, and is now {_described(new)}")
        return _Match(new)

    def _checked(self, path: str, old: Domain, new: Domain, inside: _InModel) -> _Match:
        bare = [x.inner if isinstance(x, d.Checked) else x for x in (old, new)]
        inner = self.match(path, bare[0], bare[1], inside)
        rules = {repr(getattr(getattr(x, "run", None), "__self__", None)) for x in (old, new)}
        if isinstance(new, d.Checked) and new.effect == "narrows" and len(rules) == 1:
            return inner._replace(raw=replace(new, inner=inner.raw))  # the same pattern, say
        self.validates = True

        def validated(domain: Domain, convert: Convert, by_model: bool) -> Convert:
            if by_model or not isinstance(domain, d.Checked):
                return convert
            run = domain.run
            return lambda value: run(convert(value))

        return _Match(inner.raw, *map(validated, (old, new), inner[1:], inside))

    def _record(self, path: str, old: d.Record, new: d.Record, inside: _InModel) -> _Match:
        if old.cls is new.cls:
            return _Match(new)
        before = {member.name: member for member in old.members}
        if before.keys() != (after := {member.name for member in new.members}):
            sides = {"old": before.keys() - after, "new": after - before.keys()}
            raise _different(
                ", and ".join(
                    f"only the {side} one has " + ", ".join(f"`{path}.{x}`" for x in sorted(names))
                    for side, names in sides.items()
                    if names
                )
            )
        _check_built_alike(path, old, new)
        inside = _in_model(old, inside[0]), _in_model(new, inside[1])
        partners = [(before[member.name], member) for member in new.members]
        fields = [self._field(f"{path}.{b.name}", a, b, inside) for a, b in partners]
        members = [replace(x, domain=f.raw) for x, f in zip(new.members, fields, strict=True)]
        raw = replace(new, members=tuple(members))
        as_it_is = all(f.new is _same and not _may_be_omitted(f.raw) for f in fields)
        as_it_is &= not d.runs_validators(new)
        self.validates |= old.has_hooks or not as_it_is
        if not as_it_is and new.kind != "typeddict":
            raw = self._stand_in(raw)
        olds = [(a, f.old) for (a, _), f in zip(partners, fields, strict=True)]
        news = [(b, f.new) for (_, b), f in zip(partners, fields, strict=True)]
        return _Match(
            raw, _builder(old, raw, olds), _same if as_it_is else _builder(new, raw, news)
        )

    def _field(self, path: str, old: d.Member, new: d.Member, inside: _InModel) -> _Match:
        was, now = (x.default() if x.default else _EMPTY for x in (old, new))
        # Validation never sees a default, so leaving such a field out is a case of its own.
        may_omit = (old.omittable or new.omittable) and old.default and new.default
        if not may_omit and self.pins_it(path, was, now):
            return self.pin(path, was, now)
        if old.omittable != new.omittable and not (old.default or new.default):
            raise _different(f"`{path}` is optional in only one of them")
        found = self.match(path, old.domain, new.domain, inside)
        return found._replace(raw=d.OneOf((found.raw, _OMITTED))) if may_omit else found

    def _stand_in(self, record: d.Record) -> d.Record:
        """A class of the same name and fields that only holds what it is given."""
        roles, name = declared_roles(record.cls), record.cls.__name__
        fields: Any = [
            (x.name, Annotated[Any, roles.get(x.name)], dataclasses.field(default=Field.OMITTED))
            for x in record.members
        ]
        cls = dataclasses.make_dataclass(name, fields, frozen=True)
        while name in self.stand_ins:
            name += "_"
        self.stand_ins[name] = cls
        return d.Record(
            cls, "dataclass", tuple(d.Member(x.name, x.domain, x.name) for x in record.members)
        )


_OMITTED = d.Choice((Field.OMITTED,))


def _may_be_omitted(raw: Domain) -> bool:
    return isinstance(raw, d.OneOf) and _OMITTED in raw.members


def _in_model(record: d.Record, around: bool) -> bool:
    """A model builds a dict or a tuple in a field anew, and takes a dataclass as it is."""
    return record.validates or (around and record.kind in ("typeddict", "namedtuple"))


def _builder(record: d.Record, raw: d.Record, fields: list[tuple[d.Member, Convert]]) -> Convert:
    cls = dict if record.kind == "typeddict" else record.cls
    optional = {member.name for member in raw.members if _may_be_omitted(member.domain)}
    always = [(x.name, x.keyword, f) for x, f in fields if x.name not in optional]
    maybe = [(x.name, x.keyword, f) for x, f in fields if x.name in optional]
    keyed = raw.kind == "typeddict"

    def build(value: Any, k: int, given: dict[str, Any]) -> Any:
        """One call for each choice of omitted fields, so that its keywords are known."""
        if k == len(maybe):
            return given if cls is dict else cls(**given)
        name, keyword, convert = maybe[k]
        part = value[name] if keyed else getattr(value, name)
        if part is Field.OMITTED:
            return build(value, k + 1, given)
        return build(value, k + 1, {**given, keyword: convert(part)})

    if not (keyed or maybe or d.runs_validators(record) or record.preprocesses) and any(
        isinstance(x, d.OneOf) and any(d.classes(x)) for x in d.walk(record)
    ):  # a model takes a subclass as it is, which the prover's own pydantic does not
        converts = {member.name: f for member, f in fields}
        ordered = [(member.name, converts[member.name]) for member in record.members]
        return lambda value: construct(record, [f(getattr(value, x)) for x, f in ordered])
    if keyed:
        return lambda value: build(
            value, 0, {key: f(value[x]) for x, key, f in always if x in value}
        )
    return lambda value: build(value, 0, {key: f(getattr(value, x)) for x, key, f in always})


def _union(path: str, members: list[_Match]) -> _Match:
    classes = [d.classes_of_values(member.raw) for member in members]
    converted = [
        cls
        for x, each in zip(members, classes, strict=True)
        if x[1:] != (_same, _same)
        for cls in each
    ]
    if any(sum(cls in each for each in classes) > 1 for cls in converted):
        raise SpecError(f"the members of the union `{path}` cannot be told apart; give it one type")

    def whole(converts: list[Convert]) -> Convert:
        cases = [(cls, f) for each, f in zip(classes, converts, strict=True) for cls in each]
        changed = tuple(cls for cls, f in cases if f is not _same)
        cases = [(cls, f) for cls, f in cases if issubclass(cls, changed)]
        cases.sort(key=lambda case: -len(case[0].__mro__))  # a subclass before its base

        def convert(value: Any) -> Any:
            for cls, one in cases:
                if isinstance(value, cls):
                    return one(value)
            return value

        return convert

    return _joined(d.OneOf(tuple(member.raw for member in members)), members, whole)


def _label(value: Any) -> str:
    return f"{type(value).__name__}.{value.name}" if isinstance(value, Enum) else repr(value)


def _described(domain: Domain) -> str:
    match domain:
        case d.Choice():
            return " or ".join(sorted(map(_label, domain.values)))
        case d.Int():
            return f"an int from {domain.low} to {domain.high}"
        case d.Float():
            return f"a float from {domain.low} to {domain.high}{' or NaN' if domain.nan else ''}"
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
            return _described(domain.inner)
    return "any value"
