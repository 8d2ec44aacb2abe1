import os
import signal
import socket
import threading

import distributed
import pytest
from runs import train, weights

import selfplay
from selfplay.matches import cluster as ours

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_pictures")]

MATCH = {"games": 60, "depth": 3}


def start_cluster(workers, threads=1):
    return distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=threads,
        host="127.0.0.1",
        dashboard_address=None,
        worker_dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )


@pytest.fixture(scope="module")
def cluster():
    with start_cluster(2) as running:
        yield running


def test_a_run_on_a_cluster_equals_a_local_one(cluster, tmp_path, method):
    train(tmp_path / "here", **method, generations=2)
    train(tmp_path / "there", **method, generations=2, cluster=cluster.scheduler_address)
    assert weights(tmp_path / "here") == weights(tmp_path / "there")


def test_a_users_game_travels_to_a_worker_of_many_threads_and_ctrl_c_frees_them(root):
    match = {"game": root / "examples/breakthrough.py", **MATCH}
    with start_cluster(1, threads=4) as cluster:
        threading.Timer(5, signal.raise_signal, [signal.SIGINT]).start()
        with pytest.raises(KeyboardInterrupt):
            selfplay.play_match("material", "material", depth=60, unbalanced=True, cluster=cluster.scheduler_address)
        there = selfplay.play_match("material", "random", **match, cluster=cluster.scheduler_address)
    assert there == selfplay.play_match("material", "random", **match)


@pytest.mark.posix
def test_workers_may_be_killed_join_and_leave_in_the_middle_of_a_batch(cluster, monkeypatch):
    match, result, seen = {"games": 300, "depth": 4, "unbalanced": True}, ours.Cluster._result, []
    with distributed.Client(cluster, set_as_default=False) as client:

        def upset(*arguments):
            seen.append(arguments)
            if len(seen) == 2:
                os.kill(next(iter(client.run(os.getpid).values())), signal.SIGKILL)
            if len(seen) in (4, 6):
                cluster.scale(3 if len(seen) == 4 else 2)
            return result(*arguments)

        monkeypatch.setattr(ours.Cluster, "_result", upset)
        monkeypatch.setattr(ours, "JOB_SECONDS", 0.04)
        there = selfplay.play_match("pretrained", "heuristic", **match, cluster=cluster.scheduler_address)
    assert len(seen) > 6
    assert there == selfplay.play_match("pretrained", "heuristic", **match)


def test_the_weights_are_sent_once_for_a_batch(cluster, monkeypatch):
    sent, jobs, send, submit = [], [], distributed.Client.set_metadata, distributed.Client.submit
    monkeypatch.setattr(distributed.Client, "set_metadata", lambda *args: (sent.append(args), send(*args))[1])
    monkeypatch.setattr(
        distributed.Client, "submit", lambda *args, **more: (jobs.append(args), submit(*args, **more))[1]
    )
    selfplay.play_match("pretrained", "material", **MATCH, unbalanced=True, cluster=cluster.scheduler_address)
    assert len(sent) == 1 < len(jobs)
    assert max(len(distributed.protocol.pickle.dumps(job[1:])) for job in jobs) < 10_000 < len(sent[0][2][1])


def test_another_version_is_refused(cluster, monkeypatch):
    monkeypatch.setattr(ours, "_version", lambda: "9.9")
    with pytest.raises(selfplay.SelfplayError, match=r"worker .*has selfplay .* not 9\.9"):
        selfplay.play_match("material", "random", cluster=cluster.scheduler_address)


def test_players_that_cannot_travel_are_refused(cluster):
    with pytest.raises(selfplay.SelfplayError, match="drop --cluster"):
        selfplay.play_match("perfect", "random", game="tictactoe", cluster=cluster.scheduler_address)


def test_a_missing_scheduler_an_empty_cluster_and_a_lost_one_get_a_message(monkeypatch):
    monkeypatch.setattr(ours, "CONNECT_SECONDS", 1)
    monkeypatch.setattr(ours, "EMPTY_SECONDS", 1)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(selfplay.SelfplayError, match="no Dask scheduler answers"):
            selfplay.play_match("material", "random", cluster=f"127.0.0.1:{deaf.getsockname()[1]}")
    with start_cluster(0) as empty:
        with pytest.raises(selfplay.SelfplayError, match="no workers"):
            selfplay.play_match("material", "random", cluster=empty.scheduler_address)
        monkeypatch.setattr(ours, "EMPTY_SECONDS", 600)
        threading.Timer(2, empty.close).start()
        with pytest.raises(selfplay.SelfplayError, match="failed"):
            selfplay.play_match("material", "random", cluster=empty.scheduler_address)
