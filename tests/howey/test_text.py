"""The text reading that both rewards share."""

from types import SimpleNamespace

import pytest

from rewardspec_legal.text import content_text, flat, fold, without_thinking


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("a<think>b</think>c<think>d</think>e", "ace"),
        ("a</think>b", "b"),
        ("<think>a<think>b</think>c", "c"),
        ("<think>a</think>b</think>c", "c"),
        ("<THINKING>a</THINKING>b", "b"),
        ("a<think>b", None),
        ("[THINK]a[/THINK]b", "b"),
        ("<|START_THINKING|>a<|END_THINKING|>b", "b"),
        ("<|begin_of_thought|>a<|end_of_thought|>b", "b"),
        ("<|channel>thought\na<channel|>b", "b"),
        ("<|channel|>analysis<|message|>a<|end|>b", "b"),
        ("<|channel|>analysis<|message|>a<|end|>assistant<|channel|>final<|message|>b", "b"),
        ("a[BEGIN FINAL RESPONSE]b<|end|>", "b<|end|>"),
        ("Here is my thought process: a Here is my response:b", "b"),
        ("a. Here is my response: b", "a. Here is my response: b"),
    ],
)
def test_thinking_goes(text, kept):
    assert without_thinking(text) == kept


@pytest.mark.parametrize(
    ("text", "folded"),
    [
        ("\u201cIt\u2019s\u201d a\u2011b\u2014c", '"It\'s" a-b-c'),
        ("a\u00a0b\u200bc\r\nd", "a bc\nd"),
        ("**bold**, _slanted_ and `code`", "bold, slanted and code"),
        ("* a_b is 2*3", "* a_b is 2*3"),
        ("cafe\u0301 \uff21", "caf\u00e9 A"),
    ],
)
def test_folding(text, folded):
    assert fold(text) == folded


def test_flat_text_has_one_case_and_single_spaces():
    assert flat(" A \n\t*B* ") == "a b"


def test_only_text_parts_are_content():
    parts = ["a", {"type": "image_url"}, SimpleNamespace(type="text", text="b"), {"text": None}]
    assert content_text(parts) == "ab"
