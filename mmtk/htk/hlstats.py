"""HLStats: counts and durations of labels, and bigrams."""

from collections import Counter, defaultdict

from mmtk.formats.bigrams import format_backed_off, format_matrix
from mmtk.formats.hmm_list import read_hmm_list
from mmtk.formats.text import quote
from mmtk.htk.command import LABEL_FLAGS, Command, Tool
from mmtk.htk.label_io import LabelFinder
from mmtk.language.bigrams import backed_off, count_pairs, full_matrix

_FLAGS = {
    "b": "s  write a bigram",
    "c": "i  list the labels that occur at most this often",
    "d": "  print durations",
    "f": "f  floor of the matrix bigram [0]",
    "h": "i  size of tables (no effect)",
    "l": "s  list the labels that occur",
    "o": "  a back-off bigram, not a matrix",
    "p": "i  list the physical models that occur at most this often",
    "s": "s s  the labels that start and end a sentence [!ENTER !EXIT]",
    "t": "i  a bigram must occur more often than this [0]",
    "u": "f  least count of a unigram [1]",
}
_TICKS_PER_MILLISECOND = 10_000


def _run(command: Command) -> None:
    physical = read_hmm_list(command.arguments[0])
    start, end = command.values("s") or ("!ENTER", "!EXIT")
    words = [start, *sorted(physical.keys() - {start, end}), end]
    sentences = [transcription[0] for _, transcription in LabelFinder(command).each(command.arguments[1:])]
    counts = Counter(label.name for labels in sentences for label in labels)
    counts[start] = counts[end] = len(sentences)
    if unlisted := counts.keys() - set(words):
        command.warn(f"{len(unlisted)} labels are not in {command.arguments[0]}, such as {min(unlisted)!r}")
    if command.has("d"):
        durations = defaultdict(list)
        for name, first, last, _, _ in (label for labels in sentences for label in labels):
            durations[name].append(((last or 0) - (first or 0)) / _TICKS_PER_MILLISECOND)
        print("\nDuration Statistics:\n       Label   Count  AveDur  MinDur  MaxDur")
        for word in words:
            own = durations[word] if word not in (start, end) else []
            figures = f"{sum(own) / len(own):8.1f}{min(own):8.1f}{max(own):8.1f}" if own else ""
            print(f"{word:>12} {counts[word]:7}{figures}")
        print()
    shared = Counter[str]()
    for name, model in physical.items():
        shared[model] += counts[name]
    if command.has("c"):
        rare = sorted((word for word in words if counts[word] <= command.integer("c", 0)), key=counts.__getitem__)
        rows = [f"{word:>12} {counts[word]:8} {shared[physical.get(word, word)]:8}" for word in rare]
        print("\nLogical Model Counts:\n       Label   LCount   PCount", *rows, "", sep="\n")
    if command.has("p"):
        rows = [f"{model:>12} {n:8}" for model, n in shared.most_common()[::-1] if n <= command.integer("p", 0)]
        print("\nPhysical Model Counts:\n       Label   PCount", *rows, "", sep="\n")
    if command.has("l"):
        command.write(command.text("l"), "".join(f"{quote(word)}\n" for word in words if counts[word]))
    if command.has("b"):
        pairs = count_pairs(words, ([label.name for label in labels] for labels in sentences))
        if command.has("o"):
            discount = min(max(command.amount("DISCOUNT", 0.5), 0), 1)
            text = format_backed_off(
                backed_off(words, pairs, discount, command.integer("t", 0), command.number("u", 1))
            )
        else:
            text = format_matrix(full_matrix(words, pairs, command.number("f", 0, 0, 1)))
        command.write(command.text("b"), text)


TOOL = Tool(
    "hmmList labFiles...",
    {**_FLAGS, **{flag: LABEL_FLAGS[flag] for flag in "GIX"}},
    _run,
    "HLStats -o -b bigram.arpa -s '<s>' '</s>' words.list words.mlf",
)
