import asyncio
import json
import math
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import pytest
from capitals.reward import CAPITALS, SCORER
from pydantic import BaseModel, ConfigDict, Field
from typing_extensions import TypedDict

from rewardspec import FactsError, Gate, Given, Spec, SpecError, Substance, Validity
from rewardspec.judge import JudgeConfig
from rewardspec.scoring import Loss, Question, Reading, Record, Scorer
from support.server import Fault, Server, confirm_all, reject_all


class Part(NamedTuple):
    parsed: Validity[bool]
    right: Substance[bool]
    confirmed: Gate[bool]


class Extra(TypedDict):
    checks: Gate[tuple[bool, bool]]


class Facts(BaseModel):
    model_config = ConfigDict(frozen=True)
    parts: list[Part]
    extra: Extra | None = None
    budget: Given[float] = Field(math.inf, alias="Budget")


@dataclass(frozen=True)
class Weights:
    each: Annotated[float, Field(ge=0, le=1)] = 0.5


def score(facts: Facts, weights: Weights = Weights()) -> float:
    return weights.each * sum(all(part) for part in facts.parts)


SPEC = Spec("parts", score)
GOOD = Facts(parts=[Part(True, True, True)] * 2, extra={"checks": (True, True)})
NESTED = Scorer(SPEC, lambda reading, key: reading)


def judged(scorer, reply, judge, monkeypatch, key="Lima", **settings):
    monkeypatch.setenv("JUDGE_API_KEY", "k")
    with Server(judge=judge) as server:
        config = JudgeConfig(
            judge_model="judge", judge_base_url=server.url, judge_max_retries=0, **settings
        )
        return asyncio.run(scorer.judged(reply, key, judge=config)), server.judge_requests


def asking(*gate):
    return Reading(GOOD, [Question("q", gate, "claim", "some words here")])


def test_a_rejection_closes_the_gate_and_says_so(monkeypatch):
    record, _ = judged(SCORER, "Answer: Lima or Cusco", reject_all, monkeypatch)
    assert (record.reward, record.ungated_reward, record.facts["confirmed"]) == (0, 1, False)
    assert record.metrics == {"paid_answer": 0, "judge_gated": 1, "judge_error": 0}
    assert [(loss.code, loss.item) for loss in record.losses] == [("judge_rejected", "city")]
    assert [passage.credited for passage in record.passages] == [False]
    assert record.recompute(CAPITALS) == 0


@pytest.mark.parametrize(("strict", "reward"), [(True, 0), (False, 1)])
def test_an_outage_is_flagged_and_withholds_credit_when_strict(strict, reward, monkeypatch):
    record, _ = judged(SCORER, "Answer: Lima", lambda _: Fault(), monkeypatch, judge_strict=strict)
    assert (record.reward, record.metrics["judge_error"]) == (reward, 1)
    assert record.judge.error == "HTTP 500"


@pytest.mark.parametrize("reply", ["Answer: :", "Thought process:", "Answer: Cusco"])
def test_an_always_yes_judge_pays_nothing_and_is_not_asked(reply, monkeypatch):
    record, requests = judged(SCORER, reply, confirm_all, monkeypatch)
    assert (record.reward, requests) == (0, [])


def test_with_the_gate_off_no_judge_is_asked(monkeypatch):
    record, requests = judged(SCORER, "Answer: Lima", reject_all, monkeypatch, judge_gate=False)
    assert (record.reward, record.judge, requests) == (1, None, [])


def test_gates_close_inside_any_kind_of_record(monkeypatch):
    record, _ = judged(NESTED, asking("parts", 1, "confirmed"), reject_all, monkeypatch)
    assert record.reward == 0.5
    assert record.facts["parts"] == [[True, True, True], [True, True, False]]
    record, _ = judged(NESTED, asking("extra", "checks", 0), reject_all, monkeypatch)
    assert record.facts["extra"] == {"checks": [False, True]}
    assert all(map(all, GOOD.parts)) and GOOD.extra == {"checks": (True, True)}


@pytest.mark.parametrize(
    "gate", [("parts", 0, "right"), ("parts", 2, "confirmed"), ("parts",), ("nothing",), ()]
)
def test_the_judge_can_set_nothing_but_a_gate(gate, monkeypatch):
    with pytest.raises(SpecError, match="only a Gate"):
        judged(NESTED, asking(*gate), reject_all, monkeypatch)


def test_facts_and_settings_outside_the_proofs_are_never_paid():
    with pytest.raises(FactsError, match=r"parts\[0\].right"):
        NESTED.score(Facts.model_construct(parts=[Part(True, 5, True)]), None)
    with pytest.raises(FactsError, match=r"weights.each"):
        NESTED.score(GOOD, None, {"weights": Weights(2.0)})


def test_validity_is_found_at_any_depth():
    assert NESTED.score(GOOD, None).valid
    assert not NESTED.score(Facts(parts=[*GOOD.parts, Part(False, True, True)]), None).valid


def test_a_stored_record_is_strict_json_and_pays_the_same_again():
    reading = Reading(GOOD, losses=[Loss("t", "c", "a \ud800 b")], details={"\udc00": ["\ud800"]})
    stored = NESTED.score(reading, None, {"weights": Weights(0.1)}).dump()
    text = json.dumps(stored, allow_nan=False, ensure_ascii=False).encode()
    record = Record.load(json.loads(text))
    assert record.reward == record.recompute(SPEC) == 0.2
    assert record.arguments(SPEC) == {"facts": GOOD, "weights": Weights(0.1)}
    assert record.losses[0].detail == "a ? b"


def test_the_first_format_still_loads():
    stored = {"format": 1, "spec": "capitals", "reward": 1.0, "ungated_reward": 1.0, "valid": True}
    stored |= {"reward_fingerprint": "a", "extraction_fingerprint": "b"}
    stored["facts"] = {"answered": True, "correct": True, "confirmed": True}
    assert Record.load(stored).recompute(CAPITALS) == 1
    with pytest.raises(ValueError, match="format 2; upgrade"):
        Record.load(stored | {"format": 2})
    with pytest.raises(ValueError, match="not a rewardspec record"):
        Record.load({"reward": 1})
