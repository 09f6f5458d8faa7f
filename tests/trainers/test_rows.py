"""Datasets, as people save them."""

import gzip
import json
from pathlib import Path

import duckdb
import pytest

from rewardspec import SpecError
from rewardspec.trainers import CannotCall, read_rows

ROWS = [{"prompt": "Agent, é?", "answer": "007"}, {"prompt": "Two\nlines", "answer": "1.10"}]
LINES = [json.dumps(row, ensure_ascii=False) for row in ROWS]
CSV = 'prompt,answer\n"Agent, é?",007\n"Two\nlines",1.10\n'


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.jsonl", "\n".join(LINES)),
        ("a.jsonl", "\ufeff" + "\r\n\r\n".join(LINES) + "\r\n"),
        ("a.JSON", "\n".join(json.dumps(row, indent=2) for row in ROWS)),
        ("a.json", json.dumps(ROWS)),
        ("a.json", json.dumps({"version": 1, "data": ROWS})),
        ("a.json", json.dumps({key: [row[key] for row in ROWS] for key in ROWS[0]})),
        ("a.json", json.dumps({key: {"0": ROWS[0][key], "1": ROWS[1][key]} for key in ROWS[0]})),
        ("a.jsonl.gz", "\n".join(LINES)),
        ("a[1].csv", CSV),
        ("a.csv", '\ufeffprompt;answer\r\nAgent, é?;007\r\n;\r\n"Two\nlines";1.10\r\n'),
        ("a.csv", 'prompt, answer\r\n"Agent, é?", 007\n  \n"Two\nlines", 1.10'),
        ("a.tsv", 'prompt\tanswer\nAgent, é?\t007\n"Two\nlines"\t1.10\n'),
    ],
)
def test_each_form_gives_the_same_rows(tmp_path, name, text):
    data = text.encode()
    (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    assert read_rows(tmp_path / name) == ROWS


def test_json_values_stay_as_they_were_saved(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"a": 1}\n{"a": "2024-01-01", "b": "\\ud83d"}')
    assert read_rows(tmp_path / "a.jsonl") == [
        {"a": 1, "b": None},
        {"a": "2024-01-01", "b": "\ud83d"},
    ]


def test_the_parquet_of_verl(loaded):
    duckdb.connect().execute(
        "copy (select [{'role': 'user', 'content': 'q'}] as prompt, 'sums' as data_source,"
        " {'style': 'rule', 'ground_truth': '42'} as reward_model) to 'a.parquet'"
    )
    rubric = loaded("def f(solution_str, ground_truth, **_): return solution_str == ground_truth")
    (row,) = read_rows("a.parquet", rubric)
    assert row["prompt"] == [{"role": "user", "content": "q"}]
    assert rubric.score(["42"], row)[0].total == 1


def test_cells_become_what_the_reward_uses_them_as(loaded):
    rubric = loaded("def f(response, label, size, names): return label.strip(), size / 2, names[0]")
    Path("a.csv").write_text("label,size,names\n007,1.5,\"['a', 'b']\"\n")
    assert read_rows("a.csv", rubric) == [{"label": "007", "size": 1.5, "names": ["a", "b"]}]
    Path("a.csv").write_text('label,size,names\n007,"1,5",[]\n')
    with pytest.raises(SpecError, match="row 1 has '1,5' in `size`"):
        read_rows("a.csv", rubric)


def test_a_key_may_have_another_name_only_where_the_trainer_allows(files, loaded):
    files("a.jsonl", LINES[0])
    source = "def f(response, label): return response == label\n"
    source += "def g(completions, solution, **_): return list(map(len, solution))"
    rubric = loaded(source)
    assert read_rows("a.jsonl", rubric)[0]["label"] == "007"
    assert rubric.notes == ["`label` is read from the column `answer`"]
    with pytest.raises(CannotCall, match="no column `solution`; it has prompt, answer"):
        read_rows("a.jsonl", loaded(source, "g"))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.jsonl", "", "has no rows"),
        ("a.jsonl", '{"a": 1}\n{"a": ', "line 2"),
        ("a.jsonl", '{"a": 1}\n[1]', "row 2 is a list"),
        ("a.json", json.dumps({"train": ROWS, "test": ROWS}), "several lists of rows"),
        ("a.csv", "answer\n1,250", "line 2: it has 2 cells"),
        ("a.csv", 'a,b\n"x,y\n1,2', "unexpected end of data"),
        ("a.parquet", "not parquet", "cannot be read"),
        ("a.xlsx", "", "data is read from"),
    ],
)
def test_a_bad_file_names_its_fault(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(SpecError, match=message):
        read_rows(tmp_path / name)


@pytest.mark.parametrize(
    ("read", "key"),
    [("m.get('w', 1)", "meta.w"), ("len(m['tests'][0])", "meta.tests[].a"), ("m['n']", None)],
)
def test_a_nested_key_that_datasets_would_fill_is_named(files, loaded, read, key):
    metas = [{"n": 1, "w": 2, "tests": [{"a": 1}]}, {"n": 1, "tests": [{"b": 1}]}]
    files("a.jsonl", "\n".join(json.dumps({"meta": each}) for each in metas))
    rubric = loaded(f"def f(completions, meta, **_): return [{read} for m in meta]")
    read_rows("a.jsonl", rubric)
    assert [note.split("`")[1] for note in rubric.notes] == ([key] if key else [])


@pytest.mark.parametrize(
    ("name", "text", "made"),
    [
        ("a.csv", "answer\nTrue\nfalse", "bools of it"),
        ("a.csv", "answer\nParis\nNone", "None of 'None'"),
        ("a.csv", "answer\n7\nN/A", "None of 'N/A' and numbers of it"),
        ("a.csv", "answer\nTrue\nParis", None),
        ("a.jsonl", '{"answer": 2}\n{"answer": 3.5}', "floats"),
        ("a.jsonl", '{"answer": 2}\n{"answer": null}', None),
    ],
)
def test_cells_that_datasets_would_convert_are_named(files, loaded, name, text, made):
    files(name, text)
    rubric = loaded("def f(completions, answer, **_): return [len(str(a)) for a in answer]")
    read_rows(name, rubric)
    assert [f"would make {made}" in note for note in rubric.notes] == [True] * bool(made)
