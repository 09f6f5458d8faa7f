"""Cuts a text where the passages that stand in it begin and end."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from rewardspec.scoring import Passage


@dataclass(frozen=True)
class Piece:
    text: str
    within: tuple[Passage, ...]
    """Passages may overlap, so a piece can lie in several."""
    ends: tuple[Passage, ...]

    @property
    def kind(self) -> str:
        credited = {passage.credited for passage in self.within}
        return "both" if len(credited) > 1 else "credited" if True in credited else "rejected"


def pieces(text: str, passages: Sequence[Passage]) -> list[Piece]:
    """Together they are the text. A passage is marked where it first occurs, if it does."""
    spans = [
        (start, start + len(passage.text), passage)
        for passage in passages
        if passage.text and (start := text.find(passage.text)) >= 0
    ]
    cuts = sorted({0, len(text), *(cut for start, end, _ in spans for cut in (start, end))})
    return [
        Piece(
            text[left:right],
            tuple(passage for start, end, passage in spans if start <= left and right <= end),
            tuple(passage for _, end, passage in spans if end == right),
        )
        for left, right in pairwise(cuts)
    ]
