"""Turning values into text. Only an int's text is a function of its term: 0.0 and -0.0 share one."""

import inspect
import re
import string as stdlib_string
from enum import Enum
from typing import Any

from rewardspec.language.errors import Unsupported
from rewardspec.prover.logic import string_terms
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.string_terms import EMPTY, Operation
from rewardspec.prover.logic.terms import FALSE, Sort
from rewardspec.prover.python.state.machine import Machine, Raised
from rewardspec.prover.python.state.registry import function, method
from rewardspec.prover.python.state.values import (
    Bool,
    Const,
    Num,
    Rec,
    Scalar,
    Seq,
    Str,
    Value,
    describe,
    is_none,
    options,
    string,
)
from rewardspec.prover.python.types import comparisons as cmp
from rewardspec.prover.python.types import numbers
from rewardspec.prover.python.types import sequences as sq
from rewardspec.prover.python.types.strings import MAX_DIGITS, constant, need_text
from rewardspec.source.origin import is_users

_NO_TEXT = string("")
_decimal = Operation(
    "str of int", Sort.TEXT, str, lambda text, _: [t.not_(string_terms.is_empty(text))]
)


def check_printable(m: Machine, value: Value, depth: int = 0) -> None:
    """Refuse a value unless turning it into text runs none of the user's code and cannot raise."""
    for _, option in options(value):
        content = m.view(m.usable(option))
        cls = cmp.class_of(content)
        if (
            isinstance(content, Seq | Rec)
            and depth < 20
            and (isinstance(content, Seq) or _plain_text(cls))
        ):
            inner = (
                [each.value for each in sq.leaves(content.parts)]
                if isinstance(content, Seq)
                else content.fields.values()
            )
            for each in inner:
                check_printable(m, each, depth + 1)
        elif (isinstance(content, Num) and content.term.size < 10**MAX_DIGITS) or isinstance(
            content, Scalar
        ):
            continue
        elif not (
            isinstance(content, Raised | Const)
            and (
                is_none(content)
                or (issubclass(cls or object, Enum | Exception) and _plain_text(cls))
            )
        ):
            raise Unsupported(f"the text of {describe(content)} is not modelled")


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


function(str)(lambda m, value=_NO_TEXT, /: shown(m, value))
function(repr)(lambda m, value, /: shown(m, value, as_repr=True))


def formatted(m: Machine, value: Value, spec: Value) -> Value:
    text = constant(m, spec, "a format")
    if text == "" and not isinstance(value, Const):
        return shown(m, value)
    check_printable(m, value)
    if text == "":
        return string("None") if is_none(value) else Str(m.unknown(Sort.TEXT))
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
        piece = m.each(value, lambda each: formatted(m, each, string(spec or "")))  # noqa: B023
        whole = string_terms.concatenate(whole, need_text(m, piece))
    return Str(whole)


def interpolated(m: Machine, template: Value, given: Value) -> Value:
    """`template % given`, for the plain conversions."""
    found = re.findall(
        r"(?s)%%|%[-+ 0#]*\d{0,4}(?:\.\d\d?)?.?", constant(m, template, "a template")
    )
    fields = [field[-1] for field in found if field != "%%"]
    content = cmp.builtin(m, given)
    values = (
        sq.known(content.parts) if isinstance(content, Seq) and content.kind is tuple else [given]
    )
    if values is None or len(values) != len(fields) or not set(fields) <= set("srdfeg"):
        raise Unsupported("this use of `%` on a str is not modelled", "use an f-string")
    for conversion, value in zip(fields, values, strict=True):
        check_printable(m, value)
        if conversion not in "sr":
            x = numbers.need_number(m, value, "`%`")
            numbers.to_int(m, x, numbers.truncate) if conversion == "d" else numbers.as_float(m, x)
    return Str(m.unknown(Sort.TEXT))
