"""The errors that rewardspec raises, and places in a user's source."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any


class SpecError(Exception):
    """A claim, a Spec or a facts model is declared in a way that cannot be checked."""

    def __init__(self, reason: str, place: "Place | None" = None) -> None:
        super().__init__(reason)
        self.reason, self.place = reason, place

    def __str__(self) -> str:
        return f"{self.place}: {self.reason}" if self.place else self.reason


class FactsError(ValueError):
    """A value lies outside its annotation, where no proof covers it."""


class Unsupported(Exception):
    """This path does something that is not modelled. A proof must show that it is never taken."""

    def __init__(self, cause: str, advice: str | None = None) -> None:
        self.cause, self.advice = cause, advice


@dataclass(frozen=True)
class Place:
    """A line of a source file."""

    file: str
    line: int

    @classmethod
    def of(cls, function: Any) -> "Place":
        """Where a function is defined, or line 0 for a callable with no code of its own."""
        while hasattr(function, "__wrapped__") or hasattr(function, "func"):
            function = getattr(function, "__wrapped__", None) or function.func
        code = getattr(function, "__code__", None) or getattr(function.__call__, "__code__", None)
        return cls(code.co_filename, code.co_firstlineno) if code else cls("<unknown>", 0)

    def __str__(self) -> str:
        """`file:line`, relative to the working folder where the file lies below it."""
        return f"{self.short_file}:{self.line}"

    @property
    def short_file(self) -> str:
        path = Path(self.file)
        return (
            path.relative_to(Path.cwd()).as_posix()
            if path.is_relative_to(Path.cwd())
            else self.file
        )


def is_about_none(error: BaseException | None) -> bool:
    """Whether Python raised it because a value was None."""
    return type(error) in (AttributeError, TypeError) and "NoneType" in str(error)
