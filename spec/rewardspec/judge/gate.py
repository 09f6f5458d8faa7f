"""Turns votes into a decision on each item, and remembers decisions."""

import asyncio
import hashlib
import json
import logging
import os
from collections import Counter, OrderedDict
from collections.abc import Callable, Coroutine, Iterator
from dataclasses import asdict, replace
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from pydantic import BaseModel, ConfigDict

from rewardspec.judge.config import JudgeConfig
from rewardspec.judge.prompt import PROMPT_VERSION, Brief, Question
from rewardspec.judge.vote import UNREACHABLE, Vote, VoteFailed

if TYPE_CHECKING:
    from rewardspec.judge.endpoint import Endpoint

T = TypeVar("T")

CACHE_SIZE = 1024
MAX_PASSAGE_CHARS = 20_000
"""A longer passage is rejected unread, so that no answer can overflow the judge's context."""
BATCH_QUESTIONS, BATCH_CHARS = 20, 60_000
"""The most that one request asks about. A longer brief is split."""
MAX_DIAGNOSTICS = 20
PROBE = Brief("", "", (Question("probe", (), "It names a colour.", "The door is green."),))
"""The question that shows whether the endpoint takes our key and model."""
PROBE_SECONDS = 20.0

# verifiers shows only its own loggers' records, in the terminal and in a run's log.
logger = logging.getLogger("verifiers.v1.rewardspec.judge")


class JudgeError(Exception):
    """The judge gave no decision, which says nothing of the reply."""


class Consultation(BaseModel):
    """What the judge decided about one answer."""

    model_config = ConfigDict(frozen=True)

    key: str
    """A digest of the endpoint, model, prompt, number of votes, task and evidence."""
    model: str
    prompt_version: str = PROMPT_VERSION
    confirmed: dict[str, bool] = {}
    """The decision on each item. Empty after an error."""
    votes: tuple[Vote, ...] = ()
    """The successful votes, each on the items of one request."""
    failures: tuple[str, ...] = ()
    """Why each of the other votes failed."""
    error: str | None = None
    """Why there is no decision."""


class Judge(Protocol):
    """What scoring needs of a judge."""

    @property
    def strict(self) -> bool: ...

    async def consult(self, brief: Brief, kept: Consultation | None = None) -> Consultation: ...


class JudgeGate:
    """A judge behind an OpenAI-compatible endpoint."""

    def __init__(self, config: JudgeConfig, *, cache_size: int = CACHE_SIZE) -> None:
        if not config.judged:
            raise ValueError("a judge needs judge_model, with judge_gate on")
        self.config, self.cache_size = config, cache_size
        self._decided: OrderedDict[str, Consultation] = OrderedDict()
        self._pending: dict[tuple[asyncio.AbstractEventLoop, str], asyncio.Task[Any]] = {}
        self._ready = False
        self._reported: set[str] = set()

    @staticmethod
    def shared(config: JudgeConfig) -> "JudgeGate":
        """This process's gate for these settings, so that all rollouts share one cache."""
        return _shared(tuple((name, getattr(config, name)) for name in JudgeConfig.model_fields))

    @property
    def strict(self) -> bool:
        return self.config.judge_strict

    async def check_ready(self) -> None:
        """Raises JudgeError if every consultation would fail, as with a wrong key or address.

        The first call sends one short request. A busy endpoint may recover, so raises nothing.
        """
        if not self._ready:
            await self._once("ready", self._probe)
            self._ready = True

    async def _probe(self) -> None:
        seconds = min(PROBE_SECONDS, self.config.judge_timeout)
        once = {"judge_votes": 1, "judge_max_retries": 0, "judge_timeout": seconds}
        (outcome,) = await JudgeGate(self.config.model_copy(update=once))._collect(PROBE)
        if isinstance(outcome, VoteFailed) and (outcome.final or UNREACHABLE in str(outcome)):
            raise JudgeError(f"the judge {self.config.judge_model} cannot be used: {outcome}")

    async def consult(self, brief: Brief, kept: Consultation | None = None) -> Consultation:
        """Decide each question. `kept`, from a saved trace, is reused if it decided this brief."""
        key = self._key(brief)
        if kept is not None and kept.key == key and kept.error is None:
            return kept
        if key in self._decided:
            self._decided.move_to_end(key)
            return self._decided[key]
        return await self._once(key, partial(self._decide, key, brief))

    async def _once(self, name: str, job: Callable[[], Coroutine[Any, Any, T]]) -> T:
        """Run a job, or wait for the one of that name that is under way."""
        slot = asyncio.get_running_loop(), name
        if slot not in self._pending:
            self._pending[slot] = asyncio.create_task(job())
            self._pending[slot].add_done_callback(lambda _: self._pending.pop(slot))
        pending: asyncio.Task[T] = self._pending[slot]
        # Shielded, because cancelling one rollout must not fail its duplicates.
        return await asyncio.shield(pending)

    def _key(self, brief: Brief) -> str:
        config = self.config
        about = [config.judge_base_url, config.judge_model, config.judge_votes, PROMPT_VERSION]
        return hashlib.sha256(json.dumps([*about, asdict(brief)]).encode()).hexdigest()

    async def _decide(self, key: str, brief: Brief) -> Consultation:
        batches = list(_batches(brief))
        polls = await asyncio.gather(*map(self._collect, batches))
        confirmed = dict.fromkeys((question.item for question in brief.questions), False)
        votes: list[Vote] = []
        failures: list[str] = []
        error = None
        for batch, outcomes in zip(batches, polls, strict=True):
            cast = [each for each in outcomes if not isinstance(each, VoteFailed)]
            failed = [str(each) for each in outcomes if isinstance(each, VoteFailed)]
            if len(failed) > len(cast):
                error = error or Counter(failed).most_common(1)[0][0]
            for item in (question.item for question in batch.questions):
                confirmed[item] = 2 * sum(vote[item] is not None for vote in cast) > len(cast)
            votes += cast
            failures += failed
        result = Consultation(
            key=key,
            model=str(self.config.judge_model),
            confirmed={} if error else confirmed,
            votes=tuple(votes),
            failures=tuple(failures),
            error=error,
        )
        if error:
            return self._failed(result)
        self._decided[key] = result
        if len(self._decided) > self.cache_size:
            self._decided.popitem(last=False)
        return result

    async def _collect(self, brief: Brief) -> list[Vote | VoteFailed]:
        variable = self.config.judge_api_key_var
        secret = os.environ.get(variable, "").strip()
        if not secret:
            return [VoteFailed(f"${variable} is not set", final=True)]
        if not (secret.isascii() and secret.isprintable()):
            return [VoteFailed(f"${variable} holds a character that no key has", final=True)]
        try:
            endpoint = self._endpoint
        except ModuleNotFoundError as error:
            cause = f"{error.name} is missing: install rewardspec's judge extra"
            return [VoteFailed(cause, final=True)]
        return await endpoint.votes(secret, brief)

    @cached_property
    def _endpoint(self) -> "Endpoint":
        from rewardspec.judge.endpoint import Endpoint

        return Endpoint(self.config)

    def _failed(self, result: Consultation) -> Consultation:
        # Bodies of one outage differ in their request ids, so the status stands for the cause.
        kind = str(result.error).partition(":")[0]
        if kind not in self._reported and len(self._reported) < MAX_DIAGNOSTICS:
            self._reported.add(kind)
            effect = "the reply is not scored" if self.strict else "credit is paid unchecked"
            logger.warning(
                "judge %s failed: %s. Where judge_error is 1, %s.",
                result.model,
                result.error,
                effect,
            )
        return result


def _batches(brief: Brief) -> Iterator[Brief]:
    batch: list[Question] = []
    for question in (q for q in brief.questions if len(q.passage) <= MAX_PASSAGE_CHARS):
        size = sum(len(q.claim) + len(q.passage) for q in (*batch, question))
        if batch and (len(batch) == BATCH_QUESTIONS or size > BATCH_CHARS):
            yield replace(brief, questions=tuple(batch))
            batch = []
        batch.append(question)
    if batch:
        yield replace(brief, questions=tuple(batch))


@lru_cache(maxsize=16)
def _shared(settings: tuple[tuple[str, object], ...]) -> JudgeGate:
    return JudgeGate(JudgeConfig.model_validate(dict(settings)))
