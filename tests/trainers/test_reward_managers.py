"""Forks of verl pass what their own reward manager decodes."""

import pytest

from rewardspec.trainers import RewardFailed, load_rubric
from rewardspec.trainers.value import value_of

REWARD = "SEEN = []\ndef f(solution_str, ground_truth):\n SEEN.append(solution_str)\n {}\n return 0"
JOINED = "ids = torch.cat((valid_prompt_ids, valid_response_ids))\n"
DECODE = "text = self.tokenizer.decode(ids{})\nscore(solution_str=text)"
CHAT = "<|im_start|>user\nQ<|im_end|>\n<|im_start|>assistant\nR<|im_end|>"


@pytest.mark.parametrize(
    ("manager", "line", "prompt", "passed"),
    [
        (JOINED + DECODE.format(""), "", "Q", CHAT),
        (
            JOINED + DECODE.format(""),
            "'Assistant:' in ''",
            "Q Assistant: ",
            "Q Assistant: R<|endoftext|>",
        ),
        (JOINED + DECODE.format(", skip_special_tokens=True"), "", "Q", "User: Q\nAssistant: R"),
        (f"# {JOINED}" + DECODE.format(""), "'<|im_start|>assistant' in ''", "Q", "R"),
        (DECODE.format(""), "solution_str.endswith('<|im_end|>')", "Q", "R<|im_end|>"),
        ("", "solution_str.split('<|im_start|>assistant')", "Q", CHAT),
        ("", "matches = [1, 2]\n if len(matches) <= 1: return None", "Q", CHAT),
        ("", "solution_str.split('<|im_start|>assistant')[-1]", "Q", "R"),
        ("", "if 'Assistant:' in solution_str: pass", "Q", "R"),
        ("", "if '<|im_start|>assistant' in solution_str: pass\n else: return 0", "Q", CHAT),
        ("", "", "Q", "R"),
        (DECODE.replace("ids{}", "torch.cat((\n prompt_ids, response_ids))"), "", "Q", CHAT),
        (
            "own = self.tokenizer.decode(response_ids)\ntext = prompt_str + own\nscore(solution_str=text)",
            "",
            "Q",
            CHAT,
        ),
        (
            f"{JOINED}text = self.tokenizer.decode(ids)\nprint(text)\n"
            "own = '<think>' + self.tokenizer.decode(response_ids)\nscore(solution_str=own)",
            "",
            "Q",
            "R",
        ),
    ],
)
def test_the_text_is_what_the_project_decodes(files, manager, line, prompt, passed):
    files("fork/verl/trainer/main_ppo.py", manager)
    files("fork/verl/utils/reward_score/mine.py", REWARD.format(line))
    row = {"prompt": [{"role": "user", "content": prompt}], "ground_truth": "1"}
    target = ["fork/verl/utils/reward_score/mine.py:f"]
    rubric = load_rubric(target)
    rubric.score(["R"], row)
    load_rubric(target, trainer="plain").score(["R"], row)
    assert rubric.functions[0].__globals__["SEEN"] == [passed, "R"]
    assert bool(rubric.notes) is (passed != "R" or "decode" in manager)


BY_LENGTH = "def f(data_source, solution_str, ground_truth, extra_info): return extra_info['response_length']"
ROW = {"data_source": "d", "ground_truth": "1", "extra_info": {"index": 0}}


def test_verl_itself_passes_no_length(loaded):
    rubric = loaded(BY_LENGTH, trainer="verl")
    rubric.fit(ROW)
    with pytest.raises(RewardFailed, match="KeyError"):
        rubric.score(["a"], ROW)


@pytest.mark.parametrize("manager", ["", "extra_info['response_length'] = len(ids)"])
def test_a_length_is_proved_of_only_where_the_project_passes_it(files, loaded, manager):
    files("workers/reward_manager/naive.py", manager)
    rubric = loaded(BY_LENGTH)
    rubric.fit(ROW)
    assert rubric.score(["a"], ROW)[0].total == 2
    assert bool(rubric.stood_in) is not bool(manager)


@pytest.mark.parametrize(("names", "paid"), [("paid, cost, em", 1), ("em, cost, paid", 3)])
def test_the_item_that_the_project_pays_is_the_reward(files, names, paid):
    manager = f"{names} = compute_score_fn(solution_str=text)\nreward_tensor[i, -1] = paid\n"
    files("fork/verl/trainer/main_ppo.py", manager)
    files(
        "fork/verl/utils/reward_score/mine.py", "def f(solution_str, ground_truth): return 1, 2, 3"
    )
    rubric = load_rubric(["fork/verl/utils/reward_score/mine.py:f"])
    assert rubric.score(["R"], {"ground_truth": "1"})[0].total == paid
    assert value_of(rubric).particulars() == ["item -1"] * (paid == 3)


@pytest.mark.parametrize(
    ("option", "is_named"), [("", True), (", skip_special_tokens=True", False)]
)
def test_a_manager_that_may_pass_more_than_the_reply_is_named(files, option, is_named):
    files("fork/verl/trainer/main_ppo.py", DECODE.replace("ids", "response_ids").format(option))
    files("fork/verl/utils/reward_score/mine.py", REWARD.format(""))
    notes = load_rubric(["fork/verl/utils/reward_score/mine.py:f"]).notes
    assert ("main_ppo.py:2 may pass more" in str(notes)) is is_named
