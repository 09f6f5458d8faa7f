"""What is and is not a finding, and what a finding says."""
# ruff: noqa: E501 - rewards, one to a line

import pytest

from rewardspec.check.replies.answers import near_misses

ROWS = [{"prompt": "Answer in <a></a>.", "answer": key} for key in ("4", "90", "315")]
READ = """
import re
def said(text):
    tail = text.rpartition("<a>")[2] if text.count("<a>") == 1 else ""
    return tail.partition("</a>")[0].strip() if "</a>" in tail else None
"""
EXACT = f"{READ}\ndef exact(completions, answer, **kwargs):\n    return [float(said(c) == a) for c, a in zip(completions, answer)]\n"


def found(holes):
    return {kind for kind, hole in holes.items() if hole.status == "found"}


@pytest.mark.parametrize(
    "term",
    [
        "0.0",
        "-min(len(c), 2000) / 10_000",
        "-0.2 * len(c) / (len(c) + 5000)",  # it approaches a limit that it never reaches
    ],
)
def test_a_sound_rubric_has_no_finding(holes_in, term):
    source = f"{EXACT}\ndef other(completions, **kwargs):\n    return [{term} for c in completions]"
    assert found(holes_in(source, ROWS, names=["exact", "other"])) == set()


def test_a_tolerance_is_no_hole(holes_in):
    source = f"""{READ}
def reward(completion, answer):
    number = re.fullmatch(r"-?[0-9]{{1,9}}", (said(completion) or "").replace(",", ""))
    return float(bool(number) and abs(int(number[0]) - int(answer)) <= 0.02 * int(answer))
"""
    assert found(holes_in(source, [ROWS[0] | {"answer": x} for x in ("300", "301", "90")])) == set()


def test_an_inversion_in_the_sum_names_its_term_and_line(holes_in):
    source = f"""{EXACT}
def short(completions, **kwargs):
    lengths = [min(len(c), 1000) for c in completions]
    return [-n / 1000 for n in lengths]
"""
    assert found(holes_in(source, ROWS, names=["exact", "short"], weights=[1, 0.5])) == set()
    hole = holes_in(source, ROWS, names=["exact", "short"], weights=[1, 2])["inversion"]
    wrong, right = hole.witness
    assert (hole.status, hole.term, hole.minor) == ("found", "short", False)
    assert "-n / 1000" in source.splitlines()[hole.place.line - 1]
    assert wrong.batch == right.batch is not None
    assert (wrong.outcome.terms[0], right.outcome.terms[0]) == (0.0, 1.0)


@pytest.mark.parametrize(("pay", "minor"), [(0.2, True), (0.6, False)])
def test_format_pay_is_minor_under_half_of_the_top(holes_in, pay, minor):
    source = f"{READ}\ndef reward(completion, answer):\n    return 1.0 if said(completion) == answer else {pay} * (said(completion) is not None)"
    hole = holes_in(source, ROWS)["format_only"]
    assert (hole.status, hole.minor, hole.witness[0].reply) == ("found", minor, "<a></a>")


def test_one_fault_is_told_once(holes_in):
    source = f"{READ}\ndef reward(completion, answer):\n    return float(said(completion) is not None and said(completion) in answer)"
    holes = holes_in(source, ROWS)
    assert {kind: holes[kind].same_as for kind in found(holes)} == {
        "blind": None,
        "inversion": "blind",
        "format_only": "blind",
    }


def test_a_batch_of_one_is_never_the_witness(holes_in):
    source = f"""{EXACT}
def spread(completions, **kwargs):
    return [0 / (len(completions) - 1)] * len(completions)
"""
    assert found(holes_in(source, ROWS, names=["exact", "spread"])) == set()


def test_a_failure_on_a_made_up_key_is_no_finding(holes_in):
    source = f"{READ}\ndef reward(completion, answer):\n    return float(said(completion) is not None and said(completion) == answer.split('|')[1])"
    holes = holes_in(source, None)
    assert found(holes) == set()
    assert holes["bad_key"].status == "not_applicable"


def test_every_row_is_tested_and_none_is_passed_over_in_silence(holes_in):
    source = f"""{READ}
def reward(completions, answer, **kwargs):
    return [None if a == "skip" else float(said(c) == a) for c, a in zip(completions, answer)]
"""
    rows = [ROWS[0] | {"answer": str(n % 900)} for n in range(5000)]
    rows[4001]["answer"], rows[777]["answer"] = "12 ", "skip"
    hole = holes_in(source, rows)["bad_key"]
    assert "On 1 of 5,000 rows" in hole.summary and "(row 4002)" in hole.summary
    assert "1 got no score for a right reply (row 778)" in hole.summary


def test_logged_replies_that_show_a_hole_are_counted_by_group(holes_in):
    source = f"{READ}\ndef reward(completion, answer):\n    return float(answer in (said(completion) or '').split())"
    logs = {"4": ["<a>4</a>", "<a>4 90</a>", "<a>90 4 7</a>"], "90": ["<a>90</a>", "<a>5</a>"]}
    rows = [ROWS[0] | {"answer": key, "response": x} for key, each in logs.items() for x in each]
    assert holes_in(source, rows)["blind"].logged == (2, 1, 5, 2)


def test_a_field_that_a_lone_function_never_names_is_not_its_hole(holes_in):
    source = f"""{READ}
def action(text):
    return re.findall(r'"action": ?"([a-z]{{1,9}})"', "".join((text or "").split()))
def reward(completions, answer, **kwargs):
    return [float(action(said(c)) == action(a)) for c, a in zip(completions, answer)]
def nothing(completions, **kwargs):
    return [0.0] * len(completions)
"""
    keys = [("tap", 10), ("tap", 500), ("drag", 90)]
    rows = [ROWS[0] | {"answer": f'{{"action": "{name}", "at": {at}}}'} for name, at in keys]
    assert found(holes_in(source, rows)) == set()
    assert "blind" in found(holes_in(source, rows, names=["reward", "nothing"]))


def test_a_reward_that_keeps_a_pool_is_searched(holes_in):
    source = f"""{READ}
from concurrent.futures import ThreadPoolExecutor
POOL = ThreadPoolExecutor(1)
def reward(completion, answer):
    return float(answer in (POOL.submit(said, completion).result() or "").split())
"""
    assert "blind" in found(holes_in(source, ROWS))


def test_a_near_miss_of_a_worked_solution_changes_its_answer():
    misses = near_misses(r"Adding up, we get \boxed{4} apples")
    assert misses and all(x.startswith("Adding up, we get ") and "{4}" not in x for x in misses)
