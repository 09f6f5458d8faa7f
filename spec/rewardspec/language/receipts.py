"""The rewards that a claim compared, kept so that a refutation can show them."""

from collections.abc import Callable
from contextvars import ContextVar

Receipt = Callable[[], list[str]]
"""Gives a line for each reply of one batch. Most are never shown, so they are not written at once."""

receipts: ContextVar[list[Receipt] | None] = ContextVar("receipts", default=None)
"""Set while a claim is run."""
