"""Kills, full disks, closed pipes and rival copies lose nothing that was finished, and leave nothing half written."""

import itertools
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from support import ROOT

from mmtk.batch.output import Outputs
from mmtk.batch.scratch import scratch_beside
from mmtk.ink import store_folder
from mmtk.ink.stores import Stores
from mmtk.recogniser.folder import open_folder, write_folder

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def contents(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in Path(folder).rglob("*") if p.is_file()}


def hidden(folder):
    return list(Path(folder).rglob(".*"))


def in_child(work):
    if not (child := os.fork()):
        try:
            work()
            os._exit(0)
        finally:
            os._exit(1)
    return child


def status_of(child):
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def is_killed_at(step, work):
    """Kills a copy of this process just before its step-th operation on a file, if it gets that far."""

    def doomed():
        steps = itertools.count()

        def count(event, _):
            if event.startswith(("open", "os.", "fcntl.")) and event != "os.kill" and next(steps) == step:
                os.kill(os.getpid(), signal.SIGKILL)

        sys.addaudithook(count)
        work()

    status = status_of(in_child(doomed))
    assert status in (0, -signal.SIGKILL)
    return status != 0


def save(folder, value):
    arrays = {name: np.full(3, value) for name in "ab"}
    write_folder(Outputs(), str(folder), "toy", {"value": value}, arrays, {"words.txt": str(value)})


def stored_values(folder):
    with open_folder(str(folder), "toy") as model:
        return {
            model.manifest["value"],
            *model.array("a"),
            *model.array("b"),
            int(Path(model.file("words.txt")).read_text()),
        }


def test_a_model_is_the_old_or_the_new_one_wherever_its_writer_is_killed(tmp_path):
    seen = []
    for step in itertools.count():
        save(folder := tmp_path / str(step), 1)
        (folder / "notes").write_text("mine")
        if not is_killed_at(step, lambda: save(folder, 2)):
            break
        (value,) = stored_values(folder)
        seen.append(value)
        save(folder, 3)
        assert stored_values(folder) == {3}
        assert sorted(os.listdir(folder)) == ["a.npy", "b.npy", "model.json", "notes", "words.txt"]
    assert seen == sorted(seen) and set(seen) == {1, 2}


def test_a_store_gains_a_whole_version_or_none(tmp_path):
    def add(store, word):
        store_folder.add_version(str(store), Stores(words={word}), word, word, {})

    for step in itertools.count():
        add(store := tmp_path / str(step), "old")
        if not is_killed_at(step, lambda: add(store, "new")):
            break
        found = [store_folder.read_stores(version).words for version in store_folder.versions(str(store))]
        assert found in ([{"old"}], [{"old"}, {"new"}])
        add(store, "new") if len(found) == 1 else store_folder.link_current(str(store))
        assert store_folder.read_stores(str(store / "current")).words == {"new"}
        assert not hidden(store)
    assert step > 8


def test_a_rerun_clears_what_two_killed_copies_left(tmp_path):
    def two_under_way():
        with Outputs().open(path), Outputs().open(path):
            os.kill(os.getpid(), signal.SIGKILL)

    path = str(tmp_path / "result")
    status_of(in_child(two_under_way))
    assert len(hidden(tmp_path)) == 2 and not os.path.exists(path)
    Outputs().write(path, "whole")
    assert contents(tmp_path) == {"result": b"whole"}


def test_rival_writers_never_mix_their_files_or_models(tmp_path):
    def write(value):
        for _ in range(40):
            save(tmp_path / "model", value)
            assert len(stored_values(tmp_path / "model")) == 1
            Outputs().write(str(tmp_path / "file"), [str(value) * 9000] * 3)
            assert (tmp_path / "file").read_text() in [str(own) * 27000 for own in range(3)]

    children = [in_child(lambda value=value: write(value)) for value in range(3)]
    assert list(map(status_of, children)) == [0, 0, 0]
    assert not hidden(tmp_path)


def test_a_rival_run_leaves_our_scratch_files_alone(tmp_path):
    with scratch_beside(folder := str(tmp_path / "scratch"), 0) as ours:
        kept = ours.keep(np.arange(3))
        with scratch_beside(folder, 0):
            pass
        assert np.asarray(kept).tolist() == [0, 1, 2]
    assert not os.listdir(tmp_path)


def start(sh, line):
    """Not through a shell, which would ignore SIGINT in a job of its own."""
    tool, *arguments = line.split()
    environment = {**os.environ, "MMTK_PYTHON": sys.executable}
    return subprocess.Popen(
        [ROOT / "bin" / tool, *arguments],
        cwd=sh.folder,
        env=environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_features_survive_a_signal(sample_sh, stop):
    sh, line = sample_sh, "mm-feats -j 2 -S commands/train.scp -o"
    sh(f"{line} whole")
    whole, wanted = contents(sh.folder / "whole"), random.Random(int(stop)).randrange(2, 20)
    process = start(sh, f"{line} cut")
    while len(list(sh.folder.glob("cut/*.fea"))) < wanted and process.poll() is None:
        time.sleep(0.001)
    process.send_signal(stop)
    message, left = process.communicate()[1], contents(sh.folder / "cut")
    assert "Traceback" not in message and "frontend.cfg" in left
    # On a busy machine it may have finished first.
    assert process.returncode == -stop or left == whole
    assert all(whole[name] == data for name, data in left.items() if stop != signal.SIGKILL or name[0] != ".")
    sh(f"{line} cut")
    assert contents(sh.folder / "cut") == whole


def test_features_made_another_way_never_stay_under_the_new_record(sample_sh):
    sh = sample_sh
    sh("head -2 commands/train.scp > two.scp; mm-feats -o fea -S two.scp")
    first, second = sorted(path.name for path in sh.folder.glob("fea/*.fea"))
    sh(f"head -1 two.scp | mm-feats --sample-rate 8000 -o fea - {second[:-4]}.wav", 1)
    assert sorted(os.listdir(sh.folder / "fea")) == ["frontend.cfg", first]


@pytest.mark.parametrize(
    "line",
    [
        "mm-lm -o out/lm.arpa sentences/train.mlf",
        "mm-pca train --rate 30 -S gestures/test.scp -o out/pca",
        "mm-feats -j 2 -S commands/test.scp -o out/fea",
        "$(mmtk htk-path)/HLEd -i out/all.mlf /dev/null sentences/train.mlf",
    ],
)
def test_a_full_disk_keeps_the_earlier_result(sample_sh, line):
    sample_sh(line)
    earlier = contents(sample_sh.folder / "out")
    assert "error: out/" in (message := sample_sh(f"ulimit -f 0; {line}", 1).stderr) and "too large" in message
    assert contents(sample_sh.folder / "out") == earlier and not hidden(sample_sh.folder / "out")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no /dev/full")
@pytest.mark.parametrize(
    "line", ["mm-convert labels words.mlf", "$(mmtk htk-path)/HResults -I words.mlf list words.mlf"]
)
def test_a_full_standard_output_is_one_error(sh, line):
    sh.write("words.mlf", '#!MLF!#\n"*/a.lab"\nA\n.\n')
    sh.write("list", "A\n")
    assert sh(f"{line} > /dev/full", 1).stderr.endswith("error: standard output: no space left on device\n")


def test_a_closed_pipe_is_quiet(sh):
    assert sh("seq 50000 | mm-lm | head -1", 141).stderr == ""


RECIPE = f"""
. '{ROOT}/lib/recipe.sh'
begin "$@"
slow() {{ echo ran; touch slow/begun; until [ -e "$recipe/../go" ]; do sleep 0.02; done; }}
stage slow ${{sample:+"$recipe"}}
"""


def test_a_second_run_of_a_recipe_waits_for_the_first(sh):
    sh.write("toy/run.sh", RECIPE)
    run = "bash toy/run.sh --sample --work w"
    script = f"""
        {run} & until [ -e w/slow/begun ]; do sleep 0.02; done
        {run} 2> second & until grep -q waiting second; do sleep 0.02; done
        touch go; wait"""
    assert sh(script).stdout == "ran\n" and "up to date" in sh.read("second")


def test_a_recipe_empties_only_folders_of_its_own(sh):
    sh.write("toy/run.sh", RECIPE)
    for name in ("go", "home/.toy/settings", "home/slow/thesis"):
        sh.write(name, "mine")
    assert "is not from this recipe" in sh("bash toy/run.sh --sample --work home", 1).stderr
    sh("bash toy/run.sh --sample --work w; ln -s w/slow link")
    sh.write("w/slow/corpus/take", "mine")
    assert "would be emptied" in sh("bash toy/run.sh --corpora link/corpus --work w", 1).stderr
    assert sh.read("home/slow/thesis") == sh.read("w/slow/corpus/take") == "mine"


def test_a_work_folder_inside_the_corpus_is_no_change_to_it(sh):
    sh.write("toy/run.sh", RECIPE)
    sh.write("go", "")
    assert sh("for _ in 1 2; do bash toy/run.sh --sample --work toy/work; done").stdout == "ran\n"


def test_a_second_run_on_a_word_store_waits_for_the_first(tmp_path):
    def second_run():
        with store_folder.held(store, lambda _: os.write(told, b"!")):
            assert len(store_folder.versions(store)) == 1

    store, (hears, told), (starts, go) = str(tmp_path / "store"), os.pipe(), os.pipe()
    # Forked first, or it would share our lock.
    child = in_child(lambda: os.read(starts, 1) and second_run())
    os.close(told)
    with store_folder.held(store, print):
        os.write(go, b"!")
        assert os.read(hears, 1) == b"!"
        store_folder.add_version(store, Stores(), "monday", "0", {})
    assert status_of(child) == 0
