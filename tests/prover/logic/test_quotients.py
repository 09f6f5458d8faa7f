"""The interval of a quotient whose sides share a part."""

import itertools
from random import Random

from rewardspec.prover.logic import binders, doubles, quotients
from rewardspec.prover.logic import terms as t

SHARES = [t.local(t.Symbol(f"share {k}", t.Sort.REAL, 0, 1, double=True)) for k in range(2)]
COUNTS = [t.local(t.Symbol(f"count {k}", t.Sort.INT, 0, 10**6)) for k in range(2)]
SIGNED = t.local(t.Symbol("signed", t.Sort.INT, -3, 3))
VALUES = {
    **{x: [doubles.exact(y) for y in (0.0, 5e-324, 1e-200, 0.1, 1.0)] for x in SHARES},
    **{x: [0, 1, 3] for x in COUNTS},
    SIGNED: [-3, 2],
}


def test_a_precision_and_an_f_score_are_bounded():
    (p, r), (hits, misses) = SHARES, COUNTS
    assert t.div(hits, t.add(hits, misses)).hi == 1
    assert t.div(t.least(hits, misses), t.most(hits, misses)).hi == 1
    assert t.div(t.rounded(t.mul(t.scale(2, p), r)), t.rounded(t.add(p, r))).hi == 2


def random_term(random, leaves, depth):
    if not depth:
        return random.choice(leaves)
    a, b = (random_term(random, leaves, random.randrange(depth)) for _ in range(2))
    factor = doubles.exact(random.choice([0.3, 1.0, 1.5, 2.0, 3.0, -1.0]))
    forms = [t.add(a, b), t.mul(a, b), t.least(a, b), t.most(a, b), t.scale(factor, a)]
    forms += [t.shift(a, factor), t.ite(t.le(SIGNED, t.ZERO), a, b)]
    return random.choice([t.rounded, lambda x: x])(random.choice(forms))


def test_the_interval_holds_every_value():
    random, tight = Random(0), 0
    for _ in range(600):
        leaves = random.sample([*VALUES], 2)
        top = random_term(random, leaves, 2)
        quotient = t.div(top, t.rounded(random_term(random, leaves, 2)))
        tight += quotient.op == "div" and quotient.hi < 10
        names = [*{*leaves, SIGNED}]
        for values in itertools.product(*(VALUES[x] for x in names)) if quotient.hi < 1e7 else ():
            given = dict(zip(names, map(t.const, values), strict=True))
            value = binders.substitute(quotient, given)
            assert value.op == "const" and quotient.lo <= value.lo <= quotient.hi, (quotient, given)
    assert tight > 20


def test_a_share_is_never_above_its_whole():
    random, shares = Random(0), 0
    for _ in range(1500):
        leaves = random.sample([*VALUES], 2)
        top, middle, bottom = (random_term(random, leaves, random.randrange(2)) for _ in range(3))
        facts = [random.choice([t.le, t.eq, t.lt])(*x) for x in ((top, middle), (middle, bottom))]
        top, bottom = (random.choice([t.rounded(x), x]) for x in (top, bottom))
        if not quotients.is_share(top, bottom, facts, may_be_0 := random.random() < 0.5):
            continue
        shares += 1
        claim = t.implies(
            t.and_(*facts, t.or_(t.truth(may_be_0), t.not_(t.eq(bottom, t.ZERO)))),
            t.between(t.ZERO, top, bottom),
        )
        names = [*{*leaves, SIGNED}]
        for values in itertools.product(*(VALUES[x] for x in names)):
            given = dict(zip(names, map(t.const, values), strict=True))
            assert binders.substitute(claim, given) is t.TRUE, (top, bottom, facts, given)
    assert shares > 100
