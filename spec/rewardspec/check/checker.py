"""Surveys one function: finds out how it is called, and then what can be proved of it."""

import math
import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import Any, Literal, NamedTuple

from rewardspec.check.conventions import KEY, conventions, sample
from rewardspec.check.proof_file import Draft, Target
from rewardspec.claims.claim import Check, Claim, Result, Verdict
from rewardspec.language.annotations import domain_of
from rewardspec.language.errors import Place, SpecError
from rewardspec.processes import each_in_child
from rewardspec.project import collect
from rewardspec.prover.search import raw_inputs
from rewardspec.prover.search.strings import Words
from rewardspec.prover.search.trials import Status, Trials
from rewardspec.prover.translate import read

Prove = Callable[[collect.Collection], list[Result]]
_SKELETONS = 300
_TRIES_PER_GUESS = 60
_OWN_WORDS = ("role", "content", "assistant", "user", "score", str(KEY))


@dataclass(frozen=True)
class End:
    """One end of the reward's range."""

    reached: float | None
    proved: float | None
    """A number that is never passed."""
    result: Result

    @classmethod
    def of(cls, result: Result, sign: int) -> "End":
        exact = result.verdict is Verdict.PROVED
        reached, proved = (
            (result.ceiling, result.ceiling) if exact else (result.highest, result.bound)
        )
        proved = proved if proved is not None and math.isfinite(proved) else None
        return cls(*(None if x is None else sign * x + 0.0 for x in (reached, proved)), result)  # type: ignore[call-arg,arg-type]


@dataclass(frozen=True)
class Survey:
    draft: Draft
    root: Path
    place: Place
    results: dict[str, Result]
    skeleton: str
    """The best-paid reply that holds the reward's own tags and keys, and no answer."""

    @property
    def low(self) -> End:
        return End.of(self.results["lowest"], -1)

    @property
    def high(self) -> End:
        return End.of(self.results["highest"], 1)

    @property
    def suspect(self) -> bool:
        """Whether a type was guessed and every reply then earned the same, as with a wrong guess."""
        guessed = any(each.guessed for each in self.draft.convention.inputs)
        return guessed and self.low.reached == self.high.reached

    def proof_file(self, root: str) -> str:
        draft, text = self.draft, ""
        for name, what, reply in _special(self.skeleton):
            if (earned := self.results[name].ceiling) is not None and math.isfinite(earned):
                text += draft.earns(name, what, reply, earned)
        return (
            draft.header(root)
            + draft.safety()
            + draft.within(self.low.proved, self.high.proved)
            + text
        )


def _special(skeleton: str) -> list[tuple[str, str, str]]:
    return [
        ("empty_reply", "an empty reply", ""),
        ("format_only_reply", "this reply with no answer", skeleton),
    ]


class _Filler(Words):
    """Fills the reward's own patterns and tags with nothing of worth."""

    def piece(self) -> str:
        return self.random.choice(("x", "x", "0", "\n", "\nx\n", " "))


class _Loader:
    def __init__(self, folder: Path, root: Path, seconds: float) -> None:
        self.folder, self.root, self.seconds, self.count = folder, root, seconds, 0

    def __call__(self, draft: Draft, claims: str) -> collect.Collection:
        self.count += 1
        file = self.folder / f"survey_{self.count}.py"
        file.write_text(draft.header(f"Path({str(self.root)!r})") + claims, encoding="utf-8")
        collection = collect.collect([file], self.seconds)
        if collection.errors:
            raise SpecError(
                collection.errors[0].partition("does not load: ")[2] or collection.errors[0]
            )
        return collection


class _Tried(NamedTuple):
    """What a reward did with some made-up replies."""

    scored: int = 0
    varied: bool = False
    skeleton: str = "x"
    """The best paid of those that do not hold the answer key."""


def _trial_run(claim: Claim, count: int) -> _Tried:
    check: Check = claim.checks()[0]
    trials, rest = Trials(check, patience=1), raw_inputs.simplest(check.inputs)[1:]
    trials.passes = lambda value: True
    words = _Filler([*read(check, claim.place).machine.literals], Random(0))
    words.literals = [each for each in words.literals if each not in _OWN_WORDS]
    made = [words.text() for _ in range(count)]
    paid = {}
    for reply in dict.fromkeys([*made, *(re.sub("[x0]", str(KEY), each) for each in made)]):
        if (trial := trials.run((reply, *rest))).status is Status.HOLDS:
            paid[reply] = trial.value
        if trials.over:
            break
    blank = [
        (pay, -len(x), x)
        for x, pay in paid.items()
        if x.strip() and str(KEY) not in x and pay == pay
    ]
    return _Tried(len(paid), len(set(paid.values())) > 1, max(blank)[2] if blank else "x")


def _in_child(claim: Claim, count: int, seconds: float) -> _Tried:
    ((_, answer),) = each_in_child([lambda: _trial_run(claim, count)], 1, seconds)
    return _Tried() if isinstance(answer, Exception) else answer


def survey(
    file: Path,
    expression: str,
    prove: Prove,
    seconds: float,
    types: dict[str, str],
    given: dict[str, str],
    outside: dict[str, str],
) -> Survey:
    """Raises SpecError if the function cannot be loaded or called."""
    module, root = collect.module_of(file, 3 * seconds)
    try:
        function = eval(expression, vars(module))
    except Exception as error:
        found = [
            k
            for k, v in vars(module).items()
            if callable(v) and getattr(v, "__module__", 0) == module.__name__
        ]
        raise SpecError(
            f"`{expression}` in {file}: {error}. It defines {', '.join(found) or 'no function'}"
        ) from None
    if not callable(function) or isinstance(function, type):
        raise SpecError(f"`{expression}` is not a function; for a method, write `Class().method`")
    target = Target(module.__name__, expression, outside)
    with tempfile.TemporaryDirectory() as folder:
        load = _Loader(Path(folder), root, 3 * seconds)
        draft = _likeliest(load, target, function, types, given, seconds)
        skeleton = _in_child(load(draft, draft.probe()).claims[0], _SKELETONS, seconds).skeleton
        special = "".join(draft.earns(*each) for each in _special(skeleton))
        results = prove(load(draft, draft.safety() + draft.extremes() + special))
    place = Place.of(function)
    moved = [replace(x, at=place) if x.at and x.at.file.startswith(folder) else x for x in results]
    return Survey(draft, root, place, {result.name: result for result in moved}, skeleton)


def _likeliest(
    load: _Loader,
    target: Target,
    function: Any,
    types: dict[str, str],
    given: dict[str, str],
    seconds: float,
) -> Draft:
    """Where the signature leaves types open, the first guess under which replies earn different rewards.

    Failing that, the first under which any is scored. Fewer errors alone say little: a reward
    that catches its own errors is quietest when it is given the wrong type.
    """
    best: tuple[tuple[bool, bool], Draft] | None = None
    for convention in conventions(function, types, given):
        try:
            keys = tuple(
                sample(domain_of(eval(each.hint, {"Literal": Literal})))
                for each in convention.inputs
            )
        except Exception as error:
            raise SpecError(
                f"a type given with --type must be made of built-in types: {error}"
            ) from None
        draft = Draft(target, convention, keys)
        tried = _in_child(load(draft, draft.probe()).claims[0], _TRIES_PER_GUESS, seconds)
        if best is None or (tried.varied, tried.scored > 0) > best[0]:
            best = (tried.varied, tried.scored > 0), draft
        if tried.varied or (tried.scored and target.outside):
            break
    assert best
    return best[1]
