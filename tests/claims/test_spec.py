"""The standard invariants hold of a sound reward, and each catches the bug that it is there for."""

import math

import pytest

from rewardspec import FactsError, SpecError
from rewardspec.claims import standard
from support.proving import load, results

FACTS = """
@dataclass(frozen=True)
class Item:
    right: Substance[bool]
    cited: Grounding[Unit]
    approved: Gate[bool]

class Style(NamedTuple):
    tidy: Format[bool]
    padding: Penalty[Unit]

class Facts(BaseModel):
    parsed: Validity[bool]
    items: Annotated[list[Item], Field(min_length=1)]
    style: Style
    level: Given[Literal["easy", "hard"]]

def score(facts: Facts, mode: Literal["a", "b"] = "a", weight: Unit = 0.25) -> float:
    if not facts.parsed:
        return 0.0
    earned = math.fsum(x.cited * (x.right and x.approved) for x in facts.items) / len(facts.items)
    return earned - weight * facts.style.padding

SPEC = Spec("s", score, bottom=-1)
"""
RETURN = "return earned - weight * facts.style.padding"


def test_one_line_gives_all_seven():
    found = results(FACTS)
    assert {name: result.verdict for name, result in found.items()} == {
        f"s.{name}": "proved"
        for name in (
            *("invalid_is_zero", "gates_only_remove", "penalties_decrease", "grounding_scales"),
            *("no_format_only_credit", "bounded", "best_answer_pays"),
        )
    }
    assert all(result.examples >= 50 for result in found.values())


@pytest.mark.parametrize(
    ("old", "new", "invariant"),
    [
        ("return 0.0", "return 0.01 * facts.style.tidy", "invalid_is_zero"),
        ("x.right and x.approved", "x.right and not x.approved", "gates_only_remove"),
        ("(x.right and x.approved)", "(x.right + x.approved) / 2", "gates_only_remove"),
        ("earned - weight", "earned + weight", "penalties_decrease"),
        ("earned - weight", "earned - (mode == 'a') * weight", "penalties_decrease"),
        ("earned - weight", "earned - (facts.level == 'easy') * weight", "penalties_decrease"),
        ("earned - weight", "earned - (weight if weight < 0.9 else -1)", "penalties_decrease"),
        ("x.cited *", "(1 - x.cited) *", "grounding_scales"),
        ("x.cited *", "max(x.cited, 0.1) *", "grounding_scales"),
        ("x.cited *", "(x.cited > 0) *", "grounding_scales"),
        ("return earned", "return max(earned, 0.03 * facts.style.tidy)", "no_format_only_credit"),
        ("return earned", "return 1.5 * earned", "bounded"),
        ("return earned", "return earned + 0 / (len(facts.items) - 37)", "bounded"),
        (RETURN, "return 0.0", "best_answer_pays"),
    ],
)
def test_each_bug_is_refuted(old, new, invariant):
    assert old in FACTS
    module = load(FACTS.replace(old, new))
    result = results(module, only=invariant)[f"s.{invariant}"]
    assert result.verdict == "refuted"
    for expression in result.counterexample.arguments.values():
        eval(expression, vars(module))
    assert result.ceiling == (0.03 if invariant == "no_format_only_credit" else None)


@pytest.mark.parametrize(
    ("fields", "paid"),
    [
        (
            "p: Penalty[Annotated[float, Field(ge=0.5, le=1)] | Literal[0] | None]",
            "1 - f.p if f.p else 0.0",
        ),
        ("p: Penalty[Unit]; hard: Given[Small] = 0", "0.0 if f.hard else -f.p"),
    ],
)
def test_a_penalty_is_compared_across_a_union_and_on_every_task(fields, paid):
    source = (
        f"class F(BaseModel): {fields}\ndef score(f: F): return {paid}\nSPEC = Spec('s', score)"
    )
    assert results(source, only="penalties")["s.penalties_decrease"].verdict == "refuted"


def test_the_shipped_weights_are_named():
    assert (
        results(FACTS, only="penalties")["s.penalties_decrease"].assumptions[0]
        == "shipped weights: weight=0.25"
    )


def test_a_pair_shows_only_what_differs():
    result = results(FACTS.replace("earned - weight", "earned + weight"), only="penalties")[
        "s.penalties_decrease"
    ]
    assert result.counterexample.rows == [["style.padding", "0.0", "1.0"]]
    assert result.counterexample.outcome == "pays 0.0, then 1.0"


def test_a_role_that_no_field_has_is_not_applicable():
    module = load(FACTS.replace("Penalty[", "Given["))
    assert {
        x.name: x.not_applicable for x in standard.claims_of(module.SPEC) if x.not_applicable
    } == {"s.penalties_decrease": "No Penalty field."}


def test_optional_fields_dicts_and_validators():
    found = results("""
        class Marks(TypedDict):
            by_name: dict[str, Substance[bool]]
            judge: Gate[bool | None]

        class Facts(BaseModel):
            marks: Marks
            used: Penalty[Annotated[int, Field(ge=0, le=100)]]
            allowed: Given[Annotated[int, Field(ge=0, le=100)]]

            @model_validator(mode="after")
            def within_budget(self):
                if self.used > self.allowed:
                    raise ValueError("over budget")
                return self

        def score(facts: Facts, *, cost: Unit = 0.5) -> float:
            right = any(facts.marks["by_name"].values()) and facts.marks["judge"] is not False
            return right - cost * (facts.used / max(facts.allowed, 1))

        SPEC = Spec("s", score, bottom=-1)
    """)
    assert {
        name: result.verdict for name, result in found.items() if result.verdict != "proved"
    } == {}
    assert len(found) == 5


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("approved: Gate[bool]", "approved: bool", "the field `items.approved` has no role"),
        ("Validity[bool]", "Validity[Unit]", "must be a bool"),
        ("Substance[bool]", "Substance[str]", "must be a bool or a number"),
        ("Gate[bool]", "Gate[Format[bool]]", "has two roles"),
        ("facts: Facts,", "facts,", "parameter `facts` of score has no type annotation"),
        ("facts: Facts,", "facts: float,", "must be its facts"),
        (
            'level: Given[Literal["easy", "hard"]]',
            "level: Given[int] = None",
            "the default of level is None",
        ),
        ("bottom=-1", "bottom=lambda size: 0", "`size` is not a parameter"),
    ],
)
def test_a_bad_declaration_names_its_cause(old, new, message):
    with pytest.raises(SpecError, match=message):
        standard.claims_of(load(FACTS.replace(old, new)).SPEC)


def facts_of(module, cited=1.0, **changes):
    facts = module.Facts(
        parsed=True, items=[module.Item(True, 1.0, True)], style=(True, 0.0), level="easy"
    )
    return facts.model_copy(update={"items": [module.Item(True, cited, True)], **changes})


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"cited": 1.5}, r"facts.items\[0\].cited is 1.5, but must be a float from 0.0 to 1.0"),
        ({"cited": math.nan}, "is nan"),
        ({"cited": "1"}, "is '1'"),
        ({"items": []}, "facts.items is .*length 1 to"),
        ({"parsed": 1}, "facts.parsed is 1"),
        ({"level": "medium"}, "must be 'easy' or 'hard'"),
        ({"style": (True, 0.0)}, "must be a Style"),
    ],
)
def test_facts_outside_the_proofs_are_not_scored(changes, message):
    module = load(FACTS)
    with pytest.raises(FactsError, match=message):
        module.SPEC(facts_of(module, **changes))


def test_scoring_converts_an_int_and_checks_the_settings():
    module = load(FACTS.replace(RETURN, "return float(isinstance(facts.items[0].cited, float))"))
    facts = facts_of(module, cited=1)
    assert module.SPEC(facts) == 1.0
    assert type(facts.items[0].cited) is int
    with pytest.raises(FactsError, match="weight is 2"):
        module.SPEC(facts, weight=2)
