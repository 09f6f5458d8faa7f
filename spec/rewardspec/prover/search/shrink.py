"""Makes an input as plain as it can be while it still shows the same thing."""

import math
import time
from collections.abc import Callable, Iterator
from typing import Any

from rewardspec.language import domain as d
from rewardspec.language.domain import Domain
from rewardspec.prover.search import raw_inputs
from rewardspec.prover.search.raw_inputs import RawInput

MAX_CALLS = 1500
_Part = tuple[raw_inputs.Path, Domain, RawInput]


def shrink(
    domain: Domain, raw: RawInput, shows: Callable[[RawInput], bool], deadline: float
) -> RawInput:
    tried = {repr(raw)}

    def better(candidate: RawInput) -> bool:
        if (
            len(tried) > MAX_CALLS
            or time.process_time() > deadline
            or (key := repr(candidate)) in tried
        ):
            return False
        tried.add(key)
        return shows(candidate)

    progress = True
    while progress and len(tried) <= MAX_CALLS and time.process_time() <= deadline:
        progress, position = False, 0
        while position < len(found := list(raw_inputs.places(domain, raw))):
            simpler = next(filter(better, _candidates(raw, found, position)), None)
            if simpler is None:
                position += 1
            else:
                raw, progress = simpler, True
    return raw


def _candidates(raw: RawInput, found: list[_Part], position: int) -> Iterator[RawInput]:
    path, domain, part = found[position]
    if part != (plainest := raw_inputs.simplest(domain)):
        yield raw_inputs.replaced(raw, path, plainest)
    # An assumption may tie two lengths or two values together, so they are also changed as one.
    if isinstance(domain, d.Sized):
        twins = [
            x
            for x in found
            if isinstance(x[1], type(domain)) and len(x[2]) == len(part) and len(x[0]) == len(path)
        ]
        for start, stop in _cuts(len(part), domain.shortest):
            for group in _alone_and_together(found[position], twins):
                if all(len(part) - stop + start >= other.shortest for _, other, _ in group):  # type: ignore[union-attr]
                    yield _all_replaced(
                        raw, [(at, old[:start] + old[stop:]) for at, _, old in group]
                    )
    elif isinstance(domain, d.Int | d.Float):
        twins = [x for x in found if x[1] == domain and x[2] == part]
        for number in _numbers(part, plainest):
            if domain.low <= number <= domain.high:
                for group in _alone_and_together(found[position], twins):
                    yield _all_replaced(raw, [(at, number) for at, _, _ in group])
    elif isinstance(domain, d.Choice):
        yield from (raw_inputs.replaced(raw, path, k) for k in range(1, part))


def _alone_and_together(one: _Part, twins: list[_Part]) -> list[list[_Part]]:
    return [[one], twins] if len(twins) > 1 else [[one]]


def _all_replaced(raw: RawInput, changes: list[tuple[raw_inputs.Path, RawInput]]) -> RawInput:
    for path, part in changes:
        raw = raw_inputs.replaced(raw, path, part)
    return raw


def _cuts(length: int, shortest: int) -> Iterator[tuple[int, int]]:
    size = length - shortest
    while size > 0:
        starts = range(length - size, -1, -size if length > 40 else -1)
        for start in starts if len(starts) <= 40 else (starts[0], 0):
            yield start, start + size
        size //= 2


def _numbers(number: Any, plainest: Any) -> Iterator[Any]:
    """Plainer numbers: nearer 0 for an int, and with fewer digits for a float."""
    if number == plainest:
        return
    yield plainest
    if isinstance(number, int):
        step = abs(number - plainest) // 2
        yield plainest + (1 if number > plainest else -1)
        while step:
            yield number - step if number > plainest else number + step
            step //= 2
        return
    shorter = (
        [float(f"{number:.{digits}g}") for digits in range(1, 16)] if math.isfinite(number) else []
    )
    for candidate in (1.0, -1.0, 0.5, 2.0, 0.1, 10.0, 1000.0, *shorter):
        if candidate == number:
            return
        yield candidate
