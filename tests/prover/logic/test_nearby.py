"""Errors that are ruled out by what was tested of their own texts, however those were made."""

import time

import pytest

from rewardspec.prover.logic import nearby
from rewardspec.prover.logic.solver import Answer, solve
from support.proving import load, reading_of, results

CLEANING = "".join(f"    s = s.replace('w{k}', '{{').strip()\n" for k in range(30))


def claim(*lines):
    return "@invariant\ndef claim(s: str):\n" + CLEANING + "".join(f"    {x}\n" for x in lines)


def answers(source):
    paths = reading_of(load(source).claim).machine.failing_paths
    [path] = [each for each in paths if each.cause == "raise IndexError"]
    goals = nearby.goals(path.inner_path)
    return [solve(goal, lambda model: False, time.process_time() + 20) for goal in goals]


def test_a_test_of_the_same_text_rules_an_error_out():
    source = claim("if s.startswith('a{'): s.split('{', 1)[1]", "return True")
    assert answers(source)[0] is Answer.IMPOSSIBLE
    assert results(source)["claim"].verdict.value == "proved"


def test_a_test_of_what_the_text_was_made_from_takes_a_later_goal():
    first, second, *_ = answers(claim("if 'a' in s: s.strip()[0]", "return True"))
    assert first is not Answer.IMPOSSIBLE
    assert second is Answer.IMPOSSIBLE


@pytest.mark.parametrize(
    "lines",
    [
        ["if s.startswith('a{'): s.split('{')[2]"],
        ["if s.startswith('a{'): s.replace('{', '').split('{', 1)[1]"],
        ["if s: s.strip('a')[0]"],
        ["u = 'a'", "for w in s.split():", "    if 'a' in w: u.split('a')[1]", "    u = w"],
    ],
)
def test_an_error_that_can_happen_is_not_ruled_out(lines):
    found = answers(claim(*lines, "return True"))
    assert found
    assert Answer.IMPOSSIBLE not in found
