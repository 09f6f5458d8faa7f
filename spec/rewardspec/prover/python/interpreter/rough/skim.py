"""Searches code that cannot be read for all that it can reach, bind and return. Nothing is run."""

import ast
import re
from types import FunctionType, MethodType, ModuleType
from typing import Any

from rewardspec.language.errors import Unsupported
from rewardspec.prover.python.interpreter import attributes, calls
from rewardspec.prover.python.interpreter.rough import libraries, outcomes, results, skim_statements
from rewardspec.prover.python.interpreter.rough.reach import Reach, is_searched
from rewardspec.prover.python.interpreter.rough.scope import NESTED, Scope, Use
from rewardspec.prover.python.state import outer, scopes, writers
from rewardspec.prover.python.state.constants import lift
from rewardspec.prover.python.state.machine import Machine
from rewardspec.prover.python.state.scopes import Frame
from rewardspec.prover.python.state.values import (
    NONE,
    UNBOUND,
    UNSET,
    Cell,
    Const,
    Rec,
    Ref,
    Seq,
    Value,
    options,
)
from rewardspec.source import definitions, heap
from rewardspec.source.origin import Origin


class Skim:
    def __init__(self, m: Machine) -> None:
        self.m = m
        self.reach = Reach(m, self.function)
        self.top = Scope(m.frames[-1], frozenset(), outlives_frame=True)
        self.cells: dict[str, Cell] = {}
        """The variables of running frames that the code assigns."""
        self.read_early: set[str] = set()
        """Those of them that it may read before it assigns them."""
        self.scopes = [self.top]
        self.functions: dict[tuple[int, int], Scope] = {}
        self.open: list[Scope] = []
        self.callees: dict[tuple[Scope, ast.Call], Scope | Value] = {}
        self.may_not_end = False

    def code(self, node: ast.stmt | ast.expr) -> None:
        """A part of the function that is running."""
        self.top.names = definitions.bound_in(node)
        for name in self.top.names:
            scopes.check_name(name)
            if not isinstance(owner := self.top.frame.owner(name), Frame):
                raise Unsupported(f"`{name}` is state that outlives the call", scopes.PASS_IT_IN)
            self.cells[name] = owner.serial, name
        if isinstance(node, ast.stmt):
            skim_statements.statement(self, self.top, node)
        else:
            self.expression(self.top, node)

    def finish(self) -> None:
        """Draw the conclusions that need all the code."""
        for scope in self.scopes:
            if any(scope.bindings.get(name) for name in scope.fixed):
                raise Unsupported("a variable that holds code is assigned again")
            for name in scope.changed:
                self.reach.changes_own = True
                self.reach.changes |= not outcomes.is_new(self, scope, name)
        if self.may_not_end:
            self.m.notes[f"the code at {self.reach.where} comes to an end"] = None

    # Functions

    def function(self, callee: Value, receiver: Value | None = None) -> Scope:
        """One of the user's, which has no closure in a running frame."""
        assert isinstance(callee, Const)
        function: FunctionType = callee.obj
        identity = receiver.obj if isinstance(receiver, Const) else receiver
        if known := self.functions.get(key := (id(function), id(identity))):
            self.may_not_end |= known in self.open
            return known
        module, node = definitions.running_source(function)
        writers.cover_module_of(function)
        scope = self.functions[key] = Scope(
            Frame(function, module, frozenset()), definitions.bound_names(node)
        )
        for name, default in heap.defaults(function).items():
            self.reach.take(outer.default(self.m, function, name, default))
        first = [*node.args.posonlyargs, *node.args.args][:1]
        if receiver and first and self._has_members(receiver):
            scope.fixed[first[0].arg] = receiver
        elif receiver:
            self.reach.take(receiver)
        self._body(scope, node)
        return scope

    def closure(self, function: "calls.Function") -> Scope:
        """One that a running frame defined. It must be called at once, and then dropped."""
        if known := self.functions.get(key := (id(function), 0)):
            self.may_not_end |= known in self.open
            return known
        if definitions.is_generator(function.node):
            raise Unsupported("a generator here is not modelled")
        names = definitions.bound_names(function.node)
        scope = self.functions[key] = Scope(function.scope, names, outlives_frame=True)
        for default in function.defaults.values():
            self.reach.take(default)
        self._body(scope, function.node)
        return scope

    def _body(self, scope: Scope, node: definitions.Definition) -> None:
        if isinstance(node, ast.AsyncFunctionDef):
            raise Unsupported("`async def` here is not modelled")
        self.scopes.append(scope)
        self.open.append(scope)
        for parameter in definitions.parameters(node):
            if parameter.arg not in scope.fixed:
                self.bind(scope, parameter.arg)
        if isinstance(node, ast.Lambda):
            self.expression(scope, node.body)
            scope.returns.append(node.body)
        else:
            skim_statements.block(self, scope, node.body)
            scope.returns += [] if scope.assigned is None else [ast.Constant(None)]
        if definitions.is_generator(node):
            scope.returns = [None]
        self.open.pop()

    def nested(self, scope: Scope, node: definitions.Definition, use: Use) -> None:
        if scope.outlives_frame and use is Use.KEPT:
            raise Unsupported("a function that is defined here may be kept")
        hints = [each.annotation for each in definitions.parameters(node)]
        for each in (*node.args.defaults, *node.args.kw_defaults):
            self.expression(scope, each)
        if any(
            isinstance(x, ast.Call | ast.NamedExpr)
            for y in (*hints, getattr(node, "returns", None))
            if y
            for x in ast.walk(y)
        ):
            raise Unsupported("an annotation that runs code is not modelled")
        names = definitions.bound_names(node)
        self._body(Scope(scope.frame, names, scope, scope.outlives_frame), node)

    # Names

    def bind(self, scope: Scope, name: str, value: ast.expr | None = None) -> None:
        scopes.check_name(name)
        owner = scope.owner(name)
        assert owner
        owner.bindings.setdefault(name, []).append((scope, value) if value else None)
        if owner is scope and scope.assigned is not None:
            scope.assigned |= {name}

    def fix(self, scope: Scope, name: str, value: Value) -> None:
        known = scope.fixed.setdefault(name, value)
        if scope is self.top or not (
            isinstance(known, Const) and isinstance(value, Const) and known.obj is value.obj
        ):
            raise Unsupported(f"binding `{name}` here is not modelled")

    def _name(self, scope: Scope, name: str) -> Value | None:
        """What it surely holds, or None if the skimmed code assigns it."""
        scopes.check_name(name, scope.frame)
        if (owner := scope.owner(name)) is None:
            frame = scope.frame.owner(name)
            if not isinstance(frame, Frame) or (frame.serial, name) not in self.cells.values():
                return self.outer(scope.frame, name)
        elif owner is not self.top:
            return owner.fixed.get(name)
        elif self.top.assigned is None or name in self.top.assigned:
            return None
        self.read_early.add(name)
        self.reach.take(self._held(self.top.frame, name, self.cells[name]))
        return None

    def outer(self, frame: Frame, name: str) -> Value:
        if isinstance(owner := frame.owner(name), Frame):
            return self._held(owner, name, (owner.serial, name))
        return outer.variable(self.m, frame.function, name, owner) or NONE  # else a NameError

    def _held(self, frame: Frame, name: str, cell: Cell) -> Value:
        value = self.m.load(cell)
        unset = UNBOUND if scopes.is_unbound_for_sure(frame, name) else UNSET
        kinds = [x for _, x in options(value) if x is not unset]
        if len(kinds) == len(options(value)):
            return value
        return results.any_of(self.m, kinds or [NONE])  # or else it raises

    def _has_members(self, value: Value) -> bool:
        """Whether it is a module, or a class or an instance of the user's."""
        content = self.m.load(value.cell) if isinstance(value, Ref) else value
        if isinstance(content, Const) and heap.is_a(content.obj, ModuleType):
            return True
        obj = content.obj if isinstance(content, Const) else getattr(content, "cls", None)
        return (
            isinstance(content, Const | Rec)
            and not isinstance(obj, FunctionType)
            and libraries.origin(obj) in (Origin.USER, Origin.OURS)
        )

    def resolve(self, scope: Scope, node: ast.expr, is_called: bool = False) -> Value | None:
        """The value of a name or of a member, which is not yet taken in. Else all is, and it is None."""
        if isinstance(node, ast.Name):
            return self._name(scope, node.id)
        if not isinstance(node, ast.Attribute):
            self.expression(scope, node)
            return None
        owner = self.resolve(scope, node.value)
        if owner and self._has_members(owner):
            return self._member(owner, node.attr)
        if isinstance(owner, Const) and (alike := libraries.same_as(owner.obj, node.attr)):
            return Const(alike)
        if owner:
            self.reach.take(owner)
        self.reach.attribute(node.attr, is_called)
        return None

    def _member(self, owner: Value, name: str) -> Value:
        m, content = self.m, self.m.view(owner)
        cls = content.cls if isinstance(content, Rec) else type(getattr(content, "obj", None))
        if type(heap.static(cls, name)) is property or (
            name.startswith("__") and name != "__name__"
        ):
            raise Unsupported(f"`.{name}` here is not modelled")
        start = m.checkpoint(m.state)
        ends = m.attempt(m.state.fork(), lambda: attributes.get(m, owner, name))
        if any(m.rewind(start)) or not ends:
            raise Unsupported(f"`.{name}` here is not modelled")
        return ends[0][1]

    # Expressions

    def expression(self, scope: Scope, node: ast.expr | None, use: Use = Use.KEPT) -> None:
        self.m.tick()
        match node:
            case None | ast.Constant():
                pass
            case ast.Name() | ast.Attribute():
                self.take(self.resolve(scope, node), use)
            case ast.Call():
                self._call(scope, node, use)
            case ast.Subscript(ast.Name(name), key):
                self._look_into(scope, name)
                self.expression(scope, key)
            case ast.Compare(item, [ast.In() | ast.NotIn()], [ast.Name(name)]):
                self.expression(scope, item)
                self._look_into(scope, name)
            case ast.Lambda():
                self.nested(scope, node, use)
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                self._comprehension(scope, node, use)
            case ast.NamedExpr(ast.Name(name), value):
                self.expression(scope, value)
                if (owner := scope.owner(name)) is None:
                    raise Unsupported(f"`{name}` is state that outlives the call")
                owner.bindings.setdefault(name, []).append((scope, value))  # it may be passed over
            case ast.Yield() | ast.YieldFrom() if scope.outlives_frame:
                raise Unsupported("`yield` here is not modelled")
            case ast.Await():
                raise Unsupported("`await` here is not modelled")
            case _:
                for child in ast.iter_child_nodes(node):
                    if isinstance(child, ast.expr):
                        self.expression(scope, child)

    def _look_into(self, scope: Scope, name: str) -> None:
        if (value := self._name(scope, name)) and value is not NESTED:
            self.reach.look_into(value)

    def take(self, value: Value | None, use: Use) -> None:
        if isinstance(value, calls.Function) and use is Use.CONSUMED:
            self.closure(value)
        elif value and value is not NESTED:
            self.reach.take(value)

    def _callee(self, scope: Scope, node: ast.expr) -> Scope | Value | None:
        """Take in something that is called. Gives its scope if it is the user's, or else its value."""
        match node:
            case ast.Lambda():
                self.nested(scope, node, Use.CONSUMED)
                return None
            case ast.Attribute(ast.Name(name), method) if (
                method in libraries.MUTATORS
                and (owner := scope.owner(name))
                and name not in owner.fixed
            ):
                libraries.check_name(method)
                self._name(scope, name)
                owner.changed.add(name)
                return None
            case ast.Attribute(ast.Name(name), "get" | "items" | "keys" | "values") if isinstance(
                table := self._name(scope, name), Seq
            ):
                self.reach.look_into(table)
                return None
        value = self.resolve(scope, node, is_called=True)
        if value is None:
            self.reach.changes |= not isinstance(node, ast.Attribute)
            return None
        self.may_not_end |= value is NESTED
        return self.called(value)

    def called(self, value: Value) -> Scope | Value:
        match value:
            case calls.Function():
                return self.closure(value)
            case Const(MethodType(__func__=function, __self__=instance)) if is_searched(
                self.m, function
            ):
                return self.function(Const(function), lift(self.m, instance))
            case attributes.Method(receiver, Const(function)) if is_searched(self.m, function):
                return self.function(Const(function), receiver)
            case Const(function) if is_searched(self.m, function):
                return self.function(value)
        self.take(value, Use.KEPT)
        self.reach.changes |= any(results.is_unknown(self.m, x) for _, x in options(value))
        return value

    def _call(self, scope: Scope, node: ast.Call, use: Use) -> None:
        match node:
            case ast.Call(ast.Name("type" | "getattr" as name), [subject, *rest], []) if (
                isinstance(found := self._name(scope, name), Const)
                and found.obj in (type, getattr)
                and not isinstance(subject, ast.Starred)
            ):
                return self._reflection(scope, found.obj, subject, rest)
        callee = self._callee(scope, node.func)
        if callee:
            self.callees[scope, node] = callee
        target = id(callee.obj) if isinstance(callee, Const) else None
        method = node.func.attr if callee is None and isinstance(node.func, ast.Attribute) else None
        consumes = target in libraries.CONSUMERS or method in ("join", "extend", "update", "sort")
        passes_on = target in libraries.WRAPPERS and use is Use.CONSUMED
        for k, argument in enumerate(node.args):
            is_called = (k == 0 and target in libraries.CALL_THEIR_FIRST) or (
                k == 1 and target == id(re.sub)
            )
            if is_called and (passes_on or k == 1):
                self._callee_or_text(scope, argument)
            else:
                self.reach.changes |= is_called
                is_consumed = passes_on or (consumes and k == 0)
                self.expression(scope, argument, Use.CONSUMED if is_consumed else Use.KEPT)
        for keyword in node.keywords:
            if keyword.arg == "key" and consumes and target != id(dict) and method != "update":
                self._callee_or_text(scope, keyword.value)
            else:
                self.reach.changes |= results.may_be_called(keyword.arg) and not isinstance(
                    keyword.value, ast.Constant
                )
                self.expression(scope, keyword.value)
        return None

    def _callee_or_text(self, scope: Scope, node: ast.expr) -> None:
        if isinstance(node, ast.Constant | ast.JoinedStr):
            self.expression(scope, node)
        else:
            self._callee(scope, node)

    def _reflection(
        self, scope: Scope, which: Any, subject: ast.expr, rest: list[ast.expr]
    ) -> None:
        match rest:
            case [] if which is type:
                self.expression(scope, subject)
            case [ast.Constant(str(name)), *default] if which is getattr:
                for each in (ast.Attribute(subject, name), *default):
                    self.expression(scope, each)
            case _:
                raise Unsupported(f"this use of `{which.__name__}` is not modelled")

    def _comprehension(self, scope: Scope, node: definitions.Comprehension, use: Use) -> None:
        if isinstance(node, ast.GeneratorExp) and scope.outlives_frame and use is Use.KEPT:
            raise Unsupported("a generator that is made here may be kept")
        if any(clause.is_async for clause in node.generators):
            raise Unsupported("an async comprehension is not modelled")
        targets = (x for clause in node.generators for x in ast.walk(clause.target))
        names = frozenset(
            x.id for x in targets if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Store)
        )
        inner = Scope(scope.frame, names, scope, scope.outlives_frame)
        self.scopes.append(inner)
        for k, clause in enumerate(node.generators):
            self.expression(
                inner if k else scope,
                clause.iter,
                use if isinstance(node, ast.GeneratorExp) else Use.CONSUMED,
            )
            skim_statements.target(self, inner, clause.target)
            for test in clause.ifs:
                self.expression(inner, test)
        for each in (node.key, node.value) if isinstance(node, ast.DictComp) else (node.elt,):
            self.expression(inner, each)
