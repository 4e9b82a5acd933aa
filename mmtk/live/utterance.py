"""The search of one utterance under way. It starts again when what it had to assume turns out otherwise."""

from contextlib import suppress

import numpy as np

from mmtk.core.errors import UserError
from mmtk.core.lattice import Lattice
from mmtk.core.time import TICKS_PER_SECOND
from mmtk.core.track import Track
from mmtk.live.bias import RunningBias
from mmtk.live.normalisation import Levels
from mmtk.live.options import LatticeOptions
from mmtk.live.speaker import Speaker
from mmtk.recogniser.decoder import Decoder
from mmtk.recogniser.hearing import Hearing
from mmtk.search.viterbi import Search

# Each pass is this much longer than the one before, so that all together cost a few times the last.
_GROWTH = 2.0
# Beyond this length, better levels are not worth the delay of another pass.
_LONGEST_REPEAT = 4 * TICKS_PER_SECOND
_FIRST_VOICE_CHECK = 1.5 * TICKS_PER_SECOND


class UtteranceSearch:
    """`newest` is the decoder for the next pass, which a bias with new words may replace."""

    def __init__(self, decoder: Decoder, speaker: Speaker, bias: RunningBias, lattices: LatticeOptions | None) -> None:
        self._speaker, self._bias, self._lattices = speaker, bias, lattices
        self.decoder = self.newest = decoder
        self.search = Search(self.decoder.task)
        self.begin(0, 1)

    def begin(self, origin: int, period: int) -> None:
        self.searched = self._last_pass = 0
        self._origin, self._period, self._next_check = origin, period, _FIRST_VOICE_CHECK
        self._assumed: Levels | None = None
        self._offsets: np.ndarray | None = None

    def advance(self, statics: np.ndarray, audible: np.ndarray, target: int, may_end: bool) -> None:
        """Searches up to the frame `target` of the utterance's statics. Where it `may_end`, no pass is put off."""
        if target < self.searched or not target:
            return
        front_end, bias = self._speaker.front_end, self._bias
        levels = self._levels = front_end.measure(statics[audible])
        if self._assumed is not None:
            self.search.task = bias.updated(self.decoder, self.search.task)
            is_short = target * self._period <= _LONGEST_REPEAT
            if may_end or target >= _GROWTH * self._last_pass:
                moved = is_short and front_end.has_moved(self._assumed, levels)
                self._assumed = None if moved or bias.is_stale else self._assumed
            if is_short and (may_end or target * self._period >= self._next_check):
                self._next_check = _GROWTH * target * self._period
                self._assumed = None if self._speaker.reconsider(statics[audible], levels) else self._assumed
        if self._assumed is None:
            self._start_pass()
            self._assumed, self._last_pass = levels, target
        if target > self.searched:
            first = max(0, self.searched - front_end.context)
            frames = self._speaker.frames(statics[first : target + front_end.context], levels)
            pruning = self.decoder.lattice_pruning(self._lattices.beam) if self._lattices else self.decoder.pruning
            self.search.advance(frames[self.searched - first : target - first], pruning)
            self.searched = target
        bias.note_progress(self._origin + target * self._period)

    def hearing(self, statics: np.ndarray) -> Hearing:
        track = Track(self._speaker.frames(statics, self._levels)[: self.searched], self._period)
        return Hearing(track, self._speaker.gaussians, self._bias.lines(self._origin))

    def lattice(self, hearing: Hearing) -> Lattice | None:
        """Where no path has reached the end, as in the middle of a word, it takes a wider search."""
        decoder, options = self.decoder, self._lattices
        if options and len(self.search.arrivals(decoder.space.end)[0]):
            return decoder.lattice_of(self.search, hearing.track, self._offsets, options.beam is None, options.strings)
        if options:
            with suppress(UserError):
                return decoder.lattice(hearing, options.beam, options.strings)
        return None

    def _start_pass(self) -> None:
        if self.decoder is not self.newest:
            self.decoder = self.newest
            self.search = Search(self.decoder.task)
        task, self._offsets = self._bias.begin(self.decoder, self._origin)
        task = self._bias.updated(self.decoder, task)
        self.search.task = task._replace(gaussians=self._speaker.gaussians or task.gaussians)
        self.search.begin(self.decoder.space.start, self._period)
        self.searched = 0
