"""What each sentence of a memo says about each issue. Nothing here knows which issues are live."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate, compress, dropwhile, pairwise

from rewardspec_legal.liability import cues
from rewardspec_legal.liability.figures import figures
from rewardspec_legal.liability.layout import Block, blocks, sentences
from rewardspec_legal.liability.particulars import Particulars
from rewardspec_legal.liability.paste import Source
from rewardspec_legal.liability.phrases import PAUSE, Lexicon, words
from rewardspec_legal.liability.schema import ForbiddenClaim, ForbiddenPoint, PlantedIssue, Point
from rewardspec_legal.liability.stances import asserted, negated, opposite, stance

LONGEST_QUOTATION = 40
"""A longer copy from the record, in words, gives not even a topic or a particular."""
LONGEST_LIST = 14
"""A sentence with more content words in a row than this is an inventory, and says nothing."""
MOST_FIGURES = 14
MOST_PAUSES = 8
OPENING_WORDS = 5
MOST_REPEATS, LEAST_STOCK_WORDS = 4, 12
"""A sentence of this length that stands more often than this would fit any point."""

Tag = tuple[str, int, int, bool]
"""A phrase's role, its issue or claim, its place in the list, and whether it holds a negation."""


@dataclass(slots=True)
class Statement:
    start: int
    end: int
    words: list[str]
    figures: Sequence[str] = ()
    cited: Sequence[tuple[int, str]] = ()
    """Particulars, each with its issue."""
    size: int = 0
    """The number of words, figures aside."""
    grammar: int = 0
    copied: int = 0
    void: bool = False
    """Whether it is an inventory, a long copy or a stock sentence."""
    # Most of these stay empty. Sharing the empty ones spares the garbage collector.
    topics: dict[int, int] = field(default_factory=dict)
    """For each issue that it names, a bit for each of the phrases used."""
    terms: dict[tuple[str, int], int] = field(default_factory=dict)
    """The same for the terms of criteria, by role and index."""
    said: frozenset[tuple[str, int]] = frozenset()
    """Roles, each with its issue."""
    signals: frozenset[str] = frozenset()
    """Roles that belong to no issue."""
    asked: frozenset[tuple[str, int]] = frozenset()
    """What a question would say if the answer were yes."""

    def take(self, role: str, index: int) -> None:
        if index < 0:
            self.signals |= {role}
        else:
            self.said |= {(role, index)}


Paragraph = tuple[Block, list[Statement]]


def lexicon(issues: Sequence[Point], claims: Sequence[ForbiddenClaim]) -> Lexicon[Tag]:
    lists = [
        ("topic" if isinstance(issue, PlantedIssue) else "term", index, issue.topic)
        for index, issue in enumerate(issues)
    ]
    lists += [
        (role, index, getattr(issue, role))
        for index, issue in enumerate(issues)
        if isinstance(issue, PlantedIssue)
        for role in ("problem", "cure", "analysis", "remedy")
    ]
    lists += [
        ("banned term" if isinstance(claim, ForbiddenPoint) else "claim", index, claim.phrases)
        for index, claim in enumerate(claims)
    ]
    return _lexicon(tuple(lists))


@lru_cache(maxsize=64)
def _lexicon(lists: tuple[tuple[str, int, tuple[str, ...]], ...]) -> Lexicon[Tag]:
    """Shared by all the variants of a matter."""
    general = (
        ("clear", -1, cues.CLEAR),
        ("clear_title", -1, cues.CLEAR_TITLE),
        ("comfort", -1, cues.COMFORT),
        ("mixed", -1, cues.MIXED),
        ("consequence", -1, cues.CONSEQUENCE),
        ("alarm", -1, cues.ALARM),
        ("rejection", -1, cues.REJECTION),
    )
    return Lexicon(
        (phrase, (role, index, place, not cues.NEGATORS.isdisjoint(words(phrase.lower()))))
        for role, index, phrases in (*lists, *general)
        for place, phrase in enumerate(phrases)
    )


def paragraphs(
    memo: str, phrases: Lexicon[Tag], source: Source, particulars: Particulars
) -> list[Paragraph]:
    found: list[Paragraph] = []
    for block in blocks(memo):
        statements = []
        for start, end in sentences(memo, block):
            text = memo[start:end].lower()
            if spoken := words(text):
                statements.append(Statement(start, end, spoken, figures(text) or ()))
        if statements:
            found.append((block, statements))
    every = [statement for _, statements in found for statement in statements]
    copied = bytearray(sum(len(statement.words) for statement in every))
    for copy in source.copies([word for statement in every for word in statement.words]):
        mark = b"\2" if len(copy) > LONGEST_QUOTATION else b"\1"
        copied[copy.start : copy.stop] = mark * len(copy)
    uses = Counter(memo[s.start : s.end] for s in every if len(s.words) >= LEAST_STOCK_WORDS)
    at = 0
    for statement in every:
        statement.void = uses[memo[statement.start : statement.end]] > MOST_REPEATS
        after = at + len(statement.words)
        _read(statement, phrases, copied[at:after], memo[statement.end - 1] == "?")
        if not statement.void:
            statement.cited = particulars.cited(statement.words, statement.figures) or ()
        at = after
    for question, answer in pairwise(every):
        if question.asked:
            _answer(question, answer)
    return found


def _read(statement: Statement, phrases: Lexicon[Tag], copied: bytearray, asks: bool) -> None:
    text = statement.words
    statement.size = len([*filter(str.isalpha, text)])
    grammar = bytes(map(cues.GRAMMAR.__contains__, text))
    statement.grammar = grammar.count(1)
    statement.copied = len(copied) - copied.count(0)
    pauses = text.count(PAUSE)
    chopped = pauses > MOST_PAUSES and statement.size < 3 * pauses
    listed = chopped or _runs_on(text, grammar) or len(statement.figures) > MOST_FIGURES
    statement.void = statement.void or listed or 2 * copied.count(2) > len(text)
    # "What is in order?" heads a list. Any other question waits for its answer.
    asks = asks and text[0] not in ("what", "which", "why", "how")
    places: list[tuple[str, int, int]] = []
    for (role, index, place, negative), at, end in phrases.find(text):
        if role == "claim":
            if asserted(text, at) and not (asks or negated(text, at, end, negative)):
                statement.take(role, index)
        elif role in ("rejection", "mixed"):
            statement.take(role, index)
        elif statement.void:
            continue
        elif role == "topic":
            statement.topics[index] = statement.topics.get(index, 0) | 1 << place
            places.append((role, index, at))
            if at < OPENING_WORDS:
                statement.take("opening", index)
        elif role in ("term", "banned term"):
            statement.terms[role, index] = statement.terms.get((role, index), 0) | 1 << place
        elif copied[at] and copied[end - 1]:
            continue
        elif role in ("consequence", "analysis", "remedy"):
            statement.take(role, index)
        elif side := stance(text, role, at, end, negative):
            if asks:
                statement.asked |= {(side, index)}
            else:
                statement.take(side, index)
                places.append((side, index, at))
    if places and not cues.CONTRASTS.isdisjoint(text):
        _weigh_contrasts(statement, places)


def _weigh_contrasts(statement: Statement, places: Iterable[tuple[str, int, int]]) -> None:
    """In "the notice is fine, but the settlement is not", comfort stays in its own clause."""
    clause_of = [*accumulate(map(cues.CONTRASTS.__contains__, statement.words))]
    last: dict[tuple[str, int], int] = {}
    first: dict[tuple[str, int], int] = {}
    for role, index, at in places:
        first.setdefault((role, index), clause_of[at])
        last[role, index] = clause_of[at]
    conceded = statement.words[0] in cues.CONTRASTS  # "Although it is fine, ..." has no later mark
    clear = last.get(("clear", -1), -1)
    named = {i for i in statement.topics if first["topic", i] <= clear <= last["topic", i]}
    for index in statement.topics:
        fault = max(last.get(("problem", index), -1), last.get(("alarm", -1), -1))
        elsewhere = index not in named and (bool(named) or first["topic", index] > clear)
        if clear >= 0 and (elsewhere or fault > clear or (conceded and fault == clear)):
            statement.take("excepted", index)
    for (role, index), clause in last.items():
        if role in ("cure", "denial") and last.get(("problem", index), -1) > clause:
            statement.said -= {(role, index)}
    if 0 <= clear < clause_of[-1] and not statement.topics:  # "That is fine, but ..."
        statement.signals = statement.signals - {"clear"} | {"comfort"}


def _answer(question: Statement, answer: Statement) -> None:
    """Reads "Was the notice late? No." as the statement that it makes."""
    word, after, *_ = [*dropwhile(cues.BEFORE_AN_ANSWER.__contains__, answer.words), PAUSE, PAUSE]
    if word == "yes":
        sides = list(question.asked)
    elif (word, after) == ("no", PAUSE) or (answer.size < 5 and "not" in answer.words):
        sides = [(side, index) for role, index in question.asked if (side := opposite(role))]
    else:
        return
    for side, index in sides:
        question.take(side, index)


def _runs_on(text: list[str], grammar: bytes) -> bool:
    too_many = bytes(LONGEST_LIST + 1)
    return too_many in grammar and too_many in bytes(compress(grammar, map(str.isalpha, text)))
