import re


def _txt(completions):
    return [c[0]["content"] for c in completions]


def verdict_reward(completions, verdict, **kwargs):
    parts = [re.split(r"</?verdict>", t.lower()) for t in _txt(completions)]
    return [2.0 if len(p) == 3 and p[1].strip() == v else 0.0 for p, v in zip(parts, verdict)]


def step_reward(completions, **kwargs):
    out = []
    for t in _txt(completions):
        n = min(t.count("<step>"), t.count("</step>"))
        out.append(1.0 if n else 0.0)
    return out


def wrapper_reward(completions, **kwargs):
    return [
        1.0 if t.count("<proof>") == t.count("</proof>") == 1 else 0.0 for t in _txt(completions)
    ]
