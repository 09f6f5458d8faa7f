"""A rubric as a value: a reward of one reply and one row, for claims, `diff` and `cite`.

The prover reads `__call__`, `group` and `rewards`, and through them the user's very functions.
"""

import inspect
import keyword
import math
import re
import reprlib
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from rewardspec.language.annotations import domain_of
from rewardspec.language.domain import Domain
from rewardspec.language.errors import SpecError
from rewardspec.language.receipts import receipts
from rewardspec.source.assembled import Assembled
from rewardspec.trainers import made, omissions, schema, targets
from rewardspec.trainers.arguments import Reply, Row, varies
from rewardspec.trainers.calls import Call, Rollout
from rewardspec.trainers.errors import cannot_call
from rewardspec.trainers.options import load_rubric, rubric_of
from rewardspec.trainers.rows import read_rows
from rewardspec.trainers.rubric import (
    RewardFailed,
    Rubric,
    fresh,
    total_of,
    type_named,
)
from rewardspec.trainers.usage import Use

_MOST_RECEIPTS = 8


@dataclass(frozen=True, eq=False, repr=False)
class RubricReward(Assembled):
    """Several reward functions, called and added as their trainer does. `rubric` makes one."""

    source: Rubric
    calls: tuple[Call, ...]
    weights: tuple[tuple[float, bool], ...]
    columns: tuple[str, ...]
    """Those that are read, the answer key first. Each is an argument after the reply."""
    types: tuple[str, ...]
    optional: tuple[tuple[str, Any], ...]
    """The columns that a call may leave out, each with a value. A proof is for any of its type."""
    example: tuple[tuple[str, Any], ...]
    """A whole row."""
    others: tuple[tuple[str, Any], ...]
    """The data's other columns. A proof is refused if one is read after all."""
    guessed: tuple[str, ...] = ()
    """The columns whose types come neither from data nor from the user."""
    assumed: tuple[str, ...] = ()
    """What the calls leave out that the functions would take."""

    def __call__(self, reply: Reply | None = None, *values: Any, **named: Any) -> float | None:
        """The reward of a reply, given each column that is read, by position or by name."""
        if reply is None:
            wrong_arguments(self)
        return alone(self, reply, self.row(values, named))

    def group(
        self, replies: Sequence[Reply] | None = None, *values: Any, **named: Any
    ) -> list[float | None]:
        """The rewards of several replies to one prompt, scored in one batch."""
        if replies is None:
            wrong_arguments(self)
        row = self.row(values, named)
        return self.totals([(reply, row) for reply in replies])

    def row(self, values: Sequence[Any], named: Mapping[str, Any]) -> Row:
        rest, optional = self.columns[len(values) :], dict(self.optional)
        fits = len(values) <= len(self.columns) and all(name in rest for name in named)
        if not (fits and all(name in named or name in optional for name in rest)):
            wrong_arguments(self)
        others = [named[name] if name in named else left_out(self, name) for name in rest]
        return dict(zip(self.columns, [*values, *others], strict=True))

    def with_others(self, row: Row) -> Row:
        others = {name: varies("another column", fresh, value) for name, value in self.others}
        return {**others, **copied(row)}

    def rewards(self, rollouts: Sequence[Rollout]) -> list[list[float | None]]:
        """For each term, its unweighted reward for each reply of one batch."""
        begin(self, rollouts)
        whole = [(copied(reply), self.with_others(row)) for reply, row in rollouts]
        earlier: dict[Any, Any] = {}
        return [call.rewards(whole, earlier) for call in self.calls]

    def totals(self, rollouts: Sequence[Rollout]) -> list[float | None]:
        by_term = self.rewards(rollouts)
        totals = self.added(by_term)
        record(self, rollouts, by_term, totals)
        return totals

    def added(self, by_term: Sequence[Sequence[float | None]]) -> list[float | None]:
        return [total_of(each, self.weights) for each in zip(*by_term, strict=True)]

    def scores(self, rollouts: Sequence[Rollout]) -> list[float]:
        """What some recorded calls earn now: NaN where a term fails or gives no finite number."""
        try:
            found = self.source.score_batch([(x, {**dict(self.others), **y}) for x, y in rollouts])
        except RewardFailed:
            return [math.nan] * len(rollouts)
        return [
            x.total or 0.0 if all(math.isfinite(y or 0.0) for y in x.terms) else math.nan
            for x in found
        ]

    def find(self, name: str) -> Any:
        """A function or constant that the rewards use, from a file that cannot be imported."""
        owner, attribute = self.source.home_of(name)
        return getattr(owner, attribute)

    def type_note(self, column: str) -> str:
        hint = schema.readable(self.types[self.columns.index(column)])
        return f"`{column}` is {hint}" + (" (a guess)" if column in self.guessed else "")

    def first_row(self) -> Row:
        """The least that a row must hold for the terms to be called as they are here."""
        takes_all = any(term.takes_whole_row for term in self.source.terms)
        wanted = (*self.columns, "prompt")
        return {name: value for name, value in self.example if takes_all or name in wanted}

    def parts(self) -> Any:
        terms = [
            [x.function, x.weight, x.convention.name, sorted(x.passes), x.given, x.task]
            for x in self.source.terms
        ]
        return [terms, self.columns, self.types, self.is_chat]

    def particulars(self) -> list[str]:
        return [each for term in self.source.terms for each in term.of_its_manager]

    def doubts(self) -> list[str]:
        return self.source.doubts

    def origins(self) -> list[tuple[ModuleType, list[str]]]:
        return self.source.origins

    @cached_property
    def domains(self) -> tuple[Domain, ...]:
        return tuple(domain_of(type_named(each, "types=")) for each in self.types)

    @cached_property
    def reply_type(self) -> str:
        rubric = self.source
        if not self.is_chat or rubric.reads_one_message:
            return "str"
        return schema.of_transcript(rubric.reply.item or Use(), rubric.reads_transcript)

    @property
    def is_chat(self) -> bool:
        return any(call.chat for call in self.calls)

    @property
    def __name__(self) -> str:
        return "+".join(term.name for term in self.source.terms)

    @cached_property
    def __signature__(self) -> inspect.Signature:
        kind = inspect.Parameter.POSITIONAL_ONLY
        names = ["reply", *map(variable_for, self.columns)]
        hints = [type_named(each, "types=") for each in (self.reply_type, *self.types)]
        pairs = zip(names, hints, strict=True)
        parameters = [inspect.Parameter(name, kind, annotation=hint) for name, hint in pairs]
        return inspect.Signature(parameters, return_annotation=float | None)

    def __repr__(self) -> str:
        terms = " + ".join(f"{term.weight:g} * {term.name}" for term in self.source.terms)
        return f"<rubric {terms}, of ({', '.join(['reply', *self.columns])})>"


def variable_for(column: str) -> str:
    name = re.sub(r"\W|^(?=\d)", "_", column)
    return f"{name}_" if keyword.iskeyword(name) or name == "reply" else name


def alone(reward: RubricReward, reply: Reply, row: Row) -> float | None:
    """A proof about this holds at any position of any batch: see `prover.rubric_batches`."""
    return reward.totals([(reply, row)])[0]


def left_out(reward: RubricReward, column: str) -> Any:
    value = dict(reward.optional)[column]
    line = f"`{column}` was left out, and taken to be {reprlib.repr(value)}"
    if column in reward.guessed:
        line += f"; {reward.type_note(column)} until you give `data=` or `types=`"
    if (kept := receipts.get()) is not None and not any(each() == [line] for each in kept):
        kept.insert(0, lambda: [line])
    return fresh(value)


def copied(value: Any) -> Any:
    """For a reward that changes its arguments. The prover follows such a change, or refuses it."""
    return fresh(value)


def wrong_arguments(reward: RubricReward) -> NoReturn:
    """No fault of the reward's, so it refutes nothing, even if the claim catches the error."""
    if receipts.get() is None:  # no claim is being tried
        raise TypeError(misuse(reward))
    cannot_call(misuse(reward))


def misuse(reward: RubricReward) -> str:
    takes = ", ".join(["the reply", *reward.columns])
    return f"the rubric {reward.__name__} is given the wrong arguments: it takes {takes}"


def begin(reward: RubricReward, rollouts: Sequence[Rollout]) -> None:
    """Here the prover takes in what the load assumed, and stops at what it left in doubt."""


def record(
    reward: RubricReward,
    rollouts: Sequence[Rollout],
    by_term: Sequence[Sequence[float | None]],
    totals: Sequence[float | None],
) -> None:
    def lines() -> list[str]:
        terms, found = reward.source.terms, []
        for k, ((reply, _), total) in enumerate(zip(rollouts, totals, strict=True)):
            parts = (f"{x.weight:g} * {x.name} {y[k]}" for x, y in zip(terms, by_term, strict=True))
            shown = repr(reply) if len(repr(reply)) <= 60 else f"{reply!r:.57}..."
            found.append(
                f"{shown} earns {total}" + (f" = {' + '.join(parts)}" if terms[1:] else "")
            )
        source = reward.source
        passed = [x.note for term in terms for x in term.stand_ins]
        return [*found[:_MOST_RECEIPTS], *source.doubts, *source.stood_in, *passed]

    if (kept := receipts.get()) is not None and len(kept) < _MOST_RECEIPTS:
        kept.append(lines)


def value_of(source: Rubric, rows: Sequence[Row] | None = None) -> RubricReward:
    """The columns' types are those that were given, or else those in the rows, or else guessed."""
    if rows:
        source.fit(rows[0])
        for doubt in omissions.unmet(source, rows[0]):
            source.doubt(doubt)
    first = dict(rows[0]) if rows else source.made_up_row("42", every_column=True)
    read, keys = source.uses_with(first), source.key_columns
    uses = {name: read[name] for name in (*keys, *read) if name in read}
    hints = []
    for name, use in uses.items():
        if rows:
            hints.append(schema.of_values([row.get(name) for row in rows], use, name))
            if use.written and hints[-1] != use.written:
                source.note(f"not every `{name}` in the data is a {use.written}, so it is widened")
        elif name == "prompt" and isinstance(first[name], list):
            hints.append(use.written or schema.MESSAGES)
        else:
            hints.append(schema.of_use(use, name))
    return RubricReward(
        source,
        source.calls(first),
        source.weights,
        tuple(uses),
        tuple(hints),
        optional=tuple((name, first[name]) for name in uses if name not in keys),
        example=tuple(first.items()),
        others=tuple((name, value) for name, value in first.items() if name not in uses),
        guessed=() if rows else tuple(name for name, use in uses.items() if not use.written),
        assumed=tuple(omissions.of(source, first, rows)),
    )


def rubric(
    functions: Any,
    weights: Sequence[float] | None = None,
    *,
    data: str | PathLike[str] | Sequence[Row] | None = None,
    config: str | PathLike[str] | Mapping[str, Any] | None = None,
    types: Mapping[str, str] | None = None,
    given: Mapping[str, Any] | None = None,
    expressions: Mapping[str, str] | None = None,
    trainer: str | None = None,
    reply: str | None = None,
    whole: bool = False,
) -> RubricReward:
    """The reward that a trainer pays, as a function of one reply and the columns that it reads.

    Args:
        functions: `reward_funcs` itself; or a target as `rewardspec check` takes it, or a list of
            them. A training script alone gives its own `reward_funcs` and `reward_weights`, and is
            not run. A path is relative to the calling file, or else to the working folder.
        weights: `reward_weights`.
        data: The dataset, or some rows. It says which columns there are, and their types.
        config: The YAML file that a script's parser reads, or its settings. `{}` is for a run
            with the script's defaults.
        types: The types of columns, as `--type` takes them.
        given: Fixed arguments.
        expressions: More of them, as `--given` takes them: expressions in the first target's file.
        trainer: The convention, where the parameters' names do not tell it.
        reply: The parameter that takes the reply, likewise.
        whole: Import the targets' files as Python does.
    """
    folder = Path(sys._getframe(1).f_globals.get("__file__", "")).parent

    def located(path: str | PathLike[str]) -> str:
        return str(folder / path) if (folder / path).is_file() else str(path)

    listed = [functions] if isinstance(functions, str) else functions
    options: dict[str, Any] = {"trainer": trainer, "reply": reply, "types": types}
    if isinstance(listed, list | tuple) and listed and all(isinstance(x, str) for x in listed):
        names = ["".join((located(x), y, z)) for x, y, z in (x.partition(":") for x in listed)]
        options["config"] = Path(located(config)) if isinstance(config, str | PathLike) else config
        source = load_rubric(
            names, weights, given=expressions, values=given, whole=whole, **options
        )
    elif expressions or whole or config is not None:
        raise SpecError("`config`, `expressions` and `whole` are for targets that name a file")
    else:
        members = targets.members_of(functions, "the first argument of `rubric`")
        source = rubric_of(members, weights, given=given, **options)
    if isinstance(data, str | PathLike):
        data = read_rows(located(data), source)
    elif data is not None and not len(data):
        raise SpecError("the data of a rubric has no rows")
    made.note(reward := value_of(source, None if data is None else list(data)))
    return reward
