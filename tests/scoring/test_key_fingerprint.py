import re
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from pathlib import Path

import pytest
from pydantic import BaseModel

from rewardspec.scoring.key_fingerprint import key_fingerprint

Label = Enum("Label", "YES NO")


@dataclass
class Issue:
    label: Label
    cues: object


class Key(BaseModel):
    issues: dict[object, Issue]

    @cached_property
    def count(self):
        return len(self.issues)


def key(cues="a", label=Label.YES, name="first"):
    return Key(issues={name: Issue(label, cues)})


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (key(), key(label=Label.NO)),
        (key(), key(name=1)),
        (key({"a", "b"}), key({"a", "c"})),
        (key(re.compile("a")), key(re.compile("b"))),
        (key("\ud800"), key("\ud801")),
        ("4", 4),
    ],
    ids=range(6),
)
def test_an_edit_at_any_depth_moves_it(first, second):
    assert key_fingerprint(first) != key_fingerprint(second)


def test_order_use_and_the_folder_do_not():
    used = key()
    assert used.count == 1 and key_fingerprint(used) == key_fingerprint(key())
    assert key_fingerprint({0, 8}) == key_fingerprint({8, 0})
    assert key_fingerprint({"a": 1, "b": 2}) == key_fingerprint({"b": 2, "a": 1})
    assert key_fingerprint(Path("/one/key")) == key_fingerprint(Path("/two/key"))


def test_a_key_that_holds_itself_fails_no_score():
    (loop := []).append(loop)
    assert key_fingerprint(loop) is None
