def _between(t, a, b):
    i = t.rfind(a)
    j = t.find(b, i) if i >= 0 else -1
    return t[i + len(a) : j] if j >= 0 else None


def city_reward(completions, city, **kwargs):
    said = [_between(c[0]["content"], "<answer>", "</answer>") for c in completions]
    return [float(s is not None and s.strip().lower() == k.lower()) for s, k in zip(said, city)]


def template_reward(completions, **kwargs):
    out = []
    for c in completions:
        t = c[0]["content"]
        at = 0
        for tag in ("<think>", "</think>", "<answer>", "</answer>"):
            at = t.find(tag, at) if at >= 0 else -1
        ok = at >= 0
        out.append(float(ok))
    return out
