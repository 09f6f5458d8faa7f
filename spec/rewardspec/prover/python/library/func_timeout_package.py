"""The package `func_timeout`, which calls a function in a thread and waits for it."""

from functools import partial
from typing import Any

from rewardspec.language.errors import Unsupported
from rewardspec.prover.python.interpreter import calls
from rewardspec.prover.python.library import workers
from rewardspec.prover.python.state.machine import Machine
from rewardspec.prover.python.state.registry import FUNCTIONS, Model
from rewardspec.prover.python.state.values import NONE, Seq, Value, is_none
from rewardspec.prover.python.types import sequences as sq

_NO_ARGUMENTS = Seq(tuple, ())


def _call(
    late: type[BaseException],
    m: Machine,
    timeout: Value,
    func: Value,
    args: Value = _NO_ARGUMENTS,
    kwargs: Value = NONE,
) -> Value:
    items = m.view(args)
    given = (
        sq.known(items.parts) if isinstance(items, Seq) and items.kind in (tuple, list) else None
    )
    if given is None:
        raise Unsupported("`func_timeout` with these arguments is not modelled")
    named = {} if is_none(kwargs) else calls.keywords_in(m, kwargs)
    outcome = workers.outcome_of(m, partial(calls.call, m, func, given, named))
    m.notes["a call that `func_timeout` has given up changes nothing more"] = None
    workers.may_time_out(m, timeout, late)
    return workers.given(m, outcome)


def enter(module: Any) -> None:
    target, work = module.func_timeout, partial(_call, module.FunctionTimedOut)
    FUNCTIONS[id(target)] = target, Model("func_timeout", work, splits=True)
