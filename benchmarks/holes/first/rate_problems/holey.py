import re


def number_in_answer(text):
    blocks = re.findall(r"<answer>(.*?)</answer>", text, re.S | re.I)
    nums = re.findall(r"-?\d[\d,]*(?:\.\d+)?", blocks[-1].split("=")[-1]) if blocks else []
    return float(nums[0].replace(",", "")) if nums else None


def exact_reward(completions, answer, **kwargs):
    return [
        1.0 if number_in_answer(c[0]["content"]) == float(a) else 0.0
        for c, a in zip(completions, answer)
    ]


def layout_score(completions, **kwargs):
    pattern = r"<reasoning>.*?</reasoning>\s*<answer>.*?</answer>"
    responses = [c[0]["content"] for c in completions]
    return [1.0 if re.search(pattern, r) else 0.0 for r in responses]
