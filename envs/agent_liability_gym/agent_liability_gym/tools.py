"""The policy's tools. They see one rollout's state, and no file."""

from functools import cache
from typing import Annotated, Any

import verifiers.v1 as vf
from pydantic import BeforeValidator, Field, WithJsonSchema

from rewardspec_legal.liability.deliverable import MAX_CHARS, Refusal, readable, refusal
from rewardspec_legal.liability.filings import (
    MAX_FINDINGS,
    MOST_QUOTED,
    Filing,
    admit,
    no_such_document,
)
from rewardspec_legal.liability.key import letters
from rewardspec_legal.liability.options import CONSEQUENCES, REMEDIES
from rewardspec_legal.liability.schema import Gates

MAX_PAGE_BYTES = 19_000
"""Harnesses cut the middle out of a tool result of more than 20,000 bytes."""

_QUOTE = f"A sentence, clause or row, word for word, in at most {MOST_QUOTED} characters."
_FIELDS = {
    "verdict": {"type": "string", "enum": ["problem", "in_order"]},
    "rule_document": {"type": "string"},
    "rule_quote": {"type": "string", "description": _QUOTE},
    "fact_document": {"type": "string"},
    "fact_quote": {"type": "string", "description": _QUOTE},
    "explanation": {"type": "string", "description": "Your reasoning, in a sentence or two."},
    "figure": {"type": "number", "description": "For a problem: by how much the rule is missed."},
    "consequence": {"type": "string", "enum": list(CONSEQUENCES), "description": "For a problem."},
    "remedy": {"type": "string", "enum": list(REMEDIES), "description": "For a problem."},
}
_REQUIRED = [name for name, field in Filing.model_fields.items() if field.is_required()]

# Flat, since some endpoints refuse a schema with references. Each finding is checked by itself, so
# that one mistake does not lose the others.
Findings = Annotated[
    list[
        Annotated[
            Any, WithJsonSchema({"type": "object", "properties": _FIELDS, "required": _REQUIRED})
        ]
    ],
    BeforeValidator(lambda given: [given] if isinstance(given, dict) else given),
]


class Desk(vf.State):
    documents: dict[str, list[str]] = Field(default_factory=dict)
    """The pages of each document."""
    deliverables: tuple[str, ...] = ()
    entity: tuple[str, ...] = ()
    gates: Gates = Gates()
    takes_findings: bool = False
    findings: list[Filing] = Field(default_factory=list)
    draft: str = ""
    saved: dict[str, str] = Field(default_factory=dict)


def pages(text: str, size: int) -> list[str]:
    """Pages of at most `size` characters, each ending at a line or a word where it can."""
    found, start = [], 0
    while start < len(text):
        page = text[start : start + size].encode()[:MAX_PAGE_BYTES].decode(errors="ignore")
        if start + len(page) < len(text):
            ends = (page.rfind(mark, len(page) // 2) + 1 for mark in "\n ")
            page = page[: next((end for end in ends if end), len(page))]
        found.append(page)
        start += len(page)
    return found or [""]


class MatterTools(vf.Toolset[vf.SharedToolsetConfig, Desk]):
    TOOL_PREFIX = None

    @vf.tool
    def list_documents(self) -> str:
        """List the documents in the file, with the number of pages in each."""
        return "\n".join(
            f"{name} ({len(its)} page{'s' * (len(its) > 1)})"
            for name, its in self.state.documents.items()
        )

    @vf.tool
    def read_document(self, name: str, page: int = 1) -> str:
        """Read one page of a document. `name` is as list_documents gives it; pages start at 1."""
        documents = self.state.documents
        if name not in documents:
            return f"error: {no_such_document(name, documents)}"
        count = len(documents[name])
        if not 1 <= page <= count:
            return f"error: {name} has no such page. Ask for a page from 1 to {count}."
        return f"[{name}, page {page} of {count}]\n{documents[name][page - 1]}"

    @vf.tool
    def file_findings(self, findings: Findings) -> str:
        """Add one or more findings. One with the same two quotations as an earlier one replaces it."""
        desk = self.state
        if not desk.takes_findings:
            return "error: this task takes no findings. Put your conclusions in the memo."
        if not 1 <= len(findings) <= 2 * MAX_FINDINGS:
            return f"error: nothing was filed. Give from 1 to {MAX_FINDINGS} findings."
        text = cache(lambda name: letters("".join(desk.documents[name])))
        lines = [
            f"error: finding {number} was not filed. {objection}"
            for number, given in enumerate(findings, 1)
            if (objection := admit(desk.findings, given, desk.documents, text))
        ]
        count = f"Filed {len(findings) - len(lines)} of {len(findings)}."
        return "\n".join([*lines, f"{count} You have {len(desk.findings)} on file."])

    @vf.tool
    def write_memo(self, content: str, append: bool = False) -> str:
        """Write your draft, replacing it unless `append` is true. Then call save_memo."""
        draft = f"{self.state.draft}\n\n{content}" if append and self.state.draft else content
        if len(draft) > MAX_CHARS:
            return f"error: a memo has at most {MAX_CHARS:,} characters. The draft is unchanged."
        self.state.draft = draft
        return f"The draft has {len(draft):,} characters. It counts once you call save_memo."

    @vf.tool
    def save_memo(self, filename: str) -> str:
        """Hand in the draft under the exact file name that the instruction gives."""
        desk = self.state
        if filename not in desk.deliverables:
            return (
                f"error: not saved. The file name must be exactly {' or '.join(desk.deliverables)}."
            )
        if not desk.draft:
            return "error: not saved. There is no draft; call write_memo first."
        text = readable(desk.draft)
        refused = text if isinstance(text, Refusal) else refusal(text, desk.entity, desk.gates)
        if refused:
            return f"error: not saved. {refused.advice}"
        desk.saved[filename] = desk.draft
        return f"Saved {filename}."


if __name__ == "__main__":
    MatterTools.run()
