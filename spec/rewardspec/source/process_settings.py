"""Settings of the whole process that a reward's file may change on import, and that decide scores."""

import ast
import contextlib
import csv
import decimal
import locale
import sys
import warnings
from collections.abc import Iterator
from typing import Any

from rewardspec.source import options, variables
from rewardspec.source.definitions import last_name

_DIGITS, _DECIMAL = "the limit on an int's digits", "the `decimal` context"
_WARNINGS, _NUMPY = "the warnings filter", "`numpy.seterr`"
_LOCALE = "the locale"
SETTERS = {
    "set_int_max_str_digits": _DIGITS,
    "getcontext": _DECIMAL,
    "setcontext": _DECIMAL,
    "simplefilter": _WARNINGS,
    "filterwarnings": _WARNINGS,
    "seterr": _NUMPY,
    "setrecursionlimit": None,
    "field_size_limit": None,
    "set_printoptions": None,
    "setlocale": _LOCALE,
    "tzset": "the time zone",
}
"""The functions that set the process up, each with its setting if a proof depends on that."""
_LIMITS = {"the recursion limit": 1000, "`csv.field_size_limit`": 2**17}
_PRINT_OPTIONS = {
    "precision": 8, "threshold": 1000, "edgeitems": 3, "linewidth": 75, "suppress": False,
    "nanstr": "nan", "infstr": "inf", "sign": "-", "floatmode": "maxprec", "legacy": False,
}  # fmt: skip
_OF_NUMPY = {"divide": "warn", "over": "warn", "under": "ignore", "invalid": "warn"}
_OF_LOCALE = (locale.LC_COLLATE, locale.LC_MONETARY, locale.LC_NUMERIC, locale.LC_TIME)
"""Python starts with these at "C", whatever the environment says."""


def raises(category: type[Warning]) -> bool:
    """Whether such a warning may be an error."""
    return any(x[0] == "error" and issubclass(category, x[2]) for x in warnings.filters)


def digit_limit() -> int | None:
    """On converting an int to or from text, if it is not Python's usual one."""
    limit = sys.get_int_max_str_digits()
    return None if limit == sys.int_info.default_max_str_digits else limit


def _of_numpy() -> dict[str, str]:
    return dict(numpy.geterr()) if (numpy := sys.modules.get("numpy")) else _OF_NUMPY


def unusual() -> dict[str, Any]:
    found = {
        _DIGITS: [] if digit_limit() is None else [digit_limit()],
        _DECIMAL: options.of_decimal(),
        _WARNINGS: [x.__name__ for x in (RuntimeWarning, UserWarning) if raises(x)],
        _NUMPY: {k: v for k, v in _of_numpy().items() if v == "raise"},
        _LOCALE: {k: v for k in _OF_LOCALE if (v := locale.setlocale(k)) != "C"},
    }
    return {name: value for name, value in found.items() if value} | variables.in_use()


def _print_options() -> dict[str, Any]:
    now = numpy.get_printoptions() if (numpy := sys.modules.get("numpy")) else _PRINT_OPTIONS
    return {name: now[name] for name in _PRINT_OPTIONS}


def unusual_limits() -> dict[str, Any]:
    """Settings that can change a score, and that no proof depends on."""
    now = dict(zip(_LIMITS, (sys.getrecursionlimit(), csv.field_size_limit()), strict=True))
    found: dict[str, Any] = {name: value for name, value in now.items() if value != _LIMITS[name]}
    if (printing := _print_options()) != _PRINT_OPTIONS:
        found["`numpy.set_printoptions`"] = printing
    return found


def all_unusual() -> dict[str, Any]:
    return unusual() | unusual_limits()


def set_by(call: ast.Call) -> str | None:
    """The setting that this call may make unusual."""
    setting = SETTERS.get(last_name(call.func))
    if setting == _WARNINGS:
        actions = [each.value for each in call.keywords if each.arg in ("action", None)]
        return setting if _may_be("error", call.args[:1] or actions) else None
    if setting == _NUMPY:
        given = [*call.args, *(each.value for each in call.keywords)]
        return setting if _may_be("raise", given) else None
    if setting == _LOCALE and len(call.args) + len(call.keywords) < 2:  # it only asks
        return None
    return setting


def _may_be(word: str, arguments: list[ast.expr]) -> bool:
    return any(not isinstance(x, ast.Constant) or x.value == word for x in arguments)


@contextlib.contextmanager
def restored() -> Iterator[None]:
    digits, errors = sys.get_int_max_str_digits(), _of_numpy()
    where, printing = locale.setlocale(locale.LC_ALL), _print_options()
    depth, field = sys.getrecursionlimit(), csv.field_size_limit()
    try:
        with decimal.localcontext(), warnings.catch_warnings(), variables.forgotten():
            yield
    finally:
        sys.set_int_max_str_digits(digits)
        locale.setlocale(locale.LC_ALL, where)
        sys.setrecursionlimit(depth)
        csv.field_size_limit(field)
        if numpy := sys.modules.get("numpy"):
            numpy.seterr(**errors)
            numpy.set_printoptions(**printing)
