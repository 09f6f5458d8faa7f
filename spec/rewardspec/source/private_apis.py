"""The private parts of other libraries that rewardspec uses.

Scoring needs none of them: a fingerprint that cannot read a `TypeAdapter` reports a gap.
`tests/source/test_private_apis.py` fails when one of them moves.
"""

import contextlib
import functools
import gc
import itertools
import re
from collections.abc import Callable, Iterator
from re import _constants, _parser  # type: ignore[attr-defined]
from typing import Any, TypeVar

T = TypeVar("T")

sre: Any = _constants
"""The opcodes of a parsed regular expression."""


def parse(pattern: re.Pattern[str]) -> Any:
    """A pattern as a list of (opcode, argument)."""
    return _parser.parse(pattern.pattern, pattern.flags)


def adapter_arguments(adapter: Any) -> dict[str, Any]:
    """What a pydantic `TypeAdapter` was made from. Its public schema varies with pydantic's version."""
    return {"_type": adapter._type, "_config": adapter._config}


def decorator_arguments(holder: Any) -> dict[str, Any] | None:
    """What it was made from, if it is one of the objects that a decorator keeps much else in."""
    if type(holder).__name__ == "ValidateCallWrapper":  # of pydantic's `validate_call`
        return {"config": holder.config_wrapper.config_dict, "returns": holder.validate_return}
    if isinstance(holder, contextlib._GeneratorContextManagerBase):
        return {name: getattr(holder, name) for name in ("func", "args", "kwds")}
    return None


def cached_calls(cached: Any) -> list[tuple[tuple[Any, ...], dict[str, Any]]] | None:
    """The arguments of each answer that a `functools.lru_cache` holds. None if they cannot be read."""
    (probe := functools.cache(lambda a: None))(a=0)
    if not (probed := _cache_table(probe)) or (keys := _cache_table(cached)) is None:
        return None
    mark = next(iter(probed))[0]  # it stands between positional and keyword arguments
    calls = []
    for key in keys:
        parts = key if type(key) is tuple else (key,)
        at = next((k for k, part in enumerate(parts) if part is mark), None)
        if cached.cache_parameters()["typed"]:  # the type of each argument follows
            count = len(parts) // 2 if at is None else at + (len(parts) - 2 * at - 1) // 3
            parts = parts[: len(parts) - count]
        named = () if at is None else parts[at + 1 :]
        calls.append((parts[:at], dict(zip(named[::2], named[1::2], strict=True))))
    return calls


def cached_entries(cached: Any) -> list[tuple[Any, Any]]:
    """The keys and answers of a `functools.lru_cache`. With a `maxsize`, each follows its key."""
    table = _cache_table(cached) or {}
    if cached.cache_info().maxsize is None:
        return list(table.items())
    keys, parts = set(map(id, table)), iter(gc.get_referents(cached))
    entries = ((key, next(parts)) for key in parts if id(key) in keys)
    return list(itertools.islice(entries, len(table)))


def _cache_table(cached: Any) -> dict[Any, Any] | None:
    """An answer may be a dict too, but the cache's own is the last before its `__dict__`."""
    tables = [x for x in gc.get_referents(cached) if type(x) is dict and x is not vars(cached)]
    return tables[-1] if tables and len(tables[-1]) == cached.cache_info().currsize else None


@contextlib.contextmanager
def no_source_scan() -> Iterator[None]:
    """Stop Hypothesis from mining every loaded module for constants, for which it has no setting.

    The scan takes a second, leaves files in the working folder, and makes the draws depend on what
    else is imported. The boundary search already tries the reward's own constants.
    """
    from hypothesis.internal.conjecture import providers

    names = vars(providers)
    before = {name: names[name] for name in ["_get_local_constants"] if name in names}
    if before and "_local_constants" in names:
        names["_get_local_constants"] = lambda: names["_local_constants"]
    try:
        yield
    finally:
        names.update(before)


def before_fork_exec(hook: Callable[[Any], None]) -> None:
    """Give the hook each command line that `multiprocessing` starts, for which there is no audit event."""
    with contextlib.suppress(ImportError):
        import _posixsubprocess

        real = _posixsubprocess.fork_exec

        def fork_exec(*args: Any) -> int:
            hook(args[0])
            return real(*args)

        vars(_posixsubprocess)["fork_exec"] = fork_exec


def with_stack_room(work: Callable[[], T]) -> T:
    """Do work whose calls nest deeply, such as reading a reward or importing a library.

    CPython keeps frames in blocks of 16 kB, and maps and unmaps a block each time that the stack
    crosses into it. That took a third of the prover's time for reading. This function's frame is
    just over a power of two in size, so its block has a megabyte to spare for the calls below it.
    """
    return work()


with_stack_room.__code__ = with_stack_room.__code__.replace(co_stacksize=2**17)
