"""The authority card: the closed universe of law and vocabulary that every model is shown."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, get_args

FactorName = Literal[
    "investment_of_money", "common_enterprise", "expectation_of_profits", "efforts_of_others"
]
Label = Literal["satisfied", "not_satisfied", "unclear"]
Conclusion = Literal["investment_contract", "not_investment_contract", "indeterminate"]

FACTORS: tuple[FactorName, ...] = get_args(FactorName)
LABELS: tuple[Label, ...] = get_args(Label)
CONCLUSIONS: tuple[Conclusion, ...] = get_args(Conclusion)

AS_OF = "October 2026"

AUTHORITIES = {
    "howey": "SEC v. W.J. Howey Co., 328 U.S. 293 (1946). The test: money, a common enterprise, "
    "and profits expected 'solely' from the efforts of others.",
    "joiner": "SEC v. C.M. Joiner Leasing Corp., 320 U.S. 344 (1943). The way a thing is offered "
    "decides its character, so it is judged as what it was represented to be.",
    "tcherepnin": "Tcherepnin v. Knight, 389 U.S. 332 (1967). Economic reality prevails over form.",
    "forman": "United Housing Foundation v. Forman, 421 U.S. 837 (1975). One who buys to use or "
    "consume does not invest for profit.",
    "daniel": "Teamsters v. Daniel, 439 U.S. 551 (1979). A compulsory, noncontributory pension is "
    "not an investment: an investor gives up something specific for the interest.",
    "edwards": "SEC v. Edwards, 540 U.S. 389 (2004). A fixed return can be a profit.",
    "turner": "SEC v. Glenn W. Turner Enterprises, 474 F.2d 476 (9th Cir. 1973). Relaxes "
    "Howey's 'solely': some effort by investors changes nothing if the essential efforts are the promoter's.",
    "williamson": "Williamson v. Tucker, 645 F.2d 404 (5th Cir. 1981). Control that investors "
    "cannot really use does not count.",
    "revak": "Revak v. SEC Realty Corp., 18 F.3d 81 (2d Cir. 1994). Horizontal commonality "
    "requires pooling.",
    "life_partners": "SEC v. Life Partners, 87 F.3d 536 (D.C. Cir. 1996). Work done before the "
    "purchase, with only ministerial work after it, is not enough.",
    "mutual_benefits": "SEC v. Mutual Benefits, 408 F.3d 737 (11th Cir. 2005). Declines to follow "
    "Life Partners.",
    "telegram": "SEC v. Telegram Group, 448 F. Supp. 3d 352 (S.D.N.Y. 2020). Preliminary "
    "injunction: a presale and its planned resales were likely one offering.",
    "kik": "SEC v. Kik Interactive, 492 F. Supp. 3d 169 (S.D.N.Y. 2020). Summary judgment: the "
    "sale of Kin was a sale of investment contracts.",
    "lbry": "SEC v. LBRY, No. 21-cv-260-PB (D.N.H. Nov. 7, 2022). A working use does not by "
    "itself defeat an expectation of profit.",
    "ripple": "SEC v. Ripple Labs, 682 F. Supp. 3d 308 (S.D.N.Y. 2023). Institutional sales were "
    "investment contracts and blind exchange sales were not. Appeals dismissed August 2025.",
    "terraform": "SEC v. Terraform Labs, 684 F. Supp. 3d 170 (S.D.N.Y. 2023). On a motion to "
    "dismiss, rejected Ripple's line between direct and exchange buyers.",
}


CONVENTIONS = (
    "Judge the issuer's own offering, as it stood when it was made. Terms replaced before it "
    "opened, terms for a later offering and drafts that nobody outside saw do not count. Trading "
    "on a secondary market, on which ripple and terraform differ, is not in issue.",
    "A gain or future work that the issuer promised to those who took part counts, even if the "
    "promise was broken.",
    "Substance prevails over form. A disclaimer, a slogan, a right that exists only on paper, or a "
    "name such as utility token, gift or personal account, does not undo what really happened.",
    "Money includes crypto, services given in exchange, pay given up and assets put at risk. It "
    "does not include network fees paid to others, or anything done before a reward was announced.",
    "A common enterprise means horizontal commonality: pooled assets or shared results, either of "
    "which is enough here, though revak speaks of both together. A "
    "common "
    "promoter, vertical commonality or a common market price is not enough.",
    "Expected profit is judged objectively, by what the issuer and those speaking for it held out. "
    "A holder's private motive and a stranger's hype do not count. A rise in price is profit, "
    "with or without income, and a real use does not cancel a gain that was also held out.",
    "The efforts of others are the essential managerial or entrepreneurial work on which the "
    "value to holders depends. Only work still to come at the time of the offering counts: this "
    "simplifies life_partners and rejects mutual_benefits. Holders' votes count only if they can really "
    "be used.",
    "Only the investment-contract test is in issue: not whether the thing is a note or some other "
    "security, nor any statutory exclusion. Later events count as evidence of how things stood.",
    "Judge each factor on its own facts, even where another fails. A factor is unclear only where "
    "the record shows that the fact which would decide it is missing, or that equally placed sources "
    "contradict each other on it. A gap that later evidence fills is no gap, and nor is silence on "
    "the factor's other topics.",
)
"""Courts differ on some of these points. A key may turn on one only as it is fixed here."""


@dataclass(frozen=True)
class Topic:
    """One question of fact that can decide a factor. Its id names the fact when it is missing."""

    id: str
    factor: FactorName
    satisfied: tuple[str, str, str]
    """A connection's id, its meaning, and the ids of the authorities that support it."""
    not_satisfied: tuple[str, str, str]
    unclear: tuple[str, str, str]
    """Its authority is the one that states the test."""

    def connection(self, label: Label) -> "Connection":
        name, meaning, authorities = getattr(self, label)
        return Connection(name, meaning, tuple(authorities.split()), label, self)


@dataclass(frozen=True)
class Connection:
    """A link from a kind of fact to a factor's label."""

    id: str
    meaning: str
    authorities: tuple[str, ...]
    label: Label
    topic: Topic


TOPICS = (
    Topic(
        "price_paid",
        "investment_of_money",
        ("paid_for_tokens", "holders give money, crypto or services in exchange", "howey kik"),
        (
            "received_free",
            "the tokens are given away, with nothing asked in return",
            "daniel howey",
        ),
        ("payment_unknown", "it is open whether holders give anything in exchange", "howey"),
    ),
    Topic(
        "wages_forgone",
        "investment_of_money",
        ("gave_up_wages", "workers choose to give up pay for the tokens", "howey tcherepnin"),
        ("noncontributory_benefit", "workers get them automatically and give up no pay", "daniel"),
        ("wage_tradeoff_unknown", "it is open whether workers give up pay", "daniel"),
    ),
    Topic(
        "deposit_risk",
        "investment_of_money",
        ("assets_put_at_risk", "holders commit assets that they can lose", "howey tcherepnin"),
        ("nothing_put_at_risk", "their assets stay safely in their own hands", "daniel howey"),
        ("risk_unknown", "it is open whether taking part puts their assets at risk", "howey"),
    ),
    Topic(
        "custody_of_assets",
        "common_enterprise",
        ("assets_pooled", "proceeds or backing assets go into one fund", "revak kik telegram"),
        ("assets_segregated", "they are kept apart by holder, or no fund exists", "revak"),
        ("pooling_unknown", "it is open how they are kept", "revak"),
    ),
    Topic(
        "allocation_of_results",
        "common_enterprise",
        ("results_shared", "holders share the whole venture's gains and losses", "howey revak"),
        ("results_individual", "each holder's result depends on that holder's own unit", "revak"),
        ("sharing_unknown", "it is open how results are allocated", "revak"),
    ),
    Topic(
        "marketing_message",
        "expectation_of_profits",
        (
            "marketed_for_gain",
            "the issuer promotes a rise in price or another way to make money",
            "joiner kik telegram lbry",
        ),
        ("marketed_for_use", "it promotes only use or enjoyment, and holds out no gain", "forman"),
        ("marketing_unknown", "it is open what the issuer held out", "joiner"),
    ),
    Topic(
        "return_terms",
        "expectation_of_profits",
        ("income_promised", "holders are promised a fixed or variable return", "edwards"),
        ("gain_ruled_out", "the terms allow neither income nor resale at a gain", "forman"),
        ("return_unknown", "it is open whether the terms allow a return", "edwards"),
    ),
    Topic(
        "who_operates",
        "efforts_of_others",
        ("promoter_operates", "the promoter does the essential work of running it", "howey turner"),
        ("holders_operate", "the holders do that work themselves", "howey williamson"),
        ("operator_unknown", "it is open who does it", "turner"),
    ),
    Topic(
        "voting_power",
        "efforts_of_others",
        ("control_nominal", "holders' votes or powers have no real force", "williamson turner"),
        ("control_real", "those votes or powers really control management", "williamson"),
        ("control_unknown", "it is open what force they have", "williamson"),
    ),
    Topic(
        "remaining_work",
        "efforts_of_others",
        ("development_remains", "the promoter has still to build what matters", "telegram kik"),
        ("only_ministerial_work", "it has only routine tasks left, or none", "life_partners"),
        ("remaining_work_unknown", "it is open what the promoter has left to do", "life_partners"),
    ),
)

CONNECTIONS = {c.id: c for topic in TOPICS for c in map(topic.connection, LABELS)}

SUCCESSORS = {
    "no_return_offered": "gain_ruled_out",
    "held_for_gain": "marketed_for_gain",
    "held_to_consume": "marketed_for_use",
    "purpose_unknown": "marketing_unknown",
}
"""Connections that are off the card, though scenario files and exported prompts may name them."""

_PURPOSE = Topic(
    "holder_purpose",
    "expectation_of_profits",
    ("held_for_gain", "holders' own purpose is to gain from a rise in price", "lbry"),
    ("held_to_consume", "their purpose is to use the token", "forman"),
    ("purpose_unknown", "it is open why they hold it", "forman"),
)
_NO_RETURN = replace(
    CONNECTIONS["gain_ruled_out"],
    id="no_return_offered",
    meaning="the terms give only goods, services or face value",
)

KNOWN_CONNECTIONS = CONNECTIONS | {c.id: c for c in (_NO_RETURN, *map(_PURPOSE.connection, LABELS))}
MISSING_FACTS = {c.topic.id: c.topic for c in KNOWN_CONNECTIONS.values()}


def decide(labels: Iterable[Label]) -> Conclusion:
    """The decision rule."""
    seen = set(labels)
    if "not_satisfied" in seen:
        return "not_investment_contract"
    return "indeterminate" if "unclear" in seen else "investment_contract"


def missing_facts(connections: Iterable[Connection]) -> list[str]:
    """The fact that each unclear factor lacks."""
    return [connection.topic.id for connection in connections if connection.label == "unclear"]


def deciding(connections: Iterable[Connection]) -> list[Connection]:
    """Those that decide the conclusion: the unsatisfied, or else the unclear, or else all."""
    connections = list(connections)
    label = LABELS[CONCLUSIONS.index(decide(c.label for c in connections))]
    return [connection for connection in connections if connection.label == label]
