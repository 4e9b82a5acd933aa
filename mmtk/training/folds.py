"""Splits examples for cross-validation, and turns what the folds say of them into a score file."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np

from mmtk.core.scores import Segment, as_transcription
from mmtk.core.transcription import Transcription
from mmtk.fusion.calibration import log_softmax
from mmtk.training.corpus import Example

FOLDS = 4
Class = TypeVar("Class", str, tuple[str, ...])


def assign_folds(examples: Sequence[Example], count: int = FOLDS) -> np.ndarray:
    return deal_folds(
        [e.speaker for e in examples], [e.id for e in examples], [tuple(e.words) for e in examples], count
    )


def deal_folds(speakers: list[str], ids: list[str], classes: Sequence[Class], count: int = FOLDS) -> np.ndarray:
    """A fold for each example. Whole speakers go to one fold, or else whole files, if there are several."""
    for units in (speakers, ids):
        names, numbers = np.unique(units, return_inverse=True)
        if 1 < len(names) < len(ids):
            return np.asarray(numbers * min(count, len(names)) // len(names) if units == ids else numbers % count)
    return runs_of_classes(classes, count)


def runs_of_classes(classes: Sequence[Class], count: int = FOLDS) -> np.ndarray:
    """Cuts the examples of each class into runs. Ids usually sort by speaker or session, so most stay together."""
    members, folds = defaultdict(list), np.zeros(len(classes), int)
    for index, name in enumerate(classes):
        members[name].append(index)
    for number, (_, own) in enumerate(sorted(members.items())):
        folds[own] = (np.arange(len(own)) * count // len(own) + number * (len(own) < count)) % count
    return folds


def held_out_entries(
    examples: Iterable[Example], scores: Iterable[np.ndarray], classes: list[str], temperature: float
) -> list[tuple[str, Transcription]]:
    segments = defaultdict(list)
    for example, own in zip(examples, scores, strict=True):
        posteriors = dict(zip(classes, log_softmax(own / temperature).tolist(), strict=True))
        segments[example.id].append(Segment(example.start, example.end, posteriors))
    return [(utterance, as_transcription(own)) for utterance, own in segments.items()]
