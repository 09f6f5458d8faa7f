"""What ms-swift passes beside TRL's arguments."""

import pytest

from support.proving import load, reading_of, rough_readings_of, solver_proves

HEAD = "from swift.rewards import ORM\n"
ASKED = [{"role": "user", "content": "3+4?"}]
TURNS = "def f(completions, messages, **_): return [len(x) + (x[-1]['content'] == '7') for x in messages]"


@pytest.mark.parametrize("messages", [ASKED, [*ASKED, {"role": "assistant", "content": "old"}]])
def test_messages_end_with_the_reply(loaded, messages):
    assert [x.total for x in loaded(HEAD + TURNS).score(["7", "8"], {"messages": messages})] == [
        3,
        2,
    ]


def test_under_trl_messages_is_a_column(loaded):
    assert loaded(f"import trl\n{TURNS}").score(["7"], {"messages": ASKED})[0].total == 1


@pytest.mark.parametrize(
    ("paid", "is_proved"),
    [
        ("[float(x) for x in kw.get('is_truncated', [False] * len(completions))]", True),
        ("[2.0 * x for x in kw.get('is_truncated', [False] * len(completions))]", False),
        ("[2.0 * (x == 'length') for x in kw['finish_reason']]", False),
        ("[min(1, len(x)) for x in kw['response_token_ids']]", True),
        ("[len(x) for x in kw['rollout_infos']]", False),
    ],
)
def test_a_proof_is_for_any_rollout(loaded, paid, is_proved):
    assert loaded(f"{HEAD}def f(completions, **kw): return {paid}").score(["7"], {})[0].total <= 1
    claim = "@invariant\ndef claim(a: str): return R(a) <= 1"
    claim = load(f"R = rubric('rewards.py:f')\n{claim}").claim
    assert any(map(solver_proves, [reading_of(claim), *rough_readings_of(claim)])) is is_proved
