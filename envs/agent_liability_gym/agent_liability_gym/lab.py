"""Tasks in the format of the Legal Agent Benchmark, whose criteria become issues."""

from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field

from agent_liability_gym.anchored import FileName, check
from agent_liability_gym.documents import read_document
from agent_liability_gym.files import MatterError, blamed_on, document_files, read_json
from agent_liability_gym.rubric import Criterion, derive
from rewardspec_legal.liability.figures import figures
from rewardspec_legal.liability.schema import Anchors, ForbiddenPoint, Matter, Point, Text
from rewardspec_legal.text import flat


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
    files = {c.id: tuple(renamed.get(n, n) for n in c.deliverables or ()) for c in task.criteria}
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
    forbidden = anchors.must_not_say if anchors else ()
    covered = {*supplied, *(claim.id for claim in forbidden)}
    with blamed_on(path / "task.json"):
        derived = [derive(c, files[c.id], record) for c in task.criteria if c.id not in covered]
        if not supplied and not any(isinstance(each, Point) for each in derived):
            raise ValueError("criteria: all say what the work must not do, so silence would pass")
    matter = Matter(
        task.title,
        task.instructions,
        tuple(names) or ("response.md",),
        (),
        documents,
        (*supplied.values(), *(each for each in derived if isinstance(each, Point))),
        (*forbidden, *(each for each in derived if isinstance(each, ForbiddenPoint))),
    )
    with blamed_on(path / "anchors.json"):
        check(matter)
    return matter


def _documents(path: Path, name: str, root: Path) -> dict[str, str]:
    folder = (path / name).resolve()
    if not folder.is_relative_to(root):
        raise MatterError(f"{path / 'task.json'}: docs_dir: {folder} is outside tasks_root")
    files = document_files(folder)
    if any(file.name in ("task.json", "anchors.json") for file in files.values()):
        raise MatterError(f"{path / 'task.json'}: docs_dir: {folder} holds a rubric")
    return {name: read_document(file) for name, file in files.items()}
