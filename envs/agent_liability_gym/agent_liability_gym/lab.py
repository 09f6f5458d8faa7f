"""Tasks in the format of the Legal Agent Benchmark, whose criteria become issues."""

import math
import re
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field

from agent_liability_gym.documents import read_document
from agent_liability_gym.files import MatterError, blamed_on, document_files, read_json
from agent_liability_gym.matters import FileName, check
from rewardspec_legal.liability import cues
from rewardspec_legal.liability.figures import figures
from rewardspec_legal.liability.phrases import words
from rewardspec_legal.liability.schema import Anchors, Matter, Point, Text
from rewardspec_legal.text import flat

_FAILING = re.compile(r"\bFAIL(?:S|ED)?\b")
_RUBRIC_WORDS = """pass passes fail fails memo memorandum response answer deliverable output
    document identifies identify identified states state stated notes note noted mentions mention
    flags flag explains explain discusses discuss addresses address includes include references
    reference cites cite correctly specifically explicitly clearly least such e g i etc
    approximately equivalent similar recommends issue section"""
_ENDING = re.compile(r"(?<=\w{4})(?:ations?|ions?|ing|ies|ed|es|ly|s|e|y)$")
_TERM_SHARE = 0.4
_MOST_TERMS_NEEDED = 6


class Criterion(BaseModel):
    id: Text
    title: Text
    match_criteria: Text
    deliverables: tuple[FileName, ...]


class Task(BaseModel):
    """The fields of `task.json` that are used. Any others are ignored."""

    title: Text
    instructions: Text
    criteria: Annotated[tuple[Criterion, ...], Field(min_length=1)]
    deliverables: dict[str, FileName] | None = None
    docs_dir: str | None = None


def load(path: Path, root: Path) -> Matter:
    with blamed_on(path / "task.json"):
        task = Task.model_validate(read_json(path / "task.json"))
        ids = [criterion.id for criterion in task.criteria]
        if len(set(ids)) < len(ids):
            raise ValueError("criteria: two have the same id")
    documents = _documents(path, task.docs_dir or "documents", root)
    renamed = task.deliverables or {}
    files = {c.id: tuple(renamed.get(name, name) for name in c.deliverables) for c in task.criteria}
    names = dict.fromkeys([*renamed.values(), *(name for each in files.values() for name in each)])

    supplied: dict[str, Point] = {}
    anchors = None
    with blamed_on(path / "anchors.json"):
        if (path / "anchors.json").exists():
            anchors = Anchors.model_validate(read_json(path / "anchors.json"))
            for at, issue in enumerate(anchors.issues):
                if issue.id not in files and issue.status == "live":
                    raise ValueError(f"issues.{at}.id: task.json has no criterion {issue.id!r}")
                scope = issue.deliverables or files.get(issue.id, ())
                supplied[issue.id] = issue.model_copy(update={"deliverables": scope})
    record = set(figures(flat(" ".join([task.instructions, *documents.values()]))))
    with blamed_on(path / "task.json"):
        derived = [_derived(c, files[c.id], record) for c in task.criteria if c.id not in supplied]
    matter = Matter(
        task.title,
        task.instructions,
        tuple(names) or ("response.md",),
        (),
        documents,
        (*supplied.values(), *derived),
        anchors.must_not_say if anchors else (),
    )
    with blamed_on(path / "anchors.json"):
        check(matter)
    return matter


def _derived(criterion: Criterion, files: tuple[str, ...], record: set[str]) -> Point:
    """Anchors from what the criterion says must be there: its figures and its content words."""
    text = flat(f"{criterion.title}. {_FAILING.split(criterion.match_criteria)[0]}")
    ignored = cues.GRAMMAR | set(_RUBRIC_WORDS.split())
    content = [w for w in words(text) if w.isalpha() and len(w) > 2 and w not in ignored]
    terms = tuple(dict.fromkeys(_ENDING.sub("", w) + "*" if len(w) > 3 else w for w in content))
    if not terms:
        raise ValueError(f"criterion {criterion.id}: no words to derive anchors from; supply them")
    # A figure in its canonical spelling reads as itself, once a reference has its letter back.
    particulars = tuple(dict.fromkeys(f.replace("#", "x-") for f in figures(text) if f in record))
    return Point(
        id=criterion.id,
        title=f"{criterion.title}. {criterion.match_criteria}",
        topic=terms,
        min_topic=min(max(math.ceil(_TERM_SHARE * len(terms)), 2), _MOST_TERMS_NEEDED, len(terms)),
        particulars=particulars,
        min_particulars=min(math.ceil(len(particulars) / 2), 2),
        deliverables=files,
    )


def _documents(path: Path, name: str, root: Path) -> dict[str, str]:
    folder = (path / name).resolve()
    if not folder.is_relative_to(root):
        raise MatterError(f"{path / 'task.json'}: docs_dir: {folder} is outside tasks_root")
    files = document_files(folder)
    if any(file.name in ("task.json", "anchors.json") for file in files.values()):
        raise MatterError(f"{path / 'task.json'}: docs_dir: {folder} holds a rubric")
    return {name: read_document(file) for name, file in files.items()}
