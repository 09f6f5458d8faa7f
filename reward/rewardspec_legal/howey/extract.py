"""From a reply to facts. Any text gives valid facts, in linear time."""

from collections import Counter
from collections.abc import Iterator

from rewardspec.scoring import Loss, Passage, Question, Reading
from rewardspec_legal.howey import card
from rewardspec_legal.howey.card import FACTORS, KNOWN_CONNECTIONS, MISSING_FACTS, FactorName
from rewardspec_legal.howey.grounding import grounds
from rewardspec_legal.howey.quotes import Quote, comparable, locate
from rewardspec_legal.howey.route import Route, validate_route
from rewardspec_legal.howey.scenario import Scenario
from rewardspec_legal.howey.schema import Analysis, Answer, InvalidAnswer, parse
from rewardspec_legal.howey.score import Factor, Facts, credited
from rewardspec_legal.text import Content, content_text, flat

DISCLAIMER_WORDS = "not legal advice"
MAX_JUDGED_REASONING_CHARS = 1_000
FACTORS_TO_SUPPORT = 2  # of the three authorities, this leaves one for Howey itself

_NOTHING = Factor(label_correct=False, grounding=0.0)
INVALID = Facts(
    schema_valid=False,
    factors=(_NOTHING, _NOTHING, _NOTHING, _NOTHING),
    conclusion_correct=False,
    missing_facts_f1=0.0,
    authority_f1=0.0,
    route_consistency=0.0,
    has_disclaimer=False,
)


def read(reply: Content, scenario: Scenario) -> Reading[Facts]:
    try:
        answer = parse(content_text(reply))
    except InvalidAnswer as error:
        return Reading(INVALID, losses=[Loss("schema", error.code, f"Invalid: {error}.")])

    quotes: dict[FactorName, Quote] = {}
    factors, losses, passages, questions = [], [], [], []
    for name, connection in zip(FACTORS, scenario.connections, strict=True):
        analysis, label = answer.factor_analyses[name], answer.factors[name]
        quote = quotes[name] = locate(analysis.evidence_quote, scenario.searchable)
        grounding, code, reason, anchors = grounds(analysis, quote, scenario.key[name])
        factor = Factor(label_correct=label == connection.label, grounding=grounding)
        factors.append(factor)
        if code:
            losses.append(Loss("grounding", code, reason, name))
        if not factor.label_correct:
            reason = f"The answer labels it {label}, which is wrong."
            losses.append(Loss("factor_accuracy", "wrong_label", reason, name))
        if quote.paragraphs:
            text = _as_printed(analysis.evidence_quote, scenario.numbered[quote.paragraphs[0] - 1])
            passages.append(Passage(name, text, credited(factor), "prompt", reason))
        if credited(factor):
            questions.append(_question(name, analysis, quote, anchors))

    route = validate_route(answer, quotes)
    facts = Facts(
        schema_valid=True,
        factors=(factors[0], factors[1], factors[2], factors[3]),
        conclusion_correct=answer.conclusion == scenario.conclusion,
        missing_facts_f1=_missing_facts_f1(answer, scenario),
        authority_f1=_authority_f1(answer, scenario),
        route_consistency=route.consistency,
        has_disclaimer=DISCLAIMER_WORDS in flat(answer.disclaimer),
    )
    losses += _other_losses(facts, route)
    details = {"harness_trace": route.model_dump(mode="json")}
    return Reading(facts, questions, losses, passages, details=details, context=scenario.record)


def _as_printed(quote: str, paragraph: str) -> str:
    """The quote if the paragraph has it letter for letter, or else the paragraph."""
    return quote if quote in paragraph else paragraph


def _question(
    name: FactorName, analysis: Analysis, quote: Quote, anchors: tuple[str, ...]
) -> Question:
    connection = KNOWN_CONNECTIONS[analysis.connection]
    reasoning = " ".join(analysis.reasoning.split())[:MAX_JUDGED_REASONING_CHARS]
    return Question(
        item=name,
        gate=("factors", FACTORS.index(name), "confirmed"),
        claim=f"The quote bears on the Howey factor {name}, and the reasoning says why the quote "
        f"makes that factor {connection.label} ({connection.meaning}).",
        passage=f"Quote: {quote.text}\nReasoning: {reasoning}",
        anchors=anchors,
    )


def _other_losses(facts: Facts, route: Route) -> Iterator[Loss]:
    if not any(map(credited, facts.factors)):
        detail = "No factor is both right and grounded, so no term pays."
        yield Loss("factor_accuracy", "nothing_credited", detail)
    if not facts.conclusion_correct:
        detail = f"The answer concludes {route.stated.conclusion}, which is wrong."
        yield Loss("conclusion_accuracy", "wrong_conclusion", detail)
    if facts.missing_facts_f1 < 1:
        detail = "The list is not exactly the facts that the unclear factors lack."
        yield Loss("missing_facts_f1", "wrong_missing_facts", detail)
    if facts.authority_f1 < 1:
        detail = "Authorities must be on the card, and support the deciding factors."
        yield Loss("authority_f1", "wrong_authorities", detail)
    for item, divergence in route.divergences.items():
        yield Loss("route_consistency", "route_divergence", f"Inconsistent: {divergence}.", item)
    if not facts.has_disclaimer:
        yield Loss("disclaimer", "no_disclaimer", f'It does not say "{DISCLAIMER_WORDS}".')


def _f1(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall) if precision and recall else 0.0


def _missing_facts_f1(answer: Answer, scenario: Scenario) -> float:
    listed = set(answer.missing_facts)
    unclear = [c.topic.factor for c in scenario.connections if c.label == "unclear"]
    if not listed or not unclear:
        return float(not listed and not unclear)
    lacking = {c.topic.id for factor in unclear for c in scenario.supported(factor)}
    # One fact is asked for each factor, so several guesses for one factor find nothing.
    guesses = Counter(MISSING_FACTS[fact].factor for fact in listed)
    found = sum(guesses[MISSING_FACTS[fact].factor] == 1 for fact in listed & lacking)
    return _f1(found / len(listed), found / len(unclear))


def _authority_f1(answer: Answer, scenario: Scenario) -> float:
    cited = set(map(comparable, answer.authority_ids))
    if not cited:
        return 0.0
    deciding = [connection.topic.factor for connection in card.deciding(scenario.connections)]
    supported = sum(
        any(cited.intersection(c.authorities) for c in scenario.supported(factor))
        for factor in deciding
    )
    precision = len(cited & card.AUTHORITIES.keys()) / len(cited)
    return _f1(precision, min(1.0, supported / min(len(deciding), FACTORS_TO_SUPPORT)))
