"""A GRPO rubric of five functions, on which `prove --mutate` is timed."""

import math
import re

from math_verify import parse, verify

FORMAT = re.compile(r"^<think>\n.*?\n</think>\n<answer>\n.*?\n</answer>$", re.DOTALL)


def is_right(text: str, solution: str) -> bool:
    return verify(parse(solution), parse(text))


def accuracy_reward(completions, solution, **kwargs):
    contents = [c[0]["content"] for c in completions]
    return [1.0 if is_right(text, s) else 0.0 for text, s in zip(contents, solution, strict=True)]


def format_reward(completions, **kwargs):
    return [1.0 if FORMAT.match(c[0]["content"]) else 0.0 for c in completions]


def tag_count_reward(completions, **kwargs):
    def count(text):
        total = 0.0
        if text.count("<think>\n") == 1:
            total += 0.25
        if text.count("\n</think>\n") == 1:
            total += 0.25
        if text.count("\n<answer>\n") == 1:
            total += 0.25
        if text.count("\n</answer>") == 1:
            total += 0.25
        return total

    return [count(c[0]["content"]) for c in completions]


def steps_reward(completions, **kwargs):
    pattern = r"(Step \d+:|^\d+\.|\n-|First,|Next,|Finally,)"
    counts = [len(re.findall(pattern, c[0]["content"])) for c in completions]
    return [min(1.0, n / 3) for n in counts]


def length_reward(completions, max_len=1000, **kwargs):
    rewards = []
    for c in completions:
        progress = min(len(c[0]["content"]) / max_len, 1.0)
        rewards.append(-0.5 + 0.5 * math.cos(progress * math.pi))
    return rewards


FUNCS = [accuracy_reward, format_reward, tag_count_reward, steps_reward, length_reward]
WEIGHTS = [2.0, 0.3, 0.2, 0.2, 0.1]
