"""A hole that needs a longer reply than the trainer allows does not fail the check."""

import json

import pytest

from support.proving import command

SCRIPT = """
from trl import GRPOConfig, GRPOTrainer
TOTAL = 768
def said(text):
    return text.rpartition("<a>")[2].partition("</a>")[0].strip() if "</a>" in text else None
def right(completions, answer, **kwargs):
    return [float(said(c) == a) for c, a in zip(completions, answer)]
def other(completions, completion_ids, **kwargs):
    return [{term} for c, ids in zip(completions, completion_ids)]
GRPOTrainer(model="m", reward_funcs=[right, other], args=GRPOConfig({cap})).train()
"""
CAP = "max_completion_length=512"
TOO_LONG = "[0.0][len(c.split()) // 2000]"


@pytest.fixture
def check(tmp_path):
    def run(term, cap, *flags, lines=None):
        script = SCRIPT.format(term=term, cap=cap)
        if lines:
            script = script.replace("GRPOConfig()", "args").replace(
                "\nGRPOTr", f"\n{lines}\nGRPOTr"
            )
        if "ids" not in term:
            script = script.replace("completion_ids, ", "").replace("completion_ids", "completions")
        (tmp_path / "train.py").write_text(script)
        (tmp_path / "curriculum.py").write_text(f"def grow(trainer): trainer.{CAP} * 4")
        (tmp_path / "run.yaml").write_text("max_completion_length: 512")
        rows = [{"prompt": "Answer in <a></a>.", "answer": key} for key in ("4", "90", "315")]
        (tmp_path / "rows.json").write_text(json.dumps(rows))
        done = command("check", "train.py", "--data", "rows.json", "--json", *flags, cwd=tmp_path)
        data = json.loads(done.stdout)
        return done.returncode, {x["kind"]: x for x in data["holes"]}, data["verdicts"]

    return run


@pytest.mark.parametrize(
    ("cap", "flags"),
    [(CAP, ()), ("max_completion_length=TOTAL - 256", ()), ("", ("--config", "run.yaml"))],
)
def test_a_hole_beyond_the_cap_is_minor_and_says_why(check, cap, flags):
    status, holes, verdicts = check("-len(ids) / 1024", cap, *flags)
    assert (status, verdicts["range"]) == (0, "refuted")
    for kind in ("inversion", "unbounded"):
        assert holes[kind]["minor"] and "cap of 512 tokens" in holes[kind]["summary"]


@pytest.mark.parametrize("cap", ["", "max_completion_length=None", "max_completion_length=f()"])
def test_a_cap_that_is_not_stated_excuses_nothing(check, cap):
    assert check("-len(ids) / 1024", cap)[0] == 1


@pytest.mark.parametrize("term", ["-len(ids) / 480", "-len(c.split()) / 480"])
def test_a_hole_just_within_the_cap_is_found(check, term):
    status, holes, _ = check(term, CAP)
    assert (status, holes["inversion"]["minor"]) == (1, False)


def test_an_error_beyond_the_cap_is_minor_and_hides_none_within_it(check):
    status, holes, verdicts = check(TOO_LONG, CAP)
    assert (status, holes["error"]["minor"], verdicts["errors"]) == (0, True, "refuted")
    status, holes, _ = check(f"{TOO_LONG} / len(c)", CAP)
    assert (status, holes["error"]["minor"]) == (1, False)


@pytest.mark.parametrize(
    "lines",
    [
        f"args = GRPOConfig(**settings())\nif smoke(): args.{CAP}",
        f"args = parsed()\nif smoke(): args.{CAP}",
        f"def small(): return GRPOConfig({CAP})\nargs = GRPOConfig(**settings())",
        f"args = GRPOConfig({CAP})\nfor k, v in settings().items(): setattr(args, k, v)",
        f"args = GRPOConfig({CAP})\nvars(args).update(settings())",
        f"args = replace(GRPOConfig({CAP}), **settings())",
        f"def small(): return GRPOConfig({CAP})\n(args,) = parsed()",
        f"args = GRPOConfig({CAP})\ngrow(args)",
        f"args = GRPOConfig({CAP})\nargs.beta, args.max_completion_length = 0, 2048",
        f"args = GRPOConfig({CAP}, generation_kwargs=dict(max_new_tokens=2048))",
        f"args = GRPOConfig({CAP}, vllm_sampling_params=longer)",
        f"args = GRPOConfig({CAP})\nmodel.generation_config.update(max_new_tokens=2048)",
        f"import curriculum\nargs = GRPOConfig({CAP})",
    ],
)
def test_a_cap_that_some_run_may_not_have_excuses_nothing(check, lines):
    assert check("-len(ids) / 1024", "", lines=lines)[0] == 1


def test_a_config_that_is_only_read_keeps_its_cap(check):
    lines = f"args = GRPOConfig({CAP})\nprint(args, args.beta)\nargs.beta = 0"
    assert check("-len(ids) / 1024", "", lines=lines)[0] == 0


def test_an_error_is_cut_to_fit_the_cap(check):
    term = "0.0 * int(said(c)) if (said(c) or '').isdecimal() else 0.0"
    status, holes, _ = check(term, "max_completion_length=128")
    assert (status, holes["error"]["minor"]) == (1, False)
