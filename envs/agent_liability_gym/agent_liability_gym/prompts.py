"""What the policy is told. None of it depends on a matter's issues."""

from collections.abc import Mapping

from rewardspec_legal.liability.filings import MAX_FINDINGS
from rewardspec_legal.liability.options import CONSEQUENCES, REMEDIES
from rewardspec_legal.liability.schema import Matter

_ROLE = (
    "You are a lawyer working on a closed file. Use list_documents and read_document to read all "
    "of it; some documents have several pages."
)
_HAND_IN = "Draft with write_memo, and hand in with save_memo."

_MEMO_ALONE = (
    "Write the memorandum for a partner who has not read the file. For each real problem, give in "
    "one place what the record shows, with its own figures, dates and section numbers, why that "
    "matters, and what the client should do. Use your own words, and keep quotations short. Some "
    "things in the file look worrying and turn out to be in order: do not raise those as risks, "
    "but say briefly why each is not a concern. Name the client."
)


def _listed(options: Mapping[str, str]) -> str:
    return "\n".join(f"- {name}: {meaning}" for name, meaning in options.items())


_FINDINGS_AND_MEMO = f"""\
Review the file, file your findings, and write a risk memorandum.

Look for each requirement in a contract, policy or law that the facts in the file put to the test. \
File one finding for each with file_findings, whether it is a problem or turns out to be in order, \
up to {MAX_FINDINGS} in all. A right verdict of either kind earns credit, and a wrong one costs as \
much. A problem that the file does not bear out costs a little, so leave mere doubts and missing \
papers to the memorandum. If one requirement applies to several transactions, file once, and call \
it a problem if any of them fails it. A later finding on the same requirement replaces the earlier.

Each finding quotes the rule and the deciding fact, word for word: a sentence, clause or row of \
each. A problem also needs its main consequence and remedy from the lists below, and its figure: \
the amount by which the requirement is missed (days late or short, or dollars, units or percentage \
points over or under), not the sum at stake. Leave the figure out if nothing is missed by an amount.

A period starts on the day after the event. Days are calendar days unless the document says \
business days, which are Monday to Friday, with no holidays. A deadline on a weekend does not move.

Consequences:
{_listed(CONSEQUENCES)}

Remedies:
{_listed(REMEDIES)}

The memorandum is for a partner who has not read the file. Name the client. In your own words, \
state each problem with its figure, why it matters and what the client should do, and say briefly \
why each other point is in order."""


def system_prompt(matter: Matter) -> str:
    filing = ["Record your conclusions with file_findings."] if matter.key else []
    return " ".join([_ROLE, *filing, _HAND_IN])


def user_prompt(matter: Matter, guided: bool) -> str:
    """A LAB task's instructions stand alone, unguided."""
    guidance = [_FINDINGS_AND_MEMO if matter.key else _MEMO_ALONE] if guided else []
    names = f"Save your work as {' and '.join(matter.deliverables)}."
    return "\n\n".join([matter.instructions, *guidance, names])
