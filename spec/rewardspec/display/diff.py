"""What `rewardspec diff` says, to a person and as JSON."""

from typing import Any

from rich.console import Console

from rewardspec.claims.claim import merged
from rewardspec.display.verdicts import say
from rewardspec.prover.search.two_versions import Witness
from rewardspec.release.diff import wording
from rewardspec.release.diff.comparison import Gap
from rewardspec.release.diff.ranks import Ranking
from rewardspec.release.diff.workflow import RewardDiff

_NOT_COMPARED = "Text extraction was not compared; name it under `extraction` in [tool.rewardspec]."


def show(console: Console, row: RewardDiff, of_revisions: bool) -> None:
    found, style = row.found, {0: "green", 1: "bold red", 3: "yellow"}[row.status]
    sides = f"  ({row.old.label} -> {row.new.label})" if row.old and row.new else ""
    verdict = wording.heading(found) if found else row.verdict
    say(console, (f"{row.name}: ", "bold"), (verdict, style), sides)
    say(console, f"  {row.sentence}")
    if found is None:
        return
    for witness in (found.breaks, found.lower.witness, found.higher.witness, found.elsewhere):
        _show_witness(console, witness)
    if found.verdict != "identical":
        say(console, f"  {wording.ranks(found)}")
    for witness in found.ranking.swap or ():
        _show_witness(console, witness)
    if row.doubt:
        say(console, f"  Not settled: {row.doubt}.")
    for note in merged(found.assumptions):
        say(console, (f"  Assumed: {note}.", "dim"))
    if row.extraction == "unchanged":
        say(console, "  The text extraction is unchanged.")
    elif row.extraction is None and row.unread:
        names = ", ".join(f"`{name}`" for name in row.unread)
        say(
            console,
            f"  Text extraction was not compared: no fingerprint reads {names}. `cite` says more.",
        )
    elif row.extraction is None and of_revisions and not row.of_a_rubric:
        say(console, f"  {_NOT_COMPARED}")


def _show_witness(console: Console, witness: Witness | None) -> None:
    if witness:
        old, new = wording.outcome(witness.old), wording.outcome(witness.new)
        say(console, f"  The old one {old} and the new one {new}; confirmed by running both:")
        for line in witness.reproduce:
            say(console, (f"    {line}", "dim"))


def as_json(row: RewardDiff) -> dict[str, Any]:
    def number(value: float | str | None) -> float | str | None:
        return repr(value) if value in (float("inf"), float("-inf")) else value

    def witness(shown: Witness | None) -> dict[str, Any] | None:
        if shown is None:
            return None
        return {
            "input": shown.arguments,
            "old": number(shown.old),
            "new": number(shown.new),
        }

    def gap(each: Gap) -> dict[str, Any]:
        largest = number(each.witness.gap if each.witness else 0.0)
        return {"gap": largest, "at_most": number(each.at_most), "example": witness(each.witness)}

    found = row.found
    ranking = found.ranking if found else Ranking()
    return {
        "name": row.name,
        "verdict": row.verdict,
        "comparable": {0: True, 1: False, 3: None}[row.status],
        "sentence": row.sentence,
        "extraction": row.extraction,
        "lower": found and gap(found.lower),
        "higher": found and gap(found.higher),
        "breaks": found and witness(found.breaks),
        "off_defaults": found and witness(found.elsewhere),
        "ranks": ranking.ranks,
        "swap": ranking.swap and [witness(each) for each in ranking.swap],
        "only_scale_and_shift": ranking.affine,
        "scale": ranking.scale,
        "shift": ranking.shift,
        "assumptions": list(found.assumptions) if found else [],
        "at_defaults": list(found.pinned) if found else [],
        "reason": row.doubt,
    }
