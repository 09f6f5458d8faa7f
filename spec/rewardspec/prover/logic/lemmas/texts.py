"""What ties the operations on strings together."""

from collections.abc import Iterator

from rewardspec.prover.logic import string_terms
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.lemmas.theory import Depth, Theory
from rewardspec.prover.logic.smt import Model
from rewardspec.prover.logic.string_terms import Operation
from rewardspec.prover.logic.terms import ZERO, Sort, Term

_ORDERS = (string_terms.contains, string_terms.starts, string_terms.ends)
"""Each is transitive."""


def operation_of(term: Term) -> Operation | None:
    return term.data.name if term.op == "apply" and isinstance(term.data.name, Operation) else None


class Texts(Theory):
    ops = frozenset({"apply"})
    unfolds = True

    def basics(self, term: Term) -> Iterator[Term]:
        if term.sort is Sort.TEXT:
            yield t.eq(string_terms.is_empty(term), t.eq(string_terms.length(term), ZERO))
        if operation := operation_of(term):
            yield from operation.facts(term, *term.args)

    def refine(self, model: Model, support: list[Term], depth: Depth) -> Iterator[Term]:
        applied = [(term, operation) for term in support if (operation := operation_of(term))]
        if depth is Depth.ORDER:
            for order in _ORDERS:
                yield from _chains(
                    model, order, [term for term, operation in applied if operation is order]
                )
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
    for atom in atoms:
        whole, part = atom.args
        for step in true:
            if step is atom or model[step.args[0]] != model[whole] or part.op != "const":
                continue
            middle, same = step.args[1], t.and_(step, t.eq(step.args[0], whole))
            if not model[atom]:
                lemma = t.implies(t.and_(same, order(middle, part)), atom)
            elif order is not string_terms.contains and middle.op == "const":
                lemma = t.implies(
                    t.and_(same, atom), t.or_(order(middle, part), order(part, middle))
                )
            else:
                continue
            if not model.satisfies(lemma):
                yield lemma
