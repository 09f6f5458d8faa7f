"""How English signals a verdict, a denial or an instruction, in any matter."""


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


CLEAR = (
    "not a|an concern|issue|problem|risk|worry|breach|exposure|finding",
    "not a|an real|live|material|legal|current|separate|genuine concern|issue|problem|risk",
    "not concerns|issues|problems|risks|concerning|problematic|worrying",
    "neither|none .. is|are a|an concern|issue|problem|risk|worry",
    "not of concern",
    "no concern*|issue|issues|problem|problems|worry|risk|exposure",
    "no real|live|material|legal|further concern*|issue|issues|problem|problems|risk|exposure",
    "no cause|reason|need for|to concern|worry|alarm",
    "not raise|present|pose|create a|an|any concern*|issue*|problem*|risk*",
    "non issue|issues",
    "nonissue*",
    "in order",
    "in good order",
    "no action .. needed|required|necessary",
    "need|needs|require|requires no action|fix*|change|attention",
    "not need fixing|attention",
    "nothing to fix|remedy|escalate|worry|flag",
    "is|are|was|were fine|harmless|unproblematic|unobjectionable",
    "checks|check out",
    "red herring*",
    "false alarm*",
    "need not worry|concern|trouble",
    "look*|seem*|appear* .. but is|are not",
    "not need|require|call|warrant .. action|remedy|escalation",
    "no further action",
    "nothing to do|report|correct here|about|on",
    "is|was|been|but|now cured",
)
"""Says that something is no concern."""

CLEAR_TITLE = (
    "cleared|fine|ok|okay|sound|compliant|dismissed|satisfactory",
    "not raised|flagged|escalated|pursued",
    "no action",
    "ruled out",
    "went|did right",
    "not to worry",
)
"""Says so in a heading or a table's cell."""

BEFORE_A_TITLE = _set(
    ", and all is are was were looks be but what we it items matters points issues"
)
"""After any other word, as in "a regulatory fine", one word of a CLEAR_TITLE is no verdict."""

AFTER_A_VERDICT = _set(
    """, here arises arise arose remains remain exists results follows today itself now needed
    required necessary whatever whatsoever despite given identified found"""
)
"""With any other content word after it, as in "no risk summary", a CLEAR is part of a name."""

BEFORE_AN_ANSWER = _set(
    ", a answer short brief probably almost certainly very likely unfortunately"
)

COUNTS = _set("two three four five six several some other following")
THINGS = _set("things matters points items issues areas")
"""A verdict on "two things" is about what follows."""

CONTRASTS = _set("but however although though whereas while yet except unlike apart")
"""A verdict does not reach across one of these."""

COMFORT = (
    "no breach|violation|default|ground|grounds|basis",
    "is|are|was|were met|satisfied|sound|accurate|valid|covered|compliant",
    "that|this|which satisfies|meets|complies|cures",
    "is|are|was|were properly|duly|validly",
    "not triggered|engaged",
)
"""Leans that way, and settles nothing against a full finding."""

MIXED = (
    "rest|remainder|else",
    "problems|issues|risks|concerns|findings|is and .. not|non|no|fine|cleared",
)
"""Shows that a heading covers problems as well."""

TROUBLE = _set("problems issues risks findings")

CONSEQUENCE = (
    "expos*|liable|liability|damages|terminat*|penalt*|enforce*|unenforce*|bind*|bound|estoppel",
    "defense*|defence*|argu*|claim|claims|sue|court|regulator*|cost|costs|lose|loses|forfeit*",
)
"""Two sentences with these are analysis, even without the issue's own terms."""

ALARM = (
    "material|serious|significant|critical|major|high|severe|substantial|grave|real|urgent"
    " risk*|exposure|concern*|problem*|issue*|liabilit*|severity",
    "red flag*",
    "escalat*",
    "is a|an risk|problem|concern",
)
"""Says that something is a concern, without saying what is wrong."""

REJECTION = (
    "wrong*|incorrect*|mistake*|misconce*|misread*|unsound|unsafe|false*|untrue|myth|erroneous*",
    "misplaced|unfounded|unsupported|baseless|disagree*|reject*|contrary|doubtful",
    "not right|correct|so|true|sound|safe|work|hold|follow|rely|assume|agree|accept|confirm",
    "not the law|rule|case|position|test",
    "no basis|merit|answer|help|defense|defence",
    "neither",
    "that|this|it|argument|also fails",
    "it|that|this is|does|can not",
)

NEGATORS = _set("no not never neither nor without nobody none nothing hardly")

TRANSPARENT = _set(
    """a an the any be been being is are was were has have had to in fact therefore thus yet ever
    even actually itself simply automatically necessarily generally fully properly validly appear
    appears seem seems it its there longer of at all made sent filed given"""
)
"""A negation reaches across these."""

SUPPOSING = _set(
    """if unless whether would could might should must until once assuming suppose only requires
    require required unlike otherwise"""
)
"""After one of these, a clause states no fact."""

OPINING = _set(
    """argue argues argued contend contends insists say says believe believes believed assume
    assumes assumed think thinks thought hopes"""
)
"""After one of these, a clause is somebody's view: the writer's own only after a WRITER."""

REPORTING = OPINING | _set(
    """argument claim claims claimed assert asserts asserted assertion said saying belief assumption
    view views suggest suggests suggested suggestion theory idea notion told tell tells hope
    understanding understands impression advice ask asks asked request requested confirm
    confirmation wrote writes email comment remark gathers position premise fallback according"""
)
"""These too, before "that" or before a forbidden claim."""

WRITER = _set("i we my our")

DIRECTING = _set(
    """should must recommend recommends recommended recommendation recommendations advise propose
    suggest need needs ought action actions fix remedy remediation mitigation step steps next urge
    priority immediately best please"""
)

IMPERATIVES = _set(
    """accept accrue acknowledge add adopt agree alert align amend apologise apologize apply
    appoint approach approve argue arrange ask assert assume authorise authorize avoid block book
    brief bring budget build buy calendar call cancel cap cease challenge change check circulate
    clarify commission complete configure confirm consider contact convene correct decide declare
    defer delete demand diarise diarize direct disable disavow disclaim disclose divert do
    document draft enable enforce engage ensure erase escalate establish exclude exercise expand
    explore extend find finish fix follow forbid freeze get give go halt hard have hold honor
    honour implement include inform insist instruct investigate issue join keep limit lock lower
    make meet migrate move negotiate notify obtain offer open pause pay phone plan preclear
    prepare present preserve press prohibit propose provide publish purge pursue push put
    quantify raise ratify re reach reconfigure reconsider reconvene record recuse redirect reduce
    refer register reinstate relocate remove renegotiate renew reopen repair replace report
    repudiate request require reroute rescind reserve reset resolve restore restrict retain
    retract review revoke run secure seek select send serve set settle ship sign snapshot speak
    start stop submit suspend switch take talk tell tender terminate treat try turn update use
    verify waive warn withdraw write"""
)

OPENERS = _set(
    """, and then also now first second third finally meanwhile separately today either or promptly
    urgently formally"""
)
"""An imperative may follow one of these."""

ADVICE_TITLE = _set(
    """recommend recommended recommendation recommendations advice action actions steps do todo
    remedy remedies remediation plan priorities decisions sought resolutions checklist"""
)
"""Under a heading with one of these, a remedy is advice whatever its grammar."""

POINT = _set(
    """issue issues item items point points risk risks finding findings problem problems question
    questions para paras paragraph paragraphs part parts row rows ref id see"""
)
"""Before a number or a letter, one of these refers to another place in the memo."""

LABELS = _set(
    """what the record shows show file says facts fact background evidence finding happened why it
    this that matters matter analysis assessment law legal consequence consequences risk exposure
    significance impact to do we should client recommend recommended recommendation recommendations
    action actions fix remedy remediation advice next step steps conclusion verdict status severity
    and problem position so our my view issue point reasoning effect options a b c d high medium low
    critical"""
)
"""A heading made only of these is part of the point above it."""

POINTING = _set("this that it these those there none neither we i so accordingly therefore no not")
"""A verdict that opens with one of these, and names no subject, is about what came before."""

GRAMMAR = _set(
    """a an the this that these those it its they their them we our us you your he she his her i who
    which what whose when where why how is are was were be been being has have had do does did will
    would shall should can could may might must not no never nor neither and or but so yet because
    since although though while if unless until as than then of in on at to for from by with without
    under over above below after before into about against between within through per via only any
    all each both either there also still now out off up"""
)
"""The words that make a sentence of a list."""
