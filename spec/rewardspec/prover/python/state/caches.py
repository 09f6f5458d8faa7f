"""A cached function is read by its body, so what its cache holds must be what the body gives now."""

from typing import Any

from rewardspec.language.errors import Unsupported
from rewardspec.prover.python.state.machine import Machine
from rewardspec.source import private_apis


def check_current(m: Machine, cached: Any) -> None:
    """An answer may have been kept on import, before a constant was given its last value."""
    if ("cache", id(cached)) in m.noted or not cached.cache_info().currsize:
        return
    name = getattr(cached, "__name__", "a function")
    if m.has_checkers:  # running the body might call the real checker
        m.notes[f"the cache of `{name}` holds only what it would return now"] = None
        return
    calls = private_apis.cached_calls(cached)
    if calls is None or not all(_is_current(cached, *call) for call in calls):
        raise Unsupported(
            f"the cache of `{name}` holds an answer that it may not give now",
            f"call `{name}.cache_clear()` once your constants are set",
        )
    m.noted.add(("cache", id(cached)))


def _is_current(cached: Any, args: tuple[Any, ...], keywords: dict[str, Any]) -> bool:
    try:
        kept, fresh = cached(*args, **keywords), cached.__wrapped__(*args, **keywords)
        # The text settles it for NaN, which equals nothing.
        return type(kept) is type(fresh) and bool(kept == fresh or repr(kept) == repr(fresh))
    except Exception:
        return False
