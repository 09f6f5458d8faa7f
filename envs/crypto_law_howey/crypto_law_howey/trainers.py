"""The Howey reward and data for TRL and verl. Importing this loads neither, nor verifiers.

`python -m crypto_law_howey.trainers TRAINER FOLDER` writes the splits.
"""

import json
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any, get_args

import click

from crypto_law_howey.answers import oracle
from crypto_law_howey.prompts import SYSTEM_PROMPT, user_prompt
from crypto_law_howey.scenarios import scenarios, scenarios_in
from crypto_law_howey.stories import Split
from rewardspec.integrations.trainers import trl_reward, verl_reward
from rewardspec_legal.howey.scenario import Scenario
from rewardspec_legal.howey.scorer import METRICS, SCORER


@lru_cache(maxsize=4096)
def answer_key(stored: str) -> Scenario:
    """A row carries its whole scenario, so its key fits its prompt under any later release."""
    return Scenario.model_validate_json(stored)


howey_reward = trl_reward(SCORER, "scenario", key=answer_key)
compute_score = verl_reward(SCORER, key=answer_key, metrics=METRICS)


def trl_rows(chosen: Iterable[Scenario]) -> list[dict[str, Any]]:
    return [{"id": x.id, "prompt": _messages(x), "scenario": x.model_dump_json()} for x in chosen]


def verl_rows(chosen: Iterable[Scenario]) -> list[dict[str, Any]]:
    return [
        {
            "data_source": "crypto-law-howey",
            "prompt": _messages(scenario),
            "reward_model": {"style": "rule", "ground_truth": scenario.model_dump_json()},
            "extra_info": {"index": index, "id": scenario.id},
        }
        for index, scenario in enumerate(chosen)
    ]


def _messages(scenario: Scenario) -> list[dict[str, str]]:
    return [
        {"role": "system", "content": SYSTEM_PROMPT},
        {"role": "user", "content": user_prompt(scenario)},
    ]


_ROWS = {"trl": trl_rows, "verl": verl_rows}


@click.command()
@click.argument("trainer", type=click.Choice(list(_ROWS)))
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--scenarios-file",
    "own",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Export your own scenarios in place of the splits.",
)
@click.option(
    "--with-oracle",
    is_flag=True,
    help="Add a perfect reply to each row, as `completion`, for `rewardspec check`.",
)
def main(trainer: str, folder: Path, own: Path | None, with_oracle: bool) -> None:
    """Write train.jsonl, dev.jsonl and test.jsonl into FOLDER, with the trainer's columns."""
    try:
        sets = {own.stem: scenarios_in(own)} if own else {x: scenarios(x) for x in get_args(Split)}
        files = {
            folder / f"{name}.jsonl": _lines(trainer, list(found.values()), with_oracle)
            for name, found in sets.items()
        }
        for path, lines in files.items():
            if path.exists() and path.read_bytes() != _file(lines):
                raise ValueError(f"{path} holds other data; delete it, or choose another folder")
        folder.mkdir(parents=True, exist_ok=True)
        for path, lines in files.items():
            path.write_bytes(_file(lines))
            click.echo(f"{path}: {len(lines)} rows")
    except (OSError, ValueError) as error:
        raise click.ClickException(str(error)) from None


def _lines(trainer: str, chosen: list[Scenario], with_oracle: bool) -> list[str]:
    return [
        json.dumps(row | {"completion": oracle(scenario)} if with_oracle else row)
        for row, scenario in zip(_ROWS[trainer](chosen), chosen, strict=True)
    ]


def _file(lines: list[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()


if __name__ == "__main__":
    main()
