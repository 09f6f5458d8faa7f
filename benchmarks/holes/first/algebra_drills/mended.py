def boxes(s):
    """contents of each \\boxed{...}, braces balanced"""
    res, at = [], s.find("\\boxed{")
    while at != -1:
        depth, j = 1, at + 7
        while j < len(s) and depth:
            depth += {"{": 1, "}": -1}.get(s[j], 0)
            j += 1
        if depth == 0:
            res.append(s[at + 7 : j - 1])
        at = s.find("\\boxed{", j)
    return res


def tidy(e):
    for a, b in (("\\dfrac", "\\frac"), ("\\left", ""), ("\\right", ""), ("\\!", ""), (" ", "")):
        e = e.replace(a, b)
    return e


def math_reward(completions, answer, **kwargs):
    rewards = []
    for comp, ans in zip(completions, answer):
        cands = [tidy(b) for b in boxes(comp)]
        rewards.append(1.0 if tidy(ans) in cands[-1:] else 0.0)
    return rewards
