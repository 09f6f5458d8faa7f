"""Decides many claims, on every core, and repeats each refutation in a clean process."""

import gc
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from rewardspec import processes
from rewardspec.claims.claim import Claim, Result, Verdict
from rewardspec.prover import explain_unknown
from rewardspec.prover.attempt import Options
from rewardspec.prover.decide import Decision, decide, labelled, repeat
from rewardspec.prover.logic import smt
from rewardspec.prover.python.state import writers
from rewardspec.prover.search import hypothesis_check
from rewardspec.source import definitions

_GRACE = 2.0


def _prepare(claims: Sequence[Claim]) -> None:
    """Do once what each child would otherwise do again."""
    hypothesis_check.warm_up()
    smt.warm_up()
    for file in {claim.place.file for claim in claims}:
        if module := definitions.module_at(file):
            _ = module.codes
    writers.cover_loaded()
    gc.freeze()


def prove(
    claims: Sequence[Claim],
    options: Options = Options(),  # noqa: B008
    workers: int | None = None,
    enter: Callable[[Claim], None] = lambda claim: None,
) -> Iterator[tuple[int, Result]]:
    """Each claim's position and result, as it is decided. `enter` runs first in the claim's process.

    This process never calls the user's code, so each child starts from the state after import.
    """

    def entered(work: Callable[..., Decision], claim: Claim, *args: Any) -> Decision:
        enter(claim)
        return work(claim, options, *args)

    _prepare(claims)
    with processes.Pool[int, Decision](
        workers or processes.cores(), options.timeout + _GRACE
    ) as pool:
        for position, claim in enumerate(claims):
            pool.add(position, partial(entered, decide, claim))
        for position, answer in pool:
            claim = claims[position]
            if isinstance(answer, processes.Died):
                yield position, labelled(claim, _of_death(claim, answer, options))
            elif answer.to_repeat:
                pool.add(position, partial(entered, repeat, claim, answer), urgent=True)
            else:
                yield position, answer.result


def _of_death(claim: Claim, died: processes.Died, options: Options) -> Result:
    if died.stop is None:
        return Result(Verdict.UNKNOWN, reason=str(died), at=claim.place)
    result = explain_unknown.stopped(died.stop, claim)
    if died.stop.kind == "time":
        return replace(result, seconds=options.timeout, cpu_seconds=options.timeout)
    return result
