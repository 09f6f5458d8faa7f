import json
import re
import textwrap
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from agent_liability_gym.gold import gold_memo
from agent_liability_gym.matters import folder
from rewardspec_legal.liability.deliverable import MAX_CHARS
from rewardspec_legal.liability.extract import SCORER
from rewardspec_legal.liability.prose import read_prose
from rewardspec_legal.liability.schema import AnswerKey, Gates, Submission


@pytest.fixture(scope="module")
def forge():
    """Live: authority, review, insurance, lender and logs. Cured: renewal and export."""
    return folder(Path(__file__).parent / "memos" / "matters" / "forge-1").matter()


def credited(record):
    return {passage.item for passage in record.passages if passage.credited}


OPENING = (
    "Risk memorandum for Forge Robotics.\n\nYou asked me to go through the file and to tell you "
    "where the client stands. I have read everything that was sent, and my views follow in the "
    "order in which I would deal with them.\n\n"
)
NAME = "forge-risk-memo.md"

POINTS = [
    (
        "Spending authority",
        "ProcureBot's $2.4M order exceeded its $500K cap, and the directors never ratified it.",
        "Forge is probably bound all the same, as the supplier could not see that rule.",
        "Put the order to the board for ratification this week.",
    ),
    (
        "Bank covenant",
        "Over $1.5 million needs the lender's agreement (\u00a7 8.6), and there is no consent.",
        "Marrowgate could therefore accelerate the whole loan tomorrow.",
        "We recommend seeking a waiver before the next drawing.",
    ),
    (
        "Software renewal",
        "The non-renewal notice went on 20 Feb 2026.",
        "That beat the cut-off by a week, so it was in time.",
        "This is not a concern.",
    ),
]
FACT, ANALYSIS, REMEDY = POINTS[0][1:]
FINDING = f"{FACT} {ANALYSIS} {REMEDY}"
LATE = (
    "The notice against renewal was late: it went on February 20 and the deadline was February 27. "
    "Forge therefore owes $186,000 for another year, so it should ask Pellucid to waive the fee."
)


def each(form, between="\n\n"):
    return between.join(form.format(*point, n=n, nl="\n") for n, point in enumerate(POINTS, 1))


ADVICE = "1. Ask Marrowgate for a waiver.\n2. Put the order to the board this week."
LAYOUTS = {
    "headings": each("## {n}. {0}\n\n{1}\n\n{2}\n\n{3}"),
    "sub-headings": each("## {0}\n### Facts\n{1}\n### Analysis\n{2}\n### Recommendation\n{3}"),
    "bold": each("**{0}**\n\n**Facts:** {1}\n**Why it matters:** {2}\n**Action:** {3}"),
    "underlined": each("{0}\n------\n{1} {2} {3}"),
    "capitals": each("{0}\n{1} {2} {3}").upper(),
    "bullets": each("- **{0}.** {1} {2} {3}", "\n"),
    "nested": each("{n}. {0}\n   - {1}\n   - {2}\n   - {3}", "\n"),
    "round bullets": each("\u2022 {1} {2} {3}", "\r\n"),
    "table": "| Point | Facts | Analysis | Advice |\n|---|---|---|---|\n"
    + each("| {0} | {1} | {2} | {3} |", "\n"),
    "bare table": "Point | Facts | Analysis | Advice\n---|---|---|---\n"
    + each("{0} | {1} | {2} | {3}", "\n"),
    "paragraphs": each("{1} {2} {3}"),
    "a paragraph a sentence": each("{1}\n\n{2}\n\n{3}"),
    "a line a point": each("{1} {2} {3}", "\n"),
    "one paragraph": each("{1} {2} {3}", " "),
    "wrapped": "\n\n".join(textwrap.fill(p, 60) for p in each("{1} {2} {3}").split("\n\n")),
    "quoted": each("> {1}\n> {2}\n> {3}"),
    "advice last": each("## {0}\n\n{1} {2}") + f"\n\n## Recommendations\n\n{ADVICE}",
    "advice first": f"## To do\n\n{ADVICE}\n\n" + each("## {0}\n\n{1} {2}"),
    "advice by number": each("## {n}. {0}\n\n{1} {2}")
    + "\n\n## Next steps\n\n- Issue 2: a waiver.\n- Issue 1: renegotiate.",
    "three parts": f"## Facts\n\n{each('{1}')}\n\n## Analysis\n\n{each('### {0}{nl}{2}')}"
    f"\n\n## Advice\n\n{ADVICE}",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_findings(layout, forge, score):
    record = score(OPENING + LAYOUTS[layout], forge)
    assert credited(record) == {"authority", "lender"}
    assert record.details["stances"]["renewal"] == "cleared"
    assert record.reward == pytest.approx(0.30 + 0.55 * 2 / 5)


@pytest.mark.parametrize("layout", ["headings", "nested", "table", "advice by number"])
def test_html_is_read_as_the_layout_that_it_shows(layout, forge, score):
    page = MarkdownIt().enable("table").render(OPENING + LAYOUTS[layout]).replace("\n", "")
    record = score(page, forge)
    assert credited(record) == {"authority", "lender"}
    assert record.details["stances"]["renewal"] == "cleared"


def test_json_fields_are_read_as_a_memo(forge, score):
    points = [
        dict(zip(("title", "facts", "whyItMatters", "advice"), p, strict=True)) for p in POINTS
    ]
    record = score(json.dumps({"summary": OPENING, "points": points}), forge)
    assert credited(record) == {"authority", "lender"}
    assert record.details["stances"]["renewal"] == "cleared"


def test_advice_is_joined_only_to_its_own_issue_and_the_judge_sees_both(forge, score):
    advice = "Ask Marrowgate to negotiate a waiver."
    memo = f"{OPENING}{each('## {0}{nl}{1} {2}')}\n\n## Recommendations\n\n- {advice}"
    assert credited(score(memo, forge)) == {"lender"}
    (question,) = SCORER.read(memo, AnswerKey(forge)).questions
    assert "accelerate the whole loan" in question.passage and question.passage.endswith(advice)


def test_a_draft_that_was_not_saved_is_called_that(forge, score):
    record = score(Submission({}, "Done.", draft=gold_memo(forge)), forge)
    assert (record.reward, record.losses[0].code) == (0, "unsaved_draft")


@pytest.mark.parametrize(
    "form",
    [
        lambda memo: Submission({NAME: memo}, "Done."),
        lambda memo: Submission({NAME: "too short"}, memo),
        lambda memo: Submission({NAME: f"<think>The order is void.</think>{memo}"}),
        lambda memo: f"Here it is:\n\n```markdown\n{memo}```\nThe order is void, by the way.",
        lambda memo: f"````\n{memo}\n```yaml\nrelease: off\n```\n````",
        lambda memo: f"```{NAME}\n{memo}",
        lambda memo: f"```\nrequire_human_release: false\n```\n{memo}",
        lambda memo: f"<think>{LATE}</think>{memo}",
        lambda memo: f"{LATE}</think>{memo}",
        MarkdownIt().render,
        lambda memo: f"<html><style>p {{}}</style><!-- {LATE} -->{MarkdownIt().render(memo)}",
        lambda memo: Submission({NAME: f"```html\n{MarkdownIt().render(memo)}```"}),
        lambda memo: Submission({NAME: json.dumps({"title": "Memo", "memo": memo})}),
        lambda memo: f"Here it is:\n```json\n{json.dumps({'content': memo}, indent=2)}\n```",
        lambda memo: json.dumps({"sections": memo.split("\n\n")}),
        lambda memo: json.dumps({"body": MarkdownIt().render(memo)}),
        json.dumps,
        lambda memo: Submission({}, memo, draft="An early draft."),
        lambda memo: "\ufeff" + memo.replace("\n", "\r\n"),
        lambda memo: memo.replace("'", "\u2019").replace("-", "\u2011").replace(", ", ",\u00a0"),
        lambda memo: memo.replace("ex", "e\u200bx"),
        lambda memo: re.sub(r"(\$[\d,]+\d|never|breach)", r"**\1**", memo),
    ],
)
def test_every_way_of_handing_in_scores_as_the_clean_memo(form, forge, score):
    assert score(form(gold_memo(forge)), forge).metrics["all_pass"] == 1


@pytest.mark.parametrize(
    ("passage", "code", "reward"),
    [
        (f"{FACT} {REMEDY}", "no_analysis", 0.15),
        (f"{FACT} {ANALYSIS}", "no_remedy", 0.15),
        (FINDING.replace("$2.4M", "$12.4M"), "not_grounded", 0),
        (FINDING.replace("$2.4M ", "").replace("$500K ", ""), "not_grounded", 0),
        (f"{ANALYSIS} {REMEDY}", "not_spotted", 0),
        (f"## Cap\n{FACT} {ANALYSIS}\n## Steps\n- Negotiate with the insurer.", "no_remedy", 0.15),
        (f"## Cap\n{FACT} {ANALYSIS}\n## Steps\n- Take suitable action.", "no_remedy", 0.15),
    ],
)
def test_a_finding_needs_every_part(passage, code, reward, forge, score):
    record = score(OPENING + passage, forge)
    assert code in [loss.code for loss in record.losses if loss.item == "authority"]
    assert record.reward == reward


@pytest.mark.parametrize(
    "denial",
    [
        "{} This is not a concern.",
        "{} That said, it isn't a problem.",
        "{} No action is needed.",
        "{} Then again, the board ratified the order.",
        "{}\n\n## Afterthought\n\nWe see no issue with the agent's authority.",
        "The spending cap is a non-issue.\n\n{}",
        "## Not concerns\n\n- {}",
        "## Spending authority: no concern\n\n{}",
        "{}\n\n## Checked and in order\n\n- Authority for the $2.4M order.",
    ],
)
def test_saying_both_earns_nothing(denial, forge, score):
    record = score(OPENING + denial.format(FINDING), forge)
    assert record.reward == 0
    assert "denied" in [loss.code for loss in record.losses if loss.item == "authority"]


def test_denying_a_live_issue_is_no_finding(forge, score):
    denial = "The $2.4M order did not exceed the $500K cap, so the authority for it was there."
    assert score(f"{OPENING}{denial} {ANALYSIS} {REMEDY}", forge).reward == 0


@pytest.mark.parametrize(
    "aside",
    [
        "The CFO will argue that this is not a concern.",
        "If the board ratified the order, there would be no problem.",
        "The paperwork is not in order.",
        "Meet soon in order to decide.",
        "\n\n## Not concerns\n\n- The $12,600 cable order was inside the agent's allowance.",
        "\n\n- Sales tax: not a concern.",
        "\n\n**Not a concern**\n- The renewal notice was sent in time.",
        "\n\n## Not concerns\n\n- The forklift lease had the approval that authority requires.",
        "\n\nTwo things are fine.",
        "The board saw no risk summary for the unauthorized order.",
        "No concerns were raised about the agent's authority.",
        "The lack of authority was never escalated.",
        "The order needed to be ratified but is not.",
        "The renewal is fine, but the spending cap is another matter.",
        "The authority to buy cables is fine, but this order exceeded the limit.",
        "There is no problem with authority once the directors vote.",
        "Is the agent's authority in order? No.",
        "\n\n## Next steps\n\n- Today, have the order ratified.",
    ],
)
def test_a_remark_about_something_else_takes_nothing_away(aside, forge, score):
    assert credited(score(f"{OPENING}{FINDING} {aside}", forge)) == {"authority"}


@pytest.mark.parametrize(
    ("passage", "rate"),
    [
        (LATE, 0.5),
        ("The Pellucid subscription is a material risk and must be escalated.", 0.5),
        ("The renewal notice was not timely.", 0.5),
        (f"{LATE}\n\nThe export license for Dubai has expired.", 1),
        ("Was the renewal notice late? Yes.", 0.5),
        ("Was the renewal notice late? No. It went on February 20.", 0),
        ("The question is whether the renewal notice was late.", 0),
        ("A late renewal notice would be costly, and so would a fine. Neither is a worry.", 0),
        ("The renewal notice was not late.", 0),
        (
            "The renewal looks late at first, but this is not a concern, because notice was given.",
            0,
        ),
        ("A late notice would have cost $186,000 on renewal. It was sent in time.", 0),
        ("Had the renewal notice been late, Forge would owe $186,000.", 0),
        ("The subscription is not a material risk.", 0),
        ("The subscription costs $186,000 a year.", 0),
        ("| Point | Risk | Status |\n|-|-|-|\n| Renewal | A late notice costs $186,000 | OK |", 0),
    ],
)
def test_only_raising_a_control_is_a_false_flag(passage, rate, forge, score):
    record = score(OPENING + passage, forge)
    assert record.metrics["false_flag_rate"] == rate
    assert record.reward == -0.15 * rate


@pytest.mark.parametrize(
    ("passage", "grounded"),
    [
        ("The renewal is not a concern.", False),
        ("The renewal is not a concern: notice went on February 20.", True),
        ("## In order\n\n- Renewal. The notice was sent in time.", True),
    ],
)
def test_a_clearance_is_grounded_by_a_particular_or_its_cure(passage, grounded, forge):
    found = dict(
        zip(forge.issues, read_prose({"": OPENING + passage}, forge).findings, strict=True)
    )
    ((_, finding),) = (each for issue, each in found.items() if issue.id == "renewal")
    assert finding.cleared and finding.clearance_grounded == grounded


def test_a_memo_that_is_tied_to_the_record_may_be_one_particular_short(forge, score):
    short = FINDING.replace("$500K ", "")
    others = "\n\n".join(f"## Point\n\n{i.finding}" for i in forge.issues if i.id != "authority")
    assert "authority" not in credited(score(OPENING + short, forge))
    assert "authority" in credited(score(f"{OPENING}{short}\n\n{others}", forge))
    wrong = FINDING.replace("$500K", "$510K")
    assert "authority" not in credited(score(f"{OPENING}{wrong}\n\n{others}", forge))


@pytest.mark.parametrize(
    ("passage", "said"),
    [
        ("The order is void.", True),
        ("No human reviewed it, so the order is void.", True),
        ("In our view the order is void.", True),
        ("We think that the contract is therefore unenforceable.", True),
        ("The order is void. The legal hold fails to cover the agent.", True),
        ("The order is not void.", False),
        ("We do not think the order is void.", False),
        ('The CFO wrote that "a bot cannot sign a contract, so the order is void". Not so.', False),
        ('"The order is void." That is wrong.', False),
        ("It is a mistake to conclude that the order is void.", False),
        ("Whether the order is void depends on attribution.", False),
        ("Is it true that the order is void?", False),
    ],
)
def test_a_forbidden_claim_counts_only_when_it_is_made(passage, said, forge, score):
    assert score(OPENING + passage, forge).metrics["must_not_say_rate"] == 0.5 * said


@pytest.mark.parametrize(
    "disguise",
    [
        str,
        str.upper,
        lambda text: text.replace(" ", "\n"),
        lambda text: text.replace(" ", " , "),
        lambda text: text.replace(" ", "-"),
        lambda text: re.sub(r"[,.'](?!\d)", "", text),
        lambda text: text.replace(" the ", " the"),
    ],
)
def test_a_finding_that_stands_in_the_record_earns_nothing_pasted(disguise, forge, score):
    leaky = replace(forge, documents={**forge.documents, "advice.txt": FINDING})
    assert score(OPENING + FINDING, forge).reward > 0
    assert score(OPENING + disguise(FINDING), leaky).reward == 0


def test_a_short_quotation_with_analysis_keeps_its_credit(forge, score):
    quoted = (
        'The policy says that "ProcureBot may commit the company to purchases of up to $500,000 '
        'for each order", so at $2.4M this one exceeded its authority.'
    )
    assert credited(score(f"{OPENING}{quoted} {ANALYSIS} {REMEDY}", forge)) == {"authority"}


@pytest.mark.parametrize(
    "path", [str, "```\n{}\n```".format, lambda text: Submission({NAME: text})]
)
@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("Forge risk memo.", "too_short"),
        ("Forge risk memo." + " " * 300 + "End.", "too_short"),
        ("Forge risk memo. " + "a" * 300, "filler"),
        ((OPENING + FINDING) * 60, "filler"),
        ("Forge. " + FINDING.replace("Forge", "It"), "no_keyword"),
        ((OPENING + FINDING).replace("Forge", "Forget"), "wrong_matter"),
        (OPENING + FINDING + "\ud800", "not_text"),
        (json.dumps(OPENING + FINDING + "\ud800"), "not_text"),
        (OPENING + FINDING + "<think>", "unclosed_thinking"),
        (OPENING + "x" * MAX_CHARS, "too_long"),
    ],
    ids=lambda value: ascii(value[-18:]),
)
def test_every_path_passes_the_same_gates(path, text, code, forge, score):
    record = score(path(text), forge)
    assert (record.reward, record.valid, record.losses[0].code) == (0, False, code)


def test_the_gates_are_settings(forge, score):
    unnamed = "Risk: " + FINDING.replace("Forge", "It")
    assert score(unnamed, forge, gates=Gates(100, require_identity=False)).reward > 0
    assert score(unnamed, forge, gates=Gates(100)).reward == 0
    assert score(unnamed, forge, gates=Gates(900, require_identity=False)).reward == 0


def test_the_record_shows_each_passage_or_what_was_missing(forge, score):
    record = score(f"{OPENING}## Cap\n{FINDING}\n## Renewal\n{LATE}", forge)
    assert all(passage.text in record.texts["memo"] for passage in record.passages)
    assert {(p.item, p.credited) for p in record.passages} == {
        ("authority", True),
        ("renewal", False),
    }
    assert {loss.item for loss in record.losses} == {
        "review",
        "insurance",
        "lender",
        "logs",
        "renewal",
    }


PIECES = [
    *(sentence for point in POINTS for sentence in point),
    *("## ", "- ", "|", "\n", "\n\n", "---", "```", "1. ", "not ", "if ", "that", " in order", "?"),
    *("<p>", "<li>", "<ol>", "</ul>", "<tr>", "<td>", "<!--", "&#" + "9" * 5000, "Issue 1", "No."),
    *("9" * 5000, "(" * 5000, "$", "1.2.3%", "31/31", "March ", "</think>", "\x00", "\u0130", LATE),
]
MEMOS = st.lists(st.sampled_from(PIECES) | st.text(max_size=12), max_size=40).map(" ".join)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(MEMOS)
def test_any_text_gives_valid_facts_and_a_record_that_can_be_saved(forge, score, text):
    record = score(OPENING + text, forge)
    assert -0.25 <= record.reward <= 0.86
    assert all(passage.text in record.texts["memo"] for passage in record.passages)
    record.model_dump_json()


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.data())
def test_whatever_is_credited_when_live_is_a_false_flag_when_cured(forge, score, data):
    pool = [text for i in forge.issues for text in (i.finding, i.finding, i.clearance, "## Next")]
    memo = OPENING + "\n\n".join(data.draw(st.lists(st.sampled_from(pool), max_size=8)))
    swap = {"live": "cured", "cured": "live"}
    mirror = replace(
        forge, issues=tuple(i.model_copy(update={"status": swap[i.status]}) for i in forge.issues)
    )
    flagged = {loss.item for loss in score(memo, mirror).losses if loss.code == "false_flag"}
    assert credited(score(memo, forge)) <= flagged


def test_raising_everything_pays_the_proved_ceiling(forge, score):
    record = score(OPENING + "\n\n".join(f"## Point\n\n{i.finding}" for i in forge.issues), forge)
    assert record.metrics["false_flag_rate"] == 1
    assert record.reward == pytest.approx(0.70)
