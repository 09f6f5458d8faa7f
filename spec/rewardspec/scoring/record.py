"""The stored account of one score. Every later release must still read it."""

import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, TypeAdapter
from pydantic_core import to_jsonable_python

from rewardspec.judge import Consultation
from rewardspec.language.annotations import adapter_of, resolve
from rewardspec.language.spec import Spec
from rewardspec.scoring.reading import Loss, Passage

RECORD_KEY = "rewardspec"
"""Where a verifiers trace keeps its record, in `info`."""
ENV_KEY = "rewardspec_env"
"""Where it keeps the settings of the Env that ran it."""
PLANNED_KEY = "rewardspec_planned"
"""Where it keeps the number of rollouts that its run was to have."""


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_inf_nan="strings")

    format: Literal[1] = 1
    spec: str
    """The Spec's name."""
    spec_path: str | None = None
    """`module:variable`, if the Spec is a variable of the module that defines its reward."""
    reward_fingerprint: str
    extraction_fingerprint: str
    environment_fingerprint: str | None = None
    """Of the files of the verifiers environment, if one did the scoring."""
    key_fingerprint: str | None = None
    """Of the answer key that such an environment checked the reply against."""
    reward: float
    ungated_reward: float
    """The reward before the judge."""
    valid: bool
    """Whether every Validity fact is true."""
    facts: Any
    """The facts that were paid, after the judge, as JSON."""
    settings: dict[str, Any] = {}
    """The reward's other arguments, defaults included, as JSON."""
    terms: dict[str, float] = {}
    metrics: dict[str, float] = {}
    losses: tuple[Loss, ...] = ()
    passages: tuple[Passage, ...] = ()
    texts: dict[str, str] = {}
    details: dict[str, Any] = {}
    judge: Consultation | None = None

    @property
    def judge_error(self) -> str | None:
        """Why the judge gave no decision, if it was asked and gave none."""
        return self.judge.error if self.judge else None

    @classmethod
    def load(cls, stored: Mapping[str, Any]) -> "Record":
        """Read a stored record. Raises ValueError for a damaged one, or one of a later format."""
        version = stored.get("format") if isinstance(stored, Mapping) else None
        if version is None:
            raise ValueError("this is not a rewardspec record: it has no format")
        if version != 1:
            raise ValueError(f"this record has format {version!r}; upgrade rewardspec to read it")
        return cls.model_validate(stored)

    def dump(self) -> dict[str, Any]:
        """The record as values of strict JSON."""
        try:
            text = self.model_dump_json()
        except ValueError:  # a lone surrogate in the model's text, which UTF-8 cannot hold
            text = self.model_validate(encodable(self.model_dump())).model_dump_json()
        stored: dict[str, Any] = json.loads(text)
        return stored

    def arguments(self, spec: Spec[...]) -> dict[str, Any]:
        """The stored facts and settings as a reward's arguments. Raises ValueError on a misfit."""
        adapters = _adapters(spec)
        first, *others = adapters
        if unknown := self.settings.keys() - others:
            raise ValueError(f"{spec.name} has no setting `{min(unknown)}`")
        return {
            name: adapters[name].validate_json(json.dumps(value), strict=False, by_name=True)
            for name, value in {first: self.facts, **self.settings}.items()
        }

    def recompute(self, spec: Spec[...]) -> float:
        """What a reward pays for the stored facts and settings."""
        (_, facts), *settings = self.arguments(spec).items()
        return spec(facts, **dict(settings))


def to_json(spec: Spec[...], parameter: str, value: Any) -> Any:
    """An argument of the reward, in the form that a record stores."""
    # By way of Python values: the facts' own JSON form would turn an infinity into null.
    plain = _adapters(spec)[parameter].dump_python(value, round_trip=True, by_alias=False)
    return to_jsonable_python(plain)


@lru_cache(maxsize=64)
def _adapters(spec: Spec[...]) -> dict[str, TypeAdapter[Any]]:
    parameters = spec.signature.parameters
    return {name: adapter_of(resolve(spec.score, each)) for name, each in parameters.items()}


def encodable(value: Any) -> Any:
    """Plain data with `?` for each lone surrogate. A pair that a stream split is joined again."""
    if isinstance(value, str) and not value.isascii():
        joined = value.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
        return joined.encode(errors="replace").decode()
    if type(value) is dict:
        return {encodable(key): encodable(item) for key, item in value.items()}
    return type(value)(map(encodable, value)) if type(value) in (list, tuple) else value
