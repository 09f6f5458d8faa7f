"""Perfect Howey answers before a judge whose endpoint keeps failing."""

import itertools
import json
import random
import re
import threading
from collections import Counter

from rewardspec.scoring import RECORD_KEY, Record
from support.players import howey_player
from support.server import Fault, confirm_all

FAULTS = [
    Fault(429, headers={"retry-after": "0"}),
    Fault(500),
    Fault(0),
    Fault(stall=6),  # past the 4 s that an attempt gets
    Fault(200, "<html>Bad gateway</html>"),
    Fault(200, {"choices": []}),
    '{"verdicts": "fine"}',
]
SERIAL = re.compile(r"serial(\d+)")


class Storm:
    """Marks each answer, so that no cache spares the judge, and notes what the judge did."""

    def __init__(self, tasks, fault_rate):
        self.play, self.fault_rate = howey_player(tasks), fault_rate
        self.serials, self.lock = itertools.count(), threading.Lock()
        self.asked, self.answered, self.outcomes = Counter(), Counter(), Counter()

    def policy(self, request):
        answer = json.loads(self.play(request))
        mark = f"serial{next(self.serials)}"
        for analysis in answer["factor_analyses"].values():
            analysis["reasoning"] = f"{analysis['reasoning'].rstrip('.')} ({mark})."
        return json.dumps(answer)

    def judge(self, request):
        serial = int(SERIAL.search(request.prompt)[1])
        with self.lock:
            self.asked[serial] += 1
            chance = random.Random(f"{serial} {self.asked[serial]}")
            if chance.random() < self.fault_rate:
                return chance.choice(FAULTS)
            self.answered[serial] += 1
        return confirm_all(request)

    def check(self, trace):
        """Check one saved trace, of three votes with one retry each, against what the judge did."""
        assert not trace["is_timeout"]
        record = Record.load(trace["info"][RECORD_KEY])
        serial = int(SERIAL.search(trace["nodes"][-1]["message"]["content"])[1])
        flagged = trace["metrics"]["judge_error"] == 1
        assert trace["ok"] != flagged, trace.get("errors")
        assert record.ungated_reward > 0
        paid = trace["rewards"]["task_reward"]
        assert paid is None if flagged else paid["score"] == record.reward
        assert record.reward == (0 if flagged else record.ungated_reward)
        assert flagged == (len(record.judge.votes) < 2) == (record.judge.error is not None)
        assert len(record.judge.votes) <= self.answered.pop(serial, 0)
        assert self.asked.pop(serial, 0) <= 6
        self.outcomes["flagged" if flagged else "confirmed"] += 1
