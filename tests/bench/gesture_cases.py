"""Motion and gestures: UTD-MHAD's skeletons (or the sample corpus if it is absent), and a generated walk."""

import shlex

import numpy as np
from copies import copy_files, copy_labels, copy_maps, listed
from table import LARGE, Case, python_peer

SIZES = {
    "short": "one gesture, or 10 s of 19 markers at 100 Hz",
    "usual": "UTD-MHAD's 323 training or test gestures, or 2 minutes of markers",
    "tenfold": "ten times as much",
}
_TRAIN = "-I train.mlf --speakers utt2spk -S train.scp -o out/model"
CASES = [
    Case("`mm-motion`: gestures", "mm-motion --centre hip --scale hip,neck --rate 30 -o out -S joints.scp"),
    Case("`mm-train`", f"mm-train {_TRAIN}", {"hmmlearn": python_peer("train_hmms train.scp train.mlf out/m")}, LARGE),
    Case(
        "`mm-classify`: HMMs",
        "mm-classify -m ../hmms -S test.scp",
        {"hmmlearn": python_peer("classify_hmms test.scp ../hmms.peer")},
    ),
    Case(
        "`mm-train-rocket`",
        f"mm-train-rocket {_TRAIN}",
        {"aeon": python_peer("train_rocket train.scp train.mlf out/m")},
        LARGE,
    ),
    Case(
        "`mm-classify`: convolutions",
        "mm-classify -m ../rocket -S test.scp",
        {"aeon": python_peer("classify_rocket test.scp ../rocket.peer")},
    ),
    Case("`mm-pca train`", "mm-pca train -o out/pca -S train.scp", sizes=LARGE),
    Case("`mm-pca apply`", "mm-pca apply -m ../pca -k 10 -o out -S test.scp"),
    Case("`mm-motion`: markers", "mm-motion --rate 100 -o out walk.csv"),
    Case("`mm-pca complexity`: markers", "mm-pca complexity motion/walk.fea"),
    Case("`mm-sync signals`: markers", "mm-sync signals motion/walk.fea motion/walk.fea"),
    Case("`mm-show track`: markers", "mm-show track -o out/walk.png motion/walk.fea"),
]


def prepare_shared(bench):
    bench.shell(f"python $ROOT/recipes/utd-mhad/prepare.py {bench.corpus('utd-mhad')} .")
    bench.shell("mm-motion --centre hip --scale hip,neck --rate 30 -o skeleton joints/*.csv")
    bench.shell("mm-pca train -o pca -S skeleton/train.scp")
    for tool, name in (("mm-train", "hmms"), ("mm-train-rocket", "rocket")):
        bench.shell(f"{tool} -I skeleton/train.mlf --speakers skeleton/utt2spk -S skeleton/train.scp -o {name}")
        peer = python_peer(f"train_{name} skeleton/train.scp skeleton/train.mlf {name}.peer")
        if bench.has(shlex.split(peer)[0]):
            bench.shell(peer)


def prepare(bench, size):
    for name in ("train", "test"):
        copy_files(bench, size, listed(bench, f"skeleton/{name}.scp"), name)
    joints = (bench.folder.parent / f"joints/{path.stem}.csv" for path in listed(bench, "skeleton/test.scp"))
    copy_files(bench, size, joints, "joints")
    copy_labels(bench, size, "skeleton/train.mlf")
    copy_maps(bench, size, "skeleton/utt2spk")
    frames = {"short": 1000, "usual": 12_000, "tenfold": 120_000}[size]
    np.savetxt(
        bench.folder / "walk.csv", np.random.default_rng(0).normal(size=(frames, 57)).cumsum(axis=0), "%.3f", ","
    )
    bench.shell("mm-motion --rate 100 -o motion walk.csv")
