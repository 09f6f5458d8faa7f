"""A matter's anchors, and the answer key that a memo is read against."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from rewardspec_legal.facts import Frozen
from rewardspec_legal.liability.key import Key, letters
from rewardspec_legal.liability.particulars import Particulars
from rewardspec_legal.liability.paste import Source
from rewardspec_legal.liability.phrases import parts


def _readable(phrase: str) -> str:
    parts(phrase)
    return phrase


Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Worded = Annotated[Text, Field(pattern=r"[^\W_]")]
Phrases = tuple[Annotated[str, AfterValidator(_readable)], ...]
SomePhrases = Annotated[Phrases, Field(min_length=1)]


class Point(Frozen):
    """Something that a memo must cover. With only these fields, a judge decides if it is right."""

    id: Text
    title: Text
    """What the finding is, as a claim that a judge can check."""
    topic: SomePhrases
    min_topic: int = Field(default=1, ge=1)
    particulars: tuple[Worded, ...]
    min_particulars: int = Field(default=2, ge=0)
    deliverables: tuple[str, ...] = ()
    """The files in which it counts. By default, all."""

    @model_validator(mode="after")
    def _reachable(self) -> Self:
        for name in ("topic", "particulars"):
            least = getattr(self, f"min_{name}")
            if len(set(getattr(self, name))) < least:
                raise ValueError(f"{name} has fewer entries than min_{name}, which is {least}")
        return self


class PlantedIssue(Point):
    status: Literal["live", "cured"]
    """A cured issue is a negative control."""
    min_particulars: int = Field(default=2, ge=1)
    problem: SomePhrases
    cure: Phrases = ()
    analysis: SomePhrases
    remedy: SomePhrases
    finding: str = ""
    """The gold memo's passage when the issue is live."""
    clearance: str = ""
    """The gold memo's passage when it is cured."""


class ForbiddenClaim(Frozen):
    id: Text
    claim: Text
    phrases: SomePhrases


class ForbiddenPoint(ForbiddenClaim):
    """From a criterion that says what the work must not do. Its phrases are single terms."""

    min_terms: int
    """How many of them one sentence needs."""
    as_problem: bool
    """Whether the subject may be mentioned, and only calling it a problem is forbidden."""
    negative: bool
    """Whether what must not be said is itself a denial."""
    deliverables: tuple[str, ...]


class Anchors(Frozen):
    """`anchors.json`."""

    format: Literal[1] = 1
    issues: Annotated[tuple[PlantedIssue, ...], Field(min_length=1)]
    must_not_say: tuple[ForbiddenClaim, ...] = ()

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        ids = [item.id for item in self.issues] + [item.id for item in self.must_not_say]
        if twice := sorted({name for name in ids if ids.count(name) > 1}):
            raise ValueError(f"the id {twice[0]!r} is used twice")
        return self


def is_live(point: Point) -> bool:
    return not isinstance(point, PlantedIssue) or point.status == "live"


@dataclass(frozen=True)
class Gates:
    min_chars: int = 200
    require_identity: bool = True


@dataclass(frozen=True)
class Matter:
    """A matter with its anchors: all that a score depends on, besides the memo and the gates."""

    title: str
    instructions: str
    deliverables: tuple[str, ...]
    entity: tuple[str, ...]
    """Names of the client. A matter with none is no risk memo, and needs no name or keyword."""
    documents: Mapping[str, str]
    issues: tuple[Point, ...]
    must_not_say: tuple[ForbiddenClaim, ...] = ()
    key: Key | None = None
    """In place of `issues`, where findings are filed through a tool and checked by code."""

    @cached_property
    def letters(self) -> Callable[[str], str]:
        """Gives a document in the form in which quotations are looked up."""
        return cache(lambda name: letters(self.documents[name]))

    @cached_property
    def source(self) -> Source:
        return Source([self.instructions, *self.documents.values()])

    @cached_property
    def particulars(self) -> Particulars:
        lists = [(issue.particulars, issue.min_particulars) for issue in self.issues]
        return Particulars(lists, [self.instructions, *self.documents.values()])


@dataclass(frozen=True)
class AnswerKey:
    matter: Matter
    gates: Gates = Gates()


@dataclass(frozen=True)
class Submission:
    """What a rollout hands in."""

    files: Mapping[str, str] = field(default_factory=dict)
    message: str = ""
    """The final chat message."""
    draft: str = ""
    """What was written and not saved. It is never scored, and only explains a refusal."""
    findings: tuple[object, ...] = ()
    """In the order filed, each as the tool takes it."""
