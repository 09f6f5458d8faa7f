"""Claims that are false by a corner of Python. The solver alone must not prove one.

Each is checked to be false by running its witness, so that no trap passes for the wrong reason.
Each also says whether it is modelled, so that none comes to pass only by being refused.
"""

import sys
import textwrap

import pytest

from support.proving import load, reading_of, solver_proves

# name: (definitions, parameters, body, witness)
MODELLED = {
    "handler's name is deleted": ("", "x: Unit", "e = 1\ntry:\n    1 / x\nexcept ZeroDivisionError as e:\n    pass\ne\nreturn True", "0.0"),
    "decorator": ("def twice(f):\n    @functools.wraps(f)\n    def g(x): return 2 * f(x)\n    return g\n@twice\ndef r(x): return x", "x: Unit", "return r(x) <= 1", "1.0"),
    "swapped code": ("def r(x): return x\ndef s(x): return 2 * x\nr.__code__ = s.__code__", "x: Unit", "return r(x) <= 1", "1.0"),
    "swapped defaults": ("def r(x, k=1): return k * x\nr.__defaults__ = (3,)", "x: Unit", "return r(x) <= 1", "1.0"),
    "two lambdas on a line": ("a, b = (lambda x: x), (lambda x: x + 1)", "x: Unit", "return b(x) <= 1", "1.0"),
    "nested lambdas": ("a = (lambda x: lambda x: x + 1)(0)", "x: Unit", "return a(x) <= 1", "1.0"),
    "shadowed builtin": ("def min(a, b): return a + b", "x: Unit", "return min(x, 1) <= 1", "1.0"),
    "renamed import": ("from math import exp as tanh", "x: Unit", "return tanh(x) <= 1", "1.0"),
    "late binding": ("", "x: Unit", "fs = [lambda: k for k in (1, 2)]\nreturn fs[0]() == 1", "0.0"),
    "closure sees a later value": ("", "x: Unit", "k = 1\ndef r(): return k * x\nk = 2\nreturn r() <= 1", "1.0"),
    "alias": ("", "x: Unit", "a = [x]\nb = a\nb += [5]\nreturn len(a) == 1", "0.0"),
    "repeated rows alias": ("", "x: Unit", "a = [[x]] * 2\na[0].append(1)\nreturn len(a[1]) == 1", "0.0"),
    "alias through max": ("", "x: Unit", "a = [x]\nb = max([a], key=len)\nb.append(1)\nreturn len(a) == 1", "0.0"),
    "alias through a record": ("@dataclass\nclass B:\n    items: list", "x: Unit", "a = [x]\nb = replace(B(a))\nb.items.append(1)\nreturn len(a) == 1", "0.0"),
    "a model copies its list": ("class B(BaseModel):\n    items: list[float]", "x: Unit", "a = [x]\nb = B(items=a)\na.append(1.0)\nreturn len(b.items) == 2", "0.0"),
    "alias made in a long loop": ("", "xs: list[Unit]", "row = []\nrows = [row for x in xs]\nrow.append(1)\nreturn all(not r for r in rows)", "[0.0]"),
    "dict view is live": ("", "x: Unit", "t = {'a': x}\nv = t.values()\nt['b'] = 5\nreturn max(v) <= 1", "0.0"),
    "equal keys": ("", "x: Unit", "return len({1: 'a', 1.0: 'b', True: 'c'}) > 1", "0.0"),
    "duplicate members": ("", "x: Unit", "return len({x, 0.5}) == 2", "0.5"),
    "generator reads late": ("", "x: Unit", "k = 0\ng = (k for _ in (1,))\nk = 5\nreturn sum(g) == 0", "0.0"),
    "generator is true": ("", "x: Unit", "return not (v for v in ())", "0.0"),
    "generator checks its source at once": ("", "x: Unit | None", "g = (v for v in (None if x is None else [x]))\nreturn True", "None"),
    "finally overrides": ("def r():\n    try:\n        return 1\n    finally:\n        return 2", "x: Unit", "return r() == 1", "0.0"),
    "else is not guarded": ("", "x: Unit", "try:\n    pass\nexcept ZeroDivisionError:\n    pass\nelse:\n    1 / x\nreturn True", "0.0"),
    "overflow is no ValueError": ("", "x: float", "try:\n    int(x)\nexcept ValueError:\n    pass\nreturn True", "inf"),
    "state at the error": ("", "xs: list[Small]", "n = 0\ntry:\n    for v in xs:\n        n += 1\n        1 / v\nexcept ZeroDivisionError:\n    return n == 0\nreturn True", "[0]"),
    "for else": ("", "xs: list[bool]", "for v in xs:\n    if v: break\nelse:\n    return True\nreturn False", "[True]"),
    "value from an earlier pass": ("", "xs: list[Unit]", "last = t = 0.0\nfor v in xs:\n    t = last\n    last = v\nreturn t == 0", "[1.0, 1.0]"),
    "late change in a loop": ("", "xs: list[bool]", "n, bad = 0, False\nfor v in xs:\n    n += 1\n    if n == 500: bad = True\nreturn not bad", "[True] * 500"),
    "ninth item": ("", "xs: Annotated[list[bool], Field(max_length=9)]", "n = 0\nfor v in xs:\n    n = n + 1 if v else 0\nreturn n < 9", "[True] * 9"),
    "doubling overflows": ("", "xs: list[bool]", "t = 1.0\nfor v in xs:\n    t *= 2\nreturn t < inf", "[True] * 1100"),
    "a fold drifts": ("", "xs: list[bool]", "t = 0.0\nfor v in xs:\n    t += 0.1\nreturn t <= len(xs) * 0.1", "[True] * 20"),
    "walrus leaks": ("", "x: Unit", "y = 0\n[y := v for v in (1, 2)]\nreturn y == 0", "0.0"),
    "comprehension does not leak": ("", "x: Unit", "v = 0\n[v for v in (1, 2)]\nreturn v == 2", "0.0"),
    "nan is true": ("", "x: float", "return not x or x > 0 or x < 0", "nan"),
    "nan leads max": ("", "x: float", "return max(x, 0.0) >= 0", "nan"),
    "sign of zero shows in text": ("", "x: Signed, y: Signed", "assume(x == y)\nreturn str(x) == str(y)", "0.0, -0.0"),
    "round half to even": ("", "x: Unit", "return x < 0.5 or round(x) == 1", "0.5"),
    "round to digits": ("", "x: Unit", "return x != 0.285 or round(x, 2) == 0.29", "0.285"),
    "modulo reaches the divisor": ("", "x: Signed", "return x % 1.0 < 1", "-1e-20"),
    "power overflows": ("", "x: Annotated[float, Field(ge=0, le=1e200)]", "return x ** 2 >= 0", "1e200"),
    "huge int to float": ("", "n: Count", "return (n + 2**60) * 1.0 == n + 2**60", "1"),
    "int beyond infinity's stand-in": ("BIG = 10**400", "x: float", "return not x > BIG", "inf"),
    "subnormal": ("", "x: Unit", "return x / 2 * 2 == x", "5e-324"),
    "sum depends on the version": ("", "x: Unit", "s = sum([1e16, x, -1e16])\nreturn s == (0.0 if NEW else x)", "1.0"),
    "property": ("@dataclass\nclass A:\n    v: Unit\n    @property\n    def w(self): return 2 * self.v", "a: A", "return a.w <= 1", "A(1.0)"),
    "enum with a false member": ("class E(enum.IntEnum):\n    A = 0\n    B = 1", "e: E", "return bool(e)", "E.A"),
    "str enum equals its text": ("class E(str, enum.Enum):\n    A = 'a'", "e: E", "return e != 'a'", "E.A"),
    "post init rewrites": ("@dataclass\nclass A:\n    v: Unit\n    def __post_init__(self): self.v *= 2", "a: A", "return a.v <= 1", "A(1.0)"),
    "frozen post init rewrites": ("@dataclass(frozen=True)\nclass A:\n    v: Unit\n    def __post_init__(self): object.__setattr__(self, 'v', 5.0)", "a: A", "return a.v <= 1", "A(1.0)"),
    "default factory": ("class A(BaseModel):\n    v: Unit = Field(default_factory=lambda: 7.0)", "a: A", "return a.v <= 1", "A()"),
    "default of another type": ("class A(BaseModel):\n    v: Unit = None", "a: A", "return a.v <= 1", "A()"),
    "default skips the validator": ("class A(BaseModel):\n    v: Unit = 1.0\n    @field_validator('v')\n    @classmethod\n    def half(cls, v): return v / 2", "a: A", "return a.v <= 0.5", "A()"),
    "later bound wins": ("", "x: Annotated[Unit, Field(le=2)]", "return x <= 1", "2.0"),
    "copy skips validation": ("class A(BaseModel):\n    v: Unit", "a: A", "return a.model_copy(update={'v': 5.0}).v <= 1", "A(v=0)"),
    "a dataclass does not validate": ("@dataclass\nclass A:\n    v: Unit", "x: Unit", "return A(2 * x).v <= 1", "1.0"),
    "optional key": ("class A(TypedDict, total=False):\n    v: Unit", "a: A", "return a['v'] <= 1", "{}"),
    "instance shadows a method": ("class G:\n    def r(self): return 1\ng = G()\ng.r = lambda: 5", "x: Unit", "return g.r() == 1", "0.0"),
    "format of None": ("", "x: Unit | None", "return len(f'{x:.2f}') >= 0", "None"),
    "lowering can lengthen": ("", "s: str", "return len(s.lower()) == len(s)", "'İ'"),
    "digit is no int": ("", "s: str", "return not s.isdigit() or int(s) >= 0", "'²'"),
    "digits too long for int": ("", "s: str", "m = re.search(r'(\\d+)', s)\nreturn m is None or int(m[1]) >= 0", "'9' * 5000"),
    "dollar allows a newline": ("", "s: str", "return not re.match('a$', s) or s == 'a'", "'a\\n'"),
    "ignored case": ("", "s: str", "return not re.search('(?i:a)b', s) or 'a' in s", "'Ab'"),
    "multiline start": ("", "s: str", "return not re.search('^a', s, re.M) or s.startswith('a')", "'\\na'"),
    "group in a branch": ("", "s: str", "m = re.search('(a)|b', s)\nreturn not m or m[1] is not None", "'b'"),
    "group in a lookahead": ("", "s: str", "m = re.search('(?=(aa))', s)\nreturn not m or len(m[1]) <= len(m[0])", "'aa'"),
    "points alone": ("", "s: str", "m = re.search('([0-9.]+)', s)\nreturn not m or float(m[1]) >= 0", "'.'"),
    "overlapping separator": ("", "s: str", "return s.split('aa')[-1] == s.rsplit('aa')[-1]", "'aaa'"),
    "replacing makes a new match": ("", "s: str", "return 'ab' not in s.replace('ab', '')", "'aabb'"),
    "deep json": ("", "s: str", "try:\n    json.loads(s)\nexcept ValueError:\n    pass\nreturn True", "'[' * 100_000"),
    "json nan": ("", "s: str", "try:\n    v = json.loads(s)\nexcept Exception:\n    return True\nreturn v == v", "'NaN'"),
    "json bool is an int": ("", "s: str", "try:\n    v = json.loads(s)\nexcept Exception:\n    return True\nreturn not (isinstance(v, int) and v is True)", "'true'"),
    "a coroutine is true": ("async def r(): return False", "x: Unit", "c = r()\nfound = bool(c)\nasyncio.run(c)\nreturn not found", "0.0"),
    "the clock": ("import time", "x: Unit", "return time.time() < 0", "0.0"),
    "the environment": ("import os", "x: Unit", "return os.environ.get('NO SUCH NAME') is not None", "0.0"),
    "two draws": ("import random", "x: Unit", "return random.random() == random.random()", "0.0"),
    "draws in a loop": ("import random", "xs: list[bool]", "ds = [random.random() for x in xs]\nreturn len(ds) < 2 or ds[0] == ds[1]", "[True, True]"),
    "any over a set hides a missing key": ("W = {2: 1.0}", "s: Literal[1, 2]", "return any(W[k] > 0 for k in {2, s})", "1"),
    "any over a set hides an error": ("", "x: Unit", "return any(1 / k > 0 for k in {1, 0})", "0.0"),
    "all over a set hides a missing key": ("W = {5: 0.0}", "x: Unit", "return not all(W[k] > 0 for k in {5, 1})", "0.0"),
    "typeddict default": ("from pydantic import TypeAdapter\nclass T(TypedDict):\n    a: Annotated[float, Field(ge=0, le=1, default=5.0)]", "t: T", "return t.get('a', 0) <= 1", "TypeAdapter(T).validate_python({})"),
    "claim default": ("", "x: Unit = 5.0", "return x <= 1", ""),
    "step None": ("", "k: Literal[1] | None", "try:\n    [1, 2][::k]\nexcept TypeError:\n    return True\nreturn k is not None", "None"),
    "inner annotation": ("", "x: Unit", "def f(a: Missing): return a\nreturn f(x) <= 1", "0.0"),
    "finally reraise": ("", "x: Unit", "try:\n    raise KeyError\nexcept KeyError:\n    try:\n        try:\n            raise ValueError\n        finally:\n            raise\n    except KeyError:\n        return True", "0.0"),
    "any over a TypedDict hides an error": ("class A(TypedDict):\n    a: Unit\n    b: Unit", "t: A", "assume(t['a'] > 0)\nreturn any(1 / v > 0 for v in t.values())", "{'b': 0.0, 'a': 1.0}"),
    "a dict holds a tuple of its own values": ("", "t: dict[str, Unit]", "assume('all' in t)\nu = dict(t)\nu['all'] = tuple(t.values())\nreturn all(v == t['all'] for v in u['all'])", "{'all': 0.0, 'b': 1.0}"),
    "index compared with a fraction": ("", "xs: list[bool]", "for i, x in enumerate(xs):\n    if i == 0.1: return True\nreturn len(xs) < 2", "[True, True]"),
    "the greatest of no ints": ("", "ns: list[Count]", "best = -0.5\nfor n in ns:\n    best = max(best, n)\nreturn best >= 0", "[]"),
    "callable enum is itself": ("class E(enum.Enum):\n    A = 1\n    B = 2\n    def __call__(self): return 2 if self is E.B else 1", "e: E", "return e() == 1", "E.B"),
    "str enum with its own str": ("class E(str, enum.Enum):\n    A = 'a_b'\n    def __str__(self): return 'x'", "e: E", "return len(e.split('_')) == 1", "E.A"),
}  # fmt: skip
# These meet something that the prover refuses to model, and says so.
REFUSED = {
    "patched constants": ("def r(x): return x * 0.5\nr.__code__ = r.__code__.replace(co_consts=(None, 5.0))", "x: Unit", "return r(x) <= 1", "1.0"),
    "nonlocal counter": ("def make():\n    n = 0\n    def r():\n        nonlocal n\n        n += 1\n        return n\n    return r\nr = make()", "x: Unit", "return r() == r()", "0.0"),
    "global set elsewhere": ("K = 1\ndef tune():\n    global K\n    K = 2\ndef r(x): return K * x", "x: Unit", "tune()\nreturn r(x) <= 1", "1.0"),
    "table changed": ("T = {'a': 1}", "x: Unit", "T['a'] += 1\nreturn T['a'] == 1", "0.0"),
    "mutable default": ("def r(seen=[]):\n    seen.append(1)\n    return len(seen)", "x: Unit", "return r() == r()", "0.0"),
    "cache confuses 1 and 1.0": ("@functools.cache\ndef r(x, y): return isinstance(x, int)", "x: Unit", "return r(1, 0) and not r(1.0, 0)", "0.0"),
    "growing while looping": ("", "x: Unit", "a, n = [1, 2], 0\nfor v in a:\n    n += 1\n    if v == 1: a.append(3)\nreturn n == 2", "0.0"),
    "dict resized under an iterator": ("", "x: Unit", "t = {'a': x}\ng = (k for k in t)\nt['b'] = 5\nreturn len(list(g)) > 0", "0.0"),
    "generator used twice": ("", "x: Unit", "g = (v for v in (x, x))\nreturn sum(g) == sum(g)", "1.0"),
    "generator zipped with itself": ("", "x: Unit", "g = (v for v in (1, 2))\nreturn len(list(zip(g, g))) == 2", "1.0"),
    "generator interleaves": ("", "x: Unit", "k = t = 0\nfor v in (k for _ in (1, 2)):\n    k += 1\n    t += v\nreturn t == 0", "0.0"),
    "lazy error is never reached": ("", "x: Unit", "try:\n    for v in (1 / k for k in (1, 0)):\n        return False\nexcept ZeroDivisionError:\n    return True", "0.0"),
    "lazy assumption is never reached": ("", "x: Unit", "for v in (assume(k) for k in (1, x < 0.5)):\n    break\nreturn x < 0.5", "1.0"),
    "swallowed assumption": ("", "x: Unit", "try:\n    assume(x < 0.5)\nexcept:\n    pass\nreturn x < 0.5", "1.0"),
    "loop variable after an empty loop": ("", "xs: list[Unit]", "for v in xs:\n    pass\nreturn v <= 1", "[]"),
    "nan in a list": ("", "x: float", "return (x in [x]) == (x == x)", "nan"),
    "nan in a record": ("class N(NamedTuple):\n    v: float", "x: float", "return (N(x) == N(x)) == (x == x)", "nan"),
    "complex root": ("", "x: Signed", "return x ** 0.5 <= 1", "-1.0"),
    "getattribute": ("@dataclass\nclass A:\n    v: Unit\n    def __getattribute__(self, name): return 5", "a: A", "return a.v <= 1", "A(1.0)"),
    "own truth": ("@dataclass\nclass A:\n    v: Unit\n    def __bool__(self): return False", "a: A", "return bool(a)", "A(1.0)"),
    "own equality": ("@dataclass\nclass A:\n    v: Unit\n    def __eq__(self, other): return False", "a: A", "return a == a", "A(1.0)"),
    "identity equality": ("@dataclass(eq=False)\nclass A:\n    v: Unit", "x: Unit", "return A(x) == A(x)", "1.0"),
    "float subclass": ("class W(float):\n    def __mul__(self, x): return 5\nK = W(0.5)", "x: Unit", "return K * x <= 1", "1.0"),
    "dict subclass": ("class D(dict):\n    def __getitem__(self, k): return 5\nT = D(a=1)", "x: Unit", "return T['a'] == 1", "1.0"),
    "flag combinations": ("class F(enum.Flag):\n    A = 1\n    B = 2", "f: F", "return f is F.A or f is F.B", "F(3)"),
    "model validator rewrites": ("class A(BaseModel):\n    v: Unit\n    @model_validator(mode='after')\n    def up(self):\n        self.v = 5.0\n        return self", "a: A", "return a.v <= 1", "A(v=1)"),
    "wrap validator": ("class A(BaseModel):\n    v: Unit\n    @field_validator('v', mode='wrap')\n    @classmethod\n    def up(cls, v, handler): return 5.0", "a: A", "return a.v <= 1", "A(v=1)"),
    "model post init": ("class A(BaseModel):\n    v: Unit\n    def model_post_init(self, _): self.v = 5.0", "a: A", "return a.v <= 1", "A(v=1)"),
    "enum values": ("class E(enum.Enum):\n    A = 1\nclass A(BaseModel):\n    model_config = ConfigDict(use_enum_values=True)\n    e: E", "a: A", "return a.e is E.A", "A(e=E.A)"),
    "building validates": ("class A(BaseModel):\n    v: Unit", "x: Unit", "return A(v=2 * x).v >= 0", "1.0"),
    "strict refuses a list": ("class A(BaseModel):\n    model_config = ConfigDict(strict=True)\n    v: tuple[float, ...]", "x: Unit", "return len(A(v=[x]).v) == 1", "1.0"),
    "frozen": ("@dataclass(frozen=True)\nclass A:\n    v: float", "x: Unit", "a = A(x)\na.v = 0\nreturn True", "1.0"),
    "method changes its object": ("class G:\n    def __init__(self): self.n = 0\n    def r(self):\n        self.n += 1\n        return self.n\ng = G()", "x: Unit", "return g.r() == g.r()", "0.0"),
    "mangled variable": ("__k = 1\n_G__k = 5\nclass G:\n    def r(self): return __k", "x: Unit", "return G().r() == 1", "0.0"),
    "mangled name": ("class G:\n    __k = 5\n    def r(self): return self.__k\nsetattr(G, '__k', 1)", "x: Unit", "return G().r() == 1", "0.0"),
    "error with its own init": ("class E(Exception):\n    def __init__(self): 1 / 0", "x: Unit", "try:\n    raise E()\nexcept E:\n    return True", "0.0"),
    "printing runs code": ("@dataclass\nclass A:\n    v: Unit\n    def __repr__(self): return 1 / 0", "a: A", "print(a)\nreturn True", "A(0.0)"),
    "walrus in any over a set": ("", "x: Unit", "w = 0\nany((w := k) > 0 for k in {2, 1})\nreturn w == 2", "0.0"),
    "set in an inner for clause": ("", "a: Small, b: Small", "return [k for row in [[a, b]] for k in set(row)][0] == a", "2, 1"),
    "set of floats in an inner for clause": ("", "x: Unit", "t = 0.0\nfor v in [k for r in [(0.1, 0.2, 0.3)] for k in set(r)]:\n    t = v\nreturn t == 0.3", "0.0"),
    "generator yields one list": ("def prefixes(xs):\n    seen = []\n    for v in xs:\n        seen.append(v)\n        yield seen", "x: Unit", "return all([len(p) == 2 for p in prefixes((x, x))])", "0.0"),
    "generator yields its running state": ("def running(xs):\n    state = {'t': 0.0}\n    for v in xs:\n        state['t'] += v\n        yield state", "a: Unit, b: Unit", "ts = [s['t'] for s in running((a, b))]\nreturn ts[0] == ts[1]", "0.0, 1.0"),
    "next sees a later change": ("def g():\n    r = [1]\n    yield r\n    r.append(2)", "x: Unit", "return len(next(g(), [])) == 2", "0.0"),
    "generator yields closures": ("", "x: Unit", "return [f() for f in (lambda: k for k in (1, 2))] == [2, 2]", "0.0"),
    "walrus in a generator runs ahead": ("", "x: Unit", "t = 0\nfor v in (k for k in (1, 2) if (s := k) > 0):\n    t += s\nreturn t == 4", "0.0"),
    "sum fails before its generator": ("T = {'a': None}", "x: Unit", "try:\n    sum(T[k] for k in ('a', 'b'))\nexcept KeyError:\n    pass\nreturn True", "0.0"),
    "max fails before its generator": ("T = {'a': None, 'b': 1}", "x: Unit", "try:\n    max(T[k] for k in 'abc')\nexcept KeyError:\n    pass\nreturn True", "0.0"),
    "copy orders a TypedDict": ("class A(TypedDict):\n    a: Unit\n    b: Unit", "t: A", "return list(t.copy())[0] == 'a'", "{'b': 0.0, 'a': 0.0}"),
    "dict orders a TypedDict": ("class A(TypedDict):\n    a: Unit\n    b: Unit", "t: A", "return list({**t})[0] == 'a' and list(dict(t))[0] == 'a'", "{'b': 0.0, 'a': 0.0}"),
    "alias choices": ("from pydantic import AliasChoices\nclass A(BaseModel):\n    v: float = Field(5.0, validation_alias=AliasChoices('p', 'q'))", "x: Unit", "return A(v=x).v <= 1", "0.0"),
    "dataclass own init": ("@dataclass\nclass A:\n    v: Unit\n    def __init__(self, v): self.v = 2 * v", "a: A", "return a.v <= 1", "A(1.0)"),
    "dataclass own setattr": ("@dataclass\nclass A:\n    v: Unit\n    def __setattr__(self, n, v): object.__setattr__(self, n, 2 * v)", "a: A", "return a.v <= 1", "A(1.0)"),
    "namedtuple new": ("from pydantic import TypeAdapter\nclass B(NamedTuple):\n    v: Unit\nclass N(B):\n    def __new__(cls, v): return super().__new__(cls, 2 * v)", "n: N", "return n.v <= 1", "TypeAdapter(N).validate_python((1.0,))"),
    "validator changes a sibling": ("class A(BaseModel):\n    xs: list[Unit]\n    n: Small\n    @field_validator('n')\n    @classmethod\n    def up(cls, v, info):\n        info.data['xs'].append(5.0)\n        return v", "a: A", "return all(v <= 1 for v in a.xs)", "A(xs=[], n=0)"),
    "left to right union": ("class A(BaseModel):\n    v: float | int = Field(union_mode='left_to_right')", "n: Small", "return isinstance(A(v=n).v, int)", "1"),
    "sum rounds an int start": ("", "xs: list[Unit]", "assume(not xs)\nreturn sum(xs, 2**53 + 1) == 2**53", "[]"),
    "sum start bool": ("", "x: Unit", "return sum([], True) is not True", "0.0"),
    "proxy of a defaultdict": ("import types, collections\nT = types.MappingProxyType(collections.defaultdict(lambda: 5))", "x: Unit", "try:\n    return T['a'] <= 1\nexcept KeyError:\n    return True", "0.0"),
    "getattr rescues": ("class G:\n    @property\n    def v(self): return None.x\n    def __getattr__(self, n): return 5\ng = G()", "x: Unit", "try:\n    return g.v <= 1\nexcept AttributeError:\n    return True", "0.0"),
    "key mutates": ("", "x: Unit", "a = [1]\ndef key(v):\n    if v == 1: a.append(5)\n    return v\nreturn max(a, key=key) == 1", "0.0"),
    "dict of set pair": ("", "x: Unit", "return 2 in dict([frozenset((2, 1))])", "0.0"),
    "dict of dict pair": ("T = {'a': 1, 'b': 2}", "x: Unit", "return 'a' not in dict([T])", "0.0"),
    "percent": ("", "x: Unit", "return len('%5%%d' % 1) >= 0", "0.0"),
    "set comp representative": ("", "x: Unit", "return all(isinstance(v, float) for v in {1.0 if k == 2 else 1 for k in {2, 1}})", "0.0"),
    "frozenset and keys": ("", "x: Unit", "return isinstance(frozenset('a') & {'a': 1}.keys(), frozenset)", "0.0"),
    "union orders a TypedDict": ("class A(TypedDict):\n    a: Unit\n    b: Unit", "t: A", "return list({} | t)[0] == 'a'", "{'b': 0.0, 'a': 0.0}"),
    "subclass of dict": ("import collections\nT = collections.defaultdict(float, a=2.0)", "s: str", "return T.get(s, 0.0) <= 1", "'a'"),
    "huge range": ("R = range(10**20)", "n: Count", "return n not in R", "0"),
    "built-in method of a subclass": ("class S(str): pass\nK = S('a_b')", "x: Unit", "return len(K.split('_')) == 1", "0.0"),
}  # fmt: skip
TRAPS = MODELLED | REFUSED
if sys.version_info >= (3, 14):  # A `def` does not evaluate its annotations, so the claim is true.
    del TRAPS["inner annotation"]


@pytest.mark.parametrize("name", TRAPS)
def test_false_claim_is_not_proved(name):
    definitions, parameters, body, witness = TRAPS[name]
    claim = f"@invariant\ndef claim({parameters}):\n{textwrap.indent(body, '    ')}"
    module = load(f"import sys\nNEW = sys.version_info >= (3, 12)\n{definitions}\n{claim}")
    reading = reading_of(module.claim)
    assert not any("the prover failed" in gap.cause for gap in reading.unsupported)
    assert bool(reading.unsupported) == (name in REFUSED), [
        gap.cause for gap in reading.unsupported
    ]
    assert not solver_proves(reading)
    try:
        held = eval(f"claim({witness})", vars(module))
    except Exception:
        held = False
    assert not held
