"""Hypothesis attacks the claim, as a check on the prover that shares none of its reasoning."""

import contextlib
import itertools
import math
import time
import warnings
from collections.abc import Callable
from functools import cache
from random import Random
from typing import TypeVar

import hypothesis
from hypothesis import strategies as st

from rewardspec.claims.claim import Check
from rewardspec.language import domain as d
from rewardspec.language.domain import Domain
from rewardspec.processes import Died
from rewardspec.prover.search import raw_inputs
from rewardspec.prover.search.raw_inputs import RawInput
from rewardspec.prover.search.sampler import Sampler
from rewardspec.prover.search.trials import Status, Trials
from rewardspec.source.private_apis import no_source_scan

T = TypeVar("T")

_LONGEST_DRAWN = 12
_FEW = 512
_MISSES = 300
"""So many changes in a row that give no new input within the assumptions end the search for one."""


class _Enough(BaseException):
    pass


def _listed(domain: Domain) -> list[RawInput] | None:
    """Every raw input, if the domain is made of a few choices."""
    domain = raw_inputs.bare(domain)
    if isinstance(domain, d.Choice):
        return list(range(len(domain.values)))
    if isinstance(domain, d.Int) and _size(domain) <= _FEW:
        return list(range(domain.low, domain.high + 1))
    if isinstance(domain, d.OneOf) and _size(domain) <= _FEW:
        options = [_listed(member) for member in domain.members]
        return (
            None if None in options else [(k, x) for k, xs in enumerate(options) for x in xs or ()]
        )
    plain = isinstance(domain, d.Fixed) or (
        isinstance(domain, d.Record) and not any(m.omittable for m in domain.members)
    )
    if not plain or _size(domain) > _FEW:
        return None
    parts = [_listed(part) for part in d.parts(domain)]
    return None if None in parts else list(itertools.product(*(part or () for part in parts)))


def _some_of(items: list[T], least: int, most: int) -> st.SearchStrategy[list[T]]:
    if len(items) > 256:
        return st.lists(st.sampled_from(items), min_size=least, max_size=most)
    # One draw for the whole list, with a byte for each item.
    return st.binary(min_size=least, max_size=most).map(
        lambda x: [items[k % len(items)] for k in x]
    )


def strategy(
    domain: Domain, words: list[str], longest: int = _LONGEST_DRAWN
) -> st.SearchStrategy[RawInput]:
    """Lists inside lists are drawn shorter, or one input would take a thousand draws."""
    # One draw in place of one for each field.
    if not isinstance(raw_inputs.bare(domain), d.Int) and (listed := _listed(domain)):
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
            pieces = _some_of([*words, *'a1 .\n-eZ{"\\é\u2028\0'], 0, _LONGEST_DRAWN)
            return pieces.map(lambda x: raw_inputs.fitted(domain, "".join(x), "a"))
        case d.OneOf(members):
            possible = [
                (k, member) for k, member in enumerate(members) if not raw_inputs.is_empty(member)
            ]
            return st.one_of(
                [st.tuples(st.just(k), strategy(member, words, longest)) for k, member in possible]
            )
        case d.Many() | d.Table():
            if raw_inputs.is_empty(item := raw_inputs.item_of(domain)):
                return st.just(())
            least, most = (min(size, longest) for size in (domain.shortest, domain.longest))
            if listed := _listed(item):
                drawn = _some_of(listed, least, most)
            else:
                items = strategy(item, words, max(longest // 3, 2))
                drawn = st.lists(items, min_size=least, max_size=most)
            return drawn.map(lambda items: raw_inputs.fitted(domain, tuple(items), ()))
        case d.Record():
            parts = [(strategy(m.domain, words, longest), m.omittable) for m in domain.members]
            return st.tuples(
                *(part | st.none() if omittable else part for part, omittable in parts)
            )
    return st.tuples(*(strategy(part, words, longest) for part in d.parts(domain)))


_readers: list[tuple[st.SearchStrategy[RawInput], Callable[[RawInput], None]]] = []
_drawn: dict[tuple[Domain, tuple[str, ...], int], list[RawInput]] = {}


@cache
def _test(seed: int) -> Callable[[], None]:
    """A Hypothesis test that hands input after input to the newest of `_readers`.

    Setting up a test case costs five times what a small input does. So one case draws as many
    inputs as Hypothesis has room for, after which it starts another.
    """

    @st.composite
    def stream(draw: st.DrawFn) -> None:
        inputs, read = _readers[-1]
        if draw(st.integers(0, 2**16)):  # the first case draws only the simplest values
            while True:
                read(draw(inputs))

    @hypothesis.seed(seed)
    @hypothesis.settings(
        hypothesis.settings.get_profile("default"),
        max_examples=9,  # with more, the early cases are cut short
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    @hypothesis.given(stream())
    def test(nothing: None) -> None:
        pass

    return test


def _draw(domain: Domain, words: list[str], seed: int, read: Callable[[RawInput], None]) -> None:
    """Until `read` raises _Enough. Claims with one domain get the same inputs, so those are kept."""
    has_text = any(isinstance(part, d.Text) for part in d.walk(domain))
    kept = _drawn.setdefault((domain, tuple(words) if has_text else (), seed), [])
    positions, is_drawing = itertools.count(), True

    def read_if_new(raw: RawInput) -> None:
        nonlocal is_drawing
        if next(positions) >= len(kept):
            kept.append(raw)
            is_drawing = False
            read(raw)
            is_drawing = True

    with contextlib.suppress(_Enough, hypothesis.errors.Unsatisfiable):
        for raw in kept:
            read(raw)
        _readers.append((strategy(domain, words), read_if_new))
        try:
            with no_source_scan(), warnings.catch_warnings():
                # It looks for what holds its own generator, and `gc.freeze` hides that.
                warnings.filterwarnings("ignore", "It looks like `register_random`")
                _test(seed)()
        except Exception as error:
            if not is_drawing or isinstance(error, hypothesis.errors.Unsatisfiable):
                raise
            raise Died(
                f"Hypothesis, which checks each proof, raised {type(error).__name__} as it drew"
                " inputs; the loaded code may have changed a library that it uses, such as `math`"
            ) from error
        finally:
            _readers.pop()


def cross_check(trials: Trials, sampler: Sampler, wanted: int, seed: int, deadline: float) -> int:
    """Run until `wanted` inputs have met the assumptions, and return how many did.

    Where few drawn inputs meet them, the rest are small changes of inputs that did. A domain with
    few values is tried whole.
    """
    tried: set[str] = set()
    met, draws = 0, itertools.count(1)

    def meets(raw: RawInput) -> bool:
        """Whether the input is new, and meets the assumptions."""
        nonlocal met
        if (key := repr(raw)) in tried:
            return False
        tried.add(key)
        met += (is_met := trials.record(raw).status is not Status.SKIPPED)
        return is_met

    def must_end() -> bool:
        return trials.over or time.process_time() > deadline

    def read(raw: RawInput) -> None:
        meets(raw)
        drawn = next(draws)
        is_wasteful = drawn >= 30 and met < drawn * 0.3 and bool(trials.valid)
        if met >= wanted or drawn >= 4 * wanted or is_wasteful or must_end():
            raise _Enough

    if (listed := _listed(trials.domain)) and len(listed) <= 3 * wanted:
        for raw in itertools.takewhile(lambda raw: not must_end(), listed):
            meets(raw)
        return met
    _draw(trials.domain, sampler.words.literals, seed, read)
    misses = 0
    while met < wanted and misses < _MISSES and trials.valid and not must_end():
        misses = 0 if meets(sampler.near(sampler.random.choice(trials.valid))) else misses + 1
    return met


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


@cache
def warm_up() -> None:
    """Pay Hypothesis's start-up once, before the workers are forked."""
    check = Check(
        lambda *_: True, {"x": d.Float(0.0, 1.0), "n": d.Many(list, d.Int(0, 9)), "s": d.Text()}
    )
    with contextlib.suppress(Died):  # each claim that it stops says so
        cross_check(Trials(check, 60), Sampler(check.inputs, (), Random(0)), 12, 0, math.inf)
