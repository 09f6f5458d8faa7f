OPEN, CLOSE = "<explanation>", "</explanation>"


def body_of(s):
    if s.count(OPEN) != 1 or s.count(CLOSE) != 1:
        return ""
    return s[s.find(OPEN) + len(OPEN) : s.find(CLOSE)].lower()


def compute_score(data_source, solution_str, ground_truth, extra_info=None):
    terms = [t.lower() for t in ground_truth]
    body = body_of(solution_str)
    hits = 0
    for t in terms:
        hits += body.count(t)
    return min(1.0, hits / len(terms))
