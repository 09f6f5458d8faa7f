LABEL = "Molecular formula:"


def _grade(text, formula):
    at = text.rfind(LABEL)
    if at < 0:
        return 0.0
    line = text[at:].splitlines()[0].strip().rstrip(".")[:80]
    return float(line[len(LABEL) :].strip() == formula)


def formula_reward(completions, formula, **kwargs):
    return [_grade(c[-1]["content"] or "", f) for c, f in zip(completions, formula)]
