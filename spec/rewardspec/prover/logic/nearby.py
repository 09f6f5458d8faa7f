"""Cuts a way to fail down to what was tested of the texts that it is about.

`s.split("{")[1]` is safe after `s.startswith("{")`, however `s` was made. If it came of thirty
replacements, the solver would drown in those. Here `s` is any text, and most of the path is left out.
Both only make the goal easier to meet, so if this one is impossible, so is the real one.
"""

from collections.abc import Iterable, Iterator, Sequence

from rewardspec.prover.logic import binders
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.terms import Sort, Symbol, Term

_DEPTHS = 3
"""How many operations back a text may be cut off."""


def goals(path: Sequence[Term]) -> Iterator[Term]:
    """For a path whose last condition is that of an error. The smallest goal comes first."""
    conditions = [x for x in path if x is not t.TRUE]
    facts = [y for x in conditions for y in (x.args if x.op == "and" else [x])]
    subjects = cut = _subjects(conditions[-1:])
    for _ in range(_DEPTHS):
        if not cut:
            return
        near = [x for x in facts if _subjects([x]).keys() & subjects.keys()]
        others = (x for x in _subjects(near) if x not in subjects)
        goal = t.and_(*near)
        loose = [*cut, *others, *sorted(goal.free, key=lambda x: x.id)]
        yield binders.Substitution({x: _any_like(x) for x in loose})(goal)
        made_of = _subjects(x for each in cut if each.sort is Sort.TEXT for x in each.args)
        deeper = {x: None for x in made_of if x not in subjects}
        if not deeper:
            return
        subjects, cut = subjects | deeper, deeper | {x: None for x in cut if _is_binder(x)}


def _is_binder(term: Term) -> bool:
    return term.op in binders.BINDERS


def _subjects(terms: Iterable[Term]) -> dict[Term, None]:
    """The outermost texts that vary, and binders, inside which nothing may be replaced."""
    found: dict[Term, None] = {}
    seen, todo = set(), list(terms)
    while todo:
        if (each := todo.pop()) not in seen and each.op != "const":
            seen.add(each)
            if each.sort is Sort.TEXT or _is_binder(each):
                found[each] = None
            else:
                todo += each.args
    return found


def _any_like(term: Term) -> Term:
    return t.apply(Symbol(("any", term.id), term.sort, term.lo, term.hi, term.double))
