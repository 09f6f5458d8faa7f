"""A comparison, in the words that a release needs."""

import reprlib
from collections.abc import Mapping
from typing import Any

from rewardspec.prover.search.printing import Printer
from rewardspec.release.diff.comparison import ROUNDING, Comparison, Gap, Witness

_LISTED = 4
_SHOW = Printer({}, {})


def heading(found: Comparison) -> str:
    """The verdict, with the tolerance if its proof needed one."""
    other = {"never higher": found.higher, "never lower": found.lower}.get(found.verdict)
    return found.verdict + f" (within {ROUNDING:g})" * bool(other and other.at_most)


def sentence(found: Comparison, extraction_changed: bool = False) -> str:
    defaults = f" at the default {' and '.join(found.pinned)}" * bool(found.pinned)
    if found.verdict == "identical":
        same = f"the reward is identical for all facts{defaults}"
        if extraction_changed:
            but = "but the text extraction changed, which no proof covers"
            return f"Scores may not be comparable: {same}, {but}."
        return f"Scores are comparable: {same}."
    clauses = [_clause(found, found.lower, "lower"), _clause(found, found.higher, "higher")]
    clauses.sort(key=lambda clause: clause.startswith("never"))
    if found.lower == found.higher == Gap() and not found.breaks:
        clauses = ["no difference was found, but none was ruled out"]
    if breaks := found.breaks:
        old, new = (outcome(each) for each in (breaks.old, breaks.new))
        clauses.insert(0, f"the old reward {old} and the new one {new} {_when(breaks, found)}")
    claim = {True: "are comparable", False: "are not comparable", None: "may not be comparable"}[
        None if found.comparable and extraction_changed else found.comparable
    ]
    opening = f"Scores {claim}{defaults}"
    if found.off_defaults:
        opening = f"The reward is identical at the default settings. At others, scores {claim}"
    extraction = " The text extraction also changed, which no proof covers." * extraction_changed
    return f"{opening}: {'; '.join(filter(None, clauses))}.{extraction}"


def outcome(paid: float | str) -> str:
    return paid if isinstance(paid, str) else f"pays {paid!r}"


def _clause(found: Comparison, gap: Gap, way: str) -> str:
    if gap.at_most == 0:
        return "" if found.breaks else f"never {way}"
    if gap.negligible:
        return f"never {way} by more than rounding ({ROUNDING:g})"
    if gap.witness is None:
        return f"no input was found where it is {way}, but that is not proved"
    size, when = f"{gap.witness.gap:.9g}", _when(gap.witness, found)
    if gap.tight:
        return f"up to {float(f'{gap.witness.gap:.9f}'):.9g} {way} {when}"
    if gap.at_most is not None:
        return f"at most {gap.at_most:.9g} {way}, and {size} {way} {when}"
    return f"{size} {way} {when}, and perhaps more elsewhere"


def _when(witness: Witness, found: Comparison) -> str:
    free = {name: value for name, value in witness.values.items() if name not in found.pinned}
    facts: dict[str, Any] = {}
    for position, (name, value) in enumerate(free.items()):
        prefix = "" if position == 0 and _fields(value) else name
        facts |= {(prefix + path).lstrip("."): x for path, x in _leaves(value).items()}
    stated = {path: x for path, x in facts.items() if x or path in free}
    parts = [path if x is True else f"{path}={reprlib.repr(x)}" for path, x in stated.items()]
    if not parts:
        return "when every fact is False or 0" if facts else "always"
    rest = " (all else False or 0)" if len(stated) < len(facts) else ""
    return f"when {', '.join(parts)}{rest}"


def _fields(value: Any) -> Mapping[str, Any] | None:
    if isinstance(value, dict) and value and all(str(key).isidentifier() for key in value):
        return value
    return _SHOW.fields(value)


def _leaves(value: Any) -> dict[str, Any]:
    """Each plain value by its path. What all the items of a list share is given once, as `[*]`."""
    if (fields := _fields(value)) is not None:
        return {
            f".{k}{path}": x for k, inner in fields.items() for path, x in _leaves(inner).items()
        }
    if type(value) not in (list, tuple) or not value:
        return {"": value}
    items, found = [_leaves(item) for item in value], dict[str, Any]()
    if len(items) > _LISTED:
        found[f" has {len(items):,} items"] = True
    for path in dict.fromkeys(path for item in items for path in item):
        column = [item.get(path) for item in items]
        if len(items) > 1 and column.count(column[0]) == len(items):
            found[f"[*]{path}"] = column[0]
        elif len(items) > _LISTED:
            found[f"[*]{path} in {sum(map(bool, column)):,} of them"] = True
        else:
            found |= {f"[{k}]{path}": x for k, x in enumerate(column)}
    return found
