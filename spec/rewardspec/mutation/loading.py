"""Loads a claims file again with one module's text changed, in a process that is thrown away.

Nothing is written to disk. The changed text goes to the importer and to `linecache`, so the prover
makes its usual check that what it reads compiles to what runs.
"""

import linecache
import os
import sys
from collections.abc import Iterator
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from unittest import mock

from rewardspec.claims.claim import Claim
from rewardspec.mutation import rubrics
from rewardspec.project.collect import collect, module_named
from rewardspec.source.dependencies import Source
from rewardspec.source.libraries import library_of
from rewardspec.source.origin import is_users
from rewardspec.trainers import CannotCall, made, partial_import

_PROGRAM = ("__main__", "__mp_main__")


class DoesNotLoad(Exception):
    pass


def load(
    claims_file: str, source: Source, text: str, seconds: float, apart: bool = False
) -> dict[str, Claim]:
    """The file's claims by name. With `apart`, the prover can still read the original too."""
    folder, last = os.path.split(source.file)
    # Another name for the same file, so that what lies around it is still found.
    name = os.path.join(folder, os.curdir, last) if apart else source.file
    linecache.cache[name] = len(text), None, text.splitlines(keepends=True), name
    originals = made.Earlier()
    _forget({claims_file, *_of_the_project(source), *(x.file for x in source.dependents())})
    get_code, read_source, used = SourceFileLoader.get_code, partial_import.read_source, []

    def changed(loader: SourceFileLoader, module: str) -> CodeType | None:
        if loader.path != source.file:
            return get_code(loader, module)
        used.append(module)
        return compile(text, name, "exec", dont_inherit=True)

    def changed_text(file: str) -> tuple[str, str]:
        if file != source.file:
            return read_source(file)
        used.append(file)
        return text, name

    with (
        mock.patch.object(SourceFileLoader, "get_code", changed),
        mock.patch.object(partial_import, "read_source", changed_text),
        rubrics.called_as(originals) as refusals,
    ):
        collection = collect([Path(claims_file)], seconds)
        if not (used or collection.errors):  # a function imports it when it is called
            module_named(source.module.__name__, seconds)
    if refusals and collection.errors:
        raise CannotCall(refusals[0])
    if collection.errors:
        raise DoesNotLoad(collection.errors[0])
    if not used:
        raise DoesNotLoad(f"{source.file} is not imported in the usual way")
    return {claim.name: claim for claim in collection.claims}


def _of_the_project(source: Source) -> Iterator[str]:
    """Any of these files may hold a value that came from the source, or one that it changes."""
    package = source.module.__name__.partition(".")[0]
    for name, module in list(sys.modules.items()):
        file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
        if not (isinstance(file, str) and file.endswith(".py")) or name in _PROGRAM:
            continue
        if (is_users(file) or name.partition(".")[0] == package) and not library_of(module):
            yield file


def _forget(files: set[str]) -> None:
    """Make these files import afresh, and leave the modules already loaded as they are."""
    modules = {k: v for k, v in sys.modules.items() if isinstance(v, ModuleType)}
    stale = [name for name, module in modules.items() if vars(module).get("__file__") in files]
    inside = tuple(f"{name}." for name in stale)
    for name in {*stale, *(name for name in modules if name.startswith(inside))}:
        del sys.modules[name]
    for name in stale:
        child = None
        while (package := name.rpartition(".")[0]) in sys.modules:
            twin = type(sys.modules[package])(package)
            vars(twin).update(vars(sys.modules[package]))
            vars(twin).pop(attribute := name.rpartition(".")[2], None)
            if child:
                setattr(twin, attribute, child)
            name, child = package, twin
            sys.modules[package] = twin
