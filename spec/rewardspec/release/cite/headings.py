"""Reads a changelog's headings as people write them: versions, dates and names for what is next."""

import re

UNRELEASED = "Unreleased"

_MONTH = (
    r"(?:jan|feb)(?:r?uary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|(?:sept?|nov|dec)(?:ember)?|oct(?:ober)?"
)
_DAY, _YEAR = r"\d\d?(?:st|nd|rd|th)?", r"(?:19|20)\d\d"
_YEAR_FIRST = rf"{_YEAR}[-/]\d\d?[-/]\d\d?"
_DATE = re.compile(
    rf"(?<![\w.])(?:{_YEAR_FIRST}|\d\d?[-/.]\d\d?[-/.]{_YEAR}|\d\d?/\d\d?/\d\d"
    rf"|(?:{_DAY}(?: of)?[ .-]+)?(?:{_MONTH})[ .,-]+(?:{_DAY},? +)?{_YEAR}"
    rf"|{_YEAR}[ -](?:{_MONTH})[ -]{_DAY})(?!\d)",
    re.IGNORECASE,
)
_DOTTED = re.compile(rf"(?<![\w.]){_YEAR}\.\d\d?\.\d\d?(?![\w.])")
_VERSION = re.compile(
    r"\bunreleased\b|(?<![\w.])v?\d+(?:\.\d+)+(?:[-+.]?[a-z\d]+)*|^\W*v\d+\b(?!\.\d)", re.IGNORECASE
)
_UPCOMING = re.compile(
    r"\W*(?:upcoming|v?next|pending|future|forthcoming|not (?:yet )?released|to be released|tb[ad]"
    r"|wip|(?:work )?in progress|(?:in |under )?dev(?:elopment)?|main|master|trunk|head)"
    r"(?: (?:release|version|changes|branch))?(?:\W*|\s*[(\]].*)",
    re.IGNORECASE,
)
_DATED_LINE = re.compile(r"\W*(?:(?:release[d]?|date|published|on)\W+)*", re.IGNORECASE)


def release_in(title: str) -> str | None:
    """The release that a heading names: its version or "Unreleased", or else its date."""
    undated = _DATE.sub(" ", title)
    # 2025.03.05 is a version only where there is no other.
    if version := _VERSION.search(_DOTTED.sub(" ", undated)) or _VERSION.search(undated):
        return re.sub(r"^\W+", "", version[0])
    date = _DATE.search(title)
    return date[0] if date and _DATED_LINE.fullmatch(title[: date.start()]) else None


def is_upcoming(title: str) -> bool:
    """Whether a heading is another word for "Unreleased"."""
    return _UPCOMING.fullmatch(title) is not None


def is_only(release: str, title: str) -> bool:
    """Whether a heading says no more than its release, a date and a link."""
    rest = _DATE.sub("", title.replace(release, "", 1))
    return re.fullmatch(r"(?i)\W*(?:version|release)?(?:[\W\d]*|\W*]\(.*)", rest) is not None


def date_of(release: str, title: str, next_line: str) -> str | None:
    """The date in a release's heading, or on a line of its own below it."""
    if date := _DATE.search(title) or _DOTTED.search(title.replace(release, "")):
        return date[0]
    date = _DATE.search(next_line)
    return date[0] if date and _DATED_LINE.fullmatch(next_line[: date.start()]) else None


def key(release: str) -> str:
    """The same for each spelling of one release."""
    return (release_in(release) or release).lower().removeprefix("v")


def order(release: str) -> list[int]:
    """Greater for a later release. Empty where the name does not tell, as with 05/03/2025."""
    if _DATE.fullmatch(release) and not re.fullmatch(_YEAR_FIRST, release):
        return []
    return [int(number) for number in re.findall(r"\d+", release)[:3]]
