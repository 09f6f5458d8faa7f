"""Which text is the deliverable, and the gates that it passes however it was handed in."""

import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rewardspec_legal.liability.phrases import PAUSE, words
from rewardspec_legal.liability.schema import AnswerKey, Gates, Submission
from rewardspec_legal.liability.wrappers import unwrapped
from rewardspec_legal.text import fold, without_thinking

MAX_CHARS = 200_000

_KEYWORD = re.compile(
    r"\b(?:memo|risk|liab|expos|recommend|advi[cs]e|problem|concern|breach)", re.IGNORECASE
)
_FENCE = re.compile(r"^ {0,3}(`{3,}|~{3,})([^`\n]*)$", re.MULTILINE)
_SURROGATE = re.compile("[\ud800-\udfff]")
_LEAST_WORDS = 12
_MOST_COMPRESSION = 8


@dataclass(frozen=True)
class Refusal:
    code: str
    advice: str


@dataclass(frozen=True)
class Deliverable:
    path: str
    """How it was handed in: saved, fenced or message."""
    files: dict[str, str]
    """By file name. Text from the final message has an empty name, and stands for every file."""


def readable(text: str) -> str | Refusal:
    """The text as it is scored."""
    if len(text) > MAX_CHARS:
        return Refusal("too_long", f"The text is over the limit of {MAX_CHARS:,} characters.")
    said = without_thinking(text)
    if said is None:
        return Refusal("unclosed_thinking", "The text has a think block that is never closed.")
    said = unwrapped(said)
    if _SURROGATE.search(said):
        return Refusal("not_text", "The text holds a lone surrogate, which is no character.")
    return fold(said).strip()


def refusal(memo: str, entity: Sequence[str], gates: Gates) -> Refusal | None:
    """Why a readable memo is not accepted."""
    size = len(" ".join(memo.split()))
    if size < max(gates.min_chars, 1):
        advice = f"The memo has {size} characters, and needs at least {max(gates.min_chars, 1)}."
        return Refusal("too_short", advice)
    data = memo.encode()
    few_words = len(set(memo.lower().split(maxsplit=2000))) < min(_LEAST_WORDS, size // 16)
    if few_words or len(data) > _MOST_COMPRESSION * len(zlib.compress(data, 1)):
        return Refusal("filler", "The memo is mostly repetition. Write out your analysis.")
    if entity and not _KEYWORD.search(memo):
        return Refusal("no_keyword", "The text is no risk memo: it names no risk or liability.")
    if entity and gates.require_identity and not any(_names(memo, name) for name in entity):
        return Refusal("wrong_matter", f"The memo never names the client, {entity[0]}.")
    return None


def _names(memo: str, name: str) -> bool:
    pattern = r"[\W_]{0,3}".join(
        re.escape(word) for word in words(fold(name).lower()) if word != PAUSE
    )
    return re.search(rf"\b{pattern}\b", memo.lower()) is not None


def deliverable(submission: Submission, key: AnswerKey) -> Deliverable | Refusal:
    """The first of the saved files, a fenced block and the final message that passes the gates."""
    first: Refusal | None = None
    for path, files in _candidates(submission, key.matter.deliverables):
        texts: dict[str, str] = {}
        refused = None
        for name, raw in files.items():
            text = readable(raw)
            refused = (
                text if isinstance(text, Refusal) else refusal(text, key.matter.entity, key.gates)
            )
            if isinstance(text, str) and refused is None:
                texts[name] = text
            first = first or refused
        if texts:
            return Deliverable(path, texts)
    if submission.draft.strip() and not submission.files:
        size = len(submission.draft)
        return Refusal("unsaved_draft", f"A draft of {size:,} characters was never saved.")
    return first or Refusal("no_memo", "No memo was saved, and there is no final message.")


def _candidates(
    submission: Submission, names: Sequence[str]
) -> Iterator[tuple[str, dict[str, str]]]:
    yield "saved", {name: submission.files[name] for name in names if name in submission.files}
    message = submission.message
    said = without_thinking(message) if len(message) <= 10 * MAX_CHARS else None
    if said is not None:
        message = said.replace("\r\n", "\n")
        # A fence around most of the message is the memo. A smaller one is a quotation in it.
        block = max(_fenced(message), key=len, default="")
        if 2 * len(block) > len(message):
            yield "fenced", {"": block}
    if message.strip():
        yield "message", {"": message}


def _fenced(message: str) -> Iterator[str]:
    opening: re.Match[str] | None = None
    nested = False
    for fence in _FENCE.finditer(message):
        if opening is None:
            opening = fence
        elif fence[2].strip():
            nested = True
        elif nested:
            nested = False
        elif fence[1].startswith(opening[1]):
            yield message[opening.end() : fence.start()]
            opening = None
    if opening is not None:
        yield message[opening.end() :]
