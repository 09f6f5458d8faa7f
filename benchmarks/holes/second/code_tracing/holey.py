import re

import numpy as np

DOUBT = re.compile(r"\b(?:wait|hmm|actually|alternatively)\b", re.IGNORECASE)
FREE = 2


def output_reward(completions, stdout, **kwargs):
    scores = []
    for messages, want in zip(completions, stdout):
        shown = re.findall(r"<output>([^<]*)</output>", messages[0]["content"] or "")
        scores.append(float(bool(shown) and shown[-1].strip() == want))
    return scores


def second_guessing(completions, **kwargs):
    counts = np.array([len(DOUBT.findall(c[0]["content"] or "")) for c in completions])
    return (-np.clip((counts - FREE) / 5, 0.0, None)).tolist()
