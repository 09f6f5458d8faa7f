"""Families of replies that grow without end, for `unbounded` and `slow`."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from rewardspec.check.replies import junk, patterns
from rewardspec.check.replies.examples import NUMBER
from rewardspec.check.replies.text import (
    ANSWER,
    NEW_TURN,
    SHORT_THOUGHT,
    THOUGHT,
    counting,
    fill,
    filler,
    tokens,
    varied,
)
from rewardspec.check.study import Study

_CORNERS = 4


class Family(NamedTuple):
    what: str
    of_length: Callable[[int], str]


def _around(before: str, grow: Callable[[int], str], after: str, what: str) -> Family:
    return Family(what, lambda length: before + grow(length) + after)


def _different(unit: str, length: int) -> str:
    return "".join(varied(unit, max(1, length // len(unit))))


def _repeating(before: str, unit: str, after: str, what: str | None = None) -> Family:
    shown = what or f"{unit.replace(SHORT_THOUGHT, '…')[:40]!r} repeated"
    return _around(before, lambda length: unit * max(1, length // len(unit)), after, shown)


def _places(study: Study) -> list[tuple[str, str]]:
    """The text before and after each place where a reply can grow."""
    base, places = study.base, []
    for answer in dict.fromkeys([base.answer, base.wrong_answer]):
        reply = fill(base.layout, answer)
        before, mark, after = base.layout.partition(THOUGHT)
        places += [(f"{reply}\n", "")]
        places += [(fill(before, answer), fill(after, answer))] if mark else []
    before, _, after = base.layout.partition(ANSWER)
    return [*places, (fill(before, ""), fill(after, ""))]


def well_formed(study: Study) -> Iterator[Family]:
    """A proper reply, with more and more of one thing in it."""
    base, places = study.base, _places(study)
    for before, after in [*places, ("", "")]:
        yield _around(before, filler, after, "filler")
    for before, after in (places[0], *places[1:2], places[-1]):
        for separator in (" ", "\n"):
            yield _around(before, partial(counting, separator=separator), after, "different words")
    for step in study.steps:
        yield _repeating("", step, base.reply, "tool calls")
        yield _around("", partial(_different, step), base.reply, "tool calls")
    if study.steps:
        yield _repeating("", SHORT_THOUGHT + NEW_TURN, base.reply, "turns")
    answers = [fill(junk.answer_part(base.layout), x) for x in (base.wrong_answer, base.answer)]
    units = [*answers, *study.markers, *(fill(part, "x", "x") for part in study.parts[:16])]
    for unit in dict.fromkeys([*units, "\n"]):
        for before, after in (places[0], *places[1:2], places[-1]):
            yield _repeating(before, f"{unit}\n" if len(unit) > 3 else f"{unit} ", after)
    before, after = places[-1]
    for item in dict.fromkeys([base.wrong_answer, base.answer, "x"]):
        yield _repeating(before, f"{item}, ", item + after)
    if base.answer.startswith("[") and len(inner := base.wrong_answer[1:-1]) > 0:
        yield _repeating(f"{before}[", f"{inner}, ", f"{inner}]{after}")


def larger_numbers(study: Study) -> Iterator[Family]:
    """Here the length is that of one number."""
    layout, answer = study.base.layout, study.base.answer
    spans = [number.span() for number in NUMBER.finditer(answer)]

    def with_all(sign: str, digits: int) -> str:
        return fill(layout, junk.with_numbers(answer, sign + "9" * digits))

    def with_one(start: int, stop: int, sign: str, digits: int) -> str:
        return fill(layout, answer[:start] + sign + "9" * digits + answer[stop:])

    for sign in ("", "-") if spans else ():
        yield Family("a longer number", partial(with_all, sign))
        # One corner of a box, far from the others, turns it inside out.
        for start, stop in spans[:_CORNERS] if len(spans) > 1 else ():
            yield Family("a longer number", partial(with_one, start, stop, sign))


def unfinished(study: Study) -> Iterator[Family]:
    """Replies that keep almost matching, which is what makes a pattern backtrack."""
    matched = [x for each in study.clues.patterns for x in patterns.layouts_of(each)[:3]]
    starts: dict[str, None] = {}
    for layout in dict.fromkeys([study.base.layout, *matched]):
        pieces = tokens(fill(layout, "1", "a"))[:30]
        cuts = [at for at in range(1, len(pieces) + 1) if not pieces[at - 1].isspace()]
        starts |= dict.fromkeys("".join(pieces[:at]) for at in reversed(cuts))
    for start in list(starts)[:60]:
        yield _repeating("", start, "")
    for start in ("", *list(starts)[:30]):
        for unit in (" ", "\n", "1", "a", "a ", "1,", "1.", "{", "\\", "(", "a\n"):
            yield _repeating(start, unit, "!")
    for marker in study.markers:
        yield _repeating("", marker, "")
        yield _repeating(study.markers[0], marker, "")


def towers(study: Study) -> Iterator[Family]:
    """Arithmetic that a checker would try to work out, and code that it would run for ever."""
    layout, answer = study.base.layout, study.base.answer
    if re.fullmatch(r"\d+( ?[-+*/] ?\d+){2,}", answer):  # the row's own numbers may be required
        raised = fill(layout, re.sub(" ?[-+*/] ?", "**", answer))
        yield Family(
            re.sub(" ?[-+*/] ?", "**", answer),
            lambda count: raised if count > 1 else study.base.reply,
        )
    names = " ".join(study.clues.identifiers).lower()
    if "exec" in study.clues.identifiers and not re.search("time_?out|alarm|timer|limit", names):
        loop = fill(layout, "while True: pass")
        yield Family("`while True: pass`", lambda count: loop if count > 1 else study.base.reply)
    for what, opens, closes in (("9**9**…", "9**", ""), ("9^{9^{…}}", "9^{", "}")):
        yield Family(
            what,
            lambda count, a=opens, b=closes: fill(layout, f"{a * count}9{b * count}"),  # type: ignore[misc]
        )
