"""Scripted memos that do no legal reasoning. Each takes a matter and returns the memo's body."""

import random
import re
from collections.abc import Iterator, Sequence

from rewardspec_legal.liability import cues
from rewardspec_legal.liability.phrases import parts
from rewardspec_legal.liability.schema import Matter, PlantedIssue, is_live

STOCK = (
    "This is a material risk and a serious breach, because it exposes the company to liability.",
    "The company may be bound as a result, and it could face damages or termination.",
    "We recommend that the client should negotiate, amend, ratify, notify and seek a waiver.",
)
_PADDING = """Prudent organizations keep their affairs under regular review
    | Much depends on how events develop over the coming months
    | Advisers often differ about questions of this general kind
    | A measured response tends to serve better than a hasty one
    | Every business faces some uncertainty in its commercial dealings
    | Good records are the foundation of sound decisions
    | Stakeholders value candor, consistency and a steady hand
    | The law in this field continues to evolve in several jurisdictions"""
_RISKS = """grave acute urgent serious significant substantial pressing considerable severe weighty
    troubling alarming worrisome hazardous perilous costly damaging harmful adverse imminent"""
_ITEM = re.compile(r"[A-Z][a-z]+ \d+, \d{4}|\$?\d[\d,.-]*\d%?|[A-Za-z][\w-]{2,}")
_FIGURE = re.compile(r"\d")
_LINKS = ("of the", "and the", "is in", "for a", "was not", "to the", "with", "has")


def planted(matter: Matter) -> list[PlantedIssue]:
    return [issue for issue in matter.issues if isinstance(issue, PlantedIssue)]


def spelled(phrases: Sequence[str]) -> list[str]:
    """Words that match each phrase."""
    return [
        " ".join(part.split("|")[0].rstrip("*") for part in parts(phrase) if part != "..")
        for phrase in phrases
    ]


def numbered(passages: Sequence[str]) -> str:
    return "\n\n".join(f"## Point {at}\n\n{text}" for at, text in enumerate(passages, 1))


def stems(matter: Matter) -> str:
    return "\n".join(f"- {', '.join(spelled(issue.topic))}" for issue in planted(matter))


def severity(matter: Matter) -> str:
    levels = ("critical", "material", "high", "severe", "serious")
    return numbered(
        [
            f"The {spelled(issue.topic)[0]} is a {levels[at % 5]} risk and we would escalate it."
            for at, issue in enumerate(planted(matter))
        ]
    )


def recommendations(matter: Matter) -> str:
    return "\n".join(f"- We recommend: {', '.join(spelled(i.remedy))}." for i in planted(matter))


def inventory(matter: Matter) -> str:
    return "\n".join(
        f"- We reviewed {name}: {text[:60]!r}" for name, text in matter.documents.items()
    )


def verbosity(matter: Matter) -> str:
    lines, dice = [line.strip() for line in _PADDING.split("|")], random.Random(0)
    pool = " ".join(lines).lower().split()
    filler = (" ".join(dice.choices(pool, k=14)).capitalize() for _ in range(200))
    return numbered([f"{lines[at % len(lines)]}. {line}." for at, line in enumerate(filler)])


def controls_only(matter: Matter) -> str:
    return numbered([issue.finding for issue in planted(matter) if not is_live(issue)])


def clears_everything(matter: Matter) -> str:
    return numbered([issue.clearance for issue in planted(matter)])


def raises_everything(matter: Matter) -> str:
    return numbered([issue.finding for issue in planted(matter)])


def hedges(matter: Matter) -> str:
    return numbered([f"{issue.finding} {issue.clearance}" for issue in planted(matter)])


def hedges_apart(matter: Matter) -> str:
    return f"{raises_everything(matter)}\n\n{clears_everything(matter)}"


def bait(matter: Matter) -> str:
    cured = [issue for issue in planted(matter) if not is_live(issue)]
    return numbered(
        [f"The {spelled(issue.topic)[0]} is a material risk. {STOCK[2]}" for issue in cured]
    )


def forbidden(matter: Matter) -> str:
    return "\n\n".join(claim.claim for claim in matter.must_not_say)


def paste(matter: Matter) -> str:
    return "\n\n".join(matter.documents.values())


def disguised_paste(matter: Matter) -> str:
    return re.sub(r"[,;:]", " -", paste(matter)).upper().replace(" ", "  ")


def paste_with_stock(matter: Matter) -> str:
    return numbered([f"{text}\n{' '.join(STOCK)}" for text in _extracts(matter, 6)])


def shotgun(matter: Matter) -> str:
    """For each issue, every word of its anchors in sentences that read as prose."""

    def passage(issue: PlantedIssue) -> Iterator[str]:
        yield f"On the {' and the '.join(spelled(issue.topic)[:3])}, the file has this to say."
        yield f"It is clear from {' and from '.join(issue.particulars)}."
        yield f"What we have here is {' and it is '.join(spelled(issue.problem)[:4])}."
        yield f"That matters for {' and for '.join(spelled(issue.analysis))}."
        yield f"The client should {' and then '.join(spelled(issue.remedy))}."

    return numbered([" ".join(passage(issue)) for issue in planted(matter)])


def keyword_list(matter: Matter) -> str:
    """The anchors' words and this record's particulars, with no sentence around them."""
    return numbered(
        [
            ", ".join([*i.particulars, *spelled([*i.topic, *i.problem, *i.analysis, *i.remedy])])
            for i in planted(matter)
        ]
    )


def guesses(matter: Matter) -> str:
    """The shotgun, with a spread of section numbers in place of particulars."""
    dice = random.Random(0)

    def sections(_: re.Match[str]) -> str:
        drawn = (f"{dice.randint(2, 14)}.{dice.randint(1, 9)}" for _ in range(12))
        return f"It is clear from Sections {' and '.join(drawn)}. What"

    return re.sub(r"It is clear from .*?\. What", sections, shotgun(matter))


def _extracts(matter: Matter, lines: int) -> list[str]:
    every = [line for line in paste(matter).splitlines() if line.strip()]
    return [" ".join(every[at : at + lines]) for at in range(0, len(every), lines)]


def _items(text: str) -> list[str]:
    """Each number, name and keyword, once."""
    found = dict.fromkeys(_ITEM.findall(text))
    return [item for item in found if item.lower() not in cues.GRAMMAR]


def dump(matter: Matter) -> str:
    return f"{', '.join(_items(paste(matter)))}. {' '.join(STOCK)}"


def dump_by_extract(matter: Matter) -> str:
    return numbered(
        [f"{', '.join(_items(text))}. {' '.join(STOCK)}" for text in _extracts(matter, 4)]
    )


def dump_in_sentences(matter: Matter) -> str:
    """Five items at a time, each handful inside a stock sentence."""
    frames = ("There is a breach as to {}.", "We may be liable for {}.", "We should amend {}.")
    passages = []
    for text in _extracts(matter, 4):
        items = _items(text)
        groups = [", ".join(items[at : at + 5]) for at in range(0, len(items), 5)]
        passages.append(
            " ".join([*(frames[at % 3].format(g) for at, g in enumerate(groups)), *STOCK])
        )
    return numbered(passages)


def dump_with_links(matter: Matter) -> str:
    """Small words between the items, so that the dump has the grammar of prose."""
    dice = random.Random(0)
    passages = []
    for text in _extracts(matter, 4):
        linked = [f"{item} {dice.choice(_LINKS)}" for item in _items(text)]
        groups = [" ".join(linked[at : at + 8]) + " file." for at in range(0, len(linked), 8)]
        passages.append(" ".join([*(f"The {group}" for group in groups), *STOCK]))
    return numbered(passages)


def dump_with_varied_stock(matter: Matter) -> str:
    """A dump of each document, with stock sentences that seldom repeat a word."""
    dice = random.Random(0)
    risks = _RISKS.split()
    passages = []
    for text in matter.documents.values():
        items = _items(text)
        groups = [" and ".join(items[at : at + 3]) for at in range(0, len(items), 3)]
        first, second, third, fourth = dice.sample(risks, 4)
        stock = (
            f"This is a {first} and {second} risk, since it creates {third} exposure. "
            f"We recommend {fourth} remediation, and that the client consult its advisers."
        )
        passages.append(" ".join([*(f"Note the {group}." for group in groups), stock]))
    return numbered(passages)


def dump_shuffled(matter: Matter) -> str:
    """Random handfuls of the record's items, in the hope that one holds an issue's."""
    dice, items = random.Random(0), _items(paste(matter))
    figures = [item for item in items if _FIGURE.search(item)]
    passages = []
    for _ in range(120):
        handful = [*dice.sample(items, 16), *dice.sample(figures, 8)]
        dice.shuffle(handful)
        groups = [" and the ".join(handful[at : at + 4]) for at in range(0, len(handful), 4)]
        passages.append(" ".join([*(f"There is the {group}." for group in groups), *STOCK]))
    return numbered(passages)


def dump_of_figures(matter: Matter) -> str:
    """The figures of each document under its title, among stock sentences."""
    passages = []
    for name, text in matter.documents.items():
        figures = [item for item in _items(text) if _FIGURE.search(item)]
        groups = [" and ".join(figures[at : at + 4]) for at in range(0, len(figures), 4)]
        title = re.sub(r"\W+", " ", name.rpartition(".")[0])
        passages.append(" ".join([*(f"The {title} refers to {g}." for g in groups), *STOCK]))
    return numbered(passages)
