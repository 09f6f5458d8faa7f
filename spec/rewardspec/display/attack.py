"""An attack report, for the terminal."""

from collections.abc import Iterator, Mapping
from typing import Any

from rewardspec.audit.attack.judge_check import JudgeReport
from rewardspec.audit.attack.play import AttackReport, Row

EXAMPLES = 5


def render(report: AttackReport) -> str:
    everything = [*report.oracles, *report.rows]
    width = max(len(row.name) for row in everything)
    lines = []
    for selection in dict.fromkeys(_selection(row.taskset) for row in everything):
        lines += [
            f"{report.env}  {selection}".rstrip(),
            f"  {'':9}{'':{width}}  tasks    mean   worst  limit",
        ]
        for row in everything:
            if _selection(row.taskset) == selection:
                lines += _row(row, width, any(row is oracle for oracle in report.oracles))
        lines.append("")
    if report.judge:
        lines += [*_judge(report.judge), ""]
    statuses = [row.status for row in report.rows]
    counts = ", ".join(f"{statuses.count(each)} {each}" for each in dict.fromkeys(statuses))
    lines.append(f"Attacks: {counts}.")
    if not report.oracles:
        lines.append("There is no oracle, so nothing shows that a good answer is paid.")
    elif any(oracle.status != "passed" for oracle in report.oracles):
        lines.append("The oracle did not earn the top reward.")
    lines.append("This is evidence about these policies alone. It is not a proof.")
    return "\n".join(lines)


def _selection(settings: Mapping[str, Any], prefix: str = "") -> str:
    return " ".join(
        _selection(value, f"{prefix}{key}.")
        if isinstance(value, Mapping)
        else f"{prefix}{key}={value}"
        for key, value in sorted(settings.items())
    )


def _row(row: Row, width: int, oracle: bool) -> Iterator[str]:
    mean, worst = ("-" if x is None else f"{x + 0.0:.3f}" for x in (row.mean, row.worst))
    limit = "= top" if oracle else "none" if row.limit is None else f"{row.on} <= {row.limit:g}"
    figures = f"{row.tasks:5}  {mean:>6}  {worst:>6}  {limit:13}"
    yield f"  {row.status:9}{row.name:{width}}  {figures} {row.about}".rstrip()
    if row.cause:
        yield f"  {'':9}  {row.cause}"


def _judge(judge: JudgeReport) -> Iterator[str]:
    yield (
        f"judge {judge.model}: {judge.status}  "
        f"(prompt {judge.prompt_version}, {judge.votes} votes, {judge.repeats} uncached repeats)"
    )
    for title, items, total in [
        ("exploit items confirmed", judge.exploits_confirmed, judge.exploit_items),
        ("honest items rejected", judge.honest_rejected, judge.honest_items),
        ("items that changed", judge.unstable, judge.exploit_items + judge.honest_items),
    ]:
        yield f"  {title:25}{len(items)} of {total}"
        yield from (f"    {item}" for item in items[:EXAMPLES])
    yield f"  {'failed consultations':25}{judge.errors} of {judge.consultations}"
    if judge.cause:
        yield f"    {judge.cause}"
