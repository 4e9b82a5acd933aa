"""The gaze tools, on simulated gaze over the sample corpus's sentences."""

import numpy as np
from copies import copy_files, copy_labels, listed
from table import LARGE, Case

from mmtk.standin.gaze import new_viewer, simulate_gaze

SIZES = {
    "short": "one sentence, or a second of samples",
    "usual": "the sample corpus's sentences, or six minutes at 1000 Hz",
    "tenfold": "ten times as much",
}
_SAID = "-I words.mlf --links ../links.tsv"
_DECODE = "mm-decode -m ../am --lm ../lm.arpa -S noisy.scp"
CASES = [
    Case("`mm-gaze-events`: one CSV file", "mm-gaze-events --rate 1000 --degrees-per-pixel 0.031 samples.csv"),
    Case("`mm-gaze-events`: EyeLink files", "mm-gaze-events --areas ../areas.tsv -S gaze.scp"),
    Case("`mm-gaze-roles label`", f"mm-gaze-roles label {_SAID} events.mlf"),
    Case("`mm-gaze-roles train`", "mm-gaze-roles train -o out/model roles.mlf", sizes=LARGE),
    Case("`mm-gaze-lm train`", f"mm-gaze-lm train {_SAID} --areas ../areas.tsv -o out/model events.mlf", sizes=LARGE),
    Case("`mm-gaze-lm bias`", "mm-gaze-lm bias -m ../gaze-lm --areas ../areas.tsv events.mlf"),
    Case("`mm-gaze-noise measure`", f"mm-gaze-noise measure --events events.mlf {_SAID} -S noisy.scp"),
    Case("`mm-decode` in babble", _DECODE),
    Case("The same with a gaze bias", f"{_DECODE} --bias bias.mlf"),
]


def prepare_shared(bench):
    for line in (
        "python $ROOT/recipes/shen/prepare.py task --sample .",
        "mm-train -I base.mlf -d dictionary.txt -S base.scp -o am && mm-lm -n 2 -o lm.arpa base.mlf",
        "cat base.scp train.scp dev.scp test.scp | sort > all",
        "cat base.mlf train.mlf dev.mlf test.mlf | mm-align -m am -I - -o words.mlf -S all",
        "python $ROOT/recipes/shen/prepare.py gaze . && ls gaze/* > gaze.scp",
        "mm-gaze-events --areas areas.tsv -o events.mlf -S gaze.scp",
        "mm-gaze-roles label -I words.mlf --links links.tsv -o roles.mlf events.mlf",
        "mm-gaze-lm train -I words.mlf --links links.tsv --areas areas.tsv -o gaze-lm events.mlf",
        "mm-gaze-lm bias -m gaze-lm --areas areas.tsv -o bias.mlf events.mlf",
        "mm-noise --snr 5 --snr-over speech --babble base.scp -o noisy -S all | sort > noisy.scp",
    ):
        bench.shell(line)


def prepare(bench, size):
    for name in ("gaze", "noisy"):
        copy_files(bench, size, listed(bench, f"{name}.scp"), name)
    copy_labels(bench, size, "words.mlf", "events.mlf", "roles.mlf", "bias.mlf")
    random = np.random.default_rng(0)
    points = simulate_gaze(new_viewer(random), 0, [], [], np.array([0, 0, 1000, 700]), 120, random)[:, :2].repeat(2, 0)
    lines = [f"{x:.2f},{y:.2f}" for x, y in points + random.normal(0, 0.4, points.shape)]
    bench.write("samples.csv", ["x,y", *{"short": lines[:1000], "usual": lines * 3, "tenfold": lines * 30}[size]])
