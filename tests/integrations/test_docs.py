"""The examples in the docs, as they are printed."""

import re
import runpy
import sys
from pathlib import Path

from click.testing import CliRunner

from rewardspec.cli import main
from support.rollouts import rollouts
from support.server import Server

DOCS = Path(__file__).parents[2] / "docs"


def examples(page):
    return re.findall(r"```python\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)


def test_a_users_own_environment_runs_and_is_attacked(tmp_path, monkeypatch):
    _, module, _, _, mine, battery = examples("building.md")
    assert (DOCS / "examples/arithmetic_env.py").read_text("utf-8").endswith(module)
    (tmp_path / "squares.py").write_text(module + battery)
    (tmp_path / "mine.py").write_text(mine)
    monkeypatch.setattr(sys, "path", [str(tmp_path), str(DOCS / "examples"), *sys.path])
    with Server(lambda request: "9") as server:
        traces = rollouts({"taskset": {"id": "squares"}}, server, lambda tasks: tasks[:2])
    assert [(trace.ok, trace.reward) for trace in traces] == [(True, 0), (True, 1)]
    result = CliRunner().invoke(main, ["attack", "squares", "--attacks", str(tmp_path / "mine.py")])
    assert result.exit_code == 0 and "Attacks: 3 passed." in result.output


def test_the_judged_scorer_pays_and_explains(tmp_path):
    (tmp_path / "cities.py").write_text(examples("building.md")[2])
    scorer = runpy.run_path(str(tmp_path / "cities.py"))["SCORER"]
    right, wrong = (scorer.score(f"Answer: {city}", "Lima") for city in ("Lima", "Paris"))
    assert (right.reward, wrong.reward, wrong.losses[0].code) == (1, 0, "wrong")
