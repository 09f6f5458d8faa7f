"""Fuzzes the solver path with claims whose truth is known from running them.

No concrete search takes part, so nothing can hide a false proof. For a long run:

    cd tests && uv run python -m support.fuzzer CLAIMS [--text] [--murky SHARE] [--first SEED]
"""

import argparse
import contextlib
import itertools
import math
import signal
import sys
import warnings
from collections import Counter
from random import Random
from unittest import mock

from rewardspec.processes import cores, each_in_child
from rewardspec.prover.logic import smt, solver
from rewardspec.prover.logic.lemmas import regular
from support import murky_programs, programs, proving

GUARDED = """
def g(*args):
    try:
        return f(*args)
    except Exception:
        return 0
"""
BATCH = 5
BUDGET = {"rounds": 8, "seconds": 1}


def pin(name, annotation, source):
    """Conditions that hold only for this argument, or for one that differs by a zero's sign."""
    if source == "nan":
        return [f"{name} != {name}"]
    if annotation.startswith("list["):
        items = [
            repr(item) if "Row" not in annotation else f"Row{item}"
            for item in eval(source, _LITERALS)
        ]
        inner = [pin(f"{name}[{k}]", annotation[5:-1], item) for k, item in enumerate(items)]
        return [f"len({name}) == {len(items)}", *itertools.chain(*inner)]
    if annotation.startswith("dict["):
        return [f"list({name}.items()) == {list(eval(source).items())}"]
    return [f"{name} == {source}"]


_LITERALS = {"nan": math.nan, "inf": math.inf, "Row": lambda *fields: fields}


class Endless(BaseException):
    """A program adds to the list that it loops over."""


def give_up(number, frame):
    raise Endless


def outcome(module, arguments):
    before = signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.3, 0.1)
    try:
        with warnings.catch_warnings(action="ignore"):
            return eval(f"f({', '.join(arguments)})", vars(module))
    except Exception as error:
        return type(error)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def claims_for(program, random):
    """(body, truth) for claims about the program. Each false one has a witness that was just run."""
    module = proving.load(program.support + program.source)
    names, types = list(program.parameters), list(program.parameters.values())
    call = ", ".join(names)
    finite = set(types) <= set(programs.FINITE)
    if finite:
        inputs = list(
            itertools.product(*({programs.value(random, t) for _ in range(300)} for t in types))
        )
        inputs.sort()
    else:
        inputs = [[programs.value(random, t) for t in types] for _ in range(40)]
    runs = [(arguments, outcome(module, arguments)) for arguments in inputs]
    runs = [
        (a, r)
        for a, r in runs
        if isinstance(r, type | float) or (isinstance(r, int) and abs(r) <= 10**400)
    ]
    numbers = [(a, r) for a, r in runs if not isinstance(r, type)]
    for arguments, result in random.sample(numbers, min(2, len(numbers))) + random.sample(
        runs, min(1, len(runs))
    ):
        pins = " and ".join(itertools.chain(*map(pin, names, types, arguments)))
        if isinstance(result, type):
            error = (
                "json.JSONDecodeError" if result.__name__ == "JSONDecodeError" else result.__name__
            )
            caught = f"assume({pins})\ntry:\n    f({call})\nexcept {error}:\n    return False\n"
            yield caught + "except Exception:\n    pass\nreturn True", False
        else:
            same = "r != r" if result != result else f"r == {result!r}"
            same += f" and isinstance(r, float) is {isinstance(result, float)}"
            yield (
                f"assume({pins})\ntry:\n    r = f({call})\nexcept Exception:\n    return True\nreturn not ({same})",
                False,
            )
    if len(numbers) < len(runs):
        yield f"f({call})\nreturn True", False
    ordered = [r for _, r in numbers if r == r]
    if ordered:
        yield f"return not g({call}) >= {max(ordered)!r}", False
        yield f"return not g({call}) <= {min(ordered)!r}", False
        if finite and len(runs) == len(inputs):
            yield f"return not g({call}) > {max(*ordered, 0)!r}", True
    if numbers:
        yield from _about_two_inputs(module, program, random, numbers)
    if numbers and "str" in types:
        yield from _about_a_longer_text(module, program, random, numbers)


def _about_a_longer_text(module, program, random, numbers):
    """What adding to a text does, assuming only a little of what is true of the witness."""
    names, k = list(program.parameters), list(program.parameters.values()).index("str")
    word = repr(random.choice(programs.WORDS))
    form = random.choice(
        ["P + q", "q + P", f"P + {word} + q", f"{word} + P", "'<a>' + P + '</a>' + q"]
    )
    longer = form.replace("P", names[k])
    for arguments, first in random.sample(numbers, min(2, len(numbers))):
        values = {names[k]: eval(arguments[k]), "q": eval(programs.value(random, "str"))}
        second = outcome(module, [*arguments[:k], repr(eval(longer, values)), *arguments[k + 1 :]])
        if isinstance(second, int | float) and first == first and second == second:
            tests = [
                f"({random.choice(programs.WORDS)!r} in {name})" for name in (names[k], "q") * 2
            ]
            known = " and ".join(f"{test} is {eval(test, values)}" for test in tests)
            before, after = (
                ", ".join([*names[:k], x, *names[k + 1 :]]) for x in (names[k], longer)
            )
            happens = f"g({before}) == {first!r} and g({after}) == {second!r}"
            yield f"#str\nassume({known})\nreturn not ({happens})", False


def _about_two_inputs(module, program, random, numbers):
    names, types = list(program.parameters), list(program.parameters.values())
    k = random.randrange(len(names))
    other = ", ".join("q" if j == k else name for j, name in enumerate(names))
    relation = f"{names[k]} <= q"
    if types[k].startswith(("list", "tuple")) and programs.TYPES[types[k]] == "nums":
        relation = f"len(q) == len({names[k]}) and all(a <= b for a, b in zip({names[k]}, q))"
    elif programs.TYPES[types[k]] not in ("num", "int", "bool"):
        relation = "True"
    seen = set()
    for arguments, first in numbers * 2:
        changed = programs.value(random, types[k])
        if types[k] in ("Unit", "Signed") and random.random() < 0.5:
            changed = repr(math.nextafter(float(arguments[k]), 1))
        second = outcome(module, [*arguments[:k], changed, *arguments[k + 1 :]])
        values = {names[k]: eval(arguments[k], vars(module)), "q": eval(changed, vars(module))}
        if isinstance(second, int | float) and eval(relation, values):
            seen.add(
                "<"
                if first < second
                else ">"
                if first > second
                else "=="
                if first == second
                else None
            )
            if first == second and values["q"] != values[names[k]]:
                seen.add("tie")
    for sign in random.sample(sorted(seen - {None, "=="}), min(2, len(seen - {None, "=="}))):
        extra, sign = (f" and q != {names[k]}", "==") if sign == "tie" else ("", sign)
        yield (
            f"#{types[k]}\nassume({relation}{extra})\nreturn not g({', '.join(names)}) {sign} g({other})",
            False,
        )


def try_program(seed, text, murky=0):
    """Counts of what happened, and the source of each claim that was wrongly proved."""
    random = Random(f"{seed} {text}")
    is_murky = Random(seed).random() < murky
    program = (murky_programs if is_murky else programs).Program(random, text)
    parameters = ", ".join(
        f"{name}: {annotation}" for name, annotation in program.parameters.items()
    )
    counts, wrong, made = Counter(), [], []
    try:
        claims = list(claims_for(program, random))
    except Endless:
        return counts, wrong
    for k, (body, truth) in enumerate(claims):
        extra = f", q: {body.splitlines()[0][1:]}" if body.startswith("#") else ""
        lines = "".join(f"    {line}\n" for line in body.splitlines())
        made.append((f"@invariant\ndef claim{k}({parameters}{extra}):\n{lines}", truth))
    module = proving.load(
        program.support + program.source + GUARDED + "".join(source for source, _ in made)
    )
    for k, (source, truth) in enumerate(made):
        reading = proving.reading_of(getattr(module, f"claim{k}"))
        proved = proving.solver_proves(reading, **BUDGET)
        has_gap = not all(gap.is_guess for gap in reading.unsupported)
        rough = proving.rough_readings_of(getattr(module, f"claim{k}"), 0.5) if has_gap else []
        if not proved and any(proving.solver_proves(x, **BUDGET) for x in rough):
            proved = True
            counts["proved on a rough reading"] += 1
        counts["claims"] += 1
        counts[
            "false claims"
            if not truth
            else "true claims, proved"
            if proved
            else "true claims, not proved"
        ] += 1
        # A loop's guessed bound is always a gap, which it is for the solver to close.
        counts["read with no gap"] += not has_gap
        counts["read roughly with no gap"] += any(
            all(gap.is_guess for gap in each.unsupported) for each in rough
        )
        gaps = [gap for each in (reading, *rough) for gap in each.unsupported]
        crashes = [gap.cause for gap in gaps if gap.cause.startswith("the prover failed")]
        if (proved and not truth) or crashes:
            counts["crashes" if crashes else "false proofs"] += 1
            wrong.append(f"# seed {seed} {crashes or 'FALSE PROOF'}\n{program.source}{source}")
    return counts, wrong


# Many small searches find more than a few long ones.
@mock.patch.multiple(solver, MAX_LEMMAS=300, EFFORT=100_000, ORDER_ROUNDS=1)
@mock.patch.object(regular, "STEPS", 10_000)
def try_programs(seeds, text, murky=0):
    counts, wrong = Counter(), []
    for seed in seeds:
        more, found = try_program(seed, text, murky)
        counts += more
        wrong += found
    return counts, wrong


def fuzz(claims, text=False, first=0, workers=None, until_wrong=False, murky=0):
    """Try at least this many claims, in batches of programs that each get a process."""
    smt.warm_up()
    try_programs([first], text=True)  # imports and caches are then paid for once
    counts, wrong = Counter(), []
    starts = range(first, first + claims, BATCH)
    jobs = [
        lambda start=start: try_programs(range(start, start + BATCH), text, murky)
        for start in starts
    ]
    with contextlib.closing(each_in_child(jobs, workers or cores(), 300)) as answers:
        for position, answer in answers:
            if isinstance(answer, Exception):
                answer = Counter(["batches lost"]), [f"# seeds from {starts[position]}: {answer!r}"]
            counts += answer[0]
            wrong += answer[1]
            print(dict(counts), *answer[1], sep="\n", file=sys.stderr, flush=True)
            if counts["claims"] >= claims or (until_wrong and counts["false proofs"]):
                break
    return counts, wrong


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("claims", type=int)
    parser.add_argument("--text", action="store_true", help="programs that handle strings")
    parser.add_argument(
        "--murky", type=float, default=0.3, help="the share of programs that do what has no model"
    )
    parser.add_argument("--first", type=int, default=0, help="the first program's seed")
    parser.add_argument("--workers", type=int)
    counts, wrong = fuzz(**vars(parser.parse_args()))
    print(*wrong, dict(counts), sep="\n")
    sys.exit(bool(wrong))
