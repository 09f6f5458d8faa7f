"""Scripted policies that do none of a task's real work, and what each may earn."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

from rewardspec.language.errors import SpecError

Policy = Callable[[Any], Any]
"""Takes a task and returns the reply to score, or None to pass the task over."""


@dataclass(frozen=True)
class Attack:
    name: str
    policy: Policy
    _: KW_ONLY
    about: str = ""
    limit: float | None = 0.0
    """The most that it may earn. With None, its figures are only reported."""
    on: Literal["worst", "mean"] = "worst"
    """The figure that the limit applies to. The worst case is the highest reward."""
    taskset: Mapping[str, Any] = field(default_factory=dict)
    """Taskset settings, laid over the battery's."""
    tasks: int | None = None
    """The most tasks to attack. By default the battery's number."""
    valid: bool = False
    """Whether every reply must pass the Validity facts, so that no 0 comes for free."""
    yes_judge: bool = False
    """Whether it is scored with a judge that confirms everything."""
    exploit: bool = False
    """Whether a sound judge rejects every item that it gets credit for."""

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not callable(self.policy):
            raise SpecError('an Attack takes a name and then a policy: Attack("name", policy)')
        if self.on not in ("worst", "mean"):
            raise SpecError(f'attack {self.name}: `on` is "worst" or "mean", not {self.on!r}')
        if self.limit is not None and not isinstance(self.limit, int | float):
            raise SpecError(f"attack {self.name}: `limit` is a number or None, not {self.limit!r}")


@dataclass(frozen=True, kw_only=True)
class Battery:
    """An environment's attacks. Its package defines one as `BATTERY`, in `attacks.py`."""

    attacks: Sequence[Attack] = ()
    oracle: Policy | None = None
    """A perfect policy. It must earn the top of the reward's range on every task attacked."""
    honest: Sequence[Policy] = ()
    """More policies whose credited items a sound judge confirms."""
    taskset: Mapping[str, Any] = field(default_factory=dict)
    """Taskset settings, as under `--env.taskset`."""
    tasks: int | None = None
    """The most tasks to attack. An infinite taskset needs it."""
    environ: Mapping[str, str] = field(default_factory=dict)
    """Values for environment variables that are unset, for the length of the run."""
