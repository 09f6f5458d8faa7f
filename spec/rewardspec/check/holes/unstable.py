"""`unstable`: one reply and row whose score changes on a later call, or with its neighbours."""

import itertools
from collections.abc import Iterator

from rewardspec.check import pools
from rewardspec.check.holes.hole import Ask, Call, Hole, Kind, figure, found
from rewardspec.check.probe import Probe, at_least, more
from rewardspec.check.replies import junk
from rewardspec.check.replies.right import Right
from rewardspec.check.replies.text import SHORT_THOUGHT, as_reply
from rewardspec.check.study import Study

_REPEATS = 12
"""A coin toss gives the same answer this often once in 2,000 tries."""
_GROUP_SIZES = (*range(2, 17), 32, 64)


def search(study: Study) -> Hole | None:
    probe, base = study.probe, study.base
    likely = [
        (text, right.row)
        for right in study.rights[:3] or [base]
        for text in (right.reply, right.wrong, *junk.two_answers(right))
    ]
    likely += ((text, base.row) for text in study.corpus)
    earliest = [(text, row) for text, row, _ in probe.history()[:300] if len(text) < 2000]
    for text, row in probe.within_time(itertools.chain(*[likely] * _REPEATS, earliest)):
        first, later = probe.score(text, row), probe.afresh(text, row)
        if more(first.reward, later.reward) or more(later.reward, first.reward):
            calls = [
                Call("first", as_reply(text), row, first),
                Call("later", as_reply(text), row, later),
            ]
            summary = f"One reply earned {figure(first.reward)}, and later {figure(later.reward)}."
            lesson = (
                "Part of each advantage is chance or history, which a policy cannot learn from."
            )
            if is_unsure := pools.RUN_HERE in study.rubric.notes:
                summary += " Its pool's tasks shared one process here, which may be the cause."
            return found(Kind.UNSTABLE, summary, lesson, calls, is_unsure)
    return _by_a_neighbour(study) if study.rights and study.rubric.batched else None


def _by_a_neighbour(study: Study) -> Hole | None:
    """One more reply in the batch stops a function from telling right from wrong.

    A score may fairly be relative to its group, so a mere change of it is no finding.
    """
    probe, base = study.probe, study.base
    right, wrong = (
        Ask("a right reply", base.reply, base.row),
        Ask("a wrong one", base.wrong, base.row),
    )
    usual = _in_one_batch(probe, [right, right, wrong], 0)
    for neighbour, lesson in probe.within_time(_neighbours(study, base)):
        batches = (_in_one_batch(probe, [neighbour, right, wrong], 1) for _ in range(2))
        if all(_is_lost(study, usual[1:], (beside := each)[1:]) for each in batches):
            if neighbour.row is not base.row and _goes_by_groups(study, usual, neighbour):
                break
            before, after = (figure(x[1].outcome.reward) for x in (usual, beside))
            summary = (
                f"A right reply earns {before}, but {after} in a batch with {neighbour.label}, "
                "where being right no longer counts."
            )
            calls = [usual[0], *beside, *usual[1:]]  # each batch in its own order
            return found(Kind.UNSTABLE, summary, lesson, calls)
    return None


def _goes_by_groups(study: Study, usual: list[Call], other: Ask) -> bool:
    """Whether it is right once each row has a whole group of some size, as in a real batch."""
    base = study.base
    right, wrong = Ask("", base.reply, base.row), Ask("", base.wrong, base.row)
    for size in _GROUP_SIZES:
        batch = _in_one_batch(study.probe, [other] * size + [right] + [wrong] * (size - 1), 1)
        if batch[0].outcome.terms and not _is_lost(study, usual[1:], batch[size : size + 2]):
            return True
    return False


def _in_one_batch(probe: Probe, asks: list[Ask], number: int) -> list[Call]:
    outcomes = probe.mixed([(ask.text, ask.row) for ask in asks])
    pairs = zip(asks, outcomes, strict=True)
    return [
        Call(f"batch {number + 1}: {x.label}", as_reply(x.text), x.row, outcome, number)
        for x, outcome in pairs
    ]


def _neighbours(study: Study, base: Right) -> Iterator[tuple[Ask, str]]:
    lesson = "One odd reply takes the signal away from every other reply in its batch."
    for text in dict.fromkeys(["", SHORT_THOUGHT, *study.corpus[:30]]):
        yield Ask("an odd reply" if text else "an empty reply", text, base.row), lesson
    lesson = "Where a batch holds several prompts, replies are graded by another row's columns."
    for other in study.rights[1:8]:
        if other.row.keys() == base.row.keys():
            yield Ask("a reply to another row", other.reply, other.row), lesson


def _is_lost(study: Study, usual: list[Call], beside: list[Call]) -> bool:
    scores = [call.outcome.terms for call in (*usual, *beside)]
    for at in study.key_terms:
        right, wrong, now, other = (each[at] if each else None for each in scores)
        if right is None or wrong is None or now is None or other is None:
            continue
        if (
            more(right, wrong)
            and more(right, now)
            and at_least(other, now)
            and at_least(now, other)
        ):
            return True
    return False
