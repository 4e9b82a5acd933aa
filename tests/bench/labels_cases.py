"""Labels, scoring, fusion and intents, on generated files."""

import random

import numpy as np
from table import LARGE, Case

SIZES = {"short": "20 labels", "usual": "100,000 labels in all, 20 to an entry", "tenfold": "a million"}
_SCORERS = {
    "HTK": "HResults -I ref.mlf words hyp.mlf",
    "Kaldi": "compute-wer --text ark:ref.text ark:hyp.text",
    "sclite": "sctk sclite -r ref.trn -h hyp.trn -i rm -o sum stdout",
}
CASES = [
    Case("`import numpy, click`, for comparison", "python -c 'import numpy, click'", sizes=("short",)),
    Case("`mm-label-edit`", "mm-label-edit --rename c1 c2 all.mlf", {"HTK": "HLEd -i out/mlf rename.led all.mlf"}),
    Case("`mm-label-edit --shift --join`", "mm-label-edit --rename c1 c2 --shift 1 --join all.mlf"),
    Case("`mm-label-merge`", "mm-label-merge a.mlf b.mlf"),
    Case("`mm-label-merge`, one long entry", "mm-label-merge long-a.mlf long-b.mlf", sizes=LARGE),
    Case("`mm-label-agree`", "mm-label-agree a.mlf b.mlf"),
    Case("`mm-label-vote words`", "mm-label-vote words x.mlf y.mlf z.mlf"),
    Case("`mm-label-vote segments`", "mm-label-vote segments a.mlf b.mlf"),
    Case("Edit, piped into merge", "mm-label-edit --drop c1 a.mlf | mm-label-merge - b.mlf"),
    Case("`mm-convert labels` to CTM", "mm-convert labels --to ctm all.mlf"),
    Case(
        "`mm-convert labels`, a file for every 100",
        "mm-convert labels tiny",
        {"HTK": "HLEd -i out/mlf -S tiny.scp /dev/null"},
    ),
    Case("`HLEd`: words to triphones", "HLEd -d dict -i out/mlf triphones.led few.mlf"),
    Case("`HLStats`: a bigram", "HLStats -b out/bigram -o words ref.mlf"),
    Case("`HResults`", _SCORERS["HTK"]),
    Case("`mm-score`", "mm-score ref.mlf hyp.mlf", _SCORERS),
    Case(
        "`mm-score`, a hundredth as one entry",
        "mm-score long-ref.mlf long-hyp.mlf",
        {"HTK": "HResults -I long-ref.mlf words long-hyp.mlf"},
        LARGE,
    ),
    Case("`mm-fuse train`", "mm-fuse train -I classes.mlf -o out/fuser seen.mlf heard.mlf", sizes=LARGE),
    Case("`mm-fuse apply`", "mm-fuse apply seen.mlf heard.mlf"),
    Case("`mm-intent train`, a tenth", "mm-intent train -I intents.mlf -o out/model said.mlf", sizes=LARGE),
    Case("`mm-intent apply`", "mm-intent apply -m ../intent ref.mlf"),
    Case("`mm-show describe`", "mm-show describe all.mlf"),
    Case("`mm-report`, a row for every 1,000", "mm-report results.tsv"),
]


def entries(count, seed, words=False, length=20):
    """Timed classes with pauses, or transcripts in which one word in twenty is the transcriber's own."""
    own, shared = random.Random(seed), random.Random(0)
    for number in range(max(count // length, 1)):
        lines = []
        for place in range(length):
            start, word = place * 10_000_000 + own.randrange(2_000_000), shared.randrange(1000)
            timed = f"{start} {start + 7_000_000} c{word % 9}"
            lines.append(f"w{word if own.random() > 0.05 else own.randrange(1000)}" if words else timed)
        yield f"u{number}", lines


def write_mlf(bench, name, named_lines):
    bench.write(name, ["#!MLF!#", *(line for key, lines in named_lines for line in (f'"*/{key}.lab"', *lines, "."))])


def write_intents(bench, count):
    said = list(entries(count, "said", words=True))
    write_mlf(bench, "said.mlf", said)
    write_mlf(bench, "intents.mlf", ((key, [f"i{int(min(words)[1:]) % 5}"]) for key, words in said))


def prepare_shared(bench):
    write_intents(bench, 10_000)
    bench.shell("mm-intent train -I intents.mlf -o intent said.mlf")


def prepare(bench, size):
    count = {"short": 20, "usual": 100_000, "tenfold": 1_000_000}[size]
    for name, share in {"all": 1, "a": 2, "b": 2}.items():
        write_mlf(bench, f"{name}.mlf", entries(count // share, name))
    for name, share in {"x": 3, "y": 3, "z": 3, "ref": 2, "hyp": 2, "few": 5}.items():
        write_mlf(bench, f"{name}.mlf", entries(count // share, name, words=True))
    for name, share in {"a": 2, "b": 2, "ref": 200, "hyp": 200}.items():
        write_mlf(bench, f"long-{name}.mlf", entries(1, name, share > 2, count // share or 1))
    for key, lines in (tiny := list(entries(count // 5, "tiny"))):
        bench.write(f"tiny/{key}.lab", lines)
    bench.write("tiny.scp", (f"tiny/{key}.lab" for key, _ in tiny))
    for name in ("ref", "hyp"):
        said = list(entries(count // 2, name, words=True))
        bench.write(f"{name}.text", (f"{key} {' '.join(words)}" for key, words in said))
        bench.write(f"{name}.trn", (f"{' '.join(words)} (s_{key})" for key, words in said))
    bench.write("words", words := sorted(f"w{word}" for word in range(1000)))
    bench.write("dict", (f"{word} {' '.join(f'p{digit}' for digit in word[1:])} sp" for word in words))
    bench.write("rename.led", ["RE c2 c1"])
    bench.write("triphones.led", ["EX", "IS sil sil", "WB sp", "WB sil", "TC"])
    bench.write(
        "results.tsv",
        (f"c{n // 50}-{n % 10}\ts{n // 10 % 5}\twer\t{n % 17}\t0\t20\t9" for n in range(count // 1000 + 1)),
    )
    write_intents(bench, count // 10)
    _write_scores(bench, count // 20)


def _write_scores(bench, count):
    """Two streams' scores for ten classes."""
    generator = np.random.default_rng(0)
    classes = generator.integers(10, size=count)
    write_mlf(bench, "classes.mlf", ((f"u{n}", [f"c{own}"]) for n, own in enumerate(classes)))
    for name in ("seen", "heard"):
        scores = generator.normal(size=(count, 10)) + 2 * np.eye(10)[classes]
        scores -= np.logaddexp.reduce(scores, axis=1, keepdims=True)
        ranked = (sorted(zip(row, range(10), strict=True), reverse=True) for row in scores.tolist())
        lists = ("\n///\n".join(f"0 10000000 c{own} {score:.6f}" for score, own in row) for row in ranked)
        write_mlf(bench, f"{name}.mlf", ((f"u{n}", [text]) for n, text in enumerate(lists)))
