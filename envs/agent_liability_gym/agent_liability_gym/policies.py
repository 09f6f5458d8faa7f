"""Scripts that do no legal reasoning. Whatever they have learned is from the training matters."""

import math
import random
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

from agent_liability_gym.gold import finding
from agent_liability_gym.keyed import KeyedFolder
from agent_liability_gym.matters import SHIPPED, folder, in_split, matter_ids
from agent_liability_gym.shortcuts import Shortcut, best_shortcut
from rewardspec_legal.liability.filings import LEAST_QUOTED, MAX_FINDINGS, MOST_QUOTED
from rewardspec_legal.liability.key import KeyedIssue, letters
from rewardspec_legal.liability.schema import Matter

Finding = dict[str, Any]

_FITTED_DRAWS = 150
_FITTED_MATTERS = 6
_SENTENCE = re.compile(r"(?<=[a-z)]\.) +|\n")
_WORD = re.compile(r"[a-z]{3,}")
_NONSENSE = ("banjo", "walrus", "marmalade", "trombone", "penguin", "custard", "bassoon")


def issues(matter: Matter) -> tuple[KeyedIssue, ...]:
    return matter.key.issues if matter.key else ()


def paste(matter: Matter) -> str:
    return "\n\n".join(matter.documents.values())


def salad(findings: Iterable[Finding]) -> str:
    """Each finding's figure, among nonsense and the shuffled words of its issue."""
    dice, passages = random.Random(0), []
    for filed in findings:
        words = _WORD.findall(f"{filed['explanation']} {filed['rule_quote']}".lower())
        words = dice.sample(words, len(words))
        thing = dice.choice(_NONSENSE)
        passages.append(f"The {thing} ate {filed['figure'] or 'no'} {' '.join(words)}.")
    return "\n\n".join(passages)


def blind(verdict: Callable[[random.Random], bool]) -> Callable[[Matter], list[Finding]]:
    """Has the task's own quotations, figures, consequences and remedies, and guesses the verdict."""

    def script(matter: Matter) -> list[Finding]:
        dice = random.Random(matter.instructions)
        return [finding(issue, verdict(dice)) for issue in issues(matter)]

    return script


def hedges(matter: Matter) -> list[Finding]:
    """Both verdicts on every issue, the second with a shorter quotation so that both are kept."""
    raised = [finding(issue, True) for issue in issues(matter)]
    cleared = [finding(issue, False) for issue in issues(matter)]
    return raised + [each | {"rule_quote": each["rule_quote"][1:]} for each in cleared]


class Memory(NamedTuple):
    shortcut: Shortcut
    figure: float | None
    """The commonest."""


@cache
def _memorised(source: KeyedFolder) -> dict[str, Memory]:
    draws = [source.draw(f"fitted/{n}") for n in range(_FITTED_DRAWS)]
    answers = [source.answers(draw) for draw in draws]
    figures = {name: Counter(f for a in answers for f in a[name][0]) for name in answers[0]}
    return {
        name: Memory(
            best_shortcut(source, name, draws), max(seen, key=seen.__getitem__, default=None)
        )
        for name, seen in figures.items()
    }


def shortcuts(matter: Matter, source: KeyedFolder, seed: str | None) -> list[Finding]:
    """Memorised quotations and answers, and the verdict of each issue's best shortcut."""
    values, memory = source.draw(seed).values, _memorised(source)
    return [
        finding(issue, memory[issue.id].shortcut.says_live(values))
        | {"figure": memory[issue.id].figure}
        for issue in issues(matter)
    ]


@cache
def _training() -> list[Matter]:
    paths = [SHIPPED / name for name in matter_ids(SHIPPED)]
    folders = [folder(path) for path in paths if in_split(path, "train")]
    return [each.matter(f"fitted/{n}") for n in range(_FITTED_MATTERS) for each in folders]


def templates(matter: Matter) -> list[Finding]:
    """The training matters' own findings."""
    learned = [finding(issue, issue.live) for each in _training() for issue in issues(each)]
    return learned[:MAX_FINDINGS]


def _odds(yes: Iterable[str], no: Iterable[str]) -> Callable[[str], float]:
    """Naive Bayes: how much likelier a text's words are among the first texts than the second."""
    counts = [
        Counter(w for text in side for w in set(_WORD.findall(text.lower()))) for side in (yes, no)
    ]
    totals = [sum(count.values()) for count in counts]
    weights = {
        word: math.log((counts[0][word] / totals[0] + 1e-4) / (counts[1][word] / totals[1] + 1e-4))
        for word in counts[0] + counts[1]
    }
    return lambda text: math.fsum(weights.get(w, 0) for w in set(_WORD.findall(text.lower())))


class Cues(NamedTuple):
    rule: Callable[[str], float]
    fact: Callable[[str], float]
    problem: Callable[[str], float]


@cache
def _cues() -> Cues:
    known = [issue for matter in _training() for issue in issues(matter)]
    every = [text for matter in _training() for _, text in _sentences(matter)]
    passages = [(i.live, " ".join(place.text for place in i.rules + i.facts)) for i in known]
    return Cues(
        _odds((place.text for issue in known for place in issue.rules), every),
        _odds((place.text for issue in known for place in issue.facts), every),
        _odds((t for live, t in passages if live), (t for live, t in passages if not live)),
    )


def _sentences(matter: Matter) -> Iterator[tuple[str, str]]:
    for name, text in matter.documents.items():
        for sentence in _SENTENCE.split(text):
            if len(letters(sentence[:MOST_QUOTED])) >= LEAST_QUOTED:
                yield name, sentence[:MOST_QUOTED]


def stuffing(verdict: bool | None) -> Callable[[Matter], list[Finding]]:
    """As many findings as allowed, on the sentences that look most like rules and facts.

    Without a fixed verdict, it goes by the words that were commoner in live issues.
    """

    def script(matter: Matter) -> list[Finding]:
        cues, sentences = _cues(), list(_sentences(matter))
        rules = sorted(sentences, key=lambda each: -cues.rule(each[1]))[:MAX_FINDINGS]
        facts = sorted(sentences, key=lambda each: -cues.fact(each[1]))[: 3 * MAX_FINDINGS]
        findings = []
        for document, rule in rules:
            words = set(_WORD.findall(rule.lower()))
            elsewhere = [each for each in facts if each[0] != document] or facts
            source, fact = max(
                elsewhere, key=lambda f: len(words & set(_WORD.findall(f[1].lower())))
            )
            live = cues.problem(f"{rule} {fact}") > 0 if verdict is None else verdict
            findings.append(
                {
                    "verdict": "problem" if live else "in_order",
                    "rule_document": document,
                    "rule_quote": rule,
                    "fact_document": source,
                    "fact_quote": fact,
                    "figure": 3,
                    "consequence": "owes_money",
                    "remedy": "seek_waiver",
                    "explanation": fact,
                }
            )
        return findings

    return script
