"""A scenario: the public fact record and question, and the private key."""

from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, field_validator, model_validator

from rewardspec_legal.facts import Frozen
from rewardspec_legal.howey import card
from rewardspec_legal.howey.card import (
    FACTORS,
    KNOWN_CONNECTIONS,
    SUCCESSORS,
    Conclusion,
    Connection,
    FactorName,
)
from rewardspec_legal.howey.quotes import MAX_QUOTE_WORDS, MIN_QUOTE_WORDS, essence
from rewardspec_legal.howey.schema import ConnectionId, PerFactor
from rewardspec_legal.text import flat

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=5_000)]


class Finding(Frozen):
    """One way to ground a factor."""

    paragraph: int = Field(ge=1)
    """The number of a paragraph that decides the factor."""
    connection: ConnectionId
    deciding_words: tuple[Text, ...] = Field(min_length=1)
    """Phrases of that paragraph. A quote must carry them all."""

    @cached_property
    def phrases(self) -> tuple[str, ...]:
        return tuple(map(essence, self.deciding_words))

    @cached_property
    def connections(self) -> tuple[Connection, ...]:
        """Those that an answer may name. A retired one comes after the one now on the card."""
        names = dict.fromkeys([SUCCESSORS.get(self.connection, self.connection), self.connection])
        return tuple(KNOWN_CONNECTIONS[name] for name in names)


def _listed(findings: Any) -> Any:
    """Format 1 has one finding for each factor, and no list around it."""
    return [findings] if isinstance(findings, dict) else findings


Findings = Annotated[
    tuple[Finding, ...], Field(min_length=1, max_length=100), BeforeValidator(_listed)
]


class Scenario(Frozen):
    format: Literal[1, 2] = 2
    id: Text
    question: Text
    paragraphs: tuple[Text, ...] = Field(min_length=1, max_length=200)
    key: PerFactor[Findings]
    """Any one of a factor's findings grounds it. They all give the same label."""

    @field_validator("format")
    @classmethod
    def _once_read(cls, _: int) -> int:
        return 2

    @cached_property
    def numbered(self) -> tuple[str, ...]:
        """The paragraphs as a model sees them."""
        return tuple(f"{n}. {' '.join(text.split())}" for n, text in enumerate(self.paragraphs, 1))

    @cached_property
    def record(self) -> str:
        return "\n".join(self.numbered)

    @cached_property
    def searchable(self) -> tuple[str, ...]:
        """The paragraphs as quotes are looked for in them."""
        return tuple(map(flat, self.numbered))

    @cached_property
    def connections(self) -> tuple[Connection, ...]:
        """That of each factor's first finding."""
        return tuple(self.key[factor][0].connections[0] for factor in FACTORS)

    @property
    def conclusion(self) -> Conclusion:
        return card.decide(connection.label for connection in self.connections)

    def supported(self, factor: FactorName) -> list[Connection]:
        """Every connection that the record supports for this factor."""
        return [connection for finding in self.key[factor] for connection in finding.connections]

    def shortest_quote(self, finding: Finding) -> str:
        """A comparable quote that runs from the first deciding word to the last."""
        text = self.searchable[finding.paragraph - 1]
        spans = [(at := text.index(phrase), at + len(phrase)) for phrase in finding.phrases]
        return text[min(start for start, _ in spans) : max(end for _, end in spans)]

    @model_validator(mode="after")
    def _key_can_be_earned(self) -> Self:
        for factor in FACTORS:
            for finding in self.key[factor]:
                if fault := self._fault(factor, finding):
                    raise ValueError(f"key.{factor}: {fault}")
        return self

    def _fault(self, factor: FactorName, finding: Finding) -> str | None:
        first, connection = self.key[factor][0], finding.connections[0]
        if connection.topic.factor != factor:
            return f"{finding.connection} belongs to another factor"
        if connection.label != first.connections[0].label:
            return f"{first.connection} and {finding.connection} give different labels"
        if finding.paragraph > len(self.paragraphs):
            return f"there is no paragraph {finding.paragraph}"
        if not all(finding.phrases):
            return "a phrase of deciding_words has only stop words"
        holders = {
            number
            for number, text in enumerate(self.searchable, 1)
            if all(map(text.__contains__, finding.phrases))
        }
        if finding.paragraph not in holders:
            return f"the deciding words are not all in paragraph {finding.paragraph}"
        if others := sorted(holders - {each.paragraph for each in self.key[factor]}):
            return f"the deciding words are also in paragraph {others[0]}, which the key leaves out"
        if not MIN_QUOTE_WORDS <= len(self.shortest_quote(finding).split()) <= MAX_QUOTE_WORDS:
            return f"the deciding words must span {MIN_QUOTE_WORDS} to {MAX_QUOTE_WORDS} words"
        return None
