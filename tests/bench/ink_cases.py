"""The ink tools and word learning, on the simulated meetings of the Kaiser recipe's sample."""

from copies import copy_files, copy_labels
from table import Case

SIZES = {"short": "one meeting", "usual": "the sample's test series of meetings", "tenfold": "ten copies of it"}
_HEARING = "-m ../acoustic/model -d ../meetings/dictionary.txt --speakers ../meetings/utt2spk --g2p ../language/g2p"
_HEARD = "--lattices ../decoded/lattices --phones ../decoded/test/trigram.mlf -S ../decoded/test.scp"
CASES = [
    Case("`mm-ink group`", "mm-ink group -o out -S ink.scp"),
    Case("`mm-ink tracks`", "mm-ink tracks --level text -o out -S grouped.scp"),
    Case("`mm-chart`", "mm-chart -I test.mlf -S grouped.scp"),
    Case("`mm-learn-words run`", f"mm-learn-words run {_HEARING} {_HEARD} -I test.mlf --segments segments.mlf"),
    Case("`mm-phone-align`", "mm-phone-align --inks trigram.phones.mlf --speeches phones.phones.mlf"),
    Case("`mm-redundancy`", "mm-redundancy written.mlf aligned.mlf"),
]


def prepare_shared(bench):
    bench.shell("$ROOT/recipes/kaiser/run.sh --sample --work . && cat meetings/test-*/segments.mlf > segments.mlf")
    bench.shell("awk '!/^[0-9]/ || NR % 3 == 0' meetings/aligned.mlf > written.mlf")


def prepare(bench, size):
    bench.shell("ln -sfn ../data data")
    copy_files(bench, size, sorted(bench.folder.parent.glob("meetings/test-*/ink/*")), "ink")
    copy_files(bench, size, sorted(bench.folder.parent.glob("ink/test/*")), "grouped")
    copy_labels(bench, size, "ink/test.mlf", "segments.mlf", "written.mlf", "meetings/aligned.mlf")
    copy_labels(bench, size, "decoded/test/trigram.phones.mlf", "decoded/test/phones.phones.mlf")
