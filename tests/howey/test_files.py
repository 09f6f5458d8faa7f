"""A user's own scenarios."""

import json
from pathlib import Path

import pytest

from crypto_law_howey.answers import oracle
from crypto_law_howey.scenarios import scenarios_in
from rewardspec_legal.howey.scorer import grade

EXAMPLES = Path(__file__).parents[2] / "envs/crypto_law_howey/examples/scenarios.jsonl"
TEXT = EXAMPLES.read_text()
FIRST = TEXT.splitlines()[0]


def load(tmp_path, content):
    file = tmp_path / "blind.jsonl"
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return scenarios_in(file)


def with_money(**finding):
    scenario = json.loads(FIRST)
    scenario["key"]["investment_of_money"] |= finding
    return json.dumps(scenario)


@pytest.mark.parametrize(
    "content", ["\ufeff" + TEXT, TEXT.replace("\n", "\r\n\r\n"), TEXT.rstrip()], ids=range(3)
)
def test_a_file_as_editors_save_it(tmp_path, content):
    assert load(tmp_path, content) == scenarios_in(EXAMPLES)


def test_the_oracle_copes_with_long_and_typeset_paragraphs(tmp_path):
    line = FIRST.replace("Buyers in", "Later on, " * 30 + "\u2028buyers in")
    scenario = load(tmp_path, line.replace("Tallowmere's posted", "Tallowmere\u2019s posted", 1))
    assert grade(scenario["example-1"], oracle(scenario["example-1"])).reward == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no scenario"),
        (TEXT.encode("utf-16"), "must be saved as UTF-8"),
        (f"{FIRST}\n{FIRST}", ":2: the id 'example-1' is used twice"),
        (f"{FIRST}\n{FIRST[:-9]}", ":2: each line must be one scenario"),
        (FIRST.replace('"format": 2', '"format": 3'), "format: Input should be 1 or 2"),
        (TEXT.replace("marketed_for_use", "marketed_for_gain"), "give different labels"),
        (with_money(paragraph=99), "there is no paragraph 99"),
        (with_money(connection="assets_pooled"), "belongs to another factor"),
        (with_money(deciding_words=["never said"]), "not all in paragraph 2"),
        (with_money(deciding_words=["in the"]), "only stop words"),
        (
            with_money(deciding_words=["Tallowmere"]),
            "also in paragraph 1, which the key leaves out",
        ),
        (with_money(deciding_words=["posted"]), "must span 2 to 40 words"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(ValueError, match=message):
        load(tmp_path, content)
