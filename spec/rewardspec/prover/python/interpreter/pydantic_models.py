"""What pydantic makes of an argument. A value that may fail validation is refused, never modelled."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace

from rewardspec.language import domain as d
from rewardspec.language.annotations import Constant
from rewardspec.language.conform import conforms
from rewardspec.language.errors import Unsupported
from rewardspec.prover.logic import doubles, string_terms
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.terms import FALSE, TRUE, Term
from rewardspec.prover.python.interpreter import calls
from rewardspec.prover.python.state.constants import lift
from rewardspec.prover.python.state.machine import Machine
from rewardspec.prover.python.state.values import (
    Const,
    Num,
    Seq,
    Str,
    Value,
    describe,
    pair,
    sequence,
    string,
)
from rewardspec.prover.python.types import comparisons as cmp
from rewardspec.prover.python.types import containers, loops, numbers
from rewardspec.prover.python.types import sequences as sq
from rewardspec.prover.python.types.iteration import entry_part

_FAILS = "a field may be given a value outside its annotation, so pydantic would raise"


@contextlib.contextmanager
def refusing_errors(m: Machine) -> Iterator[None]:
    mark = len(m.exits)
    try:
        yield
    finally:
        if m.error_class_matters:
            m.refuse_exits(mark, "raise", "a validator raises inside `try`")


def default_is_unchanged(member: d.Member) -> bool:
    """Whether validating the default would leave it as it is."""
    fixed = isinstance(member.default, Constant) or member.default in (list, tuple, dict, set)
    plain = not any(isinstance(part, d.Checked) for part in d.walk(member.domain))
    return bool(fixed and plain and member.default and conforms(member.domain, member.default()))


def validate(m: Machine, domain: d.Domain, value: Value, strict: bool) -> Value:
    if isinstance(domain, d.Anything):
        return value
    return m.each(value, lambda option: _validate(m, domain, option, strict))


def _fits(m: Machine, domain: d.Domain, value: Value) -> bool:
    """Whether the value has just the type that the domain asks for."""
    content = m.view(value)
    cls = cmp.class_of(content)
    match domain:
        case d.Choice():
            return any(type(v) is (cls or int) for v in domain.values) and _is_int_or_other(content)
        case d.Int() | d.Float():
            return isinstance(content, Num) and content.is_float is t.truth(
                isinstance(domain, d.Float)
            )
        case d.Text():
            return cls is str
        case d.Many():
            return cls is domain.kind
        case d.Fixed():
            return cls is tuple
        case d.Record():
            return cls is domain.cls
    return isinstance(domain, d.Table) and cls is dict


def _is_int_or_other(value: Value) -> bool:
    return not isinstance(value, Num) or value.is_float is FALSE


def _check(m: Machine, condition: Term) -> None:
    m.refuse_if(t.not_(condition), _FAILS)


def _check_size(m: Machine, domain: d.Sized, size: Term) -> None:
    _check(
        m,
        t.and_(
            t.le(t.const(domain.shortest), size),
            t.or_(t.truth(domain.limited), t.le(size, t.const(domain.longest))),
        ),
    )


def _validate(m: Machine, domain: d.Domain, value: Value, strict: bool) -> Value:
    content = m.view(value)
    converts = not strict and isinstance(content, Seq) and content.kind in (list, tuple)
    match domain:
        case d.OneOf():
            members = [member for member in domain.members if member is not d.NONE]
            fitting = [member for member in domain.members if _fits(m, member, value)]
            scalar = not isinstance(content, Seq) and not any(
                isinstance(x, d.Checked | d.Anything) for x in members
            )
            if d.NONE in fitting or len(members) == 1:
                return _validate(m, d.NONE if d.NONE in fitting else members[0], value, strict)
            if len(fitting) == 1 and scalar:
                return _validate(m, fitting[0], value, strict)
        case d.Checked(inner, run, "maps"):
            with refusing_errors(m):
                return calls.call(m, Const(run), [validate(m, inner, value, strict)], {})
        case d.Float() if isinstance(content, Num):
            term = numbers.as_float(m, content) if content.term.size < doubles.LARGEST else None
            if term is None and content.is_float is TRUE:
                term = content.term
            if term is not None:
                low, high = (t.const(doubles.exact(end)) for end in (domain.low, domain.high))
                _check(m, t.ite(content.nan, t.truth(domain.nan), t.between(low, term, high)))
                return Num(term, TRUE, content.nan)
        case d.Int() if isinstance(content, Num):
            above = TRUE if domain.open_below else t.le(t.const(domain.low), content.term)
            below = TRUE if domain.open_above else t.le(content.term, t.const(domain.high))
            _check(m, t.and_(t.not_(content.is_float), above, below))
            return content
        case d.Choice() if _fits(m, domain, value):
            same = [lift(m, v) for v in domain.values if type(v) is (cmp.class_of(content) or int)]
            _check(m, t.or_(*(cmp.equal(m, value, v) for v in same)))
            return value
        case d.Text() if isinstance(content, Str):
            _check_size(m, domain, string_terms.length(content.term))
            m.notes["a string put into a pydantic model holds no lone surrogate"] = None
            return value
        case d.Record() if _fits(m, domain, value) and domain.kind in ("model", "dataclass"):
            if not domain.checks and not domain.obscure and not domain.preprocesses:
                return value
        case d.Record(kind="typeddict", obscure=None) if (
            isinstance(content, Seq) and content.kind is dict
        ):
            entries = []
            for member in domain.members:
                key = string(member.name)
                _check(m, t.and_(cmp.has_key(m, content, key), t.truth(not member.omittable)))
                entries.append(
                    pair(
                        key, validate(m, member.domain, containers.lookup(m, content, key), strict)
                    )
                )
            _check(m, t.eq(sq.length(content.parts), t.const(len(entries))))
            return replace(sequence(dict, entries), ordered=len(entries) < 2)
        case d.Many(kind, item) if kind in (list, tuple) and (converts or _fits(m, domain, value)):
            assert isinstance(content, Seq)
            _check_size(m, domain, sq.length(content.parts))
            items = loops.transform(m, content, lambda x: validate(m, item, x, strict))
            return replace(items, kind=kind)
        case d.Fixed(domains) if converts or _fits(m, domain, value):
            assert isinstance(content, Seq)
            _check(m, t.eq(sq.length(content.parts), t.const(len(domains))))
            values = [sq.at(content.parts, t.const(k)) for k in range(len(domains))]
            return sequence(
                tuple, [validate(m, x, v, strict) for x, v in zip(domains, values, strict=True)]
            )
        case d.Table(d.Text(limited=True, shortest=0), inner) if (
            isinstance(content, Seq) and content.kind is dict
        ):
            _check_size(m, domain, sq.length(content.parts))

            def entry(each: Value) -> Value:
                key = validate(m, domain.key, entry_part(each, 0), strict)
                return pair(key, validate(m, inner, entry_part(each, 1), strict))

            return replace(loops.transform(m, content, entry), kind=dict)
    raise Unsupported(
        f"pydantic's validation of {describe(content)} for this field is not modelled"
    )
