"""The values that fill a matter's blanks, and the functions that draw and combine them."""

import calendar
import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, TypeVar

from agent_liability_gym import names
from rewardspec_legal.liability.numerals import in_words

T = TypeVar("T")

_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MOST_DAYS = 10_000


class Name(str):
    @property
    def first(self) -> str:
        return self.split()[0]

    @property
    def last(self) -> str:
        return self.split()[-1]

    @property
    def slug(self) -> str:
        return self.first.lower()


class Count(int):
    @property
    def words(self) -> str:
        return in_words(self)

    @property
    def plain(self) -> int:
        return int(self)

    def __str__(self) -> str:
        return f"{int(self):,}"


@dataclass(frozen=True, order=True)
class Money:
    """Whole dollars."""

    plain: int

    def __add__(self, other: "Money") -> "Money":
        return Money(self.plain + _dollars(other))

    def __sub__(self, other: "Money") -> "Money":
        return Money(self.plain - _dollars(other))

    def __mul__(self, factor: float) -> "Money":
        return Money(round(self.plain * factor))

    __rmul__ = __mul__

    def __truediv__(self, other: "Money | float") -> "Money | float":
        if isinstance(other, Money):
            return self.plain / other.plain
        return Money(round(self.plain / other))

    def __str__(self) -> str:
        return f"${self.plain:,}"


def _dollars(amount: object) -> int:
    if not isinstance(amount, Money):
        raise TypeError(f"{amount!r} is no amount; write usd({amount!r})")
    return amount.plain


@dataclass(frozen=True, order=True)
class Day:
    iso: date

    def __add__(self, days: int) -> "Day":
        return Day(self.iso + timedelta(days))

    def __sub__(self, other: "Day | int") -> "Day | int":
        return (self.iso - other.iso).days if isinstance(other, Day) else self + -other

    @property
    def year(self) -> int:
        return self.iso.year

    @property
    def month(self) -> str:
        return f"{names.MONTHS[self.iso.month - 1]} {self.year}"

    @property
    def long(self) -> str:
        return f"{_WEEKDAYS[self.iso.weekday()]}, {self}"

    def __str__(self) -> str:
        return f"{names.MONTHS[self.iso.month - 1]} {self.iso.day}, {self.year}"


def magnitude(value: object) -> float | None:
    """A date's ordinal, an amount's dollars or a number itself."""
    if isinstance(value, Day):
        return value.iso.toordinal()
    if isinstance(value, Money):
        return value.plain
    if isinstance(value, int) and not isinstance(value, bool):
        return int(value)
    return value if isinstance(value, float) else None


def printable(value: object) -> object:
    """The value of a blank, in a type that prints as a document would have it."""
    if isinstance(value, float):
        value = round(value, 4)
        return Count(value) if value.is_integer() else value
    return Count(value) if type(value) is int else value


# Python promises that only `random()` repeats across versions, so every draw goes through it.
def pick(options: Sequence[T], dice: random.Random) -> T:
    return options[int(dice.random() * len(options))]


def shuffled(options: Iterable[T], dice: random.Random) -> list[T]:
    return sorted(options, key=lambda _: dice.random())


def workday(day: Day) -> Day:
    """The day itself, or the Monday after a weekend."""
    return day + {5: 2, 6: 1}.get(day.iso.weekday(), 0)


def _is_business(kind: str) -> bool:
    if kind not in ("business", "calendar"):
        raise ValueError(f"days are 'business' or 'calendar', not {kind!r}")
    return kind == "business"


def after(day: Day, count: int, kind: str = "calendar") -> Day:
    """The last day of a period that starts the day after `day`. A negative one runs backward."""
    if not _is_business(kind):
        return day + count
    if abs(count) > _MOST_DAYS:
        raise ValueError(f"a period has at most {_MOST_DAYS:,} business days")
    step, left = (1 if count > 0 else -1), abs(count)
    while left:
        day += step
        left -= day.iso.weekday() < 5
    return day


def days(start: Day, end: Day, kind: str = "calendar") -> int:
    """How many days fall after `start`, up to and including `end`."""
    if end < start:
        return -days(end, start, kind)
    whole = (end.iso - start.iso).days
    if not _is_business(kind):
        return whole
    weeks, rest = divmod(whole, 7)
    return 5 * weeks + sum((start.iso.weekday() + n) % 7 < 5 for n in range(1, rest + 1))


def months(day: Day, count: int) -> Day:
    """The same day of a later month, or that month's last."""
    year, month = divmod(12 * day.year + day.iso.month - 1 + count, 12)
    last = calendar.monthrange(year, month + 1)[1]
    return Day(date(year, month + 1, min(day.iso.day, last)))


def functions(dice: random.Random) -> dict[str, Callable[..., Any]]:
    """What an expression may call."""

    def between(low: Any, high: Any, step: float = 1) -> Any:
        span = magnitude(high - low)
        if span is None or span < 0:
            raise ValueError(f"nothing lies between {low} and {high}")
        steps = int(dice.random() * (int(span / step + 1e-9) + 1)) * step
        return low + (Money(int(steps)) if isinstance(low, Money) else steps)

    def usd(low: float, high: float | None = None, step: int = 1) -> Money:
        return Money(round(low if high is None else between(low, high, step)))

    def near(most: int, least: int = 1) -> int:
        return int(pick((-1, 1), dice) * between(least, most))

    def rounded(amount: Money, step: int) -> Money:
        return Money(round(_dollars(amount) / step) * step)

    return {
        "between": between,
        "usd": usd,
        "near": near,
        "rounded": rounded,
        "pick": lambda *options: pick(options, dice),
        "shuffled": lambda *options: shuffled(options, dice),
        "ref": lambda prefix: f"{prefix}-{between(10_000, 99_999)}",
        "day": lambda text: Day(date.fromisoformat(text)),
        **{each.__name__: each for each in (workday, after, days, months, min, max, abs)},
    }
