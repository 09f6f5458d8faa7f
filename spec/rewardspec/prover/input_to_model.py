"""The value that a concrete input gives to each unknown: the reverse of `model_to_input`."""

import sys
from typing import Any

from rewardspec.claims.claim import Check
from rewardspec.language import domain as d
from rewardspec.language.domain import Domain
from rewardspec.prover.logic import doubles
from rewardspec.prover.logic.string_terms import Operation
from rewardspec.prover.logic.terms import Symbol
from rewardspec.prover.python.library.sums import COMPENSATED
from rewardspec.prover.search import raw_inputs
from rewardspec.prover.search.raw_inputs import Path, RawInput
from rewardspec.prover.symbolic_inputs import Name


class Rewritten(Exception):
    """The function would get something else than the raw input says: a set drops a duplicate, say."""


class Assignment:
    """Each outside checker must have one answer, which it gives to every call."""

    def __init__(self, check: Check, raw: RawInput) -> None:
        self.values: dict[tuple[Name, tuple[int, ...]], tuple[Any, Path]] = {}
        self.leaves: dict[Path, Domain] = {}
        self.read: set[Path] = set()
        """The places in the raw input that have been asked for."""
        for k, (name, domain) in enumerate(check.parameters.items()):
            self._assign(domain, raw[k], (name,), (), (k,))
        for k, (_, domain) in enumerate(check.outside):
            position = len(check.parameters) + k
            self._assign(domain, raw[position][0], (k,), (), (position, 0))

    def __call__(self, symbol: Symbol, at: tuple[Any, ...]) -> Any:
        if symbol is COMPENSATED.data:
            return sys.version_info >= (3, 12)
        name = symbol.name
        if isinstance(name, Operation) and isinstance(name.key, tuple):
            name = name.key[0]
        if not isinstance(name, tuple) or not name:
            return None
        if type(name[0]) is int:  # an outside answer, the same whichever the call
            name, at = (name[0], *name[2:]), at[len(at) - name.count("item") :]
        value, path = self.values.get((name, at), (None, ()))
        self.read.add(path)
        return value

    def _assign(
        self, domain: Domain, raw: RawInput, name: Name, at: tuple[int, ...], path: Path
    ) -> None:
        def put(value: Any, *suffix: str) -> None:
            self.values[(*name, *suffix), at] = value, path

        if isinstance(domain, d.Choice | d.Int | d.Float | d.Text):
            self.leaves[path] = domain
        match domain:
            case d.Choice():
                put(bool(raw), "true") if domain is d.BOOL else put(raw, "which")
            case d.Int() | d.Text():
                put(raw)
            case d.Float():
                put(raw != raw, "nan")
                put(doubles.exact(raw) if raw == raw else 0)
            case d.OneOf(members):
                put(raw[0], "which")
                self._assign(members[raw[0]], raw[1], (*name, raw[0]), at, (*path, 1))
            case d.Fixed(items):
                for k, item in enumerate(items):
                    self._assign(item, raw[k], (*name, k), at, (*path, k))
            case d.Record():
                for k, member in enumerate(domain.members):
                    put(raw[k] is None, f"no {member.name}")
                    if raw[k] is not None:
                        self._assign(member.domain, raw[k], (*name, member.name), at, (*path, k))
                if domain.preprocesses:
                    raise Rewritten
            case d.Many() | d.Table():
                unique = isinstance(domain, d.Table) or domain.kind in (set, frozenset)
                if unique and len(_built(domain, raw)) != len(raw):
                    raise Rewritten
                put(len(raw), "size")
                for i, item in enumerate(raw):
                    inner = raw_inputs.item_of(domain)
                    self._assign(inner, item, (*name, "item"), (*at, i), (*path, i))
            case d.Checked():
                if domain.effect != "maps" and not _is_unchanged(domain, raw):
                    raise Rewritten
                self._assign(domain.inner, raw, name, at, path)


def _built(domain: Domain, raw: RawInput) -> Any:
    try:
        return raw_inputs.build(domain, raw)
    except raw_inputs.Refused:
        raise Rewritten from None


def _is_unchanged(domain: d.Checked, raw: RawInput) -> bool:
    before, after = _built(domain.inner, raw), _built(domain, raw)
    return type(before) is type(after) and before == after
