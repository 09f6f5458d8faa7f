"""Finds strings for some variables such that every constraint holds, or shows that there are none.

The variables are filled in one after another, while all the machines run side by side. There are
finitely many combinations of their states, so a search that runs dry is a proof.
"""

import heapq
import itertools
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

from rewardspec.prover.logic.regular import alphabet
from rewardspec.prover.logic.regular.machines import COPY, START, AllOf, Machine, Pipe
from rewardspec.prover.logic.terms import Term, is_late

Word = tuple[str | Term, ...]
"""A concatenation of single characters and of variables."""
Strings = dict[Term, str]
_FINISHED = -1
"""The state of a machine that has read and accepted its whole word."""


class Constraint(NamedTuple):
    """The word passes through each of the functions in turn, and the test accepts the result."""

    word: Word
    functions: tuple[Machine, ...]
    test: Machine

    def holds(self, strings: Strings) -> bool:
        letters = (
            letter
            for part in self.word
            for letter in ([part] if isinstance(part, str) else strings.get(part, ""))
        )
        return bool(piped((*self.functions, self.test)).results(letters))


class OutOfSteps(Exception):
    pass


def piped(machines: Sequence[Machine]) -> Machine:
    return reduce(lambda rest, first: Pipe(first, rest), reversed(machines)) if machines else COPY


def _shared(pipes: list[tuple[Machine, ...]]) -> list[Machine]:
    """Pipes that begin with the same function share one run of it, and so its guesses."""
    following: dict[Machine, list[tuple[Machine, ...]]] = {}
    for first, *rest in pipes:
        following.setdefault(first, []).append(tuple(rest))
    return [
        Pipe(first, AllOf(*_shared(rests))) if rests[0] else first
        for first, rests in following.items()
    ]


class _Reader(NamedTuple):
    """A machine, with its word laid out over the stages of the search."""

    machine: Machine
    opening: Word
    after: dict[int, Word]
    """For each stage that it reads, the characters that follow that stage's variable."""


def _laid_out(constraints: Sequence[Constraint]) -> tuple[list[Term], list[_Reader]]:
    """The variable of each stage, and the readers.

    Where words disagree on the order of the variables, or repeat one, it gets several stages. These
    are filled in separately, which allows more than the truth and so is sound.
    """
    pipes: dict[Word, list[tuple[Machine, ...]]] = {}
    for word, functions, test in constraints:
        pipes.setdefault(word, []).append((*functions, test))
    places = {w: [k for k, part in enumerate(w) if isinstance(part, Term)] for w in pipes}
    stages: list[Term] = []
    for word in sorted(pipes, key=lambda word: -len(places[word])):
        stage = -1
        for variable in (part for part in word if isinstance(part, Term)):
            if variable not in stages[stage + 1 :]:
                stages.insert(stage + 1, variable)
            stage = stages.index(variable, stage + 1)
    readers = []
    for word, at in places.items():
        opening, *between = (word[a + 1 : b] for a, b in itertools.pairwise([-1, *at, len(word)]))
        for chosen in _placings([word[k] for k in at], stages):
            after = dict(zip(chosen, between, strict=True))
            readers += [_Reader(machine, opening, after) for machine in _shared(pipes[word])]
    return stages, readers


def _placings(variables: list[str | Term], stages: list[Term]) -> Iterator[tuple[int, ...]]:
    """Each rising sequence of stages that has just these variables."""
    for chosen in itertools.combinations(range(len(stages)), len(variables)):
        if all(stages[stage] is each for stage, each in zip(chosen, variables, strict=True)):
            yield chosen


def _past(reader: _Reader, state: int, characters: Word, stage: int) -> list[int]:
    """The reader's states after the characters that follow a stage."""
    states = [end for end, _ in reader.machine.run(state, map(str, characters))]
    if stage < max(reader.after, default=-1):
        return states
    return [_FINISHED] if any(map(reader.machine.accepts, states)) else []


class Search:
    """Spends one budget of steps over many questions."""

    def __init__(self, steps: int, steps_for_one: int) -> None:
        self.steps, self.steps_for_one = steps, steps_for_one
        self.answers: dict[frozenset[Constraint], Strings | OutOfSteps | None] = {}

    def strings(self, constraints: Sequence[Constraint]) -> Strings | None:
        """None if there are none. Strings that are found are only a suggestion."""
        if (key := frozenset(constraints)) not in self.answers:
            try:
                self.answers[key] = self._explore(*_laid_out(constraints))
            except OutOfSteps as error:
                self.answers[key] = error
        if isinstance(answer := self.answers[key], OutOfSteps):
            raise answer
        return answer

    def _explore(self, stages: list[Term], readers: list[_Reader]) -> Strings | None:
        machines = [reader.machine for reader in readers]
        letters = alphabet.representatives(
            frozenset().union(*(machine.sets for machine in machines)), _recasings(machines)
        )
        queue: list[tuple[int, int, int, tuple[int, ...], tuple[str, ...]]] = []
        seen: set[tuple[int, tuple[int, ...]]] = set()

        def reach(stage: int, choices: list[list[int]], texts: tuple[str, ...]) -> None:
            for states in itertools.product(*choices):
                if (stage, states) not in seen:
                    seen.add((stage, states))
                    content = sum(
                        state == _FINISHED or machine.accepts(state)
                        for machine, state in zip(machines, states, strict=True)
                    )
                    heapq.heappush(queue, (-stage, -content, len(seen), states, texts))

        reach(0, [_past(reader, START, reader.opening, -1) for reader in readers], ("",))
        stop = max(self.steps - self.steps_for_one, 0)
        while queue:
            behind, _, _, states, texts = heapq.heappop(queue)
            if (stage := -behind) == len(stages):
                return dict(zip(stages, texts, strict=False))
            self.steps -= len(letters)
            if self.steps < stop or len(seen) > self.steps_for_one or is_late():
                raise OutOfSteps
            reading = [(k, each) for k, each in enumerate(readers) if stage in each.after]
            choices = [[state] for state in states]
            for k, reader in reading:
                choices[k] = _past(reader, states[k], reader.after[stage], stage)
            reach(stage + 1, choices, (*texts, ""))
            for letter in letters:
                for k, reader in reading:
                    choices[k] = [end for end, _ in reader.machine.step(states[k], letter)]
                    if not choices[k]:
                        break
                else:
                    reach(stage, choices, (*texts[:-1], texts[-1] + letter))
        return None


def _recasings(machines: list[Machine]) -> tuple[alphabet.Recasing, ...]:
    """Each change of case, as often as any one machine makes it."""
    kinds = dict.fromkeys(each for machine in machines for each in machine.recasings)
    return tuple(
        kind for kind in kinds for _ in range(max(each.recasings.count(kind) for each in machines))
    )
