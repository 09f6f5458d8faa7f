import re


def result_reward(completion, answer, **kwargs):
    said = " ".join(m.get("content") or "" for m in completion if m["role"] == "assistant")
    results = {r.strip(" .\n").lower() for r in re.findall(r"<result>([^<]*)</result>", said)}
    return 1.0 if results == {answer.lower()} else 0.0


def clean_queries(completion, **kwargs):
    outputs = [m.get("content") or "" for m in completion if m["role"] == "tool"]
    failed = sum(o.startswith("Error") for o in outputs)
    if not failed:
        return 0.0
    return -failed / len(outputs)
