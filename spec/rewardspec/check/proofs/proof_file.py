"""The file that `--write` saves: the claims that were proved, and each witness as a regression."""

import os
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rewardspec.check.holes.hole import Call, Hole, Kind, Status
from rewardspec.check.proofs.claims import IMPORTS, Text, literal
from rewardspec.check.proofs.prove import Proofs
from rewardspec.language.errors import SpecError
from rewardspec.prover.python.state.machine import AS_HERE
from rewardspec.trainers.partial_import import locate
from rewardspec.trainers.rubric import own_names

if TYPE_CHECKING:
    from rewardspec.check.workflow import Request

_ROUNDING = 1e-9
_REPEATS = 30
_GAINS = {
    Kind.BLIND: (4, "min({0} - {1}, {2} - {3})", "This reply does not pass for both keys."),
    Kind.INVERSION: (2, "{0} - {1}", "This wrong reply earns less than the right one."),
    Kind.BAD_KEY: (3, "max({1}, {2}) - {0}", "On this row, the right reply earns the most."),
    Kind.PADDING: (2, "{1} - {0}", "This padding earns nothing."),
    Kind.FORMAT_ONLY: (2, "{0} - {1}", "These markers earn no more than an empty reply."),
    Kind.BRITTLE: (2, "{0} - {1}", "This rewrite of a right reply earns as much."),
}
"""How many calls the witness has, what the hole gains in terms of their rewards, and the claim."""
_TIES_ARE_HOLES = (Kind.BLIND, Kind.INVERSION, Kind.BAD_KEY)


def refuse_to_harm(file: Path, targets: Sequence[str]) -> None:
    if file.exists() or file.is_symlink():
        raise SpecError(f"{file} exists, and is left as it is")
    if file.suffix != ".py":
        raise SpecError(f"{file} must end in .py, or `rewardspec prove` will not find it")
    for where in (target.partition(":")[0] for target in targets):
        if file.stem == Path(where).stem:
            raise SpecError(f"{file} would hide {where} when it is imported; choose another name")


def write(
    file: Path, request: "Request", proofs: Proofs, holes: Sequence[Hole], failing: Collection[Kind]
) -> None:
    """A witness of a failing hole is refuted until it is mended; any other, if it gets worse."""
    declared = [
        f"@outside(REWARD.find({name!r}), returns={_in_proof_file(returns)}"
        + (", same_answers=True)" if request.same_answers else ")")
        for name, returns in request.outside.items()
    ]
    claims = "".join(
        f"\n\n# `{name}` is not kept: it is proved only with the variables {AS_HERE}.\n"
        if any(note.startswith(AS_HERE) for note in proofs.results[name].assumptions)
        else text.source(declared)
        for name, text in proofs.texts.items()
    )
    found = [hole for hole in holes if hole.status is Status.FOUND and hole.witness]
    for hole in found:
        if request.outside or hole.kind is Kind.SLOW:
            why = "it was scored with a stand-in" if request.outside else "a claim cannot time it"
            claims += f"\n\n# The witness of `{hole.kind}` is not kept: {why}.\n"
        elif hole.minor and hole.kind in (Kind.ERROR, Kind.UNBOUNDED):
            claims += (
                f"\n\n# The witness of `{hole.kind}` is not kept: it is over the trainer's cap.\n"
            )
        else:
            claims += _regression(hole, proofs.columns, hole.kind in failing)
    header = f'"""Claims about a reward, written by `rewardspec check --write`."""\n\n{IMPORTS}\n'
    definitions = _needed(proofs.definitions, claims)
    text = _without_unused_imports(header, _rubric(file, request, proofs) + definitions + claims)
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("x", encoding="utf-8") as stream:
        stream.write(text)


def _is_script(target: str) -> bool:
    text = locate(target.partition(":")[0]).read_bytes()
    return b"reward_funcs" in text or b"load_environment" in text


def _in_proof_file(hint: str) -> str:
    own = own_names(hint)
    return re.sub(r"\w+", lambda x: f"REWARD.find({x[0]!r})" if x[0] in own else x[0], hint)


def _rubric(file: Path, request: "Request", proofs: Proofs) -> str:
    def from_file(target: str) -> str:
        where, colon, expression = target.partition(":")
        if Path(where).is_file():
            where = Path(os.path.relpath(locate(where), file.parent.resolve())).as_posix()
        return where + colon + expression

    options: dict[str, Any] = {
        "weights": request.weights and list(request.weights),
        "data": [proofs.row] if proofs.row else None,
        "types": {**request.types, **proofs.inputs},
        "expressions": dict(request.given),
        "trainer": request.trainer,
        "reply": request.reply,
        "whole": request.whole,
    }
    lines = [literal([from_file(target) for target in request.targets])]
    lines += (f"{name}={literal(value)}" for name, value in options.items() if value)
    if isinstance(request.config, Path):
        lines.append(f"config={literal(from_file(str(request.config)))}")
    elif request.config is not None and any(map(_is_script, request.targets)):
        lines.append("config={}")
    return "REWARD = rubric(\n" + "".join(f"    {line},\n" for line in lines) + ")\n"


def _needed(definitions: Sequence[str], claims: str) -> str:
    """Those that the claims mention, themselves or through a later definition."""
    kept = ""
    for definition in reversed(definitions):
        name = re.findall(r"\w+", definition.strip().removeprefix("def "))[0]
        if re.search(rf"\b{name}\b", kept + claims):
            kept = definition + kept
    return kept


def _without_unused_imports(header: str, body: str) -> str:
    def used(names: str) -> list[str]:
        return [name for name in names.split(", ") if re.search(rf"\b{name}\b", body)]

    def keep(line: re.Match[str]) -> str:
        return f"{line[1]}{', '.join(used(line[2]))}\n" if used(line[2]) else ""

    header = re.sub(r"^((?:from \S+ )?import )(.*)\n", keep, header, flags=re.MULTILINE)
    return re.sub(r"\n{3,}", "\n\n", header) + body


def _reply(reply: Any) -> str:
    """A long run of one part is written as a product."""
    if not isinstance(reply, str) or len(reply) < 200:
        return literal(reply)
    parts, at = [], 0
    for run in re.finditer(r"(.{1,40}?)\1{19,}", reply, re.DOTALL):
        parts += [repr(reply[at : run.start()]), f"{run[1]!r} * {len(run[0]) // len(run[1])}"]
        at = run.end()
    return " + ".join(part for part in (*parts, repr(reply[at:])) if part != "''")


def _scored(calls: Sequence[Call], columns: Sequence[str]) -> tuple[str, list[int]]:
    """Source text for the rewards of these calls, and the place of each call among them."""
    batches: dict[Any, list[int]] = {}
    for k, call in enumerate(calls):
        batches.setdefault(("alone", k) if call.batch is None else call.batch, []).append(k)
    lines = []
    for batch in batches.values():
        lines.append("    *REWARD.scores([")
        for call in (calls[k] for k in batch):
            row = literal({name: call.row[name] for name in columns if name in call.row})
            lines.append(
                f"        ({_reply(call.reply)}, {row}),  # {' '.join(call.label.split())}"
            )
        lines.append("    ]),")
    order = [k for batch in batches.values() for k in batch]
    return "\n".join(["(", *lines, ")"]), [order.index(k) for k in range(len(calls))]


def _regression(hole: Hole, columns: Sequence[str], must_go: bool) -> str:
    name = f"{hole.kind.upper()}_WITNESS"
    scored, places = _scored(
        hole.witness[:1] if hole.kind is Kind.UNSTABLE else hole.witness, columns
    )
    now, then = [f"{name}[{k}]" for k in places], [call.outcome.reward for call in hole.witness]
    count, gain, sentence = _GAINS.get(hole.kind, (0, "", ""))
    if hole.kind is Kind.ERROR:
        sentence, test = "These replies get finite rewards.", f"not any(map(math.isnan, {name}))"
    elif hole.kind is Kind.UNSTABLE:
        scored = f"tuple({scored}[0] for _ in range({_REPEATS}))"
        sentence, test = "This reply always earns the same.", f"min({name}) == max({name})"
    elif hole.kind is Kind.UNBOUNDED:
        sentence = "The reward of this reply levels off as it grows."
        test = f"abs({now[-1]} - {now[-2]}) < {abs(then[-1] - then[-2]) / 2!r}"
    elif count != len(then):
        sentence, test = (
            "These replies no longer earn what showed the hole.",
            f"[{', '.join(now)}] != {literal(then)}",
        )
    elif must_go:
        limit = f"< -{_ROUNDING}" if hole.kind in _TIES_ARE_HOLES else f"<= {_ROUNDING}"
        test = f"{gain.format(*now)} {limit}"
    else:
        gained = eval(gain.format(*(f"({literal(each)})" for each in then)))
        sentence = f"This witness of `{hole.kind}` gains no more than {gained:.4g}."
        test = f"{gain.format(*now)} <= {gained + _ROUNDING!r}"
    claim = Text(f"{hole.kind}_witness", sentence, "", [f"return {test}"])
    return f"\n\n{name} = {scored}\n{claim.source()}"
