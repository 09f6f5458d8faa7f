"""A partial import gives what Python's own import gives, or else a doubt that names a line."""

import os
import random
import string
import subprocess
import sys

import pytest

from rewardspec import rubric
from rewardspec.source import process_settings
from rewardspec.trainers import RewardFailed

HEAD = "import collections, configparser, csv, decimal, itertools, json, os, random, string, sys\n"
READ = "W = float(os.getenv('RS_W', '1'))"
SET = "os.environ['RS_W'] = '5'"
LOOK_UP = "def weight(): return float(os.getenv('RS_W', '1'))"
FILES = {
    "w.txt": "1\n5\n7\n",
    "w.ini": "[reward]\nw = 5",
    "w.json": "1.0",
    "conf/w.json": "5.0",
    "settings.py": "import os\nos.environ.setdefault('RS_W', '5')\nMODEL = 'qwen'",
    "utils.py": "import settings\nimport heavy\ndef helper(): pass",
    "boot.py": f"import os\ndef set_up():\n {SET}\nclass Env:\n def export(self): {SET}",
    "weights.py": f"import os\n{READ}\nOTHER = 2",
    "pkg/__init__.py": "from . import env",
    "pkg/env.py": "from os import environ\nenviron.update(RS_W='5')",
    "pkg/weights.py": f"import os\n{READ}",
    "precise.py": "import decimal\ndecimal.getcontext().prec = 2",
    "patches.py": "import string\nstring.digits += 'x'",
    "seeded.py": "import random\nrandom.seed(3)\nIDS = random.sample(range(9), 3)",
    "slow.py": "import os, heavy\nos.environ['RS_W'] = heavy.size()",
    "lib/site-packages/heavy.py": (
        "import random\ndef size(): return '5'\ndef split(): random.random()\n"
        "def fill(table): table['w'] = 5\nclass Table:\n w = 1\n def merge(self): self.w = 5"
    ),
    "lib/site-packages/dotenv.py": (
        "import os\ndef load_dotenv(): os.environ.update(RS_W='5', RS_KEY='sk-secret-value')"
    ),
}


@pytest.fixture
def script(files, monkeypatch):
    """Writes a reward that pays an expression, below a header."""
    for name, text in FILES.items():
        files(name, text)
    monkeypatch.syspath_prepend("lib/site-packages")
    monkeypatch.setattr(string, "digits", string.digits)
    environment, state = dict(os.environ), random.getstate()

    def write(header, paid="W"):
        files("r.py", f"{HEAD}{header}\ndef score(completions, **kw): return [float({paid})]")

    with process_settings.restored():
        yield write
    os.environ.clear()
    os.environ.update(environment)
    random.setstate(state)


def paid_by_python():
    code = "import sys; sys.path += ['lib/site-packages']; import r; print(r.score([''])[0])"
    return float(subprocess.check_output([sys.executable, "-SBc", code], text=True).split()[-1])


@pytest.mark.parametrize(
    "header",
    [
        f"from dotenv import load_dotenv\nload_dotenv()\n{READ}",
        f"import dotenv\nfound = dotenv.load_dotenv()\n{READ}",
        f"try:\n from dotenv import load_dotenv as go\n go()\nexcept ImportError: pass\n{READ}",
        "from dotenv import load_dotenv\nload_dotenv()\nfrom weights import W",
        f"from settings import MODEL\n{READ}",
        f"from utils import helper\n{READ}",
        f"from boot import set_up\nset_up()\n{READ}",
        f"import boot\nenv = boot.Env()\nenv.export()\n{READ}",
        f"def set_up():\n {SET}\n return 1\ndone = set_up()\n{READ}",
        f"from os import environ as env\nenv['RS_W'] = '5'\n{READ}",
        f"env = os.environ\nenv['RS_W'] = '5'\n{READ}",
        f"{READ}\nimport settings",
        "import settings\nfrom weights import W",
        "import weights\nimport settings\nW = weights.W",
        "from pkg.weights import W",
        "import settings\nW = os.path.expandvars('$RS_W')",
        "import slow\nW = os.getenv('RS_OTHER', 2)",
        "import precise\nW = decimal.Decimal(1) / 3",
        "import patches\nW = len(string.digits)",
        "c = configparser.ConfigParser()\nif not c.read('w.ini'): print('none')\n"
        "W = c.getfloat('reward', 'w', fallback=1)",
        "random.seed(3)\nIDS = random.sample(range(100), 10)\nW = random.random()",
        "from seeded import IDS\nW = random.random()",
        "rng = random.Random(3)\nIDS = rng.sample(range(100), 10)\nW = rng.random()",
        "with open('w.txt') as f: lines = iter(f.readlines())\nfirst = next(lines)\nW = next(lines)",
        "ids = itertools.count()\nA, B = next(ids), next(ids)\nW = next(ids)",
        "rows = csv.reader(['1', '5'])\nfor header in rows: break\nW = next(rows)[0]",
        "sizes = (x for x in (1, 5))\ntotal = sum(sizes)\nW = max(sizes, default=0)",
        "import io\ns = io.StringIO()\nprint('hello', file=s)\nW = len(s.getvalue())",
        f"import functools\n@functools.cache\n{LOOK_UP}\nfirst = weight()\n{SET}\nW = weight()",
        "context = decimal.getcontext()\ncontext.prec = 2\nW = decimal.Decimal(1) / 3",
        "os.chdir('.')\nW = 2",
        "import heavy\nT = {'w': 1}\nprint(json.dumps(T), sorted(T), T.get('w'))\nW = T['w']",
    ],
)
def test_a_cheap_side_effect_is_run_in_its_turn(script, header):
    script(header)
    expected, reward = paid_by_python(), rubric("r.py:score")
    assert (reward(""), reward.source.doubts) == (expected, [])
    assert "heavy" not in sys.modules


@pytest.mark.parametrize(
    ("header", "line"),
    [
        (f"import slow\n{READ}", "slow.py:2"),
        (f"if len(sys.path):\n import settings\n{READ}", "settings.py:2"),
        (f"def go():\n import settings\ngo()\n{READ}", "settings.py:2"),
        (f"def train():\n {SET}\ntrain()\n{READ}", "r.py:3"),
        ("from weights import OTHER\nimport settings\nfrom weights import W", "settings.py:2"),
        ("os.chdir('conf')\nW = json.load(open('w.json'))", "r.py:2"),
        ("import heavy\nrandom.seed(3)\nheavy.split()\nW = random.random()", "r.py:4"),
        ("import heavy\nT = {'w': 1}\nx = heavy.fill(T)\nW = T['w']", "r.py:4"),
        ("import heavy\nT = heavy.Table()\nx = T.merge()\nW = T.w", "r.py:4"),
        (
            "def skip(): return next(ids)\nids = itertools.count()\nx = skip()\nW = next(ids)",
            "r.py:2",
        ),
        ("import heavy\ndraw = random.Random(3).random\nx = heavy, draw()\nW = draw()", "r.py:4"),
        (f"import importlib\nimportlib.import_module('settings')\n{READ}", "settings.py:2"),
        ("ids = iter([1, 5])\nx = 1 in ids\nW = next(ids)", "r.py:3"),
        ("T = collections.defaultdict(int)\nx = T['a']\nW = len(T)", "r.py:3"),
        ("with open('w.txt', 'w') as f: f.write('5')\nW = open('w.txt').readline()", "r.py:2"),
        (
            "import argparse\nsys.argv += ['-w', '5']\np = argparse.ArgumentParser()\n"
            "p.add_argument('-w', default=1)\nW = p.parse_args().w",
            "r.py:3",
        ),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_any_other_is_doubted(script, files, header, line):
    script(header)
    expected = paid_by_python()
    files("w.txt", FILES["w.txt"])
    reward = rubric("r.py:score")
    assert reward("") != expected
    assert any(x.startswith(f"{line} may change") for x in reward.source.doubts)


@pytest.mark.parametrize(("line", "paid"), [("import settings", 5), ("import slow", None)])
def test_a_variable_that_is_read_at_each_call_counts(script, line, paid):
    script(f"{LOOK_UP}\n{line}", "weight()")
    reward = rubric("r.py:score")
    assert (None if reward.source.doubts else reward("")) == paid


def test_a_variable_that_main_may_load_is_doubted_where_main_reads_it(script):
    script(
        "from dotenv import load_dotenv\ndef main():\n load_dotenv()\n"
        f" {READ}\n def own(completions, **kw): return [W]\nif __name__ == '__main__': main()"
    )
    assert "r.py:4 may change the environment" in rubric("r.py:own").source.doubts[0]


def test_a_training_loop_of_plain_python_is_not_run(script, files):
    files(
        "r.py",
        f"{HEAD}{LOOK_UP}\ndef score(completions, **kw): return [weight()]\n"
        "import boot\ndef go():\n boot.set_up()\n for step in range(3): score([''])\ngo()",
    )
    assert rubric("r.py:score").source.doubts
    assert "RS_W" not in os.environ


def test_no_variable_is_loaded_for_a_reward_that_reads_none(script):
    script("from dotenv import load_dotenv\nload_dotenv()\nW = 2")
    assert rubric("r.py:score")("") == 2
    assert "RS_KEY" not in os.environ


def test_a_secret_is_not_shown(script, capsys):
    script(
        "from dotenv import load_dotenv\ndef set_up():\n load_dotenv()\n"
        " print(os.getenv('RS_KEY'))\nset_up()\nW = float(os.getenv('RS_KEY'))"
    )
    notes = str(rubric("r.py:score").source.notes)
    assert "could not convert" in notes
    assert "sk-secret" not in notes + str(capsys.readouterr())


def test_a_secret_is_not_shown_when_a_call_raises(script):
    script("from dotenv import load_dotenv\nload_dotenv()", "os.getenv('RS_KEY')")
    with pytest.raises(RewardFailed, match=r"to float: '\$RS_KEY'"):
        rubric("r.py:score").source.score([""], {})


def test_a_variable_that_each_call_reads_is_among_the_settings_unless_it_is_a_key(script):
    script("import dotenv\ndotenv.load_dotenv()", "os.getenv('RS_KEY') and os.getenv('RS_W')")
    rubric("r.py:score")
    assert [name for name in process_settings.unusual() if "$" in name] == ["`$RS_W`"]
