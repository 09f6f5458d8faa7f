"""A chat loop with tools, in the evaluator's own process.

It behaves as verifiers' null harness does, which starts a Python process for each turn segment.
Every model call still goes through the interception server, which enforces limits and records.
"""

import asyncio
import json
import random
import re
from collections.abc import Iterator
from typing import Any

import httpx
import openai
import verifiers.v1 as vf

from rewardspec.integrations.verifiers.tools import Tools
from rewardspec.judge.endpoint import tls

Wire = dict[str, Any]
Extras = dict[tuple[str, str, str], Any]
"""The `extra_content` of tool calls, by their id, name and arguments. A trace does not keep it."""

_OVERFLOW = re.compile(
    "context_length_exceeded|exceeds the (context window|maximum number of tokens)"
    "|reduce the length of the messages|maximum (context length|prompt length is)"
    "|prompt is too long|request_too_large|request entity too large",
    re.IGNORECASE,
)
_A_CHOICE = re.compile(rb'"choices":\s*\[\s*\{')
_PLAIN_REASONING = re.compile(rb'"reasoning":\s*"[^"]')


class ChatHarness(vf.Harness[vf.HarnessConfig]):
    """Export it from an environment's `__all__` to make it that environment's default."""

    APPENDS_SYSTEM_PROMPT = True
    SUPPORTS_MCP = True
    SUPPORTS_RESUME = True
    SUPPORTS_TOOL_INTERCEPTION = True
    EXECUTES_CODE = False
    NEEDS_CONTAINER = False

    def __init__(self, config: vf.HarnessConfig) -> None:
        super().__init__(config)
        self._extras: dict[str, Extras] = {}

    async def cleanup(self, trace: vf.Trace[Any, Any, Any], runtime: vf.Runtime) -> None:
        self._extras.pop(trace.id, None)

    async def launch(
        self,
        ctx: vf.ModelContext,
        trace: vf.Trace[Any, Any, Any],
        runtime: vf.Runtime,
        endpoint: str,
        secret: str,
        mcp_urls: dict[str, str],
        data: vf.TaskData,
        tool_interception_url: str | None = None,
    ) -> vf.ProgramResult:
        if not isinstance(trace.agent.config.runtime, vf.SubprocessConfig):
            raise vf.HarnessError(
                "this harness runs in the evaluator's process and needs no sandbox; use "
                "--env.agent.runtime.type subprocess, or --env.agent.harness.id null"
            )
        extras = self._extras.setdefault(trace.id, {})  # it outlives a segment of the exchange
        system, prompt = self.resolve_prompt(data)
        messages: list[Wire] = [{"role": "system", "content": system}] if system else []
        if isinstance(prompt, list):
            messages += (_wire(message, extras) for message in prompt)
        elif prompt:
            messages.append({"role": "user", "content": prompt})
        timeout = httpx.Timeout(None, connect=30.0)
        # Every URL here is on loopback, so a proxy from the environment must not apply.
        http = httpx.AsyncClient(verify=tls(), timeout=timeout, trust_env=False)
        async with (
            openai.AsyncOpenAI(base_url=endpoint, api_key=secret, http_client=http) as client,
            Tools(mcp_urls, self.config.tool_timeout, tls()) as tools,
        ):
            client.timeout = timeout
            request: Wire = {"model": ctx.model, "messages": messages}
            if schemas := await tools.discover():
                request["tools"] = schemas
            while reply := await _turn(client, request, trace, extras):
                if not reply.tool_calls:
                    break
                for call in reply.tool_calls:
                    denial = await _denial(http, tool_interception_url, secret, call)
                    messages.append(await tools.answer(call, denial))
        return vf.ProgramResult(exit_code=0, stdout="", stderr="")


async def _turn(
    client: openai.AsyncOpenAI, request: Wire, trace: vf.Trace[Any, Any, Any], extras: Extras
) -> vf.AssistantMessage | None:
    """Add the model's next message to the request and return it. None once the context is full."""
    turns = trace.num_turns
    try:
        events = await _stream(client, request)
    except openai.APIStatusError as error:
        if error.status_code in (400, 413) and _OVERFLOW.search(f"{error} {error.body}"):
            return None
        raise
    # The interception server has already assembled the stream into the trace. It takes a stream
    # that holds an error, or nothing, for a reply that ends there.
    for event in _events_with(b'"error"', events):
        if event.get("error") or event.get("object") == "error":
            raise vf.ProviderError(f"the stream held an error: {event.get('error') or event}")
    if trace.num_turns == turns or not _A_CHOICE.search(events):
        raise vf.ProviderError(f"the stream held no reply: {events.decode(errors='replace')}")
    reply = trace.assistant_messages[-1]
    extras |= _extras_in(events, reply.tool_calls or [])
    message = _wire(reply, extras)
    if _PLAIN_REASONING.search(events):  # return it under the name that the provider gave it
        message["reasoning"] = reply.reasoning_content
        message.pop("reasoning_content", None)
    request["messages"].append(message)
    return reply


def _events_with(word: bytes, stream: bytes) -> Iterator[Wire]:
    """The events in which a word occurs. Decoding every event would cost more than the turn."""
    if word not in stream:
        return
    for event in re.split(rb"\n\n|\r\n\r\n", stream):
        if word in event:
            data = (line[5:] for line in event.splitlines() if line.startswith(b"data:"))
            text = b"\n".join(data).decode(errors="replace")
            yield json.loads(text) if text.lstrip().startswith("{") else {}


def _extras_in(stream: bytes, calls: list[vf.ToolCall]) -> Extras:
    """Gemini signs its tool calls in `extra_content`, and refuses a turn that omits a signature."""
    if b'"extra_content"' not in stream:
        return {}
    by_index: dict[int, Any] = {}
    for event in _events_with(b'"tool_calls"', stream):
        for choice in event.get("choices") or ():
            for part in (choice.get("delta") or {}).get("tool_calls") or ():
                index = part.get("index", 0)
                by_index[index] = by_index.get(index) or part.get("extra_content")
    found = zip(calls, map(by_index.get, sorted(by_index)), strict=False)
    return {(call.id, call.name, call.arguments): extra for call, extra in found if extra}


async def _stream(client: openai.AsyncOpenAI, request: Wire) -> bytes:
    """The SDK retries until a response starts. This retries a response that breaks off."""
    body = {**request, "stream": True, "stream_options": {"include_usage": True}}
    retries = 0
    while True:
        # Marked as a retry, a request gets the recorded turn back and samples no new one.
        headers = {"x-stainless-retry-count": str(retries)} if retries else {}
        stream = await client.post(
            "/chat/completions",
            body=body,
            cast_to=object,
            options={"headers": headers},
            stream=True,
            stream_cls=openai.AsyncStream[Any],
        )
        raw = stream.response
        try:
            return await raw.aread()
        except httpx.TransportError as error:
            if retries == client.max_retries:
                raise vf.InterceptionError(f"the model's stream broke off: {error!r}") from error
        finally:
            await raw.aclose()
        retries += 1
        await asyncio.sleep(random.uniform(0, 0.25 * 2**retries))


async def _denial(
    http: httpx.AsyncClient, url: str | None, secret: str, call: vf.ToolCall
) -> Wire | None:
    """The message that stands in for a tool call that the task's hooks forbid."""
    if url is None:
        return None
    try:
        arguments = json.loads(call.arguments or "{}")
    except (ValueError, RecursionError):
        arguments = call.arguments
    question = {"tool_call_id": call.id, "name": call.name, "arguments": arguments}
    response = await http.post(url, json=question, headers={"Authorization": f"Bearer {secret}"})
    decision = response.raise_for_status().json()
    if decision["action"] == "stop":
        raise vf.HarnessError(decision["reason"])
    return dict(decision["message"]) if decision["action"] == "deny" else None


def _wire(message: vf.Message, extras: Extras) -> Wire:
    """A recorded message in the form of the chat completions API."""
    if not isinstance(message, vf.AssistantMessage):
        return message.model_dump(exclude_none=True)
    wire: Wire = {"role": "assistant"}
    if message.content or not message.tool_calls:
        wire["content"] = message.content or ""
    if message.provider_state:
        wire["reasoning_details"] = message.provider_state
    elif message.reasoning_content is not None:
        wire["reasoning_content"] = message.reasoning_content
    if message.tool_calls:
        wire["tool_calls"] = [_wire_call(call, extras) for call in message.tool_calls]
    return wire


def _wire_call(call: vf.ToolCall, extras: Extras) -> Wire:
    native = call.model_dump(include={"name", "namespace"}, exclude_none=True)
    native["input" if call.type == "custom" else "arguments"] = call.arguments
    wire: Wire = {"id": call.id, "type": call.type, call.type: native}
    if extra := extras.get((call.id, call.name, call.arguments)):
        wire["extra_content"] = extra
    return wire
