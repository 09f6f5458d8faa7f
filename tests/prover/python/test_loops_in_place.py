"""Loops that set items of a list, sums that are means, and JSON whose text is known."""

# ruff: noqa: E501 - programs put to the prover, one to a line

import textwrap

import pytest
import z3

from support.proving import PRELUDE, load, prove_json, reading_of, solver_proves

ZEROS = "r = [0] * len(xs)\n"
COPY = "r = [x for x in xs]\n"
OVERLAP = "i = max(0, min(a[2], b[2]) - max(a[0], b[0])) * max(0, min(a[3], b[3]) - max(a[1], b[1]))\nu = (a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - i\n"
BOXES = "a: tuple[Unit, Unit, Unit, Unit], b: tuple[Unit, Unit, Unit, Unit]"
XS = "xs: list[Small]"

TRUE = {
    "adds to its own item": (XS, ZEROS + "for i, x in enumerate(xs):\n    if x > 0: r[i] += 1\n    r[i] += 2\nreturn all(2 <= y <= 3 for y in r)"),
    "sets the item that it is at": (XS, COPY + "for i, x in enumerate(r):\n    if x < 0: r[i] = 0\nreturn all(y >= 0 for y in r)"),
    "reads an earlier item": (XS, "r = [0.0] * len(xs)\nfor i in range(len(xs)):\n    if i > 0: r[i] = r[i - 1] + 1.0\nreturn len(r) == len(xs)"),
    "scales a dict as it goes": ("x: Unit", "d = {'n': 2, 'a': x, 'b': 1.0}\nfor k, v in d.items():\n    if k != 'n': d[k] = v / d['n']\nreturn d['a'] + d['b'] <= 1"),
    "sets the last item again and again": ("s: str", "r = [[]]\nfor w in s.split():\n    r[-1] = w.split(',')\nreturn len(r[0]) >= 0"),
    "an f-score": ("a: str, b: str", "p, g = set(a.split()), set(b.split())\nif not p & g: return True\nx, y = len(p & g) / len(p), len(p & g) / len(g)\nreturn x + y == 0 or 2 * x * y / (x + y) <= 1.01"),
    "a share for each item": ("s: str", "ws, t = s.split(), 0.0\nfor w in ws:\n    if 'a' in w: t += 1 / len(ws)\nreturn t <= 1.01"),
    "a mean of some items": ("s: str", "ys = [2.5 * ('a' in w) for w in s.split() if w.strip()]\nreturn not ys or math.fsum(ys) / len(ys) <= 2.6"),
    "a set with a member": ("a: str, b: str", "u = set(a.split()) | set(b.split())\nreturn not u or 1 / len(u) <= 1"),
    "known json": ("k: bool", "v = json.loads('{\"a\": [1, 2.5]}' if k else '{\"a\": [3]}')\nreturn v['a'][0] <= 3"),
    "json in braces": ("s: str", "for x in re.findall(r'\\{[^{}]*\\}', s):\n    try: v = json.loads(x)\n    except (ValueError, RecursionError): continue\n    v.items()\nreturn True"),
    "hours and minutes": ("s: str", "for m in re.finditer(r'<s>(\\d{2}:\\d{2})</s>', s):\n    h, k = map(int, m[1].split(':'))\nreturn True"),
    "an overlap of floats": ("a: tuple[float, float, float, float], b: tuple[Unit, Unit, Unit, Unit]", OVERLAP + "return u <= 0 or not i / u > 1"),
    "an overlap with a box from the data": ("a: tuple[float, float, float, float], k: bool", "b = json.loads('[1, 2, 30, 40]' if k else '[5, 5, 9, 19]')\n" + OVERLAP + "return not u > 0 or 0 <= i / u <= 1"),
    "a year and a month": ("s: str", "if not re.match(r'^\\d{4}-\\d{2}$', s): return True\ny, k = map(int, s.split('-'))\nreturn y / 2 < 1e15"),
    "a short int": ("s: str", "m = re.search(r'\\d{1,4}', s)\nreturn not m or int(m[0]) / 1e4 < 1"),
}  # fmt: skip

# name: (parameters, body, witness)
FALSE = {
    "sets the next item": (XS, COPY + "for i, x in enumerate(r):\n    if x == 9: return False\n    if i + 1 < len(r): r[i + 1] = 9\nreturn True", "[0, 0]"),
    "sets what a reversed loop reads later": (XS, COPY + "for i, x in enumerate(reversed(r)):\n    if x == 9: return False\n    r[i] = 9\nreturn True", "[0, 0]"),
    "counts from one": (XS, COPY + "for i, x in enumerate(r, 1):\n    if x == 9: return False\n    if i < len(r): r[i] = 9\nreturn True", "[0, 0]"),
    "skips what it zips": (XS, COPY + "for i, (x, y) in enumerate(zip(r, (z for z in reversed(r)))):\n    if y == 9: return False\n    r[i] = 9\nreturn True", "[0, 0]"),
    "appends to what it loops over": (XS, COPY + "for x in r:\n    if x == 9: return False\n    r.append(9)\nreturn True", "[0]"),
    "sets a later value of a dict": ("x: Unit", "d = {'a': x, 'b': 0}\nfor k, v in d.items():\n    if v == 9: return False\n    d['b'] = 9\nreturn True", "0.0"),
    "sets a later item on one path": ("x: Unit", "r = [0, 0]\nfor v in r:\n    if v == 9: return False\n    if x > 0.5: r[1] = 9\nreturn True", "1.0"),
    "takes out an item as it goes": ("x: Unit", "r, n = [0, 0, 0], 0\nfor v in r:\n    n += 1\n    r.pop(0)\nreturn n == 3", "1.0"),
    "changes the last item's list later": ("s: str", "r, ys = [[]], []\nfor w in s.split():\n    r[-1] = ys\nys.append(1)\nreturn not r[0]", "'a'"),
    "sets the last item on some passes": ("s: str", "r = [[]]\nfor w in s.split():\n    if w == 'a': r[-1] = [1]\nreturn not r[0] or s.split()[-1] == 'a'", "'a b'"),
    "adds to the first item": (XS, ZEROS + "for i in range(len(xs)):\n    r[0] += 1\nreturn all(y <= 1 for y in r)", "[0, 0]"),
    "adds to its own item and the last": (XS, ZEROS + "for i in range(len(xs)):\n    r[i] += 1\n    r[-1] += 1\nreturn all(y <= 2 for y in r)", "[0, 0]"),
    "carries the item before": (XS, ZEROS + "for i in range(len(xs)):\n    r[i] += r[i - 1] + 1\nreturn all(y <= 1 for y in r)", "[0, 0]"),
    "swaps earlier items": (XS, ZEROS + "for i in range(len(xs)):\n    r[i] += i\n    if i == 2: r[0], r[1] = r[1], r[0]\nreturn not r or r[0] == 0", "[0, 0, 0]"),
    "stops part-way": (XS, ZEROS + "for i, x in enumerate(xs):\n    r[i] += 1\n    if x == 2: break\nreturn all(y == 1 for y in r)", "[2, 0]"),
    "leaves the rest": (XS, ZEROS + "for i in range(len(xs) - 1):\n    r[i] += 1\nreturn all(y == 1 for y in r)", "[0]"),
    "runs twice": (XS, ZEROS + "for _ in xs:\n    for i in range(len(xs)):\n        r[i] += 1\nreturn all(y <= 1 for y in r)", "[0, 0]"),
    "shares of fewer items": ("s: str, u: str", "ws, t = u.split(), 0.0\nfor w in s.split():\n    if ws and 'a' in w: t += 1 / len(ws)\nreturn t <= 1.5", "'a a', 'b'"),
    "shares that round up": ("s: str", "ws, t = s.split(), 0.0\nfor w in ws:\n    if 'a' in w: t += 1 / len(ws)\nreturn t <= 1", "'a ' * 9"),
    "a mean over fewer items": ("s: str", "n = sum('b' in w for w in s.split())\nreturn not n or sum('a' in w for w in s.split()) / n <= 1", "'a a b'"),
    "an empty set": ("a: str", "return len(set(a.split())) >= 1", "''"),
    "known json that fails": ("k: bool", "return json.loads('[1]' if k else '[1,]') is not None", "False"),
    "known json with a key twice": ("k: bool", "return json.loads('{\"a\": 1, \"a\": 2}')['a'] == 1 or k", "False"),
    "known json that is nan": ("k: bool", "v = json.loads('[NaN]')[0]\nreturn v == v or k", "False"),
    "known json that is true": ("k: bool", "return not isinstance(json.loads('[true]')[0], bool) or k", "False"),
    "json after other space": ("s: str", "try: v = json.loads(s)\nexcept (ValueError, RecursionError): return True\nreturn '{' not in s or isinstance(v, dict)", "'[{}]'"),
    "an empty piece": ("s: str", "for m in re.finditer(r'<s>(\\d{2}:\\d{0,2})</s>', s):\n    h, k = map(int, m[1].split(':'))\nreturn True", "'<s>10:</s>'"),
    "an overlap with no floor": (BOXES, OVERLAP.replace("max(0, ", "(") + "return u <= 0 or i / u <= 1", "(0, 0, 0.3, 0.3), (0.7, 0.7, 1, 1)"),
    "an overlap taken off twice": (BOXES, OVERLAP.replace("- i", "- 1.5 * i") + "return u <= 0 or i / u <= 1", "(0, 0, 1, 1), (0, 0, 1, 1)"),
    "a match at the end of a line": ("s: str", "return not re.match(r'(?m)\\d$', s) or len(s) <= 2", "'1\\nab'"),
    "a match before a last newline": ("s: str", "return not re.match(r'\\d$', s) or len(s) <= 1", "'1\\n'"),
    "a search that ends the text": ("s: str", "return not re.search(r'\\d$', s) or len(s) <= 2", "'ab1'"),
    "one way of a match ends the text": ("s: str", "return not re.match(r'a|\\d$', s) or len(s) <= 2", "'abc'"),
    "an int of four digits": ("s: str", "m = re.search(r'\\d{1,4}', s)\nreturn not m or int(m[0]) < 9999", "'9999'"),
}  # fmt: skip


def text_of(parameters, body, name="claim"):
    return f"@invariant\ndef {name}({parameters}):\n{textwrap.indent(body, '    ')}"


def test_true_claims_are_proved(tmp_path):
    """In a process of their own: the order of lemmas follows which terms were made before."""
    functions = {name.replace(" ", "_").replace("-", "_"): x for name, x in TRUE.items()}
    texts = (text_of(*claim, name) for name, claim in functions.items())
    (tmp_path / "claims.py").write_text(PRELUDE + "\n".join(texts))
    _, found = prove_json("claims.py", cwd=tmp_path)
    assert found.keys() == functions.keys()
    unproved = {name: x["verdict"] for name, x in found.items() if x["verdict"] != "proved"}
    beyond_z3_4 = {"a_mean_of_some_items": "unknown"} if z3.get_version() < (5,) else {}
    assert unproved.items() <= beyond_z3_4.items()


@pytest.mark.parametrize("name", FALSE)
def test_false_claim_is_not_proved(name):
    parameters, body, witness = FALSE[name]
    claim = load(text_of(parameters, body)).claim
    assert not solver_proves(reading_of(claim), rounds=12, seconds=2)
    try:
        held = claim(*eval(f"[{witness}]"))
    except ValueError:
        held = False
    assert not held
