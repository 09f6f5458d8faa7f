"""`rewardspec prove`, as the public contract has it, and on bad input."""

import json
import os
import signal
import subprocess
import sys
import textwrap
import time

import pytest
from click.testing import CliRunner

from rewardspec.cli import _options
from rewardspec.cli.prove import command as prove_command
from rewardspec.processes import in_child
from rewardspec.project.collect import collect
from rewardspec.prover import attempt, runner
from rewardspec.prover.logic.solver import Answer
from support.proving import PRELUDE, claims_in, command, load, prove_json, results

TRUE = "@invariant\ndef fine(x: Unit) -> bool:\n    return x <= 1\n"
FALSE = "@invariant\ndef broken(x: Unit) -> bool:\n    return x < 1\n"
VACUOUS = "@invariant\ndef empty(x: Unit) -> bool:\n    assume(x > 1)\n    return False\n"
HEAD = PRELUDE.count("\n")


@pytest.fixture
def write(tmp_path):
    def write(source, name="proofs/p.py"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(PRELUDE + textwrap.dedent(source))
        return tmp_path

    return write


@pytest.mark.parametrize(
    ("source", "status"), [(TRUE, 0), (TRUE + FALSE + VACUOUS, 1), (TRUE + VACUOUS, 3), ("", 2)]
)
def test_exit_status(write, source, status):
    folder = write(source)
    assert command("prove", "--timeout", 120, cwd=folder).returncode == status
    assert [path.name for path in folder.rglob("*")] == ["proofs", "p.py"]


def test_json_is_one_object_whatever_is_printed(write):
    noise = "import atexit, os\nprint('a')\nos.system('echo b')\natexit.register(print, 'c')\n"
    done = command(
        "prove",
        "--json",
        cwd=write(noise + FALSE.replace("    return", "    print(x)\n    return")),
    )
    report = json.loads(done.stdout)
    wanted = {
        "name": "broken",
        "file": "proofs/p.py",
        "verdict": "refuted",
        "counterexample": {"x": "1.0"},
    }
    assert report["format"] == 1
    assert report["results"][0].items() >= wanted.items()


def test_keyword_selects(write):
    folder = write(TRUE + FALSE)
    assert prove_json("-k", "fin", cwd=folder)[0] == 0
    assert "no claim whose name contains 'x'" in command("prove", "-k", "x", cwd=folder).stderr


def test_folders_with_siblings_of_one_name(write):
    claim = "from reward import pay\n@invariant\ndef {}(x: Unit):\n    return pay(x) <= 1\n"
    for folder, factor in (("a", 1), ("b", 2)):
        write(f"def pay(x): return {factor} * x\n", f"{folder}/reward.py")
        root = write(claim.format(folder), f"{folder}/claims.py")
    _, found = prove_json("a", "b", cwd=root)
    assert {name: result["verdict"] for name, result in found.items()} == {
        "a": "proved",
        "b": "refuted",
    }


def test_a_claim_that_loses_its_name_is_still_checked(write):
    status, found = prove_json(cwd=write(FALSE.replace("broken", "fine") + TRUE))
    assert (status, found["fine"]["verdict"], found["fine[2]"]["verdict"]) == (
        1,
        "refuted",
        "proved",
    )


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import no_such_module\n", "ModuleNotFoundError"),
        ("def f(:\n", "SyntaxError"),
        ("raise SystemExit(0)\n", "SystemExit"),
        ("import os; os.remove(__file__)\n", "tried to remove"),
        ("class F(BaseModel): a: bool\ndef s(f: F): return 0\nSpec('s', s)\n", "`a` has no role"),
    ],
)
def test_a_file_that_does_not_load(write, source, cause):
    write(TRUE, "proofs/other.py")
    done = command("prove", "--timeout", 120, cwd=write(source))
    assert done.returncode == 2
    assert f"proofs/p.py:{HEAD + 1}: " in done.stderr
    assert cause in done.stderr
    assert "Traceback" not in done.stderr
    assert "fine" in done.stdout


def test_an_import_that_does_not_end(write):
    folder = write("while True: pass\n")
    [error] = in_child(lambda: collect([folder], seconds=0.2).errors)
    assert f"proofs/p.py:{HEAD + 1}: " in error
    assert "still loading" in error


def test_a_training_script_is_not_run(write):
    folder = write(TRUE)
    for name in ("train.py", "proofs/grpo.py"):
        (folder / name).write_text("raise SystemExit(Trainer().train())")
    done = command("prove", ".", cwd=folder)
    assert done.returncode == 0, done.stderr
    assert "Not run, as they show no claim: train.py, proofs/grpo.py." in done.stdout


def test_what_a_file_does_on_import_and_on_exit_is_guarded_and_told(write):
    effects = """
        import atexit, os, shutil
        logging.FileHandler("notes", "w")
        os.system("touch made")
        atexit.register(shutil.rmtree, "proofs")
    """
    folder = write(textwrap.dedent(effects) + TRUE)
    (folder / "notes").write_text("mine")
    status, found = prove_json(cwd=folder)
    assert (status, (folder / "notes").read_text()) == (0, "mine")
    assert f"proofs/p.py:{HEAD + 4} could not start `touch`" in found["fine"]["assumptions"][-1]
    assert {path.name for path in folder.iterdir()} == {"notes", "proofs"}


def test_an_effect_is_unknown_until_it_is_declared_or_allowed(write):
    source = """
        import subprocess
        def passes(ok):
            try:
                return subprocess.call(["touch", "made"]) == 0
            except:
                return False
        @invariant
        def c(ok: bool):
            return passes(ok)
    """
    folder = write(source)
    result = prove_json(cwd=folder)[1]["c"]
    assert (
        result["reason"] == f"proofs/p.py:{HEAD + 5}: it was stopped when it tried to start `touch`"
    )
    assert "`@outside(passes, returns=...)`" in result["advice"]
    assert not (folder / "made").exists()
    prove_json("--allow-effects", "--timeout", 0.2, cwd=folder)
    assert (folder / "made").exists()


def test_our_own_interrupt_refutes_nothing():
    source = """
        def ask():
            try:
                return sum(range(10**5)) and all(x >= 0 for x in range(10**8))
            except:
                return False
        @invariant
        def c(b: bool):
            return ask()
    """
    assert results(source, timeout=1)["c"].verdict == "unknown"


def test_claims_that_share_a_process_get_the_verdicts_that_they_would_alone():
    module = load(
        "seen = []\n"
        "@invariant\ndef remembers(x: Unit):\n    seen.append(x)\n    return len(seen) < 5\n"
        "@invariant\ndef exits(x: Unit): __import__('os')._exit(0)\n"
        "@ceiling\ndef most(x: Unit): return x / 2\n" + TRUE + FALSE + VACUOUS
    )
    found = dict(runner.prove(claims_in(module), workers=1))
    assert [found[k].verdict for k in range(6)] == [
        *("unknown", "unknown", "proved", "proved", "refuted", "vacuous")
    ]
    assert (found[2].ceiling, found[4].counterexample.arguments) == (0.5, {"x": "1.0"})


def test_a_ceiling_within_at_most_is_proved_without_its_exact_maximum():
    result = results("@ceiling(at_most=1.5)\ndef c(x: Unit): return math.sin(3 * x) * 0.7")["c"]
    assert result.verdict == "proved"
    assert 0.69 < result.highest <= result.bound <= 0.71


def test_on_windows_one_line_says_to_use_wsl(monkeypatch):
    monkeypatch.setattr(_options.sys, "platform", "win32")
    done = CliRunner().invoke(prove_command)
    assert (done.exit_code, done.output.count("\n"), "WSL" in done.output) == (2, 1, True)


@pytest.mark.parametrize(
    ("parameters", "body", "line", "cause"),
    [
        ("x", "return True", 1, "`x` of odd has no type annotation"),
        ("x: complex", "return True", 1, "not supported"),
        ("x: Unit", "return __import__('os').getloadavg()[0] >= 0", 3, "not modelled"),
        (
            "x: Unit",
            "import time; return (lambda: time.time() * x)() > -1e-9 * x - 1",
            3,
            "depends on the clock",
        ),
        ("x: Annotated[int, Field(ge=2**60)]", "return True", 1, "needs both of its bounds"),
        ("x: Unit", "while True: x += 1", 3, "did not return"),
        ("x: Unit", "__import__('os')._exit(0)", 1, "exited with status 0"),
        ("x: Unit", "return math.cos(x) <= math.cos(x / 2)", 1, "the solver"),
    ],
)
def test_trouble_in_one_claim_is_its_own(write, parameters, body, line, cause):
    folder = write(f"@invariant\ndef odd({parameters}):\n    {body}\n" + TRUE)
    status, found = prove_json("--timeout", 2 if "while" in body else 120, cwd=folder)
    assert (status, found["fine"]["verdict"], found["odd"]["verdict"]) == (3, "proved", "unknown")
    assert f"proofs/p.py:{HEAD + line}: " in found["odd"]["reason"]
    assert cause in found["odd"]["reason"]


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_no_process(write, sent):
    folder = write("""
        import os, pathlib, signal, time
        @invariant
        def stuck(x: Unit):
            signal.setitimer(signal.ITIMER_REAL, 0)
            pathlib.Path("pid.new").write_text(str(os.getpid()))
            os.rename("pid.new", "pid")
            time.sleep(600)
    """)
    line = [sys.executable, "-m", "rewardspec", "prove", "--timeout", "600", "--allow-effects"]
    reset = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(
        line, cwd=folder, stderr=subprocess.PIPE, text=True, preexec_fn=reset
    ) as process:
        while not (folder / "pid").exists() and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(sent)
        assert "Traceback" not in process.stderr.read()
    # A shell shows both as 130. Python ends by the signal if the interrupt has passed through an `exec`.
    assert process.returncode == 128 + sent or process.returncode == -sent == -signal.SIGINT
    for _ in range(200):
        state = subprocess.run(
            ["ps", "-o", "stat=", "-p", (folder / "pid").read_text()], capture_output=True
        )
        if state.stdout.strip()[:1] in (b"", b"Z"):
            return
        time.sleep(0.05)
    pytest.fail("the claim's process is still running")


def test_a_false_proof_is_overruled_and_reported(monkeypatch):
    monkeypatch.setattr(attempt, "solve", lambda *_: Answer.IMPOSSIBLE)
    monkeypatch.setattr(attempt.Attempt, "try_boundaries", lambda self: self.trials.record((0.0,)))
    result = results("@invariant\ndef c(x: Unit): return x < 0.5")["c"]
    assert (result.verdict, result.prover_bug) == ("refuted", True)


@pytest.mark.parametrize(
    ("parameters", "body", "expected"),
    [
        ("n: Count", "return n < 1234", {"n": "1234"}),
        ("x: float", "return x == x", {"x": "float('nan')"}),
        ("xs: list[bool]", "return len(xs) < 40", {"xs": "[*(False for _ in range(40))]"}),
        ("s: str", "return '<a>' not in s", {"s": "'<a>'"}),
        ("s: str", "return len(s) < 700 or 'x' * 700 not in s", {"s": "'x' * 700"}),
        ("k: K, *, t: tuple[Small]", "return k is K.A", {"k": "K.B", "t": "(0,)"}),
        ("t: dict[str, bool], u: set[Small]", "return 3 not in u", {"t": "{}", "u": "set([3])"}),
        ("m: M", "return m.v <= 1", {"m": "M(V=1.0)"}),
    ],
)
def test_counterexamples_are_minimal_and_run(parameters, body, expected):
    module = load(f"""
        class K(enum.Enum):
            A = 1
            B = 2
        class M(BaseModel):
            v: Annotated[Unit, Field(alias="V")]
            @field_validator("v")
            @classmethod
            def percent(cls, v): return 100 * v
        @invariant
        def c({parameters}):
            {body}
    """)
    example = results(module)["c"].counterexample
    assert example.arguments == expected
    assert not eval(example.reproduce[-1], vars(module))


def test_hypothesis_meets_hard_assumptions_as_often_as_asked():
    source = """
        @invariant
        def c(a: list[Unit], b: list[Unit], n: Count):
            assume(len(a) == len(b) == 3 and n % 1000 == 777)
            return len(a + b) == 6
    """
    assert [results(source, examples=n)["c"].examples for n in (50, 120)] == [50, 120]


def test_a_failure_that_needs_earlier_calls_is_no_refutation():
    result = results("""
        seen = []
        @invariant
        def c(x: Unit):
            seen.append(x)
            return len(seen) < 5
    """)["c"]
    assert result.verdict == "unknown"
    assert "not from a fresh start" in result.reason


@pytest.mark.parametrize(
    ("parameters", "body", "ceiling"),
    [
        ("x: Unit, ok: bool", "assume(not ok); return 0.25 * x + ok", 0.25),
        ("x: Unit", "assume(x < 0.3); return x", 0.29999999999999993),
        ("n: Count", "return min(n, 7000 - n) / 1000", 3.5),
        ("xs: list[bool]", "assume(not all(xs)); return min(sum(xs), 12)", 12),
    ],
)
def test_a_ceiling_is_proved_and_reached(parameters, body, ceiling):
    module = load(f"@ceiling\ndef c({parameters}):\n    {body}")
    result = results(module)["c"]
    assert (result.verdict, result.ceiling) == ("proved", ceiling)
    assert eval(result.reached_by.reproduce[-1], vars(module)) == ceiling


def test_an_outside_checker_is_never_run_and_is_listed():
    found = results("""
        def make():
            port = 0
            def judge(text):
                raise SystemExit(port)
            return judge
        judge = make()
        def reward(text):
            try:
                return min(judge(text), 1.0)
            except TimeoutError:
                return 0.0
        @invariant
        @outside(judge, returns=Annotated[float, Field(ge=0)], raises=(TimeoutError,))
        def bounded(texts: list[str]):
            return all(0 <= reward(text) <= 1 for text in texts)
        @outside(judge, returns=Unit)
        @invariant
        def repeats(text: str):
            return reward(text) == reward(text)
    """)
    assert found["bounded"].verdict == "proved"
    assert "or raises TimeoutError" in found["bounded"].assumptions[0]
    assert found["repeats"].verdict == "refuted"
    assert len(set(eval(found["repeats"].counterexample.outside["judge"]))) == 2


def test_an_outside_error_may_be_of_a_subclass():
    result = results("""
        def judge(): ...
        @invariant
        @outside(judge, returns=bool, raises=(OSError,))
        def c():
            try:
                return judge() or True
            except TimeoutError:
                return False
            except OSError:
                return True
    """)["c"]
    assert (result.verdict, result.reason) == (
        "unknown",
        "an outside checker's OSError may be a TimeoutError",
    )


def test_scoring_loads_no_solver():
    code = "import sys, rewardspec_legal.liability.score, rewardspec.claims.standard; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, env=os.environ
    ).stdout.split()
    assert "rewardspec.claims.standard" in loaded
    assert not {"z3", "hypothesis", "verifiers"} & set(loaded)
