import re


def _items(text):
    return {part.strip(" .\n").lower() for part in text.split(",")} - {""}


def allergen_reward(completion, answer, **kwargs):
    """Set overlap between the listed and the true allergens."""
    text = completion[-1].get("content") or ""
    blocks = re.findall(r"<allergens>([^<]*)</allergens>", text)
    if not blocks:
        return 0.0
    listed, truth = _items(blocks[-1]), _items(answer)
    if not listed:
        return 0.0
    return len(listed & truth) / len(listed | truth)
