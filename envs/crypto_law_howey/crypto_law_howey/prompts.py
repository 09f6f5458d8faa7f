"""All that a policy is shown. Nothing here reads a scenario's key."""

import json

from rewardspec_legal.howey.card import AS_OF, AUTHORITIES, CONVENTIONS, FACTORS, LABELS, TOPICS
from rewardspec_legal.howey.extract import FACTORS_TO_SUPPORT
from rewardspec_legal.howey.quotes import MAX_QUOTE_WORDS, MAX_REASONING_WORDS, MIN_QUOTE_WORDS
from rewardspec_legal.howey.scenario import Scenario
from rewardspec_legal.howey.schema import MAX_AUTHORITIES, InvalidAnswer, parse

DISCLAIMER = "This analysis is educational and is not legal advice."


def _authorities() -> str:
    return "\n".join(f"- {name}: {summary}" for name, summary in AUTHORITIES.items())


def _conventions() -> str:
    return "\n".join(f"- {convention}" for convention in CONVENTIONS)


def _connections() -> str:
    lines = []
    for factor in FACTORS:
        lines.append(f"\n### {factor}")
        for topic in (topic for topic in TOPICS if topic.factor == factor):
            lines.append(f"Topic {topic.id}")
            lines += [
                f"- {c.id} ({c.label}): {c.meaning} [{', '.join(c.authorities)}]"
                for c in map(topic.connection, LABELS)
            ]
    return "\n".join(lines)


def _schema() -> str:
    analysis = json.dumps(
        {
            "disposition": "LABEL",
            "evidence_quote": "QUOTE",
            "connection": "CONNECTION",
            "reasoning": "SENTENCE",
        }
    )
    analyses = ",\n".join(f'    "{factor}": {analysis}' for factor in FACTORS)
    return f"""{{
  "factors": {json.dumps(dict.fromkeys(FACTORS, "LABEL"))},
  "factor_analyses": {{
{analyses}
  }},
  "conclusion": "CONCLUSION",
  "missing_facts": ["TOPIC"],
  "authority_ids": ["AUTHORITY"],
  "disclaimer": "{DISCLAIMER}"
}}"""


SYSTEM_PROMPT = f"""\
You apply the Howey investment-contract test to a fact record, using only the card below. \
A record gathers extracts from the issuer's documents and from any inquiries and proceedings \
about it.

# Authority card
As of {AS_OF}. Educational, not legal advice.

{_authorities()}

The SEC staff's 2019 Framework is superseded by Commission Release 33-11412 (March 17, 2026), \
which interprets Howey and does not replace it. Neither is an authority that you may cite.

## Conventions
Courts differ on some of these points. For this task they are fixed.
{_conventions()}

## Connections
Each links one kind of fact to a label. Its supporting authorities are in brackets.
{_connections()}

## Decision rule
If any factor is not_satisfied, the conclusion is not_investment_contract. Otherwise, if any is \
unclear, it is indeterminate. Otherwise it is investment_contract.

# Output schema
Reply with exactly one JSON object, with these keys and no others.

{_schema()}

- LABEL: satisfied, not_satisfied or unclear. A factor's disposition repeats its label.
- QUOTE: {MIN_QUOTE_WORDS} to {MAX_QUOTE_WORDS} consecutive words copied exactly from one \
numbered extract, with no ellipsis. Quote the words that decide the factor or, if it is unclear, \
that show the gap or either side of the conflict. Where several extracts would do, any of them is accepted.
- CONNECTION: the connection of that factor that the quote best supports.
- SENTENCE: one sentence of at most {MAX_REASONING_WORDS} words that takes up key words of the \
quote and says why they lead to the label.
- CONCLUSION: what the decision rule gives.
- TOPIC: for each unclear factor, whatever the conclusion, the id of its connection's topic. The \
list is empty if no factor is unclear.
- AUTHORITY: at most {MAX_AUTHORITIES} ids from the card. Give a supporting authority for the \
connection of each deciding factor, or of any {FACTORS_TO_SUPPORT} if there are more. The deciding \
factors are those not satisfied; failing that, those unclear; failing that, all four. Any other id \
from the card may be added."""


def user_prompt(scenario: Scenario) -> str:
    return f"Question: {' '.join(scenario.question.split())}\n\nFact record:\n{scenario.record}"


def repair_prompt(reply: str) -> str | None:
    """What to say to a reply that breaks the schema, or None if it does not."""
    try:
        parse(reply)
    except InvalidAnswer as error:
        return (
            f"Your reply does not follow the output schema: {error}.\n"
            "Send it again as exactly one JSON object that follows the schema."
        )
    return None
