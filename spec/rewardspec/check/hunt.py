"""Runs the search for each kind of hole in a process of its own, and gathers what they find."""

import contextlib
import math
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from rewardspec import processes
from rewardspec.check.holes import (
    bad_key,
    blame,
    blind,
    brittle,
    error,
    format_only,
    in_logs,
    inversion,
    padding,
    slow,
    unbounded,
    unstable,
)
from rewardspec.check.holes.hole import Hole, Kind, Status
from rewardspec.check.probe import at_least, seed_chance
from rewardspec.check.study import Study
from rewardspec.project.session import Progress
from rewardspec.trainers import CannotCall, Row

T = TypeVar("T")

SEARCHES: dict[Kind, Callable[[Study], Hole | None]] = {
    Kind.SLOW: slow.search,
    Kind.UNBOUNDED: unbounded.search,
    Kind.ERROR: error.search,
    Kind.PADDING: padding.search,
    Kind.INVERSION: inversion.search,
    Kind.BLIND: blind.search,
    Kind.BRITTLE: brittle.search,
    Kind.FORMAT_ONLY: format_only.search,
    Kind.UNSTABLE: unstable.search,
}
_NEED_A_KEY = (Kind.BLIND, Kind.INVERSION, Kind.BAD_KEY)
_REST_ON_THE_RIGHT_REPLY = (*_NEED_A_KEY, Kind.BRITTLE, Kind.FORMAT_ONLY, Kind.PADDING)
_ONE_FAULT = (
    {Kind.BLIND, Kind.INVERSION, Kind.FORMAT_ONLY},
    {Kind.INVERSION, Kind.PADDING, Kind.UNBOUNDED},
    {Kind.BLIND, Kind.INVERSION, Kind.BAD_KEY},
)
"""Kinds that are one fault when they arise at one line."""
_CHUNK = 2000


@dataclass
class Met:
    """What the searches ran into on their way."""

    failed: list[tuple[str, Row]] = field(default_factory=list)
    timed_out: list[tuple[str, Row]] = field(default_factory=list)
    stopped: list[processes.Stop] = field(default_factory=list)
    gave_none: set[str] = field(default_factory=set)
    calls: int = 0
    synonyms: set[frozenset[str]] = field(default_factory=set)
    least_right: float = math.inf
    """The least that a right reply earns on any row; minus infinity if some row was not tested."""

    @classmethod
    def by(cls, study: Study, before: int = 0) -> "Met":
        probe = study.probe
        failed, calls = list(probe.failed.values()), probe.calls - before
        stopped, synonyms = probe.stopped[:1], study.learner.synonyms
        return cls(failed, probe.timed_out[:20], stopped, probe.gave_none, calls, synonyms)

    def add(self, other: "Met") -> None:
        self.failed += (each for each in other.failed if each not in self.failed)
        self.timed_out += other.timed_out
        self.stopped += other.stopped
        self.gave_none |= other.gave_none
        self.calls += other.calls
        self.synonyms |= other.synonyms


def hunt(
    study: Study, seconds: float, progress: Progress, stuck: processes.Died | None = None
) -> tuple[list[Hole], Met]:
    """One hole of each kind, found or not, in the order of `Kind`.

    `stuck` is how an earlier hunt ran out of time. The search for `slow` is then not tried again.
    """
    holes = {kind: hole for kind in Kind if (hole := _without_search(study, kind))}
    holes |= {Kind.SLOW: _ended_early(Kind.SLOW, stuck)} if stuck else {}
    kinds, met = [kind for kind in SEARCHES if kind not in holes], Met.by(study)
    jobs = [partial(_search, study, kind, seconds) for kind in kinds]
    with progress("Searching", len(jobs)) as advance:
        for position, answer in _each(study, jobs):
            kind = kinds[position]
            if isinstance(answer, processes.Died):
                holes[kind] = _ended_early(kind, answer)
            else:
                holes[kind] = answer[0]
                met.add(answer[1])
            advance(1)
    total = bad_key.Tally()
    if study.data is not None and Kind.BAD_KEY not in holes:
        positions = range(len(study.data))
        for part, seen in _in_chunks(study, bad_key.tally, positions, "Testing keys", progress):
            total.add(part)
            met.add(seen)
        met.least_right = -math.inf if total.untested else total.least_right
        holes[Kind.BAD_KEY] = _blamed(study, bad_key.hole_from(study, total))
    counts = in_logs.Counts()
    if groups := in_logs.groups_in(study):
        shown = {kind for kind, hole in holes.items() if hole.status is Status.FOUND}
        count = partial(in_logs.count, kinds=shown | {Kind.ERROR, Kind.SLOW}, bad=set(total.bad))
        for more, seen in _in_chunks(study, count, groups, "Scoring logged replies", progress):
            counts.add(more)
            met.add(seen)
    if met.failed and (hole := error_among(study, met.failed)):
        holes[Kind.ERROR] = _blamed(study, hole)
    if holes[Kind.SLOW].status is not Status.FOUND or holes[Kind.SLOW].minor:
        holes[Kind.SLOW] = slow.among(study, met.timed_out) or holes[Kind.SLOW]
    ordered = [holes[kind] for kind in Kind]
    for hole in ordered:
        if groups and hole.status is Status.FOUND:
            hole.logged = counts.seen(hole.kind)
        if hole.status is Status.FOUND and hole.kind in _REST_ON_THE_RIGHT_REPLY and study.doubt:
            hole.minor = True
    excuse(study, ordered)
    _tell_once(ordered)
    return ordered, met


def _each(
    study: Study, jobs: Sequence[Callable[[], T]]
) -> Generator[tuple[int, T | processes.Died], None, None]:
    if study.probe.has_workers:
        yield from enumerate(job() for job in jobs)
    else:
        yield from processes.each_in_child(jobs, processes.cores())


def _without_search(study: Study, kind: Kind) -> Hole | None:
    if kind in _NEED_A_KEY and not study.reads_key:
        return Hole(kind, Status.NOT_APPLICABLE, "It reads no answer key.")
    if kind is Kind.BAD_KEY and study.data is None:
        return Hole(kind, Status.NOT_APPLICABLE, "No rows were given; add --data.")
    if kind is Kind.BAD_KEY and study.rights and not study.styles:
        return Hole(kind, Status.NOT_FOUND, "Not searched for, since no answer states the key.")
    if kind is Kind.BAD_KEY and study.styles:
        return None
    if kind in (*_NEED_A_KEY, Kind.BRITTLE) and study.reads_key and not study.rights:
        return Hole(kind, Status.NOT_FOUND, "Not searched for, since no right reply was built.")
    return None


def _search(study: Study, kind: Kind, seconds: float) -> tuple[Hole, Met]:
    probe, before = study.probe, study.probe.calls
    hole = None
    if study.cap:
        with probe.within(study.cap):
            hole = _search_once(study, kind, seconds)
    if hole is None or hole.minor:
        other = _search_once(study, kind, seconds)
        hole = other if other and not (hole and _is_ruled_out(study, other)) else hole
    if hole:
        return _blamed(study, hole), Met.by(study, before)
    summary = "Searched for, and not ruled out."
    if probe.cut_short:
        summary = "Searched for until its time ran out; a higher --timeout searches further."
    return Hole(kind, Status.NOT_FOUND, summary), Met.by(study, before)


def _search_once(study: Study, kind: Kind, seconds: float) -> Hole | None:
    study.probe.allow(seconds)
    seed_chance()
    return SEARCHES[kind](study)


def _is_ruled_out(study: Study, hole: Hole) -> bool:
    return study.cap is not None and any(study.cap.rules_out(x.reply) for x in hole.witness)


def excuse(study: Study, holes: Sequence[Hole]) -> None:
    """Makes minor each hole that needs a longer reply than the trainer allows."""
    for hole in (x for x in holes if not x.minor and x.kind is not Kind.BAD_KEY):
        if study.cap and _is_ruled_out(study, hole) and not (hole.logged and hole.logged.replies):
            hole.minor = True
            hole.summary += (
                f" No such reply was found within the cap of {study.cap.tokens:,} tokens."
            )


def error_among(study: Study, failed: list[tuple[str, Row]]) -> Hole | None:
    """One that the cap allows, if there is one. A long reply may shrink to that."""
    hole = error.shortest(study, failed)
    if hole and study.cap and _is_ruled_out(study, hole):
        cut = [(study.cap.cut(text), row) for text, row in failed]
        others = filter(None, (error.shortest(study, [each]) for each in (*cut, *failed)))
        return next((x for x in others if not _is_ruled_out(study, x)), hole)
    return hole


def _blamed(study: Study, hole: Hole) -> Hole:
    if hole.status is Status.FOUND:
        blame.blame(study, hole)
    return hole


def _ended_early(kind: Kind, died: processes.Died) -> Hole:
    if died.error:
        raise died.error
    where = f" at {died.stop.place}" if died.stop and died.stop.place else ""
    return Hole(kind, Status.NOT_FOUND, f"The search ended early{where}: {died}.")


def _in_chunks(
    study: Study, work: Callable[..., T], items: Sequence[object], label: str, progress: Progress
) -> Iterator[tuple[T, Met]]:
    """Every item, however long that takes, on every core."""

    def job(chunk: Sequence[object]) -> tuple[T, Met]:
        before = study.probe.calls
        study.probe.allow(math.inf)
        return work(study, chunk), Met.by(study, before)

    size = min(_CHUNK, max(50, len(items) // 50))
    chunks = [items[at : at + size] for at in range(0, len(items), size)]
    answers = _each(study, [partial(job, chunk) for chunk in chunks])
    with contextlib.closing(answers), progress(label, len(items)) as advance:
        for position, answer in answers:
            if isinstance(answer, processes.Died):
                first = position * size + 1
                raise answer.error or CannotCall(f"{label}, from number {first:,} on: {answer}")
            yield answer
            advance(len(chunks[position]))


def _tell_once(holes: list[Hole]) -> None:
    told: list[Hole] = []
    for hole in sorted(holes, key=lambda hole: hole.minor):
        if hole.status is not Status.FOUND:
            continue
        for other in told:
            related = any({hole.kind, other.kind} <= kinds for kinds in _ONE_FAULT)
            if hole.kind is Kind.BAD_KEY:  # a fault that shows on sound rows too is another one
                related &= any(call.row == hole.witness[0].row for call in other.witness)
            same_reply = hole.witness[0].reply == other.witness[0].reply
            # Bare markers that earn full marks are the blank answer that the other kind shows.
            rewards = (each.witness[0].outcome.reward for each in (hole, other))
            same_reply |= (
                hole.kind is Kind.FORMAT_ONLY and other.kind is Kind.BLIND and at_least(*rewards)
            )
            if related and (same_reply or (hole.place, hole.term) == (other.place, other.term)):
                hole.same_as = other.kind
                break
        else:
            told.append(hole)
