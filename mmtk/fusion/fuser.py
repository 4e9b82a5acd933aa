"""A trained fuser: from the streams of score files to the posteriors of the reference's classes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mmtk.batch.runner import Batch
from mmtk.core.errors import UserError, listing, nearest
from mmtk.core.scores import Segment
from mmtk.core.time import seconds
from mmtk.core.transcription import Label, Transcriptions
from mmtk.fusion import networks
from mmtk.fusion.continuous import ROLES, Switching, cut_pieces, duration, find_segments, tune_switching, weight_of
from mmtk.fusion.grouping import gather
from mmtk.fusion.matching import Evidence, Stream, Timeline, as_grid, classes_of, match_to, require_times
from mmtk.fusion.options import FuserOptions, Timing
from mmtk.fusion.perceptron import Perceptron
from mmtk.fusion.pooling import NO_COLUMN, Pool, train_pool
from mmtk.fusion.slots import Slots, find_slots
from mmtk.fusion.table import MOST_INPUTS, Lessons, slot_log_softmax, tabulate, with_dropout

_ROWS_AT_ONCE = 1024
_MOST_SCORES = 20_000_000


@dataclass(frozen=True)
class Fuser:
    method: str
    timing: Timing
    slots: Slots
    files: list[str]  # the names of the score files that it was trained on
    classes: list[list[str]]  # of each file's stream for each slot
    combiner: Pool | Perceptron
    switching: Switching | None = None  # with it, the fuser is continuous

    @property
    def inputs(self) -> list[list[str]]:
        """The classes of each stream of its evidence."""
        return _inputs(self.classes, self.switching is not None)

    def gather(self, streams: list[list[Segment]], grid: list[Segment] | None) -> list[Evidence]:
        return cut_pieces(streams) if self.switching else gather(self.timing, streams, grid)

    def check(self, streams: list[Stream], paths: Sequence[str]) -> None:
        """`streams` are split by slot."""
        for number, (stream, known) in enumerate(zip(streams, self.classes, strict=True)):
            file, found = number // len(self.slots.values), classes_of(stream)
            if found and 2 * len(set(found) & set(known)) < len(found):
                cause = f"its classes ({listing(found, 4)}) are not those of {self.files[file]} ({listing(known, 4)})"
                raise UserError(cause, path=paths[file], remedy="give the score files in the order of training")

    def log_posteriors(self, evidence: Sequence[Evidence]) -> np.ndarray:
        """Segments by the values of all slots."""
        sizes = list(map(len, self.slots.values))
        blocks = (evidence[first : first + _ROWS_AT_ONCE] for first in range(0, len(evidence), _ROWS_AT_ONCE))
        outputs = [self.combiner(tabulate(block, self.inputs)) for block in blocks]
        return slot_log_softmax(np.vstack([np.zeros((0, sum(sizes))), *outputs]), sizes)

    def __call__(self, utterances: Sequence[list[Evidence]]) -> Iterator[list[Segment]]:
        every, first = self.log_posteriors([found for evidence in utterances for found in evidence]), 0
        for evidence in utterances:
            logs, first = every[first : first + len(evidence)], first + len(evidence)
            if self.switching:
                yield find_segments(evidence, logs, self.slots.values[0], self.switching)
            else:
                yield [Segment(*found[:2], self._label_scores(row)) for found, row in zip(evidence, logs, strict=True)]

    def _label_scores(self, logs: np.ndarray) -> dict[str, float]:
        scores = iter(logs.tolist())
        return self.slots.combine([{value: next(scores) for value in values} for values in self.slots.values])


def _inputs(classes: list[list[str]], continuous: bool) -> list[list[str]]:
    return [names for names in classes for _ in range(ROLES if continuous else 1)]


class TrainedFuser(NamedTuple):
    fuser: Fuser
    segments: int
    cross_entropy: float  # for each of them


def train_fuser(
    streams: list[Stream], files: list[str], references: Transcriptions, options: FuserOptions, batch: Batch
) -> TrainedFuser:
    labels = _reference_labels(streams, references, batch)
    try:
        slots = find_slots((x.name for own in labels.values() for x in own), options.separator, options.null)
    except UserError as error:
        raise error.at(references.path) from None
    sizes = list(map(len, slots.values))
    if max(sizes) < 2 or sum(sizes) > MOST_INPUTS:
        cause = f"a fuser tells apart 2 to {MOST_INPUTS:,} classes, and this has {sum(sizes):,}"
        raise UserError(cause, path=references.path)
    split = [part for stream in streams for part in slots.split(stream)]
    taught: dict[str, list[tuple[Evidence, str]]] = {}
    teach = _labelled_pieces if options.continuous else _labelled_evidence
    for utterance, own in labels.items():
        try:
            taught[utterance] = teach([stream.get(utterance, []) for stream in split], own, options)
        except UserError as error:
            batch.fail(utterance, error)
    if all(truth == options.null for own in taught.values() for _, truth in own):
        raise UserError("no label has scores to learn from", path=references.path, remedy="check its ids and times")
    classes, random = list(map(classes_of, split)), np.random.default_rng(options.seed)
    inputs = _inputs(classes, options.continuous)
    lessons = _lessons(list(taught.values()), inputs, slots, options.continuous)
    varied = with_dropout(lessons, np.arange(len(inputs)) * len(files) // len(inputs), options.dropout, random)
    combiner = _train_combiner(varied, _shared_columns(inputs, slots), options, random)
    fuser = Fuser(options.method, options.timing, slots, files, classes, combiner)
    logs = slot_log_softmax(combiner(lessons.table), sizes)
    if options.continuous:
        parts = np.split(logs, np.cumsum(list(map(len, taught.values())))[:-1])
        recordings = [([e for e, _ in taught[u]], part, labels[u]) for u, part in zip(taught, parts, strict=True)]
        fuser = replace(fuser, switching=tune_switching(recordings, slots.values[0]))
    return TrainedFuser(fuser, len(logs), -float(np.vdot(logs, lessons.targets() * lessons.target_weights())))


def _lessons(taught: list[list[tuple[Evidence, str]]], inputs: list[list[str]], slots: Slots, timed: bool) -> Lessons:
    evidence = [found for own in taught for found, _ in own]
    if len(evidence) * len(inputs) * max(sum(map(len, slots.values)), *map(len, inputs)) > _MOST_SCORES:
        cause = f"{len(evidence):,} segments are too many for so many classes and streams"
        raise UserError(cause, remedy="train the fuser on a part of them")
    return Lessons(
        tabulate(evidence, inputs),
        np.array([slots.truths(truth) for own in taught for _, truth in own]),
        np.array([weight_of(found) if timed else 1.0 for found in evidence]),
        np.repeat(np.arange(len(taught)), list(map(len, taught))),
        list(map(len, slots.values)),
    )


def _reference_labels(streams: list[Stream], references: Transcriptions, batch: Batch) -> dict[str, list[Label]]:
    utterances = sorted({utterance for stream in streams for utterance in stream})
    labels = {u: references.best(u) for u in utterances if references.get(u) is not None}
    if not labels:
        example = f", such as {utterances[0]!r}{nearest(utterances[0], references)}" if utterances else ""
        raise UserError(f"has none of the score files' ids{example}", path=references.path)
    for utterance in utterances:
        if utterance not in labels:
            batch.fail(utterance, UserError("has no reference", path=references.path))
    return labels


def _labelled_evidence(
    streams: list[list[Segment]], labels: list[Label], options: FuserOptions
) -> list[tuple[Evidence, str]]:
    """Events that belong to no label teach the null class, if there is one."""
    grid, timing = as_grid(labels), options.timing
    if len(grid) > 1:
        require_times([grid])
    taught, timeline = [], Timeline(grid)
    if timing.window is None:
        taught = list(zip(match_to(grid, streams), (label.name for label in labels), strict=True))
    for evidence in gather(timing, streams, None) if options.null or timing.window is not None else []:
        near = timeline.near(Segment(evidence.start, evidence.end, {}), timing.tolerance)
        if near and timing.window is not None:
            taught.append((evidence, next(iter(max(near, key=lambda pair: pair[1])[0].scores))))
        elif not near and options.null:
            taught.append((evidence, options.null))
    return [(evidence, truth) for evidence, truth in taught if any(evidence.streams)]


def _labelled_pieces(
    streams: list[list[Segment]], labels: list[Label], options: FuserOptions
) -> list[tuple[Evidence, str]]:
    """A piece takes the label that fills most of it, or else the null class."""
    require_times([grid := as_grid(labels)])
    taught, timeline = [], Timeline(grid)
    for piece in cut_pieces(streams):
        shares = [
            (seconds(overlap), min(label.scores)) for label, overlap in timeline.overlapping(Segment(*piece[:2], {}))
        ]
        unlabelled = duration(piece) - sum(share for share, _ in shares)
        taught.append((piece, max([*shares, (unlabelled, str(options.null))])[1]))
    return taught


def _shared_columns(classes: list[list[str]], slots: Slots) -> np.ndarray:
    outputs = [(slot, value) for slot, values in enumerate(slots.values) for value in values]
    places = [{(n % len(slots.values), name): c for c, name in enumerate(names)} for n, names in enumerate(classes)]
    return np.array([[place.get(output, NO_COLUMN) for output in outputs] for place in places])


def _train_combiner(
    lessons: Lessons, columns: np.ndarray, options: FuserOptions, random: np.random.Generator
) -> Pool | Perceptron:
    if options.method == "calibrated":
        return train_pool(lessons, columns, random)
    if options.method == "linear":
        return networks.train_linear(lessons)
    train = networks.train_network if options.method == "network" else networks.train_on_decisions
    return train(lessons, options.network, random)
