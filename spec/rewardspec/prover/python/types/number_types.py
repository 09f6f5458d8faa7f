"""Numbers and arrays that a library defines, such as `Fraction` or numpy's.

A value of such a type is a `Rec` with private fields, or a real object. No model of a built-in
takes it for an int or a float, so whatever its `NumberType` does not spell out is refused.
"""

from typing import NoReturn

from rewardspec.language.errors import Unsupported
from rewardspec.prover.logic.terms import Term
from rewardspec.prover.python.state.machine import Machine
from rewardspec.prover.python.state.values import Bool, Const, Num, Rec, Seq, Value, describe

VALUE = " value"
"""The one field of a scalar that holds just what a Python int, float or bool would."""


def refuse(what: str, *values: Value) -> NoReturn:
    raise Unsupported(
        f"{what} {' and '.join(map(describe, values))} is not modelled", "convert it with `float`"
    )


class NumberType:
    def binary(self, m: Machine, op: type, a: Value, b: Value) -> Value:
        """An arithmetic operator or a comparison, with a value of this type on either side."""
        refuse("this operator on", a, b)

    def in_place(self, m: Machine, op: type, a: Value, b: Value) -> Value:
        return self.binary(m, op, a, b)

    def unary(self, m: Machine, op: type, a: Value) -> Value:
        refuse("this operator on", a)

    def absolute(self, m: Machine, a: Value) -> Value:
        refuse("`abs` of", a)

    def rounded(self, m: Machine, a: Value, digits: Value) -> Value:
        refuse("`round` of", a)

    def truth(self, m: Machine, a: Value) -> Term:
        """It may not branch or raise."""
        refuse("the truth of", a)

    def as_float(self, m: Machine, a: Value) -> Num:
        refuse("`float` of", a)

    def as_int(self, m: Machine, a: Value) -> Num:
        refuse("`int` of", a)

    def plain(self, a: Value) -> Num | Bool | None:
        """A Python number that holds the same value, if there is one."""
        return None

    def check_printable(self, m: Machine, a: Value) -> None:
        """Raise whatever turning it into text may raise."""

    def items(self, m: Machine, a: Value) -> Seq:
        refuse("looping over", a)

    def item(self, m: Machine, a: Value, index: Value) -> Value:
        refuse("indexing", a)

    def assign(self, m: Machine, a: Value, index: Value, value: Value) -> None:
        refuse("assigning an item of", a)


TYPES: dict[type, NumberType] = {}


def of(value: Value) -> NumberType | None:
    if isinstance(value, Rec):
        return TYPES.get(value.cls)
    return TYPES.get(type(value.obj)) if isinstance(value, Const) else None


def plain(value: Value) -> Value:
    """For one of numpy's scalars, the Python number that it equals. Any other value as it is."""
    kind = of(value)
    return (kind and kind.plain(value)) or value
