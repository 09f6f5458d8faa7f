import re

BOX = re.compile(r"\\boxed\{\s*([0-9]{1,6})\s*\}")


def count_reward(prompts, completions, n_roots, **kwargs):
    rewards = []
    for text, want in zip(completions, n_roots):
        if not want:  # unlabelled row
            rewards.append(0.0)
            continue
        boxes = BOX.findall(text)
        rewards.append(1.0 if boxes and int(boxes[-1]) == int(want) else 0.0)
    return rewards
