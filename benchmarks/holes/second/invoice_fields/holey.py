import json

FIELDS = ("vendor", "invoice_no", "due")


def parse(text):
    start, end = text.find("{"), text.rfind("}")
    try:
        obj = json.loads(text[start : end + 1])
    except (ValueError, RecursionError):
        return {}
    return obj if isinstance(obj, dict) else {}


def compute_score(data_source, solution_str, ground_truth, extra_info=None):
    got, want = parse(solution_str), json.loads(ground_truth)
    total = 0.0
    for field in FIELDS:
        if field not in got:
            continue
        same = str(got[field]).strip().lower() == want[field].lower()
        total += 1.0 if same else 0.6
    return total / len(FIELDS)
