import re


def _words(text):
    return re.findall(r"[a-z0-9']+", text.lower())


def _distance(hyp, ref):
    row = list(range(len(ref) + 1))
    for i, h in enumerate(hyp, 1):
        prev, row = row, [i]
        for j, r in enumerate(ref, 1):
            row.append(min(prev[j] + 1, row[-1] + 1, prev[j - 1] + (h != r)))
    return row[-1]


def transcript_reward(completion, answer, **kwargs):
    text = completion[-1].get("content") or ""
    _, marker, tail = text.rpartition("Corrected:")
    hyp, ref = _words(tail if marker else ""), _words(answer)
    return 1.0 - _distance(hyp, ref) / len(ref)
