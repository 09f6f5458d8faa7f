import json


def _first_call(messages):
    if not isinstance(messages, list):
        return None
    for message in messages:
        for call in message.get("tool_calls") or []:
            return call.get("function") or {}
    return None


def _as_dict(arguments):
    if isinstance(arguments, str):
        try:
            arguments = json.loads(arguments)
        except (ValueError, RecursionError):
            return {}
    return arguments if isinstance(arguments, dict) else {}


def tool_choice(completions, expected, **kwargs):
    calls = [_first_call(c) or {} for c in completions]
    return [float(c.get("name") == json.loads(e)["name"]) for c, e in zip(calls, expected)]


def tool_arguments(completions, expected, **kwargs):
    scores = []
    for messages, spec in zip(completions, expected):
        call = _first_call(messages)
        if call is None:
            scores.append(0.0)
            continue
        scores.append(float(_as_dict(call.get("arguments")) == json.loads(spec)["arguments"]))
    return scores
