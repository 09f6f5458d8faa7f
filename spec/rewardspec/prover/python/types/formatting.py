"""Turning values into text. Only an int's text is a function of its term: 0.0 and -0.0 share one."""

import inspect
import re
import string as stdlib_string
from collections.abc import Callable
from enum import Enum
from functools import partial
from pathlib import Path
from typing import Any

from rewardspec.language.errors import Unsupported
from rewardspec.prover.logic import string_terms
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.string_terms import EMPTY, Operation
from rewardspec.prover.logic.terms import FALSE, Sort
from rewardspec.prover.python.state.machine import Machine, Raised
from rewardspec.prover.python.state.registry import function, method
from rewardspec.prover.python.state.values import (
    ANY_INPUT,
    Bool,
    Const,
    Num,
    Rec,
    Scalar,
    Seq,
    Str,
    Value,
    choose,
    describe,
    is_none,
    options,
    string,
)
from rewardspec.prover.python.types import comparisons as cmp
from rewardspec.prover.python.types import number_types, numbers
from rewardspec.prover.python.types import sequences as sq
from rewardspec.prover.python.types.iteration import View
from rewardspec.prover.python.types.strings import MAX_DIGITS, constant, need_text
from rewardspec.source.origin import is_users

_NO_TEXT = string("")
_MAX_DEPTH = 20
_decimal = Operation(
    "str of int", Sort.TEXT, str, lambda text, _: [t.not_(string_terms.is_empty(text))]
)


def check_printable(m: Machine, value: Value, depth: int = 0) -> None:
    """Refuse a value unless turning it into text runs none of the user's code and cannot raise."""
    for _, option in options(value):
        if option is ANY_INPUT:
            continue
        content = m.view(m.usable(option))
        cls = cmp.class_of(content)
        if kind := number_types.of(content):
            kind.check_printable(m, content)
        elif isinstance(content, Seq) and depth < _MAX_DEPTH:
            for item in sq.leaves(content.parts):
                check_printable(m, item.value, depth + 1)
        elif isinstance(content, Rec) and depth < _MAX_DEPTH and _plain_text(cls):
            for field in content.fields.values():
                check_printable(m, field, depth + 1)
        elif isinstance(content, View):
            check_printable(m, content.table, depth + 1)
        elif not _is_plain(content):
            raise Unsupported(f"the text of {describe(content)} is not modelled")


def _is_plain(value: Value) -> bool:
    if isinstance(value, Num):
        return bool(value.term.size < 10**MAX_DIGITS)
    if isinstance(value, Scalar) or is_none(value):
        return True
    cls = cmp.class_of(value)
    if isinstance(value, Const) and cls in (type, type(Path())):
        return True
    is_named = isinstance(value, Raised | Const) and issubclass(cls or object, Enum | Exception)
    return is_named and _plain_text(cls)


def _plain_text(cls: Any) -> bool:
    methods = [getattr(cls, name) for name in ("__str__", "__repr__", "__format__")]
    files = [
        inspect.unwrap(each).__code__.co_filename for each in methods if inspect.isfunction(each)
    ]
    return not any(file != "<string>" and is_users(file) for file in files)


def shown(m: Machine, value: Value, as_repr: bool = False) -> Value:
    check_printable(m, value)
    if isinstance(value, Str) and not as_repr:
        return value
    if isinstance(value, Bool):
        return Str(t.ite(value.term, t.text("True"), t.text("False")))
    if isinstance(value, Num) and value.is_float is FALSE:
        return Str(_decimal(t.floor(value.term)))
    return string("None") if is_none(value) else Str(m.unknown(Sort.TEXT))


def as_text(m: Machine, value: Value, write: Callable[[Value], Value]) -> Value:
    """Write each kind of value that it may be, with no format."""
    kinds = [(guard, x) for guard, x in options(value) if x is not ANY_INPUT]
    if len(kinds) == len(options(value)):
        return m.each(value, write)
    return m.branch(
        t.or_(*(guard for guard, _ in kinds)),
        lambda: m.each(choose(kinds), write),
        lambda: Str(m.unknown(Sort.TEXT)),
    )


function(str, splits=False)(lambda m, value=_NO_TEXT, /: as_text(m, value, partial(shown, m)))
function(repr, splits=False)(lambda m, value, /: as_text(m, value, partial(shown, m, as_repr=True)))


def formatted(m: Machine, value: Value, spec: Value) -> Value:
    text = constant(m, spec, "a format")
    if text == "" and not isinstance(value, Const):
        return shown(m, value)
    check_printable(m, value)
    if text == "":
        return string("None") if is_none(value) else Str(m.unknown(Sort.TEXT))
    if number_types.of(value) and issubclass(cmp.class_of(value) or object, float):
        value = number_types.plain(value)
    x = numbers.number(value) if isinstance(value, Num | Bool) else None
    if is_none(value) or isinstance(m.view(value), Seq):
        m.throw(TypeError)
    if not isinstance(text, str) or text.endswith("c") or not (x or isinstance(value, Str)):
        raise Unsupported(f"this format of {describe(m.view(value))} is not modelled")
    for sample, applies in [(1.0, x.is_float), (1, t.not_(x.is_float))] if x else [("a", t.TRUE)]:
        try:
            format(sample, text)
        except ValueError:
            m.raise_if(applies, ValueError)
    if x and text[-1] in "eEfFgG%":
        numbers.as_float(m, x)
    return Str(m.unknown(Sort.TEXT))


@method(str, "format", splits=False)
def _format(m: Machine, template: Value, /, *args: Value, **named: Value) -> Value:
    whole, automatic, styles = EMPTY, 0, set()
    try:
        fields = list(stdlib_string.Formatter().parse(constant(m, template, "a template")))
    except ValueError:
        raise Unsupported("this template is malformed") from None
    for literal, name, spec, conversion in fields:
        whole = string_terms.concatenate(whole, t.text(literal))
        if name is None:
            continue
        if name == "" or name.isdecimal():
            styles.add(name == "")
            position, automatic = int(name or automatic), automatic + 1
            value = args[position] if position < len(args) else None
        else:
            value = named.get(name) if name.isidentifier() else None
        if value is None or conversion or "{" in (spec or "") or len(styles) > 1:
            raise Unsupported("this field of a template is not modelled", "use an f-string")
        write = partial(formatted, m, spec=string(spec or ""))
        piece = m.each(value, write) if spec else as_text(m, value, write)
        whole = string_terms.concatenate(whole, need_text(m, piece))
    return Str(whole)


def interpolated(m: Machine, template: Value, given: Value) -> Value:
    """`template % given`, for the plain conversions."""
    text = constant(m, template, "a template")
    found = re.findall(r"(?s)%%|%[-+ 0#]*\d{0,4}(?:\.\d\d?)?.?", text)
    fields = [field[-1] for field in found if field != "%%"]
    content = cmp.builtin(m, given)
    values = (
        sq.known(content.parts) if isinstance(content, Seq) and content.kind is tuple else [given]
    )
    if values is None or len(values) != len(fields) or not set(fields) <= set("srdfeg"):
        raise Unsupported("this use of `%` on a str is not modelled", "use an f-string")
    if set(found) <= {"%s", "%%"}:
        return _spliced(m, text, values)
    for conversion, value in zip(fields, values, strict=True):
        check_printable(m, value)
        if conversion not in "sr":
            x = numbers.need_number(m, value, "`%`")
            if conversion == "d":
                numbers.to_int(m, x, numbers.truncate)
            else:
                numbers.as_float(m, x)
    return Str(m.unknown(Sort.TEXT))


def _spliced(m: Machine, template: str, values: list[Value]) -> Value:
    """For a template whose every field is `%s`."""
    whole, left = EMPTY, iter(values)
    for part in re.split("(%[%s])", template):
        if part == "%s":
            piece = need_text(m, as_text(m, next(left), partial(shown, m)))
        else:
            piece = t.text("%" if part == "%%" else part)
        whole = string_terms.concatenate(whole, piece)
    return Str(whole)
