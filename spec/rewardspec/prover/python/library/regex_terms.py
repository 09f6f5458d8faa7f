"""What `re` finds in a text, as terms with their facts."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Literal

from rewardspec.prover.logic import string_terms
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.regular import operations as regular
from rewardspec.prover.logic.regular.machines import Machine
from rewardspec.prover.logic.regular.patterns import NotRegular
from rewardspec.prover.logic.string_terms import Operation, contains, length
from rewardspec.prover.logic.terms import TRUE, ZERO, Sort, Term
from rewardspec.prover.python.library import parsing
from rewardspec.prover.python.types.strings import MAX_DIGITS, nth_or_empty
from rewardspec.prover.regex_facts import Group, Shape, shape_of

Pattern = re.Pattern[str]
Mode = regular.Mode | Literal["finditer"]


@dataclass(frozen=True)
class Template:
    """A pattern with a hole between each two pieces, for a text that `re.escape` has quoted.

    Every operation below takes the holes' texts as its last arguments. A constant has no holes.
    """

    pieces: tuple[str, ...]
    flags: int

    def filled(self, *holes: str) -> Pattern:
        first, *rest = self.pieces
        source = "".join(re.escape(hole) + piece for hole, piece in zip(holes, rest, strict=True))
        return re.compile(first + source, self.flags)

    @cached_property
    def outline(self) -> Pattern:
        """With any text in each hole. It has the same groups, and the same shape or a looser one."""
        return re.compile("(?s:.*)".join(self.pieces), self.flags)

    @property
    def shape(self) -> Shape:
        return shape_of(self.outline)

    @property
    def constant(self) -> Pattern:
        if len(self.pieces) > 1:
            raise NotRegular
        return self.outline

    def holes_are_plain(self) -> bool:
        """Whether any quoted text, or none, stands in each hole as itself and changes nothing else."""
        first, *rest = self.pieces
        probe = first + "".join(f"(?P<_hole{k}>){piece}" for k, piece in enumerate(rest))
        try:
            groups = re.compile(probe, self.flags).groupindex
            flags = self.outline.flags  # a look-behind of any width fails here
        except (re.error, ValueError):
            return False
        return (
            all(f"_hole{k}" in groups for k in range(len(rest)))
            and not (flags & re.VERBOSE or re.search(r"\(\?[a-zA-Z]*x|\(\?#", probe))
            # A digit in the hole would go on a count or a reference that ends the piece before it.
            and not any(re.search(r"(\{[\d,]*|\\\d+)\Z", piece) for piece in self.pieces[:-1])
            # A quantifier would apply to the hole's last character, if it had one.
            and not any(piece.startswith(("*", "+", "?", "{")) for piece in rest)
        )


def _matches(pattern: Pattern, mode: Mode, text: str) -> list[re.Match[str]]:
    if mode == "finditer":
        return list(pattern.finditer(text))
    return [match] if (match := getattr(pattern, mode)(text)) else []


def _found_between(is_found: Term, text: Term, before: str, after: str) -> Iterable[Term]:
    """For code that checks the order of two tags with `find`, and then counts on a match."""
    a, b = (string_terms.find.if_made(text, t.text(each)) for each in (before, after))
    if a is not None and b is not None:
        rests = (before[k:] for k in range(len(before)))
        may_overlap = any(x.startswith(after) or after.startswith(x) for x in rests)
        is_in_order = t.le(t.shift(a, len(before) if may_overlap else 0), b)
        yield t.implies(t.and_(t.le(ZERO, a), is_in_order), is_found)


@cache
def found(template: Template, mode: regular.Mode) -> Operation:
    shape = template.shape

    def facts(is_found: Term, text: Term, *holes: Term) -> Iterable[Term]:
        needed = [contains(text, t.text(literal)) for literal in shape.literals]
        needed.append(t.le(t.const(shape.groups[0].shortest), length(text)))
        is_whole = mode == "fullmatch" or (shape.to_the_end and (mode == "match" or shape.anchored))
        if is_whole and (longest := shape.groups[0].longest) is not None:
            needed.append(t.le(length(text), t.const(longest + 1)))  # `$` allows a last newline
        if mode != "search" or shape.anchored:
            needed.append(string_terms.starts(text, t.text(shape.prefix)))
        if mode != "search":
            needed.append(
                found(template, "match" if mode == "fullmatch" else "search")(text, *holes)
            )
        elif shape.literal is not None:
            yield t.implies(contains(text, t.text(shape.literal)), is_found)
        elif shape.around and not holes:
            yield from _found_between(is_found, text, *shape.around)
        yield t.implies(is_found, t.and_(*needed))

    return Operation(
        (mode, template),
        Sort.BOOL,
        lambda text, *holes: bool(_matches(template.filled(*holes), mode, text)),
        facts,
        machine=lambda *_: regular.test(template.constant, mode),
    )


@cache
def match_count(template: Template) -> Operation:
    def facts(count: Term, text: Term, *holes: Term) -> Iterable[Term]:
        yield t.eq(t.lt(ZERO, count), found(template, "search")(text, *holes))
        if shortest := template.shape.groups[0].shortest:
            yield t.le(t.scale(shortest, count), length(text))
        else:  # an empty match and a longer one can start at each place
            yield t.le(count, t.linear(1, [(2, length(text))]))

    return Operation(
        ("matches", template),
        Sort.INT,
        lambda text, *holes: len(template.filled(*holes).findall(text)),
        facts,
        hi=2 * string_terms.LONGEST + 1,
        machine=lambda *_: regular.tally(template.constant),
    )


def _exists(template: Template, mode: Mode, text: Term, i: Term, *holes: Term) -> Term:
    if mode == "finditer":
        return t.in_range(i, match_count(template)(text, *holes))
    return t.and_(t.eq(i, ZERO), found(template, mode)(text, *holes))


def _of_match(
    template: Template, mode: Mode, read: Callable[[re.Match[str]], Any]
) -> Callable[..., Any]:
    def compute(text: str, i: int, *holes: str) -> Any:
        match = nth_or_empty(_matches(template.filled(*holes), mode, text), i)
        return read(match) if match else None

    return compute


@cache
def takes_part(template: Template, mode: Mode, number: int) -> Callable[..., Term]:
    if template.shape.groups[number].always:
        return lambda *_: TRUE
    compute = _of_match(template, mode, lambda match: match[number] is not None)
    return Operation((mode, template, number, "set"), Sort.BOOL, compute)


def _like(group: Group, part: Term) -> Iterable[Term]:
    """What holds of any text that the group captures."""
    yield t.le(t.const(group.shortest), length(part))
    if group.longest is not None:
        yield t.le(length(part), t.const(group.longest))
    forms = sorted(group.forms or ())
    if forms and all(parsing.is_float(t.text(form)) is TRUE for form in forms):
        yield from (parsing.is_float(part), t.not_(parsing.is_nan(part)))
        if not any("." in form for form in forms):
            yield t.or_(parsing.is_int(part), t.lt(t.const(MAX_DIGITS), length(part)))
        if not any("-" in form for form in forms):
            yield t.le(ZERO, parsing.float_of(part))
            yield t.implies(parsing.is_int(part), t.le(ZERO, parsing.int_of(part)))


@cache
def _fits_group(template: Template, number: int) -> Operation:
    """Whether a text matches the group's own part of the pattern."""
    tree, flags = template.shape.groups[number].pattern, template.constant.flags
    machine = cache(lambda: regular.test_of_part(tree, flags))
    key = "fits", template, number
    return Operation(key, Sort.BOOL, machine=lambda _: machine(), describes=True)


@cache
def group(template: Template, mode: Mode, number: int) -> Operation:
    """A group's text in the i-th match, or the empty string if it took no part."""

    def facts(part: Term, *args: Term) -> Iterable[Term]:
        yield contains(args[0], part)
        present = t.and_(_exists(template, mode, *args), takes_part(template, mode, number)(*args))
        yield t.implies(present, t.and_(*_like(template.shape.groups[number], part)))
        if template.shape.groups[number].pattern and len(template.pieces) == 1:
            yield t.implies(present, _fits_group(template, number)(part))

    def machine(text: Term, i: Term, *_: Term) -> Machine:
        pattern = template.constant
        if mode != "finditer":
            return regular.group(pattern, mode, number)  # `i` is always 0
        last = t.shift(match_count(template)(text), -1)
        return regular.group_among(pattern, number, string_terms.which(i, last))

    compute = _of_match(template, mode, lambda match: match[number] or "")
    return Operation((mode, template, number), Sort.TEXT, compute, facts, machine=machine)


@cache
def start(template: Template, mode: Mode, number: int) -> Operation:
    """Where a group starts, if it took part."""

    def facts(at: Term, *args: Term) -> Iterable[Term]:
        end = t.add(at, length(group(template, mode, number)(*args)))
        present = t.and_(_exists(template, mode, *args), takes_part(template, mode, number)(*args))
        yield t.implies(present, t.le(end, length(args[0])))

    compute = _of_match(template, mode, lambda match: max(match.start(number), 0))
    return Operation((mode, template, number, "start"), Sort.INT, compute, facts)


@cache
def piece(template: Template) -> Operation:
    """The i-th piece of a split, by a pattern with no groups."""

    def machine(text: Term, i: Term, *_: Term) -> Machine:
        pattern = template.constant
        return regular.piece(pattern, string_terms.which(i, match_count(template)(text)))

    return Operation(
        ("split", template),
        Sort.TEXT,
        lambda text, i, *holes: nth_or_empty(template.filled(*holes).split(text), i),
        string_terms.is_part,
        machine=machine,
    )


@cache
def replaced(template: Template, new: str, limit: int) -> Operation:
    is_plain = "\\" not in new

    def facts(result: Term, text: Term, *holes: Term) -> Iterable[Term]:
        yield t.or_(found(template, "search")(text, *holes), t.eq(result, text))
        if is_plain and len(new) <= template.shape.groups[0].shortest:
            yield t.le(length(result), length(text))

    def machine(*_: Term) -> Machine:
        if limit or not is_plain:
            raise NotRegular
        return regular.replacement(template.constant, new)

    return Operation(
        ("sub", template, new, limit),
        Sort.TEXT,
        lambda text, *holes: template.filled(*holes).sub(new, text, limit),
        facts,
        machine=machine,
    )
