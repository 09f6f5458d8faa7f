"""The automata against `re` and `str` themselves, on every short text."""

import itertools
import re
import sys
from random import Random

import pytest

from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.regular import alphabet, machines, operations
from rewardspec.prover.logic.regular.patterns import NotRegular
from rewardspec.prover.logic.regular.search import Constraint, Search

TEXTS = ["".join(each) for n in range(5) for each in itertools.product("ab\n", repeat=n)]
TEXTS += ["A", "aB b", "ab ab ab", "aaaaaaa", "1a", "abababb\n", "\N{KELVIN SIGN}", "a é"]
ATOMS = ["a", "a", "b", "b", ".", "\\n", "[ab]", "[^a]", "\\s", "\\w", "\\W", "k", "[a-z]"]
ANCHORS = ["^", "$", "\\Z", "\\A", "\\b", "(?<=a)", "(?<!b)"]
COUNTS = ["*", "+", "?", "*?", "+?", "??", "{2}", "{0,2}", "{1,2}?"]


def random_source(random, depth):
    roll = random.random()
    if depth <= 0 or roll < 0.15:
        return random.choice(ATOMS if random.random() < 0.8 else ANCHORS)
    a, b = random_source(random, depth - 1), random_source(random, depth - 1)
    repeated = f"(?:{a}){random.choice(COUNTS)}"
    forms = [a + b, a + b, f"(?:{a}|{b})", f"({a}){b}", f"{a}({b})", f"({a}|)", f"(?i:{a})"]
    return random.choice(
        [*forms, repeated, repeated + b, b + repeated, f"(?={a}){b}", f"{b}(?!{a})"]
    )


def random_patterns(seed, count):
    random = Random(seed)
    flags = [0, 0, re.DOTALL, re.MULTILINE, re.IGNORECASE, re.ASCII | re.DOTALL]
    return [re.compile(random_source(random, 3), random.choice(flags)) for _ in range(count)]


def nth(items, which):
    if which == "last":
        return items[-1] if items else ""
    return items[which] if which < len(items) else ""


def pairs_for(pattern):
    """Each machine for the pattern, with the function that it must compute."""
    last = pattern.groups
    for mode in ("search", "match", "fullmatch"):
        find = getattr(pattern, mode)
        yield (operations.group, pattern, mode, last), lambda s, f=find: (f(s) and f(s)[last]) or ""
    for which in (0, 1, "last"):
        yield (
            (operations.group_among, pattern, last, which),
            lambda s, k=which: nth([x[last] or "" for x in pattern.finditer(s)], k),
        )
        for limit in () if pattern.groups else (-1, 1, 2):
            yield (
                (operations.piece, pattern, which, limit),
                lambda s, k=which, n=limit: nth(pattern.split(s, max(n, 0)), k),
            )
    yield (operations.tally, pattern), lambda s: "1" * len(pattern.findall(s))
    yield (operations.replacement, pattern, "xy"), lambda s: pattern.sub("xy", s)


def compare_with_re(patterns):
    compared = 0
    for pattern in patterns:
        for (build, *arguments), real in pairs_for(pattern):
            try:
                machine = build(*arguments)
            except NotRegular:
                continue
            compared += 1
            for text in TEXTS:
                assert machine.results(text) == {real(text)}, (build.__name__, arguments, text)
        for mode in ("search", "match", "fullmatch"):
            try:
                test = operations.test(pattern, mode)
            except NotRegular:
                continue
            for text in TEXTS:
                matches = bool(getattr(pattern, mode)(text))
                assert bool(test.results(text)) is matches, (pattern, mode, text)
                assert bool(machines.negated(test).results(text)) is not matches
    assert compared > 5 * len(patterns)


def test_machines_compute_what_re_does():
    compare_with_re(random_patterns(0, 40))


@pytest.mark.slow
def test_machines_compute_what_re_does_on_many_patterns():
    compare_with_re(random_patterns(1, 250))


def test_any_piece_is_one_of_the_real_pieces_or_nothing():
    pattern = re.compile("a(b*)")
    for text in TEXTS:
        assert operations.group_among(pattern, 1, "any").results(text) == {
            "",
            *pattern.findall(text),
        }
        assert operations.piece(re.compile("ab"), "any").results(text) == {"", *text.split("ab")}


@pytest.mark.parametrize("name", operations.RECASE)
def test_a_change_of_case_is_among_the_results(name):
    for text in ("Aß İ", "aΣ", "aΣa", "Σ", "ǅﬁ"):
        assert getattr(text, name)() in operations.RECASE[name].results(text)


@pytest.mark.slow
def test_every_character_has_a_representative():
    sources = [r"\d", r"\w", r"\s", "(?i)k", "(?i)[a-j]", "(?i)s", "é", "(?i)ǅ", "答", "\u0307"]
    sets = frozenset(map(re.compile, sources))
    everything = "".join(map(chr, range(sys.maxunicode + 1)))
    kinds = dict.fromkeys(everything, 0)
    for position, each in enumerate(sets):
        for character in each.findall(everything):
            kinds[character] |= 1 << position

    def kind(c):
        return tuple(tuple(map(kinds.get, image)) for image in (c, c.lower(), c.upper()))

    recasings = operations.RECASE["lower"].recasings + operations.RECASE["upper"].recasings
    assert set(map(kind, alphabet.representatives(sets, recasings))) == set(map(kind, everything))
    later = everything[alphabet.LAST_CASED + 1 :]
    assert later == later.lower() == later.upper() == later.casefold()


def test_the_search_misses_no_short_solution():
    random = Random(0)
    x, y = (t.apply(t.Symbol(name, t.Sort.TEXT)) for name in "xy")
    words = [(x,), (y,), (x, y), (y, x), ("a", x, "b", y), (x, "\n"), (x, x)]
    patterns, short, impossible = random_patterns(2, 60), TEXTS[:13], 0
    for _ in range(150):
        try:
            tests = [operations.test(random.choice(patterns), "search") for _ in range(3)]
        except NotRegular:
            continue
        constraints = [
            Constraint(
                random.choice(words),
                random.choice([(), (operations.piece(re.compile("b"), "last"),)]),
                random.choice([test, machines.negated(test)]),
            )
            for test in tests
        ]
        if Search(10**5, 10**5).strings(constraints) is None:
            impossible += 1
            for a, b in itertools.product(short, repeat=2):
                assert not all(each.holds({x: a, y: b}) for each in constraints)
    assert impossible > 20
