"""Decides errors, NaN and the range: each for the widest rows that it can, and apart from the others."""

import time
from dataclasses import replace
from functools import partial
from typing import Any

from rewardspec import processes
from rewardspec.check.proofs.claims import Claims, Text
from rewardspec.check.proofs.survey import End, Questions, Survey, is_far, survey
from rewardspec.check.proofs.workbench import LATE, Suspect, Workbench
from rewardspec.claims.claim import Result, Verdict
from rewardspec.prover.translate import TOO_LONG
from rewardspec.trainers import conventions

_WIDE_SHARE, _FIRST_SHARE, _LAST_SHARE = 0.2, 0.55, 0.7
"""Of the time that is left, for one survey. One that narrower rows may follow gets least."""
_ALL_IT_NEEDS = 0.9
"""For a survey of the narrowest rows, once it has shown that nothing raises."""
_UNREAL = "on a row or a transcript that the trainer may never pass"
_FOR_A_CHECKER = "on a row, or an answer of a checker, that may never come"
_NARROW_CHECKER = "if it never does, narrow the type in --type or in the checker's flag"
_AS_FLOAT32 = (
    "rewards are doubles, though TRL keeps 32-bit floats, in which one beyond 3.4e38 is infinite"
)
_CLAMP_NAN = "return a default unless `math.isfinite` holds of the result"
_NARROW = "if it never does, narrow a column's type with --type"


class Safety:
    def __init__(self, bench: Workbench) -> None:
        self.bench, self.proofs, self.seen = bench, bench.proofs, bench.seen
        self.known = tuple(x for x in (self.seen.lowest, self.seen.highest) if x is not None)
        self.is_never_none = False
        """Of the calls that return."""
        self.gap: Result | None = None
        """Set if the reward does what the prover has no model of, on the narrowest rows too."""

    def decide(self) -> None:
        bench, proofs = self.bench, self.proofs
        proofs.low, proofs.high = End(self.seen.lowest), End(self.seen.highest)
        scopes = bench.scopes
        if "never_raises" not in self.seen.found:
            scopes = self._in_turn(scopes, catching=False)
        if "never_raises" not in proofs.texts and not _is_too_long(self.gap):
            # What has no model may be known to do no more than raise.
            gap = self.gap
            self._in_turn(scopes, catching=True)
            self.gap = gap or self.gap
        is_trl = any(x.convention.name == conventions.TRL.name for x in bench.reward.source.terms)
        if is_trl and "never_nan" in proofs.texts and "bounded" not in proofs.texts:
            result = proofs.results["never_nan"]
            result.assumptions = [*result.assumptions, _AS_FLOAT32]
        if {"never_raises", "never_nan"} <= proofs.texts.keys():
            sentence = "No reply makes it raise, or return NaN or infinity"
            bench.rule_out("error", sentence, "never_raises", "never_nan")

    def _open(self) -> Questions:
        texts, found = self.proofs.texts, self.seen.found
        # Made-up rows may take a reward far beyond anything that the real ones do.
        low, high = self.proofs.low, self.proofs.high
        has_range = not any(
            end.proved is None
            or is_far(end.proved, self.known, 5)
            or (end.reached is not None and is_far(end.reached, self.known, 1))
            for end in (low, high)
        )
        return Questions(
            "never_nan" not in texts and "never_nan" not in found,
            not (self.is_never_none or self.seen.gave_none),
            not has_range and not {"unbounded", "bounded"} & {*found},
            self.known,
        )

    def _in_turn(self, scopes: list[Claims], catching: bool) -> list[Claims]:
        """From the widest rows to the narrowest. Gives the scopes that are worth another reading."""
        bench, worth = self.bench, []
        for scope in scopes:
            questions, started = self._open(), processes.cpu_seconds()
            if (catching or "never_raises" in self.proofs.texts) and not (
                questions.finite or questions.bounded
            ):
                break
            share = _LAST_SHARE if catching else _FIRST_SHARE
            share = share if scope is scopes[-1] else _WIDE_SHARE
            found = self._survey(scope, catching, questions, share)
            self._take(scope, catching, questions, found)
            was_slow = processes.cpu_seconds() - started > bench.seconds
            if scope is scopes[-1] or not was_slow:
                worth.append(scope)
            if scope is not scopes[-1] and (was_slow or found.raises_on) and not catching:
                bench.scopes = scopes[-1:]  # some values of the types are no keys at all
            self.gap = found.result if found.has_gaps else None
        return worth or scopes[-1:]

    def _survey(self, scope: Claims, catching: bool, questions: Questions, share: float) -> Survey:
        text = scope.outputs(catching)
        most = share if share == _WIDE_SHARE else _ALL_IT_NEEDS
        work = partial(self._in_child, scope, text, questions, share / most)
        answer = self.bench.in_child(text, work, most)
        if isinstance(answer, Result):
            return Survey(answer)
        found, suspects = answer
        self.proofs.suspects += suspects
        return replace(found, result=self.bench.for_check(found.result))

    def _in_child(
        self, scope: Claims, text: Text, questions: Questions, share: float, most: float
    ) -> tuple[Survey, list[Suspect]]:
        bench, seconds = self.bench, share * most
        deadline = time.process_time() + seconds
        options = replace(bench.options(seconds), pins_environment=True)
        found = survey(bench.claim(text), options, questions, deadline, most - seconds)
        if found.raises_on and not found.result.prover_bug:
            when = _FOR_A_CHECKER if bench.checkers else _UNREAL
            advice = _NARROW_CHECKER if bench.checkers else _NARROW
            found.result = replace(
                found.result, reason=f"{found.result.reason} {when}", advice=advice
            )
        failing: list[Any] = [*(found.raises_on or ()), *(found.not_finite_on or ())]
        suspects = [
            Suspect(text, row if scope.rows else None)
            for reply, row in failing
            for text in _texts(reply)
        ]
        # The inputs may be large, and the parent needs only to know that there are some.
        found.raises_on, found.not_finite_on = bool(found.raises_on), bool(found.not_finite_on)
        return found, list(dict.fromkeys(suspects))

    def _take(self, scope: Claims, catching: bool, questions: Questions, found: Survey) -> None:
        proofs, result = self.proofs, found.result
        is_read = result.verdict is Verdict.PROVED

        def keep(text: Text, holds: bool, reason: str, advice: str | None = None) -> None:
            if holds or not is_read:
                verdict = result
            else:
                advice = "raise --timeout" if found.timed_out else advice
                verdict = Result(Verdict.UNKNOWN, place=result.place, reason=reason, advice=advice)
            # What an earlier survey found out says more than that a later one had no time.
            is_worse = verdict.reason == LATE and text.name in proofs.results
            if holds or not (text.name in proofs.texts or is_worse):
                self.bench.keep(text, verdict)

        self.is_never_none |= found.never_none
        if not catching:
            if "never_raises" not in proofs.texts:
                keep(scope.never_raises(), is_read, "")
            if found.never_none:
                keep(scope.never_none(), True, "")
        if questions.finite and found.not_finite_on:
            keep(scope.never_nan(), False, f"it returns NaN or infinity {_UNREAL}", _NARROW)
        elif questions.finite:
            keep(scope.never_nan(), found.finite, "the solver could not rule it out", _CLAMP_NAN)
        low, high = found.low, found.high
        if not questions.bounded:
            return
        if low.proved is not None and high.proved is not None:
            may_be = {"None": not self.is_never_none, "NaN": "never_nan" not in proofs.texts}
            text = scope.bounded(low.proved, high.proved, [x for x in may_be if may_be[x]])
            keep(text, True, "")
            proofs.low, proofs.high = low, high
            # Any reward is bounded, for replies have a longest length. Short ones reach a tight bound.
            proofs.kinds.pop("unbounded", None)
            if low.is_tight and high.is_tight:
                proofs.kinds["unbounded"] = text.sentence
        else:
            if is_read and "bounded" not in proofs.texts:
                proofs.low, proofs.high = low, high
            text = scope.bounded(0, 0)._replace(sentence="Its rewards have a bound on each side.")
            keep(text, False, _no_bound(low, high), "clamp the result with `min` and `max`")


def _is_too_long(result: Result | None) -> bool:
    return result is not None and (result.reason or "").startswith(TOO_LONG)


def _no_bound(low: End, high: End) -> str:
    ends = (("lower", low), ("upper", high))
    missing = [(name, end) for name, end in ends if end.proved is None]
    text = f"the solver found no {' or '.join(name for name, _ in missing)} bound"
    if low.reached is None or high.reached is None:
        return text
    return f"{text}; rewards from {low.reached:.6g} to {high.reached:.6g} were reached"


def _texts(reply: Any) -> list[str]:
    if isinstance(reply, str):
        return [reply]
    return [message["content"] for message in reply[:3] if isinstance(message["content"], str)]
