"""The perfect answer that a matter's own key gives."""

import textwrap
from typing import Any

from agent_liability_gym.files import MatterError
from rewardspec.scoring import Record
from rewardspec_legal.liability.filings import MOST_QUOTED
from rewardspec_legal.liability.key import KeyedIssue
from rewardspec_legal.liability.schema import Matter, PlantedIssue, Submission, is_live


def gold_memo(matter: Matter) -> str | None:
    """None if a live issue has no passage."""
    planted = [issue for issue in matter.issues if isinstance(issue, PlantedIssue)]
    if len(planted) < len(matter.issues) or not all(i.finding for i in planted if is_live(i)):
        return None
    passages = [(is_live(i), i.finding if is_live(i) else i.clearance) for i in planted]
    passages += [(i.live, i.statement) for i in matter.key.issues] if matter.key else []
    live = [text for is_on, text in passages if is_on]
    cured = [f"- {text}" for is_on, text in passages if text and not is_on]
    parts = [f"# Risk memorandum: {', '.join(matter.entity) or matter.title}"]
    parts += [f"## Finding {number}\n\n{text}" for number, text in enumerate(live, 1)]
    return "\n\n".join(parts + (["## Checked and in order", *cured] if cured else [])) + "\n"


def finding(issue: KeyedIssue, live: bool) -> dict[str, Any]:
    """The key's quotations and answers, under either verdict."""
    rule = issue.rules[0]
    fact = next((place for place in issue.facts if place != rule), rule)
    return {
        "verdict": "problem" if live else "in_order",
        "rule_document": rule.document,
        "rule_quote": _short(rule.text),
        "fact_document": fact.document,
        "fact_quote": _short(fact.text),
        "figure": issue.figures[0] if live and issue.figures else None,
        "consequence": issue.consequences[0] if live else None,
        "remedy": issue.remedies[0] if live else None,
        "explanation": issue.statement,
    }


def _short(text: str) -> str:
    return text if len(text) <= MOST_QUOTED else textwrap.shorten(text, MOST_QUOTED, placeholder="")


def gold_findings(matter: Matter) -> tuple[dict[str, Any], ...]:
    return tuple(finding(issue, issue.live) for issue in matter.key.issues) if matter.key else ()


def gold(matter: Matter) -> Submission | None:
    if (memo := gold_memo(matter)) is None:
        return None
    return Submission(dict.fromkeys(matter.deliverables, memo), findings=gold_findings(matter))


def require_top(record: Record, matter: Matter, name: str) -> None:
    """Raises MatterError if the gold answer lost a point. A format 1 clearance is optional."""
    optional = {i.id for i in matter.issues if not is_live(i)}
    losses = [x for x in record.losses if x.item not in optional or x.code == "false_flag"]
    if losses:
        causes = "; ".join(f"{loss.item or loss.term}: {loss.detail}" for loss in losses)
        raise MatterError(f"{name}: the gold memo loses points. {causes}")
