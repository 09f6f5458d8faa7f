"""What the prover knows of a prompt once a chat template has made one text of it."""

import os
import re
from collections.abc import Callable

from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.string_terms import concatenate, contains
from rewardspec.prover.python.state.constants import lower
from rewardspec.prover.python.state.machine import Machine
from rewardspec.prover.python.state.values import Rec, Seq, Str, Value
from rewardspec.prover.python.types import iteration
from rewardspec.prover.python.types import sequences as sq
from rewardspec.prover.python.types.strings import need_text
from rewardspec.trainers import chat_templates

_TAGGED = re.compile(r"<\w+>.*</\w+>", re.DOTALL)


def in_template(m: Machine, template: Value, asked: Value, any_text: Callable[[], Value]) -> Value:
    assert isinstance(template, Rec)
    fields = (lower(m, each) for each in template.fields.values())
    opening = chat_templates.Template(*fields).opening("assistant")
    m.notes[f"the prompt's text holds {opening!r}, as its chat template writes it"] = None
    text, turn = need_text(m, any_text()), t.text(opening)
    text = t.ite(contains(text, turn), text, concatenate(text, turn))
    if examples := _examples_in(m, asked):
        m.notes["the prompt's text holds the markup that all prompts of the data share"] = None
        text = concatenate(need_text(m, any_text()), concatenate(t.text(examples), text))
    return Str(text)


def _examples_in(m: Machine, prompt: Value) -> str:
    """Of a choice among known prompts: from the first tag to the last, in what all begin with.

    A reward that gets prompt and reply as one text may count on finding the instructions' example.
    """
    contents = [prompt]
    if isinstance(messages := m.view(prompt), Seq):
        entries = (x for each in sq.known(messages.parts) or () for x in _entries(m, each))
        contents = [iteration.entry_part(each, 1) for each in entries]
    known = (x.term for x in contents if isinstance(x, Str) and t.is_choice(x.term))
    shared = (os.path.commonprefix(_constants(each)) for each in known)  # noqa: RUF071 - texts
    return max((x for each in shared for x in _TAGGED.findall(each)), key=len, default="")


def _entries(m: Machine, message: Value) -> list[Value]:
    content = m.view(message)
    return (
        sq.known(content.parts) or [] if isinstance(content, Seq) and content.kind is dict else []
    )


def _constants(choice: t.Term) -> list[str]:
    sides = choice.args[1:]
    return [x for side in sides for x in _constants(side)] if sides else [t.value_of(choice)]
