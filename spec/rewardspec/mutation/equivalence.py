"""Asks the prover whether a mutant pays what the original does, for every input."""

import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rewardspec.claims.carriers import Case, Incomparable, cases
from rewardspec.claims.claim import Check, Claim, Verdict, positional
from rewardspec.language import domain as d
from rewardspec.language.annotations import parameters_of
from rewardspec.language.domain import Domain
from rewardspec.language.errors import Place, SpecError
from rewardspec.language.spec import Spec
from rewardspec.mutation import loading
from rewardspec.mutation.targets import Reward, home
from rewardspec.prover.attempt import Options
from rewardspec.prover.decide import decide, repeat
from rewardspec.source.dependencies import Source


@dataclass(frozen=True)
class Comparison:
    same: bool = False
    """Proved."""
    call: str | None = None
    """A call on which the two differ, if one was found."""
    difference: str | None = None


def can_compare(reward: Reward) -> bool:
    function = reward.function
    if not reward.comparable or inspect.isclass(function) or inspect.iscoroutinefunction(function):
        return False
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return False
    return all(each.annotation is not each.empty for each in parameters)


def compare(reward: Reward, source: Source, text: str, options: Options) -> Comparison:
    """Loads the mutant beside the original, so it needs a process of its own."""
    old = reward.function
    if not can_compare(reward):
        return Comparison()
    try:
        domains, modules = parameters_of(old), dict(sys.modules)
        new = _twin(reward, source, text, options.timeout)
        theirs = parameters_of(new)
        sys.modules.update(modules)
        if _outline(domains) != _outline(theirs):
            return Comparison(difference="a bound differs")
        every = list(cases(_members(old, domains), _members(new, theirs)))
    except (SpecError, TypeError, ValueError, Incomparable):
        return Comparison()
    for case in every:
        if not (comparison := _compare(reward, new, case, options)).same:
            break
    return comparison


def _compare(reward: Reward, new: Any, case: Case, options: Options) -> Comparison:
    old, carry = reward.function, case.carriers
    domains = {member.name: member.domain for member in case.members}
    before, after = positional(old), positional(new)

    def carried(values: Any) -> list[Any]:
        return [across(value) for across, value in zip(carry, values, strict=True)]

    def same(*values: Any) -> Any:
        theirs = carried(values)
        paid, pays = before(*values), after(*theirs)
        return paid == pays or (paid != paid and pays != pays)

    check = Check(same, domains, calls=lambda *values: [values])
    names = vars(reward.unit.source.module)
    claim = Claim("", "", Place.of(old), lambda: [check], names, spec=Spec("", old))
    decision = decide(claim, options)
    while decision.to_repeat:
        decision = repeat(claim, options, decision)
    result = decision.result
    if (example := result.counterexample) is None:
        return Comparison(same=result.verdict is Verdict.PROVED)
    values = [eval(example.arguments[name], names) for name in domains]
    try:
        paid, given = before(*values), carried(values)
    except Exception:
        return Comparison()
    try:
        outcome = f"returns {after(*given)!r}"
    except Exception as error:
        outcome = f"raises {type(error).__name__}"
    where = f", if `{case.omitted}` is left out" if case.omitted else ""
    return Comparison(False, example.reproduce[-1], f"{outcome} in place of {paid!r}{where}")


def _twin(reward: Reward, source: Source, text: str, seconds: float) -> Any:
    claim = loading.load(home(reward.claim), source, text, seconds, apart=True)[reward.claim.name]
    twin: Any
    if claim.spec:
        twin = claim.spec.score
    else:
        twin = getattr(sys.modules.get(reward.unit.source.module.__name__), reward.unit.name, None)
    twin = twin.score if isinstance(twin, Spec) else twin
    if twin is None or twin is reward.function:
        raise Incomparable
    return twin


def _outline(domains: dict[str, Domain]) -> str:
    """The same for two loads of a module, unless a bound has changed."""
    parts = (part for each in domains.values() for part in d.walk(each))
    return repr(
        [
            (part.shortest, part.longest) if isinstance(part, d.Sized) else part
            for part in parts
            if isinstance(part, d.Sized | d.Int | d.Float | d.Choice)
        ]
    )


def _members(function: Callable[..., Any], domains: dict[str, Domain]) -> list[d.Member]:
    def member(parameter: inspect.Parameter) -> d.Member:
        default = None if parameter.default is parameter.empty else lambda: parameter.default
        return d.Member(parameter.name, domains[parameter.name], parameter.name, default)

    return [member(each) for each in inspect.signature(function).parameters.values()]
