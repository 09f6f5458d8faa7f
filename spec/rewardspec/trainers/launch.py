"""The settings that a training script takes from its command line or from a YAML file.

Its parser gives it the settings' defaults, and over them those of `--config`.
"""

import argparse
import ast
import contextlib
import dataclasses
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rewardspec.language.errors import SpecError
from rewardspec.source.origin import is_users
from rewardspec.trainers.errors import Base, Unavailable
from rewardspec.trainers.slicing import package_of

CAP = "max_completion_length"
"""The setting that limits a reply's tokens."""
_PARSERS = {("trl", "TrlParser"), ("transformers", "HfArgumentParser")}


@dataclass
class Parsed:
    """What some statements did with settings."""

    names: set[str] | None = None
    """Those that their parsers know, if they have used one."""
    takes_any: bool = False
    """Whether some of a parser's classes are not installed, so that any name may be theirs."""
    doubts: list[str] = field(default_factory=list)

    def know(self, names: Iterable[str]) -> None:
        self.names = {*(self.names or ()), *names}

    def notes(self, file: str) -> Iterator[str]:
        if not current.settings:
            yield f"the settings of {file} have their defaults; give your run's with --config FILE.yaml"
            return
        yield f"the settings of {file} are those of --config, or else their defaults"
        known = {*(self.names or ()), "reward_weights"}
        if not self.takes_any and (odd := [x for x in current.settings if x not in known]):
            yield f"{file} has no setting `{'`, `'.join(odd)}`, which --config gives"


@dataclass
class _Launch:
    settings: Mapping[str, Any] = field(default_factory=dict)
    parsed: Parsed = field(default_factory=Parsed)
    may_guess: bool = False
    """Whether what the run's settings leave open is guessed, for a search, and not asked for."""
    guesses: list[str] = field(default_factory=list)
    """A note for each setting that a reward's maker, or the reward later, took from the project."""


current = _Launch()


def read_config(file: Path) -> dict[str, Any]:
    import yaml

    try:
        settings = yaml.safe_load(file.read_bytes())
    except (OSError, yaml.YAMLError, RecursionError) as error:
        raise SpecError(f"{file} cannot be read: {' '.join(str(error).split())}") from None
    if not isinstance(settings, dict):
        raise SpecError(f"{file} holds no settings, such as `reward_weights: [1, 0.5]`")
    return {str(name).lstrip("-").replace("-", "_"): value for name, value in settings.items()}


def _needed(name: str) -> Unavailable:
    return Unavailable(f"the setting `{name}` has no default here; give it in --config FILE.yaml")


@contextlib.contextmanager
def parsing() -> Iterator[Parsed]:
    real = vars(argparse.ArgumentParser)["parse_known_args"]

    def parse(parser: argparse.ArgumentParser, args: Any = None, namespace: Any = None) -> Any:
        if args:
            return real(parser, args, namespace)
        required = [each for each in vars(parser)["_actions"] if each.required]
        for action in required:
            action.required, action.default = False, _needed(action.dest)
        found, rest = real(parser, [], namespace)
        for action in (x for x in vars(parser)["_actions"] if x.dest in current.settings):
            value = current.settings[action.dest]
            is_text = isinstance(value, str) and callable(action.type)
            setattr(found, action.dest, action.type(value) if is_text else value)
        current.parsed.know(vars(found))
        return found, rest

    outer, current.parsed = current.parsed, Parsed()
    setattr(argparse.ArgumentParser, "parse_known_args", parse)  # noqa: B010
    try:
        yield current.parsed
    finally:
        setattr(argparse.ArgumentParser, "parse_known_args", real)  # noqa: B010
        current.parsed = outer


def imported_parser(node: ast.stmt) -> str | None:
    """The name that this statement gives to a parser of dataclasses."""
    if isinstance(node, ast.ImportFrom) and (package_of(node), node.names[0].name) in _PARSERS:
        return node.names[0].asname or node.names[0].name
    return None


class _Partial:
    """Settings of which some belong to a class that is not installed."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        current.parsed.doubts.append(f"the default of the setting `{name}` is not known here")
        return _needed(name)


def is_settings(value: Any) -> bool:
    return isinstance(value, argparse.Namespace | _Partial)


def _settings(cls: Any, given: Mapping[str, Any]) -> Any:
    """An instance whose library's own checks, which look for devices, have not run."""
    is_class = isinstance(cls, type) and dataclasses.is_dataclass(cls)
    is_partial = not is_class or issubclass(cls, Base)
    values = {}
    for each in dataclasses.fields(cls) if is_class else ():
        if each.default_factory is not dataclasses.MISSING:
            values[each.name] = each.default_factory()
        else:
            is_missing = each.default is dataclasses.MISSING
            values[each.name] = _needed(each.name) if is_missing else each.default
    current.parsed.know(values)
    current.parsed.takes_any |= is_partial
    values |= {name: value for name, value in given.items() if is_partial or name in values}
    for each in dataclasses.fields(cls) if is_class else ():
        if "float" in str(each.type) and isinstance(given.get(each.name), str):
            values[each.name] = float(given[each.name])  # YAML takes `1e-3` for text
    made: Any = cls if is_class else _Partial
    settings = object.__new__(
        type(cls.__name__, (cls, _Partial), {}) if is_class and is_partial else made
    )
    for name, value in values.items():
        object.__setattr__(settings, name, value)
    finish = getattr(getattr(made, "__post_init__", None), "__code__", None)
    if finish and is_users(finish.co_filename):
        try:
            settings.__post_init__()
        except Exception as error:
            current.parsed.doubts.append(f"{cls.__name__}.__post_init__ fails here: {error}")
    return settings


class Parser:
    """As TRL's and transformers' parsers, but it needs neither, nor a model's or dataset's name."""

    def __init__(self, dataclass_types: Any = (), **keywords: Any) -> None:
        is_several = isinstance(dataclass_types, list | tuple)
        self._classes = list(dataclass_types) if is_several else [dataclass_types]

    def parse_args_into_dataclasses(
        self, *args: Any, return_remaining_strings: bool = False, **keywords: Any
    ) -> tuple[Any, ...]:
        parsed = self.parse_dict({})
        return (*parsed, *([[]] if return_remaining_strings else []))

    parse_args_and_config = parse_args_into_dataclasses

    def parse_args(self) -> Any:
        parts = self.parse_dict({})
        merged: Any = _Partial() if current.parsed.takes_any else argparse.Namespace()
        vars(merged).update(item for each in parts for item in vars(each).items())
        return merged

    def parse_dict(self, args: Mapping[str, Any], **keywords: Any) -> tuple[Any, ...]:
        return tuple(_settings(each, {**current.settings, **args}) for each in self._classes)

    def parse_yaml_file(self, yaml_file: str, **keywords: Any) -> tuple[Any, ...]:
        return self.parse_dict({} if current.settings else read_config(Path(yaml_file)))

    def parse_json_file(self, json_file: str, **keywords: Any) -> tuple[Any, ...]:
        return self.parse_yaml_file(json_file)
