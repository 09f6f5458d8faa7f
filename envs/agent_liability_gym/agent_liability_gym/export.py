"""The files of a matter with every blank filled in, in the format that it came from."""

import json
from collections import defaultdict
from collections.abc import Mapping

import tomli_w

from agent_liability_gym.anchored import Brief
from agent_liability_gym.keyed import FILE
from agent_liability_gym.marks import ARGUABLE
from rewardspec_legal.liability.key import Key, Place, letters
from rewardspec_legal.liability.schema import Anchors, Matter


def files_of(matter: Matter) -> dict[str, str]:
    brief = Brief(
        title=matter.title,
        entity=matter.entity,
        deliverable=matter.deliverables[0],
        instructions=matter.instructions,
    ).model_dump(mode="json")
    if matter.key:
        documents = _marked(matter.documents, matter.key)
        files = {FILE: tomli_w.dumps(brief | {"format": 2, "issues": _issues(matter.key)})}
    else:
        documents = dict(matter.documents)
        key = Anchors.model_validate({"issues": matter.issues, "must_not_say": matter.must_not_say})
        tables = {"task.json": brief, "anchors.json": key.model_dump(mode="json")}
        files = {n: json.dumps(t, indent=2, ensure_ascii=False) + "\n" for n, t in tables.items()}
    return files | {f"documents/{name}": text for name, text in documents.items()}


def _issues(key: Key) -> dict[str, object]:
    return {
        issue.id: {
            "problem": str(issue.live).lower(),
            "figures": [repr(figure) for figure in issue.figures],
            "consequences": issue.consequences,
            "remedies": issue.remedies,
            "finding" if issue.live else "clearance": issue.statement,
        }
        for issue in key.issues
    }


def _marked(documents: Mapping[str, str], key: Key) -> dict[str, str]:
    labels: dict[Place, list[str]] = defaultdict(list)
    groups = {f"{issue.id}.rule": issue.rules for issue in key.issues}
    groups |= {f"{issue.id}.fact": issue.facts for issue in key.issues}
    for label, places in (groups | {ARGUABLE: key.arguable}).items():
        for place in places:
            labels[place].append(label)
    marked = dict(documents)
    for place in sorted(labels, key=lambda place: -place.start):
        text = marked[place.document]
        at = text.index(place.text)
        while len(letters(text[:at])) < place.start:  # the same words, earlier in the document
            at = text.index(place.text, at + 1)
        mark = f"[[{' '.join(labels[place])}| {place.text}]]"
        marked[place.document] = text[:at] + mark + text[at + len(place.text) :]
    return marked
