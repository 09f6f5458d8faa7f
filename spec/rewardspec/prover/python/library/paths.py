"""`pathlib` and `os.path`. Nothing is known of a path's text, since it differs between systems."""

import os
from pathlib import Path

from rewardspec.language.errors import Unsupported
from rewardspec.prover.logic.terms import Sort
from rewardspec.prover.python.interpreter import calls
from rewardspec.prover.python.library.output import log
from rewardspec.prover.python.state.machine import Machine
from rewardspec.prover.python.state.registry import function, method
from rewardspec.prover.python.state.values import NONE, Bool, Const, Rec, Str, Value, describe
from rewardspec.prover.python.types.comparisons import class_of
from rewardspec.prover.python.types.strings import need_text

_CLASS = type(Path())
_ANY_PATH = Rec(_CLASS, {})
_FILES = "the files on this machine"


def _check(m: Machine, *parts: Value) -> None:
    """Each must be a path or a text."""
    for part in parts:
        if class_of(part) is not _CLASS:
            need_text(m, part)


def _path(m: Machine, /, *parts: Value) -> Value:
    _check(m, *parts)
    return _ANY_PATH


def _text(m: Machine, path: Value, /, *more: Value) -> Value:
    _check(m, path, *more)
    return Str(m.unknown(Sort.TEXT))


def _text_of_one(m: Machine, path: Value, /) -> Value:
    return _text(m, path)


function(Path)(_path)
method(_CLASS, "joinpath", "__truediv__")(_path)
method(_CLASS, "parent")(_path)
method(_CLASS, "name", "stem", "suffix")(_text_of_one)
function(os.path.join)(_text)
function(os.path.dirname, os.path.basename)(_text_of_one)


@function(os.makedirs)
def _makedirs(m: Machine, name: Value, *, exist_ok: Value = NONE) -> None:
    _check(m, name)
    log(m, NONE, exist_ok)


method(Path, "mkdir")(lambda m, _, /, *, parents=NONE, exist_ok=NONE: log(m, parents, exist_ok))


@function(os.path.exists, os.path.isdir, os.path.isfile)
def _exists(m: Machine, path: Value, /) -> Value:
    if not (isinstance(path, Str) or class_of(path) is _CLASS):
        raise Unsupported(f"{describe(path)} as a path is not modelled")
    return Bool(m.draw(_FILES, Sort.BOOL))


@method(_CLASS, "exists", "is_dir", "is_file")
def _is_there(m: Machine, path: Value, /) -> Value:
    m.notes["a `Path` that is looked for is not too long, and may be looked at"] = None
    return _exists(m, path)


@method(_CLASS, "open", splits=False)
def _open(m: Machine, path: Value, /, *args: Value, **options: Value) -> Value:
    if len(args) > 1:
        raise Unsupported("`open` with these arguments is not modelled")
    return calls.call(m, Const(open), [path, *args], options)
