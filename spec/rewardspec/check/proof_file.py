"""Writes the proof file for a surveyed function. The survey itself proves this very text."""

import keyword
from dataclasses import dataclass, field

from rewardspec.check.conventions import Convention

_HEADER = '''"""Claims about a {trainer} reward."""

{imports}

sys.path.insert(0, str({root}))
{definitions}


def pay({parameters}) -> list[float]:
    result = {call}
    {rewards}


def paid({parameters}) -> list[float]:
    """The rewards that are numbers. Errors and NaN have claims of their own."""
    try:
        return [each for each in pay({names}) if not math.isnan(each)]
    except Exception:
        return []
'''
_OF_BATCH = """assert len(result) == len(rows), "one reward for each completion"
    return [float(each) for each in result if each is not None]"""
_OF_ONE = 'return [float(result["score"] if isinstance(result, dict) else result)]'


@dataclass(frozen=True)
class Target:
    module: str
    expression: str
    """Gives the reward function, in that module."""
    outside: dict[str, str] = field(default_factory=dict)
    """Outside checkers, by their names in that module, and what each returns."""


@dataclass(frozen=True)
class Draft:
    target: Target
    convention: Convention
    keys: tuple[object, ...] = ()
    """A sample value for each of the convention's inputs."""

    def _in_module(self, expression: str) -> str:
        simple = all(part.removesuffix("()").isidentifier() for part in expression.split("."))
        return f"target.{expression}" if simple else f"eval({expression!r}, vars(target))"

    def _imports(self) -> str:
        batched = self.convention.batched
        typing = ["Annotated"] * batched + ["Literal"] * any(
            "Literal" in x.hint for x in self.convention.inputs
        )
        lines = {
            "import asyncio": self.convention.is_async,
            "import math\nimport sys\nfrom pathlib import Path": True,
            f"from typing import {', '.join(typing)}": bool(typing),
            "": True,
            "from pydantic import Field": batched,
            "from rewardspec import assume, ceiling, invariant"
            + ", outside" * bool(self.target.outside): True,
        }
        return "\n".join(line for line, needed in lines.items() if needed)

    def _definitions(self) -> str:
        module, convention = self.target.module, self.convention
        importable = all(
            part.isidentifier() and not keyword.iskeyword(part) for part in module.split(".")
        )
        lines = [
            f"import {module} as target" if importable else f"target = __import__({module!r})",
            "",
        ]
        lines.append(f"reward = {self._in_module(self.target.expression)}")
        lines += [
            f"GIVEN_{name} = eval({value!r}, vars(target))"
            for name, value in convention.given.items()
        ]
        if convention.batched:
            row = ", ".join(["str", *(each.hint for each in convention.inputs)])
            lines.append(f"Rows = Annotated[list[tuple[{row}]], Field(min_length=1)]")
        return "\n".join(lines)

    def _call(self) -> str:
        convention = self.convention
        passed = convention.arguments()
        if convention.batched:
            row = ", ".join(["reply", *(each.name for each in convention.inputs)])
            row += "," * (not convention.inputs)
            passed = {name: f"[{value} for ({row}) in rows]" for name, value in passed.items()}
        passed |= {name: f"GIVEN_{name}" for name in convention.given}
        call = (
            "reward(\n"
            + "".join(f"        {name}={value},\n" for name, value in passed.items())
            + "    )"
        )
        return f"asyncio.run({call})" if convention.is_async else call

    def header(self, root: str) -> str:
        """The imports, and `pay`, which calls the reward as its trainer does. `root` is source text."""
        return _HEADER.format(
            trainer=self.convention.trainer,
            imports=self._imports(),
            root=root,
            definitions=self._definitions(),
            parameters=self.parameters,
            names=self.names,
            call=self._call(),
            rewards=_OF_BATCH if self.convention.batched else _OF_ONE,
        )

    @property
    def parameters(self) -> str:
        if self.convention.batched:
            return "rows: Rows"
        return ", ".join(
            ["reply: str", *(f"{each.name}: {each.hint}" for each in self.convention.inputs)]
        )

    @property
    def names(self) -> str:
        return (
            "rows"
            if self.convention.batched
            else ", ".join(["reply", *(x.name for x in self.convention.inputs)])
        )

    def one(self, reply: str) -> str:
        """The arguments of `pay` for one reply, given as source text, and the sample key."""
        row = ", ".join([reply, *map(repr, self.keys)])
        return f"[({row},)]" if self.convention.batched else row

    def _claim(
        self, decorator: str, name: str, sentence: str, *body: str, parameters: str | None = None
    ) -> str:
        checkers = "".join(
            f"@outside({self._in_module(k)}, returns={v})\n" for k, v in self.target.outside.items()
        )
        returns = "bool" if decorator == "invariant" else "float"
        signature = f"({self.parameters if parameters is None else parameters}) -> {returns}"
        lines = "".join(f"    {line}\n" for line in (f'"""{sentence}"""', *body))
        return f"\n\n@{decorator}\n{checkers}def {name}{signature}:\n{lines}"

    def safety(self) -> str:
        raises = self._claim(
            "invariant",
            "never_raises",
            "The reward never raises.",
            f"pay({self.names})",
            "return True",
        )
        body = ("try:", f"    rewards = pay({self.names})", "except Exception:", "    return True")
        return raises + self._claim(
            "invariant",
            "never_nan",
            "The reward is never NaN.",
            *body,
            "return not any(math.isnan(each) for each in rewards)",
        )

    def extremes(self) -> str:
        start = (f"rewards = paid({self.names})", "assume(rewards)")
        return self._claim(
            "ceiling", "highest", "The most.", *start, "return max(rewards)"
        ) + self._claim("ceiling", "lowest", "The least, negated.", *start, "return -min(rewards)")

    def within(self, low: float | None, high: float | None) -> str:
        if low is None and high is None:
            return ""
        test = f"{f'{low!r} <= ' * (low is not None)}each{f' <= {high!r}' * (high is not None)}"
        sentence = f"Every reward lies in [{'-inf' if low is None else low}, {'inf' if high is None else high}]."
        return self._claim(
            "invariant", "bounded", sentence, f"return all({test} for each in paid({self.names}))"
        )

    def earns(self, name: str, what: str, reply: str, at_most: float | None = None) -> str:
        decorator = "ceiling" if at_most is None else f"ceiling(at_most={at_most!r})"
        body = (f"rewards = paid({self.one(repr(reply))})", "assume(rewards)", "return rewards[0]")
        return self._claim(decorator, name, f"What {what} earns.", *body, parameters="")

    def probe(self) -> str:
        """For the concrete trials that choose a convention and find a format-only reply."""
        return self._claim(
            "ceiling", "probe", "", f"return pay({self.one('reply')})[0]", parameters="reply: str"
        )
