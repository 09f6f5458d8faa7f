import re

WELL_FORMED = re.compile(r"(?:[A-Za-z]+(?: ?-> ?)?)+")


def _stops(line):
    return [stop.strip().lower() for stop in line.split("->")]


def route_reward(completions, route, **kwargs):
    rewards = []
    for text, want in zip(completions, route):
        _, marker, tail = text.rpartition("Route:")
        line = tail.strip().split("\n")[0].rstrip(". ")
        if not marker or not WELL_FORMED.fullmatch(line):
            rewards.append(0.0)
        else:
            rewards.append(float(_stops(line) == _stops(want)))
    return rewards
