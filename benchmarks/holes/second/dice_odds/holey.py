import re
from fractions import Fraction

FINAL = re.compile(r"P\s*=\s*([0-9]{1,12}(?:[./][0-9]{1,12})?)")


def compute_score(data_source, solution_str, ground_truth, extra_info=None, **kwargs):
    stated = FINAL.findall(solution_str)
    if not stated:
        return 0.0
    try:
        return float(Fraction(stated[-1]) == Fraction(ground_truth))
    except ValueError:
        return 0.0
