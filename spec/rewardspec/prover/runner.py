"""Decides many claims, on every core."""

import gc
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from rewardspec.claims.claim import Claim, Result, Verdict
from rewardspec.processes.workers import Died, cores, each_in_child
from rewardspec.prover.attempt import Options
from rewardspec.prover.decide import decide, labelled
from rewardspec.prover.logic import smt
from rewardspec.prover.search import hypothesis_check
from rewardspec.source import definitions

_GRACE = 2.0


def _prepare(claims: Sequence[Claim]) -> None:
    """Do once what each child would otherwise do again."""
    hypothesis_check.warm_up()
    smt.warm_up()
    for file in {claim.place.file for claim in claims}:
        definitions.module_at(file)
    gc.freeze()


def prove(
    claims: Sequence[Claim],
    options: Options = Options(),  # noqa: B008
    workers: int | None = None,
    enter: Callable[[Claim], None] = lambda claim: None,
) -> Iterator[tuple[int, Result]]:
    """Each claim's position and result, as it is decided. `enter` runs first in the claim's process."""

    def job(claim: Claim) -> Result:
        enter(claim)
        return decide(claim, options)

    _prepare(claims)
    jobs = [partial(job, claim) for claim in claims]
    limit = options.timeout + _GRACE
    for position, answer in each_in_child(jobs, workers or cores(), limit):
        claim = claims[position]
        if isinstance(answer, TimeoutError):
            reason, advice = (
                f"no verdict within {options.timeout:g} s",
                "make sure that it ends, or raise --timeout",
            )
            answer = Result(
                Verdict.UNKNOWN,
                reason=reason,
                at=claim.place,
                advice=advice,
                seconds=limit,
                cpu_seconds=limit,
            )
        elif isinstance(answer, Died):
            answer = Result(Verdict.UNKNOWN, reason=str(answer), at=claim.place)
        yield position, labelled(claim, answer)
