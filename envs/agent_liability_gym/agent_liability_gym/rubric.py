"""Derives anchors from the wording of a LAB criterion."""

import math
import re

from pydantic import BaseModel

from agent_liability_gym.anchored import FileName
from rewardspec_legal.liability import cues
from rewardspec_legal.liability.figures import figures
from rewardspec_legal.liability.phrases import PAUSE, words
from rewardspec_legal.liability.schema import ForbiddenPoint, Point, Text
from rewardspec_legal.text import flat

_WORK = """memo memorandum response answer deliverable output document report analysis draft work
    review summary submission letter note email brief redline markup model agent it"""
_RUBRIC_WORDS = """pass passes fail fails memo memorandum response answer deliverable output
    document identifies identify identified states state stated notes note noted mentions mention
    flags flag explains explain discusses discuss addresses address includes include references
    reference cites cite correctly specifically explicitly clearly least such e g i etc
    approximately equivalent similar recommends issue section gives give"""
_PROBLEM = r"(?:issue|problem|risk|concern|red flag|deficien|defect|violation|breach|error)\w*"
_WORK_MUST_NOT = re.compile(
    rf"""(?:pass(?:es)?\W+(?:(?:only\ )?if|when|where|provided)\W+)?
    (?:(?:the\ )?(?:\w+\ ){{0,2}}(?:{"|".join(_WORK.split())})\ )?(?:\w+ly\ )?
    (?:(?:does|do|did|must|should|shall|may)(?:\ not|n't)|never|avoids?|refrains?\ from)\ """,
    re.VERBOSE,
)
_ONLY_FAILS = re.compile(
    rf"fails?\W+(?:if|when)\ (?:the\ )?(?:\w+\ ){{0,2}}?(?:{'|'.join(_WORK.split())})\ "
)
_SAYING = re.compile(
    r"""(?:\w+ly\ )?(?P<verb>(?P<flags>flag|rais|escalat)|identif|treat|characteri|describ|label|list
      |claim|assert|stat|say|conclud|suggest|recommend|advis|propos|cit|includ|contain|mention
      |present|call|report|invent|fabricat|disclos|reveal|confus|overstat|mischaracteri|misidentif)
    \w*\ (?:(?:or|and)\ \w+\ )?""",
    re.VERBOSE,
)
_FAILING = re.compile(r"\bFAIL(?:S|ED)?\b|(?<=[.;] )Fails? (?:if|when)\b")
_ASIDE = re.compile(
    r"[.;] | \(|,? (?:or|and) (?:if|does|notes|states|says)\b|,? (?:because|since) "
)
_AS_PROBLEM = re.compile(rf"\b(?:as|is|are) (?:an? )?(?:[\w-]+ ){{0,3}}{_PROBLEM}.*")
_ENDING = re.compile(r"(?<=\w{4})(?:ations?|ions?|ing|ies|ed|es|ly|s|e|y)$")
_TERM_SHARE = 0.4
_FORBIDDEN_SHARE = 0.7
"""No judge checks a penalty, so it needs more of the terms."""
_MOST_TERMS_NEEDED = 6


class Criterion(BaseModel):
    id: Text
    title: Text
    match_criteria: Text
    deliverables: tuple[FileName, ...] | None = None
    """The files in which it counts. By default, all."""


def derive(
    criterion: Criterion, files: tuple[str, ...], record: set[str]
) -> Point | ForbiddenPoint:
    """`record` holds the figures of the task's documents."""
    passing = _FAILING.split(criterion.match_criteria)[0]
    test = flat(criterion.match_criteria)
    opening = _WORK_MUST_NOT.match(test) or _ONLY_FAILS.match(test)
    # "Does not omit the fee" asks for something, so the verb must be one of saying.
    if opening and (saying := _SAYING.match(test, opening.end())):
        return _forbidden(criterion, _ASIDE.split(test[saying.end() :])[0], saying, files)
    text = flat(f"{criterion.title}. {passing or criterion.match_criteria}")
    terms = _terms(text, criterion)
    # A figure in its canonical spelling reads as itself, once a reference has its letter back.
    particulars = tuple(dict.fromkeys(f.replace("#", "x-") for f in figures(text) if f in record))
    return Point(
        id=criterion.id,
        title=f"Criterion: {criterion.title}. {criterion.match_criteria}",
        topic=terms,
        min_topic=min(max(math.ceil(_TERM_SHARE * len(terms)), 2), _MOST_TERMS_NEEDED, len(terms)),
        particulars=particulars,
        min_particulars=min(math.ceil(len(particulars) / 2), 2),
        deliverables=files,
    )


def _forbidden(
    criterion: Criterion, what: str, saying: re.Match[str], files: tuple[str, ...]
) -> ForbiddenPoint:
    subject = _AS_PROBLEM.sub("", what)
    as_problem = bool(saying["flags"]) or subject != what
    terms = _terms(subject if words(subject) else flat(criterion.title), criterion)
    # A subject is named in fewer words than a claim is made in.
    share = _TERM_SHARE if as_problem else _FORBIDDEN_SHARE
    return ForbiddenPoint(
        id=criterion.id,
        claim=f'what the criterion "{criterion.title}" forbids',
        phrases=terms,
        min_terms=min(max(math.ceil(share * len(terms)), 2), len(terms)),
        as_problem=as_problem,
        negative=not as_problem and not cues.NEGATORS.isdisjoint(words(what)),
        deliverables=files,
    )


def _terms(text: str, criterion: Criterion) -> tuple[str, ...]:
    """Its content words without their endings, or else whatever words and numbers it has."""
    ignored = cues.GRAMMAR | {PAUSE, *_RUBRIC_WORDS.split()}
    spoken = [word for word in words(text) if word not in ignored]
    content = [word for word in spoken if word.isalpha() and len(word) > 2] or spoken
    if not content:
        raise ValueError(f"criterion {criterion.id}: no words to derive anchors from; supply them")
    stems = (_ENDING.sub("", w) + "*" if w.isalpha() and len(w) > 3 else w for w in content)
    return tuple(dict.fromkeys(stems))
