"""Puts source text to the prover."""

import itertools
import json
import linecache
import math
import os
import sys
import textwrap
import time
import types
from pathlib import Path

from rewardspec import Spec
from rewardspec.claims import standard
from rewardspec.claims.claim import claim_of
from rewardspec.language.invariant import mark_of
from rewardspec.prover import runner
from rewardspec.prover.attempt import Options
from rewardspec.prover.logic import nearby
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.solver import Answer, solve
from rewardspec.prover.python.state.machine import Rough
from rewardspec.prover.translate import DEEP, read, read_roughly, recursion_limit
from support.forked import forked

ROOT = Path(__file__).parents[2]
PATIENCE = 120
PRELUDE = """\
import asyncio, dataclasses, enum, functools, json, logging, math, re, statistics
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal, NamedTuple
from typing_extensions import TypedDict
from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator
from rewardspec import *
Unit = Annotated[float, Field(ge=0, le=1)]
Signed = Annotated[float, Field(ge=-1, le=1)]
Count = Annotated[int, Field(ge=0, le=1_000_000)]
Small = Annotated[int, Field(ge=-3, le=5)]
inf, nan = math.inf, math.nan
"""
sys.path.append(str(Path(__file__).parent / "site-packages"))  # `murky` counts as installed there
_numbers = itertools.count()


def load(source):
    """A module made from text, which the prover can read as it would a file."""
    text = PRELUDE + textwrap.dedent(source)
    name = f"generated_{next(_numbers)}"
    file = f"/generated/{name}.py"
    linecache.cache[file] = len(text), None, text.splitlines(keepends=True), file
    module = sys.modules[name] = types.ModuleType(name)
    module.__file__ = file
    exec(compile(text, file, "exec"), vars(module))
    return module


def claims_in(module):
    claims = []
    for value in vars(module).values():
        if isinstance(value, Spec):
            claims += standard.claims_of(value, vars(module))
        elif mark_of(value):
            claims.append(claim_of(value))
    return [claim for claim in claims if not claim.not_applicable]


def results(source, only="", **options):
    """Each claim's result by name, from the whole pipeline."""
    module = load(source) if isinstance(source, str) else source
    return {
        result.name: result
        for _, result in runner.prove(
            [claim for claim in claims_in(module) if only in claim.name],
            Options(**{"timeout": PATIENCE, **options}),
        )
    }


def reading_of(function):
    claim = claim_of(function)
    return read(claim.checks()[0], claim.place)


def rough_readings_of(function, seconds=math.inf):
    """The coarse one, and the fine one if that differs."""
    claim, coarse = claim_of(function), Rough(is_coarse=True)

    def reading(rough):
        return read_roughly(claim.checks()[0], claim.place, rough, time.process_time() + seconds)

    readings = [reading(coarse)]
    return [*readings, reading(Rough())] if coarse.has_hurried else readings


def solver_proves(reading, rounds=25, seconds=20):
    """The solver's own word, with no concrete run to overrule it."""

    def is_impossible(goal):
        answer = solve(goal, lambda model: False, time.process_time() + seconds, rounds)
        return answer is Answer.IMPOSSIBLE

    with recursion_limit(DEEP):
        paths = reading.machine.failing_paths
        left = (x for x in paths if not any(map(is_impossible, nearby.goals(x.inner_path))))
        return is_impossible(t.or_(*(each.condition for each in left)))


def command(*args, cwd=ROOT, **env):
    """Run the real `rewardspec` command."""
    environment = {k: v for k, v in os.environ.items() if not k.startswith("GITHUB_")}
    return forked(["rewardspec", *args], cwd, environment | env)


def prove_json(*args, cwd=ROOT):
    """The exit status, and each result by name. The time limit allows for a busy machine."""
    done = command("prove", "--json", "--timeout", PATIENCE, *args, cwd=cwd)
    return done.returncode, {
        result["name"]: result for result in json.loads(done.stdout)["results"]
    }
