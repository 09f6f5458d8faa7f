"""Work that is handed to a thread or a process, mostly for the sake of a time-out.

It is read as if it ran at once, and refused unless that is the same: it changes nothing that its
caller can see, and if the caller goes on meanwhile, it reads nothing that the caller can change.
"""

import asyncio
import pickle
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from typing import Any

from rewardspec.language.errors import Unsupported
from rewardspec.prover.logic import terms as t
from rewardspec.prover.python.interpreter import calls
from rewardspec.prover.python.state import scopes
from rewardspec.prover.python.state.machine import (
    ALARM,
    NO_ALARM,
    NOT_HANDLING,
    AnyError,
    Machine,
    Raised,
)
from rewardspec.prover.python.state.registry import function, method
from rewardspec.prover.python.state.values import (
    NONE,
    Alt,
    Bool,
    Const,
    Live,
    Num,
    Rec,
    Ref,
    Scalar,
    Seq,
    Value,
    choose,
    is_none,
    options,
    sequence,
)
from rewardspec.prover.python.types import containers, loops, numbers
from rewardspec.prover.python.types import sequences as sq
from rewardspec.prover.python.types.comparisons import class_of, truth
from rewardspec.prover.python.types.iteration import elements, has_effect, lazy

_POOLS = (ThreadPoolExecutor, ProcessPoolExecutor)
_OUTCOME, _IS_SHUT = " outcome", " is shut"
_LONGEST_WAIT = 2**20
"""Seconds. A much longer time-out overflows."""
_MOST_WORKERS = 2**30
_DEEPEST = 20
_YES = Bool(t.TRUE)
_ANY_ERROR = Raised(AnyError)


def outcome_of(m: Machine, work: Callable[[], Value], in_thread: bool = True) -> Value:
    """The error that the work raises, or else a tuple that holds its value."""
    if m.held or m.load(ALARM) is not NO_ALARM:
        raise Unsupported("a worker is not modelled while a lock is held or a time limit is set")
    before, serial, mark = dict(m.state.store), t.fresh_name(), len(m.exits)
    with m.setting(catching=1, catcher=serial, handling=NOT_HANDLING, in_thread=in_thread):
        ends = m.attempt(m.state, lambda: sequence(tuple, [work()]))
    raised = m.by_class(m.take_exits(mark, "raise"))
    outcome = m.join([*ends, *((each.state, each.value) for each in raised)])
    if has_effect(m.state, before, serial):
        raise Unsupported("a worker that changes what it shares is not modelled", "return it")
    if not all(isinstance(x.value, Raised) and issubclass(x.value.cls, Exception) for x in raised):
        raise Unsupported("a worker's error that is no Exception is not modelled")
    return outcome


def given(m: Machine, outcome: Value) -> Value:
    def give(option: Value) -> Value:
        if isinstance(option, Raised):
            m.throw(option.cls)
        assert isinstance(option, Seq)
        return sq.at(option.parts, t.ZERO)

    return m.each(outcome, give)


def may_time_out(m: Machine, seconds: Value, error: type[BaseException] = TimeoutError) -> None:
    if not is_none(seconds):
        if not isinstance(seconds, Num) or seconds.nan is not t.FALSE:
            raise Unsupported("this time-out is not modelled")
        m.refuse_if(
            t.not_(t.between(t.ZERO, seconds.term, t.const(_LONGEST_WAIT))),
            "a time-out that may be negative or huge is not modelled",
        )
        m.raise_if(m.unknown(t.Sort.BOOL), error)


# Pools


def _pool(cls: type, m: Machine, max_workers: Value = NONE) -> Value:
    if not is_none(max_workers):
        if not isinstance(max_workers, Num) or max_workers.is_float is not t.FALSE:
            raise Unsupported("this number of workers is not modelled")
        count = numbers.need_int(m, max_workers, "a count")
        m.raise_if(t.le(count, t.ZERO), ValueError)
        m.refuse_if(t.lt(t.const(_MOST_WORKERS), count), "so many workers are not modelled")
    return m.allocate(Rec(cls, {_IS_SHUT: Bool(t.FALSE)}))


for _cls in _POOLS:
    function(_cls)(partial(_pool, _cls))


@method(_POOLS, "shutdown")
def _shutdown(m: Machine, pool: Value, /, wait: Value = _YES) -> None:
    truth(m, wait)
    cls = class_of(m.view(pool))
    assert cls
    m.save(containers.own(pool).cell, Rec(cls, {_IS_SHUT: _YES}))


method(_POOLS, "__enter__")(lambda m, pool, /: pool)
method(_POOLS, "__exit__", splits=False)(lambda m, pool, /, *error: _shutdown(m, pool))


def _frozen(m: Machine, value: Value, depth: int = 0) -> Value:
    """A future may be looked at again, so what it holds is read-only."""
    if isinstance(value, Live) or depth > _DEEPEST:
        raise Unsupported("a task that returns a function or an iterator is not modelled")
    content = m.load(value.cell) if isinstance(value, Ref) else value
    return content.mapped(lambda term: term, lambda each: _frozen(m, each, depth + 1))


def _check_sent(m: Machine, *values: Value) -> None:
    """What goes to another process, or comes back, is pickled."""
    for each in (x for value in values for x in m.reachable(value)):
        is_collection = isinstance(each, Seq) and each.kind in (list, tuple, dict, set, frozenset)
        if not (is_collection or is_none(each) or isinstance(each, Scalar | Num | Ref | Alt)):
            raise Unsupported("sending anything but plain data to a process is not modelled")


def _can_be_sent(task: Value) -> bool:
    try:
        return isinstance(task, Const) and pickle.loads(pickle.dumps(task.obj)) is task.obj
    except (pickle.PickleError, AttributeError, TypeError):
        return False


@method(_POOLS, "submit", splits=False)
def _submit(m: Machine, pool: Value, task: Value, /, *args: Value, **keywords: Value) -> Value:
    content = m.view(pool)
    is_process = class_of(content) is ProcessPoolExecutor
    if isinstance(content, Rec):
        m.raise_if(truth(m, content.fields[_IS_SHUT]), RuntimeError)
    elif not _is_plain_pool(content):
        raise Unsupported("a pool with a class or an initializer of its own is not modelled")
    if is_process and not _can_be_sent(task):
        raise Unsupported("a process is given a task that it cannot import")
    m.notes["a pool is not shut down elsewhere, and its workers start and stay alive"] = None

    def work() -> Value:
        result = _frozen(m, calls.call(m, task, list(args), keywords))
        if is_process:
            _check_sent(m, result, *args, *keywords.values())
        return result

    reads, outer, serial = set[Any](), m.reads, t.fresh_name()
    with m.setting(reads=reads):
        outcome = outcome_of(m, work, in_thread=not is_process)
    if outer is not None:
        outer |= reads
    if any(ALARM[0] < cell[0] < serial and not scopes.is_settled(m, cell) for cell in reads):
        raise Unsupported("a task reads what its caller can change meanwhile", "pass it a tuple")
    if is_process:  # an error that cannot be pickled comes back as another
        kinds = options(outcome)
        outcome = choose([(g, _ANY_ERROR if isinstance(x, Raised) else x) for g, x in kinds])
    return Rec(Future, {_OUTCOME: outcome})


def _is_plain_pool(pool: Value) -> bool:
    """For one that was made on import."""
    if not isinstance(pool, Const) or type(pool.obj) not in _POOLS:
        return False
    return not (vars(pool.obj).get("_initializer") or vars(pool.obj).get("_shutdown"))


@method(Future, "result")
def _result(m: Machine, future: Value, /, timeout: Value = NONE) -> Value:
    if not isinstance(future, Rec):
        raise Unsupported("a future that outlives the call is not modelled")
    may_time_out(m, timeout)
    return given(m, future.fields[_OUTCOME])


@method(_POOLS, "map", splits=False)
def _map(m: Machine, pool: Value, task: Value, /, *lists: Value, timeout: Value = NONE) -> Value:
    def submit(row: Value) -> Value:
        return _submit(m, pool, task, *(sq.known(containers.seq(m, row).parts) or ()))

    rows = elements(m, calls.call(m, Const(zip), list(lists), {}))
    futures = loops.transform(m, rows, submit)
    return lazy(m, lambda: loops.transform(m, futures, lambda x: _result(m, x, timeout)))


# Calls that wait


@function(asyncio.to_thread, splits=False)
def _to_thread(m: Machine, task: Value, /, *args: Value, **keywords: Value) -> Value:
    work = partial(calls.call, m, task, list(args), keywords)
    return calls.coroutine(m, lambda: given(m, outcome_of(m, work)))


@function(asyncio.wait_for)
def _wait_for(m: Machine, fut: Value, timeout: Value) -> Value:
    def until_cancelled() -> Value:
        mark = len(m.exits)
        try:
            with m.setting(is_cancellable=True):
                return calls.wait_for(m, fut)
        finally:
            for each in m.exits[mark:]:
                if getattr(each.value, "cls", None) is asyncio.CancelledError:
                    each.value = Raised(TimeoutError)

    def work() -> Value:
        if is_none(timeout):
            return calls.wait_for(m, fut)
        if m.is_cancellable:
            raise Unsupported("one `wait_for` inside another is not modelled")
        outcome = outcome_of(m, until_cancelled, m.in_thread)
        may_time_out(m, timeout)
        return given(m, outcome)

    return calls.coroutine(m, work)
