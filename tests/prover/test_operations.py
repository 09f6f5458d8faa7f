"""Each modelled operation against CPython, on the values where they could differ.

The expression is read once with unknown arguments. Putting constants into the resulting terms
must give just what CPython gives, or raise just what it raises.
"""

import itertools
import math
import sys

import pytest

from rewardspec.claims.claim import claim_of
from rewardspec.prover.logic import doubles, string_terms
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.binders import Substitution
from rewardspec.prover.logic.smt import descendants
from rewardspec.prover.python.library import sums
from rewardspec.prover.translate import read
from support.proving import load

FLOATS = [0.0, -0.0, 1.0, -1.0, 0.1, 0.5, -0.5, 1.5, 2.5, -2.5, 0.285, 3.0, 1e-17, 5e-324, -5e-324]
FLOATS += [709.7, 710.0, -750.0, 2.0**53, 1e200, 1.7e308, -1.7e308, math.inf, -math.inf, math.nan]
INTS = [0, 1, -1, 2, 3, -7, 10, 2**53 - 1, 2**53 + 1, -(2**53) - 1, 2**70, 10**400]
SAMPLES = {"float": FLOATS, "Wide": INTS, "bool": [False, True]}
ERRORS = (ZeroDivisionError, OverflowError, ValueError, TypeError, IndexError)

UNARY = [
    "-a", "+a", "abs(a)", "not a", "bool(a)", "int(a)", "float(a)", "round(a)", "round(a, 0)", "round(a, 2)",
    "math.floor(a)", "math.ceil(a)", "math.trunc(a)", "math.fabs(a)", "math.sqrt(a)", "math.exp(a)",
    "math.log(a)", "math.log2(a)", "math.log10(a)", "math.log1p(a)", "math.log(a, 1.1)", "math.tanh(a)",
    "math.cos(a)", "math.sin(a)", "math.isnan(a)", "math.isinf(a)", "math.isfinite(a)", "a ** 0", "a ** 2",
    "a ** 3", "a ** -1", "a ** -2.0", "a ** 0.5", "0.5 ** a", "2.0 ** a", "1.0 ** a", "math.pow(a, 2)",
    "math.pow(a, -1)", "a % 3", "a % -3", "a % 0.1", "a // 2", "a // -0.5", "isinstance(a, int)",
    "max(0, min(1, a))", "min(1, max(0, a))", "(4, 5, 6)[a]", "len([1, 2, 3][a:])", "len([1, 2, 3][:a])",
    "{0: 5, 1.0: 6}.get(a if a == a else 9, 7)", "a in (1, 0.5)", "a + None",
]  # fmt: skip
BINARY = [
    "a + b", "a - b", "a * b", "a / b", "a // b", "a % b", "a < b", "a <= b", "a == b", "a != b", "a > b",
    "a >= b", "0 <= a < b", "a or b", "a and b", "min(a, b)", "max(a, b)", "max([a, b], key=abs)", "sum([a, b])",
    "math.fsum([a, b, 0.1])", "math.isclose(a, b)", "math.isclose(a, b, abs_tol=0.5)", "divmod(a, b)[1]",
    "(a if b else 1) * 3", "(a if b else 1.5) / 3", "sorted([a, b, 1])[1]", "statistics.fmean([a, b])",
]  # fmt: skip
CASES = [(expression, (a,)) for expression in UNARY for a in SAMPLES]
CASES += [
    (expression, pair)
    for expression in BINARY
    for pair in itertools.product(["float", "Wide"], repeat=2)
]


def read_expression(expression, types):
    parameters = ", ".join(f"{name}: {kind}" for name, kind in zip("ab", types, strict=False))
    handlers = "".join(
        f"    except {error.__name__}:\n        return {k}\n" for k, error in enumerate(ERRORS)
    )
    module = load(f"""
Wide = Annotated[int, Field(ge=-(10**400), le=10**400)]
def outcome(part, {parameters}):
    try:
        r = {expression}
{handlers}    return [-1, 0 if r != r else r + 0, r != r, isinstance(r, float), isinstance(r, bool)][part]
""" + "".join(
        f"@ceiling\ndef part{k}({parameters}):\n    return outcome({k}, {', '.join('ab'[: len(types)])})\n" for k in range(5)
    ))  # fmt: skip
    claims = [claim_of(getattr(module, f"part{k}")) for k in range(5)]
    return module, [read(claim.checks()[0], claim.place) for claim in claims]


def constants(readings, arguments):
    """What each unknown in the readings is, for these arguments."""
    given = {sums.COMPENSATED: t.truth(sys.version_info >= (3, 12))}
    for (name, domain), value in zip(readings[0].check.parameters.items(), arguments, strict=True):
        unknowns = readings[0].unknowns
        if isinstance(value, bool):
            given[t.apply(unknowns.flag((name,), "true"))] = t.truth(value)
        else:
            number = (
                value
                if isinstance(value, int)
                else 0
                if math.isnan(value)
                else doubles.exact(value)
            )
            given[t.apply(unknowns.number((name,), domain))] = t.const(number)
            given[t.apply(unknowns.flag((name,), "nan"))] = t.truth(value != value)
    return Substitution(given)


@pytest.mark.parametrize(("expression", "types"), CASES, ids=str)
def test_numbers_agree_with_cpython(expression, types):
    module, readings = read_expression(expression, types)
    points = list(itertools.product(*(SAMPLES[kind] for kind in types)))
    compared = 0
    for arguments in points[:: 3 if len(points) > 400 else 1]:
        at = constants(readings, arguments)
        if any(at(gap.condition) is not t.FALSE for gap in readings[0].gaps):
            continue
        compared += 1
        for part, reading in enumerate(readings):
            real = module.outcome(part, *arguments)
            expected = t.const(doubles.exact(real) if isinstance(real, float) else int(real))
            assert at(reading.value.term) is expected, (arguments, part, real)
    assert compared >= len(points) / 9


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
TEXT = [
    "s in u", "s.startswith(u)", "s.endswith(u)", "s.count(u)", "s.find(u)", "s.rfind(u)", "s.find(u, 1)", "s + u",
    "s * 2", "s[1:]", "s[:-1]", "s.strip()", "s.rstrip(u)", "s.removeprefix(u)", "s.lower()", "s.upper()",
    "s.casefold()", "s.title()", "s.replace(u, '')", "s.replace('a', u, 1)", "s.split(u)[0]", "s.split(u)[-1]",
    "s.rsplit(u, 1)[0]", "s.split(u, 0)[0]", "s.partition(u)[2]", "s.split()[0]", "s.split(None, 1)[-1]",
    "s.splitlines()[0]", "re.sub('a+', '', s)", "re.sub('', '-', s)", "re.split('a*', s)[-1]",
    *(
        form.replace("P", repr(pattern))
        for pattern in (r"<a>(.*?)</a>", r"^a(b)?", r"(-?\d+\.?\d*)", r"(?i)(a)b", r"(?m)^(a)", r"(a)\1", "(ab)", r"(\w)$")
        for form in ("re.search(P, s)[1]", "re.match(P, s).end()", "re.fullmatch(P, s)[0]", "re.findall(P, s)[-1]")
    ),
]  # fmt: skip


def real_value(term, strings):
    """A term's value by the real string operations, with each one's facts checked on the way."""

    def evaluate(part, depth):
        if part in strings:
            return strings[part]
        operation = getattr(part.data, "name", None) if part.op == "apply" else None
        if not isinstance(operation, string_terms.Operation):
            inner = {
                x: evaluate(x, depth)
                for x in descendants(part)
                if x.op == "apply" and x is not part
            }
            return Substitution(inner)(part)
        args = [evaluate(arg, depth) for arg in part.args]
        value = operation.at(map(t.value_of, args)) or {
            t.Sort.TEXT: string_terms.EMPTY,
            t.Sort.BOOL: t.FALSE,
        }.get(part.sort, t.ZERO)
        for fact in operation.facts(value, *args) if depth else ():
            assert (
                evaluate(fact, depth - 1) is t.TRUE or operation.at(map(t.value_of, args)) is None
            ), (operation.key, args)
        return value

    return evaluate(term, 1)


@pytest.mark.parametrize("expression", TEXT)
def test_strings_agree_with_cpython(expression):
    module = load(f"""
def outcome(s, u):
    try:
        return str({expression})
    except (ValueError, IndexError, TypeError, AttributeError):
        return "raised"
@invariant
def claim(s: str, u: str, expected: str):
    return outcome(s, u) == expected
""")
    claim = claim_of(module.claim)
    reading = read(claim.checks()[0], claim.place)
    assert not reading.gaps
    inputs = [
        t.apply(reading.unknowns.text((name,), domain))
        for name, domain in reading.check.parameters.items()
    ]
    for s, u in itertools.product(
        WORDS, WORDS[:6] if "u" in expression.replace("sub", "").replace("full", "") else [""]
    ):
        for expected, fails in ((module.outcome(s, u), t.FALSE), ("something else", t.TRUE)):
            strings = dict(zip(inputs, map(t.text, (s, u, expected)), strict=True))
            assert real_value(reading.trouble, strings) is fails, (s, u, expected)
