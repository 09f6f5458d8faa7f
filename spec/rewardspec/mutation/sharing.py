"""What a mutant and its original have in common, though each has the project's modules to itself."""

from typing import Any

from rewardspec.source import patches, process_settings
from rewardspec.source.fingerprint import details_of, reward_fingerprint


class Shared:
    """Make this before the mutant is loaded."""

    def __init__(self, original: Any) -> None:
        self._original = original
        self._state, self._settings = self._state_now(), process_settings.all_unusual()

    def _state_now(self) -> tuple[str, ...]:
        return reward_fingerprint(self._original), *details_of(self._original)

    def changed(self) -> str | None:
        """Something that an import sets for both, so that one may run with the other's value."""
        names = [*self._settings, *process_settings.all_unusual()]
        names += (f"`{name}`" for name in patches.in_libraries())
        names += ["a value that the reward reads"] * (self._state_now() != self._state)
        return next(iter(names), None)
