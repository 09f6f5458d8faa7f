"""Calls that reach outside the function without changing what it returns."""

import importlib.util
import json
import logging
import os
import random
import sys
import time
import traceback
import warnings
from datetime import datetime
from io import TextIOWrapper
from pathlib import Path

from rewardspec.language.errors import Unsupported
from rewardspec.processes import OPENS
from rewardspec.prover.logic import string_terms
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.terms import TRUE, Sort
from rewardspec.prover.python.state.machine import Machine
from rewardspec.prover.python.state.registry import function, method
from rewardspec.prover.python.state.values import (
    NONE,
    Bool,
    Const,
    Num,
    Rec,
    Seq,
    Str,
    Value,
    describe,
    integer,
    is_none,
    merge,
    options,
)
from rewardspec.prover.python.types import numbers
from rewardspec.prover.python.types import sequences as sq
from rewardspec.prover.python.types.formatting import check_printable
from rewardspec.prover.python.types.iteration import entry_part
from rewardspec.prover.python.types.strings import constant, need_text

OUTPUT_SUCCEEDS = "printing and logging do not fail"
_ONE, _YES = integer(1), Bool(TRUE)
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


@function(logging.getLogger)
def _get_logger(m: Machine, name: Value = NONE) -> Value:
    if not isinstance(text := constant(m, name, "a logger's name"), str | None):
        m.throw(TypeError)
    return Const(logging.getLogger(text))


def _level(m: Machine, level: Value) -> None:
    given = constant(m, level, "a level")
    if type(given) is not int and given not in logging.getLevelNamesMapping():
        raise Unsupported("this level of logging is not modelled")


method(logging.Logger, "setLevel")(lambda m, logger, /, level: _level(m, level))


@method(logging.Logger, "isEnabledFor")
def _is_enabled(m: Machine, logger: Value, /, level: Value) -> Value:
    numbers.need_int(m, level, "a level")
    return Bool(m.draw("the settings of logging", Sort.BOOL))


@function(warnings.warn, splits=False)
def _warn(m: Machine, message: Value, category: Value = NONE, stacklevel: Value = _ONE) -> None:
    cls = constant(m, category, "a category") or UserWarning
    if type(cls) is not type or not issubclass(cls, Warning) or cls.__module__ != "builtins":
        raise Unsupported("this kind of warning is not modelled")
    if not isinstance(message, Str) or type(constant(m, stacklevel, "a level")) is not int:
        raise Unsupported("`warn` with these arguments is not modelled")
    m.notes["warnings are not turned into errors"] = None


function(traceback.print_exc)(lambda m: _log(m, NONE))


@function(json.dumps, splits=False)
def _dumps(
    m: Machine,
    obj: Value,
    *,
    indent: Value = NONE,
    ensure_ascii: Value = _YES,
    default: Value = NONE,
) -> Value:
    """For a line of a log: any text."""
    settings = [constant(m, each, "an option") for each in (indent, ensure_ascii, default)]
    if not isinstance(settings[0], int | None) or settings[2] not in (None, str, repr):
        raise Unsupported("`json.dumps` with these options is not modelled")
    _check_json(m, obj, 0)
    return Str(m.unknown(Sort.TEXT))


def _check_json(m: Machine, value: Value, depth: int) -> None:
    for _, option in options(m.usable(value)):
        content = m.view(option)
        if isinstance(content, Seq) and content.kind in (list, tuple, dict) and depth < 20:
            for item in sq.leaves(content.parts):
                if content.kind is dict and not isinstance(entry_part(item.value, 0), Str):
                    raise Unsupported("JSON with a key that is no str is not modelled")
                _check_json(m, item.value, depth + 1)
        elif isinstance(content, Num | Bool | Str) or is_none(content):
            check_printable(m, content)
        else:
            raise Unsupported(f"JSON for {describe(content)} is not modelled")


def _path(m: Machine, value: Value) -> None:
    if not (isinstance(value, Const) and type(value.obj) is type(Path())):
        need_text(m, value)


@function(os.makedirs)
def _makedirs(m: Machine, name: Value, *, exist_ok: Value = NONE) -> None:
    _path(m, name)
    _log(m, NONE, exist_ok)


method(Path, "mkdir")(lambda m, _, /, *, parents=NONE, exist_ok=NONE: _log(m, parents, exist_ok))


@function(os.path.exists, os.path.isdir, os.path.isfile)
def _exists(m: Machine, path: Value, /) -> Value:
    if not isinstance(path, Str | Const) or is_none(path):
        raise Unsupported(f"{describe(path)} as a path is not modelled")
    _path(m, path)
    return Bool(m.draw("the files on this machine", Sort.BOOL))


@function(os.path.join)
def _join(m: Machine, first: Value, /, *rest: Value) -> Value:
    """Any text, since it differs between systems."""
    for part in (first, *rest):
        _path(m, part)
    return Str(m.unknown(Sort.TEXT))


function(os.path.dirname, os.path.basename)(lambda m, path, /: _join(m, path))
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


method(TextIOWrapper, "flush")(lambda m, file, /: _log(m, NONE))


@function(random.random)
def random_float(m: Machine) -> Value:
    return Num(t.rounded(m.draw("a random number", Sort.REAL)), TRUE)


function(time.time, time.monotonic, time.perf_counter)(
    lambda m: Num(t.rounded(m.draw("the clock", Sort.REAL, -(2**64), 2**64)), TRUE)
)


@function(random.randint)
def _randint(m: Machine, a: Value, b: Value) -> Value:
    low, high = (constant(m, end, "an end of `randint`") for end in (a, b))
    if type(low) is not int or type(high) is not int or low >= high:
        raise Unsupported("`randint` with these ends is not modelled")
    return Num(m.draw("a random number", Sort.INT, low, high))


@function(os.getenv, splits=False)
def _getenv(m: Machine, key: Value, default: Value = NONE) -> Value:
    need_text(m, key)
    return merge(
        m.draw("the environment", Sort.BOOL), Str(m.draw("the environment", Sort.TEXT)), default
    )


method(type(os.environ), "get", splits=False)(
    lambda m, _, /, key, default=NONE: _getenv(m, key, default)
)
method(datetime, "now")(lambda m, _, /: Rec(datetime, {}))
method(datetime, "isoformat")(lambda m, _, /: Str(m.draw("the clock", Sort.TEXT)))


@method(datetime, "strftime")
def _strftime(m: Machine, moment: Value, /, format: Value) -> Value:
    need_text(m, format)
    if not constant(m, format, "a date format").isprintable():
        raise Unsupported("this date format is not modelled")
    return Str(m.draw("the clock", Sort.TEXT))


function(time.strftime)(lambda m, format, /: _strftime(m, NONE, format))
