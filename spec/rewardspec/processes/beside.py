"""Does a job in a forked process, while the caller does another."""

import contextlib
import multiprocessing
import signal
from collections.abc import Callable, Iterator
from typing import TypeVar

T = TypeVar("T")


@contextlib.contextmanager
def beside(job: Callable[[], T]) -> Iterator[Callable[[], T]]:
    """Gives a function that waits for the job's result, or raises its error."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def work() -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the caller answers Ctrl-C
        receiver.close()
        try:
            sender.send((job(), None))
        except Exception as error:
            sender.send((None, error))

    def result() -> T:
        answer: T
        try:
            answer, error = receiver.recv()
        except EOFError:
            raise ChildProcessError("the second process died before it had finished") from None
        if error:
            raise error
        return answer

    child = context.Process(target=work)
    child.start()
    sender.close()
    try:
        yield result
    finally:
        child.kill()
        child.join()
        receiver.close()
