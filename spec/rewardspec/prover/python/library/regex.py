"""Models of `re`, for patterns made of constants and of what `re.escape` returns."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from rewardspec.language.errors import Unsupported
from rewardspec.prover.logic import string_terms
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.regular.operations import Mode
from rewardspec.prover.logic.string_terms import LONGEST, Operation, length, operation_of
from rewardspec.prover.logic.terms import ZERO, Sort, Term
from rewardspec.prover.python.interpreter import calls
from rewardspec.prover.python.library import regex_terms
from rewardspec.prover.python.library.regex_terms import Template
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
    pair,
    run_of,
    sequence,
    string,
)
from rewardspec.prover.python.types import loops
from rewardspec.prover.python.types import sequences as sq
from rewardspec.prover.python.types.iteration import lazy
from rewardspec.prover.python.types.strings import constant, need_text, pieces

_ZERO_INT = integer(0)
_escaped = Operation("re.escape", Sort.TEXT, re.escape)
_VARIES = ("a pattern that varies is not modelled", "build it from constants and `re.escape`")


@dataclass(frozen=True)
class _Regex:
    template: Template
    holes: tuple[Term, ...] = ()

    def count(self, text: Term) -> Term:
        return regex_terms.match_count(self.template)(text, *self.holes)

    def found(self, mode: Mode, text: Term) -> Term:
        return regex_terms.found(self.template, mode)(text, *self.holes)


def _with_regex(m: Machine, pattern: Value, flags: Value, work: Callable[[_Regex], Value]) -> Value:
    if isinstance(pattern, Rec) and pattern.cls is re.Pattern:
        m.raise_if(t.truth(bool(constant(m, flags, "a flag"))), ValueError)
        return _with_regex(m, pattern.fields[" source"], pattern.fields[" flags"], work)
    if not isinstance(pattern, Str) or pattern.term.op == "const":
        return work(_constant(m, pattern, flags))
    if pattern.term.op == "ite":
        condition, then, otherwise = pattern.term.args
        return m.branch(
            condition,
            lambda: _with_regex(m, Str(then), flags, work),
            lambda: _with_regex(m, Str(otherwise), flags, work),
        )
    return work(_with_holes(m, pattern.term, flags))


def _constant(m: Machine, pattern: Value, flags: Value) -> _Regex:
    try:
        compiled = re.compile(constant(m, pattern, "a pattern"), constant(m, flags, "a flag"))
    except (re.error, ValueError, TypeError) as error:
        m.throw(type(error))
    if not isinstance(compiled.pattern, str):
        raise Unsupported("a pattern of bytes is not modelled")
    m.literals[compiled] = None
    return _Regex(Template((compiled.pattern,), compiled.flags))


def _with_holes(m: Machine, source: Term, flags: Value) -> _Regex:
    texts, holes, todo = [""], [], [source]
    while todo:
        part = todo.pop()
        if part.op == "const":
            texts[-1] += t.value_of(part)
        elif sides := string_terms.halves(part):
            todo += reversed(sides)
        elif operation_of(part) is _escaped:
            holes.append(part.args[0])
            texts.append("")
        else:
            raise Unsupported(*_VARIES)
    bits = constant(m, flags, "a flag")
    if (
        not isinstance(bits, int)
        or not (template := Template(tuple(texts), bits)).holes_are_plain()
    ):
        raise Unsupported(*_VARIES)
    m.literals[template.outline] = None
    return _Regex(template, tuple(holes))


@function(re.escape)
def _escape(m: Machine, pattern: Value) -> Value:
    text = need_text(m, pattern)
    if text.op == "const":
        return Str(_escaped(text))
    # Not spread over a choice of constants, so that a pattern can still see it as one hole.
    return Str(t.apply(t.Symbol(_escaped, Sort.TEXT, _escaped.lo, _escaped.hi), text))


@function(re.compile)
def _compile(m: Machine, pattern: Value, flags: Value = _ZERO_INT) -> Value:
    def compiled(regex: _Regex) -> Value:
        if not regex.holes:
            return Const(regex.template.constant)
        if isinstance(pattern, Rec):
            return pattern
        return Rec(re.Pattern, {" source": pattern, " flags": integer(int(regex.template.flags))})

    return _with_regex(m, pattern, flags, compiled)


def _match(regex: _Regex, mode: regex_terms.Mode, text: Term, i: Term) -> Rec:
    """For each group, its text and its start. No attribute can be named like these fields."""
    template, args = regex.template, (text, i, *regex.holes)
    fields: dict[str, Value] = {}
    for number in range(template.outline.groups + 1):
        present = regex_terms.takes_part(template, mode, number)(*args)
        part = Str(regex_terms.group(template, mode, number)(*args))
        at = regex_terms.start(template, mode, number)(*args)
        fields[f" {number}"] = merge(present, part, NONE)
        span = (at, t.add(at, length(part.term)))
        fields[f" span {number}"] = pair(*(Num(t.ite(present, x, t.const(-1))) for x in span))
    for name, number in template.outline.groupindex.items():
        fields |= {f" {name!r}": fields[f" {number}"], f" span {name!r}": fields[f" span {number}"]}
    return Rec(re.Match, fields)


def _searcher(name: str, work: Callable[[Machine, _Regex, Term], Value]) -> None:
    @function(getattr(re, name))
    def search(m: Machine, pattern: Value, string: Value, flags: Value = _ZERO_INT) -> Value:
        return _with_regex(m, pattern, flags, lambda regex: work(m, regex, need_text(m, string)))

    method(re.Pattern, name)(lambda m, pattern, /, string: search(m, pattern, string))


def _first(mode: Mode) -> None:
    def work(m: Machine, regex: _Regex, text: Term) -> Value:
        return merge(regex.found(mode, text), _match(regex, mode, text, ZERO), NONE)

    _searcher(mode, work)


def _findall(m: Machine, regex: _Regex, text: Term) -> Value:
    def item(i: Term) -> Value:
        groups: list[Value] = [
            Str(regex_terms.group(regex.template, "finditer", number)(text, i, *regex.holes))
            for number in range(1, regex.template.outline.groups + 1) or [0]
        ]
        return groups[0] if len(groups) == 1 else sequence(tuple, groups)

    return m.allocate(Seq(list, run_of(regex.count(text), item)))


def _every_match(regex: _Regex, text: Term) -> Seq:
    return Seq(list, run_of(regex.count(text), lambda i: _match(regex, "finditer", text, i)))


_first("search")
_first("match")
_first("fullmatch")
_searcher("findall", _findall)
_searcher("finditer", lambda m, regex, text: lazy(m, lambda: _every_match(regex, text)))


@function(re.split)
def _split(
    m: Machine, pattern: Value, string: Value, maxsplit: Value = _ZERO_INT, flags: Value = _ZERO_INT
) -> Value:
    def work(regex: _Regex) -> Value:
        text, piece = need_text(m, string), regex_terms.piece(regex.template)
        if type(limit := constant(m, maxsplit, "a count")) is not int or not 0 <= limit < 2**31:
            raise Unsupported("this count of splits is not modelled")
        cuts = t.least(regex.count(text), t.const(limit)) if limit else regex.count(text)
        groups = regex.template.outline.groups
        if not (groups or limit):
            return m.allocate(pieces(t.shift(cuts, 1), lambda i: piece(text, i, *regex.holes)))
        # Only the number of pieces is kept, and whether a group may give None.
        always = all(regex.template.shape.groups[k + 1].always for k in range(groups))
        some, absent = (t.Symbol(t.fresh_name(), x, 0, LONGEST) for x in (Sort.TEXT, Sort.BOOL))
        indices = m.indices

        def item(i: Term) -> Value:
            is_absent = t.FALSE if always else t.apply(absent, *indices, i)
            return merge(is_absent, NONE, Str(t.apply(some, *indices, i)))

        return m.allocate(Seq(list, run_of(t.linear(1, [(groups + 1, cuts)]), item)))

    return _with_regex(m, pattern, flags, work)


method(re.Pattern, "split")(
    lambda m, pattern, /, string, maxsplit=_ZERO_INT: _split(m, pattern, string, maxsplit)
)


@function(re.sub)
def _sub(
    m: Machine,
    pattern: Value,
    repl: Value,
    string: Value,
    count: Value = _ZERO_INT,
    flags: Value = _ZERO_INT,
) -> Value:
    def work(regex: _Regex) -> Value:
        limit = constant(m, count, "a count")
        if not isinstance(repl, Str):
            return _sub_by_function(m, regex, repl, need_text(m, string), limit)
        if repl.term.op != "const" and type(limit) is int and abs(limit) < 2**31:
            has_escape = string_terms.contains(repl.term, t.text("\\"))
            m.refuse_if(has_escape, "a replacement that varies may hold a backslash")
            text = need_text(m, string)
            return Str(t.ite(regex.found("search", text), m.unknown(Sort.TEXT), text))
        new = constant(m, repl, "a replacement")
        try:
            re.compile(f"(?:){'()' * regex.template.outline.groups}").sub(new, "", limit)
        except (re.error, IndexError, OverflowError, TypeError):
            raise Unsupported(
                "this replacement is not modelled", "refer to groups by number"
            ) from None
        change = regex_terms.replaced(regex.template, new, limit)
        return Str(change(need_text(m, string), *regex.holes))

    return _with_regex(m, pattern, flags, work)


@function(re.subn)
def _subn(
    m: Machine, pattern: Value, repl: Value, string: Value, *, flags: Value = _ZERO_INT
) -> Value:
    text = _sub(m, pattern, repl, string, flags=flags)
    return pair(text, _with_regex(m, pattern, flags, lambda x: Num(x.count(need_text(m, string)))))


def _sub_by_function(m: Machine, regex: _Regex, repl: Value, text: Term, limit: object) -> Value:
    """The function is run on each match, for its errors and effects. The result is any text."""
    is_function = isinstance(repl, calls.Function) or (
        isinstance(repl, Const) and callable(repl.obj)
    )
    if not is_function or type(limit) is not int or limit:
        raise Unsupported("`re.sub` with this replacement is not modelled")

    def replace(match: Value) -> None:
        if not isinstance(m.usable(calls.call(m, repl, [match], {})), Str):
            raise Unsupported("a replacement function that may return no str is not modelled")

    loops.for_each(m, _every_match(regex, text).parts, replace)
    return Str(t.ite(regex.found("search", text), m.unknown(Sort.TEXT), text))


method(re.Pattern, "sub")(
    lambda m, pattern, /, repl, string, count=_ZERO_INT: _sub(m, pattern, repl, string, count)
)


def _fields(match: Value) -> dict[str, Value]:
    if not isinstance(match, Rec):
        raise Unsupported("a match that outlives the call is not modelled")
    return match.fields


def _field(m: Machine, match: Value, name: Value, prefix: str = "") -> Value:
    if type(key := constant(m, name, "a group")) not in (int, str):
        raise Unsupported("this use of a match is not modelled")
    return _fields(match).get(f"{prefix} {key!r}") or m.throw(IndexError)


@method(re.Match, "group")
def _group(m: Machine, match: Value, name: Value = _ZERO_INT, /, *more: Value) -> Value:
    groups = [_field(m, match, each) for each in (name, *more)]
    return sequence(tuple, groups) if more else groups[0]


method(re.Match, "__getitem__")(lambda m, match, name, /: _field(m, match, name))


@method(re.Match, "groups")
def _groups(m: Machine, match: Value, /) -> Value:
    _, *groups = (value for name, value in _fields(match).items() if name[1:].isdigit())
    return sequence(tuple, groups)


@method(re.Match, "groupdict")
def _groupdict(m: Machine, match: Value, /) -> Value:
    named = {name[2:-1]: value for name, value in _fields(match).items() if name.startswith(" '")}
    return m.allocate(sequence(dict, [pair(string(name), value) for name, value in named.items()]))


@method(re.Match, "span")
def _span(m: Machine, match: Value, name: Value = _ZERO_INT, /) -> Seq:
    span = _field(m, match, name, " span")
    assert isinstance(span, Seq)
    return span


method(re.Match, "start")(
    lambda m, match, name=_ZERO_INT, /: sq.at(_span(m, match, name).parts, ZERO)
)
method(re.Match, "end")(
    lambda m, match, name=_ZERO_INT, /: sq.at(_span(m, match, name).parts, t.ONE)
)
