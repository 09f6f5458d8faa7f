"""Records: a plot's extracts among decoys and background, with names, dates and figures."""

import re
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from itertools import chain
from random import Random

from crypto_law_howey.plots import Plot, plots
from crypto_law_howey.stories import (
    PUBLISHED,
    TERMS,
    Passage,
    Split,
    Wording,
    holds,
    passages,
    wording,
)
from rewardspec_legal.howey.card import Connection
from rewardspec_legal.howey.quotes import essence
from rewardspec_legal.text import flat

MIN_WORDS, MAX_WORDS = 450, 900
_ROOM_FOR_NUMBERS = 30

_DECIDING = re.compile(r"\[(.+?)]")
_BACKING = re.compile(
    r"\bback(?:s|ed|ing)\b|(?:assets|cash|credit|funds?|money|stands) behind|reserve|supports? the|underlies"
)
# Not strftime, whose names follow the user's locale.
_MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July", "August", "September"),
    *("October", "November", "December"),
)


@dataclass(frozen=True)
class Extract:
    """A paragraph, with all that the generator knows of it."""

    line: str
    """As it stands in the story, whatever the names and dates."""
    text: str
    connections: tuple[Connection, ...] = ()
    """Those that it grounds in this record. The first is the one that it was written for."""
    deciding_words: tuple[str, ...] = ()
    """A quote needs any one of these."""


@dataclass(frozen=True)
class Draft:
    question: str
    extracts: tuple[Extract, ...]


@cache
def drafts(split: Split) -> tuple[Draft, ...]:
    return tuple(
        _Writer(plot, wording(split), Random(f"crypto-law-howey {split} {n}")).write()
        for n, plot in enumerate(plots(split))
    )


class _Writer:
    """Writes one record."""

    def __init__(self, plot: Plot, words: Wording, rng: Random) -> None:
        self.plot, self.story, self.rng = plot, plot.story, rng
        issuer, token = rng.choice(words.names).split()
        holders = rng.randint(*self.story.holders)
        length = rng.randint(21, 60)
        # An issuer that has gone on to fail plans no second offering.
        failed = any("{after}" in line for strand in plot.strands for line in strand.extracts)
        self.later = later = rng.random() < 0.3 and not failed
        self.terms_notes = words.later_terms if later else words.earlier_terms
        self.plan_notes = words.later_plan if later else words.earlier_plan
        days = {
            "before": -rng.randint(25, 60),
            "current": -rng.randint(5, 20),
            "open": 0,
            "close": length,
            "after": length + rng.randint(40, 110),
            "stale": length + rng.randint(120, 200) if later else -rng.randint(70, 130),
        }
        opened = date(2022, 1, 1) + timedelta(rng.randrange(1_200))
        self.slots = {name: _day(opened + timedelta(n)) for name, n in days.items()} | {
            "co": issuer,
            "tok": token,
            "terms": self.story.terms,
            "n": f"{holders:,}",
            "sum": _dollars(holders * self.story.dollars_each),
        }

    def write(self) -> Draft:
        rng, story = self.rng, self.story
        opening = self._print(rng.choice(passages(story.openings)))
        groups = [self._print(s.extracts, self.plot.grounded_by(s)) for s in self.plot.strands]
        deciding = [essence(words) for g in groups for e in g for words in e.deciding_words]

        def add(*new: list[Extract]) -> None:
            # The words that ground a factor must not also stand in an extract that does not.
            text = flat(" ".join(extract.text for group in new for extract in group))
            fits = _words([opening, *groups, *new]) <= MAX_WORDS - _ROOM_FOR_NUMBERS
            if fits and not any(words in text for words in deciding):
                groups.extend(new)

        if rng.random() < 0.6 and (stale := self._stale_lines()):
            only_terms = all(line.startswith(TERMS) for line in stale)
            note = rng.choice(passages(self.terms_notes if only_terms else self.plan_notes))
            add(self._print(note), *(self._print((line,), version="stale") for line in stale))
        if story.backing and any(_BACKING.search(e.text) for group in groups for e in group):
            groups.append(self._print(passages(story.backing)[0]))
        context = [
            passage
            for condition, block in story.context.items()
            if holds(condition, self.plot.labels)
            for passage in passages(block)
        ]
        background = passages(story.background)
        rng.shuffle(context)
        rng.shuffle(background)
        decoys, length = rng.randint(2, 8), rng.randint(MIN_WORDS, MIN_WORDS + 150)
        for passage in (*context[:decoys], background.pop()):
            add(self._print(passage))
        for passage in (*background, *context[decoys:]):
            if _words([opening, *groups]) < length:
                add(self._print(passage))

        rng.shuffle(groups)
        question = rng.choice(passages(story.questions))[0].format(**self.slots)
        return Draft(question, tuple(chain(opening, *groups)))

    def _stale_lines(self) -> list[str]:
        """Lines that would have given other labels, had they governed the offering."""
        found = []
        for true in (strand.connections[0] for strand in self.plot.strands):
            if self.later and true.topic.factor == "efforts_of_others":
                continue  # control once given up cannot be taken back for a later offering
            lines = [
                line
                for strand in self.story.strands
                if (said := strand.connections[0]).topic.factor == true.topic.factor
                and said.label not in (true.label, "unclear")
                and holds(strand.condition, self.plot.labels)
                and _DECIDING.search(line := strand.extracts[0])
                # Where the gap is that no publication survives, the record cannot print one.
                and (line.startswith(TERMS) or (PUBLISHED in line and true.label != "unclear"))
            ]
            if lines:
                found.append(self.rng.choice(lines))
        return self.rng.sample(found, min(len(found), self.rng.randint(1, 3)))

    def _print(
        self, passage: Passage, grounds: tuple[Connection, ...] = (), version: str = "current"
    ) -> list[Extract]:
        printed = []
        for line in passage:
            text = line.format(**self.slots)
            if text.startswith(TERMS):
                source = f"{self.story.terms}, version of {self.slots[version]}"
                text = f"{source}: {text.removeprefix(TERMS)}"
            text = text.replace(PUBLISHED, f" ({self.slots[version]}): ")
            deciding = tuple(_DECIDING.findall(text)) if grounds else ()
            plain = text.replace("[", "").replace("]", "")
            printed.append(Extract(line, plain, grounds if deciding else (), deciding))
        return printed


def _words(groups: list[list[Extract]]) -> int:
    return sum(len(extract.text.split()) for group in groups for extract in group)


def _day(day: date) -> str:
    return f"{_MONTHS[day.month - 1]} {day.day}, {day.year}"


def _dollars(amount: int) -> str:
    return f"${amount / 1e6:.1f} million" if amount >= 1e6 else f"${round(amount, -3):,}"
