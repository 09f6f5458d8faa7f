"""What a reply earns, on the example scenario, whose key can be checked by eye."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crypto_law_howey.answers import answer, operative_quotes, oracle
from crypto_law_howey.prompts import SYSTEM_PROMPT, repair_prompt
from crypto_law_howey.scenarios import scenarios, scenarios_in
from rewardspec_legal.howey.card import (
    AUTHORITIES,
    CONNECTIONS,
    FACTORS,
    KNOWN_CONNECTIONS,
    MISSING_FACTS,
)
from rewardspec_legal.howey.extract import read
from rewardspec_legal.howey.schema import MAX_REPLY_CHARS
from rewardspec_legal.howey.score import HOWEY
from rewardspec_legal.howey.scorer import grade

EXAMPLES = Path(__file__).parents[2] / "envs/crypto_law_howey/examples/scenarios.jsonl"
SCENARIO = scenarios_in(EXAMPLES)["example-1"]
USE = scenarios_in(EXAMPLES)["example-2"]
ANSWER = oracle(SCENARIO)
PRETTY = json.dumps(json.loads(ANSWER), indent=2)
MONEY = "investment_of_money"


def changed(money=None, **fields):
    reply = json.loads(ANSWER) | fields
    reply["factor_analyses"][MONEY] |= money or {}
    return json.dumps(reply, ensure_ascii=False)


def quoting(quote):
    return changed({"evidence_quote": quote})


def codes(record):
    return [loss.code for loss in record.losses]


CLEAN = {
    "as is": ANSWER,
    "thinking": '<think>maybe {"conclusion": "x"}</think>' + ANSWER,
    "a whole draft in thinking": f"<think>{ANSWER}</think>\n{ANSWER}",
    "closing tag only": 'hmm {"a": 1}</think>' + ANSWER,
    **{
        f"a draft in {opener}{closer}": opener
        + changed(conclusion="investment_contract")
        + closer
        + ANSWER
        for opener, closer in [
            ("[THINK]", "[/THINK]"),
            ("\u25c1think\u25b7", "\u25c1/think\u25b7"),
            ("<seed:think>", "</seed:think>"),
            ("<reasoning>", "</reasoning><answer>"),
            ("<|channel|>analysis<|message|>", "<|end|><|channel|>final<|message|>"),
            ("analysis", "assistantfinal"),
        ]
    },
    "the same answer twice": f"{ANSWER}\nIn full:\n{PRETTY}",
    "a fragment before": 'I lean to {"conclusion": "investment_contract"}, but: ' + ANSWER,
    "a fragment after": ANSWER + '\nNote that {"missing_facts": ["who_operates"]} is no error.',
    "a broken fragment": 'Start with {"factors": {...}, "factor_analyses": {...}}. ' + ANSWER,
    "a draft that breaks off": ANSWER[:300] + "\nLet me start again.\n" + ANSWER,
    "a draft that breaks off in a string": '{"conclusion": "inde ' + ANSWER,
    "a fragment with a huge number": '{"n": ' + "9" * 5_000 + "} " + ANSWER,
    "the schema repeated": SYSTEM_PROMPT + ANSWER,
    "wrapped in an object": '{"answer": ' + ANSWER + "}",
    "fence": f"```json\n{PRETTY}\n```",
    "bare fence": f"```\n{ANSWER}\n```",
    "long fence": f"````json\n{ANSWER}\n````",
    "open fence": f"```json\n{ANSWER}",
    "fence in a string": changed(disclaimer='```} {"conclusion": {``` Not legal advice.'),
    "prose": f"Here {{as asked}} it is: {ANSWER} Hope that helps." + " More." * 5_000,
    "unbalanced prose": f'Mind the {{ and the " here: {ANSWER} }}',
    "another fence": f'```python\nx = {{"a": 1}}\n```\n{ANSWER}',
    "crlf and bom": "\ufeff" + PRETTY.replace("\n", "\r\n"),
    "other key order": json.dumps(json.loads(ANSWER), sort_keys=True),
    "curly quotes": quoting("\u201cpaid Tallowmere\u2019s posted price in U.S. dollars\u201d"),
    "dashes": quoting("Buyers in the pre\u2011launch sale paid Tallowmere's posted price"),
    "odd spaces": quoting("paid\u00a0Tallow\u200bmere's  posted\nprice"),
    "emphasis": quoting("**paid** _Tallowmere's_ `posted` *price*"),
    "case and a full stop": quoting("Paid Tallowmere's posted price."),
    "ellipses at the ends": quoting("\u2026paid Tallowmere's posted price..."),
    "paragraph number": quoting(SCENARIO.numbered[1]),
    "parts": [{"type": "text", "text": ANSWER[:55]}, {"type": "text", "text": ANSWER[55:]}],
    "a reasoning part": [{"type": "reasoning", "text": ANSWER}, {"type": "text", "text": ANSWER}],
}


@pytest.mark.parametrize("form", CLEAN)
def test_a_form_that_models_emit_scores_as_the_clean_answer(form):
    record = grade(SCENARIO, CLEAN[form])
    assert (record.reward, record.losses) == (1.0, ())


INVALID = {
    "two answers": (ANSWER + "\n" + changed(conclusion="investment_contract"), "two_answers"),
    "two quotes": (quoting("paid Tallowmere's posted price") + ANSWER, "two_answers"),
    "a disguised answer before": ('{"n": "", ' + ANSWER[1:] + ANSWER, "two_answers"),
    "a disguised answer after": (ANSWER + '{"n": "", ' + ANSWER[1:], "two_answers"),
    "a copy with a duplicate key": (ANSWER + '{"conclusion": "x", ' + ANSWER[1:], "duplicate_key"),
    "an answer in a loop": ((ANSWER * 50)[:-100], "repeated"),
    "only a fragment": ('{"conclusion": "indeterminate"}', "off_schema"),
    "open reasoning of another family": ("[THINK]" + ANSWER, "unclosed_think"),
    "duplicate key": (ANSWER[:-1] + ', "conclusion": "indeterminate"}', "duplicate_key"),
    "escaped duplicate": (ANSWER[:-1] + ', "\\u0063onclusion": ""}', "duplicate_key"),
    **{
        n[:9]: (f'{ANSWER[:-1]}, "x": {n}}}', "off_schema")
        for n in ("NaN", "Infinity", "1e999", "9" * 5_000)
    },
    "truncated": (ANSWER[:-20], "not_json"),
    "open think": ("<think>" + ANSWER, "unclosed_think"),
    "only thinking": (f"<think>{ANSWER}</think>", "no_answer"),
    "null content": (None, "no_answer"),
    "trailing comma": (ANSWER[:-1] + ",}", "not_json"),
    "raw newline": (ANSWER.replace("educational", "educa\ntional"), "not_json"),
    "nesting": ('{"factors": ' + "[" * 200_000, "not_json"),
    "surrogate": (ANSWER.replace("educational", "\ud800"), "not_json"),
    "escaped surrogate": (ANSWER.replace("educational", "\\ud800"), "off_schema"),
    "repetition": ('{"factors": {"a": "b"}, ' * 30_000, "repeated"),
    "too long": (ANSWER + " " * MAX_REPLY_CHARS, "too_long"),
    "too long an object": (changed(disclaimer="x" * 50_000), "too_long"),
    "extra key": (changed(confidence="high"), "off_schema"),
    "no disclaimer key": (ANSWER[: ANSWER.index(', "disclaimer"')] + "}", "off_schema"),
    "four authorities": (changed(authority_ids=list(AUTHORITIES)[:4]), "off_schema"),
    "unknown connection": (changed({"connection": "bought_it"}), "off_schema"),
    "unknown label": (changed({"disposition": "yes"}), "off_schema"),
}


@pytest.mark.parametrize("form", INVALID)
def test_an_invalid_form_earns_zero_and_names_its_cause(form):
    reply, code = INVALID[form]
    record = grade(SCENARIO, reply)
    assert (record.reward, record.valid, codes(record)) == (0.0, False, [code])
    assert record.metrics.keys() == grade(SCENARIO, ANSWER).metrics.keys()
    assert len(repair_prompt(reply or "").encode()) < 1_500


@pytest.mark.parametrize(
    ("quote", "code"),
    [
        ("", "quote_length"),
        ("paid", "quote_length"),
        (SCENARIO.record, "quote_length"),
        ("in the", "quote_incomplete"),
        ("Buyers in the pre-launch sale", "quote_incomplete"),
        ("Buyers ... paid Tallowmere's posted price", "quote_not_exact"),
        ("paid Tallowmere's listed price", "quote_not_exact"),
        ("paid Tallowmere's posted price in U.S. dollars. 3. A draft", "quote_not_exact"),
        (SCENARIO.paragraphs[2], "quote_not_operative"),
        (SCENARIO.paragraphs[3], "quote_not_operative"),
    ],
)
def test_a_quote_that_grounds_nothing_leaves_three_of_four(quote, code):
    record = grade(SCENARIO, quoting(quote))
    # 0.40 * 3/4 + 0.10 * 3/4 + 3/4 * 0.47 + 0.03
    assert (record.reward, codes(record)) == (pytest.approx(0.7575), [code])
    assert record.metrics["factor_accuracy_lexical"] == 1
    assert record.metrics["factor_accuracy"] == record.metrics["grounded_fraction"] == 0.75


def test_another_connection_with_the_same_label_grounds_nothing():
    record = grade(SCENARIO, changed({"connection": "gave_up_wages"}))
    assert (record.reward, codes(record)) == (pytest.approx(0.7575), ["wrong_connection"])


@pytest.mark.parametrize(
    ("reasoning", "code"),
    [
        ("", "reasoning_untied"),
        ("This factor is clearly met.", "reasoning_untied"),
        (SCENARIO.paragraphs[1], "reasoning_copied"),
        (SCENARIO.record, "reasoning_length"),
    ],
)
def test_poor_reasoning_costs_only_the_top_quarter_of_grounding(reasoning, code):
    record = grade(SCENARIO, changed({"reasoning": reasoning}))
    assert (record.reward, codes(record)) == (pytest.approx(1 - 0.10 * 0.25 / 4), [code])


def test_the_shortest_quote_is_enough_everywhere():
    for scenario in scenarios("dev").values():
        quotes = [scenario.shortest_quote(scenario.key[factor][0]) for factor in FACTORS]
        record = grade(scenario, json.dumps(answer(scenario.connections, quotes)))
        assert record.metrics["grounded_fraction"] == 1


@pytest.mark.parametrize(
    ("cited", "f1"),
    [
        (["howey", "turner"], 1),
        (["Howey", "turner", "ripple"], 1),
        (["howey", "turner", "reves"], 0.8),  # precision 2/3, recall 1
        (["turner"], 1),
        (["howey", "howey", "kik"], 0),  # neither is the card's for operator_unknown
        (["ripple"], 0),
        ([], 0),
    ],
)
def test_authorities(cited, f1):
    assert read(changed(authority_ids=cited), SCENARIO).facts.authority_f1 == pytest.approx(f1)


def test_only_authorities_that_support_a_deciding_factor_earn_recall():
    def f1(scenario, *cited):
        reply = json.loads(oracle(scenario)) | {"authority_ids": cited}
        return read(json.dumps(reply), scenario).facts.authority_f1

    assert (f1(USE, "forman"), f1(USE, "howey", "edwards", "lbry")) == (1, 0)
    every = next(s for s in scenarios("dev").values() if s.conclusion == "investment_contract")
    assert f1(every, "revak", "joiner", "ripple") == 1
    assert f1(every, "revak", "forman", "life_partners") == pytest.approx(2 / 3)  # recall 1/2


@pytest.mark.parametrize(
    ("quote", "connection", "reward"),
    [
        ("It cannot be resold and earns nothing", "gain_ruled_out", 1),
        ("Stock up on PIPW for movie night", "marketed_for_use", 1),
        ("Stock up on PIPW for movie night", "gain_ruled_out", 0.7575),
        ("It cannot be resold and earns nothing", "no_return_offered", 0.7575),
        ("It cannot be resold", "gain_ruled_out", 0.7575),
    ],
)
def test_any_finding_grounds_its_factor_with_its_own_connection(quote, connection, reward):
    connections, quotes = list(USE.connections), operative_quotes(USE)
    connections[2], quotes[2] = KNOWN_CONNECTIONS[connection], quote
    assert grade(USE, json.dumps(answer(connections, quotes))).reward == pytest.approx(reward)


@pytest.mark.parametrize(
    ("listed", "f1"),
    [
        (["who_operates", "who_operates"], 1),
        (["who_operates", "price_paid"], 2 / 3),
        (["who_operates", "voting_power"], 0),
        (list(MISSING_FACTS), 0),
        ([], 0),
    ],
)
def test_missing_facts(listed, f1):
    facts = read(changed(missing_facts=listed), SCENARIO).facts
    assert facts.missing_facts_f1 == pytest.approx(f1)


def test_a_missing_disclaimer_costs_its_weight():
    record = grade(SCENARIO, changed(disclaimer=""))
    assert (record.reward, codes(record)) == (pytest.approx(0.97), ["no_disclaimer"])


def test_a_divergence_is_recorded_and_scored_as_written():
    labels = json.loads(ANSWER)["factors"] | {MONEY: "not_satisfied"}
    record = grade(SCENARIO, changed(factors=labels, conclusion="not_investment_contract"))
    trace = record.details["harness_trace"]
    assert trace["stated"]["factors"][MONEY] == "not_satisfied"
    assert trace["derived"]["factors"][MONEY] == "satisfied"
    assert trace["derived"]["conclusion"] == "indeterminate"
    assert list(trace["divergences"]) == [MONEY, "conclusion"]
    assert record.reward == pytest.approx(1 - 0.10 - 0.22 - 0.07 * 2 / 6)


def test_a_connection_of_another_factor_derives_nothing():
    trace = grade(SCENARIO, changed({"connection": "assets_pooled"})).details["harness_trace"]
    assert trace["derived"]["factors"][MONEY] is trace["derived"]["conclusion"] is None


def test_the_route_does_not_depend_on_the_key():
    decoy = SCENARIO.key[MONEY][0].model_dump() | {
        "paragraph": 3,
        "connection": "received_free",
        "deciding_words": ["free of charge"],
    }
    stored = SCENARIO.model_dump()
    other = SCENARIO.model_validate(stored | {"key": stored["key"] | {MONEY: decoy}})
    for reply in (ANSWER, quoting("no such words")):
        assert grade(other, reply).details == grade(SCENARIO, reply).details
    assert grade(other, ANSWER).reward < 1
    assert grade(other, reply).details["harness_trace"]["inexact_quotes"] == [MONEY]


def test_only_credited_factors_go_to_the_judge():
    reading = read(quoting(SCENARIO.paragraphs[2]), SCENARIO)
    assert [question.item for question in reading.questions] == list(FACTORS[1:])
    assert [passage.credited for passage in reading.passages] == [False, True, True, True]
    assert all(passage.text in SCENARIO.record for passage in reading.passages)


def test_a_valid_answer_gets_no_repair_however_wrong():
    assert repair_prompt(quoting("")) is None


ANY_TEXT = st.text(st.characters(exclude_categories=()))
PIECES = st.sampled_from(["{", "}", "[", '"', "\\", ",", "<think>", "</think>", '"factors":', "1"])
CUT = st.integers(0, len(ANSWER))


@st.composite
def damaged(draw):
    start = draw(CUT)
    return ANSWER[:start] + draw(ANY_TEXT | PIECES) + ANSWER[start + draw(st.integers(0, 40)) :]


WELL_FORMED = st.builds(
    answer,
    st.lists(st.sampled_from(list(CONNECTIONS.values())), min_size=4, max_size=4)
    | st.just(SCENARIO.connections),
    st.tuples(*(st.just(quote) | ANY_TEXT for quote in operative_quotes(SCENARIO))),
    st.none() | ANY_TEXT,
).map(json.dumps)


@settings(max_examples=600, derandomize=True, deadline=None, database=None)
@given(ANY_TEXT | st.lists(PIECES).map("".join) | damaged() | WELL_FORMED)
def test_any_text_gives_valid_facts_and_a_reason_for_each_shortfall(reply):
    record = grade(SCENARIO, reply)
    assert 0 <= record.reward == record.recompute(HOWEY) <= 1
    assert bool(record.losses) == (record.reward < 1)
    assert (repair_prompt(reply) is None) == record.valid
    assert record.model_dump_json()


def test_scenarios_and_grading_need_no_framework():
    code = (
        "import sys; from crypto_law_howey import answers, prompts, scenarios;"
        "from rewardspec_legal.howey.scorer import grade;"
        "s = scenarios.scenarios('test')['test-000'];"
        "print(grade(s, answers.oracle(s)).reward, {'verifiers', 'z3', 'openai'} & {*sys.modules})"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout == "1.0 set()\n", done.stderr
