"""Models of `re`, for patterns that are constants."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from rewardspec.language.errors import Unsupported
from rewardspec.prover.logic import string_terms
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.string_terms import Operation, contains, length
from rewardspec.prover.logic.terms import TRUE, ZERO, Sort, Term
from rewardspec.prover.python.library import parsing
from rewardspec.prover.python.state.machine import Machine
from rewardspec.prover.python.state.registry import function, method
from rewardspec.prover.python.state.values import (
    NONE,
    Const,
    Num,
    Rec,
    Seq,
    Str,
    Value,
    integer,
    merge,
    run_of,
    sequence,
)
from rewardspec.prover.python.types.iteration import lazy
from rewardspec.prover.python.types.strings import (
    MAX_DIGITS,
    constant,
    need_text,
    nth_or_empty,
    pieces,
)
from rewardspec.prover.regex_facts import shape_of

Pattern = re.Pattern[str]
_ZERO_INT = integer(0)


def _compiled(m: Machine, pattern: Value, flags: Value = _ZERO_INT) -> Pattern:
    try:
        compiled: Pattern = re.compile(
            constant(m, pattern, "a pattern"), constant(m, flags, "a flag")
        )
    except (re.error, ValueError, TypeError) as error:
        m.throw(type(error))
    if not isinstance(compiled.pattern, str):
        raise Unsupported("a pattern of bytes is not modelled")
    m.literals[compiled] = None
    return compiled


def _matches(pattern: Pattern, mode: str, text: str) -> list[re.Match[str]]:
    if mode == "finditer":
        return list(pattern.finditer(text))
    return [match] if (match := getattr(pattern, mode)(text)) else []


@cache
def _found(pattern: Pattern, mode: str) -> Operation:
    shape = shape_of(pattern)

    def facts(found: Term, text: Term) -> Iterable[Term]:
        needed = [contains(text, t.text(literal)) for literal in shape.literals]
        needed.append(t.le(t.const(shape.groups[0].shortest), length(text)))
        if mode != "search" or shape.anchored:
            needed.append(string_terms.starts(text, t.text(shape.prefix)))
        if mode != "search":
            needed.append(_found(pattern, "match" if mode == "fullmatch" else "search")(text))
        elif shape.literal is not None:
            yield t.implies(contains(text, t.text(shape.literal)), found)
        yield t.implies(found, t.and_(*needed))

    return Operation(
        (mode, pattern), Sort.BOOL, lambda text: bool(_matches(pattern, mode, text)), facts
    )


@cache
def _match_count(pattern: Pattern) -> Operation:
    def facts(count: Term, text: Term) -> Iterable[Term]:
        yield t.eq(t.lt(ZERO, count), _found(pattern, "search")(text))
        if shortest := shape_of(pattern).groups[0].shortest:
            yield t.le(t.scale(shortest, count), length(text))

    return Operation(
        ("matches", pattern),
        Sort.INT,
        lambda s: len(pattern.findall(s)),
        facts,
        hi=2 * string_terms.LONGEST + 1,
    )


def _exists(pattern: Pattern, mode: str, text: Term, i: Term) -> Term:
    if mode == "finditer":
        return t.in_range(i, _match_count(pattern)(text))
    return t.and_(t.eq(i, ZERO), _found(pattern, mode)(text))


def _of_match(
    pattern: Pattern, mode: str, read: Callable[[re.Match[str]], Any]
) -> Callable[[str, int], Any]:
    return lambda text, i: (
        read(match) if (match := nth_or_empty(_matches(pattern, mode, text), i)) else None
    )


@cache
def _takes_part(pattern: Pattern, mode: str, number: int) -> Callable[[Term, Term], Term]:
    if shape_of(pattern).groups[number].always:
        return lambda text, i: TRUE
    return Operation(
        (mode, pattern, number, "set"),
        Sort.BOOL,
        _of_match(pattern, mode, lambda x: x[number] is not None),
    )


@cache
def _group(pattern: Pattern, mode: str, number: int) -> Operation:
    """A group's text in the i-th match, or the empty string if it took no part."""
    group = shape_of(pattern).groups[number]

    def facts(part: Term, text: Term, i: Term) -> Iterable[Term]:
        yield contains(text, part)
        known = [t.le(t.const(group.shortest), length(part))]
        if group.longest is not None:
            known.append(t.le(length(part), t.const(group.longest)))
        if group.forms and all(
            parsing.is_float(t.text(form)) is TRUE for form in sorted(group.forms)
        ):
            known += [parsing.is_float(part), t.not_(parsing.is_nan(part))]
            if not any("." in form for form in group.forms):
                known.append(t.or_(parsing.is_int(part), t.lt(t.const(MAX_DIGITS), length(part))))
            if not any("-" in form for form in group.forms):
                known.append(t.le(ZERO, parsing.float_of(part)))
                known.append(t.implies(parsing.is_int(part), t.le(ZERO, parsing.int_of(part))))
        present = t.and_(
            _exists(pattern, mode, text, i), _takes_part(pattern, mode, number)(text, i)
        )
        yield t.implies(present, t.and_(*known))

    return Operation(
        (mode, pattern, number),
        Sort.TEXT,
        _of_match(pattern, mode, lambda x: x[number] or ""),
        facts,
    )


@cache
def _start(pattern: Pattern, mode: str) -> Operation:
    def facts(start: Term, text: Term, i: Term) -> Iterable[Term]:
        end = t.add(start, length(_group(pattern, mode, 0)(text, i)))
        yield t.implies(_exists(pattern, mode, text, i), t.le(end, length(text)))

    return Operation(
        (mode, pattern, "start"), Sort.INT, _of_match(pattern, mode, lambda x: x.start()), facts
    )


def _match(pattern: Pattern, mode: str, text: Term, i: Term) -> Rec:
    """A match. No attribute can be named like these fields, so they stay private."""
    fields: dict[str, Value] = {" start": Num(_start(pattern, mode)(text, i))}
    for number in range(pattern.groups + 1):
        present = _takes_part(pattern, mode, number)(text, i)
        fields[f" {number}"] = merge(present, Str(_group(pattern, mode, number)(text, i)), NONE)
    return Rec(
        re.Match, fields | {f" {name!r}": fields[f" {n}"] for name, n in pattern.groupindex.items()}
    )


def _searcher(name: str, work: Callable[[Machine, Pattern, Term], Value]) -> None:
    @function(getattr(re, name))
    def search(m: Machine, pattern: Value, string: Value, flags: Value = _ZERO_INT) -> Value:
        return work(m, _compiled(m, pattern, flags), need_text(m, string))

    method(re.Pattern, name)(lambda m, pattern, /, string: search(m, pattern, string))


def _first(mode: str) -> None:
    _searcher(
        mode, lambda m, p, text: merge(_found(p, mode)(text), _match(p, mode, text, ZERO), NONE)
    )


def _findall(m: Machine, pattern: Pattern, text: Term) -> Value:
    def item(i: Term) -> Value:
        numbers = range(1, pattern.groups + 1) or [0]
        groups: list[Value] = [Str(_group(pattern, "finditer", n)(text, i)) for n in numbers]
        return groups[0] if len(groups) == 1 else sequence(tuple, groups)

    return m.allocate(Seq(list, run_of(_match_count(pattern)(text), item)))


def _finditer(m: Machine, pattern: Pattern, text: Term) -> Value:
    matches = run_of(_match_count(pattern)(text), lambda i: _match(pattern, "finditer", text, i))
    return lazy(m, lambda: Seq(list, matches))


for _mode in ("search", "match", "fullmatch"):
    _first(_mode)
_searcher("findall", _findall)
_searcher("finditer", _finditer)


@function(re.compile)
def _compile(m: Machine, pattern: Value, flags: Value = _ZERO_INT) -> Value:
    return Const(_compiled(m, pattern, flags))


@function(re.escape)
def _escape(m: Machine, pattern: Value) -> Value:
    return Str(Operation("re.escape", Sort.TEXT, re.escape)(need_text(m, pattern)))


@function(re.split)
def _split(m: Machine, pattern: Value, string: Value, *, flags: Value = _ZERO_INT) -> Value:
    compiled, text = _compiled(m, pattern, flags), need_text(m, string)
    if compiled.groups:
        raise Unsupported("`re.split` with groups is not modelled", "use (?:...)")
    piece = Operation(
        ("split", compiled),
        Sort.TEXT,
        lambda s, i: nth_or_empty(compiled.split(s), i),
        string_terms.is_part,
    )
    return m.allocate(pieces(t.shift(_match_count(compiled)(text), 1), lambda i: piece(text, i)))


method(re.Pattern, "split")(lambda m, pattern, /, string: _split(m, pattern, string))


@function(re.sub)
def _sub(
    m: Machine,
    pattern: Value,
    repl: Value,
    string: Value,
    count: Value = _ZERO_INT,
    flags: Value = _ZERO_INT,
) -> Value:
    compiled = _compiled(m, pattern, flags)
    template, limit = constant(m, repl, "a replacement"), constant(m, count, "a count")
    if not isinstance(template, str) or type(limit) is not int:
        raise Unsupported("`re.sub` with a function is not modelled")
    try:
        re.compile(f"(?:){'()' * compiled.groups}").sub(template, "", limit)
    except (re.error, IndexError, OverflowError):
        raise Unsupported("this replacement is not modelled", "refer to groups by number") from None

    def facts(result: Term, text: Term) -> Iterable[Term]:
        yield t.or_(_found(compiled, "search")(text), t.eq(result, text))
        if "\\" not in template and len(template) <= shape_of(compiled).groups[0].shortest:
            yield t.le(length(result), length(text))

    change = Operation(
        ("sub", compiled, template, limit),
        Sort.TEXT,
        lambda s: compiled.sub(template, s, limit),
        facts,
    )
    return Str(change(need_text(m, string)))


method(re.Pattern, "sub")(
    lambda m, pattern, /, repl, string, count=_ZERO_INT: _sub(m, pattern, repl, string, count)
)


@method(re.Match, "group", "__getitem__")
def group(m: Machine, match: Value, name: Value = _ZERO_INT, /) -> Value:
    key = constant(m, name, "a group")
    if not isinstance(match, Rec) or type(key) not in (int, str):
        raise Unsupported("this use of a match is not modelled")
    return match.fields.get(f" {key!r}") or m.throw(IndexError)


@method(re.Match, "groups")
def _groups(m: Machine, match: Value, /) -> Value:
    group(m, match)
    assert isinstance(match, Rec)
    return sequence(
        tuple, [value for name, value in match.fields.items() if name[1:].isdigit()][1:]
    )


@method(re.Match, "start")
def _match_start(m: Machine, match: Value, /) -> Num:
    group(m, match)
    assert isinstance(match, Rec)
    start = match.fields[" start"]
    assert isinstance(start, Num)
    return start


@method(re.Match, "end")
def _match_end(m: Machine, match: Value, /) -> Value:
    return Num(t.add(_match_start(m, match).term, length(need_text(m, group(m, match)))))
