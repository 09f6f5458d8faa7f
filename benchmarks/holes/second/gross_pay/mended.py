import re
from decimal import Decimal

TAG = re.compile(r"<\s*pay\s*>([^<]*)<\s*/\s*pay\s*>", re.IGNORECASE)
NUMBER = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")


def amount(text):
    numbers = NUMBER.findall(re.sub(r"[\s,$]", "", text))
    return Decimal(numbers[0]) if len(numbers) == 1 else None


def compute_score(data_source, solution_str, ground_truth, extra_info=None):
    tagged = TAG.findall(solution_str.rpartition("</think>")[2])
    if not tagged:
        return 0.0
    got = amount(tagged[-1])
    return 1.0 if got is not None and got == amount(ground_truth) else 0.0
