"""Forced alignment of recordings with their transcripts."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from mmtk.batch.runner import attempt, in_bursts
from mmtk.core.arrays import starts_of
from mmtk.core.errors import UserError
from mmtk.core.time import seconds
from mmtk.core.track import Track
from mmtk.core.transcription import Label, Transcriptions, passages
from mmtk.formats.script import Source
from mmtk.hmm.gaussians import prepare_gaussians
from mmtk.language.automaton import no_language_model
from mmtk.recogniser.hearing import Hearing
from mmtk.recogniser.listener import Listener
from mmtk.recogniser.model import Model
from mmtk.recogniser.quality import Quality, doubt_of_length, doubt_of_word, judge, longest_of, pooled
from mmtk.search.graph import Graph, build_graph, frames_to_reach, prepare_units
from mmtk.search.lexicon import Lexicon
from mmtk.search.options import Pruning
from mmtk.search.paths import DetailedLabels, mark_junctions, spoken_words, word_labels, word_steps
from mmtk.search.tokens import Task
from mmtk.search.transcripts import TranscriptNetwork, transcript_network
from mmtk.search.viterbi import Search

Progress = Callable[[Sequence[int], str], Iterable[int]]
_BLOCK_FRAMES, _PIECE_FRAMES, _SPREAD = 6000, 1000, 8


class Aligned(NamedTuple):
    labels: list[Label]
    quality: Quality | None
    doubt: str  # why the transcript may not be this recording's


def _size_of(hearing: Hearing | UserError) -> int:
    if isinstance(hearing, UserError):
        return 0
    return hearing.track.frames.nbytes + (hearing.gaussians.scales.nbytes if hearing.gaussians else 0)


class _SearchInBlocks(Search):
    """Shows its way through a long recording."""

    def __init__(self, task: Task, progress: Progress) -> None:
        super().__init__(task)
        self._progress = progress

    def advance(self, frames: np.ndarray, pruning: Pruning) -> None:
        for first in self._progress(range(0, len(frames), _BLOCK_FRAMES), "min"):
            super().advance(frames[first : first + _BLOCK_FRAMES], pruning)


class Aligner:
    """Words with times are aligned sentence by sentence, within those times."""

    def __init__(
        self,
        model: Model,
        lexicon: Lexicon,
        transcripts: Transcriptions,
        listener: Listener,
        level: str,
        pruning: Pruning,
        judging: bool = False,
        progress: Progress | None = None,
    ) -> None:
        self.lexicon, self.transcripts, self.listener = lexicon, transcripts, listener
        self.level, self.pruning, self.judging = level, pruning, judging
        self._model, self._progress = model, progress
        self._gaussians = prepare_gaussians(model.hmms.mixtures)
        self._units, self._delay = prepare_units(model.hmms.topology), model.delay

    def __call__(self, sources: Sequence[Source]) -> list[Aligned | UserError]:
        parts = [attempt(self._passages, source) for source in sources]
        listed = [own if isinstance(own, list) else [] for own in parts]
        (network, starts, ends), graph = self._spelt([words for own in listed for _, words in own] or [[]], self.level)
        task = Task(graph, self._gaussians, no_language_model(), 0.0, self.level == "state")
        search = _SearchInBlocks(task, self._progress) if self._progress else Search(task)
        firsts = starts_of(list(map(len, listed)))
        detailed = None if self.level == "word" else DetailedLabels(network, self._units, self.level == "state")

        def align(index: int, hearing: Hearing) -> Aligned:
            track, gaussians, _ = hearing
            search.task = task._replace(gaussians=gaussians) if gaussians else task
            labels, qualities, doubt = [], [], ""
            for number, (interval, said) in enumerate(listed[index], firsts[index]):
                frames = track.between(*interval) if interval else track.frames
                offset = min(round(interval[0] / track.period), len(track.frames) - 1) * track.period if interval else 0
                subject = f"its sentence at {seconds(offset):.2f} s" if interval else "its transcript"
                try:
                    path = search.best_path(frames, starts[number], ends[number], self.pruning, subject)
                except UserError as fault:
                    raise UserError(fault.cause + self._last_word(said, len(frames)), remedy=fault.remedy) from None
                by_word = word_steps(path, network) if detailed else path
                found = detailed(path, track.period) if detailed else word_labels(path, network, track.period)
                labels += self._moved(found, offset)
                doubt = doubt or self._doubt(found, said, seconds(len(frames) * track.period))
                if self.judging:
                    words = word_labels(by_word, network, track.period) if detailed else found
                    reached = [np.array(column) for column in zip(*(step[1:3] for step in by_word[1::2]), strict=True)]
                    quality = judge(search.task.gaussians, frames, reached[0], reached[1], words, track.period)
                    qualities.append(quality._replace(worst_at=quality.worst_at + seconds(offset)))
            whole = pooled(qualities) if qualities else None
            # The least fit was measured for triphones only.
            return Aligned(labels, whole, (whole.doubt if whole and self._model.units == "triphone" else "") or doubt)

        pairs = zip(parts, sources, strict=True)
        hearings = (own if isinstance(own, UserError) else attempt(self.listener, source) for own, source in pairs)
        heard = enumerate(in_bursts(hearings, _size_of))
        return [own if isinstance(own, UserError) else attempt(partial(align, index), own) for index, own in heard]

    def spoken_parts(self, source: Source, track: Track) -> list[tuple[np.ndarray, list[str]]]:
        parts = [(track.between(*span) if span else track.frames, words) for span, words in self._passages(source)]
        pieces = [piece for part in parts for piece in (self._cut(*part) if len(part[0]) > _BLOCK_FRAMES else [part])]
        # Adaptation takes the first few minutes of these, and a long recording changes as it goes.
        return [piece for _, piece in sorted(enumerate(pieces), key=lambda pair: pair[0] % _SPREAD)]

    def _spelt(self, transcripts: list[list[str]], level: str) -> tuple[TranscriptNetwork, Graph]:
        spelt = transcript_network(transcripts, self.lexicon)
        marks = mark_junctions(spelt.network, level)
        return spelt, build_graph(spelt.network, self._units, marks, kept=np.array(spelt.ends, int))

    def _cut(self, frames: np.ndarray, words: list[str]) -> list[tuple[np.ndarray, list[str]]]:
        """At pauses on the best path, since weighing all paths through an hour would take far more memory."""
        (network, (start,), (end,)), graph = self._spelt([words], "word")
        search = Search(Task(graph, self._gaussians, no_language_model(), 0.0, False))
        path = search.best_path(frames, start, end, self.pruning, "its transcript")
        pieces, first_step, first_frame = [], 0, 0
        for step in range(2, len(path) + 1, 2):
            length, is_pause = path[step - 1].frame - first_frame, not spoken_words(path[step - 2 : step], network)
            if length > _PIECE_FRAMES * (1 if is_pause else 4):
                pieces.append((frames[first_frame:][:length], spoken_words(path[first_step:step], network)))
                first_step, first_frame = step, first_frame + length
        return pieces

    def _passages(self, source: Source) -> list[tuple[tuple[int, int] | None, list[str]]]:
        labels = self.transcripts.best(source.id)
        self.lexicon.require_all([label.name for label in labels])
        return passages(labels)

    def _doubt(self, labels: list[Label], words: list[str], duration: float) -> str:
        if self._model.units == "label" or self._model.front_end.kind.base == "USER":
            return ""
        if doubt := doubt_of_length(duration, words, lambda word: len(self.lexicon.spell(word)[0].names)):
            return f"it {doubt}"
        return doubt_of_word(longest_of(labels)) if self.level == "word" else ""

    def _last_word(self, words: list[str], frames: int) -> str:
        """A remark on how far into the words so many frames can reach, if not to their end."""

        def needed(count: int) -> int:
            (_, (start,), (end,)), graph = self._spelt([words[:count]], "word")
            return frames_to_reach(graph, start, [end]).get(end, 0)

        count = bisect_right(range(1, len(words) + 1), frames, key=needed)
        return f" (they reach word {count} of {len(words)}, {words[count - 1]!r})" if 0 < count < len(words) else ""

    def _moved(self, labels: list[Label], offset: int) -> list[Label]:
        def moved(time: int | None) -> int:
            return offset + (time + self._delay if time else 0)

        return (
            [one._replace(start=moved(one.start), end=moved(one.end)) for one in labels]
            if offset or self._delay
            else labels
        )
