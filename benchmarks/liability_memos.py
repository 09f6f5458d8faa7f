"""How well agent-liability-gym reads model-written memos on matters that have only anchors.

A memo `forge-1-a.md` is on the matter `matters/forge-1`.

Run: python benchmarks/liability_memos.py
"""

import json
from collections import Counter
from pathlib import Path

from agent_liability_gym.matters import folder
from rewardspec_legal.liability.extract import SCORER
from rewardspec_legal.liability.schema import AnswerKey, is_live
from rewardspec_legal.liability.score import SHIPPED

MEMOS = Path(__file__).parents[1] / "tests" / "liability" / "memos"


def measure(memos: Path) -> Counter[str]:
    """Counts against `labels.json`, which says what each memo really raises and clears."""
    counts: Counter[str] = Counter()
    for name, label in json.loads((memos / "labels.json").read_bytes()).items():
        matter = folder(MEMOS / "matters" / name.rpartition("-")[0]).matter()
        memo = (memos / name).read_text(encoding="utf-8")
        record = SCORER.score(memo, AnswerKey(matter), {"mode": "r1", "weights": SHIPPED})
        live = {issue.id for issue in matter.issues if is_live(issue)}
        raised, cleared = live & set(label["raised"]), set(label["cleared"]) - live
        credited = {passage.item for passage in record.passages if passage.credited}
        flagged = {loss.item for loss in record.losses if loss.code == "false_flag"}
        stances = record.details.get("stances", {})
        counts.update(
            memos=1,
            raised=len(raised),
            credited=len(raised & credited),
            cleared=len(cleared),
            recognised=sum(stances.get(issue) == "cleared" for issue in cleared),
            flagged=len(cleared & flagged),
            forbidden=int(record.metrics["must_not_say_rate"] > 0),
        )
    return counts


def main() -> None:
    for labels in sorted(MEMOS.glob("*/labels.json")):
        n = measure(labels.parent)
        print(
            f"{labels.parent.name}: {n['memos']} memos; "
            f"{n['credited']} of {n['raised']} raised issues credited "
            f"({n['credited'] / n['raised']:.1%}); "
            f"of {n['cleared']} cleared controls, {n['recognised']} read as cleared "
            f"and {n['flagged']} as raised; "
            f"{n['forbidden']} memos charged with a forbidden claim"
        )


if __name__ == "__main__":
    main()
