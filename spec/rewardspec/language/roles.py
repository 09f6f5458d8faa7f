"""What each field of a facts model means to the reward. Type checkers see `Gate[bool]` as `bool`."""

import inspect
from collections.abc import Callable
from enum import Enum
from typing import Annotated, Any, TypeVar, get_args, get_origin, get_type_hints

from rewardspec.language.errors import SpecError


class Role(Enum):
    VALIDITY = "Validity"
    SUBSTANCE = "Substance"
    GROUNDING = "Grounding"
    GATE = "Gate"
    PENALTY = "Penalty"
    FORMAT = "Format"
    GIVEN = "Given"


T = TypeVar("T")

Validity = Annotated[T, Role.VALIDITY]
"""The response could be read at all. False must give exactly 0."""
Substance = Annotated[T, Role.SUBSTANCE]
"""Something that the response got right. False or 0 means nothing was."""
Grounding = Annotated[T, Role.GROUNDING]
"""How far the response rests on its source."""
Gate = Annotated[T, Role.GATE]
"""A check that can only take credit away. True is open."""
Penalty = Annotated[T, Role.PENALTY]
"""Something that the response did wrong. More is worse."""
Format = Annotated[T, Role.FORMAT]
"""Presentation, which earns nothing without Substance."""
Given = Annotated[T, Role.GIVEN]
"""A value that the task or the configuration sets, and the response does not."""


def declared_roles(record: type) -> dict[str, Role]:
    """The role of each field of a record class that declares one."""
    fields = getattr(record, "model_fields", None)
    hints = (
        {name: (field.annotation, *field.metadata) for name, field in fields.items()}
        if fields is not None
        else {name: (hint,) for name, hint in get_type_hints(record, include_extras=True).items()}
    )
    roles = {}
    for name, parts in hints.items():
        found = set().union(*map(_roles_in, parts))
        if len(found) > 1:
            names = " and ".join(sorted(role.value for role in found))
            raise SpecError(f"{record.__name__}.{name} has two roles, {names}; keep one")
        if found:
            roles[name] = found.pop()
    return roles


def parameter_role(function: Callable[..., Any], name: str) -> Role | None:
    # Not at the top: pytest loads this module in every project, and that one brings pydantic.
    from rewardspec.language.annotations import resolve

    hint = resolve(function, inspect.signature(function).parameters[name])
    return next(iter(_roles_in(hint)), None)


def _roles_in(hint: Any) -> set[Role]:
    if isinstance(hint, Role):
        return {hint}
    if type(hint).__name__ == "TypeAliasType":
        return _roles_in(hint.__value__)
    return set().union(*map(_roles_in, get_args(hint))) if get_origin(hint) else set()
