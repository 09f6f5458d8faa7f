"""How long agent-liability-gym takes to score a memo, and how that grows with its length.

Run: python benchmarks/liability_scoring.py
"""

import random
import statistics
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

from agent_liability_gym.gold import gold_findings, gold_memo
from agent_liability_gym.matters import folder
from agent_liability_gym.splits import Reference
from rewardspec.scoring import Record
from rewardspec_legal.liability.extract import SCORER, VERDICT_SCORER
from rewardspec_legal.liability.schema import AnswerKey, Submission
from rewardspec_legal.liability.score import SHIPPED

MEMOS = Path(__file__).parents[1] / "tests" / "liability" / "memos"
MATTER = "forge-procure-001"
SIZES = (1_000, 10_000, 100_000)


def milliseconds(job: Callable[[], object], runs: int) -> float:
    """The median CPU time."""
    times = []
    for _ in range(runs):
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return 1000 * statistics.median(times)


def texts() -> dict[str, str]:
    """Real memos end to end, and shapes that make a careless reader quadratic."""
    dice = random.Random(0)
    own = sorted(MEMOS.glob("*/forge-1-?.md"))
    paths = own + sorted(set(MEMOS.glob("*/*-a.md")) - set(own))
    memos = "\n\n".join(path.read_text(encoding="utf-8") for path in paths[:20])
    spoken = memos.split()
    return {
        "memos": memos,
        "one sentence": " ".join(word.strip(".|") for word in spoken),
        "a line a word": "\n- ".join(spoken),
        "a sentence a word": ". ".join(map(str.capitalize, spoken)),
        "short bullets": "\n- ".join(" ".join(spoken[at : at + 3]) for at in range(0, 20_000, 3)),
        "html": "".join(f"<p><b>{word}</b>" for word in spoken),
        "figures": " ".join(f"{dice.choice(spoken)} ${dice.random():.4f}M" for _ in range(9000)),
    }


def table(title: str, score: Callable[[str], Record], opening: str) -> None:
    print(f"{title:20}" + "".join(f"{size:>10,}" for size in SIZES) + "   peak MB")
    for name, text in texts().items():
        memos = [f"{opening} {text}"[:size] for size in SIZES]
        if not all(score(memo).valid for memo in memos):
            raise SystemExit(f"{name}: refused at a gate, so its time would mean nothing")
        times = [
            milliseconds(partial(score, memo), 300_000 // max(len(memo), 10_000)) for memo in memos
        ]
        tracemalloc.start()
        score(memos[-1])
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        print(f"{name:20}" + "".join(f"{each:10.1f}" for each in times) + f"{peak:10.1f}")


def main() -> None:
    keyed = AnswerKey(Reference(matter=MATTER).load())
    anchored = AnswerKey(folder(MEMOS / "matters" / "forge-1").matter())
    name, findings = keyed.matter.deliverables[0], gold_findings(keyed.matter)

    def with_findings(memo: str) -> Record:
        return VERDICT_SCORER.score(Submission({name: memo}, findings=findings), keyed)

    def by_the_reader(memo: str) -> Record:
        return SCORER.score(memo, anchored, {"mode": "r1", "weights": SHIPPED})

    print("Milliseconds, by the characters in the memo")
    table("with findings", with_findings, (gold_memo(keyed.matter) or "")[:300])
    table("by the prose reader", by_the_reader, "Forge risk memo.")
    variants = (Reference(matter=MATTER, split="train", variant=n) for n in range(50))
    print(f"building a variant: {milliseconds(lambda: next(variants).load(), 50):.1f} ms")


if __name__ == "__main__":
    main()
