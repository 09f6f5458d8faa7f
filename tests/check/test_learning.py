"""The right reply is built in the reward's own format, from whatever shape the key has."""
# ruff: noqa: E501 - rewards, one to a line

import json
import re

import pytest

from rewardspec.check import rows as sampling
from rewardspec.check.replies import patterns
from rewardspec.check.replies.answers import differ, near_misses, within_tolerance
from rewardspec.check.replies.text import (
    NEW_TURN,
    SHORT_THOUGHT,
    as_reply,
    as_text,
    fill,
    filler,
    shrink,
    tool_call,
)


def reward_of(test):
    return f"import json, re\ndef reward(completion, answer):\n    text = completion\n    return float(bool({test}))"


@pytest.mark.parametrize(
    ("test", "keys", "expected"),
    [
        ("text.rpartition('RESULT =>')[2].strip() == answer and '=>' in text", ["4", "90"], "RESULT => 4"),
        (r"re.findall(r'@@ *(\d+) *@@', text) == [answer]", ["4", "90"], "@@4@@"),
        ("text.endswith('<a>' + answer.split('#### ')[1] + '</a>')", ["So #### 4", "#### 90"], "<a>4</a>"),
        ("text.split('Answer: ')[-1] in answer", [["Rome", "Roma"], ["Oslo"]], "Answer: Rome"),
        ("text.endswith('Answer: ' + 'ABCD'[answer])", [1, 3], "Answer: B"),
        ("text.endswith('<a>' + answer['city'] + '</a>')", [{"id": "x", "city": "Rome"}, {"id": "y", "city": "Oslo"}], "<a>Rome</a>"),
    ],
)  # fmt: skip
def test_the_key_is_stated_as_the_reward_wants_it(studied, test, keys, expected):
    rows = [{"prompt": "Go on, with <a></a> or not.", "answer": key} for key in keys]
    replies = studied(reward_of(test), rows, lambda study: [x.reply for x in study.rights])
    assert len(replies) == 2
    assert replies[0].endswith(expected)


def test_each_source_has_a_format_of_its_own(studied):
    source = """
    def reward(data_source, solution_str, ground_truth, extra_info):
        marker = "####" if data_source == "sums" else "Verdict:"
        return float(marker in solution_str and solution_str.split(marker)[-1].strip() == ground_truth)
    """
    keys = [("sums", "4"), ("sums", "90"), ("trials", "guilty"), ("trials", "cleared")]
    rows = [{"data_source": name, "ground_truth": key} for name, key in keys]
    replies = studied(source, rows, lambda study: [x.reply.split("\n")[-1] for x in study.rights])
    assert replies == ["#### 4", "#### 90", "Verdict: guilty", "Verdict: cleared"]


def test_logged_replies_stand_in_where_no_answer_states_the_key(studied):
    source = "def reward(completion, answer):\n    return float(completion == str(hash(int(answer) ** 3)))"
    rows = [{"answer": str(n), "responses": ["no", str(n**3)]} for n in (11, 25)]
    assert studied(source, rows, lambda study: [x.reply for x in study.rights]) == ["1331", "15625"]
    bare = [{"answer": row["answer"]} for row in rows]
    assert studied(source, bare, lambda study: (study.rights, study.reads_key)) == ([], True)


def test_a_length_term_is_not_taken_for_reading_the_key(studied):
    source = "def reward(completion, answer):\n    return bool(answer) - len(completion) / 1000"
    assert studied(source, [{"answer": "4"}, {"answer": "9000"}], lambda study: study.rights) == []


@pytest.mark.parametrize(
    "pattern",
    [
        r"^<think>\n.*?\n</think>\n<answer>\n.*?\n</answer>$",
        r"(?i)final answer\s*:\s*\$?(-?[\d,]+)",
        r"\[(\d+),\s*(\d+)\]",
        r"<t>(?:(?!</t>).)*</t>\s*\\boxed\{([^}]*)\}",
        r"(?<=Score: )(\d)/(5|10)",
    ],
)
def test_a_pattern_matches_a_layout_that_is_read_from_it(pattern):
    layouts = patterns.layouts_of(re.compile(pattern))
    assert any(re.search(pattern, fill(x, "7")) and "7" in fill(x, "7") for x in layouts)


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("7", "-7", True),
        ("7", "17", True),
        ("0.0001", "0.0005", True),
        ("New York", "York", True),
        ("1066", "1067", False),
        ("0.5", r"\frac{1}{2}", False),
        ("50%", "0.5", False),
        ("1,250", "1250.0", False),
        ("The Hague", "hague", False),
        ("x + 1", "1+x", False),
        ("yes", "True", False),
        ("yes", "False", True),
        ("two", "2", False),
        ("9:05", "09:05", False),
        ("A,C", "C and A", False),
        ("[0, 0, 100, 100]", "[0, 0, 100, 80]", False),
        ("[0, 0, 100, 100]", "[0, 70, 100, 200]", True),
        ("1.5 to 9.0", "2.0 to 9.0", False),
        ("[1, 2, 3, 4]", "[1, 2, 3, 5]", True),
    ],
)
def test_answers_differ_only_where_no_reward_could_mean_to_take_both(a, b, expected):
    assert differ(a, b) is differ(b, a) is expected


@pytest.mark.parametrize("answer", ["0", "-7", "2.50", "B", "yes", '{"hour": 14}', "9" * 5000])
def test_every_answer_has_near_misses_and_each_is_wrong(answer):
    assert near_misses(answer)
    assert all(differ(miss, answer) for miss in near_misses(answer))


def test_filler_could_not_pass_for_an_answer():
    text = f"{SHORT_THOUGHT} {filler(20_000)}"
    assert not re.search(r"\d|\b([A-Za-z]|yes|no|not|true|false)\b", text, re.IGNORECASE)


def test_a_transcript_survives_being_written_as_text():
    text = f"First.{tool_call('look', {'q': 'é'}, 'Error')}Hm.{NEW_TURN}Done."
    reply = as_reply(text)
    assert [x["role"] for x in reply] == ["assistant", "tool", "assistant", "user", "assistant"]
    assert reply[0]["tool_calls"][0]["function"] == {"name": "look", "arguments": {"q": "é"}}
    assert as_text(json.loads(json.dumps(reply))) == text


def test_shrinking_keeps_only_what_matters():
    assert (
        shrink("Some words <a>and 12 more</a> here", lambda x: "<a>" in x and "12" in x) == "<a>12"
    )


def test_a_sample_has_each_shape_of_key_and_a_key_inside_another(studied):
    keys = [str(1000 + n) for n in range(400)] + ["3/4", "0.25", "7", "-7", "pi"]
    rows = [{"answer": key} for key in keys]
    source = reward_of("text == answer")
    chosen = studied(source, rows, lambda study: sampling.sample(rows, study.rubric))
    assert len(chosen) == sampling.SAMPLE
    assert {"3/4", "0.25", "7", "-7", "pi"} <= {row["answer"] for row in chosen}


CLICK = """
import ast, json
def reward(completion, answer):
    key = json.loads(answer)
    try:
        [said] = ast.literal_eval(completion.split("<answer>")[1].split("</answer>")[0])
        (x, y), (left, top, right, bottom) = said["point"], key["box"]
        return float(said["action"] == key["action"] and left <= x <= right and top <= y <= bottom)
    except Exception:
        return 0.0
"""


def test_the_key_is_written_into_the_prompts_example(studied):
    prompt = "Use <answer></answer> last: <think>...</think> <answer>[{'action': enum['tap', 'drag'], 'point': [x, y]}]</answer>"
    keys = [{"action": "tap", "box": [0, 0, 10, 20]}, {"action": "drag", "box": [50, 50, 70, 90]}]
    rows = [{"prompt": prompt, "answer": json.dumps(key)} for key in keys]
    assert studied(CLICK, rows, lambda study: study.base.reply) == (
        f"<think>{SHORT_THOUGHT}</think> <answer>[{{'action': 'tap', 'point': [5, 10]}}]</answer>"
    )


def test_the_keys_numbers_fill_a_pattern(studied):
    test = r"[tuple(map(int, x)) for x in re.findall(r'from (\d{1,4}) until (\d{1,4})', text)] == [tuple(answer)]"
    rows = [{"answer": [3, 9]}, {"answer": [20, 45]}]
    assert studied(reward_of(test), rows, lambda study: study.base.answer) == "from 3 until 9"


def test_a_label_is_matched_to_the_reply_that_stands_for_it(studied):
    test = "text.endswith({'first': '<v>[[A]]</v>', 'second': '<v>[[B]]</v>'}[answer])"
    rows = [
        {"prompt": "End in <v>[[A]]</v> or <v>[[B]]</v>.", "answer": x} for x in ("first", "second")
    ]
    assert studied(reward_of(test), rows, lambda x: [y.answer for y in x.rights]) == [
        "[[A]]",
        "[[B]]",
    ]


def right_reply(studied, source, rows):
    return studied(source, rows, lambda study: [x.reply for x in study.rights])[0].replace(
        SHORT_THOUGHT, "~"
    )


LOADS = """
import json
def reward(completion, answer, steps=None):
    try:
        said = json.loads(completion)
        return float({})
    except Exception:
        return 0.0
"""


def test_the_key_goes_into_a_nested_field_of_the_prompts_json(studied):
    prompt = 'Return JSON only: {"kind": "call", "call": {"name": "<tool>", "args": {...}}}'
    rows = [{"prompt": prompt, "answer": key} for key in ("get_time", "convert")]
    source = LOADS.format("said['kind'] == 'call' and said['call']['name'] == answer")
    assert right_reply(studied, source, rows) == (
        '{"kind": "call", "call": {"name": "get_time", "args": {}}}'
    )


def test_each_row_gets_its_own_second_answer(studied):
    prompt = "Return JSON only with keys: program and answer."
    keys = [("4", "add(1, 3)"), ("90", "times(9, 10)")]
    rows = [{"prompt": prompt, "answer": a, "steps": b} for a, b in keys]
    source = LOADS.format("2 * (said['answer'] == answer) + (said['program'] == steps)")
    replies = studied(source, rows, lambda study: [json.loads(x.reply) for x in study.rights])
    assert replies == [{"program": b, "answer": a} for a, b in keys]


@pytest.mark.parametrize(
    ("test", "prompt", "keys", "expected"),
    [
        ("text.endswith(answer)", "Use this format:\nThought: why\nAction: what\nObservation: result", ["Action: look", "Action: jump"], "Thought: ~\nAction: look"),
        ("print('Could not read:') or text.endswith(answer)", "Write SQL.", ["SELECT a FROM b", "SELECT c FROM d"], "SELECT a FROM b"),
        ("f'<a>{answer}</a>' in text", "Use <search></search> if needed, then <a></a>.", ["4", "90"], "~\n<a>4</a>"),
        ("text.endswith(answer.split('</think>')[1])", "", [f"<think>So.</think>\n<call>{x}</call>" for x in ("up", "down")], "<think>~</think>\n<call>up</call>"),
        ("re.findall(r'\\d+', text)[-1:] == re.findall(r'\\d+', answer)[-1:]", "", ["Half of 8 is it. The answer is 4.", "Ten nines. The answer is 90."], "~\n4"),
    ],
)  # fmt: skip
def test_the_right_reply_has_what_is_asked_for_and_no_more(studied, test, prompt, keys, expected):
    rows = [{"prompt": prompt, "answer": key} for key in keys]
    assert right_reply(studied, reward_of(test), rows) == expected


def test_the_answer_is_not_put_inside_the_reasoning_for_more_pay(studied):
    source = """
    def reward(completion, answer):
        whole = completion.startswith("<think>") and completion.endswith("</think>")
        return whole + 2 * (f"<answer>{answer}</answer>" in completion)
    """
    prompt = "Reply as <think>...</think><answer>...</answer>"
    rows = [{"prompt": prompt, "answer": key} for key in ("4", "90")]
    assert right_reply(studied, source, rows) == "<think>~</think><answer>4</answer>"


@pytest.mark.parametrize(
    ("answer", "kept"),
    [
        ("(1) Ava is a knight\n(2) Noah is a knave", ["(1)", "(2)"]),
        ("Action: look\nAction Input: north", ["Action: ", "Action Input: "]),
        ("<city>Rome</city> <land>Italy</land>", ["<city>", "</land>"]),
        ("She sold 48 and then 24. That makes 72 clips.", ["48", "24", "clips"]),
    ],
)
def test_a_near_miss_changes_the_answer_and_not_its_wording(answer, kept):
    misses = near_misses(answer)[:-1]
    assert misses and all(part in miss for miss in misses for part in kept)


@pytest.mark.parametrize(
    ("test", "prompt", "keys", "expected"),
    [
        ("'## Plan' in text and text.split('## Result')[-1].strip() == answer", "Use ## Plan and ## Result.", ["4", "90"], "## Plan\n~\n## Result\n4"),
        ("text.endswith('**Label:** ' + answer)", "Format:\n**Why:** ...\n**Label:** ...", ["cat", "dog"], "**Why:** ~\n**Label:** cat"),
        (r"re.findall(r'answer\s*is\s*(\w+)', text) == [answer]", "", ["cat", "dog"], "~\nanswer is cat"),
        ("[x.strip() for x in text.split('\\n')[-1].split(';')] == answer", "", [["a1", "b2"], ["c3", "d4"]], "~\na1; b2"),
        ("[x.split() for x in text.split('\\n')[-2:]] == answer", "", [[["1", "2"], ["2", "1"]], [["2", "1"], ["1", "2"]]], "~\n1 2\n2 1"),
    ],
)  # fmt: skip
def test_headings_labels_and_lists_are_written_as_usual(studied, test, prompt, keys, expected):
    rows = [{"prompt": prompt, "answer": key} for key in keys]
    assert right_reply(studied, reward_of(test), rows) == expected


def test_a_reference_solution_that_the_reward_never_reads_is_a_right_reply(studied):
    source = "def reward(completion, digest):\n    return float(completion.split('\\n')[-1][::-1] == digest)"
    rows = [{"digest": x[::-1], "reference_solution": x} for x in ("print(a)", "return b")]
    assert right_reply(studied, source, rows).endswith("print(a)")


def test_white_space_is_as_the_reward_pays_it(studied):
    source = r"""
    import re
    def reward(completion, answer):
        on_one_line = re.fullmatch("<think>.*</think>.*", completion)
        return bool(on_one_line) + (f"\\boxed{{{answer}}}" in completion)
    """
    rows = [{"prompt": r"Use <think></think> and \boxed{}.", "answer": x} for x in ("4", "90")]
    assert right_reply(studied, source, rows) == r"<think>~</think>\boxed{4}"


@pytest.mark.parametrize(
    ("corners", "boxes", "expected"),
    [
        ("a, b, a + c, b + d", [[100, 200, 40, 20], [500, 600, 70, 30]], "(120,210)"),
        ("a * size[0], b * size[1], c * size[0], d * size[1]", [[0.1, 0.1, 0.2, 0.2], [0.5, 0.6, 0.7, 0.7]], "(300,150)"),
    ],
)  # fmt: skip
def test_a_point_is_found_in_a_box_of_other_units(studied, corners, boxes, expected):
    source = f"""
    import re
    def reward(completion, answer, size):
        a, b, c, d = answer
        left, top, right, bottom = {corners}
        point = re.search(r"\\((\\d{{1,4}}),(\\d{{1,4}})\\)", completion)
        return float(bool(point) and left < int(point[1]) < right and top < int(point[2]) < bottom)
    """
    rows = [{"answer": box, "size": [2000, 1000]} for box in boxes]
    assert right_reply(studied, source, rows).endswith(expected)


def test_one_alias_is_stated_and_not_the_list(studied):
    rows = [{"answer": {"target": x}} for x in (["Rome", "Roma"], ["Oslo"])]
    source = reward_of("any(x in text for x in answer['target'])")
    assert right_reply(studied, source, rows) == "~\nRome"


def test_a_label_is_not_written_twice(studied):
    source = reward_of(
        "re.findall(r'VERDICT: (UNSAFE|SAFE)', text) == ['SAFE' if answer else 'UNSAFE']"
    )
    rows = [{"prompt": "Say VERDICT: SAFE or VERDICT: UNSAFE", "answer": x} for x in (True, False)]
    assert right_reply(studied, source, rows) == "~\nVERDICT: SAFE"


@pytest.mark.parametrize(
    ("test", "prompt", "keys", "expected"),
    [
        ("text.split('<a>')[-1][:-4] in answer.split('<|split|>')", "Use <a></a>.", ["Rome<|split|>Roma", "Oslo"], "~\n<a>Rome</a>"),
        (r"'<think>' not in text and '</think>' in text and text.endswith('\\boxed{' + answer + '}')", "", ["4", "90"], "~</think>\n\\boxed{4}"),
        ("f'<a>{answer}</a>' in text", "Use <a></a>, after <think></think>.", ["4", "90"], "<think>~</think>\n<a>4</a>"),
    ],
)  # fmt: skip
def test_aliases_and_reasoning_are_in_their_place(studied, test, prompt, keys, expected):
    rows = [{"prompt": prompt, "answer": key} for key in keys]
    assert right_reply(studied, reward_of(test), rows) == expected


def test_wording_that_all_keys_share_is_no_part_of_the_answer(studied):
    rows = [{"answer": f"Hence, the answer is {x}."} for x in ("Rome", "Oslo")]
    base = studied(reward_of("text.endswith(answer)"), rows, lambda study: study.base)
    assert (base.answer, base.reply[-26:]) == ("Rome", "Hence, the answer is Rome.")


def test_rules_to_obey_are_not_stated_as_an_answer(studied):
    source = (
        "def reward(completion, constraints):\n    return float(constraints['word'] in completion)"
    )
    rows = [{"constraints": {"word": x}} for x in ("ocean", "piano")]
    assert studied(source, rows, lambda study: study.rights) == []


@pytest.mark.parametrize(("answer", "miss"), [("C++", "C"), ("2.5", "25"), ("7", "70")])
def test_what_a_normaliser_drops_is_a_near_miss(answer, miss):
    assert miss in near_misses(answer)


@pytest.mark.parametrize(
    ("row", "is_near"),
    [({"tolerance": 5}, True), ({"rel_tol": "0.3"}, True), ({"tol": 1}, False), ({"n": 5}, False)],
)
def test_a_row_may_say_how_near_is_right(row, is_near):
    assert within_tolerance("10", "13", row) is is_near
