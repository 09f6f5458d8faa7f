"""What ties the operations on strings together."""

from collections.abc import Iterator
from itertools import combinations, permutations, product

from rewardspec.prover.logic import string_terms
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.lemmas.theory import Depth, Theory
from rewardspec.prover.logic.smt import Model
from rewardspec.prover.logic.string_terms import (
    Operation,
    contains,
    cut,
    ends,
    find,
    length,
    operation_of,
    starts,
)
from rewardspec.prover.logic.terms import ZERO, Sort, Term

_ORDERS = (contains, starts, ends)
"""Each is transitive."""


class Texts(Theory):
    ops = frozenset({"apply"})
    unfolds = True

    def basics(self, term: Term) -> Iterator[Term]:
        if term.sort is Sort.TEXT:
            yield t.eq(string_terms.is_empty(term), t.eq(length(term), ZERO))
        if operation := operation_of(term):
            yield from operation.facts(term, *term.args)

    def refine(self, model: Model, support: list[Term], depth: Depth) -> Iterator[Term]:
        applied = [(term, operation) for term in support if (operation := operation_of(term))]
        if depth is Depth.ORDER:
            for order in _ORDERS:
                yield from _chains(
                    model, order, [term for term, operation in applied if operation is order]
                )
            parts = [x for x, operation in applied if operation in _ORDERS and model[x]]
            for term, operation in applied:
                if operation is cut:
                    lemmas = [*_cut_again(model, term), *_cut_at_an_edge(model, term, parts)]
                elif operation is starts or operation is ends:
                    lemmas = list(_edge_of_a_cut(model, term))
                elif operation.grows:
                    lemmas = list(_in_a_part(model, term, applied, parts))
                else:
                    continue
                yield from (lemma for lemma in lemmas if not model.satisfies(lemma))
        if depth is Depth.POINTS:
            lemmas = [*_equal_halves(model, applied), *_at_a_find(model, applied)]
            yield from (lemma for lemma in lemmas if not model.satisfies(lemma))
        for term, operation in applied:
            values = [model[arg] for arg in term.args]
            known = all(
                isinstance(v, str)
                for v, x in zip(values, term.args, strict=True)
                if x.sort is Sort.TEXT
            )
            whole = all(isinstance(v, str | int) for v in values)
            if (
                known
                and whole
                and (right := operation.at(values))
                and t.value_of(right) != model[term]
            ):
                points = [t.text(v) if isinstance(v, str) else t.const(v) for v in values]
                yield t.implies(t.and_(*map(t.eq, term.args, points)), t.eq(term, right))


def _chains(model: Model, order: Operation, atoms: list[Term]) -> Iterator[Term]:
    true = [atom for atom in atoms if model[atom]]
    parts: dict[object, list[object]] = {}
    for atom in true:
        parts.setdefault(model[atom.args[0]], []).append(model[atom.args[1]])

    def leads_to(text: Term, part: Term) -> bool:
        reached = [model[text]]
        for each in reached:
            reached += [x for x in dict.fromkeys(parts.get(each, ())) if x not in reached]
        return model[part] in reached

    for atom in atoms:
        whole, part = atom.args
        for step in true:
            if step is atom or model[step.args[0]] != model[whole]:
                continue
            middle, same = step.args[1], t.and_(step, t.eq(step.args[0], whole))
            if not model[atom] and (part.op == "const" or leads_to(middle, part)):
                lemma = t.implies(t.and_(same, order(middle, part)), atom)
            elif model[atom] and order is not contains and _are_plain(middle, part):
                # Of two prefixes of one text, one is a prefix of the other.
                nested = t.or_(order(middle, part), order(part, middle))
                lemma = t.implies(t.and_(same, atom), nested)
            else:
                continue
            if not model.satisfies(lemma):
                yield lemma


def _equal_halves(model: Model, applied: list[tuple[Term, Operation]]) -> Iterator[Term]:
    """Two ways to join one text that meet at the same place have the same halves."""
    for x, y in combinations([term for term, _ in applied if string_terms.halves(term)], 2):
        if model[x] == model[y]:
            (a, b), (c, d) = x.args, y.args
            are_real = t.and_(string_terms.can_join(a, b), string_terms.can_join(c, d))
            if model.satisfies(same := t.and_(are_real, t.eq(x, y), t.eq(length(a), length(c)))):
                yield t.implies(same, t.and_(t.eq(a, c), t.eq(b, d)))


def _at_a_find(model: Model, applied: list[tuple[Term, Operation]]) -> Iterator[Term]:
    """What is found stands at that place, and is found there in any text that goes on from this."""
    finds = [term for term, operation in applied if operation is find]
    cuts = [term for term, operation in applied if operation is cut]
    for at, piece in product(finds, cuts):
        (whole, part), (text, start, stop) = at.args, piece.args
        if text is whole and model[start] == model[at] >= 0:
            ends_there = t.eq(stop, t.add(at, length(part)))
            if model.satisfies(is_it := t.and_(t.le(ZERO, at), t.eq(start, at), ends_there)):
                yield t.implies(is_it, t.eq(piece, part))
            goes_past = t.le(t.add(at, length(part)), stop)
            if model.satisfies(holds_it := t.and_(t.le(ZERO, at), t.eq(start, at), goes_past)):
                yield t.implies(holds_it, starts(piece, part))
    for short, long in permutations(finds, 2):
        if short.args[1] is long.args[1] and 0 <= model[short] != model[long]:
            goes_on = starts(long.args[0], short.args[0])
            if model.satisfies(goes_on):
                yield t.implies(t.and_(goes_on, t.le(ZERO, short)), t.eq(short, long))


def _are_plain(*texts: Term) -> bool:
    """Whether they are constants or inputs, of which there are few enough to pair."""
    return all(text.op == "const" or not text.args for text in texts)


def taken(model: Model, term: Term, conditions: list[Term]) -> Term:
    """The branch of a tree of `ite` that the model takes. The conditions for that are added."""
    while term.op == "ite":
        condition, then, otherwise = term.args
        conditions.append(condition if model[condition] else t.not_(condition))
        term = then if model[condition] else otherwise
    return term


def _within(start: Term, stop: Term, whole: Term) -> Term:
    return t.and_(t.le(ZERO, start), t.le(start, stop), t.le(stop, length(whole)))


def _cut_again(model: Model, term: Term) -> Iterator[Term]:
    """A slice of a slice is a slice."""
    middle, start, stop = term.args
    conditions = [_within(start, stop, middle)]
    inner = taken(model, middle, conditions)
    if operation_of(inner) is cut and model.satisfies(conditions[0]):
        whole, offset, end = inner.args
        direct = cut(whole, t.add(offset, start), t.add(offset, stop))
        yield t.implies(t.and_(*conditions, _within(offset, end, whole)), t.eq(term, direct))


def _edge_of_a_cut(model: Model, atom: Term) -> Iterator[Term]:
    """What a slice starts or ends with is a slice of it, and so of the text that it came from."""
    whole, edge = atom.args
    if edge.op == "const" and operation_of(taken(model, whole, [])) is cut:
        size = length(edge)
        start = ZERO if operation_of(atom) is starts else t.sub(length(whole), size)
        is_there = t.eq(cut(whole, start, t.add(start, size)), edge)
        yield t.implies(t.le(size, length(whole)), t.eq(atom, is_there))


def _cut_at_an_edge(model: Model, term: Term, parts: list[Term]) -> Iterator[Term]:
    """A slice that lies within a prefix, or a suffix, is a slice of that."""
    whole, start, stop = term.args
    for atom in parts:
        text, edge = atom.args
        if operation_of(atom) is contains or text is not whole or not _are_plain(edge):
            continue
        offset = t.sub(length(whole), length(edge)) if operation_of(atom) is ends else ZERO
        begin, end = t.sub(start, offset), t.sub(stop, offset)
        if model.satisfies(inside := _within(begin, end, edge)):
            yield t.implies(t.and_(atom, inside), t.eq(term, cut(edge, begin, end)))
            all_of_it = t.and_(atom, t.eq(begin, ZERO), t.eq(end, length(edge)))
            yield t.implies(all_of_it, t.eq(term, edge))


def _in_a_part(
    model: Model, count: Term, applied: list[tuple[Term, Operation]], parts: list[Term]
) -> Iterator[Term]:
    """A part of a text holds no more of something than the text does."""
    whole, *rest = count.args
    for other, operation in applied:
        if operation is operation_of(count) and model[other] > model[count]:
            part, *others = other.args
            if others == rest and any(atom.args[0] is whole for atom in parts):
                yield t.implies(contains(whole, part), t.le(other, count))
