"""The tools on a real Dask scheduler with two workers, all on the loopback address."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import pytest
from support import ROOT, Shell

from mmtk.batch.runner import Batch, Notes
from mmtk.core.errors import UserError

distributed = pytest.importorskip("distributed")

# With the dashboards off, Dask still serves its health pages, so those are bound to loopback too.
SCHEDULER = "Scheduler(host='127.0.0.1', port=0, dashboard=False, dashboard_address='127.0.0.1:0', scheduler_file=path)"
WORKER = "Worker(scheduler_file=path, host='127.0.0.1', nthreads=1, memory_limit=0, dashboard_address='127.0.0.1:0')"
DATA = "-I sentences/train.mlf -d am/dictionary.txt --speakers sentences/utt2spk -S sentences/train.scp"
TRAIN = f"mm-train --units triphone --lda {DATA}"
TEST = "--speakers sentences/utt2spk -S sentences/test.scp"


@contextmanager
def running(server, path):
    program = f"""
import asyncio, sys
from distributed import Scheduler, Worker
async def main(path):
    async with {server} as server:
        await server.finished()
asyncio.run(main(sys.argv[1]))"""
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "DASK_TEMPORARY_DIRECTORY": str(path.parent)}
    process = subprocess.Popen(
        [sys.executable, "-c", program, path], cwd="/", env=environment, stderr=subprocess.DEVNULL
    )
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, trained):
    """A shell with the triphones `tri` from one machine. The workers start in another folder."""
    shell = Shell(tmp_path_factory.mktemp("cluster"))
    for entry in trained.iterdir():
        (shell.folder / entry.name).symlink_to(entry)
    path = shell.folder / "scheduler.json"
    with ExitStack() as stack:
        for server in (SCHEDULER, WORKER, WORKER):
            stack.enter_context(running(server, path))
        shell(f"{TRAIN} -o tri")
        wait_until(lambda: path.exists() and path.read_text().endswith("}"))
        shell.address = json.loads(path.read_text())["address"]
        shell.client = stack.enter_context(distributed.Client(shell.address, set_as_default=False))
        shell.client.wait_for_workers(2)
        yield shell


def test_triphones_are_the_same_although_a_worker_is_killed_in_mid_pass(cluster):
    def search_and_hang():
        """From its third example on, this worker's search never returns."""
        from mmtk.search.forward_backward import Accumulator

        add, calls = Accumulator.add, []

        def hanging(*arguments):
            calls.append(None)
            if len(calls) > 2:
                marker.touch()
                time.sleep(1000)
            return add(*arguments)

        Accumulator.add = hanging

    marker, client = cluster.folder / "hanging", cluster.client
    lasting = set(client.nthreads())
    with running(WORKER, cluster.folder / "scheduler.json") as victim:
        client.wait_for_workers(3)
        client.run(search_and_hang, workers=list(set(client.nthreads()) - lasting))
        kill = f"until [ -f hanging ]; do sleep 0.02; kill -0 $!; done; kill -9 {victim.pid}"
        cluster(f"{TRAIN} --scheduler {cluster.address} -o spread & {kill}; wait $!")
        assert victim.wait() == -9
    assert cluster("diff -r tri spread; find . -name '*.scratch*'").stdout == ""


@pytest.mark.parametrize(
    "command",
    [
        f"mm-train --passes 2 {DATA} -o OUT",
        "mm-train -I gestures/train.mlf --rate 30 --passes 2 -S gestures/train.scp -o OUT",
        f"mm-feats -m tri {TEST} -o OUT | sed s/OUT//",
        f"mm-align -m tri -I sentences/test.mlf --level phone {TEST} -o OUT",
        f"mm-decode -m tri --lm lm.arpa --beam 60 --confidences --lattices OUT {TEST}",
    ],
    ids=["monophones", "labels", "features", "alignment", "decoding"],
)
def test_results_and_messages_are_those_of_one_machine(cluster, command):
    here = cluster(command.replace("OUT", "here"))
    there = cluster(command.replace("OUT", "there").replace(" ", " --scheduler scheduler.json ", 1))
    assert (there.stdout, there.stderr.replace("there", "here")) == (here.stdout, here.stderr)
    assert cluster("diff -r here there; rm -r here there").stdout == ""


def test_features_made_another_way_are_replaced_and_a_bad_file_is_reported(cluster):
    cluster.write("bad.wav", "no sound")
    feats = "mm-feats bad.wav -S sentences/test.scp -o fea"
    cluster(f"{feats} --sample-rate 4000", 1)
    done = cluster(f"{feats} --scheduler {cluster.address}", 1)
    assert "1 failed: bad" in done.stderr
    cluster(f"ls {' '.join(done.stdout.split())}; {feats}2 || diff -r fea fea2")


def test_both_workers_share_the_items_and_their_notes_and_errors_come_back(cluster):
    from mmtk.batch.cluster import connect

    batch, notes = Batch(), Notes([-1])

    def work(item):
        if item == 12:
            raise UserError("unlucky", path="file", line=3)
        notes.append(item)
        return item, os.getpid()

    with connect(cluster.address, print) as batch.cluster:
        items, processes = zip(*batch.map(work, range(12)), strict=True)
        with pytest.raises(UserError, match="file:3: unlucky"):
            list(batch.map(work, [12]))
    assert items == tuple(range(12)) and sorted(notes) == list(range(-1, 12))
    assert len(set(processes) - {os.getpid()}) == 2


def test_a_scheduler_that_does_not_answer_is_explained(monkeypatch):
    from mmtk.batch import cluster

    monkeypatch.setattr(cluster, "_CONNECTING_SECONDS", 0.2)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unanswered.getsockname()[1]}"
        with pytest.raises(UserError, match="no Dask scheduler answers"), cluster.connect(address, print):
            pass


@pytest.mark.parametrize("address", ["missing.json", "list.json", "text", "127.0.0.1:port", "web://127.0.0.1:1"])
def test_what_is_no_address_is_refused_at_once(sh, monkeypatch, address):
    from mmtk.batch.cluster import connect

    monkeypatch.chdir(sh.folder)
    sh.write("list.json", "[]")
    sh.write("text", "a b")
    with pytest.raises(UserError, match="neither an address nor"), connect(address, print):
        pass
