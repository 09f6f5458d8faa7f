"""Loops. One of known length is unrolled; one of any length is run once, at an unknown index.

For that one pass, everything that the body changes is replaced by an unknown "value so far". What
the pass makes of those gives their closed forms, and the index at which the loop first ends early.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from rewardspec.language.errors import Unsupported
from rewardspec.prover.logic import binders, recurrences
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.terms import FALSE, TRUE, ZERO, Term
from rewardspec.prover.python.state.machine import Checkpoint, Exit, Machine, State
from rewardspec.prover.python.state.values import (
    NONE,
    UNBOUND,
    UNSET,
    Cell,
    Item,
    Live,
    Part,
    Poison,
    Ref,
    Run,
    Seq,
    Value,
)
from rewardspec.prover.python.types import sequences as sq
from rewardspec.prover.python.types import unordered
from rewardspec.prover.python.types.iteration import entry_part, is_in_step, run_ahead
from rewardspec.prover.python.types.loop_state import (
    EARLIER,
    SHORTEN,
    Carried,
    InPlace,
    Pass,
    Slot,
    can_be_in_place,
    carried,
    identical,
    last_value,
    readable,
    summarised,
)
from rewardspec.prover.python.types.summaries import INT_LIMIT_IN_WORDS

Body = Callable[[Value], None]
_CHANGES_ITS_SOURCE = "a loop changes what it is looping over"
_UNBOUNDED = "an int or a collection grows without a known bound in a loop of any length"


def over(m: Machine, iterable: Value, body: Body, pure_since: int | None = None) -> bool:
    """Run the body on each item of an iterable. False if their order is not known.

    An unknown order is allowed only with `pure_since`: the serial number of a comprehension's frame,
    whose body must then change nothing older.
    """
    items, sources = run_ahead(m, iterable, any_order=pure_since is not None)
    own = _settable(m, iterable, items, sources)
    with m.setting(locked=m.locked | (sources - own), unordered=m.unordered or not items.ordered):
        if own and isinstance(run := items.parts[0], Run):
            _Loop(m, run, body, own).run()
        elif own:
            _each_setting_its_own(m, sq.known(items.parts) or [], body, own)
        elif items.ordered:
            for_each(m, items.parts, body)
        else:
            _each_in_no_order(m, items.parts, body, pure_since or 0)
    return items.ordered


def _each_in_no_order(m: Machine, parts: tuple[Part, ...], body: Body, pure_since: int) -> None:
    before, errors = dict(m.state.store), unordered.Errors(m)

    def one(item: Value) -> None:
        errors.held_back(partial(body, item))

    for_each(m, parts, one)
    if set(m.state.changed(before, pure_since)) - set(m.collecting):
        raise Unsupported("the result may depend on the order of a set", "sort it first")
    errors.raise_any()


def _settable(m: Machine, iterable: Value, items: Seq, sources: frozenset[Cell]) -> frozenset[Cell]:
    """The lists and dicts in which a pass may set its own item, since no later pass is given that one."""
    if not (items.ordered and items.parts and is_in_step(iterable)):
        return frozenset()
    contents = {cell: m.state.store.get(cell, NONE) for cell in sources}
    match items.parts:
        case [Run(count, _, [Item(guard)])] if guard is TRUE and count.hi > binders.SHORT:
            return frozenset(cell for cell in sources if can_be_in_place(contents[cell]))
    is_fixed = sq.known(items.parts) is not None
    return frozenset(cell for cell in sources if is_fixed and _fixed_items(contents[cell]))


def _fixed_items(content: Value) -> list[Value] | None:
    is_plain = isinstance(content, Seq) and content.kind in (list, dict) and not content.partial
    return sq.known(content.parts) if isinstance(content, Seq) and is_plain else None


def _each_setting_its_own(m: Machine, items: list[Value], body: Body, own: frozenset[Cell]) -> None:
    start = {cell: m.state.store[cell] for cell in own}
    for done, item in enumerate(items, 1):
        m.tick()
        one_pass(m, partial(body, item))
        for cell, before in start.items():
            if (now := m.state.store[cell]) is not before and not _keeps_the_rest(
                before, now, done
            ):
                raise Unsupported(_CHANGES_ITS_SOURCE, "loop over a copy")


def _keeps_the_rest(before: Value, now: Value, done: int) -> bool:
    """Whether only the first items have changed, and in a dict only their values."""
    old, new = _fixed_items(before), _fixed_items(now)
    if not (isinstance(before, Seq) and old and new and len(old) == len(new)):
        return False
    if before.kind is list:
        return all(map(identical, old[done:], new[done:]))
    return all(
        identical(entry_part(a, side), entry_part(b, side))
        for k, (a, b) in enumerate(zip(old, new, strict=True))
        for side in ((0,) if k < done else (0, 1))
    )


def for_each(m: Machine, parts: tuple[Part, ...], body: Body) -> None:
    """Run the body on each item. A `break` is left among the machine's exits."""
    for part in sq.unrolled(parts):
        m.tick()
        if isinstance(part, Run):
            _Loop(m, part, body).run()
        else:
            m.branch(part.guard, lambda: one_pass(m, lambda: body(part.value)), lambda: None)  # noqa: B023


def one_pass(m: Machine, work: Callable[[], None]) -> None:
    mark = len(m.exits)
    ends = m.attempt(m.state, work)
    m.join([*((each.state, NONE) for each in m.take_exits(mark, "continue")), *ends])


def until_break(m: Machine, work: Callable[[], Value | None]) -> Value:
    """The value that the work ends with, or breaks out with."""
    mark = len(m.exits)
    ends = m.attempt(m.state, work)
    return m.join([*((each.state, each.value) for each in m.take_exits(mark, "break")), *ends])


def collect(m: Machine, produce: Callable[[Body], object]) -> Seq:
    """The values that `produce` passes to its argument, as a list."""
    out = m.allocate(Seq(list, ()))

    m.gathered.append(out.cell)

    def append(value: Value) -> None:
        if m.handed_out is not None:
            m.handed_out |= {each.cell for each in m.reachable(value) if isinstance(each, Ref)}
        so_far = m.state.store[out.cell]
        assert isinstance(so_far, Seq)
        m.state.store[out.cell] = replace(so_far, parts=(*so_far.parts, Item(TRUE, value)))

    with m.setting(collecting=(*m.collecting, out.cell)):
        produce(append)
    result = m.state.store.pop(out.cell)
    assert isinstance(result, Seq)
    return result


def transform(m: Machine, items: Seq, function: Callable[[Value], Value]) -> Seq:
    result = collect(
        m, lambda append: for_each(m, items.parts, lambda item: append(function(item)))
    )
    return replace(result, ordered=items.ordered)


class _Loop:
    def __init__(
        self, m: Machine, run: Run, body: Body, sources: frozenset[Cell] = frozenset()
    ) -> None:
        self.sources = sources
        """Lists that the items come from, which it may change only as `InPlace` does."""
        self.m, self.body, self.count = m, body, t.most(ZERO, run.count)
        self.index = binders.index_below(self.count)
        self.items = run.at(self.index)
        self.start = m.state
        self.serial = t.fresh_name()
        """Frames and objects with a later serial number belong to a single pass."""
        self.carried: dict[Cell, Carried] = {}
        self.stand_ins: dict[Cell, Value] = {}
        self.summarised: set[Cell] = set()
        self.end = self.start
        """The state at the end of the latest pass."""
        m.nesting = max(m.nesting, len(m.indices) + 1)
        self.limit: int | None = 2 ** min(50 + len(m.indices), 53)
        """The size that numbers are first hoped to stay within, which rules out overflow."""
        self.base = len(m.state.path) + 1
        """Where the conditions that a pass adds to the path begin."""

    def run(self) -> None:
        m, place = self.m, self.m.place
        before = m.checkpoint(self.start)
        try:
            end = self._settled_pass()
        finally:  # what a pass met mentions its index, which means nothing outside
            inside, early = m.rewind(before)
        m.place = place
        solved = self.after(self.index)

        def at(term: Term) -> binders.Body:
            return lambda i: binders.substitute(solved(term), {self.index: i})

        goes_on = t.and_(*end.path[self.base :]) if end else FALSE
        stop = binders.first(self.count, at(t.not_(goes_on)))
        stops_early = t.lt(stop, self.count)
        for failing in inside:
            happens = at(t.and_(*failing.path[self.base :]))
            reached = binders.exists(t.least(t.shift(stop, 1), self.count), happens)
            if reached is not FALSE:
                m.failing_paths.append(replace(failing, path=(*self.start.path, reached)))
        for each in early:
            taken = at(t.and_(*each.state.path[self.base :]))(stop)
            if t.and_(stops_early, taken) is not FALSE:
                m.exits.append(self._early(each, end, solved, stop, stops_early, taken))
        m.state = State(self.start.path, self._store(end, solved, self.count))
        m.require(t.not_(stops_early))

    def _settled_pass(self) -> State | None:
        """Read the pass again until its stand-ins cover all that it makes of them. Gives its end."""
        m, place = self.m, self.m.place
        before, blamed = m.checkpoint(self.start), dict(m.rough.gaps) if m.rough else {}
        while True:
            now = Pass(self.index, m.indices, self.limit)
            end = self._pass(now)
            m.place = place
            if not self._summarise_unfinished(before) and not self._widen(end):
                if any(
                    not isinstance(self.carried[x], InPlace) for x in self.sources & {*self.carried}
                ):
                    raise Unsupported(_CHANGES_ITS_SOURCE, "loop over a copy")
                try:
                    self.after = self._closed_forms(end)
                    break
                except recurrences.Unbounded:
                    self._allow_more(end)
            m.rewind(before)
            if m.rough:
                m.rough.gaps = dict(blamed)
        if any(each.assumes_a_limit() for each in self.carried.values()):
            m.notes[f"no int that a loop adds to, step by step, passes {INT_LIMIT_IN_WORDS}"] = None
        if end:
            escapes = [
                each.escapes(end.store.get(cell, UNBOUND), now)
                for cell, each in self.carried.items()
            ]
            m.attempt(end.fork(), lambda: m.refuse_if(t.or_(*escapes), _UNBOUNDED, SHORTEN))
        return end

    def _pass(self, now: Pass) -> State | None:
        state = self.start.fork(t.in_range(self.index, self.count))
        self.stand_ins = {cell: each.stand_in(now) for cell, each in self.carried.items()}
        state.store |= self.stand_ins
        with self.m.setting(indices=(*self.m.indices, self.index), loop=self.serial):
            ends = self.m.attempt(state, lambda: for_each(self.m, self.items, self.body))
        self.end = ends[0][0] if ends else self.start
        return self.end if ends else None

    def _summarise_unfinished(self, before: Checkpoint) -> bool:
        """A collection that the pass reads cannot be kept as the list of what each pass adds."""
        # The running frames in which no loop around this one can have assigned anything.
        young = {frame.serial for frame in self.m.frames if frame.serial > self.m.loop}
        for cell in sorted(self.m.read_unfinished - self.start.store.keys() - self.summarised):
            if cell[0] in young:
                self.carried[cell] = Carried(UNSET, self._slot(cell))
        cells = sorted(self.m.read_unfinished & self.carried.keys() - self.summarised)
        causes = {each.cause for each in self.m.failing_paths[before.failing_paths :]}
        cells += (
            cell
            for cell, each in self.carried.items()
            if isinstance(each, InPlace) and causes & {EARLIER.cause, each.slot.lost().cause}
        )
        for cell in cells:
            self._take_over(self.carried[cell], cell)
            self.carried[cell] = readable(self.carried[cell])
        self.summarised.update(cells)
        return bool(cells)

    def _take_over(self, each: Carried, variable: Cell) -> None:
        """For `previous = current`: the list that the variable starts with becomes its own, and
        read-only, as those of later passes are. Any other name for that list is given up."""
        store = self.start.store
        if isinstance(ref := each.start, Ref) and can_be_in_place(store.get(ref.cell, NONE)):  # noqa: SIM102
            if ref.cell not in self.carried and ref.cell not in self.m.locked:
                each.start = store[variable] = store[ref.cell]
                store[ref.cell] = each.slot.lost()

    def _allow_more(self, end: State | None) -> None:
        """No state of a recurrence holds an int that is read from a text, but a summary does."""
        if self.m.rough and self._summarise(end, Carried.reaches_the_limit):
            # The summaries have taken in that state's whole range.
            self.carried = {cell: each.afresh() for cell, each in self.carried.items()}
            return
        if self.limit is None and not self._summarise(end, Carried.outgrows):
            raise Unsupported(_UNBOUNDED, SHORTEN) from None
        self.limit = None

    def _summarise(self, end: State | None, test: Callable[[Carried, Value], bool]) -> bool:
        cells = [
            cell
            for cell, each in self.carried.items()
            if end and cell not in self.summarised and test(each, end.store.get(cell, UNBOUND))
        ]
        for cell in cells:
            self.carried[cell] = summarised(self.carried[cell].start, self._slot(cell))
        self.summarised.update(cells)
        return bool(cells)

    def _slot(self, cell: Cell) -> Slot:
        def frozen(value: Value) -> Value:
            return self._kept(value, self.end, lambda term: term)

        _, variable = cell
        name = f"`{variable}`" if variable else "a collection or an object"
        return Slot(name, not variable, frozen, "to the limit" if self.m.rough else "by the pass")

    def _changed(self, state: State) -> dict[Cell, Value]:
        return {
            cell: value
            for cell, value in state.store.items()
            if cell[0] < self.serial
            and value is not self.stand_ins.get(cell, self.start.store.get(cell))
        }

    def _widen(self, end: State | None) -> bool:
        """Take in what a pass changed. True if its stand-ins were too narrow for that."""
        if end is None:
            return False
        grew = False
        for cell, value in (self.stand_ins | self._changed(end)).items():
            old, start = self.carried.get(cell), self.start.store.get(cell, UNBOUND)
            if old:
                self.carried[cell] = old.widened(value)
            elif cell in self.sources:
                self.carried[cell] = InPlace(start, self._slot(cell))
            else:
                self.carried[cell] = carried(start, value, self._slot(cell))
            grew |= self.carried[cell] is not old and self.carried[cell].start is not UNBOUND
        return grew

    def _closed_forms(self, end: State | None) -> Callable[[Term], binders.Substitution]:
        values = end.store if end else self.stand_ins
        steps = [
            step
            for cell, each in self.carried.items()
            for step in each.steps(values.get(cell, UNBOUND))
        ]
        return recurrences.solve(steps, self.index, self.count)

    def _kept(
        self, value: Value, state: State, terms: Callable[[Term], Term], depth: int = 0
    ) -> Value:
        """A value as it leaves its pass. An object made in that pass can no longer be changed."""
        if (isinstance(value, Live) and value.serial > self.serial) or depth > 50:
            return Poison(
                "a function or an iterator outlives a pass of a loop of any length", SHORTEN
            )
        if isinstance(value, Ref) and value.cell[0] > self.serial:
            value = state.store.get(value.cell, UNBOUND)
        return value.mapped(terms, lambda inner: self._kept(inner, state, terms, depth + 1))

    def _store(
        self, end: State | None, solved: binders.Substitution, passes: Term
    ) -> dict[Cell, Value]:
        """The store after this many whole passes."""
        store = dict(self.start.store)
        if end is None:
            return store
        now = self.after(passes)
        for cell, each in self.carried.items():
            value = self._kept(end.store.get(cell, UNBOUND), end, solved)
            if (known := each.after(passes, self.index, value, now)) is not None:
                store[cell] = known
            elif not each.slot.is_object:
                store[cell] = last_value(each.start, passes, self.index, value)
            else:
                store[cell] = self.stand_ins[cell]
        return store

    def _early(
        self,
        leaving: Exit,
        end: State | None,
        solved: binders.Substitution,
        stop: Term,
        *path: Term,
    ) -> Exit:
        here = binders.Substitution({self.index: stop})

        def kept(value: Value) -> Value:
            return self._kept(value, leaving.state, lambda term: here(solved(term)))

        store = self._store(end, solved, stop)
        changed = self._changed(leaving.state)
        for cell in self.carried | changed:
            each, so_far = self.carried.get(cell), store.get(cell, UNBOUND)
            if each is None:
                store[cell] = kept(changed[cell])
            elif cell in changed:
                store[cell] = each.resumed(so_far, kept(changed[cell]))
            else:
                store[cell] = each.untouched(so_far, kept)
        return Exit(leaving.kind, State((*self.start.path, *path), store), kept(leaving.value))
