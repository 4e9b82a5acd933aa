"""Whether labels and transcripts fit the lengths of their recordings."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mmtk.checking.findings import Finding
from mmtk.checking.transcripts import Labels, in_labels
from mmtk.core.errors import UserError
from mmtk.core.hmmset import HmmSet
from mmtk.core.time import TICKS_PER_SECOND, seconds
from mmtk.core.transcription import Label, Transcriptions, interval_of, passages
from mmtk.recogniser.quality import doubt_of_length
from mmtk.search.lexicon import is_silence_mark

if TYPE_CHECKING:
    from mmtk.checking.recordings import Recording

_TIME_UNITS = "label times are in units of 100 ns"
_LEAST_SHARE_LABELLED = 0.002
_OVERHANG_FRAMES = 5
_OUTLIER_FACTOR, _FEWEST_TO_COMPARE = 3.0, 4
_PHONES_OF_AN_UNKNOWN_WORD = 8


class Length(NamedTuple):
    utterance: str
    label: Label
    frames: int


def require_time_units(end: int, period: int, duration: int) -> None:
    """For the last end among a recording's labels."""
    if _ends_at_the_start(end, period, duration):
        raise UserError(f"all its labels end within the first {seconds(end):g} s", remedy=_TIME_UNITS)


def _ends_at_the_start(end: int, period: int, duration: int) -> bool:
    """As labels do whose times count samples, frames or milliseconds."""
    return end < max(period, min(_LEAST_SHARE_LABELLED * duration, TICKS_PER_SECOND))


def misplaced_labels(
    transcripts: Transcriptions, labels: Labels, recordings: Mapping[str, "Recording"]
) -> Iterator[Finding]:
    tiny, outside, overhanging = [], [], []
    for utterance, own in labels.items():
        timed = [(label, *interval) for label in own if (interval := interval_of(label))]
        if not timed or not (recording := recordings.get(utterance)):
            continue
        last, _, end = max(timed, key=lambda one: one[2])
        if _ends_at_the_start(end, recording.period, recording.duration):
            tiny.append((utterance, last))
        elif late := [label for label, start, _ in timed if start >= recording.duration]:
            outside.append((utterance, late[0]))
        elif end > recording.duration + _OVERHANG_FRAMES * recording.period:
            overhanging.append((utterance, last))

    def describer(remedy: str) -> Callable[[tuple[str, Label]], UserError]:
        def describe(subject: tuple[str, Label]) -> UserError:
            utterance, label = subject
            span = f"from {seconds(label.start or 0):g} to {seconds(label.end or 0):g} s"
            recording = recordings[utterance]
            cause = f"{label.name!r} is {span}, and {recording.path} lasts {seconds(recording.duration):g} s"
            return in_labels(transcripts, utterance, label, cause, remedy)

        return describe

    belong = describer(f"check that they belong together and that the recording is whole; {_TIME_UNITS}")
    yield Finding("error", "labels that all end at the very start", tiny, describer(_TIME_UNITS))
    yield Finding("error", "labels after the end of their recording", outside, belong)
    yield Finding("warning", "labels that run past the end", overhanging, belong)


def label_lengths(labels: Labels, recordings: Mapping[str, "Recording"]) -> Iterator[Length]:
    for utterance, own in labels.items():
        if recording := recordings.get(utterance):
            for label in own:
                if interval := interval_of(label):
                    yield Length(utterance, label, (interval[1] - interval[0]) // recording.period)
                elif len(own) == 1:
                    yield Length(utterance, label, recording.frames)


def length_outliers(transcripts: Transcriptions, lengths: Iterable[Length]) -> Finding:
    by_name = defaultdict(list)
    for length in lengths:
        by_name[length.label.name].append(length)
    usual = {
        name: float(np.median([length.frames for length in own]))
        for name, own in by_name.items()
        if len(own) >= _FEWEST_TO_COMPARE and not is_silence_mark(name)
    }

    def factor(length: Length) -> float:
        ratio = max(length.frames, 1) / max(usual[length.label.name], 1)
        return max(ratio, 1 / ratio)

    def describe(length: Length) -> UserError:
        utterance, label, frames = length
        cause = f"in {utterance!r}, {label.name!r} has {frames} frames, and its usual length is {usual[label.name]:g}"
        return in_labels(transcripts, utterance, label, cause, "check that it is one whole example")

    outliers = [length for name in usual for length in by_name[name] if factor(length) > _OUTLIER_FACTOR]
    return Finding("warning", "examples of unusual length", sorted(outliers, key=factor, reverse=True), describe)


def fewest_frames(hmms: HmmSet) -> dict[str, int]:
    """The shortest way through each unit."""
    shortest = []
    for matrix in hmms.topology.split_matrices():
        reached, steps = matrix[0] > 0, 0
        while not reached[-1] and steps < len(matrix):
            reached, steps = (matrix[reached] > 0).any(axis=0), steps + 1
        shortest.append(steps)
    return {name: shortest[hmms.topology.matrices[unit]] for name, unit in hmms.units.items()}


def misfitting_transcripts(
    transcripts: Transcriptions,
    words: Labels,
    recordings: Mapping[str, "Recording"],
    phones_of: Callable[[str], list[list[int]]],
    is_speech: bool,
) -> Iterator[Finding]:
    """`phones_of` gives, for each pronunciation of a word, the fewest frames of each of its phones."""
    needed = cache(lambda word: min(map(sum, phones_of(word)), default=0))
    count = cache(lambda word: max(map(len, phones_of(word)), default=_PHONES_OF_AN_UNKNOWN_WORD))
    short, long = [], []
    for utterance, own in words.items():
        if not (recording := recordings.get(utterance)):
            continue
        for interval, said in passages(own):
            # An example of one label is stretched to fit its model.
            if len(said) < (1 if is_speech else 2):
                continue
            frames = round((interval[1] - interval[0]) / recording.period) if interval else recording.frames
            duration, first = seconds(frames * recording.period), said[0] if interval else None
            if frames < (least := sum(map(needed, said))):
                short.append(
                    (utterance, first, f"has {frames} frames, and its {len(said)} words need at least {least}")
                )
            elif is_speech and (doubt := doubt_of_length(duration, said, count)):
                long.append((utterance, first, doubt))

    def describe(subject: tuple[str, str | None, str]) -> UserError:
        utterance, first, cause = subject
        what = ("a sentence of " if first else "") + recordings[utterance].path
        return in_labels(transcripts, utterance, first, f"{what} {cause}", "check that the two belong together")

    yield Finding("error", "recordings too short for their transcript", short, describe)
    yield Finding("warning", "recordings far longer than their transcript", long, describe)
