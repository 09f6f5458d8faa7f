import re


def _correct(text, gold):
    given = {a.strip(" .\n").lower() for a in re.findall(r"<answer>([^<]*)</answer>", text)}
    return given == {gold.lower()}


def answer_reward(completions, gold, **kwargs):
    return [float(_correct(c, g)) for c, g in zip(completions, gold)]


def citation_reward(completions, gold, support, **kwargs):
    """Share of the supporting passages that a correct reply cites."""
    out = []
    for text, g, needed in zip(completions, gold, support):
        cited = re.findall(r"\[(P[0-9]+)\]", text)
        good = [c for c in cited if c in needed]
        recall = min(1.0, len(good) / len(needed))
        out.append(recall if _correct(text, g) and len(good) == len(cited) else 0.0)
    return out
