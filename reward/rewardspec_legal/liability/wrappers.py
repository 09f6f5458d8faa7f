"""HTML and JSON as the headings, items, rows and paragraphs that they stand for.

A model writes this text, so both run in linear time whatever it holds.
"""

import html
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import starmap

_TAG = re.compile(r"<(/?)([a-z][a-z0-9]*)(?:[\s/][^<>]*)?>|<[!?][^<>]*>", re.IGNORECASE)
_STRUCTURE = re.compile(r"<(?:p|h[1-6]|li|tr|div|body|html)(?:\s[^<>]*)?>", re.IGNORECASE)
_UNSEEN = re.compile(r"<!--|<(script|style|title)\b", re.IGNORECASE)
_LONG_ENTITY = re.compile(r"&#(?=\w{9})")
_BLOCKS = {"p", "div", "section", "article", "header", "footer", "blockquote", "pre", "hr"}
_BLOCKS |= {"caption", "ul", "ol", "dt", "dd", "details", "summary", "aside", "address"}
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_SPACE = re.compile(r"\s+")
_BLANK_LINES = re.compile(r"\n(?: *\n)+")
_FENCED = re.compile(r"`{3,}\w*\n(.*?)(?:\n`{3,})?", re.DOTALL)
_WORD_START = re.compile(r"_|(?<=[a-z])(?=[A-Z])")
_MOST_DEPTH = 20


def unwrapped(memo: str) -> str:
    """A memo as Markdown, if it is JSON or HTML. Any other text is returned as it is."""
    bare = memo.strip().lstrip("\ufeff")
    if fenced := _FENCED.fullmatch(bare):
        bare = fenced[1].strip()
    if bare[:1] in ("{", "[", '"'):
        try:
            value = json.loads(bare, strict=False, parse_int=str, parse_float=str)
            memo = "\n".join(_lines(value, 1))
        except (ValueError, RecursionError):
            pass  # prose that opens with a bracket or a quotation
    return html_text(memo) if _STRUCTURE.search(memo) else memo


def _lines(value: object, depth: int) -> Iterator[str]:
    """A key heads a list or an object, and labels a text. A flat object in a list is one item."""
    if depth > _MOST_DEPTH:
        raise ValueError("too deep for a memo")
    hashes = "#" * min(depth, 6)
    if isinstance(value, dict):
        for key, inner in value.items():
            if _is_flat(inner):
                yield f"\n{_labelled(key, inner)}"
            else:
                yield f"\n{hashes} {_label(key)}\n"
                yield from _lines(inner, depth + 1)
    elif isinstance(value, list):
        for number, inner in enumerate(value, 1):
            if isinstance(inner, dict) and all(map(_is_flat, inner.values())):
                yield f"{number}. {' '.join(starmap(_labelled, inner.items()))}"
            elif isinstance(inner, dict | list):
                yield f"\n{hashes} {number}.\n"
                yield from _lines(inner, depth + 1)
            else:
                yield f"- {inner}" if _is_flat(inner) else f"\n{inner}"
    else:
        yield str(value)


def _is_flat(value: object) -> bool:
    return not isinstance(value, dict | list) and "\n" not in str(value)


def _label(key: str) -> str:
    return _WORD_START.sub(" ", key).capitalize()


def _labelled(key: str, value: object) -> str:
    said = value if isinstance(value, str) else "yes" if value else "no"
    return f"{_label(key)}: {said}{'' if said[-1:] in '.?!' else '.'}"


def html_text(page: str) -> str:
    """What a browser would show, as Markdown."""
    page = _seen(page)
    # Markdown with a few tags in it keeps its lines.
    markdown, at = _Markdown(reflows=page.lstrip().startswith("<")), 0
    for tag in _TAG.finditer(page):
        markdown.text(page[at : tag.start()])
        markdown.tag((tag[2] or "").lower(), opens=not tag[1])
        at = tag.end()
    markdown.text(page[at:])
    # A character's number with thousands of digits makes unescape raise.
    text = html.unescape(_LONG_ENTITY.sub("&amp;#", "".join(markdown.pieces)))
    return _BLANK_LINES.sub("\n\n", text).strip()


@dataclass
class _Markdown:
    reflows: bool
    pieces: list[str] = field(default_factory=list)
    lists: list[int | None] = field(default_factory=list)
    """The next number in each open list, or None for bullets."""
    row: list[str] | None = None
    """The tags of the open row's cells."""
    preformatted: bool = False
    awaits_text: bool = False
    """Whether an item or a heading has only just begun."""

    def text(self, text: str) -> None:
        reflows = self.row is not None or (self.reflows and not self.preformatted)
        text = _SPACE.sub(" ", text) if reflows else text
        if self.awaits_text or (reflows and self.pieces and self.pieces[-1].endswith("\n")):
            text = text.lstrip()
        if text:
            self.pieces.append(text)
            self.awaits_text = False

    def tag(self, name: str, opens: bool) -> None:
        if name == "pre":
            self.preformatted = opens
        elif name in ("ul", "ol") and opens:
            self.lists.append(1 if name == "ol" else None)
        elif name in ("ul", "ol"):
            del self.lists[-1:]
        if mark := self._in_table(name, opens) or self._in_text(name, opens):
            self.pieces.append(mark)

    def _in_table(self, name: str, opens: bool) -> str:
        if name in ("tr", "table"):
            ended, self.row = self.row, [] if name == "tr" and opens else None
            end = " |\n" + "|---|\n" * (set(ended) == {"th"}) if ended else ""
            return end + "\n\n" * (name == "table")
        if self.row is None:
            return ""
        if name in ("td", "th") and opens:
            self.row.append(name)
            return " | "
        return " " if name in _BLOCKS or name in (*_HEADINGS, "br", "li") else ""

    def _in_text(self, name: str, opens: bool) -> str:
        if name == "li" and opens:
            self.awaits_text = True
            indent = "   " * min(len(self.lists) - 1, 6)
            if self.lists and (number := self.lists[-1]):
                self.lists[-1] = number + 1
                return f"\n{indent}{number}. "
            return f"\n{indent}- "
        if name in _HEADINGS:
            self.awaits_text = opens
            return f"\n\n{'#' * int(name[1])} " if opens else "\n\n"
        if name == "br":
            return "\n"
        return "\n\n" if name in _BLOCKS and not self.awaits_text else ""


def _seen(page: str) -> str:
    """Without comments, scripts and styles."""
    kept, at = [], 0
    while opening := _UNSEEN.search(page, at):
        kept.append(page[at : opening.start()])
        closer = re.compile(rf"</{opening[1]}\s*>" if opening[1] else "-->", re.IGNORECASE)
        closing = closer.search(page, opening.end())
        at = closing.end() if closing else len(page)
    return "".join(kept) + page[at:]
