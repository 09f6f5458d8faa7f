"""A progress bar on standard error, if someone is watching."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from typing import TextIO


@contextlib.contextmanager
def progress(
    label: str, total: int, stream: TextIO | None = None
) -> Iterator[Callable[[int], None]]:
    """Gives a function that advances the bar by a count."""
    if not (stream := stream or sys.stderr).isatty():
        yield lambda count: None
        return
    from rich.console import Console
    from rich.progress import Progress

    # No refresh thread, since a process may be forked meanwhile; and the streams stay as they are.
    with Progress(
        console=Console(file=stream),
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        task, drawn = bar.add_task(label, total=total), 0.0

        def advance(count: int) -> None:
            nonlocal drawn
            bar.advance(task, count)
            if time.monotonic() > drawn + 0.1:
                drawn = time.monotonic()
                bar.refresh()

        yield advance
