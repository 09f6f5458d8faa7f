"""Keeps standard output for the command's own result, and ends a command with a message."""

import contextlib
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from typing import NoReturn, TextIO

from rich.console import Console

from rewardspec.display import github, verdicts


@contextlib.contextmanager
def own_stdout() -> Iterator[TextIO]:
    """The real standard output. From here on, whatever else writes to it goes to standard error."""
    sys.stdout.flush()
    with os.fdopen(os.dup(1), "w", encoding=sys.stdout.encoding, errors="backslashreplace") as real:
        os.dup2(2, 1)  # never undone: the user's code may also print from a thread or at exit
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
        try:
            yield real
        except KeyboardInterrupt:
            print("Interrupted.", file=sys.stderr)
            sys.exit(130)


def complain(errors: Sequence[str]) -> None:
    for error in errors:
        verdicts.say(Console(stderr=True), ("error: ", "bold red"), error)


def stop(*errors: str, status: int = 2) -> NoReturn:
    complain(errors)
    github.annotate_errors(errors, sys.stderr)
    sys.exit(status)
