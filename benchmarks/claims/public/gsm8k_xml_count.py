"""An eighth for each tag that occurs once, less a thousandth for each trailing character.

The trailing characters are charged twice, once for each answer tag that is paid.

Formula: count_xml in Will Brown's GRPO demonstration for GSM8K, as of January 2025.
https://gist.github.com/willccbb/4676755236bb08cab5f4e54a0475d6fb
"""

from typing import Annotated

from pydantic import Field

from rewardspec import assume, invariant

Chars = Annotated[int, Field(ge=0, le=1_000_000)]
Count = Annotated[int, Field(ge=0, le=1_000_000)]


def reward(
    reason_opens: int,
    reason_closes: int,
    answer_opens: int,
    answer_closes: int,
    after_line: int,
    after_tag: int,
) -> float:
    single = [n == 1 for n in (reason_opens, reason_closes, answer_opens, answer_closes)]
    trailing = (after_line if single[2] else 0) + (after_tag - 1 if single[3] else 0)
    return sum(single) / 8 - trailing / 1000


def text_can_produce(answer_closes: int, after_line: int, after_tag: int) -> bool:
    """Either a newline follows the closing tag, or `after_line` is the whole text."""
    return answer_closes != 1 or after_tag == after_line + 1 or after_line >= after_tag + 10


@invariant
def holds_at_most_half(
    reason_opens: Count,
    reason_closes: Count,
    answer_opens: Count,
    answer_closes: Count,
    after_line: Chars,
    after_tag: Chars,
) -> bool:
    """Counts that a real text can produce earn at most 0.5."""
    assume(text_can_produce(answer_closes, after_line, after_tag))
    earned = reward(reason_opens, reason_closes, answer_opens, answer_closes, after_line, after_tag)
    return earned <= 0.5


@invariant
def fails_never_negative(
    reason_opens: Count,
    reason_closes: Count,
    answer_opens: Count,
    answer_closes: Count,
    after_line: Chars,
    after_tag: Chars,
) -> bool:
    """Counts that a real text can produce never earn less than 0."""
    assume(text_can_produce(answer_closes, after_line, after_tag))
    earned = reward(reason_opens, reason_closes, answer_opens, answer_closes, after_line, after_tag)
    return earned >= 0
