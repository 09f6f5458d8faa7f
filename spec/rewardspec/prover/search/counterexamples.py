"""Turns a raw input into what the user is shown."""

import inspect
import reprlib
from itertools import zip_longest
from typing import Any

from rewardspec.claims.claim import Check, Claim, Example, keyword_only
from rewardspec.processes import blame
from rewardspec.prover.search import raw_inputs
from rewardspec.prover.search.printing import Printer
from rewardspec.prover.search.raw_inputs import RawInput
from rewardspec.prover.search.trials import Trial
from rewardspec.source import variables


def outcome(trial: Trial) -> str:
    if (error := trial.error) is None:
        return f"returns {reprlib.repr(trial.value)}"
    is_made_up = any(error is x for each in trial.answers for x in each.raised)
    message = "" if is_made_up else " ".join(variables.hidden(str(error)).split())[:200]
    place = blame(error)
    raised = f"{type(error).__name__}: {message}" if message else type(error).__name__
    return f"raises {raised} at {place}" if place else f"raises {raised}"


def example(claim: Claim, check: Check, raw: RawInput, trial: Trial) -> Example:
    origins: raw_inputs.Origins = {}
    values = raw_inputs.build(check.inputs, raw, origins)
    exact, short = (
        Printer(claim.namespace, origins),
        Printer(claim.namespace, origins, with_imports=True),
    )
    if claim.spec and check.calls:
        return _of_standard(claim.spec.score, check.calls(*values), exact, short, trial)
    named = dict(zip(check.parameters, values, strict=False))
    answers = values[len(named) :]
    caveat = check.caveat(*named.values())
    outside = {}
    for (checker, _), listed, log in zip_longest(check.outside, answers, trial.answers):
        name = checker.name.rpartition(".")[2]
        outside[name] = short(log.given if log and checker.same_answers else listed)
        if log and log.inconsistent:
            caveat = (
                f"here {name}() gives different answers to equal arguments; "
                "if it never does, declare it with `same_answers=True`"
            )
    rows = [[name, short(value)] for name, value in named.items()]
    rows += [[f"{name}() gives, in turn,", given] for name, given in outside.items()]
    rows += [[line] for receipt in trial.receipts for line in receipt()]
    lines = [] if outside else reproduce(check.predicate, [named], short)
    return Example(
        {name: exact(value) for name, value in named.items()},
        rows,
        outcome(trial),
        lines,
        outside,
        caveat,
    )


def in_brief(claim: Claim, check: Check, raw: RawInput, trial: Trial) -> str:
    """The arguments on one line, cut short to fit in a reason."""
    arguments = example(claim, check, raw, trial).arguments
    return ", ".join(f"{name}={value}" for name, value in arguments.items())[:300]


def reproduce(function: Any, calls: list[dict[str, Any]], show: Printer) -> list[str]:
    kinds = inspect.signature(function).parameters
    name = show.name(function) if hasattr(function, "__qualname__") else "score"
    lines = []
    for call in calls:
        written = [
            show(v) if kinds[k].kind is kinds[k].POSITIONAL_ONLY else f"{k}={show(v)}"
            for k, v in call.items()
        ]
        line = f"{name}({', '.join(written)})"
        lines.append(
            f"__import__('asyncio').run({line})" if inspect.iscoroutinefunction(function) else line
        )
    return [*(line for _, line in show.imports.values()), *lines]


def _of_standard(
    score: Any, made: list[tuple[Any, ...]], exact: Printer, short: Printer, trial: Trial
) -> Example:
    names = list(inspect.signature(score).parameters)
    calls = [dict(zip(names, values, strict=True)) for values in made]
    arguments = {name: exact(value) for name, value in calls[0].items()}
    arguments |= {f"raised_{names[0]}": exact(call[names[0]]) for call in calls[1:]}
    columns = [
        {
            path: leaf
            for name, value in call.items()
            for path, leaf in short.leaves("" if name == names[0] else name, value)
        }
        for call in calls
    ]
    if len(columns) == 1:
        rows = [[path, short(value)] for path, value in columns[0].items() if value]
        if len(rows) < len(columns[0]):
            rows.append(["(every other field is False, 0 or empty)"])
    else:
        paths = dict.fromkeys(path for column in columns for path in column)
        rows = [
            [path, *(short(x[path]) if path in x else "(none)" for x in columns)] for path in paths
        ]
        rows = [row for row in rows if row[1] != row[2]]
    lines = reproduce(score, calls, short)
    if trial.error:
        return Example(arguments, rows, outcome(trial), lines)
    keywords = keyword_only(score)
    paid = [
        score(*(v for k, v in call.items() if k not in keywords), **{k: call[k] for k in keywords})
        for call in calls
    ]
    return Example(arguments, rows, "pays " + ", then ".join(map(repr, paid)), lines)
