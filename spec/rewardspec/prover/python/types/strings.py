"""The methods of `str`."""

from collections.abc import Callable, Iterable
from functools import cache, reduce
from typing import Any

from rewardspec.language.errors import Unsupported
from rewardspec.prover.logic import string_terms
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.regular import operations as regular
from rewardspec.prover.logic.regular.machines import Machine as Automaton
from rewardspec.prover.logic.regular.machines import Pipe
from rewardspec.prover.logic.regular.patterns import NotRegular
from rewardspec.prover.logic.string_terms import (
    EMPTY,
    LONGEST,
    Operation,
    contains,
    fits,
    fixed,
    length,
    literal,
)
from rewardspec.prover.logic.terms import FALSE, ONE, ZERO, Sort, Term
from rewardspec.prover.python.state.constants import NotConstant, lift, lower
from rewardspec.prover.python.state.machine import Machine
from rewardspec.prover.python.state.registry import function, method
from rewardspec.prover.python.state.values import (
    NONE,
    Bool,
    Item,
    Num,
    Rec,
    Seq,
    Str,
    Value,
    describe,
    integer,
    is_none,
    run_of,
    sequence,
    string,
)
from rewardspec.prover.python.types import comparisons as cmp
from rewardspec.prover.python.types import loops, numbers
from rewardspec.prover.python.types import sequences as sq
from rewardspec.prover.python.types.iteration import elements

MAX_DIGITS = 4300
"""CPython converts no longer int to or from text."""
_UNLIMITED, _SPACE, _NO_TEXT = integer(-1), string(" "), string("")
_UTF_8, _STRICT = string("utf-8"), string("strict")
_WORD = regular.compiled(r"\S+")
_LINE_BREAK = "\r\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]"


def need_text(m: Machine, value: Value) -> Term:
    """The argument of something that raises TypeError for any built-in value but a str."""

    def convert(option: Value) -> Value:
        content = cmp.builtin(m, option)
        if is_none(content) or isinstance(content, Num | Bool | Seq):
            m.throw(TypeError)
        if not isinstance(content, Str):
            raise Unsupported(f"{describe(content)} used as a str is not modelled")
        return content

    result = value if isinstance(value, Str) else m.each(value, convert)
    assert isinstance(result, Str)
    return result.term


def constant(m: Machine, value: Value, what: str) -> Any:
    try:
        return lower(m, value)
    except NotConstant:
        raise Unsupported(f"{what} that varies is not modelled", "make it a constant") from None


def _repeat_facts(result: Term, text: Term, times: Term) -> Iterable[Term]:
    size = t.mul(length(text), t.most(ZERO, times))
    yield t.implies(t.le(size, t.const(LONGEST)), t.eq(length(result), size))


repeated = Operation(
    "*", Sort.TEXT, lambda s, n: s * n if len(s) * n < 10**6 else None, _repeat_facts
)


def _order_facts(is_before: Term, a: Term, b: Term) -> Iterable[Term]:
    yield t.eq(is_before, t.not_(t.or_(t.eq(a, b), precedes(b, a))))


precedes = Operation("<", Sort.BOOL, str.__lt__, _order_facts)


def _predicate(name: str, enough: str, needed: str) -> None:
    """It holds of every text that fits one pattern, and only of texts that fit the other."""

    def facts(holds: Term, text: Term) -> Iterable[Term]:
        yield t.implies(fits(enough)(text), holds)
        yield t.implies(holds, fits(needed)(text))

    test = Operation(name, Sort.BOOL, getattr(str, name), facts)
    method(str, name)(lambda m, s, /: Bool(test(s.term)))


_ASCII = r"[\x00-\x7f]*"
PREDICATES = {
    "isalnum": (r"[^\W_]+", r"[^\W_]+"),
    "isalpha": ("[A-Za-z]+", r"[^\W\d_]+"),
    "isascii": (_ASCII, _ASCII),
    "isdecimal": (r"\d+", r"\d+"),
    "isdigit": (r"\d+", r"[^\W_A-Za-z]+"),
    "isnumeric": (r"\d+", r"[^\W_A-Za-z]+"),
    "isspace": (r"\s+", r"\s+"),
    "islower": ("[a-z]+", "[^A-Z]+"),
    "isupper": ("[A-Z]+", "[^a-z]+"),
    "isidentifier": ("[A-Za-z_]+", ".+"),
    "isprintable": ("[ -~]*", r"[^\x00-\x1f]*"),
    "istitle": ("[A-Z][a-z]*", "[^a-z].*"),
}
for _name, _patterns in PREDICATES.items():
    _predicate(_name, *_patterns)


def _recased(name: str) -> None:
    def facts(result: Term, text: Term) -> Iterable[Term]:
        yield t.between(length(text), length(result), t.scale(3, length(text)))
        if (sides := string_terms.halves(text)) and name in regular.RECASE:
            a, b = map(change, sides)
            joins = t.and_(string_terms.can_join(*sides), string_terms.can_join(a, b))
            yield t.implies(joins, t.eq(length(result), t.add(length(a), length(b))))
            if name == "lower":  # a sigma's lower case depends on what is next to it
                sigma = t.text("\N{GREEK CAPITAL LETTER SIGMA}")
                joins = t.and_(joins, *(t.not_(contains(side, sigma)) for side in sides))
            yield t.implies(joins, t.eq(result, string_terms.concatenate(a, b)))

    machine = (lambda _: regular.RECASE[name]) if name in regular.RECASE else None
    change = Operation(name, Sort.TEXT, getattr(str, name), facts, machine=machine)
    method(str, name)(lambda m, s, /: Str(change(s.term)))


for _name in ("lower", "upper", "casefold", "title", "capitalize", "swapcase"):
    _recased(_name)


def _kept(source: str) -> Automaton:
    return regular.group(regular.compiled(source), "match", 1)


def _trimmed(name: str, form: str) -> None:
    """`form` is a pattern whose group is the result, with `{0}` for what is taken off."""
    strips = name.endswith("strip")

    def machine(_: Term, given: Term | None = None) -> Automaton:
        if given is None:
            return _kept(form.format(r"\s"))
        if not fixed(given):
            raise NotRegular
        return _kept(form.format(literal(given, "[{}]" if strips else "(?:{})").pattern))

    spaces, others = (
        Operation((name, n), Sort.TEXT, getattr(str, name), string_terms.is_part, machine=machine)
        for n in (0, 1)
    )

    @method(str, name)
    def trim(m: Machine, s: Str, chars: Value = NONE, /) -> Value:
        if is_none(chars):
            return Str(spaces(s.term)) if strips else m.throw(TypeError)
        return Str(others(s.term, need_text(m, chars)))


_trimmed("strip", r"{0}*(.*?){0}*\Z")
_trimmed("lstrip", "{0}*(.*)")
_trimmed("rstrip", r"(.*?){0}*\Z")
_trimmed("removeprefix", "{0}?(.*)")
_trimmed("removesuffix", r"(.*?){0}?\Z")


def _padded(name: str) -> None:
    def facts(result: Term, text: Term, width: Term, *_: Term) -> Iterable[Term]:
        yield t.eq(length(result), t.most(length(text), width))

    def compute(text: str, *rest: Any) -> str | None:
        return None if any(len(x) != 1 for x in rest[1:]) else getattr(text, name)(*rest)

    pad = Operation(name, Sort.TEXT, compute, facts)
    if name == "zfill":
        method(str, name)(lambda m, s, width, /: Str(pad(s.term, _small(m, width, 10**6))))
        return

    @method(str, name)
    def padded(m: Machine, s: Str, width: Value, fill: Value = _SPACE, /) -> Value:
        size, character = _small(m, width, 10**6), need_text(m, fill)
        m.raise_if(t.not_(t.eq(length(character), ONE)), TypeError)
        return Str(pad(s.term, size, character))


for _name in ("center", "ljust", "rjust", "zfill"):
    _padded(_name)


def _ends(m: Machine, start: Value, end: Value) -> tuple[Term, ...]:
    """The positions between which a method searches, if it is given any."""

    def position(value: Value, default: int) -> Term:
        given = m.each(value, lambda each: integer(default) if is_none(each) else each)
        return numbers.need_int(m, given, "a position")

    return () if is_none(start) and is_none(end) else (position(start, 0), position(end, LONGEST))


@cache
def _within(name: str) -> Operation:
    """A method of `str` that is given a start and an end."""
    is_test, finds = name.endswith("with"), name.endswith("find")

    def facts(result: Term, text: Term, part: Term, start: Term, end: Term) -> Iterable[Term]:
        is_found = result if is_test else t.le(ZERO if finds else ONE, result)
        yield t.implies(is_found, contains(text, part))
        if finds:
            stop = t.add(result, length(part))
            inside = (
                t.le(start, result),
                t.le(stop, length(text)),
                t.or_(t.lt(end, ZERO), t.le(stop, end)),
            )
            yield t.implies(is_found, t.and_(*inside))
        elif not is_test:
            yield t.le(result, t.shift(length(text), 1))

    sort = Sort.BOOL if is_test else Sort.INT
    return Operation((name, "within"), sort, getattr(str, name), facts, -finds, LONGEST + 1)


def _edge(test: Operation) -> None:
    @method(str, test.key)
    def check(m: Machine, s: Str, edge: Value, start: Value = NONE, end: Value = NONE, /) -> Value:
        choices = sq.known(edge.parts) if isinstance(edge, Seq) and edge.kind is tuple else [edge]
        if choices is None or (
            len(choices) > 1 and not all(isinstance(each, Str) for each in choices)
        ):
            raise Unsupported(f"`{test.key}` with this tuple is not modelled")
        if isinstance(edge, Rec):
            raise Unsupported(f"`{test.key}` with a named tuple is not modelled")
        edges = [need_text(m, each) for each in choices]
        if ends := _ends(m, start, end):
            return Bool(t.or_(*(_within(test.key)(s.term, each, *ends) for each in edges)))
        return Bool(t.or_(*(test(s.term, each) for each in edges)))


_edge(string_terms.starts)
_edge(string_terms.ends)


@method(str, "count")
def _count(m: Machine, s: Str, part: Value, start: Value = NONE, end: Value = NONE, /) -> Value:
    needle, ends = need_text(m, part), _ends(m, start, end)
    return Num((_within("count") if ends else string_terms.count)(s.term, needle, *ends))


def _finder(name: str, find: Operation, raises: bool) -> None:
    @method(str, name)
    def search(m: Machine, s: Str, part: Value, start: Value = NONE, end: Value = NONE, /) -> Value:
        needle, ends = need_text(m, part), _ends(m, start, end)
        if ends and is_none(end) and find is string_terms.find:
            at = string_terms.find_from(s.term, needle, ends[0])
        else:
            at = (_within(find.key) if ends else find)(s.term, needle, *ends)
        m.raise_if(t.lt(at, ZERO) if raises else FALSE, ValueError)
        return Num(at)


_finder("find", string_terms.find, False)
_finder("index", string_terms.find, True)
_finder("rfind", string_terms.rfind, False)
_finder("rindex", string_terms.rfind, True)


def _replace_facts(result: Term, text: Term, old: Term, new: Term, most: Term) -> Iterable[Term]:
    shrinks = t.and_(contains(text, old), t.lt(length(new), length(old)), t.not_(t.eq(most, ZERO)))
    yield t.implies(shrinks, t.lt(length(result), length(text)))
    yield t.or_(contains(text, old), t.eq(result, text))
    yield t.implies(t.le(length(new), length(old)), t.le(length(result), length(text)))


def _replacer(_: Term, old: Term, new: Term, count: Term) -> Automaton:
    if fixed(count) >= 0:
        raise NotRegular
    return regular.replacement(literal(old), fixed(new))


_replaced = Operation("replace", Sort.TEXT, str.replace, _replace_facts, machine=_replacer)


@method(str, "replace")
def _replace(m: Machine, s: Str, old: Value, new: Value, count: Value = _UNLIMITED, /) -> Value:
    return Str(_replaced(s.term, need_text(m, old), need_text(m, new), _small(m, count)))


_ENCODES = {"ascii": _ASCII, "utf-8": r"[^\ud800-\udfff]*", "utf8": r"[^\ud800-\udfff]*"}


@method(str, "encode")
def _encode(m: Machine, s: Str, /, encoding: Value = _UTF_8, errors: Value = _STRICT) -> Value:
    """Of the bytes, only their class is known."""
    codec, policy = (constant(m, each, "an encoding") for each in (encoding, errors))
    if (
        not isinstance(codec, str)
        or codec.lower() not in _ENCODES
        or policy not in ("strict", "ignore", "replace")
    ):
        raise Unsupported("this encoding is not modelled")
    if policy == "strict":
        m.raise_if(t.not_(fits(_ENCODES[codec.lower()])(s.term)), UnicodeEncodeError)
    return Rec(bytes, {cmp.OPAQUE: Str(m.unknown(Sort.TEXT))})


@function(str.maketrans)
def _maketrans(m: Machine, x: Value, y: Value, z: Value = _NO_TEXT, /) -> Value:
    texts = [constant(m, each, "a translation") for each in (x, y, z)]
    try:
        table = str.maketrans(*texts)
    except (TypeError, ValueError) as error:
        m.throw(type(error))
    return m.allocate(lift(m, table))


@method(str, "translate")
def _translate(m: Machine, s: Str, table: Value, /) -> Value:
    content = m.view(table)
    if not isinstance(content, Seq) or content.kind is not dict:
        raise Unsupported("`translate` with anything but a dict is not modelled")
    entries = constant(m, Seq(tuple, content.parts), "a translation")
    for _, new in entries:
        if not (new is None or isinstance(new, str) or (type(new) is int and 0 <= new < 0x110000)):
            raise Unsupported("this translation is not modelled")

    def facts(result: Term, text: Term) -> Iterable[Term]:
        if all(not isinstance(new, str) or len(new) <= 1 for _, new in entries):
            yield t.le(length(result), length(text))

    change = Operation(
        ("translate", entries), Sort.TEXT, lambda x: x.translate(dict(entries)), facts
    )
    return Str(change(s.term))


def _small(m: Machine, value: Value, most: int = 2**31) -> Term:
    count = numbers.need_int(m, value, "a count")
    if count.op != "const" or count.size > most:
        raise Unsupported("a count that varies is not modelled here", "make it a constant")
    return count


def pieces(count: Term, piece: Callable[[Term], Term]) -> Seq:
    return Seq(list, run_of(count, lambda i: Str(piece(i))))


def nth_or_empty(items: list[Any], i: int) -> Any:
    return items[i] if 0 <= i < len(items) else ""


@cache
def _split_piece(name: str, limit: int) -> Operation:
    def facts(piece: Term, text: Term, separator: Term, i: Term) -> Iterable[Term]:
        found = t.and_(contains(text, separator), t.not_(string_terms.is_empty(separator)))
        yield contains(text, piece)
        yield t.implies(t.and_(t.not_(contains(text, separator)), t.eq(i, ZERO)), t.eq(piece, text))
        if limit:
            yield t.implies(found, t.le(t.add(length(piece), length(separator)), length(text)))
        if limit < 0:
            yield t.implies(found, t.not_(contains(piece, separator)))
        cuts = _cuts(text, separator, limit)
        # The automata know more of a piece whose place they know.
        if string_terms.which(i, cuts) == "any":
            is_pair = t.eq(cuts, ONE)
            for k in (ZERO, ONE):
                known = _split_piece(name, limit)(text, separator, k)
                yield t.implies(t.and_(is_pair, t.eq(i, k)), t.eq(piece, known))

    def machine(text: Term, separator: Term, i: Term) -> Automaton:
        which = string_terms.which(i, _cuts(text, separator, limit))
        if name == "split":
            return regular.piece(literal(separator), which, limit)
        if limit != 1 or not fixed(separator) or which not in (0, 1, "last"):
            raise NotRegular
        forms = {0: r"(.*(?={})|.*)", 1: r"(?:.*{}(.*))?", "last": r"(?:.*{})?(.*)"}
        return _kept(literal(separator, forms[which]).pattern)

    return Operation(
        (name, limit),
        Sort.TEXT,
        lambda s, sep, i: nth_or_empty(getattr(s, name)(sep, limit), i),
        facts,
        machine=machine,
    )


def _cuts(text: Term, separator: Term, limit: int) -> Term:
    cuts = string_terms.count(text, separator)
    return cuts if limit < 0 else t.least(cuts, t.const(limit))


@cache
def _words(name: str, *args: Any) -> tuple[Operation, Operation]:
    """The number of pieces that a split at whitespace or at line ends gives, and each piece."""
    lines, all_words = name == "splitlines", args == (None, -1)

    def count_facts(times: Term, text: Term) -> Iterable[Term]:
        if lines:
            yield t.le(times, length(text))
            yield t.eq(t.eq(times, ZERO), string_terms.is_empty(text))
        else:
            yield t.le(t.scale(2, times), t.shift(length(text), 1))
        if all_words and (sides := string_terms.halves(text)):
            a, b = sides
            fused = t.and_(fits(r".*\S")(a), fits(r"\S.*")(b))
            apart = t.add(count(a), count(b))
            yield t.implies(
                string_terms.can_join(a, b), t.eq(times, t.sub(apart, t.indicator(fused)))
            )

    def piece_facts(piece: Term, text: Term, i: Term) -> Iterable[Term]:
        yield contains(text, piece)
        if not lines:
            yield t.implies(t.in_range(i, count(text)), t.not_(string_terms.is_empty(piece)))

    def piece_machine(text: Term, i: Term) -> Automaton:
        which = string_terms.which(i, t.shift(count(text), -1))
        if all_words:
            return regular.group_among(_WORD, 0, which)
        if not lines:
            raise NotRegular
        line = regular.piece(regular.compiled(_LINE_BREAK), which)
        # A break at the very end starts no further line.
        return Pipe(_kept(rf"(.*?)(?:{_LINE_BREAK})?\Z"), line)

    def split(s: str) -> list[str]:
        return list(getattr(s, name)(*args))

    count = Operation(
        (name, args, "count"),
        Sort.INT,
        lambda s: len(split(s)),
        count_facts,
        machine=(lambda _: regular.tally(_WORD)) if all_words else None,
        grows=all_words,
    )
    piece = Operation(
        (name, args),
        Sort.TEXT,
        lambda s, i: nth_or_empty(split(s), i),
        piece_facts,
        machine=piece_machine,
    )
    return count, piece


def _split_words(m: Machine, s: Str, name: str, *args: Any) -> Value:
    count, piece = _words(name, *args)
    return m.allocate(pieces(count(s.term), lambda i: piece(s.term, i)))


def _splitter(name: str) -> None:
    @method(str, name)
    def split(m: Machine, s: Str, /, sep: Value = NONE, maxsplit: Value = _UNLIMITED) -> Value:
        limit = max(int(_small(m, maxsplit).lo), -1)
        if is_none(sep):
            return _split_words(m, s, name, None, limit)
        separator = need_text(m, sep)
        m.raise_if(string_terms.is_empty(separator), ValueError)
        count = t.shift(_cuts(s.term, separator, limit), 1)
        return m.allocate(pieces(count, lambda i: _split_piece(name, limit)(s.term, separator, i)))


_splitter("split")
_splitter("rsplit")
method(str, "splitlines")(lambda m, s, /: _split_words(m, s, "splitlines"))


def _partitioner(name: str, splitter: str) -> None:
    @method(str, name)
    def partition(m: Machine, s: Str, sep: Value, /) -> Value:
        separator = need_text(m, sep)
        m.raise_if(string_terms.is_empty(separator), ValueError)
        found = contains(s.term, separator)
        before, after = (_split_piece(splitter, 1)(s.term, separator, i) for i in (ZERO, ONE))
        absent = (s.term, EMPTY, EMPTY) if name == "partition" else (EMPTY, EMPTY, s.term)
        present = (before, separator, after)
        return sequence(
            tuple, [Str(t.ite(found, a, b)) for a, b in zip(present, absent, strict=True)]
        )


_partitioner("partition", "split")
_partitioner("rpartition", "rsplit")


@method(str, "join", splits=False)
def _join(m: Machine, s: Value, values: Value, /) -> Value:
    items = elements(m, values)
    if not all(isinstance(each.value, Str) for each in sq.leaves(items.parts)):
        items = loops.transform(m, items, lambda item: Str(need_text(m, item)))
    glue = need_text(m, s)
    if (known := sq.known(items.parts)) is None:
        return Str(t.ite(sq.is_empty(items.parts), EMPTY, _joined(m, glue, items)))
    terms = [need_text(m, each) for each in known] or [EMPTY]
    return Str(
        reduce(lambda a, b: string_terms.concatenate(string_terms.concatenate(a, glue), b), terms)
    )


def _joined(m: Machine, glue: Term, items: Seq) -> Term:
    def terms_of(item: Item) -> list[Term]:
        return [item.guard, need_text(m, item.value)]

    return sq.unknown_function(
        m.indices, "join", (Sort.TEXT, 0, 1), (Item(t.TRUE, Str(glue)), *items.parts), terms_of
    )
