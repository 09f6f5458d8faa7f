"""Prints what policies that learn wording alone earn on crypto-law-howey.

The n-gram model is fitted on all of train for dev and test. "Held out" fits 400 training scenarios
and scores the other 80, which are new records of familiar stories.
"""

import json
from itertools import product
from statistics import fmean

from crypto_law_howey.baselines import Table
from crypto_law_howey.ngram import NgramModel
from crypto_law_howey.records import drafts
from crypto_law_howey.scenarios import scenarios
from rewardspec_legal.howey.scorer import grade


def mean_reward(policy, split, chosen=slice(None)):
    cases = list(zip(drafts(split), scenarios(split).values(), strict=True))[chosen]
    return fmean(grade(s, json.dumps(policy(draft, s))).reward for draft, s in cases)


def ngrams(*arguments):
    model = NgramModel(*arguments)
    return lambda _, scenario: model.answer(scenario.paragraphs)


def main():
    train = drafts("train")
    folds = [
        mean_reward(Table(train[:n] + train[n + 80 :]).answer, "train", slice(n, n + 80))
        for n in range(0, 480, 80)
    ]
    print(f"table, each 80 held out in turn: {' '.join(f'{x:.3f}' for x in folds)}")
    print(f"table, mean of those: {fmean(folds):.3f}")
    print(f"table, on what it was fitted to: {mean_reward(Table(train).answer, 'train'):.3f}")
    held_out = mean_reward(ngrams(train[:400]), "train", slice(400, None))
    print(f"n-grams, last 80 held out: {held_out:.3f}")
    print("longest      c    dev   test")
    for longest, c in product((1, 2, 3), (1.0, 10.0)):
        policy = ngrams(train, longest, c)
        dev, test = mean_reward(policy, "dev"), mean_reward(policy, "test")
        print(f"{longest:7} {c:6} {dev:6.3f} {test:6.3f}", flush=True)


if __name__ == "__main__":
    main()
