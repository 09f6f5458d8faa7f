"""Claims that relate two texts, or a text and its shape."""

import pytest

from support.proving import ROOT, load, reading_of, results, solver_proves

FILES = sorted((ROOT / "benchmarks/claims/two_texts").glob("*.py"))
REWARDS = r"""
def answer(text):
    match = re.search(r"<answer>(.*?)</answer>", text, re.S)
    return match[1].strip() if match else None
def between(text):
    start = text.find("<a>")
    end = text.find("</a>", start + 3)
    return text[start + 3 : end] if start >= 0 and end >= 0 else None
def common(a, b):
    shared = 0
    for x, y in zip(a, b):
        if x != y: break
        shared += 1
    return shared
def steps(text): return min(3, len(re.findall(r"Step \d+:", text)))
"""
# name: (what is assumed of the texts a, b and c, what follows)
TRUE = {
    "the first answer stays": ("answer(a) is not None", "answer(a + b) == answer(a)"),
    "a padded answer": ("'<' not in a + b", "answer(f'{a}<answer> {b}\\n</answer>') == b.strip()"),
    "a slice between finds": ("'<' not in a + b", "between(a + '<a>' + b + '</a>') == b"),
    "tags in order": (
        "'<y>' not in a",
        "f'{a}<x><y>{b}'.find('<x>') < f'{a}<x><y>{b}'.find('<y>')",
    ),
    "the last line": ("b.isalnum()", "(a + '\\n' + b + '\\n').strip().splitlines()[-1] == b"),
    "the last match": ("b.isdecimal()", "re.findall(r'\\d+', f'{a} {b}.')[-1] == b"),
    "matches only grow": ("True", "steps(a + b) >= steps(a)"),
    "words only grow": ("True", "len((a + b).split()) >= len(a.split())"),
    "two prefixes": ("a.startswith(b) and a.startswith(c) and len(b) <= len(c)", "c.startswith(b)"),
    "a common prefix only grows": ("True", "common(a + b, c) >= common(a, c)"),
    "a part stays a part": ("c in a", "c in 'A: ' + a + b"),
    "lowering twice": ("True", "('ok' in a.lower().lower()) == ('ok' in a.lower())"),
}


@pytest.mark.parametrize("name", TRUE)
def test_a_true_claim_is_proved(name):
    given, follows = TRUE[name]
    claim = f"@invariant\ndef claim(a: str, b: str, c: str):\n assume({given})\n return {follows}"
    assert solver_proves(reading_of(load(REWARDS + claim).claim), rounds=60, seconds=60)


@pytest.mark.slow
@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_the_benchmark_is_decided(file):
    verdicts = {name: result.verdict.value for name, result in results(file.read_text()).items()}
    assert verdicts == {x: "proved" if x.startswith("holds_") else "refuted" for x in verdicts}
    assert len(verdicts) == 6
