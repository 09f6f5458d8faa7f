"""Asks an OpenAI-compatible endpoint for votes. All retrying happens here, in one layer."""

import asyncio
import contextlib
import random
import re
import ssl
import time
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any
from weakref import WeakValueDictionary

import httpx

from rewardspec.judge.config import JudgeConfig
from rewardspec.judge.keys import without_keys
from rewardspec.judge.prompt import Brief
from rewardspec.judge.vote import UNREACHABLE, Vote, VoteFailed, read_vote

MAX_COMPLETION_TOKENS = 8192
"""Reasoning counts against this, so it is far more than the verdicts need."""
FIRST_RETRY_SECONDS = 2.0

_DROPPABLE = {
    "temperature": ("temperature",),
    "max_completion_tokens": ("max_completion_tokens", "max_tokens"),
    "response_format": ("response_format", "json_schema", "structured output"),
}
"""Fields that some models refuse, and the words by which a refusal names each."""
_RETRY_DELAY = re.compile(r'"retryDelay":\s*"(\d+(?:\.\d+)?)s"')


class Endpoint:
    """What one process has learnt of a judge's endpoint, and the queue for it."""

    def __init__(self, config: JudgeConfig) -> None:
        self.config = config
        self.refused: set[str] = set()
        """The fields to leave out of a request."""
        self.last_answer = 0.0
        self._slots: WeakValueDictionary[object, asyncio.Semaphore] = WeakValueDictionary()

    async def votes(self, key: str, brief: Brief) -> list[Vote | VoteFailed]:
        """One outcome for each vote."""
        # A semaphore serves one event loop, and lives while a consultation holds it.
        fresh = asyncio.Semaphore(self.config.judge_concurrency)
        slots = self._slots.setdefault(asyncio.get_running_loop(), fresh)
        async with _client(key) as client:
            poll = _Poll(self, client, slots, key, brief)
            return await asyncio.gather(*(poll.vote() for _ in range(self.config.judge_votes)))


def retry_times(timeout: float, retries: int) -> list[float]:
    """When each retry is due, in seconds from the first attempt.

    The times grow by a constant factor, so that a blip costs little and an outage is outlasted.
    The last leaves its attempt a full share of the time.
    """
    last = timeout * retries / (retries + 1)
    if retries < 2:
        return [last] * retries
    first = min(FIRST_RETRY_SECONDS, last / retries)
    return [first * (last / first) ** (k / (retries - 1)) for k in range(retries)]


def _client(key: str) -> httpx.AsyncClient:
    return httpx.AsyncClient(headers={"authorization": f"Bearer {key}"}, verify=tls(), timeout=None)


@cache
def tls() -> ssl.SSLContext:
    """Shared, because loading the certificates costs more than a rollout does."""
    return httpx.create_ssl_context()


class _Poll:
    """The votes of one consultation."""

    def __init__(
        self,
        endpoint: Endpoint,
        client: httpx.AsyncClient,
        slots: asyncio.Semaphore,
        key: str,
        brief: Brief,
    ) -> None:
        self.endpoint, self.config = endpoint, endpoint.config
        self.client, self.slots, self.key, self.brief = client, slots, key, brief
        self.cast: list[Vote] = []
        self.settled = asyncio.Event()
        """Set once no further vote could change a decision."""
        self.request = {
            "model": self.config.judge_model,
            "messages": brief.messages(),
            "temperature": 0,
            "max_completion_tokens": MAX_COMPLETION_TOKENS,
            "response_format": brief.response_format(),
        }

    async def vote(self) -> Vote | VoteFailed:
        budget, retries = self.config.judge_timeout, self.config.judge_max_retries
        spent, began = 0.0, time.monotonic()
        for due in [*retry_times(budget, retries), None]:
            async with self.slots:
                # Time in the queue is not the vote's own, unless the endpoint answers no one.
                sent = time.monotonic()
                if sent - max(began, self.endpoint.last_answer) > budget:
                    return VoteFailed(f"no answer to any request within {budget:g} s")
                outcome = await self._attempt(min(budget / (retries + 1), budget - spent))
            if not isinstance(outcome, VoteFailed):
                self._count(outcome)
                break
            if outcome.final or due is None:
                break
            spent += time.monotonic() - sent
            wait = outcome.wait
            if wait is None:
                wait = max(0.0, due * random.uniform(0.5, 1) - spent)
            if (spent := spent + wait) >= budget or await self._settles_within(wait):
                break
        return outcome

    async def _settles_within(self, seconds: float) -> bool:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self.settled.wait()
        return self.settled.is_set()

    def _count(self, vote: Vote) -> None:
        self.cast.append(vote)
        yeses = [sum(each[item] is not None for each in self.cast) for item in vote]
        if all(2 * max(yes, len(self.cast) - yes) > self.config.judge_votes for yes in yeses):
            self.settled.set()

    async def _attempt(self, seconds: float) -> Vote | VoteFailed:
        try:
            async with asyncio.timeout(seconds):
                choice = await self._ask()
        except TimeoutError:
            return VoteFailed(f"no answer within {seconds:.3g} s")
        except httpx.HTTPError as error:
            return VoteFailed(f"{UNREACHABLE} ({type(error).__name__})")
        except VoteFailed as failure:
            return failure.with_traceback(None)
        self.endpoint.last_answer = time.monotonic()
        try:
            return read_vote(_content(choice), self.brief.questions)
        except VoteFailed as failure:  # the endpoint is up, so there is nothing to wait for
            return VoteFailed(str(failure), wait=0)

    async def _ask(self) -> Any:
        """The completion's first choice."""
        url, dropped = f"{self.config.judge_base_url}/chat/completions", set(self.endpoint.refused)
        while True:
            body = {name: value for name, value in self.request.items() if name not in dropped}
            response = await self.client.post(url, json=body)
            status, answer = _outcome(response)
            if status == 200:
                break
            if not (suspects := _suspect_fields(status, response.text) & body.keys()):
                raise self._status_failure(status, response)
            dropped |= suspects
        self.endpoint.refused |= dropped
        try:
            return answer["choices"][0]
        except (LookupError, TypeError):
            raise VoteFailed("the response is not a chat completion") from None

    def _status_failure(self, status: int, response: httpx.Response) -> VoteFailed:
        if status in (401, 403):  # such a body often quotes part of the key
            detail = f"the key in ${self.config.judge_api_key_var} was refused"
        else:
            detail = " ".join(without_keys(response.text, [self.key]).split())[:200]
        passing = status in (408, 409, 429) or status >= 500
        cause = f"HTTP {status}: {detail}".removesuffix(": ")
        return VoteFailed(cause, final=not passing, wait=_retry_after(response))


def _outcome(response: httpx.Response) -> tuple[int, Any]:
    """The status and the JSON body. OpenRouter reports some errors in the body of a 200."""
    if not response.is_success:
        return response.status_code, None
    try:
        answer = response.json()
    except (ValueError, RecursionError):
        return 200, None
    match answer:
        case {"error": {"code": int(code)}} if 400 <= code < 600:
            return code, None
        case {"error": error} if error:
            return 502, None
    return 200, answer


def _suspect_fields(status: int, text: str) -> set[str]:
    """The fields that a refusal names, or else the token budget.

    vLLM refuses a budget that passes its context without naming the field. Left out, the budget
    is whatever the context has room for.
    """
    if status not in (400, 422):
        return set()
    text = text.casefold()
    named = {field for field, names in _DROPPABLE.items() if any(name in text for name in names)}
    return named or {"max_completion_tokens"}


def _retry_after(response: httpx.Response) -> float | None:
    headers = response.headers
    with contextlib.suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with contextlib.suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with contextlib.suppress(KeyError, ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    delay = _RETRY_DELAY.search(response.text)  # Gemini sends no header
    return float(delay[1]) if delay else None


def _content(choice: Any) -> str:
    try:
        content, finish = choice["message"].get("content"), choice.get("finish_reason")
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part["type"] == "text")
    except (LookupError, TypeError, AttributeError):
        raise VoteFailed("the response is not a chat completion") from None
    if finish in ("length", "content_filter", "error"):
        raise VoteFailed(f"the reply was cut off ({finish})")
    if not isinstance(content, str):
        raise VoteFailed("the reply has no content")
    return content
