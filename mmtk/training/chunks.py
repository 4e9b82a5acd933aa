"""The pieces of a corpus that threads and a cluster's workers share out, and that are in memory one at a time."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from mmtk.batch.scratch import Rows
from mmtk.features.projection import affine
from mmtk.training.corpus import Example

# Chunks depend on the data alone, so sums are taken in the same order however the work is shared.
_FEWEST_FRAMES, _USUAL_FRAMES, _MOST_FRAMES = 4000, 100_000, 500_000
_FEWEST_CHUNKS, _MANY_CHUNKS = 16, 256
_AMPLE_SPEAKER_FRAMES = 60_000
_GOLDEN_RATIO = (1 + 5**0.5) / 2


class Chunk(NamedTuple):
    """Examples end to end. A voice is a run of them that one speaker said."""

    pieces: list[Rows]
    starts: np.ndarray  # of the examples, and then their end
    voice_starts: np.ndarray
    transforms: Sequence[np.ndarray] = ()  # one for each voice, once they have been fitted

    @property
    def length(self) -> int:
        return int(self.starts[-1])

    @property
    def voices(self) -> list[slice]:
        return _runs(self.voice_starts)

    @property
    def examples(self) -> list[slice]:
        return _runs(self.starts)

    def plain(self) -> np.ndarray:
        return np.concatenate(self.pieces) if len(self.pieces) > 1 else np.asarray(self.pieces[0])

    def adapted(self, plain: np.ndarray | None = None) -> np.ndarray:
        plain = self.plain() if plain is None else plain
        if not self.transforms:
            return plain
        return np.concatenate([affine(t, plain[rows]) for t, rows in zip(self.transforms, self.voices, strict=True)])


def _runs(starts: np.ndarray) -> list[slice]:
    return list(map(slice, starts[:-1].tolist(), starts[1:].tolist()))


def frame_count(examples: Iterable[Example]) -> int:
    return sum(len(example.frames) for example in examples)


def one_in(step: int, examples: list[Example]) -> list[Example]:
    """Evenly spread, but with no period, which could be that of a list of prompts."""
    return [example for index, example in enumerate(examples) if index * _GOLDEN_RATIO % 1 * step < 1]


def split_corpus(examples: list[Example], by_voice: bool = False) -> list[tuple[Chunk, list[Example]]]:
    """With `by_voice`, a speaker's examples stay together, or are parted into runs that each suffice to adapt to."""
    examples = sorted(examples, key=lambda example: example.speaker) if by_voice else examples
    starts = np.cumsum([0, *(len(example.frames) for example in examples)])
    total = int(starts[-1])
    size = max(
        min(total // _FEWEST_CHUNKS + 1, _USUAL_FRAMES), min(total // _MANY_CHUNKS, _MOST_FRAMES), _FEWEST_FRAMES
    )
    voices = _voices(examples, starts, max(size, _AMPLE_SPEAKER_FRAMES)) if by_voice else np.arange(len(starts))
    chunks = []
    for run in even_pieces(starts[voices], size):
        own = voices[run.start : run.stop + 1]
        members, bounds = examples[own[0] : own[-1]], starts[own[0] : own[-1] + 1] - starts[own[0]]
        chunks.append((Chunk([e.frames for e in members], bounds, bounds[own - own[0]]), members))
    return chunks


def _voices(examples: list[Example], starts: np.ndarray, most: int) -> np.ndarray:
    """The first example of each, and then their end."""
    firsts, first = [], 0
    for _, group in groupby(examples, lambda example: example.speaker):
        end = first + len(list(group))
        length = starts[end] - starts[first]
        parts = even_pieces(starts[first : end + 1], length / -(-length // most)) if length > most else [slice(0, 0)]
        firsts += [first + part.start for part in parts]
        first = end
    return np.array([*firsts, first])


def even_pieces(starts: np.ndarray, size: float) -> list[slice]:
    """Groups runs with these starts into pieces of about `size`. A run goes to the piece in which its middle lies."""
    numbers = ((starts[:-1] + starts[1:]) / 2 - starts[0]) // size
    return _runs(np.flatnonzero(np.diff(numbers, prepend=-1, append=np.inf)))
