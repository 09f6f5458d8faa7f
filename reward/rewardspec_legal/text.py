"""What both rewards share in reading a model's text. Every function runs in linear time."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

Content = str | Iterable[object] | None
"""A message's content: text, nothing, or a list of parts as mappings or objects."""

_TAG = r"(?:\w{1,12}:)?(?:think|thinking|thought|reasoning|scratchpad)"
# What opens and what closes each model family's reasoning, where a server leaves it in the text.
_MARKERS = (
    (f"<{_TAG}>", f"</{_TAG}>"),  # DeepSeek, Qwen, GLM, Seed, EXAONE, and prompted formats
    (r"\[THINK]", r"\[/THINK]"),  # Magistral
    ("\u25c1think\u25b7", "\u25c1/think\u25b7"),  # Kimi
    (r"<\|START_THINKING\|>", r"<\|END_THINKING\|>"),  # Command
    (r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),  # OpenThinker
    (r"<\|channel>thought", r"<channel\|>"),  # Gemma
    (r"<\|channel\|>analysis", r"<\|channel\|>final(?:<\|message\|>)?"),  # gpt-oss
)
# These end reasoning that may have no opener: Apriel, and gpt-oss without its special tokens.
_FINAL = r"\[BEGIN FINAL RESPONSE]|assistantfinal"
_THINK_MARKER = re.compile(
    # The lookahead spares most characters the whole list.
    "(?=[<[\u25c1ah])(?:"
    f"(?P<opens>{'|'.join(opener for opener, _ in _MARKERS)}|\\AHere is my thought process:)"
    f"|(?P<closes>{'|'.join(closer for _, closer in _MARKERS)}|{_FINAL})"
    # gpt-oss and Granite close with these, which mean nothing outside reasoning.
    r"|<\|end\|>|Here is my response:)",
    re.IGNORECASE,
)

# Normalising sorts each run of combining marks in quadratic time, so it gets short pieces.
_NON_ASCII = re.compile(r"[A-Za-z]?[^\x00-\x7f]{1,64}")
_PLAIN = str.maketrans(
    dict.fromkeys("\u2018\u2019\u201a\u201b\u2032\u02bc", "'")
    | dict.fromkeys("\u201c\u201d\u201e\u201f\u2033\u00ab\u00bb", '"')
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212", "-")
    | dict.fromkeys("\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff", "")
)
_MARKS = re.compile(r"\*+|_+|`+")


def content_text(content: Content) -> str:
    """The text of a message. Parts may split a word, so nothing goes between them."""
    if content is None or isinstance(content, str):
        return content or ""
    return "".join(map(_part_text, content))


def _part_text(part: object) -> str:
    if isinstance(part, str):
        return part
    if isinstance(part, Mapping):
        kind, text = part.get("type", "text"), part.get("text")
    else:
        kind, text = getattr(part, "type", "text"), getattr(part, "text", None)
    return text if kind in ("text", "output_text") and isinstance(text, str) else ""


def without_thinking(text: str) -> str | None:
    """The text outside think blocks, or None if one is never closed.

    A closing tag with no opener ends a block that the chat template opened, so all before it goes.
    """
    kept: list[str] = []
    start, thinking = 0, False
    for marker in _THINK_MARKER.finditer(text):
        if marker["opens"]:
            if not thinking:
                kept.append(text[start : marker.start()])
            thinking = True
        elif thinking:
            start, thinking = marker.end(), False
        elif marker["closes"]:
            kept.clear()
            start = marker.end()
    return None if thinking else "".join(kept) + text[start:]


def fold(text: str) -> str:
    """The text with plain quotes, dashes, spaces and newlines, and no Markdown emphasis.

    Zero-width characters go. Case, lines, bullets and `snake_case` stay.
    """
    if not text.isascii():
        text = _NON_ASCII.sub(_plain, text)
    if "*" in text or "_" in text or "`" in text:
        text = _MARKS.sub(_unless_emphasis, text)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _plain(run: re.Match[str]) -> str:
    return unicodedata.normalize("NFKC", run[0].translate(_PLAIN)).translate(_PLAIN)


def _unless_emphasis(marks: re.Match[str]) -> str:
    before = marks.string[marks.start() - 1] if marks.start() else " "
    after = marks.string[marks.end() : marks.end() + 1] or " "
    alone = before.isspace() and after.isspace()
    joins = str.isalnum if marks[0][0] == "_" else str.isdigit
    return marks[0] if alone or (joins(before) and joins(after)) else ""


def flat(text: str) -> str:
    """The folded text in lower case with single spaces: the form in which quotes are compared."""
    return " ".join(fold(text).casefold().split())
