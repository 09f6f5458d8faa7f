"""Keeps out of a run what an endpoint can send and no file should get.

verifiers saves and logs a provider's error as it came, though some repeat the API key in it. And
one lone surrogate in a trace stops the whole run, because UTF-8 cannot hold it.
"""

import logging
import os
import traceback
from collections.abc import Callable, Collection
from typing import Any, TypeVar

import verifiers.v1 as vf
from verifiers.v1.configs.client import BaseClientConfig, resolve_api_key

from rewardspec.judge.keys import without_keys
from rewardspec.scoring.record import encodable

T = TypeVar("T")


class Cleaner(logging.Filter):
    """Knows the keys of the endpoints that a run calls. As a filter, it takes them out of logs."""

    def __init__(self) -> None:
        super().__init__()
        self.keys: set[str] = set()

    def learn(self, client: BaseClientConfig) -> None:
        in_headers = (os.environ.get(name, "") for name in client.headers_from_env.values())
        if new := {resolve_api_key(client), *in_headers} - self.keys:
            self.keys |= new
            # A filter sees only its own logger's records, not those of the loggers below it.
            for name in list(logging.root.manager.loggerDict):
                if name.startswith("verifiers."):
                    logging.getLogger(name).addFilter(self)

    def filter(self, record: logging.LogRecord) -> bool:
        text = record.getMessage()
        if record.exc_info:
            text += "\n" + "".join(traceback.format_exception(*record.exc_info))
        if (clean := without_keys(text, self.keys)) != text:
            record.msg, record.args, record.exc_info = clean, None, None
        return True

    def watch(self, trace: vf.Trace[Any, Any, Any]) -> None:
        """Clean each part as it joins the trace: an env server sends it on straight away."""
        trace.nodes = _CleanedList(trace.nodes, lambda node: _clean_message(node.message))
        trace.calls = _CleanedList(trace.calls, lambda call: self._clean_error(call.error))
        trace.errors = _CleanedList(trace.errors, self._clean_error)

    def finish(self, episode: vf.Episode[Any, Any, Any]) -> None:
        for error in episode.errors:
            self._clean_error(error)
        for trace in episode.traces:
            trace.nodes, trace.calls = list(trace.nodes), list(trace.calls)
            trace.errors, trace.info = list(trace.errors), encodable(trace.info)

    def _clean_error(self, error: vf.Error | None) -> None:
        if error is not None:
            error.message = encodable(without_keys(error.message, self.keys))
            if error.traceback:
                error.traceback = encodable(without_keys(error.traceback, self.keys))


class _CleanedList(list[T]):
    def __init__(self, items: Collection[T], clean: Callable[[T], None]) -> None:
        super().__init__(items)
        self.clean = clean

    def append(self, item: T) -> None:
        self.clean(item)
        super().append(item)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is a plain list."""
        return list, (list(self),)


def _clean_message(message: vf.Message) -> None:
    if isinstance(message, vf.AssistantMessage):
        for part in (message, *(message.tool_calls or ())):
            for name, value in part:
                setattr(part, name, encodable(value))
