"""Takes from a pipe the bias lines that a stream has come to."""

import math
from collections.abc import Callable

from mmtk.batch.pipes import Lines, TextPipe
from mmtk.core.bias import BiasLine
from mmtk.formats.stream_lines import BiasLines, Clock

# A sender that never pauses must not keep the sound waiting.
_MOST_LINES_AT_ONCE = 20_000


class BiasFeed:
    def __init__(self, path: str, scale: float, say: Callable[[str], None]) -> None:
        self.lines = Lines[BiasLine | Clock](TextPipe(path, lasting=True), BiasLines(scale), say)
        self._clock: int | None = None

    def until(self, time: int, deadline: float) -> list[BiasLine]:
        """Reads until the pipe's clock is at `time`. One without a clock is waited for only without a deadline."""
        lines, is_patient = list[BiasLine](), deadline == math.inf or self.lines.pipe.is_file
        while (self._clock or 0) < time and (is_patient or len(lines) < _MOST_LINES_AT_ONCE):
            found = self.lines.next(deadline if is_patient or self._clock is not None else 0)
            if found is None:
                break
            if isinstance(found, Clock):
                self._clock = max(self._clock or 0, found.time)
            else:
                lines.append(found)
        return lines
