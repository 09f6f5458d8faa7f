"""Student's t interval for a mean."""

import math
from collections.abc import Sequence
from functools import cache
from statistics import fmean


def mean_interval(values: Sequence[float], confidence: float) -> tuple[float, float] | None:
    """None for a single value, which says nothing of the spread."""
    if (count := len(values)) < 2:
        return None
    mean = fmean(values)
    error = math.dist(values, [mean] * count) / math.sqrt(count * (count - 1))
    half = _critical(count - 1, confidence) * error
    return mean - half, mean + half


@cache
def _critical(freedom: int, confidence: float) -> float:
    low, high = 0.0, math.pi / 2
    for _ in range(52):
        angle = (low + high) / 2
        low, high = (angle, high) if _within(angle, freedom) < confidence else (low, angle)
    return math.sqrt(freedom) * math.tan(high)


def _within(angle: float, freedom: int) -> float:
    """P(|T| < sqrt(freedom) tan(angle)), which for whole degrees of freedom is a finite series."""
    odd, sine, cosine = freedom % 2, math.sin(angle), math.cos(angle)
    total, term = 0.0, cosine if odd else 1.0
    for k in range(2 + odd, freedom + 1, 2):
        total += term
        term *= cosine * cosine * (k - 1) / k
    return (angle + sine * total) * 2 / math.pi if odd else sine * total
