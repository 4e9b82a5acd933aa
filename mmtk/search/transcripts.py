"""One network for a batch of transcripts, which is far quicker to build than one for each."""

from typing import NamedTuple

from mmtk.core.context import ContextTree
from mmtk.core.network import NO_WORD, WordNetwork
from mmtk.core.transcription import SENTENCE_END, SENTENCE_START
from mmtk.search.lexicon import Lexicon
from mmtk.search.spelling import spell_network
from mmtk.search.unit_network import UnitNetwork


class TranscriptNetwork(NamedTuple):
    network: UnitNetwork
    starts: list[int]
    ends: list[int]

    def tied_by(self, tree: ContextTree | None) -> "TranscriptNetwork":
        return (
            self if tree is None or self.network.contexts is None else self._replace(network=self.network.tied_by(tree))
        )


def transcript_network(transcripts: list[list[str]], lexicon: Lexicon) -> TranscriptNetwork:
    arcs, numbers, firsts, lasts = list[tuple[int, int, int, float]](), dict[str | None, int]({None: NO_WORD}), [], [-1]
    for words in transcripts:
        firsts.append(lasts[-1] + 1)
        said = enumerate(_with_edges(words, lexicon) or [None], firsts[-1])
        arcs += [(node, node + 1, numbers.setdefault(word, len(numbers) - 1), 0.0) for node, word in said]
        lasts.append(arcs[-1][1])
    vocabulary = [word for word in numbers if word is not None]
    network = spell_network(WordNetwork(vocabulary, arcs, lasts[-1] + 1, 0, NO_WORD), lexicon)
    return TranscriptNetwork(network, network.entries[firsts].tolist(), network.exits[lasts[1:]].tolist())


def _with_edges(words: list[str], lexicon: Lexicon) -> list[str | None]:
    """An HTK dictionary's silence words go around a transcript that has none of its own."""
    if not lexicon.has_own_pauses:
        return [*words] if lexicon.tree is None else [*words, SENTENCE_END]
    opening = [SENTENCE_START] if not words or lexicon.is_spoken(words[0]) else []
    closing = [SENTENCE_END] if words and lexicon.is_spoken(words[-1]) else []
    return [*opening, *words, *closing]
