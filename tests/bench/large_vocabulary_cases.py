"""Decoding with the bundled English model, CMUdict's words and a trigram of text that is drawn by Zipf's law."""

import numpy as np
from language_cases import zipf_text
from table import LARGE, Case

from mmtk.core.resources import cache_folder, cmudict
from mmtk.formats.dictionary import read_dictionary

SIZES = {
    "short": "65 words",
    "usual": "6,500 words and a trigram of a million entries",
    "tenfold": "65,000 words and ten million",
}
_DECODE = "mm-decode -m english -d dict --lm lm.arpa -S ../one.scp"
CASES = [
    # A cache of its own has the compiled kernels, and no compiled language model.
    Case("`mm-decode`, one short file: first start", f"cp -P kernels/* out && MMTK_CACHE=out {_DECODE}", sizes=LARGE),
    Case("Later starts", _DECODE, sizes=LARGE),
]


def prepare_shared(bench):
    bench.shell(f"python $ROOT/recipes/an4/prepare.py {bench.corpus('an4')} . && head -n 1 test.scp > one.scp")


def prepare(bench, size):
    vocabulary = {"short": 65, "usual": 6500, "tenfold": 65_000}[size]
    generator, known = np.random.default_rng(0), read_dictionary(str(cmudict())).entries
    words = generator.permutation(list(known))[:vocabulary].tolist()
    bench.write("dict", (f"{word.upper()} {' '.join(own.phones)}" for word in words for own in known[word]))
    bench.write("text", zipf_text([word.upper() for word in words], vocabulary * 85 // 20 * 20, generator))
    bench.shell(f"mm-lm --vocab dict -o lm.arpa text && {_DECODE}")
    bench.shell(f"mkdir -p kernels && ln -sf '{cache_folder()}'/*.kernel kernels")
