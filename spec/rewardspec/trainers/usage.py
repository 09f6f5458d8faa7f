"""Reads from a reward's source what it does with each argument.

An untyped reward says what it expects only by how it uses it: `c[0]["content"]` wants messages,
`kwargs["level"]` wants a column, `abs(x - key)` wants a number. This follows each argument through
assignments, loops, `zip` and the user's helpers. Whatever it cannot follow is marked as used whole,
so that "reads only these parts" errs on the safe side.
"""

import ast
import builtins
import contextlib
import functools
import inspect
from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from types import FunctionType, MethodType, ModuleType
from typing import Any

from rewardspec.source.definitions import Comprehension, Definition, definition_of
from rewardspec.source.origin import Origin, origin_of

_MAX_DEPTH = 8
_MAX_CALLS = 400
_TEXT_METHODS = frozenset(x for x in dir(str) if not hasattr(list, x) and not hasattr(dict, x))
_PATTERN_METHODS = ("search", "match", "fullmatch", "findall", "finditer", "sub", "subn")
_SAME_ITEMS = ("list", "tuple", "sorted", "reversed", "set", "iter", "tqdm")
_NUMERIC = ("abs", "round", "range", "isclose", "exp", "log", "sqrt", "tanh", "floor", "ceil")
_ARITHMETIC = (ast.Sub, ast.Div, ast.FloorDiv, ast.Pow)


@dataclass(eq=False)
class Use:
    """What is done with one argument, or with one part of it."""

    keys: dict[str, "Use"] = field(default_factory=dict)
    attributes: dict[str, "Use"] = field(default_factory=dict)
    positions: set[int | None] = field(default_factory=set)
    """The indexes at which it is read as a list. None stands for any."""
    kinds: set[type] = field(default_factory=set)
    """`str` or `float`, where an operation takes nothing else."""
    literals: list[Any] = field(default_factory=list)
    """The constants that it is compared with."""
    whole: bool = False
    tested: bool = False
    """Whether its truth or its type is asked for."""
    required: bool = False
    """For a key: whether its absence raises."""
    hint: Any = None
    """Its declared type."""
    written: str | None = None
    """The type that the user gave it with `--type`, as they wrote it."""
    item: "Use | None" = None
    parsed: "Use | None" = None
    """What is done with the JSON that it holds."""
    as_text: "Use | None" = None
    """What is done with it once it is known to be a string."""

    def part(self, name: str) -> "Use":
        if getattr(self, name) is None:
            setattr(self, name, Use())
        return getattr(self, name)  # type: ignore[no-any-return]

    def key(self, name: str, required: bool = False) -> "Use":
        use = self.keys.setdefault(name, Use())
        use.required |= required
        return use

    def at(self, position: int | None) -> "Use":
        self.positions.add(position)
        return self.part("item")

    @property
    def is_read(self) -> bool:
        parts = (self.keys, self.attributes, self.positions, self.kinds, self.parsed)
        return self.whole or self.tested or any(parts)

    def absorb(self, other: "Use") -> None:
        """Add what another function does with the same value."""
        for mine, theirs in ((self.keys, other.keys), (self.attributes, other.attributes)):
            for name, use in theirs.items():
                mine.setdefault(name, Use()).absorb(use)
        for name in ("item", "parsed", "as_text"):
            if getattr(other, name):
                self.part(name).absorb(getattr(other, name))
        self.positions |= other.positions
        self.kinds |= other.kinds
        self.literals += other.literals
        self.whole |= other.whole
        self.tested |= other.tested
        self.required |= other.required
        self.hint = self.hint or other.hint
        self.written = self.written or other.written


@dataclass(eq=False)
class _Many:
    items: "Values"


@dataclass(eq=False)
class _Tuple:
    parts: list["Values"]


@dataclass(eq=False)
class _Table:
    """A dict of keyword arguments. `rest` stands for those that the caller may add."""

    entries: dict[str, "Values"]
    rest: Use | None = None


@dataclass(eq=False)
class Known:
    """An object that exists before the call. Some of its attributes may be arguments."""

    obj: Any
    attributes: dict[str, Use] = field(default_factory=dict)


@dataclass(eq=False)
class _Function:
    node: Definition
    names: "Names"
    bound: list["Values"] = field(default_factory=list)


Value = Use | _Many | _Tuple | _Table | Known | _Function
Values = list[Value]
"""Each thing that an expression may stand for. Those that hold no argument are mostly left out."""
Names = ChainMap[str, Values]
_NUMBER = Known(0.5)


class _Outer(Mapping[str, Values]):
    """A function's closure and globals."""

    def __init__(self, function: FunctionType) -> None:
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        closure = {}
        for name, cell in cells:
            with contextlib.suppress(ValueError):  # a cell that is still empty
                closure[name] = cell.cell_contents
        self.names = ChainMap(closure, function.__globals__, vars(builtins))

    def __getitem__(self, name: str) -> Values:
        return [Known(self.names[name])]

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)


def _uses(values: Iterable[Value]) -> Iterator[Use]:
    return (each for each in values if isinstance(each, Use))


def _constants(values: Iterable[Value]) -> list[Any]:
    return [each.obj for each in values if isinstance(each, Known) and each is not _NUMBER]


def _is_number(values: Values) -> bool:
    return any(isinstance(x, Known) and type(x.obj) in (int, float) for x in values)


def _merged(*groups: Values) -> Values:
    return list(dict.fromkeys(value for group in groups for value in group))


def _items(values: Values, position: int | None = None) -> Values:
    found: Values = []
    for value in values:
        match value:
            case Use():
                found.append(value.at(position))
            case _Many(items):
                found += items
            case _Tuple(parts) if position is not None and -len(parts) <= position < len(parts):
                found += parts[position]
            case _Tuple(parts):
                found += _merged(*parts)
            case Known(obj) if type(obj) in (list, tuple, set, frozenset, dict):
                found += map(Known, list(obj)[:40])
            case _Table():
                _lose([value])
    return found


def _lose(values: Iterable[Value], seen: set[Value] | None = None) -> None:
    """These go where they are not followed."""
    seen = set() if seen is None else seen
    for value in values:
        if value in seen:
            continue
        seen.add(value)
        match value:
            case Use():
                value.whole = True
            case _Many(items):
                _lose(items, seen)
            case _Tuple(parts):
                _lose(_merged(*parts), seen)
            case _Table(entries, rest):
                _lose(_merged(*entries.values(), [rest] if rest else []), seen)
            case Known(_, attributes):
                _lose(attributes.values(), seen)


def _treat_as(kind: type, values: Values) -> None:
    for use in _uses(values):
        use.kinds.add(kind)
    _lose(values)


def _lookup(values: Values, keys: Values, required: bool) -> Values:
    """`values[keys]`."""
    known = _constants(keys)
    names = [key for key in known if type(key) is str] if len(known) == len(keys) else []
    found: Values = []
    for value in values:
        if isinstance(value, Use) and names:
            found += (value.key(name, required and len(names) == 1) for name in names)
        elif isinstance(value, _Table) and names:
            for name in names:
                rest: Values = [value.rest.key(name, required)] if value.rest else []
                found += value.entries.get(name, rest)
        elif isinstance(value, Known) and type(value.obj) is dict:
            chosen = [value.obj[x] for x in names if x in value.obj] or list(value.obj.values())
            found += map(Known, chosen[:40])
            for use in _uses(keys):
                use.literals += list(value.obj)[:40]
        elif len(keys) == 1 and known and type(known[0]) is int:
            found += _items([value], known[0])
        else:
            found += _items([value])
            if not required:
                _lose([value])
    _lose(keys)
    return found


class _Reader:
    def __init__(self) -> None:
        self.functions: dict[FunctionType, None] = {}
        self.open: list[Definition] = []
        self.calls = 0
        self.names: Names = ChainMap()
        self.returned: Values = []

    # Calls

    def call(self, callee: Value, args: list[Values], keywords: _Table) -> Values | None:
        """None if its source is not the user's to read."""
        if isinstance(callee, _Function):
            return self._enter(callee.node, callee.names, [*callee.bound, *args], keywords)
        obj = callee.obj if isinstance(callee, Known) else None
        if type(obj) is MethodType:
            return self.call(Known(obj.__func__), [[Known(obj.__self__)], *args], keywords)
        if type(obj) is functools.partial:
            fixed: dict[str, Values] = {k: [Known(v)] for k, v in obj.keywords.items()}
            bound: list[Values] = [[Known(x)] for x in obj.args]
            given = _Table(fixed | keywords.entries, keywords.rest)
            return self.call(Known(obj.func), [*bound, *args], given)
        if function := self._function(obj):
            return self.call(function, args, keywords)
        if isinstance(obj, type) or type(obj) is FunctionType:
            return None
        if wrapped := inspect.getattr_static(obj, "__wrapped__", None):
            return self.call(Known(wrapped), args, keywords)
        method = self._function(inspect.getattr_static(type(obj), "__call__", None))
        return self.call(method, [[callee], *args], keywords) if method else None

    def _function(self, obj: Any) -> _Function | None:
        if type(obj) is not FunctionType:
            return None
        home = obj.__globals__.get("__name__", "").partition(".")[0]
        near = {each.__globals__.get("__name__", "").partition(".")[0] for each in self.functions}
        origin = origin_of(obj.__code__.co_filename)
        if self.functions and origin is not Origin.USER and home not in near:
            return None
        if (node := definition_of(obj)) is None:
            return None
        self.functions[obj] = None
        return _Function(node, ChainMap(_Outer(obj)))  # type: ignore[arg-type]

    def _enter(
        self, node: Definition, outer: Names, args: list[Values], keywords: _Table
    ) -> Values | None:
        self.calls += 1
        if node in self.open or len(self.open) > _MAX_DEPTH or self.calls > _MAX_CALLS:
            return None
        spec, left = node.args, dict(keywords.entries)
        positional = [each.arg for each in (*spec.posonlyargs, *spec.args)]
        bound = dict(zip(positional, args, strict=False))
        optional = positional[len(positional) - len(spec.defaults) :]
        optional += [x.arg for x, y in zip(spec.kwonlyargs, spec.kw_defaults, strict=True) if y]
        for name in (*positional[len(args) :], *(each.arg for each in spec.kwonlyargs)):
            if name in left or not keywords.rest:
                bound[name] = left.pop(name, [])
            else:
                bound[name] = [keywords.rest.key(name, name not in optional)]
        if spec.vararg:
            bound[spec.vararg.arg] = [_Tuple(args[len(positional) :])]
        if spec.kwarg:
            bound[spec.kwarg.arg] = [_Table(left, keywords.rest)]
        else:
            _lose(_merged(*left.values()))
        before = self.names, self.returned
        self.names, self.returned = outer.new_child(bound), []
        self.open.append(node)
        if isinstance(node, ast.Lambda):
            self.returned = self.value(node.body)
        else:
            self.run(node.body)
        self.open.pop()
        returned = self.returned
        self.names, self.returned = before
        return _merged(returned)

    def _call(self, node: ast.Call) -> Values:
        name = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
        receiver = self.value(node.func.value) if isinstance(node.func, ast.Attribute) else None
        args, keywords = self._arguments(node)
        first = args[0] if args else []
        if receiver is None:
            callees = self.value(node.func)
        else:
            callees = self._attribute([x for x in receiver if isinstance(x, Known)], name)
        results = [self.call(callee, args, keywords) for callee in callees]
        found = _merged(*(each for each in results if each))
        inputs: Values = [x for x in receiver or () if not isinstance(x, Known)]
        if results and None not in results and not inputs:
            return found
        if inputs and name in ("get", "pop") and args:
            return _merged(found, _lookup(inputs, first, required=False), *args[1:])
        if name in ("append", "add") and inputs and all(isinstance(x, _Many) for x in inputs):
            for each in inputs:
                each.items = _merged(each.items, first)  # type: ignore[union-attr]
            return []
        if receiver is None and (known := self._builtin(name, args)) is not None:
            _lose(_merged(*keywords.entries.values()))
            return known
        if name in ("loads", "literal_eval", "eval") and args:
            found += (use.part("parsed") for use in _uses(first))
        elif name in _PATTERN_METHODS and args:
            is_module = any(isinstance(x, ModuleType) for x in _constants(receiver or ()))
            subject = is_module + name.startswith("sub")
            _treat_as(str, _merged(*args[subject : subject + 1]))
        elif name in _NUMERIC:
            _treat_as(float, _merged(*args))
            found.append(_NUMBER)
        elif name in _TEXT_METHODS:
            _treat_as(str, inputs)
            for use in _uses(inputs if name == "startswith" else ()):
                use.literals += _constants(first)
        _lose([*(receiver or ()), *_merged(*args), keywords])
        return found

    def _builtin(self, name: str, args: list[Values]) -> Values | None:
        first = args[0] if args else []
        if name == "zip":
            return [_Many([_Tuple([_items(each) for each in args])])]
        if name == "enumerate":
            return [_Many([_Tuple([[_NUMBER], _items(first)])])]
        if name in _SAME_ITEMS:
            return [_Many(_items(first))]
        if name == "next":
            return _merged(_items(first), *args[1:])
        if name == "len":
            for use in _uses(first):
                use.positions.add(None)
            _lose(x for x in first if isinstance(x, _Table))
            return [_NUMBER]
        if name in ("int", "float"):
            _lose(first)
            return [_NUMBER]
        if name in ("isinstance", "bool"):
            self._test(first)
            return []
        if name == "getattr" and len(args) > 1 and (names := _constants(args[1])):
            return _merged(*(self._attribute(first, str(x)) for x in names), *args[2:])
        if name == "map":
            mapped = [self.call(x, [_items(y) for y in args[1:]], _Table({})) for x in first]
            if mapped and None not in mapped:
                return [_Many(_merged(*(each for each in mapped if each)))]
        return None

    def _arguments(self, node: ast.Call) -> tuple[list[Values], _Table]:
        args, keywords = [], _Table({})
        for arg in node.args:
            if not isinstance(arg, ast.Starred):
                args.append(self.value(arg))
            elif len(spread := self.value(arg.value)) == 1 and isinstance(spread[0], _Tuple):
                args += spread[0].parts
            else:
                _lose(spread)
        for keyword in node.keywords:
            values = self.value(keyword.value)
            if keyword.arg:
                keywords.entries[keyword.arg] = values
            elif len(values) == 1 and isinstance(table := values[0], _Table):
                keywords.entries |= table.entries
                keywords.rest = table.rest or keywords.rest
            else:
                _lose(values)
        return args, keywords

    # Expressions

    def _attribute(self, values: Values, name: str) -> Values:
        found: Values = []
        for value in values:
            if isinstance(value, Use):
                found.append(value.attributes.setdefault(name, Use()))
                value.whole |= hasattr(dict, name) or hasattr(list, name)
            elif not isinstance(value, Known):
                _lose([value])
            elif name in value.attributes:
                found.append(value.attributes[name])
            else:
                member = inspect.getattr_static(value.obj, name, None)
                on_class = member is inspect.getattr_static(type(value.obj), name, None)
                if type(member) in (staticmethod, classmethod):
                    found.append(Known(getattr(value.obj, name)))
                elif on_class and (method := self._function(member)):
                    found.append(_Function(method.node, method.names, [[value]]))
                else:
                    found.append(Known(member))
        return found

    def _test(self, values: Values) -> None:
        for use in _uses(values):
            use.tested = True

    def _compare(self, left: Values, operator: ast.cmpop, right: Values) -> None:
        if isinstance(operator, ast.Is | ast.IsNot):
            self._test(left + right)
            return
        if isinstance(operator, ast.In | ast.NotIn):
            tables = [each for each in right if isinstance(each, _Table)]
            self._test(_lookup(list(tables), left, required=False))
            _lose(right := [each for each in right if each not in tables])
            for use in _uses(right):
                use.literals += [x for x in _constants(left) if type(x) is str]
            right = _items([each for each in right if not isinstance(each, Use)])
        for one, other in ((left, right), (right, left)):
            for use in _uses(one):
                use.literals += [x for x in _constants(other) if type(x) is str]
            if _is_number(other) or isinstance(operator, ast.Lt | ast.LtE | ast.Gt | ast.GtE):
                _treat_as(float, one)
            _lose(one)

    def value(self, node: ast.AST) -> Values:
        match node:
            case ast.Constant(constant):
                return [Known(constant)]
            case ast.UnaryOp(ast.USub(), ast.Constant(int(number))):
                return [Known(-number)]
            case ast.Name(name):
                return self.names.get(name, [])
            case ast.Attribute(owner, name):
                return self._attribute(self.value(owner), name)
            case ast.Subscript(owner, ast.Slice() as bounds):
                self.value(bounds)
                for use in _uses(values := self.value(owner)):
                    use.positions.add(None)
                return [_Many(_items([x])) if isinstance(x, _Tuple) else x for x in values]
            case ast.Subscript(owner, key):
                return _lookup(self.value(owner), self.value(key) or [_NUMBER], required=True)
            case ast.Call():
                return self._call(node)
            case ast.Await(inner):
                return self.value(inner)
            case ast.NamedExpr(target, inner):
                self._assign(target, values := self.value(inner))
                return values
            case ast.BoolOp(_, options):
                self._test(values := _merged(*map(self.value, options)))
                return values
            case ast.UnaryOp(ast.Not(), inner):
                self._test(self.value(inner))
                return []
            case ast.IfExp(test, body, otherwise):
                return self._branch(test, lambda: self.value(body), lambda: self.value(otherwise))
            case ast.Compare(left, operators, rights):
                sides = [self.value(each) for each in (left, *rights)]
                for k, operator in enumerate(operators):
                    self._compare(sides[k], operator, sides[k + 1])
                return []
            case ast.BinOp(left, operator, right):
                values = self.value(left) + self.value(right)
                scales = isinstance(operator, ast.Mult) and not any(
                    isinstance(x, _Many) or type(getattr(x, "obj", 0)) is str for x in values
                )
                adds = isinstance(operator, ast.Add) and _is_number(values)
                if scales or adds or isinstance(operator, _ARITHMETIC):
                    _treat_as(float, values)
                    return [_NUMBER]
                _lose(values)
                return []
            case ast.Tuple(parts) if not any(isinstance(x, ast.Starred) for x in parts):
                return [_Tuple([self.value(each) for each in parts])]
            case ast.List(parts) | ast.Set(parts):
                return [_Many(_merged(*map(self.value, parts)))]
            case ast.Lambda():
                return self._define(node)
            case _ if isinstance(node, Comprehension):
                return self._comprehension(node)
        for child in ast.iter_child_nodes(node):
            _lose(self.value(child))
        return []

    def _comprehension(self, node: Comprehension) -> Values:
        before = dict(self.names.maps[0])
        for loop in node.generators:
            self._assign(loop.target, _items(self.value(loop.iter)))
            for test in loop.ifs:
                self._test(self.value(test))
        if isinstance(node, ast.DictComp):
            _lose(self.value(node.key) + self.value(node.value))
        found = [] if isinstance(node, ast.DictComp) else self.value(node.elt)
        self._join(before)
        return [_Many(found)]

    def _define(self, node: Definition) -> Values:
        """It may be handed to a library, so what it does with outer variables counts at once."""
        defaults = [*node.args.defaults, *filter(None, node.args.kw_defaults)]
        _lose(_merged(*map(self.value, defaults)))
        _lose(self._enter(node, self.names, [], _Table({})) or [])
        return [_Function(node, self.names)]

    def _branch(
        self, test: ast.expr, body: Callable[[], Values], otherwise: Callable[[], Values]
    ) -> Values:
        self._test(self.value(test))
        local = self.names.maps[0]
        before, ends, found = dict(local), [], []
        for taken, run in ((True, body), (False, otherwise)):
            local.update(before)
            if name := _text_if(test, taken):
                known = self.names.get(name, [])
                local[name] = [x.part("as_text") if isinstance(x, Use) else x for x in known]
            found += run()
            ends.append(dict(local))
        self._join(ends[0])
        return found

    def _join(self, other: Mapping[str, Values]) -> None:
        for name, values in other.items():
            self.names[name] = _merged(self.names.maps[0].get(name, []), values)

    # Statements

    def _assign(self, target: ast.AST, values: Values) -> None:
        match target:
            case ast.Name(name):
                self.names[name] = values
            case ast.Tuple(parts) | ast.List(parts):
                starred = any(isinstance(each, ast.Starred) for each in parts)
                for use in _uses(values):
                    use.positions.add(None)
                for k, part in enumerate(parts):
                    self._assign(part, _items(values, None if starred else k))
            case _:
                _lose(values + self.value(getattr(target, "value", ast.Pass())))

    def run(self, statements: Iterable[ast.AST]) -> Values:
        for node in statements:
            match node:
                case ast.Assign(targets, value):
                    values = self.value(value)
                    for target in targets:
                        self._assign(target, values)
                case ast.AnnAssign(target, _, value) if value:
                    self._assign(target, self.value(value))
                case ast.Return(value) if value:
                    values = self.value(value)
                    self.returned = self.returned + values
                case ast.If(test, body, otherwise):
                    run = functools.partial
                    self._branch(test, run(self.run, body), run(self.run, otherwise))
                case ast.FunctionDef() | ast.AsyncFunctionDef():
                    self.names[node.name] = self._define(node)
                case ast.Nonlocal():
                    _lose(_merged(*self.names.maps[0].values()))
                case ast.For(target, source, body, otherwise):
                    self._assign(target, _items(self.value(source)))
                    self._perhaps(
                        body, body, otherwise
                    )  # twice, for what one round leaves the next
                case ast.While(test, body, otherwise):
                    self._perhaps([test, *body], [test, *body], otherwise)
                case ast.Expr(value):
                    self.value(value)
                case ast.stmt() | ast.excepthandler() | ast.match_case():
                    self._perhaps(*([child] for child in ast.iter_child_nodes(node)))
                case _:
                    _lose(self.value(node))
        return []

    def _perhaps(self, *blocks: Iterable[ast.AST]) -> None:
        for block in blocks:
            before = dict(self.names.maps[0])
            self.run(block)
            self._join(before)


def _text_if(test: ast.expr, outcome: bool) -> str | None:
    """The variable that is a string, and not a list, where the test has this outcome."""
    match test:
        case ast.UnaryOp(ast.Not(), inner):
            return _text_if(inner, not outcome)
        case ast.Call(ast.Name("isinstance"), [ast.Name(name), ast.Name(kind)]):
            return name if kind == ("str" if outcome else "list") else None
    return None


def uses_of(
    function: Callable[..., Any], arguments: Mapping[str, Use | Known], rest: Use | None
) -> list[FunctionType]:
    """Fill in what the function does with each named argument, and with any others.

    Gives the user's functions that it reaches.
    """
    reader = _Reader()
    keywords = _Table({name: [use] for name, use in arguments.items()}, rest)
    returned = reader.call(Known(function), [], keywords)
    _lose([keywords] if returned is None else returned)
    return list(reader.functions)
