"""Settings of the whole process that a reward's file may change on import, and that decide scores."""

import ast
import contextlib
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
    "setlocale": _LOCALE,
    "tzset": "the time zone",
}
"""The functions that set the process up, each with its setting if that can decide a score."""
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
    where = locale.setlocale(locale.LC_ALL)
    try:
        with decimal.localcontext(), warnings.catch_warnings(), variables.forgotten():
            yield
    finally:
        sys.set_int_max_str_digits(digits)
        locale.setlocale(locale.LC_ALL, where)
        if numpy := sys.modules.get("numpy"):
            numpy.seterr(**errors)
