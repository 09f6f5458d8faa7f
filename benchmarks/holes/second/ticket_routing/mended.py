import re

ROUTE = re.compile(r"\bqueue[\s*]*:[\s*`\"'$]*(billing|shipping|security|returns)\b", re.IGNORECASE)


def _routes(text):
    return [name.lower() for name in ROUTE.findall(text)]


def routing_reward(completion, answer, **kwargs):
    text = completion if isinstance(completion, str) else completion[-1].get("content") or ""
    visible = text.rpartition("</think>")[2]
    chosen = _routes(visible)
    if not chosen:
        return 0.0
    if len(set(chosen)) > 1:  # hedging across queues
        return 0.0
    return float(chosen[-1] == answer)
