"""Two cores against one, a Dask cluster against threads, and ten times the corpus. Wall times need a quiet machine."""

import os
import shlex
import time
from importlib.util import find_spec

from harness import ROOT

_CLUSTER = """
import subprocess, sys, time
from distributed import LocalCluster
if __name__ == "__main__":
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        for _ in range(2):
            started = time.perf_counter()
            subprocess.run([*sys.argv[1:], "--scheduler", cluster.scheduler_address], check=True)
    print(time.perf_counter() - started)
"""


def run(bench):
    if len(os.sched_getaffinity(0)) < 2:
        return bench.note("these cases need two cores")
    corpora = bench.corpus("an4")
    recipe = f"{shlex.quote(str(ROOT))}/recipes/an4/run.sh {'--corpora ' * (corpora != '--sample')}{corpora}"
    _one_and_two(bench, "The AN4 recipe", f"{recipe} --work an4 --stage 1 --jobs")
    data = "-I an4/data/train.mlf -d an4/data/dictionary.txt --speakers an4/data/utt2spk -S an4/data/train.scp"
    decode = "mm-decode -m an4/triphones/model --lm an4/data/bigram.arpa --speakers an4/data/utt2spk"
    for work, command in (
        ("Training monophones", f"mm-train {data} -o am"),
        ("Training triphones", f"mm-train {data} --units triphone -o am"),
        ("Decoding the training part, adapted", f"{decode} -S an4/data/train.scp -o result.mlf"),
    ):
        _one_and_two(bench, work, f"{command} -j")
        if find_spec("distributed"):
            (bench.folder / "cluster.py").write_text(_CLUSTER)
            print(f"| | two Dask workers | | {float(bench.shell(f'python cluster.py {command}')):.2f} | | |")
    return _ten_times(bench)


def _one_and_two(bench, work, command, runs=2):
    def wall(jobs):
        started = time.perf_counter()
        bench.shell(f"{command} {jobs}")
        return time.perf_counter() - started

    one, two = map(min, zip(*((wall(1), wall(2)) for _ in range(runs)), strict=True))
    print(f"| {work} | one core | | {one:.2f} | | |\n| | two cores, {one / two:.2f} times as fast | | {two:.2f} | | |")


def _ten_times(bench):
    """The same recordings again, as other utterances of other speakers."""
    data = bench.folder / "an4/data"
    paths, speakers, (_, *labels) = ((data / n).read_text().splitlines() for n in ("train.scp", "utt2spk", "train.mlf"))
    for count in (1, 10):
        copies = [f"copy{number}-" for number in range(count)]
        bench.write(f"{count}.scp", (f"{c}{os.path.basename(path)}={path}" for c in copies for path in paths))
        bench.write(f"{count}.spk", (c + line.replace(" ", f" {c}") for c in copies for line in speakers))
        bench.write(f"{count}.mlf", ["#!MLF!#", *(line.replace('"*/', f'"*/{c}') for c in copies for line in labels)])
    train = "mm-train -d an4/data/dictionary.txt --units triphone -I {0}.mlf --speakers {0}.spk -S {0}.scp -o out/am"
    bench.compare("Training triphones", 1, once=train.format(1), **{"ten times": train.format(10)})
