"""`--outside` takes the type that a checker declares, also a class of the user's own."""

import pytest

SOURCE = """
from dataclasses import dataclass
@dataclass(frozen=True)
class Result:
    passed: bool
def run(code: str) -> Result:
    raise NotImplementedError
def f(response): return float(run(response).passed)
"""


def test_a_checker_may_return_a_dataclass(project):
    project.write("r.py", SOURCE)
    command = "rewardspec check r.py:f --outside run=Result --timeout 4 --write proofs/p.py"
    assert "nothing was compared. The search holds each --outside" in project.run(command, 3)
    assert "REWARD.find('Result')" in (project.root / "proofs/p.py").read_text("utf-8").replace(
        '"', "'"
    )
    assert "proved" in project.run("rewardspec prove proofs/p.py")


@pytest.mark.parametrize("name", ["checks.same", "graders.checks.same"])
def test_a_checker_in_a_module_that_the_function_imports(project, name):
    project.write("graders/__init__.py", "")
    project.write("graders/checks.py", "def same(a): raise NotImplementedError")
    project.write(
        "r.py", "def f(response):\n from graders import checks\n return checks.same(response)"
    )
    output = project.run(f"rewardspec check r.py:f --outside {name}=bool --timeout 4", 3)
    assert "The search holds each --outside" in output
