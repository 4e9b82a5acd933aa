"""Turns what a gaze language model predicts into the lines of a bias file."""

import math

import numpy as np

from mmtk.core.arrays import DoubleMatrix, IntMatrix
from mmtk.core.errors import UserError
from mmtk.core.kernel import kernel
from mmtk.core.time import TICKS_PER_SECOND
from mmtk.core.transcription import Label
from mmtk.gaze.evidence import Context, Lag, Predictor
from mmtk.gaze.prediction import pieces_of
from mmtk.gaze.word_model import Lexis

LONGEST_RECORDING = 24 * 3600 * TICKS_PER_SECOND
# Speech may go on for a moment after the last fixation.
_TAIL = 2 * TICKS_PER_SECOND
# A lag's weights change all the time. A new line starts only when one has moved this far.
_TOLERANCE = 0.4


def bias_lines(lexis: Lexis, predictor: Predictor, context: Context, length: int, log_odds: float) -> list[Label]:
    """ln(P_gaze(w|c) / P_baseline(w|c)) for each word, in spans over which it holds."""
    if length > LONGEST_RECORDING:
        raise UserError("its events run for more than 24 hours", remedy="count time from the start of the speech")
    times, trust = predictor.times(context, length + _TAIL), (1 + math.tanh(log_odds / 2)) / 2
    visual = lexis.biased
    bounds, lines = np.append(times, length + _TAIL).astype(np.int64), []
    for piece in pieces_of(lexis, len(times)):
        probabilities = trust * predictor.predict(lexis, context, times[piece])
        if trust < 1:
            probabilities += (1 - trust) * predictor.predict(lexis, Context([], context.scene), times[piece])
        weights = np.ascontiguousarray(np.log(probabilities[:, visual] / lexis.baseline[visual]).T)
        opens = np.empty(weights.shape, np.int32)
        _mark_spans(weights, _TOLERANCE if isinstance(predictor, Lag) else 1e-6, opens)
        firsts = np.flatnonzero(opens)
        sizes = np.diff(firsts, append=opens.size)
        means, (words, places) = np.add.reduceat(weights.ravel(), firsts) / sizes, np.divmod(firsts, weights.shape[1])
        if isinstance(predictor, Lag) and predictor.is_causal:
            means = weights.ravel()[firsts]
        rows = (visual[words], bounds[piece.start + places], bounds[piece.start + places + sizes], means.round(4))
        lines += [Label(lexis.words[w], *rest) for w, *rest in zip(*(r.tolist() for r in rows), strict=True) if rest[2]]
    return sorted(lines, key=lambda line: line.start or 0)


@kernel
def _mark_spans(weights: DoubleMatrix, tolerance: float, opens: IntMatrix) -> int:
    for word in range(len(weights)):
        held = np.inf
        for place in range(weights.shape[1]):
            opens[word, place] = abs(weights[word, place] - held) > tolerance
            if opens[word, place]:
                held = weights[word, place]
    return 0
