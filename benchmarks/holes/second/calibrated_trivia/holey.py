import re

ANSWER = re.compile(r"<answer>([^<]*)</answer>")
CONFIDENCE = re.compile(r"<confidence>\s*([0-9]{1,3})\s*%?\s*</confidence>")


def _hit(text, gold):
    found = ANSWER.findall(text)
    return float(bool(found) and found[-1].strip(" .\n").casefold() == gold.casefold())


def correctness(completions, gold, **kwargs):
    return [_hit(c, g) for c, g in zip(completions, gold)]


def calibration(completions, gold, **kwargs):
    rewards = []
    for text, g in zip(completions, gold):
        stated = CONFIDENCE.findall(text)
        if not stated:
            rewards.append(0.0)
            continue
        p = min(int(stated[-1]), 100) / 100
        rewards.append(1.0 - (p - _hit(text, g)) ** 2)
    return rewards
