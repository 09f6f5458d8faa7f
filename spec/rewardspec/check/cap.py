"""Which replies fit within the most tokens that the trainer lets one have."""

import bisect
import re
from dataclasses import dataclass

from rewardspec.check.replies.text import as_reply, filler
from rewardspec.trainers import Reply, arguments

_AT_LEAST_A_TOKEN = re.compile(r"\d{1,3}|[^\W\d_]{1,16}|[\W_]{128}")
_LONGEST_FILLER = 150_000


@dataclass(frozen=True)
class Cap:
    tokens: int

    def rules_out(self, reply: Reply) -> bool:
        """Whether one turn is too long for any tokenizer, or by the count that the reward is given."""
        turns = (x for x in arguments.messages_of(reply) if x.get("role") == "assistant")
        return any(_fewest_tokens(arguments.text_of([x])) > self.tokens for x in turns)

    def room_in(self, text: str) -> int:
        """How many characters of filler still fit."""

        def is_over(length: int) -> bool:
            return self.rules_out(as_reply(f"{filler(length)} {text}"))

        most = min(16 * self.tokens, _LONGEST_FILLER)
        return bisect.bisect_left(range(most), True, key=is_over) - 1

    def cut(self, text: str) -> str:
        """With as much of its middle left out as it takes to fit."""

        def ends(length: int) -> str:
            return text[:length] + text[len(text) - length :]

        lengths = range(len(text) // 2 + 1)
        over = bisect.bisect_left(lengths, True, key=lambda x: self.rules_out(as_reply(ends(x))))
        return ends(max(over - 1, 0))


def _fewest_tokens(text: str) -> int:
    if arguments.gave_lengths():
        return arguments.count_tokens(text)
    return len(_AT_LEAST_A_TOKEN.findall(text))
