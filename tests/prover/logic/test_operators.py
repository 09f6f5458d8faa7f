"""Terms have the arguments that `operators` lists for them."""

from typing import get_args

from rewardspec.prover.logic import binders, libm_terms
from rewardspec.prover.logic.operators import Op
from rewardspec.prover.logic.terms import Sort, Symbol
from support.proving import load, reading_of

LETTERS = {Sort.BOOL: "b", Sort.INT: "n", Sort.REAL: "n", Sort.TEXT: "t"}
NONE, BOUND = type(None), binders.Bound
SIGNATURES = {
    "const": ([""], tuple),
    "local": ([""], Symbol),
    "apply": (None, Symbol),
    "not": (["b"], NONE),
    "and": (["b" * n for n in range(2, 99)], NONE),
    "le": (["nn"], NONE),
    "eq": (["nn", "tt"], NONE),
    "ite": (["bbb", "bnn", "btt"], NONE),
    "linear": (["n" * n for n in range(1, 99)], tuple),
    "mul": (["nn"], NONE),
    "div": (["nn"], NONE),
    "floor": (["n"], NONE),
    "remainder": (["nn"], int),
    "rounded": (["n"], NONE),
    "call": (["n"], libm_terms.Function),
    "total": (["nn"], BOUND),
    "first": (["nb"], BOUND),
    "nth": (["nnb"], BOUND),
    "peak": (["nnn"], BOUND),
    "fold": (["nnn"], BOUND),
    "iterate": (["n" * (1 + 2 * states) for states in range(1, 9)], BOUND),
}
EVERY_OPERATOR = """
@invariant
def claim(xs: list[Unit], x: Unit, n: Count, s: str):
    streak, total = 0, 0.0
    for each in xs:
        streak = streak + 1 if each > x else 0
        total += each
    large = [each for each in xs if each > x]
    return large[n] * math.exp(x) / max(xs) + int(total) + n % 3 > streak or s == "a" or any(xs)
"""


def test_each_operator_has_its_arguments_and_data():
    terms = [reading_of(load(EVERY_OPERATOR).claim).failure]
    for term in terms:
        terms += [arg for arg in dict.fromkeys(term.args) if arg not in terms]
        sorts, data = SIGNATURES[term.op]
        assert sorts is None or "".join(LETTERS[arg.sort] for arg in term.args) in sorts, term.op
        assert type(term.data) is data, term.op
    assert {term.op for term in terms} == set(get_args(Op))
