"""Walks a function and its helpers: an abstract interpreter whose values are the arguments."""

import ast
import functools
import inspect
from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping
from types import FunctionType, MethodType, ModuleType
from typing import Any

from rewardspec.source.definitions import (
    MUTATORS,
    Comprehension,
    Definition,
    definition_of,
    last_name,
)
from rewardspec.source.origin import Origin, origin_of
from rewardspec.trainers.usage.use import Use
from rewardspec.trainers.usage.values import (
    NUMBER,
    UNKNOWN,
    Function,
    Known,
    Many,
    Names,
    Outer,
    Table,
    Tuple,
    Value,
    Values,
    constants_in,
    is_number,
    items_of,
    lookup,
    lose,
    merged,
    treat_as,
    uses_in,
)

_MAX_DEPTH = 8
_MAX_CALLS = 400
_TEXT_METHODS = frozenset(x for x in dir(str) if not hasattr(list, x) and not hasattr(dict, x))
_PATTERN_METHODS = ("search", "match", "fullmatch", "findall", "finditer", "sub", "subn")
_SAME_ITEMS = ("list", "tuple", "sorted", "reversed", "set", "iter", "tqdm")
_NUMERIC = ("abs", "round", "range", "isclose", "exp", "log", "sqrt", "tanh", "floor", "ceil")
_ARITHMETIC = (ast.Sub, ast.Div, ast.FloorDiv, ast.Pow)


class _Reader:
    def __init__(self) -> None:
        self.functions: dict[FunctionType, None] = {}
        self.open: list[Definition] = []
        self.calls = 0
        self.names: Names = ChainMap()
        self.returned: Values = []

    # Calls

    def call(self, callee: Value, args: list[Values], keywords: Table) -> Values | None:
        """None if its source is not the user's to read."""
        if isinstance(callee, Function):
            return self._enter(callee.node, callee.names, [*callee.bound, *args], keywords)
        obj = callee.obj if isinstance(callee, Known) else None
        if type(obj) is MethodType:
            return self.call(Known(obj.__func__), [[Known(obj.__self__)], *args], keywords)
        if type(obj) is functools.partial:
            fixed: dict[str, Values] = {k: [Known(v)] for k, v in obj.keywords.items()}
            bound: list[Values] = [[Known(x)] for x in obj.args]
            given = Table(fixed | keywords.entries, keywords.rest)
            return self.call(Known(obj.func), [*bound, *args], given)
        if function := self._function(obj):
            return self.call(function, args, keywords)
        if isinstance(obj, type) or type(obj) is FunctionType:
            return None
        wrapped = inspect.getattr_static(obj, "__wrapped__", None)
        if method := self._function(inspect.getattr_static(type(obj), "__call__", None)):
            return self.call(method, [[callee], *args], keywords)
        return self.call(Known(wrapped), args, keywords) if wrapped else None

    def _function(self, obj: Any) -> Function | None:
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
        return Function(node, ChainMap(Outer(obj)))  # type: ignore[arg-type]

    def _enter(
        self, node: Definition, outer: Names, args: list[Values], keywords: Table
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
            bound[spec.vararg.arg] = [Tuple(args[len(positional) :])]
        if spec.kwarg:
            bound[spec.kwarg.arg] = [Table(left, keywords.rest)]
        else:
            lose(merged(*left.values()))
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
        return merged(returned)

    def _call(self, node: ast.Call) -> Values:
        name = last_name(node.func)
        receiver = self.value(node.func.value) if isinstance(node.func, ast.Attribute) else None
        args, keywords = self._arguments(node)
        first = args[0] if args else []
        if receiver is None:
            callees = self.value(node.func)
            lose(uses_in(callees))
        else:
            callees = self._attribute([x for x in receiver if isinstance(x, Known)], name)
        results = [self.call(callee, args, keywords) for callee in callees]
        found = merged(*(each or [] for each in results))
        inputs: Values = [x for x in receiver or () if not isinstance(x, Known)]
        for use in uses_in(inputs) if name in MUTATORS else ():
            use.written_into = True
        if results and None not in results and not inputs:
            return found
        tables: Values = [x for x in receiver or () if type(getattr(x, "obj", None)) is dict]
        if tables and len(tables) == len(receiver or ()) and name == "get" and args:
            return merged(lookup(tables, first, required=False), *args[1:])
        if inputs and name in ("get", "pop") and args:
            looked_up = lookup(inputs, first, required=False)
            self._default(looked_up, node.args[1:2])
            return merged(found, looked_up, *args[1:])
        if name in ("append", "add") and inputs and all(isinstance(x, Many) for x in inputs):
            for each in inputs:
                each.items = merged(each.items, first)  # type: ignore[union-attr]
            return []
        if receiver is None and (known := self._builtin(name, args)) is not None:
            for callee in keywords.entries["key"] or [UNKNOWN] if "key" in keywords.entries else ():
                key = self.call(callee, [items_of(first)], Table({}))
                lose(items_of(first) if key is None else key)
            lose(merged(*keywords.entries.values()))
            return known
        if name in ("loads", "literal_eval", "eval") and args:
            found += (use.part("parsed") for use in uses_in(first))
        elif name in _PATTERN_METHODS and args:
            is_module = any(isinstance(x, ModuleType) for x in constants_in(receiver or ()))
            subject = is_module + name.startswith("sub")
            treat_as(str, merged(*args[subject : subject + 1]))
        elif name in _NUMERIC:
            treat_as(float, merged(*args))
            found.append(NUMBER)
        elif name in _TEXT_METHODS:
            treat_as(str, inputs)
            for use in uses_in(inputs if name == "startswith" else ()):
                use.literals += constants_in(first)
        lose([*(receiver or ()), *merged(*args), keywords])
        return found

    def _default(self, values: Values, defaults: list[ast.expr]) -> None:
        """What takes the place of a missing value shows the type of one that is there."""
        for node in defaults:
            for use in uses_in(values):
                use.defaults_to(self._example(node))

    def _example(self, node: ast.expr) -> Any:
        match node:
            case (
                ast.List([item, *_]) | ast.BinOp(ast.List([item]), ast.Mult()) | ast.ListComp(item)
            ):
                return [self._example(item)]
            case ast.List():
                return []
            case ast.Dict():
                return {}
            case ast.Constant() | ast.UnaryOp() | ast.Name() | ast.Attribute():
                return next(iter(constants_in(self.value(node))), None)
        return None

    def _builtin(self, name: str, args: list[Values]) -> Values | None:
        first = args[0] if args else []
        if name == "zip":
            return [Many([Tuple([items_of(each) for each in args])])]
        if name == "enumerate":
            return [Many([Tuple([[NUMBER], items_of(first)])])]
        if name in _SAME_ITEMS:
            return [Many(items_of(first))]
        if name == "next":
            return merged(items_of(first), *args[1:])
        if name == "len":
            for use in uses_in(first):
                use.positions.add(None)
            lose(x for x in first if isinstance(x, Table))
            return [NUMBER]
        if name in ("int", "float"):
            lose(first)
            return [NUMBER]
        if name in ("isinstance", "bool"):
            self._test(first)
            return []
        if name == "getattr" and len(args) > 1 and (names := constants_in(args[1])):
            return merged(*(self._attribute(first, str(x)) for x in names), *args[2:])
        if name == "map":
            mapped = [self.call(x, [items_of(y) for y in args[1:]], Table({})) for x in first]
            if mapped and None not in mapped:
                return [Many(merged(*(each for each in mapped if each)))]
        return None

    def _arguments(self, node: ast.Call) -> tuple[list[Values], Table]:
        args, keywords = [], Table({})
        for arg in node.args:
            if not isinstance(arg, ast.Starred):
                args.append(self.value(arg))
            elif len(spread := self.value(arg.value)) == 1 and isinstance(spread[0], Tuple):
                args += spread[0].parts
            else:
                lose(spread)
        for keyword in node.keywords:
            values = self.value(keyword.value)
            if keyword.arg:
                keywords.entries[keyword.arg] = values
            elif len(values) == 1 and isinstance(table := values[0], Table):
                keywords.entries |= table.entries
                keywords.rest = table.rest or keywords.rest
            else:
                lose(values)
        return args, keywords

    # Expressions

    def _attribute(self, values: Values, name: str) -> Values:
        found: Values = []
        for value in values:
            if isinstance(value, Use):
                found.append(value.attributes.setdefault(name, Use()))
                value.whole |= hasattr(dict, name) or hasattr(list, name)
            elif not isinstance(value, Known):
                lose([value])
            elif name in value.attributes:
                found.append(value.attributes[name])
            else:
                member = inspect.getattr_static(value.obj, name, None)
                on_class = member is inspect.getattr_static(type(value.obj), name, None)
                if type(member) in (staticmethod, classmethod):
                    found.append(Known(getattr(value.obj, name)))
                elif on_class and (method := self._function(member)):
                    found.append(Function(method.node, method.names, [[value]]))
                else:
                    found.append(Known(member))
        return found

    def _test(self, values: Values) -> None:
        for use in uses_in(values):
            use.tested = True

    def _compare(self, left: Values, operator: ast.cmpop, right: Values) -> None:
        if isinstance(operator, ast.Is | ast.IsNot):
            self._test(left + right)
            return
        if isinstance(operator, ast.In | ast.NotIn):
            tables = [each for each in right if isinstance(each, Table)]
            for use in uses_in(right):
                use.asked_for |= {x for x in constants_in(left) if type(x) is str}
            self._test(lookup(list(tables), left, required=False))
            lose(right := [each for each in right if each not in tables])
            for use in uses_in(right):
                use.literals += [x for x in constants_in(left) if type(x) is str]
            right = items_of([each for each in right if not isinstance(each, Use)])
        for one, other in ((left, right), (right, left)):
            for use in uses_in(one):
                use.literals += [x for x in constants_in(other) if type(x) is str]
            if is_number(other) or isinstance(operator, ast.Lt | ast.LtE | ast.Gt | ast.GtE):
                treat_as(float, one)
            lose(one)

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
                for use in uses_in(values := self.value(owner)):
                    use.positions.add(None)
                return [Many(items_of([x])) if isinstance(x, Tuple) else x for x in values]
            case ast.Subscript(owner, key):
                return lookup(self.value(owner), self.value(key) or [NUMBER], required=True)
            case ast.Call():
                return self._call(node)
            case ast.Await(inner):
                return self.value(inner)
            case ast.NamedExpr(target, inner):
                self._assign(target, values := self.value(inner))
                return values
            case ast.BoolOp(joint, options):
                self._test(values := merged(*map(self.value, options)))
                self._default(values, options[-1:] if isinstance(joint, ast.Or) else [])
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
                    isinstance(x, Many) or type(getattr(x, "obj", 0)) is str for x in values
                )
                adds = isinstance(operator, ast.Add) and is_number(values)
                if scales or adds or isinstance(operator, _ARITHMETIC):
                    treat_as(float, values)
                    return [NUMBER]
                lose(values)
                return []
            case ast.Tuple(parts) if not any(isinstance(x, ast.Starred) for x in parts):
                return [Tuple([self.value(each) for each in parts])]
            case ast.List(parts) | ast.Set(parts):
                return [Many(merged(*map(self.value, parts)))]
            case ast.Lambda():
                return self._define(node)
            case _ if isinstance(node, Comprehension):
                return self._comprehension(node)
        for child in ast.iter_child_nodes(node):
            lose(self.value(child))
        return []

    def _comprehension(self, node: Comprehension) -> Values:
        before = dict(self.names.maps[0])
        for loop in node.generators:
            self._assign(loop.target, items_of(self.value(loop.iter)))
            for test in loop.ifs:
                self._test(self.value(test))
        if isinstance(node, ast.DictComp):
            lose(self.value(node.key) + self.value(node.value))
        found = [] if isinstance(node, ast.DictComp) else self.value(node.elt)
        self._join(before)
        return [Many(found)]

    def _define(self, node: Definition) -> Values:
        """It may be handed to a library, so what it does with outer variables counts at once."""
        defaults = [*node.args.defaults, *filter(None, node.args.kw_defaults)]
        lose(merged(*map(self.value, defaults)))
        lose(self._enter(node, self.names, [], Table({})) or [])
        return [Function(node, self.names)]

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
            guarded = [*uses_in(self.names.get(_has_key_if(test, taken), []))]
            for use in guarded:
                use.guards += 1
            found.append(run())
            for use in guarded:
                use.guards -= 1
            ends.append(dict(local))
        self._join(ends[0])
        return merged(*found)

    def _join(self, other: Mapping[str, Values]) -> None:
        for name, values in other.items():
            self.names[name] = merged(self.names.get(name, []), values)

    # Statements

    def _assign(self, target: ast.AST, values: Values) -> None:
        match target:
            case ast.Name(name):
                self.names[name] = values
            case ast.Tuple(parts) | ast.List(parts):
                starred = any(isinstance(each, ast.Starred) for each in parts)
                for use in uses_in(values):
                    use.positions.add(None)
                for k, part in enumerate(parts):
                    self._assign(part, items_of(values, None if starred else k))
            case _:
                lose(values + self._written_into(target))

    def _written_into(self, target: ast.AST) -> Values:
        owners = self.value(getattr(target, "value", ast.Pass()))
        for use in uses_in(owners) if isinstance(target, ast.Subscript | ast.Attribute) else ():
            use.written_into = True
        return owners

    def run(self, statements: Iterable[ast.AST]) -> Values:
        for node in statements:
            match node:
                case ast.Assign(targets, value):
                    values = self.value(value)
                    for target in targets:
                        self._assign(target, values)
                case ast.AnnAssign(target, _, value) if value:
                    self._assign(target, self.value(value))
                case ast.AugAssign() | ast.Delete():
                    for target in node.targets if isinstance(node, ast.Delete) else [node.target]:
                        self._written_into(target)
                    self._perhaps(*([child] for child in ast.iter_child_nodes(node)))
                case ast.Return(value) if value:
                    values = self.value(value) or [UNKNOWN]
                    self.returned = self.returned + values
                case ast.If(test, body, otherwise):
                    run = functools.partial
                    self._branch(test, run(self.run, body), run(self.run, otherwise))
                case ast.FunctionDef() | ast.AsyncFunctionDef():
                    self.names[node.name] = self._define(node)
                case ast.Import() | ast.ImportFrom():
                    for name in (x.asname or x.name.partition(".")[0] for x in node.names):
                        known = constants_in(self.names.get(name, []))
                        if not (len(known) == 1 and isinstance(known[0], ModuleType)):
                            self.names[name] = [UNKNOWN]
                case ast.Nonlocal():
                    lose(merged(*self.names.maps[0].values()))
                case ast.For(target, source, body, otherwise):
                    self._assign(target, items_of(self.value(source)))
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
                    lose(self.value(node))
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


def _has_key_if(test: ast.expr, outcome: bool) -> str:
    """The variable that has a certain key where the test has this outcome, if there is one."""
    match test:
        case ast.Compare(ast.Constant(str()), [ast.In() | ast.NotIn() as op], [ast.Name(name)]):
            return name if isinstance(op, ast.In) is outcome else ""
    return ""


def uses_of(
    function: Callable[..., Any], arguments: Mapping[str, Use | Known], rest: Use | None
) -> list[FunctionType]:
    """Fill in what the function does with each named argument, and with any others.

    Gives the user's functions that it reaches.
    """
    reader = _Reader()
    keywords = Table({name: [use] for name, use in arguments.items()}, rest)
    returned = reader.call(Known(function), [], keywords)
    lose([keywords] if returned is None else returned)
    return list(reader.functions)
