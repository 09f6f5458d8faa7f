"""How well one factor's analysis is grounded in the record."""

from collections.abc import Sequence
from typing import NamedTuple

from rewardspec_legal.howey.quotes import (
    MAX_QUOTE_WORDS,
    MAX_REASONING_WORDS,
    MIN_QUOTE_WORDS,
    Quote,
    comparable,
    stems,
)
from rewardspec_legal.howey.scenario import Finding
from rewardspec_legal.howey.schema import Analysis
from rewardspec_legal.howey.score import GROUNDING_BAR


class Grounds(NamedTuple):
    score: float
    code: str = ""
    """Why the score is below 1."""
    detail: str = ""
    anchors: tuple[str, ...] = ()
    """The deciding words that the quote carries, if it grounds the factor."""


def grounds(analysis: Analysis, quote: Quote, findings: Sequence[Finding]) -> Grounds:
    if not MIN_QUOTE_WORDS <= len(quote.text.split()) <= MAX_QUOTE_WORDS:
        size = f"{MIN_QUOTE_WORDS} to {MAX_QUOTE_WORDS}"
        return Grounds(0.0, "quote_length", f"The quote is not {size} words long.")
    if not quote.paragraphs:
        return Grounds(0.0, "quote_not_exact", "No one paragraph has these words in this order.")
    quoted = [finding for finding in findings if finding.paragraph in quote.paragraphs]
    if not quoted:
        return Grounds(0.0, "quote_not_operative", "The quoted paragraph does not decide this.")
    carried = [each for each in quoted if all(phrase in quote.text for phrase in each.phrases)]
    if not carried:
        return Grounds(0.0, "quote_incomplete", "The quote leaves out deciding words.")
    for finding in carried:
        if any(connection.id == analysis.connection for connection in finding.connections):
            return _reasoned(analysis, quote)._replace(anchors=finding.phrases)
    return Grounds(0.0, "wrong_connection", f"The quote is not {analysis.connection}.")


def _reasoned(analysis: Analysis, quote: Quote) -> Grounds:
    reasoning = comparable(analysis.reasoning)
    if len(reasoning.split()) > MAX_REASONING_WORDS:
        detail = f"The reasoning is longer than {MAX_REASONING_WORDS} words."
        return Grounds(GROUNDING_BAR, "reasoning_length", detail)
    said, quoted = stems(reasoning), stems(quote.text)
    if len(said & quoted) < min(2, len(quoted)):
        detail = "The reasoning takes up fewer than two content words of the quote."
        return Grounds(GROUNDING_BAR, "reasoning_untied", detail)
    if said <= quoted:
        return Grounds(GROUNDING_BAR, "reasoning_copied", "The reasoning only repeats the quote.")
    return Grounds(1.0)
