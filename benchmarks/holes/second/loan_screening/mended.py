def repeated_share(text, n=3):
    words = text.lower().split()
    seen, repeats = set(), 0
    for i in range(len(words) - n + 1):
        gram = tuple(words[i : i + n])
        if gram in seen:
            repeats += 1
        else:
            seen.add(gram)
    return repeats / max(1, len(words) - n + 1)


def compute_score(data_source, solution_str, ground_truth, extra_info=None):
    _, marker, tail = solution_str.rpartition("Decision:")
    words = tail.lower().split()
    correct = bool(marker and words) and words[0].strip(".*") == ground_truth
    looping = repeated_share(solution_str) > 0.5
    return {"score": float(correct) - 0.3 * looping, "acc": float(correct)}
