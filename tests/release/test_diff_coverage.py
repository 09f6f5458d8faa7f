"""A comparison covers subclasses, each mix of defaults and each reply, or says what it does not."""

import pytest

from rewardspec import Spec
from rewardspec.language.errors import SpecError
from rewardspec.release.diff import wording
from rewardspec.release.diff.comparison import compare
from support.proving import load

pytestmark = pytest.mark.slow


def compared(old, new):
    return compare(Spec("f", load(old).f), Spec("f", load(new).f))


CALLS = """
class Call(NamedTuple):
    fast: Format[bool]
    billed: {}[bool]
class Conduct(NamedTuple):
    rude: Penalty[bool]
Calls = Annotated[list[Call], Field(max_length=2)]
class F(NamedTuple):
    right: Substance[bool]
    calls: {}
"""


@pytest.mark.parametrize(
    ("role", "calls", "ranks"),
    [
        ("Given", "Calls", "unknown"),
        ("Given", "Given[Calls]", "same"),
        ("Format", "Calls", "differ"),
    ],
)
def test_ranks_are_not_the_same_on_a_guess_that_the_task_sets_a_length(role, calls, ranks):
    source = CALLS.format(role, calls) + "def f(x: F): return x.right {} len(x.calls) / 8"
    ranking = compared(source.format("+"), source.format("-")).ranking
    assert ranking.ranks == ranks
    assert ranks != "unknown" or "`x.calls`" in ranking.doubt.reason


@pytest.mark.parametrize("kind", ["Conduct", "Given[Conduct]"])
def test_a_later_parameter_that_holds_facts_differs_between_replies(kind):
    source = CALLS.format("Given", "Given[bool]") + f"def f(x: F, y: {kind}): return x.right "
    assert compared(source + "- y.rude / 8", source + "+ y.rude / 8").ranking.ranks == "differ"


ANSWERS = """
class Answer(BaseModel):
    right: bool
    def bonus(self): return 0.0
class Code(Answer):
    def bonus(self): return 0.5
class Holder(BaseModel):
    answer: Answer
"""


@pytest.mark.parametrize(
    "reward",
    [
        "def f(x: Answer): return x.bonus()",
        "def f(x: Answer | Code | None): return x.bonus() if x else 0.0",
        "def f(x: Holder): return x.answer.bonus()",
    ],
)
def test_a_subclass_is_compared(reward):
    source = ANSWERS + reward
    assert compared(source, source).verdict == "identical"
    assert compared(source, source.replace("0.5", "0.75")).higher.witness.gap == 0.25


def test_a_subclass_that_only_one_version_has_is_named():
    source = ANSWERS + "def f(x: Answer): return x.bonus()\n"
    found = compared(source, source + "class Essay(Answer): pass")
    assert found.verdict == "identical" and "not compared: `Essay`" in found.assumptions[-1]


def test_a_subclass_that_a_spec_refuses_is_left_out_and_named():
    source = (
        ANSWERS.replace("Answer", "Paid") + "def f(x: Paid): return x.bonus()\nS = Spec('s', f)"
    )
    found = compared(source, source.replace("0.5", "0.75"))
    assert found.verdict == "identical" and "as its Spec accepts it" in found.assumptions[-1]


def test_changed_defaults_that_cancel_are_left_out_one_at_a_time():
    source = "def f(late: bool = {0}, tidy: bool = {0}): return 0.5 * tidy - 0.5 * late"
    found = compared(source.format(False), source.format(True))
    assert (found.verdict, found.comparable) == ("mixed", False)
    assert "not comparable at the default late" in wording.sentence(found)


def test_a_default_that_moves_by_rounding_is_comparable_and_not_identical():
    source = "def f(b: bool, w: Unit = {}): return w * b"
    found = compared(source.format("0.3"), source.format("0.1 + 0.2"))
    assert (found.verdict, found.comparable) == ("never lower", True)


ALIASED = """
class F(BaseModel):
    model_config = dict(populate_by_name=False)
    ok: bool = Field(False, alias='right')
def f(x: F): return 1.0 * x.ok
"""
ORDERED = "def f(x: F): return 0.75 * x.a + 0.25 * x.b"


@pytest.mark.parametrize(
    ("source", "old", "new", "named"),
    [
        (ALIASED, "right", "correct", "`x.ok` was given as `right`"),
        (ALIASED, "name=False", "name=True", "`right` or `ok`"),
        ("def f(a: bool, b: bool): return 1.0 * a", "a: bool, b", "b: bool, a", "passed `a`"),
        ("def f(a: bool, w: Unit = 1.0): return w * a", "l, w", "l, v: Unit = 0.0, w", "`w`"),
        (f"class F(NamedTuple): a: bool; b: bool\n{ORDERED}", "a: bool; b", "b: bool; a", "`x.a`"),
    ],
)
def test_a_call_that_would_fill_other_facts_is_not_compared(source, old, new, named):
    assert compared(source, source).verdict == "identical"
    with pytest.raises(SpecError, match=named):
        compared(source, source.replace(old, new))


def test_the_order_of_what_only_a_keyword_fills_is_free():
    source = f"class F(BaseModel): a: bool; b: bool\n{ORDERED}"
    assert compared(source, source.replace("a: bool; b", "b: bool; a")).verdict == "identical"
