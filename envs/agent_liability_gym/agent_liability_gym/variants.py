"""The blanks of a format 1 matter, and the values that a seed puts in them."""

import random
import re
from collections.abc import Callable, Iterable, Mapping
from datetime import date, timedelta
from typing import Annotated, Generic, Literal, TypeVar

from pydantic import Field

from agent_liability_gym import names
from agent_liability_gym.values import Day, Money, Name, pick, shuffled
from rewardspec_legal.facts import Frozen

T = TypeVar("T")

LEAST_OF_EACH = 2
"""Every variant has at least this many live issues, and this many cured."""

_ATTEMPTS = 2000
_CLAUSES = [(article, clause) for article in range(2, 30) for clause in range(1, 10)]


class Either(Frozen, Generic[T]):
    """A value that decides whether an issue is live."""

    issue: str
    live: T
    cured: T


Amount = Annotated[int, Field(ge=100)]
TwoWords = Annotated[str, Field(pattern=r"^\S+ \S.*$")]


class Blanks(Frozen):
    """`variants.json`: each blank by kind, with its value in the public matter."""

    format: Literal[1] = 1
    companies: dict[str, TwoWords] = Field(default={})
    people: dict[str, TwoWords] = Field(default={})
    amounts: dict[str, Amount | Either[Amount]] = Field(default={})
    dates: dict[str, date | Either[date]] = Field(default={})
    references: dict[str, Annotated[str, Field(pattern=r"^[A-Z]+-\d{3,}$")]] = Field(default={})
    choices: dict[str, Annotated[list[str], Field(min_length=2)]] = Field(default={})
    clauses: dict[str, list[str]] = Field(default={})


def draw_live(issues: list[str], seed: str) -> dict[str, bool]:
    """Which issues are live: any combination with enough of each kind, all equally likely."""
    if len(issues) < 2 * LEAST_OF_EACH:
        raise ValueError(f"a matter with variants needs {2 * LEAST_OF_EACH} issues or more")
    dice = random.Random(f"{seed}/live")
    return _first(
        lambda: {issue: dice.random() < 0.5 for issue in issues},
        lambda live: LEAST_OF_EACH <= sum(live.values()) <= len(issues) - LEAST_OF_EACH,
        "issues",
    )


def fill(blanks: Blanks, live: Mapping[str, bool], seed: str | None) -> dict[str, object]:
    """A value for each blank: the public one without a seed, and otherwise never a public one."""
    public_clauses = _clauses(blanks.clauses, random.Random("public"), _CLAUSES)
    amounts = {blank: _side(value, live) for blank, value in blanks.amounts.items()}
    dates = {blank: _side(value, live) for blank, value in blanks.dates.items()}
    companies, people, references = blanks.companies, blanks.people, blanks.references
    choices = {blank: options[0] for blank, options in blanks.choices.items()}
    clauses = public_clauses
    if seed is not None:

        def dice(kind: str) -> random.Random:
            return random.Random(f"{seed}/{kind}")

        companies, people = renamed(companies, people, dice("names"))
        amounts = _scaled(amounts, set(_both(blanks.amounts.values())), dice("amounts"))
        dates = _shifted(dates, set(_both(blanks.dates.values())), dice("dates"))
        references = {
            blank: _renumbered(code, dice(f"references/{blank}"))
            for blank, code in references.items()
        }
        choices = {
            blank: pick(options[1:], dice(f"choices/{blank}"))
            for blank, options in blanks.choices.items()
        }
        taken = {number for numbers in public_clauses.values() for number in numbers.values()}
        free = [number for number in _CLAUSES if number not in taken]
        clauses = _clauses(blanks.clauses, dice("clauses"), free)
    return {
        **{blank: Name(name) for blank, name in (companies | people).items()},
        **{blank: Money(amount) for blank, amount in amounts.items()},
        **{blank: Day(day) for blank, day in dates.items()},
        **references,
        **choices,
        **{
            document: {name: f"{article}.{clause}" for name, (article, clause) in numbers.items()}
            for document, numbers in clauses.items()
        },
        "live": dict(live),
    }


def _side(value: T | Either[T], live: Mapping[str, bool]) -> T:
    if not isinstance(value, Either):
        return value
    if value.issue not in live:
        raise ValueError(f"anchors.json has no issue {value.issue!r}")
    return value.live if live[value.issue] else value.cured


def _both(values: Iterable[T | Either[T]]) -> list[T]:
    return [
        side
        for value in values
        for side in ((value.live, value.cured) if isinstance(value, Either) else (value,))
    ]


def _first(draw: Callable[[], T], fits: Callable[[T], bool], what: str) -> T:
    for _ in range(_ATTEMPTS):
        if fits(drawn := draw()):
            return drawn
    raise ValueError(f"{what}: too many, or too close together, to draw values unlike the public")


def renamed(
    companies: dict[str, str], people: dict[str, str], dice: random.Random
) -> tuple[dict[str, str], dict[str, str]]:
    public = {word for name in (companies | people).values() for word in name.split()}

    def fresh(pool: Iterable[str], blanks: dict[str, str]) -> dict[str, str]:
        drawn = shuffled((word for word in pool if word not in public), dice)
        if len(drawn) < len(blanks):
            raise ValueError(f"at most {len(drawn)} companies or people can be renamed")
        return dict(zip(blanks, drawn, strict=False))

    brands = fresh(names.BRANDS, companies)
    given, family = fresh(names.GIVEN, people), fresh(names.FAMILY, people)
    return (
        {blank: f"{brands[blank]} {name.split(' ', 1)[1]}" for blank, name in companies.items()},
        {blank: f"{given[blank]} {family[blank]}" for blank in people},
    )


def _scaled(amounts: dict[str, int], public: set[int], dice: random.Random) -> dict[str, int]:
    """Amounts move together, each within 5% of the common factor, and keep their order."""
    order = sorted(set(amounts.values()))

    def draw() -> list[int]:
        factor = 0.5 + 2 * dice.random()
        moved = (amount * factor * (0.95 + dice.random() / 10) for amount in order)
        return [round(float(f"{amount:.3g}")) for amount in moved]

    drawn = _first(draw, lambda new: new == sorted(set(new) - public), "amounts")
    return {blank: drawn[order.index(amount)] for blank, amount in amounts.items()}


def _shifted(dates: dict[str, date], public: set[date], dice: random.Random) -> dict[str, date]:
    """Dates move together by whole weeks, so every interval and weekday holds."""
    taken = {(day.month, day.day) for day in public}

    def draw() -> dict[str, date]:
        shift = timedelta(weeks=int(dice.random() * 400) - 100)
        return {blank: day + shift for blank, day in dates.items()}

    return _first(
        draw, lambda new: taken.isdisjoint((d.month, d.day) for d in new.values()), "dates"
    )


def _renumbered(code: str, dice: random.Random) -> str:
    return _first(
        lambda: re.sub(r"\d", lambda _: pick(list("123456789"), dice), code),
        lambda new: new != code,
        "references",
    )


def _clauses(
    documents: dict[str, list[str]], dice: random.Random, free: list[tuple[int, int]]
) -> dict[str, dict[str, tuple[int, int]]]:
    """Rising numbers within each document, and no number in two documents."""
    numbered = {}
    pool = shuffled(free, dice)
    for document, clauses in documents.items():
        # A short extract takes low numbers, as a short document would have.
        own = sorted(pool, key=lambda number: number[0] > 6 + 2 * len(clauses))[: len(clauses)]
        if len(own) < len(clauses):
            raise ValueError(f"clauses: at most {len(_CLAUSES) // 2} can be numbered")
        pool = [number for number in pool if number not in own]
        numbered[document] = dict(zip(clauses, sorted(own), strict=True))
    return numbered
