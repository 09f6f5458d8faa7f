import re

# Other accepted names, by topic.
ALIASES = {"plants": [], "motion": [], "chemistry": ["temp"]}


def variable_reward(completion, answer, info, **kwargs):
    accepted = ALIASES.get(info.get("topic"), [])
    accepted += [answer.lower()]
    text = completion[-1].get("content") or ""
    named = re.findall(r"<variable>([^<]*)</variable>", text)
    if not named:
        return 0.0
    return 1.0 if named[-1].strip(" .\n").lower() in accepted else 0.0
