"""What is told of each utterance of a stream: its words, its sentences' scores, or the terms in it."""

from collections.abc import Callable, Sequence
from typing import Any

from mmtk.core.dictionary import fold
from mmtk.core.scores import as_segments
from mmtk.core.time import seconds
from mmtk.core.transcription import Label, Transcription
from mmtk.formats.stream_lines import format_json, json_scores, json_times, json_words
from mmtk.live.options import LatticeOptions
from mmtk.live.recogniser import Result
from mmtk.recogniser.rejection import REJECT, SentenceScorer
from mmtk.search.hypotheses import nbest_labels
from mmtk.search.spotting import Spotter


class WordReport:
    """The best words, and with lattices their confidences or rivals."""

    has_clock = False

    def __init__(self, lattices: LatticeOptions | None = None, strings: int = 1, confidences: bool = False) -> None:
        self.lattices, self._strings, self._confidences = lattices, strings, confidences
        self._shown: tuple[int, list[str]] = (0, [])

    def transcription(self, result: Result) -> Transcription:
        """Of a final result."""
        if result.lattice is None:
            return [result.words]
        return list(map(result.placed, nbest_labels(result.lattice, self._strings, self._confidences)))

    def line(self, result: Result, time: int) -> str:
        """Empty, if a partial result says nothing new."""
        if result.is_final:
            fields = self._final_fields(result) | ({} if result.is_complete else {"complete": False})
        else:
            labels = self._partial(result.words)
            shown, self._shown = self._shown, (result.number, [label.name for label in labels])
            if self._shown[1] == (shown[1] if shown[0] == result.number else []):
                return ""
            fields = json_words(labels)
        place = {"utterance": result.number, "time": seconds(time), **json_times(result.start, result.end)}
        return format_json("final" if result.is_final else "partial", **place, **fields)

    def _partial(self, words: list[Label]) -> list[Label]:
        return words

    def _final_fields(self, result: Result) -> dict[str, Any]:
        best, *rivals = map(json_words, self.transcription(result))
        return best | ({"alternatives": rivals} if self._strings > 1 else {})


class SentenceReport(WordReport):
    """For fusion, which also needs to know how far the stream has come."""

    has_clock = True

    def __init__(self, lattices: LatticeOptions, score: SentenceScorer) -> None:
        super().__init__(lattices)
        self._score, self._count = score, lattices.strings

    def transcription(self, result: Result) -> Transcription:
        if result.lattice is None or result.hearing is None:
            return [[Label(REJECT, result.start, result.end, 0.0)]]
        ranks = self._score(result.hearing, result.lattice, self._count)
        return [[label._replace(start=result.start, end=result.end) for label in labels] for labels in ranks]

    def _final_fields(self, result: Result) -> dict[str, Any]:
        return json_words(result.words) | json_scores(as_segments(self.transcription(result))[0].scores)


class TermReport(WordReport):
    """A partial result has the terms on the best path, and a final one those that are likely enough."""

    def __init__(self, lattices: LatticeOptions, terms: Sequence[tuple[str, ...]], least_posterior: float) -> None:
        super().__init__(lattices)
        self._spot: Callable[..., list[Label]] = Spotter(terms, least_posterior)
        self._terms = {tuple(map(fold, term)): " ".join(term) for term in terms}
        self._lengths = sorted(set(map(len, terms)))

    def transcription(self, result: Result) -> Transcription:
        return [[] if result.lattice is None else result.placed(self._spot(result.lattice))]

    def _partial(self, words: list[Label]) -> list[Label]:
        said = tuple(fold(word.name) for word in words)
        spans = ((first, first + n) for first in range(len(said)) for n in self._lengths if first + n <= len(said))
        return [
            Label(self._terms[said[a:b]], words[a].start, words[b - 1].end)
            for a, b in spans
            if said[a:b] in self._terms
        ]
