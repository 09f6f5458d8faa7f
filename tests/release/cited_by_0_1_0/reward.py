"""A reward in two steps: `read` turns a reply into facts, and `score` pays for them."""

import logging
import re
from typing import Annotated

from pydantic import BaseModel, Field

from rewardspec import Format, Penalty, Spec, Substance, Validity
from rewardspec.scoring import Scorer

Unit = Annotated[float, Field(ge=0, le=1)]
LOG = logging.getLogger("reward")
ANSWER = re.compile(r"<answer>([^<]*)</answer>")


class Facts(BaseModel):
    has_answer: Validity[bool]
    correct: Substance[bool]
    shows_work: Format[bool]
    overrun: Penalty[Unit]


def score(facts: Facts) -> float:
    if not facts.has_answer:
        return 0.0
    earned = 0.9 + 0.1 * facts.shows_work if facts.correct else 0.0
    return earned - 0.2 * facts.overrun


# The roles on the facts give this Spec its standard invariants.
SPEC = Spec("reward", score, bottom=-0.2)


def read(reply: str, expected: str) -> Facts:
    answers = ANSWER.findall(reply)
    LOG.debug("answers: %s", answers)
    return Facts(
        has_answer=len(answers) == 1,
        correct=[answer.strip() for answer in answers] == [expected],
        shows_work="<think>" in reply and "</think>" in reply,
        overrun=min(max(len(reply) - 2000, 0) / 2000, 1.0),
    )


# In training: SCORER.score(reply, expected).reward
SCORER = Scorer(SPEC, read)
