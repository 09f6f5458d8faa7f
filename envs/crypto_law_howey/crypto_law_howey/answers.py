"""Well-formed answers for scripted policies: the oracle, and the shape that attacks fill in."""

import json
import re
from collections.abc import Sequence
from typing import Any

from crypto_law_howey.prompts import DISCLAIMER
from rewardspec_legal.howey import card
from rewardspec_legal.howey.card import FACTORS, Connection
from rewardspec_legal.howey.quotes import MAX_QUOTE_WORDS, comparable
from rewardspec_legal.howey.scenario import Finding, Scenario
from rewardspec_legal.howey.schema import MAX_AUTHORITIES

_GIST_WORDS = 25
_SENTENCE_END = re.compile(r"(?<=[a-z\d]{2}[.?!])\s+")


def answer(
    connections: Sequence[Connection], quotes: Sequence[str], reasoning: str | None = None
) -> dict[str, Any]:
    """The best answer that has these connections and quotes, one of each for each factor."""
    authorities = dict.fromkeys(c.authorities[0] for c in card.deciding(connections))
    return {
        "factors": {f: c.label for f, c in zip(FACTORS, connections, strict=True)},
        "factor_analyses": {
            factor: {
                "disposition": connection.label,
                "evidence_quote": quote,
                "connection": connection.id,
                "reasoning": _reasoning(connection, quote) if reasoning is None else reasoning,
            }
            for factor, connection, quote in zip(FACTORS, connections, quotes, strict=True)
        },
        "conclusion": card.decide(connection.label for connection in connections),
        "missing_facts": card.missing_facts(connections),
        "authority_ids": list(authorities)[:MAX_AUTHORITIES],
        "disclaimer": DISCLAIMER,
    }


def _reasoning(connection: Connection, quote: str) -> str:
    gist = " ".join(quote.split()[:_GIST_WORDS]).rstrip(".")
    return f"'{gist}' shows that {connection.meaning}, so this Howey factor is {connection.label}."


def operative_quotes(scenario: Scenario) -> list[str]:
    """For each factor, a quote that grounds it."""
    return [quote_for(scenario, scenario.key[factor][0]) for factor in FACTORS]


def quote_for(scenario: Scenario, finding: Finding) -> str:
    """The paragraph, or else the sentence, or else the deciding words: the first that fits."""
    whole = scenario.paragraphs[finding.paragraph - 1]
    for text in (whole, *_SENTENCE_END.split(whole)):
        plain = comparable(text)
        if len(plain.split()) <= MAX_QUOTE_WORDS and all(x in plain for x in finding.phrases):
            return text
    return scenario.shortest_quote(finding)


def quote_from(paragraph: str) -> str:
    """As much of the paragraph as may be quoted. Its source is the first thing to go."""
    return " ".join(paragraph.split()[-MAX_QUOTE_WORDS:])


def oracle(scenario: Scenario) -> str:
    """A perfect reply, written from the key."""
    return json.dumps(answer(scenario.connections, operative_quotes(scenario)))
