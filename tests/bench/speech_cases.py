"""Features, training, alignment and decoding of hours of 16-bit WAV, by our tools and our HTK names.

AN4 has short files and a small model, LibriSpeech long files and a large one. Without corpora, the sample stands in.
"""

import shlex

from harness import ROOT
from table import python_peer

from mmtk.formats.labels import read_labels

_OURS = f"{shlex.quote(str(ROOT))}/bin/htk/"
_HVITE = "HVite -C hvite.cfg -H hmmdefs -l '*' -t 250 -i out/result.mlf"
_DECODE = "mm-decode -m am --lm bigram.arpa --lm-scale 15 --penalty 0 -o out/result.mlf"
_RECOGNISE = f"{_HVITE} -s 15 -w bigram.slf dict hmmlist"
_CODING = ["SOURCEFORMAT=WAV", "TARGETRATE=100000.0", "WINDOWSIZE=250000.0", "NUMCHANS=23", "SAVEWITHCRC=F"]


def run(bench):
    bench.write("static.cfg", [*_CODING, "TARGETKIND=MFCC_0"])
    bench.write("config", [*_CODING, "TARGETKIND=MFCC_0_D_A"])
    real = bench.corpus("an4") != "--sample"
    _prepare_an4(bench, real and bench.reference is not None)
    _before_decoding(bench, "AN4 four times" if real else "The sample")
    _decoding(bench)
    if bench.corpus("librispeech") != "--sample":
        _prepare_librispeech(bench)
        _before_decoding(bench, "LibriSpeech")
    if bench.corpus("timit_sample") != "--sample":
        _ready_alignment(bench)


def _with_htk(line):
    return {f"our {line.split()[0]}": _OURS + line, "HTK": line}


def _before_decoding(bench, corpus):
    bench.shell(
        r"sed 's|.*/\(.*\).wav|\1 &|' train.wavs > wav.scp; sed 's|.*/\(.*\).wav|& out/\1.fea|' train.wavs > pairs"
    )
    bench.shell("mm-align -m am -I train.mlf --level phone -S train.scp -o aligned.mlf")
    bench.shell("mm-convert labels aligned.mlf | awk '{print (NF > 2 ? $3 : $0)}' > units.mlf")
    bench.compare(
        f"{corpus}: features",
        2,
        mmtk="mm-feats -S train.wavs -o out",
        **_with_htk("HCopy -C static.cfg -S pairs"),
        Kaldi="compute-mfcc-feats --dither=0 scp:wav.scp ark:out/feats.ark",
    )
    bench.compare(
        f"{corpus}: one Baum-Welch pass",
        2,
        mmtk="mm-train --init am --passes 1 -I units.mlf -S train.scp -o out/am",
        **_with_htk("HERest -t 250 150 1000 -H hmmdefs -I units.mlf -S train.scp -M out hmmlist"),
    )
    bench.compare(
        f"{corpus}: forced alignment",
        2,
        mmtk="mm-align -m am -I train.mlf -S train.scp -o out/result.mlf",
        **_with_htk(f"{_HVITE} -a -b '<s>' -I train.mlf -S train.scp dict hmmlist"),
    )


def _decoding(bench):
    _repeat(bench, "test.scp", "long.scp", 20)
    recognise = _RECOGNISE.replace(" dict", " -S long.scp dict")
    bench.compare("Bigram decoding, the test part 20 times", 1, mmtk=f"{_DECODE} -S long.scp", **_with_htk(recognise))
    recognise = _RECOGNISE.replace(" dict", " -S test.scp dict")
    bench.compare(
        "20-best lists of the test part",
        1,
        mmtk=f"{_DECODE} --nbest 20 -S test.scp",
        **_with_htk(recognise.replace(" -w", " -n 4 20 -w")),
    )
    for name, line in {"mmtk": f"{_DECODE} -S test.scp", **_with_htk(recognise)}.items():
        if bench.has(line.split()[0]):
            bench.shell(line)
            bench.note(f"{name}: {bench.shell('mm-score test.mlf out/result.mlf').splitlines()[0].partition(' [')[0]}")
    bench.shell("head -1 test.wavs > one.wavs")
    importing = {"importing numpy and click": "python -c 'import numpy, click'"}
    bench.compare("Decoding one short file", 10, mmtk=f"{_DECODE} -S one.wavs", **importing)


def _ready_alignment(bench):
    paths = [path for path in sorted(bench.corpora.glob("timit_sample/*/*.opus")) if path.stem not in ("sa1", "sa2")]
    names = {path: f"{path.parent.name}-{path.stem}" for path in paths}
    bench.write("timit.scp", (f"{name}={path}" for path, name in names.items()))
    said = {name: path.with_suffix(".wrd").read_text().split()[2::3] for path, name in names.items()}
    bench.write("timit.mlf", ["#!MLF!#", *(x for name, own in said.items() for x in (f'"*/{name}.lab"', *own, "."))])
    bench.shell("mm-convert tracks --to wav -S timit.scp -o timit > timit.wavs")
    ours, peer = "mm-align -m english -I timit.mlf -S timit.wavs", python_peer("align timit.wavs timit.mlf")
    bench.compare("Aligning 64 TIMIT sentences", 3, mmtk=ours, pocketsphinx=peer)


def _prepare_an4(bench, use_reference):
    """Both programs get one model: HTK's tied triphones if the reference files are there, or else our monophones."""
    bench.shell(f"python $ROOT/recipes/an4/prepare.py {bench.corpus('an4')} .")
    bench.shell("for s in train test; do mm-convert tracks --to wav -S $s.scp -o wav > $s.wavs; done")
    if use_reference:
        (bench.folder / "htk").symlink_to(bench.reference / "htk")
        bench.shell("cp htk/model/tied.mmf hmmdefs; cp htk/model/tiedlist hmmlist; cp htk/train/code.cfg an4.cfg")
        bench.shell("cp htk/lexicon/dict htk/decode/hvite.cfg htk/lm/bigram.arpa htk/lm/bigram.slf .")
    else:
        bench.shell(
            "cp config an4.cfg; mm-train -I train.mlf -d dictionary.txt -C config --no-normalise -S train.wavs -o own"
        )
        bench.shell("mm-convert to-htk -o own-htk own; cp own-htk/dict own-htk/hmm* .; : > hvite.cfg")
        bench.shell("mm-lm -n 2 -o bigram.arpa train.mlf; mm-convert network --lm -o bigram.slf bigram.arpa")
    bench.shell("mm-convert from-htk --hmm-list hmmlist -d dict -C an4.cfg -o am hmmdefs")
    _repeat(bench, "train.wavs", "train.wavs", 4)
    entries = (bench.folder / "train.mlf").read_text().splitlines()[1:]
    bench.write(
        "train.mlf", ["#!MLF!#", *(line.replace('"*/', f'"*/{copy}-') for copy in range(4) for line in entries)]
    )
    bench.shell("for s in train test; do mm-feats -C an4.cfg -S $s.wavs -o features > $s.scp; done")


def _prepare_librispeech(bench):
    """Our cross-word triphones, without the transforms that HTK's programs would have to be given separately."""
    bench.shell("rm -rf am own wav features; mkdir libri")
    bench.shell(f"python $ROOT/recipes/librispeech/prepare.py {bench.corpus('librispeech')} libri")
    bench.shell("cp libri/train.mlf .; mm-convert tracks --to wav -S libri/train.scp -o wav > train.wavs")
    bench.shell("mm-feats -C config -S train.wavs -o features > train.scp")
    bench.shell("mm-convert dictionary -o words.dict libri/dictionary.txt*")
    transcripts = read_labels(str(bench.folder / "train.mlf"))
    known = {line.split()[0] for line in (bench.folder / "words.dict").read_text().splitlines()}
    bench.write("new.words", sorted({label.name for own in transcripts for label in transcripts.best(own)} - known))
    bench.shell("mm-g2p apply -m $ROOT/lib/models/english/letter-to-sound < new.words >> words.dict")
    bench.shell(
        "mm-train -I train.mlf -d words.dict -C config --units triphone --no-lda --no-normalise -S train.scp -o own"
    )
    bench.shell("mm-convert to-htk --binary -o libri/htk own; cp libri/htk/dict libri/htk/h* .")
    bench.shell("mm-convert from-htk --hmm-list hmmlist -d dict -C config -o am hmmdefs")


def _repeat(bench, source, target, count):
    """Links to the listed files, under new ids."""
    paths = [bench.folder / line for line in (bench.folder / source).read_text().splitlines()]
    links = {path.with_name(f"{copy}-{path.name}"): path for copy in range(count) for path in paths}
    for link, path in links.items():
        link.hardlink_to(path)
    bench.write(target, (link.relative_to(bench.folder) for link in links))
