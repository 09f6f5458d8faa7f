"""What a phrase amounts to where it stands: said, denied, supposed, reported or ordered."""

from itertools import pairwise

from rewardspec_legal.liability import cues
from rewardspec_legal.liability.phrases import PAUSE

_WANTED = (("to", "be"), ("should", "be"), ("must", "be"))
_OPPOSITE = {"problem": "denial", "alarm": "clear", "cure": "problem"}


def stance(text: list[str], role: str, at: int, end: int, negative: bool) -> str | None:
    """For a phrase that takes a side. `negative` says that the phrase holds its own negation."""
    denied = negated(text, at, end, negative)
    if role in ("problem", "alarm") and not denied:
        return None if _conditional(text, at) else role
    if role == "cure" and denied:
        return "problem"
    if _supposed(text, at):
        return None
    if role in ("problem", "alarm"):
        # "It was never escalated" is a complaint.
        return None if text[at] == "escalated" else opposite(role)
    if role == "cure":
        return role if _achieved(text, at, end) else None
    if denied or not _is_verdict(text, role, at, end):
        return None
    # "There is no problem once the bank consents" leaves the problem standing.
    return "comfort" if not {"if", "once", "only"}.isdisjoint(text[end : end + 4]) else role


def opposite(role: str) -> str | None:
    return _OPPOSITE.get(role, "alarm" if role == "clear" else None)


def _achieved(text: list[str], at: int, end: int) -> bool:
    """Whether a cure has happened, and is not something wanted, ordered or out of reach."""
    wanted = any(pair in pairwise(text[at:end]) for pair in _WANTED)
    if wanted or "only" in text[at : end + 3] or _ordered(text[:4]):
        return False
    for before in range(at - 1, max(at - 9, -1), -1):
        word = text[before]
        if word in cues.NEGATORS or word in ("fails", "failed", "unable", "whether"):
            return False
        if word == "to" and (before == at - 1 or text[before + 1] in cues.IMPERATIVES):
            return False
        if word in (PAUSE, "and", "so", "because") or word in cues.CONTRASTS:
            break
    return True


def _ordered(opening: list[str]) -> bool:
    after_pause = (word for before, word in pairwise(opening) if before == PAUSE)
    return not cues.IMPERATIVES.isdisjoint([opening[0], *after_pause])


def _is_verdict(text: list[str], role: str, at: int, end: int) -> bool:
    after = text[end] if end < len(text) else PAUSE
    if role == "clear_title":
        return end - at > 1 or not at or text[at - 1] in cues.BEFORE_A_TITLE
    if text[end - 1] == "order":  # "in order to", "in order of urgency"
        return after in (PAUSE, "and", "because", "despite", "as", "since", "here")
    if role == "clear" and text[at] == "no":
        voiced = not {"raised", "voiced", "recorded"}.isdisjoint(text[max(at - 1, 0) : end + 2])
        return not voiced and (after in cues.GRAMMAR or after in cues.AFTER_A_VERDICT)
    return True


def negated(text: list[str], at: int, end: int, negative: bool) -> bool:
    inside = not negative and not cues.NEGATORS.isdisjoint(text[at:end])
    for before in range(at - 1, max(at - 5, -1), -1):
        if text[before] in cues.NEGATORS:
            return not inside
        if text[before] not in cues.TRANSPARENT:
            break
    return inside


def _conditional(text: list[str], at: int) -> bool:
    for before in range(at - 1, max(at - 25, -1), -1):
        if text[before] in ("if", "unless", "whether") or (before == 0 and text[0] == "had"):
            return True
        if text[before] == PAUSE:
            break
    return False


def _supposed(text: list[str], at: int) -> bool:
    """Whether the words at a place are a condition, a requirement or somebody else's view."""
    for before in range(at - 1, max(at - 25, -1), -1):
        word = text[before]
        if word in cues.SUPPOSING:
            return True
        if word in cues.OPINING or (word in cues.REPORTING and text[before + 1] == "that"):
            return not _own_view(text, before, at)
        if word in (PAUSE, "but", "so"):
            break
    return text[0] in ("if", "had", "unless", "once")


def asserted(text: list[str], at: int) -> bool:
    """Whether the writer stands behind a claim, rather than reporting or doubting it."""
    same_clause = True
    for before in range(at - 1, max(at - 40, -1), -1):
        word = text[before]
        if word in cues.REPORTING:
            return _own_view(text, before, at)
        if word in ("if", "whether", "unless") or (same_clause and word in cues.NEGATORS):
            return False
        if word == "but":
            break
        same_clause = same_clause and word not in (PAUSE, "so", "and")
    return True


def _own_view(text: list[str], verb: int, at: int) -> bool:
    mine = verb and text[verb - 1] in cues.WRITER
    return bool(mine) and cues.NEGATORS.isdisjoint(text[verb:at])


def directs(text: list[str]) -> bool:
    """Whether a sentence tells somebody to do something."""
    if not cues.DIRECTING.isdisjoint(text) or text[0] in cues.IMPERATIVES:
        return True
    return not cues.IMPERATIVES.isdisjoint(text) and any(
        word in cues.IMPERATIVES and before in cues.OPENERS for before, word in pairwise(text)
    )
