"""The answer that a model must give, and how it is found in a reply."""

import json
import re
from typing import TYPE_CHECKING, Generic, Literal, NoReturn, TypeVar

from pydantic import Field, ValidationError

from rewardspec_legal.facts import Frozen
from rewardspec_legal.howey.card import (
    CONCLUSIONS,
    KNOWN_CONNECTIONS,
    MISSING_FACTS,
    Conclusion,
    FactorName,
    Label,
)
from rewardspec_legal.text import without_thinking

MAX_REPLY_CHARS = 1_000_000
MAX_ANSWER_CHARS = 50_000
MAX_AUTHORITIES = 3
MAX_COPIES = 3  # a model may restate its answer, but one that loops has not finished
# Every other piece of JSON is decoded, and again from each object in it, so these bound the time.
MAX_FRAGMENTS, MAX_FRAGMENT_CHARS = 200, 250_000

if TYPE_CHECKING:
    ConnectionId = str
    MissingFactId = str
else:
    ConnectionId = Literal[tuple(KNOWN_CONNECTIONS)]
    MissingFactId = Literal[tuple(MISSING_FACTS)]

T = TypeVar("T")


class PerFactor(Frozen, Generic[T]):
    investment_of_money: T
    common_enterprise: T
    expectation_of_profits: T
    efforts_of_others: T

    def __getitem__(self, factor: FactorName) -> T:
        value: T = getattr(self, factor)
        return value


class Analysis(Frozen):
    disposition: Label
    evidence_quote: str
    connection: ConnectionId
    reasoning: str


class Answer(Frozen):
    factors: PerFactor[Label]
    factor_analyses: PerFactor[Analysis]
    conclusion: Conclusion
    missing_facts: tuple[MissingFactId, ...] = Field(max_length=100)
    authority_ids: tuple[str, ...] = Field(max_length=MAX_AUTHORITIES)
    disclaimer: str


class InvalidAnswer(ValueError):
    """The reply holds no valid answer. The message depends on the reply and the schema alone."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


# A quote mark inside a JSON string is escaped, so none of these can match there.
_ANSWER_START = re.compile(r'\{\s*"(?:' + "|".join(Answer.model_fields) + r')"\s*:')
_OBJECT_START = re.compile(r'\{\s*"')
_SURROGATE = re.compile("[\ud800-\udfff]")


def parse(reply: str) -> Answer:
    """The one answer object in the reply. Raises InvalidAnswer, and never repairs."""
    if len(reply) > MAX_REPLY_CHARS:
        raise InvalidAnswer("too_long", f"the reply is longer than {MAX_REPLY_CHARS:,} characters")
    text = without_thinking(reply)
    if text is None:
        raise InvalidAnswer("unclosed_think", "a think block is never closed")
    if not text.isascii() and _SURROGATE.search(text):
        raise InvalidAnswer("not_json", "the reply holds a lone surrogate")
    copies = _complete_answers(text)
    if copies:
        answer, *_ = map(_validated, copies)
        return answer
    # Whatever is most like an answer says what is wrong with the reply.
    start = _ANSWER_START.search(text) or _OBJECT_START.search(text)
    if start is None:
        raise InvalidAnswer("no_answer", "the reply holds no JSON answer object")
    return _validated(text[start.start() :])


def _complete_answers(text: str) -> list[str]:
    """The objects that have every key of an answer and reach a conclusion. They must be equal.

    Any other JSON is prose: a fragment, a draft that breaks off, or the schema repeated.
    """
    copies: list[str] = []
    first, at, fragments, decoded = None, 0, 0, 0
    while start := _OBJECT_START.search(text, at):
        rest = text[start.start() : start.start() + MAX_ANSWER_CHARS]
        try:
            found, end = _LENIENT.raw_decode(rest)
        except json.JSONDecodeError as error:
            found, end = {}, error.pos
        except RecursionError:
            found, end = {}, len(rest)
        if found.keys() >= Answer.model_fields.keys() and found["conclusion"] in CONCLUSIONS:
            if found != (first := first or found):
                raise InvalidAnswer("two_answers", "the reply holds two answers that differ")
            copies.append(rest[:end])
            at = start.start() + end
        else:
            fragments, decoded = fragments + 1, decoded + end
            at = start.end() - 1
        if len(copies) > MAX_COPIES:
            raise InvalidAnswer("repeated", f"the answer is given more than {MAX_COPIES} times")
        if fragments > MAX_FRAGMENTS or decoded > MAX_FRAGMENT_CHARS:
            raise InvalidAnswer("repeated", "the reply holds too much JSON that is no answer")
    return copies


def _validated(rest: str) -> Answer:
    """The answer with which this text starts."""
    try:
        _, end = _DECODER.raw_decode(rest)
    except json.JSONDecodeError as error:
        raise InvalidAnswer("not_json", f"the answer is not valid JSON: {error}") from None
    except RecursionError:
        raise InvalidAnswer("not_json", "the answer is nested too deeply") from None
    if end > MAX_ANSWER_CHARS:
        raise InvalidAnswer("too_long", f"the answer is over {MAX_ANSWER_CHARS:,} characters")
    try:
        return Answer.model_validate_json(rest[:end])
    except ValidationError as error:
        raise InvalidAnswer("off_schema", describe(error)) from None


def describe(error: ValidationError, most: int = 8) -> str:
    """The first few faults, each with its place, in a bounded line."""
    faults = []
    for fault in error.errors(include_url=False, include_input=False)[:most]:
        place = ".".join(map(str, fault["loc"]))[:80]
        problem = fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "literal_error" and len(problem) > 120:
            problem = "Input should be one of the ids on the card"
        faults.append(f"{place}: {problem}" if place else problem)
    more = error.error_count() - most
    return "; ".join(faults) + (f"; and {more} more" if more > 0 else "")


def _no_duplicates(pairs: list[tuple[str, object]]) -> None:
    seen = set()
    for key, _ in pairs:
        if key in seen:
            raise InvalidAnswer(
                "duplicate_key", f"the key {json.dumps(key[:40])} appears twice in one object"
            )
        seen.add(key)


def _no_number(literal: str) -> NoReturn:
    raise InvalidAnswer(
        "off_schema", f"the schema has no numbers, but the answer holds {literal[:20]}"
    )


_LENIENT = json.JSONDecoder(parse_int=str)  # int() raises on thousands of digits

# Finds where the object ends, and refuses what pydantic's parser would let through.
_DECODER = json.JSONDecoder(
    object_pairs_hook=_no_duplicates,
    parse_int=_no_number,
    parse_float=_no_number,
    parse_constant=_no_number,
)
