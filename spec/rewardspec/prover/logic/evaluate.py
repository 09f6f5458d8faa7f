"""The value of a term on one concrete input, computed from the meaning of each operation."""

import math
from collections.abc import Callable, Iterator
from typing import Any

from rewardspec.prover.logic import doubles
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.string_terms import Operation
from rewardspec.prover.logic.terms import Symbol, Term

Inputs = Callable[[Symbol, tuple[Any, ...]], Any]
"""The value of an unknown at some arguments, or None if the input does not settle it."""
_MAX_STEPS = 200_000


class Open(Exception):
    """The input does not settle the term, as with the clock, or an item past the end of a list."""


class Evaluation:
    def __init__(self, inputs: Inputs) -> None:
        self.inputs = inputs
        self.closed: dict[Term, Any] = {}
        self.values: dict[Term, Any] = {}
        """Of the terms that have local variables, while those keep their values."""
        self.bound: dict[Term, Any] = {}
        self.steps = 0

    def get(self, term: Term) -> Any:
        """A bool, an exact number or a str; or None where the term is open."""
        try:
            return self[term]
        except Open:
            return None

    def __getitem__(self, term: Term) -> Any:
        known = self.values if term.free else self.closed
        if (value := known.get(term)) is None:
            known[term] = Open
            self.steps += 1
            if self.steps > _MAX_STEPS or (rule := RULES.get(term.op)) is None:
                raise Open
            value = known[term] = rule(self, term)
        if value is Open:
            raise Open
        return value

    def where(self, variables: dict[Term, Any], work: Callable[[], Any]) -> Any:
        """Do some work with local variables set."""
        before = self.bound, self.values
        self.bound, self.values = self.bound | variables, {}
        try:
            return work()
        finally:
            self.bound, self.values = before

    def bodies(self, binder: Term) -> Iterator[Any]:
        """The body of a binder at each index."""
        for index in self.indices(binder.args[0]):
            yield self.where({binder.data.variables[0]: index}, lambda: self[binder.args[-1]])

    def indices(self, count: Term) -> range:
        """However many they are, the limit on steps ends a loop over them."""
        return range(int(self[count]))


def _and(at: Evaluation, term: Term) -> bool:
    is_open = False
    for arg in term.args:
        if (value := at.get(arg)) is False:
            return False
        is_open |= value is None
    if is_open:
        raise Open
    return True


def _linear(at: Evaluation, term: Term) -> Any:
    value, factors = term.data
    for factor, arg in zip(factors, term.args, strict=True):
        value += at[arg] if factor == 1 else factor * at[arg]
    return value


def _apply(at: Evaluation, term: Term) -> Any:
    args = tuple([at[arg] for arg in term.args])
    operation = term.data.name
    if isinstance(operation, Operation) and operation.compute:
        value = (result := operation.at(args)) and t.value_of(result)
    else:
        value = at.inputs(term.data, args)
    if value is None:
        raise Open
    return value


def _local(at: Evaluation, term: Term) -> Any:
    if term not in at.bound:
        raise Open
    return at.bound[term]


def _divide(at: Evaluation, term: Term) -> Any:
    top, bottom = (at[arg] for arg in term.args)
    return doubles.ratio(top, bottom) if bottom else 0


def _nth(at: Evaluation, term: Term, rank: int) -> Any:
    for index, passes in enumerate(at.bodies(term)):
        if passes and (rank := rank - 1) == -1:
            return index
    return at[term.args[0]]


def _fold(at: Evaluation, term: Term) -> Any:
    total = at[term.args[1]]
    for addend in at.bodies(term):
        total = doubles.nearest(total + addend)
    return total


def _iterate(at: Evaluation, term: Term) -> Any:
    (index, *states), plain = term.data.variables, term.data.plain

    def kept(values: list[Any]) -> dict[Term, Any]:
        """As `binders.kept_within`, so that a range that is too narrow shows as a wrong value."""
        return {
            state: value if state.sort is t.Sort.BOOL else min(max(value, state.lo), state.hi)
            for state, value in zip(states, values, strict=True)
        }

    now = kept([at[start] for start in term.args[1:plain]])
    for i in at.indices(term.args[0]):
        now = kept(at.where({index: i, **now}, lambda: [at[step] for step in term.args[plain:]]))
    return now[states[term.data.slot]]


RULES: dict[str, Callable[[Evaluation, Term], Any]] = {
    "const": lambda at, term: t.value_of(term),
    "apply": _apply,
    "local": _local,
    "not": lambda at, term: not at[term.args[0]],
    "and": _and,
    "ite": lambda at, term: at[term.args[1] if at[term.args[0]] else term.args[2]],
    "le": lambda at, term: at[term.args[0]] <= at[term.args[1]],
    "eq": lambda at, term: at[term.args[0]] == at[term.args[1]],
    "linear": _linear,
    "mul": lambda at, term: at[term.args[0]] * at[term.args[1]],
    "div": _divide,
    "floor": lambda at, term: math.floor(at[term.args[0]]),
    "remainder": lambda at, term: at[term.args[0]] % term.data,
    "rounded": lambda at, term: doubles.nearest(at[term.args[0]]),
    "call": lambda at, term: term.data.at(at[term.args[0]]),
    "total": lambda at, term: sum(at.bodies(term)),
    "first": lambda at, term: _nth(at, term, 0),
    "nth": lambda at, term: _nth(at, term, at[term.args[1]]),
    "peak": lambda at, term: max([at[term.args[1]], *at.bodies(term)]),
    "fold": _fold,
    "iterate": _iterate,
}
