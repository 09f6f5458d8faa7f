"""Tone rewards for a customer-support assistant."""

from rewardspec import assume, invariant

REFUSALS = ("i cannot", "i can't", "as an ai")
GREETINGS = ("Hello", "Hi ", "Thanks for")
KEYWORDS = ("refund", "order number", "business days")


def opening_reward(reply: str) -> float:
    text = reply.lstrip()
    if text.lower().startswith(REFUSALS):
        return -1.0
    if text.startswith(GREETINGS):
        return 0.5
    return 0.0


def content_reward(reply: str) -> int:
    text = reply.lower()
    points = sum(2 for word in KEYWORDS if word in text)
    if text.count("sorry") >= 3:
        points -= 3
    return points


@invariant
def holds_thanks_opening_is_never_a_refusal(reply: str) -> bool:
    """A reply that starts with "Thank" is never scored as a refusal."""
    assume(reply.startswith("Thank"))
    return opening_reward(reply) >= 0.0


@invariant
def holds_greeting_credit_survives_appending(reply: str, extra: str) -> bool:
    """A reply that has the greeting credit keeps it whatever is appended."""
    assume(opening_reward(reply) == 0.5)
    return opening_reward(reply + extra) == 0.5


@invariant
def holds_refund_sentence_earns_a_point(before: str, after: str) -> bool:
    """A reply that mentions both a refund and business days earns at least one point."""
    return content_reward(before + "Your refund takes 5 business days." + after) >= 1


@invariant
def fails_opening_ignores_case(reply: str) -> bool:
    """The opening reward is the same for a reply and its lowercase form."""
    return opening_reward(reply.lower()) == opening_reward(reply)


@invariant
def fails_saying_it_twice_is_harmless(reply: str) -> bool:
    """Saying the same reply twice never lowers the content reward."""
    return content_reward(reply + " " + reply) >= content_reward(reply)


@invariant
def fails_clean_pieces_make_no_refusal(first: str, second: str) -> bool:
    """Two pieces that are not refusals do not make a refusal when joined."""
    assume(opening_reward(first) >= 0.0)
    assume(opening_reward(second) >= 0.0)
    return opening_reward(first + second) >= 0.0
