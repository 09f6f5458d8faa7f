"""The clock, random numbers and the environment: each read may give any value."""

import importlib.util
import os
import random
import time
from datetime import datetime
from functools import partial

from rewardspec.language.errors import Unsupported
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.terms import TRUE, Sort
from rewardspec.prover.python.state import writers
from rewardspec.prover.python.state.machine import AS_HERE, ENVIRONMENT, Machine
from rewardspec.prover.python.state.registry import function, method
from rewardspec.prover.python.state.values import (
    NONE,
    Const,
    Num,
    Rec,
    Str,
    Value,
    describe,
    is_none,
    merge,
)
from rewardspec.prover.python.types import numbers
from rewardspec.prover.python.types import sequences as sq
from rewardspec.prover.python.types.comparisons import class_of
from rewardspec.prover.python.types.iteration import any_item, elements
from rewardspec.prover.python.types.strings import constant, need_text

_SWITCHES = {"DEBUG", "VERBOSE", "LOG", "LOGGING"}
_SHORT = 8
"""A longer value of a variable may be a key, and is read as any text."""


function(os.getpid)(lambda m: Num(m.draw("the process", Sort.INT, 1, 2**32)))


@function(importlib.util.find_spec)
def _find_spec(m: Machine, name: Value) -> Value:
    """This machine's answer, which the verdict then states."""
    package = constant(m, name, "a package's name")
    if not isinstance(package, str) or not package.isidentifier():
        raise Unsupported("`find_spec` of anything but a top-level package is not modelled")
    try:
        spec = importlib.util.find_spec(package)
    except ValueError:
        raise Unsupported(f"`{package}` was loaded without a spec") from None
    m.notes[f"`{package}` is {'' if spec else 'not '}installed, as on this machine"] = None
    return Const(spec) if spec else NONE


@function(random.random)
def random_float(m: Machine) -> Num:
    return Num(t.rounded(m.draw("a random number", Sort.REAL)), TRUE)


function(time.time, time.monotonic, time.perf_counter)(
    lambda m: Num(t.rounded(m.draw("the clock", Sort.REAL, -(2**64), 2**64)), TRUE)
)


@function(time.sleep)
def _sleep(m: Machine, seconds: Value, /) -> None:
    if not isinstance(seconds, Num) or seconds.nan is not t.FALSE or seconds.term.size > 3600:
        raise Unsupported("a sleep that may be very long is not modelled")
    m.raise_if(t.lt(seconds.term, t.ZERO), ValueError)


@function(random.uniform, splits=False)
def _uniform(m: Machine, a: Value, b: Value) -> Value:
    low, high = (numbers.need_builtin_number(m, end, "`uniform`") for end in (a, b))
    share = numbers.multiply(m, numbers.subtract(m, high, low), random_float(m))
    return numbers.add(m, low, share)


@function(random.randint)
def _randint(m: Machine, a: Value, b: Value) -> Value:
    if not all(isinstance(end, Num) and end.is_float is t.FALSE for end in (a, b)):
        raise Unsupported("`randint` with these ends is not modelled")
    low, high = (numbers.need_int(m, end, "`randint`") for end in (a, b))
    m.raise_if(t.lt(high, low), ValueError)
    drawn = m.draw("a random number", Sort.INT, int(low.lo), int(max(low.lo, high.hi)))
    return Num(t.most(low, t.least(drawn, high)))


def _is_off(name: str) -> bool:
    """Whether it is a switch for debugging that is not set, and that no loaded code sets."""
    is_switch = _SWITCHES & set(name.upper().split("_"))
    return bool(is_switch) and name not in os.environ and not writers.writer_of(os.environ, name)


@function(random.choice)
def _choice(m: Machine, seq: Value) -> Value:
    content = m.view(seq)
    if not isinstance(content, Str) and class_of(content) not in (list, tuple, range):
        raise Unsupported(f"a choice from {describe(content)} is not modelled")
    parts = elements(m, seq).parts
    m.raise_if(sq.is_empty(parts), IndexError)
    return any_item(m, parts, partial(m.draw, "a random number"))


def _as_here(m: Machine, name: str) -> Value | None:
    value = os.environ.get(name)
    m.notes[f"{AS_HERE}: `${name}`{' is not set' * (value is None)}"] = None
    if value is None:
        return None
    return Str(t.text(value) if len(value) <= _SHORT else m.draw(ENVIRONMENT, Sort.TEXT))


@function(os.getenv, splits=False)
def _getenv(m: Machine, key: Value, default: Value = NONE) -> Value:
    name = need_text(m, key)
    if m.rough and m.rough.pins_switches and name.op == "const" and _is_off(t.value_of(name)):
        m.notes[f"the environment variable {t.value_of(name)} is not set, as it is not here"] = None
        return default
    if m.rough and m.rough.pins_environment and name.op == "const":  # noqa: SIM102
        if not writers.writer_of(os.environ, t.value_of(name)):
            return _as_here(m, t.value_of(name)) or default
    return merge(m.draw(ENVIRONMENT, Sort.BOOL), Str(m.draw(ENVIRONMENT, Sort.TEXT)), default)


method(type(os.environ), "get", splits=False)(
    lambda m, _, /, key, default=NONE: _getenv(m, key, default)
)


@method(type(os.environ), "__getitem__", splits=False)
def _variable(m: Machine, environment: Value, key: Value, /) -> Value:
    return m.each(_getenv(m, key), lambda x: m.throw(KeyError) if is_none(x) else x)


method(datetime, "now")(lambda m, _, /: Rec(datetime, {}))
method(datetime, "isoformat")(lambda m, _, /: Str(m.draw("the clock", Sort.TEXT)))


@method(datetime, "strftime")
def _strftime(m: Machine, moment: Value, /, format: Value) -> Value:
    need_text(m, format)
    if not constant(m, format, "a date format").isprintable():
        raise Unsupported("this date format is not modelled")
    return Str(m.draw("the clock", Sort.TEXT))


function(time.strftime)(lambda m, format, /: _strftime(m, NONE, format))
