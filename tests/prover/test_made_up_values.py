"""A claim is not refuted by what a made-up value lacks, and a real one has."""

import pytest

from support.proving import results

HANDLER = """
import subprocess
def run_tests(code: str) -> bool: ...
@invariant
@outside(run_tests, returns=bool, raises=(subprocess.CalledProcessError,))
def claim(code: str) -> bool:
    try:
        return run_tests(code) <= 1
    except subprocess.CalledProcessError as error:
        {}
        return True
"""


@pytest.mark.parametrize(
    ("handling", "is_refuted"),
    [
        ("print(f'failed: {error}')", False),
        ("print(error.returncode)", False),
        ("print(error.args[0])", False),
        ("print(code.returncode)", True),
        ("raise", True),
    ],
)
def test_an_exception_of_an_outside_checker(handling, is_refuted):
    verdict = results(HANDLER.format(handling), timeout=2)["claim"].verdict
    assert (verdict.value == "refuted") is is_refuted


@pytest.mark.parametrize(
    ("reads", "is_refuted"),
    [
        ("trainer_state.log_history", False),
        ("environments[0]", False),
        ("completions.log_history", True),
    ],
)
def test_what_a_trainer_passes(tmp_path, reads, is_refuted):
    (file := tmp_path / f"{tmp_path.name}.py").write_text(
        f"def f(completions, trainer_state, environments=None, **_): return [0 * len({reads})]"
    )
    source = f"R = rubric('{file}:f')\n@invariant\ndef claim(a: str): return R.group([a]) == [0]"
    assert (results(source, timeout=2)["claim"].verdict.value == "refuted") is is_refuted
