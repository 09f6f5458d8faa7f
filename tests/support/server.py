"""A scripted OpenAI-compatible endpoint on loopback, which plays a policy and a judge."""

import contextlib
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

JUDGE_MODEL = "judge"
ITEM = re.compile(r'<item id="([^"]+)">.*?<passage>\n(.*?)\n</passage>', re.DOTALL)


@dataclass
class Request:
    body: dict
    headers: dict
    path: str = ""

    @property
    def messages(self):
        return self.body["messages"]

    @property
    def tools(self):
        return self.body.get("tools", [])

    @property
    def turn(self):
        """How many times the model has spoken."""
        return sum(message["role"] == "assistant" for message in self.messages)

    @property
    def prompt(self):
        return next(message["content"] for message in self.messages if message["role"] == "user")

    @property
    def last(self):
        return self.messages[-1].get("content")

    @property
    def items(self):
        """The passage of each item that the judge is asked about."""
        return dict(ITEM.findall(self.prompt))


@dataclass
class Call:
    name: str
    arguments: str
    extra: dict = field(default_factory=dict)


def call(tool, /, **arguments):
    return Call(tool, json.dumps(arguments))


@dataclass
class Reply:
    content: str | None = None
    calls: list = field(default_factory=list)
    reasoning: str | None = None
    finish_reason: str | None = None
    delay: float = 0.0
    reasoning_field: str = "reasoning_content"


@dataclass
class Fault:
    """A raw response, after `stall` seconds. With status 0 the connection is just closed."""

    status: int = 500
    body: str | dict = ""
    headers: dict = field(default_factory=dict)
    stall: float = 0.0


def verdicts(request, decide):
    """A judge's answer that quotes the whole passage of each item that `decide` confirms."""
    answers = {}
    for item, passage in request.items.items():
        confirmed = bool(decide(item, passage))
        answers[item] = {"quote": passage if confirmed else "", "confirmed": confirmed}
    return json.dumps({"verdicts": answers})


def confirm_all(request):
    return verdicts(request, lambda item, passage: True)


def reject_all(request):
    return verdicts(request, lambda item, passage: False)


class Server(ThreadingHTTPServer):
    """Use as a context manager. A script that raises fails the test when the block ends."""

    request_queue_size = 1024

    def __init__(self, policy=None, judge=confirm_all, *, keep=True):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.policy, self.judge, self.keep = policy, judge, keep
        self.requests, self.judge_requests, self.errors = [], [], []
        self.probes, self.probe_fault = [], None  # the question that tries the judge's key
        self.closing = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()
        if self.errors:
            raise self.errors[0]

    def answer(self, request):
        if '<item id="probe">' in str(request.messages[-1:]):
            self.probes.append(request)
            return self.probe_fault or Reply(confirm_all(request))
        judged = request.body.get("model") == JUDGE_MODEL
        if self.keep:
            (self.judge_requests if judged else self.requests).append(request)
        try:
            answer = (self.judge if judged else self.policy)(request)
        except Exception as error:
            self.errors.append(error)
            return Fault(400, f"the script raised {error!r}")
        if isinstance(answer, str):
            return Reply(answer)
        if isinstance(answer, Call | list):
            return Reply(calls=answer if isinstance(answer, list) else [answer])
        return answer


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        size = int(self.headers["content-length"])
        if len(data := self.rfile.read(size)) < size:
            raise ConnectionError("the client gave up")
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(json.loads(data), headers, self.path)
        answer = self.server.answer(request)
        self.server.closing.wait(answer.stall if isinstance(answer, Fault) else answer.delay)
        if isinstance(answer, Fault):
            body = answer.body if isinstance(answer.body, str) else json.dumps(answer.body)
            self._send(answer.status, body, answer.headers)
        elif request.body.get("stream"):
            self._send(200, _events(request, answer), {"content-type": "text/event-stream"})
        else:
            choice = {"message": _message(request, answer), "finish_reason": _finish(answer)}
            self._send(200, _envelope(request, "chat.completion", choice), {})

    def _send(self, status, text, headers):
        if not status:
            raise ConnectionError("scripted")
        data = text.encode()
        self.send_response(status)
        defaults = {"content-type": "application/json", "content-length": str(len(data))}
        for name, value in (defaults | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)


def _finish(reply):
    return reply.finish_reason or ("tool_calls" if reply.calls else "stop")


def _message(request, reply):
    message = {"role": "assistant", "content": reply.content}
    if reply.reasoning is not None:
        message[reply.reasoning_field] = reply.reasoning
    if reply.calls:
        message["tool_calls"] = [
            {"id": f"call_{request.turn}_{i}", "type": "function", **each.extra}
            | {"function": {"name": each.name, "arguments": each.arguments}}
            for i, each in enumerate(reply.calls)
        ]
    return message


def _envelope(request, kind, choice, *, usage=True):
    body = {"id": "scripted", "object": kind, "created": 0, "model": request.body["model"]}
    body["choices"] = [{"index": 0, "finish_reason": None, **choice}]
    if usage:
        body["usage"] = {"prompt_tokens": 10, "completion_tokens": 10, "total_tokens": 20}
    return json.dumps(body)


def _events(request, reply):
    """The reply as a stream, with its text and each call's arguments split in the middle."""
    message = _message(request, reply)
    content, calls = message.pop("content"), message.pop("tool_calls", [])
    deltas = [message]
    if content is not None:
        deltas += [{"content": half} for half in _halves(content)]
    for index, each in enumerate(calls):
        first, second = _halves(each["function"]["arguments"])
        opening = {**each, "function": {**each["function"], "arguments": first}}
        for part in (opening, {"function": {"arguments": second}}):
            deltas.append({"tool_calls": [{"index": index, **part}]})
    kind = "chat.completion.chunk"
    chunks = [_envelope(request, kind, {"delta": delta}, usage=False) for delta in deltas]
    chunks.append(_envelope(request, kind, {"delta": {}, "finish_reason": _finish(reply)}))
    return "".join(f"data: {chunk}\n\n" for chunk in [*chunks, "[DONE]"])


def _halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]
