"""What the prover knows of a tokenizer or a tensor, where one of ours stands in for it.

The stand-in's own code is never read. A proof is for any object that gives the same types.
"""

from collections import UserDict
from functools import partial
from typing import Annotated, Any

from pydantic import Field

from rewardspec.language.errors import Unsupported
from rewardspec.prover.logic import terms as t
from rewardspec.prover.python.state import registry
from rewardspec.prover.python.state.machine import Machine
from rewardspec.prover.python.state.values import (
    NONE,
    Bool,
    Const,
    Num,
    Poison,
    Rec,
    Seq,
    Str,
    Value,
    options,
    sequence,
)
from rewardspec.prover.python.types import number_types
from rewardspec.prover.python.types import sequences as sq
from rewardspec.prover.python.types.comparisons import class_of
from rewardspec.prover.python.types.strings import constant
from rewardspec.trainers.tensors import Tensor
from rewardspec.trainers.tokenizer import Tokenizer

_Id = Annotated[int, Field(ge=0)]
_IDS, _PIECES = list[_Id], list[str]
_TOKENS: dict[str, Any] = {
    "eos_token": str,
    **dict.fromkeys(("pad_token", "bos_token"), str | None),
    **dict.fromkeys(("eos_token_id", "pad_token_id", "bos_token_id"), _Id | None),
}
_ANY_TOKENIZER = "the tokenizer is any that has an `eos_token`, and raises nothing on a text"
_AS_GIVEN = (
    "`torch.tensor` keeps the rewards as they are, though it rounds them to 32 bits, in which one"
    " beyond 3.4e38 is infinite"
)
_HELD = " numbers"
_LARGEST_INT = t.const(2**53)


class BatchEncoding(UserDict[str, Any]):
    """Stands for transformers' class of that name, of which only `input_ids` is known."""


def any_value(annotation: Any, name: str | None) -> None:
    """Only its model is called, which a rubric's reading has. One with a name lasts a whole run."""


def _any_of(m: Machine, annotation: Any, name: str | None = None) -> Value:
    m.notes[_ANY_TOKENIZER] = None
    return m.outside[id(any_value)]([Const(annotation), Const(name)], {})


def _encoded(
    gives: Any,
    m: Machine,
    tokenizer: Value,
    text: Value,
    /,
    *,
    add_special_tokens: Value = NONE,
    truncation: Value = NONE,
) -> Value:
    if not isinstance(text, Str):
        raise Unsupported("a tokenizer is modelled only for one text at a time")
    if gives is BatchEncoding:
        return Rec(BatchEncoding, {"input_ids": _any_of(m, _IDS)})
    return _any_of(m, gives)


def _ids_of(m: Machine, encoding: Value, key: Value, /) -> Value:
    if not isinstance(encoding, Rec) or constant(m, key, "a key") != "input_ids":
        raise Unsupported("of what a tokenizer gives, only `input_ids` is modelled")
    return encoding.fields["input_ids"]


def _refused(name: str, m: Machine, tokenizer: Value, /) -> Value:
    raise Unsupported(f"`.{name}` of a tokenizer is not modelled", "give yours with --given")


def _token(name: str, m: Machine, tokenizer: Value, /) -> Value:
    return _any_of(m, _TOKENS[name], name)


for _name in (x for x in vars(Tokenizer) if not x.startswith("_")):
    _work = partial(_token if _name in _TOKENS else _refused, _name)
    registry.METHODS[Tokenizer, _name] = registry.Model(_name, _work, False, is_property=True)
for _name, _gives in (("encode", _IDS), ("tokenize", _PIECES)):
    registry.METHODS[Tokenizer, _name] = registry.Model(_name, partial(_encoded, _gives), True)
registry.METHODS[BatchEncoding, "__getitem__"] = registry.Model("__getitem__", _ids_of, True)
registry.FUNCTIONS[id(Tokenizer.__call__)] = (
    Tokenizer.__call__,
    registry.Model("tokenizer", partial(_encoded, BatchEncoding), True),
)


def tensor(m: Machine, numbers: Value) -> Value:
    """It can be handed to the trainer, and nothing else."""

    def held(option: Value) -> Value:
        content = m.view(option)
        is_list = isinstance(content, Seq) and content.kind in (list, tuple)
        items = content if isinstance(content, Seq) and is_list else sequence(tuple, [content])
        kinds = (x for item in sq.leaves(items.parts) for _, x in options(item.value))
        if not all(isinstance(each, Num | Bool) for each in kinds):
            raise Unsupported("a tensor of anything but numbers is not modelled", "return a list")
        m.refuse_if(sq.some(items.parts, _is_large_int), "a large int in a tensor is not modelled")
        m.notes[_AS_GIVEN] = None
        return Rec(Tensor, {_HELD: Seq(tuple, items.parts) if is_list else content})

    return m.each(numbers, held)


def _is_large_int(value: Value) -> t.Term:
    numbers = ((guard, x) for guard, x in options(value) if isinstance(x, Num))
    return t.or_(
        *(t.and_(g, t.not_(x.is_float), t.lt(_LARGEST_INT, t.absolute(x.term))) for g, x in numbers)
    )


def plain(m: Machine, result: Value, opens_lists: bool) -> Value:
    """A tensor as what it holds, and a library's number as a float."""

    def unwrapped(option: Value) -> Value:
        if isinstance(option, Rec) and option.cls is Tensor:
            is_list = isinstance(option.fields[_HELD], Seq)
            return option.fields[_HELD] if opens_lists or not is_list else option
        kind = number_types.of(option)
        is_array = hasattr(class_of(option), "__len__")
        return kind.as_float(m, option) if kind and not is_array else option

    is_wrapped = any(isinstance(x, Rec | Const) for _, x in options(result))
    return m.each(result, unwrapped) if is_wrapped else result


def _of_tensor(m: Machine, value: Value, /) -> Value:
    return Poison("this use of a tensor is not modelled", "work on a list")


for _name in (x for x in vars(Tensor) if not x.startswith("_")):
    registry.METHODS[Tensor, _name] = registry.Model(_name, _of_tensor, False, is_property=True)
