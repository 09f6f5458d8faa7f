"""An object of ours that is put together from the user's code, such as a rubric."""

from types import ModuleType
from typing import Any


class Assembled:
    """Fingerprints and mutation look through it, at what it is made of."""

    def parts(self) -> Any:
        """All that decides what it does: the user's functions and values, in plain collections."""
        raise NotImplementedError

    def particulars(self) -> list[str]:
        """What else decides that, where it is not as usual. Only a citation covers it."""
        raise NotImplementedError

    def doubts(self) -> list[str]:
        """Why the parts may not be those that the user's program has."""
        raise NotImplementedError

    def origins(self) -> list[tuple[ModuleType, list[str]]]:
        """The dotted names that it took from modules which no `import` statement mentions."""
        raise NotImplementedError
