"""A document of a format 2 matter: text with blanks, and marks around the key's passages.

A document holds no condition, so its wording cannot depend on an issue's status.
"""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from rewardspec_legal.liability.key import Place, letters

ARGUABLE = "arguable"

_BLANK = re.compile(r"\{\{ *([a-z]\w*)(?:\.([a-z]+))? *\}\}")
_SORTED = re.compile(r"^\[\[sort\]\]\n(.*?)^\[\[/sort\]\](?:\n|\Z)", re.MULTILINE | re.DOTALL)
_MARK = re.compile(r"\[\[([\w. -]+)\| ?((?:(?!\[\[).)*?)\]\](?!\])", re.DOTALL)
_STRAY = re.compile(r"\{\{|\{%|\[\[")
_FORMS = {"first", "last", "slug", "words", "plain", "iso", "year", "month", "long"}


class Filled(NamedTuple):
    text: str
    passages: list[tuple[str, Place]]
    """With each one's label."""


class Document:
    def __init__(self, name: str, source: str) -> None:
        self.name, self.source = name, source
        self.blanks = {blank[1] for blank in _BLANK.finditer(source)}
        self.labels = {label for mark in _MARK.finditer(source) for label in mark[1].split()}
        bare = _SORTED.sub(r"\n\1\n", _MARK.sub(r"\2", _BLANK.sub("", source)))
        if stray := _STRAY.search(bare):
            line = bare.count("\n", 0, stray.start()) + 1
            raise ValueError(
                f"line {line}: {bare[stray.start() :][:40]!r} is neither a blank, such as "
                "{{ sent }} or {{ sent.iso }}, nor a mark, such as [[notice.rule| ...]]"
            )

    def fill(self, values: Mapping[str, object]) -> Filled:
        text = _SORTED.sub(_in_order, _BLANK.sub(lambda blank: _shown(blank, values), self.source))
        pieces, passages, at = [], [], 0
        for labels, piece in _pieces(text):
            end = at + len(letters(piece))
            passages += [(label, Place(self.name, at, end, piece)) for label in labels]
            pieces.append(piece)
            at = end
        return Filled("".join(pieces), passages)


def _shown(blank: re.Match[str], values: Mapping[str, object]) -> str:
    name, form = blank.groups()
    value = values.get(name)
    if value is None or isinstance(value, bool | list | tuple | dict):
        raise ValueError(f"{blank[0]}: no blank of that name holds text, a number or a date")
    if form and (form not in _FORMS or not hasattr(value, form)):
        raise ValueError(f"{blank[0]}: {value} has no form {form!r}")
    return str(getattr(value, form) if form else value)


def _in_order(block: re.Match[str]) -> str:
    return "".join(sorted(block[1].splitlines(True), key=lambda line: _MARK.sub(r"\2", line)))


def _pieces(text: str) -> Iterator[tuple[list[str], str]]:
    at = 0
    for mark in _MARK.finditer(text):
        yield [], text[at : mark.start()]
        yield mark[1].split(), mark[2]
        at = mark.end()
    yield [], text[at:]
