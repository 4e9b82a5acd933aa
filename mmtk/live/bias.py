"""A bias that grows while the search runs.

A line is admitted when the stream reaches its start, so a result does not depend on how early a line came. What a
phrase pays can change between any two blocks. The look-ahead cannot, so it is chosen for a whole pass from the recent
lines. A further word with a modest weight does without it. Anything else that is new calls for another pass.
"""

import heapq
from collections.abc import Iterable
from itertools import count

import numpy as np

from mmtk.core.bias import FOREVER, BiasLine
from mmtk.core.time import TICKS_PER_SECOND
from mmtk.language.bias import OTHER_WORD, Bias
from mmtk.recogniser.decoder import Decoder
from mmtk.search.tokens import Task

# Phrases that were favoured this long before an utterance are likely to be so again during it.
_MEMORY = 10 * TICKS_PER_SECOND
# A word that is paid this share of the beam more than its look-ahead has seldom been pruned on the way.
_UNFORESEEN_SHARE = 0.25


class RunningBias:
    """Times are ticks from the start of the stream."""

    def __init__(self) -> None:
        self.is_stale = False  # whether the pass so far has missed something
        self.late_lines = 0
        self._waiting: list[tuple[int, int, BiasLine]] = []
        self._order = count()
        self._untimed: dict[tuple[str, ...], float] = {}
        self._held: list[BiasLine] = []
        self._active: list[BiasLine] = []
        self._phrases: dict[tuple[str, ...], BiasLine] = {}
        self._appended: list[int] = []
        self._is_changed = False
        self._now = self._origin = self._searched = 0

    def add(self, lines: Iterable[BiasLine]) -> None:
        for line in lines:
            if line.start < line.end:
                self.late_lines += line.start < self._now and line.end != FOREVER
                heapq.heappush(self._waiting, (line.start, next(self._order), line))

    def admit(self, now: int, decoder: Decoder) -> None:
        self._now = now
        while self._waiting and self._waiting[0][0] < now:
            line = heapq.heappop(self._waiting)[2]
            if any(decoder.compile_bias.number(word) is None for word in line.words):
                continue
            if (line.start, line.end) == (0, FOREVER):
                self._untimed[line.words] = self._untimed.get(line.words, 0.0) + line.weight
            else:
                self._held.append(line)
                self._active.append(line)
            if line.end > self._origin:
                self._is_changed = True
                self.is_stale |= line.start < self._searched

    def forget(self, before: int) -> None:
        """No utterance will start before this time."""
        self._held, self._active = [line for line in self._held if line.end > before - _MEMORY], []

    def lines(self, origin: int) -> list[BiasLine]:
        """On the clock of an utterance."""
        return self._shifted(self._held, origin)

    def begin(self, decoder: Decoder, origin: int) -> tuple[Task, np.ndarray | None]:
        """For a pass over the utterance that starts at `origin`, as `Decoder.biased`."""
        self.forget(origin)
        recent = self.lines(origin - _MEMORY)
        self._phrases = {line.words: BiasLine(line.words, 0.0) for line in recent}
        self._origin = self._searched = origin
        self._appended = []
        self._active, self._is_changed, self.is_stale = list(self._held), True, False
        if not recent:
            return decoder.task, None
        return decoder.biased([*recent, *self._phrases.values()], self._now - origin + _MEMORY)

    def updated(self, decoder: Decoder, task: Task) -> Task:
        """With what is paid from here on. The look-ahead stays, as the paths under way have taken it."""
        if not self._is_changed:
            return task
        self._active, self._is_changed = [line for line in self._active if line.end >= self._searched], False
        lines, old = self._shifted(self._active, self._origin), task.bias
        for words in dict.fromkeys(line.words for line in lines if line.words not in self._phrases):
            self.is_stale |= not self._append(words, decoder, old)
        if not self._phrases:
            return task
        lines = [*(line for line in lines if line.words in self._phrases), *self._phrases.values()]
        new = decoder.compile_bias(lines, self._now - self._origin, self._appended)
        peaks, credits, hopes = (
            np.append(kept, np.zeros(len(fresh) - len(kept)))
            for kept, fresh in ((old.peaks, new.peaks), (old.credits, new.credits), (old.hopes, new.hopes))
        )
        unforeseen = task.lm_scale * (new.peaks - peaks.clip(0)).max()
        self.is_stale |= bool(unforeseen > _UNFORESEEN_SHARE * decoder.pruning.beam)
        return task._replace(bias=new._replace(peaks=peaks, credits=credits, hopes=hopes))

    def _append(self, words: tuple[str, ...], decoder: Decoder, bias: Bias) -> bool:
        """Not for what the paths so far would have had to note or to be woken for."""
        number_of = decoder.compile_bias.number
        if len(words) > 1 or (number := number_of(words[0])) is None or number in map(number_of, decoder.space.dormant):
            return False
        if number not in self._appended:
            if len(bias.symbols) and bias.symbols[number] != OTHER_WORD:
                return False
            self._appended.append(number)
        self._phrases[words] = BiasLine(words, 0.0)
        return True

    def note_progress(self, searched: int) -> None:
        self._searched = searched

    def _shifted(self, timed: list[BiasLine], origin: int) -> list[BiasLine]:
        lines = [BiasLine(words, weight) for words, weight in self._untimed.items()]
        return lines + [BiasLine(w, x, max(a - origin, 0), b - origin) for w, x, a, b in timed if b > origin]
