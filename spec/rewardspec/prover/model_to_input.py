"""Reads a solver's model as a raw input, so that the real function can be run on it."""

from typing import Any

from rewardspec.language import domain as d
from rewardspec.language.domain import Domain
from rewardspec.prover.logic import doubles, string_terms
from rewardspec.prover.logic.smt import Model
from rewardspec.prover.logic.string_terms import operation_of
from rewardspec.prover.logic.terms import Sort, Symbol
from rewardspec.prover.search import raw_inputs
from rewardspec.prover.search.raw_inputs import RawInput
from rewardspec.prover.symbolic_inputs import Name, Unknowns


class Reader:
    def __init__(self, model: Model, unknowns: Unknowns, max_items: int, style: int) -> None:
        """Each `style` fills in differently the items that the solver did not look at."""
        self.style = style
        self.cut = False
        """Whether a list was made shorter than the model has it."""
        self.model, self.unknowns, self.budget = model, unknowns, max_items
        self.tables = model.tables()

    def _value(self, symbol: Symbol, at: tuple[int, ...], default: Any) -> Any:
        table = self.tables.get(symbol, {})
        if at in table:
            return table[at]
        if at and self.style % 2 and symbol.sort is Sort.BOOL and symbol.name[-1] == "true":
            return self.style % 4 == 1
        return next(reversed(table.values()), default)

    def _indices(self, depth: int) -> set[int]:
        return {at[depth] for table in self.tables.values() for at in table if len(at) > depth}

    def raw_input(self, domain: Domain, name: Name, at: tuple[int, ...] = ()) -> RawInput:
        unknowns = self.unknowns
        match domain:
            case d.Choice(values):
                symbol = (
                    unknowns.flag(name, "true")
                    if domain is d.BOOL
                    else unknowns.which(name, len(values))
                )
                return int(self._value(symbol, at, 0))
            case d.Int():
                return int(
                    self._value(unknowns.number(name, domain), at, raw_inputs.simplest(domain))
                )
            case d.Float():
                if self._value(unknowns.flag(name, "nan"), at, False):
                    return float("nan")
                number = self._value(unknowns.number(name, domain), at, None)
                return raw_inputs.simplest(domain) if number is None else doubles.to_float(number)
            case d.Text():
                text = self._value(unknowns.text(name, domain), at, "")
                return raw_inputs.fitted(
                    domain, text if isinstance(text, str) else self._text(text), "a"
                )
            case d.OneOf(members):
                k = int(self._value(unknowns.which(name, len(members)), at, 0))
                return (
                    raw_inputs.simplest(domain)
                    if raw_inputs.is_empty(members[k])
                    else (k, self.raw_input(members[k], (*name, k), at))
                )
            case d.Fixed(items):
                return tuple(self.raw_input(item, (*name, k), at) for k, item in enumerate(items))
            case d.Record():
                return tuple(
                    None
                    if self._value(unknowns.flag(name, f"no {m.name}"), at, False)
                    else self.raw_input(m.domain, (*name, m.name), at)
                    for m in domain.members
                )
            case d.Many() | d.Table():
                size = int(self._value(unknowns.size(name, domain), at, domain.shortest))
                if size > (room := max(self.budget, domain.shortest)):
                    size, self.cut = min(room, max(100, domain.shortest)), True
                self.budget -= size
                item, inner, seen = (
                    raw_inputs.item_of(domain),
                    (*name, "item"),
                    self._indices(len(at)),
                )
                known = sorted(i for i in seen if isinstance(i, int) and 0 <= i < size) or [-1]
                like = -1 if self.style % 2 else known[self.style // 2 % len(known)]
                usual = self.raw_input(item, inner, (*at, like)) if size else None
                return tuple(
                    self.raw_input(item, inner, (*at, i)) if i in seen else usual
                    for i in range(size)
                )
            case d.Checked():
                return self.raw_input(domain.inner, name, at)
        return raw_inputs.simplest(domain)

    def _text(self, handle: Any) -> str:
        """A first guess at a string that the model knows only by some of its properties."""
        head, tail, size = "", "", 1
        times: dict[str, int] = {}
        for term, value in self.model.chosen.items():
            operation = operation_of(term)
            if not operation or not term.args or self.model[term.args[0]] != handle:
                continue
            if operation is string_terms.length:
                size = min(int(value), d.MAX_ITEMS)
            elif (
                len(term.args) == 2 and value and isinstance(part := self.model[term.args[1]], str)
            ):
                if operation is string_terms.starts:
                    head = max(head, part, key=len)
                elif operation is string_terms.ends:
                    tail = max(tail, part, key=len)
                elif operation in (string_terms.contains, string_terms.count):
                    times[part] = max(times.get(part, 0), min(int(value), 1000))
        middle = "".join(
            part * max(count - (head + tail).count(part), 0) for part, count in times.items()
        )
        filler = "xyzuvwqk"[int(handle) % 8] * (size - len(head + middle + tail))
        return head + middle + filler + tail
