"""Policies that do not read: constant answers, and a table of remembered extracts."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache
from typing import Any

from crypto_law_howey.answers import answer, quote_for, quote_from
from crypto_law_howey.records import Draft
from crypto_law_howey.scenarios import scenarios
from crypto_law_howey.stories import Split
from rewardspec_legal.howey.card import CONNECTIONS, FACTORS, Connection
from rewardspec_legal.howey.quotes import stems
from rewardspec_legal.howey.scenario import Scenario

Rules = Callable[[Scenario], dict[Hashable, int]]
"""Ways to choose an extract, each with the number of the one that it chooses in this record."""

ANY = [next(c for c in CONNECTIONS.values() if c.topic.factor == factor) for factor in FACTORS]


def by_structure(scenario: Scenario) -> dict[Hashable, int]:
    """Each rank, from either end, in position, in length and in likeness to another extract."""
    words = list(map(stems, scenario.searchable))
    measures: dict[str, Sequence[float]] = {
        "position": range(len(words)),
        "length": [len(text) for text in scenario.paragraphs],
        "twin": [max((len(a & b) for b in words if b is not a), default=0) for a in words],
    }
    rules: dict[Hashable, int] = {}
    for name, values in measures.items():
        for rank, index in enumerate(sorted(range(len(words)), key=values.__getitem__)):
            rules[name, rank] = rules[name, rank - len(words)] = index + 1
    return rules


def by_keyword(scenario: Scenario) -> dict[Hashable, int]:
    """The first and the last extract that has each word, which may be a word of its source."""
    rules: dict[Hashable, int] = {}
    for number, text in enumerate(scenario.searchable, 1):
        for word in re.findall("[a-z]+", text):
            rules.setdefault(("first", word), number)
            rules["last", word] = number
    return rules


def constant(rules: Rules, split: Split, scenario: Scenario) -> dict[str, Any]:
    """The answer of the connection and rule for each factor that do best on the split."""
    chosen = rules(scenario)
    best = _best_rules(rules, split)
    quotes = [_quote(scenario, c, chosen.get(rule, 1)) for c, rule in best]
    return answer([connection for connection, _ in best], quotes)


@cache
def _best_rules(rules: Rules, split: Split) -> list[tuple[Connection, Hashable]]:
    hits: dict[str, Counter[tuple[Connection, Hashable]]] = defaultdict(Counter)
    for scenario in scenarios(split).values():
        chosen = rules(scenario)
        for factor in FACTORS:
            right = dict.fromkeys((f.connections[0], f.paragraph) for f in scenario.key[factor])
            hits[factor].update(
                (connection, rule)
                for connection, paragraph in right
                for rule, number in chosen.items()
                if number == paragraph
            )
    return [hits[factor].most_common(1)[0][0] for factor in FACTORS]


def _quote(scenario: Scenario, connection: Connection, number: int) -> str:
    """A policy that finds the right extract is given its deciding words."""
    for finding in scenario.key[connection.topic.factor]:
        if finding.paragraph == number:
            return quote_for(scenario, finding)
    return quote_from(scenario.paragraphs[number - 1])


class Table:
    """Remembers what each extract grounded, and knows it again whatever its names and dates."""

    def __init__(self, train: Iterable[Draft]) -> None:
        self.seen: Counter[str] = Counter()
        self.grounded: dict[str, list[Connection]] = defaultdict(list)
        for extract in (extract for draft in train for extract in draft.extracts):
            self.seen[extract.line] += 1
            self.grounded[extract.line] += extract.connections[:1]

    def answer(self, draft: Draft, scenario: Scenario) -> dict[str, Any]:
        """For each factor, the extract that most reliably grounded it."""
        known = [
            (len(grounded) / self.seen[extract.line], number, grounded[0])
            for number, extract in enumerate(draft.extracts, 1)
            if (grounded := self.grounded.get(extract.line))
        ]
        connections, quotes = [], []
        for guess in ANY:
            ours = [row for row in known if row[2].topic.factor == guess.topic.factor]
            _, number, connection = max(ours, default=(0.0, 1, guess))
            connections.append(connection)
            quotes.append(_quote(scenario, connection, number))
        return answer(connections, quotes)
