"""Files as they are really saved, and damaged ones."""

import json

import pytest

from rewardspec.audit.runs import traces as reading
from rewardspec.audit.runs.traces import Run, RunError
from support.runs import altered, rewardspec, setting


def read(tmp_path, content):
    (tmp_path / "traces.jsonl").write_bytes(content)
    return list(Run(tmp_path).rollouts())


@pytest.fixture
def clean(weak):
    return (weak.folder / "traces.jsonl").read_bytes()


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: b"\xef\xbb\xbf\r\n" + text.replace(b"\n", b"\n \t\r\n\n"),
        lambda text: text.rstrip(),
    ],
    ids=["crlf", "bom", "blank lines", "no last newline"],
)
def test_a_file_reads_as_a_clean_one(weak, clean, tmp_path, save):
    found = read(tmp_path, save(clean))
    expected = [(x.task, x.record) for x in Run(weak.folder).rollouts()]
    assert [(x.task, x.record) for x in found] == expected and len(found) == 24
    assert [Run(tmp_path).rollout_at(x.at) for x in found] == found


def test_a_last_line_cut_anywhere_is_named(clean, tmp_path):
    first, second = clean.splitlines(keepends=True)[:2]
    for end in [*range(1, 60), *range(len(second) - 400, len(second) - 1)]:
        with pytest.raises(RunError, match=r"traces.jsonl:3: the last line is cut off"):
            read(tmp_path, first + b"\n" + second[:end])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", ":1: the file is empty"),
        (b"\n\r\n", ":1: the file is empty"),
        (b'\n{"prompt": "x", "reward": 1}\n', ":2: this is not an episode that vf-eval"),
        (b"[1, 2]\n", ":1: this is not an episode"),
        (b"id,reward\n1,0.5\n", ":1: each line must be one JSON object"),
        (b'{\n "traces": []\n}\n', ":1: each line must be one JSON object"),
        ('{"traces": []}\n'.encode("utf-16"), ":1: each line must be one JSON object, in UTF-8"),
        (b'{"x":' + b"[" * 500_000 + b"\n", ":1: the JSON is nested too deeply"),
    ],
    ids=range(8),
)
def test_another_file_gets_a_message(tmp_path, content, message):
    with pytest.raises(RunError, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("TRACE.info", {}, "rewardspec did not score this rollout"),
        ("TRACE.version", 2, "this trace has version 2"),
        ("RECORD.format", 2, "this record has format 2"),
        ("RECORD.reward", "much", "the record is damaged at `reward`"),
    ],
)
def test_a_bad_rollout_is_named(weak, tmp_path, path, value, message):
    with pytest.raises(RunError, match=f":4: {message}"):
        list(Run(altered(weak.folder, tmp_path, setting(path, value, only=3))).rollouts())


def test_a_line_past_the_limit_is_refused(clean, tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "MAX_LINE_BYTES", 2**20)
    with pytest.raises(RunError, match=":25: the line is longer than the limit of 1 MiB"):
        read(tmp_path, clean + json.dumps({"x": "y" * 2**20}).encode())


def test_a_folder_of_runs_suggests_one(weak):
    with pytest.raises(RunError, match=f"name one run, such as .*{weak.folder.name}"):
        Run(weak.folder.parent)


@pytest.mark.parametrize("command", ["report", "compare"])
def test_the_commands_stop_with_the_line(clean, tmp_path, command):
    (tmp_path / "traces.jsonl").write_bytes(clean[:-100])
    done = rewardspec(command, *[tmp_path] * (1 + (command == "compare")), "--json")
    assert (done.returncode, done.stdout) == (2, "")
    assert "traces.jsonl:24: the last line is cut off" in done.stderr
    assert [file.name for file in tmp_path.iterdir()] == ["traces.jsonl"]
