"""HSGen: random sentences from a word network."""

import math
import random
from collections import defaultdict
from itertools import accumulate

from mmtk.core.errors import UserError
from mmtk.core.network import NO_WORD
from mmtk.formats.literal_dictionary import LiteralDictionary
from mmtk.formats.slf import network_of, scan_slf
from mmtk.formats.text import read_words
from mmtk.htk.command import Command, Tool

_FLAGS = {
    "l": "  number the sentences",
    "n": "i  how many [100]",
    "q": "  do not print them",
    "s": "  estimate the entropy",
}
_MOST_STEPS = 1_000_000


def _run(command: Command) -> None:
    path, dictionary = command.arguments[0], LiteralDictionary(command.arguments[1])
    slf = scan_slf(read_words(path), path)
    network, leaving = network_of(slf, path).trimmed(), defaultdict(list)
    outputs = [word if (own := dictionary.require(word)[0].output) is None else own for word in network.words]
    for source, target, word, log_probability in network.arcs:
        leaving[source].append((target, word, math.exp(min(max(log_probability, -700), 0))))
    lengths, bits, sums = [], 0.0, dict[int, list[float]]()
    for number in range(1, command.integer("n", 100, 1) + 1):
        node, words, steps = network.start, [], 0
        while node != network.end:
            if not leaving[node] or (steps := steps + 1) > _MOST_STEPS:
                raise UserError("its sentences do not end", path=path)
            running = sums[node] = sums.get(node) or list(accumulate(weight for _, _, weight in leaving[node]))
            node, word, weight = random.choices(leaving[node], cum_weights=running)[0]
            bits -= math.log2(weight / running[-1])
            words += [] if word == NO_WORD else [outputs[word]]
        lengths.append(len(words))
        if not command.has("q"):
            print(f"{number}. " * command.has("l") + "".join(f"{word} " for word in words if word))
    if command.has("s"):
        nulls, entropy = (slf.nodes.words()[1] == 0).sum(), bits / max(sum(lengths), 1)
        print(f"Number of Nodes = {len(slf.nodes)} [{nulls} null], Vocab Size = {len(dictionary)}")
        print(f"Entropy = {entropy:f},  Perplexity = {2**entropy:f}")
        spread = f"average len = {sum(lengths) / len(lengths):.1f}, min={min(lengths)}, max={max(lengths)}"
        print(f"{len(lengths)} Sentences: {spread}")


TOOL = Tool("latticeFile dictFile", _FLAGS, _run, "HSGen -n 5 network.slf dict")
