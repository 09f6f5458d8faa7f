import os

import pytest
from markdown_it import MarkdownIt

from rewardspec.language.errors import SpecError
from rewardspec.release import markdown
from rewardspec.release.cite.changelog import Changelog, block_text
from rewardspec.release.cite.citation import Citation


def citation(mark):
    return Citation(fingerprint=mark, rewards={}, extraction={}, claims={}, waived={"a": "--> x"})


OLD, NEW = (block_text(f"- `claim`: {x} is at least -1.", citation(x)) for x in ("old", "new"))
FRONT = "---\ntitle: Changelog\nversion: 1.1.0\n---\n\n"
DATES = "## March 5, 2025\n\n## 20 February 2025\n"


@pytest.fixture
def cite(tmp_path):
    def write(content, release=None):
        path = tmp_path / "CHANGELOG.md"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        log = Changelog(path)
        log.write(log.slot(release), NEW)
        block = Changelog(path).newest()[1]
        assert (block.citation, block.edited) == (citation("new"), False)
        assert os.listdir(tmp_path) == ["CHANGELOG.md"]
        return path.read_bytes()

    return write


@pytest.mark.parametrize(
    ("before", "release", "after"),
    [
        ("", None, f"## Unreleased\n\n{NEW}"),
        ("# Changelog", "1.0", f"# Changelog\n\n## 1.0\n\n{NEW}"),
        ("## 1.1\nNotes\n## 1.0\n", None, f"## 1.1\nNotes\n\n{NEW}\n## 1.0\n"),
        (f"## 1.0\n\n{OLD}After\n", "v1.0", f"## 1.0\n\n{NEW}After\n"),
        (f"### 1.0\n\n{OLD}", "1.1", f"### 1.1\n\n{NEW}\n### 1.0\n\n{OLD}"),
        (f"## Unreleased\n\n{OLD}", "1.0", f"## Unreleased\n\n## 1.0\n\n{NEW}"),
        ("## Unreleased\n- a\n", "1.0", f"## Unreleased\n\n## 1.0\n\n- a\n\n{NEW}"),
        (f"## Unreleased\n## 1.0\n{OLD}", "1.0", f"## Unreleased\n## 1.0\n{NEW}"),
        (
            "## [1.0] - 2026-01-02\n\n[1.0]: x\n",
            "1.0",
            f"## [1.0] - 2026-01-02\n\n{NEW}\n[1.0]: x\n",
        ),
        ("1.1\n---\n\n1.0\n---\n", None, f"1.1\n---\n\n{NEW}\n1.0\n---\n"),
        ("# App 2.0 changelog\n## 1.0\n", None, f"# App 2.0 changelog\n## 1.0\n\n{NEW}"),
        ("## 1.0\n### 2.5 times faster\n", None, f"## 1.0\n### 2.5 times faster\n\n{NEW}"),
        ("# 1.1.0\n## [1.0.1](x)\n", None, f"# 1.1.0\n\n{NEW}\n## [1.0.1](x)\n"),
        (f"{FRONT}## 1.1\n", "1.2", f"{FRONT}## 1.2\n\n{NEW}\n## 1.1\n"),
        ("+++\n# 1.1\n+++\n", None, f"+++\n# 1.1\n+++\n\n## Unreleased\n\n{NEW}"),
        ("---\n\n1.1\n---\n", None, f"---\n\n1.1\n---\n\n{NEW}"),
        ("## Upcoming\n## 1.0\n", None, f"## Upcoming\n\n{NEW}\n## 1.0\n"),
        ("## [Next release]\n- a\n", "1.0", f"## [Next release]\n\n## 1.0\n\n- a\n\n{NEW}"),
        ("## [v1.1]\n", "1.1", f"## [v1.1]\n\n{NEW}"),
        ("## 1.0\n### Development\n", None, f"## 1.0\n### Development\n\n{NEW}"),
        ("## 05.03.2025 - v1.1\n", "1.1", f"## 05.03.2025 - v1.1\n\n{NEW}"),
        ("## 1.1\n### 2025-03-05\n", "1.1", f"## 1.1\n### 2025-03-05\n\n{NEW}"),
        (f"{DATES}", "Unreleased", f"## Unreleased\n\n{NEW}\n{DATES}"),
        ("## 1.0\n## Licence\n", None, f"## 1.0\n\n{NEW}\n## Licence\n"),
        (f"## 1.0\n```\n## 2.0\n{OLD}```\n", None, f"## 1.0\n```\n## 2.0\n{OLD}```\n\n{NEW}"),
    ],
    ids=lambda value: repr(value)[:24],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_the_block_goes_under_its_release(cite, before, release, after, newline):
    expected = after.replace("\n", newline if "\n" in before else "\n")
    assert cite(before.replace("\n", newline), release).decode() == expected


@pytest.mark.parametrize(
    ("content", "doubt"),
    [
        *(
            (f"## {title}\n", "1.1 is dated")
            for title in [
                "[1.1] - 2025-03-05",
                "1.1 (March 5th, 2025)",
                "Version 1.1, 5 Mar 2025",
                "1.1 / 05/03/2025",
                "1.1 - 2025.03.05",
                "1.1 (Sept. 2025)",
                "2025-03-05: 1.1",
                "2025.03.05, Version 1.1",
                "1.1\n\n*Released on 2025-03-05*",
                "1.1\n### March 5, 2025",
            ]
        ),
        ("## March 5, 2025\n", "is dated"),
        ("## Spring update (2025-03-05)\n", "is dated"),
        ("# Log\n## Demn\u00e4chst\n## 1.1\n", ":2: `Demn\u00e4chst` may be a release after 1.1"),
        ("# Log\n### Added\n## 1.1\n", "`Added` may be a release"),
        ("## Changelog\n## 1.1\n- Dates such as 2025-03-05 are read.\n", None),
        ("## 1.1 - 2025-XX-XX\n## 1.0 - 2025-01-01\n", None),
        ("## 1.1 (unreleased)\n", None),
        ("## In development\n## 1.0 - 2025-01-01\n", None),
    ],
)
def test_a_release_that_may_have_shipped_is_told_apart(tmp_path, content, doubt):
    (tmp_path / "log.md").write_text(content, "utf-8")
    found = Changelog(tmp_path / "log.md").doubt()
    assert doubt in found if doubt else found is None


def test_every_other_byte_is_kept(cite):
    head, tail = b"\xef\xbb\xbf## 1.1\n\ncaf\xe9 \x0c\xe2\x80\xa8 \r\n", b"\r\n## 1.0\rno newline"
    assert cite(head + OLD.encode() + tail) == head + NEW.encode() + tail
    assert cite(b"\xef\xbb\xbf## 1.0\n", "1.1").startswith(b"\xef\xbb\xbf## 1.1\n")


@pytest.mark.parametrize(
    ("content", "release", "message"),
    [
        (f"## 1.0\n{OLD}".replace("rewardspec:begin", "x"), None, "no `rewardspec:begin` line"),
        (f"## 1.1\n<!-- rewardspec:begin -->\n## 1.0\n{OLD}", None, ":2: .* no `rewardspec:end`"),
        (f"## 1.0\n{OLD}".replace('"claims"', '"x"'), None, "record .* cannot be read"),
        (f"## 1.0\n{OLD}"[:-30], None, "has lost its record"),
        (f"## 1.0\n{OLD}".replace('"format":1', '"format":2'), None, "upgrade rewardspec"),
        (OLD, None, "under no release"),
        ("## 1.1\n## 1.0\n", "1.0", "older blocks are left alone"),
        ("## 1.10\n", "1.9", "older than 1.10"),
        ("## 1.0\n## 1.1\n", None, "oldest release first"),
        ("# Changes\n\n**1.1.0**\n\n- a\n", None, ":3: this looks like a release"),
        ("## 1.0\n```\n", None, "never closed"),
        ("## 1.0\n".encode("utf-16"), None, "not UTF-8"),
    ],
    ids=lambda value: repr(value)[-24:],
)
def test_bad_input_is_named_and_left_as_it_is(cite, tmp_path, content, release, message):
    with pytest.raises(SpecError, match=message):
        cite(content, release)
    kept = (tmp_path / "CHANGELOG.md").read_bytes()
    assert kept == (content if isinstance(content, bytes) else content.encode())


def test_a_failed_write_leaves_the_old_file(cite, tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(SpecError, match="No space left"):
        cite("## 1.0\n")
    assert [x.read_text() for x in tmp_path.iterdir()] == ["## 1.0\n"]


def test_a_link_and_a_mode_are_kept_and_a_later_edit_is_not_lost(tmp_path):
    real, link = tmp_path / "real.md", tmp_path / "link.md"
    real.write_text("## 1.0\n")
    real.chmod(0o640)
    link.symlink_to(real)
    log = Changelog(link)
    log.write(log.slot(None), NEW)
    assert link.is_symlink() and NEW in real.read_text() and real.stat().st_mode & 0o777 == 0o640
    with pytest.raises(SpecError, match="changed while the proofs ran"):
        log.write(log.slot(None), OLD)


@pytest.mark.parametrize(
    ("old", "new", "edited"),
    [("- `", "* `", False), (" is at", "\n  is at", False), ("-1", "1", True)],
)
def test_formatting_is_not_an_edit(tmp_path, old, new, edited):
    (tmp_path / "log.md").write_text("## 1.0\n" + OLD.replace(old, new, 1))
    assert Changelog(tmp_path / "log.md").newest()[1].edited is edited


def test_a_block_of_format_1_still_opens(tmp_path):
    record = '{"format":1,"fingerprint":"f","rewards":{},"extraction":{},"claims":{"a":"1"}}'
    text = f"## 1.0\n<!-- rewardspec:begin -->\n- a\n<!-- rewardspec:end ed919ca4 {record} -->\n"
    (tmp_path / "log.md").write_text(text)
    release, block = Changelog(tmp_path / "log.md").newest()
    assert (release, block.citation.claims, block.edited) == ("1.0", {"a": "1"}, False)


@pytest.mark.parametrize(
    "words",
    ["<img src=x> [a](b) *c* _d_ snake_case", "a `` b ` <!-- rewardspec:end", "\\<b> &amp;"],
)
def test_a_sentence_stays_text(words):
    [inline] = MarkdownIt().parseInline(markdown.text(words))
    assert {x.type for x in inline.children} == {"text"}
    assert "".join(x.content for x in inline.children) == words
