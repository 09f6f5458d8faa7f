"""Words the refusals that arise inside an installed package for the user's line that called it."""

import ast
import contextlib
import sys
from collections.abc import Iterator
from dataclasses import replace
from types import FunctionType

from rewardspec.language.errors import Unsupported
from rewardspec.prover.logic import terms as t
from rewardspec.prover.python.interpreter import attributes
from rewardspec.prover.python.state import registry
from rewardspec.prover.python.state.machine import Hopeless, Machine, Visit
from rewardspec.prover.python.state.values import Const, Value
from rewardspec.source.origin import Origin, is_users, origin_of

_PATIENCE = 3000
"""Terms."""


def package_of(m: Machine, callee: Value) -> str | None:
    """The installed package whose code the user's is about to enter, if any."""
    function = callee.function if isinstance(callee, attributes.Method) else callee
    if not isinstance(function, Const) or not isinstance(function.obj, FunctionType | type):
        return None
    if id(function.obj) in registry.FUNCTIONS or not is_users(m.frames[-1].module.file):
        return None
    module = str(function.obj.__module__)
    file = getattr(sys.modules.get(module), "__file__", None)
    return module.partition(".")[0] if file and origin_of(file) is Origin.INSTALLED else None


@contextlib.contextmanager
def blamed_on(m: Machine, package: str, call: ast.Call, callee: Value) -> Iterator[None]:
    name, place, since = ast.unparse(call.func), m.place, len(m.failing_paths)
    advice = "move this call into a function of your own, and declare that `@outside`"
    if isinstance(callee, Const) and isinstance(callee.obj, FunctionType):
        advice = f"declare it with `@outside({name}, returns=...)`, or `check --outside`"

    def reworded(cause: str) -> str:
        return f"`{name[-60:]}` runs code of {package}, where {cause}"

    start, returns = m.checkpoint(m.state.fork()), len(m.returns)
    try:
        with m.setting(visit=Visit(t.made() + _PATIENCE, since)):
            yield
    except Hopeless:
        first = next(x for x in m.rewind(start)[0] if x.unsupported and not x.is_guess)
        m.place = place
        del m.returns[returns:]
        raise Unsupported(reworded(first.cause), advice) from None
    except Unsupported as gap:
        raise Unsupported(reworded(gap.cause), advice) from None
    finally:
        m.failing_paths[since:] = [
            replace(each, cause=reworded(each.cause), advice=advice)
            if each.unsupported and each.place == place
            else each
            for each in m.failing_paths[since:]
        ]
