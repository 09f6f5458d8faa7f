"""Compares the prover's reading of one expression with what CPython makes of it.

The expression is read once, with unknown arguments. Its terms are then evaluated at each sample.
Where they settle the result, it must be CPython's. Where the model says less, the solver must not
be able to rule CPython's result out.
"""

import ast
import contextlib
import itertools
import math
import re
import textwrap
import time
import warnings
from collections import Counter
from decimal import Decimal
from fractions import Fraction
from functools import cache
from random import Random
from unittest import mock

import numpy as np

from rewardspec.prover.input_to_model import Assignment
from rewardspec.prover.logic import doubles
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.evaluate import Evaluation
from rewardspec.prover.logic.regular.patterns import NotRegular
from rewardspec.prover.logic.solver import Answer, solve
from rewardspec.prover.logic.string_terms import operation_of
from rewardspec.prover.python.interpreter import calls
from rewardspec.prover.python.state.values import Bool, Const, Num, Rec, Ref, Seq, Str, options
from rewardspec.prover.python.types import number_types
from rewardspec.prover.python.types import sequences as sq
from rewardspec.prover.translate import DEEP, recursion_limit
from support import proving

FLOATS = [0.0, -0.0, 1.0, -1.0, 0.1, 0.5, -0.5, 1.5, 2.5, -2.5, 0.285, 3.0, 1e-17, 5e-324, -5e-324]
FLOATS += [709.7, 710.0, -750.0, 2.0**53, 1e200, 1.7e308, -1.7e308, math.inf, -math.inf, math.nan]
INTS = [0, 1, -1, 2, 3, -7, 10, 2**53 - 1, 2**53 + 1, -(2**53) - 1, 2**70, -(2**70), 10**400]
WORDS = [
    "",
    "a",
    "b",
    "ab",
    "aa",
    "aaa",
    " a\n",
    "a b",
    "<a>1</a>",
    "İß",
    "-3.5",
    "12,",
    ".",
    "Ab",
    "\na",
]
WORDS += ["a\r\nb\r\n", "aΣ", "a\x1cb", "²", "a.b", "ba b  a"]
NUMERALS = [
    "0",
    "7",
    " -12\n",
    "1_000",
    "1__0",
    "2.50",
    ".5",
    "5.",
    ".",
    "1e3",
    "1e",
    "1e999",
    "1e-999",
    "nan",
]
NUMERALS += [
    "-Infinity",
    "infinit",
    "sNaN",
    "1/3",
    "1/0",
    "\u0663",
    "\x1c1",
    "\u20031",
    "",
    "0.1" * 12,
    "1" * 40,
]
DOCUMENTS = [
    '{"a": 1}',
    '{"a": [1, 2.5], "b": "x"}',
    "[]",
    "null",
    "1e999",
    '"ab"',
    "NaN",
    "true",
    "",
    "{",
]
UNITS = [
    [],
    [0.5],
    [0.1, 0.2, 0.3],
    [1.0, 0.0, 1.0, 5e-324],
    [0.1] * 11,
    [k / 19 for k in range(20)],
]
ODD = [
    [],
    [2.0],
    [1.0, -1.0],
    [0.0, 2.5, -3.0],
    [math.nan, 1.0],
    [math.inf, 1.0],
    [math.inf, -math.inf],
]

ARGUMENTS = {
    "float": ("ab", FLOATS),
    "Wide": ("nk", INTS),
    "Small": ("ij", [0, 1, -1, 2, 3, -3, 5]),
    "bool": ("pq", [False, True]),
    "Unit": ("x", [0.0, 1.0, 0.1, 0.5, 0.285, 5e-324]),
    "str": ("su", WORDS),
    "Numeral": ("vw", NUMERALS),
    "Document": (["doc"], DOCUMENTS),
    "list[Unit]": (["xs", "ys"], UNITS),
    "list[float]": (["fs"], [*ODD, [1.7e308, 1.7e308, -1.7e308]]),
    "list[Small]": (["ns", "ms"], [[], [2], [1, 2], [0, -3, 5, 0], [2, 2, 1, 0, 3, 3, 1, 4, 5, 2]]),
    "list[bool]": (["ps"], [[], [True], [False, False], [True, False, True]]),
    "list[str]": (["ws"], [[], [""], ["a", "b", "a"], ["b", " ", "ab", "A"]]),
    "dict[str, Small]": (["d"], [{}, {"a": 1}, {"b": 2, "a": -3, "": 0}]),
}
"""For each annotation, the names by which an expression asks for it, and its samples."""
ANNOTATIONS = {name: annotation for annotation, (names, _) in ARGUMENTS.items() for name in names}
ERRORS = (
    "json.JSONDecodeError", "statistics.StatisticsError", "decimal.DivisionByZero", "ZeroDivisionError",
    "decimal.InvalidOperation", "OverflowError", "ValueError", "TypeError", "IndexError", "KeyError",
    "AttributeError", "re.error", "SyntaxError", "RuntimeError", "UnboundLocalError", "TimeoutError",
)  # fmt: skip
DEFINITIONS = """
import ast, collections, contextlib, decimal, pprint, signal
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
import difflib, importlib.util, itertools, os, pathlib, random, threading, time, traceback, types
import typing, unicodedata, warnings
from datetime import datetime
from decimal import Decimal
from fractions import Fraction
import numpy as np
import regex
from loguru import logger
from rewardspec.processes import OPENS
import rewardspec.prover.rubric_calls
from rewardspec.trainers.arguments import Message
OPEN_0, OPEN_1 = OPENS
Wide = Annotated[int, Field(ge=-(10**400), le=10**400)]
Numeral = Document = str
LOG, FOLDER = logging.getLogger("differential"), pathlib.Path("folder")
WEIGHTS, HALF, TOLERANCE = np.array([0.25, 0.75]), np.float64(0.5), Decimal("0.01")
PROXY = types.MappingProxyType({"a": 1, "b": 0.5})
@dataclass(frozen=True)
class Pay:
    low: float
    high: float = 1.0
class Model(BaseModel):
    low: float
class Base:
    def pay(self): return 1
class Child(Base):
    def __init__(self): object.__setattr__(self, "more", 2)
    def pay(self): return super().pay() + self.more
LOCK = threading.Lock()
@contextlib.contextmanager
def noting(log, swallows):
    log.append(10)
    try:
        yield len(log)
    except ZeroDivisionError:
        log.append(11)
        if not swallows: raise
    else:
        log.append(12)
    finally:
        log.append(13)
    log.append(14)
class Noting:
    def __init__(self, log, swallows): self.log, self.swallows = log, swallows
    def __enter__(self): return len(self.log)
    def __exit__(self, cls, error, trace):
        self.log.append(20 + (cls is ZeroDivisionError) + (error is None) * 2 + (trace is None) * 4)
        return self.swallows
def ring(number, frame): raise TimeoutError
@contextlib.contextmanager
def time_limit(seconds):
    before = signal.signal(signal.SIGALRM, ring)
    signal.alarm(seconds)
    try:
        yield
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, before)
async def inverse(value): return 1 / value
"""
MAX_SAMPLES, MAX_QUESTIONS = 160, 4


@cache
def _shared():
    return proving.load(DEFINITIONS)


class Case:
    """Statements, of which the last is the expression whose value is compared."""

    def __init__(self, source, **annotations):
        *steps, last = ast.parse(source).body
        lines = ast.unparse([*steps, ast.Return(ast.Tuple([ast.Constant(None), last.value]))])
        used = {node.id for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name)}
        self.annotations = {
            name: kind for name, kind in ANNOTATIONS.items() if name in used
        } | annotations
        self.annotations = self.annotations or {"p": "bool"}
        names = ", ".join(self.annotations)
        parameters = ", ".join(f"{name}: {kind}" for name, kind in self.annotations.items())
        self.module = proving.load(
            f"from {_shared().__name__} import *\ndef outcome({names}):\n    try:\n{textwrap.indent(lines, ' ' * 8)}\n"
            + "".join(f"    except {error}:\n        return {error!r}, None\n" for error in ERRORS)
            + f"@invariant\ndef claim({parameters}):\n    assume(True)\n    outcome({names})\n    return True\n"
        )
        with mock.patch.object(calls, "_use", wraps=calls._use) as use:
            self.reading = proving.reading_of(self.module.claim)
        self.models = [call.args[1] for call in use.call_args_list]

    def samples(self):
        rows = list(itertools.product(*(ARGUMENTS[kind][1] for kind in self.annotations.values())))
        return rows if len(rows) <= MAX_SAMPLES else Random(0).sample(rows, MAX_SAMPLES)

    def compare(self):
        """Counts the samples on which the model is `exact`, is `loose`, or is `refused`."""
        reading, counts, questions = self.reading, Counter(), []
        assert not any("the prover failed" in gap.cause for gap in reading.unsupported), (
            reading.unsupported
        )
        returns = [each for each in reading.machine.returns if each.function[1] == "outcome"]
        for arguments in self.samples():
            inputs = Assignment(reading.check, tuple(map(_raw, arguments)))
            at = _CheckingFacts(inputs)
            refused = t.or_(*(gap.condition for gap in reading.unsupported))
            if at.get(refused):
                counts["refused"] += 1
                continue
            with warnings.catch_warnings(action="ignore"):
                real = self.module.outcome(*(_fresh(each) for each in arguments))
            ways = [t.and_(*x.path, _agrees(x.value, real, x.objects)) for x in returns]
            possible = t.or_(*ways)
            if (agrees := at.get(possible)) is None or (not agrees and at.get(refused) is None):
                questions.append((t.or_(possible, refused), inputs, arguments, real))
            else:
                assert agrees, (arguments, real)
            counts["exact" if agrees else "loose"] += 1
        for goal, inputs, arguments, real in Random(0).sample(
            questions, min(len(questions), MAX_QUESTIONS)
        ):
            with recursion_limit(DEEP):
                pinned = t.and_(goal, *_pins(goal, inputs))
                answer = solve(pinned, lambda model: False, time.process_time() + 0.1, 6)
            assert answer is not Answer.IMPOSSIBLE, (arguments, real)
        return counts


case = cache(Case)


def _fresh(value):
    return value.copy() if isinstance(value, list | dict) else value


def _raw(value):
    if isinstance(value, list | dict):
        return tuple(value.items() if isinstance(value, dict) else value)
    return value


def _constant(value):
    if isinstance(value, bool):
        return t.truth(value)
    return t.text(value) if isinstance(value, str) else t.const(value)


def _pins(goal, inputs):
    for symbol in t.symbols_in(goal):
        for at in [(), *((i,) for i in range(20))]:
            if (value := inputs(symbol, at)) is not None:
                yield t.eq(t.apply(symbol, *map(t.const, at)), _constant(value))


class _CheckingFacts(Evaluation):
    """Checks each term as it meets it: a number's interval, and an operation's facts and automaton."""

    checking = False

    def __getitem__(self, term):
        is_new = term not in (self.values if term.free else self.closed)
        value = super().__getitem__(term)
        assert term.sort not in (t.Sort.INT, t.Sort.REAL) or term.lo <= value <= term.hi, term.op
        if is_new and not self.checking and (operation := operation_of(term)) and term.args:
            self.checking = True
            for fact in operation.facts(term, *term.args):
                assert self.get(fact) is not False, (operation.key, [self[x] for x in term.args])
                for part in _operations_in(fact):
                    self._check_machine(part)
            self._check_machine(term)
            self.checking = False
        return value

    def _check_machine(self, term):
        operation, (text, *rest) = operation_of(term), term.args
        if operation.machine and (value := self.get(term)) is not None:
            # The last index is known by its form, and any other argument by its value.
            for given in (rest, [_constant(self[x]) for x in rest]):
                with contextlib.suppress(NotRegular):
                    results = operation.machine(text, *given).results(self[text])
                    if term.sort is t.Sort.BOOL:
                        assert bool(results) is value, (operation.key, self[text])
                    else:
                        written = results if term.sort is t.Sort.TEXT else map(len, results)
                        assert value in written, (operation.key, self[text], given)


def _operations_in(term):
    inner = [each for arg in term.args for each in _operations_in(arg)]
    return [term] if operation_of(term) and term.args else inner


def _agrees(value, real, objects):
    """The condition under which a model's value is this real one."""
    kinds = options(value.opened())
    return t.or_(*(t.and_(guard, _is(option, real, objects)) for guard, option in kinds))


def _is(value, real, objects):
    if value.opened() is not value:
        return _agrees(value, real, objects)
    match value:
        case Ref(cell):
            return _agrees(objects[cell], real, objects)
        case Bool(term) if type(real) is bool:
            return t.eq(term, t.truth(real))
        case Str(term) if type(real) is str:
            return t.eq(term, t.text(real))
        case Num(term, is_float, nan) if type(real) is int:
            return t.and_(t.not_(is_float), t.not_(nan), t.eq(term, t.const(real)))
        case Num(term, is_float, nan) if type(real) is float:
            same = (
                nan
                if real != real
                else t.and_(t.not_(nan), t.eq(term, t.const(doubles.exact(real))))
            )
            return t.and_(is_float, same)
        case Const(obj):
            return t.truth(obj is real)
        case Seq(kind, parts) if type(real) is kind and kind not in (set, frozenset):
            items = list(real.items() if isinstance(real, dict) else real)
            each = (_agrees(sq.at(parts, t.const(k)), x, objects) for k, x in enumerate(items))
            return t.and_(t.eq(sq.length(parts), t.const(len(items))), *each)
        case Rec(cls, fields) if type(real) is cls:
            return _is_record(value, fields, real, objects)
    return t.FALSE


def _is_record(value, fields, real, objects):
    if isinstance(real, np.ndarray):
        ((name, inner),) = fields.items()
        if not real.ndim:
            return _agrees(inner, real[()], objects)
        dtype = re.sub(r"\d", "", real.dtype.name).upper()
        is_kind = name.strip() == dtype and real.dtype.name in ("bool", "int64", "float64")
        return t.and_(t.truth(is_kind), _agrees(inner, real.tolist(), objects))
    if isinstance(real, np.generic):
        return _agrees(number_types.plain(value), real.item(), objects)
    if isinstance(real, Fraction | Decimal):
        exact, wild = (field.term for field in fields.values())
        is_finite = isinstance(real, Fraction) or real.is_finite()
        return t.or_(wild, t.eq(exact, t.const(Fraction(real)))) if is_finite else wild
    return t.and_(*(_agrees(field, getattr(real, name), objects) for name, field in fields.items()))
