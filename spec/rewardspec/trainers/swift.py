"""ms-swift calls a reward as TRL does, and adds keywords of its own that no dataset holds."""

from dataclasses import dataclass

from rewardspec.trainers.arguments import (
    Argument,
    Getter,
    Layout,
    Reply,
    Varying,
    messages_of,
    text_of,
    token_ids,
    varies,
)
from rewardspec.trainers.usage import Use


def is_truncated(reply: Reply) -> bool:
    return False


def finish_reason(reply: Reply) -> str:
    return "stop"


def _with_reply(messages: Reply, reply: Reply) -> Reply:
    """The reply takes the place of an answer that the row ends with."""
    asked = messages_of(messages, "user")
    is_answered = bool(asked) and asked[-1].get("role") == "assistant"
    return [*(asked[:-1] if is_answered else asked), *messages_of(text_of(reply))]


@dataclass(frozen=True)
class _Messages(Argument):
    def getter(self, layout: Layout, use: Use) -> Getter:
        name = "messages" if "messages" in layout.columns else "prompt"
        return lambda reply, row: varies("`messages`", _with_reply, row.get(name, ""), reply)


KEYWORDS: dict[str, Argument] = {
    "messages": _Messages(),
    "is_truncated": Varying("`is_truncated`", is_truncated),
    "finish_reason": Varying("`finish_reason`", finish_reason),
    "response_token_ids": Varying("the reply's token ids", token_ids),
    "rollout_infos": Varying("`rollout_infos`", lambda reply: {}),
    "prompt_id": Varying("`prompt_id`", lambda reply: "prompt_0"),
    "request_id": Varying("`request_id`", lambda reply: "request_0"),
}
