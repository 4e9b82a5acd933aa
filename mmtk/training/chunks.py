"""The pieces of a corpus that threads and a cluster's workers share out, and that are in memory one at a time."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from mmtk.batch.scratch import Rows
from mmtk.core.arrays import starts_of
from mmtk.features.projection import affine
from mmtk.training.corpus import Example

# Chunks depend on the data alone, so sums are taken in the same order however the work is shared.
_FEWEST_FRAMES, _USUAL_FRAMES, _MOST_FRAMES = 4000, 100_000, 500_000
_FEWEST_CHUNKS, _MANY_CHUNKS = 16, 256
_AMPLE_SPEAKER_FRAMES = 60_000


class Chunk(NamedTuple):
    """Examples end to end. A voice is a run of them that one speaker said."""

    number: int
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


def split_corpus(examples: list[Example], by_voice: bool = False) -> list[tuple[Chunk, list[Example]]]:
    """With `by_voice`, a speaker's examples stay together, or are parted into runs that each suffice to adapt to."""
    total = frame_count(examples)
    size = max(
        min(total // _FEWEST_CHUNKS + 1, _USUAL_FRAMES), min(total // _MANY_CHUNKS, _MOST_FRAMES), _FEWEST_FRAMES
    )
    voices = _voices(examples, max(size, _AMPLE_SPEAKER_FRAMES)) if by_voice else ([example] for example in examples)
    chunks = []
    for number, own in enumerate(_packed(list(voices), size)):
        members = [example for voice in own for example in voice]
        starts, voice_starts = starts_of([len(e.frames) for e in members]), starts_of(list(map(frame_count, own)))
        chunks.append((Chunk(number, [example.frames for example in members], starts, voice_starts), members))
    return chunks


def _voices(examples: list[Example], most: int) -> Iterator[list[Example]]:
    for _, group in groupby(sorted(examples, key=lambda example: example.speaker), lambda example: example.speaker):
        own = [[example] for example in group]
        total = frame_count(example for (example,) in own)
        yield from ([example for (example,) in run] for run in _packed(own, total / -(-total // most)))


def _packed(groups: list[list[Example]], size: float) -> Iterator[list[list[Example]]]:
    """Runs of about `size` frames. Each group goes to the run in which its middle lies."""
    lengths = np.array(list(map(frame_count, groups)))
    numbers = (np.cumsum(lengths) - lengths / 2) // size
    for rows in _runs(np.flatnonzero(np.diff(numbers, prepend=-1, append=np.inf))):
        yield groups[rows]
