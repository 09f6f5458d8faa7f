"""The task and the trace that verifiers 0.4 gives to a `@vf.reward` method, built by its own classes."""

import functools
import importlib
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from rewardspec.trainers.arguments import (
    Argument,
    Getter,
    Layout,
    Reply,
    Row,
    as_sent,
    count_tokens,
    messages_of,
)
from rewardspec.trainers.errors import CannotCall, Unavailable
from rewardspec.trainers.usage import Use


def is_task(value: Any) -> bool:
    """Whether this is a Task or a class of them."""
    bases = (value if isinstance(value, type) else type(value)).__mro__
    return any((x.__module__, x.__name__) == ("verifiers.v1.task", "Task") for x in bases)


@dataclass(frozen=True)
class Data(Argument):
    """The row, as the task's own model of it."""

    task: Any
    config: Any = None

    def columns(self, use: Use) -> dict[str, Use]:
        columns = {}
        for name, declared in self.task.data_type().model_fields.items():
            if declared.is_required() or name in use.attributes:
                columns[name] = Use(whole=True, required=declared.is_required())
                columns[name].absorb(use.attributes.get(name, Use()))
                columns[name].hint = None if name == "prompt" else declared.annotation
        return columns

    def getter(self, layout: Layout, use: Use) -> Getter:
        model, read = self.task.data_type(), tuple(self.columns(use))
        return lambda reply, row: data_of(model, row, read)


class Task(Data):
    def parts(self) -> tuple[Any, ...]:
        """A class names its data, settings and state only as the arguments of its base."""
        cls = self.task
        return cls, self.config, cls.data_type(), cls.config_type(), _state_class(cls)

    def getter(self, layout: Layout, use: Use) -> Getter:
        cls, config, data = self.task, self.config, super().getter(layout, use)
        return lambda reply, row: task_of(cls, data(reply, row), config)


class Trace(Data):
    def columns(self, use: Use) -> dict[str, Use]:
        task = use.attributes.get("task", Use())
        return super().columns(task.attributes.get("data", Use()))

    def replies(self, use: Use) -> list[Use]:
        whole = use.whole or use.attributes.keys() - {"last_reply", "task", "info", "state"}
        return [Use(positions={None if whole else -1}, item=Use(keys={"content": Use()}))]

    def getter(self, layout: Layout, use: Use) -> Getter:
        cls, data = self.task, super().getter(layout, use)
        return lambda reply, row: trace_of(cls, data(reply, row), reply)


# The prover has a model of each of these three, in `prover.task_calls`.


def data_of(model: Any, row: Row, read: tuple[str, ...]) -> Any:
    """`read` names the fields that a proof may take at their defaults, since it says so."""
    try:
        return model(**{name: row[name] for name in model.model_fields if name in row})
    except ValidationError as error:
        raise CannotCall(f"a row is no {model.__name__}: {_cause(error)}") from None


def task_of(cls: Any, data: Any, config: Any) -> Any:
    return cls(data, config)


def trace_of(cls: Any, data: Any, reply: Reply) -> Any:
    traces = importlib.import_module("verifiers.v1.trace")
    node = importlib.import_module("verifiers.v1.graph").MessageNode
    prompt = messages_of(data.prompt or [], "user")
    try:
        nodes = [
            node(
                parent=k - 1 if k else None,
                message=dict(as_sent(message)) if k >= len(prompt) else message,
                sampled=k >= len(prompt) and message["role"] == "assistant",
            )
            for k, message in enumerate([*prompt, *messages_of(reply)])
        ]
    except ValidationError as error:
        raise CannotCall(f"a message is none of verifiers': {_cause(error)}") from None
    calls, before = [], 0
    for k, each in enumerate(nodes):
        tokens = count_tokens(str(each.message.content or ""))
        if each.sampled:
            usage = traces.Usage(prompt_tokens=before, completion_tokens=tokens)
            calls.append(traces.ModelCall(node=k, usage=usage))
        before += tokens
    # Left to itself, a trace runs `git` to learn the version of verifiers.
    return traces.Trace.model_construct(
        task=traces.TraceTask.model_construct(
            type=cls.__name__, data=data, key=_unknown("task.key"), hash=_unknown("task.hash")
        ),
        agent=traces.AgentInfo.model_construct(
            config=_unknown("agent.config"), runtime=_unknown("agent.runtime")
        ),
        verifiers=_unknown("verifiers"),
        timing=_unknown("timing"),
        stop_condition="agent_completed",
        nodes=nodes,
        calls=calls,
        state=_state_class(cls)(),
        is_completed=True,
        ok=True,
    )


def _cause(error: ValidationError) -> str:
    first = error.errors()[0]
    return f"`{'.'.join(map(str, first['loc']))}`: {first['msg']}"


def _unknown(field: str) -> Unavailable:
    return Unavailable(f"it reads `trace.{field}`, which only a real rollout sets")


@functools.cache
def _state_class(cls: Any) -> Any:
    base = importlib.import_module("verifiers.v1.trace").State
    return importlib.import_module("verifiers.v1.utils.generic").concrete_type(cls, base) or base
