"""Hypothesis attacks the claim, as a check on the prover that shares none of its reasoning."""

import contextlib
import itertools
import math
import time
from collections.abc import Iterator
from functools import cache
from random import Random

import hypothesis
from hypothesis import strategies as st
from hypothesis.internal.conjecture import providers

from rewardspec.claims.claim import Check
from rewardspec.language import domain as d
from rewardspec.language.domain import Domain
from rewardspec.prover.search import raw_inputs
from rewardspec.prover.search.raw_inputs import RawInput
from rewardspec.prover.search.sampler import Sampler
from rewardspec.prover.search.trials import Status, Trials

_LONGEST_DRAWN = 12
_FEW = 512


class _Enough(BaseException):
    pass


@contextlib.contextmanager
def no_source_scan() -> Iterator[None]:
    """Stop Hypothesis from mining every loaded module for constants, for which it has no setting.

    The scan takes a second, leaves files in the working folder, and makes the draws depend on what
    else is imported. The boundary search already tries the reward's own constants.
    """
    names = vars(providers)
    before = {name: names[name] for name in ["_get_local_constants"] if name in names}
    if before and "_local_constants" in names:
        names["_get_local_constants"] = lambda: names["_local_constants"]
    try:
        yield
    finally:
        names.update(before)


def _listed(domain: Domain) -> list[RawInput] | None:
    """Every raw input, if the domain is made of a few choices."""
    domain = raw_inputs.bare(domain)
    if isinstance(domain, d.Choice):
        return list(range(len(domain.values)))
    plain = isinstance(domain, d.Fixed) or (
        isinstance(domain, d.Record) and not any(m.omittable for m in domain.members)
    )
    if not plain or _size(domain) > _FEW:
        return None
    parts = [_listed(part) for part in d.parts(domain)]
    return None if None in parts else list(itertools.product(*filter(None, parts)))


def strategy(domain: Domain, words: list[str]) -> st.SearchStrategy[RawInput]:
    if listed := _listed(domain):  # one draw in place of one for each field
        return st.sampled_from(listed)
    match domain := raw_inputs.bare(domain):
        case d.Int():
            return st.integers(domain.low, domain.high)
        case d.Float():
            bounds = (None, None) if domain.nan else (domain.low, domain.high)
            return (
                st.floats(*bounds)
                if domain.nan or domain.low < domain.high
                else st.just(domain.low)
            )
        case d.Text():
            # `st.text()` with no alphabet first builds a table of all Unicode, which takes seconds.
            pieces = st.sampled_from([*words, *'a1 .\n-eZ{"\\é\u2028\0'])
            return st.lists(pieces, max_size=_LONGEST_DRAWN).map(
                lambda x: raw_inputs.fitted(domain, "".join(x), "a")
            )
        case d.OneOf(members):
            possible = [
                (k, member) for k, member in enumerate(members) if not raw_inputs.is_empty(member)
            ]
            return st.one_of(
                [st.tuples(st.just(k), strategy(member, words)) for k, member in possible]
            )
        case d.Many() | d.Table():
            if raw_inputs.is_empty(item := raw_inputs.item_of(domain)):
                return st.just(())
            least, most = (min(size, _LONGEST_DRAWN) for size in (domain.shortest, domain.longest))
            drawn = st.lists(strategy(item, words), min_size=least, max_size=most)
            return drawn.map(lambda items: raw_inputs.fitted(domain, tuple(items), ()))
        case d.Record():
            parts = [(strategy(m.domain, words), m.omittable) for m in domain.members]
            return st.tuples(
                *(part | st.none() if omittable else part for part, omittable in parts)
            )
    return st.tuples(*(strategy(part, words) for part in d.parts(domain)))


def cross_check(trials: Trials, sampler: Sampler, wanted: int, seed: int, deadline: float) -> int:
    """Run until `wanted` inputs have met the assumptions, and return how many did.

    Where few drawn inputs meet them, the rest are small changes of inputs that did.
    """
    met: set[str] = set()

    def run(inputs: st.SearchStrategy[RawInput], budget: int, give_up: bool) -> None:
        tried = 0

        @hypothesis.seed(seed)
        @hypothesis.settings(
            hypothesis.settings.get_profile("default"),
            max_examples=budget,
            database=None,
            deadline=None,
            phases=[hypothesis.Phase.generate],
            suppress_health_check=list(hypothesis.HealthCheck),
            verbosity=hypothesis.Verbosity.quiet,
        )
        @hypothesis.given(inputs)
        def test(drawn: RawInput) -> None:
            nonlocal tried
            tried += 1
            if trials.record(drawn).status is not Status.SKIPPED:
                met.add(repr(drawn))
            wasteful = give_up and tried >= 30 and len(met) < tried * 0.4 and bool(trials.valid)
            if len(met) >= wanted or wasteful or trials.over or time.process_time() > deadline:
                raise _Enough

        with no_source_scan(), contextlib.suppress(_Enough, hypothesis.errors.Unsatisfiable):
            test()

    def variation(number: int) -> RawInput:
        """A change that meets the assumptions, if one is found in a few tries."""
        sampler.random.seed(number)
        for _ in range(30):
            changed = sampler.near(sampler.random.choice(trials.valid))
            if trials.over or (
                repr(changed) not in met and trials.run(changed).status is not Status.SKIPPED
            ):
                break
        return changed

    run(strategy(trials.domain, sampler.words.literals), 3 * wanted, give_up=True)
    if (
        len(met) < wanted
        and trials.valid
        and not trials.over
        and not _is_small(trials.domain, len(met))
    ):
        run(st.integers().map(variation), 2 * wanted, give_up=False)
    return len(met)


def _size(domain: Domain) -> float:
    match domain := raw_inputs.bare(domain):
        case d.Choice(values):
            return len(values)
        case d.Int():
            return min(domain.high - domain.low + 1, 10**9)
        case d.OneOf(members):
            return sum(map(_size, members))
        case d.Fixed() | d.Record():
            return math.prod(float(_size(part)) for part in d.parts(domain))
    return math.inf


def _is_small(domain: Domain, met: int) -> bool:
    """Whether every input has been tried."""
    return _size(domain) <= max(met, 30)


@cache
def warm_up() -> None:
    """Pay Hypothesis's start-up once, before the workers are forked."""
    check = Check(
        lambda *_: True, {"x": d.Float(0.0, 1.0), "n": d.Many(list, d.Int(0, 9)), "s": d.Text()}
    )
    cross_check(Trials(check, 60), Sampler(check.inputs, (), Random(0)), 12, 0, math.inf)
