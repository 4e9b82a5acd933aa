"""HBuild: word networks from a word list or a bigram."""

import math

from mmtk.core.errors import UserError, nearest
from mmtk.core.transcription import NULL_WORD
from mmtk.formats.bigrams import read_backed_off, read_matrix
from mmtk.formats.literal_dictionary import LiteralDictionary
from mmtk.formats.slf import format_nodes
from mmtk.htk.command import Command, Tool
from mmtk.language.bigrams import bigram_links

_FLAGS = {
    "m": "s  a matrix bigram",
    "n": "s  a back-off bigram in ARPA's format",
    "s": "s s  the bigram's start and end words [!ENTER !EXIT]",
    "t": "s s  words to put around a loop",
    "u": "s  the unknown word [!NULL]",
    "z": "  leave the unknown word out",
}


def _run(command: Command) -> None:
    listed = LiteralDictionary(command.arguments[0])
    if not listed:
        raise UserError("lists no words", path=listed.path)
    if path := command.text("n") or command.text("m"):
        bigram = read_backed_off(path) if command.has("n") else read_matrix(path)
        ends = command.values("s") or ["!ENTER", "!EXIT"]
        for word in ends:
            if word not in bigram.words:
                cause = f"lacks {word!r}{nearest(word, bigram.words)}"
                raise UserError(cause, path=path, remedy="name its start and end words with -s")
        unknown = command.text("u", NULL_WORD)
        for word in bigram.words:
            if word != unknown:
                listed.require(word)
        names = [NULL_WORD, *bigram.words]
        start, end = map(bigram.words.index, ends)
        links = bigram_links(bigram, start, end)
        links = [link for link in links if not command.has("z") or all(names[n] != unknown for n in link[:2] if n)]
        start, end = start + 1, end + 1
    else:
        first, last = command.values("t") or (NULL_WORD, NULL_WORD)
        names, each = [first, NULL_WORD, *listed, NULL_WORD, last], -math.log(len(listed))
        start, end, inner = 0, len(names) - 1, range(2, len(names) - 2)
        links = [(0, 1, 0.0), (end - 1, 1, 0.0), *((1, node, each) for node in inner)]
        links += [*((node, end - 1, 0.0) for node in inner), (end - 1, end, 0.0)]
    command.write(command.arguments[1], format_nodes(names, links, start, end, 2))


TOOL = Tool("wordList latFile", _FLAGS, _run, "HBuild -n bigram.arpa -s '<s>' '</s>' words.list bigram.slf")
