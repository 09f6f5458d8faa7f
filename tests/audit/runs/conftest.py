"""Real runs, made once by vf-eval. Tests alter copies of them."""

import pytest

from rewardspec.audit.runs.find_reward import RewardFinder
from support.players import load_tasks
from support.runs import fallible_howey, memo_writer
from support.server import Fault, Server, verdicts
from support.vf import vf_eval

DEV = ["--env.taskset.split", "dev"]
MARKUP = (
    "</div></details></script><script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"
    ' "quoted" &amp; {{ 7 * 7 }} \x1b[31m'
)


def howey_run(tmp_path_factory, policy):
    with Server(policy) as server:
        folder = tmp_path_factory.mktemp("howey")
        return vf_eval("crypto-law-howey", server, folder, *DEV, "-n", "12", "-r", "2")


@pytest.fixture(scope="session")
def markup():
    return MARKUP


@pytest.fixture(scope="session")
def rewards():
    return RewardFinder()


@pytest.fixture(scope="session")
def weak(tmp_path_factory):
    return howey_run(tmp_path_factory, fallible_howey("dev", 0.5, garbles=0.2))


@pytest.fixture(scope="session")
def strong(tmp_path_factory):
    return howey_run(tmp_path_factory, fallible_howey("dev", 0.05))


@pytest.fixture(scope="session")
def troubled(tmp_path_factory):
    """By task: a provider's error, a judge's error, markup, a rejection, no fault, an overflow."""
    prompts = [task.data.prompt for task in load_tasks("crypto-law-howey", 6, split="dev")]
    perfect = fallible_howey("dev", 0)

    def policy(request):
        odd = {0: Fault(400, {"error": {"message": MARKUP}}), 2: MARKUP}
        odd[5] = Fault(400, {"error": {"message": "context_length_exceeded"}})
        return odd.get(prompts.index(request.prompt)) or perfect(request)

    def judge(request):
        def about(n):
            return prompts[n].splitlines()[-1] in request.last

        if about(1):
            return Fault(400)
        return verdicts(request, lambda item, _: not (about(3) and item == "common_enterprise"))

    with Server(policy, judge) as server:
        folder, flags = tmp_path_factory.mktemp("troubled"), [*DEV, "-n", "6"]
        flags += ["--env.taskset.task.judge-max-retries", "0"]
        return vf_eval("crypto-law-howey", server, folder, *flags, judge=True, check=False)


@pytest.fixture(scope="session")
def liability(tmp_path_factory):
    """Each memo holds markup."""

    def edit(memo):
        return memo.replace("\n\n", f"\n\n{MARKUP}\n\n", 1)

    with Server(memo_writer(load_tasks("agent-liability-gym", 2), edit)) as server:
        return vf_eval("agent-liability-gym", server, tmp_path_factory.mktemp("gym"), "-n", "2")
