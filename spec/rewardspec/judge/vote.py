"""Reads one reply of the judge. Anything short of a clear verdict on each item fails the vote."""

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any

from rewardspec.judge.prompt import MIN_SPAN_WORDS, Question

MAX_REPLY_CHARS = 200_000
MAX_OBJECTS = 100
UNREACHABLE = "the endpoint cannot be reached"

Vote = dict[str, str | None]
"""For each item, the checked span that confirms it, or None."""

_OBJECT = re.compile(r'\{\s*"(verdicts")?')
_INVISIBLE = str.maketrans("", "", "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff")
_SHORT_RUN = re.compile(r"\S{1,64}")  # normalising is quadratic in a run of combining marks
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(f"[{_UNSPACED}]|[^\\W_{_UNSPACED}]+")


class VoteFailed(Exception):
    """The judge gave no verdict. That is never read as a no."""

    def __init__(self, cause: str, *, final: bool = False, wait: float | None = None) -> None:
        super().__init__(cause)
        self.final = final
        """Whether asking again cannot help."""
        self.wait = wait
        """The seconds that the endpoint asked us to wait."""


def read_vote(reply: str, questions: Sequence[Question]) -> Vote:
    if len(reply) > MAX_REPLY_CHARS:
        raise VoteFailed(f"the reply is longer than {MAX_REPLY_CHARS:,} characters")
    reply = reply.rpartition("</think>")[2]
    if "<think>" in reply:
        raise VoteFailed("the reply never closes its think block")
    passages = [words(question.passage) for question in questions]
    votes = []
    for text, verdicts in _verdict_objects(reply):
        spelt = words(text)
        if any(spelt in passage for passage in passages):
            raise VoteFailed("the reply repeats a verdict that the candidate wrote")
        votes.append(_checked(verdicts, questions))
    if not votes:
        raise VoteFailed("the reply holds no verdicts")
    if len({tuple(span is None for span in vote.values()) for vote in votes}) > 1:
        raise VoteFailed("the reply holds conflicting verdicts")
    return votes[0]


def words(text: str) -> str:
    """The text's words in lower case, each between spaces, so `in` matches only whole words."""
    if not text.isascii():
        text = text.translate(_INVISIBLE)
        text = _SHORT_RUN.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text)
    return f" {' '.join(_WORD.findall(text.casefold()))} "


def confirms(span: str, question: Question) -> bool:
    """Whether a span is an unbroken part of the item's passage, long enough and to the point."""
    quoted, passage = words(span), words(question.passage)
    count = len(quoted.split())
    long_enough = count >= MIN_SPAN_WORDS or (count > 0 and quoted == passage)
    relevant = not question.anchors or any(words(a) in quoted for a in question.anchors)
    return long_enough and relevant and quoted in passage


def _verdict_objects(reply: str) -> Iterator[tuple[str, Any]]:
    """Each outermost object with verdicts. Objects quoted in its strings are passed over."""
    decoder, position = json.JSONDecoder(object_pairs_hook=_unique), 0
    for _ in range(MAX_OBJECTS):
        if (start := _OBJECT.search(reply, position)) is None:
            return
        try:
            value, position = decoder.raw_decode(reply, start.start())
        except (ValueError, RecursionError):
            if start[1]:
                raise VoteFailed("the verdicts are not valid JSON") from None
            position = start.end()
            continue
        if "verdicts" in value:
            yield reply[start.start() : position], value["verdicts"]
    raise VoteFailed(f"the reply holds {MAX_OBJECTS} or more JSON objects")


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(result := dict(pairs)) < len(pairs):
        raise VoteFailed("the reply gives one key twice")
    return result


def _checked(verdicts: Any, questions: Sequence[Question]) -> Vote:
    if not isinstance(verdicts, dict) or verdicts.keys() != {q.item for q in questions}:
        raise VoteFailed("the verdicts are not for exactly the items that were asked about")
    vote: Vote = {}
    for question in questions:
        verdict = verdicts[question.item]
        if not isinstance(verdict, dict) or not isinstance(verdict.get("confirmed"), bool):
            raise VoteFailed("a verdict is neither true nor false")
        span = verdict.get("quote")
        if verdict["confirmed"] and not isinstance(span, str):
            raise VoteFailed("a confirmation has no quote")
        counts = verdict["confirmed"] and confirms(str(span), question)
        vote[question.item] = str(span).encode(errors="replace").decode() if counts else None
    return vote
