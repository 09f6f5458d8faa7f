"""Scripted policies that play each environment perfectly."""

import verifiers.v1 as vf

from support.server import call


def load_tasks(env_id, count, **settings):
    config = vf.taskset_config_type(env_id).model_validate({"id": env_id, **settings})
    return list(vf.load_taskset(config).take(count))


def howey_player(tasks):
    from crypto_law_howey.attacks import BATTERY

    answers = {task.data.prompt: BATTERY.oracle(task) for task in tasks}
    return lambda request: answers[request.prompt]


def liability_player(tasks):
    """Four tool turns (list, read, file and write, save) and a last word."""
    from agent_liability_gym.attacks import BATTERY

    answers = {task.data.prompt: BATTERY.oracle(task) for task in tasks}

    def play(request):
        answer = answers[request.prompt]
        ((filename, memo),) = answer.files.items()
        return [
            call("list_documents"),
            call("read_document", name=request.last.split(" (")[0]),
            [call("file_findings", findings=answer.findings), call("write_memo", content=memo)],
            call("save_memo", filename=filename),
            "Done.",
        ][request.turn]

    return play


PLAYERS = {"crypto-law-howey": howey_player, "agent-liability-gym": liability_player}
