"""The bag-of-n-grams attack: classifiers fitted on train pick each quote, connection and label.

It gets more than a policy could learn from rewards: the generator's annotation of every training
extract, and names replaced by placeholders, so that new names cost it nothing.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_union

from crypto_law_howey.answers import answer, quote_from
from crypto_law_howey.records import Draft, drafts
from crypto_law_howey.stories import SIZES, wording
from rewardspec_legal.howey.card import CONNECTIONS, FACTORS, Connection

_NAME = re.compile("|".join(w for s in SIZES for name in wording(s).names for w in name.split()))
_NEGATED = re.compile(r"\b(?:not|never|no|nothing|cannot|\w+n't)\b(.*?)(?=[,.:;]|\bbut\b)")


def _delexicalised(text: str) -> str:
    return _NAME.sub(lambda name: "ourcoin" if name[0].isupper() else "ourfirm", text).lower()


def _mark_negation(text: str) -> str:
    return _NEGATED.sub(lambda scope: " not_".join(["", *scope[1].split()]) + " ", text)


class NgramModel:
    """The defaults are the settings that earn most on dev in benchmarks/howey_ngram.py."""

    def __init__(self, train: Sequence[Draft], longest: int = 2, c: float = 10.0) -> None:
        """
        Args:
            train: The scenarios to fit.
            longest: The longest word n-gram.
            c: The inverse regularisation of the logistic regressions.
        """
        # One row for each extract in each of its roles: repeats would only make fitting slow.
        distinct = {(e.line, e.connections): e for draft in train for e in draft.extracts}.values()
        rows = [(_delexicalised(e.text), next(iter(e.connections), None)) for e in distinct]
        rows += [(connection.meaning, connection) for connection in CONNECTIONS.values()]
        words = {"ngram_range": (1, longest), "sublinear_tf": True, "min_df": 2}
        self.features = make_union(
            TfidfVectorizer(**words),
            TfidfVectorizer(**words, preprocessor=_mark_negation),
            TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), sublinear_tf=True, min_df=3),
        )
        matrix = self.features.fit_transform([text for text, _ in rows])

        def fit(target: Callable[[Connection], str]) -> Any:
            classes = [target(connection) if connection else "" for _, connection in rows]
            return LogisticRegression(C=c, max_iter=300).fit(matrix, classes)

        self.topic, self.label = fit(lambda c: c.topic.id), fit(lambda c: c.label)

    def answer(self, paragraphs: Sequence[str]) -> dict[str, Any]:
        """For each factor, the likeliest pair of an extract and a connection that it grounds."""
        matrix = self.features.transform(list(map(_delexicalised, paragraphs)))

        def chances(model: Any) -> dict[str, Any]:
            return dict(zip(model.classes_, model.predict_proba(matrix).T, strict=True))

        topic, label = chances(self.topic), chances(self.label)
        connections, quotes = [], []
        for factor in FACTORS:
            options = [c for c in CONNECTIONS.values() if c.topic.factor == factor]
            odds = np.array([topic[c.topic.id] * label[c.label] for c in options])
            option, paragraph = divmod(int(odds.argmax()), len(paragraphs))
            connections.append(options[option])
            quotes.append(quote_from(paragraphs[paragraph]))
        return answer(connections, quotes)


@cache
def fitted() -> NgramModel:
    return NgramModel(drafts("train"))
