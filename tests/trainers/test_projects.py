"""Rewards as they lie in real repositories: deep in folders, beside scripts and debugging code."""

import sys
from types import ModuleType

import pytest

from rewardspec import SpecError
from rewardspec.trainers import CannotCall, load_rubric

LAZY = """
import sys
from typing import TYPE_CHECKING
if TYPE_CHECKING:
    from .pay import PAY
else:
    sys.modules[__name__] = Lazy(__name__)
"""
DEEP = "from ownpkg import PAY\ndef f(response): return float(PAY)"


def paid(rubric, reply="a", **row):
    rubric.fit(row)
    return rubric.score([reply], row)[0].total


@pytest.mark.parametrize("init", ["from .pay import PAY", LAZY])
@pytest.mark.parametrize("home", ["repo", "repo/src"])
def test_the_repositorys_own_package_is_found_above_the_file(files, home, init):
    files(f"{home}/ownpkg/__init__.py", init)
    files(f"{home}/ownpkg/pay.py", "import absent_library\nPAY = 3")
    files("repo/recipes/grpo/deep.py", DEEP)
    assert paid(load_rubric(["repo/recipes/grpo/deep.py:f"])) == 3


def test_a_folder_of_the_same_name_does_not_hide_the_package(files, monkeypatch, tmp_path):
    files("ownpkg/ownpkg/__init__.py", "PAY = 3")
    files("ownpkg/ownpkg/rewards/deep.py", DEEP)
    monkeypatch.syspath_prepend(tmp_path)
    assert paid(load_rubric(["ownpkg/ownpkg/rewards/deep.py:f"])) == 3


def test_nothing_is_taken_from_above_the_repository(files):
    files("all/repo/.git/HEAD", "")
    files("all/ownpkg/__init__.py", "PAY = 3")
    files("all/repo/recipes/deep.py", DEEP)
    with pytest.raises(CannotCall, match="needs `ownpkg`"):
        paid(load_rubric(["all/repo/recipes/deep.py:f"]))


def test_the_reply_may_be_looked_up_in_kwargs(loaded):
    rubric = loaded("def f(**kw): return [len(c) for c in kw.get('completions', [])]")
    assert (rubric.trainer, paid(rubric, "abc")) == ("TRL", 3)


def test_named_functions_are_not_asked_for_again(files):
    script = "def f(completions, **_): return [1]\ndef main(c): T(reward_funcs=[f, f], args=c)\n"
    files("train.py", "from trl import GRPOTrainer as T\n" + script)
    rubric = load_rubric(["train.py:[f, f]"])
    assert [term.weight for term in rubric.terms] == [1, 1]
    assert "weights are not known, and each is taken as 1" in rubric.notes[0]
    files("other.py", script + "main(Config(reward_weights=[5, 1]))")
    with pytest.raises(SpecError, match=r"weights are not known\. Give --weights"):
        load_rubric(["other.py:[f, f]"])


@pytest.mark.parametrize(
    "source",
    [
        "import verifiers as vf\nf = vf.XMLParser()",
        "import verifiers as vf\ndef load_environment():\n f = vf.XMLParser()",
        "from verifiers import XMLParser\nf = XMLParser()",
    ],
)
def test_an_older_verifiers_api_is_named_with_its_remedy(loaded, monkeypatch, source):
    monkeypatch.setitem(sys.modules, "verifiers", ModuleType("verifiers"))
    with pytest.raises(CannotCall, match=r"older verifiers.*XMLParser.*verifiers<0\.2"):
        loaded(source)


def test_a_missing_column_matters_only_once_it_is_read(loaded):
    rubric = loaded("""
        def f(completions, **kw):
            if completions[0] == "debug":
                print(kw["width"][0])
            return [1.0]
    """)
    assert paid(rubric, "a", prompt="?") == 1
    with pytest.raises(CannotCall, match=r"no column `width`.*--given width="):
        paid(rubric, "debug", prompt="?")


def test_a_global_of_the_main_block_is_named_with_a_way_out(files):
    script = """
from absent_library import Parser
def f(response): return float(options.pay)
if __name__ == "__main__":
    parser = Parser()
    options = parser.parse()
"""
    files("one.py", script)
    with pytest.raises(CannotCall, match=r"called: `options` is set in the main block, at line 6"):
        paid(load_rubric(["one.py:f"]))
    files("two.py", "import types\noptions = types.SimpleNamespace(pay=2)" + script)
    assert paid(load_rubric(["two.py:f"])) == 2


@pytest.mark.parametrize("line", ["from json import loads as parse", "import json as parse"])
def test_a_checker_may_be_imported_inside_the_function(loaded, line):
    rubric = loaded(f"def f(response):\n {line}\n return 1")
    name = "parse" if "loads" in line else "parse.loads"
    assert rubric.home_of(name) == (sys.modules["json"], "loads")


@pytest.mark.parametrize(("result", "noted"), [("torch.tensor([1])", True), ("[1]", False)])
def test_the_tensor_stand_in_is_noted_only_where_used(loaded, monkeypatch, result, noted):
    monkeypatch.setitem(sys.modules, "torch", None)
    rubric = loaded(f"import torch\ndef f(completions, **_):\n torch.cuda\n return {result}")
    assert any("torch.tensor" in note for note in rubric.notes) is noted


@pytest.mark.parametrize(
    ("parameters", "trainer"),
    [
        ("answer: str, completion: str", "plain"),
        ("completion, reference", "plain"),
        ("completion, answer", "verifiers"),
        ("completion: str, info", "verifiers"),
    ],
)
def test_a_completion_parameter_alone_does_not_make_it_verifiers(loaded, parameters, trainer):
    assert loaded(f"def f({parameters}): return len(completion)").trainer == trainer


def test_a_module_that_is_put_on_the_path_of_another_machine_is_found(files):
    files("repo/.git/HEAD", "")
    files("repo/shared/ownpkg.py", "PAY = 3")
    files("repo/recipes/deep.py", f"import sys\nsys.path.insert(0, '/cluster/shared')\n{DEEP}")
    assert paid(load_rubric(["repo/recipes/deep.py:f"])) == 3


@pytest.mark.parametrize(
    ("head", "line"),
    [
        ("from torch.utils.tensorboard import SummaryWriter", "SummaryWriter().add_scalar('a', 1)"),
        ("from accelerate import PartialState", "if PartialState().is_main_process: print()"),
        ("from swift import get_logger\nlogger = get_logger()", "logger.info_once('a')"),
        ("import torch", "with torch.no_grad(): torch.stack([torch.tensor(1.0)])"),
    ],
)
def test_an_absent_library_that_only_logs_is_done_without(loaded, monkeypatch, head, line):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert paid(loaded(f"{head}\ndef f(response):\n {line}\n return 3")) == 3


def test_a_worker_of_an_absent_ray_is_called_here(loaded):
    rubric = loaded(
        "import ray\n@ray.remote(num_cpus=1)\nclass f:\n def verify(self, response): return 3"
    )
    assert paid(rubric) == 3 and "`@ray.remote` is left out" in rubric.stood_in[0]


def test_a_package_that_the_reward_imports_as_it_runs_is_loaded_in_part(files, loaded):
    files("ownpkg/__init__.py", "import absent_library")
    files("ownpkg/pay.py", "PAY = 3")
    assert paid(loaded("def f(response):\n from ownpkg.pay import PAY\n return PAY")) == 3
