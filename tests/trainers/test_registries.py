"""A registry that a package fills by importing its modules is loaded as Python fills it."""

# ruff: noqa: E501 - one layout to a line

import pytest

from rewardspec import rubric

TABLE = "TABLE = {}\ndef register(f):\n TABLE[f.__name__] = f\n return f\n"
OBJECT = """
class Registry(dict):
    def register(self, f):
        self[f.__name__] = f
        return f
TABLE = Registry()
"""
ENTRY = "{}\ndef {}(completions, **kw): return [{} for c in completions]\n"
TRAIN = """
from trl import GRPOConfig, GRPOTrainer
{}
GRPOTrainer(reward_funcs={}, args=GRPOConfig(reward_weights=[1.0, 0.5])).train()
"""
FROM_BASE = "from .base import register\n@register"
ALL = "list(TABLE.values())"


@pytest.mark.parametrize(
    ("init", "base", "above", "imports", "functions"),
    [
        ("from .base import TABLE\nfrom . import b, a", TABLE, FROM_BASE, "from pkg import TABLE", ALL),
        ("from . import b, a", TABLE, FROM_BASE, "from pkg.base import TABLE", ALL),
        ("from .b import second\nimport pkg.a", TABLE, FROM_BASE, "from pkg.a import first\nfrom pkg.base import TABLE", "[TABLE['second'], first]"),
        (f"{TABLE}from . import b, a\nALL = {ALL}", "", "from . import register as r\n@r", "from pkg import ALL", "ALL"),
        ("from . import b, a", OBJECT, "from . import base\n@base.TABLE.register", "from pkg.base import TABLE", ALL),
    ],
)  # fmt: skip
def test_entries_are_run_in_pythons_order(files, init, base, above, imports, functions):
    files("pkg/__init__.py", f"{init}\nfrom . import model")
    files("pkg/base.py", base)
    files("pkg/a.py", ENTRY.format(above, "first", 1.0))
    files("pkg/b.py", ENTRY.format(above, "second", 4.0))
    files("pkg/unimported.py", ENTRY.format(above, "third", 16.0))
    files("pkg/model.py", "raise SystemExit")
    files("train.py", TRAIN.format(imports, functions))
    reward = rubric("train.py")
    assert (reward(""), reward.source.doubts) == (4.5, [])


def test_a_copy_that_is_taken_between_two_entries_lacks_the_second(files):
    files("pkg/__init__.py", f"{TABLE}from . import a\nEARLY = {ALL}\nfrom . import b")
    for file, name in (("a", "first"), ("b", "second")):
        files(f"pkg/{file}.py", ENTRY.format("from . import register\n@register", name, 1.0))
    assert rubric("pkg:EARLY").__name__ == "first"


@pytest.mark.parametrize("decorator", ["@pay.register", "@pay.register(str)"])
def test_a_function_that_is_registered_for_a_type_is_loaded(loaded, decorator):
    head = "import functools\n@functools.singledispatch\ndef pay(x): return 1"
    source = f"{head}\n{decorator}\ndef _(x: str): return 5\ndef f(response): return pay(response)"
    assert loaded(source).score(["a"], {})[0].total == 5
