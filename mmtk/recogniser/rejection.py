"""Whether any of a grammar's sentences was said: the best of them against a model of any sounds at all.

The two are compared by their acoustic scores alone, so that the threshold does not move with the word penalty, the
grammar's weights or the size of the dictionary.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mmtk.core.lattice import Lattice
from mmtk.core.scores import Segment, as_transcription, log_normalised
from mmtk.core.transcription import Transcription
from mmtk.recogniser.background import Background
from mmtk.recogniser.decoder import Decoder
from mmtk.recogniser.filler import phone_space
from mmtk.recogniser.hearing import Hearing
from mmtk.recogniser.model import Model
from mmtk.search.lattice_paths import best_paths
from mmtk.search.lexicon import Lexicon
from mmtk.search.options import Pruning
from mmtk.search.spaces import Weights

REJECT = "!REJECT"
# For a model that has no threshold of its own. Chosen on development speakers of Speech Commands, FSDD and AN4.
USUAL_THRESHOLD = -4.5
# Any phones fit about as well as the very best, so their search can be narrow.
_BEAM_SHARE = 0.6
# A steady noise passes for one long phone, which must not earn the allowance of so much speech.
_MOST_FRAMES_FOR_A_PHONE = 15


class Contest(NamedTuple):
    """The best sentence is rejected if it gains less than the threshold on its rival, for each frame of sound."""

    gain: float
    frames: int

    def lead(self, threshold: float) -> float:
        return self.gain - threshold * self.frames


class SentenceScorer:
    """Log posteriors of the sentences in a lattice, and of none of them having been said."""

    def __init__(
        self, model: Model, lexicon: Lexicon, weights: Weights, pruning: Pruning, threshold: float | None
    ) -> None:
        self.threshold = (model.rejection or USUAL_THRESHOLD) if threshold is None else threshold
        self._background = Background(model) if model.units == "label" else None
        narrow = Pruning(pruning.beam * _BEAM_SHARE, pruning.max_active)
        has_phones = model.units not in ("label", "posteriors")
        self._phones = Decoder(model.hmms, phone_space(lexicon, weights), narrow) if has_phones else None

    def __call__(self, hearing: Hearing, lattice: Lattice, count: int) -> Transcription:
        link_scores, paths, scores = lattice.scores, best_paths(lattice, count), {}
        if contest := self.contest(hearing, lattice):
            scores[REJECT] = float(link_scores[paths[0]].sum()) - contest.lead(self.threshold)
        for path in paths:
            name = "_".join(lattice.spoken_on(path)) or REJECT
            scores[name] = max(scores.get(name, -np.inf), float(link_scores[path].sum()))
        scaled = {name: score / max(lattice.lm_scale, 1.0) for name, score in scores.items()}
        return as_transcription([Segment(0, hearing.track.duration, log_normalised(scaled))])

    def contest(self, hearing: Hearing, lattice: Lattice) -> Contest | None:
        """Where the rival hears only silence, the sentence must beat that outright."""
        own, track = float(lattice.links.acoustic[best_paths(lattice, 1)[0]].sum()), hearing.track
        if self._background:
            count = len(track.frames)
            anything, silence = (count * score for score in self._background.scores(track.frames))
            return Contest(own - silence, 0) if own <= silence else Contest(own - anything, count)
        if not self._phones:
            return None
        rival = self._phones.lattice(hearing._replace(bias=()), 1.0, 1)
        links = rival.links.take(best_paths(rival, 1)[0])
        lengths = (rival.times[links.targets] - rival.times[links.sources])[rival.spoken[links.words]]
        frames = min(round(int(lengths.sum()) / track.period), _MOST_FRAMES_FOR_A_PHONE * len(lengths))
        return Contest(own - float(links.acoustic.sum()), frames)


def count_mistakes(contests: Sequence[Contest], are_right: Sequence[bool], threshold: float) -> int:
    """Right sentences that are rejected, and wrong ones that are not."""
    return sum((contest.lead(threshold) >= 0) != right for contest, right in zip(contests, are_right, strict=True))


def best_threshold(contests: Sequence[Contest], are_right: Sequence[bool], start: float) -> float:
    """Of those that make the fewest mistakes, the nearest to `start`. Each lies midway between two examples."""
    rated = sorted((c.gain / c.frames, right) for c, right in zip(contests, are_right, strict=True) if c.frames)
    if not rated:
        return start
    gains, rights = (np.array(column) for column in zip(*rated, strict=True))
    thresholds = np.concatenate([[gains[0] - 1], (gains[:-1] + gains[1:]) / 2, [gains[-1] + 1]])
    mistakes = np.append(0, np.cumsum(np.where(rights, 1, -1)))
    is_best = mistakes == mistakes.min()
    if is_best[np.searchsorted(gains, start)]:
        return start
    return round(float(thresholds[is_best][np.abs(thresholds[is_best] - start).argmin()]), 3)
