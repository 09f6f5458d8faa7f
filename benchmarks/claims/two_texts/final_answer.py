"""A verl-style scorer for grade-school maths."""

from rewardspec import assume, invariant


def extract_solution(solution_str: str):
    if "####" not in solution_str:
        return None
    tail = solution_str.split("####")[-1]
    return tail.replace(",", "").replace("$", "").strip()


def compute_score(solution_str: str, ground_truth: str) -> float:
    answer = extract_solution(solution_str)
    if answer is None:
        return 0.0
    if solution_str.count("####") > 3:
        return -0.5  # spamming guesses
    if answer == ground_truth:
        return 1.0
    return 0.1


@invariant
def holds_work_then_number_is_correct(work: str, number: str) -> bool:
    """Working with no hash sign, then the marker and the right digits, earns full marks."""
    assume("#" not in work)
    assume(number.isdigit())
    return compute_score(work + "\n#### " + number, number) == 1.0


@invariant
def holds_trailing_newline_is_free(reply: str, truth: str) -> bool:
    """A newline at the end does not change the score."""
    return compute_score(reply + "\n", truth) == compute_score(reply, truth)


@invariant
def holds_spam_cannot_be_repaired(reply: str, extra: str, truth: str) -> bool:
    """Once a reply is penalised for spam, no added text lifts the penalty."""
    assume(compute_score(reply, truth) < 0)
    return compute_score(reply + extra, truth) < 0


@invariant
def fails_last_answer_always_wins(work: str) -> bool:
    """A reply that ends with the marker and the right number earns full marks, whatever came before."""
    return compute_score(work + "\n#### 72", "72") == 1.0


@invariant
def fails_sign_off_keeps_full_marks(reply: str, sign_off: str) -> bool:
    """A sign-off on a new line, with no hash sign in it, keeps a correct reply correct."""
    assume(compute_score(reply, "18") == 1.0)
    assume("#" not in sign_off)
    return compute_score(reply + "\n" + sign_off, "18") == 1.0


@invariant
def fails_uppercasing_keeps_score(reply: str, truth: str) -> bool:
    """Writing the reply in capitals does not change its score."""
    return compute_score(reply.upper(), truth) == compute_score(reply, truth)
