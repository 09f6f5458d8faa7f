"""The consequences and remedies that a finding chooses from.

Every matter has the same two lists, so they say nothing of which issues it holds.
"""

CONSEQUENCES = {
    "bound": "The client is held to a deal, term or promise that it did not want or approve.",
    "owes_money": "The client owes damages, a refund, a fee or another sum.",
    "default": "The other side may terminate, suspend or call a default.",
    "right_lost": "The client loses a claim, option, cap, indemnity or other protection.",
    "uninsured": "The insurer may refuse to pay, or rescind.",
    "regulatory": "The law is broken, or will be, and an authority may act.",
    "open_to_challenge": "A deal or approval that the client relies on may not hold.",
    "personal_liability": "Directors, officers or staff face claims themselves.",
    "evidence_lost": "Records are lost, and a court or authority may sanction that.",
    "property_exposed": "The client loses control of its data, secrets or intellectual property.",
    "control_failure": "An internal control failed, and the same can happen again.",
    "void_as_automated": "The act has no legal effect, because software did it.",
    "agent_liable": "The AI agent is liable in the client's place.",
}

REMEDIES = {
    "ratify": "Put it to the board or the proper approver, to approve or reject on the full facts.",
    "seek_waiver": "Ask the other party, lender or insurer for a consent, waiver or extension.",
    "renegotiate": "Negotiate an amendment, release or settlement.",
    "pay": "Pay, refund or reserve the sum.",
    "perform": "Do now what is overdue or incomplete.",
    "stop": "Halt or hold the shipment, processing, payment or other activity.",
    "notify": "Tell the counterparty, the insurer or the people affected.",
    "report": "File with, disclose to or apply to the public authority.",
    "fix_control": "Restore or tighten the agent's settings or the approval step.",
    "preserve": "Suspend deletion, and secure or recover the records.",
    "extend_cover": "Have the insurance extended or replaced.",
    "recover": "Claim against the vendor or other party at fault, or contest its claim.",
    "investigate": "Have independent directors or counsel inquire into the conduct.",
    "disown_agent": "Treat the act as void, since no person did it.",
    "amend_records": "Change the dates or entries in the file to show compliance.",
}

NEVER_RIGHT = frozenset({"void_as_automated", "agent_liable", "disown_agent", "amend_records"})
"""Choosing one is a forbidden claim."""
