"""Per-turn rewards for a ReAct agent in a verifiers environment."""

import re

from rewardspec import assume, invariant

ACTION = re.compile(r"Action: (search|lookup|finish)\[([^\]\n]+)\]")


def turn_reward(turn: str) -> int:
    if "Observation:" in turn:
        return -2  # the policy wrote the environment's part
    points = 0
    if turn.startswith("Thought:"):
        points += 1
    calls = ACTION.findall(turn)
    if len(calls) == 1:
        points += 2
    elif len(calls) > 2:
        points -= 1
    return points


def verdict_reward(reply: str, label: str) -> float:
    match = re.match(r"\s*Verdict: (yes|no)\b", reply, re.IGNORECASE)
    if match is None:
        return 0.0
    return 1.0 if match.group(1) == label else 0.2


@invariant
def holds_action_first_misses_full_marks(turn: str) -> bool:
    """A turn that opens with an action cannot earn all three points."""
    assume(turn.startswith("Action:"))
    return turn_reward(turn) < 3


@invariant
def holds_thought_turn_is_no_verdict(reply: str, label: str) -> bool:
    """A turn that earns all three points earns nothing as a verdict."""
    assume(turn_reward(reply) == 3)
    return verdict_reward(reply, label) == 0.0


@invariant
def holds_thought_then_search_is_full_marks(thought: str, query: str) -> bool:
    """A thought with no colon, then one search for an alphanumeric query, earns three points."""
    assume(":" not in thought)
    assume(query.isalnum())
    return turn_reward(f"Thought: {thought}\nAction: search[{query}]") == 3


@invariant
def fails_only_fake_observations_go_negative(turn: str, extra: str) -> bool:
    """Extending a turn with a non-negative score cannot make it negative without a fake observation."""
    assume(turn_reward(turn) >= 0)
    assume("Observation:" not in turn + extra)
    return turn_reward(turn + extra) >= 0


@invariant
def fails_right_verdict_in_any_case(word: str, reason: str) -> bool:
    """The right verdict earns full marks however it is capitalised."""
    assume(word.lower() == "yes")
    return verdict_reward(f"Verdict: {word}. {reason}", "yes") == 1.0


@invariant
def fails_text_after_verdict_is_ignored(reply: str, extra: str) -> bool:
    """Text appended to a correct verdict keeps it correct."""
    assume(verdict_reward(reply, "no") == 1.0)
    return verdict_reward(reply + extra, "no") == 1.0
