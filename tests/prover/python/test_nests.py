"""Tables and groups: lists inside a list or a dict, which loops of any length change."""

# ruff: noqa: E501 - programs put to the prover, one to a line

import textwrap

import pytest

from support.proving import load, reading_of, results, rough_readings_of, solver_proves

IMPORTS = "from collections import defaultdict\n"
TABLE = "m, n = len(a), len(b)\nd = [[0] * (n + 1) for _ in range(m + 1)]\n"
FILLED = "for i in range(1, m + 1):\n    for j in range(1, n + 1):\n        d[i][j] = {}\n"
ROWS = "previous = list(range(len(b) + 1))\nfor i, x in enumerate(a):\n    current = [i + 1]\n    for j, y in enumerate(b):\n        current.append(min(previous[j + 1] + 1, current[j] + 1, previous[j] + (x != y)))\n    previous = current\n"
ONE_ROW = "d = [0] * (len(b) + 1)\nfor x in a:\n    before = 0\n    for j, y in enumerate(b, 1):\n        above = d[j]\n        d[j] = before + 1 if x == y else max(d[j], d[j - 1])\n        before = above\n"

TRUE = {
    "table": TABLE + FILLED.format("d[i - 1][j - 1] if a[i - 1] == b[j - 1] else 1 + min(d[i - 1][j], d[i][j - 1])") + "return 0 <= max(0.0, 1 - d[m][n] / max(1, m)) <= 1",
    "two_rows": ROWS + "return 1 - previous[-1] / max(1, len(a)) <= 1",
    "one_row": ONE_ROW + "return d[-1] / max(1, len(a)) >= 0",
    "groups": "d = defaultdict(list)\nfor w in a.split(): d[w[0]].append(len(w))\nreturn all(x >= 0 for v in d.values() for x in v)",
    "groups_by_default": "d = {}\nfor w in a.split(): d.setdefault(w[0], []).append(w)\nreturn min(1, len(d) / 5) >= 0",
}  # fmt: skip

# name: (body, witness)
FALSE = {
    "a column too far": (TABLE + FILLED.format("d[i][j + 1]") + "return True", "'a', 'b'"),
    "a table is changed": (TABLE + FILLED.format("d[i - 1][j] + 1") + "return d[m][n] <= 1", "'aa', 'b'"),
    "a table goes below zero": (TABLE + FILLED.format("d[i - 1][j] - 1") + "return d[m][n] >= 0", "'a', 'b'"),
    "a table doubles": (TABLE + FILLED.format("2 * d[i - 1][j] + 1") + "return d[m][n] / 2 >= 0", "'a' * 1100, 'b'"),
    "a row grows": (TABLE + "for i in range(m): d[i].append(1)\nreturn len(d[0]) == n + 1", "'a', ''"),
    "rows of many lengths": ("d = [[0] * i for i in range(len(a) + 1)]\nfor i in range(1, len(a) + 1): d[i][0] = d[0][0]\nreturn True", "'a', ''"),
    "rows that a loop makes longer each time": ("d = []\nfor i in range(len(a)):\n    if d and len(d[0]) != len(d[-1]): return False\n    d.append([0] * i)\nreturn True", "'aaa', ''"),
    "one row many times": ("d = [[0] * 2] * (len(a) + 2)\nd[0][0] = 1\nreturn d[1][0] == 0", "'', ''"),
    "a row is taken out first": (TABLE + "row = d[0]\nd[0][0] = 1\nreturn row[0] == 0", "'a', 'b'"),
    "a row is taken out by a loop": (TABLE + "for row in d:\n    d[0][0] = 1\n    return row[0] == 0", "'a', 'b'"),
    "a row is taken out by a helper": (TABLE + "def first(): return d[0]\nrow = first()\nd[0][0] = 1\nreturn row[0] == 0", "'a', 'b'"),
    "a row is taken out by a generator": ("g = (d[0] for _ in 'a')\n" + TABLE + "row = next(g, None)\nd[0][0] = 1\nreturn row[0] == 0", "'a', 'b'"),
    "a row is taken out by another len": ("len = lambda x: x\nd = [[0] for _ in a + 'a']\nrow = len(d[0])\nd[0][0] = 1\nreturn row[0] == 0", "'a', 'b'"),
    "a row is put in twice": (TABLE + "d[m] = d[0]\nd[0][0] = 1\nreturn not m or d[m][0] == 0", "'a', 'b'"),
    "a row is put in two places at once": (TABLE + "d[m] = d[0] = [0]\nd[0][0] = 1\nreturn not m or d[m][0] == 0", "'a', 'b'"),
    "the table is copied": (TABLE + "e = list(d)\nd[0][0] = 1\nreturn e[0][0] == 0", "'a', 'b'"),
    "a key stays after an error": ("d = defaultdict(list)\nfor w in a.split():\n    try: d[w].append(1 // len(b))\n    except ZeroDivisionError: pass\nreturn all(d.values())", "'a', ''"),
    "a group has two": ("d = {}\nfor w in a.split(): d.setdefault(w[0], []).append(w)\nreturn all(len(v) <= 1 for v in d.values())", "'a a', ''"),
    "the first row has another name": ("previous = first = [0] * (len(b) + 1)\nfor x in a:\n    if x == 'z': previous = [y + 1 for y in previous]\nfirst[0] = -1\nreturn previous[0] >= 0", "'a', ''"),
    "the first row changes under its name": ("previous = first = [0] * (len(b) + 1)\nfor x in a:\n    if previous[0] < 0: return False\n    first[0] = -1\n    if x == 'z': previous = [0 for y in previous]\nreturn True", "'aa', ''"),
    "two rows of unequal length": (ROWS.replace("[i + 1]", "[]").replace("current[j] + 1, ", "") + "return True", "'aa', 'b'"),
}  # fmt: skip


def text_of(body, name="claim"):
    return f"@invariant\ndef {name}(a: str, b: str):\n{textwrap.indent(body, '    ')}\n"


def test_true_claims_are_proved():
    found = results(IMPORTS + "".join(text_of(x, name) for name, x in TRUE.items()), timeout=12)
    assert {name: x.verdict.value for name, x in found.items()} == dict.fromkeys(TRUE, "proved")
    assert any("2**200" in each for each in found["table"].assumptions)


@pytest.mark.parametrize("name", FALSE)
def test_false_claim_is_not_proved(name):
    body, witness = FALSE[name]
    module = load(IMPORTS + text_of(body))
    for reading in (reading_of(module.claim), *rough_readings_of(module.claim)):
        assert not any("the prover failed" in gap.cause for gap in reading.unsupported)
        assert not solver_proves(reading, rounds=12, seconds=2)
    try:
        held = eval(f"claim({witness})", vars(module))
    except Exception:
        held = False
    assert not held
