"""What must be the same in two runs, and throughout each, for their scores to be comparable."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from itertools import takewhile
from typing import Any, NamedTuple

import msgspec

from rewardspec.audit.runs.traces import Rollout, Run
from rewardspec.scoring import Record

Protocol = dict[str, Any]
"""Settings, under the code that a difference in them is reported by."""

_OF_THE_POLICY = {"model", "client", "sampling"}
_OF_THE_CONNECTION = {"judge_base_url", "judge_api_key_var", "judge_concurrency"}
_sorted_json = msgspec.json.Encoder(order="sorted").encode


class Payload(NamedTuple):
    prompt: str
    """A hash of the messages that the model was sent before its first turn."""
    data: str
    """A hash of the task's data, which may stand for more than the prompt shows."""
    key: str | None
    """A hash of its answer key. Runs of 0.1.0 have none."""


def protocol_of(rollout: Rollout, record: Record) -> Protocol:
    trace, agent = rollout.trace, rollout.trace.agent.config
    return {
        "environment": {"id": rollout.episode.env.id, "source": record.environment_fingerprint},
        "reward": {"fingerprint": record.reward_fingerprint, "settings": record.settings},
        "extraction": {"fingerprint": record.extraction_fingerprint},
        "sampling": {
            "asked": agent.get("sampling"),
            "sent": trace.calls[0].sampling if trace.calls else None,
        },
        "harness": {
            "verifiers": trace.verifiers,
            "agent": {key: value for key, value in agent.items() if key not in _OF_THE_POLICY},
            "env": trace.info.env,
            "tools": _hash(trace.tools),
        },
    }


def task_settings(taskset: Mapping[str, Any]) -> dict[str, Any]:
    """The rest of a taskset's config only chooses tasks, and those are compared one by one."""
    task = taskset.get("task")
    settings = task if isinstance(task, dict) else {}
    return {"task": {k: v for k, v in settings.items() if k not in _OF_THE_CONNECTION}}


def payload_of(run: Run, rollout: Rollout, record: Record) -> Payload | None:
    """None if the run did not save the task, or what the model was sent."""
    opening = takewhile(lambda node: not node.sampled, rollout.trace.nodes)
    messages = [run.decode(node.message, rollout.at) for node in opening]
    if not messages or rollout.task is None or not rollout.data.get("prompt"):
        return None
    return Payload(_hash(messages), _hash(rollout.data), record.key_fingerprint)


def differences(first: Any, second: Any, path: str = "") -> Iterator[str]:
    """Each setting that differs. verifiers may save an unset one as null, or leave it out."""
    if first == second:
        return
    if isinstance(first, dict | None) and isinstance(second, dict | None):
        first, second = first or {}, second or {}
        for key in sorted(first.keys() | second.keys()):
            yield from differences(first.get(key), second.get(key), f"{path}.{key}".lstrip("."))
    elif "agent.harness.env." in path:  # a variable's value may be a secret
        yield f"{path} differs"
    else:
        yield f"{path} is {_shown(first)} against {_shown(second)}"


def _shown(value: Any) -> str:
    return "unset" if value is None else json.dumps(value)[:120]


def _hash(value: Any) -> str:
    return hashlib.sha256(_sorted_json(value)).hexdigest()[:16]
