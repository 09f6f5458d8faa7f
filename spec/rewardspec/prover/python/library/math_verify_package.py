"""The package `math_verify`, whose `parse` and `verify` catch their own errors and time-outs.

Nothing is known of their answers but the type, so only a rough reading has them.
"""

import inspect
from typing import Any

from rewardspec.language.errors import Unsupported
from rewardspec.prover.logic import terms as t
from rewardspec.prover.python.interpreter.attributes import Method
from rewardspec.prover.python.interpreter.rough import libraries
from rewardspec.prover.python.state.machine import ONLY_ROUGH, Machine
from rewardspec.prover.python.state.registry import FUNCTIONS, Model
from rewardspec.prover.python.state.values import (
    NONE,
    Alt,
    AnyObject,
    Bool,
    Const,
    Item,
    Num,
    Rec,
    Ref,
    Seq,
    Str,
    Value,
    any_object,
    is_none,
    options,
    pair,
)
from rewardspec.prover.python.types.comparisons import class_of
from rewardspec.prover.python.types.strings import constant
from rewardspec.source.origin import Origin

_SETTINGS_FROM = ("math_verify", "latex2sympy2_extended")


def _is_harmless(value: Value) -> bool:
    """Whether the package can look at it without running code of the user's, or using it up."""
    if isinstance(value, Rec | Const) and not is_none(value):
        is_setting = libraries.package_of(class_of(value)) in _SETTINGS_FROM
        return is_setting and libraries.origin(class_of(value)) is Origin.INSTALLED
    return is_none(value) or isinstance(value, Str | Num | Bool | Seq | Ref | Alt | AnyObject)


def _call(m: Machine, name: str, gives: str, seconds: Value, *arguments: Value) -> None:
    if not m.rough:
        raise Unsupported(
            f"`{name}` runs code of math_verify, {ONLY_ROUGH}",
            f"declare it with `@outside({name}, returns=...)`, or `check --outside`",
        )
    if m.in_thread:
        raise Unsupported(f"`{name}` runs code of math_verify, where a thread cannot set an alarm")
    is_limit = isinstance(constant(m, seconds, "a time limit"), int | None)
    if not (is_limit and all(_is_harmless(x) for each in arguments for x in m.reachable(each))):
        raise Unsupported(f"`{name}` runs code of math_verify, where these arguments have no model")
    m.assume_main_thread(
        f"`{name}` of math_verify gives {gives} and raises nothing, in the main thread"
    )


def _parse(
    m: Machine,
    pred: Value,
    extraction_config: Value = NONE,
    fallback_mode: Value = NONE,
    extraction_mode: Value = NONE,
    parsing_timeout: Value = NONE,
) -> Value:
    settings = extraction_config, fallback_mode, extraction_mode
    _call(
        m,
        "parse",
        "a list of two items at most, the second a str,",
        parsing_timeout,
        pred,
        *settings,
    )

    def parsed(text: Value) -> Value:
        if not (isinstance(text, Str) or is_none(text)):  # it prints what it cannot parse
            raise Unsupported("`parse` runs code of math_verify, where only a str is modelled")
        has_one, has_two = m.unknown(t.Sort.BOOL), m.unknown(t.Sort.BOOL)
        written = Item(t.and_(has_one, has_two), Str(m.unknown(t.Sort.TEXT)))
        return m.allocate(Seq(list, (Item(has_one, any_object(False, False)), written)))

    return m.each(pred, parsed)


def _verify(
    m: Machine,
    gold: Value,
    target: Value,
    float_rounding: Value = NONE,
    numeric_precision: Value = NONE,
    *,
    strict: Value = NONE,
    allow_set_relation_comp: Value = NONE,
    timeout_seconds: Value = NONE,
) -> Value:
    settings = float_rounding, numeric_precision, strict, allow_set_relation_comp
    _call(m, "verify", "a bool", timeout_seconds, gold, target, *settings)
    return Bool(m.unknown(t.Sort.BOOL))


def _metric(
    m: Machine,
    gold_extraction_target: Value = NONE,
    pred_extraction_target: Value = NONE,
    *,
    precision: Value = NONE,
) -> Value:
    settings = gold_extraction_target, pred_extraction_target, precision
    _call(m, "math_metric", "a function", NONE, *settings)
    return Method(NONE, Model("math_metric", _measure, splits=False))


def _measure(m: Machine, _: Value, golds: Value, predictions: Value) -> Value:
    if not all(_is_harmless(x) for each in (golds, predictions) for x in m.reachable(each)):
        raise Unsupported("a metric of math_verify has no model for these arguments")
    if any(isinstance(x, AnyObject) for each in (golds, predictions) for _, x in options(each)):
        raise Unsupported("a metric of math_verify may use up an iterator")
    m.notes["a metric of math_verify scores 0.0 or 1.0, or raises an Exception"] = None
    m.may_raise()
    return pair(Num(t.indicator(m.unknown(t.Sort.BOOL)), t.TRUE), any_object(True, False))


_MODELS: dict[str, Any] = {"parse": _parse, "verify": _verify, "math_metric": _metric}


def enter(module: Any) -> None:
    targets = {name: vars(module).get(name) for name in _MODELS}
    # The versions without this parameter let some errors through.
    if all(
        inspect.isfunction(target)
        and libraries.origin(target) is Origin.INSTALLED
        and (name == "math_metric" or "raise_on_error" in inspect.signature(target).parameters)
        for name, target in targets.items()
    ):
        for name, target in targets.items():
            FUNCTIONS[id(target)] = target, Model(name, _MODELS[name], splits=False)
