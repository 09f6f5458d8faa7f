"""How the prover reads the few steps of a rubric's call that are not plain Python."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

from pydantic import Field

from rewardspec.claims.claim import Check
from rewardspec.language import domain as d
from rewardspec.language.annotations import domain_of
from rewardspec.language.errors import Unsupported
from rewardspec.prover import symbolic_inputs
from rewardspec.prover.logic import terms as t
from rewardspec.prover.python.interpreter import calls
from rewardspec.prover.python.state.constants import lower
from rewardspec.prover.python.state.machine import Machine
from rewardspec.prover.python.state.values import NONE, Const, Poison, Str, Value, sequence
from rewardspec.prover.symbolic_inputs import Unknowns
from rewardspec.trainers import arguments, stand_ins, terms, value
from rewardspec.trainers.value import RubricReward

_Count = Annotated[int, Field(ge=1)]
_ANY_VALUE: dict[Any, Any] = {
    arguments.token_ids: Annotated[list[Annotated[int, Field(ge=0)]], Field(min_length=1)],
    arguments.count_tokens: _Count,
    arguments.count_turns: _Count | None,
    arguments.first_step: arguments.TrainerState,
    stand_ins.some_text: str,
    stand_ins.some_number: Annotated[int, Field(ge=0)],
    stand_ins.some_flag: bool,
}
"""By the function that makes one value: the type of all that the trainer can pass."""
_ADVICE = "add it to the data as a column, or give its type with --type or `types=`"


def install(m: Machine, unknowns: Unknowns, check: Check, read: Callable[[Check], Any]) -> None:
    """`read` reads another predicate, under the same outside checkers."""
    looked_at: set[RubricReward] = set()

    def alone(args: list[Value], keywords: dict[str, Value]) -> Value:
        reward = lower(m, args[0])
        if reward not in looked_at:
            _refuse_if_relative(reward, check, read)
            looked_at.add(reward)
        batch = sequence(tuple, [sequence(tuple, args[1:])])
        return calls.call(m, Const(_first_total), [args[0], batch], {})

    def record(args: list[Value], keywords: dict[str, Value]) -> Value:
        m.notes |= dict.fromkeys(lower(m, args[0]).source.notes)
        return NONE

    def left_out(args: list[Value], keywords: dict[str, Value]) -> Value:
        reward, column = (lower(m, each) for each in args)
        domain = reward.domains[reward.columns.index(column)]
        return symbolic_inputs.symbolic(m, unknowns, domain, (column, t.fresh_name()), m.indices)

    m.outside |= {
        id(value.left_out): left_out,
        id(value.alone): alone,
        id(value.record): record,
        id(value.copied): lambda args, keywords: args[0],
        id(value.wrong_arguments): lambda args, keywords: m.throw(TypeError),
        id(terms.settled): lambda args, keywords: m.each(args[0], partial(_settled, m)),
        id(arguments.varies): lambda args, keywords: _varies(m, unknowns, check, *args),
    }


def _first_total(reward: RubricReward, batch: Any) -> float | None:
    return reward.totals(batch)[0]


def _settled(m: Machine, result: Value) -> Value:
    return calls.wait_for(m, result) if isinstance(result, calls.Coroutine) else result


def _varies(
    m: Machine, unknowns: Unknowns, check: Check, what: Value, make: Value, *of: Value
) -> Value:
    maker, name = lower(m, make), lower(m, what)
    if maker not in _ANY_VALUE:
        return Poison(f"it reads {name}, of which nothing is known here", _ADVICE)
    domain = domain_of(_ANY_VALUE[maker])
    if maker is arguments.first_step or maker.__module__ == stand_ins.__name__:
        # The replies that are compared are of one step, with the same settings.
        return symbolic_inputs.symbolic(m, unknowns, domain, (name,), ())
    texts = [each.term for each in of if isinstance(each, Str)]
    at = (*m.indices, *texts)
    if check.one_rollout and not m.indices and len(texts) == len(of):
        m.notes[f"what the trainer passes as {name} is the same for equal replies"] = None
        return symbolic_inputs.symbolic(m, unknowns, domain, (name,), at)
    return symbolic_inputs.symbolic(m, unknowns, domain, (name, t.fresh_name()), at)


def _refuse_if_relative(reward: RubricReward, check: Check, read: Callable[[Check], Any]) -> None:
    """A reply has no reward of its own if its neighbour in the batch can change what it earns."""
    for call, term in zip(reward.calls, reward.source.terms, strict=True):
        if call.batch and _depends_on_neighbour(reward, call, check, read):
            raise Unsupported(
                f"what {term.name} pays a reply depends on the others in its batch",
                "score the replies together, with the rubric's `group([first, second], ...)`",
            )


def _depends_on_neighbour(
    reward: RubricReward, call: terms.Call, check: Check, read: Callable[[Check], Any]
) -> bool:
    def beside(reply: str, neighbour: str, values: tuple[Any, ...]) -> float:
        row = reward.with_others(reward.row(values, {}))
        return call.rewards([(reply, row), (neighbour, row)])[0] or 0.0

    def by_itself(reply: str, neighbour: str, values: tuple[Any, ...]) -> float:
        return call.rewards([(reply, reward.with_others(reward.row(values, {})))])[0] or 0.0

    text = d.Text()
    columns = d.Fixed(reward.domains)
    parameters: dict[str, d.Domain] = {"reply": text, "neighbour": text, "values": columns}
    pair = Check(beside, parameters, maximise=True, outside=check.outside)
    reading = read(pair)
    if reading.unsupported:
        known = {(x.place, x.cause) for x in read(replace(pair, predicate=by_itself)).unsupported}
        if any((gap.place, gap.cause) not in known for gap in reading.unsupported):
            return True
    if reading.value is None:
        return False
    neighbour = reading.unknowns.text(("neighbour",), text)
    return any(neighbour in t.symbols_in(x) for x in (reading.value.term, reading.value.nan))
