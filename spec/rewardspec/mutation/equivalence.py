"""Asks the prover whether a mutant pays what the original does, for every input."""

import inspect
import sys
from dataclasses import dataclass
from typing import Any

from rewardspec.claims.claim import Verdict
from rewardspec.claims.pairing import Pairing, Refused, pair, unless_refused
from rewardspec.language import domain as d
from rewardspec.language.domain import Domain
from rewardspec.language.errors import SpecError
from rewardspec.language.spec import Spec
from rewardspec.mutation import loading
from rewardspec.mutation.sharing import Shared
from rewardspec.mutation.targets import ReachedReward, home
from rewardspec.prover.attempt import Options
from rewardspec.prover.decide import decide, repeat
from rewardspec.prover.python.state.provenance import ENVIRONMENT, VERSION
from rewardspec.prover.search.two_versions import Versions
from rewardspec.source.dependencies import Source
from rewardspec.trainers import versions
from rewardspec.trainers.value import RubricReward


@dataclass(frozen=True)
class Equivalence:
    same: bool = False
    """Proved."""
    call: str | None = None
    """A call on which the two differ, if one was found."""
    difference: str | None = None
    assumptions: tuple[str, ...] = ()
    """What the proof rests on, which no signature of the user's shows."""


def can_compare(reward: ReachedReward) -> bool:
    function = reward.function
    if not reward.comparable or inspect.isclass(function) or inspect.iscoroutinefunction(function):
        return False
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return False
    return all(each.annotation is not each.empty for each in parameters)


def compare(reward: ReachedReward, source: Source, text: str, options: Options) -> Equivalence:
    """Loads the mutant beside the original, so it needs a process of its own."""
    old = reward.function
    if not can_compare(reward):
        return Equivalence()
    try:
        original, modules, shared = Spec("", old), dict(sys.modules), Shared(old)
        mutant = Spec("", twin := _twin(reward, source, text, options.timeout))
        _ = mutant.parameters  # annotations are looked up in modules, so while its own are loaded
        sys.modules.update(modules)
        if name := shared.changed():
            return Equivalence(difference=f"not compared, since an import sets {name} for both")
        if isinstance(old, RubricReward):
            if versions.differ_in_layout(old, twin):
                return Equivalence()
            if transcript := versions.transcript_type(old, twin):
                widened: list[Any] = [versions.taking(each, transcript) for each in (old, twin)]
                original, mutant = (Spec("", each) for each in widened)
        if _outline(original.parameters) != _outline(mutant.parameters):
            return Equivalence(difference="a bound differs")
        # The original is the "new" version, so that an example is made of its classes.
        given = pair(mutant, original)
        changed = [default for default in given.defaults if default.changed]
        if any("[]" in default.path for default in changed):  # each item may leave it out or not
            return Equivalence()
        # Inside the domain, the cases for single defaults add up to any mix of them.
        cases = [given, *(pair(mutant, original, default.__eq__) for default in changed)]
    except (SpecError, TypeError, ValueError):
        return Equivalence()
    for case in cases:
        if not (found := _compare(case, original, options)).same:
            return found
    if not isinstance(old, RubricReward):
        of_this_machine = (x for x in found.assumptions if x.startswith((ENVIRONMENT, VERSION)))
        return Equivalence(same=True, assumptions=(*given.notes, *of_this_machine))
    assumed = dict.fromkeys((*versions.narrowings(old, twin), *found.assumptions))
    return Equivalence(same=True, assumptions=tuple(assumed))


def _compare(pairing: Pairing, original: Spec[...], options: Options) -> Equivalence:
    mutated, unchanged = pairing.old, pairing.new

    def same(*values: Any) -> Any:
        try:
            paid = unchanged(*values)
        except Refused:
            return unless_refused(lambda given: [mutated(*given)], values) is None
        pays = mutated(*values)
        return paid == pays or (paid != paid and pays != pays)

    both = Versions(pairing, original, options.patience)
    claim = both.claim(same)
    decision = decide(claim, options)
    while decision.to_repeat:
        decision = repeat(claim, options, decision)
    if (example := decision.result.counterexample) is None:
        is_proved = decision.result.verdict is Verdict.PROVED
        return Equivalence(is_proved, assumptions=tuple(decision.result.assumptions))
    witness = both.witness(example, same)
    if isinstance(witness.new, str) and not witness.new.startswith("returns"):
        return Equivalence()
    outcome = witness.old if isinstance(witness.old, str) else f"returns {witness.old!r}"
    difference = f"{outcome} in place of {str(witness.new).removeprefix('returns ')}"
    if pairing.pinned:
        difference += f", if `{pairing.pinned[0].rpartition('.')[2]}` is left out"
    same_score = witness.old == witness.new  # the rest of a dict differs
    return Equivalence(False, witness.reproduce[-1], None if same_score else difference)


def _twin(reward: ReachedReward, source: Source, text: str, seconds: float) -> Any:
    claim = loading.load(home(reward.claim), source, text, seconds, apart=True)[reward.claim.name]
    twin: Any
    if claim.spec:
        twin = claim.spec.score
    else:
        twin = getattr(sys.modules.get(reward.unit.source.module.__name__), reward.unit.name, None)
    twin = twin.score if isinstance(twin, Spec) else twin
    if twin is None or twin is reward.function:
        raise SpecError("the mutant has no such reward")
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
