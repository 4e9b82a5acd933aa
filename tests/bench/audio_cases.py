"""The speech tools other than the main four, on AN4's test set, or on the sample corpus if AN4 is absent."""

import numpy as np
import soundfile
from copies import copy_files, copy_labels, listed
from table import LARGE, Case, python_peer

SIZES = {"short": "one file", "usual": "AN4's test set, 357 s in 130 files", "tenfold": "ten copies of it"}
_DECODE = "mm-decode -m ../am --lm ../bigram.arpa"
_SEGMENTS = "-I phones.mlf -l IY -S coded.scp -M out"
_RESCORE = "HLRescore -C ../marks.cfg -f -s 20.0 -i out/mlf -S lattices.scp ../lattice.dict"


def _coders(name):
    return {
        "Kaldi": f"compute-mfcc-feats --dither=0 scp:{name}.kaldi ark:out/ark",
        "kaldi-native-fbank": python_peer(f"features {name}.scp out"),
    }


CASES = [
    Case("`mm-feats`, as one file", "mm-feats -S long.scp -o out", _coders("long"), LARGE),
    Case("`mm-feats`, in files of 0.3 s", "mm-feats -S tiny.scp -o out", _coders("tiny"), LARGE),
    Case("`mm-check`", "mm-check -I test.mlf -d ../dictionary.txt -S wav.scp"),
    Case("`mm-noise`", "mm-noise --snr 10 -S wav.scp -o out"),
    Case(
        "`mm-convert tracks` to CSV", "mm-convert tracks --to csv -S coded.scp -o out", {"HTK": "HList -r -S coded.scp"}
    ),
    Case("`HList`", "HList -r -S coded.scp"),
    Case("`HCompV`", "HCompV -f 0.01 -m -S coded.scp -M out ../proto"),
    Case("`HInit`", f"HInit -i 5 {_SEGMENTS} ../proto", sizes=LARGE),
    Case("`HRest`", f"HRest -i 5 -e 1e-9 {_SEGMENTS} ../start/proto", sizes=LARGE),
    Case(
        "`mm-align -m english`",
        "mm-align -m english -I test.mlf -S wav.scp",
        {"pocketsphinx": python_peer("align wav.scp test.mlf")},
    ),
    Case("`mm-adapt`", "mm-adapt -m ../am -I test.mlf -S wav.scp -o out/am"),
    Case("`mm-spot`, in lattices", "mm-spot --terms ../terms -S lattices.scp"),
    Case(
        "`mm-tune`, a twentieth", "mm-tune -m ../am --lm ../bigram.arpa -I test.mlf -S fewer.scp -o out/am", sizes=LARGE
    ),
    Case("`mm-rescore`: lattices", "mm-rescore --lm-scale 20 -S lattices.scp", {"HTK": _RESCORE}),
    Case("`HLRescore`", _RESCORE),
    Case("`mm-rescore --lm`: 50-best lists", "mm-rescore --lm ../trigram.arpa nbest.mlf"),
    Case("Features, decoding and scoring in one pipe", f"mm-feats -S wav.scp -o out | {_DECODE} | mm-score test.mlf"),
    Case(
        "A fifth: 20-best decoding, piped into `mm-rescore --bias`",
        f"{_DECODE} --nbest 20 -S few.scp | mm-rescore --bias ../bias.mlf",
        sizes=("short", "usual"),
    ),
]


def prepare_shared(bench):
    bench.write("bias.mlf", ["#!MLF!#", '"*"', "ONE 1.0", "."])
    bench.write("marks.cfg", ["STARTWORD = <s>", "ENDWORD = </s>"])
    bench.write("code.cfg", ["SOURCEFORMAT=WAV", "TARGETKIND=MFCC_0_D_A", "TARGETRATE=100000.0", "SAVEWITHCRC=F"])
    state = f"<MEAN> 39 {'0 ' * 39} <VARIANCE> 39 {'1 ' * 39}"
    matrix = "0 1 0 0 0  0 .6 .4 0 0  0 0 .6 .4 0  0 0 0 .6 .4  0 0 0 0 0".replace(" .", " 0.")
    states = (f"<STATE> {number} {state}" for number in (2, 3, 4))
    bench.write(
        "proto",
        ['~o <VECSIZE> 39 <MFCC_0_D_A> ~h "proto" <BEGINHMM> <NUMSTATES> 5', *states, f"<TRANSP> 5 {matrix} <ENDHMM>"],
    )
    for line in (
        f"python $ROOT/recipes/an4/prepare.py {bench.corpus('an4')} .",
        "mm-convert tracks --to wav -S test.scp -o wav | sort > wav.scp",
        "mm-feats -C code.cfg -S wav.scp -o coded > coded.scp",
        "mm-train -I train.mlf -d dictionary.txt -S train.scp -o am",
        "mm-lm -n 2 -o bigram.arpa train.mlf && mm-lm -o trigram.arpa train.mlf",
        "mm-decode -m am --lm bigram.arpa --nbest 50 --lattices lattices -S wav.scp -o nbest.mlf",
        "ls lattices/*.lat > lattices.scp",
        "mm-align -m am -I test.mlf --level phone -S wav.scp | cut -d ' ' -f 1-3 | sed s/.rec/.lab/ > phones.mlf",
        "mkdir -p start && $ROOT/bin/htk/HInit -I phones.mlf -l IY -S coded.scp -M start proto",
        "cat lattices/*.lat | grep -o 'W=[^ !]*' | cut -c 3- | sort -u | grep . > lattice.words",
        "printf '%s\n' '<s>' '</s>' | sort -u - lattice.words | sed 's/$/ sil/' > lattice.dict",
        "grep '^[A-Z]' lattice.words | awk 'NR % 5 == 0' > terms",
    ):
        bench.shell(line)


def prepare(bench, size):
    for name in ("wav", "coded", "lattices"):
        copy_files(bench, size, listed(bench, f"{name}.scp"), name)
    copy_labels(bench, size, "test.mlf", "phones.mlf", "nbest.mlf")
    bench.shell("awk 'NR % 5 == 1' wav.scp > few.scp; awk 'NR % 20 == 1' wav.scp > fewer.scp; mkdir -p long tiny")
    paths = (bench.folder / "wav.scp").read_text().splitlines()
    samples = np.concatenate([soundfile.read(bench.folder / path, dtype="int16")[0] for path in paths])
    for name, parts in (("long", 1), ("tiny", len(samples) // 4800)):
        for number, part in enumerate(np.array_split(samples, parts)):
            soundfile.write(bench.folder / f"{name}/{number}.wav", part, 16000)
        bench.write(f"{name}.scp", (f"{name}/{number}.wav" for number in range(parts)))
        bench.write(f"{name}.kaldi", (f"{number} {name}/{number}.wav" for number in range(parts)))
