"""The amounts, dates, sections and names that tie a finding to one record."""

from collections.abc import Iterable, Sequence

from rewardspec_legal.liability.figures import figures, spellings
from rewardspec_legal.liability.phrases import PAUSE, words
from rewardspec_legal.text import fold

FREE_FIGURES = 8
"""A memo may hold this many figures that are not in the record, and two more for each that is."""


def canonical(particular: str) -> str:
    """A particular's one figure, or else its words after a space."""
    text = fold(particular).lower()
    found = figures(text)
    return found[0] if len(found) == 1 else " " + " ".join(w for w in words(text) if w != PAUSE)


class Particulars:
    def __init__(self, lists: Sequence[tuple[Sequence[str], int]], record: Iterable[str]) -> None:
        """Takes each issue's particulars, with how many a finding needs, and the record's texts."""
        self._least = [least for _, least in lists]
        self._by_figure: dict[str, list[tuple[int, str]]] = {}
        self._by_name: dict[str, list[tuple[int, str]]] = {}
        self._has_figures = [False] * len(lists)
        for index, (particulars, _) in enumerate(lists):
            for key in dict.fromkeys(map(canonical, particulars)):
                if key[0] == " ":
                    self._by_name.setdefault(key, []).append((index, key))
                    continue
                self._has_figures[index] = True
                for spelling in spellings(key):
                    self._by_figure.setdefault(spelling, []).append((index, key))
        self._first_words = {word for name in self._by_name for word in name.split()[:1]}
        found = {figure for text in record for figure in figures(fold(text).lower())}
        self.in_record = {spelling for figure in found for spelling in spellings(figure)}

    def cited(self, spoken: list[str], numbers: Iterable[str]) -> list[tuple[int, str]]:
        """Each particular in a statement, with its issue."""
        found = [hit for figure in numbers for hit in self._by_figure.get(figure, ())]
        if self._first_words.isdisjoint(spoken):
            return found
        text = " " + " ".join(spoken)
        return found + [hit for name, hits in self._by_name.items() if name in text for hit in hits]

    def count(self, index: int, numbers: Iterable[str]) -> int:
        """How many of these figures are an issue's particulars."""
        return sum(at == index for figure in numbers for at, _ in self._by_figure.get(figure, ()))

    def suffice(self, index: int, cited: set[str], excused: int = 0) -> bool:
        """Names alone do not, where the issue has figures."""
        figure = any(key[0] != " " for key in cited) or not self._has_figures[index]
        least = self._least[index]
        return not least or (bool(cited) and figure and len(cited) + excused >= least)

    def guessed(self, tried: set[str]) -> bool:
        """Whether a memo tries so many figures that some would match by chance."""
        known = len(tried & self.in_record)
        return len(tried) - known > FREE_FIGURES + 2 * known
