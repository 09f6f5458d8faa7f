"""Format 1: `task.json`, `anchors.json`, `documents/` and perhaps `variants.json`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import jinja2
from jinja2.sandbox import ImmutableSandboxedEnvironment
from pydantic import Field

from agent_liability_gym.documents import read_document
from agent_liability_gym.files import blamed_on, document_files, read_json
from agent_liability_gym.variants import Blanks, draw_live, fill
from rewardspec_legal.facts import Frozen
from rewardspec_legal.liability.particulars import canonical
from rewardspec_legal.liability.schema import Anchors, Matter, PlantedIssue, Text, Worded, is_live
from rewardspec_legal.text import flat

FILE_NAME = r"^[^/\\\s]([^/\\\n]*[^/\\\s])?$"
FileName = Annotated[str, Field(pattern=FILE_NAME)]


class Brief(Frozen):
    """`task.json`."""

    format: Literal[1] = 1
    title: Text
    entity: Annotated[tuple[Worded, ...], Field(min_length=1)]
    deliverable: FileName
    instructions: Text


class AnchoredFolder:
    """A format 1 folder, read once. With a `variants.json`, its texts are Jinja templates."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._brief, self._anchors = read_json(path / "task.json"), read_json(path / "anchors.json")
        files = document_files(path / "documents")
        self._documents = {name: read_document(file) for name, file in files.items()}
        self.blanks = None
        if (variants := path / "variants.json").exists():
            with blamed_on(variants):
                self.blanks = Blanks.model_validate(read_json(variants))
        self._jinja = ImmutableSandboxedEnvironment(
            loader=jinja2.FileSystemLoader(path.parent, encoding="utf-8-sig"),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            keep_trailing_newline=True,
            auto_reload=False,
        )
        self._templates: dict[str, jinja2.Template] = {}
        with blamed_on(path / "anchors.json"):
            issues = Anchors.model_validate(self._anchors).issues
        self._live = {issue.id: is_live(issue) for issue in issues}

    def matter(self, seed: str | None = None) -> Matter:
        """The matter as written or, from a seed, a variant of it."""
        live, values = self._live, None
        with blamed_on(self.path / "variants.json"):
            if self.blanks is not None:
                live = live if seed is None else draw_live(list(live), seed)
                values = fill(self.blanks, live, seed)
            elif seed is not None:
                raise ValueError("no such file, so this matter has only the public split")
        with blamed_on(self.path / "task.json"):
            brief = Brief.model_validate(self._filled(self._brief, values))
        documents = {}
        for name, text in self._documents.items():
            with blamed_on(self.path / "documents" / name):
                documents[name] = self._filled(text, values)
        with blamed_on(self.path / "anchors.json"):
            written = self._filled(self._anchors, values)
            issues = [
                {**issue, "status": "live" if is_on else "cured"}
                for issue, is_on in zip(written["issues"], live.values(), strict=True)
            ]
            anchors = Anchors.model_validate({**written, "issues": issues})
            matter = Matter(
                brief.title,
                brief.instructions,
                (brief.deliverable,),
                brief.entity,
                documents,
                anchors.issues,
                anchors.must_not_say,
            )
            check(matter)
        return matter

    def _filled(self, value: Any, values: Mapping[str, object] | None, field: str = "") -> Any:
        if values is None:
            return value
        if isinstance(value, dict):
            return {key: self._filled(v, values, f"{field}{key}.") for key, v in value.items()}
        if isinstance(value, list):
            return [self._filled(v, values, f"{field}{at}.") for at, v in enumerate(value)]
        if not isinstance(value, str) or "{" not in value:
            return value
        try:
            if value not in self._templates:
                self._templates[value] = self._jinja.from_string(value)
            return self._templates[value].render(values)
        except (jinja2.TemplateError, TypeError, ArithmeticError) as error:
            line = f"line {error.lineno}: " if isinstance(error, jinja2.TemplateSyntaxError) else ""
            missing = "no such file: " * isinstance(error, jinja2.TemplateNotFound)
            raise ValueError(f"{field[:-1] + ': ' if field else line}{missing}{error}") from None


def check(matter: Matter) -> None:
    """Raises ValueError for anchors that no memo could satisfy."""
    if not any(map(is_live, matter.issues)):
        raise ValueError("issues: at least one must be live")
    record = " ".join([matter.instructions, *matter.documents.values()])
    for at, issue in enumerate(matter.issues):
        if not isinstance(issue, PlantedIssue):
            continue
        for name in set(issue.deliverables) - set(matter.deliverables):
            raise ValueError(f"issues.{at}.deliverables: the task declares no file {name!r}")
        keys = {canonical(particular): particular for particular in issue.particulars}
        if len(keys) < issue.min_particulars:
            raise ValueError(f"issues.{at}.particulars: fewer distinct ones than min_particulars")
        found = [
            particular
            for key, particular in keys.items()
            if key in matter.particulars.in_record
            or (key[0] == " " and (particular in record or flat(particular) in flat(record)))
        ]
        if len(found) < issue.min_particulars:
            absent = ", ".join(repr(each) for each in keys.values() if each not in found)
            raise ValueError(f"issues.{at}.particulars: not in the documents: {absent}")
