import re

import numpy as np

_typical_length = 400.0


def solved(completions, word, **kwargs):
    guesses = [re.findall(r"<word>([^<]*)</word>", c) for c in completions]
    return [float(bool(g) and g[-1].strip().lower() == w) for g, w in zip(guesses, word)]


def economy(completions, word, **kwargs):
    """A bonus for right answers that are short for this task."""
    global _typical_length
    lengths = np.array([len(c) for c in completions], dtype=float)
    bonus = _typical_length / (_typical_length + lengths)
    _typical_length = 0.9 * _typical_length + 0.1 * max(lengths.mean(), 1.0)
    return (bonus * np.array(solved(completions, word))).tolist()
