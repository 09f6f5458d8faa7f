"""Wordle: a win pays 1, and 1 more over the number of guesses. The layout adds up to 0.2.

A loss pays 0.2 for each green and 0.1 for each yellow of the last feedback. An entry of the feedback
is (greens, yellows), or None for a turn that got none.

Formula: the rubric of the Wordle environment in verifiers.
https://github.com/PrimeIntellect-ai/verifiers/blob/v0.1.14/environments/wordle/wordle.py
"""

from typing import Annotated

from pydantic import Field

from rewardspec import assume, invariant

Unit = Annotated[float, Field(ge=0, le=1)]
Greens = Annotated[int, Field(ge=0, le=4)]
Yellows = Annotated[int, Field(ge=0, le=5)]
Feedback = list[tuple[Greens, Yellows] | None]
SixTurns = Annotated[list[bool], Field(max_length=6)]


def reward(
    won: bool, turn_has_guess: list[bool], feedback: list[tuple[int, int] | None], layout: float
) -> float:
    if won:
        play = 1 + 1 / max(1, sum(turn_has_guess))
    else:
        greens, yellows = 0, 0
        for entry in feedback:
            if entry is not None:
                greens, yellows = entry
        play = 0.2 * greens + 0.1 * yellows
    return play + 0.2 * layout


def fits_five_letters(feedback: Feedback) -> bool:
    return all(entry is None or entry[0] + entry[1] <= 5 for entry in feedback)


@invariant
def holds_bounded(won: bool, turns: list[bool], feedback: Feedback, layout: Unit) -> bool:
    """The reward lies in [0, 2.2]."""
    assume(fits_five_letters(feedback))
    return 0 <= reward(won, turns, feedback, layout) <= 2.2


@invariant
def holds_win_in_six_beats_any_loss(
    win_turns: SixTurns,
    win_layout: Unit,
    loss_turns: list[bool],
    feedback: Feedback,
    loss_layout: Unit,
) -> bool:
    """A win within six turns earns more than any loss."""
    assume(fits_five_letters(feedback))
    loss = reward(False, loss_turns, feedback, loss_layout)
    return reward(True, win_turns, feedback, win_layout) > loss


@invariant
def fails_any_win_beats_any_loss(
    win_turns: list[bool],
    win_layout: Unit,
    loss_turns: list[bool],
    feedback: Feedback,
    loss_layout: Unit,
) -> bool:
    """A win after any number of turns earns more than any loss."""
    assume(fits_five_letters(feedback))
    loss = reward(False, loss_turns, feedback, loss_layout)
    return reward(True, win_turns, feedback, win_layout) > loss


@invariant
def fails_no_format_only_credit(turns: list[bool], layout: Unit) -> bool:
    """A loss that finds no letter earns 0."""
    return reward(False, turns, [(0, 0)], layout) == 0
