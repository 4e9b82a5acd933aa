"""The live modes, fed as fast as they read. live_latency.py measures their delay at the real pace."""

import numpy as np
import soundfile
from harness import ROOT
from table import Case

from mmtk.standin.gaze import new_viewer, simulate_gaze

SIZES = {"short": "two seconds of synthetic speech and gaze", "usual": "a minute", "tenfold": "ten minutes"}
_SECONDS = {"short": 2, "usual": 60, "tenfold": 600}
_DECODE = "mm-decode --live -m ../am --lm ../lm.arpa"
_EVENTS = "mm-gaze-events --live --rate 500 --degrees-per-pixel 0.031 --areas $ROOT/lib/gaze/areas.csv gaze.csv"
_BIAS = "mm-gaze-lm bias --live --links $ROOT/lib/gaze/links.csv"
CASES = [
    Case("`mm-convert replay`", "mm-convert replay --speed inf talk.wav"),
    Case("`mm-decode --live`", f"{_DECODE} < talk.wav"),
    Case("The same with a gaze bias", f"{_DECODE} --bias bias < talk.wav"),
    Case("`mm-spot --live`", "mm-spot --live -m ../am --terms ../terms < talk.wav"),
    Case("`mm-gaze-events --live`", _EVENTS),
    Case("`mm-gaze-lm bias --live`", f"{_BIAS} events"),
    Case("`mm-fuse apply --live`", "mm-fuse apply --live scores scores"),
]


def prepare_shared(bench):
    bench.shell("awk -F'\\t' 'NR > 1 {print $1, $5}' $ROOT/lib/sample/sentences.tsv | mm-convert labels -o words.mlf")
    bench.shell("mm-train -I words.mlf -d $ROOT/lib/sample/dictionary.txt -o am $ROOT/lib/sample/sentences/p0[1-8]-*")
    bench.shell("mm-lm -n 2 -o lm.arpa words.mlf && echo red square > terms")


def prepare(bench, size):
    seconds, random = _SECONDS[size], np.random.default_rng(0)
    sounds = [soundfile.read(path) for path in sorted(ROOT.glob("lib/sample/sentences/p10-*"))]
    speech = np.concatenate([np.pad(samples, (0, rate)) for samples, rate in sounds])
    soundfile.write(bench.folder / "talk.wav", np.resize(speech, seconds * sounds[0][1]), sounds[0][1])
    points = simulate_gaze(new_viewer(random), 0, [], [], np.array([0, 0, 1000, 700]), seconds, random)
    bench.write("gaze.csv", ["x,y", *(f"{x:.2f},{y:.2f}" for x, y in points[:, :2])])
    bench.write("scores", (f"{second}0000000 {second}9000000 a -0.1 b -2.4" for second in range(seconds)))
    bench.shell(f"{_EVENTS} | tee events | {_BIAS} > bias")
