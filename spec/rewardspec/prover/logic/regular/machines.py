"""Automata that read a text one character at a time, and may write another.

A machine may guess. It is sound if, on every text, the real outcome is among its accepting runs:
a test that holds has such a run, and a function has one that writes its real result. A run too
many can only cost a proof.
"""

import itertools
import re
from collections.abc import Hashable, Iterable, Iterator
from enum import Enum, auto
from functools import cache
from typing import Any, Literal

from rewardspec.prover.logic.regular.alphabet import CharacterSet, Recasing
from rewardspec.prover.logic.regular.patterns import (
    END,
    MATCHED,
    Graph,
    Move,
    Node,
    Thread,
    advanced,
    moves,
)

Steps = Iterable[tuple[Hashable, str]]
"""Each next state, with what is written on the way to it."""
ENTER, LEAVE = "<enter>", "<leave>"
"""Read by `Differs` alone, as if they were characters."""
START = 0


class Machine:
    """Its states are numbered as they are met, so that each step is worked out once."""

    def __init__(self, start: Hashable, *parts: "Machine") -> None:
        self.sets: frozenset[CharacterSet] = frozenset().union(*(part.sets for part in parts))
        """Every character set that it asks about."""
        self.recasings: tuple[Recasing, ...] = sum((part.recasings for part in parts), ())
        self._states = [start]
        self._numbers = {start: START}
        self._steps: dict[tuple[int, str], list[tuple[int, str]]] = {}
        self._accepted: dict[int, bool] = {}

    def _follow(self, state: Any, character: str) -> Steps:
        raise NotImplementedError

    def _is_final(self, state: Any) -> bool:
        raise NotImplementedError

    def step(self, state: int, character: str) -> list[tuple[int, str]]:
        if (steps := self._steps.get((state, character))) is None:
            following = dict.fromkeys(self._follow(self._states[state], character))
            steps = [(self._number(each), written) for each, written in following]
            self._steps[state, character] = steps
        return steps

    def accepts(self, state: int) -> bool:
        if state not in self._accepted:
            self._accepted[state] = self._is_final(self._states[state])
        return self._accepted[state]

    def run(self, state: int, text: Iterable[str]) -> list[tuple[int, str]]:
        runs = [(state, "")]
        for character in text:
            runs = [(b, so_far + more) for a, so_far in runs for b, more in self.step(a, character)]
            if len(runs) > 1:
                runs = list(dict.fromkeys(runs))
        return runs

    def results(self, text: Iterable[str]) -> set[str]:
        """What each accepting run writes."""
        return {written for state, written in self.run(START, text) if self.accepts(state)}

    def _number(self, state: Hashable) -> int:
        if state not in self._numbers:
            self._numbers[state] = len(self._states)
            self._states.append(state)
        return self._numbers[state]


class Test(Machine):
    """Accepts the texts on which some thread matches; or, unless `wanted`, all the others."""

    def __init__(self, graph: Graph, start: Node, wanted: bool = True) -> None:
        super().__init__((frozenset([Thread(start)]), frozenset()))
        self.graph, self.start, self.wanted, self.sets = graph, start, wanted, frozenset(graph.sets)

    def _follow(self, state: Any, character: str) -> Steps:
        threads, context = state
        threads = advanced(threads, context, character)
        if threads and MATCHED not in threads:
            yield (threads, self.graph.context(character)), ""
        elif bool(threads) == self.wanted:  # it is settled, whatever follows
            yield (threads & {MATCHED}, frozenset()), ""

    def _is_final(self, state: Any) -> bool:
        threads, context = state
        return bool(advanced(threads, context, END)) == self.wanted


@cache
def negated(test: Test) -> Test:
    return Test(test.graph, test.start, not test.wanted)


class _Phase(Enum):
    BEFORE = auto()
    """No mark has been passed."""
    PASSED_OVER = auto()
    """A capture was left out, on the guess that a later one will replace it."""
    INSIDE = auto()
    AFTER = auto()


class _BestThread(Machine):
    """Follows the thread that `re` would report.

    It guesses that thread, and keeps each better one as a rival. The guess was right if the thread
    matches and no rival does. The graph must match every text, by some way or other.
    """

    def __init__(self, graph: Graph, start: Node) -> None:
        super().__init__((Thread(start), frozenset(), frozenset(), _Phase.BEFORE))
        self.graph, self.sets = graph, frozenset(graph.sets)

    def _writes(self, phase: _Phase, move: Move, character: str) -> Iterable[tuple[_Phase, str]]:
        raise NotImplementedError

    def _follow(self, state: Any, character: str) -> Iterator[tuple[Any, str]]:
        thread, rivals, context, phase = state
        rivals, after = advanced(rivals, context, character), self.graph.context(character)
        for move in moves(thread, context, character):
            if MATCHED in rivals:
                break
            if move.thread not in rivals:
                for next_phase, written in self._writes(phase, move, character):
                    yield (move.thread, rivals, after, next_phase), written
            rivals |= {move.thread}

    def _is_final(self, state: Any) -> bool:
        return any(end[-1] is not _Phase.PASSED_OVER for end, _ in self._follow(state, END))


class Capture(_BestThread):
    """Writes the text between marks, if any. Of several it writes the last, or any one or none."""

    def __init__(self, graph: Graph, start: Node, among: Literal["last", "any"] | None = None):
        super().__init__(graph, start)
        self.among = among

    def _writes(self, phase: _Phase, move: Move, character: str) -> Iterable[tuple[_Phase, str]]:
        phases = [phase]
        for opens in move.marks:
            phases = [after for before in phases for after in self._marked(before, opens)]
        return [(each, character if each is _Phase.INSIDE else "") for each in phases]

    def _marked(self, phase: _Phase, opens: bool) -> list[_Phase]:
        if not opens:
            return [_Phase.AFTER if phase is _Phase.INSIDE else phase]
        if self.among is None:
            return [_Phase.INSIDE]
        if self.among == "any":
            return [phase] if phase is _Phase.AFTER else [_Phase.INSIDE, phase]
        return [] if phase is _Phase.AFTER else [_Phase.INSIDE, _Phase.PASSED_OVER]


class Rewrite(_BestThread):
    """Writes `new` for each text between marks, none of which is empty. It may copy the rest."""

    def __init__(self, graph: Graph, start: Node, new: str, copies: bool) -> None:
        super().__init__(graph, start)
        self.new, self.copies = new, copies
        if copies:  # `Differs` compares these characters with the ones that are read
            self.sets |= {re.compile(re.escape(character)) for character in new}

    def _writes(self, phase: _Phase, move: Move, character: str) -> Iterable[tuple[_Phase, str]]:
        if move.marks:
            phase = _Phase.INSIDE if move.marks[-1] else _Phase.BEFORE
        if True in move.marks:
            return [(phase, self.new)]
        return [(phase, character if self.copies and phase is _Phase.BEFORE else "")]


class Translate(Machine):
    """A `Rewrite` of one character, which needs no guesses."""

    def __init__(self, old: str, new: str) -> None:
        super().__init__(None)
        self.old, self.new = old, new
        self.sets = frozenset(re.compile(re.escape(character)) for character in old + new)

    def _follow(self, state: Any, character: str) -> Steps:
        return [(None, self.new if character == self.old else character)]

    def _is_final(self, state: Any) -> bool:
        return True


class Recase(Machine):
    def __init__(self, recasing: Recasing) -> None:
        super().__init__(None)
        self.recasings = (recasing,)

    def _follow(self, state: Any, character: str) -> Steps:
        return [(None, image) for image in self.recasings[0](character)]

    def _is_final(self, state: Any) -> bool:
        return True


class Copy(Machine):
    def _follow(self, state: Any, character: str) -> Steps:
        return [(None, character)]

    def _is_final(self, state: Any) -> bool:
        return True


COPY = Copy(None)


class _Joint(Machine):
    """Several machines at once, all of which must accept."""

    def __init__(self, *parts: Machine) -> None:
        super().__init__((START,) * len(parts), *parts)
        self.parts = parts

    def _is_final(self, state: Any) -> bool:
        return all(part.accepts(each) for part, each in zip(self.parts, state, strict=True))

    def _together(self, state: Any, character: str) -> Iterator[tuple[Any, ...]]:
        """The next states, and what each part writes, where all read the same character."""
        steps = [part.step(each, character) for part, each in zip(self.parts, state, strict=True)]
        return (tuple(zip(*choice, strict=True)) for choice in itertools.product(*steps))


@cache
class Pipe(_Joint):
    """The second machine reads what the first writes."""

    def _follow(self, state: Any, character: str) -> Steps:
        first, second = self.parts
        for a, between in first.step(state[0], character):
            for b, written in second.run(state[1], between):
                yield (a, b), written


@cache
class AllOf(_Joint):
    def _follow(self, state: Any, character: str) -> Steps:
        return [(after, "") for after, _ in self._together(state, character)]


@cache
class Between(_Joint):
    """Of two machines that each copy a prefix: writes what the second copies and the first does not."""

    def _follow(self, state: Any, character: str) -> Steps:
        return [(after, "" if a else b) for after, (a, b) in self._together(state, character)]


@cache
class Onward(_Joint):
    """Of two machines that each copy a prefix: the second starts where the first stops."""

    def _follow(self, state: Any, character: str) -> Steps:
        first, second = self.parts
        for a, copied in first.step(state[0], character):
            for b, more in second.run(state[1], "" if copied else character):
                yield (a, b), copied + more


@cache
class Differs(Machine):
    """Accepts if two machines ever write different things for the same character.

    `inner` reads only what lies between `ENTER` and `LEAVE`. If the two results differ, so must
    what is written for some character. Neither may change case: the alphabet does not tell a
    character that changes from one that stays.

    With `shorter`, it accepts only if `outer` ever writes less, as it must if its result is shorter.
    """

    def __init__(self, outer: Machine, inner: Machine, shorter: bool) -> None:
        super().__init__((START, START, False, False), outer, inner)
        self.outer, self.inner, self.shorter = outer, inner, shorter

    def _follow(self, state: Any, character: str) -> Steps:
        outer, inner, inside, differed = state
        if character in (ENTER, LEAVE):
            yield (outer, inner, character == ENTER, differed), ""
            return
        for a, ours in self.outer.step(outer, character):
            for b, theirs in self.inner.step(inner, character) if inside else [(inner, "")]:
                differs = len(ours) < len(theirs) if self.shorter else ours != theirs
                yield (a, b, inside, differed or differs), ""

    def _is_final(self, state: Any) -> bool:
        outer, inner, _, differed = state
        return bool(differed) and self.outer.accepts(outer) and self.inner.accepts(inner)
