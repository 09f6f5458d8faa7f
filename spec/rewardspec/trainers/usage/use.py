"""The record of what a function does with one argument."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(eq=False)
class Use:
    """What is done with one argument, or with one part of it."""

    keys: dict[str, "Use"] = field(default_factory=dict)
    attributes: dict[str, "Use"] = field(default_factory=dict)
    positions: set[int | None] = field(default_factory=set)
    """The indexes at which it is read as a list. None stands for any."""
    kinds: set[type] = field(default_factory=set)
    """`str` or `float`, where an operation takes nothing else."""
    literals: list[Any] = field(default_factory=list)
    """The constants that it is compared with."""
    asked_for: set[str] = field(default_factory=set)
    """The keys that `in` has tested it for so far."""
    guards: int = 0
    """How many `if key in it` enclose the code that is being read."""
    whole: bool = False
    tested: bool = False
    """Whether its truth or its type is asked for."""
    written_into: bool = False
    required: bool = False
    """For a key: whether its absence raises."""
    hint: Any = None
    """Its declared type."""
    default: Any = None
    """An example of what the source takes in its place, where it is missing."""
    written: str | None = None
    """The type that the user gave it with `--type`, as they wrote it."""
    item: "Use | None" = None
    parsed: "Use | None" = None
    """What is done with the JSON that it holds."""
    as_text: "Use | None" = None
    """What is done with it once it is known to be a string."""

    def part(self, name: str) -> "Use":
        if getattr(self, name) is None:
            setattr(self, name, Use())
        return getattr(self, name)  # type: ignore[no-any-return]

    def key(self, name: str, required: bool = False) -> "Use":
        use = self.keys.setdefault(name, Use())
        use.required |= required and not (self.guards or name in self.asked_for)
        return use

    def at(self, position: int | None) -> "Use":
        self.positions.add(position)
        return self.part("item")

    def defaults_to(self, example: Any) -> None:
        if type(example) in (bool, int, float, str, list, dict) and self.default is None:
            self.default = example
            if type(example) is list and example:
                self.part("item").defaults_to(example[0])

    @property
    def is_read(self) -> bool:
        parts = (self.keys, self.attributes, self.positions, self.kinds, self.parsed)
        return self.whole or self.tested or any(parts)

    @property
    def is_changed(self) -> bool:
        """Whether it, or any part of it, is changed in place."""
        parts = (*self.keys.values(), *self.attributes.values(), self.item)
        return self.written_into or any(each.is_changed for each in parts if each)

    def absorb(self, other: "Use") -> None:
        """Add what another function does with the same value."""
        for mine, theirs in ((self.keys, other.keys), (self.attributes, other.attributes)):
            for name, use in theirs.items():
                mine.setdefault(name, Use()).absorb(use)
        for name in ("item", "parsed", "as_text"):
            if getattr(other, name):
                self.part(name).absorb(getattr(other, name))
        self.positions |= other.positions
        self.kinds |= other.kinds
        self.literals += other.literals
        self.whole |= other.whole
        self.tested |= other.tested
        self.required |= other.required
        self.hint = self.hint or other.hint
        self.written = self.written or other.written
        self.defaults_to(other.default)
