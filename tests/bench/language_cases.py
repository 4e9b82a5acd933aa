"""Language models, networks and dictionaries, on CMUdict's words in text that is drawn by Zipf's law."""

import numpy as np
from table import LARGE, Case

from mmtk.core.resources import cmudict
from mmtk.formats.dictionary import read_dictionary

SIZES = {
    "short": "200 words of text and 20 of dictionary",
    "usual": "200,000 and 6,500",
    "tenfold": "two million and 65,000",
}
_BUILD = "HBuild -s '<s>' '</s>' -n bigram.arpa marked.words out/slf"
CASES = [
    Case(
        "`mm-lm`: a trigram",
        "mm-lm -o out/arpa text",
        {"IRSTLM": "tlm -tr=marked.text -n=3 -lm=wb -ps=no -o=out/arpa"},
    ),
    Case(
        "`mm-lm --perplexity`, reading that ARPA file",
        "mm-lm --perplexity trigram.arpa held-out",
        {"IRSTLM": "compile-lm trigram.arpa --eval=marked.held-out"},
    ),
    Case("`mm-convert network --lm`: a tenth's bigram", "mm-convert network --lm bigram.arpa", {"HTK": _BUILD}),
    Case("`HBuild`: the same", _BUILD),
    Case("`HSGen`: 100 sentences from it", "HSGen -n 100 bigram.slf marked.dict"),
    Case("`HParse`: a tenth of the words", "HParse grammar out/slf"),
    Case("`HDMan`: triphones", "HDMan -m -b sp -g triphones.ded -n out/phones out/dict dict"),
    Case("`mm-convert dictionary`", "mm-convert dictionary dict", {"HTK": "HDMan -m out/dict dict"}),
    Case("`mm-g2p train`", "mm-g2p train -o out/g2p dict", sizes=LARGE),
    Case("`mm-g2p apply`: a tenth of the words", "mm-g2p apply -m ../g2p new.words"),
]


def zipf_text(words, count, generator):
    """Lines of 20 words."""
    shares = 1 / (np.arange(len(words)) + 8)
    text = np.array(words, object)[generator.choice(len(words), count, p=shares / shares.sum())]
    return [" ".join(row) for row in text.reshape(-1, 20)]


def prepare_shared(bench):
    bench.shell(f"awk 'NR % 5 == 0' '{cmudict()}' | tr a-z A-Z | mm-g2p train -o g2p -")


def prepare(bench, size):
    count, vocabulary = {"short": (200, 20), "usual": (200_000, 6500), "tenfold": (2_000_000, 65_000)}[size]
    generator, known = np.random.default_rng(0), read_dictionary(str(cmudict())).entries
    words = [word.upper() for word in generator.permutation([w for w in known if w.isalpha()])[:vocabulary]]
    lines = [f"{word} {' '.join(own.phones)}" for word in sorted(words) for own in known[word.lower()]]
    bench.write("dict", lines)
    bench.write("marked.dict", ["</s> [] sil", "<s> [] sil", *lines])
    bench.write("marked.words", ["</s>", "<s>", *sorted(words)])
    bench.write("new.words", words[::10])
    bench.write("grammar", [f"$word = {' | '.join(words[::10])};", "( START < $word > END )"])
    bench.write("triphones.ded", ["AS sp", "TC"])
    for name, share in (("text", 1), ("held-out", 10)):
        bench.write(name, text := zipf_text(words, count // share, generator))
        bench.write(f"marked.{name}", (f"<s> {line} </s>" for line in text))
    bench.shell("mm-lm -o trigram.arpa text && mm-lm -n 2 --vocab dict held-out > whole.arpa")
    bench.shell(r"awk '/^ngram 1=/ { sub(/[0-9]+$/, substr($2, 3) - 1) } !/<unk>/' whole.arpa > bigram.arpa")
    bench.shell("$ROOT/bin/htk/" + _BUILD.replace("out/slf", "bigram.slf"))
