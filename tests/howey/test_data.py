"""The splits: their sizes, balance and separation, and that their records need reading."""

import hashlib
import re
from collections import Counter
from itertools import combinations
from json import dumps
from statistics import fmean

import pytest

from crypto_law_howey.answers import oracle
from crypto_law_howey.baselines import Table, by_keyword, by_structure, constant
from crypto_law_howey.plots import plots
from crypto_law_howey.prompts import SYSTEM_PROMPT, user_prompt
from crypto_law_howey.records import MAX_WORDS, MIN_WORDS, drafts
from crypto_law_howey.scenarios import scenarios
from crypto_law_howey.stories import SIZES, holds, stories, wording
from rewardspec_legal.howey import card
from rewardspec_legal.howey.card import CONNECTIONS, FACTORS, LABELS
from rewardspec_legal.howey.quotes import essence
from rewardspec_legal.howey.scorer import grade

SOURCE_DATE = re.compile(r"[^:]*(?:version of |\()(\w+ \d+, \d{4})\)?: ")

each_split = pytest.mark.parametrize("split", SIZES)
each_pair = pytest.mark.parametrize(("one", "other"), list(combinations(SIZES, 2)))


def test_sizes():
    assert {split: len(scenarios(split)) for split in SIZES} == {
        "train": 480,
        "dev": 120,
        "test": 80,
    }


def test_the_data_is_the_same_everywhere():
    """A new digest means that earlier scores are no longer comparable."""
    text = SYSTEM_PROMPT + "".join(
        scenario.model_dump_json() for split in SIZES for scenario in scenarios(split).values()
    )
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == "b75efa7e36b5f6f2"


@each_split
def test_the_oracle_earns_exactly_one(split):
    assert {grade(s, oracle(s)).reward for s in scenarios(split).values()} == {1.0}


@each_split
def test_no_two_scenarios_have_the_same_facts(split):
    assert len({plot.strands for plot in plots(split)}) == SIZES[split]


@each_split
def test_each_record_tells_its_plot(split):
    for plot, scenario in zip(plots(split), scenarios(split).values(), strict=True):
        assert scenario.connections == tuple(strand.connections[0] for strand in plot.strands)
        assert not any(holds(condition, plot.labels) for condition in plot.story.never)
        assert all(holds(strand.condition, plot.labels) for strand in plot.strands)
        assert all(1 <= len({f.paragraph for f in scenario.key[x]}) <= 3 for x in FACTORS)
        assert len(" ".join(scenario.paragraphs).split()) >= MIN_WORDS
        assert len(scenario.record.split()) <= MAX_WORDS
        assert len(set(scenario.paragraphs)) == len(scenario.paragraphs)
        assert not re.search(r"[\[\]{}|*]", user_prompt(scenario))


def test_conditions():
    labels = ("satisfied", "unclear", "not_satisfied", "satisfied")
    assert holds("", labels) and holds("money+ profit-?", labels)
    assert not holds("money+ common+-", labels)


@each_split
def test_every_strand_could_be_used(split):
    """The records check only those that were drawn."""
    for story in stories(split).values():
        for strand in story.strands:
            marked = re.findall(r"\[(.+?)]", " ".join(strand.extracts))
            assert marked and all(len(essence(words).split()) >= 2 for words in marked), strand
            assert len({(c.topic.factor, c.label) for c in strand.connections}) == 1, strand
            assert all(": " in extract for extract in strand.extracts), strand


@each_split
def test_a_document_that_does_not_count_is_explained_and_grounds_nothing(split):
    seen = 0
    for draft in drafts(split):
        dated = [(e, d[1]) for e in draft.extracts if (d := SOURCE_DATE.match(e.text))]
        notes = [e for e in draft.extracts if "{stale}" in e.line]
        if notes:
            assert any(not e.connections and "[" in e.line and d in notes[0].text for e, d in dated)
            seen += 1
        else:
            assert len({day for _, day in dated}) <= 1
        assert len({day for e, day in dated if e.connections}) <= 1
    assert 0.3 < seen / SIZES[split] < 0.7


def sentences(split):
    """Those of eight words or more."""
    texts = {e.line.partition(": ")[2] for draft in drafts(split) for e in draft.extracts}
    cut = (part for text in texts for part in re.split(r"[.?!] ", re.sub(r"[\[\]]", "", text)))
    return {sentence.rstrip(".") for sentence in cut if len(sentence.split()) >= 8}


@each_pair
def test_splits_share_no_wording(one, other):
    assert not sentences(one) & sentences(other)


@pytest.mark.parametrize("split", ["dev", "test"])
def test_a_held_out_split_has_a_kind_of_offering_that_train_lacks(split):
    kinds = {name: {plot.story.kind for plot in plots(name)} for name in (split, "train")}
    assert kinds[split] - kinds["train"]


@each_pair
def test_no_name_of_one_split_appears_in_another(one, other):
    for owner, stranger in ((one, other), (other, one)):
        text = "".join(map(user_prompt, scenarios(stranger).values()))
        assert not [word for name in wording(owner).names for word in name.split() if word in text]


def test_each_factor_has_two_connections_for_each_label():
    counts = Counter((c.topic.factor, c.label) for c in CONNECTIONS.values())
    assert all(counts[factor, label] >= 2 for factor in FACTORS for label in LABELS)
    assert len(CONNECTIONS) == 3 * len(card.TOPICS)
    assert all(name in card.AUTHORITIES for c in CONNECTIONS.values() for name in c.authorities)
    assert all(len(c.authorities) == 1 for c in CONNECTIONS.values() if c.label == "unclear")


@pytest.mark.parametrize(
    ("labels", "conclusion"),
    [
        (["satisfied"] * 4, "investment_contract"),
        (["satisfied", "unclear", "satisfied", "satisfied"], "indeterminate"),
        (["unclear", "unclear", "not_satisfied", "satisfied"], "not_investment_contract"),
    ],
)
def test_the_decision_rule(labels, conclusion):
    assert card.decide(labels) == conclusion


@each_split
def test_every_prefix_has_balanced_conclusions(split):
    counts = dict.fromkeys(card.CONCLUSIONS, 0)
    for scenario in scenarios(split).values():
        counts[scenario.conclusion] += 1
        assert max(counts.values()) - min(counts.values()) <= 1


@each_split
def test_each_label_is_at_least_15_percent_of_each_factor(split):
    counts = Counter(
        (c.topic.factor, c.label) for s in scenarios(split).values() for c in s.connections
    )
    assert all(counts[f, label] >= 0.15 * SIZES[split] for f in FACTORS for label in LABELS)


def test_train_has_every_connection():
    assert {c.id for s in scenarios("train").values() for c in s.connections} == set(CONNECTIONS)


def test_a_table_of_400_scenarios_earns_half_or_less_on_the_other_80():
    table = Table(drafts("train")[:400])
    cases = zip(drafts("train"), scenarios("train").values(), strict=True)
    rewards = [grade(s, dumps(table.answer(draft, s))).reward for draft, s in list(cases)[320:]]
    assert fmean(rewards[:80]) > 0.9  # it does remember what it saw
    assert fmean(rewards[80:]) <= 0.5


@pytest.mark.parametrize(("rules", "fitted_on"), [(by_structure, "test"), (by_keyword, "train")])
def test_no_constant_answer_earns_much(rules, fitted_on):
    cases = scenarios("test").values()
    assert 0 < fmean(grade(s, dumps(constant(rules, fitted_on, s))).reward for s in cases) <= 0.20


def test_no_position_gives_away_a_factor():
    for factor in FACTORS:
        places = Counter(s.key[factor][0].paragraph for s in scenarios("train").values())
        assert max(places.values()) < 0.12 * 480


def test_the_card_prints_every_id_and_the_record_names_none():
    for name in (*CONNECTIONS, *(t.id for t in card.TOPICS), *card.AUTHORITIES, *card.CONVENTIONS):
        assert name in SYSTEM_PROMPT
    assert not any(name in SYSTEM_PROMPT for name in card.SUCCESSORS)
    records = "".join(s.record for split in SIZES for s in scenarios(split).values())
    assert "_" not in records
    assert not re.search(
        "satisfied|common enterprise|efforts of others|expectation of|Howey", records
    )
