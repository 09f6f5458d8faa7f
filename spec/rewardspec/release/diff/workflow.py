"""Loads the two sides of `rewardspec diff`, and compares each reward in them."""

import contextlib
import os
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from rewardspec.language.errors import Place, SpecError
from rewardspec.language.spec import Spec
from rewardspec.project import session
from rewardspec.project.settings import Settings, load_settings
from rewardspec.release import targets
from rewardspec.release.diff import revision, wording
from rewardspec.release.diff.comparison import ScoreChange, compare
from rewardspec.release.diff.revision import Export
from rewardspec.source.fingerprint import late_imports


@dataclass(frozen=True)
class _Version:
    label: str
    spec: Spec[...]
    extraction: frozenset[str]
    imports_as_before: Callable[[], bool]


@dataclass(frozen=True)
class RewardDiff:
    name: str
    old: _Version | None
    new: _Version | None
    found: ScoreChange | None = None
    doubt: str | None = None
    """Why the comparison is not settled."""

    @property
    def extraction(self) -> str | None:
        if not (self.old and self.new and self.old.extraction and self.new.extraction):
            return None
        return "unchanged" if self.old.extraction == self.new.extraction else "changed"

    @property
    def verdict(self) -> str:
        return self.found.verdict if self.found else "new" if self.new else "dropped"

    @property
    def sentence(self) -> str:
        if self.found is None:
            return f"The reward is {self.verdict}, so there are no scores to compare."
        return wording.sentence(self.found, self.extraction == "changed")

    @property
    def status(self) -> int:
        if self.found is None or self.extraction == "changed":
            return 1
        return {True: 0, False: 1, None: 3}[self.found.comparable]


def diff(
    revisions: list[str], functions: list[str], keyword: str, settings: Settings
) -> tuple[list[RewardDiff], list[str]]:
    """Each reward's comparison, and the errors that stopped others."""
    rows, errors = [], []
    sys.dont_write_bytecode = True
    with contextlib.ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="rewardspec-")))
        os.environ.setdefault("HYPOTHESIS_STORAGE_DIRECTORY", str(scratch / "hypothesis"))
        copies: list[Export | None] = []
        try:
            copies += [revision.export(x, scratch / str(k)) for k, x in enumerate(revisions)]
            before, after, *_ = *copies, None, None
            with revision.apart(before):
                olds = _load(before, functions[:1], settings)
            stack.enter_context(revision.apart(after))
            news = _load(after, functions[-1:], settings)
        except SpecError as error:
            errors.append(str(error))
        else:
            if functions:
                olds = dict(zip(news, olds.values(), strict=True))
            for name in (name for name in news | olds if keyword in name):
                try:
                    rows.append(
                        _compared(RewardDiff(name, olds.get(name), news.get(name)), settings)
                    )
                except SpecError as error:
                    errors.append(f"{name}: {error}")
            if not rows and not errors:
                errors.append(
                    f"no Spec whose name contains {keyword!r}"
                    if keyword
                    else "the proofs have no Spec; name a function: `diff HEAD reward.py:score`"
                )
        rows = [replace(row, doubt=_doubt(row.found, copies)) for row in rows]
    return rows, [_in_git_terms(error, copies) for error in errors]


def _load(copy: Export | None, function: list[str], today: Settings) -> dict[str, _Version]:
    try:
        settings = replace(load_settings(), waivers={})
        sys.path += [os.getcwd(), str(settings.root.resolve())]
        specs = _specs(copy, function, settings)
        rewards = [spec.score for spec in specs.values()]
        try:  # so that a setting made since does not pass for a change in the code
            named = targets.extractions(replace(settings, extraction=today.extraction), rewards)
        except SpecError:
            named = targets.extractions(settings, rewards)
        return {
            name: _version(copy, spec, named, function[0] if function else None)
            for name, spec in specs.items()
        }
    except SpecError as error:
        raise SpecError(f"at {copy.revision}: {error}" if copy else str(error)) from None


def _specs(copy: Export | None, function: list[str], settings: Settings) -> dict[str, Spec[...]]:
    if function:
        where, _, name = function[0].rpartition(":")
        moved = copy and where.endswith(".py") and os.path.isabs(where) and copy.moved(where)
        spec = targets.reward_at(f"{moved or where}:{name}")
        return {spec.name: spec}
    collection = session.gather(settings)
    if collection.errors:
        raise SpecError(collection.errors[0])
    return targets.specs_in(collection)


def _version(
    copy: Export | None, spec: Spec[...], named: list[targets.Extraction], target: str | None
) -> _Version:
    file = Path(Place.of(spec.score).file).resolve()
    if copy and not file.is_relative_to(copy.folder):
        raise SpecError(
            f"`{spec.name}` is imported from {file}, which git does not track; "
            "if that is a copy of this project, install the project in editable mode"
        )
    _ = spec.parameters  # annotations are looked up in modules, so while those are loaded
    label = " at ".join(filter(None, (target, copy.revision if copy else None))) or "the work tree"
    extraction = frozenset(x.fingerprint for x in named if x.reward in (None, spec.score))
    imports = late_imports(spec)
    loaded = imports()
    return _Version(label, spec, extraction, lambda: imports() == loaded)


def _compared(row: RewardDiff, settings: Settings) -> RewardDiff:
    if not (row.old and row.new):
        return row
    if not row.old.imports_as_before():
        raise SpecError(
            "the old reward imports something inside a function, and would get today's version "
            "of it; imports at the top of a file can be compared"
        )
    return replace(row, found=compare(row.old.spec, row.new.spec, session.options_of(settings)))


def _in_git_terms(text: str, copies: list[Export | None]) -> str:
    for copy in filter(None, copies):
        text = text.replace(f"{copy.folder}/", f"{copy.revision}:")
    return text


def _doubt(found: ScoreChange | None, copies: list[Export | None]) -> str | None:
    if found is None or (doubt := found.doubt or found.ranking.doubt) is None:
        return None
    reason = doubt.as_json()["reason"]
    return _in_git_terms(f"{reason}; {doubt.advice}" if doubt.advice else reason, copies)
