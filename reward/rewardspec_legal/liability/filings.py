"""The findings that a policy files: which are admitted, and which issue each one is about.

Nothing here reads an issue's status, so neither an error message nor a match can betray it.
"""

import difflib
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, model_validator

from rewardspec_legal.facts import Frozen
from rewardspec_legal.liability.key import Key, Place, letters
from rewardspec_legal.liability.numerals import quantities
from rewardspec_legal.liability.options import CONSEQUENCES, REMEDIES
from rewardspec_legal.text import fold

MAX_FINDINGS = 20
LEAST_QUOTED = 15
"""Letters and digits. Fewer would stand in too many places to point at one."""
MOST_QUOTED = 500
"""Characters."""

_NOTHING = (None, "", "none", "null", "n/a")


def _term(value: Any) -> Any:
    if isinstance(value, str):
        value = value.strip().lower().replace(" ", "_").replace("-", "_")
    return None if value in _NOTHING else value


def _figure(value: Any) -> Any:
    """The first number, as in "$12,500" or "three business days"."""
    if _term(value) is None:
        return None
    if isinstance(value, str) and len(value) <= MOST_QUOTED:
        return next(quantities(fold(value)), value)
    return value


def _one_of(options: Collection[str]) -> AfterValidator:
    def check(option: str | None) -> str | None:
        if option is not None and option not in options:
            raise ValueError(f"choose one of {', '.join(options)}")
        return option

    return AfterValidator(check)


def _quotable(quote: str) -> str:
    if len(letters(quote)) < LEAST_QUOTED:
        raise ValueError(f"quote at least {LEAST_QUOTED} letters or digits")
    return quote


Quote = Annotated[str, Field(max_length=MOST_QUOTED), AfterValidator(_quotable)]
DocumentName = Annotated[str, Field(max_length=1000), AfterValidator(str.strip)]
Figure = Annotated[float, Field(allow_inf_nan=False)]


class Filing(Frozen):
    verdict: Annotated[Literal["problem", "in_order"], BeforeValidator(_term)]
    rule_document: DocumentName
    rule_quote: Quote
    fact_document: DocumentName
    fact_quote: Quote
    figure: Annotated[Figure | None, BeforeValidator(_figure)] = None
    consequence: Annotated[str | None, BeforeValidator(_term), _one_of(CONSEQUENCES)] = None
    remedy: Annotated[str | None, BeforeValidator(_term), _one_of(REMEDIES)] = None
    explanation: Annotated[str, Field(min_length=1, max_length=3000)]

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if self.raised and not (self.consequence and self.remedy):
            raise ValueError("a problem needs a consequence and a remedy")
        if len(set(self.quotes)) < 2:
            raise ValueError("the rule and the fact need different quotations")
        return self

    @property
    def raised(self) -> bool:
        return self.verdict == "problem"

    @cached_property
    def quotes(self) -> tuple[tuple[str, str], ...]:
        """The rule's document and `letters`, and the fact's."""
        rule, fact = letters(self.rule_quote), letters(self.fact_quote)
        return (self.rule_document, rule), (self.fact_document, fact)


Letters = Callable[[str], str]
"""Gives the `letters` of a document by its name."""


def admit(filed: list[Filing], given: object, names: Collection[str], text: Letters) -> str | None:
    """Add a finding to `filed`, or say why not. It replaces one with the same quotations."""
    try:
        filing = Filing.model_validate(given)
    except ValidationError as error:
        causes = (": ".join([*map(str, each["loc"]), each["msg"]]) for each in error.errors())
        return "; ".join(causes).replace("Value error, ", "")[:1000]
    quotes = filing.quotes
    for part, (name, quote) in zip(("rule", "fact"), quotes, strict=True):
        if name not in names:
            return f"{part}_document: {no_such_document(name, names)}"
        if quote not in text(name):
            return (
                f"{part}_quote: not in {name}. Copy one unbroken run of its words, with no ellipsis"
            )
    others = [each for each in filed if each.quotes != quotes]
    if len(others) >= MAX_FINDINGS:
        return f"you have filed the most findings allowed, {MAX_FINDINGS}"
    filed[:] = [*others, filing]
    return None


def no_such_document(name: str, names: Collection[str]) -> str:
    near = difflib.get_close_matches(name[:200], names, n=1)
    hint = f"Did you mean {near[0]}?" if near else "Call list_documents for the names."
    return f"the file has no document named {name[:200]!r}. {hint}"


class Match(NamedTuple):
    filing: Filing
    grounded: bool


class Matches(NamedTuple):
    issues: dict[str, Match]
    """The finding that counts for each issue that has one."""
    unmatched: list[Filing]
    """Problems that are neither an issue's nor arguable."""


def match(filed: Sequence[Filing], key: Key, text: Letters) -> Matches:
    """Of an issue's findings the last counts, but one on other facts never ousts a grounded one."""
    found = Matches({}, [])
    for filing in filed:
        rule, fact = (list(_places(name, quote, text(name))) for name, quote in filing.quotes)
        issue, grounded = _issue_of(rule, fact, key)
        arguable = _overlap(rule + fact, key.arguable) > 0
        if issue is None and filing.raised and not arguable:
            # It may state the rule from a passage that the key lacks.
            owners = [each.id for each in key.issues if _overlap(fact, each.facts)]
            issue = owners[0] if len(owners) == 1 else None
        earlier = found.issues.get(issue or "")
        if issue and (grounded or not (arguable or (earlier and earlier.grounded))):
            found.issues[issue] = Match(filing, grounded)
        elif filing.raised and not arguable and not (earlier and earlier.filing.raised):
            found.unmatched.append(filing)
    return found


def _issue_of(rule: list[Place], fact: list[Place], key: Key) -> tuple[str | None, bool]:
    """The issue whose rule is quoted, and whether its fact is too. The two may be swapped."""
    fits = [
        (_overlap(other, issue.facts) > 0, as_filed, size, issue.id)
        for issue in key.issues
        for one, other, as_filed in ((rule, fact, True), (fact, rule, False))
        if (size := _overlap(one, issue.rules))
    ]
    best = max(fits, default=None)
    return (best[-1], best[0]) if best else (None, False)


def _places(name: str, quote: str, text: str) -> Iterator[Place]:
    start = text.find(quote)
    while start >= 0:
        yield Place(name, start, start + len(quote))
        start = text.find(quote, start + len(quote))


def _overlap(quoted: Sequence[Place], passages: Sequence[Place]) -> int:
    """The most letters that a quotation shares with a passage, if that is half of either."""
    sizes = (
        (min(a.end, b.end) - max(a.start, b.start), min(a.end - a.start, b.end - b.start))
        for a in quoted
        for b in passages
        if a.document == b.document
    )
    return max((shared for shared, shorter in sizes if 2 * shared >= shorter), default=0)
