"""Random reward functions that also do what has no model, and use `with` and time limits.

A rough reading is wrong if it misses a change, an error or a way out. So these programs hand lists
to unread code, alias them, catch errors, and then return something that shows what happened.
"""

# ruff: noqa: E501 - forms of programs

import re

from support import programs

SUPPORT = (
    programs.SUPPORT
    + """
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
import ast, contextlib, copy, heapq, itertools, random, signal, time
import murky
from murky import EmptyError
def ring(number, frame): raise TimeoutError
@contextlib.contextmanager
def time_limit(seconds):
    before = signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
@contextlib.contextmanager
def noting(log, swallowed=()):
    log.append(1)
    try:
        yield len(log)
    except swallowed:
        log.append(2)
    else:
        log.pop()
    log.append(3)
class Noting:
    def __init__(self, log, swallows): self.log, self.swallows = log, swallows
    def __enter__(self): return len(self.log)
    def __exit__(self, cls, error, trace):
        self.log.append(cls is None)
        return self.swallows
HISTORY, STATS = [], {"n": 0, "all": []}
def note(x):
    HISTORY.append(x)
    STATS["n"] += 1
    STATS["all"].extend([x])
def parsed(x): return json.loads(json.dumps(x)) if x else None
PAY = {0: 0.5, 1: 2, "a": -1}
def deep(items, n): return deep(items, n - 1) if n else items
def id_of(x): return 0
def unread(): return 1 & len(sorted({3, 4}, key=bin))
def first(items):
    for each in itertools.chain.from_iterable([items]):
        return each
def drain(items):
    while unread() == 0 and items: items.pop()
def copied(items):
    out = []
    while len(out) < len(items) | 0: out.append(items[len(out)])
    return out
def overlap(a, b):
    i = max(0, min(a[2], b[2]) - max(a[0], b[0])) * max(0, min(a[3], b[3]) - max(a[1], b[1]))
    return i / ((a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - i)
def grade(x):
    for bar in itertools.islice(itertools.count(), 3):
        if x < bar: return 0.25 if bar else -1
    return x > 5
"""
)
_ERRORS = ["Exception"] * 4 + ["ValueError", "(KeyError, TypeError)", "ArithmeticError"]
_ALIASES = [
    "murky.same(@)", "first([@])", "copy.copy([@])[0]", "next(itertools.islice([@], 1))", "max([@], key=id_of)",
    "sorted([@], key=lambda x: unread())[0]", "{0: @}.popitem()[1]", "murky.Box(@).held", "copied([@])[0]", "copied(@)",
    "(note(@) or HISTORY[-1])", "(note(@) or STATS['all'][-1])", "deep(@, 4)", "{0: @}[murky.same(0)]", "{0: @}.get(unread() * 0)", "copy.deepcopy(@)", "(@ if unread() else [])", "([] if unread() else @)", "list(itertools.product([@]))[0][0]",
]  # fmt: skip
_CHANGES = [
    "murky.spoil(@)", "murky.spoil([(@,)])", "@.append(2)", "@.clear()", "drain(@)", "heapq.heappush(@, 0)", "@[:] = []",
    "murky.Box(@).use()", "murky.apply(@.append, 1)", "murky.apply(drain, @)", "@.sort(key=lambda x: -x)", "del @[:1]",
    "[@.append(x) for x in murky.parse('1 2')]", "any(@.append(x) for x in murky.trickle(1))", "@.extend(murky.trickle(2))",
    "max(murky.parse('1'), key=lambda x: @.append(x))", "list(map(@.append, murky.parse('1')))", "random.shuffle(@)",
    "note(@)", "murky.same(@)", "len(@) & 1", "sorted(@, key=str)",
]  # fmt: skip


class Program(programs.Program):
    support = SUPPORT

    def __init__(self, random, text):
        self.alarms = 0
        super().__init__(random, text)

    def body(self):
        own = self.fresh()
        lines = [f"{own} = [{self._c(0)}, {self.num(0)}]", "tally = 0"]
        self.scope |= {own: "nums", "tally": "int"}
        lines += self.block(self.random.randint(1, 3), 2, False)
        lists, numbers = self.named("nums"), self.named("num", "int")
        shown = [f"len({self.random.choice(lists)})", self.random.choice(numbers), "tally"]
        return [
            *lines,
            f"return {' + '.join(self.random.sample(shown, self.random.randint(1, 2)))}",
        ]

    def _list(self, depth):
        return self.random.choice(self.named("nums"))

    def _object(self, depth):
        """An expression of which a rough reading knows nothing."""
        forms = [
            "murky.same({num})", "murky.parse(str({num}))[0]", "(int({num}) & 3)", "first({list})", "grade({num})",
            "murky.fail({error})", "sum(murky.parse('1 2'))", "murky.verify({num}, {c})", "murky.Odd()", "eval('1 / 4')",
            "json.loads(str({num}))", "len(copied({list}))", "random.choice({list})", "max(x * 2 for x in murky.same([{num}]))",
            "(murky.same({num}) if {test} else None)", "np.linalg.det([[{num}]])",
            "list(set(map(int, {list}[:3])))[0]", "[x + 1 for x in «8, 0, len({list})»][-1]", "sorted(«8, 0, len({list})», key=bool)[0]",
            "(lambda x: len(x) if isinstance(x, str) else 7)(murky.same('ab' if {test} else {num}))",
            "PAY[murky.same({num})]", "PAY.get(murky.same({num}), {c})", "(note({num}) or HISTORY[-1])", "(note(0) or STATS['n'] > 0)",
            "(lambda x: len(x) if isinstance(x, list) else x is None or x + 1)(parsed({list} if {test} else {num}))",
        ]  # fmt: skip
        if depth > 0:
            forms += ["({object} + {c})", "({object} {cmp} {object})", "({object} or {c})"] * 2
        return self.fill(forms, depth)

    def _error(self, depth):
        return repr(self.random.choice(["stop", "empty", "key", "other"]))

    def _doubt(self, depth):
        forms = [
            "{object}",
            "{object} {cmp} {c}",
            "{object} is None",
            "not {object}",
            "{object} in (0, 1)",
        ]
        return self.fill([*forms, "isinstance({object}, float)", "{test}"], depth + 1)

    def _mark(self, in_loop):
        """A statement whose effect can be seen."""
        forms = [
            "tally = {c}",
            "tally += 1",
            "tally = 2 * tally + 1",
            "{list}.append({c})",
            "return {c}",
        ]
        return self.fill(forms + ["break", "continue"] * in_loop, 1)

    def _unread(self, depth, in_loop):
        """The lines of one statement that has no model."""
        random, mark = self.random, self._mark
        roll, name = random.random(), "a" + self.fresh()
        if roll < 0.2:
            return [random.choice(_CHANGES).replace("@", self._list(0))]
        if roll < 0.4:
            alias = random.choice(_ALIASES).replace("@", self._list(0))
            change = random.choice([*_CHANGES, "@ += [1]", "@ *= 2", "@[0] = 3"]).replace("@", name)
            return [f"{name} = {alias}", change]
        if roll < 0.6:
            return [
                f"if {self._doubt(1)}:",
                f"    {mark(in_loop)}",
                "else:",
                f"    {mark(in_loop)}",
            ]
        if roll < 0.7:
            forms = [
                "float({doubt})",
                "max(0, min(1, float({object})))",
                "grade({num})",
                "len(copied({list}))",
            ]
            forms += ["len(list(map(lambda x: {object}, [1])))", "(1 if {doubt} else 2)"]
            return [f"tally = {self.fill(forms, 2)}"]
        source = self.fill(
            ["murky.trickle(2)", "murky.parse('1 0')", "set({list}[:3])", "copied({list})"], 1
        )
        head = random.choice(
            [
                f"for {name} in {source}:",
                f"for {name} in {source}:",
                f"while ({name} := {name} + 1) & 3:",
                f"while ({name} := {name} + 1) % 70:",
            ]
        )
        body = [f"if {random.choice([name, self._doubt(0)])}:", f"    {mark(True)}", mark(True)]
        if depth and random.random() < 0.5:
            body = [*self._unread(depth - 1, True), mark(True)]
        if random.random() < 0.3:  # no step can take this, so the whole loop is skimmed
            body.insert(0, "sum(x for x in murky.parse('1'))" if "for" in head else "[0][:] = []")
        return [f"{name} = 0", head, *_indented(body)]

    def _context(self, depth, in_loop):
        random = self.random
        body = [self._mark(in_loop), *_dedented(self.nested(depth, in_loop)), self._mark(in_loop)]
        random.shuffle(ends := [body[0], body[-1]])
        body = [ends[0], *body[1:-1], ends[1]]
        if random.random() < 0.3 and not self.alarms:
            self.alarms += 1
            body.insert(
                random.choice([1, len(body) - 1]), f"time.sleep(0.002 if {self._test(0)} else 0)"
            )
            lines = ["with time_limit(0.001):", *_indented(body)]
            return ["try:", *_indented(lines), "except TimeoutError:", f"    {self._mark(in_loop)}"]
        manager = self.fill(
            [
                "noting({list})", "noting({list}, ArithmeticError)", "noting({list}, Exception)", "Noting({list}, {test})",
                "contextlib.suppress(Exception)", "murky.Odd()", "noting({list}), Noting({list}, True)",
            ],
            1,
        )  # fmt: skip
        target = random.choice(["", " as tally"]) * manager.startswith(("noting", "Noting"))
        return [f"with {manager}{target}:", *_indented(body)]

    def _table(self, depth, in_loop):
        """Lists inside a list or a dict, at times with an alias that must show their changes."""
        random, d, source = self.random, "d" + self.fresh(), self._list(0)
        cell = random.choice(["D[i - 1][j] + 1", "D[i][j - 1] - 1", "2 * D[i - 1][j - 1] + 1", "max(D[i - 1][j], j)", "D[i][j + 1]"])  # fmt: skip
        alias = random.choice(["", "", "", "R = D[0]", "D[-1] = D[0]", "R = list(D)[0]"])
        forms = [
            ["D = [[0] * (len(S) + 1) for _ in range(len(S) + 1)]", alias, "for i in range(1, len(S) + 1):", "    for j in range(len(S) + 1):", f"        D[i][j] {random.choice(['=', '+='])} {cell}", "D[0][0] = 7", "tally = D[-1][0] + D[-1][-1]"],
            ["D = [[1] * i for i in range(len(S) + 1)]", alias, "for i in range(len(S)):", "    D[i].append(len(D[i + 1]))", "tally = len(D[0]) + len(D[-1])"],
            ["D = defaultdict(list)", "for x in S:", "    D[x > 0].append(1)", "tally = len(D[True]) + 2 * len(D)"],
            ["D = {}", "for x in S:", "    D.setdefault(x > 0, []).append(x)", "tally = len(D.get(False, ()))"],
            ["D = R = [0] * (len(S) + 1)", "for x in S:", "    row = [D[0] + 1]", f"    for j in range(len(S){random.choice(['', ' - 1'])}):", "        row.append(max(row[j], D[j + 1] + (x > 0)))", "    D = row", random.choice(["", "R[-1] = 5"]), "tally = D[-1]"],
        ]  # fmt: skip
        lines = [line for line in random.choice(forms) if line]
        lines += ["tally += R[0]"] * any(line.startswith("R = ") for line in lines)
        names = {"D": d, "R": f"r{d}", "S": source}
        return [re.sub(r"\b[DRS]\b", lambda x: names[x[0]], line) for line in lines]

    def _left_over(self, depth, in_loop):
        """A variable that only some passes assign, and that later ones read."""
        random, name, source = self.random, "v" + self.fresh(), self._list(0)
        value = random.choice(["x", "x + tally", "[x]", "str(x)", source, "murky.same(x)"])
        sets = [f"if {random.choice(['x > 0', 'x', 'tally', 'True'])}:", f"    {name} = {value}"]
        use = random.choice(["tally += @ == 1", "tally = len(@)", "tally += bool(@)", "tally = @"])
        reads = random.choice(
            [
                ["try:", f"    {use}", "except NameError:", "    tally -= 1"],
                [f"if {random.choice(['x <= 0', 'x > 0', 'tally'])}:", f"    {use}"],
            ]
        )
        reads = [line.replace("@", name) for line in reads]
        body = [line for part in random.sample([sets, reads], 2) for line in part]
        lines = [f"for x in tuple({source}):", *_indented(body)]
        if random.random() < 0.3:
            lines = [f"for _ in tuple({self._list(0)}):", *_indented([*lines, f"{name} = 1"])]
        return lines + reads * (random.random() < 0.3 and "x" not in reads[0])

    def _apart(self, depth, in_loop):
        """Work in a pool, in no known order, or on a key that is written out."""
        forms = [
            "with ThreadPoolExecutor(1) as pool: tally = pool.submit(clip, {num}, high={c}).result()",
            "with ThreadPoolExecutor(2) as pool: tally = sum(pool.map(lambda x: 1 / (x - {c}), tuple({list})))",
            "with ThreadPoolExecutor(1) as pool: later = pool.submit(divmod, 1, {int}); tally = 3; later.result()",
            "with ThreadPoolExecutor(1) as pool: pool.submit({list}.append, 1)",
            "tally = len(«1 / (x - 1) for x in «0, {int}, len({list})»»)",
            "tally = any(1 / (x - 2) > 0 for x in «2, {int}, len({list})»)",
            "tally = overlap(({num}, {num}, {num}, {num}), json.loads('[0, 0, 1, 2]' if {test} else '[0.5, -1, 3, 1]'))",
            "tally = max({num}, json.loads(json.dumps({num})))",
            "tally = ast.literal_eval(('A;[1]' if {test} else 'B;x' if {test} else 'C').split(';')[1])[0]",
            "tally = len('%s%%%s' % ({int}, {test})) + sum(map(max, {list}, [1, {int}]))",
            "tally = sum(x * 1e308 for x in {list}) > {c}",
            "tally = ast.literal_eval('[1, 2.5]' if {test} else '(3,)')[{int}]",
        ]
        return [self.fill(forms, 1)]

    def statement(self, depth, in_loop):
        random = self.random
        roll = random.random()
        if roll > 0.75 and depth:
            lines = random.choice([self._table, self._apart, self._left_over])(depth, in_loop)
            caught = [
                "try:",
                *_indented(lines),
                f"except {random.choice(_ERRORS)}:",
                "    tally = -2",
            ]
            return random.choice([lines, caught])
        if roll < 0.3 or not depth:
            return super().statement(depth, in_loop)
        if roll < 0.5:
            return self._context(depth, in_loop)
        lines = [x for _ in range(random.randint(1, 2)) for x in self._unread(1, in_loop)]
        lines += [self._mark(in_loop)] * (random.random() < 0.3)
        for _ in range(random.choice([0, 1, 1, 1, 1, 2])):
            handler = random.choice(["pass", self._mark(in_loop), "tally = 5 + bool(e)"])
            lines = [
                "try:",
                *_indented(lines),
                f"except {random.choice(_ERRORS)} as e:",
                f"    {handler}",
            ]
        return lines


def _indented(lines):
    return [f"    {line}" for line in lines]


def _dedented(lines):
    return [line[4:] for line in lines]
