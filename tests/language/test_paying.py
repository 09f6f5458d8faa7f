"""A Spec pays only what its proofs cover."""

import copy
import pickle
import sys
import textwrap

import numpy as np
import pytest

from rewardspec import FactsError, SpecError
from rewardspec.claims import standard
from rewardspec.language.conform import conforms
from rewardspec.scoring.gates import close_gate
from support.proving import load

HEAD = """
import collections, pstats, types
@dataclass
class Facts:
    right: Substance[bool]
    def bonus(self):
        return BONUS
class Staged(enum.Enum):
    ONE = {"a": 0.5}
class Packed(NamedTuple):
    rates: dict
    name: str
PACKED = Packed({"a": 0.5}, "")
class Base:
    rate = 0.5
class Config(Base):
    __slots__ = ("slot",)
    def __init__(self):
        self.scale, self.slot, self.step = 0.5, 0.5, 0
    @functools.cached_property
    def half(self):
        return self.scale
    def __call__(self):
        return self.scale
W, BONUS, DEBUG, STEP, MODEL = 0.5, 0.5, False, 0, None
TABLE, ROWS, CONFIG = {"a": 0.5, "step": 0}, [{"a": 0.5}], Config()
ARGS = types.SimpleNamespace(w=0.5)
CACHE, LOG = {}, []
BY_KIND = collections.defaultdict(lambda: 0.5, a=0.5)
LIBRARY = pstats.FunctionProfile("", 0.5, 0, 0, 0, "", 0)
def load():
    global MODEL
    MODEL = MODEL or Config()
load.weight = 0.5
def helper(table=TABLE):
    return min(table.get("a"), 1)
def weigh(a=0.5, *, b=1):
    return a * b
def add_to(parts):
    parts.append(W)
def add_later(parts):
    same = parts
    add_to(same)
class Shaper:
    def shape(self, parts):
        parts.append(W)
SHAPER, HELPERS = Shaper(), types.SimpleNamespace(add_to=add_to)
def need(value):
    if value > W:
        raise ValueError
class Tally:
    def __init__(self, parts=None):
        self.total = 0.0
        parts is None or parts.append(W)
    def log(self, amount):
        self.total += amount
    def weight(self):
        return W
class Later(Tally):
    def weight(self):
        return super().weight()
class Defaulted(BaseModel):
    w: float = Field(default_factory=lambda: W)
def memo(cache, key):
    if key not in cache:
        cache[key] = 0.5
    return cache[key]
def report(paid):
    if not DEBUG:
        return
    print(STEP, paid)
"""


def paying(body, tail=""):
    body = textwrap.indent(body if "return" in body else f"return {body}", "    ")
    module = load(f"{HEAD}def score(f: Facts):\n{body}\nSPEC = Spec('s', score)\n{tail}")
    return module, lambda: module.SPEC(module.Facts(True))


@pytest.mark.parametrize("calls_before", [0, 3])
@pytest.mark.parametrize(
    ("body", "change", "label"),
    [
        ("W", "W = 0.25", "W"),
        ("TABLE['a']", "TABLE['a'] = 0.25", r"TABLE\['a'\]"),
        ("helper()", "TABLE['a'] = 0.25", r"table\['a'\]"),
        ("helper()", "helper = lambda: 0.25", "helper"),
        ("sum(row['a'] for row in ROWS)", "ROWS[0]['a'] = 0.25", "ROWS"),
        ("sum(row['a'] for row in ROWS)", "ROWS.clear()", "ROWS"),
        ("CONFIG.scale", "CONFIG.scale = 0.25", "CONFIG.scale"),
        ("CONFIG.slot", "CONFIG.slot = 0.25", "CONFIG.slot"),
        ("CONFIG()", "CONFIG.scale = 0.25", "scale"),
        ("CONFIG.rate", "Base.rate = 0.25", "CONFIG.rate"),
        ("CONFIG.rate", "CONFIG.rate = 0.25", "CONFIG.rate"),
        ("c = CONFIG\nreturn c.scale", "CONFIG.scale = 0.25", "CONFIG.scale"),
        ("getattr(CONFIG, 'scale')", "CONFIG.scale = 0.25", "CONFIG.scale"),
        ("BY_KIND['a']", "BY_KIND['a'] = 0.25", "BY_KIND"),
        ("BY_KIND.get('b', 0.5)", "BY_KIND['b'] = 0.25", "BY_KIND"),
        ("next(iter(TABLE.values()))", "TABLE['a'] = TABLE.pop('a')", "TABLE"),
        ("weigh()", "weigh.__defaults__ = (0.25,)", "weigh"),
        ("weigh()", "weigh.__kwdefaults__['b'] = 0", "weigh"),
        ("LIBRARY.tottime", "LIBRARY.tottime = 0.25", "LIBRARY.tottime"),
        ("load.weight", "load.weight = 0.25", "load.weight"),
        ("ARGS.w", "ARGS.w = 0.25", "ARGS.w"),
        ("f.bonus()", "BONUS = 0.25", "BONUS"),
        ("parts = []\nadd_to(parts)\nreturn parts[0]", "W = 0.25", "W"),
        ("parts = []\nadd_later(parts)\nreturn parts[0]", "W = 0.25", "W"),
        ("parts = []\nunused = add_to(parts)\nreturn parts[0]", "W = 0.25", "W"),
        ("parts = []\nHELPERS.add_to(parts=parts)\nreturn parts[0]", "W = 0.25", "W"),
        ("parts = []\nSHAPER.shape(parts)\nreturn parts[0]", "W = 0.25", "W"),
        ("parts = []\nsame = parts\nsame.append(W)\nreturn parts[0]", "W = 0.25", "W"),
        ("t = {1: []}\nfor v in t.values():\n    v.append(W)\nreturn t[1][0]", "W = 0.25", "W"),
        ("try:\n    need(0.5)\nexcept ValueError:\n    return 0\nreturn 0.5", "W = 0.25", "W"),
        ("try:\n    _ = 1 / W\nexcept ArithmeticError:\n    return 0\nreturn 0.5", "W = 0", "W"),
        (
            "try:\n    if DEBUG:\n        float('')\nexcept ValueError:\n    return 0\nreturn 0.5",
            "DEBUG = True",
            "DEBUG",
        ),
        ("t = Tally()\nt.log(W)\nreturn t.total", "W = 0.25", "W"),
        ("parts = []\nTally(parts)\nreturn parts[0]", "W = 0.25", "W"),
        ("rates, _ = PACKED\nreturn rates['a']", "PACKED.rates['a'] = 0.25", "PACKED"),
        ("Staged.ONE.value['a']", "Staged.ONE.value['a'] = 0.25", "Staged"),
        ("Later().weight()", "W = 0.25", "W"),
        ("Defaulted().w", "W = 0.25", "W"),
        ("getattr(ARGS, 'late', 0.5)", "ARGS.late = 0.25", "ARGS.late"),
        ("paid = 0.5\nif DEBUG:\n    paid = 0.25\nreturn paid", "DEBUG = True", "DEBUG"),
    ],
)
def test_a_changed_value_is_refused(body, change, label, calls_before):
    module, pay = paying(body)
    assert [pay() for _ in range(calls_before)] == [0.5] * calls_before
    exec(change, vars(module))
    assert module.score(module.Facts(True)) != 0.5
    for _ in range(3):
        with pytest.raises(SpecError, match=f"{label}.*` has changed"):
            pay()


@pytest.mark.parametrize(
    ("body", "change"),
    [
        ("if DEBUG:\n    print(STEP)\nreturn W", "DEBUG = True; STEP += 1"),
        (
            "try:\n    if DEBUG:\n        n = STEP\n        print(n)\n    return W\nexcept OSError:\n    return 0",
            "DEBUG = True; STEP += 1",
        ),
        ("report(W)\nreturn W", "DEBUG = True; STEP += 1"),
        ("LOG.append((STEP, W))\nreturn W", "LOG.clear(); STEP += 1"),
        ("logging.getLogger().debug('%s', CONFIG.step)\nreturn CONFIG.scale", "CONFIG.step += 1"),
        ("global STEP\nSTEP += 1\nif STEP % 2:\n    print(STEP)\nreturn W", "pass"),
        ("TABLE['a']", "TABLE['step'] += 1"),
        ("memo(CACHE, len(CACHE))", "score(Facts(True))"),
        ("global MODEL\nif MODEL is None:\n    MODEL = Config()\nreturn MODEL()", "pass"),
        ("load()\nreturn MODEL()", "pass"),
        ("BY_KIND[len(BY_KIND)]", "pass"),
        ("CONFIG.half", "pass"),
        ("W", "W = 1 / 2"),
    ],
)
def test_caches_and_logging_state_may_change(body, change):
    module, pay = paying(body)
    for _ in range(4):
        assert pay() == 0.5
        exec(change, vars(module))


def test_the_error_shows_the_rewrite_and_the_rewrite_pays():
    module, pay = paying("W")
    module.W = 0.75
    with pytest.raises(SpecError, match=r"from 0\.5 to 0\.75") as refusal:
        pay()
    parameter, keyword = str(refusal.value).split("`")[-4::2]
    mended = load(f"{HEAD}def score(f: Facts, {parameter}): return w\nSPEC = Spec('s', score)")
    assert eval(f"SPEC(Facts(True), {keyword})", vars(mended)) == 0.75


def test_a_value_that_is_defined_below_the_spec_is_watched_from_its_first_use():
    module, pay = paying("LATE", "LATE = 0.5")
    assert pay() == 0.5
    module.LATE = 0.25
    with pytest.raises(SpecError, match="LATE"):
        pay()


def test_a_spec_that_would_not_pay_is_not_proved():
    module, _ = paying("W", "W = 0.25")
    with pytest.raises(SpecError, match="Set it before the Spec is made"):
        standard.claims_of(module.SPEC)


@pytest.mark.parametrize("paid", ["1.5", "-0.1", "nan", "None", "'1'"])
def test_a_reward_outside_its_range_is_not_paid(paid):
    with pytest.raises(SpecError, match=r"outside its range, 0\.0 to 1\.0"):
        paying(paid)[1]()


def test_a_copy_in_another_process_pays_and_watches():
    module, _ = paying("W")
    copies = [pickle.loads(pickle.dumps(module.SPEC)), copy.deepcopy(module.SPEC)]
    assert [spec(module.Facts(True)) for spec in copies] == [0.5, 0.5]
    module.W = 0.25
    with pytest.raises(SpecError, match="W"):
        copies[0](module.Facts(True))


def receiving(annotation):
    """What a reward is given, when its Spec is called with one fact."""
    module = load(f"""
        from pydantic import AfterValidator
        SEEN = []
        @dataclass
        class Facts:
            fact: {annotation}
        def score(f: Facts):
            SEEN.append(f.fact)
            return 1.0
        SPEC = Spec("s", score)
    """)
    return lambda fact: module.SPEC(module.Facts(fact)) and module.SEEN[-1]


PERCENT = "Annotated[int, Field(ge=0, le=100), AfterValidator(lambda n: n / 100)]"


@pytest.mark.parametrize(
    ("annotation", "given", "received"),
    [
        ("bool", np.isclose(1, 1), True),
        ("int", np.sum([1, 2]), 3),
        ("int", True, 1),
        ("Unit", np.float32(0.5), 0.5),
        ("Unit", np.array(0.5), 0.5),
        ("Unit", np.True_, 1.0),
        ("float | bool | None", np.True_, True),
        ("Literal['a', 'b']", np.str_("a"), "a"),
        ("str", np.str_("a"), "a"),
        ("list[bool]", np.array([1, 0]) > 0, [True, False]),
        ("tuple[Unit, ...]", np.array([1, 0]), (1.0, 0.0)),
        ("dict[int, bool]", {np.int64(1): np.False_}, {1: False}),
        (PERCENT, 0.07, 0.07),
        ("Annotated[Unit, AfterValidator(lambda x: x * x)]", 0.25, 0.25),
        ("Annotated[Unit, AfterValidator(lambda x: -x)]", -0.3, -0.3),
    ],
)
def test_the_reward_gets_the_types_that_it_was_proved_for(annotation, given, received):
    assert repr(receiving(annotation)(given)) == repr(received)


@pytest.mark.parametrize(
    ("annotation", "given"),
    [
        ("bool", np.int64(1)),
        ("bool", np.array([True])),
        ("int", np.float64(1)),
        ("Unit", np.float32(1.5)),
        ("Unit", np.float32("nan")),
        ("list[Unit]", np.array([0.5, 2])),
        (PERCENT, 0.075),
        (PERCENT, 7),
    ],
)
def test_converting_lets_nothing_in_from_outside_the_annotation(annotation, given):
    with pytest.raises(FactsError):
        receiving(annotation)(given)


@pytest.mark.parametrize(("options", "default"), [("eq=False", "0"), ("", "field(compare=False)")])
def test_a_dataclass_is_checked_by_its_fields_and_not_by_its_equality(options, default):
    module = load(f"""
        from dataclasses import field
        @dataclass({options})
        class Facts:
            right: Substance[Unit] = {default}
            def __post_init__(self): self.right = min(self.right, 0.5)
        def score(f: Facts): return f.right
        SPEC = Spec("s", score)
    """)
    facts = module.Facts(1.0)
    assert module.SPEC(facts) == 0.5
    facts.right = 1.0
    with pytest.raises(FactsError, match="left unchanged"):
        module.SPEC(facts)


def test_a_subclass_and_an_unvalidated_dataclass_are_not_paid():
    module = load("""
        @dataclass
        class Item:
            right: Substance[Unit]
        class Bonus(Item):
            pass
        class Facts(BaseModel):
            item: Item
        def score(f: Facts): return f.item.right
        SPEC = Spec("s", score)
    """)
    for item, cause in ((module.Bonus(1.0), "must be a Item"), (module.Item(7.0), r"is 7\.0")):
        with pytest.raises(FactsError, match=cause):
            module.SPEC(module.Facts(item=item))


def test_a_name_that_is_imported_on_each_call_is_watched(tmp_path, monkeypatch):
    (tmp_path / "late_weights.py").write_text("K = 0.5")
    monkeypatch.syspath_prepend(tmp_path)
    _, pay = paying("from late_weights import K\nreturn K")
    assert [pay() for _ in range(3)] == [0.5] * 3
    sys.modules["late_weights"].K = 0.25
    with pytest.raises(SpecError, match="K` has changed"):
        pay()
    del sys.modules["late_weights"]


@pytest.mark.parametrize(
    "derives",
    [
        "def __post_init__(self): self.earned, self.at = self.right and self.open, object()",
        "earned = functools.cached_property(lambda self: self.right and self.open)",
    ],
)
def test_what_was_derived_from_a_field_follows_it(derives):
    module = load(
        f"""
        @dataclass
        class Facts:
            right: Substance[bool]
            open: Gate[bool] = True
            {derives}
        def score(facts: Facts): return float(facts.earned)
        SPEC = Spec("s", score)
        """
    )
    facts, domain = module.Facts(True), module.SPEC.parameters["facts"]
    assert module.SPEC(facts) == 1 and conforms(domain, facts)
    assert module.SPEC(close_gate(domain, facts, ["open"])) == 0
    facts.right = False
    assert module.SPEC(facts) == 0


def test_facts_that_hide_a_constant_of_their_class_are_refused():
    module = load(
        """
        @dataclass
        class Facts:
            right: Substance[bool]
            bonus = 0.0
        def score(facts: Facts): return 1.0 if facts.right else facts.bonus
        SPEC = Spec("s", score)
        """
    )
    facts = module.Facts(False)
    facts.remark = "of the caller's own"
    assert module.SPEC(facts) == 0
    facts.bonus = 0.5
    with pytest.raises(FactsError, match="leaves `bonus` to its class"):
        module.SPEC(facts)
