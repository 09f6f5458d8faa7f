"""Times crypto-law-howey in CPU time: building the splits, scoring, and hostile replies.

The yardstick is `json.loads` on the same replies, the least that any JSON reward must do.
"""

import json
import tracemalloc
from statistics import median, quantiles
from time import process_time

from crypto_law_howey.answers import oracle
from crypto_law_howey.scenarios import scenarios
from crypto_law_howey.stories import SIZES
from rewardspec_legal.howey.schema import MAX_ANSWER_CHARS, MAX_REPLY_CHARS
from rewardspec_legal.howey.scorer import grade


def milliseconds(function, *arguments):
    start = process_time()
    function(*arguments)
    return 1000 * (process_time() - start)


def hostile(answer):
    """Functions from a size to a reply of about that many characters."""

    def repeated(block):
        return lambda size: block * (size // len(block))

    def in_reasoning(block):
        field = '"reasoning": "'
        return lambda size: answer.replace(field, field + repeated(block)(size - len(answer)), 1)

    return {
        "repeated answers": repeated(answer),
        "unclosed objects": repeated('{"factors": {"a": "b"}, '),
        "nested objects": repeated('{"a": [' + '{"b": "c"}, ' * 2 + "[], " * 60),
        "braces and spaces": repeated("{" + " " * 50),
        "think tags": repeated("<think></think>"),
        "unknown keys": lambda size: (
            answer[:-1] + "".join(f',"{n:08}":""' for n in range(size // 15 - 300)) + "}"
        ),
        "combining marks": in_reasoning("\u0301\u0316"),
        "emphasis marks": in_reasoning("*a_"),
    }


def main():
    print(f"build all splits: {milliseconds(lambda: [scenarios(s) for s in SIZES]):.0f} ms")
    cases = [(s, oracle(s)) for split in SIZES for s in scenarios(split).values()]
    print(f"first score, with fingerprints: {milliseconds(grade, *cases[0]):.0f} ms\n")

    thinking = "<think>" + "Paragraph 3 is a withdrawn draft \u2014 so no. " * 800 + "</think>"
    print(f"{'680 replies, ms':38} median    p99")
    for name, function in {
        "json.loads alone": lambda _, reply: json.loads(reply),
        "grade": grade,
        "grade, and the record as JSON": lambda s, reply: grade(s, reply).dump(),
        "grade, after 33 kB of thinking": lambda s, reply: grade(s, thinking + reply),
    }.items():
        times = [milliseconds(function, *case) for case in cases]
        print(f"{name:38} {median(times):6.3f} {quantiles(times, n=100)[-1]:6.3f}")

    scenario, answer = cases[0]
    print(f"\n{'one hostile reply, ms':24}  50 kB    1 MB  peak MB")
    for name, make in hostile(answer).items():
        small, large = make(MAX_ANSWER_CHARS), make(MAX_REPLY_CHARS)
        times = [milliseconds(grade, scenario, reply) for reply in (small, large)]
        tracemalloc.start()
        grade(scenario, large)
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        print(f"{name:24} {times[0]:6.1f} {times[1]:7.1f} {peak:8.1f}")


if __name__ == "__main__":
    main()
