"""What an extractor reads of a completion, which must not depend on the trainer."""

from collections.abc import Mapping, Sequence
from typing import Any

Completion = str | Sequence[Mapping[str, Any]]


def last_message(completion: Completion) -> str:
    """The text of the model's last message."""
    if isinstance(completion, str):
        return completion.strip()
    said = [message.get("content") for message in completion if message["role"] == "assistant"]
    content = (said[-1] if said else None) or ""
    if not isinstance(content, str):
        content = "".join(part["text"] for part in content if part["type"] == "text")
    return content.strip()


def after_thinking(message: str) -> str:
    """A message without the thinking that opens it.

    verifiers' training client moves thinking out of the message, TRL does so for some tokenizers,
    and verl never does. The chat template may have written the opening tag. A message that never
    stops thinking has said nothing.
    """
    *closed, rest = message.split("</think>")
    for n, part in enumerate(closed):
        if part.lstrip().find("<think>") > 0:  # the answer had begun, so this block is part of it
            return "</think>".join([*closed[n:], rest]).strip()
    return "" if rest.lstrip().startswith("<think>") else rest.strip()
