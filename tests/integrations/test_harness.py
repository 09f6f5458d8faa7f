"""The in-process harness and verifiers' null harness, on the same scripts."""

import itertools
import json
from collections import defaultdict

import pytest
import verifiers.v1 as vf
from capitals import CapitalTask

from support.rollouts import rollouts
from support.server import Call, Fault, Reply, Server, call

LOOK_UP = call("look_up", country="France")
RIGHT = "Answer: Paris, Lima, Nairobi, Tokyo"
OVERFLOW = Fault(400, {"error": {"message": "This model's maximum context length is 8 tokens."}})
CUT_OFF = Fault(200, 'data: {"choices": []}\n\n', {"content-type": "text/event-stream"})
ERROR = {"error": {"message": "engine died", "type": "InternalServerError", "code": 500}}
BEGUN = {"choices": [{"index": 0, "delta": {"role": "assistant", "content": RIGHT}}]}


def events(*each):
    body = "".join(f"data: {json.dumps(event)}\r\n\r\n" for event in each) + "data: [DONE]\n\n"
    return Fault(200, body, {"content-type": "text/event-stream"})


SCRIPTS = {
    "plain": [RIGHT],
    "tools": [[LOOK_UP, call("gazetteer")], Reply("Once more.", [LOOK_UP]), RIGHT],
    "bad calls": [
        [Call("look_up", "{no"), Call("look_up", "[]"), Call("look_up", ""), call("bash", x=1)],
        call("look_up", country="Atlantis"),
        RIGHT,
    ],
    "reasoning": [
        Reply(None, [LOOK_UP], "Hmm."),
        Reply(None, [LOOK_UP], "Well.", reasoning_field="reasoning"),
        Reply("", reasoning=RIGHT),
    ],
    "length": [Reply(RIGHT, finish_reason="length")],
    "turn limit": [Reply(RIGHT, [LOOK_UP])],
    "overflow": [Reply(RIGHT, [LOOK_UP]), OVERFLOW],
    "recovers": [Fault(429), CUT_OFF, RIGHT],
    "outage": [Fault(500)],
    "refused": [Fault(400, {"error": {"message": "No such model."}})],
    "denied": [call("look_up", country="Secret"), RIGHT],
}


class Guarded(CapitalTask):
    @vf.intercept
    async def deny(self, request: vf.Request) -> vf.Request | None:
        *earlier, last = request.messages
        if last.role != "tool" or "Secret" not in str(earlier):
            return None
        denial = last.model_copy(update={"content": "Denied."})
        return request.model_copy(update={"messages": [*earlier, denial]})


def play(harness):
    """For each script, its trace and the requests that reached the model."""
    steps = [itertools.chain(script, itertools.repeat(script[-1])) for script in SCRIPTS.values()]
    sent = defaultdict(list)

    def policy(request):
        n = int(request.prompt.split(":")[0])
        sent[n].append(request.body)
        return next(steps[n])

    config = {
        "taskset": {"id": "capitals", "tools": True, "size": len(SCRIPTS)},
        "agent": {"harness": {"id": harness}, "max_turns": 4},
    }
    with Server(policy) as server:
        traces = rollouts(config, server, lambda t: [*t[:-1], Guarded(t[-1].data, t[-1].config)])
    return {name: (traces[n], sent[n]) for n, name in enumerate(SCRIPTS)}


def outcome(trace):
    return {
        "messages": [node.message for node in trace.nodes],
        "branches": trace.num_branches,
        "reward": trace.reward,
        "ok": trace.ok,
        "stop": trace.stop_condition,
        "errors": [error.type for error in trace.errors],
        "calls": [(each.finish_reason, bool(each.error)) for each in trace.calls],
    }


def comparable(body):
    """A request without the stream's own numbering, which the null harness passes on."""
    for message in body["messages"]:
        for each in message.get("tool_calls", []):
            each.pop("index", None)
    return body


@pytest.fixture(scope="module")
def ours():
    return play("capitals")


@pytest.mark.slow
def test_both_harnesses_give_the_same_messages_requests_and_rewards(ours):
    for name, (trace, sent) in play("null").items():
        assert outcome(ours[name][0]) == outcome(trace), name
        assert [*map(comparable, ours[name][1])] == [*map(comparable, sent)], name


def test_each_script_ends_as_it_should(ours):
    ends = {name: (t.ok, t.reward, len(sent)) for name, (t, sent) in ours.items()}
    assert ends == {
        "plain": (True, 1, 1),
        "tools": (True, 1, 3),
        "bad calls": (True, 1, 3),
        "reasoning": (True, 0, 3),
        "length": (True, 1, 1),
        "turn limit": (True, 1, 4),
        "overflow": (True, 1, 2),
        "recovers": (True, 1, 3),
        "outage": (False, 0, 3),
        "refused": (False, 0, 1),
        "denied": (True, 1, 2),
    }
    assert ours["turn limit"][0].stop_condition == "max_turns"
    assert "bytes truncated" in ours["tools"][0].tool_messages[1].content
    assert ours["denied"][0].tool_messages[0].content == "Denied."


def test_arguments_that_crash_a_json_reader_get_an_error_message():
    calls = [Call("look_up", text) for text in ("9" * 5000, '{"country": "\\ud800"}')]
    with Server(lambda request: RIGHT if request.turn else calls) as server:
        (trace,) = rollouts({"taskset": {"id": "capitals", "size": 1}}, server)
    assert (trace.ok, trace.reward) == (True, 1)
    assert ["invalid JSON" in message.content for message in trace.tool_messages] == [True] * 2


@pytest.mark.parametrize(
    ("stream", "cause"),
    [
        (events(ERROR), "engine died"),
        (events(BEGUN, ERROR), "engine died"),
        (events(BEGUN, {"object": "error", "message": "engine died"}), "engine died"),
        (events({"choices": []}), "no reply"),
        (events(), "no reply"),
    ],
    ids=range(5),
)
def test_a_stream_that_fails_under_http_200_is_not_scored(stream, cause):
    with Server(lambda request: stream) as server:
        (trace,) = rollouts({"taskset": {"id": "capitals", "size": 1}}, server)
    assert (trace.ok, trace.rewards, trace.last_error.type) == (False, {}, "ProviderError")
    assert cause in trace.last_error.message


def test_a_reply_may_speak_of_an_error():
    stream = events(BEGUN | {"error": None}, {"choices": [{"delta": {"content": "error"}}]})
    with Server(lambda request: stream) as server:
        (trace,) = rollouts({"taskset": {"id": "capitals", "size": 1}}, server)
    assert (trace.ok, trace.reward) == (True, 1)


def test_a_tool_calls_signature_goes_back_on_every_later_turn():
    def signed(turn):
        return {"google": {"thought_signature": f"signature {turn}"}}

    def policy(request):
        first = Call("look_up", "{}", {"extra_content": signed(request.turn)})
        return RIGHT if request.turn == 2 else [first, LOOK_UP]

    with Server(policy) as server:
        (trace,) = rollouts({"taskset": {"id": "capitals", "size": 1}}, server)
    calls = [each for x in server.requests[-1].messages for each in x.get("tool_calls", [])]
    assert [each.get("extra_content") for each in calls] == [signed(0), None, signed(1), None]
    assert (trace.reward, trace.num_branches) == (1, 1)
