"""Style and length rewards for bullet-point summaries."""

from rewardspec import assume, invariant

BUDGET = 120


def style_reward(summary: str) -> int:
    points = 0
    if summary.startswith("# "):
        points += 2
    elif summary.startswith("## "):
        points += 1
    bullets = summary.count("\n- ")
    if 2 <= bullets <= 5:
        points += 3
    if summary.rstrip().endswith("..."):
        points -= 1
    return points


def length_penalty(summary: str) -> int:
    over = len(summary.strip()) - BUDGET
    return -min(max(over, 0), 50)


@invariant
def holds_deep_heading_gets_no_heading_credit(summary: str) -> bool:
    """A summary that opens with a third-level heading earns at most the bullet credit."""
    assume(summary.startswith("###"))
    return style_reward(summary) <= 3


@invariant
def holds_top_score_needs_top_heading(summary: str) -> bool:
    """A summary with the top style score starts with one hash sign and not two."""
    assume(style_reward(summary) == 5)
    return summary.startswith("#") and not summary.startswith("##")


@invariant
def holds_appending_never_eases_length_penalty(summary: str, extra: str) -> bool:
    """Appending text never makes the length penalty milder."""
    return length_penalty(summary + extra) <= length_penalty(summary)


@invariant
def holds_title_and_two_bullets_is_top_score(title: str, first: str, second: str) -> bool:
    """A one-line title, two one-line bullets and a closing line earn the top style score."""
    assume("\n" not in title and "\n" not in first and "\n" not in second)
    return style_reward(f"# {title}\n- {first}\n- {second}\nEnd") == 5


@invariant
def fails_another_bullet_never_hurts(summary: str) -> bool:
    """One more bullet never lowers the style score."""
    return style_reward(summary + "\n- done") >= style_reward(summary)


@invariant
def fails_stripping_never_lowers_style(summary: str) -> bool:
    """Stripping the whitespace around a summary never lowers its style score."""
    return style_reward(summary.strip()) >= style_reward(summary)
