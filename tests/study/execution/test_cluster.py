"""A real scheduler and real workers, all on 127.0.0.1."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys

import pytest

import lautomata
from lautomata import InputError, study

pytest.importorskip("distributed")
import distributed

from lautomata.study.execution import cluster as connection

LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        file = folder / "scheduler.json"
        self.scheduler = self.start("scheduler", "--port", "0", "--scheduler-file", file)
        self.file = file

    def address(self, until):
        until(lambda: self.file.exists() and self.file.read_text().endswith("}"))
        return json.loads(self.file.read_text())["address"]

    def start(self, *words):
        command = [sys.executable, "-m", "dask", *words, *LOCAL]
        environment = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(self.folder)}
        self.processes.append(
            subprocess.Popen(command, cwd=self.folder, env=environment, stderr=subprocess.DEVNULL, process_group=0)
        )
        return self.processes[-1]

    def add_worker(self, address):
        return self.start("worker", address, "--nthreads", "1", "--no-nanny")


@pytest.fixture
def cluster(tmp_path):
    (tmp_path / "cluster").mkdir()
    made = Cluster(tmp_path / "cluster")
    yield made
    for process in made.processes:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def test_workers_need_no_files_and_give_the_same_bytes(cluster, steered, triangle, tmp_path, monkeypatch):
    address = cluster.address(steered.until)
    cluster.add_worker(address)
    cluster.add_worker(address)
    study.run(triangle, tmp_path / "local", jobs=1)
    with monkeypatch.context() as patch:
        patch.setattr(lautomata, "__version__", "99.0")
        with pytest.raises(InputError, match="has other releases than the study: lautomata was 99"):
            study.run(triangle, cluster=address)
    connect = connection.cluster_workers

    def without_the_originals(*arguments):
        shutil.rmtree(triangle.parent)
        return connect(*arguments)

    monkeypatch.setattr(connection, "cluster_workers", without_the_originals)
    study.run(triangle, tmp_path / "remote", cluster=address)
    assert (tmp_path / "remote" / "results.csv").read_bytes() == (tmp_path / "local" / "results.csv").read_bytes()
    assert not list(cluster.folder.rglob("net.json"))


@pytest.mark.slow
def test_a_study_outlives_a_worker_and_keeps_its_runs_when_the_scheduler_dies(cluster, steered):
    address = cluster.address(steered.until)
    steered.set("hold-a")
    steered.set("hold-d")
    first = cluster.add_worker(address)
    process = steered.start("--cluster", address)
    assert steered.worker_of("a") == first.pid
    first.kill()
    steered.clear("hold-a")
    second = cluster.add_worker(address)
    assert steered.worker_of("d") == second.pid
    cluster.scheduler.send_signal(signal.SIGKILL)
    said = process.communicate(timeout=120)[1]
    assert (process.returncode, "lost the scheduler" in said, "Traceback" in said) == (2, True, False), said
    steered.clear("hold-d")
    assert 0 < study.load(steered.out).missing < 4
    study.run(steered.file, steered.out, jobs=1)
    assert (steered.out / "results.csv").read_bytes() == steered.undisturbed()


@pytest.mark.parametrize("ending", [signal.SIGTERM, pytest.param(signal.SIGKILL, marks=pytest.mark.slow)])
def test_a_study_that_is_killed_leaves_nothing_on_the_cluster(cluster, steered, lingering, ending):
    def kept(dask_scheduler):
        names = [
            *dask_scheduler.plugins,
            *dask_scheduler.worker_plugins,
            *dask_scheduler.handlers,
            *dask_scheduler.tasks,
        ]
        return [name for name in names if "lautomata" in name]

    address = cluster.address(steered.until)
    cluster.add_worker(address)
    steered.file.write_text(f'job = "map"\nproblem = "radar"\nreplications = 3\nevaluator = "{lingering.command}"')
    process = steered.start("--cluster", address)
    lingering.wait_until_begun()
    with distributed.Client(address, set_as_default=False) as client:
        assert client.run_on_scheduler(kept)
        process.send_signal(ending)
        assert lingering.have_ended()
        steered.until(lambda: not client.run_on_scheduler(kept) and not list(cluster.folder.rglob("lautomata-*")))
        assert client.submit(abs, -1).result(60) == 1  # its one thread is free again


@pytest.mark.slow
def test_a_run_that_kills_its_worker_is_given_up_after_two_deaths_and_alone(cluster, steered):
    address = cluster.address(steered.until)
    cluster.start("worker", address, "--nthreads", "1")  # with a nanny, which starts it again
    steered.set("kill-b")
    result = study.run(steered.file, cluster=address)
    assert [(failure.combination["case"], "died twice" in failure.error) for failure in result.failures] == [
        ("b", True)
    ]
    assert steered.calls().count("b") == 2


def test_an_address_without_a_scheduler_is_refused(triangle, monkeypatch):
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 0.3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="no scheduler answers"):
            study.run(triangle, cluster=f"127.0.0.1:{ours.getsockname()[1]}")
    with pytest.raises(InputError, match="is not the address of a scheduler"):
        study.run(triangle, cluster="not an address")
