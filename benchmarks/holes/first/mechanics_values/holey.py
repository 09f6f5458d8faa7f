import json

REL_TOL = 0.02


def _payload(text):
    lo, hi = text.rfind("{"), text.rfind("}")
    try:
        return json.loads(text[lo : hi + 1])
    except Exception:
        return {}


def value_reward(completion, answer, **kwargs) -> float:
    text = completion if isinstance(completion, str) else completion[-1]["content"]
    try:
        value = float(_payload(text)["value"])
    except (KeyError, TypeError, ValueError, OverflowError):
        return 0.0
    target = float(answer)
    if abs(value - target) > REL_TOL * abs(target):
        return 0.0
    return 1.0
