"""Decoding with 65,000 words and a trigram of ten million entries, made from synthetic text."""

import numpy as np
from harness import ROOT
from language_cases import zipf_text

from mmtk.core.resources import cmudict
from mmtk.formats.dictionary import read_dictionary
from mmtk.formats.transcripts import read_sentences

WORDS, SYNTHETIC_WORDS = 65_000, 5_600_000


def write_language(folder, real_texts):
    """The real text's words and others of CMUdict's, which the synthetic text draws by Zipf's law."""
    random, known = np.random.default_rng(0), read_dictionary(str(cmudict())).entries
    real = [word.lower() for path in real_texts for sentence in read_sentences(str(path)) for word in sentence]
    words, counts = np.unique([word for word in real if word in known], return_counts=True)
    ranked = list(dict.fromkeys([*words[np.argsort(-counts)], *random.permutation(list(known))]))[:WORDS]
    (folder / "large.dict").write_text("".join(f"{w.upper()} {' '.join(p.phones)}\n" for w in ranked for p in known[w]))
    (folder / "synthetic.txt").write_text("\n".join(zipf_text([w.upper() for w in ranked], SYNTHETIC_WORDS, random)))


def run(bench):
    if bench.corpora is None or not (bench.corpora / "librispeech").is_dir():
        return
    bench.shell(f"python '{ROOT}/recipes/librispeech/prepare.py' '{bench.corpora}' .")
    bench.shell("for s in train dev; do mm-feats -S $s.scp -o features > $s.features; done")
    train = "mm-train -I train.mlf -d dictionary.txt* --units triphone --speakers utt2spk -S train.features -o am"
    bench.compare("Training triphones, LibriSpeech", 1, mmtk=train)
    texts = [bench.folder / "train.mlf", *bench.corpora.glob("lm_text/*.txt*")]
    write_language(bench.folder, texts)
    bench.shell(f"mm-lm --vocab large.dict -o large.arpa synthetic.txt {' '.join(map(str, texts))}")
    bench.shell('echo "one=$(head -n 1 dev.features)[0,99]" > one.features')
    decode = "env MMTK_CACHE=cache mm-decode -m am -d large.dict --lm large.arpa"
    bench.shell("env MMTK_CACHE=cache mm-decode -m am --lm trigram.arpa* -S one.features")
    bench.compare("65,000 words: first start", 1, mmtk=f"{decode} -S one.features")
    bench.compare("65,000 words: second start", 3, mmtk=f"{decode} -S one.features")
    bench.compare("65,000 words: 684 s of speech", 1, mmtk=f"{decode} --speakers utt2spk -S dev.features")
