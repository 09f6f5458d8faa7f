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
