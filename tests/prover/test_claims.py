"""The benchmark's claims, whose truth is in their names: no verdict is wrong, and nearly all are given."""

import json
import subprocess
import sys

import pytest

from support.proving import PATIENCE, ROOT, command

EXPECTED = {"holds": "proved", "fails": "refuted", "vacuous": "vacuous"}
UNKNOWN = {
    "legal": set(),
    "text": set(),
    # The matching of tool calls is too long to read.
    "public": {"holds_bounded", "holds_unwanted_call_never_pays_more"},
    # A cache that one rollout in a billion changes.
    "traps": {"fails_cached_helper_is_repeatable"},
    "own": set(),
}
REPLAY = """
import json, runpy, sys
file, name, arguments = json.loads(sys.argv[1])
names = runpy.run_path(file)
try:
    held = names[name](**{key: eval(text, names) for key, text in arguments.items()})
except Exception:
    held = False
sys.exit(bool(held))
"""


@pytest.mark.parametrize("folder", UNKNOWN)
def test_verdicts(folder):
    done = command("prove", "--json", "--timeout", PATIENCE, ROOT / "benchmarks/claims" / folder)
    results = json.loads(done.stdout)["results"]
    decided = [x for x in results if x["verdict"] != "unknown"]
    assert [x["verdict"] for x in decided] == [EXPECTED[x["name"].split("_")[0]] for x in decided]
    assert not any(x["prover_bug"] for x in results)
    assert {x["name"] for x in results if x not in decided} == UNKNOWN[folder]
    for result in {x["file"]: x for x in results if x["verdict"] == "refuted"}.values():
        case = json.dumps([result["file"], result["name"], result["counterexample"]])
        replayed = subprocess.run(
            [sys.executable, "-B", "-c", REPLAY, case], cwd=ROOT, capture_output=True
        )
        assert (replayed.returncode, replayed.stderr) == (0, b""), result
