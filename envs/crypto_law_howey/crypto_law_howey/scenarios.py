"""The scenarios: each split's records with their keys, or a set from a user's file."""

from functools import cache
from pathlib import Path

from pydantic import ValidationError

from crypto_law_howey.records import Draft, drafts
from crypto_law_howey.stories import Split
from rewardspec_legal.howey.card import FACTORS, FactorName
from rewardspec_legal.howey.scenario import Scenario
from rewardspec_legal.howey.schema import describe


@cache
def scenarios(split: Split) -> dict[str, Scenario]:
    """The split's scenarios by id, in order."""
    built = (_scenario(f"{split}-{n:03}", draft) for n, draft in enumerate(drafts(split)))
    return {scenario.id: scenario for scenario in built}


def _scenario(name: str, draft: Draft) -> Scenario:
    key: dict[FactorName, list[dict[str, object]]] = {factor: [] for factor in FACTORS}
    grounds = [
        (rank, number, connection, extract.deciding_words)
        for number, extract in enumerate(draft.extracts, 1)
        for rank, connection in enumerate(extract.connections)
    ]
    # Each factor's findings start with the extract and connection that were written for it.
    for _, number, connection, phrases in sorted(grounds, key=lambda ground: ground[:2]):
        key[connection.topic.factor] += [
            {"paragraph": number, "connection": connection.id, "deciding_words": [words]}
            for words in phrases
        ]
    paragraphs = [extract.text for extract in draft.extracts]
    return Scenario.model_validate(
        {"id": name, "question": draft.question, "paragraphs": paragraphs, "key": key}
    )


@cache
def scenarios_in(path: Path) -> dict[str, Scenario]:
    """The scenarios by id in a UTF-8 file that has one JSON object on each line."""
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} must be saved as UTF-8: {error}") from None
    found: dict[str, Scenario] = {}
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            scenario = Scenario.model_validate_json(line)
        except ValidationError as error:
            raise ValueError(
                f"{path}:{number}: each line must be one scenario: {describe(error)}"
            ) from None
        if found.setdefault(scenario.id, scenario) is not scenario:
            raise ValueError(f"{path}:{number}: the id {scenario.id!r} is used twice")
    if not found:
        raise ValueError(f"{path} holds no scenario")
    return found
