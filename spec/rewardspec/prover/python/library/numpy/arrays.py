"""How numpy's values are held, and Python's operators on them.

A scalar holds the Python number that it equals. An array holds a reference to a list of those, so
that assigning an item, and a loop that does, work as they do for a list. Views are not modelled.
"""

import ast
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from rewardspec.language.errors import Unsupported
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.terms import FALSE, ONE, TRUE, ZERO, Term
from rewardspec.prover.python.library.numpy import elements as el
from rewardspec.prover.python.library.numpy.elements import Element, Kind
from rewardspec.prover.python.state.constants import lift
from rewardspec.prover.python.state.machine import Machine
from rewardspec.prover.python.state.values import (
    Bool,
    Const,
    Num,
    Rec,
    Seq,
    Value,
    integer,
    is_none,
    options,
    pair,
    real,
    run_of,
)
from rewardspec.prover.python.types import containers, loops, number_types, numbers
from rewardspec.prover.python.types import sequences as sq
from rewardspec.prover.python.types.comparisons import class_of
from rewardspec.prover.python.types.iteration import entry_part
from rewardspec.prover.python.types.number_types import VALUE, NumberType, refuse
from rewardspec.prover.python.types.strings import constant
from rewardspec.source import process_settings
from rewardspec.source.heap import MAX_TABLE

_NO_DIMENSIONS = " scalar"
"""The field of an array with no dimensions, as `np.where` gives for scalars."""
_KINDS = {kind.cls: kind for kind in Kind}
_SAMPLES: dict[Kind, Element] = {Kind.BOOL: Bool(TRUE), Kind.INT: integer(1), Kind.FLOAT: real(1.0)}


@dataclass(frozen=True)
class Vector:
    """The elements of an array, as they are now."""

    kind: Kind
    parts: sq.Parts

    @property
    def size(self) -> Term:
        return sq.length(self.parts)

    def of_kind(self, kind: Kind) -> "Vector":
        return Vector(kind, sq.mapped(self.parts, lambda x: el.promoted(x, kind)))


Operand = Element | Vector


def scalar(value: Value) -> Value:
    x = el.element(value)
    return Rec(el.kind_of(x).cls, {VALUE: x})


def array(m: Machine, operand: Operand) -> Value:
    if not isinstance(operand, Vector):
        return Rec(np.ndarray, {_NO_DIMENSIONS: scalar(operand)})
    return Rec(np.ndarray, {f" {operand.kind.name}": m.allocate(Seq(list, operand.parts))})


def _storage(value: Value) -> tuple[Kind, Value] | None:
    """For an array of one dimension that this call made: its kind, and its list."""
    if isinstance(value, Rec) and value.cls is np.ndarray and _NO_DIMENSIONS not in value.fields:
        ((name, items),) = value.fields.items()
        return Kind[name.strip()], items
    return None


def vector(m: Machine, value: Value) -> Vector | None:
    if stored := _storage(value):
        items = m.each(stored[1], m.view)
        assert isinstance(items, Seq)
        return Vector(stored[0], items.parts)
    if isinstance(value, Const) and type(obj := value.obj) is np.ndarray:
        if obj.ndim != 1 or obj.dtype.type not in _KINDS or obj.size > MAX_TABLE:
            raise Unsupported("only short arrays of one dimension and 64 bits are modelled")
        items = lift(m, obj.tolist())
        assert isinstance(items, Seq)
        return Vector(_KINDS[obj.dtype.type], sq.mapped(items.parts, partial(_checked, m)))
    return None


def _checked(m: Machine, x: Value) -> Value:
    return el.small_int(m, x) if isinstance(x, Num) else x


def with_operands(m: Machine, values: list[Value], work: Callable[..., Value]) -> Value:
    """Do the work on the values as numpy reads them, once for each way that it may."""
    if any(setting not in ("ignore", "warn") for setting in np.geterr().values()):
        raise Unsupported("numpy is set to raise on floating-point errors, which is not modelled")
    if process_settings.raises(RuntimeWarning):
        raise Unsupported("numpy's warnings are set to be errors, which is not modelled")

    def read(done: list[Operand]) -> Value:
        if len(done) == len(values):
            return work(*done)
        return m.each(values[len(done)], lambda x: _as_operand(m, x, lambda y: read([*done, y])))

    return read([])


def _as_operand(m: Machine, value: Value, work: Callable[[Operand], Value]) -> Value:
    if found := vector(m, value):
        return work(found)
    if isinstance(value, Rec) and value.cls is np.ndarray:
        return m.each(value.fields[_NO_DIMENSIONS], lambda x: _as_operand(m, x, work))
    if isinstance(content := m.view(value), Seq) and content.kind in (list, tuple, range):
        return _of_list(m, content, work)
    x = number_types.plain(value)
    if isinstance(x, Bool):
        return work(x)
    if not isinstance(x, Num):
        refuse("numpy on", content)
    number = el.small_int(m, x)
    return m.branch(
        x.is_float,
        lambda: work(el.promoted(number, Kind.FLOAT)),
        lambda: work(el.promoted(number, Kind.INT)),
    )


def _of_list(m: Machine, items: Seq, work: Callable[[Operand], Value]) -> Value:
    """Its dtype is that of its greatest item, or float if it has none."""

    def plain(item: Value) -> Value:
        x = number_types.plain(item)
        return _checked(m, x) if isinstance(x, Num | Bool) else refuse("an array of", m.view(x))

    def is_number(item: Value) -> Term:
        return t.or_(*(guard for guard, x in options(item) if isinstance(x, Num)))

    def of_kind(kind: Kind) -> Value:
        def convert(item: Value) -> Value:
            return (
                Bool(t.lt(ZERO, el.as_number(item).term))
                if kind is Kind.BOOL
                else el.promoted(item, kind)
            )

        return work(Vector(kind, sq.mapped(parts, convert)))

    parts = loops.transform(m, items, lambda item: m.each(item, plain)).parts
    leaves = [item.value for item in sq.leaves(parts)]
    floats = t.or_(sq.is_empty(parts), sq.some(parts, lambda x: el.as_number(x).is_float))
    if all(el.as_number(x).is_float is TRUE for x in leaves):
        floats = TRUE
    ints = TRUE if all(isinstance(x, Num) for x in leaves) else sq.some(parts, is_number)
    return m.branch(
        floats,
        lambda: of_kind(Kind.FLOAT),
        lambda: m.branch(ints, lambda: of_kind(Kind.INT), lambda: of_kind(Kind.BOOL)),
    )


def broadcast(m: Machine, work: Callable[..., Value], *operands: Operand) -> Operand:
    """The work on each row of elements. An array of one element is used for every row."""
    vectors = [each for each in operands if isinstance(each, Vector)]
    if not vectors:
        return el.element(work(*operands))
    size = vectors[0].size
    for other in (each.size for each in vectors[1:]):
        m.raise_if(t.not_(t.or_(t.eq(size, other), t.eq(size, ONE), t.eq(other, ONE))), ValueError)
        size = t.ite(t.eq(size, ONE), other, size)

    def row(position: Value) -> Value:
        index = el.as_number(position).term
        return work(
            *(_at(each, size, index) if isinstance(each, Vector) else each for each in operands)
        )

    def with_item(item: Value) -> Value:
        return work(*(item if isinstance(each, Vector) else each for each in operands))

    if len(vectors) == 1:
        parts = loops.transform(m, Seq(list, vectors[0].parts), with_item).parts
    else:
        parts = loops.transform(m, Seq(list, run_of(size, Num)), row).parts
    # The dtype does not depend on the values, and an empty array has one too.
    sample = work(*(_SAMPLES[x.kind] if isinstance(x, Vector) else x for x in operands))
    return Vector(el.kind_of(el.element(sample)), parts)


def _at(items: Vector, size: Term, index: Term) -> Value:
    if not items.parts:
        return _SAMPLES[items.kind]
    return sq.at(
        items.parts, index if items.size is size else t.ite(t.eq(items.size, ONE), ZERO, index)
    )


def elementwise(m: Machine, work: Callable[..., Value], *values: Value) -> Value:
    """As a ufunc: an array if one of the values has a dimension, and else a scalar."""

    def apply(*operands: Operand) -> Value:
        result = broadcast(m, work, *operands)
        return array(m, result) if isinstance(result, Vector) else scalar(result)

    return with_operands(m, list(values), apply)


def absolute(x: Element) -> Value:
    return x if isinstance(x, Bool) else numbers.absolute(x)


def round_to(m: Machine, value: Value, digits: Value) -> Value:
    if type(count := constant(m, digits, "a number of digits")) is not int or not 0 <= count <= 15:
        raise Unsupported("numpy's `round` to anything but 0 to 15 digits is not modelled")

    def work(x: Element) -> Value:
        if isinstance(x, Bool):
            refuse("`round` of", value)
        return el.rounded(m, x, count) if x.is_float is TRUE else x

    return elementwise(m, work, value)


class _Numpy(NumberType):
    def binary(self, m: Machine, op: type, a: Value, b: Value) -> Value:
        has_array = any(class_of(x) is np.ndarray for x in (a, b))
        if not has_array and any(isinstance(m.view(x), Seq) for x in (a, b)):
            refuse("this operator on", m.view(a), m.view(b))  # the list may repeat itself
        if op is ast.Pow:
            ufunc = el.array_power if has_array else el.scalar_power
            return elementwise(m, partial(el.power, m, ufunc=ufunc), a, b)
        return elementwise(m, partial(el.binary, m, op), a, b)

    def in_place(self, m: Machine, op: type, a: Value, b: Value) -> Value:
        if class_of(a) is not np.ndarray:
            return self.binary(m, op, a, b)
        if (stored := _storage(a)) is None or (before := vector(m, a)) is None:
            refuse("changing", a)

        def store(result: Value) -> None:
            if (after := vector(m, result)) is None or after.kind is not before.kind:
                raise Unsupported("changing an array's dtype in place is not modelled")
            m.raise_if(t.not_(t.eq(after.size, before.size)), ValueError)
            m.each(stored[1], lambda items: containers.set_parts(m, items, after.parts))

        m.each(self.binary(m, op, a, b), store)
        return a

    def unary(self, m: Machine, op: type, a: Value) -> Value:
        def work(x: Element) -> Value:
            if isinstance(x, Bool) != (op is ast.Invert):
                refuse("this operator on", a)
            if isinstance(x, Bool):
                return Bool(t.not_(x.term))
            return numbers.negate(x) if op is ast.USub else x

        return elementwise(m, work, a)

    def absolute(self, m: Machine, a: Value) -> Value:
        return elementwise(m, absolute, a)

    def rounded(self, m: Machine, a: Value, digits: Value) -> Value:
        if class_of(a) is not np.float64:
            refuse("`round` of", a)
        if is_none(digits):
            return numbers.to_int(m, self.as_float(m, a), numbers.half_to_even)
        return round_to(m, a, digits)

    def _scalar(self, a: Value, what: str) -> Element:
        if isinstance(a, Rec) and _NO_DIMENSIONS in a.fields:
            a = a.fields[_NO_DIMENSIONS]
        return self.plain(a) or refuse(what, a)

    def truth(self, m: Machine, a: Value) -> Term:
        return el.is_true(self._scalar(a, "the truth of"))

    def as_float(self, m: Machine, a: Value) -> Num:
        return el.as_number(el.promoted(self._scalar(a, "`float` of"), Kind.FLOAT))

    def as_int(self, m: Machine, a: Value) -> Num:
        return numbers.to_int(m, el.as_number(self._scalar(a, "`int` of")), numbers.truncate)

    def plain(self, a: Value) -> Element | None:
        if isinstance(a, Rec) and a.cls in _KINDS and isinstance(x := a.fields[VALUE], Num | Bool):
            return el.promoted(x, _KINDS[a.cls])
        if isinstance(a, Const) and type(a.obj) in _KINDS:
            item = a.obj.item()
            if isinstance(item, bool):
                return Bool(t.truth(item))
            if isinstance(item, float):
                return real(item)
            return integer(item) if abs(item) <= el.MAX_INT else None
        return None

    def items(self, m: Machine, a: Value) -> Seq:
        if (found := vector(m, a)) is None:
            m.throw(TypeError)
        return Seq(list, sq.mapped(found.parts, lambda x: scalar(el.promoted(x, found.kind))))

    def item(self, m: Machine, a: Value, index: Value) -> Value:
        found, mask = vector(m, a), vector(m, index)
        if found and mask and mask.kind is Kind.BOOL:
            m.refuse_if(
                t.not_(t.eq(found.size, mask.size)), "a mask of another length is not modelled"
            )
            rows = sq.zipped([found.parts, mask.parts], lambda row: pair(*row))
            kept = sq.filtered(rows, lambda row: el.is_true(entry_part(row, 1)))
            return array(m, Vector(found.kind, sq.mapped(kept, lambda row: entry_part(row, 0))))
        if found is None:
            refuse("indexing", a)
        return containers.item(m, self.items(m, a), _whole_index(m, index))

    def assign(self, m: Machine, a: Value, index: Value, value: Value) -> None:
        stored, x = _storage(a), numbers.comparable(value)
        if stored is None or x is None:
            refuse("this assignment to", a)
        kind, items = stored
        is_bool = isinstance(number_types.plain(value), Bool)
        if (kind is Kind.BOOL and not is_bool) or (kind is Kind.INT and x.is_float is not FALSE):
            raise Unsupported("an item that the array's dtype would cut down is not modelled")
        item = el.promoted(_checked(m, number_types.plain(value)), kind)
        m.each(items, lambda each: containers.assign(m, each, _whole_index(m, index), item))


def _whole_index(m: Machine, index: Value) -> Value:
    """A bool is a mask to numpy, and a float raises another error than it does for a list."""
    at = number_types.plain(index)
    if not (isinstance(at, Num) and at.is_float is FALSE):
        refuse("an index that is", index)
    return el.small_int(m, at)


number_types.TYPES |= dict.fromkeys((np.ndarray, *_KINDS), _Numpy())
