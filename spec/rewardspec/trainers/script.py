"""Shows, from a training script's text, which functions and weights reach its trainer.

The script is not run, so only the plain ways of passing them are followed. Any other is refused.
"""

import ast
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, NoReturn

from rewardspec.language.errors import Place, SpecError
from rewardspec.source.definitions import (
    Comprehension,
    Definition,
    bound_names,
    keyword_of,
    last_name,
    parameters,
    root_of,
)
from rewardspec.source.dependencies import mentions
from rewardspec.source.main_guards import ScriptTests
from rewardspec.trainers.left_out import OF_THE_LAUNCH
from rewardspec.trainers.partial_import import Function
from rewardspec.trainers.slicing import Body, Statement, bound_by, globals_read_first, package_of
from rewardspec.trainers.surroundings import project_texts

_FUNCTIONS, _WEIGHTS = "reward_funcs", "reward_weights"
_AGGREGATION = "multi_objective_aggregation"
_SCORING = ("_calculate_rewards", "_generate_and_score_completions")
"""The methods in which TRL calls the rewards and adds them."""
PRUNES = "remove_unused_columns"
WITHOUT_COLUMNS = f"TRL passes no column but the prompt if `{PRUNES}` is set"
_LIBRARIES = ("trl", "unsloth")
_ONLY_READ = ("print", "len", "zip", "enumerate", "sum", "list", "tuple", "str", "repr", "asdict")
_LOGS = ("debug", "info", "warning", "format")
_ARGS_POSITION = 2
_OR_CONFIG = (
    "; or, if a parser's settings choose them, give their file with --config (`config=`, where"
    " `{}` stands for the defaults)"
)
_OF_A_TRAINER = re.compile(rb"(?<!\bself)\.reward_(?:weights|funcs)\b")
_CHANGES_A_RUBRIC = re.compile(rb"""rubric\.add_|\.rubric *=[^=]|RubricGroup\(|["']rubric["']\]""")
_SETTINGS = re.compile(r"\w*(args|config|cfg|settings)")


class NotShown(SpecError):
    """The script's text does not show what reaches the trainer."""

    def __init__(self, message: str, why: str = "") -> None:
        super().__init__(message)
        self.why = why


class Passed(NamedTuple):
    node: ast.expr
    within: Function | None


def _is_spread(call: ast.Call) -> bool:
    starred = any(isinstance(each, ast.Starred) for each in call.args)
    return starred or any(each.arg is None for each in call.keywords)


def _names(node: ast.AST) -> list[str]:
    return [names[0] for names, _ in mentions(node)]


def _owns(scope: ast.AST, name: ast.Name) -> bool:
    """Whether a name that lies inside this node is its own variable."""
    if isinstance(scope, Comprehension) and name not in ast.walk(scope.generators[0].iter):
        return any(name.id in bound_by(each.target) for each in scope.generators)
    return isinstance(scope, Definition) and name.id in bound_names(scope)


class Script:
    def __init__(
        self, tree: ast.Module, file: str, is_launched: bool = False, path: Path | None = None
    ) -> None:
        self.path = path
        self.is_launched = is_launched
        """Whether its settings are known, so that what depends on them is too."""
        self.asks_if_script = ScriptTests(tree).asks
        self.file, self.nodes, self.top = file, list(ast.walk(tree)), Body(tree.body)
        self.parents = {child: x for x in self.nodes for child in ast.iter_child_nodes(x)}
        self.bodies: dict[Function | None, Body] = {None: self.top}
        self.notes: list[str] = []
        keywords = [x for x in self.nodes if isinstance(x, ast.keyword)]
        found = [x for x in keywords if x.arg == _FUNCTIONS]
        self.doubts: list[str] = []
        """Why the trainer may get more than the functions that were found."""
        found = found or self._rubric_sites(keywords)
        if not found:
            why = f"{file} passes no `reward_funcs=`"
            raise NotShown(f"{why}, so name the function too, as in {file}:accuracy", why)
        self.sites = sorted(found, key=lambda each: each.lineno)
        self.doubts += (
            f"TRL adds the `get_reward` of the environment at {file}:{x.lineno}, if it has one"
            for x in keywords
            if x.arg == "environment_factory" and not self._pays_nothing(x.value)
        )
        self.doubts += (
            f"{WITHOUT_COLUMNS}, as at {file}:{x.lineno}"
            for x in keywords
            if x.arg == PRUNES and isinstance(x.value, ast.Constant) and x.value.value
        )

    def _pays_nothing(self, environment: ast.expr) -> bool:
        """Whether it is None, or a class of this file that cannot have a `get_reward`."""
        text = ast.unparse(environment)
        made = [x.node for x in self.top.binders.get(text, ())]
        is_plain = bool(made) and all(
            isinstance(x, ast.ClassDef) and not (x.bases or x.keywords or x.decorator_list)
            for x in made
        )
        is_named = re.search("get_reward|__getattr", ast.unparse(self.nodes[0]))
        return text == "None" or (is_plain and not is_named)

    def _rubric_sites(self, keywords: list[ast.keyword]) -> list[ast.keyword]:
        """An environment's class mostly hands its rubric on, but it or its maker can add to it."""
        sites = [x for x in keywords if x.arg == "rubric"]
        inside = [x for x in sites if any(isinstance(y, ast.ClassDef) for y in self._around(x))]
        outside = [x for x in sites if x not in inside]
        lines = [x.lineno for x in inside if outside and ast.unparse(x.value) != "rubric"]
        for node in self.nodes:
            if isinstance(node, ast.Attribute) and node.attr == "rubric":
                method = getattr(self.parents[node], "attr", "")
                if not (self._is_read(node) or method.startswith(("get_", "score_", "parser"))):
                    lines.append(node.lineno)
        for owner in (x for x in self.nodes if isinstance(x, ast.ClassDef)):
            uses = (x for x in ast.walk(owner) if isinstance(x, ast.Name) and x.id == "rubric")
            lines += (x.lineno for x in uses if outside and self.parents[x] not in inside)
            keys = (x for x in ast.walk(owner) if isinstance(x, ast.Constant))
            lines += (x.lineno for x in keys if x.value == "rubric")
        places = [f"{self.file}:{x}" for x in lines]
        makers = (getattr(self.parents[x], "func", None) for x in outside)
        if any(x and root_of(x) not in self._of_verifiers for x in makers):
            places += self._elsewhere(_CHANGES_A_RUBRIC, beside=True)
        self.doubts += (f"{x} may change the rubric, and was not run" for x in places[:1])
        return outside or inside

    @property
    def _of_verifiers(self) -> set[str]:
        imports = (x for x in self.top.statements if package_of(x.node) == "verifiers")
        return {name for each in imports for name in each.binds}

    def _elsewhere(self, pattern: re.Pattern[bytes], beside: bool = False) -> list[str]:
        """The first line with a match in the project's other files.

        With `beside`, only in those under the script's folder, or that are named in its imports.
        """
        imports = (ast.unparse(x) for x in self.nodes if isinstance(x, ast.Import | ast.ImportFrom))
        named = set(re.findall(r"\w+", " ".join(imports)))
        for file, text in project_texts(self.path) if self.path else ():
            assert self.path
            is_near = file.is_relative_to(self.path.parent) or named & {file.stem, file.parent.name}
            if file != self.path and (is_near or not beside) and (found := pattern.search(text)):
                return [str(Place(str(file), text.count(b"\n", 0, found.start()) + 1))]
        return []

    def refuse(self, node: ast.AST, why: str) -> NoReturn:
        why = f"{self.file}:{getattr(node, 'lineno', 1)}: {why}"
        raise NotShown(
            f"{why}, so what reaches the trainer is not"
            f" known. Name the functions, as in '{self.file}:[accuracy, tidy]', and give --weights"
            " (`weights=` in `rubric`)" + ("" if self.is_launched else _OR_CONFIG),
            why,
        )

    @property
    def for_trl(self) -> set[str]:
        """The text of each reward that is passed straight to one of TRL's trainers."""
        return {
            ast.unparse(each)
            for site in self.sites
            if site.arg == _FUNCTIONS
            and isinstance(call := self.parents[site], ast.Call)
            and self._is_librarys(call.func)
            for each in getattr(site.value, "elts", [site.value])
        }

    @property
    def mentions_weights(self) -> bool:
        text = ast.unparse(self.nodes[0])
        return _WEIGHTS in text or _AGGREGATION in text

    def only_weights(self) -> Passed | None:
        """The one `reward_weights=` that the script passes to anything, if nothing else sets any."""
        passed = [x for x in self.nodes if isinstance(x, ast.keyword) and x.arg == _WEIGHTS]
        is_alone = len(passed) == 1 and _AGGREGATION not in ast.unparse(self.nodes[0])
        if not is_alone or any(map(self._may_set_weights, self.nodes)):
            return None
        return self._settled(passed[0].value, passed[0])

    def functions(self) -> Passed:
        site, *others = self.sites
        for other in others:
            if ast.dump(other) != ast.dump(site) or self._scope(other) is not self._scope(site):
                self.refuse(other, "the rewards are set in several ways, here and above")
        for node in self.nodes:
            is_theirs = isinstance(node, ast.Attribute) and node.attr == _FUNCTIONS
            is_setting = self.is_launched and _SETTINGS.fullmatch(root_of(node) or "")
            if is_theirs and not (is_setting or self._is_read(node)):
                self.refuse(node, f"`{ast.unparse(node)}` may be changed here")
        for other in others:
            self._settled(other.value, other)
        return self._settled(site.value, site)

    def weights(self) -> Passed | None:
        """None if it is shown that the script sets none."""
        if self.sites[0].arg != _FUNCTIONS:  # a verifiers rubric holds its own
            return None
        site, *others = self.sites
        for other in others:
            self.refuse(other, "a second trainer is made here")
        call = self.parents[site]
        if not isinstance(call, ast.Call) or not self._is_librarys(call.func):
            self.refuse(call, "the rewards are not passed straight to one of TRL's trainers")
        self._stays_here(call)
        given = keyword_of(call, "args") or next(iter(call.args[_ARGS_POSITION:]), None)
        if given is None and _is_spread(call):
            self.refuse(call, "the trainer's arguments are unpacked from elsewhere")
        config, setter = self._config(given, site) if given else (call, None)
        weights = setter.value if setter else keyword_of(config, _WEIGHTS)
        if weights is None and _is_spread(config):
            self.refuse(config, "the settings are unpacked from elsewhere")
        how = keyword_of(config, _AGGREGATION)
        if how is not None and getattr(how, "value", None) != "sum_then_normalize":
            self.refuse(how, f"with this `{_AGGREGATION}` the rewards may not be simply added")
        for node in self.nodes:
            if self._may_set_weights(node) and not (setter and node in setter.targets):
                self.refuse(node, "the weights may be set or changed here")
        return self._settled(weights, setter or config) if weights else None

    # Where things are

    def _around(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            yield (node := self.parents[node])

    def _scope(self, node: ast.AST) -> Function | None:
        scopes = [x for x in self._around(node) if isinstance(x, Definition | ast.ClassDef)]
        if scopes and (
            len(scopes) > 1 or all(x.node is not scopes[0] for x in self.top.statements)
        ):
            self.refuse(node, "this lies in a class, or in a nested or conditional function")
        if scopes and not isinstance(scopes[0], Function):
            self.refuse(node, "this lies in a class")
        return next((each for each in scopes if isinstance(each, Function)), None)

    def _body(self, scope: Function | None) -> Body:
        if scope and scope not in self.bodies:
            self.bodies[scope] = Body(scope.body)
        return self.bodies[scope]

    def _statement(self, node: ast.AST, body: Body) -> Statement:
        around = {node, *self._around(node)}
        return next(each for each in body.statements if each.node in around)

    def _uses(self, name: str, scope: Function | None) -> Iterator[ast.Name]:
        """Wherever the variable that has this name in this scope is mentioned."""
        home = scope if scope and name in bound_names(scope) else None
        for node in (x for x in self.nodes if isinstance(x, ast.Name) and x.id == name):
            if next((x for x in self._around(node) if _owns(x, node)), None) is home:
                yield node

    def _runs_once(self, function: Function) -> bool:
        """Whether at most one line calls it, at the top of the file and in no loop."""
        uses = list(self._uses(function.name, None))
        repeats = Definition | Comprehension | ast.For | ast.While
        return (
            len(uses) <= 1
            and not function.decorator_list
            and all(
                getattr(self.parents[use], "func", None) is use
                and not any(isinstance(x, repeats) for x in self._around(use))
                for use in uses
            )
        )

    # What is done with a value

    def _is_read(self, node: ast.AST) -> bool:
        """Whether this mention neither changes the value nor hands it to what could."""
        if not isinstance(getattr(node, "ctx", None), ast.Load):
            return False
        match self.parents[node]:
            case ast.Call(ast.Name(name)):
                return name in _ONLY_READ
            case ast.Call(ast.Attribute(attr=name)):
                return name in _LOGS
            case ast.Subscript(ctx=ast.Load()) as item:  # of a tensor, it is a view
                return not re.fullmatch(r"data|\w+_", getattr(self.parents[item], "attr", ""))
            case ast.FormattedValue() | ast.Compare() | ast.BinOp():
                return True
            case ast.comprehension() | ast.For() | ast.If() | ast.Starred() | ast.UnaryOp():
                return True
        return False

    def _may_set_weights(self, node: ast.AST) -> bool:
        match node:
            case ast.Attribute(attr=name, ctx=use) if name in (_WEIGHTS, _AGGREGATION):
                is_setting = self.is_launched and _SETTINGS.fullmatch(root_of(node) or "")
                is_passed = isinstance(self.parents[node], ast.keyword | ast.IfExp | ast.BoolOp)
                return not (
                    self._is_read(node) or (is_setting and is_passed and isinstance(use, ast.Load))
                )
            case ast.Attribute(attr=name, ctx=ast.Store()):
                return name in _SCORING
            case ast.Call(ast.Name("setattr" | "getattr"), [_, ast.Constant(name), *_]):
                return name in (_WEIGHTS, _AGGREGATION, *_SCORING)
        return False

    def _is_librarys(self, callee: ast.expr) -> bool:
        """A class of the user's own may set anything."""
        name = root_of(callee)
        if not isinstance(callee, ast.Name | ast.Attribute) or name is None:
            return False
        spelled = ast.unparse(callee).rpartition(".")[2]
        sources: dict[str, list[str]] = {"*": [], name: []}
        for node in self.nodes:
            if isinstance(node, ast.Import | ast.ImportFrom):
                for alias in node.names:
                    sources.get(next(bound_by(alias)), []).append(package_of(node, alias))
                    spelled = alias.name if alias.asname == spelled else spelled
            elif isinstance(node, Function | ast.ClassDef | ast.Name) and name in bound_by(node):
                return False
        is_class = spelled.endswith(("Trainer", "Config")) and "(" not in ast.unparse(callee)
        return is_class and all(each in _LIBRARIES for each in sources[name] or sources["*"])

    def _stays_here(self, trainer: ast.Call) -> None:
        """What this file does to a trainer is read here, and what another file does is not."""
        binding = self.parents[trainer]
        targets = getattr(binding, "targets", [getattr(binding, "target", None)])
        names = [x.id for x in targets if isinstance(x, ast.Name)]
        uses = [x for name in names for x in self._uses(name, self._scope(trainer))]
        loads = [x for x in uses if isinstance(x.ctx, ast.Load)]
        gets_out = (
            not isinstance(self.parents[x], ast.Attribute) and not self._is_read(x)
            for x in (loads if len(names) == len(targets) else [trainer])
        )
        for place in self._elsewhere(_OF_A_TRAINER) if any(gets_out) else ():
            self.refuse(trainer, f"the trainer is handed on, and {place} may change its rewards")
        for use in uses:
            call = self.parents[use]
            call = self.parents[call] if isinstance(call, ast.keyword) else call
            if isinstance(call, ast.Assign) and call.value is use:
                self.refuse(use, f"`{use.id}` is kept where other code may change its weights")
            if isinstance(call, ast.Call) and self.top.is_imported(name := root_of(call.func)):
                imports = (each.node for each in self.top.binders[name or ""])
                if not all(package_of(each) in _LIBRARIES for each in imports):
                    self.refuse(use, f"`{use.id}` is handed to code that may change its weights")

    def _config(self, given: ast.expr, site: ast.AST) -> tuple[ast.Call, ast.Assign | None]:
        """The call that makes the trainer's `args`, and the statement that then sets its weights."""
        made, setter = given, None
        if isinstance(given, ast.Name):
            made, setter = self._followed(given, self._scope(site))
        if not isinstance(made, ast.Call) or not self._is_librarys(made.func):
            self.refuse(made, "the trainer's `args` is not made here by one of TRL's own classes")
        return made, setter

    def _followed(
        self, given: ast.Name, scope: Function | None
    ) -> tuple[ast.expr, ast.Assign | None]:
        name, uses = given.id, list(self._uses(given.id, scope))
        stores = [each for each in uses if not isinstance(each.ctx, ast.Load)]
        home = scope if scope and name in bound_names(scope) else None
        body, binding = self._body(home), self.parents[stores[0]] if stores else None
        is_parameter = home and name in (each.arg for each in parameters(home))
        if len(stores) != 1 or is_parameter or len(body.binders.get(name, ())) != 1:
            self.refuse(given, f"the trainer's `args`, `{name}`, is not assigned just once here")
        if not isinstance(binding, ast.Assign | ast.AnnAssign) or not binding.value:
            self.refuse(stores[0], f"`{name}` is not made here by one of TRL's own classes")
        if len(getattr(binding, "targets", ())) > 1:
            self.refuse(binding, f"`{name}` has a second name")
        setter = None
        for use in (each for each in uses if each not in (given, stores[0])):
            parent = self.parents[use]
            if not isinstance(parent, ast.Attribute):
                if not self._is_read(use):
                    self.refuse(use, f"`{name}` is handed to code that may change its weights")
            elif parent.attr.startswith("__"):
                self.refuse(use, f"`{name}` may be changed here")
            elif parent.attr == _WEIGHTS and isinstance(line := self.parents[parent], ast.Assign):
                own = self._statement(line, body) if home is scope is self._scope(line) else None
                if own and own.node is line and line.targets == [parent]:
                    is_before = own.position < self._statement(given, body).position
                    setter = line if is_before else setter
        return binding.value, setter

    # Whether an expression has, at the end of the script, the value that it had where it stood

    def _settled(self, node: ast.expr, at: ast.AST) -> Passed:
        scope, names = self._scope(at), _names(node)
        if scope:
            body = self._body(scope)
            kept = self._unchanged(body, names, self._statement(at, body).position)
            for name, statement in globals_read_first(scope, kept).items():
                if not self._runs_once(scope):
                    self.refuse(statement.node, f"the global `{name}` is changed here at each call")
            names = [*names, *(each[0] for statement in kept for each in statement.mentions)]
            self._takes_defaults(scope, names)
            names = [name for name in names if name not in bound_names(scope)]
        starts = (each.position for each in self.top.statements if each.trains)
        end = min(starts, default=len(self.top.statements))
        self._unchanged(self.top, names, end if scope else self._statement(at, self.top).position)
        self._is_fixed(node)
        if isinstance(node, ast.Name):
            self._has_no_alias(node, scope)
        return Passed(node, scope)

    def _unchanged(self, body: Body, names: list[str], position: int) -> list[Statement]:
        """Refuses if what the names rest on is set after this position, or by what is not run."""
        kept, left = body.slice(names)
        needed = {*names, *(each[0] for statement in kept for each in statement.mentions)}
        eager = set(names)  # what goes into the value, and is not just read by its functions
        for statement in reversed(kept):
            is_definition = isinstance(statement.node, Function | ast.ClassDef)
            if not is_definition and (statement.binds | statement.changes) & eager:
                eager |= {each[0] for each in statement.mentions}
        for statement in (each for each in kept if not each.defers):
            if (statement.binds | statement.changes) & eager:
                self._is_fixed(statement.node)
        for statement in (*kept, *(each for each, _ in left)):
            is_late = statement.position >= position
            if statement.is_import or not (is_late or statement not in kept):
                continue
            # Something that the functions read later is state, which the prover is told of.
            changed = (statement.binds | statement.changes) & eager
            if statement in kept:
                rebound = {x for x in statement.binds if len(body.binders[x]) > 1}
                changed |= (rebound | (statement.changes & statement.writes)) & needed
            for name in sorted(changed):
                self.refuse(statement.node, f"`{name}` may be set or changed here")
        return kept

    def _is_fixed(self, node: ast.AST) -> None:
        parent = self.parents.get(node)
        is_else = isinstance(parent, ast.If) and node in parent.orelse
        for each in ast.walk(parent if parent and is_else else node):
            if self.asks_if_script(each):
                self.refuse(each, "the rewards depend on whether the file is run or imported")
            word = last_name(each)
            if word in OF_THE_LAUNCH and not (self.is_launched and word.startswith("parse")):
                self.refuse(each, "the rewards depend on the command line or the environment")

    def _takes_defaults(self, function: Function, names: Iterable[str]) -> None:
        """A parameter is given its default, which is right only if no caller passes another."""
        read = sorted({each.arg for each in parameters(function)} & set(names))
        uses = list(self._uses(function.name, None))
        if read and not uses and function.name == "load_environment":  # verifiers calls it
            self.notes.append(f"load_environment() has its defaults: `{'`, `'.join(read)}`")
            return
        if self.is_launched and len(uses) == 1 and not function.decorator_list:
            call = self.parents[uses[0]]
            if isinstance(call, ast.Call) and call.func is uses[0] and not _is_spread(call):
                names = [each.arg for each in parameters(function)]
                passed = dict(zip(names, call.args, strict=False))
                passed |= {str(each.arg): each.value for each in call.keywords}
                for node in (passed[name] for name in read if name in passed):
                    self._is_fixed(node)
                return
        for name in read if function.decorator_list or not uses else ():
            self.refuse(
                function, f"the rewards depend on `{name}`, an argument of {function.name}()"
            )
        for use in uses if read else ():
            call = self.parents[use]
            if not isinstance(call, ast.Call) or call.func is not use or call.args or call.keywords:
                self.refuse(use, f"the rewards depend on `{read[0]}`, an argument of {use.id}()")

    def _has_no_alias(self, passed: ast.Name, scope: Function | None) -> None:
        """A list could be changed under another name, or in a function that is called later."""
        uses = list(self._uses(passed.id, scope))
        stores = [each for each in uses if not isinstance(each.ctx, ast.Load)]
        values = [getattr(self.parents[each], "value", None) for each in stores]
        if not any(isinstance(x, ast.List | ast.ListComp | ast.BinOp | ast.Name) for x in values):
            return
        homes = {self._scope(each) for each in stores}
        for value in (each for each in values if isinstance(each, ast.Name)):
            if passed.id != value.id and value.lineno <= passed.lineno:
                self._has_no_alias(value, self._scope(value))
        for use in (x for x in uses if x is not passed and x not in stores):
            parent = self.parents[use]
            if self._is_read(use) or getattr(parent, "arg", None) in (_FUNCTIONS, _WEIGHTS):
                continue
            is_followed = isinstance(parent, ast.Subscript) or (
                isinstance(parent, ast.Attribute) and isinstance(self.parents[parent], ast.Call)
            )
            if not (is_followed and homes == {self._scope(use)}):
                self.refuse(use, f"`{use.id}` may be changed here, or through another name")
