"""Random reward functions, and inputs for them."""

import math

EDGES = [0.0, 1.0, 0.5, 0.1, 0.3, 0.75, 1e-17, 5e-324, 1 - 2**-53, 2**-53, 1 / 3]
WILD = [*EDGES, -0.0, -1.0, -0.1, 2.5, -2.5, 3.5, 1e16, 2.0**53, 710.0, -750.0, 1e308, -1e308]
WILD += [math.inf, -math.inf, math.nan]
WORDS = [
    "<a>",
    "</a>",
    "a",
    "b",
    "ab",
    " ",
    "\n",
    "1",
    "42",
    "-3.5",
    ".",
    ",",
    "nan",
    "İ",
    "ß",
    '"',
    "A",
]
DOCUMENTS = [
    '{"a": 1}',
    '{"a": [1, 2], "b": "x"}',
    "[1]",
    "null",
    "1e999",
    '"ab"',
    '{"a": NaN}',
    "true",
]
PATTERNS = [
    r"<a>(.*?)</a>", r"^a(b)?", r"(-?\d+\.?\d*)", r"(a|b)+", r"(\d+),?$", r"(?i)(a)b", r"( *)", r"(ab)",
    r"(?m)^(1)", r"(a){0,2}\.", r"(?=a)(\w{2,3})", r"([0-9.]+)", r"(a)\1",
]  # fmt: skip
CONSTANTS = [
    "0",
    "1",
    "2",
    "3",
    "-1",
    "0.0",
    "1.0",
    "0.5",
    "0.1",
    "0.25",
    "0.3",
    "-0.15",
    "1e-9",
    "100",
]

SUPPORT = """
from decimal import Decimal, DivisionByZero, InvalidOperation, Overflow
from fractions import Fraction
from statistics import StatisticsError
import numpy as np
class Kind(enum.Enum):
    A = 1
    B = 2
@dataclass(frozen=True)
class Row:
    ok: bool
    w: Unit
    n: Small
class Pay(BaseModel):
    low: float
    high: float = 1.0
TABLE = {"a": 0.25, "b": 2, "c": -0.1}
def clip(x, low=0, *, high=1.0):
    if x < low:
        return low
    return high if x > high else x
def scaler(k):
    return lambda x: k * x
third = scaler(1 / 3)
"""

TYPES = {
    "Unit": "num", "Signed": "num", "float": "num", "Count": "int", "Small": "int", "int": "int",
    "bool": "bool", "Unit | None": "maybe", 'Literal["a", "b", "c"]': "key", "Kind": "kind", "Row": "row",
    "list[Unit]": "nums", "list[Signed]": "nums", "list[Small]": "nums", "list[bool]": "nums",
    "tuple[Unit, Unit, Signed]": "nums", "list[float]": "nums", "list[Row]": "rows", "str": "text",
    "list[str]": "texts", "dict[str, Small]": "table",
}  # fmt: skip
FINITE = ["Small", "bool", 'Literal["a", "b", "c"]', "Kind"]
TEXTUAL = ["str", "list[str]", "dict[str, Small]"]


def value(random, annotation):
    """An argument, as source text."""
    if annotation.startswith("list["):
        size = random.choice([0, 1, 1, 2, 3, 3, 4])
        return f"[{', '.join(value(random, annotation[5:-1]) for _ in range(size))}]"
    if annotation.startswith("tuple["):
        return f"({', '.join(value(random, part) for part in annotation[6:-1].split(', '))})"
    unit = random.choice([random.choice(EDGES), random.random(), round(random.random(), 1)])
    match annotation:
        case "Unit":
            return repr(unit)
        case "Signed":
            return repr(unit * random.choice([1, -1]))
        case "float":
            return repr(random.choice([*WILD, random.uniform(-9, 9)]))
        case "Count":
            return repr(random.choice([0, 1, 2, 7, 100, 10**6, random.randrange(10**6)]))
        case "Small":
            return repr(random.randint(-3, 5))
        case "int":
            return repr(
                random.choice(
                    [0, 1, -1, 3, -7, 2**53, -(2**53), 2**53 - 1, random.randrange(10**9)]
                )
            )
        case "bool":
            return repr(random.random() < 0.5)
        case "Unit | None":
            return random.choice(["None", repr(unit)])
        case "Kind":
            return random.choice(["Kind.A", "Kind.B"])
        case "Row":
            return f"Row({', '.join(value(random, part) for part in ('bool', 'Unit', 'Small'))})"
        case "str":
            words = "".join(random.choices(WORDS, k=random.randint(0, 5)))
            return repr(
                random.choice([words, words, words, f"<a>{words}</a>", random.choice(DOCUMENTS)])
            )
        case "dict[str, Small]":
            return repr(
                {key: random.randint(-3, 5) for key in random.sample("abc", random.randint(0, 2))}
            )
    return repr(random.choice("abc"))


class Program:
    """A function `f`. Every choice comes from the given `random`."""

    support = SUPPORT

    def __init__(self, random, text):
        self.random, self.text, self.made = random, text, 0
        self.uses_libraries = random.random() < 0.3
        pool = [name for name in TYPES if name not in TEXTUAL]
        pool = FINITE if not text and random.random() < 0.1 else pool + ["Unit"] * 4
        chosen = random.choices(pool, k=random.randint(1, 3 - text))
        chosen += [random.choice([*TEXTUAL, "str", "str", "str"])] * text
        self.parameters = {f"p{k}": annotation for k, annotation in enumerate(chosen)}
        self.scope = {name: TYPES[annotation] for name, annotation in self.parameters.items()}
        self.source = f"def f({', '.join(self.parameters)}):\n" + "".join(
            f"    {line}\n" for line in self.body()
        )

    def body(self):
        body = [*self.block(self.random.randint(0, 3), 2, False), f"return {self.num(3)}"]
        if self.named("num") and self.named("num")[-1][0] == "v" and self.random.random() < 0.5:
            body[-1] = f"return {self.named('num')[-1]}"  # so that what a loop computed matters
        return body

    def fresh(self):
        self.made += 1
        return f"v{self.made}"

    def named(self, *kinds):
        return [name for name, kind in self.scope.items() if kind in kinds]

    def fill(self, forms, depth):
        """A form with each {hole} filled in. A form that needs a kind not in scope is not chosen."""
        needs = ("maybe", "key", "kind", "row", "rows", "table", "texts")
        usable = [
            form
            for form in forms
            if all(self.named(kind) for kind in needs if f"{{{kind}}}" in form)
            and ("{text}" not in form or self.named("text"))
        ]
        head, *rest = self.random.choice(usable).split("{")
        for part in rest:
            hole, tail = part.split("}", 1)
            head += (
                self.random.choice(self.named(hole))
                if hole in needs
                else getattr(self, f"_{hole}")(depth - 1)
            ) + tail
        return head.replace("«", "{").replace("»", "}")

    def _c(self, depth):
        return self.random.choice(CONSTANTS)

    def _word(self, depth):
        return repr(self.random.choice(WORDS)).replace("{", "«")

    def _pattern(self, depth):
        return repr(self.random.choice(PATTERNS))

    def _cmp(self, depth):
        return self.random.choice(["<", "<=", ">", ">=", "==", "!="])

    def num(self, depth):
        names = self.named("num", "int", "bool")
        if depth <= 0 or self.random.random() < 0.1:
            if names and self.random.random() < 0.7:
                return self.random.choice(names)
            return self.fill(
                [
                    "{c}",
                    "{c}",
                    "{row}.w",
                    "{row}.n",
                    "TABLE[{key}]",
                    "({maybe} or {c})",
                    "len({text})",
                ],
                0,
            )
        forms = [
            "({num} + {num})",
            "({num} - {num})",
            "({num} * {num})",
            "({num} / {num})",
            "({c} * {num})",
        ] * 3
        forms += ["min({num}, {num})", "max({num}, {num})", "({num} if {test} else {num})"] * 2
        forms += [
            "abs({num})", "(-{num})", "round({num})", "round({num}, 2)", "int({num})", "float({num})",
            "({num} // {num})", "({num} % {num})", "({num} % 3)", "({num} or {num})", "({num} and {num})",
            "math.floor({num})", "math.ceil({num})", "math.sqrt({num})", "math.exp({num})", "math.log({num})",
            "math.tanh({num})", "math.cos({num})", "({num}) ** 2", "math.hypot({num}, {num})",
            "abs({num}) ** 0.5", "0.9 ** ({num})",
            "({num}) ** -1", "abs({num}) ** math.fabs({num})", "clip({num})", "clip({num}, high={num}, low={c})",
            "third({num})", "({test})", "({c} if {maybe} is None else {maybe})", "{kind}.value",
            "Pay(low=float({num})).model_copy(update=«'high': {num}»).high", "replace({row}, w={num}).w",
            "sum([{num}, {num}, {num}])", "math.fsum([{num}, {num}, {num}])", "sorted([{num}, {num}, {c}])[1]",
        ]  # fmt: skip
        if self.named("nums", "rows"):
            forms += [
                "sum({nums})", "sum({nums})", "math.fsum({nums})", "len({nums})", "max({nums})",
                "min({nums}, default={c})", "{nums}[0]", "{nums}[-1]", "{nums}[{int}]", "{nums}.count({c})",
                "sum({nums}) / len({nums})", "len(set({nums}))", "sum(r.w for r in {rows} if r.ok)",
                "sum(a * b for a, b in zip({nums}, {nums}))", "sum(i * a for i, a in enumerate({nums}))",
                "next((a for a in {nums} if a {cmp} {c}), {c})", "max({rows}, key=lambda r: r.w).n",
                "sum(1 for i, a in enumerate({nums}) if i < {num} and a {cmp} {c})", "list({nums}).pop({int})",
                "sum((Counter(map(bool, {nums})) - Counter([{test}])).values())",
            ] * 4  # fmt: skip
        if self.uses_libraries:
            forms += [
                "np.float64({num})", "np.exp({num})", "np.log({num})", "np.sqrt({num})", "np.tanh({num})",
                "np.clip({num}, {c}, {num})", "np.maximum({num}, {num})", "(np.float64({num}) / {num})",
                "np.float64({num}) ** 2", "float(np.where({test}, {num}, {c}))", "np.round(float({num}), 1)",
                "np.sum({nums})", "np.mean({nums})", "np.mean({nums})", "np.std({nums})", "np.max({nums})",
                "(np.array({nums}) * {num}).min()", "np.mean(np.array({nums}) {cmp} {c})", "np.array({nums})[{int}]",
                "np.clip({nums}, 0, 0.3).sum()", "sum(np.array({nums}) + {c})", "statistics.mean({nums})",
                "statistics.median({nums})", "math.prod({nums})", "float(Fraction({num}) / 3 + Fraction({int}, 7))",
                "float(Decimal({num}) / Decimal({num}))", "(Decimal({num}) * 3 {cmp} Decimal({num}))",
                "float(Fraction({text}))", "(Fraction({text}) {cmp} {num})", "float(abs(Decimal({text}) - 1))",
                "math.dist(({num}, {c}), ({c}, {num}))", "np.linalg.norm({nums})", "np.arange(0, 1, 0.3)[{int}]",
            ] * 3  # fmt: skip
        if self.text:
            forms += [
                "len({text})", "{text}.count({word})", "{text}.find({word})", "{text}.rfind({text})",
                "float({text})", "int({text})", "len({text}.split())", "len({text}.split({word}))",
                "len(re.findall({pattern}, {text}))", "len({text}.splitlines())", "{text}.index({word})",
                "len(set({text}.split()))", "Counter({text}.split({word}))[{word}]", "{table}.get({word}, {c})",
                "{table}[{word}]", "sum({table}.values())", "len(json.loads({text}))",
                "float(json.loads({text})['a'])", "sum(len(s) for s in {texts})", "len({texts}[0])",
                "re.search({pattern}, {text}).end()", "len({text}.split({word}, 1))",
                "len(«s: 1 for s in {texts}»)", "len(set({texts}) & «'a', ''»)", "{text}.find({word}, {int})",
                "len(re.findall(re.escape({text}) + '(a|b)', {text}))", "re.search({pattern}, {text}).start(1)",
                "{text}.rfind({word}, {int})", "{text}.count({word}, {int}, {int})",
                "len(re.split({pattern}, {text}, 1))",
                "len(dict.fromkeys({texts}))", "len(next(iter({table}), ''))",
                "(lambda a, b: len(a & b) / len(a))(set({texts}), set({texts}))", "re.subn({pattern}, '', {text})[1]",
                "(lambda a, b: sum((Counter(a) & Counter(b)).values()) / len(b))({texts}, {texts})",
                "(lambda n: n * n if -2 <= n < 12 else n / 3)(int({text}))",
                "(lambda a, b: a / b if a <= b else 2)(len({text}), len({text}))",
            ] * 6  # fmt: skip
        return self.fill(forms, depth)

    _num = num

    def _int(self, depth):
        return self.random.choice([*self.named("int"), "1", "2", "-2"])

    def _test(self, depth):
        forms = [
            "{num} {cmp} {num}",
            "{num} {cmp} {c}",
            "{num} {cmp} {c}",
            "{row}.ok",
            "{key} == 'a'",
        ]
        forms += ["{kind} is Kind.A", "{maybe} is None", "{key} in ('a', 'c')", "{num}"]
        if depth > 0:
            forms += [
                "({test} and {test})",
                "({test} or {test})",
                "(not {test})",
                "{c} {cmp} {num} {cmp} {num}",
            ]
            forms += ["math.isclose({num}, {num})", "isinstance({num}, float)"]
            if self.named("nums", "rows"):
                forms += [
                    "any(a {cmp} {c} for a in {nums})",
                    "all({nums})",
                    "{c} in {nums}",
                    "{nums} == {nums}",
                ]
        if self.text:
            forms += [
                "{word} in {text}", "{text} in {text}", "{text}.startswith({word})", "{text}.endswith({word})",
                "{text} == {word}", "{text} == {text}", "re.match({pattern}, {text}) is None", "{text}.isdigit()",
                "bool(re.search({pattern}, {text}))", "bool(re.fullmatch({pattern}, {text}))", "bool({text})",
                "'a' in json.loads({text})", "isinstance(json.loads({text}), dict)", "{word} in {texts}",
                "{word} in {table}", "{text}.isalpha()", "{text}.islower()", "{text}.isspace()",
                "{text}.find({word}) {cmp} {text}.rfind({word})", "{text}.startswith({text})",
                "(lambda s: (0 <= s.find('a') <= s.find({word})) is bool(re.search('a(.*?)ab', s, re.S)))({text})",
                "{text}.endswith({text})", "bool(re.search(r'\\b' + re.escape({text}), {text}))",
            ]  # fmt: skip
        return self.fill(forms, depth)

    def _text(self, depth):
        if depth <= 0 or self.random.random() < 0.4:
            return self.random.choice(self.named("text"))
        forms = [
            "{text}.strip()", "{text}.lower()", "{text}.upper()", "{text}.replace({word}, {word})",
            "{text}.split({word})[-1]", "{text}.split({word})[0]", "{text}.split({word})[1]", "{text}[{int}:]",
            "{text}[:{int}]", "{text}[{int}]", "({text} + {word})", "({word} + {text})", "{text}.split()[0]",
            "re.search({pattern}, {text}).group(1)", "re.findall({pattern}, {text})[-1]", "{text}.rstrip({word})",
            "re.sub({pattern}, {word}, {text})", "{text}.partition({word})[2]", "{text}.rpartition({word})[0]",
            "' '.join({text}.split())", "{text}.rsplit({word}, 1)[0]", "str({int})", "({text} * 2)",
            "re.split(' +', {text})[-1]", "{text}.removeprefix({word})", "({text} + {text})",
            "{text}.splitlines()[-1]", "{text}.split()[-1]", "{text}[{text}.find({word}) + 1:]", "{text}.casefold()",
            "{text}[:{text}.find({word}, {int})]", "{text}.center(4)", "{text}.split({word}, 1)[-1]",
            "re.sub({pattern}, lambda x: x[0] * 2, {text})", "({word} + {text} + {word})",
        ]  # fmt: skip
        return self.fill(forms, depth)

    def _nums(self, depth):
        forms = [*self.named("nums") * 3, "[r.w for r in {rows}]", "[r.n for r in {rows} if r.ok]"]
        if (depth > 0 and self.random.random() < 0.4) or not self.named("nums", "rows"):
            if not self.named("nums", "rows"):
                return self.fill(["[{num}, {num}]", "list(range({int} % 50))"], depth)
            name, source = self.fresh(), self._nums(depth - 1)
            self.scope[name] = "num"
            each = self.fill(
                [f"[{{num}} for {name} in @]", f"[{name} for {name} in @ if {{test}}]"], 2
            )
            del self.scope[name]
            forms = ["@[1:]", "@[::-1]", "@[:{int}]", "([{num}] + list(@))", "sorted(@)", "@[::2]"]
            return (each if self.random.random() < 0.5 else self.fill(forms, depth)).replace(
                "@", source
            )
        return self.fill(forms, depth)

    def block(self, count, depth, in_loop):
        lines = []
        for _ in range(count):
            lines += self.statement(depth, in_loop)
        return lines

    def nested(self, depth, in_loop, **names):
        outer = dict(self.scope)
        self.scope |= names
        lines = self.block(self.random.randint(1, 2), depth - 1, in_loop)
        self.scope = outer
        return [f"    {line}" for line in lines]

    def in_place(self, total, out, item, source):
        """A loop that changes the parts of a list or of a dict."""
        outer = dict(self.scope)
        self.scope |= {item: "num", "i": "int"}
        guard, amount, leave = (
            self._test(1),
            self.num(1),
            self.random.choice(["pass", "break", "continue"]),
        )
        self.scope = outer
        start, target = self.random.choice([
            (f"[0.5] * len({source})", self.random.choice([f"{out}[i] =", f"{out}[0] =", f"{out}[-i] ="])),
            ("[0, 0.5]", f"{out}[i % 2] +="),
            ("{'a': 0, 'b': 1.0}", f"{out}['a' if i else 'b'] +="),
        ])  # fmt: skip
        loop = [
            f"for i, {item} in enumerate({source}):",
            f"    if {guard}:",
            f"        {target} {amount}",
            f"        {leave}",
        ]
        return [
            f"{total} = 0",
            f"{out} = {start}",
            *loop,
            *[f"{out} = list({out}.values())"] * (start[0] == "{"),
        ]

    def while_loop(self, depth):
        """It walks along a text or a list, and moves on first, so that `continue` cannot stall it."""
        total, at, item = self.fresh(), "i" + self.fresh(), self.fresh()
        source = self.random.choice(self.named("text") or [f"list({self._nums(0)})"])
        kind = "text" if self.named("text") else "num"
        test = self.random.choice(
            [f"{at} < len({source})"] * 3 + [f"{at} < len({source}) and {total} < 3"]
        )
        lines = [f"{total}, {at} = {self._c(0)}, {self.random.choice('001')}", f"while {test}:"]
        lines += [f"    {item} = {source}[{at}]", f"    {at} += {self.random.choice('112')}"]
        self.scope |= {total: "num", at: "int"}
        lines += self.nested(depth, True, **{item: kind})
        return lines + (["else:", f"    {total} += 1"] if self.random.random() < 0.3 else [])

    def building_loop(self):
        """A loop that reads the text, list, set or dict that it is building."""
        out, item, result = "b" + self.fresh(), self.fresh(), self.fresh()
        forms = [
            ("[]", "if X not in O: O.append(X)", "len(O)"),
            ("[1]", "O.append(O[-1] + len(O))", "O[-1]"),
            ("[0.5]", "O.append(O[-1] * 2 - 1 / len(O))", "O[-1]"),
            ("[0, 1]", "O.pop() if O and X else O.append(-2)", "sum(O) + len(O)"),
            ("{}", "O[X] = O.get(X, 0) + 1", "max(O.values(), default=0)"),
            ("{}", "O[len(O) % 3] = O.get(0, 1) * 2 - 3", "sum(O.values())"),
            ("set()", "O.add(len(O) % 2 + bool(X))", "len(O)"),
            ("set()", "O |= {len(O), bool(X) + 1}", "len(O)"),
            ("{0, 1}", "O.remove(len(O) - 1)", "len(O)"),
            ("''", "O += 'ab' if X else O[:1]", "O.count('a')"),
            ("None", "O = (str(bool(O)), len(O or ()))", "(O[1] + len(O[0]) if O else 0)"),
        ]
        sources = [self._nums(0)]
        if self.named("text"):
            sources = [self._text(1), self._text(1) + ".split()"]
            forms += [
                ("''", "O = X + O", "O.find('a')"),
                ("'a'", "if X != O[-1]: O += X", "len(O)"),
            ]
        start, update, read = (
            part.replace("O", out).replace("X", item) for part in self.random.choice(forms)
        )
        lines = [
            f"{out} = {start}",
            f"for {item} in {self.random.choice(sources)}:",
            f"    {update}",
        ]
        if self.random.random() < 0.3:
            lines += [f"    if {read} > 2:", f"        {self.random.choice(['break', 'return 7'])}"]
        self.scope[result] = "num"
        return [*lines, f"{result} = {read}"]

    def statement(self, depth, in_loop):
        random = self.random
        if depth and self.named("nums", "rows", "text") and random.random() < 0.2:
            return self.while_loop(depth) if random.random() < 0.5 else self.building_loop()
        roll, mine = random.random(), [name for name in self.named("num") if name[0] == "v"]
        lists = [name for name in self.named("nums") if name[0] == "v"]
        if depth and roll < 0.2:
            lines = [f"if {self._test(2)}:", *self.nested(depth, in_loop)]
            return lines + (
                ["else:", *self.nested(depth, in_loop)] if random.random() < 0.4 else []
            )
        if depth and roll < (0.55 if self.named("nums", "rows", "texts") else 0.25):
            total, item, out = self.fresh(), self.fresh(), self.fresh()
            sources = [(self._nums(1), "num"), *((name, "row") for name in self.named("rows"))]
            sources += [(name, "text") for name in self.named("texts")]
            source, kind = random.choice(sources)
            lines = [f"{total} = {self._c(0)}", f"{out} = []", f"for {item} in {source}:"]
            self.scope[total] = "num"
            self.scope[item] = kind
            update = self.fill(
                [
                    f"{total} += {{num}}",
                    f"{total} += 1",
                    f"{total} = max({total}, {{num}})",
                    f"{out}.append({{num}})",
                ],
                2,
            )
            body = random.choice([[update], [f"if {self._test(1)}:", f"    {update}"]])
            del self.scope[item]
            lines += self.nested(depth, True, **{item: kind}) * (random.random() < 0.6) + [
                f"    {x}" for x in body
            ]
            if random.random() < 0.15 and kind == "num":
                lines = self.in_place(total, out, item, source)
                self.scope[out] = "nums"
                return lines
            if "append" in update:
                self.scope[out] = "nums"
            return lines + (["else:", *self.nested(1, in_loop)] if random.random() < 0.1 else [])
        if depth and roll < 0.62:
            error = random.choice(
                ["ZeroDivisionError", "(ValueError, IndexError)", "Exception", "ArithmeticError"]
            )
            lines = [
                "try:",
                *self.nested(depth, in_loop),
                f"except {error}:",
                *self.nested(depth, in_loop),
            ]
            return lines + (
                [random.choice(["else:", "finally:"]), *self.nested(1, False)]
                if random.random() < 0.2
                else []
            )
        if roll < 0.72:
            leave = (
                random.choice(["break", "continue"])
                if in_loop and random.random() < 0.7
                else f"return {self.num(2)}"
            )
            return [f"if {self._test(1)}:", f"    {leave}"]
        if roll < 0.74:
            return [f"assert {self._test(1)}"]
        if lists and roll < 0.78 and not in_loop:  # there it could never end
            return [f"{random.choice(lists)}.append({self.num(1)})"]
        if mine and random.random() < 0.7:
            return [
                f"{random.choice(mine)} {random.choice(['+=', '+=', '-=', '*=', '='])} {self.num(2)}"
            ]
        line, name = self.num(2), self.fresh()
        self.scope[name] = "num"
        return [f"{name} = {line}"]
