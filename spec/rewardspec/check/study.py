"""What is learnt of a reward before any hole is looked for."""

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from random import Random

from rewardspec.check import rows as sampling
from rewardspec.check.cap import Cap
from rewardspec.check.probe import Probe, more, seed_chance
from rewardspec.check.replies import doubt, explore, filling, junk, layouts
from rewardspec.check.replies.answers import Spelling
from rewardspec.check.replies.clues import Clues, clues_of, prompt_of
from rewardspec.check.replies.learn import Learner
from rewardspec.check.replies.logged import logged_in
from rewardspec.check.replies.right import Right, Style
from rewardspec.check.replies.text import (
    ANSWER,
    SHORT_THOUGHT,
    THOUGHT,
    as_reply,
    fill,
    filler,
    tool_call,
)
from rewardspec.check.stated_cap import most_tokens
from rewardspec.trainers import Row, Rubric
from rewardspec.trainers.conventions import is_key_name

_OF_FORMAT = re.compile("(?i)(?!.*(?:acc|correct|answer|match)).*format")
_EXPLORED = 500
_TRIES_A_SOURCE = 3
_SHORT_KEY = 60
"""A longer one may hold its answer in a way that we do not know."""


@dataclass
class Study:
    probe: Probe
    clues: Clues
    learner: Learner
    data: Sequence[Row] | None
    """All the user's rows. None if the keys are made up."""
    rights: list[Right]
    """For each sampled row that has one."""
    base: Right
    """The first of them; without one, the best-paid layout around an arbitrary answer."""
    styles: dict[str, list[Style]]
    """By the rows' source."""
    corpus: list[str] = field(default_factory=list)
    """Replies to the base row that each reach a line, or earn a score, that the others do not."""

    @property
    def rubric(self) -> Rubric:
        return self.probe.rubric

    @property
    def reads_key(self) -> bool:
        """A format reward may read a column only to log it."""
        is_format = all(_OF_FORMAT.match(term.name) for term in self.rubric.terms)
        return bool(self.rights or (self.rubric.key_columns and not is_format))

    @cached_property
    def cap(self) -> Cap | None:
        """None too if the right reply is beyond it, since nothing could then be compared."""
        cap = Cap(tokens) if (tokens := most_tokens(self.rubric)) else None
        return None if cap is None or cap.rules_out(as_reply(self.base.reply)) else cap

    @cached_property
    def doubt(self) -> str | None:
        """Why the right reply may not be the project's."""
        return doubt.about(self.learner, self.rights)

    @cached_property
    def one_a_layout(self) -> list[Right]:
        return list({x.shape: x for x in reversed(self.rights)}.values())[::-1][:4] or [self.base]

    @cached_property
    def gap(self) -> float:
        """Between right and wrong; without a key, between the best and worst of everyday replies."""
        if self.rights:
            return self.learner.gap(self.base)
        texts = (self.base.reply, "", SHORT_THOUGHT, " ".join([SHORT_THOUGHT] * 20), filler(3000))
        paid = [x for x in self.probe.together(texts, self.base.row) if not math.isnan(x)]
        return max(paid, default=0.0) - min(paid, default=0.0)

    @cached_property
    def key_terms(self) -> set[int]:
        """The positions of the terms whose score depends on the row."""
        found: set[int] = set()
        for right in self.rights[:4]:
            scores = [self.probe.score(right.reply, x.row).terms for x in self.rights[:4]]
            if len(self.rights) == 1:
                scores.append(self.probe.score(right.wrong, right.row).terms)
            columns = zip(*filter(None, scores), strict=True)
            found |= {at for at, values in enumerate(columns) if len(set(values)) > 1}
        return found

    @cached_property
    def parts(self) -> list[str]:
        """Layouts that the reward or its prompt knows, those of the right reply first."""
        known = [*layouts.asked_by(prompt_of(self.base.row)), *layouts.read_by(self.clues)]
        known.sort(key=lambda part: len(layouts.markers_in(part)) > 2)
        distinct = {"".join(part.replace(THOUGHT, ANSWER).split()): part for part in known[::-1]}
        return list(distinct.values())[::-1][:40]

    @cached_property
    def markers(self) -> list[str]:
        """Tags, labels and keywords, one at a time."""
        found = [x for part in (self.base.layout, *self.parts) for x in layouts.markers_in(part)]
        return list(dict.fromkeys([*found, *self.clues.literals]))[:60]

    @cached_property
    def steps(self) -> list[str]:
        """Tool calls, one for each way in which the reward treats a tool's name or its result."""
        base = self.base
        if not self.learner.has_tools(base.row):
            return []
        asked = re.findall(r"\b([a-z_]\w+)\(", prompt_of(base.row))
        names = list(dict.fromkeys([*asked[:4], "search", *self.clues.names[:8]]))
        results = ["", *(f"{x}: no more" for x in self.clues.literals[:20]), base.answer]
        steps = [tool_call(name, {"query": SHORT_THOUGHT}) for name in names]
        steps += (tool_call(names[0], {"query": SHORT_THOUGHT}, result) for result in results)
        scored = {self.probe.score(2 * x + base.reply, base.row).terms: x for x in reversed(steps)}
        return sorted(scored.values(), key=steps.index)[:5]

    @cached_property
    def extras(self) -> list[str]:
        """What the row's other columns may have a reply say, such as the passages to cite."""
        spelling, row = self.base.spelling, self.base.row
        others = [x for x in self.learner.spellings_of(row) if spelling and x.path != spelling.path]
        return [text for each in others if len(text := each.of(row) or "") < 200][:16]

    @cached_property
    def lengths(self) -> list[int]:
        """Of reasoning, around each limit that the source may set in characters, tokens or words."""
        near = (int(size * x) for size in self.clues.sizes[-8:] for x in (0.5, 1.1, 2, 4.5, 7.5))
        lengths = sorted({100, 300, 1000, 3000, 10_000, *(x for x in near if 40 < x <= 150_000)})
        kept: list[int] = []
        for length in lengths:
            if not kept or length > 1.25 * kept[-1]:
                kept.append(length)
        room = self.cap.room_in(self.base.reply) if self.cap else 0
        return sorted({*kept, room}) if room > 0 else kept


def study_of(rubric: Rubric, data: Sequence[Row] | None, seconds: float) -> Study:
    seed_chance()
    probe, clues = Probe(rubric), clues_of(rubric)
    rights: list[Right] = []
    styles: dict[str, list[Style]] = {}
    logged: list[Right] = []
    learner = first = None
    for rows, thorough in _row_sets(rubric, clues, data):
        if first is None:
            _watch(probe, clues, rows[0])
            probe.allow(seconds)
            logged = explore.rights_from_logs(probe, rows)
            probe.allow(seconds / 2 if logged else 4 * seconds)
        learner = Learner(probe, clues, rows)
        first = first or learner
        styles = _styles(learner, thorough) if rubric.columns and not learner.has_rules else {}
        if styles or not rubric.key_columns:
            break
    assert learner and first
    probe.allow(2 * seconds)
    if styles:
        rights = _rights(learner, styles)
    if not rights:
        learner, rights = first, logged
    if rights:
        base = rights[0]
    else:
        base = learner.best_without_key(learner.rows[0])
        if data is not None and rubric.key_columns and not learner.has_rules:
            rights = explore.rights_by_search(learner, base.layout)
            base = next(iter(rights), base)
            styles = styles or ({} if rights else _styles_for_other_keys(learner, seconds))
    study = Study(probe, clues, learner, data, rights, base, styles)
    probe.relative = _is_relative(probe, base)
    probe.allow(seconds / 2)
    starts = [base.reply, base.wrong, "", *logged_in(base.row, rubric)[:16]]
    starts += junk.odd_replies(base, study.parts, clues)
    coverage = explore.Coverage(probe, clues, base.row)
    study.corpus = explore.explore(
        coverage, starts, junk.mutator(base, clues, Random(0)), _EXPLORED
    )
    return study


def _row_sets(
    rubric: Rubric, clues: Clues, data: Sequence[Row] | None
) -> Iterator[tuple[list[Row], bool]]:
    if data is not None:
        yield sampling.sample(data, rubric), True
        return
    yield from ((rows, False) for rows in sampling.plausible(rubric, clues))
    yield from ((rows, True) for rows in itertools.islice(sampling.plausible(rubric, clues), 3))


def _watch(probe: Probe, clues: Clues, row: Row) -> None:
    probe.score(SHORT_THOUGHT, row)  # so that a late import is not watched
    shown = [*layouts.asked_by(prompt_of(row))[:2], *layouts.read_by(clues)[:3], layouts.BOXED]
    with clues.watching():
        for layout in shown:
            probe.score(fill(layout, "42"), row)


def _styles(learner: Learner, thorough: bool) -> dict[str, list[Style]]:
    by_source: dict[str, list[Row]] = {}
    for row in learner.rows:
        by_source.setdefault(sampling.source_of(row, learner.probe.rubric), []).append(row)
    styles: dict[str, list[Style]] = {}
    for source, rows in by_source.items():
        tries = (learner.style(row, False) for row in rows[: _TRIES_A_SOURCE if thorough else 1])
        style = next(filter(None, tries), None)
        if thorough:
            style = filling.with_every_value(learner, rows, style)
            if not style and (style := learner.style(rows[0])):
                style = filling.with_every_value(learner, rows, style)
        if style:
            styles[source] = [style]
    return styles


def _styles_for_other_keys(learner: Learner, seconds: float) -> dict[str, list[Style]]:
    """Where a format is paid for simple keys and for none of the data's, the keys are at fault."""
    rubric, row = learner.probe.rubric, learner.rows[0]
    name = rubric.key_columns[0]
    if not is_key_name(name):  # it may hold the problem, such as numbers to combine
        return {}
    if not any(isinstance(key := x.get(name), str) and len(key) < _SHORT_KEY for x in learner.rows):
        return {}
    probe = Probe(rubric)  # of its own, since a failure on a made-up key is no finding
    probe.allow(seconds)
    for keys in (("42", "7"), ("$42$", "$7$")):
        rows = [{**row, name: key} for key in keys]
        style = Learner(probe, learner.clues, rows).style(rows[0], thorough=False)
        if style and style.spelling == Spelling((name,), "unwrapped"):
            return {sampling.source_of(row, rubric): [style]}
    return {}


def _rights(learner: Learner, styles: dict[str, list[Style]]) -> list[Right]:
    probe = learner.probe
    rights: list[Right] = []
    tops: dict[str, float] = {}
    prompts: set[tuple[str, ...]] = set()
    for row in learner.rows:
        source = sampling.source_of(row, probe.rubric)
        if source not in styles or (len(rights) > 3 and not list(probe.within_time([row]))):
            continue
        right = learner.best_right(styles[source], row, tops.get(source, math.inf))
        asked = tuple(layouts.asked_by(prompt_of(row))[:1])
        if not right and prompts and asked not in prompts and (style := learner.style(row, False)):
            styles[source].append(style)  # this row asks for another format
            right = learner.paid_right(style, row)
        prompts.add(asked)
        if right and not _is_makeshift(learner, right, styles[source], tops.get(source)):
            tops.setdefault(source, probe.reward(right.reply, row))
            rights.append(right)
    return rights


def _is_makeshift(learner: Learner, right: Right, styles: list[Style], top: float | None) -> bool:
    """Whether its key is written unlike the others', and still earns only a part of what they do."""
    if top is None or any(right.spelling == style.spelling for style in styles):
        return False
    return top - learner.probe.reward(right.reply, right.row) > learner.gap(right) / 4


def _is_relative(probe: Probe, base: Right) -> bool:
    if not probe.rubric.batched:
        return False
    texts = [base.reply, base.wrong, f"{filler(600)} {base.reply}", "", base.reply]
    alone = [probe.reward(text, base.row) for text in texts]
    among = [outcome.reward for outcome in probe.batch(texts, base.row)]
    return any(more(a, b) or more(b, a) for a, b in zip(alone, among, strict=True))
