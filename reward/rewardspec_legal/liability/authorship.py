"""What tells a passage that somebody wrote from the record's contents poured out."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain

from rewardspec_legal.liability import cues
from rewardspec_legal.liability.schema import Matter
from rewardspec_legal.liability.statements import Statement

LEAST_WORDS = 12
LEAST_GRAMMAR = 0.12
"""The share of its words that are articles, prepositions and the like."""
LEAST_OWN = 0.1
"""The share of its vocabulary that is neither the record's nor stock."""
STOCK_USES = 4
"""A word that stands in more of the memo's passages than this is stock."""
LEAST_FOCUS = 0.08
"""The share of its figures that are the issue's particulars."""


class Authorship:
    def __init__(self, passages: Sequence[Sequence[Statement]], matter: Matter) -> None:
        uses = Counter(chain.from_iterable(map(vocabulary, passages)))
        self._stock = {word for word, count in uses.items() if count > STOCK_USES}
        self._record = matter.source.vocabulary
        self.guessing = matter.particulars.guessed(figures_in(chain.from_iterable(passages)))

    def written(self, statements: Sequence[Statement]) -> bool:
        if not is_prose(statements):
            return False
        spoken = vocabulary(statements)
        return len(spoken - self._record - self._stock) >= max(2, LEAST_OWN * len(spoken))


def vocabulary(statements: Iterable[Statement]) -> set[str]:
    spoken = set(chain.from_iterable(statement.words for statement in statements))
    return set(filter(str.isalpha, spoken - cues.GRAMMAR))


def is_prose(statements: Sequence[Statement]) -> bool:
    size = sum(s.size for s in statements)
    copied = sum(s.copied for s in statements)
    grammar = sum(s.grammar for s in statements)
    return (
        size - copied >= LEAST_WORDS and 3 * copied < 2 * size and grammar >= LEAST_GRAMMAR * size
    )


def figures_in(statements: Iterable[Statement]) -> set[str]:
    return {figure for statement in statements for figure in statement.figures}


def particulars_in(statements: Sequence[Statement], index: int) -> set[str]:
    """An issue's particulars, unless they are lost among other figures."""
    cited = {particular for s in statements for at, particular in s.cited if at == index}
    return cited if len(cited) >= LEAST_FOCUS * len(figures_in(statements)) else set()
