import re


def _final_text(messages):
    last = messages[-1]
    return (last.get("content") or "") if last["role"] == "assistant" else ""


def total_reward(completions, units, **kwargs):
    scores = []
    for messages, want in zip(completions, units):
        found = re.findall(r"TOTAL:\s*([0-9]{1,9})\b", _final_text(messages).replace(",", ""))
        scores.append(1.0 if found and int(found[-1]) == int(want) else 0.0)
    return scores


def tool_cost(completions, **kwargs):
    """Discourage needless calls to the inventory service."""
    costs = []
    for messages in completions:
        calls = sum(len(m.get("tool_calls") or []) for m in messages)
        costs.append(-min(calls, 8) / 8)
    return costs
