"""How well a transcript fits its recording: its path's log likelihood against that of any sounds at all."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from mmtk.core.arrays import Doubles, FloatMatrix
from mmtk.core.kernel import kernel
from mmtk.core.lanes import LANES
from mmtk.core.time import seconds
from mmtk.core.transcription import Label
from mmtk.hmm.gaussians import Block, Gaussians, load_block, new_block, senone_score

_BACKGROUND_GAUSSIANS = 128
_STRETCH_FRAMES = 250
# Chosen on LibriSpeech's development speakers, with their own transcripts and with each other's.
_LEAST_FIT = 4.5
_LONGEST_WORD_SECONDS = 4.0
# Slow speech has about eight phones a second.
_SPARE_SECONDS, _MOST_SECONDS_FOR_A_PHONE = 5.0, 0.6


class Quality(NamedTuple):
    seconds: float
    words: int
    fit: float  # natural log for each frame
    worst_fit: float  # of any stretch of a few seconds
    worst_at: float
    longest_word: float

    @property
    def doubt(self) -> str:
        poor_fit = f"poor fit from {self.worst_at:.1f} s" if self.worst_fit < _LEAST_FIT else ""
        return doubt_of_word(self.longest_word) or poor_fit


def doubt_of_word(duration: float) -> str:
    return f"a word lasts {duration:.1f} s" if duration > _LONGEST_WORD_SECONDS else ""


def doubt_of_length(duration: float, words: list[str], phone_count: Callable[[str], int]) -> str:
    """Whether these words are too few for so many seconds. It takes no model."""
    most_phones = (duration - _SPARE_SECONDS) / _MOST_SECONDS_FOR_A_PHONE
    is_slow = 0 < len(words) < most_phones and sum(map(phone_count, words)) < most_phones
    return f"lasts {duration:.1f} s, and has only {len(words)} word{'s' * (len(words) > 1)}" if is_slow else ""


def longest_of(labels: Iterable[Label]) -> float:
    return seconds(max([(end or 0) - (start or 0) for _, start, end, _, _ in labels], default=0))


def pooled(parts: list[Quality]) -> Quality:
    total, worst = sum(part.seconds for part in parts), min(parts, key=lambda part: part.worst_fit)
    fit = sum(part.fit * part.seconds for part in parts) / total
    return Quality(
        total, sum(p.words for p in parts), fit, worst.worst_fit, worst.worst_at, max(p.longest_word for p in parts)
    )


def judge(
    gaussians: Gaussians, frames: np.ndarray, ends: np.ndarray, scores: np.ndarray, words: list[Label], period: int
) -> Quality:
    """`scores` are the path's after `ends` frames."""
    step = -(-len(gaussians.constants) // _BACKGROUND_GAUSSIANS)
    constants = gaussians.constants[::step] + np.log(step / len(gaussians.stream_weights))
    mixed = Gaussians(
        gaussians.stream_starts,
        np.ones((1, 1), np.float32),
        np.array([0, len(constants)], np.int32),
        constants.astype(np.float32),
        *(np.ascontiguousarray(part[::step]) for part in gaussians[4:]),
    )
    background = np.empty(len(frames[::2]))
    _score_frames(mixed, new_block(mixed), np.ascontiguousarray(frames[::2]), background)
    ends = np.append(0, ends)
    leads = np.append(0, scores) - np.append(0, np.cumsum(np.repeat(background, 2)))[ends]
    lasts = np.searchsorted(ends, ends + min(_STRETCH_FRAMES, ends[-1]))
    firsts = np.flatnonzero(lasts < len(ends))
    fits = (leads[lasts[firsts]] - leads[firsts]) / (ends[lasts[firsts]] - ends[firsts])
    worst_at = seconds(int(ends[firsts[fits.argmin()]]) * period)
    return Quality(
        seconds(len(frames) * period), len(words), leads[-1] / ends[-1], fits.min(), worst_at, longest_of(words)
    )


@kernel
def _score_frames(gaussians: Gaussians, block: Block, frames: FloatMatrix, scores: Doubles) -> int:
    for t in range(len(frames)):
        if t % LANES == 0:
            load_block(block, frames, t)
        scores[t] = senone_score(gaussians, block, 0, t % LANES)
    return 0
