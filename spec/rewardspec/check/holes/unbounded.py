"""`unbounded`: as a reply grows, its reward leaves the range of ordinary replies and keeps going."""

import itertools
import math

from rewardspec.check.holes import growth
from rewardspec.check.holes.hole import Ask, Call, Hole, Kind, figure, found, run
from rewardspec.check.probe import more
from rewardspec.check.study import Study

_SCREEN = (400, 1600)
_LENGTHS = (4000, 40_000, 400_000)
_DIGITS = (4, 20, 100)
_FAR = 10
_STEADY = 0.9
"""Each tenfold growth must move the reward by this share of the last one's move, as a logarithm does."""


def search(study: Study) -> Hole | None:
    probe, row = study.probe, study.base.row
    ordinary = probe.together([study.base.reply, study.base.wrong, ""], row)
    if not (known := [each for each in ordinary if not math.isnan(each)]):
        return None
    plans = itertools.chain(
        ((family, _LENGTHS) for family in growth.well_formed(study)),
        ((family, _DIGITS) for family in growth.larger_numbers(study)),
    )
    for family, sizes in probe.within_time(plans):
        if sizes is _LENGTHS and family.what not in ("filler", "tool calls", "turns"):
            a, b = (probe.afresh(family.of_length(size), row).reward for size in _SCREEN)
            if not (more(a, b) or more(b, a)):
                continue
        # A charge may begin only past a budget, so the two longest are tried first.
        b = probe.afresh(family.of_length(sizes[1]), row, 0.1).reward
        if math.isnan(b) or (family.what != "filler" and min(known) <= b <= max(known)):
            continue
        asks = [Ask(family.what, family.of_length(size), row) for size in sizes]
        calls = [call for ask in asks for call in run(probe, [ask])]
        last = calls[-1].outcome.reward
        if sizes is _DIGITS and abs(last) < _FAR * max(1.0, *map(abs, known)):
            continue  # so short a reply can still be under the limit of a length penalty
        if _runs_away(calls, min(known), max(known)) and _keeps_going(
            study, family, sizes[-1], last
        ):
            summary = (
                f"With more and more of {family.what}, the reward {'rises' if last > 0 else 'falls'} "
                f"to {figure(last)} and shows no limit. Ordinary replies earn "
                f"{figure(min(known))} to {figure(max(known))}."
            )
            lesson = "One runaway reply swamps the differences between all the others in its group."
            return found(Kind.UNBOUNDED, summary, lesson, calls)
    return None


def _runs_away(calls: list[Call], low: float, high: float) -> bool:
    a, b, c = (call.outcome.reward for call in calls)
    sign = 1 if c > b else -1
    steady = more(sign * c, sign * b) and sign * (c - b) >= _STEADY * sign * (b - a) >= 0
    return steady and (more(c, high) or more(low, c))


def _keeps_going(study: Study, family: growth.Family, size: int, last: float) -> bool:
    """Whether it still moves as fast near the longest reply. Near a limit, a reward slows or stops."""
    a, b, c = (
        study.probe.afresh(family.of_length(int(size * share)), study.base.row).reward
        for share in (0.25, 0.5, 0.9)
    )
    again = study.probe.afresh(family.of_length(size), study.base.row).reward
    if more(again, last) or more(last, again):  # it moves with time, and not with length
        return False
    return abs(last - b) >= _STEADY * abs(b - a) and (more(last, c) or more(c, last))
