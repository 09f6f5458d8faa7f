"""The harness's own connections, when they break."""

import asyncio
import json
import ssl
from types import SimpleNamespace

import openai
import pytest
import verifiers.v1 as vf

from rewardspec.integrations.verifiers import harness, tools
from support.server import Fault, Server

BROKEN = Fault(200, "data: {", {"content-length": "99", "connection": "close"})


def stream(*answers):
    async def run(server):
        async with openai.AsyncOpenAI(base_url=server.url, api_key="k") as client:
            return await harness._stream(client, {"model": "policy", "messages": []})

    script = iter(answers)
    with Server(lambda request: next(script)) as server:
        return asyncio.run(run(server)), server.requests


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    for module in (harness, tools):
        patched = SimpleNamespace(**vars(asyncio) | {"sleep": lambda _: asyncio.sleep(0)})
        monkeypatch.setattr(module, "asyncio", patched)


def test_a_broken_stream_is_asked_for_again_as_a_retry():
    events, requests = stream(BROKEN, "Hello")
    assert events.endswith(b"[DONE]\n\n")
    assert [request.headers["x-stainless-retry-count"] for request in requests] == ["0", "1"]
    with pytest.raises(vf.InterceptionError, match="broke off"):
        stream(BROKEN, BROKEN, BROKEN)


class ToolServer(Server):
    """An MCP server that drops the connection on the first few calls of its tool."""

    def __init__(self, drops):
        super().__init__()
        self.drops = drops

    def answer(self, request):
        results = {
            "initialize": {
                "protocolVersion": "2025-06-18",
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "flaky", "version": "1"},
            },
            "tools/list": {"tools": [{"name": "ping", "inputSchema": {"type": "object"}}]},
            "tools/call": {"content": [{"type": "text", "text": "pong"}]},
        }
        method = request.body["method"]
        if "id" not in request.body:
            return Fault(202)
        if method == "tools/call" and self.drops:
            self.drops -= 1
            return Fault(0)
        unknown = {"error": {"code": -32601, "message": "No such method."}}
        outcome = {"result": results[method]} if method in results else unknown
        return Fault(200, json.dumps({"jsonrpc": "2.0", "id": request.body["id"], **outcome}))


def ping(drops):
    async def run(server):
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        async with asyncio.timeout(60), tools.Tools({"flaky": server.url}, 30, tls) as kit:
            await kit.discover()
            return await kit.answer(vf.ToolCall(id="1", name="flaky_ping", arguments="{}"))

    with ToolServer(drops) as server:
        return asyncio.run(run(server))["content"]


def test_a_dropped_tool_call_is_made_again_and_then_given_up(monkeypatch):
    monkeypatch.setattr(tools, "ATTEMPTS", 2)
    assert ping(drops=1) == "pong"
    with pytest.raises(Exception, match=r"(?i)connection|disconnect"):
        ping(drops=2)
