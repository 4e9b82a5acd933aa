"""Bias lines for the moments just ahead, from the fixations so far."""

from collections.abc import Iterator

import numpy as np

from mmtk.core.gaze import FIXATION, Area, Event
from mmtk.core.time import TICKS_PER_SECOND
from mmtk.core.transcription import Label
from mmtk.gaze.evidence import LAG_EDGES, STEP, Cache, Context, Predictor
from mmtk.gaze.word_model import Lexis

# Events come up to 0.2 s late. Lines reach further ahead than that, so that the decoder never has to wait for them.
LEAD = 3 * STEP
# Of a longer jump of the clock, only the end gets lines.
_MOST_STEPS = 600


class RunningGazeBias:
    """`time` is how far its lines reach."""

    def __init__(self, lexis: Lexis, predictor: Predictor, scene: list[Area]) -> None:
        self._lexis, self._predictor, self._scene = lexis, predictor, scene
        self._visual = lexis.biased
        self._fixations: list[Event] = []
        self.time = 0

    def add(self, event: Event) -> None:
        """A fixation replaces an earlier line for the same one."""
        if event.kind == FIXATION:
            self._fixations = [fixation for fixation in self._fixations if fixation.start < event.start] + [event]

    def advance(self, seen_until: int) -> Iterator[Label]:
        """Each step goes by the gaze until `LEAD` before its end."""
        last = (seen_until + LEAD) // STEP * STEP
        for start in range(max(self.time, last - _MOST_STEPS * STEP), last, STEP):
            known = start + STEP - LEAD
            seen = [f if f.end <= known else f._replace(end=known) for f in self._fixations if f.start < known]
            predicted = self._predictor.predict(self._lexis, Context(seen, self._scene), np.array([start]))
            weights = np.log(predicted[0, self._visual] / self._lexis.baseline[self._visual]).round(4).tolist()
            words = (self._lexis.words[place] for place in self._visual)
            yield from (Label(word, start, start + STEP, x) for word, x in zip(words, weights, strict=True) if x)
        self.time = max(self.time, last)
        if isinstance(self._predictor, Cache):
            del self._fixations[: -self._predictor.size - 1]
        else:
            oldest = self.time - int(LAG_EDGES[-1]) * TICKS_PER_SECOND
            self._fixations = [fixation for fixation in self._fixations if fixation.end > oldest]
