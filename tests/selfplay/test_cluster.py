import asyncio
import os
import shutil
import signal
import socket
import subprocess
import threading
import time

import distributed
import pytest
from runs import train, weights

import selfplay
from search.support import memory
from selfplay.matches import cluster as ours

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_pictures")]

MATCH = {"games": 60, "depth": 3}


def start_cluster(workers, threads=1, **options):
    return distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=threads,
        host="127.0.0.1",
        dashboard_address=None,
        worker_dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        **options,
    )


@pytest.fixture(scope="module")
def cluster():
    with start_cluster(2) as running:
        yield running


def test_a_run_on_a_cluster_equals_a_local_one(cluster, tmp_path, method):
    train(tmp_path / "here", **method, generations=2)
    train(tmp_path / "there", **method, generations=2, cluster=cluster.scheduler_address)
    assert weights(tmp_path / "here") == weights(tmp_path / "there")


def test_a_conv_takes_its_policy_to_a_cluster(cluster, tmp_path):
    train(tmp_path / "here", "go-5", model="conv", generations=3)
    train(tmp_path / "there", "go-5", model="conv", generations=3, cluster=cluster.scheduler_address)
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


SHORT = {"game": "tictactoe", "games": 2, "depth": 1, "unbalanced": True}


def test_a_slow_transfer_is_made_once(cluster, monkeypatch):
    gather, asked = cluster.scheduler.handlers["gather"], []

    async def slowly(keys):
        asked.extend(keys)
        if len(asked) == len(set(asked)):  # so that a second try ends the test
            await asyncio.sleep(3 * ours._POLL_SECONDS)
        return await gather(keys=keys)

    monkeypatch.setitem(cluster.scheduler.handlers, "gather", slowly)
    there = selfplay.play_match("random", "random", **SHORT, cluster=cluster.scheduler_address)
    assert len(asked) == len(set(asked)) > 0
    assert there == selfplay.play_match("random", "random", **SHORT)


def block_at_first_job(cluster, monkeypatch, seconds):
    """Stops the scheduler's event loop, as importing this package does."""
    update, waits = cluster.scheduler.stream_handlers["update-graph"], [seconds]

    async def blocked(**message):
        time.sleep(waits.pop() if waits else 0)
        await update(**message)

    monkeypatch.setitem(cluster.scheduler.stream_handlers, "update-graph", blocked)


def test_a_busy_scheduler_is_waited_for(cluster, monkeypatch):
    block_at_first_job(cluster, monkeypatch, 12)
    there = selfplay.play_match("random", "random", **SHORT, cluster=cluster.scheduler_address)
    assert there == selfplay.play_match("random", "random", **SHORT)


def test_a_scheduler_that_stays_silent_gets_a_message(cluster, monkeypatch):
    monkeypatch.setattr(ours, "BUSY_SECONDS", 2)
    block_at_first_job(cluster, monkeypatch, 6)
    with pytest.raises(selfplay.SelfplayError, match="silent for 2 s: it is busy"):
        selfplay.play_match("random", "random", **SHORT, cluster=cluster.scheduler_address)


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_a_scheduler_that_requires_tls_plays_with_certificates_and_gets_a_message_without(python, tmp_path):
    files = {"key": str(tmp_path / "key"), "cert": str(tmp_path / "cert")}
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost"]
    subprocess.run([*request, "-keyout", files["key"], "-out", files["cert"]], check=True, capture_output=True)
    roles = {f"tls_{role}_{kind}": files[kind] for role in ("client", "scheduler", "worker") for kind in files}
    security = distributed.Security(require_encryption=True, tls_ca_file=files["cert"], **roles)
    required = {"REQUIRE_ENCRYPTION": True}
    trusting = required | {"TLS__CA_FILE": files["cert"]}
    certified = trusting | {"TLS__CLIENT__KEY": files["key"], "TLS__CLIENT__CERT": files["cert"]}

    def match(address, settings):
        flags = ("random", "random", "--game", "tictactoe", "--games", 2, "--cluster", address)
        environment = {f"DASK_DISTRIBUTED__COMM__{name}": value for name, value in settings.items()}
        return python("-m", "selfplay.arena", *flags, **environment)

    with start_cluster(1, protocol="tls://", security=security) as cluster:
        address = cluster.scheduler_address
        plain = address.removeprefix("tls://")
        for mistake in [(plain, {}), (address, {}), (plain, required), (address, trusting)]:
            result = match(*mistake)
            assert (result.returncode, "Traceback" in result.stderr) == (2, False), result.stderr
            assert "requires TLS" in result.stderr
        result = match(address, certified)
        assert result.returncode == 0, result.stderr


def test_a_study_of_a_users_network_and_learner_on_a_cluster_equals_a_local_one(cluster, root, tmp_path):
    shutil.copytree(root / "examples", tmp_path, dirs_exist_ok=True)
    (tmp_path / "study.toml").write_text(
        "games = 24\nseeds = 1\npoints = 1\nmatch_games = 8\n"
        "arms.own = {model = 'dense.py', method = 'genetic.py', population = 4, title_games = 4}"
    )
    for name, address in (("here", None), ("there", cluster.scheduler_address)):
        selfplay.run_study(tmp_path / "study.toml", out=tmp_path / name, cluster=address)
    assert weights(tmp_path / "here/own/seed-0") == weights(tmp_path / "there/own/seed-0")


def test_a_worker_checks_that_all_its_threads_tables_fit(monkeypatch):
    monkeypatch.setattr(memory, "_container_limit", lambda: 40 * memory.MEGABYTE)
    with (
        start_cluster(1, threads=3, processes=False, protocol="tcp") as small,
        pytest.raises(selfplay.SelfplayError, match="no 48 MB to spare"),
    ):
        selfplay.play_match("material@hash=8", "material", cluster=small.scheduler_address, **MATCH)
