"""One system's results against the references: as a transcript, or as findings of search terms."""

import math
from collections.abc import Sequence

import numpy as np

from mmtk.core.errors import UserError
from mmtk.core.transcription import Label, Transcriptions
from mmtk.scoring import detection
from mmtk.scoring.errors import Rules, check_letter_case, count, pair_up
from mmtk.scoring.intervals import Estimate
from mmtk.scoring.measures import Tally, tally_pairs, tally_segments

_TITLES = dict(zip(detection.MEASURES, ("Precision", "Recall", "F1", "False alarms"), strict=True))


def _best(results: Transcriptions, utterance: str) -> list[Label]:
    """An utterance without a result has no words."""
    return (results.get(utterance) or [[]])[0]


class WordErrors:
    def __init__(self, references: Transcriptions, results: Transcriptions, ids: list[str], rules: Rules) -> None:
        self._references, self._results, self._rules = references, results, rules
        self.aligned = {u: pair_up(references.best(u), results.get(u) or [[]], rules) for u in ids}
        if any(self.aligned.values()):
            check_letter_case(self.aligned.values())
        self.counts = {utterance: count(pairs) for utterance, pairs in self.aligned.items()}
        self.size = sum(own.words for own in self.counts.values())
        if not self.size:
            raise UserError("has no words to score", path=references.path)

    def tally(self, measure: str) -> Tally:
        if measure == "segment-f1":
            sides = ((self._references.best(u), _best(self._results, u)) for u in self.aligned)
            return tally_segments(sides, self._rules)
        return tally_pairs(measure, self.aligned.values())


class TermErrors:
    def __init__(
        self,
        references: Transcriptions,
        results: Transcriptions,
        ids: list[str],
        scorer: detection.TermScorer,
        threshold: float,
    ) -> None:
        said, found = [references.best(u) for u in ids], [_best(results, u) for u in ids]
        found = found if scorer.are_findings(found) else list(map(scorer.occurrences, found))
        self._findings = [scorer(*sides) for sides in zip(said, found, strict=True)]
        self._path, self._least = references.path, math.log(threshold) if threshold else -math.inf
        self.size = sum(len(scorer.occurrences(labels)) for labels in said)
        is_timed = any(label.end for labels in said for label in labels)
        self._measures = [measure for measure in detection.MEASURES if is_timed or measure != "false-alarms"]

    def tally(self, measure: str) -> Tally:
        if measure not in self._measures:
            raise UserError("has no times to count hours by", path=self._path, remedy="make it with mm-align")
        return detection.tally_findings(measure, self._findings, self._least)

    def summary(self, seed: int) -> str:
        lines = [f"Occurrences: {self.size}\n"]
        for measure in self._measures:
            value, low, high, _ = self.tally(measure).estimate(seed)
            unit = " an hour" if measure == "false-alarms" else "%"
            lines.append(f"{_TITLES[measure]}: {value:.2f}{unit} [95% interval {low:.2f} to {high:.2f}]\n")
        return "".join(lines)

    def curve(self) -> tuple[Sequence[str], np.ndarray]:
        """Headings, and a row for each threshold."""
        return ["threshold", *self._measures], detection.detection_curve(self._findings)[:, : 1 + len(self._measures)]


def gain(system: WordErrors | TermErrors, baseline: WordErrors | TermErrors, measure: str, seed: int) -> Estimate:
    """Paired over the utterances. Fewer word errors are a gain."""
    better = "accuracy" if measure == "wer" else measure
    return system.tally(better).gain_over(baseline.tally(better), seed)
