"""No attribute of a class or an object drops out of a citation without a word."""

import pytest

from rewardspec.source.fingerprint import details_of, extraction_fingerprint, gaps

HEAD = """
import abc, asyncio, collections, concurrent.futures, contextlib, dataclasses, enum, logging
import multiprocessing, pathlib, pydantic, re, threading, typing
from functools import *
"""
WRAPPER = """
class safe:
    def __init__(self, f): update_wrapper(self, f)
    def __call__(self): return self.__wrapped__()
"""
CONTEXT = """
class scaled(contextlib.ContextDecorator):
    def __init__(self, by): self.by = by
"""


@pytest.fixture
def reading(tmp_path):
    """A function that reads the `P` which some code defines."""

    def reading(code):
        file = tmp_path / f"holder{len(list(tmp_path.iterdir()))}.py"
        file.write_text(source := f"{HEAD}{code}\ndef score(): return P")
        exec(compile(source, file, "exec"), names := {"__name__": "holder"})
        return names["score"]

    return reading


def method(*decorators, name="f", base=""):
    lines = [*(f"@{each}" for each in decorators), f"def {name}(self): return 1"]
    return f"class P({base}):" + "".join(f"\n    {line}" for line in lines)


@pytest.mark.parametrize(
    "code",
    [
        method("classmethod", "cache"),
        method("staticmethod", "cache"),
        method("classmethod", "property"),
        method("cache", name="__call__"),
        method("property", name="__weight__"),
        method("singledispatchmethod"),
        method("singledispatchmethod", "classmethod"),
        method("enum.property", base="enum.Enum"),
        method("classmethod", "cache", name="_missing_", base="enum.Enum"),
        WRAPPER + "@safe\ndef P(): return 1",
        "P = (1,).__contains__",
        "P = dataclasses.make_dataclass('P', [('n', int, 1)])",
    ],
)
def test_wrapped_code_is_in_the_fingerprint(reading, code):
    first, again, other = map(reading, (code, code, code.replace("1", "2")))
    assert gaps(first) == []
    assert extraction_fingerprint(first) == extraction_fingerprint(again)
    assert extraction_fingerprint(first) != extraction_fingerprint(other)


@pytest.mark.parametrize(
    ("code", "old", "new"),
    [
        ("P = cache(len); P.weight = 1", "1", "2"),
        ("P = partial(len); P.weight = 1", "1", "2"),
        ("P = partial(len); P.itself = [P, 1]", "1", "2"),
        ("P = collections.OrderedDict(); P.weight = 1", "1", "2"),
        ("def P(): ...\nP.__weight__ = 1", "1", "2"),
        ("class C: __slots__ = ('__w',)\nP = C(); P._C__w = 1", "1", "2"),
        ("class P: __getitem__ = {'a': 1}.get", "1", "2"),
        ("class P: __rule__ = re.compile('1')", "1", "2"),
        ("class P: __match_args__ = ('a', 'b')", "'a', 'b'", "'b', 'a'"),
        ("class P: __call__ = staticmethod(re.search)", "search", "match"),
        ("class P: dump = dataclasses.asdict", "asdict", "astuple"),
        ("class P(str, enum.Enum): __str__ = str.__str__", "str.__str__", "str.__repr__"),
        (CONTEXT + "@scaled(1)\ndef P(): ...", "1", "2"),
        ("f = partial(len); f.w = 1\nclass P: g = partialmethod(f)", "1", "2"),
    ],
)
def test_a_left_over_attribute_is_in_the_details(reading, code, old, new):
    first, again, other = map(reading, (code, code, code.replace(old, new)))
    assert gaps(first) == []
    assert details_of(first) == details_of(again) != details_of(other)


@pytest.mark.parametrize(
    ("code", "what"),
    [
        ("P = multiprocessing.Value('i', 1)", "Synchronized"),
        ("P = threading.local(); P.weight = 1", "_local"),
        ("P = threading.Event()", "Event"),
        ("P = concurrent.futures.ThreadPoolExecutor(initializer=print)", "Executor"),
        ("P = (x for x in [1])", "generator"),
        ("class C(partial): ...\nP = update_wrapper(C(max, 1), max)", "holder.C"),
        ("class P: f = partialmethod(open, pathlib.Path('keys'))", "a path"),
        ("P = cache(lambda: [iter([1])]); P()", "list_iterator"),
    ],
)
def test_what_cannot_be_read_is_named(reading, code, what):
    assert any(what in gap.what for gap in gaps(reading(code)))


def test_a_class_whose_metaclass_is_native_is_named(reading):
    pytest.importorskip("msgspec")
    found = gaps(reading("import msgspec\nclass P(msgspec.Struct): n: int = 1"))
    assert [gap.name for gap in found if "StructMeta" in gap.what] == ["P"]


@pytest.mark.parametrize(
    "code",
    [
        "class P(enum.StrEnum): A = enum.auto()",
        "class P(enum.IntFlag): A = 1",
        "@dataclasses.dataclass(frozen=True, slots=True, order=True)\nclass P: a: int = 1",
        "class P(typing.NamedTuple): a: int = 1",
        "class P(typing.TypedDict, total=False): a: int",
        "@typing.runtime_checkable\n" + method("abc.abstractmethod", base="typing.Protocol"),
        "@total_ordering\n" + method(name="__lt__"),
        "class C(pydantic.BaseModel, frozen=True): a: int = 1; _b: int = 1\nP = C()",
        "@pydantic.dataclasses.dataclass\nclass P: a: int = 1",
        "@singledispatch\n@cache\n@pydantic.validate_call\ndef P(): ...",
        "P = logging.getLogger('x'), asyncio.Semaphore(), threading.RLock(), threading.local()",
        "P = concurrent.futures.ThreadPoolExecutor(), collections.UserDict(a=1)",
    ],
)
def test_machinery_is_no_gap_and_leaves_older_citations_current(reading, code):
    assert gaps(score := reading(code)) == []
    assert details_of(score).further == details_of().further


MODEL = "class P(pydantic.BaseModel):\n    "
GENERIC = "T = typing.TypeVar('T', bound=float)\nclass B(typing.Generic[T]): ...\n"
MANAGER = "@contextlib.contextmanager\ndef scaled(by): yield\n"
WARM = "W = 1\n@lru_cache(SIZE)\ndef P(x): return W\nP(1); W = 3; P(2); W = 0"


@pytest.mark.parametrize(
    ("code", "old", "new"),
    [
        (MODEL + "a: int | float", "int | float", "float | int"),
        (MODEL + "a: list[typing.Union[bool, str, None]]", "bool, str", "str, bool"),
        (MODEL + "a: int = pydantic.Field(frozen=True)", "True", "False"),
        ("P = pydantic.TypeAdapter(int | float)", "int | float", "float | int"),
        ("@pydantic.validate_call(config={'strict': True})\ndef P(): ...", "True", "False"),
        ("@pydantic.validate_call(validate_return=True)\nasync def P(): ...", "True", "False"),
        ("P = cache(pydantic.validate_call(config={'strict': True})(lambda: 0))", "True", "False"),
        ("import numpy\n@numpy.errstate(divide='raise')\ndef P(): ...", "raise", "ignore"),
        (MANAGER + "@scaled(1)\ndef P(): ...", "1", "2"),
        (MANAGER + "@scaled(1)\ndef P(): ...", "yield", "yield 2"),
        ("@lru_cache(typed=True)\ndef P(): ...", "True", "False"),
        (method("staticmethod", "lru_cache(typed=True)"), "True", "False"),
        (WARM.replace("SIZE", "None"), "W = 1", "W = 2"),
        (WARM.replace("SIZE", "9"), "P(1); W = 3; P(2)", "P(2); W = 3; P(1)"),
        ("@dataclasses.dataclass(order=True)\nclass P: a: int", "True", "False"),
        ("@dataclasses.dataclass(frozen=True)\nclass P: a: int", "True", "False"),
        ("class P(enum.Flag, boundary=enum.KEEP): A = 1", "KEEP", "STRICT"),
        ("class P(enum.Enum): A = 1\nP.A.weight = 0.5", "0.5", "0.1"),
        ("class E(enum.Enum): A = 1\nE.A.weights = [0.5]\nP = E.A", "0.5", "0.1"),
        (GENERIC + "class P(B[int]): ...", "[int]", "[bool]"),
        (GENERIC + "P = B[int]()", "[int]", "[bool]"),
        (GENERIC + "class P(pydantic.BaseModel, typing.Generic[T]): a: T", "float", "int"),
        (MODEL + "a: int = 1\nP = P(a=1)", "(a=1)", "()"),
        ("from scipy.stats import rankdata as P", "stats", "stats.mstats"),
        ("from numpy import cross as P", "numpy", "numpy.linalg"),
        ("from numpy import log1p as P", "numpy", "scipy.special"),
        ("P = str.count", "str", "list"),
    ],
)
def test_a_particular_moves_the_finest_digest_alone(reading, code, old, new):
    if "scipy" in code + new:
        pytest.importorskip("scipy")
    first, again, other = map(reading, (code, code, code.replace(old, new)))
    assert gaps(first) == []
    assert extraction_fingerprint(first) == extraction_fingerprint(other)
    assert details_of(first)[:2] == details_of(other)[:2]
    assert details_of(first) == details_of(again) != details_of(other)


@pytest.mark.parametrize(
    ("code", "old", "new"),
    [
        (MODEL + "a: int | str | None", "int | str | None", "typing.Union[None, int, str]"),
        ("P = cache(abs); P(1); P(2)", "P(1); P(2)", "P(2); P(1)"),
        ("from urllib.parse import urlsplit as P", "as P", "as P; P('used')"),
    ],
)
def test_what_decides_nothing_is_no_particular(reading, code, old, new):
    assert details_of(reading(code)) == details_of(reading(code.replace(old, new)))
