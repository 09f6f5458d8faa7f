"""Finds something to pass for each parameter that neither the trainer nor a column of its name fills."""

from dataclasses import replace
from types import SimpleNamespace
from typing import TYPE_CHECKING

from rewardspec.trainers import columns, conventions, project_values, reward_managers, stand_ins
from rewardspec.trainers.arguments import (
    LENGTH,
    NOT_COLUMNS,
    Column,
    ExtraInfo,
    Inside,
    Layout,
    Prompt,
    Record,
    Row,
    constant,
)
from rewardspec.trainers.errors import CannotCall, Unavailable
from rewardspec.trainers.stand_ins import StandIn
from rewardspec.trainers.tokenizer import Tokenizer, is_tokenizer_name
from rewardspec.trainers.usage import Use

if TYPE_CHECKING:
    from rewardspec.trainers.terms import Term


def fill_settings(term: "Term") -> None:
    """For the parameters that no row could fill."""
    convention = term.convention
    for name in term.named.keys() - convention.passes if convention.name == "verl" else ():
        if columns.kind_of(term.use(name)) in (int, float) and not LENGTH.fullmatch(name):
            term.passes.pop(name, None)  # a weight, which must not be made up
    passed = {*term.passes, *convention.shared, *term.given}
    required = [k for k, p in term.named.items() if k not in passed and p.default is p.empty]
    if missing := [x for x in required if not (_stand_in(term, x) or _from_project(term, x))]:
        raise CannotCall(
            f"{term.place}: {term.name} takes `{'`, `'.join(missing)}`, which"
            f" {convention.name} passes only from its settings; add"
            f" {' '.join(f'--given {name}=VALUE' for name in missing)}"
        )
    for name, use in term.rest.keys.items() if convention.name.startswith("verl") else ():
        if use.required and name not in passed:  # verl's `reward_kwargs`
            _from_project(term, name)
    if "args" in convention.shared and "args" not in term.given:  # slime's
        _settings_object(term, "args")
    for name in [x for x in term.passes if is_tokenizer_name(x)]:
        if term.use(name).is_read or term.batch_uses[name].is_read:
            _stand_in(term, name)  # no column holds one


def fit(term: "Term", row: Row) -> None:
    """For the parameters that no column of such rows fills."""
    layout = Layout(tuple(row), chat=False)
    replaced = term.bound & row.keys() - {*term.named, *term.given, *NOT_COLUMNS}
    for name in sorted(replaced) if term.convention.columns else ():
        term.unbind(name)
        term.passes[name] = Column(name)
        term.uses[name] = term.batch_uses[name] = Use(whole=True)
    for name, argument in list(term.passes.items()):
        use = term.use(name)
        if type(argument) is Prompt:
            is_text = isinstance(row.get(argument.find(layout) or "", ""), str)
            if term.convention.name == "plain" and is_text and _reads_columns(use, row):
                term.passes[name] = _whole_row(use, row)  # as in `problem["answer"]`
        elif type(argument) is Column and not argument.default and name not in row:
            _fill(term, name, argument, row)
        elif isinstance(argument, ExtraInfo) and term.is_guessed and not argument.lengths:
            term.passes[name] = replace(argument, lengths=_lengths(term, use, row))
    is_own_loop = term.settings or any(type(x) is Record for x in term.passes.values())
    if is_own_loop and term.is_guessed and term.convention is conventions.VERIFIERS:
        term.convention = replace(term.convention, name="plain")  # verifiers passes neither


def _fill(term: "Term", name: str, argument: Column, row: Row) -> None:
    layout, use = Layout(tuple(row), chat=False), term.use(name)
    alias, reads_columns = argument.find(layout), _reads_columns(use, row)
    is_own = term.convention.name in ("plain", "batch", "verl")
    bags = [x for x in conventions.BAGS if isinstance(row.get(x), dict) and name in row[x]]
    if alias and (isinstance(row[alias], dict) or not reads_columns):
        return
    if reads_columns or (conventions.is_row_name(name) and not argument.optional):
        term.passes[name] = _whole_row(use, row)
    elif bags and is_own and not argument.is_setting:
        term.passes[name] = Inside(bags[0], name)
        term.notes.append(f"`{name}` is read from `{bags[0]}`")
    elif is_own and not argument.optional and _is_length(name):
        term.passes[name] = conventions.REPLY_LENGTH
    elif not term.batch_uses[name].is_read or argument.is_setting:
        return
    elif argument.optional:
        _from_own_trainer(term, name)
    elif _stand_in(term, name) or _from_own_trainer(term, name):
        return
    elif name not in term.named and name in term.rest.keys:
        if not conventions.is_key_name(name):  # the lookup may lie on a branch never taken
            term.passes[name] = replace(argument, optional=True)
            term.lacks[name] = argument.missing_from(layout)
    else:
        if is_own or (term.convention.batch and not term.is_open) or term.has_no_trainer:
            term.passes[name] = argument = replace(argument, aliases=_aliases(term, name, row))
        if not argument.find(layout) and not term.is_of_verifiers:
            _from_project(term, name)


def _is_length(name: str) -> bool:
    return any(map(LENGTH.fullmatch, (name, name[:-1])))


def _aliases(term: "Term", name: str, row: Row) -> tuple[str, ...]:
    layout = Layout(tuple(row), chat=False)
    read = (x for key, x in term.passes.items() if term.use(key).is_read)
    needed = [x for x in read if type(x) is Column and not x.optional]
    taken = {x.find(layout) for x in needed}
    has_key = any(x != name and x in row and conventions.is_key_name(x) for x in term.named)
    is_only = len(needed) == 1 and not (has_key or stand_ins.is_choice(name, term.use(name)))
    likely = conventions.columns_for(name, row, is_only)
    return tuple(x for x in likely if x not in taken)


def _stand_in(term: "Term", name: str) -> bool:
    """For a parameter that seems to be one of the trainer's usual settings."""
    if (value := stand_ins.for_setting(name, term.batch_uses.get(name) or Use())) is None:
        return False
    term.passes.pop(name, None)
    if _settings_object(term, name):
        return True
    if isinstance(value, Unavailable | Tokenizer):
        term.settings[name] = constant(value)
    elif found := name.startswith("max_") and project_values.value_of(
        name, term.place.file, lambda each: type(each) is int and each > 0
    ):
        term.settings[name] = StandIn(name, found.value, found.place)
    else:
        term.settings[name] = StandIn(name, value)
    if isinstance(value, Tokenizer):
        term.notes.append(f"{value.note(name)}; give yours with --given {name}=VALUE")
    return True


def _settings_object(term: "Term", name: str) -> bool:
    use = term.batch_uses.get(name) or Use()
    if not (stand_ins.holds_settings(name) and (use.attributes or use.keys)):
        return False
    why = f"it uses `{name}`, which no column fills; add --given {name}=VALUE"
    term.settings[name] = constant(stand_ins.Settings(why, term.place.file, term.guesses.append))
    term.stood_in.append(stand_ins.Settings.note(name))
    return True


def _from_project(term: "Term", name: str) -> bool:
    """For a weight, a threshold or a mode, the value that the project runs with."""
    use = term.batch_uses.get(name) or term.rest.keys.get(name) or Use()
    if conventions.is_key_name(name) and not stand_ins.is_choice(name, use):
        return False
    if not (guess := stand_ins.from_project(name, use, term.place.file)):
        return False
    term.passes.pop(name, None)
    term.given[name] = guess.value
    term.guesses.append(f"{guess.note}; give yours with --given {name}=VALUE")
    return True


def _from_own_trainer(term: "Term", name: str) -> bool:
    """For a number that the project's subclass of TRL's trainer works out as it runs."""
    use = term.use(name)
    is_step = type(stand_ins.for_setting(name, term.batch_uses[name])) is int
    is_numbers = columns.kind_of(use.item or use) in (int, float)
    if term.convention is not conventions.TRL or conventions.is_key_name(name):
        return False
    if not (is_step or is_numbers or _is_length(name)):
        return False
    if not (place := project_values.passing(name, term.place.file)):
        return False
    if is_step and not term.batch_uses[name].positions:
        return _stand_in(term, name)
    if _is_length(name):
        term.passes[name], shown = conventions.REPLY_LENGTH, "the reply's number of tokens"
    else:
        value = columns.ordinary(name, use)
        term.passes[name], shown = constant(value), repr(value)
    term.stood_in.append(f"{place} passes `{name}`; with no such column, {shown} stands in for it")
    return True


def _lengths(term: "Term", use: Use, row: Row) -> tuple[str, ...]:
    """The keys of `extra_info` that only a fork of verl would fill with the reply's length."""
    held = row.get("extra_info") or ()
    found = []
    for key in (x for x in use.keys if LENGTH.fullmatch(x) and x not in held):
        said = f"`extra_info[{key!r}]` is the reply's number of tokens"
        if place := reward_managers.adding(term.place.file, key):
            term.notes.append(f"{said}, as {place} sets it")
        elif use.keys[key].required:
            term.stood_in.append(f"{said}, though verl itself and the data have no such key")
        else:
            continue
        found.append(key)
    return tuple(found)


def _reads_columns(use: Use, row: Row) -> bool:
    needed = {key for key, part in use.keys.items() if part.required}
    return bool(row.keys() & {*use.keys, *use.attributes}) and needed <= row.keys()


def _whole_row(use: Use, row: Row) -> Record:
    # Code that was not followed may well read the key.
    read = [
        x
        for x in row
        if x in (*use.keys, *use.attributes) or (use.whole and conventions.is_key_name(x))
    ]
    is_object = use.attributes.keys() & row.keys() and not use.keys
    fields = {name: Column(name) for name in read}
    return Record(fields, SimpleNamespace if is_object else dict, others=True)
