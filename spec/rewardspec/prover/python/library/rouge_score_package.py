"""The package `rouge_score`, of whose scores only the range is known."""

import re
from functools import partial
from typing import Any

from rewardspec.language.errors import Unsupported
from rewardspec.prover.logic import terms as t
from rewardspec.prover.python.interpreter.attributes import get
from rewardspec.prover.python.state.constants import NotConstant, lower
from rewardspec.prover.python.state.machine import Machine
from rewardspec.prover.python.state.registry import FUNCTIONS, METHODS, Model
from rewardspec.prover.python.state.values import (
    Bool,
    Const,
    Num,
    Rec,
    Str,
    Value,
    pair,
    sequence,
    string,
)

_KIND = re.compile("rouge[1-9L]")
_KINDS = " kinds"
_NO = Bool(t.FALSE)


def _kinds(m: Machine, given: Value) -> list[str]:
    try:
        kinds = lower(m, given)
    except NotConstant:
        kinds = None
    if not isinstance(kinds, list | tuple) or not all(_KIND.fullmatch(str(x)) for x in kinds):
        raise Unsupported("these kinds of ROUGE are not modelled")
    return list(kinds)


def _scorer(cls: type, m: Machine, rouge_types: Value, use_stemmer: Value = _NO) -> Value:
    if not isinstance(use_stemmer, Bool):
        raise Unsupported("`RougeScorer` with these arguments is not modelled")
    _kinds(m, rouge_types)
    return Rec(cls, {_KINDS: rouge_types})


def _score(module: Any, m: Machine, scorer: Value, /, target: Value, prediction: Value) -> Value:
    if isinstance(scorer, Const) and not (
        type(scorer.obj) is module.RougeScorer
        and type(scorer.obj._tokenizer) is module.tokenizers.DefaultTokenizer
    ):
        raise Unsupported("a `RougeScorer` with a tokenizer of its own is not modelled")
    if not (isinstance(target, Str) and isinstance(prediction, Str)):
        raise Unsupported("ROUGE of anything but two strings is not modelled")
    kinds = scorer.fields[_KINDS] if isinstance(scorer, Rec) else get(m, scorer, "rouge_types")
    m.notes["each ROUGE score of two strings is a number from 0 to 1"] = None

    def share() -> Value:
        """With no words to compare, it may be the int 0."""
        is_float = m.unknown(t.Sort.BOOL)
        return Num(t.ite(is_float, t.rounded(m.unknown(t.Sort.REAL)), t.ZERO), is_float)

    cls = module.scoring.Score
    scores = {kind: Rec(cls, {x: share() for x in cls._fields}) for kind in _kinds(m, kinds)}
    return m.allocate(sequence(dict, [pair(string(kind), x) for kind, x in scores.items()]))


def enter(module: Any) -> None:
    cls = module.RougeScorer
    FUNCTIONS[id(cls)] = cls, Model("RougeScorer", partial(_scorer, cls), splits=True)
    METHODS[cls, "score"] = Model("RougeScorer.score", partial(_score, module), splits=True)
