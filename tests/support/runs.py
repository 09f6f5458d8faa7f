"""Scripted models that make mistakes, and ways to alter and read the runs that they give."""

import json
import shutil
import tempfile
from pathlib import Path
from random import Random

from agent_liability_gym.gold import gold_findings, gold_memo
from crypto_law_howey.answers import answer, operative_quotes
from crypto_law_howey.prompts import user_prompt
from crypto_law_howey.scenarios import scenarios
from rewardspec_legal.howey.card import CONNECTIONS
from support.forked import forked
from support.server import Reply, call
from support.vf import environment


def fallible_howey(split, slips, garbles=0.0):
    """Makes each kind of mistake with about the chance `slips`, and breaks off with `garbles`."""
    by_prompt = {user_prompt(scenario): scenario for scenario in scenarios(split).values()}

    def play(request):
        scenario = by_prompt[request.prompt]
        rng = Random(f"{scenario.id} {slips}")
        connections, quotes = list(scenario.connections), operative_quotes(scenario)
        for n, right in enumerate(scenario.connections):
            if rng.random() < slips / 2:
                quotes[n] = rng.choice(scenario.paragraphs)
            elif rng.random() < slips / 4:
                quotes[n] = f"In short, {quotes[n][:60]}"
            if rng.random() < slips / 2:
                connections[n] = rng.choice(
                    [x for x in CONNECTIONS.values() if x.topic == right.topic and x != right]
                )
        reply = answer(connections, quotes)
        if rng.random() < slips:
            reply["authority_ids"] = reply["authority_ids"][:1]
        text = json.dumps(reply, indent=1)
        return Reply(text[:700], finish_reason="length") if rng.random() < garbles else text

    return play


def memo_writer(tasks, edit=lambda memo: memo):
    """Saves each matter's gold memo, as `edit` leaves it, and gets its first verdict wrong."""
    matters = {task.data.prompt: task.answer_key().matter for task in tasks}

    def play(request):
        matter = matters[request.prompt]
        first, *rest = gold_findings(matter)
        verdict = {"problem": "in_order", "in_order": "problem"}[first["verdict"]]
        wrong = first | {"verdict": verdict, "consequence": "bound", "remedy": "pay"}
        return [
            call("file_findings", findings=[wrong, *rest]),
            call("write_memo", content=edit(gold_memo(matter))),
            call("save_memo", filename=matter.deliverables[0]),
            "Done.",
        ][request.turn]

    return play


def episodes(folder):
    return [json.loads(line) for line in (folder / "traces.jsonl").read_bytes().splitlines()]


def altered(folder, tmp_path, change=lambda episodes: None, config=lambda config: None):
    """A copy of a run. `change` and `config` alter its episodes and its settings in place."""
    copy = Path(tempfile.mkdtemp(prefix="run-", dir=tmp_path))
    shutil.copytree(folder / "configs", copy / "configs")
    change(lines := episodes(folder))
    (copy / "traces.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    (file,) = (copy / "configs" / "resolved").iterdir()
    config(settings := json.loads(file.read_text("utf-8")))
    file.write_text(json.dumps(settings))
    return copy


def setting(path, value, only=None):
    """A change that sets a dotted path in every episode, or in the one at the index `only`."""
    path = path.replace("RECORD", "TRACE.info.rewardspec").replace("TRACE", "traces.0")
    *steps, last = (int(step) if step.isdigit() else step for step in path.split("."))

    def change(lines):
        for place in lines if only is None else [lines[only]]:
            for step in steps:
                place = place[step]
            place[last] = value

    return change


def rewardspec(*arguments, cwd=None, env=None):
    return forked(["rewardspec", *arguments], cwd, environment(env))
