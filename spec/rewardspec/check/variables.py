"""The environment variables that a reward reads, and that its launch script would have set."""

import ast
import os
import re
import tempfile

from rewardspec.source.definitions import definition_of
from rewardspec.trainers import Rubric
from rewardspec.trainers.project_values import value_of

_WITH_NO_DEFAULT = re.compile(
    r"\b(?:getenv\(|environ\.get\(|environ\[)'(\w+)'(?:, ''|, None)?[)\]]"
)
_OF_ONE_PROCESS = {"RANK": "0", "LOCAL_RANK": "0", "WORLD_SIZE": "1"}
_OF_LOGS = re.compile(r"\w*(LOG|OUTPUT|SAVE|DEBUG)\w*_(DIR|PATH|FILE)")


def unset(rubric: Rubric) -> list[str]:
    sources = (ast.unparse(x) for x in map(definition_of, rubric.functions) if x)
    names = (name for source in sources for name in _WITH_NO_DEFAULT.findall(source))
    return [name for name in dict.fromkeys(names) if name not in os.environ]


def stand_in(rubric: Rubric) -> bool:
    """Set, in this guarded process, those that say where logs go, or that the project sets."""
    is_set = False
    for name in unset(rubric):
        shown = "a stand-in is set"
        if name in _OF_ONE_PROCESS:
            os.environ[name] = _OF_ONE_PROCESS[name]
        elif _OF_LOGS.fullmatch(name):
            folder = tempfile.mkdtemp()
            os.environ[name] = folder if name.endswith("_DIR") else os.path.join(folder, "log")
        elif found := value_of(name, rubric.terms[0].place.file):
            os.environ[name] = str(found.value)
            shown = f"it is set to {found.value}, as in {found.place}"
        else:
            continue
        rubric.note(f"it fails without ${name}, so {shown}")
        is_set = True
    return is_set
