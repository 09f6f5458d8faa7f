"""Format 2: `matter.toml` and `documents/`. An issue's status is computed from the blanks."""

import random
import re
import tomllib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import jinja2
from jinja2.sandbox import ImmutableSandboxedEnvironment
from pydantic import AfterValidator, Field, StringConstraints, model_validator

from agent_liability_gym.anchored import FILE_NAME
from agent_liability_gym.documents import read_document
from agent_liability_gym.files import blamed_on, document_files, read_text
from agent_liability_gym.marks import ARGUABLE, Document
from agent_liability_gym.values import Name, functions, magnitude, printable
from agent_liability_gym.variants import LEAST_OF_EACH, TwoWords, draw_live, renamed
from rewardspec_legal.facts import Frozen
from rewardspec_legal.liability.key import Key, KeyedIssue, Place
from rewardspec_legal.liability.options import CONSEQUENCES, NEVER_RIGHT, REMEDIES
from rewardspec_legal.liability.schema import Matter, Text

FILE = "matter.toml"

_ATTEMPTS = 500
_FUNCTIONS = frozenset(functions(random.Random()))

Id = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]*$")]
Expression = Text


def _among(options: Mapping[str, str]) -> AfterValidator:
    def check(chosen: tuple[str, ...]) -> tuple[str, ...]:
        allowed = [option for option in options if option not in NEVER_RIGHT]
        if not chosen or not set(chosen) <= set(allowed):
            raise ValueError(f"give one or more of {', '.join(allowed)}")
        return chosen

    return AfterValidator(check)


class IssueTemplate(Frozen):
    blanks: dict[Id, Expression] = Field(default={})
    """Drawn again until `problem` gives the status that the variant is to have."""
    require: tuple[Expression, ...] = ()
    problem: Expression
    figures: tuple[Expression, ...] = ()
    consequences: Annotated[tuple[str, ...], _among(CONSEQUENCES)]
    remedies: Annotated[tuple[str, ...], _among(REMEDIES)]
    finding: str = ""
    clearance: str = ""


class Template(Frozen):
    """`matter.toml`."""

    format: Literal[2]
    split: Literal["train", "holdout"] = "train"
    title: Text
    entity: Annotated[tuple[Text, ...], Field(min_length=1)]
    deliverable: Text
    instructions: Text
    future: tuple[Id, ...] = ()
    """The printed dates that may fall after the blank `today`."""
    companies: dict[Id, TwoWords] = Field(default={})
    people: dict[Id, TwoWords] = Field(default={})
    blanks: dict[Id, Expression] = Field(default={})
    issues: Annotated[dict[Id, IssueTemplate], Field(min_length=1)]

    @model_validator(mode="after")
    def _named_once(self) -> Self:
        taken = {*_FUNCTIONS, "figure"}
        own = (issue.blanks for issue in self.issues.values())
        for table in (self.companies, self.people, self.blanks, *own):
            if twice := taken.intersection(table):
                raise ValueError(f"the name {min(twice)!r} is already a blank or a function")
            taken.update(table)
        return self


@dataclass(frozen=True)
class Draw:
    values: dict[str, Any]
    live: dict[str, bool]


@contextmanager
def _in_field(field: str) -> Iterator[None]:
    try:
        yield
    except (jinja2.TemplateError, ArithmeticError, AttributeError, TypeError, ValueError) as error:
        raise ValueError(f"{field}: {error}") from None


class KeyedFolder:
    """A format 2 folder, read once."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with blamed_on(path / FILE):
            self.template = Template.model_validate(tomllib.loads(read_text(path / FILE)))
        self.documents: list[Document] = []
        known = {f"{name}.{part}" for name in self.template.issues for part in ("rule", "fact")}
        for name, file in document_files(path / "documents").items():
            with blamed_on(file):
                self.documents.append(document := Document(name, read_document(file)))
                if unknown := document.labels - known - {ARGUABLE}:
                    raise ValueError(f"the mark {min(unknown)!r} is no issue's rule or fact")
        with blamed_on(path / "documents"):
            if unmarked := known.difference(*(document.labels for document in self.documents)):
                raise ValueError(f"no passage is marked {min(unmarked)}")
        self._jinja = ImmutableSandboxedEnvironment(undefined=jinja2.StrictUndefined)
        self._jinja.globals.clear()
        self._expressions: dict[str, Callable[..., Any]] = {}
        self._texts: dict[str, jinja2.Template] = {}

    @property
    def varies(self) -> bool:
        issues = self.template.issues.values()
        return len(issues) >= 2 * LEAST_OF_EACH and all(issue.blanks for issue in issues)

    def draw(self, seed: str | None = None) -> Draw:
        """The blanks of a variant. Without a seed, the parties keep their names."""
        template = self.template
        dice = random.Random(f"{seed or self.path.name}/blanks")
        with blamed_on(self.path / FILE):
            if seed is not None and not self.varies:
                raise ValueError(
                    f"variants need {2 * LEAST_OF_EACH} issues or more, each with a blank of its "
                    "own, so this matter has only the public split"
                )
            companies, people = template.companies, template.people
            if seed is not None:
                companies, people = renamed(companies, people, dice)
            values: dict[str, Any] = functions(dice)
            values |= {blank: Name(name) for blank, name in (companies | people).items()}
            self._fill(template.blanks, values, "blanks")
            # Statuses are drawn apart from the shared blanks, so none of those can betray one.
            drawn = [name for name, issue in template.issues.items() if issue.blanks]
            wanted = dict.fromkeys(drawn[:1], True)  # any matter needs a live issue
            if self.varies:
                wanted = draw_live(drawn, seed or self.path.name)
            live = {name: self._settle(name, wanted.get(name), values) for name in template.issues}
        return Draw(values, live)

    def _settle(self, name: str, wanted: bool | None, values: dict[str, Any]) -> bool:
        issue, field = self.template.issues[name], f"issues.{name}"
        for _ in range(_ATTEMPTS):
            self._fill(issue.blanks, values, f"{field}.blanks")
            live = self._value(issue.problem, values, f"{field}.problem")
            if not isinstance(live, bool):
                raise ValueError(f"{field}.problem: it must be true or false, not {live!r}")
            if wanted in (None, live) and all(
                self._value(test, values, f"{field}.require") for test in issue.require
            ):
                return live
        status = {True: " and is live", False: " and is cured", None: ""}[wanted]
        raise ValueError(f"{field}: none of {_ATTEMPTS} draws meets `require`{status}")

    def _fill(self, blanks: Mapping[str, str], values: dict[str, Any], field: str) -> None:
        for blank, expression in blanks.items():
            values[blank] = printable(self._value(expression, values, f"{field}.{blank}"))

    def _value(self, expression: str, values: Mapping[str, Any], field: str) -> Any:
        with _in_field(field):
            if expression not in self._expressions:
                self._expressions[expression] = self._jinja.compile_expression(expression, False)
            value = self._expressions[expression](values)
            return str(value) if isinstance(value, jinja2.Undefined) else value  # which raises

    def _text(self, source: str, values: Mapping[str, Any], field: str) -> str:
        with _in_field(field):
            if source not in self._texts:
                self._texts[source] = self._jinja.from_string(source)
            return self._texts[source].render(values)

    def matter(self, seed: str | None = None) -> Matter:
        template, draw = self.template, self.draw(seed)
        texts: dict[str, str] = {}
        places: dict[str, list[Place]] = {ARGUABLE: []}
        for document in self.documents:
            with blamed_on(self.path / "documents" / document.name):
                filled = document.fill(draw.values)
            texts[document.name] = filled.text
            for label, place in filled.passages:
                places.setdefault(label, []).append(place)
        issues = tuple(
            KeyedIssue(
                name,
                draw.live[name],
                tuple(places[f"{name}.rule"]),
                tuple(places[f"{name}.fact"]),
                figures,
                template.issues[name].consequences,
                template.issues[name].remedies,
                statement,
            )
            for name, (figures, statement) in self.answers(draw).items()
        )
        with blamed_on(self.path / FILE):
            if not any(issue.live for issue in issues):
                raise ValueError("issues: at least one must be live")
            deliverable = self._text(template.deliverable, draw.values, "deliverable")
            if not re.fullmatch(FILE_NAME, deliverable):
                raise ValueError(f"deliverable: {deliverable!r} is no file name")
            return Matter(
                self._text(template.title, draw.values, "title"),
                self._text(template.instructions, draw.values, "instructions"),
                (deliverable,),
                tuple(self._text(name, draw.values, "entity") for name in template.entity),
                texts,
                issues=(),
                key=Key(issues, tuple(places[ARGUABLE])),
            )

    def answers(self, draw: Draw) -> dict[str, tuple[tuple[float, ...], str]]:
        """Each issue's right figures, and its finding or clearance."""
        with blamed_on(self.path / FILE):
            return {name: self._answer(name, draw) for name in self.template.issues}

    def _answer(self, name: str, draw: Draw) -> tuple[tuple[float, ...], str]:
        issue, live, field = self.template.issues[name], draw.live[name], f"issues.{name}"
        found = [self._value(f, draw.values, f"{field}.figures") for f in issue.figures if live]
        found = [printable(each) for each in found if each is not None and found[0] is not None]
        figures = tuple(dict.fromkeys(magnitude(each) or 0 for each in found))
        if any(figure <= 0 for figure in figures):
            shown = ", ".join(map(str, found))
            raise ValueError(f"{field}.figures: each is none or above 0, but a draw gave {shown}")
        part = "finding" if live else "clearance"
        if not getattr(issue, part).strip():
            raise ValueError(f"{field}.{part}: the gold memo and a judge need it")
        values = {**draw.values, "figure": found[0] if found else None}
        return figures, " ".join(
            self._text(getattr(issue, part), values, f"{field}.{part}").split()
        )
