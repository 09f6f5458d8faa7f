"""Calls that reach outside the function without changing what it returns."""

import logging
import os
import random
import sys
import time
from datetime import datetime
from io import TextIOWrapper

from rewardspec.language.errors import Unsupported
from rewardspec.processes import OPENS
from rewardspec.prover.logic import string_terms
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.terms import TRUE, Sort, Term
from rewardspec.prover.python.state.machine import Machine
from rewardspec.prover.python.state.registry import function, method
from rewardspec.prover.python.state.values import (
    NONE,
    Bool,
    Const,
    Num,
    Rec,
    Str,
    Value,
    is_none,
    merge,
)
from rewardspec.prover.python.types.formatting import check_printable
from rewardspec.prover.python.types.strings import constant, need_text

OUTPUT_SUCCEEDS = "printing and logging do not fail"
_LEVELS = ("debug", "info", "warning", "error", "exception", "critical")


@function(print, splits=False)
def _print(
    m: Machine,
    *values: Value,
    sep: Value = NONE,
    end: Value = NONE,
    file: Value = NONE,
    flush: Value = NONE,
) -> None:
    streams = (None, sys.stdout, sys.stderr)
    to_terminal = isinstance(file, Const) and any(file.obj is stream for stream in streams)
    if not to_terminal or not all(
        is_none(x) or isinstance(x, kind) for x, kind in ((sep, Str), (end, Str), (flush, Bool))
    ):
        raise Unsupported("`print` with these options is not modelled")
    _log(m, NONE, *values)


@function(*(getattr(logging, level) for level in _LEVELS), splits=False)
def _log(m: Machine, message: Value, /, *values: Value, exc_info: Value = NONE) -> None:
    for value in (message, *values, exc_info):
        check_printable(m, value)
    m.notes[OUTPUT_SUCCEEDS] = None


method(logging.Logger, *_LEVELS, splits=False)(
    lambda m, logger, message, /, *values, exc_info=NONE: _log(
        m, message, *values, exc_info=exc_info
    )
)


@function(*OPENS, splits=False)
def _open(m: Machine, file: Value, mode: Value, *, encoding: Value = NONE) -> Value:
    if constant(m, mode, "a file mode") not in ("a", "w", "a+"):
        raise Unsupported(
            "reading a file is not modelled", "read it on import, or pass its content in"
        )
    m.notes[OUTPUT_SUCCEEDS] = None
    return Rec(TextIOWrapper, {})


@method(TextIOWrapper, "write")
def _write(m: Machine, file: Value, text: Value, /) -> Value:
    m.notes[OUTPUT_SUCCEEDS] = None
    return Num(string_terms.length(need_text(m, text)))


def _draw(m: Machine, what: str, sort: Sort, lo: int = 0, hi: int = 1) -> Term:
    """Any value at all, which may steer logging. A number that is returned must not depend on it."""
    term = m.unknown(sort, lo, hi)
    m.draws[term.data] = m.place, what
    return term


function(random.random)(lambda m: Num(t.rounded(_draw(m, "a random number", Sort.REAL)), TRUE))
function(time.time, time.monotonic, time.perf_counter)(
    lambda m: Num(t.rounded(_draw(m, "the clock", Sort.REAL, -(2**64), 2**64)), TRUE)
)


@function(random.randint)
def _randint(m: Machine, a: Value, b: Value) -> Value:
    low, high = (constant(m, end, "an end of `randint`") for end in (a, b))
    if type(low) is not int or type(high) is not int or low >= high:
        raise Unsupported("`randint` with these ends is not modelled")
    return Num(_draw(m, "a random number", Sort.INT, low, high))


@function(os.getenv, splits=False)
def _getenv(m: Machine, key: Value, default: Value = NONE) -> Value:
    need_text(m, key)
    return merge(
        _draw(m, "the environment", Sort.BOOL), Str(_draw(m, "the environment", Sort.TEXT)), default
    )


method(type(os.environ), "get", splits=False)(
    lambda m, _, /, key, default=NONE: _getenv(m, key, default)
)
method(datetime, "now")(lambda m, _, /: Rec(datetime, {}))
method(datetime, "isoformat")(lambda m, _, /: Str(_draw(m, "the clock", Sort.TEXT)))


@method(datetime, "strftime")
def _strftime(m: Machine, moment: Value, /, format: Value) -> Value:
    need_text(m, format)
    if not constant(m, format, "a date format").isprintable():
        raise Unsupported("this date format is not modelled")
    return Str(_draw(m, "the clock", Sort.TEXT))
