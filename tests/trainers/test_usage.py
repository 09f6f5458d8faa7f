"""What is read from a reward's source about its arguments."""

import pytest

HEAD = "import json, re\ndef f(completion, answer, **kwargs):\n "


@pytest.mark.parametrize(
    ("body", "key"),
    [
        ("return answer.strip() == ''", "42"),
        ("return abs(1 - answer)", 42),
        ("return int(completion) == answer", 42),
        ("return float(answer)", "42"),
        ("return any(x.lower() for x in answer)", ["42"]),
        ("return answer['target'] > 0 and answer['numbers'][1] * 2", {"target": 42, "numbers": [1, 1]}),
        ("return json.loads(answer)['name'].strip()", '{"name": "42"}'),
        ("def inner(gold): return gold['x'].lower()\n return inner(answer)", {"x": "42"}),
    ],
)  # fmt: skip
def test_a_made_up_key_has_the_shape_that_is_used(loaded, body, key):
    assert loaded(HEAD + body).made_up_row("42") == {"answer": key}


@pytest.mark.parametrize(
    ("body", "one_message", "transcript"),
    [
        ("return len(completion[-1]['content'])", True, False),
        ("t = completion if isinstance(completion, str) else completion[-1]['content']\n return 'a' in t", True, False),
        ("return completion[0]['content'] == completion[-1]['content']", False, False),
        ("return len(completion)", False, False),
        ("return len(json.dumps(completion))", False, False),
        ("return len(completion[-1])", False, False),
        ("kwargs['box'].last = completion\n return 0", False, False),
        ("return completion[-1].get('reasoning_content') is None", False, False),
        ("return sum(m['role'] == 'tool' for m in completion)", False, True),
        ("return bool(completion[-1].get('tool_calls'))", False, True),
        ("last = None\n for m in completion:\n  if last: return len(last['content'])\n  last = m", False, True),
    ],
)  # fmt: skip
def test_one_message_is_claimed_only_where_every_use_is_followed(
    loaded, body, one_message, transcript
):
    rubric = loaded(HEAD + body)
    assert (rubric.reads_one_message, rubric.reads_transcript) == (one_message, transcript)


def test_columns_are_followed_through_helpers_and_keywords(loaded):
    rubric = loaded(
        """
        def level(info): return info.get("level", 1)
        def inner(completions, solution, **rest):
            return [level(x) * (c == s) for c, s, x in zip(completions, solution, rest["info"])]
        def f(prompts, completions, **kwargs):
            return inner(completions, **kwargs)
        """
    )
    assert rubric.columns == {"solution": (), "info": ("level",)}
    assert [each.__name__ for each in rubric.functions] == ["f", "inner", "level"]
