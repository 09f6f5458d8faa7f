"""Reads a dataset: JSON Lines, JSON, CSV or Parquet."""

import csv
import gzip
import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rewardspec.language.errors import SpecError
from rewardspec.trainers import columns
from rewardspec.trainers.arguments import Column, Layout, Record, messages_of
from rewardspec.trainers.conventions import is_key_name
from rewardspec.trainers.rubric import Rubric
from rewardspec.trainers.usage import Use

Rows = list[dict[str, Any]]
_SPACE = re.compile(r"\s*")
_JSON, _CSV, _PARQUET = (".jsonl", ".json", ".ndjson"), (".csv", ".tsv"), (".parquet", ".pq")
_NUMBER = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*")
_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d(:\d\d){0,2}Z?)?")
_BOOL = re.compile("True|TRUE|true|False|FALSE|false")
_NO_VALUE = {
    *("", "#N/A", "#N/A N/A", "#NA", "-1.#IND", "-1.#QNAN", "-NaN", "-nan", "1.#IND", "1.#QNAN"),
    *("<NA>", "N/A", "NA", "NULL", "NaN", "None", "n/a", "nan", "null"),
}
"""The cells that pandas, and so `datasets`, reads as missing."""
_LONGEST_CELL = 2**31 - 1
_MESSAGES = Use(hint=list)


def read_rows(path: Path | str, rubric: Rubric | None = None) -> Rows:
    """Every row. With a rubric, they are checked and shaped as its trainer would pass them."""
    path = Path(path)
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if not path.is_file():
        raise SpecError(
            f"{path}: {'name one file in this folder' if path.is_dir() else 'no such file'}"
        )
    if suffix not in (*_JSON, *_CSV, *_PARQUET):
        raise SpecError(f"{path}: data is read from .jsonl, .json, .csv, .tsv and .parquet files")
    read = _json_rows if suffix in _JSON else _csv_rows if suffix in _CSV else _parquet_rows
    rows = read(path)
    if not rows:
        raise SpecError(f"{path} has no rows")
    names = dict.fromkeys(name for row in rows for name in row)
    for row in rows:
        if len(row) < len(names):  # as `datasets` fills them
            row |= {name: None for name in names if name not in row}
    if rubric:
        is_verl = "reward_model" in names
        rubric.fit({"ground_truth": {}, **rows[0]} if is_verl else rows[0])
    if suffix in _CSV:
        _decode(path, rows, rubric)
    uses = rubric.uses if rubric else {}
    is_read_as_dict = "info" in uses and uses["info"].keys and not uses["info"].parsed
    if rubric and "info" in uses and any(term.is_of_verifiers for term in rubric.terms):
        is_read_as_dict = True
    for name in ("reward_model", *(["info"] if is_read_as_dict else [])):
        _parse_objects(path, rows, name)
    for row in rows if "reward_model" in names and "ground_truth" not in names else ():
        row["ground_truth"] = (row["reward_model"] or {}).get("ground_truth")  # verl's layout
    if rubric:
        _rename(rows, rubric)
        if not rubric.key_columns and any(term.rest.whole for term in rubric.terms):
            # It hands its keywords to code that was not followed, which may well read the key.
            rubric.uses |= {name: Use(whole=True) for name in rows[0] if is_key_name(name)}
        state = rubric.uses.get("state", Use())
        if "state" not in names and any(use.written for use in (state, *state.keys.values())):
            rubric.note("`state` is made up, from its types")
            for row in rows:
                row["state"] = columns.ordinary("state", state)
        rubric.calls(rows[0])
        _note_what_datasets_converts(rows, rubric, suffix)
    return rows


def _parse_objects(path: Path, rows: Rows, name: str) -> None:
    """A column whose keys differ between rows is often saved as JSON text, which verifiers reads."""
    for number, row in enumerate(rows, 1):
        try:
            if isinstance(row.get(name), str):
                row[name] = dict(json.loads(row[name]))
        except (ValueError, TypeError, RecursionError):
            raise SpecError(f"{path}: `{name}` of row {number} is not a JSON object") from None


def _note_what_datasets_converts(rows: Rows, rubric: Rubric, suffix: str) -> None:
    """Most trainers' rows come through `load_dataset`, which guesses a type for each column."""
    if suffix in _PARQUET:
        return
    for name, use in rubric.uses.items() if suffix in _JSON else ():
        if key := next(_uneven_keys(name, [row.get(name) for row in rows], use), None):
            rubric.note(
                f"a key that some rows lack, such as `{key}`, is left out; `datasets` may pass None"
                " for it, which is not covered; to check that, save those rows with null"
            )
    convert = _as_from_csv if suffix in _CSV else _as_from_json
    for name in rubric.uses:
        if how := convert(name, [row.get(name) for row in rows]):
            rubric.note(how)


def _as_text(name: str, what: str) -> str:
    return f"`{name}` is passed as text, where `datasets.load_dataset` would make {what}"


def _all_match(pattern: re.Pattern[str], cells: list[Any]) -> bool:
    return bool(cells) and all(isinstance(cell, str) and pattern.fullmatch(cell) for cell in cells)


def _as_from_csv(name: str, cells: list[Any]) -> str | None:
    blanks = [x for x in cells if isinstance(x, str) and x in _NO_VALUE]
    others = [x for x in cells if not (isinstance(x, str) and x in _NO_VALUE)]
    made = [f"None of {blanks[0]!r}"] if blanks else []
    if _all_match(_NUMBER, others):
        made.append(f"numbers of it; to check that, add --type {name}=float or =int")
    elif _all_match(_BOOL, others):
        made.append(f"bools of it; to check that, add --type {name}=bool")
    return _as_text(name, " and ".join(made)) if made else None


def _as_from_json(name: str, cells: list[Any]) -> str | None:
    cells = [x for x in cells if x is not None]
    if set(map(type, cells)) == {int, float}:
        return (
            f"`{name}` has ints, which `datasets.load_dataset` would make floats like the rest;"
            " to check that, save them so"
        )
    return _as_text(name, "dates of it") if _all_match(_DATE, cells) else None


def _uneven_keys(name: str, values: list[Any], use: Use) -> Iterator[str]:
    """The nested keys that are read, and that only some rows have. Arrow gives all rows each key."""
    if items := [item for value in values if isinstance(value, list) for item in value]:
        inner = Use(whole=True) if use.whole or use.item is None else use.item
        yield from _uneven_keys(f"{name}[]", items, inner)
    dicts = [value for value in values if isinstance(value, dict)]
    is_whole = use.whole or use.positions or use.attributes
    for key in dict.fromkeys(key for each in dicts for key in each if is_whole or key in use.keys):
        found = [each[key] for each in dicts if key in each]
        if len(found) < len(dicts):
            yield f"{name}.{key}"
        yield from _uneven_keys(f"{name}.{key}", found, use.keys.get(key, Use(whole=True)))


def _text(path: Path) -> str:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", newline="") as stream:
            return str(stream.read())
    except UnicodeError:
        raise SpecError(f"{path} is not in UTF-8; save it so") from None
    except (OSError, EOFError) as error:
        raise SpecError(f"{path} cannot be read: {error}") from None


def _csv_rows(path: Path) -> Rows:
    """Cells stay text, since `007` and `1.10` are answers too."""
    text = _text(path)
    header = text.lstrip().partition("\n")[0]
    delimiter = max(",;\t|", key=header.count)
    csv.field_size_limit(_LONGEST_CELL)
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=delimiter,
        skipinitialspace=f"{delimiter} " in header,
        strict=True,
    )
    lines = (cells for cells in reader if "".join(cells).strip())
    try:
        names, rows = [name.strip() for name in next(lines, [])], []
        if twice := [name for name in names if name and names.count(name) > 1]:
            raise SpecError(f"{path} has two columns named `{twice[0]}`")
        for cells in lines:
            if len(cells) < len(names) or any(cells[len(names) :]):
                raise csv.Error(f"it has {len(cells)} cells, and the first line {len(names)}")
            rows.append(dict(zip(names, cells, strict=False)))
    except csv.Error as error:
        raise SpecError(f"{path}, line {reader.line_num}: {error}") from None
    return rows


def _json_values(text: str) -> Iterator[Any]:
    decoder, at = json.JSONDecoder(), 0
    while (at := _SPACE.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        value, at = decoder.raw_decode(text, at)
        yield value


def _json_rows(path: Path) -> Rows:
    """Python's own reader keeps each value as it was saved, where a table's would unify a column."""
    try:
        values = list(_json_values(_text(path)))
    except (ValueError, RecursionError) as error:
        raise SpecError(f"{path} is not JSON: {error}") from None
    rows = _rows_in(values[0], path) if len(values) == 1 else values
    for number, row in enumerate(rows, 1):
        if not isinstance(row, dict):
            raise SpecError(f"{path}: row {number} is a {type(row).__name__}, and not an object")
    return rows


def _is_table(value: Any) -> bool:
    first = value[0] if value and isinstance(value, list) else None
    return isinstance(first, dict) and "role" not in first


def _rows_in(document: Any, path: Path) -> list[Any]:
    """A list of rows, perhaps under one key; columns, as pandas saves them; or a single row."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if path.name.lower().removesuffix(".gz").endswith(".json"):
        values = list(document.values())
        tables = [name for name, value in document.items() if _is_table(value)]
        if len(tables) > 1:
            raise SpecError(f"{path} holds several lists of rows ({', '.join(tables)}); save one")
        if tables:
            return list(document[tables[0]])
        if values and all(isinstance(x, dict) and all(map(str.isdigit, x)) for x in values):
            return [{k: v.get(index) for k, v in document.items()} for index in values[0]]
        if all(isinstance(x, list) and len(x) == len(values[0]) for x in values):
            return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    return [document]


def _parquet_rows(path: Path) -> Rows:
    import duckdb

    # One thread, because the process forks later. The brackets keep a name from being a pattern.
    settings: Any = {"threads": 1, "autoinstall_known_extensions": False}
    file = re.sub(r"[*?\[]", r"[\g<0>]", str(path.resolve()))
    try:
        with duckdb.connect(config=settings) as connection:
            found = connection.execute("from read_parquet($file)", {"file": file})
            names = [column[0] for column in found.description]
            return [dict(zip(names, values, strict=True)) for values in found.fetchall()]
    except duckdb.Error as error:
        cause = " ".join(str(error).split("\n\n")[0].split())
        raise SpecError(f"{path} cannot be read: {cause[:400]}") from None


def _decode(path: Path, rows: Rows, rubric: Rubric | None) -> None:
    """Turn text into the numbers, lists and dicts that it stands for."""
    uses = {"reward_model": Use(hint=dict)}
    if re.match(r"\[\{['\"](role|content)", rows[0].get("prompt") or ""):
        uses["prompt"] = _MESSAGES
    for name, use in rubric.uses.items() if rubric else ():
        if name != "prompt":
            uses[_source_of(name, rows, rubric) or name] = use
    for number, row in enumerate(rows, 1):
        for name, cell in row.items():
            try:
                row[name] = columns.from_text(cell, uses[name]) if name in uses else cell
            except (ValueError, SyntaxError, KeyError):
                kind = getattr(columns.kind_of(uses[name]), "__name__", "")
                raise SpecError(
                    f"{path}: row {number} has {cell[:60]!r} in `{name}`, which the reward uses as"
                    f" a {kind}; if it is text, say so with --type {name}=str"
                ) from None


def _source_of(name: str, rows: Rows, rubric: Rubric | None) -> str | None:
    """The dataset's column for one that the rubric reads."""
    arguments = [x for term in (rubric.terms if rubric else ()) for x in term.passes.values()]
    arguments += [x for each in arguments if isinstance(each, Record) for x in each.fields.values()]
    layout = Layout(tuple(rows[0]), chat=False)
    found = (x.find(layout) for x in arguments if isinstance(x, Column) and x.name == name)
    return next(filter(None, found), None)


def _rename(rows: Rows, rubric: Rubric) -> None:
    """Where the trainer lets the user choose a column, give it the name that the rubric reads."""
    for name in rubric.uses:
        if (source := _source_of(name, rows, rubric)) not in (None, name):
            rubric.note(f"`{name}` is read from the column `{source}`")
            is_chat = source == "question" and any(x.is_of_verifiers for x in rubric.terms)
            for row in rows:
                row[name] = row[source] if source in rubric.uses else row.pop(source)
                if is_chat:  # verifiers makes a prompt of messages from that column
                    row[name] = messages_of(row[name], "user")
