"""Keeps API keys out of error text, where some endpoints repeat them."""

import json
from collections.abc import Iterable
from urllib.parse import quote

MIN_KEY_CHARS = 8
"""A shorter value is a placeholder such as `EMPTY`, and removing it would only garble the text."""


def without_keys(text: str, keys: Iterable[str]) -> str:
    """The text with each key replaced, as it is and as JSON or a URL would spell it."""
    for key in (key for key in map(str.strip, keys) if len(key) >= MIN_KEY_CHARS):
        in_json = json.dumps(key)[1:-1]
        for spelling in (
            key,
            in_json,
            in_json.replace("/", r"\/"),
            quote(key.encode(errors="replace"), safe=""),
        ):
            text = text.replace(spelling, "[key]")
    return text
