"""Inputs where bugs live: bounds and their neighbours, the source's own numbers, and near copies."""

import math
from collections.abc import Iterable
from random import Random
from typing import Any

from rewardspec.language import domain as d
from rewardspec.language.domain import Domain
from rewardspec.prover.search import raw_inputs
from rewardspec.prover.search.raw_inputs import RawInput
from rewardspec.prover.search.strings import Words

_USUAL = (0, 1, -1, 2, 0.5, 1e-17, 5e-324, 1e308, -1e308)


class Sampler:
    def __init__(
        self, domain: Domain, literals: Iterable[Any], random: Random, linear: bool = False
    ) -> None:
        """`linear` says that the claim's time grows no faster than its lists."""
        literals = list(literals)
        self.domain, self.random = domain, random
        self.words = Words(literals, random)
        self.numbers = [x for x in literals if type(x) in (int, float) and abs(x) < 1e308][:200]
        longest = 5000 if linear else 150
        self.lengths = [x for x in self.numbers if type(x) is int and 2 < x <= longest]
        self.lengths += [11, 11, 17, 33, *((100, 1024) if linear else ())]
        self.earlier: dict[Any, list[RawInput]] = {}
        self.bias, self.length, self.long = 0.5, 1, False

    def _begin(self) -> None:
        """The parts of one input share a mood, so that all-true and equally long lists are common."""
        random = self.random
        self.earlier.clear()
        self.words.used.clear()
        self.bias = random.choice((0.5, 0.5, 0.5, 0.9, 0.9, 0.1, 1.0, 0.0))
        self.long = random.random() < 0.1
        self.length = (
            random.choice(self.lengths) + random.randint(-1, 1)
            if self.long
            else random.choice((0, 1, 1, 2, 2, 3, 4, 6))
        )

    def fresh(self) -> RawInput:
        self._begin()
        return self._draw(self.domain)

    def part(self, domain: Domain) -> RawInput:
        """A value for one place in an input."""
        self._begin()
        return self._draw(domain)

    def near(self, raw: RawInput) -> RawInput:
        """A small change of a raw input."""
        self._begin()
        self.long, self.length = False, min(self.length, 3)
        for _ in range(self.random.choice((1, 1, 2, 3))):
            found = list(raw_inputs.places(self.domain, raw))
            for _, domain, part in found:
                self.earlier.setdefault(_kind(domain), []).append(part)
            path, domain, part = self.random.choice(found[1:] or found)
            raw = raw_inputs.replaced(
                raw,
                path,
                self._changed(domain, part) if self.random.random() < 0.5 else self._draw(domain),
            )
        return raw

    def _draw(self, domain: Domain) -> RawInput:
        domain, random = raw_inputs.bare(domain), self.random
        if isinstance(domain, d.Choice):
            return (
                int(random.random() < self.bias)
                if domain is d.BOOL
                else random.randrange(len(domain.values))
            )
        earlier = self.earlier.setdefault(_kind(domain), [])
        if earlier and random.random() < 0.35:
            raw = random.choice(earlier)
            raw = self._changed(domain, raw) if random.random() < 0.6 else raw
            if isinstance(domain, d.Int | d.Float):
                raw = _within(domain, raw)
        else:
            raw = self._new(domain)
        earlier.append(raw)
        return raw

    def _new(self, domain: Domain) -> RawInput:
        random = self.random
        match domain:
            case d.Int() | d.Float():
                return _within(domain, self._number(domain))
            case d.Text():
                return raw_inputs.fitted(domain, self.words.text(), "a")
            case d.OneOf(members):
                k = random.choice(
                    [k for k, member in enumerate(members) if not raw_inputs.is_empty(member)]
                )
                return k, self._draw(members[k])
            case d.Record():
                return tuple(
                    [
                        None if m.omittable and random.random() < 0.3 else self._draw(m.domain)
                        for m in domain.members
                    ]
                )
            case d.Many() | d.Table():
                item = raw_inputs.item_of(domain)
                if raw_inputs.is_empty(item):
                    return ()
                count = self.length if random.random() < 0.75 else random.randint(0, 4)
                count = min(max(count, domain.shortest), domain.longest)
                outer, self.length = self.length, min(self.length, 3)  # long lists do not nest
                items = [
                    self._draw(item)
                    for _ in range(count if count <= 8 else random.choice((1, 1, 2, 8)))
                ]
                self.length = outer
                return tuple(items + items[:1] * (count - len(items)))[:: random.choice((1, -1))]
        return tuple([self._draw(part) for part in d.parts(domain)])

    def _number(self, domain: d.Int | d.Float) -> float:
        random, roll = self.random, self.random.random()
        if roll < 0.3:
            return domain.high if random.random() < self.bias else domain.low
        if roll < 0.35 and isinstance(domain, d.Float) and domain.nan:
            return math.nan
        if roll < 0.6:
            point = random.choice(self.numbers if self.numbers and roll < 0.5 else _USUAL)
            if domain.low <= point <= domain.high:
                return self._neighbour(domain, point) if random.random() < 0.4 else point
        low, high = max(domain.low, -1e300), min(domain.high, 1e300)
        if roll < 0.8 or low >= high:
            return (
                low + (high - low) * random.random()
                if high - low < 1e12
                else random.uniform(-10, 10)
            )
        if isinstance(domain, d.Int):
            size = 2 ** random.uniform(0, math.log2(max(-low, high) + 1))
        else:
            size = min(max(-low, high), 1e6) * 10 ** random.uniform(-19 if roll < 0.9 else -6, 0)
        return -size if high <= 0 or (low < 0 and random.random() < 0.5) else size

    def _neighbour(self, domain: d.Int | d.Float, number: float) -> float:
        way = self.random.choice((1, -1))
        if isinstance(domain, d.Int) and isinstance(number, int):
            return number + way
        return math.nextafter(number, way * math.inf) if abs(number) < 2**1023 else number

    def _changed(self, domain: Domain, raw: RawInput) -> RawInput:
        random = self.random
        match domain := raw_inputs.bare(domain):
            case d.Int() | d.Float():
                if random.random() < 0.4 or not abs(raw) < 1e300:
                    return _within(domain, self._neighbour(domain, raw))
                step = random.choice(self.numbers or [1]) * random.choice((1, -1))
                return _within(
                    domain,
                    random.choice(
                        (raw + step, raw * 2, raw / 2, raw * random.uniform(0.5, 1.5), -raw)
                    ),
                )
            case d.Text():
                return raw_inputs.fitted(domain, self.words.changed(raw), "a")
            case d.Many() | d.Table() if raw:
                k, item = random.randrange(len(raw)), raw_inputs.item_of(domain)
                middle = random.choice(
                    (
                        (),
                        (raw[k],) * 2,
                        (self._changed(item, raw[k]),),
                        (self._changed(item, raw[k]),),
                    )
                )
                return raw_inputs.fitted(domain, raw[:k] + middle + raw[k + 1 :], raw[:1])
            case d.Fixed() | d.Record() if raw:
                k = random.randrange(len(raw))
                part = d.parts(domain)[k]
                return raw_inputs.replaced(
                    raw,
                    (k,),
                    self._draw(part) if raw[k] is None else self._changed(part, raw[k]),
                )
            case d.Choice(values):
                return (raw + random.randint(1, max(len(values) - 1, 1))) % len(values)
        return self._new(domain)


def _kind(domain: Domain) -> Any:
    """Numbers of one type may be copied between fields; anything else only within its domain."""
    return type(domain) if isinstance(domain, d.Int | d.Float) else domain


def _within(domain: d.Int | d.Float, number: float) -> Any:
    if number != number:
        return number if isinstance(domain, d.Float) and domain.nan else raw_inputs.simplest(domain)
    number = min(max(number, domain.low), domain.high)
    return float(number) if isinstance(domain, d.Float) else int(number)
