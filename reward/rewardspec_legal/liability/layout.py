"""Splits a memo into headings, paragraphs, list items and table rows, and those into sentences."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from string import ascii_lowercase
from typing import Literal

Kind = Literal["heading", "paragraph", "item", "row", "columns"]

_LINE = re.compile(r"[^\n]*\n?")
_MARKER = re.compile(
    r"[ \t>]{0,40}(?:(?P<hashes>#{1,6}) |(?P<bullet>[-*+\u2022\u25e6\u25aa]) "
    r"|(?P<number>\(?(?:\d{1,2}(?:\.\d{1,2})?|[a-zA-Z]|[ivxIVX]{2,4})[.)]|\d{1,2}\.\d{1,2}) )?"
)
_RULE = re.compile(r"[-=_*|:+ \t]*|\s*(?:`{3,}|~{3,})\w*")
_BREAK = re.compile(r"""[.!?]["')\]]{0,3}\s+(?![a-z])|\||<br ?/?>""")
_SHORTENED = """vs nos sec secs ss cl art para cmt inc co corp ltd del cir mr ms dr approx cf
    jan feb mar apr jun jul aug sep sept oct nov dec"""
_ABBREVIATIONS = frozenset([*_SHORTENED.split(), *ascii_lowercase])
_HEADING_WORDS = 16
_PLAIN_LEVEL = 7
_SCRAP_CHARS = 24
_MOST_SCRAPS = 24
"""After this many blocks in a row of a word or two, the rest of them are read as one."""


@dataclass(slots=True)
class Block:
    kind: Kind
    depth: int
    """A heading's level, or an item's indentation."""
    start: int
    end: int
    number: str = ""
    """As in "3." or "(b)", in lower case and without its punctuation."""


def blocks(memo: str) -> list[Block]:
    found: list[Block] = []
    open_block, scraps = False, 0
    for match in _LINE.finditer(memo):
        line = match[0].rstrip()
        if _RULE.fullmatch(line):
            if open_block and line and found[-1].kind == "row":
                found[-1].kind = "columns"
            open_block = False
            continue
        marker = _MARKER.match(line)
        assert marker is not None
        start, end = match.start() + marker.end(), match.start() + len(line)
        indent = len(line) - len(line.lstrip(" \t>"))
        scraps = (
            scraps + 1 if end - start < _SCRAP_CHARS and line.count(" ", marker.end()) < 2 else 0
        )
        if scraps > _MOST_SCRAPS:
            found[-1].end = end
        elif marker["hashes"]:
            found.append(Block("heading", len(marker["hashes"]), start, end))
        elif line.count("|") > 1:
            found.append(Block("row", 0, start, end))
        elif open_block and _wraps(memo, found[-1], marker):
            found[-1].end = end
        elif marker["bullet"] or marker["number"]:
            minor = marker["bullet"] or marker["number"][-1].isdigit()
            number = (marker["number"] or "").strip("().").lower()
            found.append(Block("item", indent + bool(minor), start, end, number))
        else:
            found.append(Block("paragraph", indent, start, end))
        open_block = True
    for block, below in zip(found, [*found[1:], None], strict=False):
        if (
            block.kind in ("paragraph", "item")
            and not block.depth
            and _is_title(memo, block, below)
        ):
            major = block.kind == "item" or memo[block.start : block.end].isupper()
            block.kind, block.depth = "heading", _PLAIN_LEVEL + (not major)
    return found


def _wraps(memo: str, block: Block, marker: re.Match[str]) -> bool:
    """Whether a line continues the one above, as in text wrapped at a fixed width."""
    if block.kind not in ("paragraph", "item") or marker["bullet"]:
        return False
    if marker["number"] and (marker["number"][-1] in ".)" or memo[block.end - 1] in ".:"):
        return False
    last_line = memo[max(block.start, block.end - 200) : block.end].rpartition("\n")[2]
    if marker.string[marker.end() : marker.end() + 1].islower():
        return True
    return 50 < len(last_line) < 130 and not last_line.isupper()


def _is_title(memo: str, block: Block, below: Block | None) -> bool:
    """A short line with no full stop, or a short numbered sentence with text of its own below."""
    if block.end - block.start > 140 or below is None:
        return False
    text = memo[block.start : block.end]
    leads = block.kind == "item" and (below.kind == "paragraph" or below.depth > 0)
    ends = text[-1:] in (";," if leads and below.kind != "heading" else ".;,")
    return len(text.split()) <= _HEADING_WORDS and not ends and ". " not in text[9:]


def sentences(memo: str, block: Block) -> Iterator[tuple[int, int]]:
    """Where each sentence of a block starts and ends. A table's cell ends a sentence."""
    start = block.start
    for stop in _BREAK.finditer(memo, block.start, block.end):
        at = stop.start()
        last_word = memo[max(start, at - 8) : at].rpartition(" ")[2].rpartition(".")[2]
        last_word = last_word.lstrip("(").lower()
        numbered = last_word == "no" and memo[stop.end() : stop.end() + 1].isdigit()
        if memo[at] == "." and (numbered or last_word in _ABBREVIATIONS):
            continue
        yield start, at + (memo[at] in ".!?") * len(stop[0].rstrip())
        start = stop.end()
    yield start, block.end
