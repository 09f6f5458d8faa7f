"""The model of a call to an outside checker: any answer of its declared type.

With `same_answers` the answer is an unknown function of the arguments. Arguments of two different
shapes get two unrelated functions, which assumes less than was declared, and so is sound.
"""

import contextlib
from dataclasses import dataclass, field
from typing import Any

from rewardspec.language import domain as d
from rewardspec.language.invariant import Outside
from rewardspec.language.records import equals_by_fields
from rewardspec.prover import symbolic_inputs
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.smt import Model, Unseen
from rewardspec.prover.logic.terms import Term
from rewardspec.prover.model_to_input import Reader
from rewardspec.prover.python.interpreter import calls
from rewardspec.prover.python.state.constants import lift
from rewardspec.prover.python.state.machine import Machine
from rewardspec.prover.python.state.values import Alt, Const, Num, Rec, Scalar, Seq, Value
from rewardspec.prover.python.types import sequences as sq
from rewardspec.prover.search.raw_inputs import RawInput
from rewardspec.prover.symbolic_inputs import Name, Unknowns

_MOST_ANSWERS = 64
_ANSWERS_IN_A_LOOP = 4
_Key = tuple[Any, tuple[Term, ...]]
"""The shape of a value, and the terms that fill it."""


@dataclass(frozen=True)
class _Call:
    when: Term
    name: Name
    at: tuple[Term, ...]
    """What the answer is a function of: the arguments, or else the indices of the enclosing loops."""
    in_loop: bool


@dataclass
class OutsideCalls:
    m: Machine
    unknowns: Unknowns
    number: int
    """The checker's position in the claim, with which the name of each of its answers begins."""
    checker: Outside
    answers: d.Domain
    made: list[_Call] = field(default_factory=list)
    shapes: dict[Any, int] = field(default_factory=dict)

    def install(self) -> None:
        m, checker = self.m, self.checker
        returns = checker.returns.__name__ if isinstance(checker.returns, type) else checker.returns
        note = f"{checker.name}() returns any {returns}"
        note += "".join(f", or raises {error.__name__}" for error in checker.raises)
        if checker.same_answers:
            note += ", does the same for equal arguments"
        if not checker.signatures:
            note += ", accepts the arguments that it is given"
        m.notes[f"{note}, and changes nothing"] = None
        m.loose_errors |= set(checker.raises)
        m.outside[id(checker.function)] = self._call
        m.has_checkers = True

    def _call(self, args: list[Value], keywords: calls.Keywords) -> Value:
        m = self.m
        try:
            bound = self.checker.bind(args, keywords)
        except TypeError:
            m.throw(TypeError)
        values = [x if isinstance(x, Value) else lift(m, x) for x in bound.values()]

        def answer(chosen: list[Value]) -> Value:
            """One kind of value at a time, so that an optional text is keyed as the text is."""
            if not self.checker.same_answers:
                return self._answer(len(self.made), m.indices)
            if len(chosen) < len(values):
                value = values[len(chosen)]
                if isinstance(value.opened(), Alt):
                    return m.each(value, lambda option: answer([*chosen, option]))
                return answer([*chosen, value])
            shape, terms = self._joined(tuple(bound), chosen)
            return self._answer(self.shapes.setdefault(shape, len(self.shapes)), terms)

        return calls.coroutine(m, lambda: answer([])) if self.checker.is_async else answer([])

    def _answer(self, function: int, at: tuple[Term, ...]) -> Value:
        m, name = self.m, (self.number, function)

        def give(answer: Value) -> Value:
            if isinstance(answer, Const) and answer.obj in self.checker.raises:
                m.throw(answer.obj)
            return answer

        self.made.append(_Call(t.and_(*m.state.path), name, at, bool(m.indices)))
        answer = symbolic_inputs.symbolic(m, self.unknowns, self.answers, name, at)
        return m.each(answer, give) if self.checker.raises else answer

    def _joined(self, label: Any, values: list[Value]) -> _Key:
        keys = [self._key(value) for value in values]
        return (label, *(shape for shape, _ in keys)), sum((terms for _, terms in keys), ())

    def _key(self, value: Value) -> _Key:
        match content := self.m.view(value):
            case Num(term, is_float, nan):
                return Num, (term, is_float, nan)
            case Scalar(term):
                return type(content), (term,)
            case Const(obj):
                return id(obj), ()
            case Alt(options):
                shape, terms = self._joined(Alt, [option for _, option in options])
                return shape, (*(guard for guard, _ in options), *terms)
            case Rec(cls, fields) if equals_by_fields(cls):
                return self._joined((cls, *fields), list(fields.values()))
            case Seq(kind, parts):
                shapes = (kind, *(self._key(item.value)[0] for item in sq.leaves(parts)))
                number = self.shapes.setdefault(shapes, len(self.shapes))
                digest = sq.unknown_function(
                    self.m.indices,
                    f"argument {self.number}.{number}",
                    (t.Sort.INT, 0, 2**64),
                    parts,
                    lambda item: [item.guard, *self._key(item.value)[1]],
                )
                return Seq, (digest,)
        return None, (self.m.unknown(t.Sort.INT, 0, 2**64),)

    def suggested(self, model: Model, reader: Reader) -> RawInput:
        """The answers that a model has the checker give, call by call."""
        given = []
        for call in self.made:
            if call.in_loop:
                for i in range(_ANSWERS_IN_A_LOOP):
                    given.append(reader.raw_input(self.answers, call.name, (i,) * len(call.at)))
            elif model.satisfies(call.when):
                at: tuple[Any, ...] = (None,) * len(call.at)
                with contextlib.suppress(Unseen):
                    at = tuple(model[term] for term in call.at)
                given.append(reader.raw_input(self.answers, call.name, at))
        return tuple(given[:_MOST_ANSWERS]) or (reader.raw_input(self.answers, (self.number, 0)),)
