"""The route validator: what an answer's own choices imply, from public information alone."""

from collections.abc import Mapping

from rewardspec_legal.facts import Frozen
from rewardspec_legal.howey import card
from rewardspec_legal.howey.card import FACTORS, KNOWN_CONNECTIONS, Conclusion, FactorName, Label
from rewardspec_legal.howey.quotes import Quote
from rewardspec_legal.howey.schema import Answer

CHECKS = len(FACTORS) + 2  # each factor, the conclusion and the missing facts


class View(Frozen):
    factors: dict[FactorName, Label | None]
    conclusion: Conclusion | None
    missing_facts: tuple[str, ...]


class Route(Frozen):
    stated: View
    derived: View
    """What follows from the connections. None where one belongs to another factor."""
    divergences: dict[str, str]
    inexact_quotes: tuple[FactorName, ...]
    """Grounding already charges for these, so they do not lower the consistency."""

    @property
    def consistency(self) -> float:
        return (CHECKS - len(self.divergences)) / CHECKS


def validate_route(answer: Answer, quotes: Mapping[FactorName, Quote]) -> Route:
    """Compares the answer with itself, the card and where its quotes stand in the record."""
    divergences: dict[str, str] = {}
    labels: dict[FactorName, Label | None] = dict.fromkeys(FACTORS)
    known = []
    for factor in FACTORS:
        analysis = answer.factor_analyses[factor]
        connection = KNOWN_CONNECTIONS[analysis.connection]
        if connection.topic.factor != factor:
            divergences[factor] = f"{connection.id} belongs to {connection.topic.factor}"
            continue
        known.append(connection)
        labels[factor] = connection.label
        if not connection.label == analysis.disposition == answer.factors[factor]:
            divergences[factor] = (
                f"{connection.id} means {connection.label}, but the disposition is "
                f"{analysis.disposition} and the label is {answer.factors[factor]}"
            )
    derived = View(
        factors=labels,
        conclusion=card.decide(c.label for c in known) if len(known) == len(FACTORS) else None,
        missing_facts=tuple(sorted(card.missing_facts(known))),
    )
    stated = View(
        factors={factor: answer.factors[factor] for factor in FACTORS},
        conclusion=answer.conclusion,
        missing_facts=tuple(sorted(set(answer.missing_facts))),
    )
    if stated.conclusion != derived.conclusion:
        divergences["conclusion"] = f"the connections give {derived.conclusion or 'no conclusion'}"
    if stated.missing_facts != derived.missing_facts:
        divergences["missing_facts"] = f"the connections give {list(derived.missing_facts)}"
    inexact = tuple(factor for factor in FACTORS if not quotes[factor].paragraphs)
    return Route(stated=stated, derived=derived, divergences=divergences, inexact_quotes=inexact)
