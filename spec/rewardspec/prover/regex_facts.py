"""What every match of a regular expression has in common, read from the parsed pattern."""

import itertools
import re
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from rewardspec.prover.logic.regular.patterns import REPEATS
from rewardspec.source.private_apis import parse, sre

_MAX_FORMS = 200


@dataclass
class Group:
    shortest: int = 0
    longest: int | None = None
    always: bool = False
    """It takes part in every match."""
    forms: set[str] | None = None
    """If it only matches signs, points and digits: what it matches, with each digit run as `0`."""
    pattern: Any = None
    """Else, if it looks like a numeral or JSON and asks nothing of the text around it: its pattern."""


@dataclass
class Shape:
    groups: dict[int, Group] = field(default_factory=dict)
    literals: list[str] = field(default_factory=list)
    """Text that every match holds."""
    prefix: str = ""
    anchored: bool = False
    """It can match only at the start of the text."""
    to_the_end: bool = False
    """It can end only at the end of the text, or before a newline there."""
    literal: str | None = None
    """The one text that it matches, if it is that simple."""
    around: tuple[str, str] | None = None
    """Two texts, if it matches the first, then anything at all, and then the second."""


@cache
def shape_of(pattern: re.Pattern[str]) -> Shape:
    tree = parse(pattern)
    shape = Shape({number: Group() for number in range(pattern.groups + 1)})
    shape.groups[0] = _group(tree, True)
    _groups(tree, shape, True)
    ends = [sre.AT_END_STRING] + [sre.AT_END] * (not pattern.flags & re.MULTILINE)
    shape.to_the_end = len(tree) > 0 and tree[-1] in [(sre.AT, end) for end in ends]
    if pattern.flags & re.IGNORECASE:
        return shape
    pieces = _pieces(tree)
    first = tree[0] if len(tree) else None
    if first in ((sre.AT, sre.AT_BEGINNING), (sre.AT, sre.AT_BEGINNING_STRING)):
        at_any_line = first == (sre.AT, sre.AT_BEGINNING) and pattern.flags & re.MULTILINE
        shape.anchored = not at_any_line
        pieces = pieces[1:]
    elif None not in pieces:
        shape.literal = "".join(filter(None, pieces))
    runs = [
        "".join(filter(None, run))
        for _, run in itertools.groupby(pieces, lambda piece: piece is None)
    ]
    shape.literals, shape.prefix = [run for run in runs if run], runs[0] if runs else ""
    if len(shape.literals) == 2 and runs[0] and runs[-1] and pattern.flags & re.DOTALL:
        before, after = shape.literals
        middle = list(tree)[len(before) : -len(after)]
        edges = [*list(tree)[: len(before)], *list(tree)[-len(after) :]]
        if all(op is sre.LITERAL for op, _ in edges) and _takes_anything(middle):
            shape.around = before, after
    return shape


def _takes_anything(tree: Any) -> bool:
    """Under DOTALL: whether it is `.*` or `.*?`, perhaps in a group, and beside what may be empty."""
    items = [x for op, arg in tree for x in (arg[3] if _is_plain_group(op, arg) else [(op, arg)])]
    repeats = [arg for op, arg in items if op in (sre.MAX_REPEAT, sre.MIN_REPEAT) and not arg[0]]
    return len(repeats) == len(items) and any(
        most == sre.MAXREPEAT and list(inner) == [(sre.ANY, None)] for _, most, inner in repeats
    )


def _is_plain_group(op: Any, arg: Any) -> bool:
    return op is sre.SUBPATTERN and not (arg[1] or arg[2])


def _pieces(tree: Any) -> list[str | None]:
    """The characters of a match in order, with None for each stretch that can vary."""
    pieces: list[str | None] = []
    for op, arg in tree:
        if op is sre.LITERAL:
            pieces.append(chr(arg))
        elif op is sre.SUBPATTERN and not arg[1]:
            pieces += _pieces(arg[3])
        elif op in REPEATS and arg[0] > 0:
            pieces += [None, *_pieces(arg[2]), None]
        else:
            pieces.append(None)
    return pieces


def _group(tree: Any, always: bool) -> Group:
    shortest, longest = tree.getwidth()
    if "GROUPREF" in repr(tree):  # the parser's widths of references are not to be relied on
        shortest, longest = 0, sre.MAXREPEAT
    forms, characters = _forms(tree), _characters(tree)
    has_digits = any(_character(*each) == "0" for each in characters or ())
    is_json = bool(characters) and tree[0] in ((sre.LITERAL, ord("{")), (sre.LITERAL, ord("[")))
    pattern = tree if (has_digits or is_json) and forms is None else None
    return Group(shortest, longest if longest < sre.MAXREPEAT - 1 else None, always, forms, pattern)


def _characters(tree: Any) -> list[tuple[Any, Any]] | None:
    """The literals, ranges and classes in a pattern, if it is made of nothing else."""
    found: list[tuple[Any, Any]] = []
    for op, arg in tree:
        if op in (sre.LITERAL, sre.NOT_LITERAL, sre.ANY, sre.IN):
            found += arg if op is sre.IN else [(op, arg)]
            continue
        if op is sre.BRANCH:
            parts = [_characters(branch) for branch in arg[1]]
        elif op in (sre.MAX_REPEAT, sre.MIN_REPEAT) or op is sre.SUBPATTERN:
            parts = [_characters(arg[-1])]
        else:
            return None
        if None in parts:
            return None
        found += (each for part in parts for each in part or ())
    return found


def _groups(tree: Any, shape: Shape, always: bool) -> None:
    for op, arg in tree:
        if op is sre.SUBPATTERN:
            if arg[0]:
                shape.groups[arg[0]] = _group(arg[3], always)
            _groups(arg[3], shape, always)
            if arg[1] or arg[2]:  # flags of its own, which the groups inside it do not show
                for group in shape.groups.values():
                    group.pattern = None
        elif op in REPEATS:
            _groups(arg[2], shape, always and arg[0] > 0)
        elif op is sre.BRANCH:
            for branch in arg[1]:
                _groups(branch, shape, False)


def _character(op: Any, arg: Any) -> str | None:
    """How one character appears in a form: `0` for any digit, and a sign or a point as itself."""
    if op is sre.LITERAL and chr(arg) in "+-.":
        return chr(arg)
    if op is sre.LITERAL:
        is_digit = chr(arg) in "0123456789"
    elif op is sre.RANGE:
        is_digit = ord("0") <= arg[0] <= arg[1] <= ord("9")
    else:
        is_digit = (op, arg) == (sre.CATEGORY, sre.CATEGORY_DIGIT)
    return "0" if is_digit else None


def _forms(tree: Any) -> set[str] | None:
    forms = {""}
    for op, arg in tree:
        options: Any = None
        if op in (sre.LITERAL, sre.IN):
            options = {_character(*each) for each in (arg if op is sre.IN else [(op, arg)])}
        elif op is sre.SUBPATTERN:
            options = _forms(arg[3])
        elif op is sre.BRANCH:
            options = {form for branch in arg[1] for form in _forms(branch) or [None]}
        elif (
            op in REPEATS
            and (inner := _forms(arg[2]))
            and (arg[1] == 1 or (arg[1] and inner == {"0"}))
        ):
            options = inner | ({""} if arg[0] == 0 else set())
        if not options or None in options or len(forms) > _MAX_FORMS:
            return None
        forms = {re.sub("0+", "0", a + b) for a in forms for b in options}
    return forms
