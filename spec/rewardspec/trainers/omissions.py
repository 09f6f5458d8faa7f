"""Says what a reward would take that the calls in a proof do not pass. A trainer might."""

from collections.abc import Iterator, Sequence
from typing import Any

from rewardspec.trainers import surroundings
from rewardspec.trainers.arguments import Column, Prompt, Row
from rewardspec.trainers.rubric import Rubric
from rewardspec.trainers.terms import Term
from rewardspec.trainers.usage import Use


def of(rubric: Rubric, first: Row, rows: Sequence[Row] | None) -> Iterator[str]:
    absent: list[str] = []
    for term, call in zip(rubric.terms, rubric.calls(first), strict=True):
        passed = {name for name, _ in (*call.keywords, *call.shared)}
        optional = [
            name for name, each in term.parameters.items() if each.default is not each.empty
        ]
        absent += (x for x in (*optional, *term.rest.keys) if x not in passed)
        defaulted = [k for k, use in term.rest.keys.items() if not use.required]
        defaulted += (k for k in optional if k in passed and type(term.passes.get(k)) is Column)
        for name in () if rows else (x for x in dict.fromkeys(defaulted) if x in first):
            yield f"each row has `{name}`, so the default that {term.name} has for it is never used"
        is_text = isinstance(first.get("prompt"), str)
        for use in _openings_read(term) if call.chat else ():
            if is_text and 1 in use.positions:
                yield "an empty system message comes before the prompt"
            elif is_text or (rows and term.is_of_verifiers):
                yield "no system message or example is put before the data's prompt"
        if term.rest.whole and not rows:
            yield f"{term.name} finds no other column in its keywords, since no data was given"
        elif term.rest.whole:
            yield f"{term.name} finds in its keywords only {', '.join(f'`{x}`' for x in sorted(passed))}"
    for name, use in rubric.uses.items() if rows else ():
        absent += _missing(name, use, [row[name] for row in rows or () if name in row])
    if any(term.convention.name.startswith("verifiers") and not term.task for term in rubric.terms):
        yield "no function raises; where one does, verifiers scores it 0 and adds the others"
    if any(term.uses.get("trainer_state", Use()).is_read for term in rubric.terms):
        yield "training has begun, so `trainer_state.max_steps` is at least 1"
    if absent:
        names = ", ".join(f"`{name}`" for name in dict.fromkeys(absent))
        yield f"nothing is passed for {names}, so defaults apply"


def _openings_read(term: Term) -> list[Use]:
    """Its uses of the prompt that may see more than the last message."""
    uses = (term.use(name) for name, each in term.passes.items() if type(each) is Prompt)
    return [use for use in uses if use.whole or use.positions - {-1}]


def other_thread(rubric: Rubric) -> str:
    """Who may call it from another thread than the main one."""
    for term in rubric.terms:
        if term.convention.name == "verl" and not term.is_async:
            return "verl's reward loop"
        if term.convention.name == "TRL" and term.is_async:
            return "TRL, for an `async def`,"
    return ""


def unmet(rubric: Rubric, row: Row) -> Iterator[str]:
    """Where the trainer's call fails on such a row, or passes something else."""
    for term in rubric.terms:
        yield from _unlike_verifiers(term, row)
    for term in (x for x in rubric.terms if x.convention.columns and x.convention.how != "named"):
        for name, argument in term.passes.items():
            is_needed = type(argument) is Column and not (argument.optional or argument.default)
            if is_needed and name in term.named and name not in row:
                yield (
                    f"{term.name} cannot be called without `{name}`, which the data lacks; add the"
                    f" column, or fix its value with --given {name}=VALUE"
                )


def _unlike_verifiers(term: Term, row: Row) -> Iterator[str]:
    info = row.get("info") if term.has_no_trainer and "info" in term.reads else None
    if isinstance(info, str) and info.lstrip().startswith("{"):
        yield (
            "`info` is JSON text, which verifiers would decode; say who calls the reward, with"
            " --trainer verifiers or --trainer plain"
        )
    prompt = row.get("prompt")
    has_system = isinstance(prompt, list) and any(
        isinstance(x, dict) and x.get("role") == "system" for x in prompt[:1]
    )
    is_open = term.convention.name.startswith("verifiers") and not (term.task or has_system)
    if is_open and _openings_read(term) and surroundings.opens_prompts(term.place.file):
        yield (
            f"{term.name} reads the start of the prompt, where its environment puts a system"
            " message or examples; save the prompts in the data as whole lists of messages"
        )


def _missing(name: str, use: Use, values: list[Any]) -> Iterator[str]:
    if not values:
        yield name
    elif dicts := [each for each in values if isinstance(each, dict)]:
        for key, part in use.keys.items():
            yield from _missing(f"{name}.{key}", part, [x[key] for x in dicts if key in x])
