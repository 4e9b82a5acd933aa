"""Whole sessions in noise: the measurements of each, and how those differ between conditions."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from mmtk.core.errors import UserError
from mmtk.core.gaze import Event, fixations_of
from mmtk.core.transcription import Label
from mmtk.gaze.information import find_couples, mutual_information
from mmtk.gaze.lombard import gaze_measurements, gaze_values
from mmtk.gaze.noise_features import INFORMATION, MEASUREMENTS

_MOST_AREAS = 1000
# A measurement and what one value is of, with its values and the place of the session that each is from.
Samples = dict[tuple[str, str], tuple[np.ndarray, np.ndarray]]


class GazeMeter:
    """`named` has the areas that each word may name."""

    def __init__(self, named: dict[str, set[str]], literal: bool) -> None:
        self._named, self._literal = named, literal
        self._areas = {name: place for place, name in enumerate(sorted(set().union(*named.values())))}
        if len(self._areas) > _MOST_AREAS:
            raise UserError(f"has more than {_MOST_AREAS:,} areas")

    def __call__(self, events: list[Event] | None, words: list[Label] | None) -> dict[str, float]:
        """None is a stream that the session lacks."""
        found = gaze_measurements(events or [], words or [])
        if words is None:
            return {key: value for key, value in found.items() if not key.startswith("fixation-")}
        if self._areas and events is not None:
            couples = find_couples(fixations_of(events), words, self._named, self._areas)
            for key, own in zip(INFORMATION, couples, strict=True):
                found[key] = mutual_information(own, len(self._areas), self._literal)
        return found


def session_samples(sessions: Mapping[str, Sequence[float]]) -> Samples:
    columns = zip(MEASUREMENTS, np.transpose(list(sessions.values())), strict=True)
    return {(name, "session"): (values, np.arange(len(sessions))) for name, values in columns}


def event_samples(sessions: Sequence[tuple[list[Event], list[Label]]], has_words: bool) -> Samples:
    singles, samples = [gaze_values(events, words) for events, words in sessions], {}
    for key in singles[0] if has_words else ("fixation", "saccade"):
        parts = [values[key] for values in singles]
        samples[key, "event"] = np.concatenate(parts), np.repeat(np.arange(len(parts)), list(map(len, parts)))
    return samples


def comparison_table(
    samples: Samples, conditions: Sequence[str], speakers: Sequence[str], order: list[str], by_speaker: bool
) -> Iterator[Sequence[object]]:
    """Headings, and then each condition against the first of `order`."""
    from mmtk.gaze.comparisons import Comparison, compare

    yield ("measurement", "unit", "speaker", *Comparison._fields)
    for heading, (values, places) in samples.items():
        noises, owners = np.array(conditions)[places], np.array(speakers)[places]
        for speaker in ["", *(sorted(set(speakers)) if by_speaker else [])]:
            own = np.where(owners == speaker, values, np.nan) if speaker else values
            yield from ((*heading, speaker, *row) for row in compare(own, noises, owners, order))
