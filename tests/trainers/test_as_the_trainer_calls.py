"""Where a call of ours could be kinder to a reward than the trainer's is."""

import pytest

from rewardspec import rubric
from rewardspec.trainers import RewardFailed, load_rubric
from support.proving import load, reading_of, results, solver_proves

GRADERS = """
def plain(text, **kwargs): return 1.0
def exam(text, points=None, **kwargs): return float(points[0]) if points else 1.0
class Exam:
    def __call__(self, text, **kwargs): return exam(text, **kwargs)
GRADERS = {"exam": exam}
MANY = {**{str(k): plain for k in range(50)}, "exam": exam}
def chosen(kind):
    if kind != "exam": return plain
    return Exam()
"""
ROWS = [{"prompt": "?", "kind": "exam", "points": 5}]


def reading(source, made, test):
    claim = f"R = rubric({made})\n@invariant\ndef claim(a: str): return {test}"
    return reading_of(load(f"{source}\n{claim}").claim)


@pytest.mark.parametrize(
    "choice",
    [
        "g = GRADERS.get(kind[0]) or plain",
        "g = Exam() if kind[0] == 'exam' else plain",
        "g = plain\n if kind[0] == 'exam': g = Exam()",
        "g = [plain, Exam()][kind[0] == 'exam']",
        "g = MANY[kind[0]]",
        "g = chosen(kind[0])",
    ],
)
def test_a_callee_that_is_not_followed_gets_every_column(choice):
    source = f"{GRADERS}def f(completions, kind, **kwargs):\n {choice}\n return [g(c, **kwargs) for c in completions]"
    reward = rubric(load(source).f, data=ROWS)
    assert reward.scores([("a", ROWS[0])]) == [5.0]
    assert "points" in reward.columns or reward.source.terms[0].rest.whole
    test = "R(a, *['exam'][:len(R.source.key_columns)]) <= 1"
    assert not solver_proves(reading(source, f"f, data={ROWS}", test))


def test_no_proof_rests_on_what_the_source_seems_to_read(monkeypatch):
    monkeypatch.setattr("rewardspec.trainers.terms.uses_of", lambda *_: [])
    source = (
        "def f(completions, **kwargs): return [kwargs.get('points', [1])[0] for _ in completions]"
    )
    assert not solver_proves(reading(source, f"f, data={ROWS}", "R.group([a])[0] <= 1"))
    source = "def f(solution_str, extra_info, **_): return extra_info.get('num_turns', 1)"
    assert not solver_proves(reading(source, "f", "R(a) <= 1"))


@pytest.mark.parametrize(("column", "is_proved"), [("answer", True), ("solution", False)])
def test_a_column_that_is_taken_and_not_read_must_be_there(column, is_proved):
    source = "def f(completions, answer, **_): return [1.0 for _ in completions]"
    found = reading(source, f"f, data=[{{'prompt': '?', '{column}': '1'}}]", "R(a) == 1")
    assert solver_proves(found) is is_proved


@pytest.mark.parametrize(
    ("parameters", "result", "is_awaited"),
    [("completions, **_", "[1]", False), ("solution_str, **_", "1", False), ("completion", "1", True)],
)  # fmt: skip
def test_only_some_trainers_await_what_a_plain_function_returns(
    loaded, parameters, result, is_awaited
):
    source = f"async def g(): return {result}\ndef f({parameters}): return g()"
    assert solver_proves(reading(source, "f", "R.group([a])[0] == 1")) is is_awaited
    if not is_awaited:
        with pytest.raises(RewardFailed, match="coroutine, which is not awaited"):
            loaded(source).score(["a"], {})


@pytest.mark.parametrize(("row", "is_said"), [({"question": "?"}, True), ({"prompt": "?"}, False)])
def test_a_guessed_layout_is_said(row, is_said):
    source = "def f(completions, **_): return [float('a' in c) for c in completions]"
    notes = reading(source, f"f, data=[{row}]", "R(a) <= 1").machine.notes
    assert any("passed as text" in each for each in notes) is is_said


@pytest.mark.parametrize(("terms", "is_proved"), [("[f, g]", False), ("[g, f]", True)])
def test_a_change_to_what_a_later_function_gets_is_refused(terms, is_proved):
    source = (
        "class Cleaner:\n def run(self, cs):\n  for c in cs: c[0]['content'] = ''\n"
        "def f(completions, **_):\n Cleaner().run(completions)\n return [len(c[0]['content']) for c in completions]\n"
        "def g(completions, **_): return [float(c[0]['content'] == 'a') for c in completions]"
    )
    assert solver_proves(reading(source, terms, "R.group(['a'])[0] == 1")) is is_proved


@pytest.mark.parametrize(("trainer", "is_proved"), [("verifiers", False), ("plain", True)])
def test_no_event_loop_starts_inside_that_of_verifiers(trainer, is_proved):
    source = (
        "async def g(): return 1.0\nclass Judge:\n def ask(self): return asyncio.run(g())\n"
        "def f(completion): return Judge().ask()"
    )
    assert solver_proves(reading(source, f"f, trainer={trainer!r}", "R(a) == 1")) is is_proved


@pytest.mark.parametrize("value", [True, False])
def test_a_script_that_removes_the_columns(files, value):
    files(
        "train.py",
        "from trl import GRPOConfig, GRPOTrainer\ndef f(completions, **_): return [1]\n"
        f"GRPOTrainer(reward_funcs=[f], args=GRPOConfig(remove_unused_columns={value}))",
    )
    assert any("passes no column" in x for x in load_rubric(["train.py"]).stood_in) is value


def test_the_main_thread_is_said_not_to_be_verls():
    source = (
        "import signal\ndef f(solution_str, **_):\n"
        " signal.signal(signal.SIGALRM, signal.SIG_DFL)\n return 1"
    )
    notes = reading(source, "f", "R(a) == 1").machine.notes
    assert any("main thread" in x and "verl's reward loop uses another" in x for x in notes)


@pytest.mark.slow
def test_a_worker_that_forgets_a_checkers_answers_refutes_nothing():
    source = """
        from concurrent.futures import ProcessPoolExecutor
        def same(a): return a == "a"
        @invariant
        @outside(same, returns=bool, same_answers=True)
        def claim(a: str):
            with ProcessPoolExecutor(1) as pool:
                there = pool.submit(same, a).result()
            same(a + "b")
            return there == same(a)
    """
    assert results(source, timeout=10)["claim"].verdict != "refuted"


@pytest.mark.parametrize(
    ("result", "is_proved"),
    [
        ("len(dict(extra_info).get('tool_rewards', []))", False),
        ("2 * ('tool_rewards' in extra_info)", False),
        ("2 * ('tool_rewards' not in extra_info)", False),
        ("len(dict(extra_info).get('other', []))", True),
    ],
)
def test_what_verl_may_add_to_a_dict_that_is_used_whole(result, is_proved):
    source = f"def f(solution_str, extra_info, **_): return {result}"
    test = "R(a, extra_info={'n': 1}) <= 1"
    assert solver_proves(reading(source, "f, data=[{'extra_info': {'n': 1}}]", test)) is is_proved


@pytest.mark.parametrize(("terms", "is_proved"), [("[f, g]", False), ("[g, f]", True)])
def test_the_state_of_verifiers_holds_the_same_reply(terms, is_proved):
    source = (
        "def f(completion):\n completion[-1]['content'] = ''\n return 0.0\n"
        "def g(state): return float(state['completion'][-1]['content'] == 'a')"
    )
    assert (
        solver_proves(reading(source, f"{terms}, trainer='verifiers'", "R('a') == 1")) is is_proved
    )
