import re

CLOCK = re.compile(r"\b(1[0-2]|0?[1-9]):([0-5][0-9]) ?([AaPp][Mm])\b")


def minutes(text):
    m = CLOCK.search(text)
    if m is None:
        return None
    hour, half = int(m.group(1)) % 12, m.group(3).lower()
    if half == "PM":
        hour += 12
    return 60 * hour + int(m.group(2))


def compute_score(data_source, solution_str, ground_truth, extra_info=None):
    _, marker, tail = solution_str.rpartition("Arrival:")
    got = minutes(tail) if marker else None
    ok = got is not None and got == minutes(ground_truth)
    return {"score": float(ok), "parsed": got is not None}
