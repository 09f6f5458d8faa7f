"""Both environments through verifiers' env server, as prime-rl runs them."""

import asyncio
import multiprocessing
import os
from unittest import mock

import pytest
import verifiers.v1 as vf
from verifiers.v1.serve import EnvClient, env_config_data, serve_env

from rewardspec.scoring import RECORD_KEY
from support.players import PLAYERS, load_tasks
from support.rollouts import model_context, rollouts
from support.server import Server, verdicts
from support.vf import environment

TASKS = 4


def served(config, server, tasks):
    spawn = multiprocessing.get_context("spawn")
    addresses, context = spawn.Queue(), model_context(server)
    options = {"max_workers": 2, "elastic": False, "address": "tcp://127.0.0.1:0"}
    options["config_data"] = env_config_data(vf.resolve_env_config(config))
    pool = spawn.Process(target=serve_env, kwargs={**options, "address_queue": addresses})
    with mock.patch.dict(os.environ, environment({"JUDGE_API_KEY": "k"})):
        pool.start()

    async def run():
        client = EnvClient(addresses.get(timeout=120))
        model = context.client, context.model, context.sampling
        runs = [client.run(*model, task.data.model_dump(mode="json")) for task in tasks]
        try:
            return await asyncio.wait_for(asyncio.gather(*runs), 300)
        finally:
            await client.close()

    try:
        return [episode.traces[0] for episode in asyncio.run(run())]
    finally:
        pool.terminate()
        pool.join()


def some_items(request):
    return verdicts(request, lambda item, passage: len(passage) % 3)


@pytest.mark.slow
@pytest.mark.parametrize("env_id", PLAYERS)
def test_two_workers_score_as_one_process_does(env_id, monkeypatch):
    monkeypatch.setenv("JUDGE_API_KEY", "k")
    tasks = load_tasks(env_id, TASKS)
    with Server(PLAYERS[env_id](tasks), some_items) as server:
        judge = {"judge_model": "judge", "judge_base_url": server.url}
        config = {"taskset": {"id": env_id, "task": judge}}
        pooled = served(config, server, tasks)
        single = rollouts(config, server, lambda every: every[:TASKS])
    assert all(trace.ok for trace in [*pooled, *single])
    assert [t.info[RECORD_KEY] for t in pooled] == [t.info[RECORD_KEY] for t in single]
    assert [(t.reward, t.metrics) for t in pooled] == [(t.reward, t.metrics) for t in single]
    assert any(t.reward > 0 for t in pooled) and any(t.metrics["judge_gated"] for t in pooled)
