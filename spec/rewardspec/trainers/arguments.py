"""What a trainer passes for one parameter, given a reply and its row of the dataset.

Each kind of argument knows which columns it reads, and makes a getter for one layout of rows. The
getters are plain Python, because the prover reads them too: a proof is about the calls that run.
"""

import json
import re
import zlib
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from types import SimpleNamespace
from typing import Annotated, Any, NoReturn

from annotated_types import Ge, Le

from rewardspec.trainers.errors import CannotCall, Unavailable, cannot_call
from rewardspec.trainers.usage import Use

Reply = str | list[dict[str, Any]]
"""One assistant message, or a transcript with tool calls and their results."""
Row = Mapping[str, Any]
Getter = Callable[[Reply, Row], Any]

_TOKEN = re.compile(r" ?\w{1,6}| ?[^\w\s]{1,2}|\s{1,4}")
LENGTH = re.compile(
    r"(valid_)?(response|completion|output)_(token_)?(len|length)|(num|n)_(response_)?tokens"
)
"""What trainers call the number of a reply's tokens."""
NOT_COLUMNS = ("prompt", "completion", "completion_ids")
"""TRL and verifiers pass these under names of their own, or not at all."""
END_OF_TEXT = 150_000
_pieces: dict[int, str] = {}
"""The text of each id that was last given out."""
made: Counter[tuple[str, Callable[..., Any]]] = Counter()
"""How often `varies` has given each kind of value."""


@dataclass(frozen=True)
class Layout:
    """What the rows of one dataset have in common."""

    columns: tuple[str, ...]
    chat: bool
    """Whether prompts and replies are lists of messages."""


def varies(what: str, make: Callable[..., Any], *args: Any) -> Any:
    """A value that the trainer makes up as it runs. `make` gives one that it could be.

    The prover does not take that one for all of them.
    """
    made[what, make] += 1
    if make is ignore:
        Unavailable.blank[what] = None
    return make(*args)


def is_passed(usually: bool) -> bool:
    """For a key that only some runs add."""
    return usually


def unread(make: Callable[[], Any] | None) -> Any:
    """For a column that the data lacks, and that the source seems not to read."""
    return make() if make else None


def text_of(reply: Any) -> str:
    """A reply or a prompt as one text."""
    if isinstance(reply, str):
        return reply
    return "\n".join(_text_of_message(message) for message in reply)


def _text_of_message(message: Mapping[str, Any]) -> str:
    content = message.get("content") or ""
    if not isinstance(content, str):
        content = "".join(part.get("text") or "" for part in content)
    calls = (json.dumps(call.get("function", call)) for call in message.get("tool_calls") or ())
    return "".join([content, *calls])


def messages_of(reply: Any, role: str = "assistant") -> list[dict[str, Any]]:
    return [{"role": role, "content": reply}] if isinstance(reply, str) else reply


def token_ids(reply: Any) -> list[int]:
    """No tokenizer is known. As with any, equal words get equal ids, and the last ends the text."""
    words = _TOKEN.findall(text_of(reply))
    ids = [zlib.crc32(x.encode(errors="replace")) % END_OF_TEXT for x in words]
    _pieces.update(zip(ids, words, strict=True))
    return [*ids, END_OF_TEXT]


def piece_of(token: int) -> str:
    return _pieces.get(token, "")


def count_tokens(reply: Reply) -> int:
    return len(token_ids(reply))


def gave_lengths() -> bool:
    """Whether a reward has been passed a reply's made-up token ids, or their number."""
    return any(what.startswith("the reply") and x in (token_ids, count_tokens) for what, x in made)


def count_turns(reply: Reply) -> int:
    return 1 + len(messages_of(reply))


class Argument:
    def columns(self, use: Use) -> dict[str, Use]:
        """What is done with each column of the row, if `use` is done with this argument."""
        return {}

    def replies(self, use: Use) -> list[Use]:
        """What is done with the reply, wherever that may be a list of messages."""
        return []

    def getter(self, layout: Layout, use: Use) -> Getter | None:
        """None if nothing is passed."""
        raise NotImplementedError


@dataclass(frozen=True)
class Computed(Argument):
    get: Getter

    def getter(self, layout: Layout, use: Use) -> Getter:
        return self.get


def constant(value: Any) -> Computed:
    return Computed(lambda reply, row: value)


TEXT = Computed(lambda reply, row: text_of(reply))


def earlier_turns(reply: Reply) -> list[str]:
    return [text_of([x]) for x in messages_of(reply)[:-1] if x["role"] == "assistant"]


TURNS = Computed(
    lambda reply, row: [
        *varies("the reply's earlier turns", earlier_turns, reply),
        text_of(messages_of(reply)[-1:]),
    ]
)
"""A text for each of the model's turns."""


@dataclass(frozen=True)
class Varying(Argument):
    what: str
    make: Callable[[Any], Any]
    of_prompt: bool = False

    def getter(self, layout: Layout, use: Use) -> Getter:
        what, make = self.what, self.make
        if not use.is_read:
            return lambda reply, row: varies(what, list)
        if self.of_prompt:
            return lambda reply, row: varies(what, make, row.get("prompt", ""))
        return lambda reply, row: varies(what, make, reply)


class Message(dict[str, Any]):
    """verifiers' messages answer both to `.content` and to `["content"]`."""

    def __getattr__(self, name: str) -> Any:
        if name not in self and name not in ("tool_calls", "reasoning_content"):
            raise AttributeError(name)
        return self.get(name)


def as_json(arguments: Any) -> str:
    """The prover takes this for any text, since a policy writes that and not the object."""
    return json.dumps(arguments)


def as_sent(message: Mapping[str, Any]) -> Message:
    """A message as an OpenAI endpoint sends it: the arguments of a tool call are JSON text."""
    sent = Message(message)
    if calls := message.get("tool_calls"):
        sent["tool_calls"] = []
        for number, call in enumerate(calls):
            function = Message(call.get("function", call))
            if not isinstance(function["arguments"], str):
                function["arguments"] = as_json(function["arguments"])
            whole = {"id": f"call_{number}", "type": "function", **call, **function}
            sent["tool_calls"].append(Message(whole, function=function))
    return sent


@dataclass(frozen=True)
class Completion(Argument):
    """The reply: messages where the prompt is, and otherwise text."""

    from_endpoint: bool = False
    may_be_objects: bool = field(default=False, kw_only=True)
    """Whether no trainer says that a message is a dict."""

    def replies(self, use: Use) -> list[Use]:
        return [use]

    def getter(self, layout: Layout, use: Use) -> Getter:
        if not layout.chat:
            return TEXT.get
        attributes = use.item.attributes.keys() if use.item else set()
        if not self.from_endpoint and not (self.may_be_objects and "content" in attributes):
            return lambda reply, row: messages_of(reply)
        if attributes:
            return lambda reply, row: [as_sent(each) for each in messages_of(reply)]
        return lambda reply, row: [
            as_sent(each) if "tool_calls" in each else each for each in messages_of(reply)
        ]


@dataclass(frozen=True)
class Column(Argument):
    name: str
    aliases: tuple[str, ...] = ()
    """Other names that it has in datasets, where the trainer lets the user choose."""
    default: Callable[[], Any] | None = None
    """What the trainer passes for a dataset without it."""
    optional: bool = False
    """Whether the function can do without it."""
    is_setting: bool = False
    """Whether it is a parameter with a default of its own, which few datasets override."""

    def columns(self, use: Use) -> dict[str, Use]:
        if not use.is_read or self.is_setting:
            return {}
        column = Use()
        column.absorb(use)
        column.required = not self.optional and self.default is None
        return {self.name: column}

    def find(self, layout: Layout) -> str | None:
        return next((x for x in (self.name, *self.aliases) if x in layout.columns), None)

    def getter(self, layout: Layout, use: Use) -> Getter | None:
        name, default = self.find(layout), self.default
        if name is not None:
            return lambda reply, row: row[name]
        if self.optional:
            return None
        if not use.is_read:
            what = f"`{self.name}`"
            return lambda reply, row: varies(what, unread, default)
        if default is not None:
            return lambda reply, row: default()
        raise CannotCall(self.missing_from(layout))

    def missing_from(self, layout: Layout) -> str:
        return (
            f"the data has no column `{self.name}`; it has {', '.join(layout.columns) or 'none'}."
            f" Add the column, or fix its value with --given {self.name}=VALUE"
        )


@dataclass(frozen=True)
class Prompt(Column):
    name: str = "prompt"
    aliases: tuple[str, ...] = ("prompts", "question", "problem", "query", "messages")
    as_text: bool = False

    def getter(self, layout: Layout, use: Use) -> Getter | None:
        get = super().getter(layout, use)
        if get is None or not use.is_read:
            return get
        if self.as_text:
            return lambda reply, row: text_of(get(reply, row))
        if not layout.chat:
            return get
        if 1 in use.positions:
            return lambda reply, row: _after_system_message(get(reply, row))
        return lambda reply, row: messages_of(get(reply, row), "user")


def _after_system_message(prompt: Any) -> Any:
    """For a reward that reads the second message, where the data has only a question's text."""
    opening = [{"role": "system", "content": ""}] if isinstance(prompt, str) else []
    return [*opening, *messages_of(prompt, "user")]


def unknown(what: str) -> Computed:
    """A value that only a real rollout has. A call gets None."""
    return Computed(lambda reply, row: varies(what, ignore))


@dataclass(frozen=True)
class OfRollout(Column):
    """A trainer fills it in as it runs. Logged rollouts may have it as a column."""

    optional: bool = True

    def getter(self, layout: Layout, use: Use) -> Getter:
        return super().getter(layout, use) or unknown(f"`{self.name}`").get


@dataclass(frozen=True)
class Inside(Argument):
    """One key of a column that is a dict."""

    column: str
    key: str

    def columns(self, use: Use) -> dict[str, Use]:
        part = replace(use, required=True)
        return {self.column: Use({self.key: part}, kinds={dict}, required=True)}

    def getter(self, layout: Layout, use: Use) -> Getter:
        column, key = self.column, self.key
        return lambda reply, row: row[column][key]


@dataclass(frozen=True)
class Conversation(Completion):
    """The prompt's messages, and then the reply's."""

    def columns(self, use: Use) -> dict[str, Use]:
        return {"prompt": Use(whole=True)}

    def getter(self, layout: Layout, use: Use) -> Getter:
        prompt = Prompt(default=list).getter(replace(layout, chat=True), Use(whole=True))
        assert prompt
        return lambda reply, row: [*prompt(reply, row), *messages_of(reply)]


@dataclass(frozen=True)
class ExtraInfo(Column):
    """verl adds facts about the rollout to the dataset's `extra_info`."""

    name: str = "extra_info"
    default: Callable[[], Any] | None = dict
    lengths: tuple[str, ...] = ()
    """The keys under which a fork of verl adds the number of the reply's tokens."""

    def columns(self, use: Use) -> dict[str, Use]:
        columns = super().columns(use)
        for column in columns.values():
            column.kinds.add(dict)
            for added in ("num_turns", "rollout_reward_scores", *self.lengths):
                column.keys.pop(added, None)
        return columns

    def getter(self, layout: Layout, use: Use) -> Getter | None:
        get = super().getter(layout, use)
        if get is None or not use.is_read:
            return get
        added = ("tool_rewards", "turn_scores")
        of_tools = tuple((x, x in use.keys) for x in added if x in use.keys or use.whole)
        lengths = self.lengths
        return lambda reply, row: {
            **{name: varies("the reply's length", count_tokens, reply) for name in lengths},
            **{
                name: varies("what verl's tools add to `extra_info`", list)
                for name, is_named in of_tools
                if varies(f"whether verl adds `{name}`", is_passed, is_named)
            },
            **(get(reply, row) or {}),
            "num_turns": varies("`num_turns`", count_turns, reply),
            "rollout_reward_scores": varies("`rollout_reward_scores`", dict),
        }


@dataclass(frozen=True)
class Record(Argument):
    """Several arguments in one dict or object."""

    fields: Mapping[str, Argument] = field(default_factory=dict)
    make: Callable[..., Any] = dict
    others: bool = False
    """Whether it has the row's other columns too."""

    def _parts(self, use: Use) -> list[tuple[str, Argument, Use]]:
        read = use.attributes if self.make is SimpleNamespace else use.keys
        fields = dict(self.fields)
        for name in read if self.others else ():
            if read is use.keys:
                fields.setdefault(name, Column(name, optional=not read[name].required))
            else:
                fields.setdefault(name, OfRollout(name))
        return [(k, v, read.get(k) or Use(whole=use.whole)) for k, v in fields.items()]

    def columns(self, use: Use) -> dict[str, Use]:
        return {k: v for _, part, own in self._parts(use) for k, v in part.columns(own).items()}

    def replies(self, use: Use) -> list[Use]:
        return [each for _, part, own in self._parts(use) for each in part.replies(own)]

    def getter(self, layout: Layout, use: Use) -> Getter:
        found = {name: part.getter(layout, own) for name, part, own in self._parts(use)}
        for name in layout.columns if self.others else ():
            found.setdefault(name, Column(name).getter(layout, use))
        getters, make = tuple((name, get) for name, get in found.items() if get), self.make
        if make is dict:
            return lambda reply, row: {name: get(reply, row) for name, get in getters}
        return lambda reply, row: make(**{name: get(reply, row) for name, get in getters})


class _Notes(dict[str, Any]):
    def __missing__(self, key: str) -> NoReturn:
        cannot_call(
            f"it reads `state[{key!r}]`, which only a real rollout sets; add a `state` column"
            f" to the data, or give its type with --type state.{key}=TYPE"
        )


@dataclass(frozen=True)
class RolloutState(Record):
    """What an environment noted during a rollout. Logged rollouts may have it as a column."""

    def columns(self, use: Use) -> dict[str, Use]:
        noted = {key: part for key, part in use.keys.items() if key not in self.fields}
        own = {"state": Use(noted, kinds={dict}, whole=use.whole)} if noted or use.whole else {}
        return super().columns(use) | own

    def getter(self, layout: Layout, use: Use) -> Getter:
        if not use.is_read:
            return lambda reply, row: varies("`state`", dict)
        known = super().getter(layout, use)
        if "state" in layout.columns:
            return lambda reply, row: {**known(reply, row), **row["state"]}
        if not use.whole and use.keys.keys() <= self.fields.keys() and use.keys:
            return known
        return lambda reply, row: varies("`state`", _Notes, known(reply, row))


@dataclass(frozen=True)
class TrainerState:
    """The progress of a run, as in `transformers`."""

    global_step: Annotated[int, Ge(0)] = 0
    max_steps: Annotated[int, Ge(1)] = 1000
    epoch: Annotated[float, Ge(0), Le(1e9)] = 0.0
    num_train_epochs: Annotated[int, Ge(1)] = 1
    logging_steps: Annotated[int, Ge(1)] = 10
    num_input_tokens_seen: Annotated[int, Ge(0)] = 0
    is_world_process_zero: bool = True
    is_local_process_zero: bool = True


def first_step(reply: Reply) -> TrainerState:
    return TrainerState()


def ignore(*args: Any, **keywords: Any) -> None:
    """Stands for a value that only a real rollout has."""


def log_metric(name: str, value: float) -> None:
    """TRL's, which fails at once only on other parameters than these."""


def log_extra(column: str, values: list[Any]) -> None:
    """TRL's, which goes through the values."""
    list(values)


class Parser:
    """What verifiers passes as `parser` unless the rubric has its own: it extracts nothing."""

    def parse(self, text: str) -> str:
        return text

    def get_assistant_messages(self, completion: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return [message for message in completion if message["role"] == "assistant"]

    def parse_answer(self, completion: Reply) -> str | None:
        said = self.get_assistant_messages(messages_of(completion))
        return (said[-1].get("content") or "") if said else None
