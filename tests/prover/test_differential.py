"""A wrong model shows itself, even on a branch that no sampled input takes."""

import math
from typing import get_args

import pytest

from rewardspec.prover.logic import evaluate
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.operators import Op
from rewardspec.prover.python.state import registry
from rewardspec.prover.python.state.values import Num
from rewardspec.prover.python.types import comparisons
from support.proving import results

NEEDLE = "a + b == 32_768 and b % 1024 == 511"
SOURCE = """
class Mode(enum.Enum):
    STRICT, PLAIN, LENIENT = 1, 2, 3
def reward(mode, x, xs, a, b):
    {body}
@invariant
def claim(mode: Mode, x: Unit, xs: list[tuple[Count, Count]], a: Count, b: Count):
    return reward(mode, x, xs, a, b) <= {top}
"""


@pytest.fixture
def wrong_models(monkeypatch):
    halved = registry.Model(
        "fabs", lambda m, x: Num(t.rounded(t.mul(t.const(0), x.term)), t.TRUE), True
    )
    monkeypatch.setitem(registry.FUNCTIONS, id(math.fabs), (math.fabs, halved))
    monkeypatch.setattr(comparisons, "identical", lambda m, a, b: t.FALSE)


@pytest.mark.parametrize(
    "body",
    [
        "return math.fabs(x)",
        f"return math.fabs(x) if {NEEDLE} else x",
        f"return x + 0.25 if {NEEDLE} and mode is Mode.LENIENT else x",
        f"for a, b in xs:\n        if {NEEDLE}: return math.fabs(x)\n    return x",
    ],
)
def test_a_wrong_value_is_unknown_even_where_the_claim_holds(wrong_models, body):
    result = results(SOURCE.format(body=body, top=2))["claim"]
    assert (result.verdict, result.prover_bug) == ("unknown", True)
    assert "`reward` returns" in result.reason and "in CPython" in result.reason


def test_a_false_proof_on_a_rare_branch_is_refuted(wrong_models):
    body = f"return 2 if {NEEDLE} and mode is Mode.LENIENT else x"
    result = results(SOURCE.format(body=body, top=1))["claim"]
    assert (result.verdict, result.prover_bug) == ("refuted", True)


def test_a_right_model_raises_no_alarm():
    found = results("""
        @functools.cache
        def size(text): return len(text)
        def double(x): return [2 * x, {"x": x}]
        class Box(BaseModel):
            tags: set[Small]
            name: Annotated[str, Field(max_length=9)]
            model_config = ConfigDict(str_strip_whitespace=True)
        def tally(box): return len(box.tags), len(box.name)
        def grow(x):
            rows = double(x)
            rows.append(x)
            return rows
        @invariant
        def claim(box: Box, xs: list[Unit], text: str):
            first = next((double(x)[0] for x in (0.25, 0.5)), 0)
            most = max((double(x)[0] for x in xs), default=0)
            return first + most + len(grow(first)) + min(*tally(box), size(text), size(text)) < 99
    """)
    assert (found["claim"].verdict, found["claim"].prover_bug) == ("proved", False)


def test_every_operator_can_be_evaluated():
    assert set(evaluate.RULES) == set(get_args(Op))
