"""Proves how one reward's scores relate to another's."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from rewardspec.claims.claim import Check, Claim, Example, Result, Verdict
from rewardspec.claims.pairing import Pairing, pair
from rewardspec.language.errors import Place
from rewardspec.language.invariant import assume
from rewardspec.language.spec import Spec
from rewardspec.prover import runner
from rewardspec.prover.attempt import Options

ROUNDING = 1e-9
"""A gap is proved to be the largest to within this much, where the solver can."""


@dataclass(frozen=True)
class Witness:
    """An input, and what each reward gave when it was run: a number, or why there was none."""

    values: dict[str, Any]
    example: Example
    old: float | str
    new: float | str

    @property
    def gap(self) -> float:
        if isinstance(self.old, str) or isinstance(self.new, str):
            return math.nan
        return abs(self.new - self.old)


@dataclass(frozen=True)
class Gap:
    """How far the new reward goes past the old one, in one direction."""

    witness: Witness | None = None
    """The input with the largest gap that was found."""
    at_most: float | None = None
    """A proved bound. It is 0 if the reward never goes this way."""

    @property
    def negligible(self) -> bool:
        return self.at_most is not None and self.at_most <= 2 * ROUNDING

    @property
    def tight(self) -> bool:
        """Whether the witness is proved to have the largest gap."""
        found = self.witness.gap if self.witness else 0.0
        return self.at_most is not None and self.at_most <= found + 2 * ROUNDING


@dataclass(frozen=True)
class Comparison:
    lower: Gap
    higher: Gap
    breaks: Witness | None = None
    """An input on which just one of the two gives a number."""
    doubt: Result | None = None
    """What the prover said of a question that stayed open."""
    pinned: tuple[str, ...] = ()
    off_defaults: bool = False
    """The two are identical at their defaults, and this is about the other settings."""
    assumptions: tuple[str, ...] = ()

    @property
    def verdict(self) -> str:
        lower, higher = self.lower.witness, self.higher.witness
        if self.breaks or (lower and higher):
            return "mixed"
        if self.doubt:
            return "unknown"
        if self.lower.at_most == 0 == self.higher.at_most:
            return "identical"
        if lower or higher:
            return "never higher" if lower else "never lower"
        return "unknown"

    @property
    def comparable(self) -> bool | None:
        """Whether every score is the same, but for rounding. None if that is not known."""
        gaps = (self.lower, self.higher)
        if self.breaks or any(x.witness and x.witness.gap > 2 * ROUNDING for x in gaps):
            return False
        return True if all(x.negligible for x in gaps) and not self.doubt else None


def compare(
    old: Spec[...],
    new: Spec[...],
    options: Options = Options(),  # noqa: B008
) -> Comparison:
    """At each version's default weights and, if nothing differs there, at all others."""
    shipped, general = pair(old, new, at_defaults=True), pair(old, new, at_defaults=False)
    found = _Prover(shipped, new, options).compare()
    if found.verdict != "identical" or shipped.pinned == general.pinned:
        return found
    return replace(_Prover(general, new, options).compare(), off_defaults=True)


def _number(reward: Callable[..., Any]) -> Callable[..., Any]:
    """The reward, with NaN wherever it raises or returns something else than a number."""

    def pay(*values: Any) -> Any:
        try:
            return reward(*values) + 0
        except Exception:
            return math.nan

    return pay


def _outcome(reward: Callable[..., Any], values: dict[str, Any]) -> float | str:
    try:
        paid = reward(*values.values())
    except Exception as error:
        return f"raises {type(error).__name__}"
    is_number = isinstance(paid, int | float) and paid == paid
    return paid + 0 if is_number else f"returns {paid!r}"


class _Prover:
    def __init__(self, pairing: Pairing, spec: Spec[...], options: Options) -> None:
        self.pairing, self.spec, self.options = pairing, spec, options
        self.namespace: dict[str, Any] = getattr(spec.score, "__globals__", {})
        self.doubt: Result | None = None

    def compare(self) -> Comparison:
        old, new = _number(self.pairing.old), _number(self.pairing.new)

        def same(*values: Any) -> Any:
            before, after = old(*values), new(*values)
            assume(before == before or after == after)
            return before == after

        def both_pay(*values: Any) -> Any:
            return math.isnan(old(*values)) == math.isnan(new(*values))

        result = self._ask(same)
        found = Comparison(
            Gap(), Gap(), pinned=self.pairing.pinned, assumptions=tuple(result.assumptions)
        )
        if result.verdict is Verdict.PROVED:
            return replace(found, lower=Gap(None, 0.0), higher=Gap(None, 0.0))
        if result.verdict is Verdict.VACUOUS:
            reason = "neither reward returns a number for any input"
            return replace(found, doubt=replace(result, reason=reason))
        paying = self._ask(both_pay)
        self.doubt = paying if paying.verdict is Verdict.UNKNOWN else None
        lower, higher = self._gap(old, new), self._gap(new, old)
        breaks = self._witness(paying.counterexample)
        return replace(found, lower=lower, higher=higher, breaks=breaks, doubt=self.doubt)

    def _gap(self, above: Callable[..., Any], below: Callable[..., Any]) -> Gap:
        """A maximum over doubles can turn on the last bit, so it is sought in whole steps."""

        def excess(*values: Any) -> Any:
            high, low = above(*values), below(*values)
            return high - low if high > low else 0.0

        def in_steps(known: Gap, step: float, share: float) -> Gap:
            scale = round(1 / step)

            def steps(*values: Any) -> Any:
                return round(excess(*values) * scale)

            top = self._ask(steps, share, maximise=True)
            if top.verdict is Verdict.PROVED and top.ceiling is not None:
                best = self._witness(top.reached_by) if top.ceiling else known.witness
                return Gap(best, (top.ceiling + 0.5) / scale)
            if highest := top.highest:  # reached, though not proved to be the most
                top = self._ask(lambda *values: steps(*values) < highest, share)
            found = [x for x in (known.witness, self._witness(top.counterexample)) if x]
            best = max(found, key=lambda witness: witness.gap, default=None)
            return Gap(best, math.inf if best and best.gap == math.inf else known.at_most)

        never = self._ask(lambda *values: not above(*values) > below(*values), share=0.5)
        if never.verdict is Verdict.PROVED:
            return Gap(None, 0.0)
        gap = in_steps(Gap(self._witness(never.counterexample)), 1e-3, share=0.5)
        if not gap.tight:
            limit = (gap.witness.gap if gap.witness else 0.0) + ROUNDING
            within = self._ask(lambda *values: excess(*values) <= limit, share=0.5)
            if within.verdict is Verdict.PROVED:
                gap = replace(gap, at_most=limit)
            elif within.counterexample:
                gap = replace(gap, witness=self._witness(within.counterexample))
                gap = in_steps(gap, ROUNDING, share=0.1) if gap.at_most else gap
        if not (gap.witness or gap.negligible):
            self.doubt = self.doubt or never
        return gap

    def _ask(
        self, predicate: Callable[..., Any], share: float = 1.0, maximise: bool = False
    ) -> Result:
        inputs = self.pairing.inputs
        check = Check(predicate, inputs, maximise=maximise, calls=lambda *values: [values])
        place = Place.of(self.spec.score)
        claim = Claim(self.spec.name, "", place, lambda: [check], self.namespace)
        options = replace(self.options, timeout=self.options.timeout * share)
        [(_, result)] = runner.prove([replace(claim, spec=self.spec)], options)
        return result

    def _witness(self, example: Example | None) -> Witness | None:
        if example is None:
            return None
        values = {name: eval(text, self.namespace) for name, text in example.arguments.items()}
        old, new = _outcome(self.pairing.old, values), _outcome(self.pairing.new, values)
        return Witness(values, example, old, new)
