"""Recognition of words that no vocabulary holds, from the letters that a CTC model finds likeliest.

A path that may spell anything would take each frame's best token. So one word stands for them all, and the frames say
where it may stand and what it costs. The graph is then the same for all recordings.
"""

from collections.abc import Iterable

import numpy as np

from mmtk.core.dictionary import fold
from mmtk.core.hmmset import HmmSet
from mmtk.core.lattice import Lattice
from mmtk.core.transcription import UNKNOWN_WORD, Label
from mmtk.recogniser.decoder import Decoder
from mmtk.recogniser.hearing import Hearing
from mmtk.recogniser.speller import FIRST, LAST, MIDDLE, SPELT_WORD, Alphabet
from mmtk.search.lexicon import is_silence_mark
from mmtk.search.options import Pruning
from mmtk.search.spaces import SearchSpace


class SpellingDecoder(Decoder):
    def __init__(
        self, hmms: HmmSet, space: SearchSpace, pruning: Pruning, alphabet: Alphabet, letter_cost: float
    ) -> None:
        super().__init__(hmms, space, pruning)
        self._alphabet, self._letter_cost = alphabet, letter_cost
        self._is_letter = np.isin(np.arange(len(alphabet.tokens)), list(alphabet.letters.values()))
        dormant = set(space.dormant)
        awake = [word for word in space.words.words if word not in dormant]
        self._vocabulary_held = _folded(awake)
        self._in_case = str.lower if 2 * sum(map(str.islower, awake)) > len(awake) > 3 else str

    def __call__(self, hearing: Hearing) -> list[Label]:
        # Only a penalty that outweighs every acoustic score puts a word where none is spelt.
        spelt, period = self._open_path(hearing), hearing.track.period
        return [
            label._replace(name=spelt.get((label.start or 0) // period, UNKNOWN_WORD))
            if label.name == SPELT_WORD
            else label
            for label in super().__call__(hearing)
        ]

    def lattice(self, hearing: Hearing, beam: float | None = None, strings: int = 0) -> Lattice:
        spelt, lattice = self._open_path(hearing), super().lattice(hearing, beam, strings)
        if SPELT_WORD not in lattice.words:
            return lattice
        links, words = lattice.links, lattice.links.words.copy()
        chosen = np.flatnonzero(words == lattice.words.index(SPELT_WORD))
        starts = lattice.times[links.sources[chosen]] // hearing.track.period
        new, numbers = np.unique([spelt.get(start, UNKNOWN_WORD) for start in starts.tolist()], return_inverse=True)
        words[chosen] = len(lattice.words) + numbers
        named = lattice._replace(
            words=lattice.words + new.tolist(), spoken=np.append(lattice.spoken, [True] * len(new))
        )
        return named.with_links(links._replace(words=words))

    def _open_path(self, hearing: Hearing) -> dict[int, str]:
        """Fills in the frames' last columns, and gives the new words by their first frames.

        Words that the vocabulary or the bias has are left to those, or they could evade a low probability.
        """
        frames, (tokens, _, separator) = hearing.track.frames, self._alphabet
        best = frames[:, : len(tokens)].argmax(axis=1)
        is_new = np.append(True, best[1:] != best[:-1]) & self._is_letter[best]
        onsets = np.flatnonzero(is_new)
        stretches = np.cumsum(best == separator)
        bounds = np.flatnonzero(np.diff(stretches[onsets], prepend=-1, append=len(frames) + 1)).tolist()
        text = "".join(map(tokens.__getitem__, best[onsets].tolist()))
        biased, spelt = _folded(word for line in hearing.bias for word in line.words), {}
        for start, end in zip(bounds, bounds[1:], strict=False):
            word = self._in_case(text[start:end])
            if (folded := fold(word)) in self._vocabulary_held or folded in biased or is_silence_mark(word):
                continue
            first, last = int(onsets[start]), int(onsets[end - 1])
            while last + 1 < len(best) and best[last + 1] == best[last]:
                last += 1
            span = np.arange(first, last + 1)
            places = MIDDLE + FIRST * (span == first) + LAST * (span == last)
            frames[span, len(tokens) + places] = frames[span, best[span]] - self._letter_cost * is_new[span]
            spelt[first] = word
        return spelt


def _folded(words: Iterable[str]) -> set[str]:
    return set(fold("\0".join(words)).split("\0"))
