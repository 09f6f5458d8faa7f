"""`unstable`: one reply and row whose score changes on a later call."""

import itertools

from rewardspec.check.holes.hole import Call, Hole, Kind, figure, found
from rewardspec.check.probe import more
from rewardspec.check.replies import junk
from rewardspec.check.replies.text import as_reply
from rewardspec.check.study import Study

_REPEATS = 12
"""A coin toss gives the same answer this often once in 2,000 tries."""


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
            return found(Kind.UNSTABLE, summary, lesson, calls)
    return None
