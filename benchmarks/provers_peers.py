"""Puts a claim to CrossHair, or to Hypothesis alone."""

import contextlib
import importlib
import math
import sys
import tempfile
from pathlib import Path
from typing import Any, get_type_hints

import hypothesis
from crosshair.core_and_libs import AnalysisKind, MessageType, analyze_function, run_checkables
from crosshair.options import AnalysisOptionSet

from rewardspec.claims.claim import Claim
from rewardspec.language import domain as d
from rewardspec.language.invariant import AssumptionNotMet
from rewardspec.prover.search import hypothesis_check, raw_inputs

CAP = 20.0

WRAPPER = '''
from rewardspec.language.invariant import AssumptionNotMet

def contract({parameters}) -> bool:
    """
    {preconditions}
    post: _
    """
    try:
        return bool(claim({names}))
    except AssumptionNotMet:
        return True
'''


def bounds(domain: d.Domain, name: str, depth: int = 0) -> list[str]:
    """The annotation's bounds as plain comparisons, the form that CrossHair solves best."""
    each = f"each{depth}"
    match domain:
        case d.Int() | d.Float():
            ends = [f"{domain.low!r} <= {name}", f"{name} <= {domain.high!r}"]
            return [
                end
                for end, value in zip(ends, (domain.low, domain.high), strict=True)
                if math.isfinite(value)
            ]
        case d.OneOf((d.NONE, other)):
            return [f"({name} is None or {test})" for test in bounds(other, name, depth)]
        case d.Fixed(items):
            return [
                test for k, item in enumerate(items) for test in bounds(item, f"{name}[{k}]", depth)
            ]
        case d.Record():
            form = "{}[{!r}]" if domain.kind == "typeddict" else "{}.{}"
            return [
                test
                for m in domain.members
                for test in bounds(m.domain, form.format(name, m.name), depth)
            ]
        case d.Many() | d.Text():
            inner = bounds(domain.item, each, depth + 1) if isinstance(domain, d.Many) else []
            tests = [f"all({' and '.join(inner)} for {each} in {name})"] if inner else []
            tests += [f"len({name}) >= {domain.shortest}"] * bool(domain.shortest)
            return tests + [f"len({name}) <= {domain.longest}"] * (not domain.limited)
    return []


def crosshair(claim: Claim) -> str:
    (check,) = claim.checks()
    tests = [test for name, domain in check.parameters.items() for test in bounds(domain, name)]
    source = WRAPPER.format(
        parameters=", ".join(check.parameters),
        names=", ".join(check.parameters),
        preconditions="\n    ".join(f"pre: {test}" for test in tests),
    )
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "crosshair_contract.py").write_text(source)
        sys.path.insert(0, folder)
        module: Any = importlib.import_module("crosshair_contract")
        module.claim = check.predicate
        module.contract.__annotations__ = get_type_hints(check.predicate)
        options = AnalysisOptionSet(
            analysis_kind=[AnalysisKind.PEP316],
            per_condition_timeout=CAP,
            max_uninteresting_iterations=sys.maxsize,
            report_all=True,
        )
        states = {
            message.state for message in run_checkables(analyze_function(module.contract, options))
        }
    if states & {MessageType.POST_FAIL, MessageType.EXEC_ERR, MessageType.POST_ERR}:
        return "refuted"
    if (
        not states <= {MessageType.CONFIRMED, MessageType.CANNOT_CONFIRM, MessageType.PRE_UNSAT}
        or not states
    ):
        raise RuntimeError(f"CrossHair could not read the contract: {states}")
    return "proved" if states == {MessageType.CONFIRMED} else "unknown"


class _Refuted(BaseException):
    pass


def hypothesis_alone(claim: Claim) -> str:
    """Its default of 100 examples, with no shrinking."""
    (check,) = claim.checks()

    @hypothesis.settings(
        database=None,
        deadline=None,
        derandomize=True,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(hypothesis_check.strategy(check.inputs, []))
    def test(seed: raw_inputs.RawInput) -> None:
        try:
            held = check.predicate(*raw_inputs.build(check.inputs, seed))
        except (AssumptionNotMet, raw_inputs.Refused):
            hypothesis.reject()
        except Exception:
            held = False
        if not held:
            raise _Refuted

    try:
        with (
            hypothesis_check.no_source_scan(),
            contextlib.suppress(hypothesis.errors.Unsatisfiable),
        ):
            test()
    except _Refuted:
        return "refuted"
    return "unknown"
