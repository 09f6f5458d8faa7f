"""The differences among the rollouts of each task, which are all that training sees."""

import math
from dataclasses import dataclass, field
from typing import Any

from rewardspec.scoring import Record

_ROUNDING = 1e-12


@dataclass(slots=True)
class _Group:
    """Sums over one task's rollouts. A gap is a reward less the first, which keeps them small."""

    first: float
    size: int = 0
    gaps: float = 0.0
    squares: float = 0.0
    widest: float = 0.0
    terms: dict[str, tuple[float, float]] = field(default_factory=dict)
    """The sum of each term, and of its product with the gap."""


class Groups:
    def __init__(self) -> None:
        self._groups: dict[str, _Group] = {}

    def add(self, task: str, record: Record) -> None:
        group = self._groups.setdefault(task, _Group(record.reward))
        gap = record.reward - group.first
        group.size += 1
        group.gaps += gap
        group.squares += gap * gap
        group.widest = max(group.widest, abs(gap))
        for name, pay in record.terms.items():
            total, products = group.terms.get(name, (0.0, 0.0))
            group.terms[name] = total + pay, products + pay * gap

    def summary(self) -> dict[str, Any] | None:
        """None if no task has two scored rollouts.

        A term's share is its covariance with the reward inside groups, over the reward's variance
        there. Terms that add up to the reward have shares that add up to 1.
        """
        groups = [group for group in self._groups.values() if group.size > 1]
        if not groups:
            return None
        flat = [group for group in groups if group.widest <= _ROUNDING]
        varied = [group for group in groups if group.widest > _ROUNDING]
        variance = sum(x.squares - x.gaps * x.gaps / x.size for x in varied)
        covariances: dict[str, float] = {}
        for group in varied:
            for name, (total, products) in group.terms.items():
                part = products - total * group.gaps / group.size
                covariances[name] = covariances.get(name, 0.0) + part
        if not 0 < variance < math.inf:
            covariances = {}
        return {
            "count": len(groups),
            "flat": len(flat),
            "flat_unpaid": sum(group.first <= 0 for group in flat),
            "shares": {
                name: covariances[name] / variance
                for name in sorted(covariances, key=lambda name: -covariances[name])
            },
        }
