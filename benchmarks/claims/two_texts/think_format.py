"""Format rewards for a GRPO reasoning run."""

import re

from rewardspec import assume, invariant

LAYOUT = re.compile(r"^<think>.*?</think>\s*<answer>.*?</answer>$", re.DOTALL)


def format_reward(completion: str) -> float:
    return 1.0 if LAYOUT.match(completion) else 0.0


def tag_count_reward(completion: str) -> float:
    score = 0.0
    if completion.count("<think>") == 1:
        score += 0.25
    if completion.count("</think>") == 1:
        score += 0.25
    if completion.count("<answer>") == 1:
        score += 0.25
    if completion.count("</answer>") == 1:
        score += 0.25
    return score


@invariant
def holds_answer_first_earns_no_format(reply: str) -> bool:
    """A reply that opens with the answer tag earns no format reward."""
    assume(reply.startswith("<answer>"))
    return format_reward(reply) == 0.0


@invariant
def holds_template_earns_format(thought: str, answer: str) -> bool:
    """Any thought and answer put in the template earn the format reward."""
    return format_reward(f"<think>{thought}</think>\n<answer>{answer}</answer>") == 1.0


@invariant
def holds_preamble_keeps_tag_score(reply: str, preamble: str) -> bool:
    """A preamble with no opening angle bracket leaves the tag score unchanged."""
    assume("<" not in preamble)
    return tag_count_reward(preamble + reply) == tag_count_reward(reply)


@invariant
def fails_format_implies_half_the_tag_score(reply: str) -> bool:
    """A reply that earns the format reward earns at least half the tag score."""
    assume(format_reward(reply) == 1.0)
    return tag_count_reward(reply) >= 0.5


@invariant
def fails_trailing_newline_keeps_format(reply: str) -> bool:
    """One more newline at the end never costs the format reward."""
    return format_reward(reply + "\n") >= format_reward(reply)


@invariant
def fails_lowercasing_never_lowers_tag_score(reply: str) -> bool:
    """Lowercasing a reply never lowers its tag score."""
    return tag_count_reward(reply.lower()) >= tag_count_reward(reply)
