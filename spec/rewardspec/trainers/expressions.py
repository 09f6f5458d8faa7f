"""Evaluates an expression in a partly loaded file, also inside a function that is never called."""

import ast
import copy
import functools
import itertools
import linecache
import sys
from collections.abc import Iterable, Iterator
from types import FunctionType, ModuleType
from typing import Any

from rewardspec.language.errors import Place
from rewardspec.source import heap, variables
from rewardspec.source.definitions import bound_names, declared, names_in, parameters
from rewardspec.source.dependencies import mentions
from rewardspec.trainers import absent, launch, makers
from rewardspec.trainers.errors import Unavailable, failure
from rewardspec.trainers.left_out import Part
from rewardspec.trainers.partial_import import (
    Function,
    PartialModule,
    Progress,
    progress_of,
)
from rewardspec.trainers.slicing import (
    Body,
    Statement,
    attribute_set_by,
    bound_by,
    globals_read_first,
)
from rewardspec.trainers.tokenizer import Tokenizer, is_tokenizer_name

_evaluations: list[tuple[Progress, Part]] = []
"""Those since `parts` was last asked."""


def evaluate(module: ModuleType, expression: ast.expr, within: Function | None = None) -> Any:
    """The value of an expression in a module, or in one of its functions that is not called."""
    progress = progress_of(module)
    body = Body(_opened_around(expression, within.body if within else []))
    kept, _ = body.slice(names[0] for names, _ in mentions(expression))
    last = Statement(ast.copy_location(ast.Expr(expression), expression), sys.maxsize)
    skipped = [each for each in body.statements if each not in kept]
    part = Part(progress.file, progress.tree, progress.names, [*kept, last], skipped, False)
    _evaluations.append((progress, part))
    part.rebound = frozenset(globals_read_first(within, kept) if within else ())
    function = _cut_down(within, kept, expression, part.rebound) if within else None
    dotted = [names for names, _ in mentions(function or expression)]
    progress.provide([*(names[0] for names in dotted), *part.rebound], then=part.ran)
    for names in dotted:
        progress.follow(names)
    progress.fill_for(function or expression)
    read = {names[0] for each in (*kept, last) for names in each.mentions}
    passed = _arguments(module, within, read, part.arguments) if within else {}
    with progress.running():
        if function is None:
            return eval(_compiled(expression), progress.names)
        before = progress.names.get(function.name)
        progress.names["__failed__"] = functools.partial(_failed, progress)
        progress.execute(function, progress.names)
        made = progress.names.pop(function.name)
        progress.names |= {} if before is None else {function.name: before}
        # The file may be asked again, and must not then wrap what is wrapped already.
        originals = {x: progress.names[x] for x in part.rebound if x in progress.names}
        try:
            value, closure = made(**passed)
        finally:
            progress.names |= originals
    part.cells, part.function = heap.cells(closure), function.name
    for name in [*part.arguments]:
        is_kept = heap.content(part.cells[name]) is passed[name]
        if not is_kept or not isinstance(part.arguments[name], ast.Name) or _is_wrapped(within):
            del part.arguments[name]
    return value


def _is_wrapped(function: Function | None) -> bool:
    return function is None or bool(function.decorator_list)


def _opened_around(expression: ast.expr, nodes: list[ast.stmt]) -> Iterator[ast.stmt]:
    """The block that the expression lies in stands for its `try` or `if`, which also trains."""
    for node in nodes:
        blocks = [node.body, node.orelse] if isinstance(node, ast.Try | ast.If) else []
        blocks += [node.body] if isinstance(node, ast.With) else []
        holding = (x for x in blocks if any(expression in ast.walk(each) for each in x))
        block = next(holding, None)
        if block and isinstance(node, ast.Try):
            block = [*node.body, *node.orelse]
        yield from _opened_around(expression, block) if block else [node]


def _calls_of(function: Function, tree: ast.Module) -> Iterator[tuple[ast.Call, Function | None]]:
    for top in (x for x in tree.body if x is not function and not isinstance(x, ast.ClassDef)):
        for node in ast.walk(top):
            if isinstance(node, ast.Call) and getattr(node.func, "id", None) == function.name:
                yield node, top if isinstance(top, Function) else None


_entered: list[Function] = []


def _arguments(
    module: ModuleType, function: Function, read: set[str], evaluated: dict[str, ast.expr]
) -> dict[str, Any]:
    """What the file's one call of a function passes, of what is read; else its defaults."""
    progress, spec = progress_of(module), function.args
    place = Place(progress.file, function.lineno)
    positional = [each.arg for each in (*spec.posonlyargs, *spec.args)]
    required = positional[: len(positional) - len(spec.defaults)]
    required += (x.arg for x, y in zip(spec.kwonlyargs, spec.kw_defaults, strict=True) if not y)
    why = f"{place}: it depends on `{{}}`, an argument of {function.name}(); write its value into the target"
    passed: dict[str, Any] = {name: Unavailable(why.format(name)) for name in required}
    calls = list(_calls_of(function, progress.tree))
    if len(calls) != 1 or function in _entered:
        for name in read.intersection(required) if launch.current.may_guess else ():
            passed[name], notes = _guess(module, function, name, why.format(name))
            progress.stood_in |= dict.fromkeys(notes)
        return passed
    [(call, caller)] = calls
    in_order = itertools.takewhile(lambda each: not isinstance(each, ast.Starred), call.args)
    written = dict(zip(positional, in_order, strict=False))
    written |= {each.arg: each.value for each in call.keywords if each.arg}
    _entered.append(function)
    try:
        for name in (x.arg for x in parameters(function) if x.arg in read and x.arg in written):
            try:
                passed[name] = evaluate(module, written[name], caller)
                evaluated[name] = written[name]
            except (Exception, SystemExit) as error:
                passed[name] = Unavailable(failure(error, Place(progress.file, call.lineno)))
    finally:
        _entered.pop()
    return passed


def _guess(module: ModuleType, function: Function, name: str, why: str) -> makers.Made:
    progress = progress_of(module)
    classes = (x for x in progress.tree.body if isinstance(x, ast.ClassDef) and function in x.body)
    if name == "self" and (owner := next(classes, None)):
        cls = getattr(module, owner.name)
        made = makers.instance_of(cls) if isinstance(cls, type) else makers.Made(cls)
        note = f"`self` is {owner.name}() as it is made, before any of its methods has run"
        return makers.Made(made.value, (*made.stood_in, note))
    return makers.argument_for(name, None, progress.file, why)


def set_up_globals(functions: Iterable[FunctionType]) -> None:
    """Give each global that they read, and that only the script's set-up assigns, its value."""
    reached = {each.__name__: each for each in functions}
    for function in reached.values():
        module = sys.modules.get(function.__globals__.get("__name__", ""))
        if not isinstance(module, PartialModule):
            continue
        progress = progress_of(module)
        definitions = [x for x in progress.tree.body if isinstance(x, Function)]
        for name in sorted(names_in(function.__code__)):
            setters = [x for x in definitions if name in declared(x, ast.Global)]
            setters = [x for x in setters if name in Body(x.body).binders]
            is_unset = progress.names.get(name) is None
            if is_unset and len(setters) == 1 and setters[0].name not in reached:
                _set_up(module, name, setters[0])


def _set_up(module: ModuleType, name: str, setter: Function) -> None:
    progress = progress_of(module)
    place = Place(progress.file, setter.lineno)
    try:
        value = evaluate(module, ast.copy_location(ast.Name(name, ast.Load()), setter), setter)
    except (Exception, SystemExit) as error:
        value = Unavailable(f"`{name}` is set by {setter.name}(), and {failure(error, place)}")
    if isinstance(value, Unavailable | Tokenizer) and is_tokenizer_name(name):
        progress.names[name], progress.stood_in[Tokenizer.note(name)] = Tokenizer(), None
    elif not isinstance(value, Unavailable):
        progress.names[name] = value
        progress.notes[f"`{name}` is what {setter.name}() sets it to ({place})"] = None
    else:
        progress.names.setdefault(name, value)


def _compiled(expression: ast.expr) -> Any:
    """Its text is kept under a name of its own, so that the prover can read a lambda in it."""
    text = ast.unparse(expression) + "\n"
    name = f"<target {text.strip()}>.py"
    linecache.cache[name] = len(text), None, [text], name
    return compile(text, name, "eval", dont_inherit=True)


def _cut_down(
    function: Function, kept: list[Statement], expression: ast.expr, rebound: frozenset[str]
) -> ast.FunctionDef:
    """A function of only these statements. It gives the expression, and a closure of its variables."""
    own = {x.arg for x in parameters(function)}.union(*(each.binds for each in kept))
    closure = ast.parse(f"lambda: [{', '.join(sorted(own & bound_names(function)))}]", mode="eval")
    cut = ast.parse(f"def {function.name}(): pass").body[0]
    assert isinstance(cut, ast.FunctionDef)
    cut.args = copy.deepcopy(function.args)
    cut.args.args[:0], cut.args.posonlyargs = cut.args.posonlyargs, []
    for parameter in ast.walk(cut.args):
        if isinstance(parameter, ast.arg):
            parameter.annotation = None
    result = ast.Tuple([expression, closure.body], ast.Load())
    cut.body = [*(_tolerant(each.node, own) for each in kept), ast.Return(result)]
    cut.body[:0] = [ast.Global(sorted(rebound))] if rebound else []
    return ast.copy_location(cut, function)


def _tolerant(node: ast.stmt, own: set[str]) -> ast.stmt:
    """As at the top of a file, a value that cannot be made here is an error only once it is used."""
    if isinstance(node, ast.If):
        branches = ([_tolerant(each, own) for each in block] for block in (node.body, node.orelse))
        return ast.copy_location(ast.If(node.test, *branches), node)
    statement = Body([node]).statements[0]
    lost = [*bound_by(node), *statement.changes]
    if attribute := attribute_set_by(node):
        lost = [".".join(attribute)]
    elif _only_binds(node):
        lost = list(bound_by(node))
    elif not lost or statement.changes - own or isinstance(node, Function | ast.ClassDef):
        return node
    text, line = ast.unparse(node), node.lineno
    handler = "".join(f"{x} = __failed__({x!r}, {text!r}, {line}, __e); " for x in lost)
    [attempt] = ast.parse(f"try: pass\nexcept Exception as __e: {handler}").body
    assert isinstance(attempt, ast.Try)
    attempt.body = [node]
    return attempt


def _only_binds(node: ast.stmt) -> bool:
    targets = node.targets if isinstance(node, ast.Assign) else []
    parts = [x for each in targets for x in getattr(each, "elts", [each])]
    is_plain = bool(parts) and all(isinstance(each, ast.Name) for each in parts)
    return is_plain or isinstance(node, ast.Import | ast.ImportFrom)


def _failed(progress: Progress, name: str, text: str, line: int, error: Exception) -> Any:
    why = variables.hidden(failure(error, Place(progress.file, line)))
    node = ast.parse(text).body[0]
    value, note = absent.stand_in_for(name, node, why)
    if not (_only_binds(node) or attribute_set_by(node)):
        note = why  # what it would have changed may have another name too
    progress.notes[why] = None
    progress.stood_in |= {note: None} if note else {}
    return value


def function_binding(module: ModuleType, name: str) -> Function | None:
    """The one function in which a name that the module lacks is defined, if there is one."""
    progress = progress_of(module)
    if name in progress.body.binders or name in progress.names:
        return None
    found = [x for x in functions_in(progress.tree) if name in bound_names(x)]
    found = [x for x in found if name in Body(x.body).binders]
    defining = [x for x in found if any(getattr(y, "name", None) == name for y in ast.walk(x))]
    found = defining or found
    found = [x for x in found if x in progress.tree.body] or found
    return found[0] if len(found) == 1 else None


def functions_in(tree: ast.Module) -> list[Function]:
    """Those at the top of a file, and the methods of its classes."""
    members = (x for each in tree.body if isinstance(each, ast.ClassDef) for x in each.body)
    return [each for each in (*tree.body, *members) if isinstance(each, Function)]


def parts() -> list[Part]:
    """Every body that has run only in part: of modules, and of functions in the latest targets."""
    modules = [x for x in list(sys.modules.values()) if isinstance(x, PartialModule)]
    partial = [vars(x)["__progress__"] for x in modules if "__progress__" in vars(x)]
    files = {each.file: each for each in (*(x for x, _ in _evaluations), *partial)}
    found = [*(each.part for each in files.values()), *(part for _, part in _evaluations)]
    _evaluations.clear()
    return found
