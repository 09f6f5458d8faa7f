"""The checkers and judges that `--outside` names. They are never run."""

import functools
import inspect
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from rewardspec.language.annotations import domain_of
from rewardspec.language.errors import SpecError
from rewardspec.prover.search import raw_inputs
from rewardspec.trainers import Rubric
from rewardspec.trainers.rubric import type_named


@dataclass(frozen=True)
class Checker:
    name: str
    returns: str
    owner: Any
    """The module or class that holds it, under the last part of its name."""
    same_answers: bool = False

    @property
    def attribute(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def function(self) -> Any:
        return getattr(self.owner, self.attribute)


def _homes(rubric: Rubric) -> list[Any]:
    """The modules of the targets and of the functions that they reach."""
    names = (each.__globals__.get("__name__", "") for each in rubric.functions)
    return list(dict.fromkeys([*rubric.modules, *filter(None, map(sys.modules.get, names))]))


def checkers(
    rubric: Rubric, outside: Mapping[str, str], same_answers: bool = False
) -> list[Checker]:
    """Each name is looked up in the reward's modules, and then among their classes' methods."""
    homes = _homes(rubric)
    classes = [x for home in homes for x in vars(home).values() if isinstance(x, type)]
    found = []
    for name, returns in outside.items():
        type_named(returns, "--outside")
        first, *rest = name.split(".")
        owner = next((each for each in (*homes, *classes) if first in vars(each)), None)
        path = [first, *rest][:-1]
        if owner is None and rest:  # a library that the reward takes names from
            owner, path = sys.modules.get(first), path[1:]
        for part in path:
            owner = getattr(owner, part, None)
        checker = Checker(name, returns, owner, same_answers)
        if owner is None or not callable(getattr(owner, checker.attribute, None)):
            raise SpecError(f"--outside {name} has no effect: the reward uses no such function")
        found.append(checker)
    return found


def _giving(returns: Any, real: Callable[..., Any]) -> Callable[..., Any]:
    domain = domain_of(returns)

    def answer(*args: Any, **keywords: Any) -> Any:
        return raw_inputs.build(domain, raw_inputs.simplest(domain))

    async def later(*args: Any, **keywords: Any) -> Any:
        return answer()

    stand_in = later if inspect.iscoroutinefunction(real) else answer
    return functools.wraps(real)(stand_in) if inspect.isroutine(real) else stand_in


def stand_in(rubric: Rubric, outside: Mapping[str, str]) -> None:
    """Replace each checker, in this process, by one that gives the simplest value of its type."""
    for checker in checkers(rubric, outside):
        real = checker.function
        replacement: Any = _giving(type_named(checker.returns, "--outside"), real)
        held = inspect.getattr_static(checker.owner, checker.attribute, None)
        is_static = isinstance(held, staticmethod | classmethod)
        setattr(
            checker.owner,
            checker.attribute,
            staticmethod(replacement) if is_static else replacement,
        )
        for home in _homes(rubric) if held is real else ():
            for name in [name for name, value in vars(home).items() if value is real]:
                setattr(home, name, replacement)
