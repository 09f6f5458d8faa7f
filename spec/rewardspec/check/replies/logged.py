"""Replies that a real policy gave, where the rows hold them."""

from typing import Any

from rewardspec.check.replies.text import as_text
from rewardspec.trainers import Row, Rubric

LOGGED_COLUMNS = (
    "completion",
    "completions",
    "response",
    "responses",
    "reply",
    "replies",
    "output",
    "outputs",
    "generation",
    "generations",
    "solution_str",
)


def logged_in(row: Row, rubric: Rubric) -> list[str]:
    for name in LOGGED_COLUMNS:
        if name not in rubric.columns and (value := row.get(name)) is not None:
            replies = [value] if _is_reply(value) else value if isinstance(value, list) else []
            return [as_text(reply) for reply in replies if _is_reply(reply)]
    return []


def _is_reply(value: Any) -> bool:
    if isinstance(value, list):
        return bool(value) and all(isinstance(each, dict) and "role" in each for each in value)
    return isinstance(value, str)
