"""A survey, for a person and for a script."""

import math
import re
from pathlib import Path
from typing import Any

from rich.console import Console

from rewardspec.check.checker import End, Survey
from rewardspec.claims.claim import Example, Result, Verdict
from rewardspec.display.verdicts import say

_STYLES = {"proved": "green", "found": "bold red", "unknown": "yellow", "run": ""}


def _number(value: float | None) -> float | str | None:
    """JSON has no infinity."""
    return value if value is None or math.isfinite(value) else str(value)


def _earned(result: Result) -> float | None:
    return result.highest if result.ceiling is None else result.ceiling


def as_json(survey: Survey) -> dict[str, Any]:
    convention, results = survey.draft.convention, survey.results
    return {
        "format": 1,
        "trainer": convention.trainer,
        "types_suspect": survey.suspect,
        "chat": convention.chat,
        "inputs": {each.name: each.hint for each in convention.inputs},
        "range": {
            name: {"reached": _number(end.reached), "proved": end.proved}
            for name, end in (("low", survey.low), ("high", survey.high))
        },
        "empty_reply": _number(_earned(results["empty_reply"])),
        "format_only_reply": {
            "text": survey.skeleton,
            "earns": _number(_earned(results["format_only_reply"])),
        },
        "results": [
            results[name].as_json() | {"file": survey.place.short_file, "line": survey.place.line}
            for name in ("never_raises", "never_nan")
        ],
    }


def _line(console: Console, word: str, topic: str, text: str, *more: str) -> None:
    say(console, "  ", (f"{word:<8} ", _STYLES[word]), f"{topic:<12} {text}")
    for line in more:
        say(console, f"{'':24}{line}")


def _inputs(example: Example) -> list[str]:
    return [f"{name} = {value}" for name, value, *_ in example.rows]


def _why(result: Result) -> list[str]:
    reason = f"{result.at}: {result.reason}" if result.at else str(result.reason)
    return [reason, *([f"To settle it: {result.advice}."] if result.advice else [])]


def _safety(console: Console, topic: str, result: Result, fine: str) -> None:
    if example := result.counterexample:
        outcome = re.sub(r" at \S*survey_\d+\.py:\d+$", "", example.outcome)
        _line(
            console,
            "found",
            topic,
            f"It {outcome}, for" if topic == "errors" else "It returns NaN for",
            *_inputs(example),
        )
    elif result.verdict is Verdict.PROVED:
        _line(console, "proved", topic, fine)
    else:
        _line(console, "unknown", topic, "None was found, and none was ruled out.", *_why(result))


def _end(console: Console, topic: str, end: End, beyond: str) -> None:
    if end.result.reached_by:
        _line(console, "proved", topic, f"{end.reached!r}, for", *_inputs(end.result.reached_by))
    elif end.proved is not None:
        _line(
            console, "proved", topic, f"Never {beyond} {end.proved!r}; {end.reached!r} was reached."
        )
    else:
        reached = "No reply was scored." if end.reached is None else f"{end.reached!r} was reached."
        _line(
            console, "unknown", topic, reached, _why(end.result)[0].partition("; the most that")[0]
        )


def show(console: Console, survey: Survey, written: Path | None) -> None:
    draft, results = survey.draft, survey.results
    convention = draft.convention
    form = "messages" if convention.chat else "text"
    say(console, (draft.target.expression, "bold"), f"  {survey.place}")
    kinds = "".join(f", {each.name}: {each.hint}" for each in convention.inputs)
    batch = "; a row is (reply" + "".join(f", {each.name}" for each in convention.inputs) + ")"
    say(
        console,
        f"  Called as a {convention.trainer} reward, with the reply as {form}{kinds}{batch * convention.batched}.",
    )
    _safety(console, "errors", results["never_raises"], "It never raises.")
    _safety(console, "NaN", results["never_nan"], "It never returns NaN.")
    _end(console, "least", survey.low, "below")
    _end(console, "most", survey.high, "above")
    for topic, name, reply in (
        ("empty", "empty_reply", ""),
        ("format only", "format_only_reply", survey.skeleton),
    ):
        earned = _earned(results[name])
        text = f"{reply[:200]!r} " + (
            "gets no number."
            if earned is None
            else f"{'can earn' if draft.target.outside else 'earns'} {earned!r}."
        )
        _line(
            console,
            "found" if earned and earned > 0 and not draft.target.outside else "run",
            topic,
            text,
        )
    if survey.suspect:
        say(
            console,
            "  Every reply earned the same, so a guessed type above is probably wrong. Give it with --type.",
        )
    if draft.keys:
        say(console, f"  The last two were scored against {', '.join(map(repr, draft.keys))}.")
    for note in dict.fromkeys(note for result in results.values() for note in result.assumptions):
        say(console, f"Assumed: {note}.")
    keep = (
        f"Wrote {written}; run `rewardspec prove {written}`."
        if written
        else "To keep these claims, add `--write proofs/NAME.py`."
    )
    say(console, keep)
