"""Tells when a stream is no louder than its background, so that the search can rest."""

from collections import deque

import numpy as np

from mmtk.live.blocks import Block

# The gate only has to let all speech through. The model then tells speech from other sounds.
_LEAST_RISE_DB = 3.0
_BACKGROUND_BLOCKS, _RECENT_BLOCKS = 20, 3


class Gate:
    """Times are frames from the start of the stream."""

    def __init__(self) -> None:
        self.audible_until = self.sounding_until = 0
        self._blocks: deque[tuple[int, np.ndarray]] = deque(maxlen=_BACKGROUND_BLOCKS)

    def take(self, block: Block, first: int) -> None:
        if len(audible := np.flatnonzero(block.audible)):
            self.audible_until = first + int(audible[-1]) + 1
        if block.loudness is None:
            self.sounding_until = self.audible_until
            return
        self._blocks.append((self.audible_until, block.loudness))
        levels = np.array([loudness for _, loudness in self._blocks])
        # A stream may start with speech, which shows only when it falls.
        loud = (levels[-_RECENT_BLOCKS:] > levels.min(axis=0) + _LEAST_RISE_DB).any(axis=1)
        if loud.any():
            self.sounding_until = max(self.sounding_until, self._blocks[-1 - int(loud[::-1].argmax())][0])
